//! Makes a ccache or sccache in front of rocwrap see the settings.
//!
//! Such a cache keys an object by the preprocessor's output, so rocwrap puts a digest of the settings into that
//! output. In its "direct mode" the cache skips the preprocessor while the files named in the output stay the
//! same, so a pin is named as one of those files. Settings that are not pinned can also change through a
//! variable. For them a file that does not exist is named, which turns the direct mode off.

use super::{Draft, Facts, settings_dependency};
use crate::{
    cmdline::invocation::{Mode, OUTPUT},
    config,
    error::{Error, Result},
    toolchain::pin,
    wrapper::cache_in_front::CacheInFront,
};

pub fn apply(facts: &Facts, draft: &mut Draft) -> Result<()> {
    let is_for_key = || CacheInFront::any().is_some_and(CacheInFront::preprocesses_for_its_key);
    match facts.invocation.mode {
        Mode::Preprocess if !draft.has(&["-M", "-MM"]) && is_for_key() => show_settings(facts, draft),
        Mode::Compile => {
            if let Some(ccache) = CacheInFront::ccache(&facts.context.host) {
                refuse_depend_mode(ccache, facts, draft)?;
            }
        }
        _ => {}
    }
    Ok(())
}

fn show_settings(facts: &Facts, draft: &mut Draft) {
    let digest = digest(facts, draft);
    draft.plan.preamble = match facts.context.pinned_settings_file() {
        Some(pin) if !pin.as_str().contains(['"', '\\', '\n']) => {
            format!("# 1 \"{pin}\"\n# 1 \"<rocwrap {digest}>\"\n")
        }
        _ => format!("# 1 \"/dev/null/rocwrap-{digest}\"\n"),
    };
    let why = "the cache that runs rocwrap has to see the settings in the preprocessor's output";
    draft.note(why);
    if let Some(file) = facts.invocation.output.as_ref().filter(|file| *file != "-") {
        draft.stdout = Some(file.into());
        draft.remove(why, |arg| arg.value_of(OUTPUT).is_some());
    }
}

/// Hashes everything by which rocwrap affects a compile: the settings, the compiler, and the options that it
/// added because of variables or the machine.
fn digest(facts: &Facts, draft: &Draft) -> String {
    let mut settings = facts.context.config.to_pin();
    settings.retain(|name, _| config::changes_output(name));
    let added = draft.plan.changes.iter().flat_map(|change| &change.added).map(|word| word.to_string_lossy());
    let all = serde_json::json!([
        env!("CARGO_PKG_VERSION"),
        settings,
        facts.context.settings_files().collect::<Vec<_>>(),
        pin::fingerprint(facts.toolchain),
        added.collect::<Vec<_>>(),
    ]);
    blake3::hash(all.to_string().as_bytes()).to_hex()[..32].to_owned()
}

/// Fails if ccache's depend mode would miss a change of settings. In that mode ccache runs no preprocessor, and
/// watches only the files that the dependency file lists.
fn refuse_depend_mode(ccache: CacheInFront, facts: &Facts, draft: &Draft) -> Result<()> {
    let is_watched =
        facts.context.pinned_settings_file().is_some() && settings_dependency::lists_settings(facts, draft);
    if is_watched || facts.is_from_toolchain_file || !settings_dependency::writes_dependencies(facts, draft) {
        return Ok(());
    }
    if ccache.setting("depend_mode").is_some_and(|value| value == "true") {
        return Err(Error::new(
            "ccache runs rocwrap in its depend mode, in which it would return this object after a change of \
             rocwrap's targets or flags",
        )
        .remedy(
            "turn depend_mode off for this build (CCACHE_NODEPEND=1), or build with a toolchain from `rocwrap generate`",
        ));
    }
    Ok(())
}
