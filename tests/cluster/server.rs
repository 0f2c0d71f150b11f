//! A project with a server of its own.

use std::{
    ops::{Deref, DerefMut},
    process::Child,
};

use serde_json::Value;

use crate::support::{
    self,
    project::{Project, wait_until},
};

pub struct Cluster {
    pub server: Child,
    project: Project,
}

impl Cluster {
    /// For a test that does not depend on the compiler's release.
    pub fn on_one_system() -> Option<Self> {
        support::on_system("sid")?;
        Self::around(Project::new()?, 4)
    }

    pub fn for_each_driver() -> Vec<Self> {
        let projects = support::on_recent_system().map(|()| Project::for_each_driver());
        projects.into_iter().flatten().filter_map(|project| Self::around(project, 4)).collect()
    }

    pub fn around(project: Project, workers: u32) -> Option<Self> {
        support::tool("buildbox-casd")?;
        let line = format!("buildbox-casd --buildbox-run=/usr/bin/buildbox-run-hosttools --jobs={workers}");
        Some(Self::started_by(project, &line))
    }

    /// The project has no cache and a trace, and leaves every job to the cluster.
    pub fn started_by(mut project: Project, line: &str) -> Self {
        let [socket, store, trace] =
            ["socket", "store", "trace"].map(|name| project.path(name).display().to_string());
        // By default it stages files through FUSE, whose mounts would outlive a killed server.
        project.set("BUILDBOX_STAGER", "copy-or-link");
        let server = project.start(&format!("{line} --log-level=error --bind=unix:{socket} {store}"));
        wait_until("the server listens", || project.path("socket").exists());
        project.set("ROCWRAP_CLUSTER_URL", format!("unix:{socket}")).set("ROCWRAP_CLUSTER_LOCAL_JOBS", "0");
        project.set("ROCWRAP_TRACE", trace).unset("ROCWRAP_CACHE_DIR");
        Self { server, project }
    }

    /// Runs a line without the cluster and then with it, and requires the same status and outputs. Returns what rocwrap
    /// has said beside the diagnostics.
    #[track_caller]
    pub fn compare(&self, line: &str, outputs: &[&str]) -> String {
        let [(expected, files), (outcome, cluster_files)] = [HERE_ALONE, ""].map(|settings| {
            self.write("trace", "");
            outputs.iter().for_each(|name| _ = std::fs::remove_file(self.path(name)));
            let outcome = self.run(&format!("env {settings} {line}"));
            (outcome, outputs.iter().map(|name| std::fs::read(self.path(name)).ok()).collect::<Vec<_>>())
        });
        let (own, diagnostics): (Vec<_>, Vec<_>) =
            outcome.stderr.lines().partition(|it| it.starts_with("rocwrap: "));
        assert_eq!(
            (outcome.status, diagnostics),
            (expected.status, expected.stderr.lines().collect()),
            "{line}"
        );
        assert!(files == cluster_files, "the outputs of `{line}` differ");
        assert!(!expected.status.success() || files.iter().all(Option::is_some), "`{line}` lacks an output");
        own.join("\n")
    }

    /// `compare` for `k.hip`, which has to compile with no word from rocwrap. Returns how many jobs have run remotely.
    #[track_caller]
    pub fn check(&self, flags: &str) -> usize {
        assert_eq!(self.compare(&self.line(&format!("-MD {flags}")), &["k.o", "k.d"]), "", "{flags}");
        assert!(self.path("k.o").exists(), "the compile has failed with `{flags}`");
        self.remote_jobs().len()
    }

    pub fn jobs(&self) -> Vec<Value> {
        let calls = self
            .text("trace")
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect::<Vec<Value>>();
        calls.iter().flat_map(|call| call["jobs"].as_array().unwrap()).cloned().collect()
    }

    pub fn remote_jobs(&self) -> Vec<Value> {
        self.jobs().into_iter().filter(|job| job["worker"].is_string()).collect()
    }

    /// Ends the pause that follows a fault.
    pub fn forget_faults(&self) {
        self.ok("rm -rf home/.local");
    }
}

pub const HERE_ALONE: &str = "ROCWRAP_CLUSTER_URL= ROCWRAP_CACHE_DIR= ROCWRAP_SHARE=false";

impl Drop for Cluster {
    fn drop(&mut self) {
        _ = self.server.kill().and(self.server.wait());
    }
}

impl Deref for Cluster {
    type Target = Project;

    fn deref(&self) -> &Project {
        &self.project
    }
}

impl DerefMut for Cluster {
    fn deref_mut(&mut self) -> &mut Project {
        &mut self.project
    }
}
