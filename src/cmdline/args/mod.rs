//! A compiler's command line, split into options and inputs with every byte kept.

pub mod response;
mod table;

pub(crate) use table::linker_takes_value;

use std::{
    ffi::{OsStr, OsString},
    iter,
    os::unix::ffi::OsStrExt,
};

/// One input, or one option with the separate words that are its values.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Arg {
    word: OsString,
    values: Vec<OsString>,
    is_input: bool,
}

pub fn parse<W: Into<OsString>>(words: impl IntoIterator<Item = W>) -> Vec<Arg> {
    group(&mut words.into_iter().map(Into::into), &[])
}

/// Parses the same words again, with the options in `also_with_value` also taking the next word as their value.
pub fn regroup(args: &[Arg], also_with_value: &[&str]) -> Vec<Arg> {
    group(&mut args.iter().flat_map(Arg::words).cloned(), also_with_value)
}

fn group(words: &mut dyn Iterator<Item = OsString>, also_with_value: &[&str]) -> Vec<Arg> {
    let mut args = Vec::with_capacity(words.size_hint().0);
    let mut only_inputs = false;
    while let Some(word) = words.next() {
        let bytes = word.as_bytes();
        // Clang ignores an empty word, so it is neither an input nor an option.
        let is_input = !bytes.is_empty() && (only_inputs || bytes == b"-" || bytes[0] != b'-');
        let count = if is_input {
            0
        } else if also_with_value.iter().any(|option| word == *option) {
            1
        } else {
            table::separate_values(bytes)
        };
        only_inputs |= bytes == b"--";
        args.push(Arg { values: (&mut *words).take(count).collect(), word, is_input });
    }
    args
}

pub fn print(args: impl IntoIterator<Item = Arg>) -> Vec<OsString> {
    args.into_iter().flat_map(|arg| iter::once(arg.word).chain(arg.values)).collect()
}

/// Returns the option that the start of `args` forwards to the compiler proper. Each of `carriers` forwards one
/// word, so `-Xclang -include -Xclang FILE` gives `-include FILE`. Each word of the result stands for one element
/// of `args`.
pub fn forwarded(args: &[Arg], carriers: &[&str]) -> Option<Arg> {
    let mut words =
        args.iter().map_while(|arg| arg.values.first().filter(|_| arg.is_any(carriers))).peekable();
    words.peek()?;
    parse(words.take(2)).into_iter().next()
}

/// Whether any of these flags is present.
pub fn has(args: &[Arg], flags: &[&str]) -> bool {
    args.iter().any(|arg| arg.is_any(flags))
}

/// The value of the last option with one of these names.
pub fn last_value<'a>(args: &'a [Arg], names: &[&str]) -> Option<&'a OsStr> {
    args.iter().rev().find_map(|arg| arg.value_of(names))
}

/// Returns the state of a pair of flags such as `-fgpu-rdc` and `-fno-gpu-rdc`. The last one wins, and `None`
/// means that neither is present.
pub fn switch(args: &[Arg], on: &[&str], off: &[&str]) -> Option<bool> {
    args.iter().rev().find(|arg| arg.is_any(on) || arg.is_any(off)).map(|arg| arg.is_any(on))
}

/// Whether `flag` matches `pattern`, which is a whole flag or a prefix followed by `*`.
#[inline(always)]
pub fn matches(flag: &[u8], pattern: &str) -> bool {
    match pattern.as_bytes() {
        [prefix @ .., b'*'] => after(flag, prefix).is_some(),
        whole => flag.len() == whole.len() && after(flag, whole).is_some(),
    }
}

/// Works like `strip_prefix`, but without a call to memcmp. The rules make thousands of comparisons, and nearly
/// all fail. The last byte is compared first, because most options start alike.
#[inline(always)]
fn after<'a>(flag: &'a [u8], prefix: &[u8]) -> Option<&'a [u8]> {
    let (start, rest) = flag.split_at_checked(prefix.len())?;
    (start.last() == prefix.last() && start.iter().zip(prefix).all(|(one, other)| one == other))
        .then_some(rest)
}

/// Joins a flag and its value into one word.
pub fn joined(flag: &str, value: impl AsRef<OsStr>) -> OsString {
    let mut word = OsString::from(flag);
    word.push(value);
    word
}

impl Arg {
    /// The first word: the input's path, or the option with any joined value.
    pub fn word(&self) -> &OsStr {
        &self.word
    }

    pub fn words(&self) -> impl Iterator<Item = &OsString> {
        iter::once(&self.word).chain(&self.values)
    }

    pub fn input(&self) -> Option<&OsStr> {
        self.is_input.then_some(&self.word)
    }

    /// The first word, unless this is an input.
    pub fn option(&self) -> Option<&[u8]> {
        (!self.is_input).then(|| self.word.as_bytes())
    }

    /// The rest of the first word, if this is an option that starts with `prefix`.
    pub fn after(&self, prefix: &str) -> Option<&[u8]> {
        after(self.option()?, prefix.as_bytes())
    }

    pub fn is(&self, flag: &str) -> bool {
        self.word.len() == flag.len() && self.starts_with(flag)
    }

    pub fn is_any(&self, flags: &[&str]) -> bool {
        let Some(option) = self.option() else { return false };
        flags.iter().any(|flag| flag.len() == option.len() && after(option, flag.as_bytes()).is_some())
    }

    pub fn starts_with(&self, prefix: &str) -> bool {
        self.after(prefix).is_some()
    }

    pub fn matches(&self, pattern: &str) -> bool {
        self.option().is_some_and(|option| matches(option, pattern))
    }

    pub fn matches_any(&self, patterns: &[&str]) -> bool {
        self.option().is_some_and(|option| patterns.iter().any(|pattern| matches(option, pattern)))
    }

    /// Returns the value, if this option has one of these names. The name `-o` matches `-o X` and `-oX`, and
    /// `--output` matches `--output X` and `--output=X`.
    pub fn value_of(&self, names: &[&str]) -> Option<&OsStr> {
        let option = self.option()?;
        names.iter().find_map(|name| {
            let rest = after(option, name.as_bytes())?;
            match self.values.first() {
                Some(value) => rest.is_empty().then_some(value.as_os_str()),
                None if name.starts_with("--") => rest.strip_prefix(b"=").map(OsStr::from_bytes),
                None => (!rest.is_empty() || name.ends_with(['=', ','])).then(|| OsStr::from_bytes(rest)),
            }
        })
    }

    /// Joins the option and its values into one word, because `-Xarch_host` and its like forward only one.
    pub fn as_one_word(&self) -> OsString {
        let needs_sign = self.starts_with("--") || self.is_any(&["-Xclang", "-mllvm"]);
        self.words().cloned().collect::<Vec<_>>().join(OsStr::new(if needs_sign { "=" } else { "" }))
    }

    /// Whether the command line ends before this option's values do.
    pub fn lacks_value(&self) -> bool {
        self.option().is_some_and(|option| self.values.len() < table::separate_values(option))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn option_values_are_neither_flags_nor_inputs() {
        let args =
            parse(["-MT", "x.cpp", "-Xclang", "-c", "-I", "", "-Xarch_gfx90a", "-E", "a.cpp", "--", "-S"]);
        assert_eq!(args.iter().filter_map(Arg::input).collect::<Vec<_>>(), ["a.cpp", "-S"]);
        assert!(!has(&args, &["-c", "-E", "-S"]));
    }

    #[test]
    fn finds_a_value_in_each_spelling() {
        for words in [&["-o", "x"][..], &["-ox"], &["--output=x"], &["--output", "x"]] {
            assert_eq!(last_value(&parse(words), &["-o", "--output"]).unwrap(), "x");
        }
        assert_eq!(last_value(&parse(["-include-pch", "x"]), &["-include"]), None);
    }
}
