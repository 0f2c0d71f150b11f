//! Runs passes and targets' links on other machines, through the Remote Execution API.
//!
//! `executor` chooses where a job runs. `action` turns the job into what a worker needs, `client` and `store` speak the
//! protocol, and `outputs` brings the results back. `docs/internals.md` says why a worker's output is the local one.

mod action;
mod backlog;
mod blob;
mod client;
mod executor;
mod fault;
mod mirror;
mod operation;
mod outputs;
mod remote;
mod salt;
mod store;
mod tool;
mod tree;
mod turns;

pub use executor::ClusterExecutor;

/// The protocol's own types.
mod api {
    pub use bazel_remote_apis::{
        build::bazel::remote::execution::v2::*,
        google::{bytestream, longrunning, rpc},
    };
}
