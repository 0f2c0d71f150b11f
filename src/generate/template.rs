//! Fills in the templates that are compiled into rocwrap.

/// Replaces each `@NAME@` in a template, in one pass, so that a value is never read as a placeholder.
pub fn fill(template: &str, values: &[(&str, &str)]) -> String {
    let mut text = String::new();
    let mut rest = template;
    while let Some((before, after)) = rest.split_once('@') {
        let found = values
            .iter()
            .find_map(|(name, value)| Some((*value, after.strip_prefix(name)?.strip_prefix('@')?)));
        let (value, after) = found.unwrap_or(("@", after));
        text.extend([before, value]);
        rest = after;
    }
    text + rest
}
