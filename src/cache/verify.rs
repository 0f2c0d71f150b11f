//! `verify`: compiles a share of the hits again, with no cache, and compares the results.

use std::fs;

use super::{command_entry::CommandEntry, counter, storage::Storage};
use crate::{
    jobs::{Compile, CompileResult, Executor, Graph, HostPass, Slots, Stop, colour},
    sys::stderr,
};

/// Whether this command is among the `share` that are verified.
pub fn is_drawn(share: f64) -> bool {
    share > 0.0 && getrandom::u32().is_ok_and(|number| f64::from(number) < share * 2f64.powi(32))
}

/// A compile of the command as clang lists it. It runs at most once, when its result is first needed.
pub struct Recompile<'a> {
    compile: &'a Compile<'a>,
    executor: &'a dyn Executor,
    slots: &'a Slots,
    storage: &'a Storage<'a>,
    /// The graph owns the scratch directory that holds the object.
    fresh: Option<(Graph, CompileResult)>,
}

impl<'a> Recompile<'a> {
    pub fn new(
        compile: &'a Compile,
        executor: &'a dyn Executor,
        slots: &'a Slots,
        storage: &'a Storage,
    ) -> Self {
        Self { compile, executor, slots, storage, fresh: None }
    }

    fn result(&mut self) -> Result<&CompileResult, Stop> {
        let fresh = match self.fresh.take() {
            Some(fresh) => fresh,
            None => {
                let graph = Graph::new(self.compile)?;
                let result = graph.run(self.executor, self.slots, HostPass::AfterGpuCode)?;
                (graph, result)
            }
        };
        Ok(&self.fresh.insert(fresh).1)
    }

    pub fn agrees_with_hit(&mut self, hit: &CommandEntry) -> Result<bool, Stop> {
        self.compare(hit.object().ok(), hit.depfile_text(), hit.stderr())
    }

    pub fn agrees_with(&mut self, cached: &CompileResult) -> Result<bool, Stop> {
        self.compare(object_of(cached)?, depfile_of(cached), &cached.stderr)
    }

    /// A failed compile has no object, so this compares the status too.
    fn compare(
        &mut self,
        object: Option<Vec<u8>>,
        depfile: Option<&[u8]>,
        stderr: &[u8],
    ) -> Result<bool, Stop> {
        let fresh = self.result()?;
        let is_same = object_of(fresh)? == object
            && depfile_of(fresh) == depfile
            && colour::strip(&fresh.stderr) == colour::strip(stderr);
        if is_same {
            self.storage.count(counter::VERIFIED);
        }
        Ok(is_same)
    }

    /// Drops every entry that the command has used, since any of them may be the wrong one, and says so.
    pub fn drop_entries(&mut self) -> Result<&CompileResult, Stop> {
        self.storage.count(counter::DIFFERED);
        let fate = if self.storage.drop_used() { "are dropped" } else { "stay, as the cache is read-only" };
        let result = self.result()?;
        stderr::say(format!(
            "verify: the cached result for {} differs from a fresh compile, so the fresh one is used; its entries {fate}",
            result.path.display()
        ));
        Ok(result)
    }
}

fn object_of(result: &CompileResult) -> Result<Option<Vec<u8>>, Stop> {
    Ok(result.object.as_ref().map(fs::read).transpose()?)
}

fn depfile_of(result: &CompileResult) -> Option<&[u8]> {
    result.depfile.as_ref().map(|(_, text)| &text[..])
}
