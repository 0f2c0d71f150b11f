//! `rocwrap cache`.

use std::process::ExitCode;

use bytesize::ByteSize;
use camino::Utf8Path;
use serde_json::json;

use crate::{
    cache::{LocalStorage, counter, statistics},
    cmdline::run,
    config::{CacheSettings, Config},
    error::{Error, Result},
    sys::{columns, host::Host, stderr},
};

#[derive(clap::Args)]
pub struct Options {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Show the size, the hits and misses, and why commands were not cached
    Stats {
        /// Print JSON
        #[arg(long)]
        json: bool,
        /// Set the counts to zero after printing them
        #[arg(long)]
        zero: bool,
    },
    /// Remove the least recently used entries until the cache fits a size
    Trim {
        /// The size to shrink to, such as 2GiB [default: cache.max_size]
        #[arg(long, value_name = "SIZE")]
        to: Option<ByteSize>,
    },
    /// Remove every entry and set the counts to zero
    Clear,
}

const GROUPS: &[(&str, &str)] = &[
    ("command", "HIP compiles"),
    ("pass", "Passes for the host or one target"),
    ("link", "Code objects"),
    ("shared", "What targets have shared"),
    ("unshared", "Why related targets have shared nothing"),
    ("unstored", "Passes not stored"),
    ("verify", "Results that were verified"),
    ("bypass", "Commands not cached"),
    ("store", "Storage"),
    ("remote", "Remote store"),
];

pub fn run(options: Options, host: Host) -> Result<ExitCode> {
    let settings = Config::load(&host)?.cache;
    let dir = settings.dir.as_deref().ok_or_else(|| {
        Error::new("the cache is off: it has no directory")
            .remedy("set cache.dir in the config or ROCWRAP_CACHE_DIR, or run `rocwrap init`")
    })?;
    let local = LocalStorage::new(dir);
    let change_counts = |change: &dyn Fn(&mut statistics::Counts)| match () {
        _ if settings.read_only => Err(Error::new(format!("the cache in {dir} is read-only"))
            .remedy("set ROCWRAP_CACHE_READ_ONLY=false for this command")),
        _ if !dir.exists() => Ok(()),
        _ => statistics::update(&local, change).map_err(|error| Error::io("write to", dir, error)),
    };
    let zero_counts = || change_counts(&|counts| counts.retain(|name, _| name == statistics::BYTES));
    let limit = match options.action {
        Action::Stats { json, zero } => {
            run::print(report(dir, &settings, json))?;
            return if zero { zero_counts() } else { Ok(()) }.map(|()| ExitCode::SUCCESS);
        }
        Action::Trim { to } => {
            change_counts(&|_| {}).map(|()| to.map_or(settings.size_limit(), |size| size.0))?
        }
        Action::Clear => zero_counts().map(|()| 0)?,
    };
    let (removed, left) = local.shrink_to(limit);
    change_counts(&|counts| _ = counts.insert(statistics::BYTES.to_owned(), left.bytes))?;
    run::print(format!(
        "removed {} entries ({}); {} left\n",
        removed.entries,
        ByteSize(removed.bytes),
        ByteSize(left.bytes)
    ))?;
    if left.bytes > limit {
        stderr::say(format!("some entries in {dir} cannot be removed, or a build is adding more"));
    }
    Ok(ExitCode::from(u8::from(left.bytes > limit)))
}

fn report(dir: &Utf8Path, settings: &CacheSettings, as_json: bool) -> String {
    let local = LocalStorage::new(dir);
    let (usage, counts) = (local.usage(), statistics::read(&local));
    let count = |counter: &counter::Counter| counts.get(counter.name).copied().unwrap_or(0);
    if as_json {
        let counts: serde_json::Map<_, _> =
            counter::ALL.iter().map(|counter| (counter.name.to_owned(), count(counter).into())).collect();
        let json = json!({
            "dir": dir, "entries": usage.entries, "bytes": usage.bytes, "max_bytes": settings.size_limit(),
            "read_only": settings.read_only, "counts": counts,
        });
        return format!("{json:#}\n");
    }
    let limit = if settings.max_size == Some(0) {
        "any size".to_owned()
    } else {
        ByteSize(settings.size_limit()).to_string()
    };
    let access = if settings.read_only { ", read-only" } else { "" };
    let mut text =
        format!("{dir}: {} of {limit} in {} entries{access}\n", ByteSize(usage.bytes), usage.entries);
    for (group, title) in GROUPS {
        let row = |counter: &counter::Counter| {
            let event = counter
                .name
                .strip_prefix(group)?
                .strip_prefix('.')
                .filter(|_| count(counter) > 0 || *group == "command")?;
            Some(vec![format!("{:>7}", count(counter)), event.to_owned(), counter.meaning.to_owned()])
        };
        let rows: Vec<_> = counter::ALL.iter().filter_map(row).collect();
        if !rows.is_empty() {
            text += &format!("\n{title}\n{}", columns::align(&rows));
        }
    }
    text
}
