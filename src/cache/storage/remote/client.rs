//! The requests to the store, and who gets to see their credentials.

use std::{
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use ureq::{
    Agent, Body, RequestBuilder,
    http::{HeaderValue, Response, Uri, header},
    tls::{RootCerts, TlsConfig},
};

use super::{fault::Fault, proxy, s3::S3};
use crate::{
    cache::{
        key::{self, Digest},
        storage::entry,
    },
    config::CacheSettings,
    server::url,
    sys::host::Host,
};

const DEFAULT_TIMEOUT: u64 = 10;
/// A compile makes dozens of requests. Together they may take this many times the timeout of one.
const PATIENCE: u32 = 3;
/// An upload above this size asks for the server's consent first. A server that refuses it may otherwise hang up while
/// it is being sent, and so hide its reason.
const ASK_BEFORE_SENDING: usize = 1 << 20;
const MAX_ERROR_PAGE: u64 = 64 << 10;

pub struct Client {
    agent: Agent,
    /// The HTTP client turns a user and password in this URL into a header, unless there is a token.
    base: String,
    s3: Option<S3>,
    token: Option<HeaderValue>,
    proxy_variable: Option<&'static str>,
    timeout: Duration,
    waited: Mutex<Duration>,
    /// Whether credentials cross a network unencrypted.
    pub exposes_credentials: bool,
}

impl Client {
    pub fn new(store: &Uri, settings: &CacheSettings, host: &Host) -> Result<Self, Fault> {
        let s3 = url::is_s3_store(store).then(|| S3::new(store, host)).transpose()?;
        let store = &s3.as_ref().map_or_else(|| Ok(store.clone()), S3::server)?;
        let token =
            settings.remote_token.as_deref().map(str::trim).filter(|token| !token.is_empty() && s3.is_none());
        let token = token.map(bearer).transpose()?;
        let (proxy_variable, proxy) = proxy::choose(store, host)?.unzip();
        let are_credentials_plain = !url::is_encrypted(store)
            && (token.is_some()
                || url::userinfo(store).is_some()
                || s3.as_ref().is_some_and(S3::sends_token));
        // A tunnel would not help, since the proxy can read what passes through it.
        if let Some(variable) = proxy_variable.filter(|_| are_credentials_plain) {
            return Err(Fault::ProxyWouldSeeCredentials(variable));
        }
        let timeout =
            Duration::from_secs(settings.remote_timeout.unwrap_or(DEFAULT_TIMEOUT).min(u32::MAX.into()));
        let config = Agent::config_builder()
            .proxy(proxy)
            .timeout_global(Some(timeout))
            .http_status_as_error(false)
            // The credentials are for the configured server alone.
            .max_redirects(0)
            .tls_config(tls())
            .user_agent(concat!("rocwrap/", env!("CARGO_PKG_VERSION")));
        Ok(Self {
            agent: config.build().into(),
            base: store.to_string().trim_end_matches('/').to_owned(),
            s3,
            token,
            proxy_variable,
            timeout,
            waited: Mutex::default(),
            exposes_credentials: are_credentials_plain && !url::is_loopback(store),
        })
    }

    pub fn get(&self, key: &Digest) -> Result<Option<Vec<u8>>, Fault> {
        self.timed(|| {
            let mut response = self.authorized(self.agent.get(self.address(key, false))).call()?;
            let size = response.body().content_length();
            match response.status().as_u16() {
                200 => Ok(Some(entry::read(response.body_mut().as_reader(), size)?)),
                404 | 410 => {
                    drain(response);
                    Ok(None)
                }
                status => Err(ureq::Error::StatusCode(status)),
            }
        })
    }

    pub fn put(&self, key: &Digest, entry: &[u8]) -> Result<(), Fault> {
        self.timed(|| {
            let mut request = self.authorized(self.agent.put(self.address(key, true)));
            if entry.len() > ASK_BEFORE_SENDING {
                request = request.header(header::EXPECT, "100-continue");
            }
            let response = request.send(entry)?;
            let status = response.status();
            drain(response);
            if status.is_success() { Ok(()) } else { Err(ureq::Error::StatusCode(status.as_u16())) }
        })
    }

    /// Makes a request, unless the server has been too slow over the earlier ones.
    fn timed<T>(&self, request: impl FnOnce() -> Result<T, ureq::Error>) -> Result<T, Fault> {
        if *self.waited.lock().unwrap() / PATIENCE > self.timeout {
            return Err(Fault::TimedOut);
        }
        let start = Instant::now();
        let answer = request();
        *self.waited.lock().unwrap() += start.elapsed();
        answer.map_err(|error| Fault::of(&error, self.proxy_variable))
    }

    fn address(&self, key: &Digest, is_upload: bool) -> String {
        let name = key::hex(key);
        self.s3.as_ref().map_or_else(|| format!("{}/{name}", self.base), |s3| s3.signed_url(&name, is_upload))
    }

    fn authorized<B>(&self, request: RequestBuilder<B>) -> RequestBuilder<B> {
        match &self.token {
            Some(token) => request.header(header::AUTHORIZATION, token),
            None => request,
        }
    }
}

fn bearer(token: &str) -> Result<HeaderValue, Fault> {
    HeaderValue::try_from(format!("Bearer {token}")).map_err(|_| Fault::BadToken)
}

/// A connection is used again only once its response has been read.
fn drain(mut response: Response<Body>) {
    _ = response.body_mut().with_config().limit(MAX_ERROR_PAGE).read_to_vec();
}

fn tls() -> TlsConfig {
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    TlsConfig::builder()
        .unversioned_rustls_crypto_provider(provider)
        .root_certs(RootCerts::PlatformVerifier)
        .build()
}
