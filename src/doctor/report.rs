//! The report as text and as JSON.

use std::collections::BTreeMap;

use anstyle::{AnsiColor, Style};
use camino::Utf8Path;
use serde::Serialize;
use serde_json::{Value, json};

use super::{libraries::Library, support::Support, targets, test_build::TestBuild, wrong_paths};
use crate::{
    config::{Config, KEYS},
    finding::{Finding, Severity},
    sys::{columns, host::Host, text::count},
    target::{Selection, Target, join},
    toolchain::{discover::Toolchain, packages},
};

/// The version of the JSON report. Raise it when a field goes away or changes its meaning.
const SCHEMA: u32 = 1;

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const GREEN: Style = AnsiColor::Green.on_default();
const YELLOW: Style = AnsiColor::Yellow.on_default();
const RED: Style = AnsiColor::Red.on_default().bold();

pub struct Report {
    pub(super) host: Host,
    pub(super) config: Config,
    pub(super) toolchain: Toolchain,
    pub(super) selection: Option<Selection>,
    pub(super) gpus: Vec<Target>,
    pub(super) test_builds: Vec<TestBuild>,
    pub(super) libraries: Vec<Library>,
    pub(super) findings: Vec<Finding>,
}

#[derive(Serialize)]
struct Found<'a> {
    path: &'a Utf8Path,
    version: Option<String>,
    origin: &'a str,
}

impl Report {
    /// Whether there is nothing to act on.
    pub fn is_ok(&self) -> bool {
        self.findings.iter().all(|finding| finding.severity == Severity::Note)
    }

    fn parts(&self) -> [(&'static str, Option<Found<'_>>); 6] {
        let Toolchain { hip, runtime, clang, lld, bitcode, gcc, .. } = &self.toolchain;
        let found = |path, version, origin| Found { path, version, origin };
        let after = |path: &Utf8Path, mark| {
            Some(path.canonicalize_utf8().ok()?.file_name()?.split_once(mark)?.1.to_owned())
        };
        let llvm = clang.as_ref().and_then(|clang| Some(clang.major?.to_string()));
        let beside_clang = |path: &Utf8Path| clang.as_ref().map(|clang| clang.bin_dir()) == path.parent();
        [
            ("hip", hip.as_ref().map(|it| found(&it.root, Some(it.version_text()), &it.origin))),
            ("runtime", runtime.as_ref().map(|it| found(&it.path, after(&it.path, ".so."), &it.origin))),
            ("clang", clang.as_ref().map(|it| found(&it.path, llvm.clone(), &it.origin))),
            (
                "lld",
                lld.as_ref()
                    .map(|it| found(&it.path, llvm.clone().filter(|_| beside_clang(&it.path)), &it.origin)),
            ),
            ("bitcode", bitcode.as_ref().map(|it| found(&it.dir, Some(it.producer.to_string()), &it.origin))),
            (
                "gcc",
                gcc.as_ref().map(|it| {
                    found(
                        it.driver.as_ref().unwrap_or(&it.install_dir),
                        Some(it.version().to_owned()),
                        &it.origin,
                    )
                }),
            ),
        ]
    }

    /// Returns the report with ANSI colour codes. `verbose` adds the candidates that discovery rejected.
    pub fn text(&self, verbose: bool) -> String {
        let rejected = self.toolchain.rejected.iter().filter(|_| verbose);
        let rejected = rejected.map(|it| vec![it.part.to_string(), format!("{}: {}", it.path, it.why)]);
        let sections = [
            ("Toolchain", columns::align(&self.part_rows())),
            ("Passed over", columns::align(&rejected.collect::<Vec<_>>())),
            ("Targets", columns::align(&self.target_rows())),
            ("Libraries", columns::align(&self.library_rows())),
            ("Findings", self.findings.iter().map(describe).collect()),
        ];
        let sections = sections.iter().filter(|(_, body)| !body.is_empty());
        let text: String = sections.map(|(title, body)| format!("{}\n{body}", paint(BOLD, title))).collect();
        format!("{text}{}\n", self.summary())
    }

    fn part_rows(&self) -> Vec<Vec<String>> {
        let row = |(name, found): (&str, Option<Found>)| match found {
            Some(Found { path, version, origin }) => {
                vec![
                    name.into(),
                    version.unwrap_or_default(),
                    format!("{path} {}", paint(DIM, format!("({origin})"))),
                ]
            }
            // Discovery looks for these two by way of clang, so without a clang they may yet be installed.
            None if matches!(name, "lld" | "bitcode") && self.toolchain.clang.is_none() => {
                vec![name.into(), paint(DIM, "unknown")]
            }
            None => vec![name.into(), paint(RED, "missing")],
        };
        self.parts().into_iter().map(row).collect()
    }

    fn target_rows(&self) -> Vec<Vec<String>> {
        let listed = |list: String, none: &str| if list.is_empty() { none.to_owned() } else { list };
        let in_force = self.selection.as_ref().map_or("not set".into(), |it| {
            format!("{} {}", listed(join(&it.targets, ", "), "none"), paint(DIM, format!("({})", it.origin)))
        });
        let notes = self.selection.iter().flat_map(|it| &it.notes).map(|note| ("", note.clone()));
        let test_builds = self.test_builds.iter().map(|TestBuild { target, error }| match error {
            None => format!("{target} {}", paint(GREEN, "ok")),
            Some(_) => format!("{target} {}", paint(RED, "failed")),
        });
        let rest = [
            ("GPUs here", listed(join(&self.gpus, ", "), "none")),
            ("test build", listed(join(test_builds, ", "), "not run")),
        ];
        let rows = [("in force", in_force)].into_iter().chain(notes).chain(rest);
        rows.map(|(label, text)| vec![label.to_owned(), text]).collect()
    }

    fn library_rows(&self) -> Vec<Vec<String>> {
        let Some(first) = self.libraries.first() else { return Vec::new() };
        let heading = [String::new()].into_iter().chain(self.libraries.iter().map(|it| it.name.to_owned()));
        let rows = first.targets.iter().enumerate().map(|(index, cell)| {
            let cells = self.libraries.iter().map(|library| match library.targets[index].support {
                support @ (Support::Yes | Support::Tuned) => paint(GREEN, support),
                support @ Support::Fallback => paint(YELLOW, support),
                support @ Support::Unknown => paint(DIM, support),
                support => paint(RED, support),
            });
            [cell.target.to_string()].into_iter().chain(cells).collect()
        });
        [heading.collect()].into_iter().chain(rows).collect()
    }

    fn summary(&self) -> String {
        let tally =
            |severity, noun| count(self.findings.iter().filter(|it| it.severity == severity).count(), noun);
        if self.is_ok() {
            paint(GREEN, "No problems found.")
        } else {
            paint(
                BOLD,
                format!("{}, {}.", tally(Severity::Error, "error"), tally(Severity::Warning, "warning")),
            )
        }
    }

    /// Returns the report as JSON. Users paste it into bug reports, so it omits the settings of servers
    /// and writes `~` for the home directory.
    pub fn json(&self) -> Value {
        let shown = KEYS.iter().filter(|key| {
            !key.name.starts_with("cache.remote")
                && !key.name.starts_with("cluster.")
                && self.config.origin(key.name) != "default"
        });
        let settings = shown.map(|key| {
            (key.name, json!({ "value": self.config.shown(key), "origin": self.config.origin(key.name) }))
        });
        let variables = wrong_paths::VARIABLES.iter().chain([&targets::OVERRIDE]);
        let variables = variables.filter_map(|&name| Some((name, self.host.var(name)?.to_string_lossy())));
        let mut report = json!({
            "schema": SCHEMA,
            "ok": self.is_ok(),
            "rocwrap": env!("CARGO_PKG_VERSION"),
            "system": packages::os_release(&self.host, "PRETTY_NAME"),
            "layout": self.toolchain.layout,
            "parts": BTreeMap::from(self.parts()),
            "rejected": self.toolchain.rejected,
            "settings": settings.collect::<BTreeMap<_, _>>(),
            "variables": variables.collect::<BTreeMap<_, _>>(),
            "targets": self.selection.as_ref().map(|it| json!({ "list": it.targets, "origin": it.origin, "notes": it.notes })),
            "gpus": self.gpus,
            "builds": self.test_builds,
            "libraries": self.libraries,
            "findings": self.findings,
        });
        let home = self.host.var("HOME").unwrap_or_default().to_string_lossy();
        let home = home.trim_end_matches('/');
        if !home.is_empty() {
            shorten_home(&mut report, home);
        }
        report
    }
}

fn describe(Finding { id, severity, cause, remedy, rules }: &Finding) -> String {
    let style = match severity {
        Severity::Error => RED,
        Severity::Warning => YELLOW,
        Severity::Note => DIM,
    };
    let label = paint(style, severity);
    let remedy =
        if remedy.is_empty() { String::new() } else { format!("\n{} {remedy}", paint(BOLD, "remedy:")) };
    let rules = rules.iter().map(|rule| {
        let places = count(rule.places.values().sum(), "place");
        format!("\n{} ({places}): {}", paint(BOLD, &rule.name), rule.change)
    });
    let rules: String = rules.collect();
    format!("  {label} [{id}] {}\n", format!("{cause}{rules}{remedy}").replace('\n', "\n    "))
}

fn paint(style: Style, text: impl std::fmt::Display) -> String {
    format!("{style}{text}{style:#}")
}

/// Writes `~` for `home` in every string within `value`.
fn shorten_home(value: &mut Value, home: &str) {
    match value {
        Value::String(text) => *text = with_tilde(text, home),
        Value::Array(items) => items.iter_mut().for_each(|item| shorten_home(item, home)),
        Value::Object(fields) => fields.values_mut().for_each(|field| shorten_home(field, home)),
        _ => {}
    }
}

/// Replaces `home` where it starts a path, also after an option such as `-I`.
fn with_tilde(text: &str, home: &str) -> String {
    let is_separator = |c: char| c.is_whitespace() || "()[]\"'`=:;,".contains(c);
    let mut shortened = text.to_owned();
    for (start, _) in text.rmatch_indices(home) {
        let (end, prefix) =
            (start + home.len(), text[..start].rsplit(is_separator).next().unwrap_or_default());
        let starts_path = prefix.is_empty() || prefix.starts_with('-') && !prefix.contains('/');
        if starts_path && text[end..].chars().next().is_none_or(|c| c == '/' || is_separator(c)) {
            shortened.replace_range(start..end, "~");
        }
    }
    shortened
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_home_directory_is_hidden_wherever_it_starts_a_path() {
        let text = "/home/a b -I/home/a b/x -Wl,-rpath,/home/a b/y\n`/home/a b/z`";
        assert_eq!(with_tilde(text, "/home/a b"), "~ -I~/x -Wl,-rpath,~/y\n`~/z`");
        let others = "/rooted/x /mnt/root/x build/root/x -L/mnt/root";
        assert_eq!(with_tilde(others, "/root"), others);
    }
}
