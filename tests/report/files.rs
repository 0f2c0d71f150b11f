//! Traces as they really come, and the files that a report writes.

use serde_json::{Value, json};

use crate::{made::*, need, support};

fn three_calls() -> [Value; 3] {
    [("a.hip", 0.0), ("b.hip", 1.0), ("c.hip", 3.0)]
        .map(|(file, start)| call(file, start, &[job("gfx906", 2.5)]))
}

#[test]
fn a_trace_that_is_cut_anywhere_reports_its_whole_lines() {
    let whole = lines(&three_calls());
    let second = whole.find('\n').unwrap() + 1;
    for length in second + 1..second + whole[second..].find('\n').unwrap() {
        for (rest, calls) in [("", 1), (&whole[..second], 2)] {
            let build = rocwrap::report::read([&whole[..length], rest].concat().as_bytes()).unwrap();
            assert_eq!(
                (rocwrap::report::Summary::of(&build).calls, build.damaged_lines),
                (calls, 1),
                "{length}"
            );
        }
    }
}

#[test]
fn a_newer_line_is_skipped_and_counted_and_a_new_field_is_ignored() {
    let sandbox = traced(&[]);
    let newer = "{\"format\":2,\"jobs\":7}\n";
    sandbox.write("trace", lines(&[with(three_calls()[0].clone(), json!({ "new": [1] }))]) + newer + newer);
    assert_eq!((&report(&sandbox)["calls"], &report(&sandbox)["newer_lines"]), (&json!(1), &json!(2)));
    assert!(sandbox.ok("rocwrap report trace").contains("Skipped 2 lines of a newer format."));
    sandbox.write("trace", newer);
    sandbox.run("rocwrap report trace").fails_with(&["of a newer format"]);
}

#[test]
fn a_trace_that_an_editor_has_saved_gives_the_same_report() {
    let sandbox = traced(&three_calls());
    let expected = report(&sandbox);
    for line_end in [" \r\n\r\n", "\r"] {
        sandbox
            .write("trace", format!("\u{feff}{}", lines(&three_calls()).replace('\n', line_end).trim_end()));
        assert_eq!(report(&sandbox), expected);
    }
}

#[test]
fn what_is_no_trace_gets_an_error_and_the_trace_is_never_overwritten() {
    let sandbox = traced(&three_calls());
    sandbox.write("empty", "");
    sandbox.write("other", "all:\n");
    for (arguments, cause) in [
        ("absent", "cannot read absent"),
        ("empty", "no call of rocwrap"),
        ("other", "no whole line"),
        ("/dev/zero", "more than 8 MiB"),
        ("trace --html ./trace", "is the trace itself"),
        ("trace --perfetto /dev/full", "cannot write /dev/full"),
    ] {
        sandbox.run(&format!("rocwrap report {arguments}")).fails_with(&[cause]);
    }
    assert_eq!(sandbox.text("trace"), lines(&three_calls()));
}

#[test]
fn absurd_figures_do_not_crash_a_report() {
    let most =
        json!({ "start": u64::MAX, "wall": u64::MAX, "cpu": u64::MAX, "wait": u64::MAX, "bytes": u64::MAX });
    let jobs = [
        with(job("gfx1030", 1.0), most.clone()),
        with(job("gfx1031", 1.0), json!({ "how": "shared", "donor": "gfx1031" })),
    ];
    let absurd = with(with(call("a", 0.0, &[]), most), json!({ "cores": 0, "jobs": jobs, "file": "é" }));
    traced(&[absurd.clone(), absurd]).run("rocwrap report trace --html a --perfetto b").quiet();
}

#[test]
fn perfetto_gets_a_lane_for_each_job_that_runs_at_once() {
    let sandbox = traced(&three_calls());
    sandbox.ok("rocwrap report trace --perfetto events.json");
    let file: Value = serde_json::from_str(&sandbox.text("events.json")).unwrap();
    let events = json!(file["traceEvents"].as_array().unwrap()[1..]);
    assert_eq!(column(&events, "name"), json!(["a.hip", "b.hip", "c.hip"]));
    assert_eq!(column(&events, "tid"), json!([1, 2, 1]));
    assert_eq!(column(&events, "ts"), json!([0, 1_000_000, 3_000_000]));
    assert_eq!((&events[0]["ph"], &events[0]["dur"]), (&json!("X"), &json!(2_500_000)));
}

#[test]
fn a_browser_shows_the_page_and_takes_names_as_text() {
    need!(support::on_system("bookworm").and_then(|()| support::tool("chromium")));
    let name = "</script><!--<script>@DATA@<img src=x onerror=document.title='run'>.hip";
    let sandbox =
        traced(&[call(name, 0.0, &[job("<b>gfx906", 9.0)]), call("b.hip", 0.0, &[job("gfx90a", 1.0)])]);
    let page = sandbox.path("page.html");
    sandbox.ok("rocwrap report trace --html page.html");
    // This does what a user would: it sorts by name, in falling order, drags over the first second, and points at a job.
    let user = "<script>const click = () => $('#files th button').click(); click(); click();
        const canvas = $('canvas'); canvas.setPointerCapture = () => {};
        canvas.onpointerdown({ offsetX: 0 }); canvas.onpointerup({ offsetX: canvas.clientWidth / 9 });
        canvas.onpointermove({ offsetX: canvas.clientWidth / 2, offsetY: 70 });</script>";
    sandbox.write("page.html", sandbox.text("page.html") + user);
    let flags =
        "--headless --disable-gpu --no-first-run --disable-background-networking --disable-component-update";
    let as_root = if nix::unistd::geteuid().is_root() { "--no-sandbox" } else { "" };
    let dom = sandbox.ok(&format!("chromium {flags} {as_root} --dump-dom file://{}", page.display()));
    let escaped = name.replace('<', "&lt;").replace('>', "&gt;");
    for part in [
        &format!("<td>{escaped}</td><td>9.00s</td>"),
        "<td>&lt;b&gt;gfx906</td>",
        "<title>rocwrap report",
        "</i>gfx90a",
        "<tbody><tr><td>b.hip</td>",
        "b.hip\ngfx90a pass, compiled, 1.00s",
    ] {
        assert!(dom.contains(part), "{part} is not in {dom}");
    }
    assert!(!dom.contains("<img") && !dom.contains("http:") && !dom.contains("https:"));
}
