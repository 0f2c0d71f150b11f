//! What can go wrong with the cluster, and what the user can do about it.

use std::{error::Error as _, fmt, io, iter};

use tonic::{Code, Status};

use super::api::rpc;
use crate::server::CERTIFICATE_REMEDY;

/// A fault holds no text from the server, which could repeat a secret. That text goes only to the log.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    BadUrl,
    BadToken,
    ClearText,
    Unreachable,
    Certificate,
    TimedOut,
    Status(Code),
    /// The name of what the server lacks.
    Lacks(&'static str),
    BadAnswer,
    /// A worker has failed, or has read other files, where this machine has no trouble.
    WrongResult,
    /// `verify` has got another result on this machine.
    Differs,
    /// A file here could not be read or written.
    LocalFile,
}

impl Fault {
    /// Whether the server has lost a blob that it had.
    pub fn is_missing_blob(self) -> bool {
        matches!(self, Self::Status(Code::FailedPrecondition | Code::NotFound))
    }

    pub fn remedy(self) -> &'static str {
        match self {
            Self::BadUrl => "set cluster.url to grpc://HOST:PORT, grpcs://HOST[:PORT] or unix:PATH",
            Self::BadToken | Self::Status(Code::Unauthenticated | Code::PermissionDenied) => {
                "check cluster.token"
            }
            Self::ClearText => "use grpcs in cluster.url",
            Self::Certificate => CERTIFICATE_REMEDY,
            Self::TimedOut => "check that it has workers for cluster.platform, or raise cluster.timeout",
            Self::Status(Code::ResourceExhausted) => "give it more room, or lower -j",
            Self::Status(Code::InvalidArgument | Code::FailedPrecondition | Code::NotFound) => {
                "check cluster.instance and cluster.platform, and that its store has room"
            }
            Self::WrongResult => {
                "check that its workers run Linux on this kind of processor, and have enough memory"
            }
            Self::Differs => "check its workers with `rocwrap doctor`, and who can reach the server",
            Self::LocalFile => "check that TMPDIR has room",
            _ => "check the server and cluster.url",
        }
    }
}

/// The cause, as the rest of a sentence whose subject is the cluster.
impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BadUrl => write!(out, "has a malformed URL"),
            Self::BadToken => write!(out, "has a token that is not plain text"),
            Self::ClearText => write!(out, "would be sent its token unencrypted"),
            Self::Unreachable => write!(out, "is unreachable"),
            Self::Certificate => write!(out, "has a certificate that is not trusted"),
            Self::TimedOut => write!(out, "timed out"),
            Self::Status(code) => write!(out, "answered {code:?}"),
            Self::Lacks(what) => write!(out, "does not offer {what}"),
            Self::BadAnswer => {
                write!(out, "gave an answer that is malformed, too large or not what its digest says")
            }
            Self::WrongResult => write!(out, "failed at a job that works here"),
            Self::Differs => write!(out, "had a part in a wrong result"),
            Self::LocalFile => write!(out, "has a job whose files cannot be read or written here"),
        }
    }
}

impl From<Status> for Fault {
    fn from(status: Status) -> Self {
        tracing::debug!("cluster: {status}");
        let causes = iter::successors(status.source(), |&error| error.source());
        let mut inner =
            causes.filter_map(|cause| cause.downcast_ref::<io::Error>()?.get_ref()?.downcast_ref());
        // A proxy in front of the server answers with a page of HTML, which tonic reports only in these words.
        let http_status =
            status.message().split_once("response with status: ").and_then(|(_, rest)| rest.get(..3));
        match status.code() {
            Code::Internal if matches!(http_status, Some("401" | "403")) => {
                Self::Status(Code::Unauthenticated)
            }
            Code::Internal if matches!(http_status, Some("502" | "503" | "504")) => Self::Unreachable,
            _ if inner.any(|error| matches!(error, rustls::Error::InvalidCertificate(_))) => {
                Self::Certificate
            }
            // Only a status that was made here, from a broken connection, has a cause.
            _ if status.source().is_some() => Self::Unreachable,
            Code::Unavailable => Self::Unreachable,
            Code::DeadlineExceeded => Self::TimedOut,
            code => Self::Status(code),
        }
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        tracing::debug!("cluster: {error}");
        if error.kind() == io::ErrorKind::InvalidData { Self::BadAnswer } else { Self::LocalFile }
    }
}

impl From<prost::DecodeError> for Fault {
    fn from(_: prost::DecodeError) -> Self {
        Self::BadAnswer
    }
}

/// Fails unless a status within a message says that all is well.
pub fn check(status: Option<rpc::Status>) -> Result<(), Fault> {
    let failure = status.filter(|status| status.code != Code::Ok as i32);
    failure.map_or(Ok(()), |status| Err(Status::new(status.code.into(), status.message).into()))
}
