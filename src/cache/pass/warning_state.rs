//! What decides, beside the IR, whether a warning of the back end is shown.
//!
//! Clang hides such a warning, or makes it an error, if a pragma says so at the point of the source that it is
//! about. It also hides the assembler's warnings in a system header. Neither shows in the IR.

use bstr::ByteSlice;

use super::{clang::Pass, includes::IncludeSet, ir::IrKey};
use crate::{
    cache::key::{Digest, Key},
    jobs::{Stop, diagnostics::BACK_END_GROUPS},
    source_text::{
        lines::{self, LineKind},
        pragmas::{self, Pragmas},
        words::directive,
    },
};

/// A digest of all the code in which such a warning is not treated as the command line says. While the digest is the
/// same, no function has moved into or out of that code. Returns `None` if the source cannot be preprocessed.
pub fn digest(pass: &Pass, includes: &IncludeSet, ir: &IrKey) -> Result<Option<Digest>, Stop> {
    let without_pragmas = match () {
        _ if includes.may_have_pragma(BACK_END_GROUPS) => None,
        _ if !ir.has_inline_assembly => Some(Digest::default()),
        _ if pass.job.has_any(&["--system-header-prefix=*", "--no-system-header-prefix=*"]) => None,
        _ => includes.system_headers(),
    };
    match without_pragmas {
        Some(digest) => Ok(Some(digest)),
        None => Ok(pass
            .preprocessed()?
            .map(|preprocessed| of_preprocessed(&preprocessed.text, ir.has_inline_assembly))),
    }
}

/// A digest of the lines from each pragma that names such a warning to its `pop`, and if asked of the lines in system
/// headers.
fn of_preprocessed(text: &[u8], covers_system_headers: bool) -> Digest {
    let (mut covered, mut pushed) = (Vec::new(), Vec::new());
    let mut is_under_pragma = false;
    for line in lines::read(text).iter().filter(|line| line.kind != LineKind::Boundary) {
        let (was_under_pragma, is_system) = (is_under_pragma, covers_system_headers && line.is_system);
        if let Some((b"pragma", rest)) = directive(line.text) {
            match rest.split_once_str(" diagnostic ").map(|(_, rest)| rest.trim_ascii()) {
                Some(b"push") => pushed.push(is_under_pragma),
                Some(b"pop") => is_under_pragma = pushed.pop().unwrap_or(is_under_pragma),
                Some(_) => is_under_pragma |= pragmas::may_name([Pragmas::of(rest)].iter(), BACK_END_GROUPS),
                None => {}
            }
        }
        if is_system || is_under_pragma || was_under_pragma {
            covered.push(if is_system { b's' } else { b'u' });
            covered.extend_from_slice(line.text);
        }
    }
    Key::new("warning state").bytes(covered).finish()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn covers_only_the_code_whose_warnings_are_changed() {
        let digest = |option: &str, inside: &str, after: &str| {
            let pragma = "#pragma clang diagnostic";
            let text = format!(
                "# 1 \"k.hip\"\n{pragma} push\n{pragma} ignored \"{option}\"\n{inside}\n{pragma} pop\n{after}\n"
            );
            of_preprocessed(text.as_bytes(), true)
        };
        let base = digest("-Wpass-failed", "void f();", "void g();");
        assert_eq!(base, digest("-Wpass-failed", "void f();", "void h();"));
        assert_ne!(base, digest("-Wpass-failed", "", "void f(); void g();"));
        assert_ne!(base, digest("-Wpass-failed", "void f();", "# 1 \"g.h\" 1 3\nvoid g();"));
        assert_eq!(digest("-Wunused", "void f();", ""), digest("-Wshadow", "void g();", ""));
    }
}
