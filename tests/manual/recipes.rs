//! Runs the commands that each page shows, in order, in a directory with what the page takes for granted.

use std::path::Path;

use crate::{
    PROJECT,
    bazel::Bazel,
    need,
    pages::{blocks, pages},
    support::{
        BARE_KERNEL, PROGRAM, ROCWRAP, Sandbox, on_recent_system, on_system, rocm, tool, write_triton_wheel,
    },
};

/// How the blocks start that no test runs.
const NOT_RUN: &[&str] = &[
    // This needs root and Portage's user.
    "install -d -o portage",
];
const FOLLOWED: &[&str] = &[
    "README",
    "bazel",
    "cmake",
    "configuration",
    "doctor",
    "hipcc",
    "inspect",
    "packaging",
    "report",
    "triton",
];

/// A script, and the last line that the page shows it printing.
fn steps(page: &str) -> Vec<(&str, Option<&str>)> {
    let mut steps = Vec::new();
    for (language, block) in blocks(page) {
        match language {
            "sh" if !NOT_RUN.iter().any(|start| block.starts_with(start)) => steps.push((block, None)),
            "console" => {
                for step in block.strip_prefix("$ ").unwrap().split("\n$ ") {
                    steps.push((step.lines().next().unwrap(), step.lines().skip(1).last()));
                }
            }
            _ => {}
        }
    }
    steps
}

#[track_caller]
fn follow(name: &str, sandbox: &Sandbox) {
    assert!(FOLLOWED.contains(&name));
    let (_, page) =
        pages().into_iter().find(|(path, _)| path.file_stem().unwrap() == name && is_manual(path)).unwrap();
    // Versions, sizes and offsets move with the compiler.
    let gist = |line: &str| {
        line.split_whitespace()
            .filter(|word| !word.starts_with(|c: char| c.is_ascii_digit()))
            .collect::<String>()
    };
    for (script, last_line) in steps(&page) {
        let outcome = sandbox.run_words(["bash", "-ec", script]).code(last_line.map_or(0, status_after));
        if let Some(shown) = last_line {
            let mut printed = outcome.stdout.lines().chain(outcome.stderr.lines());
            assert!(printed.any(|line| gist(line) == gist(shown)), "no {shown:?} in {outcome:?}");
        }
    }
}

/// The exit status that goes with the last line that a page shows.
fn status_after(last_line: &str) -> i32 {
    let is_doctors_tally = last_line.ends_with(" warning.") || last_line.ends_with(" warnings.");
    if last_line.starts_with("rocwrap: error:") {
        2
    } else {
        i32::from(last_line.starts_with("rocwrap: mismatch:") || is_doctors_tally)
    }
}

/// The benchmarks take two hours.
fn is_manual(page: &Path) -> bool {
    !page.parent().unwrap().ends_with("benchmarks")
}

fn add_hip_project(sandbox: &mut Sandbox) -> Option<()> {
    rocm()?;
    tool("cmake")?;
    sandbox.set("ROCWRAP_TARGETS", "gfx1030");
    sandbox.set("HIPFLAGS", "-nogpuinc").set("HIPCC_COMPILE_FLAGS_APPEND", "-nogpuinc");
    sandbox.write("kernel.cpp", format!("{BARE_KERNEL}int main() {{}}"));
    sandbox.write("Makefile", "app: kernel.cpp\n\t$(ROCM_PATH)/bin/hipcc $< -o $@\n");
    sandbox.write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.21)
         project(app CXX HIP)
         set_source_files_properties(kernel.cpp PROPERTIES LANGUAGE HIP)
         add_executable(app kernel.cpp)
         install(TARGETS app)\n",
    );
    Some(())
}

fn hip_project() -> Option<Sandbox> {
    let mut sandbox = Sandbox::new();
    add_hip_project(&mut sandbox).map(|()| sandbox)
}

/// Cargo is simulated: it hands over the binary under test. `scripts/test` is what runs this.
fn add_checkout(sandbox: &Sandbox) {
    sandbox.ok("mkdir examples");
    sandbox.ok(&format!("cp -r {PROJECT}/scripts {PROJECT}/packaging ."));
    sandbox.ok(&format!("cp -r {PROJECT}/examples/cmake examples"));
    sandbox.write_executable("scripts/test", "#!/bin/sh\n");
    sandbox
        .write_executable("bin/cargo", format!("#!/bin/sh\ninstall -D '{ROCWRAP}' target/release/rocwrap\n"));
}

/// The projects are the small ones of `tests/toolchain_file`, and pip is simulated.
fn add_triton_projects(sandbox: &Sandbox) {
    let projects = format!("{PROJECT}/tests/toolchain_file/projects");
    sandbox.ok(&format!("cp -r {projects}/triton {projects}/aotriton ."));
    // doctor would warn that Debian's libraries lack the small project's gfx1151.
    sandbox.ok("sed -i s/1151/1100/g aotriton/CMakeLists.txt aotriton/v3python/gpu_targets.py");
    // An LLVM commit that sid's LLVM suits, in a checkout that says it has the bridge's edits.
    sandbox.write("triton/cmake/llvm-hash.txt", "850a2b1b975c");
    sandbox.write("triton/cmake/rocwrap-bridge.txt", "triton-23cffbad3-llvm-23");
    sandbox.write_executable(
        "bin/pip",
        "#!/bin/sh
         [ $1 = download ] || exec python3 $2/python/setup.py
         mkdir $3 && touch $3/numpy-2-py3-none-any.whl $3/pandas-2-py3-none-any.whl\n",
    );
}

#[test]
fn every_page_with_commands_is_followed() {
    for (path, page) in pages().iter().filter(|(path, _)| is_manual(path)) {
        let is_followed = FOLLOWED.iter().any(|name| path.file_stem().unwrap() == *name);
        assert_eq!(is_followed, !steps(page).is_empty(), "{}", path.display());
        for (language, block) in blocks(page) {
            assert!(language == "console" || !block.starts_with("$ "), "{}: {block}", path.display());
        }
    }
}

/// One test, since a Bazel server is slow to start. XLA is simulated by a kernel in its conventions.
#[test]
fn the_readme_and_the_bazel_page() {
    let mut bazel = need!(Bazel::seven());
    let sandbox = &mut bazel.sandbox;
    need!(add_hip_project(sandbox));
    add_checkout(sandbox);
    add_triton_projects(sandbox);
    sandbox.unset("ROCWRAP_TARGETS").unset("HIPFLAGS").unset("HIPCC_COMPILE_FLAGS_APPEND");
    sandbox.write("kernel.cpp", PROGRAM);
    sandbox.write("home/the toolchain/rocwrap.bazelrc", "build:rocm --define=using_rocm=true\n");
    sandbox.write(".bazelignore", "checks\nhome\nunused\n");
    follow("README", sandbox);
    let programs = ["app", "bazel-bin/saxpy", "pkg/usr/local/bin/app"];
    assert_eq!(programs.map(|program| sandbox.targets_in(program)), ["gfx1100"; 3]);
    assert!(sandbox.path("triton/build/libtriton.so").exists());

    sandbox.ok("mkdir my-workspace");
    sandbox.write("xla/third_party/gpus/rocm_configure.bzl", "");
    sandbox.write("xla/stream_executor/rocm/helpers.cc", "__global__ void help(int *to) { *to = 1; }\n");
    sandbox.write(
        "xla/stream_executor/rocm/BUILD",
        "cc_library(name = 'rocm_helpers', srcs = ['helpers.cc'], copts = ['-x', 'rocm'])\n",
    );
    follow("bazel", sandbox);
    assert_eq!(sandbox.targets_in("bazel-bin/xla/stream_executor/rocm/librocm_helpers.a"), "gfx1100");
}

#[test]
fn the_cmake_page() {
    need!(on_recent_system());
    let sandbox = need!(hip_project());
    sandbox.link("bin/clangd", need!(tool("clangd-21")));
    sandbox.write("my-toolchain.cmake", "set(CMAKE_CXX_STANDARD 20)\n");
    follow("cmake", &sandbox);
    assert_eq!(sandbox.targets_in("build/app"), "gfx1030");
}

#[test]
fn the_configuration_and_hipcc_pages() {
    need!(tool("meson"));
    let sandbox = need!(hip_project());
    sandbox.write("meson.build", "project('app', 'cpp')\nexecutable('app', 'kernel.cpp')\n");
    follow("configuration", &sandbox);
    follow("hipcc", &sandbox);
    assert_eq!(["kernel.o", "meson-build/app"].map(|file| sandbox.targets_in(file)), ["gfx1030"; 2]);
}

#[test]
fn the_report_page() {
    let sandbox = need!(hip_project());
    follow("report", &sandbox);
    assert!(sandbox.text("report.html").contains("kernel.cpp"));
}

#[test]
fn the_doctor_and_inspect_pages() {
    // The page shows the libraries of sid.
    need!(on_system("sid"));
    let mut sandbox = need!(hip_project());
    sandbox.unset("ROCWRAP_TARGETS");
    follow("doctor", &sandbox);

    sandbox.write("one.hip", BARE_KERNEL.replace("twice", "again"));
    sandbox.ok("rocwrap -nogpuinc -fPIC -c one.hip --offload-arch=gfx1030,gfx90a:xnack+");
    sandbox.ok("rocwrap -nogpuinc -fPIC -c -x hip kernel.cpp --offload-arch=gfx1030 --offload-compress");
    sandbox.ok("rocwrap -shared one.o kernel.o -o libdemo.so");
    let mut damaged = sandbox.read("one.o");
    let bundle = memchr::memmem::find(&damaged, b"__CLANG_OFFLOAD_BUNDLE__").unwrap();
    damaged[bundle] = b'!';
    sandbox.write("two.o", damaged);
    sandbox.ok("ar rc libk.a two.o");
    follow("inspect", &sandbox);
}

#[test]
fn the_packaging_page() {
    let sandbox = need!(hip_project());
    add_checkout(&sandbox);
    follow("packaging", &sandbox);
    assert!(sandbox.path("stage/usr/lib/rocwrap/bin/hipcc").exists());
    assert_eq!(sandbox.targets_in("build/app"), "gfx1030");
}

#[test]
fn the_triton_page() {
    need!(on_recent_system());
    let mut sandbox = Sandbox::new();
    sandbox.set("ROCWRAP_TARGETS", "gfx1100");
    add_triton_projects(&sandbox);
    write_triton_wheel(&sandbox, ".", "3.8.0");
    follow("triton", &sandbox);
    assert!(sandbox.path("triton/build/libtriton.so").exists());
    assert_eq!(sandbox.text("build/v3src/gfx1100.hsaco"), "code for gfx1100");
}
