//! A command while it is being rewritten. Every edit is recorded under the rule that made it.

use std::{ffi::OsString, mem, path::PathBuf};

use crate::cmdline::{
    args::{self, Arg},
    invocation::{LANGUAGE, Language},
    plan::{Change, Plan},
};

#[derive(Clone, Debug, Default)]
pub struct Draft {
    pub args: Vec<Arg>,
    /// The name under which edits are recorded.
    pub rule: &'static str,
    /// These flags go at the front, inside `--start-no-unused-arguments`, so clang does not warn if it has no
    /// use for them.
    optional: Vec<Arg>,
    /// A file that takes the compiler's standard output.
    pub stdout: Option<PathBuf>,
    /// The plan so far. `finish` fills in its program, its arguments and `stdout`.
    pub(super) plan: Plan,
}

impl Draft {
    pub fn new(words: Vec<OsString>) -> Self {
        Self { args: args::parse(words), ..Self::default() }
    }

    pub fn has(&self, flags: &[&str]) -> bool {
        args::has(&self.args, flags)
    }

    pub fn has_match(&self, patterns: &[&str]) -> bool {
        self.args.iter().any(|arg| arg.matches_any(patterns))
    }

    /// Whether the last option lacks its value. Such a command is left for the compiler to report, because an
    /// appended flag would be taken for the value.
    pub fn is_cut_short(&self) -> bool {
        self.args.last().is_some_and(Arg::lacks_value)
    }

    /// Returns the index at which flags are appended, which is before any `--`.
    pub(super) fn end_of_options(&self) -> usize {
        self.args.iter().position(|arg| arg.is("--")).unwrap_or(self.args.len())
    }

    /// Adds flags at the front, where the caller's own override them. Flags that are already present are not
    /// added again; the same holds for `prepend_optional` and `append`.
    pub fn prepend<W: Into<OsString>>(&mut self, why: &str, words: impl IntoIterator<Item = W>) {
        let added = self.fresh(why, words);
        self.args.splice(..0, added);
    }

    /// Like `prepend`, but clang does not warn if the command has no use for the flags.
    pub fn prepend_optional<W: Into<OsString>>(&mut self, why: &str, words: impl IntoIterator<Item = W>) {
        let added = self.fresh(why, words);
        self.optional.extend(added);
    }

    /// Adds flags at the end, where they override the caller's.
    pub fn append<W: Into<OsString>>(&mut self, why: &str, words: impl IntoIterator<Item = W>) {
        let added = self.fresh(why, words);
        self.insert_last(added);
    }

    /// Appends flags that the user configured, even if they are present, since a later flag may have undone the
    /// earlier copy.
    pub fn append_again(&mut self, why: &str, words: Vec<OsString>) {
        if !words.is_empty() {
            self.record(why, Vec::new(), words.clone());
            self.insert_last(args::parse(words));
        }
    }

    fn insert_last(&mut self, added: Vec<Arg>) {
        let end = self.end_of_options();
        self.args.splice(end..end, added);
    }

    /// Records and returns the flags to add, or none if the command has them already.
    fn fresh<W: Into<OsString>>(&mut self, why: &str, words: impl IntoIterator<Item = W>) -> Vec<Arg> {
        let added = args::parse(words);
        if added.is_empty()
            || [&self.args, &self.optional]
                .iter()
                .any(|list| list.windows(added.len()).any(|present| present == added))
        {
            return Vec::new();
        }
        self.record(why, Vec::new(), args::print(added.clone()));
        added
    }

    /// Replaces each argument for which `replacement` gives words.
    pub fn replace(&mut self, why: &str, mut replacement: impl FnMut(&Arg) -> Option<Vec<OsString>>) {
        let mut replacements = self
            .args
            .iter()
            .enumerate()
            .filter_map(|(index, arg)| Some((index, replacement(arg)?)))
            .collect::<Vec<_>>()
            .into_iter()
            .peekable();
        if replacements.peek().is_none() {
            return;
        }
        let (mut removed, mut added) = (Vec::new(), Vec::new());
        for (index, arg) in mem::take(&mut self.args).into_iter().enumerate() {
            match replacements.next_if(|(at, _)| *at == index) {
                Some((_, words)) => {
                    removed.extend(args::print([arg]));
                    added.extend(words.iter().cloned());
                    self.args.extend(args::parse(words));
                }
                None => self.args.push(arg),
            }
        }
        if removed != added {
            self.record(why, removed, added);
        }
    }

    pub fn remove(&mut self, why: &str, mut unwanted: impl FnMut(&Arg) -> bool) {
        self.replace(why, |arg| unwanted(arg).then(Vec::new));
    }

    /// Removes arguments that belong together. `length` sees the arguments from each position on, and returns how
    /// many of them to remove there.
    pub fn remove_runs(&mut self, why: &str, length: impl Fn(&[Arg]) -> usize) {
        let (mut unwanted, mut end) = (Vec::with_capacity(self.args.len()), 0);
        for index in 0..self.args.len() {
            end = end.max(index + length(&self.args[index..]));
            unwanted.push(index < end);
        }
        let mut unwanted = unwanted.into_iter();
        self.remove(why, |_| unwanted.next() == Some(true));
    }

    /// Puts `-x` before inputs. `wanted` gets an input and the language that the caller has stated for it, if
    /// any. It returns the name for `-x`, or `None` to keep the caller's language.
    pub fn set_languages(
        &mut self,
        why: &str,
        wanted: impl Fn(&Arg, Option<Language>) -> Option<&'static str>,
    ) {
        // After `--`, a `-x` would be read as a file. So the `--` is removed, and inputs that look like options
        // get a leading `./`.
        if self.args.iter().skip_while(|arg| !arg.is("--")).skip(1).any(|arg| wanted(arg, None).is_some()) {
            self.replace(why, |arg| match arg.input() {
                Some(path) if path != "-" && path.as_encoded_bytes().starts_with(b"-") => {
                    Some(vec![args::joined("./", path)])
                }
                _ => arg.is("--").then(Vec::new),
            });
        }
        let mut stated = OsString::from("none");
        let mut in_force = stated.clone();
        self.replace(why, |arg| {
            if let Some(name) = arg.value_of(LANGUAGE) {
                (stated, in_force) = (name.to_owned(), name.to_owned());
            }
            let path = arg.input()?;
            let name = wanted(arg, Language::named(&stated)).map_or(stated.as_os_str(), |name| name.as_ref());
            (name != in_force).then(|| {
                in_force = name.to_owned();
                vec!["-x".into(), name.to_owned(), path.to_owned()]
            })
        });
    }

    pub fn set_env(&mut self, why: &str, name: &'static str, value: Option<OsString>) {
        match &value {
            Some(value) => self.record(why, Vec::new(), vec![args::joined(&format!("{name}="), value)]),
            None => self.record(why, vec![format!("${name}").into()], Vec::new()),
        }
        self.plan.env.push((name, value));
    }

    /// Makes a program such as ccache run the compiler, unless a launcher has been set already.
    pub fn launch_with(&mut self, why: &str, launcher: Vec<OsString>) {
        if self.plan.launcher.is_empty() {
            self.record(why, Vec::new(), launcher.clone());
            self.plan.launcher = launcher;
        }
    }

    /// Records a decision that changes no argument.
    pub fn note(&mut self, why: &str) {
        self.record(why, Vec::new(), Vec::new());
    }

    pub(super) fn record(&mut self, why: &str, removed: Vec<OsString>, added: Vec<OsString>) {
        self.plan.changes.push(Change { rule: self.rule, why: why.to_owned(), removed, added });
    }

    pub fn finish(self, program: impl Into<PathBuf>) -> Plan {
        let mut words = args::print(self.optional);
        if !words.is_empty() {
            words.insert(0, "--start-no-unused-arguments".into());
            words.push("--end-no-unused-arguments".into());
        }
        words.extend(args::print(self.args));
        Plan { program: program.into(), args: words, stdout: self.stdout, ..self.plan }
    }
}
