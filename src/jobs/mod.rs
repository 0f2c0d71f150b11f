//! Runs a HIP compile as the separate jobs that clang's driver would run.
//!
//! A [`Graph`] holds the jobs of one [`Compile`]. The scheduler starts each when its inputs are ready, and an
//! [`Executor`] runs it. What cannot be split is left to the [`driver`]. `docs/internals.md` has the flow.

pub mod colour;
mod compile;
pub mod depfile;
mod device_link;
pub mod diagnostics;
pub mod driver;
mod executor;
#[cfg(feature = "fuzzing")]
pub mod fuzzing;
mod graph;
mod hash;
pub mod ir;
mod job;
mod libraries;
pub mod link_inputs;
mod linker_wrapper;
pub mod listing;
mod local;
pub mod options;
mod parts;
mod pass;
mod process;
mod recompile;
mod result;
mod route;
mod scheduler;
mod scratch;
pub mod signals;
mod slots;
pub mod stand_in;
mod step;
mod stop;
mod unbundler;
pub mod usage;

pub use compile::{Compile, TOOL_VARIABLES, is_elf};
pub use device_link::DeviceLink;
pub use executor::{Executor, FinishedJobs, JobResult, Monitor, NotStarted, Reuse, RunningJob, UNWATCHED};
pub use graph::Graph;
pub use hash::hash_field;
pub use job::{HEADER_TRACE_OPTION, Job, JobKind, before_path, without_temporary};
pub use libraries::libraries;
pub use local::LocalExecutor;
pub use parts::Parts;
pub use recompile::{Recompile, is_drawn};
pub use result::{CompileResult, is_executable, replace_file};
pub use route::Route;
pub use scheduler::{Schedule, Wait};
pub use slots::Slots;
pub use step::{HostPass, Step, around_placeholder};
pub use stop::{Bypass, Stop};
