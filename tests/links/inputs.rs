use crate::{
    bench::bench,
    need,
    support::{
        BARE_KERNEL,
        layout::{self, AMD},
    },
};

#[test]
fn hip_objects_built_with_lto_link_with_gcc() {
    let bench = need!(bench());
    bench.run("hipcc -nogpuinc -flto=auto -c b.hip").quiet();
    bench.run("hipcc -flto=thin -c f.c").quiet();
    bench.run("g++ -flto=auto b.o f.o -lamdhip64 -o b").quiet();
    assert_eq!(bench.kernels_in("b", "gfx1030"), 1);
}

#[test]
fn gccs_lto_objects_are_not_lost_in_clangs_link() {
    let bench = need!(bench());
    bench.ok("gcc -fPIC -flto -c f.c");
    bench.ok("gcc-ar rcs libf.a f.o");
    bench.write("objects", "f.o\n");
    for inputs in [
        "f.o",
        "-fuse-ld=lld f.o",
        "-flto=auto -Wl,@objects",
        "-Wl,--whole-archive -L. -lf -Wl,--no-whole-archive",
        "-nogpuinc -fPIC b.hip f.o",
    ] {
        bench.run(&format!("hipcc -shared {inputs} -o l.so")).quiet();
        assert!(bench.ok("nm -D l.so").contains(" T plain"), "{inputs}");
    }
}

#[test]
fn clangs_lto_objects_link_without_llvmgold() {
    let mut bench = need!(bench());
    layout::install(&bench, "rocm", &AMD);
    let root = bench.path("rocm");
    bench.forget_rocm().set("ROCM_PATH", root).ok("clang -fPIC -flto -c f.c");
    assert!(bench.read("f.o").starts_with(b"BC"));
    bench.run("hipcc -shared f.o -o l.so").quiet();
    assert!(bench.ok("nm -D l.so").contains(" T plain"));
    bench.ok("gcc -fPIC -flto -Dplain=other -c f.c -o g.o");
    bench.run("hipcc -shared f.o g.o -o l.so").fails_with(&["g.o holds only GCC's", "-ffat-lto-objects"]);
}

#[test]
fn an_rdc_link_finds_its_targets_and_flags_in_the_objects() {
    let bench = need!(bench()).without_targets();
    bench.ok("hipcc -nogpuinc -fgpu-rdc --offload-arch=gfx1030 -c b.hip");
    bench.ok("ar rcs libb.a b.o");
    for line in ["hipcc -fgpu-rdc b.o", "hipcc b.o", "clang++ b.o", "hipcc -fgpu-rdc libb.a", "hipcc -L. -lb"]
    {
        bench.run(&format!("{line} -o app")).quiet();
        assert_eq!(bench.kernels_in("app", "gfx1030"), 1, "{line}");
        assert!(!bench.ok("readelf -lW app").contains("RWE"), "the stack is executable");
    }
}

#[test]
fn an_archives_kernels_survive_beside_other_rdc_objects() {
    let bench = need!(bench());
    bench.write("m.hip", format!("{BARE_KERNEL}void call(); int main() {{ call(); }}"));
    bench.write("l.hip", format!("{BARE_KERNEL}void call() {{}}").replace("twice", "other"));
    bench.ok("hipcc -nogpuinc -fgpu-rdc -c m.hip l.hip");
    bench.ok("ar rcs libl.a l.o");
    bench.ok("ar rcs odd.a l.o");
    bench.ok("ar rcsT libthin.a l.o");
    for library in [
        "libl.a",
        "-L. -ll",
        "-L. -l:libl.a",
        "-Wl,libl.a",
        "-Wl,-L.,-ll",
        "-Wl,--whole-archive libl.a -Wl,--no-whole-archive",
        "libthin.a",
        "odd.a",
        "-Wl,l.o",
    ] {
        let outcome = bench.run(&format!("hipcc -fgpu-rdc m.o {library} -o m"));
        if library == "odd.a" && bench.rocm.llvm_major == 15 {
            outcome.fails_with(&["leave out the kernels in"]);
        } else {
            outcome.quiet();
            assert_eq!(bench.kernels_in("m", "gfx1030"), 2, "{library}");
        }
    }
}

#[test]
fn a_partial_link_keeps_the_kernels_of_every_rdc_object() {
    let bench = need!(bench());
    bench.write("l.hip", BARE_KERNEL.replace("twice", "other"));
    bench.ok("hipcc -nogpuinc -fgpu-rdc -c b.hip l.hip");
    bench.run("hipcc -r b.o l.o -o both.o").quiet();
    bench.run("hipcc both.o -o app").quiet();
    assert_eq!(bench.kernels_in("app", "gfx1030"), 2);
}

#[test]
fn an_rdc_link_for_another_target_is_refused() {
    let mut bench = need!(bench()).without_targets();
    bench.ok("hipcc -nogpuinc -fgpu-rdc --offload-arch=gfx1030 -c b.hip");
    bench.ok("ar rcs libb.a b.o");
    bench
        .run("hipcc -fgpu-rdc --offload-arch=gfx1030,gfx900 libb.a")
        .fails_with(&["libb.a(b.o) was compiled for gfx1030", "kernels would be missing"]);
    bench
        .set("ROCWRAP_TARGETS", "gfx900")
        .run("hipcc -fgpu-rdc b.o")
        .fails_with(&["is for gfx900 (from ROCWRAP_TARGETS)"]);
    assert!(!bench.path("a.out").exists());
}

#[test]
fn a_static_library_whose_gpu_code_is_linked_is_not_linked_again() {
    let bench = need!(bench());
    bench.ok("hipcc -nogpuinc -fgpu-rdc -c b.hip");
    bench.ok("hipcc -fgpu-rdc --emit-static-lib b.o -o libb.a");
    bench.ok("hipcc libb.a -o b");
    assert_eq!(bench.kernels_in("b", "gfx1030"), 1);
}

#[test]
fn objects_from_a_clang_that_defaults_to_no_pie_link_with_gcc() {
    let mut bench = need!(bench());
    bench.write_executable(
        "spack/clang++",
        format!("#!/bin/sh\nexec {} -fno-pie \"$@\"\n", bench.rocm.clang().display()),
    );
    bench.link("resource-root", bench.ok("clang++ -print-resource-dir").trim());
    let dir = bench.path("spack");
    bench.set("HIP_CLANG_PATH", dir).ok("hipcc -nogpuinc -c b.hip");
    bench.run("g++ -pie b.o -lamdhip64 -o b").quiet();
}

#[test]
fn one_command_in_two_directories_gives_objects_that_link_together() {
    let bench = need!(bench());
    let source = format!("#include \"name.h\"\n{BARE_KERNEL}");
    for (dir, name) in [("one", "first"), ("two", "second"), ("copy", "first")] {
        bench.write(format!("{dir}/k.hip"), &source);
        bench.write(format!("{dir}/include/name.h"), format!("#define twice {name}\n"));
        bench.ok(&format!(
            "env -C {dir} hipcc -nogpuinc -fPIC -fgpu-rdc -fdebug-compilation-dir=. -Iinclude -c k.hip"
        ));
    }
    bench.run("hipcc -shared one/k.o two/k.o -o l.so").quiet();
    assert_eq!(bench.kernels_in("l.so", "gfx1030"), 2);
    let [one, two, copy] = ["one", "two", "copy"].map(|dir| {
        let command = bench
            .ok(&format!("env -C {dir} rocwrap explain -- -fdebug-compilation-dir=. -Iinclude -c k.hip"));
        command.lines().next().unwrap().to_owned()
    });
    assert!(one == copy && one != two);
}
