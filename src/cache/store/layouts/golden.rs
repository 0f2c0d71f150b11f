//! Checks that the entries in `VERSION.txt`, written when that version was new, still read as the samples here.
//!
//! After a change of layout, raise `entry::VERSION`, rename the file to match, and put in it the lines that the
//! test prints. Never change a line under an old version: entries like it are in users' caches.

use std::{fs, path::Path};

use serde_json::{Value, json};

use super::Stored;
use crate::cache::{
    key::Digest,
    product,
    store::{
        entry::{self, VERSION},
        output,
    },
};

const KEY: Digest = [7; 32];
const OBJECT: &[u8] = b"\x7fELF and the rest of an object";

/// Every field is filled and differs from its neighbours, so that swapping two of them shows.
fn samples(name: &str) -> Vec<Value> {
    let digest = |byte: u8| json!([byte; 32].to_vec());
    let word = |text: &str| json!({ "Unix": text.as_bytes() });
    let stamp = json!({ "inode": [1, 2], "mode": 3, "size": 4, "modified": 5, "changed": -6 });
    let evidence = |absent: &str| {
        json!({
            "files": [{ "path": "a.h", "stamp": stamp, "content": digest(1), "code": digest(2) }],
            "absent": [absent],
            "real_dirs": ["real"],
            "surveys": [{
                "names": "names",
                "dirs": [{ "path": "dir", "few": "few", "stamp": stamp, "entries": digest(3) }],
                "dangling": ["dangling"],
            }],
            "copies": [{ "paths": ["one", "other"], "first_alike": [0, 1] }],
        })
    };
    let outcome = json!({ "output": digest(4), "executable": true, "stderr": b"warning" });
    let command = |colour: &str| {
        json!([evidence("absent"), {
            "path": word("k.o"), "size": OBJECT.len(), "executable": false, "depfile": [word("k.d"), "k.o: a.h"],
            "stderr": "note", "colour": colour,
        }])
    };
    match name {
        "command" => ["Always", "Never", "OnTerminal"].map(command).into(),
        "tools" => {
            vec![json!({ "digest": digest(5), "files": evidence("a"), "surroundings": evidence("b") })]
        }
        "history" => vec![json!([{
            "evidence": evidence("absent"),
            "outcome": outcome,
            "footprint": { "inputs": [word("a.h")], "layout": digest(6), "route": digest(7) },
            "user_headers": [word("b.h")],
        }])],
        "outcome" => vec![outcome],
        "ir" => vec![json!([outcome, digest(8)])],
        "output" => vec![Value::Null],
        "file" => vec![digest(9)],
        _ => panic!("the stored type `{name}` needs a sample"),
    }
}

/// The bytes that follow the value in such an entry.
fn packed_object(name: &str) -> Vec<u8> {
    match name {
        "command" => product::pack(OBJECT).unwrap(),
        "output" => output::pack(OBJECT).unwrap(),
        _ => Vec::new(),
    }
}

fn holds_object(name: &str, bytes: &[u8]) -> bool {
    let mut object = Vec::new();
    match name {
        "command" => product::unpack(bytes, OBJECT.len() as u64, &mut object).is_ok() && object == OBJECT,
        "output" => output::unpack(bytes).is_some_and(|object| object == OBJECT),
        _ => bytes.is_empty(),
    }
}

/// It reads the old bytes and does not compare new ones with them, since a compressor's output may change.
pub fn check<T: Stored>(name: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(file!()).with_file_name(format!("{VERSION}.txt"));
    let golden = fs::read_to_string(path).unwrap_or_default();
    let mut lines = golden.lines().filter_map(|line| line.strip_prefix(name)?.strip_prefix(' '));
    for sample in samples(name) {
        let sample: T = serde_json::from_value(sample).unwrap_or_else(|error| {
            panic!("`{name}` has changed ({error}): raise the version, mend the sample")
        });
        let Some(hex) = lines.next() else {
            let entry = entry::encode(&KEY, &sample, &packed_object(name)).unwrap();
            let hex: String = entry.iter().map(|byte| format!("{byte:02x}")).collect();
            panic!("{VERSION}.txt lacks this line:\n{name} {hex}\n");
        };
        let entry = (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap());
        let is_same = entry::decode::<T>(&KEY, entry.collect())
            .is_some_and(|(value, bytes)| json!(value) == json!(sample) && holds_object(name, &bytes));
        assert!(is_same, "the layout of `{name}` is no longer that of {VERSION}: raise the version");
    }
}
