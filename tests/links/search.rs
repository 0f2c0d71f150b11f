//! `-fgpu-rdc` code is found wherever the linker finds it.

use crate::{
    bench::{Bench, bench},
    drivers, links_both, need, write_sources,
};

/// `a.o`, and `b.o` inside `lib/libb.a`.
fn build_parts(bench: &Bench, driver: &str) {
    write_sources(bench, &["a", "b"]);
    bench.ok(&format!("hipcc -nogpuinc -fPIC -fgpu-rdc {driver} -c a.hip b.hip"));
    bench.write("lib/.keep", "");
    bench.ok("ar rcs lib/libb.a b.o");
}

#[test]
fn an_archive_keeps_its_kernels_under_every_spelling() {
    let bench = need!(bench());
    bench.write("lib/libscript.so", "/* GNU ld script */\nGROUP ( AS_NEEDED ( libb.a ) )\n");
    bench.write("outer.ld", "SEARCH_DIR(lib) INPUT(-lscript)");
    bench.write("words", "-L lib\n-lb\n");
    bench.link("other", "lib");
    for driver in drivers(&bench) {
        build_parts(&bench, driver);
        for library in [
            "-lb -Llib",
            "-L lib -l b",
            "-Wl,-L,lib -lb",
            "-Wl,--library-path=lib,--library=b",
            "-Llib -Xlinker -l -Xlinker b",
            "-Llib -Wl,-z,now,-l:libb.a,--as-needed",
            "-Wl,@words",
            "-Llib -lscript",
            "-Wl,outer.ld",
            "-Wl,--start-group,lib/libb.a,--end-group",
            "other/libb.a",
        ] {
            links_both(&bench, &format!("hipcc main.o a.o {library}"));
        }
        links_both(&bench, "env LIBRARY_PATH=/nowhere:lib hipcc main.o a.o -lb");
        links_both(&bench, "env ROCWRAP_FLAGS_LINK_ADD='-Llib -lb' hipcc main.o a.o");
    }
}

#[test]
fn an_archive_that_is_named_twice_gives_its_kernels_once() {
    let bench = need!(bench());
    build_parts(&bench, "");
    if bench.rocm.llvm_major < 23 {
        links_both(&bench, "hipcc main.o a.o lib/libb.a ./lib/../lib/libb.a -Llib -lb");
    } else {
        // The new driver reads the linker's own command, so no mention can be hidden from it.
        bench.run("hipcc main.o a.o lib/libb.a ./lib/libb.a").fails_with(&["duplicate symbol"]);
    }
}

#[test]
fn a_shared_library_wins_over_the_archive_beside_it_unless_static_ones_are_asked_for() {
    let bench = need!(bench());
    build_parts(&bench, "");
    bench.write("b.c", "void b(void) {}");
    bench.ok("gcc -shared b.c -o lib/libb.so");
    bench.ok("gcc -c -Db=a b.c -o plain.o");
    bench.run("hipcc main.o plain.o -Llib -lb -o app").quiet();
    assert_eq!(bench.targets_in("app"), "");

    let line = "hipcc main.o a.o -Llib -Wl,--push-state,-Bstatic -lb -Wl,--pop-state";
    if bench.rocm.llvm_major == 15 {
        bench.run(line).code(2).fails_with(&["leave out the kernels in"]);
    } else {
        links_both(&bench, line);
    }
}

#[test]
fn the_linkers_own_directories_are_searched() {
    let bench = need!(bench());
    build_parts(&bench, "");
    for dir in ["usr/include", "usr/lib", "usr/lib64", "lib", "lib64"] {
        bench.link(format!("sysroot/{dir}"), format!("/{dir}"));
    }
    bench.link("sysroot/usr/local/lib", bench.path("lib"));
    links_both(&bench, &format!("hipcc --sysroot={} main.o a.o -lb", bench.path("sysroot").display()));
}

#[test]
fn an_object_that_clang_cannot_be_shown_is_refused() {
    let bench = need!(bench());
    build_parts(&bench, "");
    links_both(&bench, "hipcc main.o a.o -Wl,b.o");
    bench.write("objects.ld", "INPUT(b.o)");
    bench.run("hipcc main.o a.o objects.ld").code(2).fails_with(&["b.o", "linker script"]);
    bench.ok("cp b.o b.rel");
    if bench.rocm.llvm_major < 23 {
        bench.run("hipcc main.o a.o b.rel").code(2).fails_with(&["b.rel", "ends in .o"]);
    } else {
        links_both(&bench, "hipcc main.o a.o b.rel");
    }
}

#[test]
fn gpu_code_that_cannot_be_read_stops_the_link() {
    let bench = need!(bench());
    build_parts(&bench, "");
    bench.ok("hipcc -nogpuinc -c b.hip -o linked.o");
    for (object, magic) in [("b.o", &b"BC\xc0\xde"[..]), ("linked.o", b"__CLANG_OFFLOAD_BUNDLE__")] {
        let mut bytes = bench.read(object);
        let start = memchr::memmem::find(&bytes, magic).unwrap();
        bytes[start] = b'X';
        bench.write("damaged.o", bytes);
        bench.ok("ar rcs libdamaged.a damaged.o");
        for (input, name) in [("damaged.o", "damaged.o"), ("-L. -ldamaged", "libdamaged.a(damaged.o)")] {
            bench.run(&format!("hipcc main.o a.o {input}")).code(2).fails_with(&[
                name,
                "damaged at",
                "remedy",
            ]);
        }
    }
    bench.write("cut.o", &bench.read("b.o")[..1000]);
    bench.run("hipcc main.o a.o cut.o").code(2).fails_with(&["cut.o: damaged"]);
    assert!(!bench.path("a.out").exists());
}

#[test]
fn each_directory_is_read_once_however_many_libraries_there_are() {
    need!(crate::support::tool("strace"));
    let bench = need!(bench());
    let flags: String = (0..200).map(|number| format!("-Ldir{number} -lname{number}\n")).collect();
    (0..200).for_each(|number| _ = bench.write(format!("dir{number}/other"), ""));
    bench.write("flags", flags);
    bench.ok("strace -e trace=%file -o trace rocwrap explain -- main.o @flags");
    let calls =
        bench.text("trace").lines().filter(|call| call.contains("/dir") || call.contains("libname")).count();
    assert!((200..=1000).contains(&calls), "{calls}");
}
