//! Writers for the formats that no compiler at hand produces.

use serde_json::{Value, json};

pub const BUNDLE_MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";

#[derive(Clone, Copy, Debug)]
pub enum Method {
    Zlib,
    Zstd,
}

fn words(values: &[usize]) -> Vec<u8> {
    values.iter().flat_map(|&value| (value as u64).to_le_bytes()).collect()
}

pub fn bundle(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut out = [BUNDLE_MAGIC, &words(&[entries.len()])].concat();
    let mut offset = out.len() + entries.iter().map(|(label, _)| 24 + label.len()).sum::<usize>();
    for (label, data) in entries {
        out.extend(words(&[offset, data.len(), label.len()]));
        out.extend(label.as_bytes());
        offset += data.len();
    }
    out.extend(entries.iter().flat_map(|(_, data)| *data));
    out
}

/// `claimed` is the unpacked size that the header states.
pub fn compressed(plain: &[u8], claimed: usize, version: u8, method: Method) -> Vec<u8> {
    let packed = match method {
        Method::Zlib => crate::support::zlib(plain),
        Method::Zstd => zstd::encode_all(plain, 1).unwrap(),
    };
    let narrow = |value: usize| (value as u32).to_le_bytes();
    let sizes = match version {
        1 => narrow(claimed).to_vec(),
        2 => [narrow(24 + packed.len()), narrow(claimed)].concat(),
        _ => words(&[32 + packed.len(), claimed]),
    };
    [b"CCOB".as_slice(), &[version, 0, method as u8, 0], &sizes, &[0; 8], &packed].concat()
}

/// Version 2, which holds several images.
pub fn offload_binary(images: &[(&str, &[u8])]) -> Vec<u8> {
    let tables = 32 + images.len() * (40 + 48);
    let (mut entries, mut strings, mut data) = (Vec::new(), Vec::new(), Vec::new());
    for (arch, image) in images {
        let mut place = |bytes: &[u8]| {
            data.extend([bytes, &[0]].concat());
            tables + data.len() - bytes.len() - 1
        };
        let strings_at = 32 + images.len() * 40 + strings.len();
        for (key, value) in [("triple", "amdgcn-amd-amdhsa"), ("arch", arch)] {
            strings.extend(words(&[place(key.as_bytes()), place(value.as_bytes()), value.len()]));
        }
        entries.extend(words(&[0, strings_at, 2, place(image), image.len()]));
    }
    let header = words(&[tables + data.len(), 32, images.len()]);
    [vec![0x10, 0xff, 0x10, 0xad, 2, 0, 0, 0], header, entries, strings, data].concat()
}

/// A pack whose table lists `target` under each of `names`.
pub fn kpack(target: &str, names: &[&str]) -> Vec<u8> {
    let entry = json!({ target: { "type": "hsaco", "ordinal": 0, "original_size": 4096 } });
    let toc: Value = names.iter().map(|&name| (name, entry.clone())).collect();
    let table = json!({ "format_version": 1, "compression_scheme": "zstd-per-kernel", "toc": toc });
    [b"KPAK\x01\0\0\0".to_vec(), words(&[64]), vec![0; 48], rmp_serde::to_vec(&table).unwrap()].concat()
}

pub fn archive(name: &str, member: &[u8]) -> Vec<u8> {
    let header = format!("!<arch>\n{name:<48}{:<10}`\n", member.len());
    [header.as_bytes(), member, &b"\n"[..member.len() % 2]].concat()
}
