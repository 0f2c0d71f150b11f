//! What particular projects need beyond a compiler: `--for`.

pub mod aotriton;
mod release;
pub mod triton;
pub mod xla;

use camino::Utf8PathBuf;

use crate::{
    context::Context,
    error::{Error, Result},
    finding::Finding,
    generate::{Setup, Tree},
    sys::host::Host,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Project {
    Xla,
    Triton,
    Aotriton,
}

/// The options that `generate`, `env`, `run` and `doctor` share.
#[derive(Clone, Debug, Default, clap::Args)]
#[group(id = "project-options")]
pub struct Options {
    /// Also set up what this project needs
    #[arg(long = "for", value_name = "PROJECT")]
    pub project: Option<Project>,
    /// The project's checkout, read to learn its version
    #[arg(long, value_name = "DIR")]
    pub source: Option<Utf8PathBuf>,
    /// For xla: add empty stand-ins for the ROCm components that are not installed
    #[arg(long, requires = "project")]
    pub stand_ins: bool,
    /// For aotriton: the Triton wheel or Python environment that compiles its kernels
    #[arg(long, value_name = "PATH", requires = "project")]
    pub triton: Option<Utf8PathBuf>,
}

impl Options {
    /// The user's settings, with those that the project implies.
    pub fn load_context(&self, host: Host) -> Result<Context> {
        let mut context = Context::load(host)?;
        if self.project == Some(Project::Xla) {
            context.config.replace_unless_told_otherwise();
        }
        Ok(context)
    }
}

/// The same options, with their paths absolute and known to exist.
pub struct Request<'a> {
    pub context: &'a Context,
    pub project: Option<Project>,
    /// `--source`, or else the working directory if it is a checkout of Triton or aotriton.
    pub source: Option<Utf8PathBuf>,
    pub stand_ins: bool,
    pub triton: Option<Utf8PathBuf>,
}

impl<'a> Request<'a> {
    pub fn new(options: &Options, context: &'a Context) -> Result<Self> {
        let existing = |flag: &str, path: &Option<Utf8PathBuf>| match path
            .as_ref()
            .map(|path| context.host.absolute(path))
            .transpose()?
        {
            Some(path) if !path.exists() => {
                Err(Error::new(format!("{flag} names {path}, which does not exist")))
            }
            path => Ok(path),
        };
        let checkout_here = || {
            let dir = context.host.absolute(".").ok()?;
            let is_checkout = match options.project? {
                Project::Triton => triton::Checkout::containing(&dir).is_some(),
                Project::Aotriton => aotriton::Checkout::read(&dir).is_ok(),
                Project::Xla => false,
            };
            is_checkout.then_some(dir)
        };
        Ok(Self {
            context,
            project: options.project,
            source: existing("--source", &options.source)?.or_else(checkout_here),
            stand_ins: options.stand_ins,
            triton: existing("--triton", &options.triton)?,
        })
    }

    /// Adds the project's files to a tree.
    pub fn prepare(&self, tree: &mut Tree) -> Result<Setup> {
        match self.project {
            Some(Project::Xla) => xla::prepare(self, tree),
            Some(Project::Triton) => triton::prepare(self, tree),
            Some(Project::Aotriton) => aotriton::prepare(self, tree),
            None => Ok(Setup::default()),
        }
    }

    /// Everything that the project needs and this machine lacks.
    pub fn check(&self) -> Result<Vec<Finding>> {
        match self.project {
            Some(Project::Xla) => xla::check(self),
            Some(Project::Triton) => triton::check(self),
            Some(Project::Aotriton) => aotriton::check(self),
            None => Ok(Vec::new()),
        }
    }
}
