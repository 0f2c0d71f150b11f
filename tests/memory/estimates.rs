//! What a pass is expected to need, and what happens when it needs more.

use crate::{
    machine::*,
    need,
    support::project::{passes_of, wait_until},
};

#[test]
fn a_file_is_expected_to_need_what_it_did_the_last_time() {
    let project = need!(with_limit("600MiB"));
    for (names, mebibytes, running) in [(["a", "b"], 300, 1), (["c", "d"], 0, 2)] {
        for name in names {
            write_source(&project, name, mebibytes);
            project.ok(&line(&project, name));
            close(&project, &format!("{name}.first"));
        }
        // Only the history is left, as after a restart of the machine.
        project.ok("find system/dev/shm -mindepth 1 -delete");
        let mut compiles = names.map(|name| project.start(&line(&project, name)));
        settle(&project, &compiles, running);
        names.iter().for_each(|name| open(&project, &format!("{name}.first")));
        compiles.iter_mut().for_each(succeeds);
    }
}

#[test]
fn a_new_file_is_expected_to_be_like_the_build_so_far() {
    for (mebibytes, running) in [(0, 3), (300, 1)] {
        let project = need!(with_limit("600MiB"));
        write_source(&project, "earlier", mebibytes);
        project.ok(&line(&project, "earlier"));
        let mut compiles = ["a", "b", "c"].map(|name| stalled(&project, name));
        settle(&project, &compiles, running);
        ["a", "b", "c"].iter().for_each(|name| open(&project, &format!("{name}.first")));
        compiles.iter_mut().for_each(succeeds);
    }
}

#[test]
fn the_later_of_two_passes_that_outgrow_the_limit_gives_way_and_starts_again() {
    let project = need!(with_limit("600MiB"));
    project.ok(&project.line(""));
    let mut compiles = Vec::new();
    for name in ["early", "late"] {
        write_source(&project, name, 300);
        ["first", "second"].iter().for_each(|gate| close(&project, &format!("{name}.{gate}")));
        compiles.push(project.start(&line(&project, name)));
        settle(&project, &compiles, compiles.len());
    }
    let early_pass = passes_of(compiles[0].id());
    ["late.first", "early.first"].iter().for_each(|gate| open(&project, gate));
    wait_until("the later one has ended", || passes_of(compiles[1].id()).is_empty());
    settle(&project, &compiles, 1);
    assert_eq!(passes_of(compiles[0].id()), early_pass);
    ["late.second", "early.second"].iter().for_each(|gate| open(&project, gate));
    compiles.iter_mut().for_each(succeeds);
    let total = |file| restarts(&project, file).iter().sum::<u64>();
    assert_eq!([total("early.hip"), total("late.hip")], [0, 1]);
    has_right_object(&project, "late");
}
