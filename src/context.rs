//! The machine, the settings and the toolchain of one call.

use std::borrow::Cow;

use camino::{Utf8Path, Utf8PathBuf};
use once_cell::unsync::OnceCell;

use crate::{
    cmdline::args::Arg,
    config::Config,
    error::Result,
    sys::{host::Host, text},
    target::{self, Item, Selection, Surroundings, Target, sysfs, variables},
    toolchain::{
        discover::{self, Toolchain},
        hint_sources,
        pin::Pin,
    },
};

#[derive(Clone)]
pub struct Context {
    pub host: Host,
    pub config: Config,
    pub pin: Option<Pin>,
    /// These flags of the command, such as `--rocm-path`, say where parts of the toolchain are.
    path_flags: Vec<Arg>,
    toolchain: OnceCell<Toolchain>,
}

impl Context {
    /// Loads the context of a subcommand, which always works from the user's config.
    pub fn load(host: Host) -> Result<Self> {
        Ok(Self::new(Config::load(&host)?, None, host))
    }

    /// Loads the context of a call under a compiler's name. If rocwrap lies in a generated toolchain, that
    /// toolchain's pin applies.
    pub fn of_wrapper(host: Host) -> Result<Self> {
        let pin = Pin::find(&host)?.map(|pin| pin.or_successor(&host));
        let config = match pin.as_ref().and_then(|pin| Some((pin.settings.clone()?, pin))) {
            Some((settings, pin)) => Config::pinned(settings, &pin.path, pin.credentials.as_ref(), &host)?,
            None => Config::load(&host)?,
        };
        Ok(Self::new(config, pin, host))
    }

    fn new(config: Config, pin: Option<Pin>, host: Host) -> Self {
        Self { host, config, pin, path_flags: Vec::new(), toolchain: OnceCell::new() }
    }

    /// Returns a context whose toolchain follows this command's `--rocm-path` and similar flags, if it has any.
    pub fn for_command(&self, args: &[Arg]) -> Cow<'_, Self> {
        let path_flags: Vec<Arg> =
            args.iter().filter(|arg| hint_sources::is_path_flag(arg)).cloned().collect();
        if path_flags.is_empty() || path_flags == self.path_flags {
            return Cow::Borrowed(self);
        }
        Cow::Owned(Self { path_flags, toolchain: OnceCell::new(), ..self.clone() })
    }

    pub fn toolchain(&self) -> Result<&Toolchain> {
        let discover = |host: &Host| {
            discover::toolchain(&hint_sources::gather(&self.config, &self.path_flags, host)?, host)
        };
        self.toolchain.get_or_try_init(|| match &self.pin {
            // A root without pinned settings outlives an upgrade of ROCm: build trees go on calling it, and
            // nothing generates it again. So a stale toolchain is discovered anew, from the same ROCm root.
            Some(pin) if !pin.has_settings() => pin.current_toolchain().or_else(|_| {
                let mut host = self.host.clone();
                host.env.extend(
                    pin.toolchain.hip.iter().map(|hip| ("ROCM_PATH".into(), hip.root.clone().into())),
                );
                discover(&host)
            }),
            Some(pin) => pin.current_toolchain(),
            None => discover(&self.host),
        })
    }

    /// Returns the pin's path, if the settings come from the pin.
    pub fn pinned_settings_file(&self) -> Option<&Utf8Path> {
        self.pin.as_ref().filter(|pin| pin.has_settings()).map(|pin| Utf8Path::new(&pin.path))
    }

    /// The files that the settings were read from.
    pub fn settings_files(&self) -> impl Iterator<Item = &Utf8Path> {
        self.config.sources.files.iter().map(Utf8PathBuf::as_path).chain(self.pinned_settings_file())
    }

    /// Returns the file that `env` or `run` left in rocwrap's generated root when it handed the configured
    /// targets to the build. `None` means that neither has handed over this list.
    pub fn list_in_root(&self) -> Option<Utf8PathBuf> {
        let root = self.pin.as_ref()?.root()?;
        Some(root.join(variables::list_in_root(&self.targets().ok()??.targets))).filter(|file| file.exists())
    }

    /// Returns the targets for a command that names none, or `None` if neither the config, a variable nor the
    /// machine gives any.
    pub fn targets(&self) -> Result<Option<Selection>> {
        self.config.policy.select(&[], self)
    }

    /// Like `targets`, but fails if there are none or if the toolchain cannot build one of them.
    pub fn usable_targets(&self) -> Result<Vec<Target>> {
        let targets = self.targets()?.ok_or_else(target::no_target)?.targets;
        targets.iter().try_for_each(|target| self.toolchain()?.check_target(target))?;
        Ok(targets)
    }
}

impl Surroundings for Context {
    fn listed(&self) -> Result<Option<(Vec<Item>, String)>> {
        if let Some((items, variable)) = variables::first_set(&self.host)? {
            return Ok(Some((items, variable.to_owned())));
        }
        // The stock rocm_agent_enumerator reads target.lst, so container images list their targets there.
        let Ok(hip) = self.toolchain().and_then(Toolchain::hip) else { return Ok(None) };
        let file = hip.root.join("bin/target.lst");
        let items = target::parse_items(&text::read(&file)?.unwrap_or_default())
            .map_err(|error| error.within(&file))?;
        Ok((!items.is_empty()).then(|| (items, file.into_string())))
    }

    fn gpus(&self) -> Vec<Target> {
        sysfs::native(&self.host)
    }

    fn can_build(&self, target: &Target) -> bool {
        self.toolchain().is_ok_and(|toolchain| toolchain.can_build(target))
    }
}
