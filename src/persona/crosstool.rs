//! Bazel's compiler.

use crate::{
    context::Context,
    error::Result,
    plan::Plan,
    rewrite::{self, Draft, Driver},
};

pub fn plan(draft: Draft, context: &Context) -> Result<Plan> {
    rewrite::for_host(context, draft, Driver::C)
}
