//! GPU targets: their names, lists of them, and which ones a command gets.

mod auto;
pub mod card;
mod id;
mod list;
mod policy;
pub mod sysfs;
mod table;
pub mod variables;

pub use auto::Wish;
pub use id::Target;
pub use list::{Item, join, parse_items, parse_list, processors, without};
pub use policy::{Mode, Policy, Selection, Surroundings, no_target};
pub use table::{GPUS, Gpu, gpu};
