//! The configured targets, cut down to those that aotriton has kernels for.

use super::checkout::Checkout;
use crate::{
    finding::{Finding, Severity},
    target::{Target, join},
};

/// aotriton's CMake variable for a library without kernels. rocwrap reads the environment variable of the same name.
pub const NO_IMAGE_MODE: &str = "AOTRITON_NOIMAGE_MODE";
const NO_IMAGE_TARGET: &str = table!("aotriton.no_image_target");

pub struct Targets {
    /// The targets to build. They carry no features, because aotriton ignores a name that has one.
    pub built: Vec<Target>,
    dropped: Vec<Target>,
    /// Whether the user wants no kernels: by asking for that mode, or by configuring no GPU code.
    pub is_no_image_mode: bool,
}

impl Targets {
    pub fn new(configured: &[Target], supported: &[Target], wants_no_image: bool) -> Self {
        let meets =
            |target: &Target, others: &[Target]| others.iter().any(|other| target.overlap(other).is_some());
        Self {
            built: supported.iter().filter(|target| meets(target, configured)).cloned().collect(),
            dropped: configured.iter().filter(|target| !meets(target, supported)).cloned().collect(),
            is_no_image_mode: wants_no_image || configured.is_empty(),
        }
    }

    /// Returns the value of `AOTRITON_TARGET_ARCH`. aotriton refuses an empty list, so no-image mode names
    /// one supported target all the same.
    pub fn setting(&self, supported: &[Target]) -> String {
        if !self.built.is_empty() {
            return join(&self.built, ";");
        }
        let preferred = supported.iter().find(|target| target.processor == NO_IMAGE_TARGET);
        preferred.or(supported.first()).map(Target::to_string).unwrap_or_default()
    }

    /// Reports the targets that get no kernels. It is an error if that is all of them and the user has not asked
    /// for such a library, which would build and load and then fail at its first call.
    pub fn finding(&self, checkout: &Checkout) -> Option<Finding> {
        const NO_IMAGE: &str = "no-image mode, in which the library links and loads but holds no GPU kernel";
        if self.is_no_image_mode {
            let cause = format!("as requested, aotriton is built in {NO_IMAGE}");
            return Some(Finding::new("aotriton-no-image", Severity::Note, cause, ""));
        }
        let lacks = format!("aotriton {} has no kernels for {}", checkout.release, join(&self.dropped, ", "));
        let supported = format!("this checkout supports {}", join(&checkout.supported, ", "));
        if self.built.is_empty() {
            let remedy =
                format!("{supported}; configure one of those, or set {NO_IMAGE_MODE}=ON for {NO_IMAGE}");
            return Some(Finding::new("aotriton-no-image", Severity::Error, lacks, remedy));
        }
        let cause = format!("{lacks}; building for {}", join(&self.built, ", "));
        (!self.dropped.is_empty())
            .then(|| Finding::new("aotriton-target-dropped", Severity::Warning, cause, supported))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::target::parse_list;

    fn outcome(configured: &str) -> (String, String) {
        let supported = parse_list("gfx90a gfx1100 gfx1151 gfx1201").unwrap();
        let targets = Targets::new(&parse_list(configured).unwrap(), &supported, false);
        (targets.setting(&supported), join(targets.dropped, ";"))
    }

    #[test]
    fn strips_features_and_unfolds_generic_targets() {
        assert_eq!(outcome("gfx90a:xnack+ gfx90a:xnack- gfx1010"), ("gfx90a".into(), "gfx1010".into()));
        assert_eq!(outcome("gfx11-generic"), ("gfx1100;gfx1151".into(), String::new()));
    }

    #[test]
    fn names_a_supported_target_when_none_is_left() {
        assert_eq!(outcome("gfx1010"), ("gfx1151".into(), "gfx1010".into()));
    }
}
