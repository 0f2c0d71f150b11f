//! Who waits for whom, and that nobody waits for ever.

use std::{
    fs,
    os::unix::{fs::PermissionsExt, process::ExitStatusExt},
    process::Child,
    thread,
    time::Duration,
};

use nix::sys::signal::Signal;
use proptest::{prelude::Strategy, strategy::ValueTree, test_runner::TestRunner};

use crate::{
    machine::*,
    need,
    support::{
        self,
        project::{Project, passes_of, wait_until},
    },
};

fn processor_ticks(compile: &Child) -> u64 {
    let status = fs::read_to_string(format!("/proc/{}/stat", compile.id())).unwrap();
    status.split(' ').skip(13).take(2).map(|ticks| ticks.parse::<u64>().unwrap()).sum()
}

#[test]
fn compiles_with_other_homes_share_the_limit_and_sleep_while_they_wait() {
    let mut project = need!(with_limit("1"));
    let mut compiles = Vec::new();
    for name in ["a", "b", "c"] {
        let dir = project.write(format!("{name}/tmp/file"), "").with_file_name("");
        project.set("HOME", &dir).set("TMPDIR", dir);
        compiles.push(stalled(&project, name));
        settle(&project, &compiles, 1);
    }
    let ticks = || compiles[1..].iter().map(processor_ticks).sum::<u64>();
    let before = ticks();
    thread::sleep(Duration::from_secs(3));
    assert!(ticks() - before <= 2);
    ["a", "b", "c"].iter().for_each(|name| open(&project, &format!("{name}.first")));
    compiles.iter_mut().for_each(succeeds);
    ["a", "b", "c"].iter().for_each(|name| has_right_object(&project, name));
    assert!(traced_jobs(&project, "a.hip").iter().all(|job| job["wait"].as_u64() < Some(3_000_000)));
    assert_eq!(waiting(&project), 0);
}

#[test]
fn the_default_is_what_the_cgroup_has_free_and_follows_it() {
    let project = isolated(need!(Project::on_one_system()));
    let set = |name: &str, mebibytes: u64| {
        fs::rename(
            project.write("new", (mebibytes << 20).to_string()),
            project.path("system/sys/fs/cgroup").join(name),
        )
    };
    project.write("system/sys/fs/cgroup/memory.max", (4000u64 << 20).to_string());
    set("memory.current", 2500).unwrap();
    let mut compiles = ["a", "b", "c"].map(|name| stalled(&project, name));
    settle(&project, &compiles, 2);
    set("memory.current", 1000).unwrap();
    settle(&project, &compiles, 3);
    ["a", "b", "c"].iter().for_each(|name| open(&project, &format!("{name}.first")));
    compiles.iter_mut().for_each(succeeds);
}

#[test]
fn a_holder_that_is_killed_or_stopped_blocks_nobody_and_a_signal_ends_a_wait() {
    let project = need!(with_limit("1"));
    let mut compiles = Vec::new();
    for name in ["a", "b", "c", "d"] {
        compiles.push(stalled(&project, name));
        settle(&project, &compiles, 1);
    }
    let mut last = compiles.pop().unwrap();
    signal(last.id(), Signal::SIGINT);
    assert_eq!(last.wait().unwrap().signal(), Some(Signal::SIGINT as i32));
    let mut first = compiles.remove(0);
    first.kill().and(first.wait()).unwrap();
    settle(&project, &compiles, 1);
    signal(compiles[0].id(), Signal::SIGSTOP);
    open(&project, "c.first");
    succeeds(&mut compiles[1]);
    signal(compiles[0].id(), Signal::SIGCONT);
    open(&project, "b.first");
    succeeds(&mut compiles[0]);
}

#[test]
fn links_and_commands_that_the_driver_runs_wait_too() {
    let project = need!(with_limit("1"));
    project.alias("clang");
    project.write("f.c", "int main(void) {}\n");
    project.ok("clang -c f.c");
    let mut holder = stalled(&project, "a");
    wait_until("the pass starts", || !passes_of(holder.id()).is_empty());
    let lines =
        ["clang f.o -o app".to_owned(), project.line("-save-temps"), "clang -c f.c -o g.o".to_owned()];
    let mut others = lines.map(|line| project.start(&line));
    wait_until("all wait", || waiting(&project) == 3);
    assert!(["app", "k.o", "g.o"].iter().all(|name| !project.path(name).exists()));
    open(&project, "a.first");
    others.iter_mut().chain([&mut holder]).for_each(succeeds);
    assert!(traced_jobs(&project, "app")[0]["wait"].as_u64() > Some(0));
}

#[test]
fn a_launcher_that_calls_rocwrap_again_does_not_wait_for_itself() {
    let mut project = need!(with_limit("1"));
    project.alias("hipcc");
    project.write_executable(
        "launcher",
        format!("#!/bin/sh\nunset HIP_CLANG_LAUNCHER\nexec {}\n", project.line("")),
    );
    project.set("HIP_CLANG_LAUNCHER", "./launcher");
    succeeds(&mut project.start("hipcc -nogpuinc -nogpulib -c k.hip"));
    assert_eq!(project.text("trace").lines().count(), 1);
}

#[test]
fn a_directory_that_others_can_write_to_or_a_damaged_ledger_does_no_harm() {
    let project = need!(with_limit("1"));
    let own = format!("rocwrap-{}", nix::unistd::geteuid());
    let planted =
        project.link(format!("system/dev/shm/{own}/memory-ledger-v1"), project.write("victim", "kept"));
    fs::set_permissions(planted.parent().unwrap(), fs::Permissions::from_mode(0o777)).unwrap();
    project.run(&project.line("")).quiet();
    assert_eq!(project.text("victim"), "kept");
    let ledger = format!("system/tmp/{own}/memory-ledger-v1");
    assert!(project.path(&ledger).exists());
    project.write(ledger, [0xff; 300]);
    project.run(&project.line("")).quiet();
}

#[test]
fn nothing_hangs_with_200_waiting_and_holders_killed_at_random() {
    let project = need!(with_limit("500MiB"));
    // An unknown pass is expected to need more than that, so this one holds up all the others.
    let mut holder = stalled(&project, "holder");
    wait_until("the pass starts", || !passes_of(holder.id()).is_empty());
    let start =
        |number| project.start(&format!("{} --cuda-device-only -c k.hip -o {number}.o", project.compiler));
    let mut compiles: Vec<_> = (0..200).map(start).collect();
    wait_until("all wait", || waiting(&project) == 200);
    holder.kill().and(holder.wait()).unwrap();

    let (mut random, mut killed) = (TestRunner::new(support::seeded(1)), 0);
    while !compiles.is_empty() {
        let left = compiles.len();
        wait_until("another compile ends", || {
            compiles.retain_mut(|compile| {
                compile.try_wait().unwrap().inspect(|it| assert!(it.success())).is_none()
            });
            compiles.len() < left
        });
        let pick = (0..12usize).new_tree(&mut random).unwrap().current();
        let is_victim = |(index, compile): &(usize, &Child)| match pick {
            0..3 => !passes_of(compile.id()).is_empty(),
            3 => *index == left / 2,
            _ => false,
        };
        if let Some((index, _)) = compiles.iter().enumerate().find(is_victim) {
            let mut victim = compiles.remove(index);
            victim.kill().and(victim.wait()).unwrap();
            killed += 1;
        }
    }
    assert!(killed > 5, "{killed}");
    project.ok(&project.line(""));
    assert!(
        traced_jobs(&project, "k.hip").iter().all(|job| job["wait"].is_null()),
        "something is still booked"
    );
}
