//! The real ROCm's parts, rearranged as other distros arrange theirs.

use std::fs;

use super::bench::Bench;

/// Where a layout keeps each part, from its root.
pub struct Shape {
    pub llvm: &'static str,
    pub bitcode: &'static str,
    pub lib: &'static str,
}

pub const AMD: Shape = Shape { llvm: "llvm", bitcode: "amdgcn/bitcode", lib: "lib" };

/// Lays out the real ROCm under `root`. Clang is copied, since it finds its files from where it really lies.
/// `hip_runtime.h` also defines `REARRANGED`, so a test can tell which install's headers were read.
pub fn install(bench: &Bench, root: &str, shape: &Shape) {
    let rocm = &bench.rocm;
    let place = |part: &str| format!("{root}/{}", part.replace('N', &rocm.llvm_major.to_string()));
    let llvm = place(shape.llvm);
    bench.write_executable(format!("{llvm}/bin/clang"), fs::read(rocm.clang()).unwrap());
    bench.link(format!("{llvm}/bin/clang++"), "clang");
    let of_new_driver = ["clang-linker-wrapper", "llvm-offload-binary"];
    for tool in ["lld", "ld.lld", "clang-offload-bundler", "llvm-objcopy"].into_iter().chain(of_new_driver) {
        bench.link(format!("{llvm}/bin/{tool}"), rocm.llvm.join("bin").join(tool));
    }
    for entry in fs::read_dir(rocm.llvm.join("lib"))
        .unwrap()
        .flatten()
        .filter(|entry| entry.file_name().to_string_lossy().starts_with("libclang-cpp"))
    {
        bench.link(format!("{llvm}/lib/{}", entry.file_name().display()), entry.path());
    }
    for resources in fs::read_dir(rocm.llvm.join("lib/clang"))
        .unwrap()
        .flatten()
        .filter(|entry| entry.path().join("include").exists())
    {
        bench.link(
            format!("{llvm}/lib/clang/{}/include", resources.file_name().display()),
            resources.path().join("include"),
        );
    }
    bench.link(place(shape.bitcode), &rocm.bitcode);
    bench.link(format!("{root}/share/hip"), rocm.root.join("share/hip"));
    for header in fs::read_dir(rocm.root.join("include/hip"))
        .unwrap()
        .flatten()
        .filter(|header| header.file_name() != "hip_runtime.h")
    {
        bench.link(format!("{root}/include/hip/{}", header.file_name().display()), header.path());
    }
    bench.write(
        format!("{root}/include/hip/hip_runtime.h"),
        fs::read_to_string(rocm.root.join("include/hip/hip_runtime.h")).unwrap() + "\n#define REARRANGED\n",
    );
    for library in fs::read_dir(&rocm.lib)
        .unwrap()
        .flatten()
        .filter(|entry| entry.file_name().to_string_lossy().starts_with("libamdhip64.so"))
    {
        bench.link(format!("{}/{}", place(shape.lib), library.file_name().display()), library.path());
    }
}
