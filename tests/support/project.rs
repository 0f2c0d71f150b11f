//! A small HIP project with a cache of its own.

use std::{
    collections::BTreeMap,
    fmt, fs,
    ops::{Deref, DerefMut},
    os::unix::process::CommandExt,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
};

use nix::sys::{prctl, signal::Signal};

use crate::support::{self, BARE_KERNEL, Outcome, Sandbox};

/// Keeps the front end busy for about half a second.
pub const SLOW: &str =
    "constexpr unsigned spin(unsigned n) { unsigned x = 0; while (n--) x = x * 3 + n; return x; }
static_assert(spin(100000) + spin(100001) + spin(100002) != 1, \"\");\n";

pub struct Project {
    sandbox: Sandbox,
    /// The start of every command.
    pub compiler: String,
    /// The path by which commands name `k.hip`.
    pub source_path: String,
    pub clang_major: u32,
}

/// The counters that a command has moved.
pub struct Counts(BTreeMap<String, u64>);

impl fmt::Debug for Counts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.0.iter().filter(|(_, count)| **count > 0)).finish()
    }
}

impl Counts {
    pub fn of(&self, name: &str) -> u64 {
        *self.0.get(name).unwrap_or_else(|| panic!("no counter is called {name}"))
    }

    /// The sum of a group of counters, such as `shared.`.
    pub fn sum(&self, prefix: &str) -> u64 {
        self.0.iter().filter(|(name, _)| name.starts_with(prefix)).map(|(_, count)| count).sum()
    }

    /// `expected` has words such as `command.hit` for a count of one, or `pass.compiled=3`.
    #[track_caller]
    pub fn are(&self, expected: &str) {
        for word in expected.split_whitespace() {
            let (name, count) = word.split_once('=').unwrap_or((word, "1"));
            assert_eq!(self.of(name).to_string(), count, "{name} in {self:?}");
        }
    }
}

impl Project {
    /// Makes a project that compiles the kernel in `k.hip` for gfx1030 with the system's own clang.
    pub fn new() -> Option<Self> {
        let rocm = support::rocm()?;
        let mut sandbox = Sandbox::new();
        for (name, dir) in [("ROCWRAP_CACHE_DIR", "cache"), ("TMPDIR", "tmp")] {
            sandbox.set(name, sandbox.path(dir));
        }
        fs::create_dir(sandbox.path("tmp")).unwrap();
        sandbox.set("ROCWRAP_TARGETS", "gfx1030");
        let compiler = "rocwrap -nogpuinc -nogpulib -std=c++17 -O2".to_owned();
        let project =
            Self { sandbox, compiler, source_path: "k.hip".to_owned(), clang_major: rocm.llvm_major };
        project.source("");
        Some(project)
    }

    /// For a test that does not depend on the compiler's release, and that `scripts/test` runs only once.
    pub fn on_one_system() -> Option<Self> {
        if std::env::var_os("TEST_SYSTEM").is_some() {
            support::on_system("bookworm")?;
        }
        Self::new()
    }

    /// The system's clang and, where that is 21 or 22, clang 23 with its new offload driver.
    pub fn for_each_driver() -> Vec<Self> {
        let Some(first) = Self::new() else { return Vec::new() };
        // `scripts/test` has the same clang 23 in the tree with ROCm 7 as in sid, and tests it once.
        let is_repeat = std::env::var("TEST_SYSTEM").is_ok_and(|system| system == "rocm7");
        let newest = ((21..23).contains(&first.clang_major) && !is_repeat)
            .then(|| support::tool("clang-23").and(Self::new()))
            .flatten();
        let second = newest.map(|mut project| {
            project.set("ROCWRAP_TOOLCHAIN_LLVM", "/usr/lib/llvm-23");
            assert!(project.ok("rocwrap --version").contains("clang version 23"));
            Self { clang_major: 23, ..project }
        });
        [first].into_iter().chain(second).collect()
    }

    /// Keeps other tests' compiles out of this project's limit of memory, and gives it a place for cgroups.
    pub fn use_own_ledger(&mut self) {
        for dir in ["usr", "opt"] {
            self.link(format!("system/{dir}"), format!("/{dir}"));
        }
        self.ok("mkdir -p system/dev/shm system/var/tmp system/tmp");
        let system = self.path("system");
        self.set("ROCWRAP_SYSTEM_ROOT", system);
    }

    /// Writes `k.hip`: a kernel, and then `text`.
    pub fn source(&self, text: &str) {
        self.write(&self.source_path, format!("{BARE_KERNEL}{text}"));
    }

    /// Writes a `k.hip` whose GPU code stores `VALUE`, which `preamble` has to define.
    pub fn source_of_value(&self, preamble: &str) {
        self.source(&format!("{preamble}\n__attribute__((global)) void store(int *to) {{ *to = VALUE; }}\n"));
    }

    pub fn line(&self, flags: &str) -> String {
        format!("{} -c {} -o k.o {flags}", self.compiler, self.source_path)
    }

    pub fn outcome_and_object(&self, line: &str) -> (Outcome, Option<Vec<u8>>) {
        let _ = fs::remove_file(self.path("k.o"));
        (self.run(line), fs::read(self.path("k.o")).ok())
    }

    pub fn uncached(&self, flags: &str) -> (Outcome, Option<Vec<u8>>) {
        self.outcome_and_object(&format!("env ROCWRAP_CACHE_DIR= ROCWRAP_SPLIT=false {}", self.line(flags)))
    }

    /// Compiles with clang's driver and with the cache, and requires the same status, diagnostics and object.
    #[track_caller]
    pub fn compare(&self, flags: &str) -> (Outcome, Counts) {
        let (expected, object) = self.uncached(flags);
        let (outcome, cached_object) = self.outcome_and_object(&self.line(flags));
        let counts = self.counts();
        let context = format!("clang {} with `{flags}`: {counts:?}", self.clang_major);
        assert_eq!((outcome.status, &outcome.stderr), (expected.status, &expected.stderr), "{context}");
        assert!(cached_object == object, "the objects differ for {context}");
        assert_eq!(self.files_under("tmp"), Vec::<PathBuf>::new(), "{context}");
        (outcome, counts)
    }

    /// `compare` for a compile that has to work.
    #[track_caller]
    pub fn check(&self, flags: &str) -> Counts {
        let (outcome, counts) = self.compare(flags);
        outcome.ok();
        counts
    }

    /// Fills the cache, makes a change that alters the object, and requires the new object.
    #[track_caller]
    pub fn notices(&self, flags: &str, change: impl FnOnce()) -> Counts {
        self.ok(&self.line(flags));
        let before = self.read("k.o");
        self.counts();
        change();
        let counts = self.check(flags);
        assert!(self.read("k.o") != before, "the change does not alter the object, so it tests nothing");
        counts
    }

    /// The counts since the last call.
    pub fn counts(&self) -> Counts {
        let report: serde_json::Value =
            serde_json::from_str(&self.run("rocwrap cache stats --json --zero").stdout).unwrap();
        Counts(serde_json::from_value(report["counts"].clone()).unwrap())
    }

    pub fn files_under(&self, dir: impl AsRef<Path>) -> Vec<PathBuf> {
        let found = walkdir::WalkDir::new(self.path(dir)).sort_by_file_name().into_iter().flatten();
        found.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path).collect()
    }

    /// Gives a cache entry other content, with the checksum that makes it valid.
    pub fn reseal(entry: &Path, content: &[u8]) {
        let name = entry.to_str().unwrap().rsplit_once("entries/").unwrap().1.replace('/', "");
        let checksum = blake3::keyed_hash(blake3::Hash::from_hex(name).unwrap().as_bytes(), content);
        fs::write(entry, [&fs::read(entry).unwrap()[..8], checksum.as_bytes(), content].concat()).unwrap();
    }

    /// Starts a command and returns at once.
    pub fn start(&self, line: &str) -> Child {
        let words = shlex::split(line).unwrap();
        let template = self.command(&words[0]);
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).current_dir(self.root()).env_clear();
        command.envs(template.get_envs().filter_map(|(name, value)| Some((name, value?))));
        // SAFETY: the closure makes one system call. It ends the command with the test's thread, even after a panic.
        unsafe { command.pre_exec(|| Ok(prctl::set_pdeathsig(Signal::SIGKILL)?)) };
        command.stdin(Stdio::null()).spawn().unwrap()
    }
}

impl Deref for Project {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.sandbox
    }
}

impl DerefMut for Project {
    fn deref_mut(&mut self) -> &mut Sandbox {
        &mut self.sandbox
    }
}

/// Waits for something that another process is about to do.
#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    for _ in 0..12_000 {
        if holds() {
            return;
        }
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    panic!("gave up waiting until {what}");
}

/// The process IDs of the `clang -cc1` children of a process.
pub fn passes_of(parent: u32) -> Vec<String> {
    let threads = fs::read_dir(format!("/proc/{parent}/task")).into_iter().flatten().flatten();
    let children: String =
        threads.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok()).collect();
    let is_pass = |id: &&str| {
        fs::read_to_string(format!("/proc/{id}/cmdline")).is_ok_and(|line| line.contains("\0-cc1\0"))
    };
    children.split_whitespace().filter(is_pass).map(str::to_owned).collect()
}
