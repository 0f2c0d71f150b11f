//! Looks up a pass in three tiers: by its input manifest, by its preprocessed text, and by its IR.

mod clang;
mod direct;
mod includes;
mod ir;
mod ir_tier;
mod keys;
mod replay;
mod results;
mod store;
mod text;
mod tiers;
mod ties;
mod warning_state;

pub use ir_tier::IrEntry;
pub use results::ResultEntry;
pub use text::TextEntry;
pub use tiers::{Dependencies, find_directly, run};
