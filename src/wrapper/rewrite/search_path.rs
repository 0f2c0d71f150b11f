//! Lets the compiler find the assembler and linker in an empty environment.

use super::{Draft, Facts};
use crate::error::Result;

pub fn apply(facts: &Facts, draft: &mut Draft) -> Result<()> {
    if facts.context.host.var("PATH").is_none() {
        let beside_gcc = facts.toolchain.gcc.as_ref().and_then(|gcc| gcc.driver.as_ref()?.parent());
        let dirs: Vec<_> =
            beside_gcc.map(|dir| dir.as_str()).into_iter().chain(["/usr/bin", "/bin"]).collect();
        draft.set_env("with no PATH the compiler would not find ld", "PATH", Some(dirs.join(":").into()));
    }
    Ok(())
}
