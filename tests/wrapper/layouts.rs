//! Builds in other distros' layouts, simulated from the real parts.

use crate::{
    bench::{Bench, bench},
    need,
    support::layout::{AMD, Shape, install},
};

/// Builds and starts a program, and checks that clang, the bitcode and the runtime came from `root`.
fn builds_from(bench: &Bench, root: &str, flags: &str) {
    let compile = bench.run(&format!("rocwrap -v -c k.hip {flags}")).ok().stderr;
    let link = bench.ok("rocwrap -Wl,--trace k.o -o k");
    let root = bench.path(root).display().to_string();
    let words = || compile.split_whitespace().chain(link.lines());
    for part in ["bin/clang\"", "ocml.bc", "libamdhip64.so"] {
        assert!(words().any(|word| word.ends_with(part)), "{part}");
        assert_eq!(words().find(|word| word.ends_with(part) && !word.contains(&root)), None);
    }
    assert_eq!(bench.ok("./k"), "started\n");
    assert_eq!(bench.kernels_in("k", "gfx1030"), 1);
}

fn in_system(root: &str, shape: &Shape) -> Option<Bench> {
    let mut bench = bench()?;
    install(&bench, &format!("sys/{root}"), shape);
    let system = bench.path("sys");
    bench.forget_rocm().set("ROCWRAP_SYSTEM_ROOT", system);
    Some(bench)
}

pub const NEEDS_MARK: &str =
    "#include <hip/hip_runtime.h>\n#ifndef REARRANGED\n#error the other install's headers\n#endif\n";

fn with_own_headers(bench: &Bench, root: &str) {
    bench.write("mark.h", NEEDS_MARK);
    builds_from(bench, root, "-include mark.h");
}

#[test]
fn opt_rocm() {
    let bench = need!(in_system("opt/rocm-6.1.0", &AMD));
    bench.link("sys/opt/rocm", "rocm-6.1.0");
    with_own_headers(&bench, "sys/opt/rocm");
}

#[test]
fn arch() {
    with_own_headers(&need!(in_system("opt/rocm", &Shape { llvm: "lib/llvm", ..AMD })), "sys/opt/rocm");
}

#[test]
fn therock() {
    let shape = Shape { llvm: "lib/llvm", bitcode: "lib/llvm/amdgcn/bitcode", lib: "lib" };
    with_own_headers(&need!(in_system("opt/rocm/core-7.10", &shape)), "sys/opt/rocm/core-7.10");
}

#[test]
fn gentoo_in_a_prefix() {
    let mut bench = need!(bench());
    install(&bench, "prefix/usr", &Shape { llvm: "lib/llvm/N", bitcode: "lib/amdgcn/bitcode", lib: "lib64" });
    let prefix = bench.path("prefix");
    bench.forget_rocm().set("EPREFIX", prefix);
    with_own_headers(&bench, "prefix/usr");
}

#[test]
fn fedora() {
    let shape = Shape {
        llvm: "lib64/rocm/llvm",
        bitcode: "lib64/rocm/llvm/lib/clang/N/lib/amdgcn/bitcode",
        lib: "lib64",
    };
    builds_from(&need!(in_system("usr", &shape)), "sys/usr", "");
}
