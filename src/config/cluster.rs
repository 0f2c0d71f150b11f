//! The `[cluster]` section of the config.

use std::{collections::BTreeMap, time::Duration};

/// A field is `None` or empty when its key is not set.
#[derive(Clone, Default)]
pub struct ClusterSettings {
    pub url: Option<String>,
    pub token: Option<String>,
    pub instance: String,
    pub platform: BTreeMap<String, String>,
    pub jobs: Option<u64>,
    pub local_jobs: Option<u64>,
    /// The timeout is in seconds.
    pub timeout: Option<u64>,
}

impl ClusterSettings {
    /// How many jobs of one compile may be sent to the cluster at once.
    pub fn width(&self) -> usize {
        self.jobs.unwrap_or(32).clamp(1, 1024) as usize
    }

    /// How long the cluster may take over one job.
    pub fn job_timeout(&self) -> Duration {
        Duration::from_secs(self.timeout.unwrap_or(3600).clamp(1, u32::MAX.into()))
    }
}
