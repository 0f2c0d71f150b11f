//! The one error type: a cause and, where there is one, a remedy.

use std::{
    fmt::{self, Display},
    io,
    path::Path,
};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub cause: String,
    pub remedy: Option<String>,
}

impl Error {
    pub fn new(cause: impl Into<String>) -> Self {
        Self { cause: cause.into(), remedy: None }
    }

    /// `action` completes "cannot ...", as in "read" or "create".
    pub fn io(action: &str, path: impl AsRef<Path>, error: io::Error) -> Self {
        Self::new(format!("cannot {action} {}: {error}", path.as_ref().display()))
    }

    pub fn remedy(self, remedy: impl Into<String>) -> Self {
        Self { remedy: Some(remedy.into()), ..self }
    }

    /// Prefixes the cause with the place that the bad input came from.
    pub fn within(self, place: impl Display) -> Self {
        Self { cause: format!("{place}: {}", self.cause), ..self }
    }

    /// Formats the error for stderr.
    pub fn report(&self) -> String {
        match &self.remedy {
            Some(remedy) => format!("rocwrap: error: {}\nrocwrap: remedy: {remedy}\n", self.cause),
            None => format!("rocwrap: error: {}\n", self.cause),
        }
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.cause)
    }
}

impl std::error::Error for Error {}
