//! Chooses how a command is split into jobs. A real call and `explain --cache` both go by this.

use super::{compile::Compile, device_link::DeviceLink};
use crate::cmdline::{args, plan::Plan};

const VERBOSE: &[&str] = &["-v", "--verbose"];

pub enum Route {
    /// The command is an `-fgpu-rdc` link, which has a job for each target.
    DeviceLink,
    /// The command is a compile with `-v`. The jobs are those of this plan, which lacks that option.
    Verbose(Box<Plan>),
    /// Any other command has to pass [`Compile::check_splittable`].
    Compile,
}

impl Route {
    /// `-v` is taken out only if the targets may share work. Otherwise it leaves the command to the driver.
    pub fn of(compile: &Compile, may_share: bool) -> Self {
        if DeviceLink::is_splittable(compile) {
            Self::DeviceLink
        } else if may_share && args::has(&compile.args, VERBOSE) {
            let others = compile.args.iter().filter(|arg| !arg.is_any(VERBOSE)).cloned();
            Self::Verbose(Plan { args: args::print(others), ..compile.plan.clone() }.into())
        } else {
            Self::Compile
        }
    }
}
