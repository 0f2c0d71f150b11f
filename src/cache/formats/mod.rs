//! The types that entries hold. The storage takes no other, so none escapes the test of their stored bytes.

use super::{
    command_entry::CommandEntry,
    context::CachedResult,
    key::Digest,
    last_command::LastCommand,
    location::RecentKeys,
    pass::{IrEntry, ResultEntry, TextEntry},
    storage::Stored,
    tools::Tools,
};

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
    "command": CommandEntry,
    "last": LastCommand,
    "tools": Tools,
    "results": Vec<ResultEntry>,
    "result": CachedResult,
    "text": TextEntry,
    "ir": IrEntry,
    "locations": RecentKeys,
    "output": (),
    "file": Digest,
}

#[cfg(test)]
mod golden;
