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
    pass_command::{PassCommand, TRACE_OPTION},
    text::Text,
};
use crate::{
    jobs::{Job, JobResult, Stop, colour, depfile, diagnostics},
    source_text::words::{renumbers_lines, split_word},
};

const NAME_MACROS: [&str; 2] = ["__amdgcn_processor__", "__amdgcn_target_id__"];
const POISONED: &str = ": error: attempt to use a poisoned identifier";
const OPTIONS: &str = "-E -dD -o - -ferror-limit 0 -Wno-fatal-errors -fno-caret-diagnostics \
    -fno-diagnostics-use-presumed-location -fdiagnostics-format clang -fmessage-length=0";
/// These warn of a macro that `#if` does not know.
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
    /// All that depends on the processor. It is `None` if more than conditions do.
    conditions: Option<Vec<Condition>>,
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
        // As a system header, it gets no warning that one of the macros is defined.
        fs::write(
            &poison,
            format!("#pragma clang system_header\n#pragma clang poison {}\n", macros.join(" ")),
        )?;
        let mut options: Vec<OsString> = OPTIONS.split_whitespace().map(Into::into).collect();
        options.extend(
            wants_includes.then(|| ["-dependency-file".into(), list.clone().into()]).into_iter().flatten(),
        );
        options.extend(command.trace.iter().flat_map(|_| [TRACE_OPTION.into(), trace.clone().into()]));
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
        let places = places(&errors, family, &macros);
        warnings.extend(places.iter().filter(|place| !place.has_own_macro).map(|place| place.error));
        let conditions =
            places.into_iter().map(|place| place.condition).collect::<Option<Vec<_>>>().filter(|all| {
                !(is_in_options || may_warn && all.iter().any(|condition| condition.expands_macro))
            });

        let mut includes = if wants_includes { depfile::parse(&fs::read(list)?) } else { Vec::new() };
        includes.retain(|path| *path != poison);
        let trace = fs::read(trace).unwrap_or_default();
        let entered =
            trace.lines_with_terminator().filter(|line| !line.contains_str(poison.as_os_str().as_bytes()));
        Ok(Some(Self {
            text,
            conditions,
            warnings: warnings.join(&b'\n'),
            includes,
            trace: bstr::concat(entered),
        }))
    }

    /// Whether the run for the processor `own` would have gone the same way for `other`, of the same family.
    pub fn holds_for(&self, own: &str, other: &str) -> bool {
        self.conditions
            .as_ref()
            .is_some_and(|all| all.iter().all(|condition| condition.is_same_for(own, other)))
    }

    /// Whether even the numbers by which clang knows the source's positions are the same wherever this holds. Each
    /// expansion of a macro takes some.
    fn keeps_offsets(&self) -> bool {
        self.conditions.as_ref().is_some_and(|all| all.iter().all(|condition| !condition.expands_macro))
    }

    /// Whether two readings, or one that holds for two processors, are as much alike as is asked.
    pub fn is_like(&self, other: &Self, likeness: Likeness) -> bool {
        if std::ptr::eq(self, other) {
            return self.text.digest.is_some() && (likeness != Likeness::Offsets || self.keeps_offsets());
        }
        let digest = |text: &Text| match likeness {
            Likeness::Offsets => None,
            Likeness::Text => text.digest,
            Likeness::OutsideHip => text.digest_outside_hip,
        };
        digest(&self.text).is_some_and(|own| digest(&other.text) == Some(own))
            && self.warnings == other.warnings
            && !self.text.user_files.iter().any(|path| may_renumber_lines(path))
    }

    /// Writes the lists of headers that a compile would have.
    pub fn write_lists(&self, job: &Job, command: &PassCommand) -> Result<(), Stop> {
        depfile::write_list(job, &self.includes)?;
        Ok(command.trace.as_ref().map_or(Ok(()), |path| fs::write(path, &self.trace))?)
    }
}

/// Where the preprocessor has met a poisoned name.
struct Place<'a> {
    error: &'a [u8],
    /// Whether one of the processors' macros is written there. If not, the name was built by `##`, or the source has
    /// poisoned it.
    has_own_macro: bool,
    condition: Option<Condition>,
}

/// Each of `errors` starts with `FILE:LINE:COLUMN`.
fn places<'a>(errors: &[&'a [u8]], family: &[&str], macros: &[String]) -> Vec<Place<'a>> {
    let mut sources = HashMap::new();
    let mut read = |error: &'a [u8]| {
        let mut fields = error[..error.len() - POISONED.len()].rsplitn_str(3, ":");
        let mut index = || fields.next()?.to_str().ok()?.parse::<usize>().ok()?.checked_sub(1);
        let (column, line, path) = (index()?, index()?, fields.next()?);
        let source =
            sources.entry(path).or_insert_with(|| fs::read(OsStr::from_bytes(path)).ok()).as_ref()?;
        let (name, _) = split_word(source.lines().nth(line)?.get(column..)?);
        macros.iter().find(|own| own.as_bytes() == name)?;
        let is_test = !NAME_MACROS.iter().any(|text| text.as_bytes() == name);
        Some(Condition::at(source, line + 1, family).filter(|_| is_test))
    };
    let place = |error: &&'a [u8]| {
        let found = read(error);
        Place { error, has_own_macro: found.is_some(), condition: found.flatten() }
    };
    errors.iter().map(place).collect()
}

/// Whether a file may have `#line`. Two different lines, with their tokens in other columns, then look like one.
fn may_renumber_lines(path: &[u8]) -> bool {
    fs::read(OsStr::from_bytes(path)).map_or(true, |source| renumbers_lines(&source))
}
