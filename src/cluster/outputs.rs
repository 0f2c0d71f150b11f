//! Brings an action's outputs to where the job would have left them. The server decides no path.

use std::{
    collections::HashSet,
    fs::{self, File},
    os::unix::fs::OpenOptionsExt,
    path::Path,
    time::Duration,
};

use futures_util::future::{try_join, try_join_all};
use prost::Message;

use super::{
    action::Action,
    api::{self, ActionResult, Digest},
    fault::Fault,
    store::Store,
};
use crate::jobs::{JobResult, depfile};

const MAX_FILE: u64 = 4 << 30;
/// The limit for what is read into memory: diagnostics, and the list of a directory.
const MAX_TEXT: u64 = 64 << 20;
/// A pass prints its IR at most twice.
const MAX_FILES_IN_DIR: usize = 4;

/// `required` is the output without which the job has not succeeded.
pub async fn fetch(
    store: &Store<'_>,
    action: &Action,
    result: &ActionResult,
    required: &Path,
) -> Result<JobResult, Fault> {
    let stderr = fetch_text(store, result.stderr_digest.as_ref(), &result.stderr_raw);
    if result.exit_code != 0 {
        let text = stderr.await.unwrap_or_default();
        tracing::debug!(
            "cluster: a job has ended with {}: {}",
            result.exit_code,
            String::from_utf8_lossy(&text)
        );
        return Err(Fault::WrongResult);
    }
    let files = action.outputs.iter().map(|(name, path)| async move {
        let is_list = action.expected_list.as_ref().is_some_and(|(list, _)| list == path);
        let dir = result.output_directories.iter().find(|dir| dir.path == *name);
        match (result.output_files.iter().find(|file| file.path == *name), dir) {
            (Some(file), _) => {
                fetch_file(store, file.digest.as_ref(), &file.contents, file.is_executable, path).await
            }
            _ if path == required || is_list => Err(Fault::BadAnswer),
            (None, Some(dir)) => fetch_dir(store, dir.tree_digest.as_ref(), path).await,
            (None, None) => Ok(()),
        }
    });
    let printed = try_join(fetch_text(store, result.stdout_digest.as_ref(), &result.stdout_raw), stderr);
    let (_, (stdout, stderr)) = try_join(try_join_all(files), printed).await?;
    if let Some((list, expected)) = &action.expected_list {
        // The worker's list may leave out the system's headers.
        let expected: HashSet<_> = expected.iter().collect();
        let listed = depfile::parse(&fs::read(list)?);
        if listed.is_empty() || !listed.iter().all(|file| expected.contains(file)) {
            return Err(Fault::WrongResult);
        }
    }
    let worker = result.execution_metadata.as_ref().map(|it| it.worker.chars().take(100).collect::<String>());
    let worker = Some(worker.filter(|name| !name.is_empty()).unwrap_or_else(|| "cluster".to_owned()));
    Ok(JobResult { stdout, worker, ..JobResult::without_running(stderr) })
}

/// How long the command ran, by the worker's clock.
pub fn execution_time(result: &ActionResult) -> Option<Duration> {
    let metadata = result.execution_metadata.as_ref()?;
    let [start, end] = [metadata.execution_start_timestamp?, metadata.execution_completed_timestamp?]
        .map(|time| time.seconds as f64 + f64::from(time.nanos) / 1e9);
    Duration::try_from_secs_f64((end - start).min(u32::MAX.into())).ok()
}

async fn fetch_text(store: &Store<'_>, digest: Option<&Digest>, inline: &[u8]) -> Result<Vec<u8>, Fault> {
    let Some(digest) = digest else { return Ok(inline.to_vec()) };
    let mut text = Vec::new();
    store.fetch(digest, inline, MAX_TEXT, &mut text).await.map(|()| text)
}

async fn fetch_file(
    store: &Store<'_>,
    digest: Option<&Digest>,
    inline: &[u8],
    is_executable: bool,
    path: &Path,
) -> Result<(), Fault> {
    _ = fs::remove_file(path);
    let file = File::options()
        .write(true)
        .create_new(true)
        .mode(if is_executable { 0o777 } else { 0o666 })
        .open(path)?;
    store.fetch(digest.ok_or(Fault::BadAnswer)?, inline, MAX_FILE, file).await
}

async fn fetch_dir(store: &Store<'_>, tree: Option<&Digest>, path: &Path) -> Result<(), Fault> {
    let files = api::Tree::decode(&fetch_text(store, tree, &[]).await?[..])?.root.unwrap_or_default().files;
    let is_plain = |name: &str| Path::new(name).file_name().is_some_and(|last| last == name);
    if files.len() > MAX_FILES_IN_DIR || !files.iter().all(|file| is_plain(&file.name)) {
        return Err(Fault::BadAnswer);
    }
    fs::create_dir_all(path)?;
    for file in &files {
        fetch_file(store, file.digest.as_ref(), &[], false, &path.join(&file.name)).await?;
    }
    Ok(())
}
