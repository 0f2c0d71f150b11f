//! The settings in force, each with its origin.

mod cache;
mod cluster;
mod credentials;
mod file;
mod keys;
mod layers;
mod setting;
mod value;

pub use cache::CacheSettings;
use camino::Utf8PathBuf;
pub use cluster::ClusterSettings;
pub use keys::{KEYS, Key, changes_output};
pub use layers::{Sources, user_file};
use serde::de::DeserializeOwned;
use serde_json::Value;
pub use setting::{Setting, Settings};
use value::ValueType;

use crate::{
    error::{Error, Result},
    sys::host::Host,
    target::{Mode, Policy},
};

#[derive(Clone, Default)]
pub struct Config {
    settings: Settings,
    /// This is empty if the settings come from a pin.
    pub sources: Sources,
    pub policy: Policy,
    pub keep_lto: bool,
    pub split: bool,
    pub share: bool,
    pub verify: f64,
    /// The limit is in bytes, and zero means that there is none.
    pub memory_limit: Option<u64>,
    pub trace: Option<Utf8PathBuf>,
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
    pub cluster: ClusterSettings,
}

#[derive(Clone, Debug, Default)]
pub struct FlagEdits {
    pub add: Vec<String>,
    /// Each pattern is a whole flag, or a prefix followed by `*`.
    pub remove: Vec<String>,
}

impl Config {
    pub fn load(host: &Host) -> Result<Self> {
        let mut sources = Sources::find(host)?;
        let config = Self::new(layers::load(&mut sources, host)?)?;
        Ok(Self { sources, ..config })
    }

    /// Builds the config from a generated toolchain's pinned settings. Variables can override only the keys that
    /// change no output. `credentials` names the files that held a server's password or token when the
    /// toolchain was generated.
    pub fn pinned(
        mut settings: Settings,
        origin: &str,
        credentials: Option<&Sources>,
        host: &Host,
    ) -> Result<Self> {
        // Release 0.1.0 pinned no mode unless one was set, and its default was `replace`.
        settings.entry("mode".into()).or_insert_with(|| Setting::new("replace"));
        settings.values_mut().for_each(|setting| setting.origin = origin.to_owned());
        let mut variables = layers::variables(host)?;
        variables.retain(|name, _| !changes_output(name));
        credentials::overlay(&mut settings, variables);
        if credentials::name_a_server(&settings) {
            // A config that cannot be read is skipped here. The build goes on without credentials, and the
            // store's refusal is reported later.
            for mut sources in Sources::find(host).into_iter().chain(credentials.cloned()) {
                credentials::restore(&mut settings, layers::load(&mut sources, host).unwrap_or_default());
            }
        }
        Self::new(settings)
    }

    /// Turns the mode `auto` into `replace`. XLA needs this, because it names a fixed list of targets that says
    /// nothing about what its code supports.
    pub fn replace_unless_told_otherwise(&mut self) {
        if self.policy.mode == Mode::Auto {
            self.policy.mode = Mode::Replace;
            self.settings.insert("mode".into(), Setting::new("replace"));
        }
    }

    /// Returns the config files to look in for a server's password or token, if one is set.
    pub fn credential_sources(&self) -> Option<Sources> {
        (credentials::are_in(&self.settings) && !self.sources.files.is_empty()).then(|| self.sources.clone())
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
            split: get::<Option<bool>>(&settings, "split")?.unwrap_or(true),
            share: get::<Option<bool>>(&settings, "share")?.unwrap_or(true),
            verify: get(&settings, "verify")?,
            memory_limit: get(&settings, "memory_limit")?,
            trace: get(&settings, "trace")?,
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
                base_dir: get(&settings, "cache.base_dir")?,
                max_size: get(&settings, "cache.max_size")?,
                read_only: get(&settings, "cache.read_only")?,
                jobs: get(&settings, "cache.jobs")?,
                launcher: get(&settings, "cache.launcher")?,
                remote_url: get(&settings, "cache.remote_url")?,
                remote_token: get(&settings, "cache.remote_token")?,
                remote_write: get(&settings, "cache.remote_write")?,
                remote_timeout: get(&settings, "cache.remote_timeout")?,
            },
            cluster: ClusterSettings {
                url: get(&settings, "cluster.url")?,
                token: get(&settings, "cluster.token")?,
                instance: get(&settings, "cluster.instance")?,
                platform: get(&settings, "cluster.platform")?,
                jobs: get(&settings, "cluster.jobs")?,
                local_jobs: get(&settings, "cluster.local_jobs")?,
                timeout: get(&settings, "cluster.timeout")?,
            },
            settings,
            sources: Sources::default(),
        })
    }

    /// The file and line, or the variable, that set a key.
    pub fn origin(&self, key: &str) -> &str {
        self.settings.get(key).map_or("default", |setting| &setting.origin)
    }

    /// A key's value for display, with secrets hidden.
    pub fn shown(&self, key: &Key) -> Value {
        match self.settings.get(key.name) {
            Some(_) if key.value_type == ValueType::Secret => "(hidden)".into(),
            Some(setting) if key.value_type == ValueType::Url => {
                credentials::replace_user(&setting.value, "(hidden)@")
            }
            Some(setting) => setting.value.clone(),
            None if key.value_type == ValueType::Mode => "auto".into(),
            None if key.value_type == ValueType::Switch => matches!(key.name, "split" | "share").into(),
            None => Value::Null,
        }
    }

    /// The settings that a generated toolchain stores.
    pub fn to_pin(&self) -> Settings {
        let stored = KEYS
            .iter()
            .filter(|key| key.value_type != ValueType::Secret && !matches!(key.name, "log" | "trace"));
        let value = |key: &Key| match (key.value_type, self.settings.get(key.name)) {
            (ValueType::Mode, _) => Some(self.shown(key)),
            (ValueType::Url, Some(setting)) => credentials::url_to_pin(&setting.value),
            (_, setting) => Some(setting?.value.clone()),
        };
        stored.filter_map(|key| Some((key.name.to_owned(), Setting::new(value(key)?)))).collect()
    }
}

fn get<T: DeserializeOwned + Default>(settings: &Settings, name: &str) -> Result<T> {
    match settings.get(name) {
        Some(setting) => T::deserialize(&setting.value)
            .map_err(|error| Error::new(format!("{}: {name}: {error}", setting.origin))),
        None => Ok(T::default()),
    }
}
