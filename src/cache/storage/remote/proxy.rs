//! Chooses the proxy for a URL by curl's rules. The HTTP client's own choice ignores the URL's scheme.

use std::net::IpAddr;

use ipnet::IpNet;
use ureq::{Proxy, http::Uri};

use super::fault::Fault;
use crate::{server::url, sys::host::Host};

/// A CGI program gets `HTTP_PROXY` from a request's header, so only the lower-case name counts.
const FOR_HTTP: &[&str] = &["http_proxy", "all_proxy", "ALL_PROXY"];
const FOR_HTTPS: &[&str] = &["https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"];
const EXCEPTIONS: &[&str] = &["no_proxy", "NO_PROXY"];
/// curl's port for a proxy that names none, unless it is reached over TLS.
const DEFAULT_PORT: u16 = 1080;

/// All the variables that bear on the choice.
pub fn variables() -> impl Iterator<Item = &'static &'static str> {
    FOR_HTTP.iter().chain(FOR_HTTPS).chain(EXCEPTIONS)
}

/// The proxy and the variable that names it. A proxy that cannot be used is a fault, never a direct connection.
pub fn choose(store: &Uri, host: &Host) -> Result<Option<(&'static str, Proxy)>, Fault> {
    let first_set = |names: &[&'static str]| names.iter().find_map(|name| Some((*name, host.var(name)?)));
    if first_set(EXCEPTIONS).is_some_and(|(_, list)| is_exempt(&url::host(store), &list.to_string_lossy())) {
        return Ok(None);
    }
    first_set(if url::is_encrypted(store) { FOR_HTTPS } else { FOR_HTTP })
        .map(|(name, value)| Ok((name, value.to_str().and_then(parse).ok_or(Fault::BadProxy(name))?)))
        .transpose()
}

fn parse(text: &str) -> Option<Proxy> {
    let url = if text.contains("://") { url::parse(text) } else { url::parse(&format!("http://{text}")) }?;
    let scheme = url.scheme_str()?.to_ascii_lowercase();
    // The HTTP client would take this name for SOCKS5.
    let scheme = if scheme == "socks" { "socks4" } else { &scheme };
    let port = url.port_u16().unwrap_or(if url::is_encrypted(&url) { 443 } else { DEFAULT_PORT });
    let userinfo = url::userinfo(&url).map(|userinfo| format!("{userinfo}@")).unwrap_or_default();
    Proxy::new(&format!("{scheme}://{userinfo}{}:{port}", url.host()?)).ok()
}

/// Whether `no_proxy` covers the host. Names are never resolved, so a name matches no address.
fn is_exempt(host: &str, list: &str) -> bool {
    let covers = |pattern: &str| match host.parse() {
        Ok(address) => covers_address(pattern, address),
        Err(_) => covers_name(pattern, host),
    };
    list == "*" || list.split([',', ' ', '\t']).any(covers)
}

fn covers_address(pattern: &str, address: IpAddr) -> bool {
    match pattern.parse::<IpNet>() {
        // To curl, a prefix length of zero is the same as none.
        Ok(network) if network.prefix_len() == 0 => network.addr() == address,
        Ok(network) => network.contains(&address),
        Err(_) => pattern.parse() == Ok(address),
    }
}

fn covers_name(pattern: &str, name: &str) -> bool {
    let domain = pattern.strip_suffix('.').unwrap_or(pattern);
    let domain = domain.strip_prefix('.').unwrap_or(domain).to_ascii_lowercase();
    !domain.is_empty()
        && name.strip_suffix(&domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_proxy_covers_domains_addresses_and_networks() {
        for (store, list, expected) in [
            ("cache.example.com", "example.com", true),
            ("cache.example.com", ".example.com", true),
            ("example.com", ".example.com", true),
            ("Cache.Example.com.", "a, EXAMPLE.com.,,b", true),
            ("notexample.com", "example.com", false),
            ("example.com", "cache.example.com", false),
            ("cache.example.com", "*.example.com", false),
            ("cache.example.com", ".,", false),
            ("example.com:8080", "example.com:8080", false),
            ("10.1.2.3", "2.3", false),
            ("10.1.2.3", "10.1.0.9/22", true),
            ("10.1.4.3", "10.1.0.0/22", false),
            ("[::1]", "0:0::1", true),
            ("[::1]", "[::1]", false),
            ("[fd00::5]:8080", "fc00::/7", true),
            ("[fe00::5]", "fc00::/7", false),
        ] {
            let host = url::host(&url::parse(&format!("http://{store}")).unwrap());
            assert_eq!(is_exempt(&host, list), expected, "{store} in {list}");
        }
    }

    #[test]
    fn a_proxy_gets_curls_default_scheme_and_port() {
        let read = |text| parse(text).map(|proxy| format!("{} {}", proxy.protocol(), proxy.port()));
        assert_eq!(read("proxy").unwrap(), "HTTP 1080");
        assert_eq!(read("me:pass@proxy:3128/").unwrap(), "HTTP 3128");
        assert_eq!(read("https://proxy").unwrap(), "HTTPS 443");
        assert_eq!(read("SOCKS://[::1]").unwrap(), "SOCKS4 1080");
        assert_eq!(read("ftp://proxy"), None);
    }
}
