//! The targets in force, against the toolchain and the GPUs in a simulated sysfs.

use crate::{
    install::{BITCODE, Install, quick},
    need,
};

#[test]
fn targets_that_clang_or_the_bitcode_lacks() {
    let mut install = need!(Install::new());
    install.remove(format!("{BITCODE}/oclc_isa_version_906.bc"));
    quick(install.set("ROCWRAP_TARGETS", "gfx1030 gfx906 gfx1310"))
        .is(&["error unsupported-target"; 2])
        .says(&["for gfx906: the device bitcode", "for gfx1310: ", "does not know it"]);
}

#[test]
fn settings_that_leave_no_target() {
    let mut install = need!(Install::new());
    install.config("exclude = ['gfx1030']");
    quick(&install).is(&["error bad-targets"]).says(&["exclude"]);
    quick(install.unset("ROCWRAP_TARGETS")).is(&["note no-targets"]);
}

#[test]
fn a_gpu_that_the_targets_do_not_cover() {
    let mut install = need!(Install::new());
    install.add_gpu(0, 0);
    install.add_gpu(1, 100300);
    quick(&install).is(&[]);

    install.add_gpu(2, 100306);
    install.add_gpu(3, 100306);
    let report = quick(&install).is(&["warning gpu-not-covered"]).says(&["add \"gfx1036\" to `targets`"]);
    assert_eq!(report.0["gpus"], serde_json::json!(["gfx1030", "gfx1036", "gfx1036"]));

    install.config("exclude = ['gfx1036']");
    quick(&install).is(&[]);
    quick(install.set("HSA_OVERRIDE_GFX_VERSION", "11.0.0"))
        .is(&["warning gpu-not-covered"])
        .says(&["turns into gfx1100", "unset HSA_OVERRIDE_GFX_VERSION"]);
    quick(install.set("ROCWRAP_TARGETS", "gfx000")).is(&[]);
}

#[test]
fn a_substitution_needs_an_override() {
    let mut install = need!(Install::new());
    install.config("substitute = { gfx1031 = 'gfx1030', gfx90c = 'gfx900' }");
    install.set("ROCWRAP_TARGETS", "gfx1031");
    quick(&install).is(&["note needs-override"]);

    install.add_gpu(1, 100301);
    quick(&install).is(&["warning needs-override"]).says(&["HSA_OVERRIDE_GFX_VERSION=10.3.0"]);
    quick(install.set("HSA_OVERRIDE_GFX_VERSION", "10.3.0")).is(&["note needs-override"]);
}
