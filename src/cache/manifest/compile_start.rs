//! The start of a compile, after which no input may change if the result is to be stored.
//!
//! A file's ctime tells whether it has changed since then, but only by the clock of its own file system. That of a
//! network file system may be behind this machine's, and would date an edit during the compile before its start.

use std::path::{Path, PathBuf};

use crate::{
    jobs::Compile,
    sys::file_stat::{FileStat, Moment},
};

pub struct CompileStart {
    pub moment: Moment,
    /// The stats at the start of those known inputs whose file system's clock has not been read.
    early_stats: Vec<(PathBuf, FileStat)>,
}

impl CompileStart {
    /// For jobs that read no source, or whose results are not stored.
    pub fn by_this_machine() -> Self {
        Self { moment: Moment::now(), early_stats: Vec::new() }
    }

    /// Reads the clock beside `output` only, since a build's sandbox may forbid writing anywhere else. The inputs that
    /// are known before the compile are the source and the headers that the unit's ID covers.
    pub fn new(compile: &Compile, output: &Path) -> Self {
        let moment = Moment::now_in(&compile.host.cwd.join(output.parent().unwrap_or(output)));
        let sources = compile.invocation.inputs.iter().map(|input| Path::new(&input.path));
        let headers = compile.plan.unit_id.iter().flat_map(|id| id.files.keys()).map(PathBuf::as_path);
        let early_stat = |path: &Path| {
            let stat = FileStat::of(path).filter(|stat| moment.by_clock_of(stat).is_none())?;
            Some((path.to_owned(), stat))
        };
        Self { moment, early_stats: sources.chain(headers).filter_map(early_stat).collect() }
    }

    /// Whether those inputs still have the stats that they had at the start. No clock has a part in this.
    pub fn known_inputs_are_untouched(&self) -> bool {
        self.early_stats.iter().all(|(path, stat)| FileStat::of(path) == Some(*stat))
    }
}
