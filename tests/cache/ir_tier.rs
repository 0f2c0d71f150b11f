//! The tier that looks a pass up by the front end's IR.

use crate::{need, project::Project, support};

/// Most of this kernel's compile comes after the front end.
const HEAVY: &str = "__attribute__((global)) void heavy(float *x) {
      asm volatile(\"s_nop 0\");
      #pragma unroll
      for (int i = 0; i < 500; i++) x[i * 7 % 64] += x[i] / (x[i + 1] + i);
    }\n";

/// The optimiser warns that it cannot vectorise this.
const STUBBORN: &str = "__attribute__((global)) void wide(volatile int *x) { // a
      #pragma clang loop vectorize(enable)
      for (int i = 0; i < *x; i++) x[i] = i;
    }\n";

/// Earlier releases cannot print their IR to a file.
fn projects() -> Vec<Project> {
    support::recent_rocm().map_or(Vec::new(), |_| Project::for_each_driver())
}

/// With the old driver the whole optimiser runs in the pass, and so gives its warnings there. Clang 24 has no
/// such driver.
fn projects_that_warn() -> Vec<Project> {
    let with_old_driver = |mut project: Project| {
        project.compiler += " --no-offload-new-driver --cuda-device-only";
        project
    };
    let has_old_driver =
        |project: &Project| project.clang_major < 24 || support::on_systems(&["sid", "rocm7"]).is_some();
    projects().into_iter().filter(has_old_driver).map(with_old_driver).collect()
}

#[test]
fn an_edit_that_leaves_the_gpu_code_alone_hits_however_short_the_compile() {
    for project in projects() {
        for kernel in [HEAVY, "__attribute__((global)) void light() {}\n"] {
            project.source(&format!("int host() {{ int unused; return 1; }}\n{kernel}"));
            project.check("-Wall").are("command.miss");
            for value in [10, 100, 1000] {
                project.source(&format!("\n\nint host() {{ int unused; return {value}; }}\n{kernel}"));
                project.check("-Wall").are("pass.ir pass.compiled link.hit");
            }
        }
        project.source(&HEAVY.replace("500", "2"));
        project.check("-Wall").are("pass.ir=0 link.run");
    }
}

#[test]
fn the_same_text_with_its_uses_in_another_order_is_other_ir() {
    let device = "__attribute__((device, noinline)) int";
    let f = format!("{device} f(int i) {{ return h(i) + table[i] + 1; }}\n");
    let g = format!("{device} g(int i) {{ return h(i) * table[i + 1] * 3; }}\n");
    for project in projects() {
        for (number, (flags, assembly)) in
            [("", ""), ("", "asm(\"s_nop 0\");"), ("-fgpu-rdc", "")].into_iter().enumerate()
        {
            // The kernel's calls fix the order of the functions in the module.
            let start = format!(
                "__attribute__((device)) int table[9], f(int), g(int);\n{device} h(int i) {{ return table[i]; }}
                 __attribute__((global)) void both(int *p) {{ {assembly} *p = f(*p) + g(p[1]); }}\n"
            );
            project.source(&format!("{start}{f}{g}int old{number} = 1;"));
            project.check(flags);
            project.source(&format!("{start}{g}{f}int new{number} = 2;"));
            project.check(flags).are("pass.ir=0");
        }
    }
}

#[test]
fn what_hides_the_back_ends_warnings_is_a_part_of_the_key() {
    let off = "#pragma clang diagnostic ignored \"-Wpass-failed\"\n";
    let (push, pop) = ("#pragma clang diagnostic push\n", "#pragma clang diagnostic pop\n");
    let computed = "#define TEXT(x) #x\n#define OFF(x) _Pragma(TEXT(clang diagnostic ignored x))\n";
    let noisy = "__attribute__((global)) void noisy() { asm volatile(\".warning \\\"loud\\\"\"); }\n";
    let marked = "#pragma clang system_header\n";
    for project in projects_that_warn() {
        for (header, start) in [("system/wide.h", ""), ("user/wide.h", ""), ("user/marked.h", marked)] {
            project.write(header, format!("{start}{noisy}"));
        }
        for (number, (silent, loud)) in [
            (format!("{off}{STUBBORN}"), format!("\n{STUBBORN}")),
            (format!("{push}{off}{STUBBORN}{pop}"), format!("{push}{off}{pop}{STUBBORN}")),
            (
                format!("{computed}OFF(\"-Wpass\" \"-failed\")\n{STUBBORN}"),
                format!("{computed}OFF(\"-Wall\")\n{STUBBORN}"),
            ),
            ("#include <wide.h>\n".to_owned(), "#include \"user/wide.h\"\n".to_owned()),
            ("#include \"user/marked.h\"\n".to_owned(), "#include \"user/wide.h\"\n".to_owned()),
        ]
        .into_iter()
        .enumerate()
        {
            let flags = format!("-isystem system -Werror -DCASE={number}");
            project.source(&format!("int host = 1;\n{silent}"));
            project.check(&flags);
            project.source(&format!("int host = 22;\n{silent}"));
            project.check(&flags).are("pass.ir");
            project.source(&loud);
            project.compare(&flags).0.fails_with(&["-Werror,-W"]);
        }
    }
}

#[test]
fn a_compile_that_is_ended_early_still_knows_every_header() {
    for mut project in projects() {
        project.set("ROCWRAP_LOG", "./log");
        for header in ["one.h", "two.h", "asked.h"] {
            project.write(header, "#pragma once\n");
        }
        project.link("again.h", "one.h");
        let on_gpu = |lines: &str| format!("#ifdef __HIP_DEVICE_COMPILE__\n{lines}\n#endif\n");
        let steps = [
            ("#include \"one.h\"", "one.h", 0),
            ("#include \"one.h\"", "one.h", 0),
            ("#include \"two.h\"", "two.h", 1),
            ("#include \"one.h\"\n#include \"again.h\"", "one.h again.h", 1),
            ("#include \"one.h\"\n#if __has_include(\"asked.h\")\n#endif", "one.h asked.h", 1),
        ];
        for (number, (lines, headers, most_runs)) in steps.into_iter().enumerate() {
            project.source(&format!("int host() {{ return {number}; }}\n{}{HEAVY}", on_gpu(lines)));
            project.write("log", "");
            project.ok(&project.line("-MD"));
            project.counts().are(if number == 0 { "command.miss" } else { "pass.ir" });
            assert_eq!(project.text("k.d"), format!("k.o: k.hip {headers}\n"));
            // A compile that finishes before it can be ended has listed its headers itself.
            let preprocessor_runs = project.text("log").matches("\"-E").count();
            assert!(preprocessor_runs <= most_runs, "{lines}");
        }
    }
}

#[test]
fn the_optimisers_warnings_are_replayed_while_what_they_quote_is_the_same() {
    let project = need!(projects().into_iter().next());
    // The first kernel keeps the optimiser busy, so that the compile is ended before it warns.
    let kernels = format!("{HEAVY}{STUBBORN}");
    // The new driver's pass stores bitcode, whose notes on the loop hold its line.
    let compiled_again = if project.clang_major < 23 { "pass.ir=0 link.hit" } else { "pass.ir=0" };
    for (header, start, end, expected) in [
        (kernels.clone(), "", "", "command.miss"),
        (format!("{kernels}void declared();\n"), "", "int host() { return 1; }\n", "pass.ir pass.compiled"),
        (kernels.clone(), "\n", "int host() { return 2; }\n", compiled_again),
        (kernels.replace("// a", "// b"), "\n", "int host() { return 3; }\n", compiled_again),
    ] {
        project.write("kernels.h", header);
        project.write("generated.h", "#line 7\n");
        project.source(&format!("{start}#include \"kernels.h\"\n#include \"generated.h\"\n{end}"));
        let (outcome, counts) = project.compare("");
        assert!(outcome.stderr.contains("-Wpass-failed"), "{}", outcome.stderr);
        counts.are(expected);
    }
}
