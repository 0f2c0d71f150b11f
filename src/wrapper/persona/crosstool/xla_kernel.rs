//! What `-x rocm` means in XLA's build files.

use crate::{cmdline::invocation::LANGUAGE, wrapper::rewrite::Draft};

pub fn apply(draft: &mut Draft) {
    draft.rule = "xla-kernel";
    let why = "-x rocm makes every source HIP, wherever it stands";
    draft.remove(why, |arg| arg.value_of(LANGUAGE).is_some());
    draft.prepend(why, ["-x", "hip"]);

    draft.prepend(
        "XLA's sources expect this header and this search directory",
        ["-include", "hip/hip_runtime.h", "-I."],
    );
    draft.prepend("XLA's kernels flush denormals", ["-fcuda-flush-denormals-to-zero"]);
    draft.append("XLA links these objects into shared libraries", ["-fPIC"]);
    if !draft.has_match(&["-std=*", "--std*"]) {
        draft.prepend("XLA's default", ["-std=c++17"]);
    }
    if !draft.has_match(&["-O*"]) {
        draft.prepend("XLA leaves the level to hipcc, whose default this is", ["-O3"]);
    }

    let why = "XLA's warning flags are meant for the host compiler, and HIP's headers fail them";
    draft.remove(why, |arg| {
        arg.matches_any(&["-W*", "-pedantic*"]) && !arg.matches_any(&["-Wno-*", "-Wp,*", "-Wa,*", "-Wl,*"])
    });
    draft.prepend(
        "XLA reaches ROCm's headers through -I, which would show their warnings",
        ["--system-header-prefix=hip/", "--system-header-prefix=rocm/include/"],
    );
    if draft.has_match(&["-Wno-*"]) {
        draft.prepend(why, ["-Wno-unknown-warning-option"]);
    }
}
