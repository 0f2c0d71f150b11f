//! A shared store in S3, against SeaweedFS on loopback.

use std::{fs, net::TcpListener, process::Child};

use crate::{
    need,
    project::{Project, wait_until},
    servers::{Server, compile, says_once},
    support,
};

const SECRET: &str = "s3cret/with+signs";

struct SeaweedFs(Child);

impl Drop for SeaweedFs {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// Starts a server with the bucket `builds`, and points the project at it.
fn seaweed_fs(project: &mut Project) -> Option<SeaweedFs> {
    let weed = support::tool(support::data_dir().join("conda-seaweedfs/bin/weed").to_str()?)?;
    let identity = |name: &str, actions: &[&str]| serde_json::json!({ "name": name, "credentials": [{ "accessKey": name, "secretKey": SECRET }], "actions": actions });
    let identities =
        [identity("writer", &["Admin", "Read", "Write", "List"]), identity("reader", &["Read", "List"])];
    project.write("s3.json", serde_json::json!({ "identities": identities }).to_string());
    fs::create_dir(project.path("weed")).unwrap();
    let names = ["s3.port", "master.port", "volume.port", "filer.port"]
        .map(|name| [name.to_owned(), format!("{name}.grpc")]);
    let listeners = names
        .iter()
        .flatten()
        .map(|name| (name, TcpListener::bind("127.0.0.1:0").unwrap()))
        .collect::<Vec<_>>();
    let ports =
        Vec::from_iter(listeners.into_iter().map(|(name, it)| (name, it.local_addr().unwrap().port())));
    let options: String = ports.iter().map(|(name, port)| format!(" -{name}={port}")).collect();
    let server = SeaweedFs(project.start(&format!(
        "sh -c 'exec \"$@\" >weed.log 2>&1' - env TMPDIR=weed {} server -dir=weed -ip=127.0.0.1 -s3 -s3.config=s3.json -s3.port.iceberg=0 \
         -master.telemetry=false -master.volumeSizeLimitMB=16 -volume.max=20 -volume.minFreeSpace=0 \
         -filer.localSocket=weed/filer.sock -s3.localSocket=weed/s3.sock{options}",
        weed.display()
    )));
    let endpoint = format!("http://127.0.0.1:{}", ports[0].1);
    let put = |path: &str| {
        let signed =
            format!("curl -sf -m 5 -X PUT -d '' --aws-sigv4 aws:amz:us-east-1:s3 -u writer:{SECRET}");
        let empty = "x-amz-content-sha256:e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855";
        project.run(&format!("{signed} -H {empty} {endpoint}/{path}")).status.success()
    };
    wait_until("the bucket is there", || put("builds"));
    project.set("ROCWRAP_CACHE_REMOTE_URL", "s3://builds/rocwrap/main").set("AWS_ENDPOINT_URL", &endpoint);
    project.set("AWS_ACCESS_KEY_ID", "writer").set("AWS_SECRET_ACCESS_KEY", SECRET);
    project.set("ROCWRAP_CACHE_REMOTE_WRITE", "true").set("ROCWRAP_CACHE_REMOTE_TIMEOUT", "60");
    Some(server)
}

#[test]
fn one_machine_fills_a_bucket_for_another_tree_on_the_next() {
    let mut project = need!(Project::on_one_system());
    need!(support::tool("curl"));
    let _server = need!(seaweed_fs(&mut project));
    let counts = project.check("");
    assert!(
        counts.of("remote.uploaded") > 0
            && counts.sum("remote.") == counts.of("remote.uploaded") + counts.of("remote.downloaded"),
        "{counts:?}"
    );

    project.ok("rm -r cache");
    project.ok("mkdir other");
    project.ok("cp k.hip other");
    project.set("AWS_ACCESS_KEY_ID", "reader");
    project.ok(&format!("env -C other {}", project.line("")));
    project.counts().are("command.assembled pass.recorded=2 link.hit");
    assert!(project.read("other/k.o") == project.read("k.o"));

    says_once(&project, "-DNEW", &["s3://builds", "403", "only read"]);
    project.set("AWS_SECRET_ACCESS_KEY", "wrong");
    says_once(&project, "-DNEWER", &["s3://builds", "403", "AWS_SECRET_ACCESS_KEY"]);
}

#[test]
fn the_secret_key_and_a_bearer_token_never_reach_the_server() {
    let mut project = need!(Project::on_one_system());
    let server = Server::with_status(404);
    project.set("ROCWRAP_CACHE_REMOTE_URL", "s3://builds").set("ROCWRAP_CACHE_REMOTE_TOKEN", "bearer-token");
    project.set("AWS_ENDPOINT_URL", server.url());
    project
        .set("AWS_ACCESS_KEY_ID", "id")
        .set("AWS_SECRET_ACCESS_KEY", "s3cret")
        .set("AWS_SESSION_TOKEN", "session");
    assert_eq!(compile(&project, "").0, "");
    let received = server.received();
    assert!(
        received.contains("X-Amz-Security-Token=session") && received.contains("X-Amz-Signature="),
        "{received}"
    );
    assert!(!received.contains("s3cret") && !received.contains("bearer-token"), "{received}");
}
