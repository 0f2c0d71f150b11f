//! Which LLVM a Triton checkout gets. The LLVMs here are simulated: only the files that are read.

use crate::{assert_says, need, sandbox, support::Sandbox};

const LLVM_COMMIT_OF_3_4: &str = "8957e64a20fc7f4277565c6cfe3e555c119783ce";
const ENV: &str = "rocwrap env --for triton --source src/triton";

/// Puts an LLVM with MLIR under the simulated system's root.
pub fn install(sandbox: &Sandbox, prefix: &str, lib: &str, version: &str) -> String {
    let prefix = sandbox.path(format!("system{prefix}"));
    sandbox.write(
        prefix.join(lib).join("cmake/llvm/LLVMConfig.cmake"),
        format!("set(LLVM_PACKAGE_VERSION {version})\nset(LLVM_TARGETS_TO_BUILD AArch64;AMDGPU;X86)\n"),
    );
    sandbox.write(prefix.join(lib).join("cmake/mlir/MLIRConfig.cmake"), "");
    sandbox.write_executable(prefix.join("bin/mlir-tblgen"), "");
    prefix.to_str().unwrap().to_owned()
}

/// The real ROCm, but only the LLVMs that the test installs.
pub fn system(targets: &str) -> Option<Sandbox> {
    let (mut sandbox, rocm) = (sandbox(targets)?, crate::support::rocm()?);
    sandbox.write("system/etc/os-release", "ID=debian\n");
    sandbox.link("system/usr/lib/gcc", "/usr/lib/gcc");
    sandbox.link("system/usr/include", "/usr/include");
    sandbox.set("ROCWRAP_SYSTEM_ROOT", sandbox.path("system"));
    sandbox
        .set("ROCWRAP_ROCM", rocm.root)
        .set("ROCWRAP_LLVM", rocm.llvm)
        .set("ROCWRAP_BITCODE", rocm.bitcode);
    Some(sandbox)
}

fn variable(sandbox: &Sandbox, name: &str) -> String {
    sandbox
        .ok(&format!("rocwrap run --for triton --source src/triton -- printenv {name}"))
        .trim_end()
        .to_owned()
}

fn settings(sandbox: &Sandbox) -> String {
    sandbox.ok("rocwrap generate cmake --for triton --source src/triton --out out");
    sandbox.text("out/triton/settings.cmake")
}

#[test]
fn takes_the_llvm_that_fits_the_commit_in_any_layout() {
    let sandbox = need!(system("gfx1030"));
    install(&sandbox, "/usr/lib/llvm-21", "lib", "21.1.8");
    install(&sandbox, "/usr/lib64/llvm19", "lib64", "19.1.7");
    let gentoo = install(&sandbox, "/usr/lib/llvm/20", "lib64", "20.1.8");
    assert_says(&sandbox.run(ENV).ok().stderr, &["Triton 3.2.0 wants LLVM commit c118864223c6", &gentoo]);
    assert_says(&settings(&sandbox), &[&format!("{gentoo}/lib64/cmake/mlir")]);
    assert!(sandbox.path("out/triton/llvm/lib/cmake/mlir").is_dir());

    let exact = install(&sandbox, "/home/.triton/llvm/llvm-c1188642-ubuntu-x64", "lib", "20.0.0git");
    sandbox.link("home/.triton", sandbox.path("system/home/.triton"));
    assert_says(&sandbox.run(ENV).ok().stderr, &[&exact, "built from that commit"]);
}

#[test]
fn stops_before_the_build_when_the_pair_is_known_to_fail() {
    let mut sandbox = need!(system("gfx1030"));
    sandbox.write(
        "src/triton/cmake/llvm-hash.txt",
        format!("\u{feff}{}\r\n", LLVM_COMMIT_OF_3_4.to_uppercase()),
    );
    let llvm = install(&sandbox, "/usr/lib/llvm-20", "lib", "20.1.8");
    let refused = sandbox.run("rocwrap run --for triton --source src/triton -- touch started").code(1);
    refused.fails_with(&[
        "wants LLVM commit 8957e64a20fc",
        &format!("LLVM 20.1.8 in {llvm}"),
        "fails against",
    ]);
    assert!(!sandbox.path("started").exists());
    assert_says(
        &sandbox.run("rocwrap doctor --for triton --source src/triton --no-build --json").code(1).stdout,
        &["triton-llvm-mismatch"],
    );

    sandbox.set("LLVM_SYSPATH", &llvm);
    assert_says(&sandbox.run(ENV).ok().stderr, &["warning", "fails against"]);
}

#[test]
fn says_what_an_llvm_lacks_and_which_packages_add_it() {
    let sandbox = need!(system("gfx1030"));
    sandbox.write("src/triton/third_party/amd/CMakeLists.txt", "find_package(LLD REQUIRED)");
    sandbox.write("src/triton/CMakeLists.txt", "configure_file(${LLVM_SYSPATH}/bin/FileCheck)");
    let llvm = install(&sandbox, "/usr/lib/llvm-20", "lib", "20.1.8");
    sandbox
        .run(ENV)
        .fails_with(&["lacks LLD's libraries, FileCheck", "apt install liblld-20-dev llvm-20-tools"]);

    sandbox.write(format!("{llvm}/lib/cmake/lld/LLDConfig.cmake"), "");
    sandbox.write(format!("{llvm}/libexec/llvm/FileCheck"), "where conda keeps it");
    settings(&sandbox);
    assert_eq!(sandbox.text("out/triton/llvm/bin/FileCheck"), "where conda keeps it");
}

#[test]
fn keeps_the_nvidia_backend_only_where_the_core_needs_it() {
    let sandbox = need!(system("gfx1030"));
    install(&sandbox, "/usr", "lib", "20.1.8");
    assert_says(&settings(&sandbox), &["TRITON_CODEGEN_BACKENDS \"amd\""]);
    sandbox.write("src/triton/lib/Dialect/CMakeLists.txt", "LINK_LIBS NVWSIR");
    assert_says(&settings(&sandbox), &["TRITON_CODEGEN_BACKENDS \"nvidia;amd\""]);
}

#[test]
fn reads_the_llvm_commit_of_3_8_and_warns_of_an_untried_pair() {
    let sandbox = need!(system("gfx1030"));
    sandbox.write("src/triton/cmake/llvm-info.json", r#"{"llvm_hash": "0123456789abcdef0123"}"#);
    install(&sandbox, "/usr/local", "lib", "24.1.0");
    assert_says(&sandbox.run(ENV).ok().stderr, &["warning", "0123456789ab", "has not been tried"]);
}

#[test]
fn the_users_cmake_arguments_go_last_and_do_not_pile_up() {
    let mut sandbox = need!(system("gfx1030"));
    install(&sandbox, "/usr", "lib", "20.1.8");
    sandbox.set("TRITON_APPEND_CMAKE_ARGS", "'-DMINE=a b'");
    let once = variable(&sandbox, "TRITON_APPEND_CMAKE_ARGS");
    assert_eq!(shlex::split(&once).unwrap()[1..], ["-DMINE=a b"]);
    sandbox.set("TRITON_APPEND_CMAKE_ARGS", &once);
    assert_eq!(variable(&sandbox, "TRITON_APPEND_CMAKE_ARGS"), once);
}

#[test]
fn bad_input_is_named() {
    let mut sandbox = need!(system("gfx1030"));
    sandbox.run("rocwrap env --for triton --source src/bare").code(2).fails_with(&["not a Triton checkout"]);
    sandbox.set("LLVM_SYSPATH", "/nowhere");
    sandbox.run(ENV).code(2).fails_with(&["LLVM_SYSPATH is /nowhere"]);
    sandbox.write("src/triton/python/triton/__init__.py", "__version__ = '3.1.0'");
    sandbox.run(ENV).code(2).fails_with(&["3.1.0", "3.2"]);
}

#[test]
fn names_the_code_generator_that_3_9_would_download() {
    let mut sandbox = need!(system("gfx1030"));
    install(&sandbox, "/usr", "lib", "20.1.8");
    sandbox.write("src/triton/python/triton/__init__.py", "__version__ = '3.9.0'");
    sandbox.write("src/triton/third_party/amd/backend/codegen/CMakeLists.txt", "");
    sandbox.write("src/triton/cmake/amd-llvm-info.json", r#"{"llvm_hash": "abcdef0123456789"}"#);
    let phrases =
        ["3.9.0 is newer", "libtriton_amd_codegen.so", "abcdef0123456789", "TRITON_AMD_CODEGEN_PATH"];
    assert_says(&sandbox.run(ENV).ok().stderr, &phrases);
    sandbox.set("TRITON_AMD_CODEGEN_PATH", "/somewhere/libtriton_amd_codegen.so");
    assert!(!sandbox.run(ENV).ok().stderr.contains("would download"));
}
