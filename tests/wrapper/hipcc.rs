//! hipcc's own flags and variables.

use crate::{fake, support::Sandbox};

fn hipcc() -> Sandbox {
    let mut sandbox = fake::debian();
    sandbox.alias("hipcc");
    sandbox.set("ROCWRAP_TARGETS", "gfx900");
    sandbox
}

/// The command, less the flags that locate the toolchain or identify the object.
#[track_caller]
fn command(sandbox: &Sandbox, args: &str) -> String {
    let mut words = fake::explain(sandbox, &format!("--as hipcc -- {args}"));
    words.retain(|word| {
        !word.starts_with("-cuid=") && word != "-Xlinker" && !word.ends_with("libamdhip64.so")
    });
    let start = words.iter().position(|word| word == "--end-no-unused-arguments").unwrap_or(0);
    words[start + 1..].join(" ").replace("--offload-arch=gfx900 ", "")
}

#[test]
fn flags_and_suffixes() {
    let sandbox = hipcc();
    for (given, expected) in [
        ("-c a.cpp b.c c.cu d.S", "-O3 -c -x hip a.cpp -x c b.c -x hip c.cu -x none d.S"),
        ("-Os a.cc b.o", "--hip-link -Os -x hip a.cc -x none b.o"),
        ("-c -x c++ a.cpp b.hip", "-O3 -c -x c++ a.cpp b.hip"),
        ("-c a.S", "-c a.S"),
        ("-c -Xptxas -o --threads=2 -Xcompiler -isystem inc a.c", "-O3 -c -isystem inc -x c a.c"),
        ("-c -Xcompiler -include -Xcompiler b.cpp a.c", "-O3 -c -include b.cpp -x c a.c"),
        (
            "-c -Xclang -include-pch -Xclang h.pch -Xclang -include -Xclang h.hxx a.cu",
            "-O3 -c -Xclang -include -Xclang h.hxx -x hip a.cu",
        ),
        ("-c -- -a.cpp", "-O3 -c -x hip ./-a.cpp"),
        ("-S a.cpp", "-O3 -S -x hip a.cpp"),
        ("-fsyntax-only a.cpp", "-O3 -fsyntax-only -x hip a.cpp"),
        ("-MM a.cpp", "--cuda-host-only -O3 -MM -x hip a.cpp"),
        ("--genco a.cpp", "-O3 --cuda-device-only -x hip a.cpp"),
        ("-c -fopenmp-targets=amdgcn a.cpp", "-O3 -c -fopenmp-targets=amdgcn a.cpp"),
        (
            "-c a.hip --amdhsa-code-object-version=5 -use_fast_math",
            "-O3 -c -x hip a.hip -mcode-object-version=5 -DHIP_FAST_MATH",
        ),
        ("-c a.c --amdgpu-target=gfx906 --hipcc-x -use-staticlib", "-O3 -c -x c a.c"),
        ("-c a.hip -O0 --hipcc-no-func-supp", "-c -x hip a.hip -O0"),
        (
            "-c a.hip --hipcc-no-func-supp",
            "-mllvm -amdgpu-early-inline-all=true -mllvm -amdgpu-function-calls=false -O3 -c -x hip a.hip",
        ),
        ("-v", "-v"),
    ] {
        assert_eq!(command(&sandbox, given), expected);
    }
}

#[test]
fn variables() {
    for (name, value, given, expected) in [
        ("HIP_COMPILE_CXX_AS_HIP", "0", "-c a.cpp b.hip", "-O3 -c a.cpp -x hip b.hip"),
        ("HIPCC_COMPILE_FLAGS_APPEND", "-O1 '-DA=b c'", "-O1 -O2 -c a.c", "-O1 -O2 -c -x c a.c -O1 -DA=b c"),
        ("HIPCC_COMPILE_FLAGS_APPEND", "-DA", "-O1 a.o", "--hip-link -O1 a.o"),
        ("HIPCC_LINK_FLAGS_APPEND", "-lm extra.o", "-O1 a.c", "--hip-link -O1 -x c a.c -lm -x none extra.o"),
        ("HIPCC_LINK_FLAGS_APPEND", "-lm", "-O1 -c a.c", "-O1 -c -x c a.c"),
        ("HIP_LIB_PATH", "/elsewhere", "-O1 a.o", "--hip-link -O1 a.o -L/elsewhere"),
        ("HIP_CLANG_HCC_COMPAT_MODE", "1", "-O1 -c a.hip", "-D__HIP_HCC_COMPAT_MODE__=1 -O1 -c -x hip a.hip"),
        ("HIP_PLATFORM", "hcc", "-O1 -c a.hip", "-O1 -c -x hip a.hip"),
        ("HIPCC_VERBOSE", "yes", "-O1 -c a.hip", "-O1 -c -x hip a.hip"),
    ] {
        assert_eq!(command(hipcc().set(name, value), given), expected, "{name}");
    }
    hipcc()
        .set("HIPCC_LINK_FLAGS_APPEND", "'")
        .run("hipcc a.o")
        .fails_with(&["HIPCC_LINK_FLAGS_APPEND", "quote"]);
}

#[test]
fn verbose_output_goes_to_stdout() {
    let mut sandbox = hipcc();
    let output = sandbox.set("HIPCC_VERBOSE", "7").run("hipcc -c a.c").quiet().stdout;
    assert!(
        output.starts_with("HIP_PATH=") && output.contains("\nhipcc-args: -c a.c\nhipcc-cmd: /"),
        "{output}"
    );
    assert!(sandbox.ok("hipcc --hipcc-verbose=1 -c a.c").starts_with("hipcc-cmd: "));
}

#[test]
fn queries_print_exactly_their_value() {
    let sandbox = hipcc();
    assert_eq!(sandbox.ok("hipcc --short-version"), "6.4.43484-9999\n");
    assert_eq!(sandbox.ok("hipcc --cxxflags"), " -O3");
    assert_eq!(sandbox.ok("hipcc --ldflags"), "--driver-mode=g++ -O3 --hip-link");
    assert!(sandbox.ok("hipcc").contains("no arguments"));
}

#[test]
fn another_platform_is_refused() {
    let mut sandbox = hipcc();
    sandbox.alias("hipconfig");
    for line in ["hipcc -c a.cpp", "hipcc --version", "hipconfig --platform", "rocwrap -c a.hip"] {
        sandbox
            .set("HIP_PLATFORM", "nvidia")
            .run(line)
            .code(2)
            .fails_with(&["HIP_PLATFORM is nvidia", "only for AMD"]);
    }
}
