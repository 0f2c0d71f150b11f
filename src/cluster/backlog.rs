//! Whether jobs have lately had to wait for a worker. BuildBox tells that only afterwards, so the news is left for later
//! compiles, in the time stamp of a file.

use std::{
    fs::File,
    time::{Duration, SystemTime},
};

use crate::sys::{host::Host, state_dir};

const FILE: &str = "cluster-backlog";
const HOLDS_FOR: Duration = Duration::from_secs(60);

pub struct Backlog(Option<File>);

impl Backlog {
    pub fn open(host: &Host) -> Self {
        Self(state_dir::file_in(state_dir::SHARED_WITH_SANDBOXES, FILE, host))
    }

    pub fn note(&self) {
        self.0.iter().for_each(|file| _ = file.set_len(1).and(file.set_modified(SystemTime::now())));
    }

    /// A file that has only just been made is empty.
    pub fn is_recent(&self) -> bool {
        let noted = self.0.as_ref().and_then(|file| file.metadata().ok()).filter(|file| file.len() > 0);
        noted.and_then(|file| file.modified().ok()?.elapsed().ok()).is_some_and(|age| age < HOLDS_FOR)
    }
}
