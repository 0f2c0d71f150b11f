//! Traces that are made up, so that the right answers are known. Times are in seconds.

use serde_json::{Value, json};

use crate::support::Sandbox;

pub fn microseconds(seconds: f64) -> u64 {
    (seconds * 1e6) as u64
}

/// A pass that is compiled.
pub fn job(target: &str, seconds: f64) -> Value {
    let time = microseconds(seconds);
    json!({ "kind": "pass", "target": target, "how": "compiled", "wall": time, "cpu": time, "peak": time })
}

pub fn with(mut value: Value, more: Value) -> Value {
    value.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    value
}

/// A compile on two cores whose jobs follow each other.
pub fn call(file: &str, start: f64, jobs: &[Value]) -> Value {
    let (mut wall, mut cpu, mut timed) = (0, 0, Vec::new());
    for job in jobs {
        timed.push(with(job.clone(), json!({ "start": wall })));
        wall += job["wall"].as_u64().unwrap_or(0);
        cpu += job["cpu"].as_u64().unwrap_or(0);
    }
    let (file, start) = (format!("/src/{file}"), microseconds(1.8e9 + start));
    json!({ "kind": "compile", "file": file, "start": start, "wall": wall, "cpu": cpu, "cores": 2, "jobs": timed })
}

pub fn lines(calls: &[Value]) -> String {
    calls.iter().map(|call| format!("{{\"format\":1,{}\n", &call.to_string()[1..])).collect()
}

pub fn traced(calls: &[Value]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("trace", lines(calls));
    sandbox
}

pub fn report(sandbox: &Sandbox) -> Value {
    serde_json::from_str(&sandbox.ok("rocwrap report trace --json")).unwrap()
}

/// One field of each row of a list.
pub fn column(rows: &Value, field: &str) -> Value {
    rows.as_array().unwrap().iter().map(|row| row[field].clone()).collect()
}
