//! A shared store behind plain HTTP GET and PUT.

use std::{
    sync::Mutex,
    time::{Duration, Instant},
};

use once_cell::sync::OnceCell;
use ureq::{
    Agent, RequestBuilder,
    tls::{RootCerts, TlsConfig},
};

use super::entry;
use crate::{
    cache::key::{self, Digest},
    config::CacheSettings,
};

const DEFAULT_TIMEOUT: u64 = 10;
/// A compile makes dozens of requests. All together they get this many timeouts.
const PATIENCE: u32 = 3;

pub struct Remote<'a> {
    url: &'a str,
    token: Option<&'a str>,
    timeout: Duration,
    waited: Mutex<Duration>,
    agent: OnceCell<Agent>,
}

/// It holds no text from the client library, which could repeat a password from the URL.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    Status(u16),
    TimedOut,
    Unreachable,
}

impl From<ureq::Error> for Fault {
    fn from(error: ureq::Error) -> Self {
        match error {
            ureq::Error::Timeout(_) => Self::TimedOut,
            _ => Self::Unreachable,
        }
    }
}

impl<'a> Remote<'a> {
    pub fn new(settings: &'a CacheSettings) -> Option<Self> {
        Some(Self {
            url: settings.remote_url.as_deref()?.trim_end_matches('/'),
            token: settings.remote_token.as_deref().map(str::trim),
            timeout: Duration::from_secs(
                settings.remote_timeout.unwrap_or(DEFAULT_TIMEOUT).min(u32::MAX.into()),
            ),
            waited: Mutex::default(),
            agent: OnceCell::new(),
        })
    }

    /// Makes a request, unless the server has been too slow over the earlier ones.
    pub fn ask<T>(&self, request: impl FnOnce(&Self) -> Result<T, Fault>) -> Result<T, Fault> {
        if *self.waited.lock().unwrap() / PATIENCE > self.timeout {
            return Err(Fault::TimedOut);
        }
        let start = Instant::now();
        let answer = request(self);
        *self.waited.lock().unwrap() += start.elapsed();
        answer
    }

    pub fn get(&self, key: &Digest) -> Result<Option<Vec<u8>>, Fault> {
        let mut response = self.authorized(self.agent().get(self.address(key))).call()?;
        match response.status().as_u16() {
            200 => Ok(Some(response.body_mut().with_config().limit(entry::MAX_SIZE).read_to_vec()?)),
            404 => {
                // A connection is used again only once its body has been read.
                let _ = response.body_mut().read_to_vec();
                Ok(None)
            }
            status => Err(Fault::Status(status)),
        }
    }

    pub fn put(&self, key: &Digest, entry: &[u8]) -> Result<(), Fault> {
        let status = self.authorized(self.agent().put(self.address(key))).send(entry)?.status();
        if status.is_success() { Ok(()) } else { Err(Fault::Status(status.as_u16())) }
    }

    /// Tells this server from others, without its address being written anywhere.
    pub fn name(&self) -> Digest {
        key::Key::new("server").bytes(self.url).finish()
    }

    fn address(&self, key: &Digest) -> String {
        format!("{}/{}", self.url, key::hex(key))
    }

    fn authorized<Body>(&self, request: RequestBuilder<Body>) -> RequestBuilder<Body> {
        match self.token {
            Some(token) => request.header("Authorization", format!("Bearer {token}")),
            None => request,
        }
    }

    fn agent(&self) -> &Agent {
        self.agent.get_or_init(|| {
            // aws-lc has a constructor and more data to relocate, which every compiler call would pay for.
            #[allow(deprecated, reason = "ring has no post-quantum key exchange")]
            let provider = std::sync::Arc::new(rustls::crypto::ring::default_provider());
            let tls = TlsConfig::builder()
                .unversioned_rustls_crypto_provider(provider)
                .root_certs(RootCerts::PlatformVerifier)
                .build();
            Agent::config_builder()
                .timeout_global(Some(self.timeout))
                .http_status_as_error(false)
                // The token is for the configured server alone.
                .max_redirects(0)
                .tls_config(tls)
                .user_agent(concat!("rocwrap/", env!("CARGO_PKG_VERSION")))
                .build()
                .into()
        })
    }
}
