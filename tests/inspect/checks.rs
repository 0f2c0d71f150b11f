//! `--expect` and `--runs-on`.

use std::fs;

use crate::{
    need,
    support::Sandbox,
    workshop::{Workshop, inspect, json, kernels},
};

#[test]
fn expect_wants_exactly_the_list() {
    let shop = need!(Workshop::new());
    shop.clang("gfx1030 gfx90a:xnack+", "-c one.hip");

    inspect(&shop, "one.o --expect 'GFX90a:xnack+; gfx1030,'").quiet();
    inspect(&shop, "--expect gfx1030 one.o").code(1).fails_with(&["one.o: extra gfx90a:xnack+\n"]);
    inspect(&shop, "one.o --expect gfx1030,gfx90a")
        .code(1)
        .fails_with(&["one.o: missing gfx90a\n", "one.o: extra gfx90a:xnack+\n"]);
    inspect(&shop, "one.o --expect gfx103,gfx90a:xnack+").code(1).fails_with(&["missing gfx103\n"]);
    inspect(&shop, "one.o --expect gfx000").code(1).fails_with(&["extra gfx1030"]);
}

#[test]
fn without_a_list_the_config_and_the_machine_decide() {
    let shop = need!(Workshop::new());
    shop.clang("gfx1030", "-c one.hip");
    let inspect =
        |arguments| shop.run(&format!("env ROCWRAP_SYSTEM_ROOT=system rocwrap inspect {arguments}"));
    inspect("one.o --expect").code(2).fails_with(&["no targets are configured"]);
    inspect("one.o --runs-on").code(2).fails_with(&["no GPU in sysfs"]);

    shop.config("targets = ['gfx1031']\nsubstitute = { gfx1031 = 'gfx1030' }");
    inspect("one.o --expect").quiet();
    inspect("--expect one.o").quiet();
    shop.write("system/sys/class/kfd/kfd/topology/nodes/1/properties", "gfx_target_version 100301\n");
    inspect("--runs-on one.o").code(1).fails_with(&["no code that gfx1031 can load"]);
    inspect("one.o --expect native").code(1).fails_with(&["missing gfx1031"]);
}

#[test]
fn a_bad_list_is_bad_usage() {
    let sandbox = Sandbox::new();
    inspect(&sandbox, "bin/rocwrap --expect sm_80").code(2).fails_with(&["--expect", "sm_80"]);
    inspect(&sandbox, "bin/rocwrap --expect ''").code(2).fails_with(&["empty"]);
    inspect(&sandbox, "--expect gfx1030").code(2).fails_with(&["no file"]);
}

#[test]
fn a_file_or_tree_without_gpu_code_fails() {
    let sandbox = Sandbox::new();
    for path in ["bin/rocwrap", "home"] {
        inspect(&sandbox, &format!("{path} --expect gfx1030")).code(1).fails_with(&[path, "no GPU code"]);
        inspect(&sandbox, &format!("{path} --runs-on gfx1030")).code(1);
    }
}

#[test]
fn one_bundle_without_a_target_is_named() {
    let shop = need!(Workshop::new());
    shop.clang("gfx1030 gfx90a", "-c one.hip");
    shop.clang("gfx1030", "-c two.hip");
    shop.llvm("clang -shared one.o two.o -o libk.so");
    shop.ok("ar rc libk.a one.o two.o");

    inspect(&shop, "libk.so libk.a one.o --expect gfx1030,gfx90a").code(1).fails_with(&[
        "libk.so: missing gfx90a in 1 of 2 bundles (offset 0x",
        "libk.a: missing gfx90a in 1 of 2 bundles (member two.o)",
    ]);
    inspect(&shop, "libk.a --expect gfx1030")
        .code(1)
        .fails_with(&["extra gfx90a in 1 of 2 bundles (member one.o)"]);
    assert_eq!(json(&shop, "libk.so --runs-on gfx90a")["mismatches"][0]["problem"], "partly-missing");
    inspect(&shop, "libk.so --runs-on gfx1030").quiet();
}

#[test]
fn a_link_for_another_target_has_no_kernels() {
    let shop = need!(Workshop::recent());
    shop.clang("gfx1030", "-fgpu-rdc -c one.hip");
    shop.clang("gfx1030", "-fgpu-rdc --hip-link -shared one.o -o right.so");
    shop.clang("gfx1010", "-fgpu-rdc --hip-link -shared one.o -o wrong.so");

    inspect(&shop, "right.so --expect gfx1030").quiet();
    // The new driver links for the objects' own target instead.
    let (held, complaint) = if shop.rocm.llvm_major < 23 {
        ("gfx1010=0", "no kernels for gfx1010")
    } else {
        ("gfx1030=1", "gfx1010")
    };
    assert_eq!(kernels(&shop, "wrong.so"), held);
    for check in ["--expect", "--runs-on"] {
        inspect(&shop, &format!("wrong.so {check} gfx1010")).code(1).fails_with(&[complaint]);
    }
}

#[test]
fn code_that_never_had_kernels_passes() {
    let shop = need!(Workshop::new());
    shop.write("data.hip", "__attribute__((device, used)) int table[4];");
    shop.clang("gfx1030", "-c data.hip");
    shop.llvm("clang -shared data.o -o libdata.so");
    assert_eq!(kernels(&shop, "libdata.so"), "gfx1030=0");
    inspect(&shop, "libdata.so --expect gfx1030").quiet();
}

#[test]
fn per_target_files_count_together() {
    let shop = need!(Workshop::new());
    fs::create_dir(shop.path("tree")).unwrap();
    shop.bare_code_object("gfx1030", "tree/a.hsaco");
    shop.clang("gfx906", "--cuda-device-only -c one.hip -o tree/b_gfx906.co");

    inspect(&shop, "tree --expect gfx1030,gfx906").quiet();
    inspect(&shop, "tree/a.hsaco tree/b_gfx906.co --expect gfx1030,gfx906").quiet();
    inspect(&shop, "tree --expect gfx1030,gfx908")
        .code(1)
        .fails_with(&["missing gfx908", "extra gfx906 in 1 of 2 files (tree/b_gfx906.co)"]);

    // A bundle whose name gives no target is meant for all of them.
    fs::copy(shop.path("tree/b_gfx906.co"), shop.path("tree/common.co")).unwrap();
    inspect(&shop, "tree --expect gfx1030,gfx906").code(1).fails_with(&["common.co: missing gfx1030"]);
}

#[test]
fn runs_on_respects_features() {
    let shop = need!(Workshop::new());
    shop.clang("gfx906 gfx90a:xnack+", "-c one.hip");

    inspect(&shop, "one.o --runs-on gfx906:xnack-,gfx90a:xnack+").quiet();
    inspect(&shop, "one.o --runs-on gfx90a").code(1).fails_with(&["there is only gfx90a:xnack+"]);
    inspect(&shop, "one.o --runs-on gfx1030").code(1).fails_with(&["no code that gfx1030 can load"]);
}

#[test]
fn a_generic_target_runs_on_its_members_but_is_not_one_of_them() {
    let shop = need!(Workshop::recent());
    shop.clang("gfx10-3-generic", "-c one.hip");

    inspect(&shop, "one.o --runs-on rdna2 --expect gfx10-3-generic").quiet();
    inspect(&shop, "one.o --runs-on gfx1010").code(1);
    inspect(&shop, "one.o --expect gfx1030").code(1);
}

#[test]
fn allow_subsets_accepts_and_lists_bundles_with_fewer_targets() {
    let shop = need!(Workshop::new());
    shop.clang("gfx1030 gfx906", "-c one.hip");
    shop.clang("gfx906", "-c two.hip");
    shop.ok("ar rcs libk.a one.o two.o");
    let subsets =
        |paths: &str, list: &str| inspect(&shop, &format!("{paths} --expect {list} --allow-subsets"));

    inspect(&shop, "libk.a --expect gfx1030,gfx906").code(1);
    let said = subsets("libk.a", "gfx1030,gfx906").quiet().stdout;
    assert!(said.contains("subset: libk.a, member two.o: has gfx906, lacks gfx1030\nok: "), "{said}");
    let listed = &json(&shop, "libk.a --expect gfx1030,gfx906 --allow-subsets")["subsets"];
    assert_eq!(
        *listed,
        serde_json::json!([{ "path": "libk.a", "bundle": "member two.o", "targets": ["gfx906"], "lacks": ["gfx1030"] }])
    );
    subsets("one.o two.o", "gfx1030,gfx906").quiet();

    subsets("libk.a", "gfx1030,gfx906,gfx1010").code(1).fails_with(&["missing gfx1010"]);
    subsets("libk.a", "gfx906").code(1).fails_with(&["extra gfx1030"]);
    subsets("libk.a bin/rocwrap", "gfx1030,gfx906").code(1).fails_with(&["no GPU code"]);
    inspect(&shop, "libk.a --allow-subsets").code(2);
}
