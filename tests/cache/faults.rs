//! Whatever happens to the cache's folder, the build gets the right object.

use std::fs;

use crate::{
    need,
    project::{Project, passes_of, wait_until},
    support,
};

#[test]
fn damaged_entries_are_misses_and_are_replaced() {
    let project = need!(Project::on_one_system());
    project.check("");
    let damages: [fn(&mut Vec<u8>); 3] = [
        |entry| entry.truncate(entry.len() / 2),
        |entry| *entry.last_mut().unwrap() ^= 1,
        |entry| entry[7] ^= 1,
    ];
    for damage in damages {
        for path in project.files_under("cache/entries") {
            let mut entry = fs::read(&path).unwrap();
            damage(&mut entry);
            fs::write(path, entry).unwrap();
        }
        project.write("cache/statistics-v1", b"command.hit \xff\0\nbytes");
        let counts = project.check("");
        counts.are("command.miss");
        assert!(counts.of("store.damaged") > 0);
    }
    project.check("").are("command.hit");
}

#[test]
fn any_one_entry_may_be_missing() {
    let project = need!(Project::on_one_system());
    project.check("");
    let object = project.read("k.o");
    // Another spelling of the command, so that the entry for the whole of it does not answer.
    for (number, entry) in project.files_under("cache/entries").into_iter().enumerate() {
        fs::remove_file(entry).unwrap();
        project.ok(&format!("env CLANG_ROUND={number} {}", project.line("")));
        assert!(project.read("k.o") == object);
    }
}

/// Runs the compile where `dir` is a small file system of its own.
fn with_mount(project: &Project, dir: &str, options: &str) -> support::Outcome {
    fs::create_dir_all(project.path(dir)).unwrap();
    let script = format!("mount -t tmpfs -o {options} none {dir} && {}", project.line(""));
    project.run_words(["unshare", "-m", "sh", "-c", &script])
}

#[test]
fn a_full_or_read_only_disk() {
    need!(support::on_system("bookworm"));
    let project = need!(Project::on_one_system());
    let object = project.uncached("").1.unwrap();
    for options in ["size=4k", "size=64k", "nr_inodes=5", "ro"] {
        fs::remove_file(project.path("k.o")).unwrap();
        with_mount(&project, "cache", options).quiet();
        assert!(project.read("k.o") == object, "{options}");
    }
    fs::remove_file(project.path("k.o")).unwrap();
    with_mount(&project, "tmp", "size=4k").fails_with(&["No space left"]);
    assert!(!project.path("k.o").exists());
    project.check("");
}

#[test]
fn a_folder_that_cannot_be_made_or_that_vanishes() {
    let mut project = need!(Project::on_one_system());
    let object = project.uncached("").1.unwrap();
    let mut compile = project.start(&project.line(""));
    wait_until("the compile ends", || {
        if !passes_of(compile.id()).is_empty() {
            let _ = fs::remove_dir_all(project.path("cache"));
        }
        compile.try_wait().unwrap().is_some()
    });
    assert!(compile.wait().unwrap().success() && project.read("k.o") == object);

    let below_a_file = project.path("k.hip/cache");
    project.set("ROCWRAP_CACHE_DIR", below_a_file);
    project.check("");
}

#[test]
fn an_output_that_cannot_be_written_is_the_compilers_error() {
    let project = need!(Project::on_one_system());
    project.run(&project.line("-o absent/k.o")).fails_with(&["absent/k.o"]);
    project.counts().are("bypass.file-error");
}

#[test]
fn a_read_only_cache_serves_and_is_left_untouched() {
    let mut project = need!(Project::on_one_system());
    project.check("");
    let state = |project: &Project| project.ok("find cache -printf '%p %s %T@\\n'");
    let before = state(&project);
    project.set("ROCWRAP_CACHE_READ_ONLY", "true");
    assert!(
        project
            .run(&format!("env ROCWRAP_LOG=debug {}", project.line("")))
            .ok()
            .stderr
            .contains("command.hit")
    );
    project.check("-DOTHER");
    project.run("rocwrap cache clear").code(2).fails_with(&["read-only"]);
    assert_eq!(state(&project), before);
}

#[test]
fn sixteen_processes_race_with_eviction() {
    let mut project = need!(Project::on_one_system());
    // One ID for all, so that they compete for the same entries.
    let flags = |number: usize| format!("-cuid=shared -DVALUE={} -o out{number}.o", number % 4);
    project.source_of_value("");
    let expected = [0, 1, 2, 3].map(|number| {
        project.uncached(&flags(number));
        project.read(format!("out{number}.o"))
    });
    project.ok(&project.line(&flags(0)));
    project.set("ROCWRAP_CACHE_MAX_SIZE", "30KB");
    let compiles: Vec<_> = (0..16).map(|number| project.start(&project.line(&flags(number)))).collect();
    for (number, mut compile) in compiles.into_iter().enumerate() {
        assert!(compile.wait().unwrap().success());
        assert!(project.read(format!("out{number}.o")) == expected[number % 4]);
    }
    let counts = project.counts();
    counts.are("store.damaged=0");
    assert!(counts.of("store.evicted") > 0);
    assert_eq!(project.ok("find . -name '.rocwrap-*'"), "");
}
