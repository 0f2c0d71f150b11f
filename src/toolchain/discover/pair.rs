//! Chooses a clang together with bitcode that it can read.

use std::collections::BTreeSet;

use camino::{Utf8Path, Utf8PathBuf};

use super::{
    Bitcode, Clang, Flaw, Hint, Located, Part, Rejection, Toolchain,
    layout::{LAYOUTS, Layout, RESOURCE_BITCODE},
};
use crate::{
    error::Result,
    sys::{glob, host::Host},
    target::join,
};

/// The parts that the user named. They are used in place of those that a layout would give.
#[derive(Default)]
pub struct Named {
    pub clangs: Vec<Clang>,
    pub bitcode: Option<Bitcode>,
}

impl Named {
    pub fn check(clang: Option<&Hint>, bitcode: Option<&Hint>, host: &Host) -> Result<Self> {
        Ok(Self {
            clangs: clang.map(|hint| named_clangs(hint, host)).transpose()?.unwrap_or_default(),
            bitcode: bitcode
                .map(|hint| Bitcode::at(&hint.path, &hint.origin).map_err(|why| hint.wrong(why)))
                .transpose()?,
        })
    }
}

/// Lists the clangs that a hint may mean. It names a prefix, a `bin` directory or the program. Versioned names
/// count too, because Debian's /usr/bin has only `clang++-15`.
fn named_clangs(hint: &Hint, host: &Host) -> Result<Vec<Clang>> {
    let mut paths: Vec<_> = glob::expand_all(&hint.path, &["clang++", "bin/clang++"]).take(1).collect();
    if paths.is_empty() || hint.path.ends_with("usr/bin") {
        paths.extend(glob::expand(&hint.path, "clang++-*"));
        paths.extend(hint.path.is_file().then(|| hint.path.clone()));
    }
    let mut why =
        Rejection::from(if hint.path.exists() { "it holds no clang++" } else { "it does not exist" });
    let clangs: Vec<_> = paths
        .iter()
        .filter_map(|path| Clang::at(path, &hint.origin, host).map_err(|reason| why = reason).ok())
        .collect();
    // A hint that leads to a wrapper, such as rocwrap itself, says nothing about the real clang, so it is
    // ignored.
    if clangs.is_empty() && why.flaw != Flaw::Wrapper { Err(hint.wrong(why)) } else { Ok(clangs) }
}

fn bitcode_dirs<'a>(
    layout: &'a Layout,
    root: &'a Utf8Path,
    clangs: &'a [Clang],
) -> impl Iterator<Item = Utf8PathBuf> + 'a {
    let resource_dirs = clangs
        .iter()
        .filter_map(|clang| clang.resource_dir.as_deref())
        .filter(move |dir| dir.starts_with(root));
    resource_dirs
        .flat_map(|dir| glob::expand_all(dir, layout.in_resources))
        .chain(glob::expand_all(root, layout.bitcode))
}

impl Toolchain {
    pub(super) fn find_compiler(&mut self, roots: &[&Utf8Path], named: &Named, host: &Host) {
        // `unpaired` collects the clangs that find no bitcode in their own layout, for the wider search below.
        let mut unpaired = named.clangs.clone();
        for (root, layout) in roots.iter().flat_map(|root| LAYOUTS.iter().map(move |layout| (root, layout))) {
            let origin = format!("the {} layout", layout.name);
            let own = if named.clangs.is_empty() {
                self.clangs(glob::expand_all(root, layout.clang), &origin, host)
            } else {
                Vec::new()
            };
            let clangs = if own.is_empty() { &named.clangs } else { &own };
            if !clangs.is_empty() && self.pair(clangs, bitcode_dirs(layout, root, clangs), &origin, named) {
                self.layout = Some(layout.name.to_owned());
                return;
            }
            unpaired.extend(own);
        }
        if unpaired.is_empty() {
            let system = host.system_path("/usr");
            let elsewhere = host
                .on_path("clang++")
                .chain(LAYOUTS.iter().flat_map(|layout| glob::expand_all(&system, layout.clang)));
            unpaired = self.clangs(elsewhere, "the system", host);
        }
        let in_roots = roots
            .iter()
            .flat_map(|root| LAYOUTS.iter().flat_map(|layout| glob::expand_all(root, layout.bitcode)));
        let resource_dirs = unpaired.iter().filter_map(|clang| clang.resource_dir.as_deref());
        let with_clang = resource_dirs.flat_map(|dir| glob::expand_all(dir, RESOURCE_BITCODE));
        if self.pair(&unpaired, in_roots, "the root", named)
            || self.pair(&unpaired, with_clang, "clang's resource directory", named)
        {
            return;
        }
        for root in roots {
            let looked_in = |paths: BTreeSet<&str>| format!("none in {}", join(paths, ", "));
            self.reject(
                Part::Clang,
                *root,
                looked_in(LAYOUTS.iter().flat_map(|layout| layout.clang).copied().collect()),
            );
            self.reject(
                Part::Bitcode,
                *root,
                looked_in(LAYOUTS.iter().flat_map(|layout| layout.bitcode).copied().collect()),
            );
        }
        self.clang = unpaired.into_iter().next();
    }

    fn clangs(&mut self, paths: impl Iterator<Item = Utf8PathBuf>, origin: &str, host: &Host) -> Vec<Clang> {
        paths
            .filter_map(|path| {
                Clang::at(&path, origin, host).map_err(|why| self.reject(Part::Clang, path, why)).ok()
            })
            .collect()
    }

    /// Takes the first bitcode that one of the clangs can read, with the oldest clang that can read it. Returns
    /// whether there is such a pair.
    fn pair(
        &mut self,
        clangs: &[Clang],
        dirs: impl Iterator<Item = Utf8PathBuf>,
        origin: &str,
        named: &Named,
    ) -> bool {
        let found = dirs
            .take_while(|_| named.bitcode.is_none())
            .map(|dir| Bitcode::at(&dir, origin).map_err(|why| (dir, why)));
        for candidate in named.bitcode.clone().map(Ok).into_iter().chain(found) {
            let Ok(bitcode) = candidate.map_err(|(dir, why)| self.reject(Part::Bitcode, dir, why)) else {
                continue;
            };
            let readers = clangs.iter().filter(|clang| clang.at_least(bitcode.producer));
            let Some(chosen) = readers.min_by_key(|clang| clang.major.unwrap_or(u32::MAX)) else {
                for clang in clangs {
                    let why = format!(
                        "it is from LLVM {}, too new for {} (named by {})",
                        bitcode.producer, clang.path, clang.origin
                    );
                    self.reject(Part::Bitcode, &bitcode.dir, Flaw::TooNew.because(why));
                }
                continue;
            };
            for other in clangs.iter().filter(|other| other.path != chosen.path) {
                self.reject(
                    Part::Clang,
                    &other.path,
                    format!("another is a better match for bitcode from LLVM {}", bitcode.producer),
                );
            }
            self.clang = Some(chosen.clone());
            self.bitcode = Some(bitcode);
            return true;
        }
        false
    }

    pub(super) fn find_lld(&mut self, host: &Host) {
        let Some(clang) = &self.clang else { return };
        self.lld = ["ld.lld", "lld"]
            .iter()
            .find_map(|name| clang.tool(name))
            .map(|path| Located { path, origin: "beside clang".into() });
        if self.lld.is_none() {
            self.reject(Part::Lld, clang.bin_dir().to_owned(), "it has no ld.lld");
            self.lld = host.on_path("ld.lld").next().map(|path| Located { path, origin: "PATH".into() });
        }
    }
}
