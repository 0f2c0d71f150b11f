//! The install step, and the examples for packagers.

use std::fs;

use rocwrap::wrapper::persona::{CLANG_NAMES, NAMES};

use crate::{
    PROJECT, need,
    support::{BARE_KERNEL, ROCWRAP, Sandbox, on_recent_system, rocm, tool},
};

#[test]
fn the_install_step_honours_destdir_and_leaves_the_distros_names_alone() {
    let mut sandbox = Sandbox::new();
    sandbox.set("DESTDIR", "stage dir").set("PREFIX", "/opt/x");
    sandbox.run_words(["sh", &format!("{PROJECT}/packaging/install"), ROCWRAP]).quiet();
    let listing = |dir: &str| {
        let mut names: Vec<_> = fs::read_dir(sandbox.path("moved/opt/x").join(dir))
            .unwrap()
            .map(|entry| entry.unwrap().file_name())
            .collect();
        names.sort();
        names
    };
    fs::rename(sandbox.path("stage dir"), sandbox.path("moved")).unwrap();
    let mut expected = [NAMES, CLANG_NAMES].concat();
    expected.sort();
    assert_eq!(listing("lib/rocwrap/bin"), expected);
    assert_eq!(listing("bin"), ["rocwrap"]);
    assert_eq!(listing("share"), ["bash-completion", "fish", "man", "zsh"]);
    assert_eq!(sandbox.ok("moved/opt/x/lib/rocwrap/bin/hipconfig --platform"), "amd");
}

#[test]
fn the_example_pkgbuild_builds_with_archs_flags() {
    need!(on_recent_system());
    need!(tool("makepkg"));
    let sandbox = Sandbox::new();
    sandbox.ok(&format!(
        "cp -r {PROJECT}/examples/cmake {PROJECT}/examples/pkgbuild {PROJECT}/tests/manual/makepkg.conf ."
    ));
    // makepkg refuses to run as root, and another user may not be able to reach the checkout.
    sandbox.ok(&format!("cp --remove-destination {ROCWRAP} bin/rocwrap"));
    sandbox.config("targets = 'gfx1100'");
    sandbox.ok("chown -R nobody .");
    sandbox.ok("setpriv --reuid nobody env -C pkgbuild makepkg --nodeps --config ../makepkg.conf");
    assert_eq!(sandbox.targets_in("pkgbuild/pkg/saxpy/usr/bin/saxpy"), "gfx1100");
    assert!(
        sandbox.ok("readelf -n pkgbuild/src/build/CMakeFiles/saxpy.dir/saxpy.hip.o").contains("IBT, SHSTK")
    );
}

/// Portage is simulated: bash reads the files as it would, with dummies for its two functions.
fn portage_example() -> Option<Sandbox> {
    rocm()?;
    let mut sandbox = Sandbox::new();
    sandbox.write("k.cpp", BARE_KERNEL);
    sandbox
        .set("EXAMPLE", format!("{PROJECT}/examples/portage"))
        .set("ROCWRAP_CONFIG", format!("{PROJECT}/examples/portage/config.toml"));
    Some(sandbox)
}

#[test]
fn the_portage_example_applies_the_profile_and_allows_the_cache() {
    let sandbox = need!(portage_example());
    let script = r#"set -ae
        addwrite() { echo "allowed $1"; }; die() { exit 1; }
        for file in $(sed -n 's|^sci-libs/rocBLAS ||p' "$EXAMPLE/package.env"); do . "$EXAMPLE/env/$file"; done
        ROCWRAP_CACHE_DIR=$PWD$ROCWRAP_CACHE_DIR T=$PWD/temp EBUILD_PHASE=compile
        . "$EXAMPLE/bashrc"
        "$(hipconfig --hipclangpath)/$(gcc -dumpmachine)-clang++" -nogpuinc -x hip --offload-arch=gfx906,gfx908 -c k.cpp"#;
    let cache = sandbox.path("var/cache/rocwrap");
    assert_eq!(
        sandbox.run_words(["bash", "-c", script]).quiet().stdout,
        format!("allowed {}\n", cache.display())
    );
    assert_eq!(sandbox.targets_in("k.o"), "gfx906");
    assert!(cache.exists());
}

#[test]
fn the_portage_example_builds_for_the_use_flags_and_mends_the_image() {
    let sandbox = need!(portage_example());
    let script = r#"set -e
        addwrite() { :; }; die() { exit 1; }
        WITH_ROCWRAP=1 T=$PWD/temp D=$PWD/image EBUILD_PHASE=install IUSE=amdgpu_targets_gfx1010 AMDGPU_TARGETS=$1
        . "$EXAMPLE/bashrc"
        hipcc -nogpuinc -c k.cpp
        mkdir -p "$D" && echo "$ROCM_PATH" > "$D/k.pc" && post_src_install > /dev/null
        echo "[$AMDGPU_TARGETS]""#;
    for flags in ["gfx1010", ""] {
        assert_eq!(
            sandbox.run_words(["bash", "-c", script, "bash", flags]).quiet().stdout,
            format!("[{flags}]\n")
        );
        assert_eq!(sandbox.targets_in("k.o"), flags);
        assert!(!sandbox.text("image/k.pc").contains("temp"));
    }
}
