//! The crosstool name, called as Bazel calls it.

use std::process::Command;

use crate::{
    link_gcc, need,
    support::{self, BARE_KERNEL, Sandbox},
    targets_in,
};

/// With `-x rocm`, hip_runtime.h is always included. These flags select a small copy that is quick to parse.
const QUICK_HEADERS: &str = "-nogpuinc -I quick";

fn sandbox() -> Option<Sandbox> {
    support::rocm()?;
    let sandbox = Sandbox::new();
    sandbox.alias("rocwrap-crosstool");
    sandbox.config("targets = 'gfx1030'");
    // ROCm's real headers, too, hold code that clang warns of.
    sandbox.write("quick/hip/hip_runtime.h", format!("{BARE_KERNEL}inline char narrow() {{ return 1000; }}"));
    sandbox.write("k.cc", "");
    Some(sandbox)
}

/// The words of the command that would run.
fn explained(sandbox: &Sandbox, line: &str) -> Vec<String> {
    let json = sandbox.ok(&format!("rocwrap explain --as rocwrap-crosstool --json -- {line}"));
    let plan: serde_json::Value = serde_json::from_str(&json).unwrap();
    serde_json::from_value(plan["command"].clone()).unwrap()
}

#[track_caller]
fn assert_words(words: &[String], present: &[&str], absent: &[&str]) {
    let has = |word: &&str| words.iter().any(|other| other == word);
    assert!(present.iter().all(has) && !absent.iter().any(has), "{words:?}");
}

#[test]
fn gcc_behind_a_link_finds_cc1plus_and_its_headers() {
    let sandbox = need!(sandbox());
    link_gcc(&sandbox);
    sandbox.write("a.cc", "#include <array>");
    sandbox.run("bin/gcc -no-canonical-prefixes -c a.cc").fails_with(&["cc1plus"]);

    sandbox.run("rocwrap-crosstool -no-canonical-prefixes -c a.cc").quiet();
    sandbox.config(&format!("toolchain.host_compiler = '{}'", sandbox.path("bin/gcc").display()));
    sandbox.run("rocwrap-crosstool -no-canonical-prefixes -c a.cc").quiet();
}

#[test]
fn a_fixed_list_of_five_targets_comes_out_as_the_configured_one() {
    let sandbox = need!(sandbox());
    sandbox.alias("crosstool_wrapper_driver_is_not_gcc");
    let five =
        ["gfx900", "gfx906", "gfx908", "gfx90a", "gfx803"].map(|name| format!("--amdgpu-target={name}"));
    let line = format!(
        "crosstool_wrapper_driver_is_not_gcc -x rocm {} '' {QUICK_HEADERS} -c k.cc -o k.o",
        five.join(" ")
    );
    sandbox.run(&line).quiet();
    assert_eq!(targets_in(sandbox.path("k.o")), ["gfx1030"]);
}

#[test]
fn keeps_the_flags_that_xlas_wrapper_drops() {
    let sandbox = need!(sandbox());
    sandbox.config("");
    sandbox.write("forced.h", "#define FORCED 1");
    sandbox.write(
        "k.hip",
        "static_assert(__cplusplus >= 202002L && sizeof(TEXT) == 6 && FORCED && __OPTIMIZE_SIZE__);",
    );
    let params = r#"-c k.hip -x rocm --amdgpu-target=gfx906 -std=c++20 -DTEXT=\"a\ \'b\'\" -Os -include forced.h -o k.o"#;
    sandbox.write("k.params", params);
    sandbox.run(&format!("rocwrap-crosstool {QUICK_HEADERS} @k.params")).quiet();
    assert_eq!(targets_in(sandbox.path("k.o")), ["gfx906"]);
}

#[test]
fn adds_xlas_defaults_to_x_rocm_alone() {
    let sandbox = need!(sandbox());
    let defaults = ["hip/hip_runtime.h", "-fcuda-flush-denormals-to-zero", "-std=c++17", "-O3", "-fPIC"];
    let warnings = ["-Werror", "-Wall", "-Werror=switch"];
    let flags = format!("{} -Wp,-DX -fno-canonical-system-headers --rocm_log -c k.cc", warnings.join(" "));
    let gone = ["-fno-canonical-system-headers", "--rocm_log"];
    assert_words(
        &explained(&sandbox, &format!("-x rocm {flags}")),
        &[&defaults[..], &["-Wp,-DX"]].concat(),
        &[&warnings[..], &gone].concat(),
    );
    assert_words(
        &explained(&sandbox, &format!("-x hip {flags}")),
        &warnings,
        &[&defaults[..], &gone].concat(),
    );
}

#[test]
fn hip_flags_never_reach_gcc() {
    let sandbox = need!(sandbox());
    sandbox.write("a.c", "#include <hip/hip_runtime_api.h>\n#ifdef __clang__\n#error\n#endif\n");
    sandbox
        .run("rocwrap-crosstool --offload-arch=gfx906 --amdgpu-target=gfx906 -fno-gpu-rdc '' -c a.c")
        .quiet();
    assert_eq!(targets_in(sandbox.path("a.o")), [""; 0]);
}

#[test]
fn one_compile_lists_the_headers_of_every_pass() {
    let sandbox = need!(sandbox());
    sandbox.write(
        "k.cc",
        "#ifdef __HIP_DEVICE_COMPILE__\n#include \"gpu.h\"\n#else\n#include \"cpu.h\"\n#endif\n",
    );
    sandbox.write("gpu.h", "");
    sandbox.write("cpu.h", "");
    // The last run is answered from the cache, if the cache takes such a command.
    for cache in ["", "cache.dir = '~/cache'", "cache.dir = '~/cache'"] {
        sandbox.config(&format!("targets = 'gfx1030'\n{cache}"));
        sandbox.write("k.d", "");
        let outcome = sandbox
            .run(&format!("rocwrap-crosstool -x rocm {QUICK_HEADERS} -MD -MF k.d -c k.cc -o k,1.o"))
            .quiet();
        let rules = sandbox.text("k.d");
        assert!(outcome.stdout.is_empty() && rules.contains("gpu.h") && rules.contains("cpu.h"), "{rules}");
    }
}

#[test]
fn a_failure_is_never_status_0() {
    let sandbox = need!(sandbox());
    sandbox.write("k.cc", "#include \"absent.h\"");
    for flags in ["-x rocm -nogpuinc -I quick", "-x hip -nogpuinc", ""] {
        sandbox
            .run(&format!("rocwrap-crosstool {flags} -MD -MF k.d -c k.cc -o k.o"))
            .code(1)
            .fails_with(&["absent.h"]);
    }
    sandbox.run("rocwrap-crosstool -x rocm -c k.cc -o").fails_with(&["-o"]);
    sandbox.write("k.cc", "");
    sandbox
        .run("rocwrap-crosstool -x rocm -nogpuinc -I quick -MD -MF absent/k.d -c k.cc -o k.o")
        .fails_with(&["absent/k.d"]);
}

#[test]
fn a_generated_toolchain_compiles_and_links_in_an_empty_environment() {
    let mut sandbox = need!(sandbox());
    sandbox.config("");
    sandbox.set("AMDGPU_TARGETS", "gfx906").ok("rocwrap generate bazel --out repo");
    sandbox.write("main.cc", "#include <iostream>\nint main() { std::cout << 7; }");
    for line in [
        &format!("-x rocm {QUICK_HEADERS} -c k.cc -o k.o"),
        "-c main.cc",
        "-pass-exit-codes -fuse-ld=lld main.o k.o -o with-lld",
        "-pass-exit-codes main.o k.o -o program",
    ] {
        let mut command = Command::new(sandbox.path("repo/bin/rocwrap-crosstool"));
        let output = command.args(line.split(' ')).env_clear().current_dir(sandbox.root()).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{line}: {output:?}");
    }
    for program in ["./program", "./with-lld"] {
        assert_eq!(sandbox.ok(program), "7");
        assert_eq!(targets_in(sandbox.path(program)), ["gfx906"]);
    }
}

#[test]
fn relocatable_device_code_is_linked_by_clang() {
    let sandbox = need!(sandbox());
    sandbox.write("k.cc", "int main() {}");
    sandbox.ok(&format!("rocwrap-crosstool -x rocm -fgpu-rdc {QUICK_HEADERS} -c k.cc -o k.o"));
    sandbox.run("rocwrap-crosstool -pass-exit-codes -fgpu-rdc k.o -o program").quiet();
    assert_eq!(targets_in(sandbox.path("program")), ["gfx1030"]);
}
