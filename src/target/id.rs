//! A target ID: a processor and its features, as in `gfx90a:sramecc+:xnack-`.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

use super::{Gpu, gpu};
use crate::error::{Error, Result};

/// This target is no processor: the runtime compiles its code for whichever card it finds.
pub const SPIRV_TARGET: &str = "amdgcnspirv";

/// A feature that is `None` means "either setting".
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Target {
    pub processor: String,
    pub sramecc: Option<bool>,
    pub xnack: Option<bool>,
}

impl Target {
    pub fn bare(processor: &str) -> Self {
        Self { processor: processor.to_owned(), sramecc: None, xnack: None }
    }

    pub fn gpu(&self) -> Option<&'static Gpu> {
        gpu(&self.processor)
    }

    pub fn has_features(&self) -> bool {
        self.sramecc.is_some() || self.xnack.is_some()
    }

    pub fn is_generic(&self) -> bool {
        self.processor.ends_with("-generic")
    }

    /// The generic target whose code this processor runs.
    pub fn generic(&self) -> Option<&'static str> {
        self.gpu().map(|gpu| gpu.generic).filter(|name| !name.is_empty())
    }

    /// Returns the number of lanes in a wavefront: 64 up to gfx9, and 32 from gfx10 on. SPIR-V gives `None`,
    /// since there the card decides.
    pub fn wavefront_size(&self) -> Option<u32> {
        let name = self.processor.strip_prefix("gfx")?;
        let first_part = name.split('-').next()?;
        // In all but generic names, the last two characters are the minor version and the stepping.
        let major = if self.is_generic() {
            first_part
        } else {
            first_part.get(..first_part.len().checked_sub(2)?)?
        };
        Some(if major.parse::<u32>().ok()? < 10 { 64 } else { 32 })
    }

    pub fn has_wavefront_size_of(&self, other: &Self) -> bool {
        self.wavefront_size().zip(other.wavefront_size()).is_none_or(|(one, other)| one == other)
    }

    /// Whether both name one processor, with no feature on in one and off in the other.
    pub fn shares_cards_with(&self, other: &Self) -> bool {
        self.processor == other.processor && self.overlap(other).is_some()
    }

    /// Whether this is `other`, or differs from it only by leaving features open.
    pub fn includes(&self, other: &Self) -> bool {
        self.processor == other.processor && self.overlap(other).as_ref() == Some(other)
    }

    /// Returns the target with the same features on another processor, without the features that this processor
    /// lacks.
    pub fn moved_to(&self, processor: &str) -> Self {
        let row = gpu(processor);
        Self {
            processor: processor.to_owned(),
            sramecc: self.sramecc.filter(|_| row.is_none_or(|gpu| gpu.sramecc)),
            xnack: self.xnack.filter(|_| row.is_none_or(|gpu| gpu.xnack)),
        }
    }

    /// Returns the target for exactly the cards that both targets cover, or `None` if they share no card.
    pub fn overlap(&self, other: &Self) -> Option<Self> {
        let narrower = if self.processor == other.processor || self.generic() == Some(&other.processor) {
            self
        } else if other.generic() == Some(&self.processor) {
            other
        } else {
            return None;
        };
        let both =
            |a: Option<bool>, b: Option<bool>| (a.is_none() || b.is_none() || a == b).then_some(a.or(b));
        let merged = Self {
            processor: String::new(),
            sramecc: both(self.sramecc, other.sramecc)?,
            xnack: both(self.xnack, other.xnack)?,
        };
        Some(merged.moved_to(&narrower.processor))
    }

    fn set_feature(&mut self, feature: &str) -> Result<(), String> {
        let (name, on) = match (feature.strip_suffix('+'), feature.strip_suffix('-')) {
            (Some(name), _) => (name, true),
            (_, Some(name)) => (name, false),
            _ => return Err(format!("the feature `{feature}` needs a + or - after it")),
        };
        let row = self.gpu();
        let (slot, supported) = match name {
            "sramecc" => (&mut self.sramecc, row.is_none_or(|gpu| gpu.sramecc)),
            "xnack" => (&mut self.xnack, row.is_none_or(|gpu| gpu.xnack)),
            _ => return Err(format!("`{name}` is not a feature; there are sramecc and xnack")),
        };
        if !supported {
            return Err(format!("{} has no {name} setting", self.processor));
        }
        match slot.replace(on) {
            Some(_) => Err(format!("{name} is set twice")),
            None => Ok(()),
        }
    }
}

impl FromStr for Target {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let invalid = |why: &str| {
            Error::new(format!("`{}` is not a GPU target: {why}", text.escape_debug()))
                .remedy("write a name such as gfx1100 or gfx90a:xnack-, a family such as rdna3, or native")
        };
        let lower = text.to_ascii_lowercase();
        let mut parts = lower.split(':');
        let name = parts.next().unwrap_or_default();
        let name = gpu(name).map_or(name, |gpu| gpu.name);
        let well_formed = name.strip_prefix("gfx").is_some_and(|rest| {
            rest.starts_with(|c: char| c.is_ascii_digit())
                && rest.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
        });
        if !well_formed && name != SPIRV_TARGET {
            return Err(invalid("a processor's name is gfx and a number"));
        }
        let mut target = Self::bare(name);
        parts.try_for_each(|feature| target.set_feature(feature)).map_err(|why| invalid(&why))?;
        Ok(target)
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = self.processor.clone();
        for (name, setting) in [(":sramecc", self.sramecc), (":xnack", self.xnack)] {
            if let Some(on) = setting {
                text += name;
                text.push(if on { '+' } else { '-' });
            }
        }
        f.pad(&text)
    }
}

impl TryFrom<String> for Target {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl From<Target> for String {
    fn from(target: Target) -> Self {
        target.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn id(text: &str) -> Target {
        text.parse().unwrap()
    }

    #[test]
    fn prints_the_canonical_spelling() {
        assert_eq!(id("GFX906:xnack-:SRAMECC+").to_string(), "gfx906:sramecc+:xnack-");
        assert_eq!(id("fiji").to_string(), "gfx803");
    }

    #[test]
    fn accepts_a_processor_that_the_table_lacks() {
        assert_eq!(id("gfx1400:xnack+").to_string(), "gfx1400:xnack+");
    }

    #[test]
    fn says_what_is_wrong_with_a_name() {
        for (text, why) in [
            ("sm_80", "gfx and a number"),
            ("gfx1030:xnack-", "no xnack setting"),
            ("gfx90a:xnack", "needs a + or -"),
            ("gfx90a:xnack+:xnack-", "set twice"),
            ("gfx90a:ecc+", "not a feature"),
            ("gfx9/../x", "gfx and a number"),
        ] {
            let cause = text.parse::<Target>().unwrap_err().cause;
            assert!(cause.contains(why), "{cause}");
        }
    }

    #[test]
    fn the_name_gives_the_wavefront_size() {
        for (names, size) in [
            ("gfx600 fiji gfx90a gfx950 gfx9-generic gfx9-4-generic", Some(64)),
            ("gfx1010 gfx1201 gfx1250-strict gfx1400 gfx10-3-generic gfx11-generic", Some(32)),
            ("amdgcnspirv gfx9", None),
        ] {
            names.split(' ').for_each(|name| assert_eq!(id(name).wavefront_size(), size, "{name}"));
        }
    }

    #[test]
    fn overlap_is_the_narrower_target() {
        let overlap = |a, b| id(a).overlap(&id(b)).map(|target| target.to_string());
        assert_eq!(overlap("gfx90a", "gfx90a:xnack+").unwrap(), "gfx90a:xnack+");
        assert_eq!(overlap("gfx11-generic", "gfx1101").unwrap(), "gfx1101");
        assert_eq!(overlap("gfx90a:xnack-", "gfx90a:xnack+"), None);
        assert_eq!(overlap("gfx1100", "gfx1101"), None);
    }
}
