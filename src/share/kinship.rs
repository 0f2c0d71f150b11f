//! How much two processors have in common in a release of LLVM, from `toolchains/twins.toml`.

use bstr::ByteSlice;

use crate::sys::text::numbers;

static RELEASES: &[&str] = table!("twins.releases");
static VENDORS: &[&str] = table!("twins.vendors");
#[allow(clippy::needless_update, reason = "build.rs writes every row in one way")]
static GROUPS: &[Row] = table!("twins.group");

struct Row {
    shares: &'static str,
    processors: &'static [&'static str],
    since: u32,
    until: u32,
}

impl Row {
    const BLANK: Self = Self { shares: "", processors: &[], since: 0, until: u32::MAX };

    fn kinship(&self) -> Kinship {
        match self.shares {
            "front-end" => Kinship::FrontEnd,
            "bounded-optimiser" => Kinship::BoundedOptimiser,
            "optimiser" => Kinship::Optimiser,
            "code-without-images" => Kinship::CodeWithoutImages,
            "code" => Kinship::Code,
            _ => Kinship::None,
        }
    }
}

/// The last stage of a compile that is the same for two processors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kinship {
    None,
    FrontEnd,
    /// The optimiser, for kernels whose launch bounds leave a thread as many registers on both.
    BoundedOptimiser,
    Optimiser,
    CodeWithoutImages,
    Code,
}

impl Kinship {
    /// The least that makes two processors twins, for code with or without image instructions.
    pub fn of_twins(uses_images: bool) -> Self {
        if uses_images { Self::Code } else { Self::CodeWithoutImages }
    }
}

/// The major number of a release that the table knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Release(u32);

impl Release {
    /// `notes` are what the driver prints beside its jobs.
    pub fn of_clang(notes: &[u8]) -> Option<Self> {
        notes.lines().find_map(|line| Self::named(line.to_str().ok()?, "clang version "))
    }

    /// Reads a line such as `Debian LLD 22.1.8`, in which `product` stands between the vendor and the version.
    pub fn named(line: &str, product: &str) -> Option<Self> {
        let (vendor, rest) = line.split_once(product)?;
        let version = rest.split([' ', '+']).next()?;
        let (release, patch) = version.rsplit_once('.')?;
        let is_final = patch.parse::<u32>().is_ok() && !version.ends_with(".0.0");
        let is_fork = ["ROCm", "RadeonOpenCompute", "roc-", "rocm"].iter().any(|mark| rest.contains(mark));
        let is_known =
            VENDORS.contains(&vendor.trim()) && RELEASES.contains(&release) && is_final && !is_fork;
        is_known.then(|| Self(numbers(release)[0]))
    }

    fn groups_of(self, processor: &str) -> impl Iterator<Item = &'static Row> {
        GROUPS.iter().filter(move |row| {
            (row.since..row.until).contains(&self.0) && row.processors.contains(&processor)
        })
    }

    pub fn kinship(self, one: &str, other: &str) -> Kinship {
        let shared = self.groups_of(one).filter(|row| row.processors.contains(&other));
        shared.map(Row::kinship).max().unwrap_or(Kinship::None)
    }

    /// The processors that are at least this close to `processor`, which is among them if any is.
    pub fn relatives(self, processor: &str, kinship: Kinship) -> &'static [&'static str] {
        let groups = self.groups_of(processor).filter(|row| row.kinship() >= kinship);
        groups.map(|row| row.processors).max_by_key(|processors| processors.len()).unwrap_or_default()
    }

    /// Whether a compile can print its IR into a file.
    pub fn prints_ir(self) -> bool {
        self.0 >= 18
    }

    /// Whether that text has the order of each value's uses, without which it would not compile to the same code.
    pub fn prints_use_lists(self) -> bool {
        self.0 >= 22
    }
}

/// Whether two of these processors are at least this close in any release.
pub fn may_have_relatives(processors: &[&str], kinship: Kinship) -> bool {
    let mut groups = GROUPS.iter().filter(|row| row.kinship() >= kinship);
    groups.any(|row| row.processors.iter().filter(|name| processors.contains(name)).count() > 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_final_releases_of_upstream_are_known() {
        for (line, release) in [
            ("Debian clang version 22.1.8 (3)", Some(22)),
            ("clang version 21.1.2+libcxx", Some(21)),
            ("clang version 21.1.8 (Fedora 21.1.8-1.fc43)", Some(21)),
            ("Debian clang version 15.0.6", Some(15)),
            ("clang version 15.0.0", None),
            ("clang version 22.1.0-rc2", None),
            ("clang version 22.0.0git (/startdir/rocm-llvm f58b06d)", None),
            ("clang version 22.1.0 (https://github.com/ROCm/llvm-project f58b06d)", None),
            ("AMD clang version 22.1.8", None),
            ("Debian clang version 99.1.0", None),
        ] {
            assert_eq!(
                Release::of_clang(format!("warning: x\n{line}\n").as_bytes()),
                release.map(Release),
                "{line}"
            );
        }
    }

    #[test]
    fn every_row_names_a_kinship() {
        assert!(GROUPS.iter().all(|row| row.kinship() != Kinship::None));
    }
}
