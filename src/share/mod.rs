//! Compiles once what is the same for several targets. `docs/internals.md` has the proof behind each step.
//!
//! Twins are processors for which LLVM generates the same code, so one's result is the other's but for a name. The
//! processors of a family look alike to the front end, so they can start from one IR.

mod assembly;
mod conditions;
mod donor;
mod executor;
mod front_end;
mod hip_internals;
mod ir;
mod isa_version;
mod kinship;
mod launch_bounds;
mod link;
mod messages;
mod no_gpu_code;
mod outcome;
mod pass;
mod pass_command;
mod reading;
mod request;
mod resume;
mod sharing;
mod state;
mod text;
pub mod verbose;

pub use executor::ShareExecutor;
pub use outcome::Outcome;
pub use sharing::Sharing;
pub use state::Cached;
