//! One key's value, with the place where it was set.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Maps each key that is set, by its full name, to its value.
pub type Settings = BTreeMap<String, Setting>;

#[derive(Clone, Serialize, Deserialize)]
pub struct Setting {
    pub value: Value,
    #[serde(default, skip_serializing)]
    pub origin: String,
}

impl Setting {
    pub fn new(value: impl Into<Value>) -> Self {
        Self { value: value.into(), origin: String::new() }
    }
}
