//! The per-target compile cache.
//!
//! A command that has run before is served whole. Any other is split into the jobs that clang would run
//! (`jobs`), each is looked up or run (`build`, `pass`), and the object is put together from them.

mod build;
mod bytes;
pub mod counter;
mod depfile;
mod diagnostics;
mod evidence;
mod jobs;
mod key;
mod pass;
mod process;
mod product;
mod request;
mod scan;
mod session;
mod signals;
mod store;
mod stored_path;
mod tools;

use std::{io, os::unix::process::ExitStatusExt, process::ExitStatus};

use counter::Counter;
use evidence::{Evidence, Observer};
use product::Product;
use request::Request;
pub use store::{Folder, ledger};
use store::{Place, Store};
use tracing::debug;

use crate::{
    cmdline::plan::Plan,
    config::CacheSettings,
    sys::{host::Host, workers::Workers},
};

/// Past this many bytes read because of new time stamps, it pays to write the stamps down.
const REFRESH_AFTER: u64 = 512 << 10;

/// Why the cache did not deliver an object.
enum Stop {
    /// The compiler has to run the command itself.
    Bypass(Counter),
    /// The source has errors.
    Failed {
        status: ExitStatus,
        stderr: Vec<u8>,
    },
    Interrupted,
}

impl From<Counter> for Stop {
    fn from(reason: Counter) -> Self {
        Self::Bypass(reason)
    }
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Self {
        debug!("cache: {error}");
        Self::Bypass(counter::FILE_ERROR)
    }
}

/// Serves the plan and returns the compiler's status, or returns `None` for the caller to run the plan.
pub fn compile(plan: &Plan, settings: &CacheSettings, host: &Host) -> Option<ExitStatus> {
    let store = Store::open(settings, host)?;
    let hold = signals::Hold::start();
    let request = if plan.launcher.is_empty() { Request::new(plan, host) } else { Err(counter::LAUNCHER) };
    let (counter, status) =
        match request.map_err(Stop::from).and_then(|request| serve(&request, &store, settings)) {
            Ok(counter) => (Some(counter), Some(ExitStatus::default())),
            Err(Stop::Failed { status, .. }) => (Some(counter::COMMAND_FAILED), Some(status)),
            Err(Stop::Bypass(reason)) => (Some(reason), None),
            Err(Stop::Interrupted) => (None, None),
        };
    counter.into_iter().for_each(|counter| store.count(counter));
    store.close();
    drop(hold);
    signals::received().map(|signal| ExitStatus::from_raw(signal as i32)).or(status)
}

fn serve(request: &Request, store: &Store, settings: &CacheSettings) -> Result<Counter, Stop> {
    let key = request.key();
    let observer = Observer::starting_now(store);
    if let Some(((mut evidence, product), object)) = store.get_from::<(Evidence, Product)>(Place::Local, &key)
        && product.may_serve(request)
        && let Some(bytes_read) = evidence.confirm(&observer)
    {
        product.deliver(&object, request.host)?;
        if bytes_read > REFRESH_AFTER.max(object.len() as u64) {
            store.put_in(Place::Local, &key, &(evidence, product), &object);
        }
        return Ok(counter::COMMAND_HIT);
    }
    let built = build::build(request, store, &Workers::within_build(settings.jobs), &observer)?;
    let object = product::pack(&built.object)?;
    built.product.deliver(&object, request.host)?;
    if let Some(evidence) = built.evidence {
        store.put_in(Place::Local, &key, &(evidence, built.product), &object);
    }
    Ok(built.counter)
}
