//! What is reused, and that the result is the compiler's own.

use std::fs;

use crate::{need, project::Project, support};

#[test]
fn a_new_target_costs_one_pass_and_a_dropped_one_none() {
    for mut project in Project::for_each_driver() {
        for (targets, expected) in [
            ("gfx1030,gfx90a:xnack-", "command.miss pass.compiled=3 link.run=2"),
            ("gfx1030,gfx90a:xnack-", "command.hit"),
            ("gfx1030,gfx906,gfx90a:xnack-", "command.partial pass.compiled link.run link.hit=2"),
            ("gfx906,gfx1030", "command.assembled pass.recorded=3 link.hit=2"),
            ("gfx90a:xnack+", "command.partial pass.compiled pass.recorded"),
        ] {
            project.set("ROCWRAP_TARGETS", targets);
            project.check("").are(expected);
        }
    }
}

#[test]
fn each_form_of_output_is_the_compilers_own() {
    for mut project in Project::for_each_driver() {
        let mut forms = vec![
            "-g -ffunction-sections -fdata-sections -fPIC",
            "-g -gz -grecord-command-line -frecord-command-line",
            "-fgpu-rdc",
            "--cuda-device-only",
            "--cuda-host-only",
            "-O0 -mcmodel=medium",
            "-ffast-math -mllvm -amdgpu-early-inline-all=true -std=c++20 -march=native",
            "-pipe -fno-plt -fexceptions -Wp,-D_FORTIFY_SOURCE=3 -Wformat -Werror=format-security \
             -fstack-clash-protection -fcf-protection -g -ffile-prefix-map=/build=/usr/src/debug -flto=auto",
            "-flto -fwhole-program-vtables",
            "--target=aarch64-linux-gnu",
        ];
        forms.extend((project.clang_major >= 19).then_some("--offload-compress"));
        forms.extend((project.clang_major == 21).then_some("--offload-new-driver"));
        project.set("ROCWRAP_TARGETS", "gfx1030");
        for flags in forms {
            assert_eq!(project.check(flags).of("command.hit"), 0);
            let object = project.read("k.o");
            project.ok(&project.line(flags));
            project.counts().are("command.hit");
            assert!(project.read("k.o") == object, "{flags}");
        }
    }
}

#[test]
fn a_source_without_kernels_and_a_build_without_targets_are_cached() {
    let mut project = need!(Project::new());
    project.write("k.hip", "int plain() { return 1; }\n");
    project.check("").are("command.miss");
    project.source("");
    project.set("ROCWRAP_TARGETS", "gfx000");
    project.check("").are("command.miss pass.compiled");
    project.check("").are("command.hit");
}

#[test]
fn the_host_is_reused_when_only_gpu_code_differs() {
    for project in Project::for_each_driver() {
        project.source_of_value(
            "#ifdef __HIP_DEVICE_COMPILE__\n#include \"gpu.h\"\n#else\n#define VALUE 0\n#endif",
        );
        project.write("gpu.h", "#define VALUE 1\n");
        let bigger = "__attribute__((device)) int table[3000] = {1};\n#define VALUE table[*to]\n";
        project.notices("-g", || drop(project.write("gpu.h", bigger))).are("pass.recorded pass.compiled");
    }
}

#[test]
fn a_hit_starts_no_process_even_with_new_time_stamps_and_comments() {
    let project = need!(Project::new());
    need!(support::tool("strace"));
    let unpack = |comment: &str| {
        let _ = fs::remove_dir_all(project.path("include"));
        project.write("include/value.h", format!("#define VALUE 1 // {comment}\n"));
        project.source_of_value("#include <value.h>");
    };
    unpack("one");
    project.check("-Iinclude").are("command.miss");
    for comment in ["one", "another"] {
        unpack(comment);
        project.ok(&format!("strace -f -o trace -e trace=execve {}", project.line("-Iinclude")));
        assert_eq!(project.text("trace").matches("execve(").count(), 1);
        project.counts().are("command.hit");
    }
    project.check("-Iinclude").are("command.hit");
}

#[test]
fn a_hit_does_not_list_a_busy_directory_that_an_include_could_climb_to() {
    let project = need!(Project::new());
    need!(support::tool("strace"));
    project.write("lib/value.h", "#define VALUE 1\n");
    project.write("lib/inner/outer.h", "#include \"../value.h\"\n");
    project.write("busy/include/keep", "");
    project.source_of_value("#include \"lib/inner/outer.h\"");
    project.check("-Ibusy/include");
    project.write("busy/new", "");
    project.ok(&format!("strace -y -o trace -e trace=getdents64 {}", project.line("-Ibusy/include")));
    project.counts().are("command.hit");
    assert!(project.text("trace").contains("getdents64(") && !project.text("trace").contains("/busy>"));
}

#[test]
fn an_unused_macro_is_settled_by_the_preprocessor() {
    let project = need!(Project::new());
    project.source("#include \"version.h\"\n");
    for (version, expected) in
        [(1, "command.miss"), (2, "pass.recorded=0"), (3, "pass.preprocessed=2 link.hit")]
    {
        project.write("version.h", format!("#define VERSION {version}\n"));
        project.check("").are(expected);
    }
}

#[test]
fn diagnostics_are_replayed_in_the_colours_asked_for() {
    let project = need!(Project::new());
    for (comment, flags, expected) in [
        ("a", "", "command.miss"),
        ("a", "", "command.hit"),
        ("b", "", "command.hit=0 pass.recorded=0"),
        ("b", "-fcolor-diagnostics", "pass.recorded=2"),
    ] {
        project.source(&format!("int f() {{ int unused; return 0; }} // {comment}\n"));
        let (outcome, counts) = project.compare(&format!("-Wall {flags}"));
        counts.are(expected);
        assert!(outcome.stderr.contains("unused variable"));
    }
    for expected in ["command.hit=0", "command.hit"] {
        let (outcome, counts) = project.compare("-Wl,--unused");
        counts.are(expected);
        assert!(outcome.stderr.contains("'linker' input unused"), "the driver's own warning is missing");
    }
}

#[test]
fn an_error_is_the_compilers_own_and_is_not_stored() {
    for project in Project::for_each_driver() {
        let unlinkable =
            "__attribute__((device)) void missing();\n__attribute__((global)) void f() { missing(); }\n";
        for (text, expected) in [
            ("int broken = ;\n", "command.failed"),
            ("#ifndef __HIP_DEVICE_COMPILE__\n#error on the host\n#endif\n", "command.failed"),
            ("#include \"absent.h\"\n", "command.failed"),
        ] {
            project.source(text);
            project.compare("").1.are(expected);
        }
        project.write("absent.h", "");
        project.check("").are("command.failed=0");
        project.source(unlinkable);
        project.run(&project.line("")).fails_with(&["undefined", "missing"]);
        project.counts().are("bypass.tool-failed");
    }
}

#[test]
fn dependency_files_are_clangs_with_the_device_only_headers_added() {
    for project in Project::for_each_driver() {
        project.write("odd $dir/a#1.h", "");
        project.write("system/system.h", "");
        project.write("gpu.h", "");
        let both = "#include \"odd $dir/a#1.h\"\n#include <system.h>\n";
        project.source(both);
        for flags in
            ["-MD", "-MMD -MP -MT 'a target' -MQ '$other'"].map(|flags| format!("-isystem system {flags}"))
        {
            project.uncached(&flags);
            let expected = project.text("k.d").replace("\n\n", "\n");
            for _ in 0..2 {
                fs::remove_file(project.path("k.d")).unwrap();
                project.ok(&project.line(&flags));
                assert_eq!(project.text("k.d"), expected);
            }
        }
        project.source(&format!("#ifdef __gfx1030__\n#include \"gpu.h\"\n#endif\n{both}"));
        project.check("-isystem system -MMD -MP");
        assert_eq!(
            project.text("k.d"),
            "k.o: k.hip odd\\ $$dir/a\\#1.h gpu.h\nodd\\ $$dir/a\\#1.h:\ngpu.h:\n"
        );
    }
}

#[test]
fn what_is_not_understood_goes_to_the_compiler_with_a_reason() {
    let project = need!(Project::new());
    project.write("overlay.yaml", "{version: 0, roots: []}");
    project.write("plain.cpp", "int x;");
    for (flags, reason) in [
        ("-fstack-usage", "side-output"),
        ("-MJ k.json", "side-output"),
        ("-fmodules", "precompiled"),
        ("-ivfsoverlay overlay.yaml", "hidden-input"),
        ("-fuse-cuid=hash", "unstable-cuid"),
        ("-fsyntax-only", "not-a-compile"),
        ("-o /dev/null", "special-file"),
        ("-MD -MF /dev/null", "special-file"),
    ] {
        project.ok(&project.line(flags));
        project.counts().are(&format!("bypass.{reason}"));
    }
    project.ok("rocwrap -c plain.cpp");
    project.ok(&format!("{} -c k.hip plain.cpp", project.compiler));
    project.counts().are("bypass.not-hip bypass.several-sources");
    assert!(project.path("k.json").exists() && project.path("k.su").exists());
}

#[test]
fn the_explained_command_gives_the_cached_object() {
    let project = need!(Project::new());
    project.check("");
    let object = project.read("k.o");
    let explained = project.ok(&project.line("").replacen("rocwrap", "rocwrap explain --json --", 1));
    let explained: serde_json::Value = serde_json::from_str(&explained).unwrap();
    let words: Vec<String> = serde_json::from_value(explained["command"].clone()).unwrap();
    fs::remove_file(project.path("k.o")).unwrap();
    project.run_words(words).ok();
    assert!(project.read("k.o") == object);
    let own = project.ok(&project.line("-cuid=mine").replacen("rocwrap", "rocwrap explain --json --", 1));
    assert_eq!(own.matches("-cuid=").count(), own.matches("-cuid=mine").count());
}
