//! All that the result of a whole command depends on.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{
    context::JobContext,
    location::{Location, Provenance, Relocation, Ties},
    manifest::{AbsentFiles, CommentEffect, DotDotRemover, FileHasher, InputManifest, SourceFile},
    mismatch::Mismatch,
    pass::Dependencies,
};
use crate::{jobs::options::PassOptions, sys::paths::without_dot};

#[derive(Serialize, Deserialize)]
pub struct CommandInputs {
    sources: InputManifest,
    /// The tools, the device bitcode and what the driver looks at. These stay where they are when the sources move.
    toolchain: InputManifest,
    provenance: Provenance,
}

impl CommandInputs {
    /// `driver` has the files that the driver has looked at. Returns `None` if a file has changed since the compile
    /// began.
    pub fn new(
        passes: Vec<Dependencies>,
        driver: InputManifest,
        location: Location,
        context: &JobContext,
    ) -> Option<Self> {
        let (mut sources, mut ties) = (InputManifest::default(), Ties::default());
        add_id_inputs(&mut sources, &mut ties, &location, context)?;
        for pass in context.graph.passes() {
            // The driver prefers a precompiled form of a forced header.
            for header in PassOptions::new(pass, context.graph.scratch()).ok()?.forced_headers {
                for suffix in [".pch", ".gch"] {
                    let mut path = header.clone().into_os_string();
                    path.push(suffix);
                    sources.add_path(path.as_ref(), &context.hasher)?;
                }
            }
        }
        let mut inputs = Self { sources, toolchain: driver, provenance: Provenance::new(location, ties) };
        inputs.toolchain.merge(context.tools.files.clone());
        inputs.toolchain.merge(context.tools.search.clone());
        for pass in passes {
            inputs.sources.merge(pass.sources);
            inputs.toolchain.merge(pass.data);
            inputs.provenance.add_pass(pass.provenance);
        }
        Some(inputs)
    }

    /// Checks that every input is the same, and returns how many bytes had to be read.
    pub fn check(&mut self, hasher: &FileHasher) -> Result<u64, Mismatch> {
        Ok(self.toolchain.check_with_checksums(hasher)? + self.sources.check_with_checksums(hasher)?)
    }

    pub fn move_to(&mut self, location: &Location) -> Result<Relocation, Mismatch> {
        self.provenance.move_to(location).inspect(|relocation| self.sources.relocate(relocation))
    }
}

/// Adds the files that the unit's ID covers, since they may include headers that no pass has read.
fn add_id_inputs(
    manifest: &mut InputManifest,
    ties: &mut Ties,
    location: &Location,
    context: &JobContext,
) -> Option<()> {
    let (plan, hasher) = (context.compile.plan, &context.hasher);
    let Some((id, recipe)) = plan.unit_id.as_ref().zip(plan.id_recipe.as_ref()) else { return Some(()) };
    let mut dot_dots = DotDotRemover::new(location);
    let mut files = Vec::new();
    for (path, code) in &id.files {
        let (stat, source) = hasher.source(path).filter(|(_, source)| source.code.digest == *code)?;
        files.push(SourceFile { path: dot_dots.shorten(path), stat: hasher.trusted(stat)?, source });
    }
    manifest.add_sources(&files, |_| CommentEffect::None, hasher)?;
    let mut unread = recipe.sources.iter().filter(|source| !id.files.contains_key(*source));
    unread.try_for_each(|source| manifest.add_path(source, hasher))?;

    let names: BTreeSet<_> = id.names.iter().map(|name| without_dot(name)).collect();
    let dirs = id
        .files
        .keys()
        .filter_map(|path| path.parent())
        .chain(recipe.search_dirs.iter().map(|dir| dir.as_path()));
    let roots = dirs.map(|dir| dot_dots.shorten(dir)).collect();
    manifest.add_absent_files(AbsentFiles::named(&names, roots, &mut dot_dots, hasher)?);
    manifest.add_dot_dots(&dot_dots);
    ties.add_searches_for(location, names.iter().copied());
    Some(())
}
