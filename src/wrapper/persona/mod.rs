//! What each tool that rocwrap acts as makes of its arguments.

mod answer;
pub(crate) mod crosstool;
mod enumerator;
mod hipcc;
mod hipconfig;
pub(crate) mod scan_deps;

use std::{ffi::OsString, path::Path};

pub use self::answer::Answer;
pub use crate::cmdline::program_name::{CLANG_NAMES, HIPCXX_NAME, NAMES, Persona};
use crate::{
    cmdline::{args::response, plan::Plan},
    context::Context,
    error::Result,
    wrapper::rewrite::{self, Draft, Driver},
};

impl Persona {
    pub fn answer(&self, words: Vec<OsString>, context: &Context) -> Result<Answer> {
        let answer = self.answer_with_pending_id(words, context)?;
        Ok(Answer { plan: answer.plan.map(Plan::with_unit_id), ..answer })
    }

    /// Like `answer`, but does not read the sources for the `-cuid`. The plan needs [`Plan::with_unit_id`] before
    /// it can run.
    pub fn answer_with_pending_id(&self, words: Vec<OsString>, context: &Context) -> Result<Answer> {
        let draft = |words| response::expand(words, &context.host.cwd).map(Draft::new);
        match self {
            Self::Rocwrap => rewrite::for_clang(context, draft(words)?, Driver::Hip).map(Answer::from),
            Self::Clang { driver, cross_triple } => {
                let mut draft = draft(words)?;
                draft.rule = "name";
                draft.prepend(
                    "the name starts with another machine's triple",
                    cross_triple.iter().map(|triple| format!("--target={triple}")),
                );
                rewrite::for_clang(context, draft, *driver).map(Answer::from)
            }
            Self::Hipcc => hipcc::answer(draft(words)?, context),
            Self::Hipcxx => match draft(words)? {
                draft if rewrite::cmake_architectures(&draft.args).is_some() => {
                    rewrite::for_clang(context, draft, Driver::Cxx).map(Answer::from)
                }
                draft => hipcc::answer(draft, context),
            },
            Self::LinkerHelper => {
                let has_directory = words.first().is_some_and(|first| Path::new(first).is_dir());
                hipcc::answer(draft(words.into_iter().skip(has_directory.into()).collect())?, context)
            }
            Self::Crosstool => crosstool::plan(draft(words)?, context).map(Answer::from),
            Self::ScanDeps => scan_deps::plan(words, context, Self::answer).map(Answer::from),
            Self::Hipconfig => hipconfig::answer(&words, context).map(Answer::from),
            Self::Enumerator => enumerator::agents(&words, context).map(Answer::from),
            Self::OffloadArch => enumerator::offload_arch(&words, context).map(Answer::from),
        }
    }
}
