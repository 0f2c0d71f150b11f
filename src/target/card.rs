//! Which code a card can load.

use super::Target;
pub use super::id::SPIRV_TARGET;

/// Whether a card finds code that it can load among `code`.
///
/// A card that does not state xnack has it off, which is the driver's default. One that does not
/// state sramecc may have it either way, so the code has to cover both.
pub fn can_load<'a>(card: &Target, code: impl IntoIterator<Item = &'a Target> + Clone) -> bool {
    [false, true].into_iter().all(|sramecc| {
        let card = Target {
            processor: card.processor.clone(),
            sramecc: card.sramecc.or(Some(sramecc)),
            xnack: card.xnack.or(Some(false)),
        };
        code.clone().into_iter().any(|code| suits_processor(code, &card) && suits_features(code, &card))
    })
}

pub fn suits_processor(code: &Target, card: &Target) -> bool {
    [Some(card.processor.as_str()), card.generic(), Some(SPIRV_TARGET)].contains(&Some(&code.processor))
}

fn suits_features(code: &Target, card: &Target) -> bool {
    (code.sramecc.is_none() || code.sramecc == card.sramecc)
        && (code.xnack.is_none() || code.xnack == card.xnack)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::target::parse_list;

    #[test]
    fn follows_the_runtime_rules() {
        for (card, code, loads) in [
            ("gfx1030", "gfx1030", true),
            ("gfx1031", "gfx1030", false),
            ("gfx1031", "gfx10-3-generic", true),
            ("gfx1010", "gfx10-3-generic", false),
            ("gfx90a", "gfx9-generic", false),
            ("gfx11-generic", "gfx1100", false),
            ("gfx1201", "amdgcnspirv", true),
            ("gfx90a:xnack+", "gfx90a", true),
            ("gfx90a", "gfx90a:xnack-", true),
            ("gfx90a", "gfx90a:xnack+", false),
            ("gfx90a:xnack+", "gfx90a:xnack-", false),
            ("gfx906", "gfx906:sramecc+", false),
            ("gfx906", "gfx906:sramecc+ gfx906:sramecc-", true),
            ("gfx906:sramecc+", "gfx906:sramecc+:xnack-", true),
        ] {
            assert_eq!(can_load(&card.parse().unwrap(), &parse_list(code).unwrap()), loads, "{card} {code}");
        }
    }
}
