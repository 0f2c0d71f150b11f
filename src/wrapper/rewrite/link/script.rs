//! The commands by which a linker script adds files to a link. A library such as `libm.so` may be one.

use std::{ffi::OsString, iter, os::unix::ffi::OsStringExt};

use memchr::memmem;

#[derive(Debug, PartialEq, Eq)]
pub enum Command {
    /// A file, or `-lNAME`.
    Input(OsString),
    SearchDir(OsString),
}

/// Returns the script's commands that add files or directories. Text that is no linker script gives none.
pub fn commands(text: &[u8]) -> Vec<Command> {
    let (mut tokens, mut commands) = (tokens(text), Vec::new());
    let word = |token: &[u8]| OsString::from_vec(token.to_vec());
    while let Some(keyword) = tokens.next() {
        let command = match keyword {
            b"INPUT" | b"GROUP" | b"STARTUP" => Command::Input,
            b"SEARCH_DIR" => Command::SearchDir,
            b"INCLUDE" => {
                commands.extend(tokens.next().map(|file| Command::Input(word(file))));
                continue;
            }
            _ => continue,
        };
        let mut depth = 0;
        for token in tokens.by_ref() {
            match token {
                b"(" => depth += 1,
                b")" => depth -= 1,
                b"AS_NEEDED" => {}
                name if depth > 0 => commands.push(command(word(name))),
                _ => {}
            }
            if depth <= 0 {
                break;
            }
        }
    }
    commands
}

/// Splits the text into parentheses, names and quoted names, and drops comments and separators.
fn tokens(mut rest: &[u8]) -> impl Iterator<Item = &[u8]> {
    let is_separator = |byte: &u8| byte.is_ascii_whitespace() || b",;".contains(byte);
    iter::from_fn(move || {
        loop {
            let (token, length) = match rest {
                [] => return None,
                [b'/', b'*', inner @ ..] => (None, 4 + memmem::find(inner, b"*/")?),
                [b'#', ..] => (None, memchr::memchr(b'\n', rest)?),
                [b'"', inner @ ..] => {
                    memchr::memchr(b'"', inner).map(|end| (Some(&inner[..end]), end + 2))?
                }
                [b'(' | b')', ..] => (Some(&rest[..1]), 1),
                [byte, ..] if is_separator(byte) => (None, 1),
                _ => {
                    let length =
                        rest.iter().take_while(|byte| !is_separator(byte) && !b"()".contains(byte)).count();
                    (Some(&rest[..length]), length)
                }
            };
            rest = &rest[length..];
            if token.is_some() {
                return token;
            }
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_files_and_directories_that_a_script_names() {
        let script = b"/* INPUT(no.a) */\r\nOUTPUT_FORMAT(elf64-x86-64) SEARCH_DIR(\"a dir\");\r\n\
                       GROUP ( /lib/libm.so.6, AS_NEEDED ( -lk ) last.a )\n# INPUT(no.o)\nINCLUDE more.ld";
        let input = |name: &str| Command::Input(name.into());
        assert_eq!(
            commands(script),
            [
                Command::SearchDir("a dir".into()),
                input("/lib/libm.so.6"),
                input("-lk"),
                input("last.a"),
                input("more.ld")
            ]
        );
        assert_eq!(commands(b"{ global: INPUT; local: *; }; /* never closed"), []);
    }
}
