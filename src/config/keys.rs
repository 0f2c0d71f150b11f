//! Every key of the config.

use super::value::ValueType;
use crate::error::Error;

pub struct Key {
    pub name: &'static str,
    pub value_type: ValueType,
    pub help: &'static str,
}

const fn key(name: &'static str, value_type: ValueType, help: &'static str) -> Key {
    Key { name, value_type, help }
}

pub static KEYS: &[Key] = &[
    key(
        "targets",
        ValueType::Targets,
        "the GPUs to build for: targets such as gfx1100, families such as rdna3, native, or gfx000 for none",
    ),
    key(
        "mode",
        ValueType::Mode,
        "what to do with the targets that a command names: auto (default), replace, intersect or fill",
    ),
    key("exclude", ValueType::Exclusions, "targets that are never built"),
    key(
        "substitute",
        ValueType::Substitutions,
        "processors to build in place of others, such as gfx1030 for gfx1031",
    ),
    key(
        "generic",
        ValueType::Switch,
        "build generic targets, such as gfx11-generic, in place of the processors that they cover",
    ),
    key("keep_lto", ValueType::Switch, "keep -flto in compiles; only for builds that clang also links"),
    key(
        "split",
        ValueType::Switch,
        "run each step of a HIP compile as a separate job (default); false runs clang's command whole, unless a cache or cluster is set",
    ),
    key("share", ValueType::Switch, "compile once what is the same for several targets (default)"),
    key(
        "verify",
        ValueType::Fraction,
        "the fraction, 0 to 1, of cached, shared or remote results that are compiled again and compared",
    ),
    key(
        "memory_limit",
        ValueType::Size,
        "the memory that all compiles together may use, such as 12GiB; 0 is no limit [default: what is free]",
    ),
    key("trace", ValueType::Path, "a file to which every call appends its jobs, for `rocwrap report`"),
    key(
        "log",
        ValueType::NameOrPath,
        "a level such as debug, to log to stderr, or the path of a log file, which must hold a slash",
    ),
    key("toolchain.rocm", ValueType::Path, "the prefix that holds include/hip"),
    key("toolchain.llvm", ValueType::Path, "the prefix that holds bin/clang++"),
    key("toolchain.bitcode", ValueType::Path, "the directory that holds ocml.bc"),
    key("toolchain.host_compiler", ValueType::NameOrPath, "the host C++ compiler, by name or path"),
    key("toolchain.triton_llvm", ValueType::Path, "the LLVM with MLIR that Triton is built against"),
    key("flags.host.add", ValueType::Words, "flags to add to host compiles"),
    key("flags.host.remove", ValueType::Words, "flags to remove from host compiles"),
    key("flags.device.add", ValueType::Words, "flags to add to GPU compiles"),
    key("flags.device.remove", ValueType::Words, "flags to remove from GPU compiles"),
    key("flags.link.add", ValueType::Words, "flags to add to links"),
    key("flags.link.remove", ValueType::Words, "flags to remove from links"),
    key("cache.dir", ValueType::Path, "the compile cache's directory; without one there is no cache"),
    key(
        "cache.base_dir",
        ValueType::Path,
        "paths below this directory are made relative in HIP compiles, so that copies of a tree share cache entries",
    ),
    key(
        "cache.max_size",
        ValueType::Size,
        "the cache's size limit, such as 5GiB; 0 is no limit [default: 10GiB]",
    ),
    key("cache.read_only", ValueType::Switch, "use the cache but store nothing in it"),
    key("cache.jobs", ValueType::Number, "the most jobs of one compile that run at once"),
    key("cache.launcher", ValueType::Words, "a program such as ccache to run host-only compiles through"),
    key("cache.remote_url", ValueType::Url, "a remote cache: an HTTP or HTTPS URL, or s3://BUCKET/PREFIX"),
    key("cache.remote_token", ValueType::Secret, "the bearer token for cache.remote_url"),
    key("cache.remote_write", ValueType::Switch, "also upload results to cache.remote_url"),
    key("cache.remote_timeout", ValueType::Number, "seconds to wait for cache.remote_url"),
    key(
        "cluster.url",
        ValueType::Url,
        "a Remote Execution API service to compile on: grpc://, grpcs:// or unix:PATH",
    ),
    key("cluster.token", ValueType::Secret, "the bearer token for cluster.url"),
    key("cluster.instance", ValueType::Text, "the instance name, if the service at cluster.url has several"),
    key(
        "cluster.platform",
        ValueType::Properties,
        "the properties that the cluster's workers must have, such as OSFamily=linux",
    ),
    key(
        "cluster.jobs",
        ValueType::Number,
        "the most jobs of one compile that are sent to the cluster at once [default: 32]",
    ),
    key(
        "cluster.local_jobs",
        ValueType::Number,
        "how many of this machine's cores may take over jobs that wait in the cluster's queue [default: all]",
    ),
    key(
        "cluster.timeout",
        ValueType::Number,
        "seconds that the cluster may take over one job [default: 3600]",
    ),
];

pub fn find(name: &str) -> Option<&'static Key> {
    KEYS.iter().find(|key| key.name == name)
}

/// Whether a key can change the bytes that a compile produces. The other keys only affect how it is run or
/// logged.
pub fn changes_output(name: &str) -> bool {
    name == "cache.base_dir"
        || !matches!(name, "log" | "trace" | "memory_limit" | "split" | "share" | "verify")
            && !name.starts_with("cache.")
            && !name.starts_with("cluster.")
}

pub fn is_section(name: &str) -> bool {
    KEYS.iter().any(|key| key.name.strip_prefix(name).is_some_and(|rest| rest.starts_with('.')))
}

pub fn unknown(name: &str) -> Error {
    let lower = name.to_lowercase();
    // The names are also compared without their sections, to catch a key that is in the wrong section.
    let distance = |key: &&Key| {
        let whole = strsim::levenshtein(key.name, &lower);
        (whole.min(strsim::levenshtein(last_part(key.name), last_part(&lower)) + 1), whole)
    };
    let nearest = KEYS.iter().min_by_key(distance).map_or("", |key| key.name);
    Error::new(format!("unknown key `{name}`"))
        .remedy(format!("the nearest known key is `{nearest}`; `rocwrap config` lists them all"))
}

fn last_part(name: &str) -> &str {
    name.rsplit('.').next().unwrap_or(name)
}

impl Key {
    pub fn variable(&self) -> String {
        format!("ROCWRAP_{}", self.name.to_ascii_uppercase().replace('.', "_"))
    }

    /// Whether `variable` sets this key. `TOOLCHAIN_` may be left out of the name, as in `ROCWRAP_LLVM`.
    pub fn is_set_by(&self, variable: &str) -> bool {
        let full = self.variable();
        variable == full || variable == full.replace("TOOLCHAIN_", "")
    }
}
