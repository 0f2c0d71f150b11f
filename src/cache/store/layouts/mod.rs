//! The types that entries hold. The store takes no other, so none escapes the test of their stored bytes.

use serde::{Serialize, de::DeserializeOwned};

use crate::cache::{
    evidence::Evidence, key::Digest, pass::Record, product::Product, session::Outcome, tools::Tools,
};

pub trait Stored: Serialize + DeserializeOwned {}

macro_rules! stored {
    ($($name:literal: $type:ty,)*) => {
        $(impl Stored for $type {})*

        #[test]
        fn no_layout_changes_without_a_new_version() {
            $(golden::check::<$type>($name);)*
        }
    };
}

stored! {
    "command": (Evidence, Product),
    "tools": Tools,
    "history": Vec<Record>,
    "outcome": Outcome,
    "ir": (Outcome, Option<Digest>),
    "output": (),
    "file": Digest,
}

#[cfg(test)]
mod golden;
