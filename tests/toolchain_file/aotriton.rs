//! A small aotriton. Its "kernels" are the text that a fake Triton returns.

use crate::{
    assert_says, cmake, need, sandbox,
    support::{Outcome, Sandbox, TRITON, on_recent_system, tool, write_triton_wheel},
    triton_llvm,
};

const GENERATE: &str = "rocwrap generate cmake --for aotriton --source src/aotriton --out out";
const CONFIGURE: &str = "-G Ninja -S src/aotriton -B build --toolchain ../out/toolchain.cmake";

/// A Python environment in `venv/` that holds a Triton of this version.
fn install_triton(sandbox: &Sandbox, version: &str) -> Option<()> {
    sandbox.link("venv/bin/python3", tool("python3")?);
    let site = sandbox.path("venv/lib/python3/site-packages");
    sandbox.write(site.join("triton/__init__.py"), TRITON);
    sandbox.write(site.join("triton/_C/libtriton.so"), "");
    sandbox.write(site.join(format!("triton-{version}.dist-info/METADATA")), "");
    Some(())
}

fn generate(sandbox: &Sandbox, more: &str) -> Outcome {
    sandbox.run(&format!("{GENERATE} {more}"))
}

#[test]
fn an_unsupported_card_gets_the_no_image_library_and_the_reason() {
    let sandbox = need!(sandbox("gfx1010"));
    need!(tool("python3"));
    assert_says(&generate(&sandbox, "").ok().stderr, &["no kernels for gfx1010", "no-image mode", "gfx1151"]);
    cmake(&sandbox, &format!("{CONFIGURE} -DCMAKE_SHARED_LINKER_FLAGS=-fuse-ld=lld")).ok();
    cmake(&sandbox, "--build build").ok();
    let library = sandbox.path("build/v3src/libaotriton_v2.so");
    assert_eq!(sandbox.ok(&format!("env LD_PRELOAD={} true", library.display())), "aotriton loaded\n");
    assert!(!sandbox.path("build/v3src/gfx1151.hsaco").exists());
}

#[test]
fn kernels_come_from_the_local_triton_and_a_failure_stops_the_build() {
    let mut sandbox = need!(sandbox("gfx1151 gfx950"));
    need!(tool("git"));
    need!(install_triton(&sandbox, "3.4.0"));
    sandbox.write("src/aotriton/third_party/aiter.txt", "v0.1.11\n");
    assert_says(
        &generate(&sandbox, "--triton venv").ok().stderr,
        &["no kernels for gfx950; building for gfx1151"],
    );
    cmake(&sandbox, CONFIGURE).ok();
    cmake(&sandbox, "--build build").ok();
    assert_eq!(sandbox.text("build/v3src/gfx1151.hsaco"), "code for gfx1151");

    sandbox.set("VIRTUAL_ENV", sandbox.path("venv")).set("ROCWRAP_TARGETS", "gfx90a:xnack+");
    generate(&sandbox, "").ok();
    let failed = cmake(&sandbox, "--build build").code(1);
    assert_says(&failed.stdout, &["gfx90a.hsaco", "AssertionError"]);

    sandbox.set("ROCWRAP_TARGETS", "gfx942");
    assert_says(&generate(&sandbox, "").ok().stderr, &["ROCm/aiter", "v0.1.11", "AITER_SOURCE_DIR"]);
    cmake(&sandbox, CONFIGURE).fails_with(&["AITER_SOURCE_DIR"]);
    sandbox.ok("git init aiter");
    sandbox.ok("git -C aiter -c user.name=test -c user.email=test commit --allow-empty -m empty");
    let with_aiter = format!("{CONFIGURE} -DAITER_SOURCE_DIR={}", sandbox.path("aiter").display());
    cmake(&sandbox, &with_aiter).fails_with(&["not at the tag"]);
    sandbox.ok("git -C aiter tag v0.1.11");
    cmake(&sandbox, &with_aiter).ok();
    sandbox.set("AITER_SOURCE_DIR", "aiter");
    assert!(!generate(&sandbox, "").ok().stderr.contains("ROCm/aiter"));
    cmake(&sandbox, &format!("{CONFIGURE} -UAITER_SOURCE_DIR")).ok();
}

#[test]
fn a_wheel_is_installed_even_by_a_release_with_no_option_for_it() {
    need!(on_recent_system());
    let mut sandbox = need!(sandbox("gfx1151"));
    sandbox.write("wheels/numpy-2.0-py3-none-any.whl", "");
    write_triton_wheel(&sandbox, "wheels", "3.4.0");
    sandbox.set("PIP_FIND_LINKS", "wheels");
    let notes = generate(&sandbox, "").ok().stderr;
    assert_says(&notes, &["would download pandas,", "pip download", "triton-3.4.0-py3-none-any.whl"]);
    cmake(&sandbox, CONFIGURE).ok();
    cmake(&sandbox, "--build build").ok();
    assert_eq!(sandbox.text("build/v3src/gfx1151.hsaco"), "code for gfx1151");

    let project = sandbox.text("src/aotriton/CMakeLists.txt");
    sandbox.write("src/aotriton/CMakeLists.txt", project + "# AOTRITON_USE_LOCAL_TRITON_WHEEL\n");
    generate(&sandbox, "").ok();
    cmake(&sandbox, CONFIGURE).ok();
    assert_says(&sandbox.text("build/CMakeCache.txt"), &["AOTRITON_USE_LOCAL_TRITON_WHEEL:STRING=/"]);
}

#[test]
fn the_submodule_is_built_when_a_local_llvm_fits_it() {
    let sandbox = need!(triton_llvm::system("gfx1151"));
    sandbox.write("src/aotriton/third_party/.keep", "");
    sandbox.ok("mv src/triton src/aotriton/third_party");
    assert_says(
        &generate(&sandbox, "").ok().stderr,
        &["no Triton", "wants LLVM commit c118864223c6", "--triton"],
    );
    cmake(&sandbox, CONFIGURE).fails_with(&["no Triton"]);

    triton_llvm::install(&sandbox, "/usr", "lib", "20.1.8");
    generate(&sandbox, "").ok();
    cmake(&sandbox, CONFIGURE).ok();
    let commands = sandbox.ok("ninja -C build -t commands aotriton_venv_triton");
    assert_says(&commands, &["TRITON_OFFLINE_BUILD=1", "LLVM_SYSPATH=", "third_party/triton/python"]);
    assert!(!commands.contains("downloads its LLVM"), "{commands}");
}

#[test]
fn doctor_and_bad_input_name_the_cause() {
    let sandbox = need!(sandbox("gfx1151"));
    need!(install_triton(&sandbox, "3.3.1"));
    let doctor = sandbox
        .run("rocwrap doctor --for aotriton --source src/aotriton --triton venv --no-build --json")
        .stdout;
    assert_says(&doctor, &["aotriton-triton-old", "aotriton-wheels"]);
    let unnamed = sandbox.run("rocwrap doctor --for aotriton --no-build --json").stdout;
    assert_says(&unnamed, &["aotriton-no-source"]);
    let is_rocm_5_2 = need!(crate::support::rocm()).llvm_major == 15;
    assert_eq!(unnamed.contains("aotriton-hip-old"), is_rocm_5_2);
    generate(&sandbox, "--triton src").code(2).fails_with(&["neither a wheel nor"]);
    sandbox
        .run("rocwrap env --for aotriton --source src/bare")
        .code(2)
        .fails_with(&["not an aotriton checkout"]);
    sandbox.run("rocwrap env --for aotriton").code(2).fails_with(&["--source"]);
}

#[test]
fn configuring_again_under_run_takes_the_new_targets_and_keeps_them() {
    let mut sandbox = need!(sandbox("gfx1151"));
    let configure = "rocwrap run --for aotriton --source src/aotriton -- cmake -G Ninja -S src/bare -B build";
    sandbox.ok(configure);
    assert!(!crate::seen(&sandbox).contains_key("CMAKE_CXX_COMPILER"));
    sandbox.set("ROCWRAP_TARGETS", "gfx90a").ok(configure);
    cmake(&sandbox, "build").ok();
    assert_eq!(crate::seen(&sandbox)["AOTRITON_TARGET_ARCH"], "gfx90a");
}

#[test]
fn says_what_flydsl_needs_and_stops_before_it_is_cloned() {
    let mut sandbox = need!(sandbox("gfx1151"));
    need!(install_triton(&sandbox, "3.4.0"));
    sandbox.write("src/aotriton/third_party/flydsl-kernel.txt", "\u{feff}v0.3.1\r\n");
    sandbox.write("src/aotriton/third_party/flydsl-compiler.txt", "# the compiler\nflydsl==0.3.1\n");
    sandbox.write("src/aotriton/third_party/flydsl-llvm.txt", "# empty\n");
    let said = |sandbox: &Sandbox| generate(sandbox, "--triton venv").ok().stderr;
    assert_says(&said(&sandbox), &["the wheel flydsl==0.3.1", "ROCm/FlyDSL", "the tag v0.3.1 and"]);
    cmake(&sandbox, CONFIGURE).fails_with(&["AOTRITON_FLYDSL_KERNEL_ROOT"]);

    sandbox.write("wheels/flydsl-0.3.1-py3-none-any.whl", "");
    sandbox.write("flydsl/kernels/common/README", "");
    sandbox.set("PIP_FIND_LINKS", "wheels").set("AOTRITON_FLYDSL_KERNEL_ROOT", "flydsl");
    assert!(!said(&sandbox).to_lowercase().contains("flydsl"));
    cmake(&sandbox, CONFIGURE).ok();

    sandbox.write("src/aotriton/third_party/flydsl-llvm.txt", "git+somewhere@fixed\n");
    assert_says(&said(&sandbox), &["git+somewhere@fixed", "AOTRITON_USE_LOCAL_FLYDSL_WHEEL"]);
    sandbox.set("ROCWRAP_TARGETS", "gfx000");
    assert!(!said(&sandbox).to_lowercase().contains("flydsl"));
}

#[test]
fn a_newer_release_is_not_passed_over() {
    let sandbox = need!(sandbox("gfx000"));
    assert!(!generate(&sandbox, "").ok().stderr.contains("is newer"));
    let project = "src/aotriton/CMakeLists.txt";
    sandbox.write(project, sandbox.text(project).replace("MAJOR_INT 0", "MAJOR_INT 1"));
    assert_says(&generate(&sandbox, "").ok().stderr, &["is newer than any that rocwrap was tried with"]);
}

#[test]
fn says_which_triton_the_kernels_are_accurate_with() {
    let mut sandbox = need!(sandbox("gfx1100"));
    need!(install_triton(&sandbox, "3.5.1"));
    sandbox.ok("sed -i s/1151/1100/ src/aotriton/v3python/gpu_targets.py");
    let said = generate(&sandbox, "--triton venv").ok().stderr;
    assert_says(&said, &["wrong results on gfx1100", "name Triton 3.4"]);
    sandbox.set("ROCWRAP_TARGETS", "gfx90a");
    let said = generate(&sandbox, "--triton venv").ok().stderr;
    assert_says(&said, &["commit 4280ed115088", "the nearest release is 3.4"]);
    assert!(!said.contains("wrong results"), "{said}");
}

#[test]
fn a_triton_that_gives_wrong_results_is_never_chosen_unasked() {
    let mut sandbox = need!(sandbox("gfx1100"));
    need!(install_triton(&sandbox, "3.5.1"));
    sandbox.ok("sed -i s/1151/1100/ src/aotriton/v3python/gpu_targets.py");
    sandbox.set("VIRTUAL_ENV", sandbox.path("venv"));
    generate(&sandbox, "").code(1).fails_with(&["wrong results on gfx1100", "name Triton 3.4"]);
    cmake(&sandbox, CONFIGURE).fails_with(&["Triton 3.5 would compile"]);

    for version in ["3.3.1", "3.4.0", "3.5.0"] {
        sandbox.write(format!("wheels/triton-{version}-py3-none-any.whl"), "");
    }
    sandbox.set("PIP_FIND_LINKS", "wheels");
    generate(&sandbox, "").ok();
    assert_says(&sandbox.text("out/aotriton/pinned.cmake"), &["wheels/triton-3.4.0-"]);
}
