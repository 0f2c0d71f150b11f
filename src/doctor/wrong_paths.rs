//! Finds the variables and settings that name a part of ROCm where there is none. Any one of them makes
//! discovery fail, so each is tried in turn, and the rest of the report describes the system without the
//! wrong ones.

use std::ffi::OsStr;

use camino::Utf8PathBuf;

use super::parts;
use crate::{
    config::Config,
    context::Context,
    error::Result,
    finding::{Finding, Severity},
    sys::host::Host,
    toolchain::{
        discover::{self, Flaw, Hip},
        hint_sources,
    },
};

/// The variables that discovery reads. `HIP_PATH` is tried first, because it changes what `ROCM_PATH` has to
/// hold.
pub const VARIABLES: &[&str] =
    &["HIP_PATH", "ROCM_PATH", "HIP_CLANG_PATH", "DEVICE_LIB_PATH", "HIP_DEVICE_LIB_PATH", "HIP_LIB_PATH"];

type PathSetting = fn(&mut Config) -> &mut Option<Utf8PathBuf>;
const PATH_SETTINGS: [PathSetting; 3] = [|it| &mut it.rocm, |it| &mut it.llvm, |it| &mut it.bitcode];

/// Returns the context without the wrong settings and variables, and adds a finding for each.
pub fn remove(mut context: Context, findings: &mut Vec<Finding>) -> Result<Context> {
    let Context { config, host, .. } = &mut context;
    let in_force = hint_sources::gather(config, &[], host)?;
    let in_force: Vec<_> = in_force
        .roots
        .into_iter()
        .chain([in_force.clang, in_force.bitcode, in_force.runtime_dir].into_iter().flatten())
        .collect();

    let variables: Vec<_> =
        VARIABLES.iter().filter_map(|name| host.env.remove_entry(OsStr::new(name))).collect();
    let paths = PATH_SETTINGS.map(|setting| setting(config).take());
    if let Some(finding) = fault("wrong-setting", Severity::Error, config, host) {
        findings.push(finding);
        config.host_compiler = None;
    }
    for (setting, path) in PATH_SETTINGS.into_iter().zip(paths).filter(|(_, path)| path.is_some()) {
        *setting(config) = path;
        if let Some(finding) = fault("wrong-setting", Severity::Error, config, host) {
            findings.push(finding);
            *setting(config) = None;
        }
    }
    for (name, value) in variables {
        host.env.insert(name.clone(), value);
        // A variable that the config overrides does no harm to rocwrap. It still gets a warning, because
        // CMake and PyTorch read it too.
        let stops_builds = in_force.iter().any(|hint| name == *hint.origin);
        let severity = if stops_builds { Severity::Error } else { Severity::Warning };
        if let Some(finding) = fault("stale-variable", severity, &Config::default(), host) {
            findings.push(finding);
            host.env.remove(&name);
        }
    }
    Ok(context)
}

/// Runs discovery, and returns its error as a finding if it fails.
fn fault(id: &'static str, severity: Severity, config: &Config, host: &Host) -> Option<Finding> {
    let hints = hint_sources::gather(config, &[], host);
    let error = hints.clone().and_then(|hints| discover::toolchain(&hints, host)).err()?;
    let flaw = hints.ok().and_then(|hints| Some(Hip::at(&hints.roots.first()?.path, "").err()?.flaw));
    Some(match flaw {
        Some(Flaw::RuntimeOnly) => parts::runtime_only(severity, error.cause, host),
        _ => Finding::from_error(id, severity, error),
    })
}
