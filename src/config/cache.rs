//! The `[cache]` section of the config.

use camino::Utf8PathBuf;

/// A field is `None`, false or empty when its key is not set.
#[derive(Clone, Default)]
pub struct CacheSettings {
    pub dir: Option<Utf8PathBuf>,
    pub base_dir: Option<Utf8PathBuf>,
    /// The limit is in bytes, and zero means that there is none.
    pub max_size: Option<u64>,
    pub read_only: bool,
    pub jobs: Option<u64>,
    /// A program and its arguments.
    pub launcher: Vec<String>,
    pub remote_url: Option<String>,
    pub remote_token: Option<String>,
    pub remote_write: bool,
    /// The timeout is in seconds.
    pub remote_timeout: Option<u64>,
}

impl CacheSettings {
    pub fn size_limit(&self) -> u64 {
        match self.max_size {
            None => 10 << 30,
            Some(0) => u64::MAX,
            Some(limit) => limit,
        }
    }
}
