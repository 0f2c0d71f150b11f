//! GPU targets: their names, lists of them, and which ones a command gets.

mod auto;
pub(crate) mod card;
mod id;
mod list;
mod policy;
mod selection;
pub(crate) mod sysfs;
mod table;
pub(crate) mod variables;

pub use auto::Wish;
pub use id::Target;
pub use itertools::join;
pub use list::{Item, parse_items, parse_list, processors, without};
pub use policy::{Mode, Policy, Surroundings, no_target};
pub use selection::Selection;
pub use table::{GPUS, Gpu, gpu};
