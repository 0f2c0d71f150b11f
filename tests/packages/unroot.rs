//! `rocwrap unroot`.

use std::{fs, os::unix::fs::MetadataExt};

use crate::{
    holds, need, root_of,
    support::{
        bench::{Bench, bench},
        tool,
    },
};

fn with_root(dir: &str) -> Option<(Bench, String)> {
    let bench = bench()?;
    bench.ok(&format!("rocwrap generate root --out '{dir}'"));
    fs::create_dir(bench.path("stage")).unwrap();
    let root = bench.path(dir).to_str().unwrap().to_owned();
    Some((bench, root))
}

#[test]
fn text_and_links_get_the_real_paths_and_keep_their_modes() {
    let (bench, root) = need!(with_root("a root"));
    bench.write("a root/notes/mine.txt", "");
    let kept = format!("{root}-other/lib {root}/notes/mine.txt /stage{root}/lib\r\n");
    let text = |top: &str, lib: &str, clang: &str| {
        format!("prefix={top}\r\n-I{top}/include/hip;\"{lib}/libamdhip64.so\" {clang}.\r\n{kept}")
    };
    bench.write_executable(
        "stage/script",
        text(&root, &format!("{root}/lib64"), &format!("{root}/lib/llvm/bin/clang++")),
    );
    bench.ok("chmod 4555 stage/script");
    bench.ok("ln stage/script stage/twin");
    bench.link("stage/link", format!("{root}/include/hip"));

    let listed = bench.run("rocwrap unroot --check stage").code(1).stdout;
    assert!(
        ["stage/script", "stage/twin", "stage/link"].iter().all(|file| listed.contains(file)),
        "{listed}"
    );
    assert!(bench.text("stage/script").contains(&format!("prefix={root}")));

    bench.ok("rocwrap unroot stage");
    let [top, lib, clang] = [&bench.rocm.root, &bench.rocm.lib, &bench.rocm.llvm.join("bin/clang++")]
        .map(|path| path.to_str().unwrap().to_owned());
    assert_eq!(bench.text("stage/script"), text(&top, &lib, &clang));
    let [script, twin] = ["stage/script", "stage/twin"].map(|file| bench.path(file).metadata().unwrap());
    assert_eq!((script.mode() & 0o7777, script.ino()), (0o4555, twin.ino()));
    assert_eq!(bench.path("stage/link").read_link().unwrap(), bench.rocm.root.join("include/hip"));
    assert_eq!(fs::read_dir(bench.path("stage")).unwrap().count(), 3);
    assert_eq!(bench.ok("rocwrap unroot --check stage"), "");
}

#[test]
fn run_paths_and_debug_information_are_mended() {
    let bench = need!(bench());
    let root = root_of(&bench);
    // The linker stores the symbol name `lib` as the tail of the run path's string, which must survive the repair.
    bench.write("p.cpp", "#include <hip/hip_runtime_api.h>\nhipError_t lib;\nint main() { return lib; }\n");
    fs::create_dir(bench.path("stage")).unwrap();
    let compile = format!("g++ -g -D__HIP_PLATFORM_AMD__ -I{root}/include p.cpp");
    bench.ok(&format!("{compile} -rdynamic -Wl,-rpath,/kept:{root}/lib -o stage/plain"));
    bench.ok(&format!("{compile} -gdwarf-4 -gz -o stage/compressed"));
    bench.ok(&format!("{compile} -gz -c -o p.o"));
    bench.ok("ar rcs stage/libp.a p.o");
    assert_eq!(bench.run("rocwrap unroot --check stage").code(1).stdout.lines().count(), 3);
    bench.ok("rocwrap unroot stage");
    for file in ["plain", "compressed", "libp.a"] {
        let lines = bench.run(&format!("readelf -W --debug-dump=rawline stage/{file}")).quiet().stdout;
        assert!(
            !lines.contains("rocwrap-roots")
                && lines.contains(&format!("/{}", bench.rocm.root.join("include/hip").display())),
            "{lines}"
        );
    }
    assert!(!holds(&bench.read("stage/plain"), "rocwrap-roots"));
    assert!(bench.ok("readelf -d stage/plain").contains(&format!("[/kept:{}]", bench.rocm.lib.display())));
    assert!(bench.ok("nm -D stage/plain").contains(" lib\n"));
    bench.ok("g++ stage/libp.a -o relinked");
    ["stage/plain", "stage/compressed", "./relinked"].iter().for_each(|program| _ = bench.ok(program));
}

#[test]
fn what_cannot_be_mended_is_named_and_left_as_it_is() {
    let (bench, root) = need!(with_root("root"));
    bench.write("s.c", format!("const char *place = \"{root}/lib\";\n"));
    bench.ok(&format!("gcc -shared -fPIC s.c -Wl,-rpath,{root}/lib -o stage/libs.so"));
    bench.write("stage/own.cmake", format!("{root}/include\n{root}/libexec/rocwrap\n"));
    bench.write("stage/deleted.pc", "Cflags: -I/home/gone/.cache/rocwrap-roots/0123456789abcdef/include\n");
    bench.write("stage/fine.pc", format!("prefix={root}\n"));
    let stuck = ["stage/libs.so", "stage/own.cmake", "stage/deleted.pc"];
    let before = stuck.map(|file| bench.read(file));
    bench.run("rocwrap unroot stage").code(1).fails_with(&stuck);
    assert_eq!(stuck.map(|file| bench.read(file)), before);
    assert!(!bench.text("stage/fine.pc").contains(&root));
    bench.run("rocwrap unroot absent").code(2).fails_with(&["absent"]);
}

#[test]
fn a_path_inside_compressed_data_is_reported() {
    need!(tool("python3").and(tool("gzip")).and(tool("xz")));
    let (bench, root) = need!(with_root("root"));
    bench.write("m.c", "int plain;\n");
    bench.write("page", format!("{0}{root}/include\n{0}", "Text that compresses well.\n".repeat(99)));
    bench.ok(&format!("gcc -shared m.c -Wl,-rpath,{root}/lib -o m.so"));
    let zip = "import sys, zipfile\nwith zipfile.ZipFile(sys.argv[1], 'w', zipfile.ZIP_DEFLATED) as wheel:\n \
               for name in sys.argv[2:]: wheel.write(name)";
    bench.run_words(["python3", "-c", zip, "stage/m.whl", "m.c", "m.so"]).ok();
    bench.run_words(["python3", "-c", zip, "stage/clean.whl", "m.c"]).ok();
    bench.ok("sh -ec 'gzip <page >stage/page.gz; xz <page >stage/page.xz; gzip <m.c >stage/clean.gz'");
    bench.write("stage/page.zst", zstd::encode_all(&bench.read("page")[..], 3).unwrap());
    bench.write("stage/clean-but-cut.whl", &bench.read("stage/clean.whl")[..36]);
    let mut leaking = vec!["stage/m.whl", "stage/page.gz", "stage/page.xz", "stage/page.zst"];
    if bench.rocm.llvm_major >= 20 {
        bench.write("g.hip", format!("__attribute__((device)) char place[] = \"{root}/lib\";\n"));
        bench.ok("hipcc -nogpuinc --offload-compress -c g.hip -o stage/with-gpu-code.o");
        leaking.push("stage/with-gpu-code.o");
    }

    let listed = bench.run("rocwrap unroot --check stage").code(1).stdout;
    assert_eq!(Vec::from_iter(listed.lines().filter_map(|line| line.split(':').next())), leaking);
    let contents = || Vec::from_iter(leaking.iter().map(|file| bench.read(file)));
    let before = contents();
    let said = bench.run("rocwrap unroot stage").code(1).stderr;
    assert_eq!(said.matches("inside compressed data").count(), leaking.len(), "{said}");
    assert!(contents() == before);
}
