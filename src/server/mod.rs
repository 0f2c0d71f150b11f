//! What the clients of the two kinds of server, the cache's shared store and the cluster, have in common.

mod fault_log;
mod log_dir;
pub mod url;

pub use fault_log::{FaultClass, FaultLog};

/// These variables name the certificates that TLS trusts.
pub const CERTIFICATE_VARIABLES: [&str; 2] = ["SSL_CERT_FILE", "SSL_CERT_DIR"];
pub const CERTIFICATE_REMEDY: &str =
    "check its name and dates, or name its issuer's certificate in SSL_CERT_FILE";
