//! The real files that the paths of a generated root stand for. Only those may end up in what is installed.

use std::ops::Range;

use camino::{Utf8Component, Utf8Path, Utf8PathBuf};

use crate::{
    toolchain::{
        discover::Toolchain,
        pin::{self, Pin},
    },
    wrapper::{persona::Persona, rewrite::Driver},
};

/// Where a root keeps copies of the headers that it has and the install lacks.
pub const OWN_HEADERS: &str = "share/rocwrap/include";
/// The directories that a root has in its `lib`, and a real install may have elsewhere.
const OWN_LIBRARY_DIRS: &[&str] = &["cmake", "clang", "llvm"];

pub struct Root {
    pub dir: Utf8PathBuf,
    toolchain: Toolchain,
}

/// A path of a root, in a longer text.
pub struct Mention {
    pub bytes: Range<usize>,
    /// What follows the root's directory, with no slash at either end.
    pub within: Utf8PathBuf,
}

impl Root {
    pub fn at(dir: &Utf8Path) -> Option<Self> {
        let pin = Pin::read(dir.join(pin::DIR_IN_ROOT).join(pin::FILE_NAME).as_std_path()).ok()??;
        Some(Self { dir: dir.to_owned(), toolchain: pin.toolchain })
    }

    /// The path that starts with the root's directory at `start`, unless that is only the start of a longer name.
    pub fn mention_at(&self, text: &[u8], start: usize) -> Option<Mention> {
        let after = start + self.dir.as_str().len();
        let length = text[after..].iter().take_while(|&&byte| byte == b'/' || is_in_name(byte)).count();
        // A full stop may end a sentence.
        let rest = str::from_utf8(&text[after..after + length]).ok()?;
        let rest = if rest.ends_with("..") { rest } else { rest.trim_end_matches(['.', '/']) };
        (rest.is_empty() || rest.starts_with('/')).then(|| Mention {
            bytes: start..after + rest.len(),
            within: rest.trim_start_matches('/').into(),
        })
    }

    /// `None` for what only the root has, and for what a user keeps in its directory.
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
                // The root's own relative links lead up to its top, and down from there.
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

    /// Where the real layout keeps what the root has at `resolved`, which passes through no link.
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

    /// The stock program for which rocwrap stands in under this name.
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

    /// False once a user has put a header or a library of their own there.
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

/// The bytes of the names in a root. Any other ends a path.
pub fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"._+-".contains(&byte)
}

/// With no slash at the end if `rest` is empty.
fn joined(dir: &Utf8Path, rest: &Utf8Path) -> Utf8PathBuf {
    dir.components().chain(rest.components()).collect()
}

/// `text` with each range replaced. The ranges are in order, and do not overlap.
pub fn replaced(text: &[u8], replacements: impl IntoIterator<Item = (Range<usize>, Utf8PathBuf)>) -> Vec<u8> {
    let (mut result, mut copied) = (Vec::new(), 0);
    for (bytes, path) in replacements {
        result.extend([&text[copied..bytes.start], path.as_str().as_bytes()].concat());
        copied = bytes.end;
    }
    result.extend(&text[copied..]);
    result
}
