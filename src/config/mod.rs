//! The settings in force, each with its origin.

mod cache;
mod file;
mod keys;
mod layers;
mod value;

use std::collections::BTreeMap;

pub use cache::CacheSettings;
use camino::Utf8PathBuf;
pub use keys::{KEYS, Key};
pub use layers::user_file;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;
use value::Kind;

use crate::{
    error::{Error, Result},
    host::Host,
    target::Policy,
};

/// By key name.
pub type Settings = BTreeMap<String, Setting>;

#[derive(Clone, Serialize, Deserialize)]
pub struct Setting {
    pub value: Value,
    #[serde(default, skip_serializing)]
    pub origin: String,
}

#[derive(Clone, Default)]
pub struct Config {
    settings: Settings,
    pub policy: Policy,
    pub keep_lto: bool,
    pub log: Option<String>,
    pub rocm: Option<Utf8PathBuf>,
    pub llvm: Option<Utf8PathBuf>,
    pub bitcode: Option<Utf8PathBuf>,
    pub host_compiler: Option<String>,
    pub triton_llvm: Option<Utf8PathBuf>,
    pub host_flags: FlagEdits,
    pub device_flags: FlagEdits,
    pub link_flags: FlagEdits,
    pub cache: CacheSettings,
}

#[derive(Clone, Debug, Default)]
pub struct FlagEdits {
    pub add: Vec<String>,
    /// Whole flags, or prefixes followed by `*`.
    pub remove: Vec<String>,
}

impl Config {
    pub fn load(host: &Host) -> Result<Self> {
        Self::new(layers::load(host)?)
    }

    /// A generated toolchain's settings. Variables still set the keys that change no output.
    pub fn pinned(mut settings: Settings, origin: &str, host: &Host) -> Result<Self> {
        settings.values_mut().for_each(|setting| setting.origin = origin.to_owned());
        settings.extend(
            layers::variables(host)?
                .into_iter()
                .filter(|(name, _)| name == "log" || name.starts_with("cache.")),
        );
        Self::new(settings)
    }

    fn new(settings: Settings) -> Result<Self> {
        let flags = |side| {
            Ok::<_, Error>(FlagEdits {
                add: get(&settings, &format!("flags.{side}.add"))?,
                remove: get(&settings, &format!("flags.{side}.remove"))?,
            })
        };
        Ok(Self {
            policy: Policy {
                targets: get(&settings, "targets")?,
                origin: settings.get("targets").map(|setting| setting.origin.clone()).unwrap_or_default(),
                mode: get(&settings, "mode")?,
                exclude: get(&settings, "exclude")?,
                substitute: get(&settings, "substitute")?,
                generic: get(&settings, "generic")?,
            },
            keep_lto: get(&settings, "keep_lto")?,
            log: get(&settings, "log")?,
            rocm: get(&settings, "toolchain.rocm")?,
            llvm: get(&settings, "toolchain.llvm")?,
            bitcode: get(&settings, "toolchain.bitcode")?,
            host_compiler: get(&settings, "toolchain.host_compiler")?,
            triton_llvm: get(&settings, "toolchain.triton_llvm")?,
            host_flags: flags("host")?,
            device_flags: flags("device")?,
            link_flags: flags("link")?,
            cache: CacheSettings {
                dir: get(&settings, "cache.dir")?,
                max_size: get(&settings, "cache.max_size")?,
                read_only: get(&settings, "cache.read_only")?,
                jobs: get(&settings, "cache.jobs")?,
                launcher: get(&settings, "cache.launcher")?,
                remote_url: get(&settings, "cache.remote_url")?,
                remote_token: get(&settings, "cache.remote_token")?,
                remote_write: get(&settings, "cache.remote_write")?,
                remote_timeout: get(&settings, "cache.remote_timeout")?,
            },
            settings,
        })
    }

    /// The file and line, or the variable, that set a key.
    pub fn origin(&self, key: &str) -> &str {
        self.settings.get(key).map_or("default", |setting| &setting.origin)
    }

    /// A key's value for display, with secrets hidden.
    pub fn shown(&self, key: &Key) -> Value {
        match self.settings.get(key.name) {
            Some(_) if key.kind == Kind::Secret => "(hidden)".into(),
            Some(setting) => setting.value.clone(),
            None if key.kind == Kind::Mode => "replace".into(),
            None if key.kind == Kind::Switch => false.into(),
            None => Value::Null,
        }
    }

    /// The settings that a generated toolchain stores.
    pub fn to_pin(&self) -> Settings {
        let stored = KEYS.iter().filter(|key| key.kind != Kind::Secret && key.name != "log");
        stored.filter_map(|key| Some((key.name.to_owned(), self.settings.get(key.name)?.clone()))).collect()
    }
}

fn get<T: DeserializeOwned + Default>(settings: &Settings, name: &str) -> Result<T> {
    match settings.get(name) {
        Some(setting) => T::deserialize(&setting.value)
            .map_err(|error| Error::new(format!("{}: {name}: {error}", setting.origin))),
        None => Ok(T::default()),
    }
}
