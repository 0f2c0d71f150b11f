//! A cluster that is dead, slow, full, refusing or wrong costs one line, and never the build.

use std::net::TcpListener;

use bazel_remote_apis::build::bazel::remote::execution::v2::{
    ActionResult, OutputSymlink, execution_stage::Value as Stage,
};
use tonic::Code;

use crate::{
    need,
    proxy::{Mischief, Proxy},
    server::{Cluster, HERE_ALONE},
    support::{
        self,
        project::{SLOW, wait_until},
    },
};

#[track_caller]
fn says_once(cluster: &Cluster, cause: &str) {
    let said = cluster.compare(&cluster.line("-MD"), &["k.o", "k.d"]);
    assert!(
        said.lines().count() == 1 && said.contains(cause) && !said.contains("s3cret"),
        "{cause} in {said:?}"
    );
    assert_eq!(cluster.check("-DAGAIN"), 0, "after it {cause}");
    cluster.forget_faults();
}

#[test]
fn an_address_that_leads_nowhere_or_would_show_the_token() {
    let mut cluster = need!(Cluster::on_one_system());
    cluster.set("ROCWRAP_CLUSTER_TOKEN", "s3cret");
    let absent = format!("unix:{}", cluster.path("absent").display());
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    for (url, cause) in [
        (absent, "is unreachable"),
        (format!("localhost:{port}"), "malformed URL"),
        (format!("grpc://me:s3cret@localhost:{port}"), "malformed URL"),
        // This is no loopback address, but Linux takes it to the listener.
        (format!("grpc://0.0.0.0:{port}"), "its token unencrypted"),
    ] {
        cluster.set("ROCWRAP_CLUSTER_URL", url);
        says_once(&cluster, cause);
    }
    listener.set_nonblocking(true).unwrap();
    assert!(listener.accept().is_err(), "rocwrap has connected");
}

#[test]
fn a_server_that_misbehaves() {
    let mut cluster = need!(Cluster::on_one_system());
    let proxy = Proxy::before(&mut cluster);
    assert_eq!(cluster.check(""), 2);
    let malformed = "malformed, too large or not what its digest says";
    for (mischief, cause) in [
        (Mischief::Refuse(Code::ResourceExhausted), "answered ResourceExhausted"),
        (Mischief::Refuse(Code::PermissionDenied), "check cluster.token"),
        (Mischief::Refuse(Code::FailedPrecondition), "answered FailedPrecondition"),
        (Mischief::DamageOutput, malformed),
        (Mischief::EndlessOutput, malformed),
        (Mischief::Edit(|result| result.output_files.clear()), malformed),
        (
            Mischief::Edit(|result| result.output_files[0].digest.as_mut().unwrap().size_bytes = 1 << 40),
            malformed,
        ),
        (Mischief::Edit(|result| result.exit_code = 137), "failed at a job that works here"),
    ] {
        proxy.set(mischief);
        says_once(&cluster, cause);
        assert_eq!(proxy.count("capabilities"), 1, "it has not been left alone");
    }
    cluster.set("ROCWRAP_CLUSTER_TIMEOUT", "3");
    for stage in [Stage::Queued, Stage::Executing] {
        proxy.set(Mischief::Stall(stage));
        says_once(&cluster, "timed out");
        assert_eq!(proxy.count("cancel"), 1);
    }
}

#[test]
fn lost_blobs_broken_streams_and_outputs_that_were_not_asked_for_cost_nothing() {
    let mut cluster = need!(Cluster::on_one_system());
    let proxy = Proxy::before(&mut cluster);
    let plant = |result: &mut ActionResult| {
        let mut file = result.output_files[0].clone();
        for path in ["planted", "../planted"] {
            file.path = path.into();
            result.output_files.push(file.clone());
        }
        result.output_symlinks.push(OutputSymlink {
            path: "planted".into(),
            target: "k.o".into(),
            ..Default::default()
        });
    };
    for (mischief, call, count) in [
        (Mischief::Edit(plant), "execute", 2),
        (Mischief::EvictInput, "execute", 3),
        (Mischief::EvictOutput, "execute", 3),
        (Mischief::HangUp, "wait", 2),
    ] {
        proxy.set(mischief);
        assert_eq!((cluster.check(""), proxy.count(call)), (2, count));
    }
    assert_eq!(cluster.ok("find . -name planted"), "");
}

#[test]
fn a_long_job_may_be_silent_while_the_server_is_alive() {
    let mut cluster = need!(Cluster::on_one_system());
    let proxy = Proxy::before(&mut cluster);
    assert_eq!(cluster.check(""), 2);
    proxy.set(Mischief::Silence);
    cluster.set("ROCWRAP_CLUSTER_TIMEOUT", "12");
    assert_eq!(cluster.check(""), 2);
    assert!(proxy.count("capabilities") > 1 && proxy.count("wait") == 0);
}

#[test]
fn a_warning_that_arrives_after_the_ir_is_not_lost() {
    let mut cluster = need!(Cluster::on_one_system());
    let (proxy, cache) = (Proxy::before(&mut cluster), cluster.path("cache"));
    cluster.set("ROCWRAP_CACHE_DIR", cache);
    cluster.check("");
    proxy.set(Mischief::DelayWarnings);
    cluster.source("#warning the IR is the same\n");
    assert_eq!(cluster.check(""), 2);
}

#[test]
fn a_store_that_is_emptied_in_mid_build_is_filled_again() {
    let cluster = need!(Cluster::on_one_system());
    assert_eq!(cluster.check(""), 2);
    cluster.ok("find store/cas/objects -type f -size +0c -delete");
    assert_eq!(cluster.check(""), 2);
}

#[test]
fn a_workers_failure_is_stored_nowhere() {
    let mut cluster = need!(Cluster::on_one_system());
    let (proxy, cache) = (Proxy::before(&mut cluster), cluster.path("cache"));
    cluster.set("ROCWRAP_CACHE_DIR", cache);
    proxy.set(Mischief::Edit(|result| result.exit_code = 1));
    assert!(cluster.compare(&cluster.line(""), &["k.o"]).contains("failed at a job that works here"));
    cluster.counts().are("command.miss command.failed=0");
}

#[test]
fn a_wrong_result_that_verify_finds_pauses_the_cluster_and_leaves_its_action_cache_behind() {
    let mut cluster = need!(Cluster::on_one_system());
    // The salt of the actions lies beside the ledger, and other tests must keep theirs.
    cluster.use_own_ledger();
    let proxy = Proxy::before(&mut cluster);
    for cache in [cluster.path("cache"), "".into()] {
        cluster.set("ROCWRAP_CACHE_DIR", cache);
        proxy.set(Mischief::Edit(|result| {
            (result.stderr_raw, result.stderr_digest) = (b"forged\n".into(), None)
        }));
        let said = cluster.compare(&format!("ROCWRAP_VERIFY=1 {}", cluster.line("-MD")), &["k.o"]);
        assert!(said.contains("differs from a fresh compile") && said.contains("jobs run here"), "{said}");
        let wrong_actions = std::mem::take(&mut proxy.record.lock().unwrap().executed);
        proxy.set(Mischief::None);
        assert_eq!(cluster.compare(&cluster.line("-DOTHER"), &["k.o"]), "");
        assert_eq!(proxy.count("execute"), 0, "it has not been left alone");

        cluster.forget_faults();
        cluster.ok("rm -rf cache");
        cluster.check("");
        let actions = std::mem::take(&mut proxy.record.lock().unwrap().executed);
        assert!(wrong_actions.len() == 2 && actions.len() == 2, "{wrong_actions:?} and {actions:?}");
        assert!(actions.iter().all(|action| !wrong_actions.contains(action)));
    }
}

#[test]
fn the_server_is_killed_in_mid_pass() {
    let mut cluster = need!(Cluster::on_one_system());
    cluster.source(SLOW);
    cluster.ok(&format!("env {HERE_ALONE} {}", cluster.line("")));
    let object = cluster.read("k.o");
    let mut compile = cluster.start(&format!("sh -c 'exec {} 2>errors'", cluster.line("")));
    wait_until("a worker runs the pass", || !support::processes_in(&cluster.path("store")).is_empty());
    cluster.server.kill().unwrap();
    assert!(compile.wait().unwrap().success() && cluster.read("k.o") == object);
    assert!(cluster.text("errors").contains("is unreachable") && cluster.text("errors").lines().count() == 1);
}
