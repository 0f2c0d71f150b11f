//! Carries one target's diagnostics over to another.

use bstr::ByteSlice;

use crate::jobs::diagnostics::{self, Message};

/// The optimiser's warning that it has not done what a loop's pragma asks.
const LOOP_WARNING: &[u8] = b"-Wpass-failed=transform-warning";

/// The same diagnostics for the processor `to`. Only their closing count names it, as in "when compiling for
/// gfx90a". Returns `None` if a message does so too.
pub fn rename(stderr: &[u8], from: &str, to: &str) -> Option<Vec<u8>> {
    if diagnostics::messages(stderr).iter().any(|message| message.mentions(from)) {
        return None;
    }
    let body = diagnostics::without_summary(stderr);
    Some([body, &stderr[body.len()..].replace(from, to)].concat())
}

pub fn are_from_front_end(stderr: &[u8]) -> bool {
    diagnostics::is_understood(stderr) && !diagnostics::messages(stderr).iter().any(Message::is_from_back_end)
}

pub fn are_from_before_code_generation(stderr: &[u8]) -> bool {
    let is_early = |message: &Message| !message.is_from_back_end() || message.option() == Some(LOOP_WARNING);
    diagnostics::is_understood(stderr) && diagnostics::messages(stderr).iter().all(is_early)
}
