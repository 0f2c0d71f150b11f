//! Feeds any bytes to the readers of what clang prints, for a target in `fuzz/`.

use super::{depfile, diagnostics, ir, job::Job, listing, options, pass::PassArgs};

/// Reads the text as a listing of jobs, and also as a dependency file, as diagnostics and as IR.
pub fn job_listing(text: &[u8]) {
    let mut jobs = Vec::new();
    for words in listing::parse(text).into_iter().flat_map(|listing| listing.commands) {
        let Ok(mut job) = Job::from_listing(words, &Default::default(), &jobs) else { continue };
        _ = (options::check_self_contained(&job, "/tmp".as_ref()), job.processor(), job.images().count());
        if let Some(pass) = PassArgs::parse(&job.args) {
            let wanted = pass.depfile.clone();
            pass.apply_to(&mut job, &[], wanted.as_ref());
        }
        jobs.push(job);
    }
    depfile::Depfile::default().render(&depfile::parse(text));
    _ = (diagnostics::messages(text), diagnostics::summary(text), diagnostics::positions(text));
    _ = (diagnostics::without_summary(text), diagnostics::quoting_lines(text));
    _ = (ir::module(text), ir::split_at_embedded_module(text), ir::string(text), ir::without_offsets(text));
}
