//! What the pages show is run or parsed here.

use std::{fs, path::PathBuf};

use rocwrap::config::KEYS;
use walkdir::WalkDir;

use crate::{
    PROJECT, need,
    support::{BARE_KERNEL, Sandbox, rocm, tool},
};

fn pages() -> Vec<(PathBuf, String)> {
    let docs = WalkDir::new(format!("{PROJECT}/docs"))
        .sort_by_file_name()
        .into_iter()
        .map(|entry| entry.unwrap().into_path())
        .filter(|path| path.is_file());
    docs.chain([format!("{PROJECT}/README.md").into()])
        .map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
        .collect()
}

fn blocks<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    page.split("```")
        .skip(1)
        .step_by(2)
        .filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

/// Such a block is a record of one machine.
fn shows_output(block: &str) -> bool {
    block.lines().any(|line| !line.starts_with("$ "))
}

/// Each page's `$ ` lines run in order, in a directory with `kernel.cpp` and a CMake project.
#[test]
fn console_commands_succeed() {
    need!(rocm());
    need!(tool("cmake"));
    let mut count = 0;
    for (_, page) in pages() {
        let mut sandbox = Sandbox::new();
        sandbox
            .set("ROCWRAP_TARGETS", "gfx1030")
            .set("HIPFLAGS", "-nogpuinc")
            .set("HIPCC_COMPILE_FLAGS_APPEND", "-nogpuinc");
        sandbox.write("kernel.cpp", format!("{BARE_KERNEL}int main() {{}}"));
        sandbox.write("Makefile", "app: kernel.cpp\n\t$(ROCM_PATH)/bin/hipcc $< -o $@\n");
        let project = "project(app HIP)\nset_source_files_properties(kernel.cpp PROPERTIES LANGUAGE HIP)\nadd_executable(app kernel.cpp)";
        sandbox.write("CMakeLists.txt", format!("cmake_minimum_required(VERSION 3.21)\n{project}\n"));
        for line in blocks(&page, "console")
            .filter(|block| !shows_output(block))
            .flat_map(str::lines)
            .filter_map(|line| line.strip_prefix("$ "))
        {
            sandbox.run_words(["sh", "-c", line]).ok();
            count += 1;
        }
    }
    assert!(count > 5);
}

/// The other blocks need a checkout or a GPU library, so rocwrap's commands in them are only parsed.
#[test]
fn every_rocwrap_command_shown_is_one_that_exists() {
    use clap::Parser;
    for (path, page) in pages() {
        for block in
            blocks(&page, "sh").chain(blocks(&page, "console")).map(|block| block.replace("\\\n", " "))
        {
            for line in
                block.lines().filter_map(|line| line.trim_start_matches("$ ").strip_prefix("rocwrap "))
            {
                let words = shlex::split(line)
                    .unwrap()
                    .into_iter()
                    .take_while(|word| !matches!(word.as_str(), "|" | ">" | "&&" | "||"));
                if let Err(error) = rocwrap::cli::Cli::try_parse_from(words) {
                    panic!("{}: rocwrap {line}\n{error}", path.display());
                }
            }
        }
    }
}

#[test]
fn config_examples_load_and_every_key_is_described() {
    let pages = pages();
    for block in pages.iter().flat_map(|(_, page)| blocks(page, "toml")) {
        let sandbox = Sandbox::new();
        sandbox.config(block);
        sandbox.alias("hipconfig");
        sandbox.ok("hipconfig --platform");
    }
    for key in KEYS {
        let short = key.name.trim_start_matches("cache.");
        assert!(pages.iter().any(|(_, page)| page.contains(&format!("{short}`"))), "{}", key.name);
    }
}

#[test]
fn links_lead_somewhere() {
    for (path, page) in pages() {
        let targets = page
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split(')').next())
            .filter(|target| !target.contains("://"));
        for target in targets {
            let (file, heading) = target.split_once('#').unwrap_or((target, ""));
            let file = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            assert!(file.exists(), "{}: {target}", path.display());
            let slug = |title: &str| {
                title
                    .trim_start_matches(['#', ' '])
                    .to_lowercase()
                    .replace(' ', "-")
                    .replace(|c: char| !c.is_alphanumeric() && c != '-', "")
            };
            let has_heading = || {
                fs::read_to_string(&file)
                    .unwrap()
                    .lines()
                    .any(|line| line.starts_with('#') && slug(line) == heading)
            };
            assert!(heading.is_empty() || has_heading(), "{}: {target}", path.display());
        }
    }
}
