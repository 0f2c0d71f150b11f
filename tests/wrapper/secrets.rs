//! The remote store's password and token stay out of sight, and with their server.

use std::collections::BTreeMap;

use rocwrap::{context::Context, sys::host::Host};
use walkdir::WalkDir;

use crate::{fake, support::Sandbox};

const SECRET: &str = "hunter2";

/// The URL and the token that a compiler would use, with only these variables beside the fake system's.
fn credentials(sandbox: &Sandbox, program: &str, variables: &[(&str, &str)]) -> (String, Option<String>) {
    let mut env = BTreeMap::from_iter(variables.iter().map(|(name, value)| (name.into(), value.into())));
    env.insert("ROCWRAP_SYSTEM_ROOT".into(), sandbox.path("sys").into());
    let exe = sandbox.path(program).canonicalize().unwrap();
    let cache = Context::of_wrapper(Host { env, exe, ..Host::default() }).unwrap().config.cache;
    (cache.remote_url.unwrap(), cache.remote_token)
}

#[test]
fn nothing_that_is_printed_or_generated_holds_them() {
    for url in [
        "https://me:hunter2@store.test/a",
        "https://hunter2@store.test",
        "https://me:a@b/hunter2@store.test",
        "me:hunter2@store.test",
    ] {
        let mut sandbox = fake::debian();
        sandbox.config(&format!(
            "targets = 'gfx1030'\n[cache]\nremote_url = '{url}'\nremote_token = '{SECRET}'"
        ));
        sandbox.set("ROCWRAP_LOG", "out/log").write("out/log", "");
        for line in [
            "config",
            "config --json",
            "doctor --no-build -v",
            "doctor --no-build --json",
            "explain -- -c k.hip",
            "-c k.hip",
            "env",
            "env --out out/env",
            "generate cmake --out out/cmake",
            "generate root --out out/root",
        ] {
            let outcome = sandbox.run(&format!("rocwrap {line}"));
            // The fake install has flaws, for which doctor exits with 1.
            let outcome = if line.starts_with("doctor") { outcome.code(1) } else { outcome.ok() };
            assert!(!(outcome.stdout + &outcome.stderr).contains(SECRET), "{line} with {url}");
        }
        assert!(sandbox.ok("rocwrap config").contains("(hidden)@store.test"));
        let files = ["out", "home/.cache"]
            .into_iter()
            .flat_map(|dir| WalkDir::new(sandbox.path(dir)))
            .map(Result::unwrap);
        let files: Vec<_> =
            files.filter(|file| file.file_type().is_file() && file.file_name() != "rocwrap").collect();
        assert!(files.iter().any(|file| file.file_name() == "rocwrap.pin.json"));
        for file in files {
            assert!(!sandbox.text(file.path()).contains(SECRET), "{} with {url}", file.path().display());
        }
    }
}

#[test]
fn a_generated_toolchain_reads_them_from_the_config_even_with_no_home() {
    let sandbox = fake::debian();
    let config = |host: &str, token: &str| {
        format!("[cache]\nremote_url = 'https://me:{SECRET}@{host}/a'\nremote_token = '{token}'")
    };
    sandbox.config(&config("store.test", "first"));
    sandbox.ok("rocwrap generate root --out root");
    let in_force = |variables| credentials(&sandbox, "root/bin/hipcc", variables);
    let url = format!("https://me:{SECRET}@store.test/a");
    assert_eq!(in_force(&[]), (url.clone(), Some("first".into())));
    sandbox.config(&config("store.test", "renewed"));
    assert_eq!(in_force(&[]), (url.clone(), Some("renewed".into())));
    assert_eq!(in_force(&[("ROCWRAP_CACHE_REMOTE_TOKEN", "given")]), (url, Some("given".into())));
    assert_eq!(
        in_force(&[("ROCWRAP_CACHE_REMOTE_URL", "https://other.test")]),
        ("https://other.test".into(), None)
    );

    sandbox.config(&config("other.test", "for the other"));
    assert_eq!(in_force(&[]), ("https://store.test/a".into(), None));
}

#[test]
fn a_token_does_not_follow_the_url_to_another_server() {
    let sandbox = fake::debian();
    let token_for = |url| credentials(&sandbox, "bin/rocwrap", &[("ROCWRAP_CACHE_REMOTE_URL", url)]).1;
    sandbox.write(
        "sys/etc/rocwrap/config.toml",
        "[cache]\nremote_url = 'https://store.test/a'\nremote_token = 't'",
    );
    assert_eq!(token_for("https://Store.test/b").unwrap(), "t");
    for url in ["https://other.test/a", "http://store.test/a", "https://store.test:8443/a"] {
        assert_eq!(token_for(url), None, "{url}");
    }
    sandbox.write("sys/etc/rocwrap/config.toml", "cache.remote_token = 't'");
    assert_eq!(token_for("https://other.test").unwrap(), "t");
}
