//! Sources that try to make twins differ.

use crate::{check_cold, cold, need, project_with_libraries, projects, runs_with, support};

const TWINS: &str = "gfx1030,gfx1031,gfx1032";
const PASTE: &str = "#define PASTE(a, b) a##b\n#define TEXT(x) #x\n#define EXPANDED(x) TEXT(x)\n";

#[test]
fn one_compile_serves_all_twins() {
    for project in projects(TWINS) {
        project.source("__attribute__((global)) void warns() { int unused; asm volatile(\"s_nop 0\"); }\n");
        let mut forms = vec![
            "-Wall -MD",
            "-g -O3",
            "-O0",
            "-fgpu-rdc",
            "--cuda-device-only",
            "-fcolor-diagnostics -Wall",
        ];
        match project.clang_major {
            22 => forms.extend(["--offload-new-driver", "--offload-new-driver -g", "--offload-compress"]),
            23 => forms.push("--no-offload-new-driver"),
            _ => {}
        }
        for flags in forms {
            check_cold(&project, flags).are("pass.shared=2");
            assert_eq!(runs_with(&project, "-E"), 1, "{flags}");
        }
        check_cold(&project, "").are("link.shared=2 link.run shared.code=4 pass.compiled=2 command.miss");
    }
}

#[test]
fn a_targets_macro_counts_however_it_is_reached() {
    let either = "defined(__gfx1030__) || \\\n defined(__gfx1031__) || __gfx1032__";
    let choice =
        |condition: &str| format!("#if {condition}\n#define VALUE 1\n#else\n#define VALUE 2\n#endif");
    for project in projects(TWINS) {
        for (preamble, flags, shared) in [
            (choice(either), "", 2),
            (choice(either), "-Wundef", 0),
            (choice("defined(__gfx1031__)"), "", 1),
            (choice("!__gfx1030__"), "", 1),
            (choice("PASTE(__gfx10, 31__)"), "", 1),
            (choice("MINE"), "-DMINE=__gfx1031__", 1),
            (choice("defined(__gfx1030__) || defined(__gfx1031__) && 0"), "", 1),
            (format!("#define ALIAS __gfx1032__\n{}", choice("ALIAS")), "", 1),
            ("#define VALUE sizeof(EXPANDED(PASTE(__gfx, 1031__)))".to_owned(), "", 1),
            ("#define VALUE __amdgcn_target_id__[6]".to_owned(), "--cuda-device-only", 0),
            ("#define VALUE PASTE(__amdgcn_, processor__)[6]".to_owned(), "--cuda-device-only", 0),
            (choice("defined(ONLY)"), "-Xarch_gfx1031 -DONLY", 1),
        ] {
            project.source_of_value(&format!("{PASTE}{preamble}"));
            let counts = check_cold(&project, flags);
            // The second twin's front end may show that it has the same IR, and so its warnings are its own.
            if flags != "-Wundef" {
                assert_eq!(
                    counts.of("pass.shared"),
                    shared,
                    "clang {}: {preamble} {counts:?}",
                    project.clang_major
                );
            }
        }
    }
}

#[test]
fn a_macro_in_a_pragma_counts() {
    let kernel = "__attribute__((global)) void sum(int *p, int n) {\n#pragma unroll COUNT\nwhile (n--) p[n] += p[n / 3]; }";
    for project in projects("gfx1030,gfx1031") {
        for definition in [
            "#ifdef __gfx1031__\n#define COUNT 2\n#else\n#define COUNT 4\n#endif",
            "#define COUNT sizeof(EXPANDED(PASTE(__gfx, 1031__)))",
        ] {
            project.source(&format!("{PASTE}{definition}\n{kernel}"));
            check_cold(&project, "").are("pass.shared=0");
        }
    }
}

#[test]
fn one_twins_errors_warnings_and_headers_are_its_own() {
    for project in projects(TWINS) {
        for line in ["#error mine", "static_assert(false, \"\");"] {
            project.source(&format!("#ifdef __gfx1032__\n{line}\n#endif\n"));
            cold(&project, "").are("command.failed");
        }
        project.source("#ifdef __gfx1031__\n#pragma GCC poison banned\n#endif\nint banned;\n");
        cold(&project, "").are("command.failed");
        for line in ["#warning mine", "static int unused;"] {
            project.source(&format!("#ifdef __gfx1031__\n{line}\n#endif\n"));
            check_cold(&project, "-Wall");
        }
        project.write("all.h", "");
        project.write("mine.h", "");
        project.source("#include \"all.h\"\n#ifdef __gfx1032__\n#include \"mine.h\"\n#endif\n");
        for flags in ["-MD", "-MMD"] {
            check_cold(&project, flags);
            assert_eq!(project.text("k.d"), "k.o: k.hip all.h mine.h\n");
        }
    }
}

#[test]
fn a_warning_that_is_hidden_for_one_twin_shows_for_the_other() {
    let loop_with_pragma = "__attribute__((global)) void wide(volatile int *x) {
        #pragma clang loop vectorize(enable)
        for (int i = 0; i < *x; i++) x[i] = i; }\n";
    for project in projects("gfx1030,gfx1031") {
        for target in ["__gfx1030__", "__gfx1031__"] {
            for (pragma, flags) in [("ignored", ""), ("error", "-Wno-pass-failed")] {
                let pragma = format!("#pragma clang diagnostic {pragma} \"-Wpass-failed\"");
                project.source(&format!("#ifdef {target}\n{pragma}\n#endif\n{loop_with_pragma}"));
                cold(&project, flags).are("pass.shared=0");
            }
        }
        project.source(loop_with_pragma);
        check_cold(&project, "").are("pass.shared");
    }
}

#[test]
fn the_processors_name_as_data_is_left_alone() {
    let decoys = r#"__attribute__((device)) char name[] = "gfx1030", id[] = "amdgcn-amd-amdhsa--gfx1030";
        __attribute__((device)) char attribute[] = "\"target-cpu\"=\"gfx1030\" \4target-cpu\0gfx1030";
        __attribute__((device)) char key[] = "\xad" "amdhsa.target\xba" "amdgcn-amd-amdhsa--gfx1030";
        extern "C" __attribute__((global)) void gfx1030(char *to) { *to = name[*to] + id[*to] + attribute[*to] + key[*to]; }
        "#;
    for project in projects(TWINS) {
        project.source(decoys);
        for flags in ["", "-g", "-fgpu-rdc"] {
            check_cold(&project, flags).are("pass.shared=2");
        }
    }
}

#[test]
fn the_same_ir_from_another_text_shares_the_back_end() {
    let constant = "#ifdef __HIP_DEVICE_COMPILE__\nconstexpr bool is_tuned = __amdgcn_processor__[6] == '0';
        #else\nconstexpr bool is_tuned = false;\n#endif\n#define VALUE (is_tuned ? 1 : 2)";
    for project in projects("gfx1030,gfx1031,gfx1032,gfx1034") {
        project.source_of_value(constant);
        check_cold(&project, "").are("pass.shared=2 unshared.source");
        assert_eq!(runs_with(&project, "-E"), 1);
    }
}

#[test]
fn the_isa_version_counts_only_where_it_is_told_apart() {
    let project = need!(project_with_libraries(TWINS));
    let version = "extern \"C\" __attribute__((constant)) const int __oclc_ISA_version;\n";
    project.source_of_value(&format!("{version}#define VALUE __oclc_ISA_version"));
    check_cold(&project, "").are("shared.code=0");
    project.source_of_value(&format!("{version}#define VALUE (__oclc_ISA_version == 10301)"));
    check_cold(&project, "-g");
    check_cold(&project, "-fgpu-rdc").are("shared.code=0");
    // The library asks whether it is below 9000, and the like.
    project.source_of_value(
        "extern \"C\" __attribute__((device)) float __ocml_exp_f32(float), __ocml_sin_f32(float);
        #define VALUE __ocml_sin_f32(__ocml_exp_f32(*to))",
    );
    check_cold(&project, "").are("shared.code=4");
    check_cold(&project, "-O0");
}

#[test]
fn assembly_may_ask_for_the_processor() {
    for project in projects("gfx1030,gfx1031") {
        project.write("asks.s", "s_nop .amdgcn.gfx_generation_stepping\n");
        for statement in [
            r#"asm volatile("s_nop .amdgcn.gfx_generation_stepping");"#,
            r#"asm volatile(".irp w, step\n s_nop .amdgcn.gfx_generation_\\w\\()ping\n.endr");"#,
            r#"asm volatile(".include \"asks.s\"");"#,
        ] {
            project.source(&format!("__attribute__((global)) void asks() {{ {statement} }}\n"));
            cold(&project, "").are("shared.code=0");
            assert!(project.path("k.o").exists() || project.clang_major == 15, "{statement}");
        }
    }
}

#[test]
fn an_attribute_or_a_builtin_may_name_the_processor() {
    for project in projects(TWINS) {
        project
            .source("__attribute__((global, target(\"arch=gfx\" \"1030\"))) void own(int *p) { *p = 1; }\n");
        cold(&project, "-fgpu-rdc").are("pass.shared=0");
        cold(&project, "");
        if project.clang_major >= 23 {
            let asks = |question: &str| {
                format!("__attribute__((global)) void asks(int *p) {{ if ({question}) *p = 1; }}\n")
            };
            project.source(&asks("__builtin_amdgcn_processor_is(\"gfx1030\")"));
            check_cold(&project, "--cuda-device-only").are("pass.shared unshared.processor");
            project.source(&asks("__builtin_amdgcn_is_invocable(__builtin_amdgcn_s_ttracedata_imm)"));
            check_cold(&project, "--cuda-device-only").are("pass.shared=2");
        }
    }
}

#[test]
fn options_that_show_the_target_prevent_sharing() {
    for project in projects("gfx1030,gfx1031") {
        for flags in [
            "-g -fdebug-macro",
            "-Xarch_gfx1031 -ffast-math",
            "--cuda-device-only -Xclang -target-cpu -Xclang gfx1030",
        ] {
            cold(&project, flags).are("pass.shared=0 command.failed=0");
        }
        for flags in ["-g -grecord-command-line", "-mcode-object-version=4", "-mwavefrontsize64"] {
            check_cold(&project, flags);
        }
    }
    for project in projects("gfx900:xnack+,gfx902:xnack-,gfx90c:xnack+") {
        check_cold(&project, "").are("pass.shared unshared.options=2");
    }
}

#[test]
fn image_instructions_set_some_twins_apart() {
    need!(support::recent_rocm());
    let sample = "typedef int four __attribute__((ext_vector_type(4))), eight __attribute__((ext_vector_type(8)));
        __attribute__((device)) float sample(int, float, eight, four, bool, int, int) asm(\"llvm.amdgcn.image.sample.lz.1d.f32.f32\");
        __attribute__((global)) void reads(float *p, eight image, four sampler) { *p = sample(1, *p, image, sampler, false, 0, 0); }\n";
    for project in projects("gfx1150,gfx1152,gfx1153") {
        check_cold(&project, "").are("link.shared=2");
        project.source(sample);
        let counts = check_cold(&project, "");
        // The third's code is generated in its pass or, by the new driver, in its link.
        assert_eq!(counts.of("shared.code"), 3, "{counts:?}");
    }
}

#[test]
fn it_can_be_turned_off_and_an_unknown_compiler_shares_nothing() {
    let mut project = need!(projects(TWINS).into_iter().next());
    project.set("ROCWRAP_SHARE", "false");
    check_cold(&project, "").are("pass.compiled=4");
    project.unset("ROCWRAP_SHARE");
    // A snapshot of LLVM's main branch is no release.
    need!(support::on_system("rocm7"));
    project.set("ROCWRAP_TOOLCHAIN_LLVM", "/usr/lib/llvm-24");
    check_cold(&project, "").are("pass.compiled=4 unshared.compiler");
}
