//! Checks that Triton's build tools are installed. pip would download them, but rocwrap keeps it off the network.

use std::process::Command;

use super::Checkout;
use crate::{
    finding::{Finding, Severity},
    sys::{host::Host, text},
};

/// The build runs these as programs, so the distro's serve as well as Python's packages of them.
const PROGRAMS: &[&str] = &["cmake", "ninja"];
const PRINT_MISSING_MODULES: &str = "import importlib.util, sys; print(*(name for name in sys.argv[1:] if not importlib.util.find_spec(name)))";

/// This is only a warning, because the build may use another Python than the `python3` on PATH.
pub fn missing(checkout: &Checkout, host: &Host) -> Option<Finding> {
    let mut wanted = checkout.build_requirements()?;
    wanted.retain(|it| !PROGRAMS.contains(&name(it)) || host.on_path(name(it)).next().is_none());
    let python = host.on_path("python3").next()?;
    let mut query = Command::new(&python);
    // Python searches its working directory for modules, and the user's may hold a checkout of one.
    query.current_dir("/").args(["-c", PRINT_MISSING_MODULES]).args(wanted.iter().map(|it| name(it)));
    let answer = String::from_utf8(query.output().ok()?.stdout).ok()?;
    wanted.retain(|it| answer.split_whitespace().any(|missing| missing == name(it)));
    (!wanted.is_empty()).then(|| {
        let wanted = text::shown(&wanted);
        Finding::new(
            "triton-build-requirements",
            Severity::Warning,
            format!(
                "Triton's build needs {wanted}, which {python} lacks; pip will download nothing under rocwrap"
            ),
            format!("first run `pip install {wanted}`, or install your distro's packages of them"),
        )
    })
}

/// The package's name in a requirement such as `cmake>=3.20,<4.0`.
fn name(requirement: &str) -> &str {
    requirement.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next().unwrap_or_default()
}
