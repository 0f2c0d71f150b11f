//! Code is reused where only the unit's ID or the checksums of its files differ, and is given the new ones.

use crate::{need, project::Project, support};

/// Enough symbols for several buckets in a code object's hash tables, and a variable that needs a relocation.
fn many_symbols() -> String {
    let one = |number| {
        format!(
            "__attribute__((device)) int v{number}; __attribute__((device)) int *p{number} = &v{number};
static __attribute__((global)) void k{number}(int *to) {{ *to = *p{number}; }}
void *launch{number}() {{ return (void *)k{number}; }}\n"
        )
    };
    (0..6).map(one).collect()
}

#[test]
fn another_output_name_changes_only_the_id() {
    for project in Project::for_each_driver() {
        project.source(&many_symbols());
        for flags in [
            "",
            "-g -ffunction-sections -fdata-sections",
            "-fgpu-rdc",
            "--cuda-device-only",
            "-Xoffload-linker --build-id",
        ] {
            project.ok(&project.line(&format!("{flags} -o first.o")));
            project.counts();
            let counts = project.check(flags);
            // From release 23, bitcode has a hash of each name, which cannot be changed in place.
            let has_hashes = flags == "-fgpu-rdc" && project.clang_major >= 23;
            counts.are(if has_hashes { "pass.compiled=2" } else { "pass.compiled=0" });
            assert!(project.clang_major < 18 || project.read("first.o") != project.read("k.o"));
        }
    }
}

#[test]
fn a_comment_under_debug_information_changes_only_a_checksum() {
    for mut project in Project::for_each_driver() {
        project.set("ROCWRAP_TARGETS", "gfx1030,gfx1031,gfx906");
        project.source_of_value("#include \"value.h\"\n#define VALUE value()");
        let header = |comment: &str| {
            project.write(
                "value.h",
                format!("__attribute__((used)) constexpr int value() {{ return 1; }}{comment}\n"),
            )
        };
        header("");
        for comment in [" // one", " // another", ""] {
            let counts = project.notices("-g", || drop(header(comment)));
            counts.are("pass.recorded=4");
            assert!(project.clang_major < 23 || counts.of("link.hit") == 3, "{counts:?}");
        }
        project.check("-g").are("command.hit");
    }
}

#[test]
fn copies_of_a_header_have_one_checksum_only_while_they_are_the_same() {
    let project = need!(Project::new());
    project.source("namespace a {\n#include \"a.h\"\n}\nnamespace b {\n#include \"b.h\"\n}\nint f() { return a::g() + b::g(); }\n");
    let header =
        |name: &str, comment: &str| project.write(name, format!("int g() {{ return 1; }} // {comment}\n"));
    header("a.h", "same");
    header("b.h", "same");
    project.notices("-g", || drop(header("a.h", "other")));
    project.notices("-g", || drop(header("b.h", "other")));
}

#[test]
fn what_hides_a_checksum_or_hashes_it_is_compiled_again() {
    for project in Project::for_each_driver() {
        for flags in
            ["-g -gz", "-g -gembed-source -gdwarf-5", "-g -Xoffload-linker --build-id", "-g -flto=thin"]
        {
            project.source("// one\n");
            project.notices(flags, || project.source("// another\n"));
        }
    }
}

#[test]
fn a_host_edit_under_debug_information_leaves_the_gpu_code() {
    need!(support::recent_rocm());
    for project in &Project::for_each_driver() {
        project.source(&many_symbols());
        let counts = project
            .notices("-g", || project.source(&format!("{}int added() {{ return 1; }}\n", many_symbols())));
        counts.are("pass.ir pass.compiled");
        assert!(project.clang_major < 23 || counts.of("link.hit") == 1, "{counts:?}");
    }
}

#[test]
fn moved_lines_cost_only_the_passes_whose_code_is_on_them() {
    need!(support::recent_rocm());
    for project in Project::for_each_driver().iter().filter(|project| project.clang_major >= 22) {
        let source = |above_kernel: &str, above_host_code: &str| {
            let kernel = "__attribute__((global)) void one(int *to) { *to = 1; }";
            project.source(&format!("{above_kernel}{kernel}\n{above_host_code}int f() {{ return 1; }}\n"))
        };
        source("", "");
        project.notices("-g", || source("", "\n")).are("pass.ir pass.compiled");
        project.notices("-g", || source("\n", "\n")).are("pass.ir=0 pass.compiled=2");
    }
}
