//! `--for` and the options that go with it, which `generate`, `env`, `run` and `doctor` share.

use std::process::ExitCode;

use camino::{Utf8Path, Utf8PathBuf};

use crate::{
    context::Context,
    error::{Error, Result},
    finding::{Finding, Severity},
    project::{AnyProject, Aotriton, Project, Triton, Xla},
    sys::{host::Host, stderr},
};

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Name {
    Xla,
    Triton,
    Aotriton,
}

#[derive(clap::Args)]
#[group(id = "project-options")]
pub struct Options {
    /// Also set up or check what this project needs
    #[arg(long = "for", value_name = "PROJECT")]
    project: Option<Name>,
    /// The project's source tree, which is read to learn what that version needs
    #[arg(long, value_name = "DIR")]
    source: Option<Utf8PathBuf>,
    /// With --for xla: add empty libraries and headers in place of the ROCm components that are not installed
    #[arg(long, requires = "project")]
    stand_ins: bool,
    /// With --for aotriton: the Triton wheel or Python environment that compiles its kernels
    #[arg(long, value_name = "PATH", requires = "project")]
    triton: Option<Utf8PathBuf>,
}

impl Options {
    /// Makes the named project, and gives it the options that are its own.
    pub fn project(&self, host: &Host) -> Result<Box<dyn Project>> {
        if self.stand_ins && !matches!(self.project, Some(Name::Xla)) {
            return Err(Error::new("--stand-ins is only for --for xla"));
        }
        if self.triton.is_some() && !matches!(self.project, Some(Name::Aotriton)) {
            let error = Error::new("--triton is only for --for aotriton");
            return Err(error.remedy("to name the checkout of Triton that is to be built, use --source"));
        }
        let source = existing("--source", self.source.as_deref(), host)?;
        let triton = existing("--triton", self.triton.as_deref(), host)?;
        Ok(match self.project {
            None => Box::new(AnyProject { source }),
            Some(Name::Xla) => Box::new(Xla { source, stand_ins: self.stand_ins }),
            Some(Name::Triton) => Box::new(Triton::new(source, host)),
            Some(Name::Aotriton) => Box::new(Aotriton::new(source, triton, host)),
        })
    }

    /// Returns the project, and the user's settings with those that the project implies.
    pub fn load(&self, host: Host) -> Result<(Box<dyn Project>, Context)> {
        let mut context = Context::load(host)?;
        let project = self.project(&context.host)?;
        project.adjust_config(&mut context.config);
        Ok((project, context))
    }

    /// Returns a text that holds everything besides the toolchain that decides a root's content. `chain` is the
    /// user's CMake toolchain file. The default root is named after this text, so a change of its form moves the
    /// root of every existing build.
    pub fn purpose(
        &self,
        project: &dyn Project,
        chain: Option<&Utf8Path>,
        context: &Context,
    ) -> Result<String> {
        let triton = existing("--triton", self.triton.as_deref(), &context.host)?;
        let selection = context.targets()?.filter(|_| project.files_depend_on_targets());
        let targets = selection.map(|selection| selection.targets);
        Ok(format!("{:?}", (self.project, project.source(), self.stand_ins, triton, chain, targets)))
    }
}

/// Prints a project's findings. The status is 1 if one of them is an error, which would stop the build.
pub fn print_findings(findings: &[Finding]) -> ExitCode {
    for finding in findings {
        stderr::say(format!("{}: {}", finding.severity, finding.cause));
        if !finding.remedy.is_empty() {
            stderr::say(format!("remedy: {}", finding.remedy));
        }
    }
    u8::from(findings.iter().any(|finding| finding.severity == Severity::Error)).into()
}

/// Makes an option's path absolute, and checks that it exists.
fn existing(option: &str, path: Option<&Utf8Path>, host: &Host) -> Result<Option<Utf8PathBuf>> {
    match path.map(|path| host.absolute(path)).transpose()? {
        Some(path) if !path.exists() => {
            Err(Error::new(format!("{option} names {path}, which does not exist")))
        }
        path => Ok(path),
    }
}
