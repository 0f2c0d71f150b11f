//! Tries the tiers in the order of their cost.

use tracing::debug;

use super::{
    clang::Pass,
    direct::DirectTier,
    ir_tier,
    results::ResultEntry,
    store::{self, NewKeys},
    text,
};
use crate::{
    cache::{
        context::{JobContext, Reused},
        counter::{self, Counter},
        location::Provenance,
        manifest::InputManifest,
        mismatch::Mismatch,
    },
    jobs::{Executor, Job, JobResult, Monitor, Stop, UNWATCHED, depfile},
};

/// All that the result of a pass depends on.
pub struct Dependencies {
    pub sources: InputManifest,
    /// The device bitcode and other such files, which a command's entry does not follow to another location.
    pub data: InputManifest,
    pub provenance: Provenance,
}

impl Dependencies {
    fn of(pass: &Pass, entry: ResultEntry) -> Option<Self> {
        Some(Self { sources: entry.manifest?, data: pass.keys.data.clone(), provenance: entry.provenance })
    }
}

/// Puts the pass's outputs in place. Returns the result, the tier that gave it, and what it depends on. The last is
/// `None` if the result has no input manifest.
pub fn run(
    job: &Job,
    context: &JobContext,
    inner: &dyn Executor,
    monitor: Monitor,
) -> Result<(JobResult, Counter, Option<Dependencies>), Stop> {
    let Some(pass) = Pass::new(job, context, inner, monitor)? else {
        context.storage.count(counter::INPUT_CHANGED);
        return Ok((inner.run(job, monitor)?, counter::PASS_COMPILED, None));
    };
    let mut direct = DirectTier::new(&pass);
    if let Some(found) = direct.find() {
        let (entry, result) = direct.restore(found)?;
        depfile::write_list(job, entry.user_headers.as_ref().unwrap_or(&entry.includes))?;
        return Ok((result, counter::PASS_DIRECT, Dependencies::of(&pass, entry)));
    }
    direct.mismatches.iter().for_each(|mismatch| debug!("cache: for {job}, {mismatch}"));

    let earlier = direct.earlier();
    let preprocessed = if text_may_match(&pass, &earlier) { pass.preprocessed()? } else { None };
    let text_key = preprocessed.and_then(|preprocessed| text::key(&pass, preprocessed));
    let found = text_key.and_then(|key| text::look_up(&pass, &key)).zip(preprocessed);
    let (result, tier, includes, ir_key) = match found {
        Some((reused, preprocessed)) => {
            (reused.restore(job)?, counter::PASS_PREPROCESSED, preprocessed.includes.clone(), None)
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
    let entry =
        store::store(&pass, &result, &includes, user_headers, keys)?.inspect(|entry| direct.add(entry));
    Ok((result, tier, entry.and_then(|entry| Dependencies::of(&pass, entry))))
}

/// The result of a pass, if it can be had with nothing run or written. The error says why the entries that were tried
/// do not serve.
pub fn find_directly(job: &Job, context: &JobContext, inner: &dyn Executor) -> Result<Reused, Vec<Mismatch>> {
    let pass = Pass::new(job, context, inner, UNWATCHED).ok().flatten().ok_or(Vec::new())?;
    let mut direct = DirectTier::new(&pass);
    direct.find().map(|found| found.reused).ok_or(direct.mismatches)
}

/// Whether a run of the preprocessor could lead to a hit. It could if an earlier result has no manifest to be found by,
/// or if only directives and comments have changed since an earlier result. The latter does not help a pass in which
/// every byte of the sources counts.
fn text_may_match(pass: &Pass, earlier: &[&ResultEntry]) -> bool {
    let matches_any = |alike: &[&ResultEntry]| {
        let now = pass.read(&alike[0].includes).map(|includes| includes.outside_directives());
        alike.iter().any(|entry| Some(entry.outside_directives) == now)
    };
    earlier.iter().any(|entry| entry.manifest.is_none())
        || !pass.shows_comments()
            && earlier.chunk_by(|one, next| one.includes == next.includes).any(matches_any)
}
