//! The tables of `toolchains/layouts.toml`, which describes them.

pub struct Layout {
    pub name: &'static str,
    pub clang: &'static [&'static str],
    pub bitcode: &'static [&'static str],
    pub in_resources: &'static [&'static str],
}

type Row = Layout;

impl Layout {
    const BLANK: Self = Self { name: "", clang: &[], bitcode: &[], in_resources: &[] };
}

#[allow(clippy::needless_update, reason = "a row may give every field")]
pub static LAYOUTS: &[Layout] = table!("layouts.layout");
pub static IN_PREFIX: &[&str] = table!("layouts.in_prefix");
pub static ROOTS: &[&str] = table!("layouts.roots");
pub static LIBRARIES: &[&str] = table!("layouts.libraries");
pub static RESOURCE: &[&str] = table!("layouts.resource");
pub static RESOURCE_BITCODE: &[&str] = table!("layouts.resource_bitcode");
pub static CLANG_CONFIGS: &[&str] = table!("layouts.clang_configs");
pub static GCC_HEADERS: &[&str] = table!("layouts.gcc_headers");
