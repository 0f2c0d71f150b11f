//! Finds the Python packages on this machine that aotriton's build can install without a network.

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;
use url::Url;

use crate::{
    error::{Error, Result},
    project::release::Release,
    sys::{glob, host::Host},
};

/// The package names under which Triton's builds for ROCm are published.
const TRITON_NAMES: &[&str] = &["triton", "triton_rocm", "pytorch_triton_rocm"];

pub enum LocalTriton {
    Wheel(Utf8PathBuf),
    Installed { python: Utf8PathBuf, package: Utf8PathBuf, metadata: Utf8PathBuf },
}

impl LocalTriton {
    /// Takes the value of `--triton`, which is a wheel or the prefix of a Python environment.
    pub fn named(path: &Utf8Path) -> Result<Self> {
        if path.extension() == Some("whl") && path.is_file() {
            return Ok(Self::Wheel(path.to_owned()));
        }
        Self::installed_in(path).ok_or_else(|| {
            Error::new(format!("{path} is neither a wheel nor a Python environment with Triton installed"))
                .remedy("give --triton a .whl file or the directory of a virtual environment; an editable install will not do")
        })
    }

    /// Lists the Triton of the active Python environment, and then the Triton wheels in `PIP_FIND_LINKS` from
    /// the newest to the oldest.
    pub fn find_all(host: &Host) -> Vec<Self> {
        let active = ["VIRTUAL_ENV", "CONDA_PREFIX"]
            .into_iter()
            .filter_map(|name| host.absolute(host.var(name)?).ok());
        let on_path =
            host.on_path("python3").take(1).filter_map(|python| Some(python.ancestors().nth(2)?.to_owned()));
        let installed = active.chain(on_path).find_map(|prefix| Self::installed_in(&prefix));
        let wheels = offered(host).into_iter().filter(|file| is_triton(file, "whl")).map(Self::Wheel);
        installed.into_iter().chain(wheels.sorted_by_key(Self::release).rev()).collect()
    }

    fn installed_in(prefix: &Utf8Path) -> Option<Self> {
        let mut libraries = glob::expand_all(prefix, &["lib/python3*", "lib64/python3*"]);
        libraries.find_map(|library| {
            let mut sites = ["site-packages", "dist-packages"].into_iter().map(|site| library.join(site));
            let site = sites.find(|site| site.join("triton/_C/libtriton.so").is_file())?;
            Some(Self::Installed {
                python: Some(prefix.join("bin").join(library.file_name()?))
                    .filter(|python| python.is_file())?,
                package: site.join("triton"),
                metadata: glob::expand(&site, "*").into_iter().find(|entry| is_triton(entry, "dist-info"))?,
            })
        })
    }

    /// The file or directory whose name holds the version.
    pub fn path(&self) -> &Utf8Path {
        match self {
            Self::Wheel(path) | Self::Installed { metadata: path, .. } => path,
        }
    }

    pub fn release(&self) -> Option<Release> {
        Release::parse(self.path().file_name()?.split('-').nth(1)?)
    }
}

/// The requirements that no file in `PIP_FIND_LINKS` supplies.
pub fn not_offered<'a>(host: &Host, requirements: &'a [String]) -> Vec<&'a str> {
    let offered: Vec<_> = offered(host).iter().map(|file| package_name(file)).collect();
    requirements.iter().map(String::as_str).filter(|name| !offered.contains(&normalized(name))).collect()
}

/// Spells a directory as an item of `PIP_FIND_LINKS`. pip splits that variable at white space, so a path with
/// a space has to become a URL.
pub fn as_find_link(dir: &Utf8PathBuf) -> String {
    let url = Url::from_file_path(dir).ok().filter(|_| dir.as_str().contains(char::is_whitespace));
    url.map_or_else(|| dir.to_string(), String::from)
}

/// Returns the directories in `PIP_FIND_LINKS`. They are made absolute, because pip will run in another
/// directory.
pub fn wheel_dirs(host: &Host) -> Vec<Utf8PathBuf> {
    let links = host.var("PIP_FIND_LINKS").and_then(|links| links.to_str()).unwrap_or_default();
    let path =
        |link: &str| Url::parse(link).ok().and_then(|url| url.to_file_path().ok()).unwrap_or(link.into());
    let dirs = links.split_whitespace().filter_map(|link| host.absolute(path(link)).ok());
    dirs.filter(|dir| dir.is_dir()).collect()
}

fn offered(host: &Host) -> Vec<Utf8PathBuf> {
    wheel_dirs(host).iter().flat_map(|dir| glob::expand(dir, "*")).collect()
}

fn is_triton(path: &Utf8Path, extension: &str) -> bool {
    path.extension() == Some(extension) && TRITON_NAMES.contains(&package_name(path).as_str())
}

fn package_name(file: &Utf8Path) -> String {
    normalized(file.file_name().and_then(|name| name.split('-').next()).unwrap_or_default())
}

fn normalized(name: &str) -> String {
    name.to_ascii_lowercase().replace(['-', '.'], "_")
}
