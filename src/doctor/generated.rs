//! Finds generated toolchains that no longer match the installed compiler or the config.

use std::{
    collections::{BTreeMap, BTreeSet},
    env,
};

use camino::{Utf8Path, Utf8PathBuf};

use super::cmake_cache::CMakeCache;
use crate::{
    config::{self, Config, Settings},
    context::Context,
    error::{Error, Result},
    finding::{Finding, Severity},
    sys::host::Host,
    target::join,
    toolchain::pin::{self, Pin},
};

/// The variables through which a build may be using a generated toolchain.
const VARIABLES: &[&str] = &["PATH", "ROCM_PATH", "HIP_PATH", "HIPCXX", "CXX", "CMAKE_TOOLCHAIN_FILE"];

pub fn check(context: &Context, dirs: &[Utf8PathBuf]) -> Result<Vec<Finding>> {
    let host = &context.host;
    if let Some(dir) =
        dirs.iter().find(|dir| pin::file_covering(dir).is_none() && CMakeCache::of(dir).is_none())
    {
        return Err(Error::new(format!(
            "{dir} is neither a generated toolchain nor a CMake build directory"
        )).remedy("name the directory that was given to --out or to `cmake -B`; a project's sources go after --source"));
    }
    let pins: BTreeSet<_> = leads(host, dirs).iter().filter_map(|path| pin::file_covering(path)).collect();
    let examine = |path: &Utf8PathBuf| {
        let read = Pin::read(path.as_std_path());
        match read.and_then(|pin| pin.map(|pin| pin.current_toolchain().map(|_| pin)).transpose()) {
            Ok(pin) => other_settings(path, &pin?.settings?, &context.config),
            Err(error) => Some(Finding::from_error("stale-toolchain", Severity::Error, error)),
        }
    };
    Ok(pins.iter().filter_map(examine).collect())
}

/// Returns the paths, from variables and CMake caches, that may lie in a generated toolchain.
fn leads(host: &Host, dirs: &[Utf8PathBuf]) -> Vec<Utf8PathBuf> {
    let values = VARIABLES.iter().filter_map(|name| host.var(name)).flat_map(env::split_paths);
    let mut paths: Vec<_> =
        values.filter_map(|path| host.absolute(path).ok()).chain(dirs.iter().cloned()).collect();
    for build in CMakeCache::all(host, dirs) {
        let named = [build.get("CMAKE_TOOLCHAIN_FILE"), build.compiler("HIP"), build.compiler("CXX")];
        paths.extend(named.into_iter().flatten().map(|path| build.path.with_file_name("").join(path)));
    }
    paths
}

/// Reports pinned settings that differ from the config. This is only a note, because the toolchain may have
/// been generated with another profile on purpose.
fn other_settings(path: &Utf8Path, pinned: &Settings, config: &Config) -> Option<Finding> {
    let values = |settings: &Settings| {
        let of_output = settings.iter().filter(|(key, _)| config::changes_output(key));
        of_output.map(|(key, setting)| (key.clone(), setting.value.clone())).collect::<BTreeMap<_, _>>()
    };
    let (then, now) = (values(pinned), values(&config.to_pin()));
    let keys: BTreeSet<_> =
        then.keys().chain(now.keys()).filter(|&key| then.get(key) != now.get(key)).collect();
    let cause = format!("{path} was generated with other values for: {}", join(&keys, ", "));
    let remedy = "generate it again if builds that use it should follow the present config";
    (!keys.is_empty()).then(|| Finding::new("pinned-settings-differ", Severity::Note, cause, remedy))
}
