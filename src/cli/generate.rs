//! `rocwrap generate`.

use std::process::ExitCode;

use camino::Utf8PathBuf;

use crate::{
    error::Result,
    finding::Severity,
    generate::{Setup, Tree, bazel, cmake, root},
    project::{self, Request},
    sys::{host::Host, stderr},
};

#[derive(clap::Subcommand)]
pub enum Generator {
    /// Write DIR/toolchain.cmake
    Cmake {
        #[command(flatten)]
        common: Common,
        #[command(flatten)]
        options: cmake::Options,
    },
    /// Write DIR as the Bazel repository @rocwrap, and DIR/rocwrap.bazelrc
    Bazel {
        #[command(flatten)]
        common: Common,
        #[command(flatten)]
        options: bazel::Options,
    },
    /// Write DIR as a tree shaped like /opt/rocm
    Root(Common),
}

#[derive(clap::Args)]
pub struct Common {
    /// The directory to write; files that rocwrap did not write are left alone
    #[arg(long, value_name = "DIR")]
    out: Utf8PathBuf,
    #[command(flatten)]
    project: project::Options,
}

pub fn run(generator: Generator, host: Host) -> Result<ExitCode> {
    let (Generator::Cmake { common, .. } | Generator::Bazel { common, .. } | Generator::Root(common)) =
        &generator;
    let context = common.project.load_context(host)?;
    let request = Request::new(&common.project, &context)?;
    let mut tree = Tree::pinned(context.host.absolute(&common.out)?, &context)?;
    if !matches!(generator, Generator::Bazel { .. }) {
        root::add(&mut tree, "", context.toolchain()?)?;
        root::add_real_paths_for_cmake(&mut tree, context.toolchain()?)?;
    }
    let setup = request.prepare(&mut tree)?;
    let builds_gpu_code = match generator {
        // Triton and aotriton make theirs without this compiler.
        Generator::Cmake { .. } => request.project.is_none(),
        Generator::Bazel { .. } => true,
        Generator::Root(_) => false,
    };
    if builds_gpu_code && context.targets()?.is_some() {
        context.usable_targets()?;
    }
    match &generator {
        Generator::Cmake { options, .. } => cmake::add(&mut tree, options, &context, &setup)?,
        Generator::Bazel { options, .. } => {
            bazel::add(&mut tree, options, &context, request.source.as_deref(), &setup)?
        }
        Generator::Root(_) => {}
    }
    tree.write()?;
    Ok(report(&setup))
}

/// Prints a project's findings. The status is 1 if one of them is an error, which would stop the build.
pub fn report(setup: &Setup) -> ExitCode {
    for note in &setup.notes {
        stderr::say(format!("{}: {}", note.severity, note.cause));
        if !note.remedy.is_empty() {
            stderr::say(format!("remedy: {}", note.remedy));
        }
    }
    u8::from(setup.notes.iter().any(|note| note.severity == Severity::Error)).into()
}
