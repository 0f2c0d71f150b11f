//! `rocwrap explain`.

use std::{
    ffi::{OsStr, OsString},
    path::PathBuf,
    process::ExitCode,
};

use serde_json::{Value, json};

use crate::{
    cache::{Forecast, Verdict},
    cmdline::run,
    context::Context,
    error::{Error, Result},
    jobs::Compile,
    sys::host::Host,
    wrapper::persona::{Answer, Persona},
};

#[derive(clap::Args)]
pub struct Options {
    /// The compiler to act as: a name such as hipcc, or the path of a compiler in a generated toolchain
    #[arg(long = "as", value_name = "NAME")]
    name: Option<PathBuf>,
    /// Say whether the command would hit in the cache, and if not, what differs
    #[arg(long)]
    cache: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// The compiler's arguments
    #[arg(last = true)]
    args: Vec<OsString>,
}

pub fn run(options: Options, mut host: Host) -> Result<ExitCode> {
    if let Some(name) = options.name {
        // If the name is a path into a generated toolchain, this lets that toolchain's pin be found.
        if let Some(real) = name.canonicalize().ok().filter(|_| name.components().count() > 1) {
            host.exe = real;
        }
        host.argv0 = name;
    }
    let persona = Persona::of(&host.argv0);
    let context = Context::of_wrapper(host)?;
    let answer = persona.answer(options.args, &context)?;
    if options.cache {
        let plan = answer
            .plan
            .ok_or_else(|| Error::new("this command runs no compiler").remedy("leave out --cache"))?;
        let forecasts = Forecast::of(&Compile::new(&plan, &context.host), &context.config);
        let text = if options.json {
            format!("{:#}\n", json!(forecasts))
        } else {
            forecasts.iter().map(describe).collect()
        };
        return run::print(text).map(|()| ExitCode::SUCCESS);
    }
    run::print(if options.json { format!("{:#}\n", to_json(&answer)).into() } else { to_text(&answer) })?;
    Ok(ExitCode::SUCCESS)
}

fn describe(forecast: &Forecast) -> String {
    let verdict = match forecast.verdict {
        Verdict::Hit => "hit",
        Verdict::Assembled => "hit, put together from cached jobs",
        Verdict::Partial => "partial hit",
        Verdict::Miss => "miss",
        Verdict::Bypass => "not cached",
        Verdict::Off => "the cache is off",
    };
    let found = forecast.found.iter().map(|job| format!("found: {job}"));
    let lines = forecast
        .reasons
        .iter()
        .cloned()
        .chain(found)
        .chain(forecast.missing.iter().map(|job| format!("not found: {job}")));
    lines
        .fold(format!("{}: {verdict}\n", forecast.inputs.join(" ")), |text, line| format!("{text}  {line}\n"))
}

/// Prints the command, and everything else as shell comments, so that the output can be run as a script.
fn to_text(answer: &Answer) -> Vec<u8> {
    let mut comments: Vec<String> =
        String::from_utf8_lossy(&answer.stdout).lines().map(|line| format!("prints: {line}")).collect();
    comments.extend(answer.plan.iter().flat_map(|plan| &plan.notices).map(|line| format!("says: {line}")));
    comments.extend(answer.plan.iter().flat_map(|plan| &plan.changes).map(ToString::to_string));
    let mut text =
        answer.plan.as_ref().map(|plan| [plan.shell_line(), b"\n".into()].concat()).unwrap_or_default();
    text.extend(
        comments
            .iter()
            .flat_map(|comment| comment.lines())
            .flat_map(|line| format!("# {line}\n").into_bytes()),
    );
    text
}

fn to_json(answer: &Answer) -> Value {
    let prints = String::from_utf8_lossy(&answer.stdout);
    let Some(plan) = &answer.plan else { return json!({ "prints": prints, "command": null }) };
    let words = |words: &[OsString]| words.iter().map(|each| word(each)).collect::<Vec<_>>();
    let changes = plan.changes.iter().map(|change| json!({ "rule": change.rule, "why": change.why, "removed": words(&change.removed), "added": words(&change.added) }));
    json!({
        "prints": prints,
        "command": plan.words().map(word).collect::<Value>(),
        "notices": plan.notices,
        "env": plan.env.iter().map(|(name, value)| (*name, value.as_deref().map(word))).collect::<Value>(),
        "stdin": plan.stdin,
        "stdout": plan.stdout.as_ref().map(|path| word(path.as_os_str())),
        "changes": changes.collect::<Value>(),
    })
}

/// Converts a word to a JSON string, or to an array of its bytes if it is not UTF-8.
fn word(word: &OsStr) -> Value {
    word.to_str().map_or_else(|| word.as_encoded_bytes().into(), Value::from)
}
