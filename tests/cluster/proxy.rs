//! A server that passes requests on to the real one, and misbehaves as a test asks. It also offers compression and a
//! small limit for batches, which BuildBox does not, and checks that the client keeps to the protocol.

use std::{
    pin::Pin,
    sync::{Arc, Mutex},
    time::Duration,
};

use bazel_remote_apis::{
    build::bazel::remote::execution::v2::{self as api, execution_stage::Value as Stage},
    google::{
        bytestream, longrunning,
        protobuf::{Any, Empty},
    },
};
use futures_util::{Stream, StreamExt, stream};
use prost::Message;
use tonic::{
    Code, Request, Response, Status, Streaming,
    transport::{Channel, Endpoint, Server, server::TcpIncoming},
};

use crate::server::Cluster;

pub const INSTANCE: &str = "main";
const MAX_BATCH: usize = 100_000;

type Answer<T> = Result<Response<T>, Status>;
type Parts<T> = Pin<Box<dyn Stream<Item = Result<T, Status>> + Send>>;

#[derive(Clone, Copy, Default)]
pub enum Mischief {
    #[default]
    None,
    Refuse(Code),
    /// Refuses the first execution for a missing blob.
    EvictInput,
    EvictOutput,
    /// The stream of an execution breaks after its first update.
    HangUp,
    /// Keeps every action at this stage for ever.
    Stall(Stage),
    /// Says nothing for five seconds after the first update, as BuildBox does during a long job.
    Silence,
    /// Holds back for a second each output that has a warning.
    DelayWarnings,
    DamageOutput,
    EndlessOutput,
    /// Changes each result on its way back.
    Edit(fn(&mut api::ActionResult)),
}

#[derive(Default)]
pub struct Record {
    pub mischief: Mischief,
    /// The name of each request that tests count.
    pub calls: Vec<&'static str>,
    pub uploaded: Vec<String>,
    /// The digest of each action that the client has asked for.
    pub executed: Vec<String>,
    has_struck: bool,
    /// The last update of each operation whose stream was broken.
    held: Vec<longrunning::Operation>,
}

#[derive(Clone)]
pub struct Proxy {
    real: Channel,
    pub record: Arc<Mutex<Record>>,
}

impl Proxy {
    /// Listens on loopback, and points the project there.
    pub fn before(cluster: &mut Cluster) -> Self {
        let runtime = Box::leak(Box::new(tokio::runtime::Runtime::new().unwrap()));
        let _inside = runtime.enter();
        let real = Endpoint::from_shared(format!("unix:{}", cluster.path("socket").display()))
            .unwrap()
            .connect_lazy();
        let proxy = Self { real, record: Arc::default() };
        let incoming = TcpIncoming::bind("127.0.0.1:0".parse().unwrap()).unwrap().with_nodelay(Some(true));
        cluster.set("ROCWRAP_CLUSTER_URL", format!("grpc://{}", incoming.local_addr().unwrap()));
        cluster.set("ROCWRAP_CLUSTER_INSTANCE", INSTANCE);
        let server = Server::builder()
            .add_service(api::capabilities_server::CapabilitiesServer::new(proxy.clone()))
            .add_service(api::content_addressable_storage_server::ContentAddressableStorageServer::new(
                proxy.clone(),
            ))
            .add_service(api::execution_server::ExecutionServer::new(proxy.clone()))
            .add_service(bytestream::byte_stream_server::ByteStreamServer::new(proxy.clone()))
            .add_service(longrunning::operations_server::OperationsServer::new(proxy.clone()));
        runtime.spawn(server.serve_with_incoming(incoming));
        proxy
    }

    pub fn set(&self, mischief: Mischief) {
        let mut record = self.record.lock().unwrap();
        (record.mischief, record.calls, record.has_struck) = (mischief, Vec::new(), false);
    }

    pub fn count(&self, call: &str) -> usize {
        self.record.lock().unwrap().calls.iter().filter(|it| **it == call).count()
    }

    fn note(&self, call: &'static str) -> Mischief {
        let mut record = self.record.lock().unwrap();
        record.calls.push(call);
        record.mischief
    }

    /// Whether this has not been asked since the mischief was set.
    fn is_first(&self) -> bool {
        !std::mem::replace(&mut self.record.lock().unwrap().has_struck, true)
    }

    fn store(&self) -> api::content_addressable_storage_client::ContentAddressableStorageClient<Channel> {
        api::content_addressable_storage_client::ContentAddressableStorageClient::new(self.real.clone())
    }

    fn streams(&self) -> bytestream::byte_stream_client::ByteStreamClient<Channel> {
        bytestream::byte_stream_client::ByteStreamClient::new(self.real.clone())
    }
}

fn require(holds: bool, what: &str) -> Result<(), Status> {
    holds.then_some(()).ok_or_else(|| Status::invalid_argument(what))
}

/// The real server has no instance name.
fn take_instance(name: &mut String) -> Result<(), Status> {
    require(std::mem::take(name) == INSTANCE, "no such instance")
}

fn real_resource(name: &str) -> Result<String, Status> {
    require(name.starts_with(INSTANCE) && name.contains("/compressed-blobs/zstd/"), "a wrong resource name")?;
    Ok(name[INSTANCE.len() + 1..].replace("compressed-blobs/zstd", "blobs"))
}

fn parts<T: Send + 'static>(
    items: impl IntoIterator<Item = Result<T, Status>, IntoIter: Send + 'static>,
) -> Answer<Parts<T>> {
    Ok(Response::new(stream::iter(items).boxed()))
}

/// Implements a service, of which the client must not use the methods after `unused`.
macro_rules! service {
    ($trait:path { $($item:tt)* } unused { $($name:ident($request:ty) -> $response:ty;)* }) => {
        #[tonic::async_trait]
        impl $trait for Proxy {
            $($item)*
            $(async fn $name(&self, _: Request<$request>) -> Answer<$response> {
                Err(Status::unimplemented(stringify!($name)))
            })*
        }
    };
}

service! { api::capabilities_server::Capabilities {
    async fn get_capabilities(&self, mut request: Request<api::GetCapabilitiesRequest>) -> Answer<api::ServerCapabilities> {
        self.note("capabilities");
        take_instance(&mut request.get_mut().instance_name)?;
        let mut client = api::capabilities_client::CapabilitiesClient::new(self.real.clone());
        let mut offer = client.get_capabilities(request.into_inner()).await?.into_inner();
        let (store, zstd) = (offer.cache_capabilities.as_mut().unwrap(), api::compressor::Value::Zstd as i32);
        (store.supported_compressors, store.supported_batch_update_compressors) = (vec![zstd], vec![zstd]);
        store.max_batch_total_size_bytes = MAX_BATCH as i64;
        Ok(Response::new(offer))
    }
} unused {} }

service! { api::content_addressable_storage_server::ContentAddressableStorage {
    type GetTreeStream = Parts<api::GetTreeResponse>;
    type GetChunkMappingStream = Parts<api::GetChunkMappingResponse>;

    async fn find_missing_blobs(&self, mut request: Request<api::FindMissingBlobsRequest>) -> Answer<api::FindMissingBlobsResponse> {
        self.note("find");
        take_instance(&mut request.get_mut().instance_name)?;
        self.store().find_missing_blobs(request.into_inner()).await
    }

    async fn batch_update_blobs(&self, request: Request<api::BatchUpdateBlobsRequest>) -> Answer<api::BatchUpdateBlobsResponse> {
        let mut request = request.into_inner();
        require(request.encoded_len() <= MAX_BATCH, "too large a batch")?;
        take_instance(&mut request.instance_name)?;
        for blob in &mut request.requests {
            (blob.data, blob.compressor) = (zstd::decode_all(&blob.data[..])?, 0);
        }
        self.store().batch_update_blobs(request).await
    }
} unused {
    batch_read_blobs(api::BatchReadBlobsRequest) -> api::BatchReadBlobsResponse;
    get_tree(api::GetTreeRequest) -> Self::GetTreeStream;
    split_blob(api::SplitBlobRequest) -> api::SplitBlobResponse;
    splice_blob(api::SpliceBlobRequest) -> api::SpliceBlobResponse;
    get_chunk_mapping(api::GetChunkMappingRequest) -> Self::GetChunkMappingStream;
    register_chunk_mapping(Streaming<api::RegisterChunkMappingRequest>) -> api::RegisterChunkMappingResponse;
} }

service! { bytestream::byte_stream_server::ByteStream {
    type ReadStream = Parts<bytestream::ReadResponse>;

    async fn read(&self, request: Request<bytestream::ReadRequest>) -> Answer<Self::ReadStream> {
        let mischief = self.note("read");
        let request = bytestream::ReadRequest { resource_name: real_resource(&request.get_ref().resource_name)?, ..Default::default() };
        let (mut real, mut content) = (self.streams().read(request).await?.into_inner(), Vec::new());
        while let Some(part) = real.message().await? {
            content.extend(part.data);
        }
        match mischief {
            Mischief::EvictOutput if self.is_first() => return Err(Status::not_found("evicted")),
            Mischief::DelayWarnings if memchr::memmem::find(&content, b"warning: ").is_some() => {
                tokio::time::sleep(Duration::from_secs(1)).await
            }
            Mischief::DamageOutput => content[0] ^= 1,
            _ => {}
        }
        let part = Ok(bytestream::ReadResponse { data: zstd::encode_all(&content[..], 1)? });
        parts(std::iter::repeat_n(part, if matches!(mischief, Mischief::EndlessOutput) { usize::MAX } else { 1 }))
    }

    async fn write(&self, mut request: Request<Streaming<bytestream::WriteRequest>>) -> Answer<bytestream::WriteResponse> {
        let (mut name, mut packed, mut is_finished) = (String::new(), Vec::new(), false);
        while let Some(part) = request.get_mut().message().await? {
            require(part.write_offset == packed.len() as i64 && !is_finished, "a wrong offset")?;
            (name, is_finished) = (name + &part.resource_name, part.finish_write);
            packed.extend(part.data);
        }
        require(is_finished, "an unfinished write")?;
        let (resource_name, content) = (real_resource(&name)?, zstd::decode_all(&packed[..])?);
        self.record.lock().unwrap().uploaded.extend(name.rsplit('/').nth(1).map(str::to_owned));
        let part = |(index, data): (usize, &[u8])| bytestream::WriteRequest {
            resource_name: resource_name.clone(),
            write_offset: (index << 20) as i64,
            finish_write: (index << 20) + data.len() == content.len(),
            data: data.into(),
        };
        self.streams().write(stream::iter(content.chunks(1 << 20).enumerate().map(part).collect::<Vec<_>>())).await
    }
} unused {
    query_write_status(bytestream::QueryWriteStatusRequest) -> bytestream::QueryWriteStatusResponse;
} }

fn at_stage(stage: Stage) -> longrunning::Operation {
    let value = api::ExecuteOperationMetadata { stage: stage as i32, ..Default::default() }.encode_to_vec();
    longrunning::Operation {
        name: "stalled".into(),
        metadata: Some(Any { value, ..Default::default() }),
        ..Default::default()
    }
}

fn stalled(stage: Stage) -> Answer<Parts<longrunning::Operation>> {
    Ok(Response::new(stream::iter([Ok(at_stage(stage))]).chain(stream::pending()).boxed()))
}

service! { api::execution_server::Execution {
    type ExecuteStream = Parts<longrunning::Operation>;
    type WaitExecutionStream = Parts<longrunning::Operation>;

    async fn execute(&self, mut request: Request<api::ExecuteRequest>) -> Answer<Self::ExecuteStream> {
        let mischief = self.note("execute");
        take_instance(&mut request.get_mut().instance_name)?;
        self.record.lock().unwrap().executed.push(request.get_ref().action_digest.clone().unwrap().hash);
        match mischief {
            Mischief::Refuse(code) => return Err(Status::new(code, "the server's own s3cret")),
            Mischief::EvictInput if self.is_first() => return Err(Status::failed_precondition("evicted")),
            Mischief::Stall(stage) => return stalled(stage),
            _ => {}
        }
        let mut client = api::execution_client::ExecutionClient::new(self.real.clone());
        let updates: Vec<_> = client.execute(request.into_inner()).await?.into_inner().collect().await;
        let mut last = updates.last().unwrap().clone()?;
        if let (Mischief::Edit(edit), Some(longrunning::operation::Result::Response(any))) = (mischief, &mut last.result) {
            let mut response = api::ExecuteResponse::decode(&any.value[..]).unwrap();
            edit(response.result.as_mut().unwrap());
            any.value = response.encode_to_vec();
        }
        if matches!(mischief, Mischief::Silence) {
            let late = stream::once(tokio::time::sleep(Duration::from_secs(5))).map(move |()| Ok(last.clone()));
            return Ok(Response::new(stream::iter([Ok(at_stage(Stage::Executing))]).chain(late).boxed()));
        }
        if !matches!(mischief, Mischief::HangUp) {
            return parts([Ok(last)]);
        }
        let first = longrunning::Operation { name: last.name.clone(), ..at_stage(Stage::Executing) };
        self.record.lock().unwrap().held.push(last);
        parts([Ok(first), Err(Status::unavailable("going away"))])
    }

    async fn wait_execution(&self, request: Request<api::WaitExecutionRequest>) -> Answer<Self::WaitExecutionStream> {
        self.note("wait");
        let held = self.record.lock().unwrap().held.iter().find(|it| it.name == request.get_ref().name).cloned();
        parts([held.ok_or(Status::not_found("no such operation"))])
    }
} unused {} }

service! { longrunning::operations_server::Operations {
    async fn cancel_operation(&self, _: Request<longrunning::CancelOperationRequest>) -> Answer<Empty> {
        self.note("cancel");
        Ok(Response::new(Empty::default()))
    }
} unused {
    list_operations(longrunning::ListOperationsRequest) -> longrunning::ListOperationsResponse;
    get_operation(longrunning::GetOperationRequest) -> longrunning::Operation;
    delete_operation(longrunning::DeleteOperationRequest) -> Empty;
    wait_operation(longrunning::WaitOperationRequest) -> longrunning::Operation;
} }
