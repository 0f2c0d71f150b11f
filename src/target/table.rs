//! The rows of `toolchains/gpus.toml`, which describes the fields.

#[derive(Debug, PartialEq, Eq)]
pub struct Gpu {
    pub name: &'static str,
    pub family: &'static str,
    pub xnack: bool,
    pub sramecc: bool,
    pub generic: &'static str,
    pub since: u32,
    pub until: u32,
    pub integrated: bool,
    code_names: &'static [&'static str],
}

type Row = Gpu;

impl Gpu {
    const BLANK: Self = Self {
        name: "",
        family: "",
        xnack: false,
        sramecc: false,
        generic: "",
        since: 0,
        until: u32::MAX,
        integrated: false,
        code_names: &[],
    };
}

pub static GPUS: &[Gpu] = table!("gpus.gpu");

/// The row for a processor, by its name or an old code name.
pub fn gpu(name: &str) -> Option<&'static Gpu> {
    GPUS.iter()
        .find(|gpu| gpu.name == name)
        .or_else(|| GPUS.iter().find(|gpu| gpu.code_names.contains(&name)))
}
