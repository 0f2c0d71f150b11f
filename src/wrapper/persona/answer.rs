//! The result of a call, before anything is printed or run.

use crate::cmdline::plan::Plan;

/// A call first prints `stdout`, and then runs the plan if there is one.
#[derive(Default)]
pub struct Answer {
    pub stdout: Vec<u8>,
    pub plan: Option<Plan>,
}

impl From<Plan> for Answer {
    fn from(plan: Plan) -> Self {
        Self { stdout: Vec::new(), plan: Some(plan) }
    }
}

impl From<String> for Answer {
    fn from(text: String) -> Self {
        Self { stdout: text.into(), plan: None }
    }
}
