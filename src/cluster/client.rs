//! The connection to the server, and what the server offers.

use std::{pin::pin, time::Duration};

use prost::Message;
use tonic::{
    Request, Status,
    metadata::{Ascii, MetadataValue},
    service::{Interceptor, interceptor::InterceptedService},
    transport::{Channel, ClientTlsConfig, Endpoint},
};

use super::{
    api::{
        GetCapabilitiesRequest, RequestMetadata, ServerCapabilities, ToolDetails,
        capabilities_client::CapabilitiesClient, compressor, digest_function,
    },
    fault::Fault,
};
use crate::{config::ClusterSettings, server::url};

/// How long the server may be silent over a request that needs no worker.
const PATIENCE: Duration = Duration::from_secs(20);
const LEAST_PATIENCE: Duration = Duration::from_secs(2);
const CONNECT_WITHIN: Duration = Duration::from_secs(5);
/// gRPC takes messages of up to 4 MiB by default, and a batch of this size stays well below that.
const MAX_BATCH: u64 = 3 << 20;

pub type Connection = InterceptedService<Channel, Headers>;

pub struct Client {
    connection: Connection,
    pub instance: String,
    pub patience: Duration,
    pub max_batch: u64,
    pub compresses_streams: bool,
    pub compresses_batches: bool,
}

#[derive(Clone)]
pub struct Headers {
    token: Option<MetadataValue<Ascii>>,
}

impl Client {
    pub async fn connect(settings: &ClusterSettings) -> Result<Self, Fault> {
        let token = settings.token.as_deref().map(str::trim).filter(|token| !token.is_empty());
        let endpoint = endpoint(settings.url.as_deref().unwrap_or_default(), token.is_some())?;
        let token =
            token.map(|token| format!("Bearer {token}").parse().or(Err(Fault::BadToken))).transpose()?;
        let channel = endpoint.connect_timeout(CONNECT_WITHIN).http2_adaptive_window(true).connect_lazy();
        let mut client = Self {
            connection: InterceptedService::new(channel, Headers { token }),
            instance: settings.instance.clone(),
            patience: (settings.job_timeout() / 4).clamp(LEAST_PATIENCE, PATIENCE),
            max_batch: MAX_BATCH,
            compresses_streams: false,
            compresses_batches: false,
        };
        client.accept(client.capabilities().await?)?;
        Ok(client)
    }

    pub fn connection(&self) -> Connection {
        self.connection.clone()
    }

    /// Waits for one answer, or for one part of a stream.
    pub async fn timed<T>(&self, answer: impl Future<Output = Result<T, Status>>) -> Result<T, Fault> {
        Ok(tokio::time::timeout(self.patience, answer).await.or(Err(Fault::TimedOut))??)
    }

    /// Waits for an answer that depends on a worker, for as long as the server answers other requests.
    pub async fn while_alive<T>(&self, answer: impl Future<Output = Result<T, Status>>) -> Result<T, Fault> {
        let mut answer = pin!(answer);
        loop {
            match tokio::time::timeout(self.patience, &mut answer).await {
                Ok(answer) => return Ok(answer?),
                Err(_) => self.capabilities().await?,
            };
        }
    }

    async fn capabilities(&self) -> Result<ServerCapabilities, Fault> {
        let request = GetCapabilitiesRequest { instance_name: self.instance.clone() };
        Ok(self
            .timed(CapabilitiesClient::new(self.connection()).get_capabilities(request))
            .await?
            .into_inner())
    }

    fn accept(&mut self, offer: ServerCapabilities) -> Result<(), Fault> {
        let (sha256, zstd) = (digest_function::Value::Sha256 as i32, compressor::Value::Zstd as i32);
        offer.execution_capabilities.filter(|it| it.exec_enabled).ok_or(Fault::Lacks("execution"))?;
        let store = offer.cache_capabilities.filter(|it| it.digest_functions.contains(&sha256));
        let store = store.ok_or(Fault::Lacks("SHA-256"))?;
        let is_too_old = offer.high_api_version.is_some_and(|it| (it.major, it.minor) < (2, 1));
        if is_too_old || offer.low_api_version.is_some_and(|it| it.major > 2) {
            return Err(Fault::Lacks("version 2.1 of the protocol"));
        }
        if store.max_batch_total_size_bytes > 0 {
            self.max_batch = MAX_BATCH.min(store.max_batch_total_size_bytes as u64);
        }
        self.compresses_streams = store.supported_compressors.contains(&zstd);
        self.compresses_batches = store.supported_batch_update_compressors.contains(&zstd);
        Ok(())
    }
}

fn endpoint(text: &str, has_token: bool) -> Result<Endpoint, Fault> {
    if text.starts_with("unix:") {
        return Endpoint::from_shared(text.to_owned()).or(Err(Fault::BadUrl));
    }
    let address =
        url::parse(text).filter(|it| url::userinfo(it).is_none() && it.path() == "/" && it.query().is_none());
    let address = address.ok_or(Fault::BadUrl)?;
    let with_scheme = |scheme| Endpoint::from_shared(format!("{scheme}://{}", address.authority()?)).ok();
    match address.scheme_str().map(str::to_ascii_lowercase).as_deref() {
        Some("grpc") if has_token && !url::is_loopback(&address) => Err(Fault::ClearText),
        Some("grpc") => with_scheme("http").ok_or(Fault::BadUrl),
        Some("grpcs") => {
            let tls = ClientTlsConfig::new().with_native_roots();
            with_scheme("https").ok_or(Fault::BadUrl)?.tls_config(tls).or(Err(Fault::Certificate))
        }
        _ => Err(Fault::BadUrl),
    }
}

/// The name of the cluster in messages. It has no part of a password.
pub fn title(text: &str) -> String {
    match url::parse(text) {
        _ if text.starts_with("unix:") => format!("the cluster at {text}"),
        Some(address) => format!("the cluster at {}", url::origin(&address)),
        None => "the cluster".to_owned(),
    }
}

impl Interceptor for Headers {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        let tool =
            ToolDetails { tool_name: "rocwrap".into(), tool_version: env!("CARGO_PKG_VERSION").into() };
        let sender = RequestMetadata { tool_details: Some(tool), ..Default::default() }.encode_to_vec();
        let headers = request.metadata_mut();
        headers.insert_bin(
            "build.bazel.remote.execution.v2.requestmetadata-bin",
            MetadataValue::from_bytes(&sender),
        );
        if let Some(token) = &self.token {
            headers.insert("authorization", token.clone());
        }
        Ok(request)
    }
}
