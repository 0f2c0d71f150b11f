//! Where a result was made, and what ties it to that place.

use serde::{Deserialize, Serialize};

use super::{anchors::Location, relocation::Relocation, ties::Ties};
use crate::cache::{mismatch::Mismatch, stored_path::StoredPath};

#[derive(Clone, Serialize, Deserialize)]
pub struct Provenance {
    pub location: Location,
    /// The directories that the driver has added to a command's passes. They are the same for all commands with one
    /// portable key, and so never move.
    fixed: Vec<StoredPath>,
    ties: Vec<Ties>,
}

impl Provenance {
    pub fn new(location: Location, ties: Ties) -> Self {
        Self { location, fixed: Vec::new(), ties: vec![ties] }
    }

    /// Makes a command's provenance cover one of its passes.
    pub fn add_pass(&mut self, pass: Self) {
        let mut added = pass.location.anchors;
        for anchor in &self.location.anchors {
            if let Some(index) = added.iter().position(|it| it == anchor) {
                added.swap_remove(index);
            }
        }
        self.fixed.extend(added);
        self.fixed.sort();
        self.fixed.dedup();
        for ties in pass.ties {
            if !self.ties.contains(&ties) {
                self.ties.push(ties);
            }
        }
    }

    /// Fails if the result is not valid at `location`. Otherwise it returns the translation that the result's paths
    /// need.
    pub fn move_to(&mut self, location: &Location) -> Result<Relocation, Mismatch> {
        let relocation = Relocation::new(&self.location, location, &self.fixed)?;
        self.ties = self.ties.iter().map(|ties| ties.relocated(&relocation)).collect::<Result<_, _>>()?;
        self.location = location.clone();
        Ok(relocation)
    }
}
