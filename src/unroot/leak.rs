//! A path of a generated root in an installed file, and the outcome of replacing it.

use std::ops::Range;

use camino::{Utf8Path, Utf8PathBuf};

use crate::toolchain::real_paths;

const ONLY_IN_ROOT: &str = "the install has no such file, or the root has been deleted";

/// The first path that was replaced, or `None` if nothing was.
pub type Mended = Option<String>;

/// A path that cannot be replaced, which leaves its whole file as it is.
pub struct Stuck {
    pub named: String,
    pub obstacle: &'static str,
}

/// One place where a file names a path inside a generated root.
pub struct Leak {
    pub bytes: Range<usize>,
    pub named: String,
    /// `None` if the real install has no equivalent.
    pub real: Option<Utf8PathBuf>,
}

impl Leak {
    pub fn real(&self) -> Result<&Utf8Path, Stuck> {
        self.real.as_deref().ok_or_else(|| self.stuck(ONLY_IN_ROOT))
    }

    pub fn stuck(&self, obstacle: &'static str) -> Stuck {
        Stuck { named: self.named.clone(), obstacle }
    }
}

pub fn with_real_paths(text: &[u8], leaks: &[Leak]) -> Result<Vec<u8>, Stuck> {
    let replacements: Result<Vec<_>, _> =
        leaks.iter().map(|leak| Ok((leak.bytes.clone(), leak.real()?.to_owned()))).collect();
    Ok(real_paths::replaced(text, replacements?))
}
