//! Sends blobs to the server's content-addressed store, and fetches them from it.

use std::{
    collections::HashMap,
    io::{Read, Write},
    pin::pin,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use futures_util::stream;
use nix::fcntl::{Flock, FlockArg};
use uuid::Uuid;

use super::{
    api::{
        BatchUpdateBlobsRequest, Digest, FindMissingBlobsRequest, batch_update_blobs_request,
        bytestream::{ReadRequest, WriteRequest, byte_stream_client::ByteStreamClient},
        compressor,
        content_addressable_storage_client::ContentAddressableStorageClient as StoreClient,
    },
    blob::{Blob, Hasher},
    client::Client,
    fault::{self, Fault},
};
use crate::sys::{host::Host, state_dir};

const DIGESTS_IN_REQUEST: usize = 10_000;
/// What a blob's digest and framing add to a batch, at most.
const BATCH_ENTRY: u64 = 128;
const CHUNK: u64 = 256 << 10;
const COMPRESSION_LEVEL: i32 = 1;
/// Compiles take turns over an upload of this size, since at the start of a build all would send the same compiler.
const TAKE_TURNS_FROM: u64 = 1 << 20;
const TURN_FILE: &str = "cluster-upload";

/// One job's use of the store.
pub struct Store<'a> {
    client: &'a Client,
    host: &'a Host,
    pub bytes_sent: Arc<AtomicU64>,
    pub bytes_received: AtomicU64,
}

impl<'a> Store<'a> {
    pub fn new(client: &'a Client, host: &'a Host) -> Self {
        Self { client, host, bytes_sent: Arc::default(), bytes_received: AtomicU64::default() }
    }

    /// Sends the blobs that the server lacks.
    pub async fn send(&self, blobs: &[Blob]) -> Result<(), Fault> {
        let mut missing = self.missing(blobs.iter().collect()).await?;
        let mut _turn = None;
        if missing.iter().map(|blob| blob.size()).sum::<u64>() >= TAKE_TURNS_FROM {
            _turn = self.wait_for_turn().await;
            missing = self.missing(missing).await?;
        }
        let (mut batch, mut batch_size) = (Vec::new(), 0);
        for blob in missing {
            let size = blob.size() + blob.size() / 128 + BATCH_ENTRY;
            if size > self.client.max_batch {
                self.send_stream(blob).await?;
                continue;
            }
            if batch_size + size > self.client.max_batch {
                self.send_batch(std::mem::take(&mut batch)).await?;
                batch_size = 0;
            }
            batch.push(blob);
            batch_size += size;
        }
        if batch.is_empty() { Ok(()) } else { self.send_batch(batch).await }
    }

    /// Writes a blob of at most `limit` bytes, and fails unless it is what its digest says. `inline` is the content, if
    /// the server has given that already.
    pub async fn fetch(
        &self,
        digest: &Digest,
        inline: &[u8],
        limit: u64,
        to: impl Write,
    ) -> Result<(), Fault> {
        let size =
            u64::try_from(digest.size_bytes).ok().filter(|size| *size <= limit).ok_or(Fault::BadAnswer)?;
        let mut hasher = Hasher::new(to, size);
        if size == 0 || !inline.is_empty() {
            hasher.write_all(inline)?;
        } else if self.client.compresses_streams {
            let mut decoder = zstd::stream::write::Decoder::new(&mut hasher)?;
            self.receive(digest, size + size / 64 + CHUNK, &mut decoder).await?;
            decoder.flush().or(Err(Fault::BadAnswer))?;
        } else {
            self.receive(digest, size, &mut hasher).await?;
        }
        if hasher.finish() == *digest { Ok(()) } else { Err(Fault::BadAnswer) }
    }

    async fn receive(&self, digest: &Digest, mut limit: u64, to: &mut impl Write) -> Result<(), Fault> {
        let request = ReadRequest { resource_name: self.resource_name("", digest), ..Default::default() };
        let mut parts = self
            .client
            .timed(ByteStreamClient::new(self.client.connection()).read(request))
            .await?
            .into_inner();
        while let Some(part) = self.client.timed(parts.message()).await? {
            limit = limit.checked_sub(part.data.len() as u64).ok_or(Fault::BadAnswer)?;
            self.bytes_received.fetch_add(part.data.len() as u64, Relaxed);
            // zstd reports damaged data as an error with no number.
            to.write_all(&part.data).map_err(|error| {
                if error.raw_os_error().is_some() { error.into() } else { Fault::BadAnswer }
            })?;
        }
        Ok(())
    }

    async fn missing<'b>(&self, blobs: Vec<&'b Blob>) -> Result<Vec<&'b Blob>, Fault> {
        // Every server has the empty blob.
        let mut unknown: HashMap<_, _> =
            blobs.into_iter().filter(|it| it.size() > 0).map(|it| (&it.digest.hash, it)).collect();
        let digests: Vec<_> = unknown.values().map(|blob| blob.digest.clone()).collect();
        let mut missing = Vec::new();
        for part in digests.chunks(DIGESTS_IN_REQUEST) {
            let instance_name = self.client.instance.clone();
            let request =
                FindMissingBlobsRequest { instance_name, blob_digests: part.into(), ..Default::default() };
            self.bytes_sent.fetch_add(prost::Message::encoded_len(&request) as u64, Relaxed);
            let answer = self
                .client
                .timed(StoreClient::new(self.client.connection()).find_missing_blobs(request))
                .await?;
            missing.extend(
                answer.into_inner().missing_blob_digests.iter().filter_map(|it| unknown.remove(&it.hash)),
            );
        }
        Ok(missing)
    }

    /// Waits until no other compile makes a large upload. It gives up after two minutes, since that compile may have
    /// been stopped.
    async fn wait_for_turn(&self) -> Option<Flock<std::fs::File>> {
        let mut file = state_dir::file_in(state_dir::SHARED_WITH_SANDBOXES, TURN_FILE, self.host)?;
        for _ in 0..3000 {
            file = match Flock::lock(file, FlockArg::LockExclusiveNonblock) {
                Err((file, nix::Error::EWOULDBLOCK)) => file,
                locked => return locked.ok(),
            };
            tokio::time::sleep(Duration::from_millis(40)).await;
        }
        None
    }

    async fn send_batch(&self, blobs: Vec<&Blob>) -> Result<(), Fault> {
        let mut requests = Vec::new();
        for blob in blobs {
            let (data, compressor) = match self.client.compresses_batches {
                true => (zstd::bulk::compress(&blob.bytes()?, COMPRESSION_LEVEL)?, compressor::Value::Zstd),
                false => (blob.bytes()?.to_vec(), compressor::Value::Identity),
            };
            self.bytes_sent.fetch_add(data.len() as u64, Relaxed);
            let digest = Some(blob.digest.clone());
            requests.push(batch_update_blobs_request::Request {
                digest,
                data,
                compressor: compressor as i32,
            });
        }
        let request = BatchUpdateBlobsRequest {
            instance_name: self.client.instance.clone(),
            requests,
            ..Default::default()
        };
        let answer =
            self.client.timed(StoreClient::new(self.client.connection()).batch_update_blobs(request)).await?;
        answer.into_inner().responses.into_iter().try_for_each(|response| fault::check(response.status))
    }

    async fn send_stream(&self, blob: &Blob) -> Result<(), Fault> {
        let mut reader = blob.reader()?;
        if self.client.compresses_streams {
            reader = Box::new(zstd::stream::read::Encoder::new(reader, COMPRESSION_LEVEL)?);
        }
        let mut resource_name = self.resource_name(&format!("uploads/{}/", Uuid::new_v4()), &blob.digest);
        let (sent, mut offset) = (self.bytes_sent.clone(), Some(0));
        // After an error in reading, the stream ends unfinished, and the server refuses it.
        let parts = std::iter::from_fn(move || {
            let (write_offset, mut data) = (offset?, Vec::new());
            let length = reader.by_ref().take(CHUNK).read_to_end(&mut data).ok()? as u64;
            sent.fetch_add(length, Relaxed);
            offset = (length == CHUNK).then_some(write_offset + length as i64);
            let resource_name = std::mem::take(&mut resource_name);
            Some(WriteRequest { resource_name, write_offset, finish_write: offset.is_none(), data })
        });
        let mut client = ByteStreamClient::new(self.client.connection());
        let mut answer = pin!(client.write(stream::iter(parts)));
        loop {
            let before = self.bytes_sent.load(Relaxed);
            match tokio::time::timeout(self.client.patience, &mut answer).await {
                Ok(answer) => return Ok(answer.map(drop)?),
                // A large file may take long, as long as it moves.
                Err(_) if self.bytes_sent.load(Relaxed) > before => {}
                Err(_) => return Err(Fault::TimedOut),
            }
        }
    }

    fn resource_name(&self, upload: &str, digest: &Digest) -> String {
        let instance = if self.client.instance.is_empty() {
            String::new()
        } else {
            format!("{}/", self.client.instance)
        };
        let kind = if self.client.compresses_streams { "compressed-blobs/zstd" } else { "blobs" };
        format!("{instance}{upload}{kind}/{}/{}", digest.hash, digest.size_bytes)
    }
}
