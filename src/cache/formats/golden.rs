//! Checks that the entries in `VERSION.txt`, written when that version was new, still read as the samples here.
//!
//! After a change of layout, raise `key::VERSION`, rename the file to match, and put in it the lines that the
//! test prints. Never change a line under an old version: entries like it are in users' caches.

use std::{fs, path::Path};

use serde_json::{Value, json};

use crate::cache::{
    command_entry,
    key::{Digest, VERSION},
    storage::{self, Stored, output},
};

const KEY: Digest = [7; 32];
const OBJECT: &[u8] = b"\x7fELF and the rest of an object";

/// Every field is filled and differs from its neighbours, so that swapping two of them shows.
fn samples(name: &str) -> Vec<Value> {
    let digest = |byte: u8| json!([byte; 32].to_vec());
    let stamp = |byte: u8| json!([byte; 16].to_vec());
    let word = |text: &str| json!({ "Unix": text.as_bytes() });
    let stat = json!({ "inode": [1, 2], "mode": 3, "size": 4, "modified": 5, "changed": -6 });
    let manifest = |absent: &str| {
        json!({
            "files": [{ "path": "a.h", "stat": stat, "content": digest(1), "code": digest(2), "checksum": stamp(14) }],
            "absent_paths": [absent],
            "real_dirs": ["real"],
            "absent_files": [{
                "names": "names",
                "are_endings": true,
                "dirs": [{ "path": "dir", "few": "few", "stat": stat, "entries": digest(3) }],
                "dangling": ["dangling"],
            }],
            "same_file_groups": [{ "paths": ["one", "other"], "first_alike": [0, 1] }],
        })
    };
    let ir = json!({
        "digest": digest(11), "isa_versions": { "start": 12, "end": 13 }, "may_name_processor": true,
        "has_inline_assembly": false, "uses_images": true, "is_bounded": false, "is_empty": true,
    });
    let cost = json!({ "secs": 19, "nanos": 20 });
    let jobs = ["pass", "link", "bundle", "command"]
        .map(|kind| json!({ "kind": kind, "target": "gfx906", "cost": cost, "bytes": 21 }));
    let stamps = json!({ "unit_hashes": [stamp(15)], "checksums": [stamp(16)] });
    let result = json!({ "output": digest(4), "split_debug_output": digest(18), "is_executable": true, "stderr": b"warning", "ir": ir, "cost": cost, "stamps": stamps });
    let location = json!({ "anchors": ["/src"], "working_dir": "/build" });
    let shown = |path: &str| json!({ "paths": [path], "has_working_dir": true, "maps": [["/old", "/new"]] });
    let ties = json!({
        "held": ["/held"], "nested": [["/outer", "/inner"]], "in_macros": shown("a.h"), "in_debug_information": shown("b.h"),
    });
    let provenance = json!({ "location": location, "fixed": ["/fixed"], "ties": [ties] });
    let depfile = json!({
        "path": "k.d", "text": "k.o: a.h", "source": "k.hip", "targets": ["k.o"], "entries": ["pin"], "has_phony_rules": true,
    });
    let command = |colour: &str| {
        json!({
            "inputs": { "sources": manifest("a"), "toolchain": manifest("b"), "provenance": provenance },
            "path": "k.o", "size": OBJECT.len(), "is_executable": false, "depfile": depfile, "stderr": "note", "colour": colour,
            "jobs": jobs,
        })
    };
    let tools = |printing: &str| json!({ "digest": digest(5), "files": manifest("a"), "search": manifest("b"), "ir_printing": printing });
    match name {
        "command" => ["Always", "Never", "OnTerminal"].map(command).into(),
        "tools" => ["None", "WithoutUseLists", "WithUseLists"].map(tools).into(),
        "results" => vec![json!([{
            "manifest": manifest("absent"), "result": result, "provenance": provenance, "includes": ["a.h"],
            "user_headers": [word("b.h")], "outside_directives": digest(6), "directives": digest(7),
        }])],
        "result" => vec![result],
        "text" => vec![json!({ "result": result, "provenance": provenance })],
        "last" => vec![json!({ "words": ["clang", "-O2"] })],
        "locations" => vec![json!([digest(17)])],
        "ir" => vec![
            json!({ "result": result, "location": location, "warning_state": digest(10), "quoted": digest(8) }),
        ],
        "output" => vec![Value::Null],
        "file" => vec![digest(9)],
        _ => panic!("the stored type `{name}` needs a sample"),
    }
}

/// The bytes that follow the value in such an entry.
fn packed_object(name: &str) -> Vec<u8> {
    match name {
        "command" => command_entry::pack(OBJECT).unwrap(),
        "output" => output::pack(OBJECT).unwrap(),
        _ => Vec::new(),
    }
}

fn holds_object(name: &str, bytes: &[u8]) -> bool {
    let mut object = Vec::new();
    match name {
        "command" => {
            command_entry::unpack(bytes, OBJECT.len() as u64, &mut object).is_ok() && object == OBJECT
        }
        "output" => output::unpack(bytes).is_some_and(|object| object == OBJECT),
        _ => bytes.is_empty(),
    }
}

/// Reads the old bytes of a type. New bytes are not compared with them, since a compressor's output may change.
pub fn check<T: Stored>(name: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(file!()).with_file_name(format!("{VERSION}.txt"));
    let golden = fs::read_to_string(path).unwrap_or_default();
    let mut lines = golden.lines().filter_map(|line| line.strip_prefix(name)?.strip_prefix(' '));
    for sample in samples(name) {
        let sample: T = serde_json::from_value(sample).unwrap_or_else(|error| {
            panic!("`{name}` has changed ({error}): raise the version, mend the sample")
        });
        let Some(hex) = lines.next() else {
            let entry = storage::encode(&KEY, &sample, &packed_object(name)).unwrap();
            let hex: String = entry.iter().map(|byte| format!("{byte:02x}")).collect();
            panic!("{VERSION}.txt lacks this line:\n{name} {hex}\n");
        };
        let entry = (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap());
        let is_same = storage::decode::<T>(&KEY, entry.collect())
            .is_some_and(|(value, bytes)| json!(value) == json!(sample) && holds_object(name, &bytes));
        assert!(is_same, "the layout of `{name}` is no longer that of {VERSION}: raise the version");
    }
}
