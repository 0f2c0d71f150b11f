//! Whether a Triton's pinned LLVM commit goes with a given LLVM, from `toolchains/triton.toml`.

use super::llvm::Llvm;
use crate::project::release::Release;

mod pins {
    pub struct Row {
        pub llvm: u32,
        pub commits: &'static [&'static str],
    }

    impl Row {
        const BLANK: Self = Self { llvm: 0, commits: &[] };
    }

    #[allow(clippy::needless_update, reason = "the table is generated")]
    pub const PINS: &[Row] = table!("triton.pin");
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Row {
    pub triton: &'static str,
    pub pin: &'static str,
    pub llvm: &'static str,
    pub adapter: &'static str,
    pub fails: &'static str,
}

impl Row {
    const BLANK: Self = Self { triton: "", pin: "", llvm: "", adapter: "", fails: "" };

    fn llvm_major(&self) -> Option<u32> {
        Release::parse(self.llvm).map(|release| release.major)
    }
}

#[allow(clippy::needless_update, reason = "the table is generated")]
const PAIRS: &[Row] = table!("triton.pair");

/// From the best to the worst.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    /// The LLVM was built from the pinned commit.
    Exact,
    Works(&'static Row),
    Untried,
    Fails(&'static Row),
    /// A whole release lies between the two.
    Distant,
}

impl Fit {
    pub fn of(pin: &str, llvm: &Llvm) -> Self {
        if llvm.is_built_from(pin) { Self::Exact } else { Self::of_release(pin, llvm.release.major) }
    }

    /// Empty when the sources compile as they are.
    pub fn adapter(&self) -> &'static str {
        if let Self::Works(pair) = self { pair.adapter } else { "" }
    }

    fn of_release(pin: &str, major: u32) -> Self {
        match PAIRS.iter().find(|pair| pin.starts_with(pair.pin) && pair.llvm_major() == Some(major)) {
            Some(pair) if pair.fails.is_empty() => Self::Works(pair),
            Some(pair) => Self::Fails(pair),
            None if next_release(pin).is_some_and(|next| !(next - 1..=next).contains(&major)) => {
                Self::Distant
            }
            None => Self::Untried,
        }
    }
}

/// The first LLVM release after the pinned commit.
pub fn next_release(pin: &str) -> Option<u32> {
    let era = pins::PINS.iter().find(|era| era.commits.iter().any(|commit| pin.starts_with(commit)));
    era.map(|era| era.llvm)
}

pub fn working() -> impl Iterator<Item = &'static Row> {
    PAIRS.iter().filter(|pair| pair.fails.is_empty())
}

/// The LLVM release that is known to work with this pin.
pub fn working_major(pin: &str) -> Option<u32> {
    working().find(|pair| pin.starts_with(pair.pin))?.llvm_major()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pair_names_a_known_pin_and_a_release_next_to_it() {
        for pair in PAIRS {
            let (next, major) = (next_release(pair.pin).unwrap(), pair.llvm_major().unwrap());
            assert!(major == next || major + 1 == next, "{pair:?}");
        }
    }

    #[test]
    fn judges_by_record_and_then_by_distance() {
        assert!(matches!(Fit::of_release("c118864223c6309378cd", 20), Fit::Works(_)));
        assert!(matches!(Fit::of_release("8957e64a20fc7f427756", 21), Fit::Fails(_)));
        assert_eq!(Fit::of_release("c118864223c6309378cd", 19), Fit::Untried);
        assert_eq!(Fit::of_release("c118864223c6309378cd", 21), Fit::Distant);
        assert_eq!(Fit::of_release("0000000000000000", 21), Fit::Untried);
    }
}
