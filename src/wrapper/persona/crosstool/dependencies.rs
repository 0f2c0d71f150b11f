//! Makes the dependency file list the headers of the GPU passes too. Clang lists only the host
//! pass's, so Bazel would keep an object after a change to a header that only GPU code includes.

use std::path::PathBuf;

use crate::{
    cmdline::{
        args,
        invocation::{Invocation, Mode},
    },
    wrapper::rewrite::Draft,
};

/// Makes each pass print its dependency rule on stdout. Returns the dependency file, to which stdout has to be
/// sent.
pub fn apply(draft: &mut Draft, invocation: &Invocation) -> Option<PathBuf> {
    let file = args::last_value(&draft.args, &["-MF"]).filter(|file| *file != "-")?.into();
    let object = invocation.output.as_ref().filter(|object| *object != "-")?;
    let has_both_sides = invocation.mode == Mode::Compile && !invocation.host_only && !invocation.device_only;
    if !has_both_sides || !draft.has(&["-MD", "-MMD"]) {
        return None;
    }
    // `-Wp` splits its value at commas, so the rule's target must have none. Changing it is safe, since Bazel
    // does not read it.
    let target = object.to_string_lossy().replace([',', ' '], "_");
    let system_headers = if draft.has(&["-MD"]) { ",-sys-header-deps" } else { "" };
    let device_flag = format!("-Wp,-dependency-file,-,-MT,{target}{system_headers}");

    draft.rule = "device-dependencies";
    let why = "every pass adds its own headers to the dependency file";
    draft.replace(why, |arg| arg.value_of(&["-MF"]).map(|_| vec!["-MF".into(), "-".into()]));
    draft.append(why, ["-Xarch_device", &device_flag]);
    draft.remove("passes that ran together would mix their rules", |arg| {
        arg.matches_any(&["-parallel-jobs=*", "--offload-jobs=*"])
    });
    Some(file)
}
