//! `rocwrap init`.

use std::{fs, io::Write, os::unix::fs::PermissionsExt, process::ExitCode};

use super::config::discovered;
use crate::{
    cmdline::run,
    config::{self, KEYS},
    error::{Error, Result},
    generate::fill,
    sys::{host::Host, stderr},
    target::{self, Item, join, sysfs, variables},
    toolchain::{discover, hint_sources},
};

#[derive(clap::Args)]
pub struct Options {
    /// The GPU targets [default: those in the environment, else this machine's]
    #[arg(long, value_name = "LIST")]
    targets: Option<String>,
    /// Replace an existing config, keeping it as a numbered backup
    #[arg(long)]
    force: bool,
}

pub fn run(options: Options, host: Host) -> Result<ExitCode> {
    let path = config::user_file(&host).ok_or_else(|| {
        Error::new("there is no place for the config: neither HOME nor XDG_CONFIG_HOME is an absolute path")
            .remedy("set one of them")
    })?;
    let exists = path.symlink_metadata().is_ok();
    if exists && !options.force {
        return Err(Error::new(format!("{path} exists")).remedy("edit it, or pass --force to start again"));
    }
    let targets = targets(options.targets.as_deref(), &host)?;
    let toolchain = discover::toolchain(&hint_sources::gather(&Default::default(), &[], &host)?, &host)?;
    let quoted = |text: &str| toml::Value::from(text).to_string();
    let found = KEYS
        .iter()
        .filter_map(|key| Some((key.name.strip_prefix("toolchain.")?, discovered(&toolchain, key.name)?)));
    // A part is written as a comment, unless only a variable such as `ROCM_PATH` led to it: without that
    // variable, discovery would not find it again.
    let parts: String = found
        .map(|(name, (path, origin))| {
            format!("{}{name} = {}\n", if origin.ends_with("_PATH") { "" } else { "# " }, quoted(path))
        })
        .collect();
    let list = if targets.is_empty() {
        r#"# targets = ["gfx1100"]"#.into()
    } else {
        format!("targets = [{}]", join(targets.iter().map(|item| quoted(&item.to_string())), ", "))
    };
    let cache = host.text("XDG_CACHE_HOME")?.unwrap_or("~/.cache").to_owned() + "/rocwrap";
    let text = fill(
        include_str!("init.toml.in"),
        &[("TARGETS", &list), ("TOOLCHAIN", &parts), ("CACHE", &quoted(&cache))],
    );

    let dir = path.parent().unwrap_or(&path);
    let write = || {
        fs::create_dir_all(dir)?;
        let mut file =
            tempfile::Builder::new().permissions(fs::Permissions::from_mode(0o666)).tempfile_in(dir)?;
        file.write_all(text.as_bytes())?;
        if exists
            && let Some(backup) = (1..)
                .map(|number| path.with_extension(format!("toml.{number}")))
                .find(|backup| !backup.exists())
        {
            fs::rename(&path, backup)?;
        }
        Ok(file.persist_noclobber(&path)?)
    };
    write().map_err(|error| Error::io("write", &path, error))?;
    run::print(format!("wrote {path}\nit turns on a compile cache in {cache}\n"))?;
    if targets.is_empty() {
        stderr::say("note: no GPU was found; set `targets` in that file");
    }
    let named =
        targets.iter().filter_map(|item| if let Item::Target(target) = item { Some(target) } else { None });
    if let Some(error) = named.filter_map(|target| toolchain.check_target(target).err()).next() {
        stderr::say(format!("warning: {error}"));
    }
    Ok(ExitCode::SUCCESS)
}

fn targets(given: Option<&str>, host: &Host) -> Result<Vec<Item>> {
    if let Some(list) = given.or(host.text("ROCWRAP_TARGETS")?) {
        let origin = if given.is_some() { "--targets" } else { "ROCWRAP_TARGETS" };
        return target::parse_items(list).map_err(|error| error.within(origin));
    }
    if let Some((items, _)) = variables::first_set(host)? {
        return Ok(items);
    }
    Ok(target::processors(&sysfs::native(host))
        .into_iter()
        .map(|name| Item::Target(target::Target::bare(name)))
        .collect())
}
