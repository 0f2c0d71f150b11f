//! The result of a call, before anything is printed or run.

use crate::cmdline::plan::Plan;

/// What a call comes to: text to print, and then perhaps a command to run.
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
