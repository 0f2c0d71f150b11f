//! Keeps libstdc++'s assertions out of GPU code, which before clang 21 cannot report a failed one.

use super::{Draft, Facts, Side};
use crate::{
    cmdline::args::{self, Arg},
    error::Result,
};

const WHY: &str = "this clang cannot compile libstdc++'s assertions for the GPU";

pub fn apply(facts: &Facts, draft: &mut Draft) -> Result<()> {
    if !facts.is_hip() || facts.clang.at_least(21) {
        return Ok(());
    }
    draft.replace(WHY, |arg| match arg.value_of(&["-Wp,"]).and_then(|list| list.to_str()) {
        // Fedora joins several macros in one `-Wp` flag. Only the one for assertions becomes host-only.
        Some(list) => {
            let (ours, others): (Vec<_>, Vec<_>) =
                list.split(',').partition(|word| word.strip_prefix("-D").is_some_and(turns_on));
            let flag =
                |words: &[&str]| args::parse((!words.is_empty()).then(|| format!("-Wp,{}", words.join(","))));
            flag(&ours).first().map(|ours| {
                [args::print(flag(&others)), facts.for_side(Side::Host, ours.as_one_word())].concat()
            })
        }
        None => defines(arg).then(|| facts.for_side(Side::Host, arg.as_one_word())),
    });
    // From GCC 15 on, libstdc++ turns its assertions on in every unoptimised build.
    if facts.toolchain.gcc.as_ref().is_some_and(|gcc| gcc.major() >= 15) && !facts.invocation.host_only {
        draft.prepend_optional(WHY, ["-Xarch_device", "-D_GLIBCXX_NO_ASSERTIONS"]);
    }
    Ok(())
}

fn defines(arg: &Arg) -> bool {
    arg.value_of(&["-D", "--define-macro"]).and_then(|definition| definition.to_str()).is_some_and(turns_on)
}

fn turns_on(definition: &str) -> bool {
    definition.split('=').next() == Some("_GLIBCXX_ASSERTIONS")
}
