//! Keeps the passwords and tokens of the remote store and the cluster from being shown or pinned, and from reaching
//! any server but the one that they were set for.

use serde_json::Value;

use super::{Setting, Settings};

/// The keys of one server.
struct Service {
    url: &'static str,
    token: &'static str,
}

const SERVICES: [Service; 2] = [
    Service { url: "cache.remote_url", token: "cache.remote_token" },
    Service { url: "cluster.url", token: "cluster.token" },
];

/// Splits a URL into its scheme, with `://`, and what follows `user:password@`. The credentials end at the last
/// `@`, since people paste passwords that hold `@` or `/` without encoding them.
fn around_user(url: &str) -> (&str, &str) {
    let scheme = url.find("://").filter(|&end| url[..end].bytes().all(|byte| byte.is_ascii_alphanumeric()));
    let (scheme, rest) = url.split_at(scheme.map_or(0, |end| end + 3));
    (scheme, rest.rsplit('@').next().unwrap_or(rest))
}

/// Puts `replacement` in the place of the URL's `user:password@`, if it has one.
pub fn replace_user(url: &Value, replacement: &str) -> Value {
    let Some(text) = url.as_str().filter(|text| text.contains('@')) else { return url.clone() };
    let (scheme, rest) = around_user(text);
    [scheme, replacement, rest].concat().into()
}

/// Returns the URL without its `user:password@`. If that part holds a `/`, the `@` might belong to the path, so
/// the host is in doubt and nothing is pinned.
pub fn url_to_pin(url: &Value) -> Option<Value> {
    let text = url.as_str()?;
    let (scheme, rest) = around_user(text);
    (!text[scheme.len()..text.len() - rest.len()].contains('/')).then(|| replace_user(url, ""))
}

pub fn name_a_server(settings: &Settings) -> bool {
    SERVICES.iter().any(|service| settings.contains_key(service.url))
}

/// Whether the settings hold a token, or a URL with a user or password.
pub fn are_in(settings: &Settings) -> bool {
    SERVICES.iter().any(|Service { url, token }| {
        settings.contains_key(*token)
            || settings.get(*url).is_some_and(|url| replace_user(&url.value, "") != url.value)
    })
}

/// Overrides `settings` with `later`. Where `later` names another server, the earlier token is dropped.
pub fn overlay(settings: &mut Settings, later: Settings) {
    for service in SERVICES {
        if service
            .server(settings)
            .zip(service.server(&later))
            .is_some_and(|(earlier, later)| earlier != later)
        {
            settings.remove(service.token);
        }
    }
    settings.extend(later);
}

/// Adds to pinned settings the credentials in `live`, the user's present settings, unless those name another
/// server.
pub fn restore(pinned: &mut Settings, mut live: Settings) {
    SERVICES.iter().for_each(|service| service.restore(pinned, &mut live));
}

impl Service {
    /// Returns the scheme, host and port, or the whole address of a socket.
    fn server(&self, settings: &Settings) -> Option<String> {
        let url = settings.get(self.url)?.value.as_str()?;
        let (scheme, rest) = around_user(url);
        let host = [scheme, rest.split('/').next()?].concat().to_ascii_lowercase();
        Some(if host.starts_with("unix:") { url.to_owned() } else { host })
    }

    fn restore(&self, pinned: &mut Settings, live: &mut Settings) {
        if self.server(live).is_some_and(|live| Some(live) != self.server(pinned)) {
            return;
        }
        if let Some(token) = live.remove(self.token) {
            pinned.entry(self.token.into()).or_insert(token);
        }
        let user = live.get(self.url).and_then(|url| {
            let url = url.value.as_str()?;
            let (scheme, rest) = around_user(url);
            url.strip_prefix(scheme)?.strip_suffix(rest)
        });
        if let (Some(user), Some(Setting { value: Value::String(url), .. })) =
            (user, pinned.get_mut(self.url))
            && !url.contains('@')
        {
            url.insert_str(around_user(url).0.len(), user);
        }
    }
}
