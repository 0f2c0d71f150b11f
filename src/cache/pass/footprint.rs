//! What a pass read, kept so that the next one can often do without a run of the preprocessor.

use std::ffi::OsString;

use serde::{Deserialize, Serialize};

use super::inputs::Inputs;
use crate::cache::key::{Digest, Key};

#[derive(Clone, Serialize, Deserialize)]
pub struct Footprint {
    /// As clang lists them, system headers included.
    pub inputs: Vec<OsString>,
    layout: Digest,
    /// Covers all that puts a file in that list. `None` if that is not known.
    route: Option<Digest>,
}

impl Footprint {
    /// `trace` is the digest of the headers that the compile entered or skipped, in order.
    pub fn of(inputs: &Inputs, trace: Option<Digest>) -> Self {
        Self { inputs: inputs.spellings.to_vec(), layout: layout(inputs), route: route(inputs, trace) }
    }

    /// Whether at most directives and comments have changed, without which preprocessed text cannot match.
    pub fn has_layout_of(&self, now: &Inputs) -> bool {
        self.layout == layout(now)
    }

    /// Whether a compile with this trace would have ended by listing the same inputs.
    pub fn has_route_of(&self, now: &Inputs, trace: Option<Digest>) -> bool {
        self.route.is_some() && self.route == route(now, trace)
    }
}

fn layout(inputs: &Inputs) -> Digest {
    inputs.add_to(Key::new("layout"), false).finish()
}

/// The trace leaves out the headers that were only asked about.
fn route(inputs: &Inputs, trace: Option<Digest>) -> Option<Digest> {
    Some(Key::new("route").bytes(trace?).words(inputs.probed()?).finish())
}
