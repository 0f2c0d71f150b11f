//! `rocwrap env` and `rocwrap run`.

use std::{
    ffi::OsString,
    os::unix::{ffi::OsStrExt, process::CommandExt},
    path::Path,
    process::{Command, ExitCode},
};

use camino::Utf8PathBuf;

use super::{project, report};
use crate::{
    cmdline::run,
    config::Config,
    error::{Error, Result},
    generate::{
        Tree, cmake, default_dir,
        environment::{self, Variables},
        package_list, root,
    },
    project::ToolchainFile,
    sys::{host::Host, text},
};

#[derive(clap::Args)]
pub struct Common {
    /// Where to write the build's ROCm root, a tree shaped like /opt/rocm; the present settings are fixed in it
    /// [default: a root under ~/.cache, which reads the config at each compile]
    #[arg(long, value_name = "DIR")]
    out: Option<Utf8PathBuf>,
    #[command(flatten)]
    project: project::Options,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Shell {
    #[value(aliases = ["bash", "zsh"])]
    Sh,
    Fish,
}

#[derive(clap::Args)]
pub struct EnvOptions {
    /// The syntax to print [default: lines that both sh and fish accept]
    #[arg(long)]
    shell: Option<Shell>,
    #[command(flatten)]
    common: Common,
}

#[derive(clap::Args)]
pub struct RunOptions {
    #[command(flatten)]
    common: Common,
    /// Record the build's compiles, and then show where its time and memory went
    #[arg(long)]
    report: bool,
    /// The build command and its arguments
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

pub fn print(options: EnvOptions, host: Host) -> Result<ExitCode> {
    let (variables, status) = set_up(&options.common, host, false)?;
    let mut script = Vec::new();
    for (name, value) in variables {
        // fish accepts `export` too. The semicolon keeps the commands apart when an unquoted `eval` joins the
        // lines.
        let start = if matches!(options.shell, Some(Shell::Fish)) {
            format!("set -gx {name} ")
        } else {
            format!("export {name}=")
        };
        script.extend([start.as_bytes(), &text::shell_line([value]), b";\n"].concat());
    }
    run::print(script)?;
    Ok(status)
}

pub fn run(options: RunOptions, host: Host) -> Result<ExitCode> {
    // Meson writes the compiler into its build files as it was named. By its name alone, a later `ninja` would run
    // the stock hipcc, which builds for a target of its own choice. Arch calls Meson through `arch-meson`.
    let is_meson =
        Path::new(&options.command[0]).file_stem().is_some_and(|name| name.as_bytes().ends_with(b"meson"));
    let (variables, status) = set_up(&options.common, host.clone(), is_meson)?;
    if status != ExitCode::SUCCESS {
        return Ok(status);
    }
    let mut command = Command::new(&options.command[0]);
    command.args(&options.command[1..]).envs(variables);
    if options.report {
        return report::run_traced(command, Config::load(&host)?.trace.as_deref());
    }
    Err(Error::io("run", &options.command[0], command.exec()))
}

/// Writes the root, and returns the variables for the build. The status is 1 if the project cannot be built.
fn set_up(common: &Common, mut host: Host, names_compilers_by_path: bool) -> Result<(Variables, ExitCode)> {
    let (mut project, mut context) = common.project.load(host.clone())?;
    let mut variables = Variables::new();
    if let Some(list) = package_list::targets(&context)? {
        variables.push(("ROCWRAP_TARGETS".into(), list.clone().into()));
        host.env.insert("ROCWRAP_TARGETS".into(), list.into());
        (project, context) = common.project.load(host)?;
    }
    let inherited = cmake::Inherited::of(&context.host, project.toolchain_file() == ToolchainFile::Required)?;
    let mut tree = match &common.out {
        Some(dir) => Tree::pinned(context.host.absolute(dir)?, &context)?,
        None => {
            let purpose = common.project.purpose(&*project, inherited.chain(), &context)?;
            Tree::following_config(default_dir::choose(&context, &purpose)?, &context)?
        }
    };
    root::add_at_top(&mut tree, context.toolchain()?)?;
    variables.extend(environment::for_root(tree.dir(), &context)?);
    let setup = project.prepare(&context, &mut tree)?;
    if project.toolchain_file() != ToolchainFile::Unused {
        variables.extend(cmake::add_for_environment(&mut tree, &inherited, &context, &setup)?);
    }
    tree.write()?;
    variables.extend(environment::hand_over_targets(tree.dir(), &context)?);
    if names_compilers_by_path {
        variables.extend(environment::compilers_by_path(tree.dir(), &context.host)?);
    }
    let status = project::print_findings(&setup.findings);
    variables.retain(|(name, _)| setup.variables.iter().all(|(own, _)| own != name));
    variables.extend(setup.variables);
    Ok((variables, status))
}
