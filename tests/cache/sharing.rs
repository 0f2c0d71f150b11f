//! One cache directory for several users and processes.

use std::{
    fs::{self, File},
    os::unix::fs::PermissionsExt,
};

use nix::fcntl::{Flock, FlockArg};

use crate::{
    need,
    project::{Project, SLOW, passes_of, wait_until},
    support::{self, ROCWRAP},
};

fn make_cache(project: &Project, mode: u32) {
    fs::create_dir(project.path("cache")).unwrap();
    fs::set_permissions(project.path("cache"), fs::Permissions::from_mode(mode)).unwrap();
}

#[test]
fn the_mode_of_a_shared_folder_decides_that_of_its_files_whatever_the_umask() {
    for (top, files) in [(0o2770, 0o660), (0o3770, 0o640), (0o1777, 0o644), (0o777, 0o644)] {
        for (umask, object) in [("077", "600"), ("000", "666")] {
            let project = need!(Project::on_one_system());
            make_cache(&project, top);
            project.run_words(["sh", "-c", &format!("umask {umask} && {}", project.line(""))]).ok();
            assert_eq!(
                project.ok(&format!("find cache -type d ! -perm {top:o} -o -type f ! -perm {files:o}")),
                ""
            );
            assert_eq!(project.ok("find k.o -printf %m"), object);
            assert!(project.files_under("cache").len() > 5);
        }
    }
}

#[test]
fn users_of_a_sticky_folder_share_hits_and_each_keep_their_own_files() {
    let project = need!(Project::on_one_system());
    need!(nix::unistd::geteuid().is_root().then_some(()).or_else(|| support::skip("root")));
    need!(support::tool("setpriv"));
    // The build directory may be closed to other users.
    project.ok(&format!("cp --remove-destination {ROCWRAP} bin/rocwrap"));
    project.ok("chmod 777 . tmp");
    make_cache(&project, 0o1777);
    let run_as = |user: u32, line: &str| {
        project.run(&format!("setpriv --reuid {user} --regid {user} --clear-groups {line}")).quiet().stdout
    };
    let compile_as = |user: u32, expected: &str| {
        // A file that is younger than a tick of the clock is not trusted.
        std::thread::sleep(std::time::Duration::from_millis(20));
        run_as(user, &project.line(""));
        let report: serde_json::Value =
            serde_json::from_str(&run_as(user, "rocwrap cache stats --json --zero")).unwrap();
        assert_eq!([expected, "store.write-failed"].map(|name| &report["counts"][name]), [1, 0], "{report}");
    };
    let entries_of =
        |user: u32| project.ok(&format!("find cache/entries -type f -uid {user} -printf '%p %s\\n'"));
    project.source_of_value("#define VALUE 1");
    compile_as(60001, "command.miss");
    compile_as(60002, "command.hit");

    let first_users = entries_of(60001);
    project.source_of_value("#define VALUE 2");
    compile_as(60002, "command.miss");
    compile_as(60002, "command.hit");
    run_as(60002, &format!("env ROCWRAP_CACHE_MAX_SIZE=1KB {}", project.line("-DOTHER")));
    run_as(60002, "rocwrap cache clear");
    assert_eq!((entries_of(60001), entries_of(60002)), (first_users, String::new()));
    project.ok("rocwrap cache clear");
    assert_eq!(entries_of(60001), "");
}

#[test]
fn bytes_added_while_the_statistics_were_locked_or_lost_are_counted_later() {
    let project = need!(Project::on_one_system());
    let is_counted = || {
        let sizes =
            project.files_under("cache/entries").into_iter().map(|file| file.metadata().unwrap().len());
        project.text("cache/statistics-v1").lines().next() == Some(&format!("bytes {}", sizes.sum::<u64>()))
    };
    project.ok(&project.line(""));
    assert!(is_counted());
    let statistics = File::open(project.path("cache/statistics-v1")).unwrap();
    let lock = Flock::lock(statistics, FlockArg::LockExclusive).unwrap();
    project.ok(&project.line("-DOTHER"));
    assert!(!is_counted());
    drop(lock);
    project.ok(&project.line(""));
    assert!(is_counted());

    fs::remove_file(project.path("cache/statistics-v1")).unwrap();
    project.ok(&project.line(""));
    assert!(is_counted());
}

#[test]
fn other_users_cannot_read_the_scratch_directory() {
    let project = need!(Project::on_one_system());
    project.source(SLOW);
    let mut compile = project.start(&project.line(""));
    wait_until("a pass runs", || !passes_of(compile.id()).is_empty());
    let scratch = fs::read_dir(project.path("tmp")).unwrap().next().unwrap().unwrap();
    assert_eq!(scratch.metadata().unwrap().permissions().mode() & 0o777, 0o700);
    assert!(compile.wait().unwrap().success());
}
