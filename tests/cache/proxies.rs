//! Which proxy a request to the store goes through, and what that proxy gets to see.

use crate::{
    need,
    project::Project,
    servers::{Server, TOKEN, nginx, says_once},
    support,
};

/// The store's URL without its port, the variables, and who is asked. `$A` and `$B` are two proxies.
const ROUTES: &[(&str, &str, &str)] = &[
    ("http://127.0.0.1", "http_proxy=http://$A", "A"),
    ("http://127.0.0.1", "http_proxy=$A", "A"),
    ("http://127.0.0.1", "HTTP_PROXY=$A https_proxy=$B HTTPS_PROXY=$B", "store"),
    ("http://127.0.0.1", "http_proxy=$A all_proxy=$B", "A"),
    ("http://127.0.0.1", "http_proxy= all_proxy=$B ALL_PROXY=$A", "B"),
    ("http://127.0.0.1", "ALL_PROXY=$A", "A"),
    ("https://127.0.0.1", "http_proxy=$A", "store"),
    ("https://127.0.0.1", "https_proxy=$A HTTPS_PROXY=$B", "A"),
    ("https://127.0.0.1", "https_proxy= HTTPS_PROXY=$B all_proxy=$A", "B"),
    ("https://127.0.0.1", "all_proxy=$A", "A"),
    ("http://127.0.0.1", "http_proxy=$A no_proxy=*", "store"),
    ("http://127.0.0.1", "http_proxy=$A no_proxy=other,*", "A"),
    ("http://127.0.0.1", "http_proxy=$A no_proxy=other NO_PROXY=*", "A"),
    ("http://127.0.0.1", "http_proxy=$A no_proxy= NO_PROXY=127.0.0.1", "store"),
    ("http://127.0.0.1", "http_proxy=$A 'no_proxy=other , 127.0.0.0/8'", "store"),
    ("http://127.0.0.1", "http_proxy=$A no_proxy=127.0.1.0/24,0.0.0.0/0,127.0.0.1/33,0.0.1,localhost", "A"),
    ("http://localhost", "http_proxy=$A no_proxy=.LocalHost.", "store"),
    ("http://localhost", "http_proxy=$A no_proxy=host,local*,127.0.0.1", "A"),
    ("http://localhost", "http_proxy=ftp://$A no_proxy=localhost", "store"),
    ("http://127.0.0.1", "http_proxy=ftp://$A all_proxy=$B", "nobody"),
    ("http://127.0.0.1", "'http_proxy=not a proxy'", "nobody"),
];

#[test]
fn a_request_goes_where_curl_sends_it() {
    let project = need!(Project::on_one_system());
    need!(support::tool("curl"));
    for (number, (store, variables, expected)) in ROUTES.iter().enumerate() {
        for client in [project.line(&format!("-DN={number}")), "curl -q -s $URL".to_owned()] {
            let servers = ["store", "A", "B"].map(|name| (name, Server::with_status(404)));
            let [port, a, b] = servers.each_ref().map(|(_, server)| server.port);
            let line = format!("env ROCWRAP_CACHE_REMOTE_URL=$URL {variables} {client}")
                .replace("$URL", &format!("{store}:{port}"))
                .replace("$A", &format!("127.0.0.1:{a}"))
                .replace("$B", &format!("127.0.0.1:{b}"));
            project.run(&line);
            let asked = servers.iter().filter(|(_, server)| server.connections() > 0).map(|(name, _)| *name);
            let asked: Vec<_> = asked.collect();
            assert_eq!(if asked.is_empty() { vec!["nobody"] } else { asked }, [*expected], "{line}");
        }
    }
}

#[test]
fn credentials_for_a_plain_store_never_go_to_a_proxy() {
    for (variable, scheme, userinfo, token) in [
        ("http_proxy", "http", "", TOKEN),
        ("http_proxy", "https", "", TOKEN),
        ("all_proxy", "socks5", "", TOKEN),
        ("http_proxy", "http", &format!("me:{TOKEN}@"), ""),
    ] {
        let mut project = need!(Project::on_one_system());
        let (store, proxy) = (Server::with_status(404), Server::with_status(404));
        project.set("ROCWRAP_CACHE_REMOTE_URL", format!("http://{userinfo}127.0.0.1:{}", store.port));
        project.set("ROCWRAP_CACHE_REMOTE_TOKEN", token);
        project.set(variable, format!("{scheme}://127.0.0.1:{}", proxy.port));
        says_once(&project, "", &[variable, "use https", "no_proxy"]);
        project.check("-DONE");
        assert_eq!([store.connections(), proxy.connections()], [0, 0]);
        project.set("no_proxy", "127.0.0.1");
        project.check("-DTWO");
        assert!(store.received().contains("authorization: ") && proxy.connections() == 0);
    }
}

#[test]
fn https_is_tunnelled_and_each_party_gets_only_its_own_credentials() {
    // The first is "me:p@ss".
    for (prefix, greeting) in
        [("http://me:p%40ss@", "Basic bWU6cEBzcw==\r\n"), ("socks5h://", "\x05\x01\x00")]
    {
        let mut project = need!(Project::on_one_system());
        let _store = need!(nginx(&mut project, "https"));
        let (proxy, certificate) = (Server::tunnel(), project.path("cert.pem"));
        project.set("SSL_CERT_FILE", certificate).set("ROCWRAP_CACHE_REMOTE_WRITE", "true");
        project.set("https_proxy", format!("{prefix}127.0.0.1:{}", proxy.port));
        assert!(project.check("").of("remote.uploaded") > 0);
        std::fs::remove_dir_all(project.path("cache")).unwrap();
        project.check("").are("command.assembled");
        assert!(proxy.connections() <= 3, "a compile keeps to one connection, and one more while it uploads");
        assert!(proxy.received().contains(greeting) && !proxy.received().contains(TOKEN));
    }
}

#[test]
fn a_proxy_that_cannot_be_used_is_reported_without_its_password_and_never_bypassed() {
    for (store_scheme, proxy_scheme, cause) in [
        ("http", "gopher", "all_proxy is not a usable one"),
        ("http", "http", "through the proxy in all_proxy"),
        ("https", "http", "through the proxy in all_proxy"),
        ("http", "socks5", "through the proxy in all_proxy"),
    ] {
        let mut project = need!(Project::on_one_system());
        let (store, proxy, log) = (Server::with_status(404), Server::with_status(407), project.path("log"));
        project.set("ROCWRAP_CACHE_REMOTE_URL", format!("{store_scheme}://127.0.0.1:{}", store.port));
        project.set("all_proxy", format!("{proxy_scheme}://me:{TOKEN}@127.0.0.1:{}", proxy.port));
        project.set("ROCWRAP_LOG", log);
        says_once(&project, "", &[cause, "no_proxy"]);
        project.check("-DOTHER");
        assert!(store.connections() == 0 && !project.text("log").contains(TOKEN));
    }
}
