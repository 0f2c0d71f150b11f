//! Files that are committed, because a cross build cannot run rocwrap to make them.
//! `UPDATE_GENERATED=1 cargo test --test manual` rewrites them.

use std::{env, fs, path::Path};

use clap::{Command, CommandFactory};
use clap_complete::{Generator, Shell};
use clap_mangen::{
    Man,
    roff::{Roff, bold, roman},
};
use rocwrap::{cli::Cli, config::KEYS, generate::fill};

use crate::PROJECT;

const VERSION: &str = env!("CARGO_PKG_VERSION");
const INTRODUCTION: &str = "\
rocwrap stands in for ROCm's compilers. It finds ROCm wherever your distro has put it, builds for
exactly the GPU targets that you configure, makes your distro's compiler flags work, and caches
each target's code. The sources stay unpatched.";

#[track_caller]
fn is_current(path: &str, content: impl AsRef<[u8]>) {
    let file = Path::new(PROJECT).join("packaging").join(path);
    if env::var_os("UPDATE_GENERATED").is_some() {
        fs::write(&file, &content).unwrap();
    }
    assert!(
        fs::read(file).unwrap() == content.as_ref(),
        "{path} is out of date: run UPDATE_GENERATED=1 cargo test --test manual"
    );
}

/// A section for each subcommand that does something, in place of a page for each.
fn add_subcommands(command: &Command, page: &mut Vec<u8>) {
    for subcommand in command.get_subcommands() {
        if subcommand.has_subcommands() {
            add_subcommands(subcommand, page);
            continue;
        }
        let man = Man::new(subcommand.clone());
        let mut body = Vec::new();
        for render in
            [Man::render_synopsis_section, Man::render_description_section, Man::render_options_section]
        {
            render(&man, &mut body).unwrap();
        }
        page.extend(format!(".SH \"{}\"\n", subcommand.get_bin_name().unwrap().to_uppercase()).bytes());
        for line in String::from_utf8(body).unwrap().lines().filter(|line| !line.contains(".ds Aq")) {
            page.extend([if line.starts_with(".SH") { ".PP" } else { line }, "\n"].concat().bytes());
        }
    }
}

#[test]
fn man_page_of_the_command() {
    let mut command = Cli::command().disable_help_subcommand(true);
    command.build();
    let man = Man::new(command.clone()).source(format!("rocwrap {VERSION}"));
    let mut page = Vec::new();
    for render in [Man::render_title, Man::render_name_section, Man::render_synopsis_section] {
        render(&man, &mut page).unwrap();
    }
    let mut description = Roff::new();
    description.control("SH", ["DESCRIPTION"]).text([roman(INTRODUCTION)]);
    for paragraph in command.get_after_help().unwrap().to_string().split("\n\n") {
        description.control("PP", []).text([roman(paragraph)]);
    }
    description.to_writer(&mut page).unwrap();
    add_subcommands(&command, &mut page);
    page.extend(b".SH \"EXIT STATUS\"\nThe status is 0 on success, 1 if a check has found a problem, and 2 for bad usage or input.\nWhen rocwrap acts as a compiler, it exits with the compiler's status.\n");
    page.extend(b".SH \"SEE ALSO\"\n.BR rocwrap (5)\n");
    is_current("man/rocwrap.1", page);
}

#[test]
fn man_page_of_the_config() {
    let mut keys = Roff::new();
    for key in KEYS {
        keys.control("TP", [])
            .text([bold(key.name), roman(format!(" ({})", key.variable()))])
            .text([roman(key.help)]);
    }
    is_current(
        "man/rocwrap.5",
        fill(include_str!("rocwrap.5.in"), &[("VERSION", VERSION), ("KEYS", &keys.to_roff())]),
    );
}

#[test]
fn completions() {
    for shell in [Shell::Bash, Shell::Zsh, Shell::Fish] {
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut Cli::command(), "rocwrap", &mut script);
        is_current(&format!("completions/{}", shell.file_name("rocwrap")), script);
    }
}

#[test]
fn the_recipes_list_this_version_and_its_crates() {
    let read = |path: &str| fs::read_to_string(Path::new(PROJECT).join(path)).unwrap();
    let lock: toml::Table = read("Cargo.lock").parse().unwrap();
    let field = |package: &toml::Value, name: &str| package[name].as_str().unwrap().to_owned();
    let crates: String = lock["package"]
        .as_array()
        .unwrap()
        .iter()
        .map(|package| format!("\t{}@{}\n", field(package, "name"), field(package, "version")))
        .collect();
    let path = format!("gentoo/rocwrap-{VERSION}.ebuild");
    let ebuild = read(&format!("packaging/{path}"));
    let (before, rest) = ebuild.split_once("CRATES=\"\n").unwrap();
    is_current(&path, format!("{before}CRATES=\"\n{crates}\"{}", rest.split_once('"').unwrap().1));
    assert!(read("packaging/arch/PKGBUILD").contains(&format!("\npkgver={VERSION}\n")));
}
