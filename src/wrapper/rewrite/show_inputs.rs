//! Names each file with `-fgpu-rdc` code so that clang sees it, once. Clang links the GPU code of only the
//! files that it finds by itself, and it does not search as the linker does.

use std::{
    collections::{BTreeMap, HashSet},
    ffi::OsString,
};

use super::{
    Draft, Facts,
    link::{GpuObject, Mentions},
};
use crate::{
    cmdline::args,
    error::{Error, Result},
    sys::host::{FileId, file_id},
};

const WHY: &str = "clang links the GPU code of only the files that it is shown";

pub fn apply(facts: &Facts, draft: &mut Draft, objects: &[GpuObject], is_new_driver: bool) -> Result<()> {
    if objects.is_empty() {
        return Ok(());
    }
    let files: BTreeMap<FileId, &GpuObject> = objects.iter().map(|object| (object.file.id, object)).collect();
    let needs_library_flag = |object: &GpuObject| object.is_in_archive() && !facts.clang.at_least(16);
    let mut mentions = facts.link_mentions(draft)?;
    let (mut shown, mut spellings) = (HashSet::new(), Vec::new());
    for mention in &mentions.list {
        let object = file_id(&mention.path).and_then(|id| files.get(&id));
        let Some(object) = object.filter(|object| !needs_library_flag(object)) else { continue };
        let path = OsString::from(&mention.path);
        if !shown.insert(object.file.id) {
            // The host's link may need an archive twice, and the old driver would take its GPU code twice.
            spellings.extend((!is_new_driver).then(|| (mention, vec!["-Xlinker".into(), path])));
            continue;
        }
        let suffix = mention.path.extension().unwrap_or_default();
        if !is_new_driver && !object.is_in_archive() && suffix != "o" && suffix != "obj" {
            return Err(left_out(object).remedy("give it a name that ends in .o"));
        }
        spellings.extend((!mention.is_plain).then(|| (mention, vec![path])));
    }
    mentions.respell(draft, WHY, &spellings);
    let mut paths: HashSet<_> =
        spellings.iter().map(|(mention, _)| mention.path.clone().into_os_string()).collect();

    // The remaining files are named only by a linker script, or are archives that clang before 16 does not take
    // by path.
    for object in objects.iter().filter(|object| shown.insert(object.file.id)) {
        if !object.is_in_archive() {
            return Err(left_out(object).remedy("name it on the command line, and not in a linker script"));
        } else if needs_library_flag(object) {
            show_as_library(object, &mut mentions, draft)?;
        } else {
            draft.append(WHY, [&object.file.path]);
            paths.insert(object.file.path.clone().into());
        }
    }
    draft.set_languages(WHY, |arg, _| paths.contains(arg.word()).then_some("none"));

    if objects.iter().any(GpuObject::is_in_archive) && !facts.clang.at_least(17) {
        let why = "lld would take from an archive only the GPU code that is called, which no kernel is";
        draft.prepend_optional(why, ["-Xoffload-linker", "--whole-archive"]);
    }
    if !facts.is_hip() && !is_new_driver && objects.iter().all(GpuObject::is_in_archive) {
        draft.append(
            "clang links no GPU code when all of it is in archives",
            ["-nogpuinc", "-x", "hip", "/dev/null"],
        );
    }
    Ok(())
}

/// Before release 16, clang looks into an archive only if `-l` names it and `-L` leads to it. Naming an
/// archive a second time changes nothing for the host.
fn show_as_library(object: &GpuObject, mentions: &mut Mentions, draft: &mut Draft) -> Result<()> {
    let path = &object.file.path;
    let dir = path.parent().unwrap_or(path);
    mentions.search.add(dir);
    let name = path.file_name().and_then(|name| name.to_str()?.strip_prefix("lib")?.strip_suffix(".a"));
    let finds_it =
        |name: &&str| mentions.search.library(name.as_ref(), false).and_then(file_id) == Some(object.file.id);
    let name = name.filter(finds_it).ok_or_else(|| {
        left_out(object).remedy(
            "for clang 15, call it libNAME.a, such that -lNAME finds no other library, or link its objects",
        )
    })?;
    draft.append(WHY, [args::joined("-L", dir)]);
    if !draft.args.iter().any(|arg| arg.value_of(&["-l"]).is_some_and(|given| given == name)) {
        draft.append(WHY, [args::joined("-l", name)]);
    }
    Ok(())
}

fn left_out(object: &GpuObject) -> Error {
    Error::new(format!("clang would leave out the kernels in {}", object.file.path.display()))
}
