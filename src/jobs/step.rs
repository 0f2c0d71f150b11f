//! What the scheduler orders: jobs, and the two kinds of work that turn into jobs only once their inputs exist.

use std::{
    fs,
    path::{Path, PathBuf},
};

use super::{job::Job, linker_wrapper, stop::Stop};
use crate::objfile::splice;

/// How the host's pass gets the GPU code that it embeds.
#[derive(Clone, Copy, PartialEq)]
pub enum HostPass {
    /// The host's pass waits for the GPU code, as under clang's driver.
    AfterGpuCode,
    /// The host's pass embeds a placeholder, so that its output does not depend on the GPU code or on the targets.
    AroundPlaceholder,
}

/// With these options the host's object depends on the GPU code in ways that a splice does not follow.
const SIZE_DEPENDENT: &[&str] =
    &["-fsanitize=*", "-mcmodel=*", "--compress-debug-sections*", "-compress-debug-sections*"];

pub enum Step {
    Run(Job),
    /// Runs a job whose diagnostics an earlier job has given already.
    RunSilently(Job),
    /// The new offload driver's linker wrapper, which turns into a link for each target and a bundler.
    SplitLinks {
        wrapper: Job,
        packager: Job,
    },
    /// Replaces the placeholder in the host's object with the GPU code. If that cannot be done exactly, `whole` runs,
    /// which is the host's pass as the driver has listed it.
    Splice {
        host_and_fatbin: [PathBuf; 2],
        whole: Job,
    },
}

pub fn of_jobs(jobs: &[Job], host_pass: HostPass, scratch: &Path) -> Result<Vec<Step>, Stop> {
    let mut steps = Vec::new();
    for job in jobs {
        fs::create_dir_all(job.output.parent().unwrap_or(scratch))?;
        let packager = jobs.iter().find(|maker| job.makes_fatbin() && job.inputs.contains(&maker.output));
        if let Some(packager) = packager {
            steps.push(Step::SplitLinks { wrapper: job.clone(), packager: packager.clone() });
        } else if let Some(fatbin) =
            job.fatbin().filter(|_| host_pass == HostPass::AroundPlaceholder && copies_fatbin(job))
        {
            let mut host = around_placeholder(job, fatbin, scratch)?;
            host.set_output(scratch.join("host"));
            let host_and_fatbin = [host.output.clone(), fatbin.clone()];
            steps.extend([Step::Run(host), Step::Splice { host_and_fatbin, whole: job.clone() }]);
        } else {
            steps.push(Step::Run(job.clone()));
        }
    }
    Ok(steps)
}

/// Whether a pass treats the GPU code as bytes to copy and nothing more.
fn copies_fatbin(job: &Job) -> bool {
    !job.emits_bitcode() && !job.has_any(SIZE_DEPENDENT)
}

/// The host's pass with a placeholder for its `fatbin`.
pub fn around_placeholder(host: &Job, fatbin: &Path, scratch: &Path) -> Result<Job, Stop> {
    let (mut host, placeholder) = (host.clone(), scratch.join("placeholder"));
    fs::write(&placeholder, splice::PLACEHOLDER)?;
    host.replace_input(fatbin, &placeholder);
    Ok(host)
}

impl Step {
    pub fn inputs(&self) -> &[PathBuf] {
        match self {
            Self::Splice { host_and_fatbin, .. } => host_and_fatbin,
            _ => &self.job().inputs,
        }
    }

    /// The job that writes this step's output, or that this step stands for.
    pub fn job(&self) -> &Job {
        match self {
            Self::Run(job)
            | Self::RunSilently(job)
            | Self::SplitLinks { wrapper: job, .. }
            | Self::Splice { whole: job, .. } => job,
        }
    }

    /// The steps that take this one's place now that its inputs exist. Returns `None` for a job to run as it is.
    pub fn expand(&self) -> Result<Option<Vec<Step>>, Stop> {
        Ok(match self {
            Self::Run(_) | Self::RunSilently(_) => None,
            Self::SplitLinks { wrapper, packager } => linker_wrapper::split(wrapper, packager)?
                .map(|jobs| jobs.into_iter().map(Self::Run).collect()),
            Self::Splice { host_and_fatbin: [host, fatbin], whole } => {
                Some(match splice::embed(&fs::read(host)?, &fs::read(fatbin)?) {
                    Some(object) => fs::write(&whole.output, object).map(|()| Vec::new())?,
                    None => vec![Self::RunSilently(whole.clone())],
                })
            }
        })
    }
}
