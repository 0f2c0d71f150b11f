//! After a change to the config, the next build takes it up whole.

use std::{thread, time::Duration};

use crate::{
    bench::{Bench, bench},
    need,
    support::tool,
};

fn configured(config: &str) -> Option<Bench> {
    let mut bench = bench()?;
    bench.unset("ROCWRAP_TARGETS").config(config);
    Some(bench)
}

fn change(bench: &Bench, config: &str) {
    // File times advance in ticks of a few milliseconds.
    thread::sleep(Duration::from_millis(20));
    bench.config(config);
}

#[test]
fn make_and_ninja_rebuild_with_and_without_the_cache() {
    need!(tool("make").and(tool("ninja")));
    for (build, cache) in [("make", ""), ("make", "cache"), ("ninja", ""), ("ninja", "cache")] {
        let mut bench = need!(configured("targets = 'gfx1030'"));
        bench.set("ROCWRAP_CACHE_DIR", cache);
        bench.write(
            "Makefile",
            "app: b.o\n\thipcc $< -o $@\n%.o: %.hip\n\thipcc -nogpuinc -MMD -MP -c $<\n-include b.d\n",
        );
        bench.write(
            "build.ninja",
            "rule compile\n command = hipcc -nogpuinc -MD -MF b.d -c $in\n depfile = b.d\n deps = gcc\n\
             rule link\n command = hipcc $in -o $out\nbuild b.o: compile b.hip\nbuild app: link b.o\n",
        );
        bench.run(build).quiet();
        assert!(!bench.ok(build).contains("hipcc"), "{build} has nothing to do");
        change(&bench, "targets = 'gfx1030 gfx906'");
        bench.run(build).quiet();
        assert_eq!(bench.targets_in("app"), "gfx1030 gfx906");
        if !cache.is_empty() {
            assert!(
                bench.ok("rocwrap cache stats --json").contains(r#""pass.recorded": 2"#),
                "the config is no input of a pass"
            );
        }
        let before = bench.read("b.o");
        change(&bench, "targets = 'gfx1030 gfx906'\nflags.device.add = ['-O0']");
        bench.run(build).quiet();
        assert!(bench.read("b.o") != before);
    }
}

#[test]
fn the_cache_writes_the_dependency_file_that_clang_does() {
    let mut bench = need!(configured("targets = 'gfx1030'"));
    let line = "hipcc -nogpuinc -MD -MP -c b.hip";
    bench.ok(line);
    let clangs = bench.text("b.d");
    assert!(clangs.contains("config.toml:\n"), "{clangs}");
    bench.set("ROCWRAP_CACHE_DIR", "cache").ok(line);
    // Clang 15 puts an empty line between the rules.
    assert_eq!(bench.text("b.d"), clangs.replace("\n\n", "\n"));
}

#[test]
fn a_generated_root_makes_its_pin_the_dependency() {
    let bench = need!(configured("targets = 'gfx1030'"));
    bench.ok("rocwrap generate root --out root");
    let listed = bench.ok("root/bin/clang -MM f.c");
    assert!(listed.contains("root/libexec/rocwrap.pin.json") && !listed.contains("config.toml"), "{listed}");
}

#[test]
fn the_configs_path_stays_out_of_the_object() {
    let bench = need!(configured("targets = 'gfx1030'"));
    for flags in ["-g", "-g -grecord-gcc-switches", "-frecord-command-line"] {
        bench.ok(&format!("hipcc -nogpuinc {flags} -MD -c b.hip"));
        assert_eq!(memchr::memmem::find(&bench.read("b.o"), b"config.toml"), None, "{flags}");
    }
}

#[test]
fn cmake_follows_the_config_without_a_toolchain_file_unless_it_was_given_targets() {
    need!(tool("cmake").and(tool("ninja")));
    let bench = need!(configured("targets = 'gfx1030'"));
    bench.write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.21)\nproject(p HIP)\nadd_executable(app b.hip)\n\
         target_compile_options(app PRIVATE -nogpuinc)\n",
    );
    bench.ok("cmake -GNinja -B default -DCMAKE_HIP_COMPILER=rocwrap");
    bench.ok("rocwrap run -- cmake -B under-run");
    bench.ok("cmake -GNinja -B given -DCMAKE_HIP_COMPILER=rocwrap -DCMAKE_HIP_ARCHITECTURES=gfx1030");
    for targets in ["gfx1030", "gfx90a:xnack+", "gfx1010 gfx1030"] {
        change(&bench, &format!("targets = '{targets}'"));
        for dir in ["default", "under-run"] {
            bench.run(&format!("cmake --build {dir}")).quiet();
            assert_eq!(bench.targets_in(format!("{dir}/app")), targets, "{dir}");
        }
    }
    assert!(bench.ok("cmake --build given").contains("not built for gfx1010"));
    assert_eq!(bench.targets_in("given/app"), "gfx1030");
}

#[test]
fn hips_package_follows_the_config_under_run_unless_it_was_given_targets() {
    need!(tool("cmake"));
    let mut bench = need!(configured("targets = 'gfx1030'"));
    bench.write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.10)\nproject(p CXX)\nfind_package(hip REQUIRED)\n\
         add_executable(app b.cpp)\ntarget_link_libraries(app hip::device)\n",
    );
    bench.set("CXX", "hipcc").set("HIPCC_COMPILE_FLAGS_APPEND", "-nogpuinc");
    bench.ok("rocwrap run -- cmake -B default");
    bench.ok("rocwrap run -- cmake -B given -DGPU_TARGETS=gfx1030");
    for targets in ["gfx1030", "gfx906", "gfx1010 gfx1030"] {
        change(&bench, &format!("targets = '{targets}'"));
        bench.run("rocwrap run -- cmake --build default").quiet();
        assert_eq!(bench.targets_in("default/app"), targets);
    }
    bench.ok("rocwrap run -- cmake --build given");
    assert_eq!(bench.targets_in("given/app"), "gfx1030");
}
