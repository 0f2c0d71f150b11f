//! `rocwrap generate`.

use std::process::ExitCode;

use camino::Utf8PathBuf;

use super::project;
use crate::{
    context::Context,
    error::Result,
    generate::{
        Setup, Tree,
        bazel::{self, workspace},
        cmake, root,
    },
    project::Project,
    sys::host::Host,
};

#[derive(clap::Subcommand)]
pub enum Generator {
    /// Write the CMake toolchain file DIR/toolchain.cmake
    Cmake {
        #[command(flatten)]
        common: Common,
        /// Your own toolchain file, to be read first; what it sets wins, except for the GPU targets
        #[arg(long, value_name = "FILE")]
        chain: Option<Utf8PathBuf>,
    },
    /// Write DIR as the Bazel repository @rocwrap, and DIR/rocwrap.bazelrc
    Bazel {
        #[command(flatten)]
        common: Common,
        /// The version of Bazel that will run the build [default: `bazel --version`, else .bazelversion]
        #[arg(long, value_name = "VERSION")]
        bazel_version: Option<String>,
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
    let (project, context) = common.project.load(host)?;
    let dir = context.host.absolute(&common.out)?;
    let (tree, setup) = match &generator {
        Generator::Cmake { chain, .. } => {
            let (mut tree, setup) = root_for(&*project, dir, &context)?;
            if project.compiles_hip_with_cmake() {
                check_targets(&context)?;
            }
            cmake::add(&mut tree, chain.as_deref(), &context, &setup)?;
            (tree, setup)
        }
        Generator::Bazel { bazel_version, .. } => {
            let way = workspace::choose_way(bazel_version.as_deref(), project.source(), &context.host)?;
            let mut tree = Tree::pinned(dir, &context)?;
            let setup = project.prepare(&context, &mut tree)?;
            check_targets(&context)?;
            bazel::add(&mut tree, way, &context, &setup)?;
            (tree, setup)
        }
        Generator::Root(_) => root_for(&*project, dir, &context)?,
    };
    tree.write()?;
    Ok(project::print_findings(&setup.findings))
}

fn root_for(project: &dyn Project, dir: Utf8PathBuf, context: &Context) -> Result<(Tree, Setup)> {
    let mut tree = Tree::pinned(dir, context)?;
    root::add_at_top(&mut tree, context.toolchain()?)?;
    let setup = project.prepare(context, &mut tree)?;
    Ok((tree, setup))
}

/// Fails if the compiler cannot build one of the targets. Having no targets is allowed, since a build may name its own.
fn check_targets(context: &Context) -> Result<()> {
    if context.targets()?.is_some() {
        context.usable_targets()?;
    }
    Ok(())
}
