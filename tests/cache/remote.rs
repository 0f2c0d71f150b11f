//! The shared store, against nginx and against servers that misbehave. All listen on loopback.

use std::{
    fs,
    io::{Read, Write},
    net::TcpListener,
    process::Child,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    thread,
    time::Duration,
};

use crate::{
    need,
    project::{Project, wait_until},
    support,
};

const TOKEN: &str = "s3cret-t0ken";

struct Nginx(Child);

impl Drop for Nginx {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// Starts a WebDAV server that wants `TOKEN`, and points the project at it.
fn serve(project: &mut Project, scheme: &str) -> Option<Nginx> {
    support::tool("nginx")?;
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let tls =
        if scheme == "https" { " ssl; ssl_certificate cert.pem; ssl_certificate_key key.pem" } else { "" };
    let temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
        .map(|kind| format!("{kind}_temp_path spool;"))
        .concat();
    let config = format!(
        r#"daemon off; master_process off; pid nginx.pid; events {{}}
        http {{ access_log off; {temporary}
          server {{ listen 127.0.0.1:{port}{tls}; root served; client_max_body_size 0;
            location /rocwrap/ {{
              if ($http_authorization != "Bearer {TOKEN}") {{ return 401; }}
              dav_methods PUT; create_full_put_path on;
        }} }} }}"#
    );
    project.write("nginx.conf", config);
    let server =
        Nginx(project.start(&format!("nginx -p {} -c nginx.conf -e nginx.log", project.root().display())));
    // It writes the file once the port is its own.
    wait_until("nginx listens", || project.path("nginx.pid").exists());
    project.set("ROCWRAP_CACHE_REMOTE_URL", format!("{scheme}://127.0.0.1:{port}/rocwrap/"));
    project.set("ROCWRAP_CACHE_REMOTE_TOKEN", TOKEN);
    Some(server)
}

fn forget_local(project: &Project) {
    fs::remove_dir_all(project.path("cache")).unwrap();
}

#[test]
fn one_machine_uploads_and_another_compiles_only_its_own_target() {
    let mut project = need!(Project::on_one_system());
    let _server = need!(serve(&mut project, "http"));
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
fn a_wrong_token_is_a_miss_and_no_token_is_ever_shown() {
    let mut project = need!(Project::on_one_system());
    let _server = need!(serve(&mut project, "http"));
    let log = project.path("log");
    project.set("ROCWRAP_CACHE_REMOTE_WRITE", "true").set("ROCWRAP_LOG", log);
    project.check("").are("remote.refused=0");
    forget_local(&project);
    project.set("ROCWRAP_CACHE_REMOTE_TOKEN", format!("{TOKEN}-expired"));
    assert!(project.check("").of("remote.refused") > 0);
    let shown =
        project.text("log") + &project.ok("rocwrap config") + &project.ok("rocwrap cache stats --json");
    assert!(shown.contains("401") && !shown.contains(TOKEN));
}

#[test]
fn https_takes_a_trusted_certificate() {
    let mut project = need!(Project::on_one_system());
    need!(support::tool("openssl"));
    project.ok(
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem -subj /CN=test \
         -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE",
    );
    let _server = need!(serve(&mut project, "https"));
    project.set("ROCWRAP_CACHE_REMOTE_WRITE", "true");
    project.check("").are("remote.unreachable remote.uploaded=0");
    let certificate = project.path("cert.pem");
    project.set("SSL_CERT_FILE", certificate);
    for expected in ["command.miss", "command.assembled"] {
        forget_local(&project);
        project.check("").are(&format!("{expected} remote.unreachable=0"));
    }
}

#[test]
fn a_slow_server_gets_three_timeouts_in_all() {
    let mut project = need!(Project::on_one_system());
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    project.set("ROCWRAP_CACHE_REMOTE_URL", format!("http://{}", listener.local_addr().unwrap()));
    project.set("ROCWRAP_CACHE_REMOTE_TIMEOUT", "1").set("ROCWRAP_TARGETS", "gfx900,gfx906,gfx1030");
    let requests = Arc::new(AtomicUsize::new(0));
    let seen = requests.clone();
    thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            seen.fetch_add(1, Relaxed);
            let _ = client.read(&mut [0; 4096]);
            thread::sleep(Duration::from_millis(700));
            let _ =
                client.write_all(b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\nConnection: close\r\n\r\n");
        }
    });
    project.check("").are("command.miss remote.unreachable");
    assert!(requests.load(Relaxed) <= 5);
}

#[test]
fn a_dead_or_silent_server_is_tried_once_and_then_left_alone() {
    for hangs_up in [true, false] {
        let mut project = need!(Project::on_one_system());
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        project.set("ROCWRAP_CACHE_REMOTE_URL", format!("http://{}", listener.local_addr().unwrap()));
        project.set("ROCWRAP_CACHE_REMOTE_TIMEOUT", "1").set("ROCWRAP_CACHE_REMOTE_WRITE", "true");
        if hangs_up {
            let listener = listener.try_clone().unwrap();
            thread::spawn(move || listener.incoming().for_each(drop));
        }
        project.check("").are("command.miss remote.unreachable");
        project.check("-DOTHER").are("command.miss remote.unreachable=0");
    }
}
