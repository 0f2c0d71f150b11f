//! Package builds under `rocwrap run`: what they install, which targets they see, and the flags that they pass.

#[path = "../support/mod.rs"]
mod support;

mod cures;
mod lasting_roots;
mod leaks;
mod target_list;
mod unroot;

use support::bench::{Bench, bench};

/// A bench with CMake and Ninja, on which only the root supplies the compilers' names.
fn project(cmake_lists: &str) -> Option<Bench> {
    support::tool("cmake")?;
    support::tool("ninja")?;
    let bench = bench()?;
    for name in rocwrap::wrapper::persona::NAMES.iter().chain(rocwrap::wrapper::persona::CLANG_NAMES) {
        std::fs::remove_file(bench.path("bin").join(name)).unwrap();
    }
    bench.write("CMakeLists.txt", format!("cmake_minimum_required(VERSION 3.21)\n{cmake_lists}"));
    Some(bench)
}

fn root_of(bench: &Bench) -> String {
    bench.ok("rocwrap run -- printenv ROCM_PATH").trim().to_owned()
}

fn holds(bytes: &[u8], text: &str) -> bool {
    memchr::memmem::find(bytes, text.as_bytes()).is_some()
}
