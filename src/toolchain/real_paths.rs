//! Maps the paths of a generated root to the real files behind them. A package has to work without the root,
//! so only the real paths may end up in what is installed.

use std::ops::Range;

use camino::{Utf8Component, Utf8Path, Utf8PathBuf};

use crate::{
    cmdline::{
        paths::{FORCED_HEADERS, SEARCH_DIRS},
        program_name::{Driver, Persona},
    },
    toolchain::{
        discover::Toolchain,
        pin::{self, Pin},
    },
};

/// The directory in which a root keeps the headers that rocwrap generates because the install lacks them.
pub const OWN_HEADERS: &str = "share/rocwrap/include";
/// The subdirectories that rocwrap adds to a root's `lib`. The real install may keep their contents
/// elsewhere.
const OWN_LIBRARY_DIRS: &[&str] = &["cmake", "clang", "llvm"];

pub struct Root {
    pub dir: Utf8PathBuf,
    toolchain: Toolchain,
}

/// One occurrence of a path inside a root, found in a longer text.
pub struct Mention {
    pub bytes: Range<usize>,
    /// The path relative to the root, with no slash at either end.
    pub within: Utf8PathBuf,
}

impl Root {
    pub fn at(dir: &Utf8Path) -> Option<Self> {
        let pin = Pin::read(&pin::file_in_root(dir.as_ref())).ok()??;
        Some(Self { dir: dir.to_owned(), toolchain: pin.toolchain })
    }

    /// Reads the path at `start`, where the text is known to begin with the root's directory. Returns `None`
    /// if the directory is only part of another path, as `/a/root` is of `/a/root2` and of `src/a/root`.
    pub fn mention_at(&self, text: &[u8], start: usize) -> Option<Mention> {
        let after = start + self.dir.as_str().len();
        let length = text[after..].iter().take_while(|&&byte| byte == b'/' || is_in_name(byte)).count();
        // A dot at the end is taken for the end of a sentence, unless it is part of `..`.
        let rest = str::from_utf8(&text[after..after + length]).ok()?;
        let rest = if rest.ends_with("..") { rest } else { rest.trim_end_matches(['.', '/']) };
        ((rest.is_empty() || rest.starts_with('/')) && !continues_a_path(text, start)).then(|| Mention {
            bytes: start..after + rest.len(),
            within: rest.trim_start_matches('/').into(),
        })
    }

    /// Returns the real path for `within`, a path relative to the root. Returns `None` if the install has no
    /// equivalent: for a file that only rocwrap generates, and for one that the user has put into the root.
    pub fn real_path(&self, within: &Utf8Path) -> Option<Utf8PathBuf> {
        let mut resolved = Utf8PathBuf::new();
        let mut components = within.components();
        while let Some(component) = components.next() {
            if component == Utf8Component::ParentDir {
                resolved.pop().then_some(())?;
                continue;
            }
            resolved.push(component);
            match self.dir.join(&resolved).read_link_utf8() {
                Ok(target) if target.is_absolute() => return Some(joined(&target, components.as_path())),
                Ok(target) if target.ends_with("rocwrap") => return self.real_program(resolved.file_name()?),
                // `Tree::link_within` makes every relative link climb to the top of the root, so what follows
                // the last `..` is relative to the root.
                Ok(target) => resolved = target.iter().skip_while(|part| *part == "..").collect(),
                Err(_) => {}
            }
        }
        let real = self.counterpart(&resolved)?;
        let can_serve = match self.dir.join(&resolved).metadata() {
            Err(_) => true,
            Ok(_) if resolved == "include" || resolved == "lib" => self.has_only_links_into(&resolved, &real),
            Ok(metadata) if metadata.is_dir() => {
                ["", "bin", "share", "hip", "amdgcn", OWN_HEADERS].contains(&resolved.as_str())
                    || ["llvm", "lib/cmake"].iter().any(|dir| resolved.starts_with(dir))
            }
            Ok(_) => ["lib/cmake", ".info"].iter().any(|dir| resolved.starts_with(dir)) && real.exists(),
        };
        can_serve.then_some(real)
    }

    /// Returns where the real install keeps what the root has at `resolved`, a path that passes through no
    /// link.
    fn counterpart(&self, resolved: &Utf8Path) -> Option<Utf8PathBuf> {
        let toolchain = &self.toolchain;
        let (hip, clang) = (toolchain.hip.as_ref()?, toolchain.clang.as_ref()?);
        if let Ok(package) = resolved.strip_prefix("lib/cmake") {
            let candidates = toolchain.package_dirs().ok()?.map(|dir| joined(&dir, package));
            return candidates.iter().rfind(|path| path.exists()).or(candidates.last()).cloned();
        }
        let places = [
            ("include", hip.include_dir()),
            (OWN_HEADERS, hip.include_dir()),
            ("lib", toolchain.lib_dir().ok()?.to_owned()),
            ("llvm", clang.prefix().to_owned()),
            ("amdgcn", toolchain.bitcode.as_ref()?.dir.parent()?.to_owned()),
            ("hip", hip.root.clone()),
            ("", hip.root.clone()),
        ];
        places.iter().find_map(|(dir, real)| Some(joined(real, resolved.strip_prefix(dir).ok()?)))
    }

    /// Returns the installed program that rocwrap replaces under this name.
    fn real_program(&self, name: &str) -> Option<Utf8PathBuf> {
        let (hip, clang) = (self.toolchain.hip.as_ref()?, self.toolchain.clang.as_ref()?);
        match Persona::of(name.as_ref()) {
            Persona::Clang { driver: Driver::C, .. } => Some(clang.c_driver()),
            Persona::Clang { .. } | Persona::Hipcxx => Some(clang.path.clone()),
            _ => [hip.root.join("bin").join(name), clang.bin_dir().join(name)]
                .into_iter()
                .find(|path| path.exists()),
        }
    }

    /// Whether the real directory can replace the root's `dir`. It cannot once the user has put a header or a
    /// library of their own into `dir`.
    fn has_only_links_into(&self, dir: &Utf8Path, real: &Utf8Path) -> bool {
        let entries = self.dir.join(dir).read_dir_utf8().into_iter().flatten().flatten();
        entries.into_iter().all(|entry| {
            let name = entry.file_name();
            entry.file_type().is_ok_and(|kind| kind.is_symlink())
                && real.join(name).symlink_metadata().is_ok()
                || OWN_LIBRARY_DIRS.contains(&name)
                || name == "libamdhip64.so"
                || self.dir.join(OWN_HEADERS).join(name).exists()
        })
    }
}

/// Whether the slash at `start` is in the middle of a path. A name before the slash need not mean that: it may be a
/// flag such as `-I`, or bytes of binary data that happen to be letters.
fn continues_a_path(text: &[u8], start: usize) -> bool {
    let length = text[..start].iter().rev().take_while(|&&byte| is_in_name(byte)).count();
    let (before, name) = text[..start].split_at(start - length);
    if !name.is_empty() && before.ends_with(b"/") {
        return true;
    }
    let mut flags = [SEARCH_DIRS, FORCED_HEADERS, &["-L", "-B"]].into_iter().flatten();
    match flags.find_map(|flag| name.strip_prefix(flag.as_bytes())) {
        Some(first_component) => !first_component.is_empty(),
        None => {
            name.first().is_some_and(|&byte| byte != b'-')
                && before.last().is_none_or(|byte| b" \t\n\"'<(=,:;".contains(byte))
        }
    }
}

/// Whether the byte can be part of a file name inside a root. Any other byte but a slash ends a path in a
/// text.
pub fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"._+-".contains(&byte)
}

/// Joins two paths. Unlike `Path::join`, this adds no trailing slash when `rest` is empty.
fn joined(dir: &Utf8Path, rest: &Utf8Path) -> Utf8PathBuf {
    dir.components().chain(rest.components()).collect()
}

/// Returns `text` with each range replaced by its path. The ranges must be in order. One that overlaps the
/// range before it is ignored.
pub fn replaced(text: &[u8], replacements: impl IntoIterator<Item = (Range<usize>, Utf8PathBuf)>) -> Vec<u8> {
    let (mut result, mut copied) = (Vec::new(), 0);
    for (bytes, path) in replacements {
        if bytes.start < copied {
            continue;
        }
        result.extend([&text[copied..bytes.start], path.as_str().as_bytes()].concat());
        copied = bytes.end;
    }
    result.extend(&text[copied..]);
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_roots_name_inside_another_path_is_no_mention() {
        let root = Root { dir: "/rocm".into(), toolchain: Toolchain::default() };
        for (before, is_mention) in [
            ("", true),
            ("-I", true),
            ("-isystem", true),
            ("-Wl,-rpath,", true),
            ("-Wl,-R", true),
            ("${ROCM_PATH:-", true),
            ("file://", true),
            ("\0z7", true),
            ("src", false),
            ("-Isrc", false),
            ("-Iexternal/config", false),
            ("#include <gpu", false),
            ("/stage", false),
            ("..", false),
        ] {
            let text = format!("{before}/rocm/include");
            assert_eq!(root.mention_at(text.as_bytes(), before.len()).is_some(), is_mention, "{text}");
        }
    }
}
