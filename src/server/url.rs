//! The URLs of servers and of proxies. They may hold a password, so messages show only `origin`.

use std::net::IpAddr;

use ureq::http::Uri;

/// Returns `None` if the text lacks a scheme or a host, or if a part of a password could be taken for the host.
pub fn parse(text: &str) -> Option<Uri> {
    let url: Uri = text.parse().ok()?;
    let authority = url.authority()?;
    let after_host = authority.as_str().rsplit('@').next()?.strip_prefix(authority.host())?;
    let has_valid_port = matches!(after_host, "" | ":") || url.port_u16().is_some();
    // An unescaped `/`, `?` or `#` in a password ends the authority early, and leaves the `@` after it.
    let is_cut_short = text.matches('@').count() > authority.as_str().matches('@').count();
    (url.scheme().is_some() && !authority.host().is_empty() && has_valid_port && !is_cut_short).then_some(url)
}

/// Whether a key can be appended to the URL and asked for.
pub fn is_http_store(url: &Uri) -> bool {
    matches!(url.scheme_str(), Some("http" | "https")) && url.query().is_none()
}

pub fn is_s3_store(url: &Uri) -> bool {
    url.scheme_str().is_some_and(|scheme| scheme.eq_ignore_ascii_case("s3")) && url.query().is_none()
}

pub fn is_encrypted(url: &Uri) -> bool {
    url.scheme_str() == Some("https")
}

/// `user:password`, or the user alone.
pub fn userinfo(url: &Uri) -> Option<&str> {
    Some(url.authority()?.as_str().rsplit_once('@')?.0)
}

/// The scheme, host and port.
pub fn origin(url: &Uri) -> String {
    let port = url.port_u16().map(|port| format!(":{port}")).unwrap_or_default();
    format!("{}://{}{port}", url.scheme_str().unwrap_or_default(), url.host().unwrap_or_default())
}

/// The host in lower case, without the brackets of an IPv6 address or the dot that may end a name.
pub fn host(url: &Uri) -> String {
    let host = url.host().unwrap_or_default().trim_matches(['[', ']']);
    host.strip_suffix('.').unwrap_or(host).to_ascii_lowercase()
}

pub fn is_loopback(url: &Uri) -> bool {
    let host = host(url);
    host.parse().map_or(host == "localhost", |address: IpAddr| address.to_canonical().is_loopback())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_part_of_a_password_is_taken_for_the_origin() {
        let origin = |text| parse(text).as_ref().map(origin);
        assert_eq!(origin("HTTPS://me:p%40ss@[::1]:8/a").unwrap(), "https://[::1]:8");
        assert_eq!(origin("http://me:p@ss@cache/").unwrap(), "http://cache");
        for text in [
            "me:pass@cache",
            "http://me:pass",
            "http://me:12/34@cache",
            "http://me:12?34@cache",
            "http://me:12#34@cache",
            "http://me:p@ss/word@cache",
            "http://me:pass@",
            "http://cache:99999",
        ] {
            assert_eq!(origin(text), None, "{text}");
        }
    }
}
