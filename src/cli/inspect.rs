//! `rocwrap inspect`.

use std::{
    path::{Path, PathBuf},
    process::ExitCode,
};

use crate::{
    cmdline::run,
    context::Context,
    error::{Error, Result},
    inspect::{check::Mismatch, inventory::Inventory, report},
    sys::{host::Host, stderr},
    target::{self, Item, Target, join, sysfs},
};

#[derive(clap::Args)]
pub struct Options {
    /// Executables, libraries, objects, archives, code objects, bundles or directories
    #[arg(value_name = "PATH", required_unless_present_any = ["expect", "runs_on"])]
    paths: Vec<PathBuf>,
    /// Exit 1 unless the GPU targets are exactly these, such as gfx1030,gfx1100 [default: the configured targets]
    #[arg(long, value_name = "LIST")]
    expect: Option<Option<String>>,
    /// With --expect, accept a bundle (one source file's GPU code) that has only some of the targets, and list it
    #[arg(long, requires = "expect")]
    allow_subsets: bool,
    /// Exit 1 unless each of these GPUs can load the code [default: this machine's GPUs]
    #[arg(long, value_name = "LIST")]
    runs_on: Option<Option<String>>,
    /// List each bundle (one source file's GPU code) in place of the totals for each target
    #[arg(long)]
    bundles: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(options: Options, host: Host) -> Result<ExitCode> {
    let Options { mut paths, expect, allow_subsets, runs_on, bundles, json } = options;
    let gpus = || match sysfs::native(&host) {
        gpus if gpus.is_empty() => {
            Err(Error::new("there is no GPU in sysfs").remedy("name the targets, as in gfx1100"))
        }
        gpus => Ok(gpus),
    };
    let configured = || Ok(Context::load(host.clone())?.targets()?.ok_or_else(no_list)?.targets);
    let expected = resolve("--expect", expect, &mut paths, configured, gpus)?;
    let cards = resolve("--runs-on", runs_on, &mut paths, gpus, gpus)?;
    if paths.is_empty() {
        return Err(Error::new("there is no file to inspect").remedy("name a file or a directory"));
    }

    let inventory = Inventory::of(&paths);
    let mut mismatches =
        expected.as_ref().map(|targets| inventory.expect(targets, allow_subsets)).unwrap_or_default();
    mismatches.extend(cards.iter().flat_map(|cards| inventory.runs_on(cards)));
    let subsets = expected
        .as_ref()
        .filter(|_| allow_subsets)
        .map(|targets| inventory.subsets(targets))
        .unwrap_or_default();
    let mut out = if json {
        format!("{:#}\n", report::json(&inventory, &mismatches, &subsets))
    } else {
        report::text(&inventory, bundles) + &report::subsets(&subsets)
    };
    if !json && inventory.errors.is_empty() && mismatches.is_empty() {
        let extent = if subsets.is_empty() { "exactly" } else { "all or some of" };
        out.extend(expected.map(|targets| format!("ok: the targets are {extent} {}\n", describe(&targets))));
        out.extend(cards.map(|cards| format!("ok: runs on {}\n", describe(&cards))));
    }
    run::print(out)?;
    for Mismatch { path, message, .. } in &mismatches {
        stderr::say(format!("mismatch: {path}: {message}"));
    }
    for (_, error) in &inventory.errors {
        stderr::write(error.report());
    }
    Ok(ExitCode::from(if inventory.errors.is_empty() { u8::from(!mismatches.is_empty()) } else { 2 }))
}

/// Returns the targets that `--expect` or `--runs-on` asks for. The list is optional, so clap takes the path
/// in `--expect a.out` for one; such a word is moved back to `paths`.
fn resolve(
    option: &str,
    value: Option<Option<String>>,
    paths: &mut Vec<PathBuf>,
    default: impl FnOnce() -> Result<Vec<Target>>,
    native: impl Fn() -> Result<Vec<Target>>,
) -> Result<Option<Vec<Target>>> {
    let Some(value) = value else { return Ok(None) };
    let mut targets = match value.map(|text| (target::parse_items(&text), text)) {
        None => default()?,
        Some((Ok(items), _)) if items.is_empty() => {
            return Err(Error::new(format!("the list after {option} is empty"))
                .remedy("gfx000 stands for no GPU code"));
        }
        Some((Ok(items), _)) => {
            let lists =
                items.iter().map(|item| if *item == Item::Native { native() } else { Ok(item.targets()) });
            lists.collect::<Result<Vec<_>>>()?.concat()
        }
        Some((Err(_), text)) if Path::new(&text).exists() => {
            paths.insert(0, text.into());
            default()?
        }
        Some((Err(error), _)) => return Err(error.within(option)),
    };
    targets.sort();
    targets.dedup();
    Ok(Some(targets))
}

fn no_list() -> Error {
    Error::new("--expect has no list, and no targets are configured")
        .remedy("give the list, as in --expect gfx1100")
}

fn describe(targets: &[Target]) -> String {
    if targets.is_empty() { "none".to_owned() } else { join(targets, ", ") }
}
