//! A store that refuses or fails is reported once and then left alone.

use std::{
    fs,
    net::TcpListener,
    sync::{Arc, Barrier},
    thread,
    time::Duration,
};

use crate::{
    need,
    project::Project,
    servers::{Server, TOKEN, says_once, status},
};

fn project_with(server: &Server) -> Option<Project> {
    let mut project = Project::on_one_system()?;
    project.set("ROCWRAP_CACHE_REMOTE_URL", server.url()).set("ROCWRAP_CACHE_REMOTE_WRITE", "true");
    Some(project)
}

/// Moves the recorded faults into the past.
fn let_time_pass(project: &Project, seconds: u64) {
    let path = project.path(project.ok("find cache -name 'remote-faults*'").trim());
    let mut log: serde_json::Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    for fault in log["faults"].as_array_mut().unwrap() {
        let seen = &mut fault["seen"]["secs_since_epoch"];
        *seen = (seen.as_u64().unwrap() - seconds).into();
    }
    fs::write(path, log.to_string()).unwrap();
}

#[test]
fn each_bad_answer_gets_one_line_and_one_request() {
    for (answer, cause) in [
        (status(400), "answered 400 Bad Request"),
        (status(401), "answered 401 Unauthorized"),
        (status(429), "answered 429"),
        (status(500), "answered 500"),
        (status(503), "answered 503"),
        (String::new(), "hung up"),
        (format!("{TOKEN}\r\n\r\n"), "malformed"),
        (status(200).replace(": 0", ": 99999999999"), "too large"),
        (status(200).replace(": 0", ": 99"), "hung up"),
    ] {
        let server = Server::answering(move |_| answer.clone());
        let project = need!(project_with(&server));
        says_once(&project, "", &[&server.url(), cause, "; check "]).are("command.miss");
        assert!(project.check("-DOTHER").of("remote.skipped") > 0);
        assert_eq!(server.connections(), 1, "{cause}");
    }
}

#[test]
fn a_closed_port_or_a_silent_server_is_tried_once() {
    for (is_listening, cause) in [(false, "connection refused"), (true, "timed out")] {
        let mut project = need!(Project::on_one_system());
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        project.set("ROCWRAP_CACHE_REMOTE_URL", format!("http://{}", listener.local_addr().unwrap()));
        project.set("ROCWRAP_CACHE_REMOTE_TIMEOUT", "1");
        let _listener = is_listening.then_some(listener);
        says_once(&project, "", &[cause]).are("command.miss remote.unreachable");
        project.check("-DOTHER").are("command.miss remote.unreachable=0");
    }
}

#[test]
fn a_slow_server_gets_three_timeouts_in_all() {
    let server = Server::answering(|_| {
        thread::sleep(Duration::from_millis(700));
        status(404)
    });
    let mut project = need!(project_with(&server));
    project.unset("ROCWRAP_CACHE_REMOTE_WRITE");
    project.set("ROCWRAP_CACHE_REMOTE_TIMEOUT", "1").set("ROCWRAP_TARGETS", "gfx900,gfx906,gfx1030");
    says_once(&project, "", &["timed out", "cache.remote_timeout"]).are("command.miss remote.unreachable");
    assert!(server.connections() <= 5);
}

#[test]
fn a_malformed_url_or_token_is_reported_without_being_shown() {
    let server = Server::with_status(404);
    let mut project = need!(project_with(&server));
    let address = format!("127.0.0.1:{}", server.port);
    let urls = [
        format!("me:{TOKEN}@{address}"),
        format!("ftp://me:{TOKEN}@{address}"),
        format!("http://me:{TOKEN} @{address}"),
        format!("http://{address}/{TOKEN}@{address}"),
        format!("http://{address}/?key={TOKEN}"),
    ];
    for (number, url) in urls.into_iter().enumerate() {
        project.set("ROCWRAP_CACHE_REMOTE_URL", url);
        says_once(&project, &format!("-DN={number}"), &["malformed URL", "cache.remote_url"]);
    }
    project.check("");
    project.set("ROCWRAP_CACHE_REMOTE_URL", server.url());
    project.set("ROCWRAP_CACHE_REMOTE_TOKEN", format!("{TOKEN}\r\nHost: other"));
    says_once(&project, "-DOTHER", &["control character", "cache.remote_token"]);
    assert_eq!(server.connections(), 0);
}

#[test]
fn a_lasting_refusal_is_tried_each_minute_but_not_reported_again() {
    let server = Server::with_status(401);
    let project = need!(project_with(&server));
    says_once(&project, "", &["401"]);
    for (number, (seconds, requests)) in [(30, 1), (31, 2), (3000, 3), (3000, 4)].into_iter().enumerate() {
        let_time_pass(&project, seconds);
        project.check(&format!("-DN={number}"));
        assert_eq!(server.connections(), requests);
    }
    let_time_pass(&project, 3601);
    says_once(&project, "-DOTHER", &["401"]);
}

#[test]
fn compiles_that_fail_together_print_one_line() {
    let all_have_asked = Arc::new(Barrier::new(4));
    let server = Server::answering(move |_| {
        all_have_asked.wait();
        status(500)
    });
    let mut project = need!(project_with(&server));
    project.set("ROCWRAP_CACHE_REMOTE_TIMEOUT", "60");
    let script = format!("for n in 1 2 3 4; do {} & done; wait", project.line("-DN=$n -o $n.o"));
    let stderr = project.run_words(["sh", "-c", &script]).ok().stderr;
    assert_eq!((stderr.lines().count(), server.connections()), (1, 4), "{stderr}");
}

#[test]
fn a_store_that_refuses_only_uploads_is_still_read() {
    for refusal in [status(403), status(507), String::new()] {
        let server = Server::answering(
            move |head| if head.starts_with("PUT") { refusal.clone() } else { status(404) },
        );
        let project = need!(project_with(&server));
        let requests = |method: &str| server.received().matches(&format!("{method} /")).count();
        says_once(&project, "", &["on an upload", "cache.remote_write"]);
        let reads = requests("GET");
        project.check("-DOTHER");
        assert!(requests("GET") > reads);
        assert_eq!(requests("PUT"), 1);
    }
}

#[test]
fn the_pause_holds_when_the_cache_cannot_take_it() {
    for (is_read_only, place) in [(true, "home"), (false, "home"), (true, "tmp")] {
        let server = Server::with_status(500);
        let mut project = need!(project_with(&server));
        let cache = project.path(if is_read_only { "cache" } else { "k.hip/cache" });
        project.set("ROCWRAP_CACHE_DIR", cache).set("ROCWRAP_CACHE_READ_ONLY", is_read_only.to_string());
        if place == "tmp" {
            project.unset("HOME");
        }
        project.ok("mkdir -m 700 cache decoy");
        project.ok("mkdir -m 777 tmp/rocwrap-state-0");
        project.link("tmp/rocwrap-state-00", project.path("decoy"));
        says_once(&project, "", &["500"]);
        project.run(&project.line("-DOTHER")).quiet();
        assert_eq!(server.connections(), 1);
        assert_eq!(project.ok("find cache decoy tmp/rocwrap-state-0 -mindepth 1"), "");
        assert_eq!(
            project.ok(&format!("find {place} -type f -printf '%m ' -execdir stat -c %a . ;")),
            "600 700\n"
        );
    }
}
