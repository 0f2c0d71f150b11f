//! Whole builds with HIP's real headers, a worker that has nothing, and a server behind TLS.

use std::net::TcpListener;

use crate::{
    need,
    server::{Cluster, HERE_ALONE},
    support::{
        self, PROGRAM,
        project::{Project, wait_until},
    },
};

#[test]
fn a_cmake_project_and_a_makefile_give_the_same_bytes() {
    need!(support::on_systems(&["rocm7"]));
    let cluster = need!(Cluster::around(need!(Project::new()), 4));
    cluster.write("app.cpp", PROGRAM);
    cluster.write("Makefile", "app: app.o\n\thipcc $< -o $@\napp.o: app.cpp\n\thipcc -MD -O2 -g -c $<\n");
    assert_eq!(cluster.compare("rocwrap run -- make -s -j4", &["app", "app.o", "app.d"]), "");
    assert_eq!(cluster.remote_jobs().len(), 2);

    cluster.write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.21)\nproject(app HIP)\nadd_executable(app app.cpp)
         set_source_files_properties(app.cpp PROPERTIES LANGUAGE HIP)\n",
    );
    cluster.write("trace", "");
    cluster.ok("cmake -G Ninja -B build -DCMAKE_HIP_COMPILER=rocwrap");
    assert!(!cluster.jobs().is_empty() && cluster.remote_jobs().is_empty(), "probes stay here");
    assert_eq!(cluster.compare("cmake --build build --clean-first", &["build/app"]), "");
    assert_eq!(cluster.remote_jobs().len(), 2);
    let report = cluster.ok("rocwrap report trace");
    assert!(report.contains("this machine") && report.contains(": 2 jobs"), "{report}");
}

#[test]
fn a_worker_with_no_compiler_and_an_older_c_library_passes_doctors_check() {
    need!(support::on_system("sid"));
    let (project, tree) = (need!(Project::new()), support::data_dir().join("worker").display().to_string());
    let script = format!(
        "for dir in /dev /proc /tmp; do mount --rbind $dir {tree}$dir; done; exec chroot {tree} /opt/buildbox-casd \"$@\""
    );
    let line = format!("unshare --mount sh -ec '{script}' - --buildbox-run=/opt/buildbox-run-hosttools");
    let mut cluster = Cluster::started_by(project, &line);
    // Only the worker has this file, and a pass must not see it.
    cluster.source("#if __has_include(</opt/buildbox-casd>)\n#error\n#endif\n");
    assert_eq!(cluster.check("-g"), 2);
    let report = cluster.run("rocwrap doctor").stdout;
    assert!(report.contains("[cluster-works]"), "{report}");
    cluster.server.kill().and(cluster.server.wait()).unwrap();
    let report = cluster.run("rocwrap doctor").code(1).stdout;
    assert!(report.contains("[cluster-failed]") && report.contains("is unreachable"), "{report}");
}

#[test]
fn tls_and_a_token_guard_a_server() {
    const TOKEN: &str = "s3cret-t0ken";
    let mut cluster = need!(Cluster::on_one_system());
    support::make_certificate(&cluster);
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let page = include_str!("../../docs/cluster.md");
    let server = page.split("```nginx\n").nth(1).unwrap().split("```").next().unwrap();
    let server = server
        .replace("listen 8443", &format!("listen 127.0.0.1:{port}"))
        .replace("/etc/nginx/", "")
        .replace("A-LONG-RANDOM-TOKEN", TOKEN)
        .replace("/run/buildbox/socket", cluster.path("socket").to_str().unwrap());
    let temporary =
        ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(|kind| format!("{kind}_temp_path spool;"));
    let start = "daemon off; master_process off; pid nginx.pid; events {} http { access_log off;";
    cluster.write("nginx.conf", format!("{start} {} {server} }}", temporary.concat()));
    let mut nginx =
        cluster.start(&format!("nginx -p {} -c nginx.conf -e nginx.log", cluster.root().display()));
    wait_until("nginx listens", || cluster.path("nginx.pid").exists());

    cluster
        .set("ROCWRAP_CLUSTER_URL", format!("grpcs://127.0.0.1:{port}"))
        .set("ROCWRAP_CLUSTER_TOKEN", TOKEN);
    let said = |cluster: &Cluster| cluster.compare(&cluster.line(""), &["k.o"]);
    assert!(said(&cluster).contains("has a certificate that is not trusted"));
    let certificate = cluster.path("cert.pem");
    let log = cluster.path("log");
    cluster.set("SSL_CERT_FILE", certificate).set("ROCWRAP_LOG", log);
    assert_eq!(cluster.check(""), 2);
    assert!(cluster.text("log").lines().all(|line| !line.contains(TOKEN) && !line.contains(" h2::")));
    cluster.set("ROCWRAP_CLUSTER_TOKEN", "wrong-t0ken");
    let refusal = said(&cluster);
    assert!(refusal.contains("check cluster.token") && !refusal.contains("t0ken"), "{refusal}");
    nginx.kill().and(nginx.wait()).unwrap();

    cluster.ok(&format!(
        "env {HERE_ALONE} ROCWRAP_CLUSTER_URL=grpcs://127.0.0.1 rocwrap generate cmake --out made"
    ));
    assert!(
        !cluster.text("made/libexec/rocwrap.pin.json").contains("t0ken")
            && !cluster.ok("rocwrap config").contains("t0ken")
    );
}
