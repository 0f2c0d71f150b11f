//! The contents of a generated directory, held in memory until they are complete.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use serde_json::json;

use crate::{
    config::{Setting, Settings},
    context::Context,
    error::{Error, Result},
    target::{Item, Policy},
    toolchain::{
        discover::Toolchain,
        pin::{self, Pin},
    },
};

#[derive(Clone, Debug)]
pub(super) enum Entry {
    File { content: Vec<u8>, executable: bool },
    Link(Utf8PathBuf),
}

/// The files and links to write, by their paths relative to `dir`. A later entry replaces an earlier one of
/// the same path.
pub struct Tree {
    dir: Utf8PathBuf,
    pin: Pin,
    pub(super) entries: BTreeMap<Utf8PathBuf, Entry>,
}

impl Tree {
    /// Starts a tree with a copy of rocwrap, and a pin that holds the present settings and toolchain.
    pub fn pinned(dir: Utf8PathBuf, context: &Context) -> Result<Self> {
        let mut pin = Pin::new(Some(pinned_settings(context)?), context.toolchain()?);
        pin.credentials = context.config.credential_sources();
        Self::with_pin(dir, pin, context)
    }

    /// Starts a tree whose pin holds only the toolchain, so that its rocwrap reads the user's config at each
    /// call.
    pub fn following_config(dir: Utf8PathBuf, context: &Context) -> Result<Self> {
        Self::with_pin(dir, Pin::new(None, context.toolchain()?), context)
    }

    fn with_pin(dir: Utf8PathBuf, pin: Pin, context: &Context) -> Result<Self> {
        let mut tree = Self { dir, pin, entries: BTreeMap::new() };
        let exe = &context.host.exe;
        // rocwrap is copied and not linked, because some tools resolve the compiler's links to find ROCm's
        // root, and they must end up in this tree.
        tree.executable(Self::binary(), std::fs::read(exe).map_err(|error| Error::io("read", exe, error))?);
        tree.pin_in(pin::DIR_IN_ROOT);
        Ok(tree)
    }

    /// The absolute path of the directory that the tree will be written to.
    pub fn dir(&self) -> &Utf8Path {
        &self.dir
    }

    /// The path of the copy of rocwrap, relative to the tree.
    pub fn binary() -> Utf8PathBuf {
        Utf8Path::new(pin::DIR_IN_ROOT).join("rocwrap")
    }

    pub fn pin(&self) -> &Pin {
        &self.pin
    }

    /// Pins another toolchain, for a project that needs a particular host compiler.
    pub fn set_toolchain(&mut self, toolchain: &Toolchain) {
        self.pin.set_toolchain(toolchain);
        let pins: Vec<_> =
            self.entries.keys().filter(|path| path.ends_with(pin::FILE_NAME)).cloned().collect();
        pins.into_iter().for_each(|path| self.file(path, self.pin.to_json()));
    }

    /// Returns a digest that changes whenever the pinned settings or the compilers do.
    pub fn pin_digest(&self) -> String {
        short_digest(&self.pin.to_json())
    }

    /// Adds a copy of the pin to `dir`. When rocwrap is called through a link in that directory, it finds
    /// this copy without resolving the link.
    pub fn pin_in(&mut self, dir: impl AsRef<Utf8Path>) {
        self.file(dir.as_ref().join(pin::FILE_NAME), self.pin.to_json());
    }

    pub fn file(&mut self, path: impl Into<Utf8PathBuf>, content: impl Into<Vec<u8>>) {
        self.entries.insert(path.into(), Entry::File { content: content.into(), executable: false });
    }

    pub fn executable(&mut self, path: impl Into<Utf8PathBuf>, content: impl Into<Vec<u8>>) {
        self.entries.insert(path.into(), Entry::File { content: content.into(), executable: true });
    }

    pub fn link(&mut self, path: impl Into<Utf8PathBuf>, target: impl Into<Utf8PathBuf>) {
        self.entries.insert(path.into(), Entry::Link(target.into()));
    }

    /// Adds a relative link to another path in the tree.
    pub fn link_within(&mut self, path: impl Into<Utf8PathBuf>, target: impl AsRef<Utf8Path>) {
        let path = path.into();
        let up: Utf8PathBuf = path.components().skip(1).map(|_| "..").collect();
        self.link(path, up.join(target));
    }

    /// Adds a link to rocwrap, which then acts as the program that the link is named after.
    pub fn wrapper(&mut self, path: impl Into<Utf8PathBuf>) {
        self.link_within(path, Self::binary());
    }

    /// Changes the content of a file in the tree. Does nothing if the tree has no such file.
    pub fn edit(&mut self, path: &str, change: impl FnOnce(&mut Vec<u8>)) {
        if let Some(Entry::File { content, .. }) = self.entries.get_mut(Utf8Path::new(path)) {
            change(content);
        }
    }

    pub fn remove(&mut self, path: impl AsRef<Utf8Path>) {
        self.entries.remove(path.as_ref());
    }

    /// Whether there is an entry at or below `path`.
    pub fn has(&self, path: impl AsRef<Utf8Path>) -> bool {
        let path = path.as_ref();
        self.entries.range(path.to_owned()..).next().is_some_and(|(next, _)| next.starts_with(path))
    }
}

/// Returns the settings for a pin. Targets that come from a variable or from this machine's GPUs are stored
/// as a plain list, because the build may run where it sees neither.
fn pinned_settings(context: &Context) -> Result<Settings> {
    let mut settings = context.config.to_pin();
    let mut set = |key: &str, value| settings.insert(key.into(), Setting::new(value));
    let Policy { targets, origin, .. } = context.config.policy.clone();
    let is_configured = !targets.is_empty();
    if (!is_configured || targets.contains(&Item::Native))
        && let Some(selection) = (Policy { targets, origin, ..Policy::default() }).select(&[], context)?
    {
        let mut items: Vec<_> = selection.targets.into_iter().map(Item::Target).collect();
        if items.is_empty() {
            items.push(Item::Nothing);
        }
        set("targets", json!(items));
        if !is_configured {
            // Targets that the config did not set only fill in for a command that names none. Storing them in
            // `targets` must not change that.
            set("mode", json!("fill"));
        }
    }
    Ok(settings)
}

pub(super) fn short_digest(text: &str) -> String {
    blake3::hash(text.as_bytes()).to_hex()[..16].to_owned()
}
