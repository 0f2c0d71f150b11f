//! `rocwrap env` and `rocwrap run`.

use std::{
    ffi::OsString,
    os::unix::process::CommandExt,
    path::Path,
    process::{Command, ExitCode},
};

use camino::Utf8PathBuf;

use super::generate::report;
use crate::{
    cmdline::run,
    error::{Error, Result},
    generate::{
        Tree, cmake, default_dir,
        environment::{self, Variables},
        package_list, root,
    },
    project::{self, Project, Request},
    sys::{host::Host, text},
};

#[derive(clap::Args)]
pub struct Common {
    /// Put the root here and pin the settings in it [default: a root under ~/.cache that follows the config]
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
    /// The build command and its arguments
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

pub fn print(options: EnvOptions, host: Host) -> Result<ExitCode> {
    let (variables, status) = set_up(&options.common, host)?;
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
    let (variables, status) = set_up(&options.common, host)?;
    if status != ExitCode::SUCCESS {
        return Ok(status);
    }
    let program = Path::new(&options.command[0]);
    Err(Error::io("run", program, Command::new(program).args(&options.command[1..]).envs(variables).exec()))
}

fn set_up(common: &Common, mut host: Host) -> Result<(Variables, ExitCode)> {
    let mut context = common.project.load_context(host.clone())?;
    let mut variables = Variables::new();
    if let Some(list) = package_list::targets(&context)? {
        variables.push(("ROCWRAP_TARGETS".into(), list.clone().into()));
        host.env.insert("ROCWRAP_TARGETS".into(), list.into());
        context = common.project.load_context(host)?;
    }
    let request = Request::new(&common.project, &context)?;
    let is_aotriton = request.project == Some(Project::Aotriton);
    let toolchain_file = cmake::Named::of(&context.host, is_aotriton)?;
    let mut tree = match &common.out {
        Some(dir) => Tree::pinned(context.host.absolute(dir)?, &context)?,
        None => {
            // aotriton's settings are worked out from the targets, and kept in the root.
            let targets = context.targets()?.filter(|_| is_aotriton).map(|selection| selection.targets);
            let Request { project, source, stand_ins, triton, .. } = &request;
            let purpose =
                format!("{:?}", (project, source, stand_ins, triton, toolchain_file.chain(), targets));
            Tree::following_config(default_dir::choose(&context, &purpose)?, &context)?
        }
    };
    root::add(&mut tree, "", context.toolchain()?)?;
    root::add_real_paths_for_cmake(&mut tree, context.toolchain()?)?;
    variables.extend(environment::for_root(tree.dir(), &context)?);
    let setup = request.prepare(&mut tree)?;
    if request.project.is_none() || is_aotriton {
        variables.extend(cmake::add_for_environment(&mut tree, &toolchain_file, &context, &setup)?);
    }
    tree.write()?;
    variables.extend(environment::hand_over_targets(tree.dir(), &context)?);
    let status = report(&setup);
    variables.retain(|(name, _)| setup.variables.iter().all(|(own, _)| own != name));
    variables.extend(setup.variables);
    Ok((variables, status))
}
