//! What release 0.1.0 has stored still works. `scripts/test` builds that release.

use crate::{
    bench::{Bench, bench},
    need,
    support::{ROCWRAP, data_dir, skip, tool},
};

/// `old/rocwrap` is the release, and the config has no `mode`, which meant `replace` to it.
fn with_release() -> Option<Bench> {
    let release = Some(data_dir().join("rocwrap-0.1.0/rocwrap")).filter(|path| path.exists());
    let (release, mut bench) = (release.or_else(|| skip("rocwrap 0.1.0"))?, bench()?);
    bench.link("old/rocwrap", release);
    bench.unset("ROCWRAP_TARGETS").config("targets = 'gfx1030'\nflags.device.add = ['-DPINNED']");
    bench.write(
        "b.hip",
        format!("#if __HIP_DEVICE_COMPILE__ && !defined PINNED\n#error\n#endif\n{}", bench.text("b.hip")),
    );
    Some(bench)
}

#[test]
fn a_config_that_init_wrote_means_the_same() {
    let bench = need!(with_release());
    bench.ok("old/rocwrap init --force --targets gfx1030,gfx90a:xnack-");
    let [old, new] = ["old/rocwrap", "rocwrap"].map(|program| bench.ok(&format!("{program} config")));
    let is_new_key = |line: &&str| {
        line.trim_start_matches("# ").split(' ').next().is_some_and(|key| {
            ["split", "share", "cache.base_dir", "verify", "memory_limit", "trace"].contains(&key)
                || key.starts_with("cluster.")
        })
    };
    assert_eq!(Vec::from_iter(old.lines()), Vec::from_iter(new.lines().filter(|line| !is_new_key(line))));
    // The cache that the config names then holds the release's entries.
    let line = "-nogpuinc -DPINNED --offload-arch=gfx906 -c b.hip";
    for program in ["old/rocwrap", "rocwrap", "old/rocwrap"] {
        bench.run(&format!("{program} {line}")).quiet();
        assert_eq!(bench.targets_in("b.o"), "gfx1030 gfx90a:xnack-");
    }
}

#[test]
fn each_kind_of_tree_builds_is_read_and_can_be_generated_again() {
    for (command, compiler) in [
        ("generate root", "bin/hipcc"),
        ("generate cmake", "bin/clang++"),
        ("generate bazel --bazel-version 7", "bin/rocwrap-crosstool"),
        ("env", "llvm/bin/clang++"),
    ] {
        let bench = need!(with_release());
        bench.ok(&format!("old/rocwrap {command} --out out"));
        let compiles = |flags: &str| {
            bench.run(&format!("env -i out/{compiler} -nogpuinc {flags} -c b.hip")).quiet();
            assert_eq!(bench.targets_in("b.o"), "gfx1030", "{command}");
        };
        compiles("--offload-arch=gfx906");
        // This release reads the pin as that one did.
        let [old, new] = ["old/rocwrap", "rocwrap"].map(|program| {
            bench.ok(&format!(
                "{program} explain --as out/{compiler} -- --offload-arch=gfx906 -cuid=1 -c b.hip"
            ))
        });
        assert_eq!(old.lines().next(), new.lines().next());
        let report = bench.run("rocwrap doctor --no-build out").stdout;
        assert!(report.contains("Toolchain") && !report.contains("error ["), "{report}");

        bench.ok(&format!("rocwrap {command} --out out"));
        assert!(bench.read("out/libexec/rocwrap") == bench.read(ROCWRAP));
        compiles("");
    }
}

#[test]
fn a_cmake_build_tree_goes_on_after_the_upgrade() {
    need!(tool("cmake"));
    let bench = need!(with_release());
    bench.write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.21)\nproject(p HIP)\nadd_executable(app b.hip)\n\
         target_compile_options(app PRIVATE -nogpuinc)\n",
    );
    bench.ok("old/rocwrap generate cmake --out out");
    bench.ok("cmake -B pinned --toolchain out/toolchain.cmake");
    bench.ok("old/rocwrap run -- cmake -B following");
    for dir in ["pinned", "following"] {
        bench.run(&format!("cmake --build {dir}")).quiet();
        bench.ok("rocwrap generate cmake --out out");
        bench.run(&format!("rocwrap run -- cmake --build {dir} --clean-first")).quiet();
        assert_eq!(bench.targets_in(format!("{dir}/app")), "gfx1030");
    }
}
