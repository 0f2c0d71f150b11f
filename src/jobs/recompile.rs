//! `verify`: compiles a command again, on this machine and with nothing cached or shared, to compare the results.

use std::fs;

use super::{
    colour,
    compile::Compile,
    executor::{Executor, UNWATCHED},
    graph::Graph,
    job::Job,
    options::PassOptions,
    result::CompileResult,
    slots::Slots,
    step::HostPass,
    stop::Stop,
};

/// Draws at random whether this command is verified. `share` is the chance, from 0 to 1.
pub fn is_drawn(share: f64) -> bool {
    share > 0.0 && getrandom::u32().is_ok_and(|number| f64::from(number) < share * 2f64.powi(32))
}

/// A compile of the command as clang lists it. It runs at most once, when its result is first needed.
pub struct Recompile<'a> {
    compile: &'a Compile<'a>,
    slots: Slots,
    /// The graph owns the scratch directory that holds the object.
    fresh: Option<(Graph, CompileResult)>,
}

impl<'a> Recompile<'a> {
    /// `jobs` is the setting for [`Slots`].
    pub fn new(compile: &'a Compile, jobs: Option<u64>) -> Self {
        Self { compile, slots: Slots::new(compile, jobs), fresh: None }
    }

    pub fn result(&mut self) -> Result<&CompileResult, Stop> {
        let fresh = match self.fresh.take() {
            Some(fresh) => fresh,
            None => {
                let graph = Graph::new(self.compile)?;
                let result = graph.run(&self.compile.local, &self.slots, HostPass::AfterGpuCode)?;
                (graph, result)
            }
        };
        Ok(&self.fresh.insert(fresh).1)
    }

    /// Whether the fresh compile has expanded `__DATE__` or its kin, so that another compile may rightly differ from it.
    pub fn reads_the_clock(&self) -> Result<bool, Stop> {
        // The test is that the preprocessor fails, which proves nothing for a source with errors.
        let Some((graph, _)) = self.fresh.as_ref().filter(|(_, result)| result.status.success()) else {
            return Ok(false);
        };
        for pass in graph.passes() {
            let Ok(options) = PassOptions::new(pass, graph.scratch()) else { continue };
            let args = options.args().chain(options.clock_test()).collect();
            if !self.compile.local.run(&Job { args, ..pass.clone() }, UNWATCHED)?.succeeded() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub fn agrees_with(&mut self, result: &CompileResult) -> Result<bool, Stop> {
        self.gives(object_of(result)?, depfile_of(result), &result.stderr)
    }

    /// Whether the fresh compile gives these outputs. A failed compile has no object, so this compares the status too.
    pub fn gives(
        &mut self,
        object: Option<Vec<u8>>,
        depfile: Option<&[u8]>,
        stderr: &[u8],
    ) -> Result<bool, Stop> {
        let fresh = self.result()?;
        Ok(object_of(fresh)? == object
            && depfile_of(fresh) == depfile
            && colour::strip(&fresh.stderr) == colour::strip(stderr))
    }
}

fn object_of(result: &CompileResult) -> Result<Option<Vec<u8>>, Stop> {
    Ok(result.object.as_ref().map(fs::read).transpose()?)
}

fn depfile_of(result: &CompileResult) -> Option<&[u8]> {
    result.depfile.as_ref().map(|(_, text)| &text[..])
}
