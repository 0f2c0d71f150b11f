//! Whether inline assembly may ask which processor it is assembled for.

use bstr::ByteSlice;

use crate::source_text::words::is_word;

/// Parts of the names of the assembler's symbols that differ between twins. An operand can bring one in.
pub const PROCESSOR_SYMBOLS: [&str; 2] = ["gfx_generation_stepping", "machine_version_stepping"];

/// Whether assembly has a name that starts with a dot, other than a label or a number. The symbols above start with
/// one, as do the directives that name a target, read a file or build a name. Quotes and escapes could hide a dot, and
/// so count too.
pub fn may_name_processor(text: &[u8]) -> bool {
    let starts_name = |at: usize| {
        !text[..at].last().is_some_and(|byte| is_word(*byte) && *byte != b'$')
            && !matches!(text.get(at + 1), Some(b'L' | b'0'..=b'9'))
    };
    text.find_byteset("\"\\").is_some() || text.find_iter(".").any(starts_name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_plain_instructions_pass() {
        for text in ["s_nop 0", ".Lagain: v_add_f16 v0.l, .5, 1.0\n s_branch .Lagain"] {
            assert!(!may_name_processor(text.as_bytes()), "{text}");
        }
        for text in
            ["s_mov_b32 $0, 1+.amdgcn.gfx_generation_stepping", ".include x", "$(.$)amdgcn", "s_call \"a\""]
        {
            assert!(may_name_processor(text.as_bytes()), "{text}");
        }
    }
}
