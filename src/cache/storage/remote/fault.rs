//! What can go wrong with the store, and what the user can do about it.

use std::{fmt, io::ErrorKind};

use ureq::{Error, http::StatusCode};

use crate::server::{CERTIFICATE_REMEDY, FaultClass};

/// A fault holds no text from the HTTP client or the server, either of which could repeat a secret.
/// A `&str` is the name of a variable, such as the one that set the proxy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    BadUrl,
    BadToken,
    BadAwsVariable(&'static str),
    BadProxy(&'static str),
    ProxyWouldSeeCredentials(&'static str),
    ClearText,
    Status(u16),
    TimedOut,
    Certificate,
    Handshake,
    UnknownHost,
    Connection(ErrorKind),
    BadAnswer,
    Proxy(&'static str),
}

impl Fault {
    pub fn of(error: &Error, proxy: Option<&'static str>) -> Self {
        let tls = match error {
            Error::Rustls(error) => Some(error),
            Error::Io(error) => error.get_ref().and_then(|inner| inner.downcast_ref()),
            _ => None,
        };
        match (error, tls, proxy) {
            (Error::StatusCode(407), _, Some(variable)) => Self::Proxy(variable),
            (Error::StatusCode(status), ..) => Self::Status(*status),
            (Error::Timeout(_), ..) => Self::TimedOut,
            // The verifier gives a general error if it finds no certificate to trust at all.
            (_, Some(rustls::Error::InvalidCertificate(_) | rustls::Error::General(_)), _) => {
                Self::Certificate
            }
            (_, Some(_), _) | (Error::Tls(_), ..) => Self::Handshake,
            (.., Some(variable)) => Self::Proxy(variable),
            (Error::HostNotFound, ..) => Self::UnknownHost,
            (Error::Io(error), ..) => match error.kind() {
                ErrorKind::FileTooLarge | ErrorKind::OutOfMemory => Self::BadAnswer,
                kind if error.raw_os_error().is_some() || kind == ErrorKind::UnexpectedEof => {
                    Self::Connection(kind)
                }
                // The resolver's errors have neither a number nor a kind.
                _ => Self::UnknownHost,
            },
            (Error::ConnectionFailed, ..) => Self::Connection(ErrorKind::ConnectionRefused),
            _ => Self::BadAnswer,
        }
    }

    /// Returns `None` if the fault concerns one entry only.
    pub fn class(self, is_upload: bool) -> Option<FaultClass> {
        use ErrorKind::{BrokenPipe, ConnectionReset, UnexpectedEof};
        Some(match self {
            Self::Status(413) if is_upload => return None,
            Self::Status(_) | Self::Connection(BrokenPipe | ConnectionReset | UnexpectedEof) if is_upload => {
                FaultClass::UploadRefusal
            }
            Self::Status(408 | 429 | 500..)
            | Self::TimedOut
            | Self::UnknownHost
            | Self::Connection(_)
            | Self::BadAnswer
            | Self::Proxy(_) => FaultClass::Outage,
            _ => FaultClass::Refusal,
        })
    }

    pub fn remedy(self, class: FaultClass, is_s3: bool) -> &'static str {
        match self {
            Self::BadUrl => {
                "set cache.remote_url to http[s]://[USER:PASSWORD@]HOST[:PORT][/PATH], with the password percent-encoded, or to s3://BUCKET[/PREFIX]"
            }
            Self::BadToken => "correct cache.remote_token",
            Self::BadAwsVariable(_) => "correct that variable",
            Self::ClearText | Self::ProxyWouldSeeCredentials(_) if is_s3 => "use https in AWS_ENDPOINT_URL",
            Self::BadProxy(_) => {
                "set it to [SCHEME://][USER:PASSWORD@]HOST[:PORT] with http, https, socks4, socks4a, socks5 or socks5h, or add the store's host to no_proxy"
            }
            Self::ProxyWouldSeeCredentials(_) => {
                "use https in cache.remote_url, or add the store's host to no_proxy"
            }
            Self::ClearText => "use https in cache.remote_url",
            _ if class == FaultClass::UploadRefusal => {
                "check that the server lets these credentials write and has room, or set cache.remote_write = false"
            }
            Self::Status(301 | 307 | 400) if is_s3 => {
                "set AWS_REGION to the bucket's region, and check AWS_SESSION_TOKEN"
            }
            Self::Status(403) if is_s3 => {
                "check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and that they allow s3:GetObject and s3:ListBucket"
            }
            Self::Status(401 | 403) => {
                "check cache.remote_token, or the user and password in cache.remote_url"
            }
            Self::Status(300..=399) => {
                "rocwrap follows no redirect, so set cache.remote_url to the final address"
            }
            Self::TimedOut => "check the server, or raise cache.remote_timeout",
            Self::Certificate => CERTIFICATE_REMEDY,
            Self::Proxy(_) => "check the proxy and its password, or add the store's host to no_proxy",
            _ => "check the server and cache.remote_url",
        }
    }
}

/// The cause, as the rest of a sentence whose subject is the store.
impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BadUrl => write!(out, "has a malformed URL"),
            Self::BadToken => write!(out, "has a token with a control character"),
            Self::BadAwsVariable(variable) => write!(out, "needs a usable value in {variable}"),
            Self::BadProxy(variable) => write!(out, "needs a proxy, but {variable} is not a usable one"),
            Self::ProxyWouldSeeCredentials(variable) => {
                write!(out, "would show its credentials to the proxy in {variable}")
            }
            Self::ClearText => write!(out, "is sent its credentials unencrypted"),
            Self::Status(status) => {
                let reason = StatusCode::from_u16(*status).ok().and_then(|status| status.canonical_reason());
                write!(out, "answered {status} {}", reason.unwrap_or("Unknown"))
            }
            Self::TimedOut => write!(out, "timed out"),
            Self::Certificate => write!(out, "has a certificate that is not trusted"),
            Self::Handshake => write!(out, "failed the TLS handshake"),
            Self::UnknownHost => write!(out, "has a host name that cannot be resolved"),
            Self::Connection(ErrorKind::UnexpectedEof) => write!(out, "hung up"),
            Self::Connection(kind) => write!(out, "is unreachable ({kind})"),
            Self::BadAnswer => write!(out, "gave an answer that is malformed or too large"),
            Self::Proxy(variable) => write!(out, "is unreachable through the proxy in {variable}"),
        }
    }
}
