//! Handles a target list that a package's recipe puts into a variable such as `GPU_TARGETS` before it calls
//! `env` or `run`. The configured mode applies to that list as it does to the targets on a command line.

use crate::{
    context::Context,
    error::Result,
    sys::{host::Host, stderr},
    target::{
        self, Item, Mode, Target, Wish, join,
        variables::{self, GENTOO_USE_FLAGS, VARIABLES},
    },
    toolchain::packages,
};

/// Returns the value that `ROCWRAP_TARGETS` must have in the build. Returns `None` if the package has no
/// list, or if its list leads to the targets that the build gets anyway.
pub fn targets(context: &Context) -> Result<Option<String>> {
    let Some((variable, named)) = named_by_package(&context.host)? else { return Ok(None) };
    let policy = &context.config.policy;
    let wish = Wish { named: &named, ..Wish::default() };
    let Some(selection) = policy.select_for_build(&wish, context).map_err(|error| error.within(variable))?
    else {
        return Ok(None);
    };
    if selection.departure.is_some() && policy.mode == Mode::Auto {
        let (named, built) = (join(&named, ", "), join(&selection.targets, ", "));
        let configured = join(&policy.targets, ", ");
        stderr::say(format!(
            "{variable} asks for {named}, and {} sets {configured}: building for {built}",
            policy.origin
        ));
    }
    let is_unchanged = context.targets()?.is_some_and(|usual| usual.targets == selection.targets);
    let list =
        if selection.targets.is_empty() { Item::Nothing.to_string() } else { join(&selection.targets, ",") };
    Ok((!is_unchanged).then_some(list))
}

/// Whether the variable holds Gentoo's USE flags. rocwrap must not overwrite those, since Portage records
/// them as the description of the installed package.
pub fn holds_use_flags(name: &str, host: &Host) -> bool {
    let is_gentoo = || packages::os_release(host, "ID").is_some_and(|id| id == "gentoo");
    name == GENTOO_USE_FLAGS && (is_in_ebuild(host) || host.var(name).is_some() && is_gentoo())
}

fn is_in_ebuild(host: &Host) -> bool {
    host.var("EBUILD_PHASE").or(host.var("EBUILD")).is_some()
}

/// Returns the first variable in which the package has named GPUs, and its list. Gentoo's USE flags come
/// first.
fn named_by_package(host: &Host) -> Result<Option<(&'static str, Vec<Item>)>> {
    let handed = handed_earlier(host);
    let mut candidates: Vec<_> = VARIABLES.iter().filter(|variable| !variable.is_file).collect();
    candidates.sort_by_key(|variable| !holds_use_flags(variable.name, host));
    for variable in candidates {
        let value = host.text(variable.name)?.unwrap_or_default();
        let is_rocwraps = handed.as_ref().is_some_and(|targets| variable.spell(targets) == value)
            && !holds_use_flags(variable.name, host);
        // A value that names no GPU, such as "all", leaves the choice to rocwrap.
        if !is_rocwraps && value.to_ascii_lowercase().contains("gfx") {
            return Ok(Some((
                variable.name,
                target::parse_items(value).map_err(|error| error.within(variable.name))?,
            )));
        }
    }
    Ok(None)
}

/// Returns the list that an enclosing `env` or `run` exported, so that it is not mistaken for the package's
/// own.
fn handed_earlier(host: &Host) -> Option<Vec<Target>> {
    let file =
        VARIABLES.iter().filter(|variable| variable.is_file).find_map(|it| host.text(it.name).ok()?)?;
    let list = std::fs::read_to_string(file).ok().filter(|_| file.contains(variables::LISTS_IN_ROOT))?;
    list.lines().map(|line| line.parse().ok()).collect()
}
