//! A sound system, and the forms of the report.

use serde_json::json;

use crate::{
    install::{BIN, Install, doctor, quick},
    need,
    support::{self, Sandbox},
};

#[test]
fn the_real_system_has_no_problem() {
    let (rocm, mut sandbox) = (need!(support::rocm()), Sandbox::new());
    sandbox.set("ROCWRAP_TARGETS", "gfx1030 gfx90a:xnack-");
    let report = doctor(&sandbox, "").0;

    assert_eq!(report["ok"], true, "{report:#}");
    let builds =
        json!([{ "target": "gfx1030", "error": null }, { "target": "gfx90a:xnack-", "error": null }]);
    assert_eq!(report["builds"], builds);
    assert_eq!(report["parts"]["clang"]["path"], json!(rocm.clang()));
    assert_eq!(report["parts"]["clang"]["version"], rocm.llvm_major.to_string());
    assert_eq!(report["parts"]["bitcode"]["path"], json!(rocm.bitcode));
    assert_eq!(report["targets"]["origin"], "ROCWRAP_TARGETS");
}

#[test]
fn with_no_target_a_sample_is_built_and_the_text_fits_one_screen() {
    let mut install = need!(Install::new());
    let outcome = install.unset("ROCWRAP_TARGETS").run("rocwrap doctor").ok();

    assert_eq!(outcome.stderr, "rocwrap: compiling and linking a kernel for gfx1030 (1 of 1)\n");
    for text in
        ["in force    not set\n", "test build  gfx1030 ok\n", "note [no-targets]", "\nNo problems found.\n"]
    {
        assert!(outcome.stdout.contains(text), "{}", outcome.stdout);
    }
    assert!(outcome.stdout.lines().count() <= 24, "{}", outcome.stdout);
}

#[test]
fn the_json_keeps_its_fields() {
    let report = quick(&*need!(Install::new())).is(&[]).0;
    let fields = |value: &serde_json::Value| {
        let mut names: Vec<_> = value.as_object().unwrap().keys().map(String::as_str).collect();
        names.sort_unstable();
        names.join(" ")
    };
    let top = "builds findings gpus layout libraries ok parts rejected rocwrap schema settings system targets variables";
    assert_eq!(fields(&report), top);
    assert_eq!(fields(&report["parts"]), "bitcode clang gcc hip lld runtime");
    assert_eq!(fields(&report["parts"]["hip"]), "origin path version");
    assert_eq!(fields(&report["targets"]), "list notes origin");
}

#[test]
fn the_json_holds_no_secret_and_no_home_directory() {
    let install = need!(Install::new());
    install.config(
        "mode = 'fill'\n[cache]\nremote_url = 'https://me:hunter2@cache.invalid'\nremote_token = 'hunter2'\n",
    );
    let report = quick(&install).0;

    assert!(
        report["settings"]["mode"]["origin"].as_str().unwrap().starts_with("~/.config/rocwrap/config.toml")
    );
    let text = report.to_string();
    assert!(!text.contains("hunter2") && !text.contains(install.path("home").to_str().unwrap()), "{text}");
}

#[test]
fn colour_follows_the_terminal_and_no_color() {
    let (mut install, script) = (need!(Install::new()), need!(support::tool("script")));
    install.set("TERM", "xterm").set("SHELL", "/bin/sh");
    let on_terminal = format!("{} -qec 'rocwrap doctor --no-build' /dev/null", script.display());
    let has_colour = |text: String| text.contains("\x1b[32m");

    assert!(has_colour(install.ok(&on_terminal)));
    assert!(!has_colour(install.ok("rocwrap doctor --no-build")));
    assert!(!has_colour(install.set("NO_COLOR", "1").ok(&on_terminal)));
}

#[test]
fn verbose_lists_what_was_passed_over() {
    let install = need!(Install::new());
    install.remove(format!("{BIN}/ld.lld"));
    install.remove(format!("{BIN}/lld"));
    let text = install.run("rocwrap doctor --verbose").code(1).stdout;
    assert!(text.contains("Passed over\n") && text.contains("it has no ld.lld"), "{text}");
}

#[test]
fn bad_input_is_not_a_finding() {
    let sandbox = Sandbox::new();
    sandbox.run("rocwrap doctor --no-build home").code(2).fails_with(&["neither a generated toolchain"]);
    sandbox.config("tragets = []");
    sandbox.run("rocwrap doctor").code(2).fails_with(&["`targets`"]);
}
