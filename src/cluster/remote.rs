//! Gets one action done, while the job's thread keeps answering signals and its monitor.

use std::{
    cell::Cell,
    future,
    ops::ControlFlow,
    path::Path,
    pin::pin,
    sync::{OnceLock, atomic::Ordering::Relaxed},
    thread,
    time::{Duration, Instant},
};

use tokio::{
    runtime::{Builder, Handle},
    sync::OnceCell,
    time::timeout,
};

use super::{
    action::Action,
    client::Client,
    fault::Fault,
    operation::{self, Operation},
    outputs,
    store::Store,
};
use crate::{
    config::ClusterSettings,
    jobs::{
        JobResult,
        usage::{self, ClusterUsage, Usage},
    },
    sys::host::Host,
};

const TICK: Duration = Duration::from_millis(250);
/// How often an action is sent again when the server has lost one of its blobs.
const RESENDS: u32 = 2;

/// The connection is made for the first action.
pub struct Remote<'a> {
    settings: &'a ClusterSettings,
    host: &'a Host,
    client: OnceCell<Result<Client, Fault>>,
}

impl<'a> Remote<'a> {
    pub fn new(settings: &'a ClusterSettings, host: &'a Host) -> Self {
        Self { settings, host, client: OnceCell::new() }
    }

    /// Leaves the outputs in place. `tick` is told several times a second how long the action has waited for a worker,
    /// and may break off, which cancels it. It is told `None` once outputs have begun to arrive.
    pub fn run<B>(
        &self,
        action: &Action,
        required: &Path,
        mut tick: impl FnMut(Option<Duration>) -> ControlFlow<B>,
    ) -> Result<ControlFlow<B, JobResult>, Fault> {
        let runtime = runtime().ok_or(Fault::Unreachable)?;
        let (operation, is_fetching, start) = (Operation::default(), Cell::new(false), Instant::now());
        runtime.block_on(async {
            let ended = {
                let mut work = pin!(self.complete(action, required, &operation, &is_fetching));
                loop {
                    if let Ok(result) = timeout(TICK, &mut work).await {
                        break result.map(ControlFlow::Continue);
                    } else if start.elapsed() > self.settings.job_timeout() {
                        break Err(Fault::TimedOut);
                    } else if let ControlFlow::Break(reason) =
                        tick((!is_fetching.get()).then(|| operation.time_in_queue()))
                    {
                        break Ok(ControlFlow::Break(reason));
                    }
                }
            };
            if let Some(Ok(client)) = self.client.get() {
                operation.cancel(client).await;
            }
            ended
        })
    }

    async fn complete(
        &self,
        action: &Action,
        required: &Path,
        operation: &Operation,
        is_fetching: &Cell<bool>,
    ) -> Result<JobResult, Fault> {
        let client = self
            .client
            .get_or_init(|| Client::connect(self.settings))
            .await
            .as_ref()
            .map_err(|fault| *fault)?;
        let store = Store::new(client, self.host);
        let (mut cached, mut resends) = (operation::cached_result(client, &action.digest).await, 0);
        let (result, times) = loop {
            let attempt = async {
                let mut times = ClusterUsage::default();
                let answer = match cached.take() {
                    Some(answer) => answer,
                    None => {
                        store.send(&action.blobs).await?;
                        let (start, answer) =
                            (Instant::now(), operation.execute(client, &action.digest).await?);
                        times.execution = outputs::execution_time(&answer).unwrap_or(start.elapsed());
                        times.wait = start.elapsed().saturating_sub(times.execution);
                        answer
                    }
                };
                is_fetching.set(true);
                Ok::<_, Fault>((outputs::fetch(&store, action, &answer, required).await?, times))
            };
            match attempt.await {
                Err(fault) if fault.is_missing_blob() && resends < RESENDS => resends += 1,
                ended => break ended?,
            }
        };
        let [bytes_sent, bytes_received] =
            [&store.bytes_sent, &store.bytes_received].map(|count| count.load(Relaxed));
        let usage = Usage {
            cluster: ClusterUsage { actions: 1, bytes_sent, bytes_received, ..times },
            ..Usage::default()
        };
        usage::add(usage);
        Ok(JobResult { usage, ..result })
    }
}

/// One thread drives the connections, from the first action until the process ends. Tokio's multi-threaded runtime would
/// make every call of rocwrap load the maths library.
fn runtime() -> Option<&'static Handle> {
    static HANDLE: OnceLock<Option<Handle>> = OnceLock::new();
    let start = || {
        let runtime = Builder::new_current_thread().enable_all().build().ok()?;
        let handle = runtime.handle().clone();
        thread::Builder::new().spawn(move || runtime.block_on(future::pending::<()>())).ok().and(Some(handle))
    };
    HANDLE.get_or_init(start).as_ref()
}
