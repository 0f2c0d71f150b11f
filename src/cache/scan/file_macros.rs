//! Finds the sources that may expand `__FILE__`, and so let their own path into the code.

use std::collections::{HashMap, HashSet};

use crate::source_text::words::{definitions, words};

/// These give the path of the file in which they are used.
const OWN_PATH: [&[u8]; 4] =
    [b"__FILE__", b"__builtin_FILE", b"__builtin_source_location", b"source_location"];
/// These may give the path of another file: the source, or the one that holds a lambda.
const ANY_PATH: [&[u8]; 3] = [b"__BASE_FILE__", b"__PRETTY_FUNCTION__", b"__builtin_dump_struct"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum PathUse {
    None,
    OwnPath,
    AnyPath,
}

/// The words that give a file's own path, with the macros that lead to them.
pub struct FileMacros<'a>(HashSet<&'a [u8]>);

impl<'a> FileMacros<'a> {
    /// `assert` is left out if `has_assertions` is false, since its other definition is then not in force.
    pub fn new(texts: &[&'a [u8]], has_assertions: bool) -> Self {
        let mut users = HashMap::<_, Vec<_>>::new();
        for (name, bodies) in definitions(texts) {
            for word in bodies.into_iter().flat_map(words).filter(|_| has_assertions || name != b"assert") {
                users.entry(word).or_default().push(name);
            }
        }
        let (mut found, mut unread) = (HashSet::new(), OWN_PATH.to_vec());
        while let Some(word) = unread.pop() {
            found.insert(word);
            unread.extend(users.remove(word).unwrap_or_default());
        }
        Self(found)
    }

    pub fn use_in(&self, text: &[u8]) -> PathUse {
        let of_word = |word| match () {
            _ if ANY_PATH.contains(&word) => PathUse::AnyPath,
            _ if self.0.contains(word) => PathUse::OwnPath,
            _ => PathUse::None,
        };
        words(text).map(of_word).max().unwrap_or(PathUse::None)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn macros_are_followed_to_any_depth() {
        let header = b"#define HERE __FILE__\n#define CHECK(x) fail(HERE)\n#define assert(x) CHECK(x)\n";
        let macros = FileMacros::new(&[header], false);
        let uses =
            [&b"CHECK(1);"[..], b"assert(1); NOWHERE", b"__BASE_FILE__"].map(|text| macros.use_in(text));
        assert_eq!(uses, [PathUse::OwnPath, PathUse::None, PathUse::AnyPath]);
        assert_eq!(FileMacros::new(&[header], true).use_in(b"assert(1);"), PathUse::OwnPath);
    }
}
