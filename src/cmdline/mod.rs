//! A compiler's command line: its arguments, what they ask for, and the command that rocwrap will run for it.

pub mod args;
pub(crate) mod invocation;
pub(crate) mod paths;
pub(crate) mod plan;
pub(crate) mod program_name;
pub(crate) mod run;
pub(crate) mod unit_id;
