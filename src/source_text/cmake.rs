//! Reads the `set()` commands of a CMake script.

/// Returns the name and value of each `set(NAME VALUE)` that starts a line. The value is the text between its
/// quotes, or all up to the closing bracket if it has none. Escapes and `${}` are not expanded.
pub fn variables_set_in(script: &str) -> impl Iterator<Item = (&str, &str)> {
    script.lines().filter_map(|line| {
        let (name, rest) = line.trim().strip_prefix("set(")?.split_once(' ')?;
        let value = match rest.trim_start().strip_prefix('"') {
            Some(quoted) => up_to_closing_quote(quoted),
            None => rest.split(')').next()?.trim(),
        };
        Some((name, value))
    })
}

/// Returns the first value that the script gives to the variable `name`.
pub fn value_in<'a>(script: &'a str, name: &str) -> Option<&'a str> {
    variables_set_in(script).find_map(|(variable, value)| (variable == name).then_some(value))
}

fn up_to_closing_quote(text: &str) -> &str {
    let mut is_escaped = false;
    let end = text.find(|c| {
        let closes = c == '"' && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
        closes
    });
    &text[..end.unwrap_or(text.len())]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_quoted_and_bare_values() {
        let script = "# set(A 0)\r\n  set(AB 14) # \"minor\"\r\nset(A X86;AMDGPU )\r\nset(EMPTY \"\")\n\
                      set(CXX \"/opt/rocm (old)/clang++\" CACHE STRING \"\")\nset(A later)\n";
        assert_eq!(value_in(script, "A"), Some("X86;AMDGPU"));
        assert_eq!(value_in(script, "AB"), Some("14"));
        assert_eq!(value_in(script, "EMPTY"), Some(""));
        assert_eq!(value_in(script, "CXX"), Some("/opt/rocm (old)/clang++"));
        assert_eq!(value_in(script, "B"), None);
    }

    #[test]
    fn an_escaped_quote_does_not_end_a_value() {
        let script = r#"set(FLAGS "-DA=\"b\" c\\")"#;
        assert_eq!(value_in(script, "FLAGS"), Some(r#"-DA=\"b\" c\\"#));
    }
}
