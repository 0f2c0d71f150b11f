//! The target policy, as it shows in commands.

use crate::{
    fake::{self, explain, targets},
    support::Sandbox,
};

fn configured(config: &str) -> Sandbox {
    let sandbox = fake::debian();
    sandbox.config(config);
    sandbox
}

#[test]
fn every_spelling_of_a_list_becomes_one_flag_each() {
    let line = "-c k.hip '--offload-arch=GFX900,gfx906;' --cuda-gpu-arch=gfx90a --amdgpu-target=gfx1030 --no-offload-arch=gfx906";
    assert_eq!(targets(&fake::debian(), line), "gfx900 gfx90a gfx1030");
    assert_eq!(targets(&configured("targets = 'gfx1100'"), line), "gfx1100");
    assert_eq!(
        targets(
            &fake::debian(),
            "-c k.hip --offload-arch=gfx900 --no-offload-arch=all --offload-arch=gfx906"
        ),
        "gfx906"
    );
}

#[test]
fn variables_and_then_sysfs_are_the_fallback() {
    let mut sandbox = fake::debian();
    fake::gpu(&sandbox, "sys", 0, 0);
    fake::gpu(&sandbox, "sys", 1, 90010);
    fake::gpu(&sandbox, "sys", 2, 110001);
    assert_eq!(targets(&sandbox, "-c k.hip"), "gfx90a gfx1101");
    assert_eq!(targets(sandbox.set("HSA_OVERRIDE_GFX_VERSION", "11.0.0"), "-c k.hip"), "gfx1100");
    assert_eq!(targets(sandbox.set("AMDGPU_TARGETS", "gfx900 gfx906"), "-c k.hip"), "gfx900 gfx906");
    sandbox.write("list", "\u{feff}gfx1030\r\ngfx1031,gfx1036\r\n");
    assert_eq!(targets(sandbox.set("ROCM_TARGET_LST", "list"), "-c k.hip"), "gfx1030 gfx1031 gfx1036");
    assert_eq!(
        targets(sandbox.set("HCC_AMDGPU_TARGET", "gfx1201,"), "-c k.hip --offload-arch=native"),
        "gfx1201"
    );
    sandbox
        .set("HCC_AMDGPU_TARGET", "sm_80")
        .run("rocwrap -c k.hip")
        .fails_with(&["HCC_AMDGPU_TARGET", "sm_80"]);
}

#[test]
fn a_code_object_keeps_the_target_that_it_is_filed_under() {
    let sandbox = configured("targets = 'gfx1100'\ngeneric = true\nsubstitute.gfx1031 = 'gfx1030'");
    assert_eq!(targets(&sandbox, "--cuda-device-only -c k.hip --offload-arch=gfx1031"), "gfx1031");
    assert_eq!(targets(&sandbox, "--cuda-device-only -c k.hip"), "gfx11-generic");
    let assemble = "-x assembler -target amdgcn-amd-amdhsa -mcpu=gfx1031 -c k.s";
    assert!(explain(&sandbox, &format!("--as clang++ -- {assemble}")).join(" ").ends_with(assemble));
}

#[test]
fn per_target_flags_follow_a_substitution() {
    let sandbox = configured("substitute = { gfx1031 = 'gfx1030' }\nexclude = 'gfx900'");
    let line =
        explain(&sandbox, "-- -c k.hip --offload-arch=gfx1031,gfx900 -Xarch_gfx1031 -DA -Xarch_gfx900 -DB")
            .join(" ");
    assert!(line.contains("--offload-arch=gfx1030 -Xarch_gfx1030 -DA") && !line.contains("-DB"), "{line}");
}

#[test]
fn an_rdc_link_follows_the_same_policy() {
    let sandbox = configured("targets = 'gfx1100'");
    assert_eq!(targets(&sandbox, "-fgpu-rdc --hip-link a.o --offload-arch=gfx900"), "gfx1100");
    assert_eq!(targets(&sandbox, "--hip-link a.o --offload-arch=gfx900"), "");
    assert!(!explain(&sandbox, "--as clang -- a.o --offload-arch=gfx900").join(" ").contains("gfx"));
}

#[test]
fn a_name_that_the_table_lacks_is_built_if_its_bitcode_exists() {
    assert_eq!(targets(&configured("targets = 'gfx1400:xnack+'"), "-c k.hip"), "gfx1400:xnack+");
}

#[test]
fn a_family_leaves_out_what_cannot_be_built_and_says_so() {
    let sandbox = configured("targets = 'rdna3'");
    assert_eq!(targets(&sandbox, "-c k.hip"), "gfx1100 gfx1101 gfx1102");
    assert!(sandbox.ok("rocwrap explain -- -c k.hip").contains("gfx1103, of rdna3, is left out"));
}

#[test]
fn configured_flags_reach_only_their_side() {
    let sandbox = configured(
        "targets = 'gfx900'\n[flags]\nhost.add = '-DH'\nhost.remove = ['-g*']\ndevice.add = ['-ffast-math', '-D', 'D']\n\
         device.remove = ['-DX', '-g*']\nlink.add = ['-lm']\nlink.remove = ['-s']",
    );
    let tail = |args: &str| {
        explain(&sandbox, &format!("-- -cuid=1 {args}"))
            .join(" ")
            .split_once("-cuid=1 ")
            .unwrap()
            .1
            .to_owned()
    };
    assert_eq!(
        tail("-g3 -D X -c k.hip"),
        "-Xarch_host -DX -c k.hip -Xarch_host -DH -Xarch_device -ffast-math -Xarch_device -DD"
    );
    assert_eq!(tail("-g3 -DX -c a.cpp"), "-DX -c a.cpp -DH");
    assert_eq!(tail("-s a.o"), "a.o -lm");
}

#[test]
fn each_spelling_of_rdc_gets_the_lowered_code_object_version() {
    let sandbox = configured("targets = 'gfx1030'");
    std::fs::remove_file(
        sandbox.path("sys/usr/lib/llvm-21/lib/clang/21/amdgcn/bitcode/oclc_abi_version_600.bc"),
    )
    .unwrap();
    for flag in ["-fgpu-rdc", "-fcuda-rdc"] {
        assert!(
            explain(&sandbox, &format!("-- {flag} a.o")).contains(&"-mcode-object-version=5".into()),
            "{flag}"
        );
    }
}
