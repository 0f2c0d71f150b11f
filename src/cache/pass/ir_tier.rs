//! Compiles a pass, and ends the compile after its front end if the rest is in the cache.
//!
//! The lookup happens once for each state of the printed IR, and a last time when the compile is over. So a compile
//! that is quicker than the lookup is a hit all the same, and timing decides only how much a hit saves.

use std::{
    cell::{Cell, RefCell},
    ffi::OsString,
    fs,
    ops::ControlFlow,
};

use serde::{Deserialize, Serialize};

use super::{
    clang::Pass,
    ir::{IrDump, IrKey},
    replay,
    results::ResultEntry,
    warning_state,
};
use crate::{
    cache::{
        context::CachedResult,
        key::Digest,
        location::{Location, Relocation},
    },
    jobs::{
        JobResult, RunningJob, Stop, UNWATCHED,
        diagnostics::{self, Message},
    },
};

#[derive(Serialize, Deserialize)]
pub struct IrEntry {
    pub result: CachedResult,
    /// Where the files are that the result's diagnostics name.
    pub location: Location,
    /// What [`warning_state::digest`] gave.
    pub warning_state: Digest,
    /// What [`replay::quoted_sources`] gave for the result's diagnostics.
    pub quoted: Option<Digest>,
}

pub struct Compiled {
    pub result: JobResult,
    pub is_hit: bool,
    /// The source and its headers. The list is empty if the compile has failed.
    pub includes: Vec<OsString>,
    pub key: Option<IrKey>,
}

struct Hit {
    output: Vec<u8>,
    result: JobResult,
    includes: Vec<OsString>,
}

/// Watches one compile's IR.
struct Watcher<'a> {
    pass: &'a Pass<'a>,
    dump: IrDump<'a>,
    earlier: &'a [&'a ResultEntry],
    last_size: Cell<u64>,
    /// The size of the IR when it was last looked up, and its key then.
    looked_up: RefCell<Option<(u64, Option<IrKey>)>>,
    hit: RefCell<Option<Hit>>,
}

pub fn compile(pass: &Pass, earlier: &[&ResultEntry]) -> Result<Compiled, Stop> {
    let mut action = vec![pass.options.action.clone(), "-o".into(), pass.job.output.clone().into()];
    let listed = |result: &JobResult| if result.succeeded() { pass.listed() } else { Ok(Vec::new()) };
    let Some(dump) = IrDump::new(pass) else {
        let result = match pass.job.embeds_arguments() {
            true => pass.run_unchanged()?,
            false => pass.run(&action, &|| {}, UNWATCHED)?,
        };
        return Ok(Compiled { includes: listed(&result)?, result, is_hit: false, key: None });
    };
    action.extend(dump.options());
    let (last_size, looked_up, hit) = Default::default();
    let watcher = Watcher { pass, dump, earlier, last_size, looked_up, hit };
    let mut result = pass.run(&action, &|| watcher.reset(), &|running| watcher.check(running))?;
    if result.status.is_none()
        && let Some(hit) = watcher.hit.take()
    {
        fs::write(&pass.job.output, hit.output)?;
        result = JobResult { usage: result.usage, ..hit.result };
        return Ok(Compiled { result, is_hit: true, includes: hit.includes, key: None });
    }
    let includes = listed(&result)?;
    if result.succeeded() {
        watcher.dump.clean_output()?;
        if let Some(found) =
            watcher.dump.size().filter(|size| watcher.is_new(*size)).and_then(|size| watcher.look_up(size))
        {
            watcher.hit.replace(watcher.accept(found, &result.stderr, Some(&includes))?);
        }
    }
    let (key, hit) = (watcher.looked_up.take().and_then(|(_, key)| key), watcher.hit.take());
    if let Some(hit) = &hit {
        // The cached output replaces the new one. Bitcode that was made from shared IR can have other bits for the same
        // module, and the cached link has the old bits in its key.
        fs::write(&pass.job.output, &hit.output)?;
    }
    Ok(Compiled { result, is_hit: hit.is_some(), includes, key })
}

impl Watcher<'_> {
    fn reset(&self) {
        self.dump.clear();
        self.last_size.set(0);
        self.looked_up.replace(None);
        self.hit.replace(None);
    }

    /// Ends the compile if its IR is complete and in the cache. A pass with no earlier results is unlikely to hit,
    /// so it is neither watched closely nor held up for the lookup.
    fn check(&self, running: &mut dyn RunningJob) -> Result<ControlFlow<()>, Stop> {
        if !self.earlier.is_empty() && self.looked_up.borrow().is_none() {
            running.call_again_soon();
        }
        let is_final = |size: &u64| self.last_size.replace(*size) == *size || self.dump.is_closed_at(*size);
        let size = self.dump.size().filter(|size| is_final(size) && self.is_new(*size));
        if size.is_some() && !self.earlier.is_empty() {
            running.pause();
        }
        if let Some(found) = size.and_then(|size| self.look_up(size)) {
            running.pause();
            self.hit.replace(self.accept(found, running.stderr(), None)?);
        }
        Ok(if self.hit.borrow().is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    }

    /// Whether the IR has not been looked up at this size yet.
    fn is_new(&self, size: u64) -> bool {
        self.looked_up.borrow().as_ref().is_none_or(|(earlier_size, _)| *earlier_size != size)
    }

    fn look_up(&self, size: u64) -> Option<(IrKey, IrEntry)> {
        let key = self.dump.key(size);
        self.looked_up.replace(Some((size, key.clone())));
        let (entry, _) = self.pass.context.storage.get(&key.as_ref()?.digest)?;
        Some((key?, entry))
    }

    /// Checks what the IR does not show. `listed` is the compile's own list of inputs, which it writes last.
    fn accept(
        &self,
        (key, entry): (IrKey, IrEntry),
        stderr: &[u8],
        listed: Option<&[OsString]>,
    ) -> Result<Option<Hit>, Stop> {
        let pass = self.pass;
        let Some(reused) =
            pass.context.reuse(pass.job, &entry.result, &pass.context.stamps(key.checksums.clone()))
        else {
            return Ok(None);
        };
        // The key leaves out the search directories, so the two locations need not correspond.
        let relocation = Relocation::new(&entry.location, &pass.keys.location, &[]).ok();
        let moved = relocation.and_then(|relocation| relocation.diagnostics(&reused.result.stderr).ok());
        let Some(stderr) =
            replay::whole(stderr, moved.as_ref().unwrap_or(&reused.result.stderr), entry.quoted)
        else {
            return Ok(None);
        };
        let includes = match listed.or_else(|| self.earlier_includes()) {
            Some(includes) => includes.to_vec(),
            None => pass.list_includes(true)?,
        };
        let is_replayed = diagnostics::messages(&stderr).iter().any(Message::is_from_back_end);
        let state = (pass.read(&includes))
            .filter(|includes| !is_replayed || includes.contain_positions_of(&stderr, &pass.context.hasher))
            .map(|includes| warning_state::digest(pass, &includes, &key));
        let is_hit = state.transpose()?.flatten() == Some(entry.warning_state);
        Ok(is_hit.then_some(Hit {
            output: reused.output,
            result: JobResult { stderr, ..reused.result },
            includes,
        }))
    }

    /// The list of headers of an earlier compile that had the same directives and found the same files. That saves a
    /// run of the preprocessor after most edits.
    fn earlier_includes(&self) -> Option<&[OsString]> {
        let (pass, trace) = (self.pass, self.pass.trace());
        self.earlier.chunk_by(|one, next| one.includes == next.includes).find_map(|alike| {
            let directives = pass.read(&alike[0].includes)?.directives(&trace);
            let mut manifests = alike
                .iter()
                .filter(|entry| entry.directives == directives)
                .filter_map(|entry| entry.manifest.clone());
            manifests
                .any(|mut manifest| manifest.check_searches(&pass.context.hasher).is_ok())
                .then_some(&alike[0].includes[..])
        })
    }
}
