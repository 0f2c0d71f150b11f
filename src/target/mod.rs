//! GPU targets: their names, lists of them, and which ones a command gets.

mod id;
mod list;
mod table;

pub use id::Target;
pub use list::{Item, join, parse_items, parse_list};
pub use table::{GPUS, Gpu, gpu};
