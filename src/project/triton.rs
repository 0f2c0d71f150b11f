//! `--for triton`.

use super::{Request, Setup};
use crate::{
    error::{Error, Result},
    finding::Finding,
    generate::Tree,
};

pub fn prepare(_request: &Request, _tree: &mut Tree) -> Result<Setup> {
    Err(Error::new("`--for triton` is not written yet"))
}

pub fn check(_request: &Request) -> Result<Vec<Finding>> {
    Ok(Vec::new())
}
