//! `rocwrap generate bazel`.

use super::Tree;
use crate::{
    error::{Error, Result},
    project::{Request, Setup},
};

#[derive(Default, clap::Args)]
pub struct Options {}

pub fn add(_tree: &mut Tree, _options: &Options, _request: &Request, _setup: &Setup) -> Result<()> {
    Err(Error::new("`rocwrap generate bazel` is not written yet"))
}
