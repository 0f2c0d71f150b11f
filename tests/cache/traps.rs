//! Changes that other caches are known to miss.

use std::{fs, os::unix::fs::symlink};

use crate::{
    need,
    project::{Project, SLOW, passes_of, wait_until},
    support,
};

fn define(project: &Project, path: &str, value: u32) {
    project.write(path, format!("#define VALUE {value}\n"));
}

#[test]
fn a_header_that_only_one_target_reads() {
    for mut project in Project::for_each_driver() {
        project.set("ROCWRAP_TARGETS", "gfx906,gfx1030");
        project.source_of_value("#ifdef __gfx1030__\n#include \"gpu.h\"\n#else\n#define VALUE 0\n#endif");
        define(&project, "gpu.h", 1);
        project.notices("", || define(&project, "gpu.h", 2)).are("pass.recorded=2");
        if project.clang_major == 21 {
            project.notices("--offload-new-driver", || define(&project, "gpu.h", 3));
        }
    }
}

#[test]
fn a_new_header_that_shadows_an_old_one() {
    let project = need!(Project::new());
    project.source_of_value("#include \"outer/outer.h\"");
    project.write("outer/outer.h", "#include \"lib/value.h\"\n");
    define(&project, "last/lib/value.h", 1);
    fs::create_dir_all(project.path("has-lib/lib")).unwrap();
    fs::create_dir(project.path("empty")).unwrap();
    project.link("linked/lib/value.h", "../../target.h");
    let flags = "-Iabsent -I./linked -Iempty/ -Ihas-lib -Ilast";
    let shadows =
        ["has-lib/lib/value.h", "empty/lib/value.h", "target.h", "absent/lib/value.h", "outer/lib/value.h"];
    for (path, value) in shadows.into_iter().zip(2..) {
        project.notices(flags, || define(&project, path, value));
    }
    project.write("last/lib/unrelated.h", "");
    project.check(flags).are("command.hit");
}

/// With so many names, a directory is listed and not asked for each.
#[test]
fn a_new_header_that_shadows_one_of_many() {
    let project = need!(Project::new());
    let mut includes = String::new();
    for number in 0..100 {
        project.write(format!("last/other{number}.h"), "");
        includes += &format!("#include <other{number}.h>\n");
    }
    project.source_of_value(&format!("{includes}#include <Value.h>"));
    define(&project, "last/Value.h", 1);
    project.write("first/keep", "");
    project.notices("-Ifirst -Ilast", || define(&project, "first/Value.h", 2));
    project.write("first/unrelated.h", "");
    project.check("-Ifirst -Ilast").are("command.hit");
}

#[test]
fn includes_that_climb_out_of_a_directory() {
    let project = need!(Project::new());
    project.write("top/far/keep", "");
    define(&project, "top/value.h", 1);
    for (number, include) in
        ["#include \"../value.h\"", "#define TEXT(x) #x\n#include TEXT(../value.h)"].into_iter().enumerate()
    {
        project.write(format!("lib{number}/inner/outer.h"), format!("{include}\n"));
        project.source_of_value(&format!("#include \"lib{number}/inner/outer.h\""));
        project.notices("-Itop/far", || define(&project, &format!("lib{number}/value.h"), 2));
    }
    // The same names, but `..` now leads elsewhere.
    project.source_of_value("#include \"lib0/inner/../value.h\"");
    project.notices("", || {
        fs::remove_dir_all(project.path("lib0/inner")).unwrap();
        project.link("lib0/inner", "../top/far");
    });
}

#[test]
fn a_forced_header_that_appears_in_the_working_directory() {
    let project = need!(Project::new());
    project.source_of_value("");
    fs::create_dir(project.path("src")).unwrap();
    fs::rename(project.path("k.hip"), project.path("src/k.hip")).unwrap();
    define(&project, "include/forced.h", 1);
    let compile = |prefix: &str| {
        project.ok(&format!("{prefix} {} -Iinclude -include forced.h -c src/k.hip", project.compiler));
        project.read("k.o")
    };
    let before = compile("");
    define(&project, "forced.h", 2);
    let after = compile("");
    assert!(after != before && after == compile("env ROCWRAP_CACHE_DIR="));
}

#[test]
fn a_header_that_has_include_asks_about() {
    let project = need!(Project::new());
    for (number, (test, is_literal)) in [
        ("#if __has_include(<sub/@.h>)", true),
        ("#define HAS(x) __has_include(x)\n#if HAS(\"sub/@.h\")", true),
        ("#define TEXT(x) #x\n#if __has_include(TEXT(sub/@.h))", false),
        ("#define JOIN(a, b) a##b\n#if JOIN(__has_, include)(<sub/@.h>)", false),
    ]
    .into_iter()
    .enumerate()
    {
        let test = test.replace('@', &format!("new{number}"));
        project.source_of_value(&format!("{test}\n#define VALUE 1\n#else\n#define VALUE 2\n#endif"));
        project.ok(&project.line("-Iinclude"));
        project.counts();
        project.check("-Iinclude").are(if is_literal { "command.hit" } else { "pass.preprocessed=2" });
        project.notices("-Iinclude", || drop(project.write(format!("include/sub/new{number}.h"), "")));
    }
}

#[test]
fn an_edit_that_keeps_the_size_and_the_modification_time() {
    let project = need!(Project::new());
    project.source_of_value("#include \"value.h\"");
    define(&project, "value.h", 1);
    let modified = fs::metadata(project.path("value.h")).unwrap().modified().unwrap();
    project.notices("", || {
        define(&project, "value.h", 2);
        fs::File::open(project.path("value.h")).unwrap().set_modified(modified).unwrap();
    });
}

/// Runs a compile of a source that ends in `SLOW`, and makes the change after its pass has read the headers.
fn change_in_mid_pass(project: &Project, flags: &str, change: impl FnOnce()) {
    let mut compile = project.start(&project.line(flags));
    // A tenth of a second of user time into the pass, it has read the headers.
    let user_ticks = |id: &String| {
        fs::read_to_string(format!("/proc/{id}/stat")).ok()?.split(' ').nth(13)?.parse::<u32>().ok()
    };
    wait_until("the headers are read", || {
        passes_of(compile.id()).iter().any(|id| user_ticks(id) >= Some(10))
    });
    change();
    assert!(compile.wait().unwrap().success());
}

#[test]
fn an_edit_in_the_middle_of_the_compile() {
    let project = need!(Project::new());
    project.source_of_value(&format!("#include \"current/value.h\"\n{SLOW}"));
    define(&project, "one/value.h", 1);
    define(&project, "two/value.h", 2);
    project.link("current", "one");
    let relink = || {
        fs::remove_file(project.path("current")).unwrap();
        symlink("two", project.path("current")).unwrap();
    };
    let changes: [&dyn Fn(); 2] = [&|| define(&project, "one/value.h", 3), &relink];
    for (number, change) in changes.into_iter().enumerate() {
        let flags = format!("--cuda-device-only -DRUN={number}");
        change_in_mid_pass(&project, &flags, change);
        project.counts().are("unstored.input-changed");
        project.check(&flags).are("command.miss");
    }
}

/// A preloaded library puts this machine's clock an hour ahead, so that the clock of every file system is behind it.
#[test]
fn an_edit_in_the_middle_of_the_compile_on_a_file_system_whose_clock_is_behind() {
    let mut project = need!(Project::new());
    need!(support::tool("gcc"));
    let ahead = "#include <sys/syscall.h>\n#include <time.h>\n#include <unistd.h>
        int clock_gettime(clockid_t clock, struct timespec *time) {
          int status = syscall(SYS_clock_gettime, clock, time);
          if (clock == CLOCK_REALTIME) time->tv_sec += 3600;
          return status;
        }\n";
    project.write("ahead.c", ahead);
    project.ok("gcc -shared -fPIC ahead.c -o ahead.so");
    let library = project.path("ahead.so");
    project.set("LD_PRELOAD", library);
    project.source_of_value(&format!("#include <value.h>\n{SLOW}"));
    // The first header is on the output's file system and outside the unit's ID. The second is the other way round.
    let elsewhere = tempfile::tempdir_in("/dev/shm").unwrap();
    for (option, dir) in [("-isystem", project.path("system")), ("-I", elsewhere.path().to_owned())] {
        let (flags, header) = (format!("--cuda-device-only {option} {}", dir.display()), dir.join("value.h"));
        define(&project, header.to_str().unwrap(), 1);
        change_in_mid_pass(&project, &flags, || define(&project, header.to_str().unwrap(), 2));
        let counts = project.check(&flags);
        assert!(counts.of("unstored.input-changed") > 0 && counts.of("pass.recorded") == 0, "{counts:?}");
        project.check(&flags).are("command.hit");
    }
}

#[test]
fn links_and_copies() {
    let project = need!(Project::new());
    project.source_of_value("#include \"link/../value.h\"");
    for (dir, value) in [("a", 1), ("b", 2)] {
        define(&project, &format!("{dir}/value.h"), value);
        project.write(format!("{dir}/inner/keep"), "");
    }
    project.link("link", "a/inner");
    project.notices("", || {
        fs::remove_file(project.path("link")).unwrap();
        project.link("link", "b/inner");
    });

    // While -I names the system directory, clang drops it and reads the header by its other path.
    project.source_of_value("#include <value.h>");
    project.link("current", "a");
    project.notices("-Icurrent -isystem a", || {
        fs::remove_file(project.path("current")).unwrap();
        project.link("current", "b");
    });

    let once = "#pragma once\n+ 1\n";
    project.source_of_value("constexpr int VALUE = 0\n#include \"one.h\"\n#include \"two.h\"\n;");
    project.write("one.h", once);
    project.link("two.h", "one.h");
    project.notices("", || {
        fs::remove_file(project.path("two.h")).unwrap();
        project.write("two.h", once);
    });
}

#[test]
fn what_preprocessed_text_does_not_show() {
    let project = need!(Project::new());
    let unrolled = |count: u32| {
        let kernel = "__attribute__((global)) void f(volatile int *x, int n) {\n#pragma unroll COUNT\nwhile (n--) *x = n; }";
        project.source(&format!("#define COUNT {count}\n{kernel}\n"));
    };
    let column = |gap: u32| {
        project
            .source(&format!("int f() {{ return /*{}*/ __builtin_COLUMN(); }}\n", "-".repeat(gap as usize)))
    };
    for write in [&unrolled as &dyn Fn(u32), &column] {
        // The second compile is the first to store its text.
        write(2);
        project.ok(&project.line(""));
        write(3);
        project.notices("", || write(4));
    }
}

#[test]
fn a_comment_shows_in_debug_information_and_in_bitcode() {
    let project = need!(Project::new());
    let write = |comment: &str| {
        project.source(&format!(
            "// {comment}\n__attribute__((global)) void f() {{ asm volatile(\"s_nop 0\"); }}\n"
        ));
    };
    for flags in ["-g", "-fgpu-rdc"] {
        write("short");
        project.notices(flags, || write("much longer"));
    }
}

#[test]
fn the_clock() {
    let mut project = need!(Project::new());
    let pasted = "#define JOIN(a, b, c) a##b##c\nconst char *built = JOIN(__T, IM, E__);\n";
    project.write("system/clock.h", pasted);
    let silenced = format!("#pragma clang diagnostic ignored \"-Wdate-time\"\n{pasted}");
    let plain = "const char *built = __TIME__;\n";
    let cases = [
        (pasted, ""),
        (pasted, "-w"),
        (&silenced, ""),
        ("#include <clock.h>\n", "-isystem system"),
        (plain, ""),
    ];
    let compile_all = || {
        cases.iter().enumerate().map(|(number, (text, flags))| {
            project.source(text);
            project.run(&project.line(&format!("{flags} -DCASE={number}"))).quiet();
            project.read("k.o")
        })
    };
    let first: Vec<_> = compile_all().collect();
    std::thread::sleep(std::time::Duration::from_millis(1100));
    assert_eq!(compile_all().zip(first).map(|(new, old)| new != old).collect::<Vec<_>>(), [true; 5]);
    assert!(project.run(&project.line("-Wdate-time")).ok().stderr.contains("not reproducible"));

    let redefined = "-Wno-builtin-macro-redefined '-D__TIME__=\"redacted\"'";
    project.check(redefined);
    project.check(redefined).are("command.hit");

    project.source("#define NEVER_USED __DATE__\n");
    project.check("-w");
    project.check("-w").are("command.hit");
    project.check("");
    project.set("SOURCE_DATE_EPOCH", "1000");
    project.check("").are("command.hit");
    if project.clang_major >= 16 {
        project.source("const char *built = __DATE__ __TIME__;\n");
        for epoch in ["1000", "2000", "1000", "100000"] {
            project.set("SOURCE_DATE_EPOCH", epoch);
            project.check("");
        }
    }
}

#[test]
fn files_that_are_read_as_data() {
    let project = need!(Project::new());
    let fill = |text: &str| drop(project.write("data.txt", text));
    fill("one");
    project.source("#ifndef __HIP_DEVICE_COMPILE__\nasm(\".incbin \\\"data.txt\\\"\");\n#endif\n");
    project.notices("", || fill("two")).are("unstored.assembler-include pass.recorded");
    let pasted = "#define TEXT(x) #x\n#define JOIN(a, b) TEXT(a##b)\n#define DIRECTIVE JOIN(inc, bin)";
    for directive in ["\".inc\" \"bin\"", "\".\\x69ncbin\"", "\".\" DIRECTIVE"] {
        project.source(&format!(
            "{pasted}\n#ifndef __HIP_DEVICE_COMPILE__\nasm({directive} \" \\\"data.txt\\\"\");\n#endif\n"
        ));
        fill("one");
        project.notices("", || fill("two"));
    }
    project.source("#define NOTE(text) asm(\"#\" text)\nvoid f() { NOTE(\"harmless\"); }\n");
    project.check("");
    project.check("").are("command.hit");

    project.source("int add(int a, int b) { return a + b; }\n");
    fill("fun:other\n");
    project
        .notices("-fsanitize=signed-integer-overflow -fsanitize-ignorelist=data.txt", || fill("fun:*add*\n"));

    if project.clang_major >= 19 {
        project.source("char data[] = {\n#embed \"data.txt\"\n};\n");
        project.notices("-w", || fill("/* 1 */"));
        project.notices("-w", || fill("/* 2 */"));
    }
}

#[test]
fn the_device_bitcode() {
    let rocm = need!(support::rocm());
    let mut project = need!(Project::new());
    project.ok(&format!("cp -rL {} bitcode", rocm.bitcode.display()));
    project.compiler = project
        .compiler
        .replace("-nogpulib", &format!("--rocm-device-lib-path={}", project.path("bitcode").display()));
    project.source_of_value("extern \"C\" __attribute__((constant)) const int __oclc_ISA_version;\n#define VALUE __oclc_ISA_version");
    let swap = || drop(project.ok("cp bitcode/oclc_isa_version_906.bc bitcode/oclc_isa_version_1030.bc"));
    project.notices("", swap).are("pass.recorded pass.compiled");
}

#[test]
fn a_library_of_the_compiler() {
    let rocm = need!(support::rocm());
    let mut project = need!(Project::new());
    fs::create_dir(project.path("lib")).unwrap();
    let lib = project.path("lib");
    project.set("LD_LIBRARY_PATH", lib);
    project.check("").are("command.miss");
    let library = fs::read(rocm.lib.join("libz.so.1")).unwrap();
    for (suffix, expected) in
        [("", "command.assembled"), ("patched", "command.miss"), ("patched again", "command.miss")]
    {
        project.write("lib/libz.so.1", [&library, suffix.as_bytes()].concat());
        project.check("").are(expected);
    }
}

#[test]
fn config_files_and_variables() {
    let mut project = need!(Project::new());
    project.source_of_value("#ifndef VALUE\n#include <value.h>\n#endif");
    define(&project, "a/value.h", 1);
    define(&project, "b/value.h", 2);
    for dir in ["a", "b"] {
        project.set("CPATH", dir);
        project.check("").are("command.hit=0");
    }
    project.write("etc/outer.cfg", "@inner.cfg\n");
    project.write("etc/inner.cfg", "-DVALUE=3\n");
    project.notices("--config ./etc/outer.cfg", || drop(project.write("etc/inner.cfg", "-DVALUE=4\n")));
    if project.clang_major >= 16 {
        project.notices("--config-user-dir=etc", || drop(project.write("etc/clang++.cfg", "-DVALUE=5\n")));
    }
    project.notices("", || drop(project.config("[flags]\ndevice.add = [\"-DVALUE=6\"]\n")));
}

#[test]
fn the_working_directory_under_debug_information() {
    let project = need!(Project::new());
    let objects = ["a", "b"].map(|dir| {
        project.write(format!("{dir}/k.hip"), support::BARE_KERNEL);
        project.ok(&format!("env -C {dir} {}", project.line("-g -cuid=same")));
        project.read(format!("{dir}/k.o"))
    });
    assert!(objects[0] != objects[1]);
}

#[test]
fn a_macro_that_a_pragma_restores() {
    let project = need!(Project::new());
    let write = |pop: &str, unused: u32| {
        project.source(&format!(
            "#define N 2\n#pragma push_macro(\"N\")\n#undef N\n#define N 8\n{pop}\n#define UNUSED {unused}
             __attribute__((global)) void f(volatile int *x, int n) {{\n#pragma unroll N\nwhile (n--) *x = n; }}\n"
        ));
    };
    write("", 1);
    project.check("");
    write("", 2);
    project.notices("", || write("#pragma pop_macro(\"N\")", 2));
}

#[test]
fn a_name_that_clang_lists_as_another_file() {
    let project = need!(Project::new());
    project.source_of_value("#include <value.h>");
    for (dir, listed_as) in [("a\\b", "a/b/value.h"), ("c\nd", "d/value.h")] {
        for path in [&format!("{dir}/value.h"), listed_as, "c"] {
            define(&project, path, 1);
        }
        let counts =
            project.notices(&format!("'-I{dir}'"), || define(&project, &format!("{dir}/value.h"), 2));
        counts.are("unstored.unlisted-name=2");
    }
}

#[test]
fn a_response_file_that_a_tool_reads_by_itself() {
    let project = need!(Project::new());
    project.source_of_value("");
    for flags in ["-Wp,@options", "-Xpreprocessor -DA -Wp,-DB,@options"] {
        project.write("options", "-DVALUE=1");
        project.notices(flags, || drop(project.write("options", "-DVALUE=2"))).are("bypass.hidden-input");
    }
}

#[test]
fn a_new_tool_on_path_that_clang_prefers() {
    for mut project in Project::for_each_driver() {
        fs::create_dir(project.path("tools")).unwrap();
        let path = format!("{}:{}", project.ok("printenv PATH").trim(), project.path("tools").display());
        project.set("PATH", path);
        project.check("");
        project.write("tools/unrelated", "");
        project.check("").are("command.hit");
        for triple in ["amdgcn-amd-amdhsa", "amdgpu10.30-amd-amdhsa", "x86_64-pc-linux-gnu"] {
            for name in ["lld", "ld.lld"] {
                project.link(format!("tools/{triple}-{name}"), "/bin/false");
            }
        }
        for outcome in [project.uncached("").0, project.run(&project.line(""))] {
            outcome.fails_with(&["failed"]);
        }
    }
}

#[test]
fn a_miss_takes_system_calls_in_proportion_to_its_headers_and_directories() {
    let project = need!(Project::on_one_system());
    need!(support::tool("strace"));
    // In the second form every directory is also on the search path.
    for search_each in [false, true] {
        let [few, many] = [40, 160].map(|count| {
            let (mut source, mut flags) = (String::new(), format!("--cuda-host-only -Ih{count}"));
            for number in 0..count {
                project.write(
                    format!("h{count}/m{number}/x{number}.h"),
                    "#include \"../m0/x0.h\"\n".repeat(number.min(1)),
                );
                source += &format!("#include <m{number}/x{number}.h>\n");
                flags += &format!(" -Ih{count}/m{number}").repeat(search_each.into());
            }
            project.source(&source);
            project.ok(&format!(
                "strace -f -b execve -o trace -e trace=%%stat,getdents64,openat {}",
                project.line(&flags)
            ));
            project.counts().are("command.miss unstored.input-changed=0");
            project.text("trace").lines().filter(|call| call.contains(&format!("h{count}"))).count()
        });
        assert!(few >= 40 && many < 5 * few, "{few} calls, and {many} for four times as much");
    }
}
