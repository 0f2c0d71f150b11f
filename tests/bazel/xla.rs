//! `--for xla`, against checkouts that have only the lines which rocwrap reads.

use crate::{
    link_gcc, need,
    support::{self, Sandbox},
};

const GENERATE: &str = "rocwrap generate bazel --out repo --for xla";

/// Debian has no roctracer, so these checkouts demand it and leave the other components alone.
fn sandbox() -> Option<Sandbox> {
    support::rocm()?;
    let sandbox = Sandbox::new();
    sandbox.config("targets = 'gfx906 gfx1030'");
    let tracer = "(\"roctracer64\", root),\nrows.append((\"hipblaslt\", paths, True))\n";
    for (dir, rule, finder) in [
        (
            "2023/third_party/tsl",
            format!("{tracer}target_cc_name = \"gcc\""),
            "include/roctracer/roctracer.h",
        ),
        ("2025", tracer.to_owned(), "include/roctracer/roctracer.h"),
        ("2026", String::new(), "requires ROCm 70.1 or higher"),
    ] {
        sandbox.write(format!("{dir}/third_party/gpus/rocm_configure.bzl"), rule);
        sandbox.write(format!("{dir}/third_party/gpus/find_rocm_config.py"), finder);
    }
    Some(sandbox)
}

fn repo_env(sandbox: &Sandbox, name: &str) -> String {
    let rc = sandbox.text("repo/rocwrap.bazelrc");
    rc.split_once(&format!("\"--repo_env={name}=")).unwrap().1.split('"').next().unwrap().to_owned()
}

#[test]
fn rocm_in_usr_becomes_the_root_that_configure_wants() {
    let sandbox = need!(sandbox());
    link_gcc(&sandbox);
    sandbox.ok(&format!("{GENERATE} --source 2023 --stand-ins"));
    let root = sandbox.path(repo_env(&sandbox, "ROCM_PATH"));
    for file in [
        "hip/lib/libamdhip64.so",
        "roctracer/lib/libroctracer64.so",
        "include/hip/hip_version.h",
        "llvm/bin/clang",
        "llvm/bin/clang-offload-bundler",
        "amdgcn/bitcode/ocml.bc",
    ] {
        assert!(root.join(file).exists(), "{file}");
    }
    assert!(!root.join("include/stdlib.h").exists() && !root.join("lib/libhipblaslt.so").exists());
    // XLA's globs follow links, and stop at a loop.
    sandbox.run(&format!("find -L {} -name none", root.display())).quiet();

    let installed = sandbox.text(need!(support::rocm()).root.join("share/hip/version"));
    let reported = sandbox.text(root.join("include/rocm-core/rocm_version.h"));
    for part in ["MAJOR", "MINOR"] {
        let number =
            installed.lines().find_map(|line| line.strip_prefix(&format!("HIP_VERSION_{part}="))).unwrap();
        assert!(reported.contains(&format!("#define ROCM_VERSION_{part} {number}\n")), "{reported}");
    }
    assert_eq!(repo_env(&sandbox, "TF_ROCM_AMDGPU_TARGETS"), "gfx906,gfx1030");
    assert_eq!(
        sandbox.path(repo_env(&sandbox, "GCC_HOST_COMPILER_PATH")),
        sandbox.path("bin/gcc").canonicalize().unwrap()
    );
    let facts = sandbox.text("repo/facts.bzl");
    assert!(facts.contains("compiler = \"gcc\"") && facts.contains("TENSORFLOW_USE_ROCM=1"), "{facts}");
}

#[test]
fn a_missing_component_is_named_and_stood_in_for_only_on_request() {
    let sandbox = need!(sandbox());
    sandbox
        .run(&format!("{GENERATE} --source 2025"))
        .code(1)
        .fails_with(&["not installed: roctracer\n", "--stand-ins"]);
    assert!(!sandbox.path("repo/rocm/lib/libroctracer64.so").exists());
    let before = repo_env(&sandbox, "ROCM_PATH");

    let notes = sandbox.run(&format!("{GENERATE} --source 2025 --stand-ins")).ok().stderr;
    assert!(notes.contains("stand-ins") && notes.contains("roctracer"), "{notes}");
    assert_ne!(repo_env(&sandbox, "ROCM_PATH"), before, "XLA would not configure again");
    // Configure takes an empty answer for a failure.
    assert_ne!(sandbox.ok("readelf --dynamic repo/rocm/lib/libroctracer64.so"), "");
    sandbox.write("main.c", "int main(void) {}");
    for linker in ["bfd", "lld"] {
        sandbox
            .run(&format!(
                "repo/bin/rocwrap-crosstool -fuse-ld={linker} main.c -Lrepo/rocm/lib -lroctracer64"
            ))
            .quiet();
        assert!(!sandbox.ok("readelf --dynamic a.out").contains("roctracer"));
    }
    sandbox.write("a.cc", "#include <roctracer/roctracer.h>");
    sandbox
        .run("repo/bin/rocwrap-crosstool -I repo/rocm/include -c a.cc")
        .fails_with(&["roctracer is not installed", "1 error generated"]);
}

#[test]
fn a_stand_in_joins_the_headers_that_are_there() {
    let sandbox = need!(sandbox());
    let rocm = need!(support::rocm());
    for path in ["include/hip", "share/hip"] {
        sandbox.link(format!("opt/{path}"), rocm.root.join(path));
    }
    sandbox.link("opt/lib/libamdhip64.so", rocm.lib.join("libamdhip64.so"));
    sandbox.write("opt/include/roctracer/roctx.h", "real");
    sandbox.config(&format!(
        "targets = 'gfx906'\n[toolchain]\nrocm = '{}'\nllvm = '{}'\nbitcode = '{}'",
        sandbox.path("opt").display(),
        rocm.llvm.display(),
        rocm.bitcode.display()
    ));
    let notes = sandbox.run(&format!("{GENERATE} --stand-ins")).ok().stderr;
    assert!(notes.contains("miopen") && notes.contains("get rocprim, hipcub"), "{notes}");
    assert_eq!(sandbox.text("repo/rocm/include/roctracer/roctx.h"), "real");
    assert!(
        sandbox.text("repo/rocm/include/roctracer/roctracer.h").contains("#define ROCTRACER_VERSION_MAJOR 0")
    );
    assert!(!sandbox.path("opt/include/roctracer/roctracer.h").exists());
}

#[test]
fn an_xla_that_needs_a_newer_rocm_is_told_the_truth() {
    let sandbox = need!(sandbox());
    sandbox
        .run(&format!("{GENERATE} --source 2026 --stand-ins"))
        .code(1)
        .fails_with(&["needs ROCm 70.1 or later"]);
    assert!(!sandbox.text("repo/rocm/include/rocm-core/rocm_version.h").contains("70"));
}

#[test]
fn run_exports_what_configure_reads() {
    let sandbox = need!(sandbox());
    let output = sandbox.ok("rocwrap run --for xla --source 2025 --stand-ins --out root -- printenv TF_NEED_ROCM TF_ROCM_AMDGPU_TARGETS ROCM_PATH");
    assert_eq!(output, format!("1\ngfx906,gfx1030\n{}\n", sandbox.path("root").display()));
    sandbox.run("find -L root -name none").quiet();
}

#[test]
fn refuses_what_xla_could_not_use() {
    let sandbox = need!(sandbox());
    sandbox.run("rocwrap generate bazel --out 'a b' --for xla").code(2).fails_with(&["' '", "unquoted"]);
    sandbox.run(&format!("{GENERATE} --source home")).code(2).fails_with(&["not a checkout of XLA"]);
    sandbox.config("");
    sandbox.run(GENERATE).code(2).fails_with(&["no GPU target"]);
    assert!(!sandbox.path("repo").exists() && !sandbox.path("a b").exists());
}

#[test]
fn doctor_reports_what_the_checkout_would_trip_over() {
    let sandbox = need!(sandbox());
    sandbox.config("targets = 'gfx906 gfx1030'\ntoolchain.host_compiler = 'g++'");
    sandbox.write(
        "2025/xla/stream_executor/device_description.h",
        "kSupportedGfxVersions[]{\n\"gfx906\", // MI50\n}; \"gfx1030\"",
    );
    let json = sandbox.run("rocwrap doctor --for xla --source 2025 --no-build --json").code(1).stdout;
    for text in [
        "xla-missing-component",
        "xla-wants-clang",
        "built for gfx1030, but at run time it accepts only gfx906",
    ] {
        assert!(json.contains(text), "{json}");
    }
}

#[test]
fn an_xla_for_rocm_5_is_told_when_rocm_is_newer() {
    let sandbox = need!(sandbox());
    sandbox.write("old/third_party/gpus/rocm_configure.bzl", "\"-D__HIP_PLATFORM_HCC__\"");
    let notes = sandbox.run(&format!("{GENERATE} --source old")).ok().stderr;
    let is_rocm_5 = need!(support::rocm()).hip_version.starts_with("5.");
    assert_eq!(notes.contains("written for ROCm 5"), !is_rocm_5, "{notes}");
}

#[test]
fn xla_gets_the_configured_targets_whatever_it_names() {
    let sandbox = need!(sandbox());
    sandbox.config("targets = 'gfx1030'");
    let explain = "explain --as hipcc -- --offload-arch=gfx906 -c k.hip";
    sandbox.run(&format!("rocwrap {explain}")).code(2).fails_with(&["gfx906", "ROCWRAP_MODE=replace"]);
    assert!(
        sandbox
            .ok(&format!("rocwrap run --for xla --stand-ins -- rocwrap {explain}"))
            .contains("--offload-arch=gfx1030")
    );
    sandbox.ok("rocwrap generate bazel --for xla --stand-ins --out pinned");
    let explain = explain.replace("hipcc", "pinned/bin/rocwrap-crosstool");
    assert!(sandbox.ok(&format!("rocwrap {explain}")).contains("--offload-arch=gfx1030"));
}
