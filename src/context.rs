//! The machine, the settings and the toolchain of one call.

use once_cell::unsync::OnceCell;

use crate::{
    args::Arg,
    config::Config,
    discover::{self, Toolchain},
    error::Result,
    hints,
    host::Host,
    pin::Pin,
    target::{self, Item, Selection, Surroundings, Target, sysfs, variables},
    text,
};

pub struct Context {
    pub host: Host,
    pub config: Config,
    pub pin: Option<Pin>,
    toolchain: OnceCell<Toolchain>,
}

impl Context {
    /// For a subcommand, which always works from the user's config.
    pub fn load(host: Host) -> Result<Self> {
        Ok(Self { config: Config::load(&host)?, host, pin: None, toolchain: OnceCell::new() })
    }

    /// For a compiler name, which follows the pin of the generated toolchain that it lies in.
    pub fn of_wrapper(host: Host) -> Result<Self> {
        let pin = Pin::find(&host)?;
        let config = match pin.as_ref().and_then(|pin| Some((pin.settings.clone()?, &pin.path))) {
            Some((settings, path)) => Config::pinned(settings, path, &host)?,
            None => Config::load(&host)?,
        };
        Ok(Self { host, config, pin, toolchain: OnceCell::new() })
    }

    pub fn toolchain(&self) -> Result<&Toolchain> {
        self.toolchain_for(&[])
    }

    /// The toolchain, given a command's `--rocm-path` and the like. The first call decides.
    pub fn toolchain_for(&self, args: &[Arg]) -> Result<&Toolchain> {
        self.toolchain.get_or_try_init(|| match &self.pin {
            Some(pin) => pin.current_toolchain(),
            None => discover::toolchain(&hints::gather(&self.config, args, &self.host)?, &self.host),
        })
    }

    /// The targets of a command that names none; `None` when no source has any.
    pub fn targets(&self) -> Result<Option<Selection>> {
        self.config.policy.select(&[], self)
    }

    /// The same, for a job that cannot go on without targets that the toolchain can build.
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
        // The stock enumerator's own file, which container images fill in.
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
