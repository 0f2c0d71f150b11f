//! Keeps all of one user's compiles on this machine within one limit of memory, with no daemon.
//!
//! Before a process starts, its [`Booking`] puts a ticket into a queue that lies in a shared file, the ledger.
//! `docs/internals.md` has the rules, and why they cannot hang.

mod booking;
mod budget;
mod free;
mod history;
mod ledger;
mod queue;
pub mod resident;

pub use booking::{Booking, Pressure};
pub use budget::{Budget, Demand};
pub use queue::Work;
