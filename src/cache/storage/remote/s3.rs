//! A bucket of S3, or of a service with the same interface, as AWS's usual variables describe it.

use std::{ffi::OsStr, time::Duration};

use rusty_s3::{Bucket, Credentials, S3Action, UrlStyle};
use ureq::http::Uri;

use super::fault::Fault;
use crate::{server::url, sys::host::Host};

const ENDPOINT: [&str; 2] = ["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"];
const REGION: [&str; 2] = ["AWS_REGION", "AWS_DEFAULT_REGION"];
const KEY_AND_SECRET: [&str; 2] = ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"];
const SESSION_TOKEN: &str = "AWS_SESSION_TOKEN";
/// A signature is checked when its request starts, so this only has to cover the difference between two clocks.
const VALID_FOR: Duration = Duration::from_secs(15 * 60);

pub struct S3 {
    bucket: Bucket,
    /// The prefix is empty, or ends with a slash.
    prefix: String,
    /// Without credentials, requests are anonymous.
    credentials: Option<Credentials>,
}

pub fn variables() -> impl Iterator<Item = &'static str> {
    [ENDPOINT, REGION, KEY_AND_SECRET].into_iter().flatten().chain([SESSION_TOKEN])
}

impl S3 {
    /// `store` is `s3://BUCKET/PREFIX`.
    pub fn new(store: &Uri, host: &Host) -> Result<Self, Fault> {
        let text = |name: &str| {
            host.var(name).and_then(OsStr::to_str).map(str::trim).filter(|text| !text.is_empty())
        };
        let name = store.authority().filter(|name| name.as_str() == name.host()).ok_or(Fault::BadUrl)?.host();
        let region = REGION.into_iter().find_map(text).unwrap_or("us-east-1");
        if !region.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-') {
            return Err(Fault::BadAwsVariable("AWS_REGION"));
        }
        let (endpoint, style) = match ENDPOINT.into_iter().find_map(text) {
            Some(endpoint) => (endpoint.to_owned(), UrlStyle::Path),
            // Amazon's certificate does not cover a name with a dot in it.
            None if name.contains('.') => (amazons_endpoint(region), UrlStyle::Path),
            None => (amazons_endpoint(region), UrlStyle::VirtualHost),
        };
        let is_plain = url::parse(&endpoint)
            .is_some_and(|url| url::is_http_store(&url) && url::userinfo(&url).is_none());
        let endpoint = format!("{}/", endpoint.trim_end_matches('/')).parse().ok().filter(|_| is_plain);
        let bucket = endpoint
            .and_then(|endpoint| Bucket::new(endpoint, style, name.to_owned(), region.to_owned()).ok());
        let credentials = match (KEY_AND_SECRET.map(text), text(SESSION_TOKEN)) {
            ([Some(key), Some(secret)], Some(token)) => Some(Credentials::new_with_token(key, secret, token)),
            ([Some(key), Some(secret)], None) => Some(Credentials::new(key, secret)),
            ([None, None], _) => None,
            ([key, _], _) => return Err(Fault::BadAwsVariable(KEY_AND_SECRET[usize::from(key.is_some())])),
        };
        let folders = store.path().split('/').filter(|folder| !folder.is_empty());
        Ok(Self {
            bucket: bucket.ok_or(Fault::BadAwsVariable("AWS_ENDPOINT_URL"))?,
            prefix: folders.map(|folder| format!("{folder}/")).collect(),
            credentials,
        })
    }

    /// The server that requests go to.
    pub fn server(&self) -> Result<Uri, Fault> {
        url::parse(self.bucket.base_url().as_str()).ok_or(Fault::BadUrl)
    }

    /// Whether a request shows more than a signature that fits that request alone.
    pub fn sends_token(&self) -> bool {
        self.credentials.as_ref().is_some_and(|credentials| credentials.token().is_some())
    }

    /// A URL that allows one kind of request for one entry.
    pub fn signed_url(&self, name: &str, is_upload: bool) -> String {
        let (object, credentials) = (format!("{}{name}", self.prefix), self.credentials.as_ref());
        let url = match is_upload {
            true => self.bucket.put_object(credentials, &object).sign(VALID_FOR),
            false => self.bucket.get_object(credentials, &object).sign(VALID_FOR),
        };
        url.into()
    }
}

fn amazons_endpoint(region: &str) -> String {
    format!("https://s3.{region}.amazonaws.com{}", if region.starts_with("cn-") { ".cn" } else { "" })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn url_of(store: &str, variables: &[(&str, &str)]) -> Result<String, Fault> {
        let host = Host {
            env: variables.iter().map(|(name, value)| (name.into(), value.into())).collect(),
            ..Host::default()
        };
        Ok(S3::new(&store.parse().unwrap(), &host)?.signed_url("KEY", false))
    }

    #[test]
    fn the_variables_choose_the_server() {
        let region = [("AWS_REGION", "eu-north-1")];
        assert_eq!(
            url_of("s3://ci/a//b/", &region).unwrap(),
            "https://ci.s3.eu-north-1.amazonaws.com/a/b/KEY"
        );
        assert_eq!(url_of("s3://c.i", &[]).unwrap(), "https://s3.us-east-1.amazonaws.com/c.i/KEY");
        let endpoint = [("AWS_ENDPOINT_URL", "http://localhost:9000/s3")];
        assert_eq!(url_of("s3://ci/a", &endpoint).unwrap(), "http://localhost:9000/s3/ci/a/KEY");
    }

    #[test]
    fn a_bad_setting_is_named() {
        assert_eq!(url_of("s3://key:secret@ci", &[]), Err(Fault::BadUrl));
        for (name, value, blamed) in [
            ("AWS_REGION", "example.com/", "AWS_REGION"),
            ("AWS_ENDPOINT_URL", "localhost:9000", "AWS_ENDPOINT_URL"),
            ("AWS_ACCESS_KEY_ID", "key", "AWS_SECRET_ACCESS_KEY"),
        ] {
            assert_eq!(url_of("s3://ci", &[(name, value)]), Err(Fault::BadAwsVariable(blamed)));
        }
    }
}
