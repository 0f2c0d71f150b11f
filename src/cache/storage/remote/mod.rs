//! A shared store behind plain HTTP or in S3, which is left alone for a while after it has failed.

mod client;
mod fault;
mod proxy;
mod s3;

use client::Client;
use fault::Fault;
use tracing::debug;

use crate::{
    cache::{
        counter::{self, Counter},
        key::{Digest, Key},
    },
    config::CacheSettings,
    server::{CERTIFICATE_VARIABLES, FaultClass, FaultLog, url},
    sys::{host::Host, stderr},
};

/// The shared store. If a request fails or is not made, its error is the counter to raise for that.
pub struct Remote {
    client: Result<Client, Fault>,
    /// What messages call the store.
    title: String,
    is_s3: bool,
    log: FaultLog,
}

impl Remote {
    pub fn new(settings: &CacheSettings, host: &Host) -> Option<Self> {
        let text = settings.remote_url.as_deref()?;
        let url = url::parse(text).filter(|url| url::is_http_store(url) || url::is_s3_store(url));
        let is_s3 = url.as_ref().is_some_and(url::is_s3_store);
        let title = match &url {
            Some(url) => format!("the remote cache at {}", url::origin(url)),
            None => "the remote cache".to_owned(),
        };
        let variables =
            proxy::variables().copied().chain(CERTIFICATE_VARIABLES).chain(s3::variables().filter(|_| is_s3));
        // This digest covers all that a remedy may ask the user to change, so that the change ends a pause.
        let setup = Key::new("remote")
            .bytes(text)
            .words(&settings.remote_token)
            .words(settings.remote_timeout.map(|seconds| seconds.to_string()))
            .words(variables.map(|name| host.var(name).unwrap_or_default()));
        let remote = Self {
            client: url.ok_or(Fault::BadUrl).and_then(|url| Client::new(&url, settings, host)),
            title,
            is_s3,
            log: FaultLog::new(setup.finish(), settings, host),
        };
        if remote.client.as_ref().is_ok_and(|client| client.exposes_credentials) {
            remote.report(&Fault::ClearText, FaultClass::Warning);
        }
        Some(remote)
    }

    pub fn get(&self, key: &Digest) -> Result<Option<Vec<u8>>, Counter> {
        self.ask(false, |client| client.get(key))
    }

    pub fn put(&self, key: &Digest, entry: &[u8]) -> Result<(), Counter> {
        self.ask(true, |client| client.put(key, entry))
    }

    fn ask<T>(
        &self,
        is_upload: bool,
        request: impl FnOnce(&Client) -> Result<T, Fault>,
    ) -> Result<T, Counter> {
        if self.log.recent().iter().any(|class| class.pauses(is_upload)) {
            return Err(counter::REMOTE_SKIPPED);
        }
        self.client.as_ref().map_err(|fault| *fault).and_then(request).map_err(|fault| {
            debug!("cache: {} {fault}", self.title);
            if let Some(class) = fault.class(is_upload) {
                self.report(&fault, class);
            }
            if let Fault::Status(_) = fault { counter::REMOTE_REFUSED } else { counter::REMOTE_UNREACHABLE }
        })
    }

    fn report(&self, fault: &Fault, class: FaultClass) {
        if self.log.record(class) {
            let consequence = match class {
                FaultClass::Outage | FaultClass::Refusal => ", so builds go on without it",
                FaultClass::UploadRefusal => " on an upload, so builds only read from it",
                FaultClass::Warning => "",
            };
            stderr::say(format!("{} {fault}{consequence}; {}", self.title, fault.remedy(class, self.is_s3)));
        }
    }
}
