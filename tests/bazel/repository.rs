//! What `rocwrap generate bazel` writes, read without Bazel.

use crate::{
    need,
    support::{self, Sandbox},
};

fn sandbox() -> Option<Sandbox> {
    support::rocm()?;
    let sandbox = Sandbox::new();
    sandbox.config("targets = 'gfx906'");
    Some(sandbox)
}

#[test]
fn the_config_suits_the_bazel_and_the_workspace() {
    let sandbox = need!(sandbox());
    let way = |flags: &str| {
        sandbox.ok(&format!("rocwrap generate bazel --out repo {flags}"));
        let rc = sandbox.text("repo/rocwrap.bazelrc");
        rc.lines().find_map(|line| line.strip_prefix("common:rocwrap --config=rocwrap-")).unwrap().to_owned()
    };
    sandbox.write("MODULE.bazel", "# bazel_dep(name = \"rocwrap\")\nmodule(name = \"rocwrap\")");
    sandbox.write(".bazelversion", "\u{feff}7.4.1\r\n");
    sandbox.write_executable("bin/bazel", "#!/bin/sh\nexit 1");
    assert_eq!(way(""), "override");
    sandbox.write_executable("bin/bazel", "#!/bin/sh\necho 'bazel 9.0.0- (@non-git)'");
    assert_eq!(way(""), "inject");
    assert_eq!(way("--bazel-version 6.5.0"), "override");
    sandbox.write("other/MODULE.bazel", "bazel_dep(\r\n  version = '0',\r\n  name = 'rocwrap',\r\n)");
    assert_eq!(way("--source other"), "module");

    sandbox
        .run("rocwrap generate bazel --out repo --bazel-version 5.4")
        .code(2)
        .fails_with(&["Bazel 6 or later"]);
    sandbox
        .run("rocwrap generate bazel --out repo --bazel-version new")
        .code(2)
        .fails_with(&["--bazel-version"]);
}

#[test]
fn a_path_stays_text_or_is_refused() {
    let sandbox = need!(sandbox());
    sandbox.ok(r#"rocwrap generate bazel --out 'a "b" #\@WAY@'"#);
    assert!(sandbox.text(r#"a "b" #\@WAY@/rocwrap.bazelrc"#).contains(r#"/a \"b\" #\\@WAY@""#));
    for (dir, why) in [("line\nbreak", "control character"), ("%workspace%", "would expand")] {
        sandbox.run_words(["rocwrap", "generate", "bazel", "--out", dir]).code(2).fails_with(&[why]);
        assert!(!sandbox.path(dir).exists());
    }
}

#[test]
fn a_target_that_the_toolchain_cannot_build_is_refused_before_bazel_starts() {
    let sandbox = need!(sandbox());
    sandbox.config("targets = 'gfx1999'");
    sandbox.run("rocwrap generate bazel --out repo").code(2).fails_with(&["gfx1999"]);
}

#[test]
fn configured_include_directories_are_declared_and_the_shells_are_not() {
    let mut sandbox = need!(sandbox());
    let [host, device, shell] = ["for-host", "for-device", "for-shell"].map(|name| {
        sandbox.write(format!("{name}/a.h"), "");
        sandbox.path(name).display().to_string()
    });
    sandbox.config(&format!(
        "targets = 'gfx906'\nflags.host.add = ['-I{host}']\nflags.device.add = ['-I{device}']"
    ));
    sandbox.set("CPATH", &shell).set("LANGUAGE", "de").ok("rocwrap generate bazel --out repo");
    let facts = sandbox.text("repo/facts.bzl");
    assert!(facts.contains(&host) && facts.contains(&device) && !facts.contains(&shell), "{facts}");
}

#[test]
fn the_compilers_are_declared_inputs_and_an_upgrade_is_reported() {
    let sandbox = need!(sandbox());
    let bitcode = need!(support::rocm()).bitcode;
    sandbox.ok(&format!("cp -rL {} bitcode", bitcode.display()));
    sandbox
        .config(&format!("targets = 'gfx906'\ntoolchain.bitcode = '{}'", sandbox.path("bitcode").display()));
    sandbox.ok("rocwrap generate bazel --out repo");
    let facts = sandbox.text("repo/facts.bzl");
    let inputs: Vec<_> = facts
        .split('"')
        .filter(|word| word.starts_with("compilers/"))
        .map(|link| sandbox.path("repo").join(link).read_link().unwrap())
        .collect();
    for name in ["ocml.bc", "cc1plus", "clang++"] {
        assert!(inputs.iter().any(|input| input.ends_with(name)), "{name} is not among {inputs:?}");
    }

    sandbox.write("bitcode/ockl.bc", "another version");
    sandbox
        .run("repo/bin/rocwrap-crosstool -x hip -c k.cc")
        .fails_with(&["ockl.bc has changed", "rocwrap generate"]);
}
