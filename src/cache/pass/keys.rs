//! What the keys of a pass cover, beside its source and headers.

use std::{ffi::OsStr, fs, os::unix::ffi::OsStrExt, path::Path};

use crate::{
    cache::{command_key, context::JobContext, key::Key, location::Location, manifest::InputManifest},
    cmdline::paths::split_map,
    jobs::{
        Job, Stop,
        options::{PassArg, PassOptions, Role},
    },
};

/// With these options the output or the diagnostics may depend on any path, in ways that no prefix map undoes.
const PATH_DEPENDENT: &[&str] = &[
    "-fsanitize*",
    "-fprofile-*",
    "-fcoverage-mapping",
    "-fxray-*",
    "-fmemory-profile*",
    "-fpseudo-probe-for-profiling",
    "-fbasic-block-sections=*",
    "-funique-internal-linkage-names",
    "-fdiagnostics-absolute-paths",
    "-fmessage-length=*",
    "-dwarf-debug-flags",
    "-record-command-line",
];

pub struct PassKeys {
    pub location: Location,
    /// This key covers the arguments, but for the location and for an ID that rocwrap has chosen.
    pub portable: Key,
    /// This key also leaves out the options whose whole effect shows in the IR.
    pub after_front_end: Key,
    /// The device bitcode and the other files whose contents the keys cover.
    pub data: InputManifest,
    pub depends_on_every_path: bool,
}

impl PassKeys {
    /// Returns `None` if the device bitcode or another such file is changing.
    pub fn new(job: &Job, options: &PassOptions, context: &JobContext) -> Result<Option<Self>, Stop> {
        let depends_on_every_path = job.has_any(PATH_DEPENDENT) || job.embeds_arguments();
        // Instrumentation and split debug information have hashes of names, some of which hold the ID.
        let can_change_id =
            context.compile.plan.unit_id.is_some() && !depends_on_every_path && !job.has("-split-dwarf-file");
        let working_dir = command_key::working_directory(context.compile);
        let mut location = Location::new(working_dir);
        let (mut all, mut after_front_end) = (Vec::new(), Vec::new());
        for PassArg { role, option, value, .. } in &options.shaping_args {
            let portable = match role {
                Role::Source | Role::ForcedHeader => location.take_file(value),
                Role::UserDir | Role::SystemDir | Role::ToolchainDir | Role::ResourceDir => {
                    location.take_dir(value)
                }
                Role::MacroMap | Role::DebugMap => {
                    let (old, new) = split_map(value).unwrap_or((value, OsStr::new("")));
                    [&location.take_dir(old)[..], b"=", new.as_bytes()].concat()
                }
                Role::DebugDir if value == working_dir => Vec::new(),
                Role::CoverageDir if !depends_on_every_path => continue,
                Role::UnitId if can_change_id => Vec::new(),
                Role::Data => Path::new(value).file_name().unwrap_or_default().as_bytes().to_vec(),
                _ => value.as_bytes().to_vec(),
            };
            let words = [option.as_bytes().to_vec(), portable];
            if matches!(role, Role::Text | Role::Llvm | Role::Data | Role::UnitId) {
                after_front_end.extend(words.clone());
            }
            all.extend(words);
        }

        if job.embeds_arguments() {
            all.extend(job.args.iter().map(|word| word.as_bytes().to_vec()));
        }

        let mut common =
            Key::new("pass").word(&options.action).bytes([context.graph.delivers_bitcode(job).into()]);
        let mut data = InputManifest::default();
        for file in &options.data_files {
            let Some(digest) = data.add_file(file, &context.hasher) else { return Ok(None) };
            common = common.bytes(digest);
        }
        for input in &job.inputs {
            common = common.bytes(fs::read(input)?);
        }
        let [portable, mut after_front_end] =
            [all, after_front_end].map(|args| context.key(job, args).bytes(common.finish()));
        if depends_on_every_path {
            after_front_end = location.add_to(portable.clone());
        }
        Ok(Some(Self { location, portable, after_front_end, data, depends_on_every_path }))
    }
}
