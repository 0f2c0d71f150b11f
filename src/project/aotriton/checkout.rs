//! What an aotriton source tree supports and needs, read from its own files.

use camino::{Utf8Path, Utf8PathBuf};

use super::flydsl::FlyDsl;
use crate::{
    error::{Error, Result},
    project::release::Release,
    source_text::cmake,
    sys::text,
    target::Target,
};

pub struct Checkout {
    pub dir: Utf8PathBuf,
    pub release: Release,
    pub supported: Vec<Target>,
    /// Whether this release has a CMake option that names a Triton wheel.
    pub takes_wheel: bool,
    pub has_linker_script: bool,
    /// The tag of ROCm/aiter that CMake clones while it configures. `None` in releases that have it as a
    /// submodule.
    pub aiter_tag: Option<String>,
    pub flydsl: Option<FlyDsl>,
    pub requirements: Vec<String>,
}

const OLDEST: Release = Release::new(0, 10);

impl Checkout {
    pub fn read(dir: &Utf8Path) -> Result<Self> {
        let text = |file: &str| text::read(dir.join(file)).map(Option::unwrap_or_default);
        let project = text("CMakeLists.txt")?;
        let release = release(&project).ok_or_else(|| {
            Error::new(format!("{dir} is not an aotriton checkout: no CMakeLists.txt there sets its version"))
                .remedy("give --source the top directory of aotriton's sources")
        })?;
        if release < OLDEST {
            return Err(
                Error::new(format!("{dir} holds aotriton {release}")).remedy("use aotriton 0.10b or later")
            );
        }
        let supported = supported(&text("python/gpu_targets.py")?)
            .or(supported(&text("v3python/gpu_targets.py")?))
            .ok_or_else(|| {
                Error::new(format!("{dir} lists no AOTRITON_SUPPORTED_GPUS in a gpu_targets.py"))
                    .remedy("restore that file from aotriton's sources, or use a release from 0.10b to 0.14")
            })?;
        Ok(Self {
            dir: dir.to_owned(),
            release,
            supported,
            takes_wheel: project.contains("AOTRITON_USE_LOCAL_TRITON_WHEEL"),
            has_linker_script: text("v3src/CMakeLists.txt")?.contains("set_aotriton_version.ld"),
            aiter_tag: names(&text("third_party/aiter.txt")?).next().map(str::to_owned),
            flydsl: FlyDsl::read(dir)?,
            requirements: names(&text("requirements.txt")?).map(str::to_owned).collect(),
        })
    }
}

fn release(project: &str) -> Option<Release> {
    let number = |part| cmake::value_in(project, &format!("AOTRITON_VERSION_{part}_INT"))?.parse().ok();
    Some(Release { major: number("MAJOR")?, minor: number("MINOR")?, patch: number("PATCH")? })
}

/// Reads the targets from the Python tuple `AOTRITON_SUPPORTED_GPUS`, whose items look like `'gfx942_mod0'`.
/// Some of its lines are commented out.
fn supported(module: &str) -> Option<Vec<Target>> {
    let lines = module.lines().map(|line| line.split('#').next().unwrap_or_default());
    let code = lines.collect::<Vec<_>>().join(" ");
    let tuple = code.split_once("AOTRITON_SUPPORTED_GPUS")?.1.split(')').next()?;
    let mut targets: Vec<Target> =
        tuple.split(['\'', '"']).filter_map(|word| word.split_once("_mod")?.0.parse().ok()).collect();
    targets.dedup();
    (!targets.is_empty()).then_some(targets)
}

/// Returns the name that starts each line of a list such as requirements.txt, without version limits or
/// comments.
fn names(list: &str) -> impl Iterator<Item = &str> {
    list.lines()
        .map(str::trim_start)
        .filter_map(|line| line.split(|c: char| !c.is_ascii_alphanumeric() && !"._-".contains(c)).next())
        .filter(|name| name.starts_with(|c: char| c.is_ascii_alphanumeric()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::target::join;

    #[test]
    fn reads_the_supported_targets_but_not_comments_or_later_tables() {
        let module = "AOTRITON_SUPPORTED_GPUS = (\r\n 'gfx942_mod0',\r\n \"gfx942_mod1\",\r\n # 'gfx950_mod0', (soon)\r\n \
                      'gfx1151_mod0',\r\n)\r\nREUSE = {'gfx1200_mod0': 'gfx1201_mod0'}";
        assert_eq!(join(supported(module).unwrap(), " "), "gfx942 gfx1151");
        assert_eq!(supported("AOTRITON_SUPPORTED_GPUS = ()"), None);
    }

    #[test]
    fn reads_names_of_requirements() {
        let list = "numpy>=2\r\n# tools\r\n\r\n-r more.txt\r\npy-yaml ; python_version > '3'\r\n";
        assert_eq!(names(list).collect::<Vec<_>>(), ["numpy", "py-yaml"]);
    }
}
