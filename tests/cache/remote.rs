//! The shared store when it works, and what becomes of its credentials.

use std::fs;

use crate::{
    need,
    project::Project,
    servers::{Server, TOKEN, compile, nginx, says_once, status},
};

fn forget_local(project: &Project) {
    fs::remove_dir_all(project.path("cache")).unwrap();
}

#[test]
fn one_machine_uploads_and_another_compiles_only_its_own_target() {
    let mut project = need!(Project::on_one_system());
    let _server = need!(nginx(&mut project, "http"));
    project.source_of_value("#include \"value.h\"");
    project.write("value.h", "#define VALUE 1\n");
    project.check("").are("command.miss remote.uploaded=0 remote.refused=0");
    assert!(!project.path("served").exists());

    forget_local(&project);
    project.set("ROCWRAP_CACHE_REMOTE_WRITE", "true");
    assert!(project.check("").of("remote.uploaded") > 0);

    forget_local(&project);
    project.unset("ROCWRAP_CACHE_REMOTE_WRITE").set("ROCWRAP_TARGETS", "gfx906,gfx1030");
    project.check("").are("pass.recorded=2 pass.compiled link.hit");
    project.check("").are("command.hit remote.downloaded=0");

    forget_local(&project);
    project.write("value.h", "#define VALUE 2\n");
    project.check("").are("pass.recorded=0");

    forget_local(&project);
    project.write("value.h", "#define VALUE 1\n");
    for entry in project.files_under("served") {
        fs::write(entry, "<html>Please log in</html>").unwrap();
    }
    assert!(project.check("").of("store.damaged") > 0);
}

#[test]
fn a_wrong_token_is_reported_but_not_shown_and_the_right_one_works_at_once() {
    let mut project = need!(Project::on_one_system());
    let _server = need!(nginx(&mut project, "http"));
    let log = project.path("log");
    project.set("ROCWRAP_CACHE_REMOTE_WRITE", "true").set("ROCWRAP_LOG", log);
    project.set("ROCWRAP_CACHE_REMOTE_TOKEN", format!("{TOKEN}-expired"));
    says_once(&project, "", &["401 Unauthorized", "cache.remote_token"]).are("remote.refused");
    let shown =
        project.text("log") + &project.ok("rocwrap config") + &project.ok("rocwrap cache stats --json");
    assert!(shown.contains("401") && !shown.contains(TOKEN));
    project.run(&format!("grep -r {TOKEN} cache home")).code(1);
    assert_eq!(project.ok("find cache -name 'remote-faults*' -printf %m"), "600");

    project.set("ROCWRAP_CACHE_REMOTE_TOKEN", TOKEN);
    let counts = project.check("-DOTHER");
    counts.are("remote.refused=0 remote.skipped=0");
    assert!(counts.of("remote.uploaded") > 0);
}

#[test]
fn a_password_in_the_url_is_decoded_and_sent_as_basic_and_nowhere_else() {
    let mut project = need!(Project::on_one_system());
    let (server, log) = (Server::with_status(403), project.path("log"));
    let url = format!("http://me:p%40%2F:{TOKEN}@127.0.0.1:{}/top", server.port);
    project.set("ROCWRAP_CACHE_REMOTE_URL", url).set("ROCWRAP_LOG", log);
    says_once(&project, "", &[&server.url(), "403 Forbidden", "password"]);
    // This is "me:p@/:s3cret-t0ken".
    let encoded = "bWU6cEAvOnMzY3JldC10MGtlbg==";
    let request = server.received();
    assert!(request.contains(&format!("Basic {encoded}\r\n")) && !request.contains(TOKEN), "{request}");
    project.run(&format!("grep -r -e {TOKEN} -e {encoded} cache home log")).code(1);

    project.set("ROCWRAP_CACHE_REMOTE_TOKEN", "token");
    says_once(&project, "-DOTHER", &["403"]);
    assert_eq!(["Basic", "Bearer token\r\n"].map(|text| server.received().matches(text).count()), [1, 1]);
}

#[test]
fn a_redirect_is_not_followed() {
    let mut project = need!(Project::on_one_system());
    let elsewhere = Server::with_status(404);
    let answer =
        status(307).replace("Connection", &format!("Location: {}/{TOKEN}\r\nConnection", elsewhere.url()));
    let server = Server::answering(move |_| answer.clone());
    project.set("ROCWRAP_CACHE_REMOTE_URL", server.url()).set("ROCWRAP_CACHE_REMOTE_TOKEN", TOKEN);
    says_once(&project, "", &["307", "final address"]);
    assert_eq!(elsewhere.connections(), 0);
}

#[test]
fn a_token_over_plain_http_draws_one_warning_unless_it_stays_on_loopback() {
    let mut project = need!(Project::on_one_system());
    let server = Server::with_status(404);
    project.set("ROCWRAP_CACHE_REMOTE_TOKEN", TOKEN);
    project.set("ROCWRAP_CACHE_REMOTE_URL", format!("http://localhost:{}", server.port));
    project.check("");
    // This is no loopback address, but Linux takes it to this machine.
    project.set("ROCWRAP_CACHE_REMOTE_URL", format!("http://0.0.0.0:{}", server.port));
    says_once(&project, "-DONE", &["unencrypted", "use https"]).are("remote.skipped=0 remote.unreachable=0");
    let asked = server.connections();
    project.check("-DTWO");
    assert!(server.connections() > asked);
}

#[test]
fn https_takes_only_a_trusted_certificate() {
    let mut project = need!(Project::on_one_system());
    let _server = need!(nginx(&mut project, "https"));
    project.set("ROCWRAP_CACHE_REMOTE_WRITE", "true");
    says_once(&project, "-DOTHER", &["certificate", "SSL_CERT_FILE"])
        .are("remote.unreachable remote.uploaded=0");
    let certificate = project.path("cert.pem");
    project.set("SSL_CERT_FILE", certificate);
    project.check("").are("command.miss remote.unreachable=0");
    forget_local(&project);
    project.check("").are("command.assembled");
}

#[test]
fn an_entry_that_is_too_large_for_the_server_stops_no_other() {
    let mut project = need!(Project::on_one_system());
    let _server = need!(nginx(&mut project, "http"));
    project.set("ROCWRAP_CACHE_REMOTE_WRITE", "true");
    let mut noise = vec![0; 1 << 21];
    blake3::Hasher::new().finalize_xof().fill(&mut noise);
    let text: String = noise.iter().map(|byte| format!("\\{byte:o}")).collect();
    project.source(&format!("#ifndef __HIP_DEVICE_COMPILE__\nchar noise[] = \"{text}\";\n#endif\n"));
    let (stderr, counts) = compile(&project, "");
    assert_eq!(stderr, "");
    counts.are("remote.refused remote.skipped=0 remote.unreachable=0");
    assert!(counts.of("remote.uploaded") > 0);
}
