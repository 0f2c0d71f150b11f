use crate::{bench::bench, need};

static FLAGS: &str = include_str!("../../../toolchains/flags.toml");

#[test]
fn isystem_for_a_default_directory_is_harmless_in_every_spelling() {
    let mut bench = need!(bench());
    bench.write("m.cpp", "#include <cstdlib>\n");
    bench.link("linked", "/usr/include");
    for spelling in [
        "-isystem /usr/include",
        "-isystem/usr/include/",
        "-isystem /usr/lib/../include",
        "-isystem linked",
        "-isystem =/usr/include",
        "-cxx-isystem /usr/include",
        "-Wp,-DA,-isystem,/usr/include",
        "-Xclang -isystem -Xclang /usr/include",
        "-Xpreprocessor -isystem/usr/include",
    ] {
        bench.run(&format!("clang++ {spelling} -fsyntax-only m.cpp")).quiet();
    }
    bench
        .set("CPLUS_INCLUDE_PATH", "/usr/include:/nowhere")
        .run("hipcc -isystem /usr/include -E k.hip -o /dev/null")
        .quiet();
}

#[test]
fn host_only_flags_stay_on_the_host() {
    let bench = need!(bench());
    bench.write("p.hip", bench.text("b.hip") + "void use(char *); void host() { char text[64]; use(text); }\n__attribute__((global)) void gpu(int *i) { volatile char text[64]; text[*i] = 1; }");
    for flag in [
        "-mfpmath=sse",
        "-fzero-call-used-regs=used-gpr",
        "-mtls-dialect=gnu2",
        "--coverage",
        "-pg",
        "-fsanitize=undefined",
        "-fprofile-instr-generate",
        "-mcmodel=large",
        "-fpatchable-function-entry=2",
    ] {
        bench.run(&format!("hipcc -Werror -nogpuinc {flag} -c p.hip")).quiet();
    }
    bench.run("hipcc -Werror -nogpuinc -fcf-protection -fstack-protector-all -c p.hip").quiet();
    assert!(bench.ok("readelf -n p.o").contains("IBT, SHSTK"));
    assert!(bench.ok("nm p.o").contains("__stack_chk_fail"));
    bench.run("hipcc -Werror -nogpuinc -fcf-protection -fstack-protector-all --genco p.hip").quiet();
    bench.run("hipcc -Werror -nogpuinc -fcf-protection --coverage b.hip -o b").quiet();
    bench.run("hipcc -Werror -fcf-protection -fstack-protector-all -shared p.o").quiet();
}

#[test]
fn libstdcxx_assertions_stay_on_the_host() {
    let bench = need!(bench());
    bench.write(
        "a.hip",
        "#include <hip/hip_runtime.h>\n#include <array>\n__global__ void k(std::array<int, 4> *a, int i) { (*a)[i] = 1; }\n\
         int host(std::array<int, 4> &a, int i) { return a[i]; }",
    );
    let spellings = ["-Wp,-D_FORTIFY_SOURCE=2,-D_GLIBCXX_ASSERTIONS", "-D _GLIBCXX_ASSERTIONS=1"];
    for flag in &spellings[..if bench.rocm.llvm_major < 21 { 2 } else { 1 }] {
        bench.run(&format!("hipcc -std=c++17 {flag} -c a.hip")).quiet();
        assert!(bench.ok("nm -C a.o").contains("__glibcxx_assert_fail"));
    }
}

#[test]
fn every_listed_gcc_flag_compiles_and_links_under_werror() {
    let bench = need!(bench());
    let table: toml::Table = FLAGS.parse().unwrap();
    let names = |list: &toml::Value| {
        list.as_array()
            .unwrap()
            .iter()
            .map(|name| name.as_str().unwrap().replace('*', "1"))
            .collect::<Vec<_>>()
    };
    let mut flags: Vec<_> = names(&table["gcc_tuning"])
        .iter()
        .flat_map(|name| [format!("-f{name}"), format!("-fno-{name}")])
        .collect();
    let translated = table["translation"].as_array().unwrap().iter().filter(|row| {
        row.get("until").is_none_or(|until| until.as_integer() > Some(bench.rocm.llvm_major.into()))
    });
    flags.extend(translated.flat_map(|row| names(&row["from"])).filter(|flag| flag != "--param"));
    bench.write("flags", flags.join("\n") + " --param l1-cache-size=32");
    for line in ["-nogpuinc -c b.hip", "-c f.c", "b.o f.o -o b"] {
        bench.run(&format!("hipcc -Werror @flags {line}")).quiet();
    }
}

#[test]
fn any_other_unknown_flag_still_fails() {
    let bench = need!(bench());
    for flag in [
        "-fno-such-flag",
        "-fipa-nonsense",
        "-mno-such-extension",
        "-mllvm -no-such-option",
        "-fharden-compares",
    ] {
        bench
            .run(&format!("hipcc -nogpuinc {flag} -c b.hip"))
            .code(1)
            .fails_with(&[flag.trim_start_matches("-mllvm ")]);
    }
}

#[test]
fn amds_parallel_jobs_is_accepted() {
    let bench = need!(bench());
    bench.run("amdclang++ -Werror -nogpuinc -parallel-jobs=2 -c b.hip").quiet();
}

#[test]
fn hip_flags_meant_for_a_cxx_compiler_work() {
    let bench = need!(bench());
    bench.run("rocwrap -nogpuinc -x hip --offload-arch=gfx1030 -c b.cpp").quiet();
    bench.run("rocwrap -Werror --hip-link --offload-arch=gfx906 b.o -o b").quiet();
    assert_eq!(bench.targets_in("b"), "gfx1030");
}
