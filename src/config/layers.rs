//! Stacks the config's layers; later ones win.

use std::{collections::BTreeSet, mem, os::unix::ffi::OsStrExt};

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use super::{KEYS, Setting, Settings, credentials::overlay, file, value::ValueType};
use crate::{
    error::{Error, Result},
    sys::{host::Host, text},
    target::join,
};

/// These variables control where settings and the system are read from, and set no key.
const CONTROLS: [&str; 3] = ["ROCWRAP_CONFIG", "ROCWRAP_PROFILE", "ROCWRAP_SYSTEM_ROOT"];

pub fn user_file(host: &Host) -> Option<Utf8PathBuf> {
    Some(host.user_dir("XDG_CONFIG_HOME", ".config")?.join("rocwrap/config.toml"))
}

/// The files that the settings are read from, in order, and the profile that is picked from them.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Sources {
    pub files: Vec<Utf8PathBuf>,
    profile: Option<String>,
}

impl Sources {
    /// Lists the system's file, the user's file and the one in `ROCWRAP_CONFIG`. Only the last has to exist.
    pub fn find(host: &Host) -> Result<Self> {
        let named = host.var("ROCWRAP_CONFIG").map(|path| host.absolute(path)).transpose()?;
        if let Some(path) = named.as_ref().filter(|path| matches!(path.try_exists(), Ok(false))) {
            return Err(Error::new(format!("ROCWRAP_CONFIG names {path}, which does not exist"))
                .remedy("correct or unset ROCWRAP_CONFIG"));
        }
        let files = [Some(host.system_path("/etc/rocwrap/config.toml")), user_file(host), named];
        Ok(Self {
            files: files.into_iter().flatten().collect(),
            profile: host.text("ROCWRAP_PROFILE")?.map(str::to_owned),
        })
    }
}

/// Reads the files and then the variables. Files that do not exist are taken out of `sources`.
pub fn load(sources: &mut Sources, host: &Host) -> Result<Settings> {
    let profile = sources.profile.as_deref();
    let (mut settings, mut from_profile, mut profiles) = (Settings::new(), Settings::new(), BTreeSet::new());
    for path in mem::take(&mut sources.files) {
        let Some(text) = text::read(&path)? else { continue };
        let file = file::parse(&text, &path, host)?;
        sources.files.push(path);
        overlay(&mut settings, file.settings);
        for (name, profile_settings) in file.profiles {
            if profile == Some(&name) {
                overlay(&mut from_profile, profile_settings);
            }
            profiles.insert(name);
        }
    }
    if let Some(name) = profile {
        if !profiles.contains(name) {
            let known = if profiles.is_empty() { "none".into() } else { join(profiles, ", ") };
            return Err(Error::new(format!(
                "ROCWRAP_PROFILE names `{name}`, and no config file has [profile.{name}]"
            ))
            .remedy(format!("add it, or pick another; the profiles are: {known}")));
        }
        from_profile.values_mut().for_each(|setting| setting.origin += &format!(" (profile {name})"));
    }
    overlay(&mut settings, from_profile);
    overlay(&mut settings, variables(host)?);
    Ok(settings)
}

pub fn variables(host: &Host) -> Result<Settings> {
    let mut settings = Settings::new();
    let ours = host
        .env
        .keys()
        .filter(|name| name.as_bytes().starts_with(b"ROCWRAP_"))
        .filter_map(|name| name.to_str());
    for variable in ours.filter(|name| !CONTROLS.contains(name)) {
        let Some(key) = KEYS.iter().find(|key| key.is_set_by(variable)) else {
            refuse_misspelling(variable)?;
            continue;
        };
        // An empty value clears these settings, which is how to turn the cache or the cluster off for one command.
        let may_clear = key.value_type == ValueType::Path || key.name == "cluster.url";
        if let Some(text) = host.text(variable)?.or(may_clear.then_some("")) {
            let value = key
                .value_type
                .normalize(text.into(), Utf8Path::new(""), host)
                .map_err(|error| error.within(variable))?;
            settings.insert(key.name.to_owned(), Setting { value, origin: variable.to_owned() });
        }
    }
    Ok(settings)
}

/// Fails if `variable` is one typing error away from a known one. Other unknown names pass, since scripts may
/// have `ROCWRAP_` variables of their own.
fn refuse_misspelling(variable: &str) -> Result<()> {
    let mut known = KEYS.iter().map(|key| key.variable()).chain(CONTROLS.map(String::from));
    match known.find(|name| strsim::damerau_levenshtein(name, &variable.to_ascii_uppercase()) <= 1) {
        Some(name) => Err(Error::new(format!("unknown variable {variable}"))
            .remedy(format!("the nearest known one is {name}"))),
        None => Ok(()),
    }
}
