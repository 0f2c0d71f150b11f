//! A compiler's command line: its arguments, what they ask for, and the command that rocwrap will run for it.

pub mod args;
pub mod invocation;
pub mod plan;
pub mod run;
