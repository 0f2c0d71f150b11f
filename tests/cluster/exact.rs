//! A worker's object, diagnostics and dependency file are this machine's.

use crate::{need, server::Cluster, support::BARE_KERNEL};

/// With the new offload driver, a target's link generates its code and is sent too.
fn jobs_for_one_target(cluster: &Cluster) -> usize {
    2 + usize::from(cluster.clang_major >= 23)
}

#[test]
fn paths_warnings_and_debug_information_are_the_same() {
    for cluster in Cluster::for_each_driver() {
        let root = cluster.root().display().to_string();
        cluster.write("real/deep/a.h", "#pragma once\nconst char *a = __FILE__;\n#warning in a\n");
        cluster.write("real/b.h", "int b() { int unused; return 0; }\n");
        cluster.link("linked", cluster.path("real/deep"));
        cluster.ok("ln real/deep/a.h hard.h");
        cluster.source("#include <a.h>\n#include \"hard.h\"\n#include \"real/deep/../b.h\"\n");
        for flags in [
            format!("-Wall -g -march=native -I{root}/linked -Iabsent"),
            "-Ilinked -Xarch_host -fprofile-instr-generate -Xarch_host -fcoverage-mapping".to_owned(),
            format!(
                "-fgpu-rdc -MMD -fcolor-diagnostics -isystem ../{}/linked",
                root.rsplit('/').next().unwrap()
            ),
        ] {
            let expected = if flags.contains("rdc") { 2 } else { jobs_for_one_target(&cluster) };
            assert_eq!(cluster.check(&flags), expected, "clang {} with {flags}", cluster.clang_major);
        }
    }
}

#[test]
fn sharing_and_the_cache_come_first() {
    for mut cluster in Cluster::for_each_driver() {
        let cache = cluster.path("cache");
        cluster.set("ROCWRAP_CACHE_DIR", cache).set("ROCWRAP_TARGETS", "gfx1030,gfx1031");
        assert!(cluster.check("") >= 2);
        let twin = cluster.jobs().into_iter().find(|job| job["target"] == "gfx1031").unwrap();
        assert!(cluster.clang_major > 23 || twin["how"] == "shared" && twin["worker"].is_null(), "{twin}");
        assert_eq!(cluster.check(""), 0);
        cluster.set("ROCWRAP_TARGETS", "gfx1030,gfx1100,gfx1101").set("ROCWRAP_CLUSTER_JOBS", "1");
        assert!(cluster.check("") >= 2);
    }
}

#[test]
fn a_compile_error_is_the_sources_and_does_not_count_against_the_cluster() {
    let cluster = need!(Cluster::on_one_system());
    for source in ["int x = y;\n", "#include \"absent.h\"\n"] {
        cluster.source(source);
        assert_eq!(cluster.compare(&cluster.line("-MD"), &["k.o", "k.d"]), "");
        assert!(!cluster.path("k.o").exists() && cluster.remote_jobs().is_empty());
    }
    cluster.source("");
    assert_eq!(cluster.check(""), 2);
}

#[test]
fn what_a_worker_would_do_differently_stays_here() {
    let cluster = need!(Cluster::on_one_system());
    cluster.write("data", "here");
    cluster.write("elsewhere/deep/x.h", "");
    cluster.write("elsewhere/value.h", "int far;\n");
    cluster.write("value.h", "int near;\n");
    cluster.link("link", "elsewhere/deep");
    for (source, flags) in [
        ("const char *day = __DATE__;\n", ""),
        (&format!("asm(\".incbin \\\"{}\\\"\");\n", cluster.path("data").display()), "--cuda-host-only"),
        ("#include \"link/../value.h\"\n", ""),
        ("#warning\n", "-fdiagnostics-absolute-paths"),
        ("", "-g -gsplit-dwarf"),
    ] {
        cluster.source(source);
        assert_eq!(cluster.check(flags), 0, "{source}{flags}");
    }
}

#[test]
fn copies_of_a_header_stay_different_files() {
    let cluster = need!(Cluster::on_one_system());
    let copies = ["one", "two", "three"].map(|name| {
        cluster
            .write(format!("{name}.h"), "#pragma once\nconst char *name = __FILE__;\nauto *used = &name;\n");
        format!("namespace {name} {{\n#include \"{name}.h\"\n}}\n")
    });
    for (count, remote) in [(2, 2), (3, 0)] {
        cluster.source(&copies[..count].concat());
        assert_eq!(cluster.check(""), remote);
    }
}

#[test]
fn each_target_of_an_rdc_link_is_an_action() {
    for mut cluster in Cluster::for_each_driver() {
        cluster.set("ROCWRAP_TARGETS", "gfx1030,gfx906");
        cluster.write("other.hip", BARE_KERNEL.replace("twice", "again"));
        cluster.ok(&format!("{} -fgpu-rdc -fPIC -c k.hip other.hip", cluster.compiler));
        let link = "rocwrap -nogpulib -O2 -fgpu-rdc -shared k.o other.o -o k.so";
        assert_eq!((cluster.compare(link, &["k.so"]).as_str(), cluster.remote_jobs().len()), ("", 2));
    }
}
