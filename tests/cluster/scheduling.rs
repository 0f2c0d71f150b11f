//! What is sent, when, and what this machine does meanwhile.

use std::{collections::HashSet, io::Read, os::unix::process::ExitStatusExt};

use bazel_remote_apis::build::bazel::remote::execution::v2::execution_stage::Value as Stage;
use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};

use crate::{
    need,
    proxy::{Mischief, Proxy},
    server::Cluster,
    support::{
        self,
        project::{Project, SLOW, passes_of, wait_until},
    },
};

#[test]
fn compiles_that_start_together_send_the_compiler_once() {
    let mut cluster = need!(Cluster::on_one_system());
    let proxy = Proxy::before(&mut cluster);
    cluster.set("ROCWRAP_TARGETS", "gfx1030,gfx906");
    let compiles = [1, 2, 3].map(|number| cluster.start(&cluster.line(&format!("-o {number}.o"))));
    assert!(compiles.into_iter().all(|mut compile| compile.wait().unwrap().success()));
    let uploaded = proxy.record.lock().unwrap().uploaded.clone();
    assert!(
        uploaded.len() > 5 && HashSet::<&String>::from_iter(&uploaded).len() == uploaded.len(),
        "{uploaded:?}"
    );
    assert_eq!(cluster.remote_jobs().len(), 9);
}

#[test]
fn the_action_cache_serves_a_pass_that_has_run_before() {
    let mut cluster = need!(Cluster::on_one_system());
    cluster.set("ROCWRAP_CLUSTER_PLATFORM", "OSFamily=linux");
    for is_first in [true, false] {
        assert_eq!(cluster.check(""), 2);
        assert!(
            cluster.remote_jobs().iter().all(|job| job["sent"].is_u64() == is_first),
            "{:?}",
            cluster.jobs()
        );
    }
}

#[test]
fn all_passes_go_out_at_once_with_no_token_and_a_signal_cancels_them() {
    let mut cluster = need!(Cluster::on_one_system());
    let proxy = Proxy::before(&mut cluster);
    proxy.set(Mischief::Stall(Stage::Executing));
    let mut pool = support::offer_tokens(&mut cluster, b"ab");
    cluster.set("ROCWRAP_TARGETS", "gfx900,gfx906,gfx908,gfx90a,gfx1030");
    let mut compile = cluster.start(&format!("env --default-signal {}", cluster.line("")));
    wait_until("all are out", || proxy.count("execute") == 5);
    assert_eq!((pool.read(&mut [0; 9]).unwrap(), passes_of(compile.id()).len()), (2, 0));
    kill(Pid::from_raw(compile.id() as i32), Signal::SIGINT).unwrap();
    assert_eq!((compile.wait().unwrap().signal(), proxy.count("cancel")), (Some(Signal::SIGINT as i32), 5));
}

#[test]
fn an_idle_core_takes_over_what_waits_in_the_queue() {
    let mut cluster = need!(Cluster::on_one_system());
    let proxy = Proxy::before(&mut cluster);
    proxy.set(Mischief::Stall(Stage::Queued));
    cluster.use_own_ledger();
    cluster.unset("ROCWRAP_CLUSTER_LOCAL_JOBS").set("ROCWRAP_TARGETS", "gfx906,gfx1030");
    assert_eq!((cluster.check(""), proxy.count("execute"), proxy.count("cancel")), (0, 3, 3));
}

#[test]
fn this_machine_joins_in_once_a_real_server_has_had_a_queue() {
    need!(support::on_system("sid"));
    let mut cluster = need!(Cluster::around(need!(Project::new()), 1));
    cluster.use_own_ledger();
    cluster
        .set("ROCWRAP_CLUSTER_LOCAL_JOBS", "1")
        .set("ROCWRAP_TARGETS", "gfx900,gfx906,gfx908,gfx90a,gfx942,gfx1030");
    cluster.source(SLOW);
    assert!(cluster.check("") >= 6, "{:?}", cluster.jobs());
    assert!((1..7).contains(&cluster.check("-DNEXT")), "{:?}", cluster.jobs());
}
