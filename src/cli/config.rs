//! `rocwrap config`.

use std::process::ExitCode;

use serde_json::{Value, json};

use crate::{
    cmdline::run, config::KEYS, context::Context, error::Result, sys::host::Host, target::join,
    toolchain::discover::Toolchain,
};

#[derive(clap::Args)]
pub struct Options {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(options: Options, host: Host) -> Result<ExitCode> {
    let context = Context::load(host)?;
    let toolchain = context.toolchain()?;
    let settings =
        KEYS.iter().map(|key| match (context.config.shown(key), discovered(toolchain, key.name)) {
            (Value::Null, Some((path, origin))) => (key.name, path.into(), format!("discovered: {origin}")),
            (value, _) => (key.name, value, context.config.origin(key.name).to_owned()),
        });
    let selection = context.targets()?;
    if options.json {
        let settings: Value = settings
            .map(|(name, value, origin)| (name, json!({ "value": value, "origin": origin })))
            .collect();
        let in_force = selection.map(|selection| json!({ "value": selection.targets, "origin": selection.origin, "notes": selection.notes }));
        run::print(format!(
            "{:#}\n",
            json!({ "files": context.config.sources.files, "settings": settings, "targets_in_force": in_force })
        ))?;
        return Ok(ExitCode::SUCCESS);
    }
    let mut text = String::new();
    for (name, value, origin) in settings {
        text += &match toml::Value::try_from(value) {
            Ok(value) => format!("{:<55} # {origin}\n", format!("{name} = {value}")),
            Err(_) => format!("# {name} is not set\n"),
        };
    }
    text += &match selection {
        None => "\n# No targets are in force: a command has to name its own.\n".into(),
        Some(selection) => {
            let list = if selection.targets.is_empty() {
                "no GPU code".into()
            } else {
                join(&selection.targets, ", ")
            };
            let notes: String = selection.notes.iter().map(|note| format!("#   {note}\n")).collect();
            format!("\n# A command that names no target gets {list}, from {}.\n{notes}", selection.origin)
        }
    };
    run::print(text)?;
    Ok(ExitCode::SUCCESS)
}

/// Returns the path that discovery chose for a `toolchain.*` key, and where that path came from.
pub fn discovered<'a>(toolchain: &'a Toolchain, key: &str) -> Option<(&'a str, &'a str)> {
    match key {
        "toolchain.rocm" => toolchain.hip.as_ref().map(|hip| (hip.root.as_str(), hip.origin.as_str())),
        "toolchain.llvm" => {
            toolchain.clang.as_ref().map(|clang| (clang.prefix().as_str(), clang.origin.as_str()))
        }
        "toolchain.bitcode" => {
            toolchain.bitcode.as_ref().map(|bitcode| (bitcode.dir.as_str(), bitcode.origin.as_str()))
        }
        "toolchain.host_compiler" => {
            toolchain.gcc.as_ref().and_then(|gcc| Some((gcc.driver.as_ref()?.as_str(), gcc.origin.as_str())))
        }
        _ => None,
    }
}
