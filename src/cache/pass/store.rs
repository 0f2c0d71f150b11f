//! Stores a pass's result under each key that is sure to be right.

use std::{ffi::OsString, os::unix::ffi::OsStrExt};

use bstr::ByteSlice;

use super::{
    clang::Pass,
    ir::IrKey,
    ir_tier::IrEntry,
    replay,
    results::ResultEntry,
    text::{self, TextEntry},
    ties, warning_state,
};
use crate::{
    cache::{
        context::SourceScan,
        counter::{self, Counter},
        key::Digest,
        scan::assembly::{self, Assembly},
    },
    jobs::{JobResult, Stop, diagnostics},
};

/// The keys that were looked up before or during the compile, and missed.
pub struct NewKeys {
    /// This is false if the result was found by its preprocessed text.
    pub is_text_new: bool,
    pub text: Option<Digest>,
    pub ir: Option<IrKey>,
}

/// Returns the entry for the pass's result list, or `None` if nothing may be stored.
pub fn store(
    pass: &Pass,
    result: &JobResult,
    listed: &[OsString],
    user_headers: Option<Vec<OsString>>,
    keys: NewKeys,
) -> Result<Option<ResultEntry>, Stop> {
    let (storage, stderr, trace) = (pass.context.storage, &result.stderr, pass.trace());
    let refuse = |reason| {
        storage.count(reason);
        Ok(None)
    };
    let Some(includes) = pass.read(listed) else { return refuse(counter::INPUT_CHANGED) };
    let scan = includes.scan(pass.comment_effect, stderr, pass.context);
    if let Some(reason) = unlisted_input(pass, &scan, &trace)? {
        return refuse(reason);
    }
    let reads_the_clock = pass.reads_the_clock(&includes)?;
    let manifest = scan.manifest.filter(|_| !reads_the_clock);

    // Diagnostics quote source lines with their comments, which the preprocessed text does not cover.
    let may_store_text = keys.is_text_new && (stderr.is_empty() || pass.shows_comments());
    let text_key = match keys.text {
        _ if !may_store_text => None,
        // The manifest proves that the compile has read what the preprocessor read before it.
        before if manifest.is_some() => before,
        None if reads_the_clock => None,
        // The clock, or a file that no manifest watches, may have moved during the compile. The text counts only if
        // it is the same after the compile as it was before.
        before => {
            let after = pass.preprocess()?.filter(|after| after.includes == listed);
            after
                .and_then(|after| text::key(pass, &after))
                .filter(|after| before.is_none_or(|before| before == *after))
        }
    };
    let ir_key = keys.ir.filter(|_| diagnostics::is_understood(stderr));
    let warning_state =
        ir_key.as_ref().map(|key| warning_state::digest(pass, &includes, key)).transpose()?.flatten();
    let quoted = ir_key
        .as_ref()
        .and_then(|_| replay::quoted_sources(stderr))
        .filter(|_| includes.contain_positions_of(stderr, &pass.context.hasher));

    // All that is stored has been read by now, so this shows that it belongs to the sources that were compiled.
    if !includes.are_untouched() || !pass.keys.data.is_untouched() {
        return refuse(counter::INPUT_CHANGED);
    }
    let Some((cached, output)) = pass.context.save(pass.job, result, pass.context.stamps(Vec::new())) else {
        return Ok(None);
    };
    let provenance = ties::provenance(pass, listed, output, scan.ties);
    if let Some(key) = text_key {
        storage.put(&key, &TextEntry { result: cached.clone(), provenance: provenance.clone() }, &[]);
    }
    if let Some((key, warning_state)) = ir_key.zip(warning_state) {
        let mut entry =
            IrEntry { result: cached.clone(), location: pass.keys.location.clone(), warning_state, quoted };
        entry.result.stamps.checksums = key.checksums;
        storage.put(&key.digest, &entry, &[]);
    }
    Ok(Some(ResultEntry {
        manifest,
        result: cached,
        provenance,
        includes: listed.to_vec(),
        user_headers,
        outside_directives: includes.outside_directives(),
        directives: includes.directives(&trace),
    }))
}

/// The reason, if the pass may have read a file that its dependency list does not name.
fn unlisted_input(pass: &Pass, scan: &SourceScan, trace: &[u8]) -> Result<Option<Counter>, Stop> {
    // The list has a slash for each backslash, and cannot hold a line break. The trace escapes both.
    let source = pass.options.source.as_os_str().as_bytes();
    if trace.contains_str("\\\\") || trace.contains_str("\\n") || source.find_byteset("\\\n").is_some() {
        return Ok(Some(counter::UNLISTED_NAME));
    }
    if !scan.may_have_assembler_include {
        return Ok(None);
    }
    // The statement may be in a macro that is never used, or in a branch for another target.
    let assembly = pass.preprocessed()?.map(|preprocessed| assembly::in_preprocessed(&preprocessed.text));
    Ok((assembly != Some(Assembly::SelfContained)).then_some(counter::ASSEMBLER_INCLUDE))
}
