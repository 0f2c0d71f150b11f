//! Stores and proxies for the tests of the shared store. All listen on loopback.

use std::{
    io::{self, BufRead, BufReader, Read, Write},
    net::{Ipv4Addr, Shutdown, TcpListener, TcpStream},
    process::Child,
    sync::{Arc, Mutex},
    thread,
};

use crate::{
    project::{Counts, Project, wait_until},
    support,
};

pub const TOKEN: &str = "s3cret-t0ken";

pub struct Nginx(Child);

impl Drop for Nginx {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// Starts a WebDAV server that wants `TOKEN`, and points the project at it. Its certificate is `cert.pem`.
pub fn nginx(project: &mut Project, scheme: &str) -> Option<Nginx> {
    support::tool("nginx")?;
    if scheme == "https" {
        support::tool("openssl")?;
        support::make_certificate(project);
    }
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let tls =
        if scheme == "https" { " ssl; ssl_certificate cert.pem; ssl_certificate_key key.pem" } else { "" };
    let temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
        .map(|kind| format!("{kind}_temp_path spool;"))
        .concat();
    let config = format!(
        r#"daemon off; master_process off; pid nginx.pid; events {{}}
        http {{ access_log off; {temporary}
          server {{ listen 127.0.0.1:{port}{tls}; root served; client_max_body_size 1m;
            location /rocwrap/ {{
              if ($http_authorization != "Bearer {TOKEN}") {{ return 401; }}
              dav_methods PUT; create_full_put_path on;
        }} }} }}"#
    );
    project.write("nginx.conf", config);
    let server =
        Nginx(project.start(&format!("nginx -p {} -c nginx.conf -e nginx.log", project.root().display())));
    // It writes the file once the port is its own.
    wait_until("nginx listens", || project.path("nginx.pid").exists());
    project.set("ROCWRAP_CACHE_REMOTE_URL", format!("{scheme}://127.0.0.1:{port}/rocwrap/"));
    project.set("ROCWRAP_CACHE_REMOTE_TOKEN", TOKEN);
    Some(server)
}

/// Compiles, requires the object that the compiler gives by itself, and returns stderr.
#[track_caller]
pub fn compile(project: &Project, flags: &str) -> (String, Counts) {
    let expected = project.uncached(flags).1.unwrap();
    std::fs::remove_file(project.path("k.o")).unwrap();
    let stderr = project.run(&project.line(flags)).ok().stderr;
    assert!(project.read("k.o") == expected && !stderr.contains(TOKEN), "{stderr}");
    (stderr, project.counts())
}

/// Like `compile`, for a compile that has to print exactly one line, with each of these parts.
#[track_caller]
pub fn says_once(project: &Project, flags: &str, parts: &[&str]) -> Counts {
    let (stderr, counts) = compile(project, flags);
    let is_one_line = stderr.starts_with("rocwrap: ") && stderr.lines().count() == 1;
    assert!(is_one_line && parts.iter().all(|part| stderr.contains(part)), "{parts:?} in {stderr:?}");
    counts
}

/// A server that keeps the text that each connection has sent it.
pub struct Server {
    pub port: u16,
    received: Arc<Mutex<Vec<Vec<u8>>>>,
}

/// The reading side of a connection.
struct Recorder {
    stream: TcpStream,
    received: Arc<Mutex<Vec<Vec<u8>>>>,
    index: usize,
}

impl Read for Recorder {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.stream.read(buffer)?;
        self.received.lock().unwrap()[self.index].extend(&buffer[..length]);
        Ok(length)
    }
}

type Incoming = BufReader<Recorder>;

impl Server {
    fn start(handle: impl Fn(Incoming, TcpStream) -> io::Result<()> + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { port: listener.local_addr().unwrap().port(), received: Arc::default() };
        let (received, handle) = (server.received.clone(), Arc::new(handle));
        thread::spawn(move || {
            for (index, stream) in listener.incoming().flatten().enumerate() {
                received.lock().unwrap().push(Vec::new());
                let recorder =
                    Recorder { stream: stream.try_clone().unwrap(), received: received.clone(), index };
                let handle = handle.clone();
                thread::spawn(move || handle(BufReader::new(recorder), stream));
            }
        });
        server
    }

    /// Sends what `answer` makes of a request's head, and hangs up.
    pub fn answering(answer: impl Fn(&str) -> String + Send + Sync + 'static) -> Self {
        Self::start(move |mut incoming, mut stream| {
            let head = head(&mut incoming)?;
            let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
            io::copy(&mut incoming.take(length.unwrap_or(0)), &mut io::sink())?;
            stream.write_all(answer(&head).as_bytes())
        })
    }

    pub fn with_status(code: u16) -> Self {
        Self::answering(move |_| status(code))
    }

    /// A proxy that speaks both CONNECT and SOCKS5, and connects only to ports on loopback.
    pub fn tunnel() -> Self {
        Self::start(|mut incoming, mut client| {
            let port = if incoming.fill_buf()?.starts_with(&[5]) {
                let (mut greeting, mut request) = ([0; 3], [0; 10]);
                incoming.read_exact(&mut greeting)?;
                client.write_all(&[5, 0])?;
                incoming.read_exact(&mut request)?;
                client.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0])?;
                u16::from_be_bytes([request[8], request[9]])
            } else {
                let port = head(&mut incoming)?.split([' ', ':']).nth(2).unwrap().parse().unwrap();
                client.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
                port
            };
            let store = TcpStream::connect((Ipv4Addr::LOCALHOST, port))?;
            let mut answers = store.try_clone()?;
            thread::spawn(move || io::copy(&mut answers, &mut client));
            _ = io::copy(&mut incoming, &mut &store);
            store.shutdown(Shutdown::Both)
        })
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    pub fn connections(&self) -> usize {
        self.received.lock().unwrap().len()
    }

    pub fn received(&self) -> String {
        String::from_utf8_lossy(&self.received.lock().unwrap().concat()).into()
    }
}

pub fn status(code: u16) -> String {
    format!("HTTP/1.1 {code} Whatever\r\nContent-Length: 0\r\nConnection: close\r\n\r\n")
}

/// Fails at once for what is not HTTP, such as a TLS handshake.
fn head(incoming: &mut Incoming) -> io::Result<String> {
    if !incoming.fill_buf()?.first().is_some_and(u8::is_ascii_uppercase) {
        return Err(io::ErrorKind::InvalidData.into());
    }
    let mut head = String::new();
    while incoming.read_line(&mut head)? > "\r\n".len() {}
    Ok(head)
}
