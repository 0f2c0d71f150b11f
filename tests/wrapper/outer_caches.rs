//! ccache and sccache in front of rocwrap. The oracle is the same command without them.

use std::{
    fs::File,
    time::{Duration, SystemTime},
};

use crate::{
    bench::{Bench, bench},
    need,
    support::{on_recent_system, tool},
};

const ARGUMENTS: &str = "-nogpuinc -O2 -MD -MF b.d -x hip -c b.hip -o b.o";

/// Stops the server that sccache starts.
struct Server<'a>(&'a Bench);

impl Drop for Server<'_> {
    fn drop(&mut self) {
        self.0.run("sccache --stop-server");
    }
}

fn prepare() -> Option<Bench> {
    let mut bench = bench()?;
    bench.write("b.hip", format!("#include \"header.h\"\n{}", bench.text("b.hip")));
    bench.write("header.h", "");
    // The caches do not trust a file that was written a moment ago.
    for file in ["b.hip", "header.h"] {
        File::open(bench.path(file))
            .unwrap()
            .set_modified(SystemTime::now() - Duration::from_secs(9))
            .unwrap();
    }
    let socket = bench.path("sccache.socket");
    bench.unset("ROCWRAP_TARGETS").set("SCCACHE_SERVER_UDS", socket).set("SCCACHE_DIRECT", "true");
    bench.set("CCACHE_SLOPPINESS", "include_file_ctime,include_file_mtime,time_macros");
    Some(bench)
}

/// Changes the settings in each way, and requires the object of a plain compile every time.
fn follows_the_settings(bench: &Bench, cache: &str, compiler: &str, is_pinned: bool) {
    let mut objects = Vec::new();
    for (config, variable) in [
        ("targets = 'gfx1030'", ""),
        ("targets = 'gfx1030'", "ROCWRAP_TARGETS=gfx1010"),
        ("targets = 'gfx1030'", "ROCWRAP_FLAGS_DEVICE_ADD=-O0"),
        ("targets = 'gfx906'", ""),
        ("targets = 'gfx906'\nflags.device.add = ['-O0']", ""),
        ("targets = 'gfx1030'", ""),
    ] {
        bench.config(config);
        if is_pinned {
            bench.ok(&format!("env {variable} rocwrap generate root --out root"));
        }
        let [cached, plain] = [cache, ""].map(|cache| {
            bench.run(&format!("env {variable} {cache} {compiler} {ARGUMENTS}")).quiet();
            bench.read("b.o")
        });
        assert!(cached == plain, "{cache} {compiler} with {config} {variable}");
        objects.push(plain);
    }
    objects.dedup();
    assert_eq!(objects.len(), 6, "each change has to alter the object");
}

fn ccache_count(bench: &Bench, name: &str) -> u64 {
    let counts = bench.ok("ccache --print-stats");
    counts.lines().find_map(|line| line.strip_prefix(name)?.trim().parse().ok()).unwrap()
}

#[test]
fn ccache_sees_every_change_and_still_hits() {
    need!(tool("ccache"));
    let bench = need!(prepare());
    follows_the_settings(&bench, "ccache", "hipcc", false);
    assert_eq!(ccache_count(&bench, "preprocessed_cache_hit"), 1);
    follows_the_settings(&bench, "ccache", "root/bin/clang++", true);
    assert_eq!(ccache_count(&bench, "direct_cache_hit"), 1);
}

#[test]
fn ccache_hands_over_what_rocwraps_own_cache_serves_and_keeps_the_rest() {
    need!(tool("ccache"));
    let mut bench = need!(prepare());
    let cache = bench.path("cache");
    bench.set("ROCWRAP_TARGETS", "gfx1030").run(&format!("hipcc {ARGUMENTS}")).quiet();
    let plain = bench.read("b.o");
    bench.set("ROCWRAP_CACHE_DIR", cache);
    for _ in 0..2 {
        bench.run(&format!("ccache hipcc {ARGUMENTS}")).quiet();
        assert!(bench.read("b.o") == plain);
    }
    assert_eq!(["preprocessor_error", "cache_miss"].map(|name| ccache_count(&bench, name)), [2, 0]);
    assert!(bench.ok(&format!("rocwrap explain --cache --as hipcc -- {ARGUMENTS}")).contains("b.hip: hit"));
    assert!(bench.ok("ccache hipcc -nogpuinc -E b.hip").contains("twice"));

    let remote = format!("CCACHE_REMOTE_STORAGE=file:{}", bench.path("remote").display());
    for (variable, arguments) in [
        ("", "-x c -c f.c"),
        ("", "-nogpuinc -fuse-cuid=hash -c b.hip"),
        (&remote[..], ARGUMENTS),
        ("ROCWRAP_CACHE_READ_ONLY=true", "-nogpuinc -c b.hip"),
    ] {
        bench.run(&format!("env {variable} ccache hipcc {arguments}")).quiet();
    }
    assert_eq!(["preprocessor_error", "cache_miss"].map(|name| ccache_count(&bench, name)), [2, 4]);
}

#[test]
fn ccache_is_recognised_under_the_compilers_name_and_behind_a_script() {
    let (ccache, bench) = (need!(tool("ccache")), need!(prepare()));
    bench.link("masquerade/hipcc", ccache);
    bench.write_executable("bin/script-clang++", "#!/bin/sh\nhipcc \"$@\"\nexit $?\n");
    for flag in ["", "-O0"] {
        for compiler in ["masquerade/hipcc", "ccache script-clang++"] {
            let [cached, plain] = [compiler, "hipcc"].map(|compiler| {
                bench.ok(&format!(
                    "env ROCWRAP_TARGETS=gfx1030 ROCWRAP_FLAGS_DEVICE_ADD={flag} {compiler} {ARGUMENTS}"
                ));
                bench.read("b.o")
            });
            assert!(cached == plain, "{compiler} {flag}");
        }
    }
    assert_eq!(ccache_count(&bench, "cache_miss"), 4);
}

#[test]
fn ccaches_depend_mode_is_refused_unless_it_can_watch_a_pin() {
    need!(tool("ccache"));
    let mut bench = need!(prepare());
    bench.config("targets = 'gfx1030'");
    bench.write("home/.config/ccache/ccache.conf", "depend_mode = true\n");
    let line = format!("ccache hipcc {ARGUMENTS}");
    bench.run(&line).fails_with(&["depend mode", "CCACHE_NODEPEND=1"]);
    follows_the_settings(&bench, "ccache", "root/bin/hipcc", true);
    bench.set("CCACHE_NODEPEND", "1").run(&line).quiet();
}

#[test]
fn sccache_sees_every_change_and_still_hits() {
    // Debian 12's does not cache HIP.
    need!(on_recent_system().and(tool("sccache")));
    let bench = need!(prepare());
    let _server = Server(&bench);
    follows_the_settings(&bench, "sccache", "hipcc", false);
    follows_the_settings(&bench, "sccache", "root/bin/clang++", true);
    let counts: serde_json::Value =
        serde_json::from_str(&bench.ok("sccache --show-stats --stats-format=json")).unwrap();
    assert_eq!(counts["stats"]["cache_hits"]["counts"]["HIP"], 2, "{counts}");
    assert_eq!(bench.ok("sccache clang -E -P f.c"), bench.ok("clang -E -P f.c"));
}

#[test]
fn a_launcher_caches_plain_compiles_and_is_explained() {
    need!(on_recent_system().and(tool("sccache")).and(tool("ccache")));
    let bench = need!(prepare());
    let _server = Server(&bench);
    for launcher in ["ccache", "sccache"] {
        bench.config(&format!("cache.launcher = ['{launcher}']"));
        assert!(bench.ok("rocwrap explain --as clang -- -c f.c").starts_with(&format!("{launcher} /")));
        for _ in 0..2 {
            bench.run("clang -MD -MF f.d -c f.c").quiet();
            assert!(bench.text("f.d").contains("config.toml"));
        }
    }
    assert_eq!(ccache_count(&bench, "cache_miss"), 1);
    assert_eq!(ccache_count(&bench, "direct_cache_hit") + ccache_count(&bench, "preprocessed_cache_hit"), 1);
    let counts: serde_json::Value =
        serde_json::from_str(&bench.ok("sccache --show-stats --stats-format=json")).unwrap();
    assert_eq!(counts["stats"]["cache_hits"]["counts"]["C/C++"], 1, "{counts}");
}

#[test]
fn a_users_own_preprocessing_is_left_as_it_is() {
    need!(tool("ccache"));
    let bench = need!(prepare());
    let plain = bench.ok("clang -E -P f.c");
    assert_eq!(bench.ok("ccache clang -E -P f.c"), plain);
    assert_eq!(bench.ok("env CCACHE_DISABLE=1 clang -E -P f.c"), plain);
}
