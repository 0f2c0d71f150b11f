//! The places where a command names a file for the linker, in any spelling.

use std::{
    collections::{BTreeMap, BTreeSet},
    ffi::{OsStr, OsString},
    ops::Range,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use super::search::Search;
use crate::{
    cmdline::{
        args::{self, Arg, response},
        invocation::{self, Language},
    },
    error::Result,
    sys::host::Host,
    toolchain::discover::Toolchain,
    wrapper::rewrite::Draft,
};

const STATIC: &[&str] = &["Bstatic", "static", "dn", "non_shared"];
const DYNAMIC: &[&str] = &["Bdynamic", "dy", "call_shared"];

pub struct Mention {
    pub path: PathBuf,
    /// If this file is a linker script, the libraries that it names are looked for as archives only.
    pub is_static: bool,
    /// The file is given to clang as an input, and not by `-l` or in a word that clang only passes on to the
    /// linker.
    pub is_plain: bool,
    words: Range<usize>,
}

/// A word that reaches the linker, and the index of the argument that it comes from.
struct Word {
    text: OsString,
    arg: usize,
}

pub struct Mentions {
    pub list: Vec<Mention>,
    pub search: Search,
    /// A `-l` at the end of the command would find archives only.
    pub ends_static: bool,
    words: Vec<Word>,
}

/// What the linker's words say, before any file is looked for.
struct Reading {
    /// Each entry is a file or library, whether only archives count at its place, and the range of words that
    /// names it.
    named: Vec<(Named, bool, Range<usize>)>,
    dirs: Vec<OsString>,
    is_static: bool,
}

enum Named {
    File(OsString),
    Library(OsString),
}

impl Mentions {
    pub fn of(args: &[Arg], sysroot: Option<&Path>, toolchain: &Toolchain, host: &Host) -> Result<Self> {
        let words = linker_words(args, &host.cwd)?;
        let Reading { named, dirs, is_static: ends_static } =
            read(&words, args::has(args, &["-static", "-static-pie", "-r"]));
        let mut search = Search::new(args, &dirs, sysroot, toolchain, host);
        let find = |(named, is_static, range): (Named, bool, Range<usize>)| {
            let path = match named {
                Named::File(path) => host.cwd.join(path),
                Named::Library(name) => search.library(&name, is_static)?,
            };
            Some(Mention {
                path,
                is_static,
                is_plain: args[words[range.start].arg].input().is_some(),
                words: range,
            })
        };
        let list = named.into_iter().filter_map(find).collect();
        Ok(Self { list, search, ends_static, words })
    }

    /// Replaces some mentions by other arguments for clang. The linker gets all other words in the same order as
    /// before. `draft` must be as it was when the mentions were read.
    pub fn respell(&self, draft: &mut Draft, why: &str, spellings: &[(&Mention, Vec<OsString>)]) {
        let mut new_words = BTreeMap::<usize, &[OsString]>::new();
        for (mention, spelling) in spellings {
            new_words.extend(mention.words.clone().map(|index| (index, &[][..])));
            new_words.insert(mention.words.start, spelling);
        }
        let touched: BTreeSet<usize> = new_words.keys().map(|index| self.words[*index].arg).collect();
        let mut new_args = BTreeMap::<usize, Vec<OsString>>::new();
        for (index, word) in self.words.iter().enumerate().filter(|(_, word)| touched.contains(&word.arg)) {
            let passed_on = ["-Xlinker".into(), word.text.clone()];
            new_args
                .entry(word.arg)
                .or_default()
                .extend_from_slice(new_words.get(&index).unwrap_or(&&passed_on[..]));
        }
        let mut indices = 0..;
        draft.replace(why, |_| new_args.remove(&indices.next()?));
    }
}

fn linker_words(args: &[Arg], cwd: &Path) -> Result<Vec<Word>> {
    let mut inputs = invocation::inputs(args).into_iter();
    let mut words = Vec::new();
    for (index, arg) in args.iter().enumerate() {
        let texts = if arg.input().is_some() {
            inputs
                .next()
                .filter(|input| input.language == Language::Binary)
                .map(|input| input.path)
                .into_iter()
                .collect()
        } else if let Some(list) = arg.value_of(&["-Wl,"]) {
            let list =
                list.as_bytes().split(|&byte| byte == b',').map(|word| OsStr::from_bytes(word).to_owned());
            response::expand(list.collect(), cwd)?
        } else if let Some(word) = arg.value_of(&["-Xlinker", "--for-linker"]) {
            response::expand(vec![word.to_owned()], cwd)?
        } else if arg.value_of(&["-l", "-T"]).is_some() {
            vec![arg.as_one_word()]
        } else {
            continue;
        };
        words.extend(texts.into_iter().map(|text| Word { text, arg: index }));
    }
    Ok(words)
}

fn read(words: &[Word], mut is_static: bool) -> Reading {
    let (mut named, mut dirs, mut saved_states) = (Vec::new(), Vec::new(), Vec::new());
    let mut rest = words.iter().map(|word| word.text.as_os_str());
    while let Some(word) = rest.next() {
        let start = words.len() - rest.len() - 1;
        let mut value_of = |short: &str, long: &str| {
            let bytes = word.as_bytes();
            if word == short || word == long {
                return rest.next().map(OsStr::to_owned);
            }
            let joined = bytes.strip_prefix(long.as_bytes()).and_then(|rest| rest.strip_prefix(b"="));
            joined.or(bytes.strip_prefix(short.as_bytes())).map(|value| OsStr::from_bytes(value).to_owned())
        };
        let option =
            word.to_str().filter(|word| word.starts_with('-')).map(|word| word.trim_start_matches('-'));
        let found = if let Some(name) = value_of("-l", "--library") {
            Named::Library(name)
        } else if let Some(script) = value_of("-T", "--script") {
            Named::File(script)
        } else if let Some(dir) = value_of("-L", "--library-path") {
            dirs.push(dir);
            continue;
        } else if let Some(option) = option {
            match option {
                "push-state" => saved_states.push(is_static),
                "pop-state" => is_static = saved_states.pop().unwrap_or(is_static),
                _ if STATIC.contains(&option) || DYNAMIC.contains(&option) => {
                    is_static = STATIC.contains(&option)
                }
                _ if args::linker_takes_value(option) => _ = rest.next(),
                _ => {}
            }
            continue;
        } else {
            Named::File(word.to_owned())
        };
        named.push((found, is_static, start..words.len() - rest.len()));
    }
    Reading { named, dirs, is_static }
}
