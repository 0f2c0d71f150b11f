//! The compile of a source for the host or for one target, looked up in three tiers.

mod clang;
mod footprint;
mod history;
mod inputs;
mod ir;
mod replay;
mod text;

use std::ffi::OsString;

use clang::{Made, Preprocessed};
use footprint::Footprint;
use history::History;
pub use history::Record;
use inputs::Inputs;

use super::{
    Stop, counter,
    evidence::Evidence,
    jobs::{Job, PassOptions},
    key::Key,
    session::Session,
    store::Place,
};

/// Debug information holds a checksum of each file, and coverage maps the extent of comments.
const DEBUG_OPTIONS: &[&str] = &["-debug-info-kind=", "-fcoverage-mapping"];
/// These read comments, or change what a comment is.
const COMMENT_OPTIONS: &[&str] = &[
    "-Wdocumentation",
    "-Werror=documentation",
    "-Weverything",
    "-std=c++98",
    "-std=c++03",
    "-std=gnu++98",
    "-std=gnu++03",
];

#[derive(Default)]
pub struct Finished {
    pub stderr: Vec<u8>,
    pub listed: Vec<OsString>,
    /// `None` if the next build has to look at this pass again.
    pub evidence: Option<Evidence>,
    pub was_compiled: bool,
}

struct Pass<'a> {
    job: &'a Job,
    options: &'a PassOptions,
    session: &'a Session<'a>,
    /// Covers everything but the source and its headers.
    key: Key,
    /// The device bitcode and other files that `key` covers.
    data: Evidence,
    /// The output is bitcode that the user gets, with the source offsets of its inline assembly.
    keeps_offsets: bool,
    /// Any byte of a source may show in the output or the diagnostics.
    exact: bool,
}

pub fn run(job: &Job, options: &PassOptions, session: &Session) -> Result<Finished, Stop> {
    let pass = Pass::new(job, options, session)?;
    let store = session.store;
    let history_key = pass.key.clone().bytes([options.lists_user_headers_only.into()]).finish();
    let mut local = History::load(store, Place::Local, history_key);
    if let Some((index, bytes_read)) = pass.find(&mut local) {
        let record = local.records.remove(index);
        if bytes_read > super::REFRESH_AFTER {
            local.add(record.clone(), store);
        }
        return Ok(pass.recorded(record));
    }
    let mut remote = History::load(store, Place::Remote, history_key);
    if let Some((index, _)) = pass.find(&mut remote) {
        let record = remote.records.remove(index);
        local.add(record.clone(), store);
        return Ok(pass.recorded(record));
    }
    let earlier: Vec<_> = local.records.iter().chain(&remote.records).collect();
    let preprocessed = if pass.text_may_match(&earlier) { pass.preprocess()? } else { None };
    let found =
        preprocessed.as_ref().and_then(|text| Some((session.look_up(job, &text.key?)?, text.inputs.clone())));
    let made = match found {
        Some((outcome, inputs)) => Made {
            tier: counter::PASS_PREPROCESSED,
            stderr: outcome.stderr,
            inputs,
            ir_key: None,
            trace: None,
        },
        None => pass.compile(true, preprocessed.as_ref(), &earlier)?,
    };
    store.count(made.tier);
    let user_headers = options.lists_user_headers_only.then(|| pass.list_inputs(&[])).transpose()?;
    let record = pass.store(&made, preprocessed, &user_headers)?;
    let evidence = record.and_then(|record| {
        local.add(record.clone(), store);
        remote.add(record.clone(), store);
        pass.with_data(record.evidence)
    });
    let listed = user_headers.unwrap_or(made.inputs);
    Ok(Finished { stderr: made.stderr, listed, evidence, was_compiled: made.tier == counter::PASS_COMPILED })
}

impl<'a> Pass<'a> {
    fn new(job: &'a Job, options: &'a PassOptions, session: &'a Session<'a>) -> Result<Self, Stop> {
        let mut key = session.key(job, &options.args_for_any_root())?.word(&options.action);
        if !options.has("-fdebug-compilation-dir=") || options.has("-fdiagnostics-absolute-paths") {
            key = key.word(session.request.directory());
        }
        let mut data = Evidence::default();
        for file in &options.data_files {
            key = key.bytes(data.add_file(file, &session.observer).ok_or(counter::INPUT_CHANGED)?);
        }
        let keeps_offsets =
            options.emits_bitcode() && !(session.links_targets && options.has("-fcuda-is-device"));
        let exact = keeps_offsets || options.has_any(DEBUG_OPTIONS) || options.has_any(COMMENT_OPTIONS);
        Ok(Self { job, options, session, key, data, keeps_offsets, exact })
    }

    /// Restores the output of the first record that holds. Returns its index and the bytes read to check it.
    fn find(&self, history: &mut History) -> Option<(usize, u64)> {
        history.records.iter_mut().enumerate().find_map(|(index, record)| {
            if self.options.reads_another_root(&record.footprint.inputs) {
                return None;
            }
            // A copy, since a check that fails half-way leaves stamps of two different moments.
            let mut evidence = record.evidence.clone()?;
            let bytes_read = evidence.confirm(&self.session.observer)?;
            self.session.restore(self.job, &record.outcome)?;
            record.evidence = Some(evidence);
            Some((index, bytes_read))
        })
    }

    fn recorded(&self, record: Record) -> Finished {
        self.session.store.count(counter::PASS_RECORDED);
        let evidence = self.with_data(record.evidence);
        let listed = record.user_headers.unwrap_or(record.footprint.inputs);
        Finished { stderr: record.outcome.stderr, listed, evidence, was_compiled: false }
    }

    fn with_data(&self, evidence: Option<Evidence>) -> Option<Evidence> {
        let mut evidence = evidence?;
        evidence.merge(self.data.clone());
        Some(evidence)
    }

    /// The first earlier footprint that `fits` its inputs as they are now.
    fn find_footprint<'r>(
        &self,
        earlier: &[&'r Record],
        fits: impl Fn(&Footprint, &Inputs) -> bool,
    ) -> Option<&'r Footprint> {
        earlier.chunk_by(|one, next| one.footprint.inputs == next.footprint.inputs).find_map(|alike| {
            let now = Inputs::read(&alike[0].footprint.inputs, self.options, &self.session.observer)?;
            alike.iter().map(|record| &record.footprint).find(|footprint| fits(footprint, &now))
        })
    }

    /// A first compile has nothing to compare its text with, and an exact one has just compared its bytes.
    fn text_may_match(&self, earlier: &[&Record]) -> bool {
        earlier.iter().any(|record| record.evidence.is_none())
            || !self.exact && self.find_footprint(earlier, Footprint::has_layout_of).is_some()
    }

    /// Files the output under each key that is sure to be right, and returns the record for the history.
    fn store(
        &self,
        made: &Made,
        before: Option<Preprocessed>,
        user_headers: &Option<Vec<OsString>>,
    ) -> Result<Option<Record>, Stop> {
        let Session { store, observer, .. } = self.session;
        // Before the check that no input has changed.
        let quoted = made.ir_key.and_then(|_| replay::quoted_sources(&made.stderr));
        let Some(inputs) =
            Inputs::read(&made.inputs, self.options, observer).filter(|_| self.data.is_untouched())
        else {
            store.count(counter::INPUT_CHANGED);
            return Ok(None);
        };
        if inputs.have_assembler_include() {
            store.count(counter::ASSEMBLER_INCLUDE);
            return Ok(None);
        }
        let Some(outcome) = self.session.save(self.job, &made.stderr) else { return Ok(None) };
        let evidence = inputs.evidence(self.exact, &made.stderr, observer);
        // Diagnostics quote source lines, comments and all, which the text does not cover.
        let is_new_text = made.tier != counter::PASS_PREPROCESSED && (made.stderr.is_empty() || self.exact);
        let key_of = |text: Option<Preprocessed>| text.filter(|text| text.inputs == made.inputs)?.key;
        let text_key = match key_of(before) {
            _ if !is_new_text => None,
            before if evidence.is_some() => before,
            None if inputs.read_the_clock() => None,
            // The clock, or a file that nothing here watches, may have moved during the compile.
            before => key_of(self.preprocess()?).filter(|after| before.is_none_or(|before| before == *after)),
        };
        if let Some(key) = text_key {
            store.put(&key, &outcome, &[]);
        }
        if let Some(key) = made.ir_key {
            let quoted = quoted.filter(|_| inputs.hold_places_of(&made.stderr, observer));
            store.put(&key, &(outcome.clone(), quoted), &[]);
        }
        Ok(Some(Record {
            evidence,
            outcome,
            footprint: Footprint::of(&inputs, made.trace),
            user_headers: user_headers.clone(),
        }))
    }
}
