//! `verify`, which compiles a share of the hits again.

use std::fs;

use crate::{need, project::Project};

/// Gives the stored output of one job the bytes of another's, under a valid checksum.
fn swap_outputs(project: &Project, wrong: &[u8]) {
    let mut swapped = 0;
    for path in project.files_under("cache/entries") {
        let entry = fs::read(&path).unwrap();
        let (value, bytes): (&[u8], _) = postcard::take_from_bytes(&entry[40..]).unwrap();
        let is_code_object = |output: Vec<u8>| output.get(16..20) == wrong.get(16..20);
        if zstd::decode_all(bytes).is_ok_and(is_code_object) {
            let content =
                [postcard::to_stdvec(&value).unwrap(), zstd::bulk::compress(wrong, 1).unwrap()].concat();
            Project::reseal(&path, &content);
            swapped += 1;
        }
    }
    assert_eq!(swapped, 1);
}

#[test]
fn a_right_hit_is_compiled_again_in_silence() {
    let mut project = need!(Project::new());
    project.source("int f() { int unused; return 0; }\n");
    project.set("ROCWRAP_VERIFY", "1");
    project.check("-Wall -MD").are("command.miss verify.same=0");
    project.check("-Wall -MD").are("command.hit verify.same");
    project.set("ROCWRAP_TARGETS", "gfx906,gfx1030");
    project.check("-Wall -MD").are("command.partial verify.same verify.differed=0");
    // Two compiles of such a source may rightly differ.
    project.source("const char *built = __TIME__;\n");
    project.run(&project.line("")).quiet();
    project.run(&project.line("")).quiet();
    project.counts().are("command.hit=0 verify.differed=0");
}

#[test]
fn only_the_configured_share_is_verified() {
    let mut project = need!(Project::on_one_system());
    project.check("--cuda-host-only");
    project.set("ROCWRAP_VERIFY", "0.5");
    for _ in 0..40 {
        project.ok(&project.line("--cuda-host-only"));
    }
    // All or none of 40 come up once in 500 billion runs.
    assert!((1..40).contains(&project.counts().of("verify.same")));
    project.set("ROCWRAP_VERIFY", "5");
    project.run(&project.line("")).fails_with(&["ROCWRAP_VERIFY", "from 0 to 1"]);
}

#[test]
fn a_wrong_hit_is_reported_replaced_and_dropped() {
    let project = need!(Project::new());
    project.source_of_value("#define VALUE 2");
    let wrong = project.uncached("--cuda-device-only --no-gpu-bundle-output").1.unwrap();
    project.source_of_value("#define VALUE 1");
    let right = project.uncached("").1.unwrap();
    // The wrong object comes from a job's entry at first, and then from the whole command's too.
    for unverified_runs in [0, 1] {
        project.ok("rocwrap cache clear");
        project.check("-MD");
        swap_outputs(&project, &wrong);
        for _ in 0..unverified_runs {
            project.ok(&project.line(""));
            assert!(project.read("k.o") != right);
        }
        let outcome = project.run(&format!("env ROCWRAP_VERIFY=1 {}", project.line(""))).ok();
        assert!(outcome.stderr.contains("k.o differs from a fresh compile"), "{}", outcome.stderr);
        assert!(project.read("k.o") == right);
        project.counts().are("verify.differed");
        project.check("");
        project.check("-MMD").are("link.run");
    }
}
