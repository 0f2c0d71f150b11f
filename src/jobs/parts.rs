//! Takes a command apart that compiles several HIP sources, or compiles and links, so that each source can be cached.

use std::{collections::HashSet, ffi::OsString, ops::ControlFlow, os::unix::ffi::OsStrExt, path::Path};

use bstr::ByteSlice;

use super::{
    compile::{Compile, check_not_a_script},
    executor::RunningJob,
    job::without_temporary,
    listing::{self, Listing},
    process,
    scratch::Scratch,
    stop::{Bypass, Stop},
};
use crate::{
    cmdline::{
        args::{self, Arg},
        invocation::{LANGUAGE, Language, Mode, OUTPUT},
        plan::Plan,
        run,
        unit_id::UnitId,
    },
    objfile::stamps,
};

/// Each part keeps options that are meant for another part, of which the driver must not warn.
const QUIET: &str = "-Qunused-arguments";

pub struct Parts {
    /// A compile for each source, and then the link if there is one.
    pub plans: Vec<Plan>,
    /// This directory holds the objects for the link.
    _scratch: Scratch,
}

impl Parts {
    pub fn may_be_in(compile: &Compile) -> bool {
        let Compile { invocation, plan, .. } = compile;
        let count = |language| invocation.inputs.iter().filter(|input| input.language == language).count();
        let (sources, others) = (count(Language::Hip), invocation.inputs.len() - count(Language::Hip));
        let has_parts = match invocation.mode {
            Mode::Link => sources > 0 && others == count(Language::Binary),
            Mode::Compile => sources > 1 && others == 0,
            _ => false,
        };
        // In a compile for the host or the GPU alone, the first job may write the output itself. `clangs_id` could not
        // end such a job cleanly.
        has_parts
            && !invocation.device_only
            && !invocation.host_only
            && plan.stdout.is_none()
            && !compile.args.iter().any(|arg| arg.matches_any(&["--", "-fuse-cuid=*"]))
            && compile.check_driver_is_idle().is_ok()
    }

    /// Fails unless the driver lists the same jobs for the parts as for the whole.
    pub fn of(compile: &Compile) -> Result<Self, Stop> {
        check_not_a_script(&compile.plan.program)?;
        let scratch = Scratch::new()?;
        let whole = listing::ask_driver(compile, scratch.path())?;
        if whole.has_warnings() {
            return Err(Bypass::SeveralSources.into());
        }
        let known: HashSet<_> = jobs(&whole, scratch.path()).collect();
        let is_link = compile.invocation.mode == Mode::Link;
        let (mut plans, mut link_args, mut inputs) =
            (Vec::new(), Vec::new(), compile.invocation.inputs.iter());
        for (index, arg) in compile.args.iter().enumerate() {
            let Some(source) =
                arg.input().and_then(|_| inputs.next()).filter(|input| input.language == Language::Hip)
            else {
                link_args.extend(arg.words().filter(|_| arg.value_of(LANGUAGE).is_none()).cloned());
                continue;
            };
            let alone = || {
                compile
                    .args
                    .iter()
                    .enumerate()
                    .filter(|(at, arg)| *at == index || arg.input().is_none())
                    .map(|(_, arg)| arg)
            };
            let kept = alone().filter(|arg| !(is_link && arg.value_of(OUTPUT).is_some()));
            let args = kept.flat_map(Arg::words).cloned().chain([QUIET.into()]).collect();
            let mut plan = Plan { args, stdin: None, temporary_file: None, ..compile.plan.clone() };
            if is_link {
                let stem = Path::new(&source.path).file_stem().unwrap_or_default();
                let object = scratch.path().join(format!("{}-{index}.o", stem.display()));
                plan.args.extend(["-c".into(), "-o".into(), object.clone().into()]);
                link_args.push(object.into());
            }
            if args::last_value(&compile.args, &["-cuid="]).is_none()
                && let Some(text) = clangs_id(compile, &args::print(alone().cloned()), scratch.path())?
            {
                plan.args.push(args::joined("-cuid=", &text));
                plan.unit_id =
                    stamps::unit_hash(text.as_bytes()).map(|_| UnitId { text, ..UnitId::default() });
            }
            let own = listing::ask_driver(&compile.with_plan(&plan), scratch.path())?;
            if !jobs(&own, scratch.path()).all(|job| known.contains(&job)) {
                return Err(Bypass::SideOutput.into());
            }
            plans.push(plan);
        }
        if is_link {
            link_args.extend(["--hip-link".into(), QUIET.into()]);
            plans.push(Plan { args: link_args, id_recipe: None, unit_id: None, ..compile.plan.clone() });
        }
        Ok(Self { plans, _scratch: scratch })
    }
}

/// The passes and the targets' links, without the names of temporary files and without the unit's ID.
fn jobs<'a>(listing: &'a Listing, scratch: &'a Path) -> impl Iterator<Item = Vec<OsString>> + 'a {
    let is_compared =
        |words: &&Vec<OsString>| words[0].as_bytes().ends_with(b"lld") || words.contains(&"-cc1".into());
    listing.commands.iter().filter(is_compared).map(|words| {
        // `-dumpdir` only gives the start of other files' names, and a pass that writes such a file has the whole name
        // too.
        let dump_dir = words.iter().position(|word| word == "-dumpdir").map_or(0..0, |at| at..at + 2);
        let kept = words
            .iter()
            .enumerate()
            .filter(|(at, word)| !dump_dir.contains(at) && !word.as_bytes().starts_with(b"-cuid="));
        kept.map(|(_, word)| without_temporary(word, scratch).to_owned()).collect()
    })
}

/// Finds the ID that clang gives the source of a command. The ID is a hash of the source's path and of all options,
/// `-###` among them, so the driver has to start for real. It is ended as soon as it has printed its first job.
fn clangs_id(compile: &Compile, args: &[OsString], scratch: &Path) -> Result<Option<String>, Stop> {
    let mut driver = run::command_in(&compile.plan.program, &compile.environment(scratch));
    driver.args(run::shortened(args)?).env("CC_PRINT_OPTIONS", "1").env_remove("CC_PRINT_OPTIONS_FILE");
    let first_job =
        |stderr: &[u8]| listing::parse(&stderr[..stderr.rfind_byte(b'\n')?])?.commands.into_iter().next();
    let result = process::watch(driver, true, &|running| {
        Ok(if first_job(running.stderr()).is_some() {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        })
    })?;
    let words = first_job(&result.stderr).ok_or(Bypass::UnknownJobs)?;
    Ok(words.iter().find_map(|word| Some(word.to_str()?.strip_prefix("-cuid=")?.to_owned())))
}
