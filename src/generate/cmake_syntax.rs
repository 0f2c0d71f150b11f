//! Writes the little of CMake's language that rocwrap needs: quoted strings and `set()`.

/// Quotes text as one argument in CMake's language.
pub fn cmake_string(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('$', "\\$"))
}

/// Returns a script that sets these variables.
pub fn assignments<const N: usize>(pairs: [(&str, &str); N]) -> String {
    pairs.map(|(name, value)| format!("set({name} {})\n", cmake_string(value))).concat()
}

pub fn switch(on: bool) -> &'static str {
    if on { "ON" } else { "OFF" }
}
