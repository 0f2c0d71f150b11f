//! What a job has taken from another target's, or why it could not.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Code,
    Optimiser,
    FrontEnd,
    NoGpuCode,
    UnknownCompiler,
    Options,
    Source,
    Processor,
    Warnings,
    Output,
}

impl Outcome {
    pub fn is_shared(self) -> bool {
        matches!(self, Self::Code | Self::Optimiser | Self::FrontEnd | Self::NoGpuCode)
    }

    /// The end of a sentence about the job, for the log.
    pub fn describe(self) -> &'static str {
        match self {
            Self::Code => "takes a twin's code",
            Self::Optimiser => "starts from another target's optimised IR",
            Self::FrontEnd => "starts from the IR of another target's front end",
            Self::NoGpuCode => "is left out, as the file has no GPU code",
            Self::UnknownCompiler => "shares nothing, as this compiler's twin processors are not known",
            Self::Options => "shares nothing, as the targets' options differ or one of them prevents it",
            Self::Source => "shares nothing, as the source gives it other code",
            Self::Processor => "shares nothing, as the code may tell the processors apart",
            Self::Warnings => "shares nothing, as the warnings could not be carried over exactly",
            Self::Output => "shares nothing, as the output has a part that cannot be carried over",
        }
    }
}
