//! Links of real objects: what they hold decides how they are linked, and whether they may be.

#[path = "../support/mod.rs"]
mod support;

mod inputs;
mod leftovers;
mod openmp;
mod partial;
mod search;

use support::{
    BARE_KERNEL,
    bench::{self, Bench},
};

/// Writes `NAME.hip`, with a kernel and a host function `NAME`, and `main.c`, which calls `a` and `b`.
fn write_sources(bench: &Bench, names: &[&str]) {
    for name in names {
        let kernel = BARE_KERNEL.replace("twice", &format!("kernel_{name}"));
        bench.write(format!("{name}.hip"), format!("{kernel}extern \"C\" void {name}() {{}}\n"));
    }
    bench.write("main.c", "void a(void), b(void);\nint main(void) { a(); b(); }\n");
    bench.ok("gcc -c main.c");
}

/// Links a program that has to start, and to hold the kernels of `a` and `b` once each.
#[track_caller]
fn links_both(bench: &Bench, line: &str) {
    bench.run(&format!("{line} -o app")).quiet();
    assert_eq!(bench.kernels_in("app", "gfx1030"), 2, "{line}");
    bench.ok("./app");
}

/// The flags for each offload driver that the compiler has in working order.
fn drivers(bench: &Bench) -> &'static [&'static str] {
    if (20..23).contains(&bench.rocm.llvm_major) { &["", "--offload-new-driver"] } else { &[""] }
}
