//! The last command that has compiled a source, from which `explain --cache` and the report tell what differs.

use std::{ffi::OsString, path::Path};

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};
use similar::{Algorithm, ChangeTag, utils::diff_slices};

use super::{
    command_key,
    key::{Digest, Key},
    storage::{Backend, Storage},
    stored_path,
};
use crate::{jobs::Compile, sys::text};

#[derive(Serialize, Deserialize)]
pub struct LastCommand {
    /// The variables that count, the program, and each of its arguments as one word.
    #[serde(with = "stored_path::list")]
    words: Vec<OsString>,
}

impl LastCommand {
    fn of(compile: &Compile) -> Self {
        let args =
            command_key::args(compile).map(|arg| arg.words().cloned().collect::<Vec<_>>().join(" ".as_ref()));
        let words = command_key::variables(compile).into_iter().chain([compile.plan.program.clone().into()]);
        Self { words: words.chain(args).collect() }
    }

    pub fn store(compile: &Compile, storage: &Storage) {
        let command = Self::of(compile);
        keys(compile).iter().for_each(|key| storage.put_in(Backend::Local, key, &command, &[]));
    }

    /// Sentences about the words that only one of the two commands has. Returns `None` if there was no such command.
    pub fn differences(compile: &Compile, storage: &Storage) -> Option<Vec<String>> {
        let [last, now] = Self::last_and_present(compile, storage)?;
        let sentences =
            diff_slices(Algorithm::Myers, &last, &now).into_iter().filter_map(|(tag, words)| match tag {
                ChangeTag::Equal => None,
                ChangeTag::Delete => Some(format!("the last command had {}", text::shown(words))),
                ChangeTag::Insert => Some(format!("this command has {}", text::shown(words))),
            });
        Some(sentences.collect())
    }

    /// Returns an option without a path that only one of the two commands has.
    pub fn changed_option(compile: &Compile, storage: &Storage) -> Option<String> {
        let [last, now] = Self::last_and_present(compile, storage)?.map(|words| without_paths(&words));
        let [last, now] = [last, now].map(IndexSet::<_>::from_iter);
        now.symmetric_difference(&last).next().map(|word| text::shown([word]))
    }

    /// In another tree most paths differ, which seldom causes a miss. So they are left out if anything else differs.
    fn last_and_present(compile: &Compile, storage: &Storage) -> Option<[Vec<OsString>; 2]> {
        let load = |key| Some(storage.get_from::<Self>(Backend::Local, key)?.0.words);
        let ([same_source, same_name], now) = (&keys(compile), Self::of(compile).words);
        if let Some(last) = load(same_source) {
            return Some([last, now]);
        }
        let whole = [load(same_name)?, now];
        let options = whole.each_ref().map(|words| without_paths(words));
        Some(if options[0] == options[1] { whole } else { options })
    }
}

fn without_paths(words: &[OsString]) -> Vec<OsString> {
    words.iter().filter(|word| !word.as_encoded_bytes().contains(&b'/')).cloned().collect()
}

/// The first key is for this very source. The second is for any source of its name, as in another tree.
fn keys(compile: &Compile) -> [Digest; 2] {
    let source = compile.invocation.inputs.first().map_or(Path::new(""), |input| input.path.as_ref());
    let key = Key::new("last command");
    [key.clone().word(compile.host.cwd.join(source)), key.word(source.file_name().unwrap_or_default())]
        .map(|key| key.finish())
}
