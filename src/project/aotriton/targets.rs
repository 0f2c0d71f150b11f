//! The configured targets, cut down to those that aotriton has kernels for.

use super::checkout::Checkout;
use crate::{
    finding::{Finding, Severity},
    target::{Target, join},
};

const NO_IMAGE_TARGET: &str = table!("aotriton.no_image_target");

pub struct Targets {
    /// The targets to build. They carry no features, because aotriton ignores a name that has one.
    pub built: Vec<Target>,
    dropped: Vec<Target>,
}

impl Targets {
    pub fn new(configured: &[Target], supported: &[Target]) -> Self {
        let meets =
            |target: &Target, others: &[Target]| others.iter().any(|other| target.overlap(other).is_some());
        Self {
            built: supported.iter().filter(|target| meets(target, configured)).cloned().collect(),
            dropped: configured.iter().filter(|target| !meets(target, supported)).cloned().collect(),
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

    pub fn finding(&self, checkout: &Checkout) -> Option<Finding> {
        let lacks = format!("aotriton {} has no kernels for {}", checkout.release, join(&self.dropped, ", "));
        let no_image =
            "so it is built in no-image mode: the library links and loads, but holds no GPU kernel";
        let (id, cause) = match (self.built.is_empty(), self.dropped.is_empty()) {
            (false, true) => return None,
            (false, false) => {
                ("aotriton-target-dropped", format!("{lacks}; building for {}", join(&self.built, ", ")))
            }
            (true, false) => ("aotriton-no-image", format!("{lacks}, {no_image}")),
            (true, true) => {
                ("aotriton-no-image", format!("no GPU target is configured for aotriton, {no_image}"))
            }
        };
        let remedy = format!("this checkout supports {}", join(&checkout.supported, ", "));
        Some(Finding::new(id, Severity::Warning, cause, remedy))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::target::parse_list;

    fn outcome(configured: &str) -> (String, String) {
        let supported = parse_list("gfx90a gfx1100 gfx1151 gfx1201").unwrap();
        let targets = Targets::new(&parse_list(configured).unwrap(), &supported);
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
