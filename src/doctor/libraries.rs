//! Checks which of the installed ROCm libraries have code for which targets.

use camino::{Utf8Path, Utf8PathBuf};
use serde::Serialize;

use super::{
    support::{Support, Verdict},
    tensile,
};
use crate::{
    finding::{Finding, Severity},
    inspect::{
        self,
        check::{Problem, Subject},
    },
    objfile::model::Contents,
    sys::{glob, host::Host, workers::Workers},
    target::{GPUS, Target, join},
    toolchain::discover::Toolchain,
};

struct Known {
    name: &'static str,
    file: &'static str,
    /// For a library with Tensile kernels, the variable that overrides their directory.
    tensile: Option<&'static str>,
    /// The severity of a missing target. It is only a note for libraries that support few GPUs anyway.
    lack: Severity,
}

const fn known(
    name: &'static str,
    file: &'static str,
    tensile: Option<&'static str>,
    lack: Severity,
) -> Known {
    Known { name, file, tensile, lack }
}

const KNOWN: &[Known] = &[
    known("rocBLAS", "rocblas", Some("ROCBLAS_TENSILE_LIBPATH"), Severity::Warning),
    known("hipBLASLt", "hipblaslt", Some("HIPBLASLT_TENSILE_LIBPATH"), Severity::Note),
    known("rocSOLVER", "rocsolver", None, Severity::Warning),
    known("rocSPARSE", "rocsparse", None, Severity::Warning),
    known("rocRAND", "rocrand", None, Severity::Warning),
    known("rocFFT", "rocfft", None, Severity::Warning),
    known("MIOpen", "MIOpen", None, Severity::Note),
    known("RCCL", "rccl", None, Severity::Note),
    known("rocALUTION", "rocalution_hip", None, Severity::Note),
    known("hipTensor", "hiptensor", None, Severity::Note),
];

#[derive(Serialize)]
pub struct Library {
    pub name: &'static str,
    pub path: Utf8PathBuf,
    pub kernel_dir: Option<Utf8PathBuf>,
    pub targets: Vec<Cell>,
    #[serde(skip)]
    lack: Severity,
}

#[derive(Serialize)]
pub struct Cell {
    pub target: Target,
    pub support: Support,
    /// The reason, if the library lacks code for the target or is broken.
    pub detail: Option<String>,
}

pub fn examine_all(toolchain: &Toolchain, host: &Host, targets: &[Target]) -> Vec<Library> {
    let cards = cards(targets);
    let (Ok(dir), false) = (toolchain.lib_dir(), cards.is_empty()) else { return Vec::new() };
    let installed = |known| Some((known, library_file(dir, known)?));
    Workers::on_all_cores().map(&KNOWN.iter().filter_map(installed).collect::<Vec<_>>(), |(known, path)| {
        examine(known, path, &cards, host)
    })
}

/// Returns the GPUs to check. A generic target is replaced by each GPU that runs its code.
fn cards(targets: &[Target]) -> Vec<Target> {
    let members = |target: &Target| match target.is_generic() {
        true => GPUS
            .iter()
            .filter(|gpu| gpu.generic == target.processor)
            .map(|gpu| target.moved_to(gpu.name))
            .collect(),
        false => Vec::from_iter(target.processor.starts_with("gfx").then(|| target.clone())),
    };
    targets.iter().flat_map(members).collect()
}

/// Returns the library that the linker would use, or else the newest versioned one.
fn library_file(dir: &Utf8Path, known: &Known) -> Option<Utf8PathBuf> {
    [".so", ".so.*"].iter().find_map(|ending| {
        glob::expand(dir, &format!("lib{}{ending}", known.file)).first()?.canonicalize_utf8().ok()
    })
}

fn examine(known: &Known, path: &Utf8Path, cards: &[Target], host: &Host) -> Library {
    let contents = inspect::read_without_unpacking(path.as_std_path());
    let kernel_dir = known.tensile.map(|variable| tensile::directory(path, known.file, variable, host));
    let cell = |card: &Target| {
        let own = match &contents {
            Ok(Some(contents)) if contents.has_gpu_code() => own_code(path, contents, card),
            Ok(_) => (Support::Unknown, None),
            Err(error) => (Support::Broken, Some(error.cause.clone())),
        };
        let (support, detail) = match (&kernel_dir, own.0) {
            (Some(dir), Support::Yes | Support::Unknown) => tensile::judge(dir, card),
            _ => own,
        };
        Cell { target: card.clone(), support, detail }
    };
    let targets = cards.iter().map(cell).collect();
    Library { name: known.name, path: path.to_owned(), kernel_dir, targets, lack: known.lack }
}

fn own_code(path: &Utf8Path, contents: &Contents, card: &Target) -> Verdict {
    let Some(mismatch) = Subject::file(path.as_std_path(), contents).cannot_run(card) else {
        return (Support::Yes, None);
    };
    match mismatch.problem {
        Problem::PartlyMissing => (Support::Partial, Some(format!("{path}: {}", mismatch.message))),
        Problem::Missing => {
            (Support::No, Some(format!("{path} has only {}", join(contents.targets(), ", "))))
        }
        _ => (Support::No, Some(format!("{path}: {}", mismatch.message))),
    }
}

pub fn findings(library: &Library) -> Vec<Finding> {
    let name = library.name;
    let gather = |kinds: &[Support]| {
        let cells: Vec<_> = library.targets.iter().filter(|cell| kinds.contains(&cell.support)).collect();
        Some((
            join(cells.iter().map(|cell| &cell.target), ", "),
            cells.first()?.detail.clone().unwrap_or_default(),
        ))
    };
    let lacking = gather(&[Support::No, Support::Partial]).map(|(targets, detail)| {
        let remedy = format!("install or build a {name} for {targets}, or `substitute` a target that it has");
        Finding::new(
            "library-lacks-target",
            library.lack,
            format!("{name} will not run on {targets}: {detail}"),
            remedy,
        )
    });
    let broken = gather(&[Support::Broken]).map(|(targets, detail)| {
        let cause = format!("{name} is broken for {targets}: {detail}");
        Finding::new("library-broken", Severity::Error, cause, format!("install or build {name} again"))
    });
    lacking.into_iter().chain(broken).collect()
}
