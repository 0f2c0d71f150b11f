//! Makes a ccache in front of rocwrap hand over the compiles that rocwrap's own cache serves.
//!
//! To look a HIP compile up, ccache has the preprocessor run for the host and for every target. That adds about a
//! quarter to a first build of llama.cpp, and takes seconds where a hit in rocwrap's cache takes milliseconds. If the
//! preprocessor fails, ccache discards its messages, gives up on caching and runs the real command. So it fails here.

use std::ffi::OsString;

use super::{cache_in_front::CacheInFront, persona::Persona};
use crate::{
    context::Context,
    error::{Error, Result},
    jobs::{Compile, Graph, Stop, options},
};

/// Fails if `words` are ccache's run of the preprocessor for such a compile.
pub fn check(persona: &Persona, words: &[OsString], context: &Context) -> Result<()> {
    let cache = &context.config.cache;
    if cache.dir.is_some()
        && !cache.read_only
        && let Some(at) = words.iter().position(|word| word == "-E")
        && let Some(ccache) = CacheInFront::ccache(&context.host)
        && ccache.preprocesses_for_its_key()
        && let Some(plan) = persona.answer([&words[..at], &["-c".into()], &words[at + 1..]].concat(), context)?.plan
        && check_cacheable(&Compile::new(&plan, &context.host)).is_ok()
        // A remote storage may hold objects from other machines, which rocwrap's cache would have to compile.
        && ccache.setting("remote_storage").is_some_and(|storage| storage.is_empty())
    {
        return Err(Error::new(
            "rocwrap caches this compile itself, so ccache is to run it without caching it",
        ));
    }
    Ok(())
}

fn check_cacheable(compile: &Compile) -> std::result::Result<(), Stop> {
    compile.check_splittable()?;
    Ok(options::check_all_self_contained(&Graph::new(compile)?)?)
}
