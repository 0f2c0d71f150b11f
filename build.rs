//! Turns the data in `toolchains/` into Rust expressions, so that no table is parsed at start-up.
//!
//! The key `gpu` of `gpus.toml` becomes `$OUT_DIR/gpus.gpu.rs`. A table in an array becomes
//! `Row { field: value, ..Row::BLANK }`, and the module that includes the file defines `Row`.

use std::{env, error::Error, fs, path::PathBuf};

use toml::{Table, Value};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=toolchains");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    for entry in fs::read_dir("toolchains")? {
        let path = entry?.path();
        let Some(stem) = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".toml")) else {
            continue;
        };
        let table: Table =
            fs::read_to_string(&path)?.parse().map_err(|error| format!("{}: {error}", path.display()))?;
        for (key, value) in &table {
            fs::write(out.join(format!("{stem}.{key}.rs")), expression(value))?;
        }
    }
    Ok(())
}

fn expression(value: &Value) -> String {
    match value {
        Value::String(text) => format!("{text:?}"),
        Value::Array(items) => format!("&[{}]", items.iter().map(expression).collect::<Vec<_>>().join(",")),
        Value::Table(row) => {
            let fields: String =
                row.iter().map(|(name, value)| format!("{name}: {},", expression(value))).collect();
            format!("Row {{ {fields} ..Row::BLANK }}")
        }
        scalar => scalar.to_string(),
    }
}
