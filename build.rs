//! Shortens the start-up that every compiler call pays for: tables are compiled in, and the code that such a
//! call runs is kept together.

use std::{
    env,
    error::Error,
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use toml::{Table, Value};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const HOT_FUNCTIONS: &str = "src/hot_functions.txt";

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=toolchains");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    write_tables(&out)?;
    if env::var("PROFILE")? == "release" {
        group_hot_functions(&out)?;
        pack_relocations(&out)?;
    }
    Ok(())
}

/// Turns the data in `toolchains/` into Rust expressions, so that no table is parsed at start-up.
///
/// The key `gpu` of `gpus.toml` becomes `$OUT_DIR/gpus.gpu.rs`. A table in an array becomes
/// `Row { field: value, ..Row::BLANK }`, and the module that includes the file defines `Row`.
fn write_tables(out: &Path) -> Result<()> {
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

/// Has the linker put the functions that a compiler call runs side by side. Left alone they are scattered,
/// and each 64 KiB that holds one of them costs a page fault in every call.
fn group_hot_functions(out: &Path) -> Result<()> {
    println!("cargo::rerun-if-changed={HOT_FUNCTIONS}");
    let list = fs::read_to_string(HOT_FUNCTIONS)?;
    let patterns = list.lines().filter(|line| !line.starts_with('#'));
    let sections: String = patterns.map(|pattern| format!("*(.text.{pattern})\n")).collect();
    // The list does not reach the C runtime's start-up code, C constructors and BLAKE3's assembly, whose sections
    // are named in other ways.
    let unlisted = "*crt1.o(.text) *crtbegin*.o(.text) *(.text.startup*) *blake3_avx512*(.text)";
    let script = out.join("hot.ld");
    fs::write(
        &script,
        format!("SECTIONS {{ .text.hot : {{\n{unlisted}\n{sections}}} }} INSERT BEFORE .text;\n"),
    )?;
    // GNU ld and lld take such a script. With gold or mold the program is linked without it.
    let flag = format!("-T{}", script.display());
    if can_link_with(&flag, out)? {
        println!("cargo::rustc-link-arg-bins={flag}");
    }
    Ok(())
}

/// Shrinks the table that the loader reads in every call from hundreds of kilobytes to a few. That needs glibc 2.36,
/// and a linker may not notice an older one, so the trial program has to run too.
fn pack_relocations(out: &Path) -> Result<()> {
    let flag = "-Wl,-z,pack-relative-relocs";
    if can_link_with(flag, out)?
        && Command::new(out.join("empty")).status().is_ok_and(|status| status.success())
    {
        println!("cargo::rustc-link-arg-bins={flag}");
    }
    Ok(())
}

/// Whether an empty program links with `flag`, under this build's own linker and RUSTFLAGS.
fn can_link_with(flag: &str, out: &Path) -> Result<bool> {
    let source = out.join("empty.rs");
    fs::write(&source, "fn main() {}")?;
    let mut rustc = Command::new(env::var("RUSTC")?);
    rustc.arg(source).arg("--out-dir").arg(out).args(["--target", &env::var("TARGET")?]);
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    rustc.args(env::var("CARGO_ENCODED_RUSTFLAGS")?.split_terminator('\x1f'));
    Ok(rustc.arg(format!("-Clink-arg={flag}")).output()?.status.success())
}
