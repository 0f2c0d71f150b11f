//! One run of the preprocessor, which also shows for which other processors it would have gone the same way.
//!
//! The macros that differ within a family are poisoned. Clang then reports every place at which it meets one, even if
//! `##` has built the name, and goes on as usual.

use std::{
    collections::HashMap,
    ffi::{OsStr, OsString},
    fs,
    os::unix::ffi::OsStrExt,
};

use bstr::ByteSlice;

use super::{
    conditions::{Condition, macro_of},
    pass_command::PassCommand,
    text::Text,
};
use crate::{
    jobs::{HEADER_TRACE_OPTION, Job, JobResult, Stop, colour, depfile, diagnostics},
    source_text::words::{renumbers_lines, split_word, words},
};

const NAME_MACROS: [&str; 2] = ["__amdgcn_processor__", "__amdgcn_target_id__"];
const POISONED: &str = ": error: attempt to use a poisoned identifier";
const OPTIONS: &str = "-E -dD -o - -ferror-limit 0 -Wno-fatal-errors -fno-caret-diagnostics \
    -fno-diagnostics-use-presumed-location -fdiagnostics-format clang -fmessage-length=0";
/// These options make clang warn of an undefined macro in an `#if`.
const UNDEFINED_WARNINGS: &[&str] = &["-Wundef*", "-Werror=undef*", "-Weverything", "-Werror=everything"];

/// How much of their sources two passes have to have in common.
#[derive(Clone, Copy, PartialEq)]
pub enum Likeness {
    /// The text, and the numbers by which clang knows its positions.
    Offsets,
    Text,
    /// The text but for the insides of HIP's own functions, which is enough if none of them is used.
    OutsideHip,
}

pub struct Reading {
    pub text: Text,
    /// The conditions that test a processor's macro. This is `None` if anything else may let the processor decide which
    /// lines are read.
    conditions: Option<Vec<Condition>>,
    /// Whether the code has the processor's name as a string, so that no two processors get the same text.
    spells_name: bool,
    /// The preprocessor's own warnings, and the errors that the poison may not explain.
    warnings: Vec<u8>,
    /// What the pass's dependency file lists, and its trace of headers.
    includes: Vec<OsString>,
    trace: Vec<u8>,
}

impl Reading {
    /// Preprocesses for the target of `pass`, through `run`. Returns `None` after an error in the source.
    pub fn make(
        pass: &Job,
        command: &PassCommand,
        family: &[&str],
        wants_includes: bool,
        run: impl FnOnce(&Job) -> Result<JobResult, Stop>,
    ) -> Result<Option<Self>, Stop> {
        let [poison, list, trace] = [".poison", ".read", ".entered"].map(|suffix| pass.temporary(suffix));
        let macros: Vec<_> =
            family.iter().map(|name| macro_of(name)).chain(NAME_MACROS.map(String::from)).collect();
        // The poison is in a system header, so that clang does not warn that one of the macros is already defined.
        fs::write(
            &poison,
            format!("#pragma clang system_header\n#pragma clang poison {}\n", macros.join(" ")),
        )?;
        let mut options: Vec<OsString> = OPTIONS.split_whitespace().map(Into::into).collect();
        options.extend(
            wants_includes.then(|| ["-dependency-file".into(), list.clone().into()]).into_iter().flatten(),
        );
        options.extend(command.trace.iter().flat_map(|_| [HEADER_TRACE_OPTION.into(), trace.clone().into()]));
        let args = command.over_source(&["-imacros".into(), poison.clone().into()], &options);
        let job = Job { args, depfile: wants_includes.then(|| list.clone()), ..pass.clone() };
        let result = run(&job)?;

        let body = colour::strip(diagnostics::without_summary(&result.stderr));
        let lines = body.lines().filter(|line| !line.starts_with(diagnostics::INCLUDED_FROM));
        let (errors, mut warnings): (Vec<_>, Vec<_>) = lines.partition(|line| line.ends_with_str(POISONED));
        let expected_status = i32::from(!errors.is_empty());
        if result.status.and_then(|status| status.code()) != Some(expected_status)
            || warnings.iter().any(|line| line.contains_str("error: "))
        {
            return Ok(None);
        }
        let text = Text::read(&result.stdout.replace(poison.as_os_str().as_bytes(), ""));
        // The command line's macros are defined before the poison takes effect.
        let is_in_options =
            command.common.iter().any(|word| macros.iter().any(|name| word.as_bytes().contains_str(name)));
        let may_warn = text.may_show_undefined_macros || job.has_any(UNDEFINED_WARNINGS);
        let (mut conditions, mut spells_name, mut is_known) = (Vec::new(), false, !is_in_options);
        for (error, usage) in errors.iter().zip(uses(&errors, family, &macros)) {
            match usage {
                Some(Use::Condition(condition)) => {
                    is_known &= !(may_warn && condition.expands_macro);
                    conditions.push(condition);
                }
                Some(Use::NameInCode) => spells_name = true,
                Some(Use::NameIsDefined) => {}
                Some(Use::Other) => is_known = false,
                None => {
                    is_known = false;
                    warnings.push(error);
                }
            }
        }

        let mut includes = if wants_includes { depfile::parse(&fs::read(list)?) } else { Vec::new() };
        includes.retain(|path| *path != poison);
        let trace = fs::read(trace).unwrap_or_default();
        let entered =
            trace.lines_with_terminator().filter(|line| !line.contains_str(poison.as_os_str().as_bytes()));
        Ok(Some(Self {
            text,
            conditions: is_known.then_some(conditions),
            spells_name,
            warnings: warnings.join(&b'\n'),
            includes,
            trace: bstr::concat(entered),
        }))
    }

    /// Whether the run for the processor `own` would have read the same lines for `other`, of the same family.
    pub fn holds_for(&self, own: &str, other: &str) -> bool {
        self.conditions
            .as_ref()
            .is_some_and(|all| all.iter().all(|condition| condition.is_same_for(own, other)))
    }

    /// Whether even clang's offsets of the source's positions are the same for every processor that this reading holds
    /// for. Each expansion of a macro moves the later offsets.
    fn keeps_offsets(&self) -> bool {
        self.conditions.as_ref().is_some_and(|all| all.iter().all(|condition| !condition.expands_macro))
    }

    /// Whether two readings, or one that holds for two processors, are as much alike as is asked.
    pub fn is_like(&self, other: &Self, likeness: Likeness) -> bool {
        if std::ptr::eq(self, other) {
            return self.text.digest.is_some()
                && !self.spells_name
                && (likeness != Likeness::Offsets || self.keeps_offsets());
        }
        let digest = |text: &Text| match likeness {
            Likeness::Offsets => None,
            Likeness::Text => text.digest,
            Likeness::OutsideHip => text.digest_outside_hip,
        };
        digest(&self.text).is_some_and(|own| digest(&other.text) == Some(own))
            && !self.spells_name
            && self.warnings == other.warnings
            && !self.text.user_files.iter().any(|path| may_renumber_lines(path))
    }

    /// Writes the lists of headers that a compile would have.
    pub fn write_lists(&self, job: &Job, command: &PassCommand) -> Result<(), Stop> {
        depfile::write_list(job, &self.includes)?;
        Ok(command.trace.as_ref().map_or(Ok(()), |path| fs::write(path, &self.trace))?)
    }
}

/// What the source does with one of the poisoned macros.
enum Use {
    Condition(Condition),
    /// One of the macros for the processor's name, outside any directive.
    NameInCode,
    /// `defined` with such a macro, which is true for every processor.
    NameIsDefined,
    Other,
}

/// Finds the use behind each of `errors`, which start with `FILE:LINE:COLUMN`. An error gets `None` if none of the
/// macros is written at that place, because `##` has built the name or the source has poisoned a name of its own.
fn uses(errors: &[&[u8]], family: &[&str], macros: &[String]) -> Vec<Option<Use>> {
    let mut sources = HashMap::new();
    let mut read = |error: &[u8]| {
        let mut fields = error[..error.len() - POISONED.len()].rsplitn_str(3, ":");
        let mut index = || fields.next()?.to_str().ok()?.parse::<usize>().ok()?.checked_sub(1);
        let (column, line, path) = (index()?, index()?, fields.next()?);
        let source = sources
            .entry(path.to_vec())
            .or_insert_with(|| fs::read(OsStr::from_bytes(path)).ok())
            .as_ref()?;
        let (before, rest) = source.lines().nth(line)?.split_at_checked(column)?;
        let name = macros.iter().find(|own| own.as_bytes() == split_word(rest).0)?;
        // A directive goes on after a backslash, or a comment, at the end of a line.
        let previous =
            line.checked_sub(1).and_then(|previous| source.lines().nth(previous)).unwrap_or_default();
        let may_be_directive =
            before.find_byteset("#%?/").is_some() || previous.trim_ascii_end().ends_with(b"\\");
        Some(match words(before).last() {
            _ if !NAME_MACROS.contains(&name.as_str()) => {
                Condition::at(source, line + 1, family).map_or(Use::Other, Use::Condition)
            }
            _ if !may_be_directive => Use::NameInCode,
            Some(b"defined" | b"ifdef" | b"ifndef") => Use::NameIsDefined,
            _ => Use::Other,
        })
    };
    errors.iter().map(|error| read(error)).collect()
}

/// Whether a file may have `#line`. Two different lines, with their tokens in other columns, then look like one.
fn may_renumber_lines(path: &[u8]) -> bool {
    fs::read(OsStr::from_bytes(path)).map_or(true, |source| renumbers_lines(&source))
}
