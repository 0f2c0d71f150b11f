//! A small Triton, built against sid's real MLIR.

use std::{fs, path::Path};

use crate::{
    assert_says, need, sandbox,
    support::{self, BARE_KERNEL, Sandbox, on_recent_system},
};

const LLVM: &str = "/usr/lib/llvm-23";
const BUILD: &str =
    "rocwrap run --for triton --source src/triton/python -- python3 src/triton/python/setup.py";

fn with_mlir() -> Option<Sandbox> {
    on_recent_system()?;
    let sandbox = sandbox("gfx1030")?;
    sandbox.write("src/triton/cmake/llvm-hash.txt", "0123456789abcdef0123456789abcdef01234567");
    Some(sandbox)
}

/// A prefix of links to the real LLVM, with its own copies of the CMake packages to edit.
fn linked_copy(sandbox: &mut Sandbox, keep: impl Fn(&str) -> bool) {
    for part in ["bin", "include"] {
        sandbox.link(Path::new("llvm").join(part), Path::new(LLVM).join(part));
    }
    for entry in fs::read_dir(format!("{LLVM}/lib")).unwrap().flatten() {
        if entry.file_name().to_str().is_some_and(|name| name != "cmake" && keep(name)) {
            sandbox.link(Path::new("llvm/lib").join(entry.file_name()), entry.path());
        }
    }
    sandbox.ok(&format!("cp -r {LLVM}/lib/cmake llvm/lib"));
    sandbox.set("LLVM_SYSPATH", sandbox.path("llvm"));
}

#[test]
fn links_the_shared_llvm_once_and_builds_for_amd_alone() {
    let sandbox = need!(with_mlir());
    assert_says(&sandbox.ok(BUILD), &["has an nvidia module: True"]);
    let dynamic_section = sandbox.ok("readelf -d src/triton/build/libtriton.so");
    assert_says(&dynamic_section, &[&format!("runpath: [{LLVM}/lib]")]);

    // Without the hook's `_rocwrap_link_one_llvm`, the same project holds LLVM twice and aborts when it is loaded.
    let undo = sandbox.write("undo.cmake", "function(_rocwrap_link_one_llvm)\nendfunction()\n");
    let project = sandbox.text("src/triton/CMakeLists.txt");
    sandbox.write("src/triton/CMakeLists.txt", format!("{project}include({})\n", undo.display()));
    sandbox.run(BUILD).fails_with(&["registered more than once"]);
}

#[test]
fn mends_an_mlir_package_whose_library_lies_elsewhere() {
    let mut sandbox = need!(with_mlir());
    linked_copy(&mut sandbox, |name| !name.starts_with("libMLIR.so"));
    let unaided = sandbox.run("cmake -G Ninja -S src/triton -B plain -DLLVM_LIBRARY_DIR=../../llvm/lib");
    unaided.fails_with(&["libMLIR.so"]);
    assert_says(&sandbox.ok(BUILD), &["has an nvidia module"]);
}

/// Simulated: sid's LLVM, made to say that it is static and has no NVPTX.
#[test]
fn a_static_llvm_is_linked_with_the_code_generators_that_it_has() {
    let mut sandbox = need!(with_mlir());
    linked_copy(&mut sandbox, |_| true);
    let package = "llvm/lib/cmake/llvm/LLVMConfig.cmake";
    let static_llvm = "set(LLVM_LINK_LLVM_DYLIB OFF)\nset(LLVM_TARGETS_TO_BUILD AMDGPU;BPF;X86)\n";
    sandbox.write(package, sandbox.text(package) + static_llvm);
    sandbox.ok("rocwrap generate cmake --for triton --source src/triton --out out");
    crate::cmake(&sandbox, "-G Ninja -S src/triton -B build --toolchain ../out/toolchain.cmake").ok();
    let commands = sandbox.ok("ninja -C build -t commands triton");
    assert_says(&commands, &["libLLVMBPFCodeGen.a"]);
    assert!(!commands.contains("NVPTXDesc"), "{commands}");
}

/// Without these variables, Triton looks for lld in /opt/rocm when it compiles a kernel.
#[test]
fn the_run_time_variables_name_a_working_lld_and_the_hip_library() {
    let sandbox = need!(sandbox("gfx1030"));
    let clang = need!(support::rocm()).clang();
    sandbox.write("k.hip", BARE_KERNEL);
    let flags = "-nogpuinc -nogpulib --offload-arch=gfx1030 --cuda-device-only -S";
    sandbox.ok(&format!("{} {flags} k.hip -o k.s", clang.display()));
    sandbox.ok(&format!("{} --target=amdgcn-amd-amdhsa -mcpu=gfx1030 -c k.s -o k.o", clang.display()));
    let variable =
        |name| sandbox.ok(&format!("rocwrap run --for triton -- printenv {name}")).trim_end().to_owned();
    sandbox.ok(&format!("{} -flavor gnu -shared k.o -o k.hsaco", variable("TRITON_HIP_LLD_PATH")));
    sandbox.ok("rocwrap inspect k.hsaco --expect gfx1030");
    let library = variable("TRITON_LIBHIP_PATH");
    assert!(library.ends_with("libamdhip64.so") && Path::new(&library).is_file(), "{library}");
    assert_eq!(variable("TRITON_OFFLINE_BUILD"), "1");
}

#[test]
fn names_the_build_tools_that_are_missing_and_no_others() {
    let sandbox = need!(with_mlir());
    let requires = |list: &str| {
        sandbox.write("src/triton/python/pyproject.toml", format!("[build-system]\nrequires = [{list}]\n"));
        sandbox.run("rocwrap run --for triton --source src/triton -- true").ok().stderr
    };
    let said = requires("'pip>=1', 'cmake>=3.20', 'not_installed>=2.13'");
    assert_says(&said, &["warning: Triton's build needs 'not_installed>=2.13', which", "pip install"]);
    assert!(!requires("'pip>=1', 'cmake>=3.20'").contains("build needs"));
}

#[test]
fn an_option_of_another_project_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.run("rocwrap env --for triton --triton .").code(2).fails_with(&["--for aotriton", "--source"]);
    sandbox.run("rocwrap env --for triton --stand-ins").code(2).fails_with(&["--for xla"]);
}
