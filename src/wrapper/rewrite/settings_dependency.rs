//! Lists the files that hold the settings in a compile's dependency file, so that make and ninja compile
//! again after a change to them.

use std::path::Path;

use super::{Draft, Facts};
use crate::{cmdline::args, error::Result};

const ASKING: &[&str] = &[
    "-M",
    "-MM",
    "-MD",
    "-MMD",
    "--dependencies",
    "--user-dependencies",
    "--write-dependencies",
    "--write-user-dependencies",
    "-Wp,-MD,*",
    "-Wp,-MMD,*",
];
const RECORDING: [[&[&str]; 2]; 2] = [
    [
        &["-grecord-command-line", "-grecord-gcc-switches"],
        &["-gno-record-command-line", "-gno-record-gcc-switches"],
    ],
    [
        &["-frecord-command-line", "-frecord-gcc-switches"],
        &["-fno-record-command-line", "-fno-record-gcc-switches"],
    ],
];

pub fn apply(facts: &Facts, draft: &mut Draft) -> Result<()> {
    if lists_settings(facts, draft) {
        // sccache caches no command that has an -Xclang unknown to it.
        let has_sccache =
            draft.plan.launcher.first().is_some_and(|program| Path::new(program).ends_with("sccache"));
        let carrier = if has_sccache { "-Xpreprocessor" } else { "-Xclang" };
        for file in facts.context.settings_files() {
            let flag = [carrier.into(), args::joined("-fdepfile-entry=", file)];
            draft.prepend_optional("a change of settings has to rebuild the object", flag);
        }
    }
    Ok(())
}

pub fn writes_dependencies(facts: &Facts, draft: &Draft) -> bool {
    facts.invocation.has_sources() && draft.has_match(ASKING)
}

/// Whether the settings files are added to the dependency file. Under Bazel they are not: it has the pin as a
/// declared input, and refuses other paths. Nor are they if the command line is recorded in the object, which
/// would carry the user's home directory into a package.
pub fn lists_settings(facts: &Facts, draft: &Draft) -> bool {
    let is_recorded = RECORDING.iter().any(|[on, off]| args::switch(&draft.args, on, off) == Some(true));
    writes_dependencies(facts, draft) && !facts.invocation.is_under_bazel(&facts.context.host) && !is_recorded
}
