//! Judges how well an installed LLVM suits the LLVM commit that a Triton asks for, from the records in
//! `toolchains/triton.toml` and from the bridges.

use super::{bridge::Bridge, checkout::Checkout, llvm::Llvm};
use crate::project::release::Release;

/// LLVM's development cycles: each release, and the known commits between the one before and it.
mod cycles {
    pub struct Row {
        pub llvm: u32,
        pub commits: &'static [&'static str],
    }

    impl Row {
        const BLANK: Self = Self { llvm: 0, commits: &[] };
    }

    #[allow(clippy::needless_update, reason = "the table is generated")]
    pub const CYCLES: &[Row] = table!("triton.cycle");
}

#[derive(Debug)]
pub struct Row {
    pub triton: &'static str,
    pub llvm_commit: &'static str,
    pub llvm: &'static str,
    pub fails: &'static str,
}

impl Row {
    const BLANK: Self = Self { triton: "", llvm_commit: "", llvm: "", fails: "" };

    fn llvm_major(&self) -> Option<u32> {
        Release::parse(self.llvm).map(|release| release.major)
    }
}

#[allow(clippy::needless_update, reason = "the table is generated")]
const PAIRS: &[Row] = table!("triton.pair");

#[derive(Debug)]
pub enum Fit {
    /// The LLVM was built from the very commit that Triton asks for.
    Exact,
    Works(&'static Row),
    Bridged(&'static Bridge),
    /// There is a bridge for this series of Triton, but it was tested with a checkout that asks for another
    /// commit.
    BridgedUntried(&'static Bridge),
    Untried,
    Fails(&'static Row),
    /// At least one LLVM release lies between the commit and this LLVM.
    Distant,
}

impl Fit {
    pub fn of(checkout: &Checkout, llvm: &Llvm) -> Self {
        if llvm.is_built_from(&checkout.llvm_commit) {
            return Self::Exact;
        }
        // Bridges apply to released LLVMs only. A snapshot of the development branch, whose minor number is
        // 0, may have the interfaces of any day between two releases.
        let mut bridges = Bridge::all()
            .iter()
            .filter(|bridge| bridge.llvm_major() == llvm.release.major && llvm.release.minor > 0);
        if let Some(bridge) =
            bridges.clone().find(|bridge| checkout.llvm_commit.starts_with(&bridge.llvm_commit))
        {
            return Self::Bridged(bridge);
        }
        match Self::of_release(&checkout.llvm_commit, llvm.release.major) {
            Self::Untried => bridges
                .find(|bridge| bridge.is_for_series_of(checkout.release))
                .map_or(Self::Untried, Self::BridgedUntried),
            known => known,
        }
    }

    /// Orders the fits from best, which is 0, to worst.
    pub fn rank(&self) -> u8 {
        match self {
            Self::Exact => 0,
            Self::Works(_) => 1,
            Self::Bridged(_) => 2,
            Self::BridgedUntried(_) => 3,
            Self::Untried => 4,
            Self::Fails(_) => 5,
            Self::Distant => 6,
        }
    }

    pub fn bridge(&self) -> Option<&'static Bridge> {
        if let Self::Bridged(bridge) | Self::BridgedUntried(bridge) = self { Some(bridge) } else { None }
    }

    fn of_release(commit: &str, major: u32) -> Self {
        match PAIRS
            .iter()
            .find(|pair| commit.starts_with(pair.llvm_commit) && pair.llvm_major() == Some(major))
        {
            Some(pair) if pair.fails.is_empty() => Self::Works(pair),
            Some(pair) => Self::Fails(pair),
            None if next_release(commit).is_some_and(|next| !(next - 1..=next).contains(&major)) => {
                Self::Distant
            }
            None => Self::Untried,
        }
    }
}

/// Returns the major number of the first LLVM release after the commit.
pub fn next_release(commit: &str) -> Option<u32> {
    let cycle =
        cycles::CYCLES.iter().find(|cycle| cycle.commits.iter().any(|known| commit.starts_with(known)));
    cycle.map(|cycle| cycle.llvm)
}

/// Lists the Triton release, its LLVM commit and the LLVM release of each pair that builds, with a bridge or
/// without.
pub fn working() -> impl Iterator<Item = [&'static str; 3]> {
    let bridged = Bridge::all().iter().map(|bridge| [&*bridge.triton, &bridge.llvm_commit, &bridge.llvm]);
    bridged.chain(
        PAIRS
            .iter()
            .filter(|pair| pair.fails.is_empty())
            .map(|pair| [pair.triton, pair.llvm_commit, pair.llvm]),
    )
}

/// Returns the major number of an LLVM release that is known to work for a Triton that asks for this commit.
pub fn working_major(commit: &str) -> Option<u32> {
    let [_, _, llvm] = working().find(|[_, known, _]| commit.starts_with(known))?;
    Some(Release::parse(llvm)?.major)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pair_names_a_known_commit_and_a_release_next_to_it() {
        let unbridged = PAIRS.iter().map(|pair| (pair.llvm_commit, pair.llvm_major().unwrap()));
        for (commit, major) in
            unbridged.chain(Bridge::all().iter().map(|it| (it.llvm_commit.as_str(), it.llvm_major())))
        {
            let next = next_release(commit).unwrap();
            assert!(major == next || major + 1 == next, "{commit} with {major}");
        }
    }

    #[test]
    fn judges_by_record_and_then_by_distance() {
        assert!(matches!(Fit::of_release("c118864223c6309378cd", 20), Fit::Works(_)));
        assert!(matches!(Fit::of_release("8957e64a20fc7f427756", 20), Fit::Fails(_)));
        assert!(matches!(Fit::of_release("c118864223c6309378cd", 19), Fit::Untried));
        assert!(matches!(Fit::of_release("c118864223c6309378cd", 21), Fit::Distant));
        assert!(matches!(Fit::of_release("0000000000000000", 21), Fit::Untried));
    }
}
