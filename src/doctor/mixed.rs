//! Finds builds that would mix two ROCm installs. Such a build can succeed with the wrong headers or library.

use std::env;

use camino::{Utf8Path, Utf8PathBuf};

use crate::{
    finding::{Finding, Severity},
    sys::{
        glob,
        host::{Host, file_id},
        text,
    },
    toolchain::{
        discover::{self, Hip, Toolchain},
        pin::Pin,
    },
};

/// Each variable that leads other tools to an install, and a file that it would find there.
const LEADS: &[(&str, &str)] = &[
    ("ROCM_PATH", HEADER_IN_ROOT),
    ("HIP_PATH", HEADER_IN_ROOT),
    ("ROCM_HOME", HEADER_IN_ROOT),
    ("CMAKE_PREFIX_PATH", HEADER_IN_ROOT),
    ("CPATH", HEADER),
    ("CPLUS_INCLUDE_PATH", HEADER),
    ("LIBRARY_PATH", LIBRARY),
    ("LD_LIBRARY_PATH", LIBRARY),
];
const HEADER_IN_ROOT: &str = "include/hip/hip_runtime.h";
const HEADER: &str = "hip/hip_runtime.h";
const LIBRARY: &str = "libamdhip64.so*";

pub fn check(toolchain: &Toolchain, host: &Host) -> Vec<Finding> {
    let Some(hip) = &toolchain.hip else { return Vec::new() };
    let mut others = discover::installs(host);
    others.retain(|other| file_id(other.root.join(HEADER_IN_ROOT)) != file_id(hip.root.join(HEADER_IN_ROOT)));

    let mut findings = Vec::from_iter(runtime_of_another_version(toolchain, hip));
    findings.extend(parts_of_others(toolchain, hip, &others, host));
    findings.extend(variables_that_lead_elsewhere(toolchain, hip, host));
    findings.extend(others.iter().map(|other| second_install(hip, other, host)));
    findings
}

fn mixed(severity: Severity, cause: String, remedy: impl Into<String>) -> Finding {
    Finding::new("mixed-installs", severity, cause, remedy)
}

fn named(hip: &Hip) -> String {
    format!("HIP {} in {}", hip.version_text(), hip.root)
}

fn runtime_of_another_version(toolchain: &Toolchain, hip: &Hip) -> Option<Finding> {
    let library = toolchain.runtime.as_ref()?.path.canonicalize_utf8().ok()?;
    let major = *text::numbers(library.file_name()?.strip_prefix("libamdhip64.so")?).first()?;
    (major != hip.version[0]).then(|| {
        let cause = format!("the headers are {}, but the runtime library is {library}", named(hip));
        mixed(
            Severity::Error,
            cause,
            "unset HIP_LIB_PATH if it is set, or install HIP again so that both are of one release",
        )
    })
}

fn parts_of_others(toolchain: &Toolchain, hip: &Hip, others: &[Hip], host: &Host) -> Vec<Finding> {
    // Only a real hipcc is checked. A link to rocwrap resolves to another name, and belongs to no install.
    let hipcc = host.on_path("hipcc").next().and_then(|path| path.canonicalize_utf8().ok());
    let hipcc = hipcc.filter(|path| path.file_name().is_some_and(|name| name.starts_with("hipcc")));
    let on_path = "PATH".to_owned();
    let parts = [
        ("hipcc", hipcc.as_ref().map(|path| (path, &on_path))),
        ("clang", toolchain.clang.as_ref().map(|it| (&it.path, &it.origin))),
        ("the device bitcode", toolchain.bitcode.as_ref().map(|it| (&it.dir, &it.origin))),
        ("the runtime library", toolchain.runtime.as_ref().map(|it| (&it.path, &it.origin))),
    ];
    let stray = |(name, part): (&str, Option<(&Utf8PathBuf, &String)>)| {
        let (path, origin) = part?;
        // One root can lie inside another, as /usr/local does in /usr, so the longest match owns the path.
        let holders = others.iter().chain([hip]).filter(|install| path.starts_with(&install.root));
        let owner =
            holders.max_by_key(|install| install.root.as_str().len()).filter(|it| it.root != hip.root)?;
        let cause =
            format!("{name} is {path} (from {origin}), of {}; the headers are {}", named(owner), named(hip));
        Some(mixed(
            Severity::Warning,
            cause,
            format!("set toolchain.rocm to one of them, and remove what names {path}"),
        ))
    };
    parts.into_iter().filter_map(stray).collect()
}

fn variables_that_lead_elsewhere(toolchain: &Toolchain, hip: &Hip, host: &Host) -> Vec<Finding> {
    let real_dir = |file: &Utf8Path| Some(file.canonicalize_utf8().ok()?.parent()?.to_owned());
    let stray = |&(variable, pattern): &(&str, &str)| {
        let own = if pattern == LIBRARY {
            toolchain.runtime.as_ref()?.path.clone()
        } else {
            hip.root.join(HEADER_IN_ROOT)
        };
        let mut dirs = env::split_paths(host.var(variable)?).filter_map(|dir| host.absolute(dir).ok());
        let found = dirs.find_map(|dir| glob::expand(&dir, pattern).pop())?;
        let is_generated = Pin::covering(&found).is_some();
        (real_dir(&found) != real_dir(&own) && !is_generated).then(|| {
            let cause = format!("{variable} leads to {found}, but rocwrap builds with {}", named(hip));
            mixed(
                Severity::Warning,
                cause,
                format!("take that directory out of {variable}, or set toolchain.rocm to its install"),
            )
        })
    };
    LEADS.iter().filter_map(stray).collect()
}

fn second_install(hip: &Hip, other: &Hip, host: &Host) -> Finding {
    if ["/usr", "/usr/local"].iter().any(|root| other.root == host.system_path(root)) {
        let cause = format!(
            "rocwrap builds with {}, but {} is on every compiler's default path: it fills in any header or library that the first lacks",
            named(hip),
            named(other)
        );
        let remedy =
            format!("remove one of the two, or use the second alone: [toolchain] rocm = \"{}\"", other.root);
        return mixed(Severity::Warning, cause, remedy);
    }
    let remedy = format!("to use it instead: [toolchain] rocm = \"{}\"", other.root);
    Finding::new("other-install", Severity::Note, format!("there is also {}", named(other)), remedy)
}
