//! What real compiles put into the trace.

use serde_json::{Value, json};

use crate::{
    made::{column, report},
    need,
    support::{self, project::Project},
};

fn traced(mut project: Project) -> Project {
    let trace = project.path("trace");
    project.set("ROCWRAP_TRACE", trace);
    project
}

/// Runs a command line, and returns its call in the trace and how each of its passes was obtained.
#[track_caller]
fn call_of(project: &Project, line: &str) -> (Value, String) {
    project.write("trace", "");
    project.run(line);
    let call: Value = serde_json::from_str(&project.text("trace")).unwrap();
    let jobs = call["jobs"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|job| job["kind"] == "pass" || job["kind"] == "command");
    let word = |job: &Value| {
        format!("{}={}", job["target"].as_str().unwrap_or("host"), job["how"].as_str().unwrap())
    };
    let words = jobs.map(word).collect::<Vec<_>>().join(" ");
    (call, words)
}

#[test]
fn each_job_says_whether_it_was_compiled_shared_cached_or_bypassed() {
    for project in Project::for_each_driver().into_iter().filter(|project| project.clang_major < 24) {
        let mut project = traced(project);
        project.set("ROCWRAP_TARGETS", "gfx1030,gfx1031");
        let (cold, passes) = call_of(&project, &project.line(""));
        assert_eq!(passes, "gfx1030=compiled gfx1031=shared host=compiled");
        assert_eq!(cold["file"], project.path("k.hip").to_str().unwrap());
        assert!(
            cold["jobs"][0]["peak"].as_u64() > Some(20 << 20) && cold["jobs"][0]["cpu"].as_u64() > Some(0)
        );
        assert!(column(&cold["jobs"], "donor").as_array().unwrap().contains(&json!("gfx1030")));
        let inspected: Value = serde_json::from_str(&project.ok("rocwrap inspect --json k.o")).unwrap();
        let sizes =
            ["gfx1030", "gfx1031"].map(|target| inspected["files"][0]["totals"][target]["size"].clone());
        assert_eq!(column(&report(&project)["targets"], "bytes"), json!(sizes));

        let (_, passes) = call_of(&project, &project.line(""));
        assert_eq!(passes, "gfx1030=cached gfx1031=cached host=cached");
        let warm = report(&project);
        assert_eq!(column(&warm["targets"], "bytes"), json!(sizes));
        assert!(
            warm["cache"]["saved_seconds"].as_f64().unwrap() * 1e6
                >= cold["jobs"][0]["cpu"].as_f64().unwrap()
        );
        assert_eq!(warm["misses"], json!([]));

        let (_, passes) =
            call_of(&project, &format!("env ROCWRAP_TARGETS=gfx1030,gfx906 {}", project.line("")));
        assert_eq!(passes, "gfx1030=cached gfx906=compiled host=cached");
        assert!(report(&project)["cache"]["saved_seconds"].as_f64() > Some(0.0));

        project.source("__attribute__((global)) void added() {}\n");
        assert_eq!(call_of(&project, &project.line("")).0["miss"], "k.hip has changed");
        let (bypassed, passes) = call_of(&project, &project.line("-save-temps"));
        assert_eq!((&bypassed["bypass"], &*passes), (&json!("side-output"), "host=bypassed"));
    }
}

#[test]
fn c_links_failures_and_commands_that_are_not_split_are_traced_too() {
    let mut project = traced(need!(Project::on_one_system()));
    project.unset("ROCWRAP_CACHE_DIR").alias("clang");
    project.write("f.c", "int main(void) {}\n");
    project.write("bad.hip", "#error\n");
    for (line, kind, bypass, failed) in [
        ("clang -c f.c", "compile", json!("not-hip"), Value::Null),
        ("clang f.o -o app", "link", json!("not-a-compile"), Value::Null),
        ("clang --version", "query", json!("not-a-compile"), Value::Null),
        (
            &format!("env ROCWRAP_SPLIT=false {}", project.line("")),
            "compile",
            json!("not-split"),
            Value::Null,
        ),
        (&format!("{} -c bad.hip", project.compiler), "compile", Value::Null, json!(true)),
    ] {
        let (call, _) = call_of(&project, line);
        assert_eq!(
            (&call["kind"], &call["bypass"], &call["failed"]),
            (&json!(kind), &bypass, &failed),
            "{line}"
        );
    }
    let unwritable = project.run("env ROCWRAP_TRACE=absent/trace clang -c f.c").ok();
    assert!(unwritable.stderr.contains("absent/trace cannot be written"));
}

#[test]
fn hundreds_of_calls_append_to_one_file() {
    let mut project = traced(need!(Project::on_one_system()));
    // A line with this many jobs is longer than the page or the pipe's buffer that a write might be cut at.
    project
        .set("ROCWRAP_TARGETS", "gcn5,rdna1,rdna2,rdna3,gcn3,gcn2,cdna1,cdna2")
        .set("ROCWRAP_MEMORY_LIMIT", "0");
    project.ok(&project.line(""));
    let calls: Vec<_> = (0..300).map(|_| project.start(&project.line(""))).collect();
    assert!(calls.into_iter().all(|mut call| call.wait().unwrap().success()));
    assert!(project.text("trace").lines().all(|line| line.len() > 4096));
    let report = report(&project);
    assert_eq!((&report["calls"], &report["damaged_lines"]), (&json!(301), &json!(0)));
}

#[test]
fn run_reports_on_its_own_build_alone_and_ends_as_that_does() {
    need!(support::tool("make"));
    let mut project = need!(Project::on_one_system());
    project.write("sub/Makefile", "all:\n\t@hipcc -nogpuinc -nogpulib -c ../k.hip\n\t@exit $(STATUS)\n");
    let printed = project.ok("rocwrap run --report -- make -sC sub STATUS=0");
    assert!(printed.contains("1 call and 4 jobs") && printed.contains("gfx1030"), "{printed}");
    let suggested = printed.lines().last().unwrap().strip_prefix("For a timeline: ").unwrap();
    project.ok(suggested);
    assert!(project.text("report.html").contains("k.hip"));

    project.set("ROCWRAP_TRACE", "trace");
    for _ in 0..2 {
        let failed = project.run("rocwrap run --report -- make -sC sub STATUS=1").code(2);
        assert!(failed.stdout.contains("1 call and 4 jobs"), "{}", failed.stdout);
    }
    let both = report(&project);
    assert!(both["calls"] == 2 && both["outside_seconds"].as_f64() > Some(0.0), "{both}");
    assert!(project.run("rocwrap run --report -- true").ok().stderr.contains("no call of rocwrap"));
}

#[test]
fn time_that_a_shell_has_spent_before_is_not_counted() {
    let project = traced(need!(Project::new()));
    // The limit ends the loop after one second on the processor.
    let script = "(ulimit -t 1; while :; do :; done); exec rocwrap -nogpuinc -c -x c /dev/null -o /dev/null";
    project.run_words(["bash", "-c", script]).ok();
    let call: Value = serde_json::from_str(&project.text("trace")).unwrap();
    let [cpu, in_job] = [&call["cpu"], &call["jobs"][0]["cpu"]].map(|time| time.as_u64().unwrap());
    assert!(cpu - in_job < 900_000, "{call}");
}

#[test]
fn a_miss_in_another_tree_names_the_option_that_differs_and_no_path() {
    let project = traced(need!(Project::new()));
    let line = |tree: &str, flags: &str| {
        let source = project.write(format!("{tree}/k.hip"), support::BARE_KERNEL);
        format!("-nogpuinc -nogpulib -O2 {flags} -c {} -o k.o", source.display())
    };
    project.ok(&format!("rocwrap {}", line("old", "-ffast-math")));
    let explained = project.ok(&format!("rocwrap explain --cache -- {}", line("new", "")));
    assert!(
        explained.contains("the last command had -ffast-math\n") && !explained.contains("old"),
        "{explained}"
    );
    let (call, _) = call_of(&project, &format!("rocwrap {}", line("new", "")));
    assert_eq!(call["miss"], "options differ: -ffast-math");
}
