//! Chooses the LLVM for a Triton checkout, and says how well the two fit.

use std::cmp::Reverse;

use camino::Utf8PathBuf;

use super::{
    bridge::{self, Bridge, sources::Sources},
    checkout::Checkout,
    llvm::Llvm,
    pairs::{self, Fit},
};
use crate::{
    context::Context,
    error::{Error, Result},
    finding::{Finding, Severity},
    sys::{glob, host::Host},
    target::join,
    toolchain::packages::{Beside, install_hint_for},
};

pub struct Choice {
    pub llvm: Llvm,
    /// The bridge and the sources with its edits, or `None` if the checkout builds as it is.
    pub bridged: Option<(&'static Bridge, Sources)>,
}

/// Returns the best LLVM for the checkout, and a finding that says how well it fits. The choice is `None`
/// exactly when that finding is an error.
pub fn choose(context: &Context, checkout: &Checkout) -> Result<(Option<Choice>, Finding)> {
    let host = &context.host;
    let named = named(context)?;
    let was_named = named.is_some();
    let found = named.map_or_else(|| installed(context), |llvm| vec![llvm]);
    let (complete, incomplete): (Vec<_>, Vec<_>) =
        found.into_iter().partition(|llvm| llvm.lacks(checkout).is_empty());
    let best =
        complete.into_iter().min_by_key(|llvm| (Fit::of(checkout, llvm).rank(), Reverse(llvm.release)));

    let wants = wants(checkout);
    let Some(llvm) = best else {
        let cause =
            format!("{wants}, and no LLVM here has all that it needs: {}", gaps(checkout, &incomplete));
        return Ok((
            None,
            Finding::new("triton-llvm-missing", Severity::Error, cause, supply(host, checkout, &incomplete)),
        ));
    };
    let found = |id, severity, verdict: &str, remedy: String| {
        Finding::new(id, severity, format!("{wants}; found {llvm}, {verdict}"), remedy)
    };
    let suits = |verdict: &str| found("triton-llvm", Severity::Note, verdict, String::new());
    let mismatch = |verdict: &str| match was_named {
        // The user may have patched Triton for the LLVM that they named, so the build is allowed to go on.
        true => found("triton-llvm-mismatch", Severity::Warning, verdict, matching(checkout)),
        false => {
            let remedy = format!(
                "{}; to try this LLVM anyway, set toolchain.triton_llvm to {}",
                supply(host, checkout, &incomplete),
                llvm.prefix
            );
            found("triton-llvm-mismatch", Severity::Error, verdict, remedy)
        }
    };
    let fit = Fit::of(checkout, &llvm);
    let mut finding = match fit {
        Fit::Bridged(bridge) => suits(&format!("for which there is the bridge {}", bridge.name())),
        Fit::BridgedUntried(bridge) => found(
            "triton-llvm-untried",
            Severity::Warning,
            &format!(
                "for which there is the bridge {}, tested only with a Triton that wants commit {}",
                bridge.name(),
                bridge.llvm_commit
            ),
            format!("test the result well, or {}", matching(checkout)),
        ),
        Fit::Exact => suits("which is built from that commit"),
        Fit::Works(pair) => suits(&format!(
            "and Triton {}, which wants the same commit, builds against LLVM {}",
            pair.triton, pair.llvm
        )),
        Fit::Untried => found(
            "triton-llvm-untried",
            Severity::Warning,
            "which has not been tried with it; the build will fail if LLVM's interfaces differ",
            format!("if it does, {}", matching(checkout)),
        ),
        Fit::Fails(pair) => {
            mismatch(&format!("and Triton {} fails against LLVM {}: {}", pair.triton, pair.llvm, pair.fails))
        }
        Fit::Distant => mismatch("which is too far from that commit for Triton to compile"),
    };
    let mut bridged = None;
    match fit.bridge() {
        Some(bridge) if bridge.is_applied_in(&checkout.dir)? => {
            finding.cause += "; the checkout has its edits"
        }
        Some(bridge) => {
            let mut sources = Sources::read(&checkout.dir)?;
            if let Err(misfit) = bridge.apply(&mut sources) {
                let verdict = format!("but the bridge {} does not fit: {misfit}", bridge.name());
                let remedy = format!(
                    "if you have adapted the checkout to this LLVM yourself, write {} into its {}; otherwise {}",
                    bridge.name(),
                    bridge::MARKER,
                    matching(checkout)
                );
                finding = found("triton-bridge-misfit", Severity::Error, &verdict, remedy);
            } else {
                (bridged, finding.rules) = (Some((bridge, sources)), bridge.rules());
            }
        }
        None => {}
    }
    Ok(((finding.severity != Severity::Error).then_some(Choice { llvm, bridged }), finding))
}

fn wants(checkout: &Checkout) -> String {
    let era = pairs::next_release(&checkout.llvm_commit)
        .map_or_else(String::new, |next| format!(", between LLVM {} and {next}", next - 1));
    format!("Triton {} wants LLVM commit {}{era}", checkout.release, &checkout.llvm_commit[..12])
}

fn gaps(checkout: &Checkout, incomplete: &[Llvm]) -> String {
    if incomplete.is_empty() {
        return format!(
            "there is no lib/cmake/llvm in {}, in a conda environment or by PATH",
            PLACES.join(", ")
        );
    }
    join(incomplete.iter().map(|llvm| format!("{llvm} lacks {}", join(llvm.lacks(checkout), ", "))), "; ")
}

/// Returns the remedy that holds on any system: use a known pair, or build the commit that Triton asks for.
fn matching(checkout: &Checkout) -> String {
    let known = pairs::working().map(|[triton, _, llvm]| format!("Triton {triton} with LLVM {llvm}"));
    format!(
        "use a pair that is known to build ({}), or build LLVM at {} with MLIR, LLD and FileCheck and set \
         toolchain.triton_llvm to its prefix",
        join(known, ", "),
        checkout.llvm_commit
    )
}

/// Returns the remedy for a missing LLVM. It first names the distro's packages, if they give an LLVM that can
/// fit.
fn supply(host: &Host, checkout: &Checkout, incomplete: &[Llvm]) -> String {
    let completed = incomplete
        .iter()
        .filter(|llvm| Fit::of(checkout, llvm).rank() <= Fit::Untried.rank())
        .find_map(|llvm| {
            let parts: Option<Vec<_>> = llvm.lacks(checkout).iter().map(|need| need.part()).collect();
            Some((parts?, llvm.release.major))
        });
    let packaged = completed.or_else(|| {
        let major = pairs::working_major(&checkout.llvm_commit)?;
        let parts = checkout.needs().into_iter().filter_map(|need| need.part());
        Some((["llvm-dev"].into_iter().chain(parts).collect(), major))
    });
    match packaged {
        Some((parts, major)) => {
            format!(
                "{} for LLVM {major}; or {}",
                install_hint_for(host, &parts, Beside { hip: None, llvm_major: Some(major) }),
                matching(checkout)
            )
        }
        None => matching(checkout),
    }
}

fn named(context: &Context) -> Result<Option<Llvm>> {
    let host = &context.host;
    let (setting, prefix) = match (&context.config.triton_llvm, host.var("LLVM_SYSPATH")) {
        (Some(prefix), _) => ("toolchain.triton_llvm", prefix.clone()),
        // A value that an earlier `rocwrap env` exported is ignored, since it may have been chosen for
        // another checkout.
        (None, Some(prefix)) if !super::prefix::is_generated(prefix) => {
            ("LLVM_SYSPATH", host.absolute(prefix)?)
        }
        _ => return Ok(None),
    };
    Llvm::at(&prefix).map(Some).ok_or_else(|| {
        Error::new(format!("{setting} is {prefix}, which has no usable lib/cmake/llvm/LLVMConfig.cmake"))
            .remedy("name the prefix of an LLVM that has its development files")
    })
}

const PLACES: &[&str] = &["/usr/lib/llvm*", "/usr/lib/llvm/*", "/usr/lib64/llvm*", "/usr/local", "/usr"];

fn installed(context: &Context) -> Vec<Llvm> {
    let host = &context.host;
    let path_in = |variable| host.absolute(host.var(variable)?).ok();
    let mut prefixes: Vec<Utf8PathBuf> = path_in("CONDA_PREFIX").into_iter().collect();
    let programs = host.on_path("mlir-tblgen").chain(host.on_path("llvm-config"));
    prefixes.extend(
        programs.filter_map(|program| Some(program.canonicalize_utf8().ok()?.ancestors().nth(2)?.to_owned())),
    );
    // Triton keeps the LLVMs that its earlier builds downloaded here.
    if let Some(home) = path_in("TRITON_HOME").or_else(|| path_in("HOME")) {
        prefixes.extend(glob::expand(&home, ".triton/llvm/*"));
    }
    prefixes.extend(glob::expand_all(&host.system_path("/"), PLACES));
    let mut found: Vec<Llvm> = Vec::new();
    for llvm in prefixes.iter().map(Utf8PathBuf::as_path).filter_map(Llvm::at) {
        if found.iter().all(|known| known.prefix != llvm.prefix) {
            found.push(llvm);
        }
    }
    found
}
