//! Layers, errors, `init` and `config`.

use serde_json::{Value, json};

use crate::{fake, support::Sandbox};

fn setting(sandbox: &Sandbox, key: &str) -> (Value, String) {
    let all: Value = serde_json::from_str(&sandbox.ok("rocwrap config --json")).unwrap();
    let origin = all["settings"][key]["origin"].as_str().unwrap();
    (all["settings"][key]["value"].clone(), origin.replace(sandbox.root().to_str().unwrap(), ""))
}

#[test]
fn later_layers_win() {
    let mut sandbox = fake::debian();
    sandbox.write("rocwrap.toml", "targets = 'gfx803'");
    assert_eq!(setting(&sandbox, "targets"), (Value::Null, "default".into()));
    sandbox.write(
        "sys/etc/rocwrap/config.toml",
        "generic = true\ntargets = 'gfx900'\n[profile.blas]\ntargets = 'gfx1030'",
    );
    assert_eq!(setting(&sandbox, "targets"), (json!(["gfx900"]), "/sys/etc/rocwrap/config.toml:2".into()));
    sandbox.config("targets = ['gfx906']");
    assert_eq!(setting(&sandbox, "targets").0, json!(["gfx906"]));
    sandbox.write("mine.toml", "targets = 'gfx90a'");
    assert_eq!(setting(sandbox.set("ROCWRAP_CONFIG", "mine.toml"), "targets").0, json!(["gfx90a"]));
    let from_profile = (json!(["gfx1030"]), "/sys/etc/rocwrap/config.toml:4 (profile blas)".into());
    assert_eq!(setting(sandbox.set("ROCWRAP_PROFILE", "blas"), "targets"), from_profile);
    assert_eq!(
        setting(sandbox.set("ROCWRAP_TARGETS", "RDNA3;"), "targets"),
        (json!(["rdna3"]), "ROCWRAP_TARGETS".into())
    );
    assert_eq!(setting(&sandbox, "generic").0, true);
}

#[test]
fn each_kind_of_key_can_be_a_variable() {
    let mut sandbox = fake::debian();
    sandbox.config("cache.dir = '~/c'");
    assert_eq!(setting(&sandbox, "cache.dir").0, json!(sandbox.path("home/c")));
    for (variable, text, key, value) in [
        ("ROCWRAP_CACHE_DIR", "", "cache.dir", Value::Null),
        ("ROCWRAP_MODE", "Fill", "mode", json!("fill")),
        ("ROCWRAP_GENERIC", "1", "generic", json!(true)),
        (
            "ROCWRAP_SUBSTITUTE",
            "gfx1031=gfx1030, GFX1032=gfx1030",
            "substitute",
            json!({"gfx1031": "gfx1030", "gfx1032": "gfx1030"}),
        ),
        ("ROCWRAP_FLAGS_DEVICE_ADD", "-DA='b c' -O2", "flags.device.add", json!(["-DA=b c", "-O2"])),
        ("ROCWRAP_CACHE_MAX_SIZE", "2 GiB", "cache.max_size", json!(2u64 << 30)),
        ("ROCWRAP_CACHE_REMOTE_TOKEN", "secret", "cache.remote_token", json!("(hidden)")),
    ] {
        assert_eq!(setting(sandbox.set(variable, text), key), (value, variable.into()));
    }
}

#[test]
fn a_file_saved_on_windows_reads_the_same() {
    let sandbox = fake::debian();
    sandbox.config("\u{feff}targets = \"GFX900; gfx906\"\r\nmode = \"Intersect\"\r\n");
    assert_eq!(setting(&sandbox, "targets").0, json!(["gfx900", "gfx906"]));
    assert_eq!(setting(&sandbox, "mode").0, "intersect");
}

#[test]
fn a_fault_in_a_file_is_reported_with_its_line() {
    let sandbox = fake::debian();
    for (text, expected) in [
        ("\ntarget = 'gfx900'", &["config.toml:2", "unknown key `target`", "`targets`"][..]),
        (
            "[cache]\ntargets = 'gfx900'",
            &["config.toml:2", "`cache.targets`", "nearest known key is `targets`"],
        ),
        ("[toolchian]\nrocm = '/x'", &["config.toml:2", "`toolchain.rocm`"]),
        ("[profile.x]\nmoed = 'fill'", &["config.toml:2", "`mode`"]),
        ("\n\nmode = 'merge'", &["config.toml:3", "intersect"]),
        ("targets = [1100]", &["config.toml:1", "a list of targets"]),
        ("targets = 'gfx1030:xnack+'", &["config.toml:1", "no xnack setting"]),
        ("substitute = { gfx1032 = 'gfx1031', gfx1031 = 'gfx1030' }", &["substituted itself"]),
        ("exclude = 'gfx90a-xnack-'", &["config.toml:1", "a colon before each feature"]),
        ("exclude = 'gfx11xx'", &["config.toml:1", "`gfx11xx`", "rdna3"]),
        ("cache.dir = '$HOME/c'", &["config.toml:1", "does not expand", "~/"]),
        ("trace = '~me/t'", &["config.toml:1", "does not expand"]),
        ("cache.max_size = 5", &["config.toml:1", "5 bytes", "5GiB"]),
        ("memory_limit = '1.5'", &["config.toml:1", "1.5GiB"]),
        ("cache.jobs = -1", &["config.toml:1", "a whole number"]),
        ("\ntargets = gfx900", &["config.toml:2", "invalid TOML"]),
        (&"# long\n".repeat(200_000), &["larger than 1 MiB"]),
        (&format!("targets = {}", "[".repeat(100_000)), &["invalid TOML"]),
    ] {
        sandbox.config(text);
        sandbox.run("rocwrap -c k.hip").code(2).fails_with(expected);
    }
    sandbox.write("home/.config/rocwrap/config.toml", b"# caf\xe9\n");
    sandbox.run("rocwrap config").code(2).fails_with(&["config.toml", "save the file as UTF-8"]);
}

#[test]
fn a_wrong_variable_is_named() {
    for (name, value, expected) in [
        ("ROCWRAP_PROFILE", "blas", "no config file has [profile.blas]"),
        ("ROCWRAP_CONFIG", "/gone.toml", "does not exist"),
        ("ROCWRAP_TARGET", "gfx900", "ROCWRAP_TARGETS"),
        ("ROCWRAP_GENERIC", "maybe", "true or false"),
    ] {
        fake::debian().set(name, value).run("rocwrap config").code(2).fails_with(&[name, expected]);
    }
}

#[test]
fn init_writes_a_config_that_loads_and_loses_no_older_one() {
    let sandbox = fake::debian();
    fake::gpu(&sandbox, "sys", 1, 110000);
    sandbox.run("rocwrap init").quiet();
    assert_eq!(setting(&sandbox, "targets").0, json!(["gfx1100"]));
    assert_eq!(setting(&sandbox, "cache.dir").0, json!(sandbox.path("home/.cache/rocwrap")));
    let first = sandbox.text("home/.config/rocwrap/config.toml");
    assert!(first.contains("llvm-21\""), "{first}");
    sandbox.run("rocwrap init --targets gfx900").code(2).fails_with(&["exists", "--force"]);
    sandbox.ok("rocwrap init --force --targets 'gfx900;gfx90a:xnack-'");
    assert_eq!(setting(&sandbox, "targets").0, json!(["gfx900", "gfx90a:xnack-"]));
    assert_eq!(sandbox.text("home/.config/rocwrap/config.toml.1"), first);
}

#[test]
fn the_log_is_off_unless_asked_for() {
    let mut sandbox = fake::debian();
    sandbox.run("rocwrap -c k.hip --offload-arch=gfx900").quiet();
    sandbox.set("ROCWRAP_LOG", "./log").run("rocwrap -c k.hip --offload-arch=gfx900").quiet();
    assert!(sandbox.text("log").contains("rocm-paths"));
    assert!(sandbox.set("ROCWRAP_LOG", "info").run("rocwrap -c a.cpp").ok().stderr.contains("running"));
}

#[test]
fn the_logs_path_is_read_like_any_other() {
    let sandbox = fake::debian();
    for (written, file) in [("~/my.log", "home/my.log"), ("./my.log", "home/.config/rocwrap/my.log")] {
        sandbox.config(&format!("log = '{written}'"));
        sandbox.run("rocwrap -c a.cpp").quiet();
        assert!(sandbox.text(file).contains("running"), "{written}");
    }
}

#[test]
fn a_mistyped_subcommand_is_not_compiled() {
    fake::debian().run("rocwrap docter").code(2).fails_with(&["doctor"]);
    assert!(fake::system().ok("rocwrap").contains("Usage: rocwrap"));
    assert_eq!(fake::system().ok("rocwrap --version"), concat!("rocwrap ", env!("CARGO_PKG_VERSION"), "\n"));
}

#[test]
fn lone_carriage_returns_end_lines() {
    let sandbox = fake::debian();
    sandbox.config("# Mine.\rgeneric = true\rtargets = 'gfx900'\r");
    assert_eq!(
        setting(&sandbox, "targets"),
        (json!(["gfx900"]), "/home/.config/rocwrap/config.toml:3".into())
    );
}
