//! A real Bazel, with downloads off, in a copy of the example workspace.

use std::{
    fs,
    path::{Path, PathBuf},
};

use crate::support::{self, Outcome, Sandbox};

const DEBIAN_RULES: &str = "/usr/share/bazel";

pub struct Bazel {
    pub sandbox: Sandbox,
    program: PathBuf,
}

impl Bazel {
    /// conda-forge's Bazel 6.5 with Debian 12's rules.
    pub fn six() -> Option<Self> {
        support::on_system("bookworm")?;
        let prefix = support::data_dir().join("conda-bazel-6.5.0");
        let program = prefix.join("bin/bazel-real");
        if !program.exists() {
            return support::skip("Bazel 6.5");
        }
        let prefix = prefix.display();
        Some(Self::new(
            program,
            &format!(
                "startup --output_user_root={prefix}/share/bazel --server_javabase={prefix}/lib/jvm
                 build --override_repository=rules_cc={DEBIAN_RULES}/rules/cc
                 build --override_repository=rules_java={DEBIAN_RULES}/rules/java"
            ),
        ))
    }

    /// sid's Bazel 7.7. It reads WORKSPACE, or with `--config=bzlmod` MODULE.bazel alone.
    pub fn seven() -> Option<Self> {
        support::on_recent_system()?;
        let mut rc = format!(
            "build --noenable_bzlmod --nosandbox_debug
             build --override_repository=rules_cc={DEBIAN_RULES}/rules/cc
             build --override_repository=rules_python={DEBIAN_RULES}/rules/python
             build --override_repository=bazel_skylib={DEBIAN_RULES}/tools/skylib
             build:bzlmod --enable_bzlmod --noenable_workspace --lockfile_mode=off
             build:bzlmod --registry=file://%workspace%/unused\n"
        );
        // Bazel itself depends on these, though no C++ build reads them.
        let unused = ["apple_support", "buildozer", "protobuf", "zlib"];
        rc.extend(
            unused.map(|name| format!("build:bzlmod --override_module={name}=%workspace%/unused/{name}\n")),
        );
        let bazel = Self::new(support::tool("bazel")?, &rc);
        for name in unused {
            bazel.sandbox.write(format!("unused/{name}/MODULE.bazel"), format!("module(name = \"{name}\")"));
        }
        Some(bazel)
    }

    fn new(program: PathBuf, rc: &str) -> Self {
        let sandbox = Sandbox::new();
        let project = Path::new(env!("CARGO_MANIFEST_DIR"));
        for (from, to) in [("examples/bazel", ""), ("tests/bazel/checks", "checks")] {
            for entry in fs::read_dir(project.join(from)).unwrap().map(Result::unwrap) {
                sandbox.write(Path::new(to).join(entry.file_name()), fs::read(entry.path()).unwrap());
            }
        }
        sandbox.write(
            ".bazelrc",
            format!(
                "startup --output_base={}/home/output --max_idle_secs=120
                 startup --host_jvm_args=-XX:TieredStopAtLevel=1 --host_jvm_args=-XX:+UseSerialGC
                 build --experimental_repository_disable_download --jobs=1 --color=no --curses=no --subcommands
                 {rc}
                 import \"%workspace%/home/the toolchain/rocwrap.bazelrc\"\n",
                sandbox.root().display()
            ),
        );
        Self { sandbox, program }
    }

    pub fn generate(&self, config: &str) {
        self.sandbox.config(config);
        self.sandbox.ok("rocwrap generate bazel --out 'home/the toolchain'");
    }

    pub fn run(&self, line: &str) -> Outcome {
        self.sandbox.run(&format!("{} {line}", self.program.display()))
    }
}

impl Drop for Bazel {
    fn drop(&mut self) {
        self.run("shutdown");
        // Bazel leaves directories that not even their owner may write to.
        self.sandbox.run("chmod -R u+w home");
    }
}
