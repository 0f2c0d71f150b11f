//! Tries the tiers in the order of their cost.

use std::ops::ControlFlow;

use super::{
    clang::Pass,
    ir_tier,
    results::{ResultEntry, ResultList},
    store::{self, NewKeys},
    text,
};
use crate::{
    cache::{
        context::{CachedResult, JobContext},
        counter::{self, Counter},
        manifest::{InputManifest, REFRESH_AFTER},
        storage::Backend,
    },
    jobs::{Executor, Job, JobResult, Monitor, Stop, depfile},
};

/// Puts the pass's outputs in place. Beside the result it returns the tier that gave it, and all that it depends
/// on. That is `None` if the next build has to look at this pass again.
pub fn run(
    job: &Job,
    context: &JobContext,
    inner: &dyn Executor,
    monitor: Monitor,
) -> Result<(JobResult, Counter, Option<InputManifest>), Stop> {
    let storage = context.storage;
    let Some(pass) = Pass::new(job, context, inner, monitor)? else {
        storage.count(counter::INPUT_CHANGED);
        return Ok((inner.run(job, monitor)?, counter::PASS_COMPILED, None));
    };
    let mut local = ResultList::load(storage, Backend::Local, pass.list_key());
    if let Some((entry, bytes_read)) = restore_directly(&pass, &mut local) {
        if bytes_read > REFRESH_AFTER {
            local.add(entry.clone(), storage);
        }
        return direct_hit(&pass, entry);
    }
    let mut remote = ResultList::load(storage, Backend::Remote, pass.list_key());
    if let Some((entry, _)) = restore_directly(&pass, &mut remote) {
        local.add(entry.clone(), storage);
        return direct_hit(&pass, entry);
    }

    let earlier: Vec<_> = local.entries.iter().chain(&remote.entries).collect();
    let preprocessed = if text_may_match(&pass, &earlier) { pass.preprocessed()? } else { None };
    let text_key = preprocessed.and_then(|preprocessed| text::key(&pass, preprocessed));
    let found = text_key.and_then(|key| context.look_up(job, &key)).zip(preprocessed);
    let (result, tier, includes, ir_key) = match found {
        Some((result, preprocessed)) => {
            (result, counter::PASS_PREPROCESSED, preprocessed.includes.clone(), None)
        }
        None => {
            let compiled = ir_tier::compile(&pass, &earlier)?;
            let tier = if compiled.is_hit { counter::PASS_IR } else { counter::PASS_COMPILED };
            (compiled.result, tier, compiled.includes, compiled.key.filter(|_| !compiled.is_hit))
        }
    };
    if !result.succeeded() {
        return Ok((result, tier, None));
    }
    let text_key =
        text_key.filter(|_| preprocessed.is_some_and(|preprocessed| preprocessed.includes == includes));
    let keys = NewKeys { is_text_new: tier != counter::PASS_PREPROCESSED, text: text_key, ir: ir_key };
    let user_headers = pass.options.lists_user_headers_only.then(|| pass.list_includes(false)).transpose()?;
    depfile::write_list(job, user_headers.as_ref().unwrap_or(&includes))?;
    let manifest = store::store(&pass, &result, &includes, user_headers, keys)?.and_then(|entry| {
        local.add(entry.clone(), storage);
        remote.add(entry.clone(), storage);
        with_data(&pass, entry.manifest)
    });
    Ok((result, tier, manifest))
}

/// Restores the output of the first entry whose manifest matches, and takes that entry out of the list. Also
/// returns how many bytes were read to check it.
fn restore_directly(pass: &Pass, list: &mut ResultList) -> Option<(ResultEntry, u64)> {
    let (index, manifest, bytes_read) = list.entries.iter().enumerate().find_map(|(index, entry)| {
        let (manifest, bytes_read) = matching_manifest(pass, entry)?;
        pass.context.restore(pass.job, &entry.result).map(|()| (index, manifest, bytes_read))
    })?;
    Some((ResultEntry { manifest: Some(manifest), ..list.entries.remove(index) }, bytes_read))
}

fn matching_manifest(pass: &Pass, entry: &ResultEntry) -> Option<(InputManifest, u64)> {
    // The check works on a copy, since one that fails half-way leaves file stats of two different moments.
    let mut manifest =
        entry.manifest.clone().filter(|_| !pass.options.reads_another_root(&entry.includes))?;
    let bytes_read = manifest.still_matches(&pass.context.hasher)?;
    Some((manifest, bytes_read))
}

/// The result of a pass, if it can be had with nothing run or written.
pub fn find_directly(job: &Job, context: &JobContext, inner: &dyn Executor) -> Option<CachedResult> {
    let pass = Pass::new(job, context, inner, &|_| Ok(ControlFlow::Continue(()))).ok()??;
    let lists = [Backend::Local, Backend::Remote].into_iter();
    let mut entries =
        lists.flat_map(|backend| ResultList::load(context.storage, backend, pass.list_key()).entries);
    entries.find(|entry| matching_manifest(&pass, entry).is_some()).map(|entry| entry.result)
}

fn direct_hit(pass: &Pass, entry: ResultEntry) -> Result<(JobResult, Counter, Option<InputManifest>), Stop> {
    depfile::write_list(pass.job, entry.user_headers.as_ref().unwrap_or(&entry.includes))?;
    Ok((entry.result.to_job_result(), counter::PASS_DIRECT, with_data(pass, entry.manifest)))
}

fn with_data(pass: &Pass, manifest: Option<InputManifest>) -> Option<InputManifest> {
    let mut manifest = manifest?;
    manifest.merge(pass.data.clone());
    Some(manifest)
}

/// Whether a run of the preprocessor could lead to a hit. It can if an earlier result has no manifest to be found
/// by, or if only directives and comments have changed since one. Where every byte counts, a changed file is a miss.
fn text_may_match(pass: &Pass, earlier: &[&ResultEntry]) -> bool {
    let matches_any = |alike: &[&ResultEntry]| {
        let now = pass.read(&alike[0].includes).map(|includes| includes.outside_directives());
        alike.iter().any(|entry| Some(entry.outside_directives) == now)
    };
    earlier.iter().any(|entry| entry.manifest.is_none())
        || !pass.is_exact && earlier.chunk_by(|one, next| one.includes == next.includes).any(matches_any)
}
