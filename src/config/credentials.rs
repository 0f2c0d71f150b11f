//! Keeps the remote store's password and token from being shown or pinned, and from reaching any server but the
//! one that they were set for.

use serde_json::Value;

use super::{Setting, Settings};

const URL: &str = "cache.remote_url";
const TOKEN: &str = "cache.remote_token";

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

/// Returns the scheme, host and port of the store, if one is set.
fn server(settings: &Settings) -> Option<String> {
    let (scheme, rest) = around_user(settings.get(URL)?.value.as_str()?);
    Some([scheme, rest.split('/').next()?].concat().to_ascii_lowercase())
}

/// Whether the settings hold a token, or a URL with a user or password.
pub fn are_in(settings: &Settings) -> bool {
    settings.contains_key(TOKEN)
        || settings.get(URL).is_some_and(|url| replace_user(&url.value, "") != url.value)
}

/// Overrides `settings` with `later`. If `later` names a store on another server, the earlier token is dropped.
pub fn overlay(settings: &mut Settings, later: Settings) {
    if server(settings).zip(server(&later)).is_some_and(|(earlier, later)| earlier != later) {
        settings.remove(TOKEN);
    }
    settings.extend(later);
}

/// Adds to pinned settings the credentials in `live`, the user's present settings, unless those name another
/// server.
pub fn restore(pinned: &mut Settings, mut live: Settings) {
    if server(&live).is_some_and(|live| Some(live) != server(pinned)) {
        return;
    }
    if let Some(token) = live.remove(TOKEN) {
        pinned.entry(TOKEN.into()).or_insert(token);
    }
    let user = live.get(URL).and_then(|url| {
        let url = url.value.as_str()?;
        let (scheme, rest) = around_user(url);
        url.strip_prefix(scheme)?.strip_suffix(rest)
    });
    if let (Some(user), Some(Setting { value: Value::String(url), .. })) = (user, pinned.get_mut(URL))
        && !url.contains('@')
    {
        url.insert_str(around_user(url).0.len(), user);
    }
}
