//! `generate root`, `env` and `run`.

use std::{fs, os::unix::fs::MetadataExt, path::Path};

use crate::{
    bench::bench,
    fake, need,
    support::{Sandbox, tool},
};

fn targeted() -> Sandbox {
    let sandbox = fake::debian();
    sandbox.write("sys/usr/include/stdlib.h", "");
    sandbox.config("targets = 'gfx1100 gfx90a:xnack-'");
    sandbox
}

/// Each file's path and inode, which a rewrite changes.
fn snapshot(sandbox: &Sandbox, dir: &str) -> Vec<(String, u64)> {
    let files = walkdir::WalkDir::new(sandbox.path(dir))
        .sort_by_file_name()
        .into_iter()
        .map(Result::unwrap)
        .filter(|entry| !entry.file_type().is_dir());
    files
        .map(|entry| {
            (
                entry.path().strip_prefix(sandbox.root()).unwrap().display().to_string(),
                entry.path().symlink_metadata().unwrap().ino(),
            )
        })
        .collect()
}

#[test]
fn the_root_has_the_shape_of_opt_rocm_and_builds_in_an_empty_environment() {
    let bench = need!(bench());
    bench.run("rocwrap generate root --out 'my root'").quiet();
    for part in [
        "llvm/bin/clang++",
        "llvm/bin/ld.lld",
        "lib/llvm/bin/clang-offload-bundler",
        "amdgcn/bitcode/ocml.bc",
        "lib/libamdhip64.so",
        "lib/cmake/hip/hip-config.cmake",
        "include/hip/hip_runtime.h",
        "share/hip/version",
    ] {
        assert!(bench.path("my root").join(part).exists(), "{part}");
    }
    assert!(!bench.path("my root/include/stdio.h").exists() && !bench.path("my root/lib/libc.so").exists());
    assert_eq!(
        bench.path("my root/bin/hipcc").canonicalize().unwrap().ancestors().nth(2).unwrap(),
        bench.path("my root")
    );
    assert_eq!(bench.ok("'my root/bin/hipconfig' -R"), bench.path("my root").display().to_string());

    let version = bench.text("my root/.info/version").trim().to_owned();
    let packaged = bench.run_words(["sh", "-c", "dpkg-query -W -f '${Version}' libamdhip64-dev"]);
    if packaged.status.success() && bench.rocm.root == Path::new("/usr") {
        assert_eq!(version, packaged.stdout.split('-').next().unwrap());
    }
    bench.write(
        "v.c",
        "#include <rocm-core/rocm_version.h>\nROCM_VERSION_MAJOR.ROCM_VERSION_MINOR.ROCM_VERSION_PATCH",
    );
    assert_eq!(bench.ok("gcc -E -P '-Imy root/include' v.c").replace([' ', '\n'], ""), version);

    bench.run("env -i 'my root/bin/hipcc' -nogpuinc b.cpp -o b").quiet();
    assert_eq!(bench.targets_in("b"), "gfx1030");
}

#[test]
fn a_root_keeps_its_settings_and_notices_a_new_compiler() {
    let mut sandbox = targeted();
    sandbox.ok("rocwrap generate root --out root");
    sandbox.set("ROCWRAP_TARGETS", "gfx900").set("ROCM_PATH", "/gone");
    assert!(sandbox.ok("root/bin/hipcc -c k.hip").contains("gfx1100\0--offload-arch=gfx90a:xnack-\0"));
    assert!(sandbox.ok("rocwrap explain --as root/bin/hipcc -- -c k.hip").contains("gfx1100"));
    sandbox.write_executable("sys/usr/lib/llvm-21/bin/clang", "#!/bin/sh\n");
    sandbox
        .run("root/bin/hipcc -c k.hip")
        .code(2)
        .fails_with(&["clang++ has changed since", "rocwrap generate"]);
}

#[test]
fn generating_again_rewrites_only_what_changed() {
    let mut sandbox = targeted();
    sandbox.write("sys/usr/include/rocblas/rocblas.h", "");
    sandbox.write("sys/usr/include/rocksdb/db.h", "");
    sandbox.ok("rocwrap generate root --out root");
    assert!(sandbox.path("root/include/rocblas").exists() && !sandbox.path("root/include/rocksdb").exists());
    sandbox.write("root/bin/mine", "mine");
    let before = snapshot(&sandbox, "root");
    sandbox.ok("rocwrap generate root --out root");
    assert_eq!(snapshot(&sandbox, "root"), before);

    fs::remove_dir_all(sandbox.path("sys/usr/include/rocblas")).unwrap();
    sandbox.set("ROCWRAP_TARGETS", "gfx900").ok("rocwrap generate root --out root");
    let after = snapshot(&sandbox, "root");
    let touched: Vec<_> = before
        .iter()
        .filter(|file| !after.contains(file))
        .map(|(path, _)| path.as_str())
        .filter(|path| !path.contains("manifest"))
        .collect();
    assert_eq!(touched, ["root/include/rocblas", "root/libexec/rocwrap.pin.json"]);
}

#[test]
fn nothing_that_rocwrap_did_not_write_is_replaced() {
    let sandbox = targeted();
    sandbox.write("elsewhere/file", "");
    sandbox.write("file/bin/hipcc", "mine");
    sandbox.write("dir/bin/hipcc/inner", "mine");
    sandbox.link("link/bin", sandbox.path("elsewhere"));
    sandbox.ok("rocwrap generate root --out edited");
    sandbox.write("edited/.info/version", "mine");
    for (out, cause) in [
        ("file", "not written by"),
        ("dir", "not written by"),
        ("link", "not written by"),
        ("edited", "has been changed"),
    ] {
        let before = [snapshot(&sandbox, out), snapshot(&sandbox, "elsewhere")];
        sandbox
            .run(&format!("rocwrap generate root --out {out}"))
            .code(2)
            .fails_with(&[cause, "nothing was changed"]);
        assert_eq!([snapshot(&sandbox, out), snapshot(&sandbox, "elsewhere")], before);
    }
}

#[test]
fn a_part_may_turn_from_generated_files_into_a_link_and_back() {
    let sandbox = targeted();
    let generate = || sandbox.ok("rocwrap generate root --out root");
    generate();
    let real = "#define ROCM_VERSION_MAJOR 6\n#define ROCM_VERSION_MINOR 4\n#define ROCM_VERSION_PATCH 1\n";
    sandbox.write("sys/usr/include/rocm-core/rocm_version.h", real);
    generate();
    assert_eq!(
        (sandbox.text("root/include/rocm-core/rocm_version.h"), sandbox.text("root/.info/version")),
        (real.into(), "6.4.1\n".into())
    );
    fs::rename(sandbox.path("sys/usr/include/rocm-core"), sandbox.path("moved")).unwrap();
    generate();
    assert_eq!(
        (sandbox.text("moved/rocm_version.h"), sandbox.text("root/.info/version")),
        (real.into(), "6.4.0\n".into())
    );
}

#[test]
fn run_sets_the_list_in_each_spelling_and_passes_on_the_status() {
    let sandbox = targeted();
    let script = r#"echo "$HCC_AMDGPU_TARGET|$AMDGPU_TARGETS|$PYTORCH_ROCM_ARCH|$TF_ROCM_AMDGPU_TARGETS"; /bin/cat "$ROCM_TARGET_LST"; exit 7"#;
    let outcome = sandbox.run_words(["rocwrap", "run", "--", "/bin/sh", "-c", script]).code(7);
    assert_eq!(
        outcome.stdout,
        "gfx1100,gfx90a:xnack-|gfx1100 gfx90a:xnack-|gfx1100;gfx90a:xnack-|gfx1100,gfx90a:xnack-\ngfx1100\ngfx90a:xnack-\n"
    );
    sandbox.run("rocwrap run -- no-such-program").code(2).fails_with(&["no-such-program"]);
}

#[test]
fn env_can_be_evaluated_twice_and_then_follows_the_config() {
    let sandbox = targeted();
    let script = r#"eval "$(rocwrap env)"; first=$PATH; eval "$(rocwrap env)"; [ "$first" = "$PATH" ] && ROCWRAP_TARGETS=gfx906 hipcc -c k.hip"#;
    assert!(sandbox.run_words(["/bin/sh", "-c", script]).quiet().stdout.contains("--offload-arch=gfx906\0"));
}

#[test]
fn a_path_stays_text_in_each_shell() {
    let mut sandbox = targeted();
    let out = "it's a \\ \"$(root)\" `x` é!";
    sandbox.set("OUT", out).set("LANG", "C.UTF-8");
    let check = |shell: &str, evaluate: &str| {
        let script = format!("{evaluate}; printf '%s\\n' \"$ROCM_PATH\"; hipconfig --platform");
        assert_eq!(
            sandbox.run_words([shell, "-c", &script]).ok().stdout,
            format!("{}\namd", sandbox.path(out).display()),
            "{evaluate}"
        );
    };
    check("/bin/sh", r#"eval "$(rocwrap env --out "$OUT")""#);
    let fish = need!(tool("fish"));
    for evaluate in [
        r#"eval "$(rocwrap env --out $OUT)""#,
        "eval (rocwrap env --out $OUT)",
        "rocwrap env --shell fish --out $OUT | source",
    ] {
        check(fish.to_str().unwrap(), evaluate);
    }
}

#[test]
fn the_staging_directory_of_a_killed_run_is_removed() {
    let sandbox = targeted();
    sandbox.ok("rocwrap generate root --out root");
    sandbox.write("root/.rocwrap-stageAbc123/0", "half");
    sandbox.ok("rocwrap generate root --out root");
    assert!(!sandbox.path("root/.rocwrap-stageAbc123").exists());
}

#[test]
fn a_tool_whose_name_ends_in_clang_stays_itself() {
    let sandbox = targeted();
    let tool = sandbox.write_executable("sys/usr/lib/llvm-21/bin/hipify-clang", "#!/bin/sh\n");
    sandbox.ok("rocwrap generate root --out root");
    assert_eq!(sandbox.path("root/llvm/bin/hipify-clang").canonicalize().unwrap(), tool);
}

#[test]
fn hip_lang_has_a_version_in_an_install_without_that_package() {
    let (cmake, sandbox) = (need!(tool("cmake")), targeted());
    sandbox.ok("rocwrap generate root --out root");
    sandbox.write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.21)\nproject(p NONE)\n\
         find_package(hip-lang 6.1 REQUIRED PATHS root NO_DEFAULT_PATH)\nmessage(STATUS \"is ${hip-lang_VERSION}.\")",
    );
    let said = sandbox.ok(&format!("{} -B build -DCMAKE_MAKE_PROGRAM=/bin/true", cmake.display()));
    assert!(said.contains("is 6.4.43484."), "{said}");
}
