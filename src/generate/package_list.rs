//! A target list that the package has put into a variable before it calls `env` or `run`. It is a request, under
//! the same policy as a command's list.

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

/// The value of `ROCWRAP_TARGETS` for the build, if the request changes what it would get.
pub fn targets(context: &Context) -> Result<Option<String>> {
    let Some((variable, named)) = request(&context.host)? else { return Ok(None) };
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

/// Whether the variable holds Gentoo's USE flags, which the package's record has to go on describing.
pub fn holds_use_flags(name: &str, host: &Host) -> bool {
    let is_gentoo = || packages::os_release(host, "ID").is_some_and(|id| id == "gentoo");
    name == GENTOO_USE_FLAGS && (is_in_ebuild(host) || host.var(name).is_some() && is_gentoo())
}

fn is_in_ebuild(host: &Host) -> bool {
    host.var("EBUILD_PHASE").or(host.var("EBUILD")).is_some()
}

fn request(host: &Host) -> Result<Option<(&'static str, Vec<Item>)>> {
    let handed = handed_earlier(host);
    let mut candidates: Vec<_> = VARIABLES.iter().filter(|variable| !variable.is_file).collect();
    candidates.sort_by_key(|variable| !holds_use_flags(variable.name, host));
    for variable in candidates {
        let value = host.text(variable.name)?.unwrap_or_default();
        let is_rocwraps = handed.as_ref().is_some_and(|targets| variable.spell(targets) == value)
            && !holds_use_flags(variable.name, host);
        // Words such as "all" leave the choice to the toolchain.
        if !is_rocwraps && value.to_ascii_lowercase().contains("gfx") {
            return Ok(Some((
                variable.name,
                target::parse_items(value).map_err(|error| error.within(variable.name))?,
            )));
        }
    }
    Ok(None)
}

/// The list that an earlier `env` or `run` has put into the variables.
fn handed_earlier(host: &Host) -> Option<Vec<Target>> {
    let file =
        VARIABLES.iter().filter(|variable| variable.is_file).find_map(|it| host.text(it.name).ok()?)?;
    let list = std::fs::read_to_string(file).ok().filter(|_| file.contains(variables::LISTS_IN_ROOT))?;
    list.lines().map(|line| line.parse().ok()).collect()
}
