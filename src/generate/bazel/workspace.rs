//! Examines a Bazel workspace and its Bazel, to learn how the generated repository can be added to it.

use std::process::{Command, Stdio};

use camino::Utf8Path;

use crate::{
    error::{Error, Result},
    sys::{host::Host, text},
};

const OLDEST_BAZEL: u32 = 6;
const FIRST_TO_INJECT: u32 = 8;

/// A way to add the repository to a workspace from the command line.
#[derive(Clone, Copy)]
pub enum Way {
    /// `--override_module`, for a `MODULE.bazel` that depends on rocwrap.
    Module,
    /// `--inject_repository`, from Bazel 8.
    Inject,
    /// `--override_repository`, in Bazel 6 and 7.
    Override,
}

impl Way {
    /// The end of the name of this way's config in `rocwrap.bazelrc`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Module => "module",
            Self::Inject => "inject",
            Self::Override => "override",
        }
    }
}

/// Chooses the way for the workspace around `source`, or around the working directory. Unless `version` names
/// the Bazel, this runs the installed one to learn its version.
pub fn choose_way(version: Option<&str>, source: Option<&Utf8Path>, host: &Host) -> Result<Way> {
    let start = host.absolute(source.unwrap_or(".".as_ref()))?;
    let has_workspace_file =
        |dir: &Utf8Path| ["WORKSPACE", "WORKSPACE.bazel"].iter().any(|name| dir.join(name).is_file());
    let workspace =
        start.ancestors().find(|dir| has_workspace_file(dir) || dir.join("MODULE.bazel").is_file());
    let workspace = workspace.unwrap_or(&start);
    let module = text::read(workspace.join("MODULE.bazel"))?;
    let major = match version {
        Some(version) => Some(major_of(version).ok_or_else(|| {
            Error::new(format!("--bazel-version is {version:?}")).remedy("give a number, as in 7 or 7.4.1")
        })?),
        None => installed_major(workspace, host)
            .or(text::read(workspace.join(".bazelversion"))?.as_deref().and_then(major_of)),
    };
    match major {
        Some(major) if major < OLDEST_BAZEL => {
            Err(Error::new(format!("the toolchain needs Bazel {OLDEST_BAZEL} or later, not {major}"))
                .remedy("if the build uses another Bazel, name it with --bazel-version"))
        }
        _ if module.as_deref().is_some_and(depends_on_rocwrap) => Ok(Way::Module),
        Some(major) if major >= FIRST_TO_INJECT => Ok(Way::Inject),
        None if module.is_some() && !has_workspace_file(workspace) => Ok(Way::Inject),
        _ => Ok(Way::Override),
    }
}

/// Runs `bazel --version` in the workspace, because a launcher such as Bazelisk chooses the version from
/// there.
fn installed_major(workspace: &Utf8Path, host: &Host) -> Option<u32> {
    let bazel = host.on_path("bazel").chain(host.on_path("bazelisk")).next()?;
    let output =
        Command::new(bazel).arg("--version").current_dir(workspace).stdin(Stdio::null()).output().ok()?;
    String::from_utf8_lossy(&output.stdout).lines().find_map(|line| major_of(line.strip_prefix("bazel ")?))
}

/// Reads the major number of a version such as `7.4.1`, `8.x` or `fork/7.0.0rc1`.
fn major_of(version: &str) -> Option<u32> {
    text::numbers(version.lines().next()?.rsplit('/').next()?).first().copied()
}

fn depends_on_rocwrap(module: &str) -> bool {
    let code = module.lines().flat_map(|line| line.split('#').next().unwrap_or_default().split_whitespace());
    let code = code.collect::<String>().replace('\'', "\"");
    let mut calls = code.split("bazel_dep(").skip(1).filter_map(|rest| rest.split(')').next());
    calls.any(|arguments| arguments.split(',').any(|argument| argument == "name=\"rocwrap\""))
}
