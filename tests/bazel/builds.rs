//! Real Bazels build and start HIP programs. Starting a server costs more than the compiles, so each
//! version gets one test, made of steps.

use crate::{link_gcc, need, server::Bazel, support, targets_in};

const BUILD: &str = "build --config=rocwrap";

#[test]
fn bazel_6_builds_through_crosstool_top() {
    need!(support::rocm());
    let bazel = need!(Bazel::six());
    starts_the_example_in_the_sandbox(&bazel);
    rebuilds_only_after_a_change(&bazel);
    follows_xlas_conventions(&bazel);
    sees_a_header_that_only_gpu_code_includes(&bazel);
    links_a_test_dynamically_with_clang(&bazel);
    uses_the_cache_from_the_sandbox(&bazel);
    needs_clangs_own_headers_declared(&bazel);
    stops_after_an_upgrade(&bazel);
}

#[test]
fn bazel_7_builds_both_ways_and_as_a_module() {
    need!(support::rocm());
    let bazel = need!(Bazel::seven());
    starts_the_example_in_the_sandbox(&bazel);
    rebuilds_only_after_a_change(&bazel);
    follows_xlas_conventions(&bazel);
    is_traced_and_limited_in_memory_from_the_sandbox(&bazel);
    sees_a_header_that_only_gpu_code_includes(&bazel);

    // The steps above went through toolchain resolution and WORKSPACE.
    for way in [
        "--noincompatible_enable_cc_toolchain_resolution --spawn_strategy=local -c dbg",
        "--config=bzlmod --crosstool_top=@bazel_tools//tools/cpp:toolchain",
    ] {
        let log = bazel.run(&format!("{BUILD} {way} //:saxpy")).ok().stderr;
        assert!(log.contains("/bin/rocwrap-crosstool") && log.contains("Compiling _hip/kernels"), "{log}");
        starts(&bazel, &["gfx900", "gfx906"]);
    }
    links_a_test_dynamically_with_clang(&bazel);
}

#[track_caller]
fn starts(bazel: &Bazel, targets: &[&str]) {
    assert!(bazel.sandbox.ok("bazel-bin/saxpy").starts_with("saxpy: "));
    assert_eq!(targets_in(bazel.sandbox.path("bazel-bin/saxpy")), targets);
}

/// ROCm is in /usr, GCC is behind a link, and the repository's path has a space.
fn starts_the_example_in_the_sandbox(bazel: &Bazel) {
    link_gcc(&bazel.sandbox);
    bazel.generate("targets = 'gfx1030'");
    let log = bazel.run(&format!("{BUILD} --spawn_strategy=sandboxed //:saxpy")).ok().stderr;
    assert!(log.contains("-sandbox") && !log.contains("warning:"), "{log}");
    starts(bazel, &["gfx1030"]);
}

fn rebuilds_only_after_a_change(bazel: &Bazel) {
    bazel.generate("targets = 'gfx1030'");
    let log = bazel.run(&format!("{BUILD} //:saxpy")).ok().stderr;
    assert!(!log.contains("SUBCOMMAND"), "{log}");

    bazel.generate("targets = 'gfx900 gfx906'");
    bazel.run(&format!("{BUILD} //:saxpy")).ok();
    starts(bazel, &["gfx900", "gfx906"]);
}

const OPTIMIZED: &str =
    "-c opt --force_pic --spawn_strategy=local --features=compiler_param_file //checks:report";

/// Builds as XLA does: with no sandbox, through param files, and into a shared library.
fn follows_xlas_conventions(bazel: &Bazel) {
    bazel.run(&format!("{BUILD} {OPTIMIZED}")).ok();
    assert_eq!(bazel.sandbox.ok("bazel-bin/checks/report"), "a \"b\" c\noptimized\ngcc\n");
    assert_eq!(targets_in(bazel.sandbox.path("bazel-bin/checks/libchecks.so")), ["gfx900", "gfx906"]);
    assert!(bazel.sandbox.ok("readelf -d bazel-bin/checks/libchecks.so").contains("/with space"));
}

fn sees_a_header_that_only_gpu_code_includes(bazel: &Bazel) {
    bazel.sandbox.write("checks/device_only.h", "#include \"it has changed\"\n");
    bazel.run(&format!("{BUILD} {OPTIMIZED}")).fails_with(&["'it has changed' file not found"]);
}

fn links_a_test_dynamically_with_clang(bazel: &Bazel) {
    let clang = support::rocm().unwrap().clang();
    bazel.generate(&format!("targets = 'gfx906'\ntoolchain.host_compiler = '{}'", clang.display()));
    bazel.run(&format!("{BUILD} //checks:mode_test")).ok();
    assert_eq!(bazel.sandbox.ok("bazel-bin/checks/mode_test"), "plain clang\n");
    let needed = bazel.sandbox.ok("readelf -d bazel-bin/checks/mode_test");
    assert!(needed.contains("libmode.so") && !needed.contains("libamdhip64"), "{needed}");
}

/// Takes clang's own directories out of the declared ones, to show that the build depends on having asked the
/// compiler for them.
fn needs_clangs_own_headers_declared(bazel: &Bazel) {
    let facts = bazel.sandbox.text("home/the toolchain/facts.bzl");
    let without: Vec<_> = facts.lines().filter(|line| !line.contains("/clang/")).collect();
    bazel.sandbox.write("home/the toolchain/facts.bzl", without.join("\n"));
    bazel
        .run(&format!("{BUILD} //:kernels"))
        .fails_with(&["undeclared inclusion", "__clang_hip_runtime_wrapper.h"]);
}

fn uses_the_cache_from_the_sandbox(bazel: &Bazel) {
    for targets in ["gfx900 gfx906", "gfx906"] {
        bazel.generate(&format!("targets = '{targets}'\ncache.dir = '~/cache'"));
        bazel.run(&format!("{BUILD} --spawn_strategy=sandboxed //:saxpy")).ok();
    }
    starts(bazel, &["gfx906"]);
    let stats: serde_json::Value =
        serde_json::from_str(&bazel.sandbox.ok("rocwrap cache stats --json")).unwrap();
    let counts = &stats["counts"];
    assert!(counts["command.miss"] == 1 && counts["command.assembled"] == 1, "{counts}");

    bazel.sandbox.ok("rm -r home/cache");
    bazel.run(&format!("{BUILD} --spawn_strategy=sandboxed --copt=-DAGAIN //:kernels")).ok();
}

fn is_traced_and_limited_in_memory_from_the_sandbox(bazel: &Bazel) {
    let [trace, log] =
        ["home/trace", "home/log"].map(|name| bazel.sandbox.write(name, "").display().to_string());
    let flags = [("TRACE", trace), ("LOG", log)]
        .map(|(name, path)| format!("--action_env=ROCWRAP_{name}={path} --sandbox_writable_path={path}"));
    bazel.run(&format!("{BUILD} --spawn_strategy=sandboxed {} //:kernels", flags.join(" "))).ok();
    let report = bazel.sandbox.ok("rocwrap report home/trace");
    assert!(report.contains("gfx906") && report.contains("kernels"), "{report}");
    let log = bazel.sandbox.text("home/log");
    assert!(log.contains("the pass for gfx906 took") && !log.contains("there is no limit"), "{log}");
}

fn stops_after_an_upgrade(bazel: &Bazel) {
    let (sandbox, bitcode) = (&bazel.sandbox, support::rocm().unwrap().bitcode);
    sandbox.ok(&format!("cp -rL {} home/bitcode", bitcode.display()));
    // The step before has edited this file, and rocwrap overwrites no edit.
    sandbox.ok("rm 'home/the toolchain/facts.bzl'");
    bazel.generate("targets = 'gfx906'\ntoolchain.bitcode = '~/bitcode'");
    bazel.run(&format!("{BUILD} //checks:mode")).ok();
    sandbox.write("home/bitcode/ockl.bc", "another version");
    bazel.run(&format!("{BUILD} //checks:mode")).fails_with(&["ockl.bc has changed", "rocwrap generate"]);
}
