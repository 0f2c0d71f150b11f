//! The result of scanning one file.

use super::{kpack, model::Contents};

pub struct Scanned {
    pub contents: Contents,
    /// A library whose GPU code was moved into kernel packs says here where they are.
    pub reference: Option<kpack::Reference>,
}

impl From<Contents> for Scanned {
    fn from(contents: Contents) -> Self {
        Self { contents, reference: None }
    }
}
