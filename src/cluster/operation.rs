//! Has the server execute an action, and follows the operation to its end.

use std::{
    cell::{Cell, RefCell},
    time::{Duration, Instant},
};

use prost::Message;
use tonic::{Code, Streaming};

use super::{
    api::{
        ActionResult, Digest, ExecuteOperationMetadata, ExecuteRequest, ExecuteResponse,
        GetActionResultRequest, WaitExecutionRequest,
        action_cache_client::ActionCacheClient,
        execution_client::ExecutionClient,
        execution_stage,
        longrunning::{self, CancelOperationRequest, operation, operations_client::OperationsClient},
    },
    client::Client,
    fault::{self, Fault},
};

/// The pauses before the attempts to reach an operation again, after its stream has broken.
const RECONNECT_AFTER: [Duration; 3] =
    [Duration::ZERO, Duration::from_millis(500), Duration::from_millis(1500)];
const CANCEL_WITHIN: Duration = Duration::from_secs(1);

/// One execution on the server. Its caller may look at it, or cancel it, while `execute` waits.
#[derive(Default)]
pub struct Operation {
    /// The name is empty unless the operation is under way.
    name: RefCell<String>,
    queued_since: Cell<Option<Instant>>,
}

/// A successful result from the action cache. A server need not have such a cache, so an error counts as a miss.
pub async fn cached_result(client: &Client, action: &Digest) -> Option<ActionResult> {
    let (instance_name, action_digest) = (client.instance.clone(), Some(action.clone()));
    let request = GetActionResultRequest { instance_name, action_digest, ..Default::default() };
    let answer = client.timed(ActionCacheClient::new(client.connection()).get_action_result(request)).await;
    Some(answer.ok()?.into_inner()).filter(|result| result.exit_code == 0)
}

impl Operation {
    /// How long the action has been waiting for a worker, or zero if it is not waiting.
    pub fn time_in_queue(&self) -> Duration {
        self.queued_since.get().map_or(Duration::ZERO, |since| since.elapsed())
    }

    /// Has a worker run the action. The server is told to skip its action cache, which has been asked already and could
    /// give a stored failure again.
    pub async fn execute(&self, client: &Client, action: &Digest) -> Result<ActionResult, Fault> {
        let (instance_name, action_digest) = (client.instance.clone(), Some(action.clone()));
        let request =
            ExecuteRequest { instance_name, action_digest, skip_cache_lookup: true, ..Default::default() };
        let mut service = ExecutionClient::new(client.connection());
        let (mut start, mut pauses) = (Instant::now(), RECONNECT_AFTER.iter());
        let mut stream = client.while_alive(service.execute(request)).await;
        loop {
            let fault = match stream {
                Ok(updates) => match self.follow(client, &mut updates.into_inner()).await {
                    Ok(outcome) => return outcome,
                    Err(fault) => fault,
                },
                Err(fault) => fault,
            };
            // A proxy may end every stream that has been silent for a while, so a stream that has lasted gets all its
            // attempts again.
            if start.elapsed() >= client.patience {
                pauses = RECONNECT_AFTER.iter();
            }
            let name = self.name.borrow().clone();
            let may_go_on =
                !name.is_empty() && matches!(fault, Fault::Unreachable | Fault::Status(Code::Cancelled));
            tokio::time::sleep(*pauses.next().filter(|_| may_go_on).ok_or(fault)?).await;
            start = Instant::now();
            stream = client.while_alive(service.wait_execution(WaitExecutionRequest { name })).await;
        }
    }

    /// Returns the operation's outcome, or the reason why the stream has ended before that.
    async fn follow(
        &self,
        client: &Client,
        updates: &mut Streaming<longrunning::Operation>,
    ) -> Result<Result<ActionResult, Fault>, Fault> {
        loop {
            let update = client.while_alive(updates.message()).await?.ok_or(Fault::Unreachable)?;
            let metadata =
                update.metadata.and_then(|it| ExecuteOperationMetadata::decode(&it.value[..]).ok());
            let is_queued =
                !update.done && metadata.is_some_and(|it| it.stage() == execution_stage::Value::Queued);
            self.queued_since.set(is_queued.then(|| self.queued_since.get().unwrap_or_else(Instant::now)));
            self.name.replace(if update.done { String::new() } else { update.name });
            if update.done {
                return Ok(outcome(update.result));
            }
        }
    }

    /// Asks the server to end the operation, if one is under way.
    pub async fn cancel(&self, client: &Client) {
        let name = self.name.take();
        if !name.is_empty() {
            let mut operations = OperationsClient::new(client.connection());
            _ = tokio::time::timeout(
                CANCEL_WITHIN,
                operations.cancel_operation(CancelOperationRequest { name }),
            )
            .await;
        }
    }
}

fn outcome(result: Option<operation::Result>) -> Result<ActionResult, Fault> {
    match result.ok_or(Fault::BadAnswer)? {
        operation::Result::Error(status) => fault::check(Some(status)).and(Err(Fault::BadAnswer)),
        operation::Result::Response(response) => {
            let response = ExecuteResponse::decode(&response.value[..])?;
            fault::check(response.status).and(response.result.ok_or(Fault::BadAnswer))
        }
    }
}
