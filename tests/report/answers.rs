//! The figures of a report.

use serde_json::{Value, json};

use crate::made::*;

fn shared(target: &str, seconds: f64, donor: &str) -> Value {
    with(job(target, seconds), json!({ "how": "shared", "donor": donor }))
}

fn link(target: &str, bytes: u64) -> Value {
    json!({ "kind": "link", "target": target, "how": "compiled", "bytes": bytes })
}

#[test]
fn dropping_a_donor_saves_only_the_cost_of_the_cheapest_target_that_reuses_its_work() {
    let jobs = [
        job("gfx906", 9.0),
        job("gfx1030", 10.0),
        shared("gfx1031", 1.0, "gfx1030"),
        shared("gfx1032", 0.25, "gfx1030"),
        job("gfx1100", 12.0),
        shared("gfx1101", 5.0, "gfx1100"),
        job("", 2.0),
        link("gfx1030", 100),
        link("gfx1031", 300),
    ];
    let report = report(&traced(&[call("a.hip", 0.0, &jobs)]));
    assert_eq!(column(&report["targets"], "seconds"), json!([9.0, 10.0, 1.0, 0.25, 12.0, 5.0]));
    assert_eq!(
        column(&report["targets"], "dropping_saves_seconds"),
        json!([9.0, 0.25, 0.25, 0.25, 5.0, 5.0])
    );
    assert_eq!(column(&report["targets"], "bytes"), json!([0, 100, 300, 0, 0, 0]));
    assert_eq!(report["sharing"], json!({ "jobs": 3, "saved_seconds": 25.75 }));
    assert_eq!((&report["host_seconds"], &report["processor_seconds"]), (&json!(2.0), &json!(39.25)));
    let generic = json!([
        { "target": "gfx10-3-generic", "saves_seconds": 1.25, "saves_bytes": 100 },
        { "target": "gfx11-generic", "saves_seconds": 5.0, "saves_bytes": 0 },
    ]);
    assert_eq!(report["generic_targets"], generic);
}

#[test]
fn idle_cores_are_put_down_to_a_file_to_memory_or_to_other_programs() {
    let waits = with(job("gfx906", 30.0), json!({ "wait": microseconds(20.0), "cpu": microseconds(10.0) }));
    let report = report(&traced(&[
        call("short.hip", 0.0, &[job("gfx906", 10.0)]),
        call("long.hip", 0.0, &[job("gfx906", 30.0), job("", 30.0)]),
        call("holder.hip", 100.0, &[job("gfx906", 30.0)]),
        call("waiter.hip", 100.0, &[waits]),
        // The pause before another build does not count.
        call("x.hip", 9000.0, &[job("gfx906", 1.0)]),
        call("y.hip", 9000.0, &[job("gfx906", 1.0)]),
    ]));
    assert_eq!(column(&report["idle"], "behind"), json!(["other-programs", "file", "memory"]));
    assert_eq!(column(&report["idle"], "core_seconds"), json!([80.0, 50.0, 20.0]));
    let expected =
        json!({ "start": 10.0, "end": 60.0, "core_seconds": 50.0, "behind": "file", "file": "long.hip" });
    assert_eq!((&report["idle"][1], &report["wall_seconds"]), (&expected, &json!(131.0)));
    assert_eq!(report["memory_wait_seconds"], 20.0);
}

#[test]
fn cores_that_other_programs_have_used_were_not_idle() {
    let idle_with = |others: f64| {
        let whole =
            json!({ "kind": "build", "wall": microseconds(50.0), "cpu": microseconds(10.0 + others) });
        let report =
            report(&traced(&[call("k.hip", 40.0, &[job("gfx906", 10.0)]), with(call("", 0.0, &[]), whole)]));
        (report["idle_core_seconds"].clone(), column(&report["idle"], "behind"))
    };
    assert_eq!(idle_with(0.0), (json!(90.0), json!(["other-programs", "file"])));
    assert_eq!(idle_with(40.0), (json!(50.0), json!(["other-programs", "file"])));
    assert_eq!(idle_with(85.0), (json!(5.0), json!(["file"])));
}

#[test]
fn the_worst_files_misses_and_bypasses_come_first() {
    let noted = |file, seconds, note| with(call(file, 0.0, &[job("gfx906", seconds)]), note);
    let report = report(&traced(&[
        noted("a.hip", 1.0, json!({ "miss": "x.h has changed" })),
        noted("b.hip", 3.0, json!({ "miss": "x.h has changed" })),
        noted("c.hip", 3.5, json!({ "miss": "c.hip has changed" })),
        noted("d.hip", 2.0, json!({ "bypass": "side-output" })),
        call("large.hip", 0.0, &[with(job("gfx90a", 0.5), json!({ "peak": 1u64 << 33 }))]),
    ]));
    assert_eq!(column(&report["slowest"], "file"), json!(["c.hip", "b.hip", "d.hip", "a.hip", "large.hip"]));
    assert_eq!(
        (&report["largest"][0]["file"], &report["largest"][0]["peak_target"]),
        (&json!("large.hip"), &json!("gfx90a"))
    );
    let first = json!({ "reason": "x.h has changed", "calls": 2, "seconds": 4.0, "dearest_file": "b.hip" });
    assert_eq!(report["misses"][0], first);
    assert_eq!(column(&report["bypasses"], "reason"), json!(["side-output"]));
}

#[test]
fn the_text_fits_a_screen_and_has_no_escape_codes() {
    for (targets, most_lines) in [(4, 24), (25, 33), (1000, 37)] {
        let jobs: Vec<_> = (0..targets).map(|number| job(&format!("gfx{}", 1030 + number), 4000.0)).collect();
        let waits = with(job("gfx1030", 9.0), json!({ "wait": 1_000_000 }));
        let one = |number: u8| {
            let name = format!("{}\u{1b}[2J\n{number}.hip", "directory/".repeat(20 * usize::from(number)));
            let note = json!({ ["miss", "bypass"][usize::from(number % 2)]: name });
            with(
                call(&name, f64::from(number) * 100.0, &[&jobs[..], std::slice::from_ref(&waits)].concat()),
                note,
            )
        };
        let text = traced(&[0, 1, 2, 3].map(one)).ok("rocwrap report trace");
        assert!(
            text.lines().count() <= most_lines && text.lines().all(|line| line.chars().count() <= 80),
            "{text}"
        );
        assert!(!text.contains('\u{1b}') && text.contains("Bypasses"), "{text}");
    }
}

#[test]
fn a_long_file_name_does_not_cut_off_the_reason() {
    let miss = json!({ "miss": "no earlier command is like it" });
    let calls = vec![with(call("mmq-instance-q2_k.cu", 0.0, &[job("gfx906", 1.0)]), miss); 139];
    let text = traced(&calls).ok("rocwrap report trace");
    assert!(text.contains("q2_k.cu and 138 more: no earlier command is like it"), "{text}");
}
