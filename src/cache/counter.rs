//! Everything that `rocwrap cache stats` counts.

use crate::{jobs::Bypass, share::Outcome};

/// The name, `group.event`, is what the statistics file and `--json` use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Counter {
    pub name: &'static str,
    pub meaning: &'static str,
}

impl Counter {
    /// The name without its group.
    pub fn event(self) -> &'static str {
        self.name.split_once('.').map_or(self.name, |(_, event)| event)
    }
}

macro_rules! counters {
    ($($constant:ident $name:literal $meaning:literal)*) => {
        $(pub const $constant: Counter = Counter { name: $name, meaning: $meaning };)*
        pub const ALL: &[Counter] = &[$($constant),*];
    };
}

counters! {
    COMMAND_HIT "command.hit" "served whole, with no process started"
    COMMAND_ASSEMBLED "command.assembled" "put together from cached passes"
    COMMAND_PARTIAL "command.partial" "some passes found"
    COMMAND_MISS "command.miss" "no pass found"
    COMMAND_LINK "command.link" "-fgpu-rdc links, whose targets count below"
    COMMAND_FAILED "command.failed" "the source has errors"

    PASS_DIRECT "pass.recorded" "found directly, by its recorded inputs"
    PASS_PREPROCESSED "pass.preprocessed" "found by its preprocessed text"
    PASS_IR "pass.ir" "found by the front end's IR"
    PASS_SHARED "pass.shared" "made with the help of another target's pass"
    PASS_COMPILED "pass.compiled" "compiled"

    LINK_HIT "link.hit" "found"
    LINK_SHARED "link.shared" "derived from a twin's"
    LINK_RUN "link.run" "linked"

    SHARED_CODE "shared.code" "a twin's code or bitcode, for which nothing was compiled"
    SHARED_OPTIMISER "shared.optimiser" "another target's optimised IR, from which code was generated"
    SHARED_FRONT_END "shared.front-end" "another target's IR, which was optimised and compiled"
    SHARED_NO_GPU_CODE "shared.no-gpu-code" "another target's finding that the file has no GPU code"

    UNKNOWN_COMPILER "unshared.compiler" "commands for a compiler whose twin processors are not known"
    OTHER_OPTIONS "unshared.options" "the targets' options differ, or one of them prevents sharing"
    OTHER_SOURCE "unshared.source" "the source gives the targets different code"
    NAMES_PROCESSOR "unshared.processor" "the code may tell the processors apart"
    WARNINGS "unshared.warnings" "the warnings could not be carried over exactly"
    OTHER_OUTPUT "unshared.output" "the output has a part that cannot be carried over, such as a build ID"

    INPUT_CHANGED "unstored.input-changed" "an input changed during the compile, or cannot be read"
    ASSEMBLER_INCLUDE "unstored.assembler-include" "the source's assembly has .incbin or .include, or may have"
    UNLISTED_NAME "unstored.unlisted-name" "a file's name has a backslash or a line break, which clang lists wrongly"
    PRINTED "unstored.printed" "the job wrote to standard output"

    VERIFIED "verify.same" "compiled again, with the same result"
    DIFFERED "verify.differed" "compiled again with another result, which was used"

    NOT_A_COMPILE "bypass.not-a-compile" "a link, a query, or output other than an object"
    NOT_HIP "bypass.not-hip" "C, C++ or another language"
    NOT_SPLIT "bypass.not-split" "with no cache, split is off or the command has no GPU pass"
    LAUNCHER "bypass.launcher" "given to cache.launcher or HIP_CLANG_LAUNCHER"
    SEVERAL_SOURCES "bypass.several-sources" "more than one input, not all of them HIP sources"
    SPECIAL_FILE "bypass.special-file" "an input or output is a pipe or a device"
    VERBOSE "bypass.verbose" "-v, -### or a variable that makes the compiler log"
    SIDE_OUTPUT "bypass.side-output" "an option writes a further file or report"
    PRECOMPILED "bypass.precompiled" "precompiled headers or modules"
    HIDDEN_INPUT "bypass.hidden-input" "an option names a plugin or a file of unknown use"
    UNSTABLE_CUID "bypass.unstable-cuid" "-fuse-cuid leaves the unit's ID to the compiler"
    SCRIPT "bypass.script" "the compiler or one of its tools is a script"
    UNKNOWN_JOBS "bypass.unknown-jobs" "the compiler would run steps that rocwrap does not know"
    TOOL_FAILED "bypass.tool-failed" "the driver or a tool failed, and ran again to say why"
    FILE_ERROR "bypass.file-error" "a temporary file or the output could not be written"

    DAMAGED "store.damaged" "entries that were damaged or of another version"
    WRITE_FAILED "store.write-failed" "entries that could not be written"
    EVICTED "store.evicted" "entries removed to keep to the size limit"

    DOWNLOADED "remote.downloaded" "entries fetched"
    UPLOADED "remote.uploaded" "entries sent"
    REMOTE_REFUSED "remote.refused" "requests answered with an error status"
    REMOTE_UNREACHABLE "remote.unreachable" "requests that failed or timed out"
    REMOTE_SKIPPED "remote.skipped" "requests not made, in the pause after a fault"
}

impl From<Bypass> for Counter {
    fn from(reason: Bypass) -> Self {
        match reason {
            Bypass::NotACompile => NOT_A_COMPILE,
            Bypass::NotHip => NOT_HIP,
            Bypass::NotSplit => NOT_SPLIT,
            Bypass::Launcher => LAUNCHER,
            Bypass::SeveralSources => SEVERAL_SOURCES,
            Bypass::SpecialFile => SPECIAL_FILE,
            Bypass::Verbose => VERBOSE,
            Bypass::SideOutput => SIDE_OUTPUT,
            Bypass::Precompiled => PRECOMPILED,
            Bypass::HiddenInput => HIDDEN_INPUT,
            Bypass::InputChanged => INPUT_CHANGED,
            Bypass::UnstableCuid => UNSTABLE_CUID,
            Bypass::Script => SCRIPT,
            Bypass::UnknownJobs => UNKNOWN_JOBS,
            Bypass::ToolFailed => TOOL_FAILED,
            Bypass::FileError => FILE_ERROR,
        }
    }
}

impl From<Outcome> for Counter {
    fn from(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Code => SHARED_CODE,
            Outcome::Optimiser => SHARED_OPTIMISER,
            Outcome::FrontEnd => SHARED_FRONT_END,
            Outcome::NoGpuCode => SHARED_NO_GPU_CODE,
            Outcome::UnknownCompiler => UNKNOWN_COMPILER,
            Outcome::Options => OTHER_OPTIONS,
            Outcome::Source => OTHER_SOURCE,
            Outcome::Processor => NAMES_PROCESSOR,
            Outcome::Warnings => WARNINGS,
            Outcome::Output => OTHER_OUTPUT,
        }
    }
}
