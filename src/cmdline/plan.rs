//! The command that will run, and the reason for each way in which it differs from the caller's.

use std::{
    ffi::{OsStr, OsString},
    fmt,
    path::PathBuf,
};

use super::{
    args,
    unit_id::{self, Recipe, UnitId},
};
use crate::sys::text;

/// Variables to set, or with `None` to remove.
pub type Environment = Vec<(&'static str, Option<OsString>)>;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Plan {
    /// A program such as ccache, with its options, that runs the compiler.
    pub launcher: Vec<OsString>,
    /// This path is absolute. It is also the program's `argv[0]`, from which GCC finds cc1plus.
    pub program: PathBuf,
    /// The caller's response files have been expanded in these.
    pub args: Vec<OsString>,
    /// The changes to the program's environment.
    pub env: Environment,
    /// Text for the program's standard input.
    pub stdin: Option<&'static str>,
    /// A file that the program writes for its own use and does not remove.
    pub temporary_file: Option<PathBuf>,
    /// A file that takes the program's standard output.
    pub stdout: Option<PathBuf>,
    /// This text is written before the program's own output, to stdout or to the file in `stdout`.
    pub preamble: String,
    /// Lines for the user, printed on stderr before the program runs.
    pub notices: Vec<String>,
    pub changes: Vec<Change>,
    /// The inputs from which the `-cuid` is computed, or `None` if rocwrap does not choose it.
    pub id_recipe: Option<Recipe>,
    /// The computed `-cuid`. Until [`Self::with_unit_id`] has set it, the arguments hold the placeholder
    /// [`unit_id::PENDING`].
    pub unit_id: Option<UnitId>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    pub rule: &'static str,
    pub why: String,
    pub removed: Vec<OsString>,
    pub added: Vec<OsString>,
}

impl Plan {
    /// Reads the sources to compute the `-cuid`, and puts it in the place of the placeholder. A second call
    /// changes nothing.
    pub fn with_unit_id(mut self) -> Self {
        if let Some(recipe) = self.id_recipe.as_ref().filter(|_| self.unit_id.is_none()) {
            let id = self.unit_id.insert(recipe.read_sources());
            let words =
                self.args.iter_mut().chain(self.changes.iter_mut().flat_map(|change| &mut change.added));
            words
                .filter(|word| *word == unit_id::PENDING)
                .for_each(|word| *word = args::joined("-cuid=", &id.text));
        }
        self
    }

    /// Returns the launcher, the program and its arguments, in that order.
    pub fn words(&self) -> impl Iterator<Item = &OsStr> {
        let [launcher, args] =
            [&self.launcher, &self.args].map(|words| words.iter().map(OsString::as_os_str));
        launcher.chain([self.program.as_os_str()]).chain(args)
    }

    /// The plan as a line for a shell.
    pub fn shell_line(&self) -> Vec<u8> {
        let mut words: Vec<OsString> = Vec::new();
        if !self.env.is_empty() {
            words.push("env".into());
        }
        // env wants its options before any assignment.
        for (name, _) in self.env.iter().filter(|(_, value)| value.is_none()) {
            words.extend(["-u".into(), name.into()]);
        }
        words.extend(
            self.env
                .iter()
                .filter_map(|(name, value)| Some(args::joined(&format!("{name}="), value.as_ref()?))),
        );
        let mut line = text::shell_line(words.iter().map(OsString::as_os_str).chain(self.words()));
        if let Some(input) = self.stdin {
            line.splice(..0, [text::shell_line(["echo", input]), b" | ".into()].concat());
        }
        if let Some(file) = &self.stdout {
            line.extend(b" > ");
            line.extend(text::shell_line([file]));
        }
        line
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.rule, self.why)?;
        for (sign, words) in [('-', &self.removed), ('+', &self.added)] {
            if !words.is_empty() {
                write!(f, "\n    {sign} {}", text::shown(words))?;
            }
        }
        Ok(())
    }
}
