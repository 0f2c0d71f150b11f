//! A temporary directory and a clean environment to run commands in.

use std::{
    collections::BTreeMap,
    ffi::{OsStr, OsString},
    fs,
    os::unix::fs::{PermissionsExt, symlink},
    path::{Path, PathBuf},
    process::Output,
};

use assert_cmd::Command;
use tempfile::TempDir;

use super::{
    ROCWRAP,
    rocm::{LOCATING_VARIABLES, locating_variables},
};

pub const PATH: &str = "/usr/bin:/bin:/usr/sbin";

/// Commands run in the directory, with HOME at `home/`, and with `bin/`, which holds `rocwrap`,
/// first on PATH.
pub struct Sandbox {
    dir: TempDir,
    /// This is the commands' TMPDIR. It lies apart from `dir`, because clang leaves a directory in it for each
    /// compile.
    temporary: TempDir,
    env: BTreeMap<String, OsString>,
}

impl Sandbox {
    pub fn new() -> Self {
        let dir = tempfile::Builder::new().prefix("rw").tempdir().unwrap();
        let temporary = tempfile::Builder::new().prefix("rw").tempdir().unwrap();
        // Some tests run a command as another user.
        fs::set_permissions(&temporary, fs::Permissions::from_mode(0o1777)).unwrap();
        let env = locating_variables().map(|(name, value)| (name.to_owned(), value)).collect();
        let mut sandbox = Self { dir, temporary, env };
        sandbox.set("TMPDIR", sandbox.temporary.path().to_owned());
        fs::create_dir(sandbox.path("home")).unwrap();
        sandbox.set("HOME", sandbox.path("home"));
        sandbox.set("PATH", format!("{}:{PATH}", sandbox.path("bin").display()));
        sandbox.alias("rocwrap");
        sandbox
    }

    pub fn root(&self) -> &Path {
        self.dir.path()
    }

    pub fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.root().join(relative)
    }

    pub fn set(&mut self, name: &str, value: impl Into<OsString>) -> &mut Self {
        self.env.insert(name.to_owned(), value.into());
        self
    }

    pub fn unset(&mut self, name: &str) -> &mut Self {
        self.env.remove(name);
        self
    }

    /// For a test that lays out an install of its own, and has rocwrap look for it.
    pub fn forget_rocm(&mut self) -> &mut Self {
        self.env.retain(|name, _| !LOCATING_VARIABLES.contains(&name.as_str()));
        self
    }

    fn make_room(&self, relative: impl AsRef<Path>) -> PathBuf {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    pub fn write(&self, relative: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.make_room(relative);
        fs::write(&path, content).unwrap();
        path
    }

    pub fn write_executable(&self, relative: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        // `install` writes the file. If this process had it open, a child that another test is starting could
        // inherit the descriptor, and running the file would fail with ETXTBSY.
        let path = self.make_room(relative);
        Command::new("install").arg("/dev/stdin").arg(&path).write_stdin(content.as_ref()).assert().success();
        path
    }

    pub fn read(&self, relative: impl AsRef<Path>) -> Vec<u8> {
        let path = self.path(relative);
        fs::read(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
    }

    pub fn text(&self, relative: impl AsRef<Path>) -> String {
        String::from_utf8(self.read(relative)).unwrap()
    }

    pub fn link(&self, relative: impl AsRef<Path>, target: impl AsRef<Path>) -> PathBuf {
        let path = self.make_room(relative);
        symlink(target, &path).unwrap();
        path
    }

    /// Puts rocwrap on PATH under another name.
    pub fn alias(&self, name: &str) -> PathBuf {
        self.link(Path::new("bin").join(name), ROCWRAP)
    }

    /// Writes the user's config file.
    pub fn config(&self, text: &str) -> PathBuf {
        self.write("home/.config/rocwrap/config.toml", text)
    }

    /// A program with a slash is relative to the sandbox; any other is found on its PATH.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let program = Path::new(program.as_ref());
        let mut command = Command::new(if program.components().count() > 1 {
            self.path(program)
        } else {
            program.to_owned()
        });
        command.env_clear().envs(&self.env).current_dir(self.root());
        command
    }

    pub fn run_words<W: AsRef<OsStr>>(&self, words: impl IntoIterator<Item = W>) -> Outcome {
        let words: Vec<OsString> = words.into_iter().map(|word| word.as_ref().to_owned()).collect();
        let output = self
            .command(&words[0])
            .args(&words[1..])
            .output()
            .unwrap_or_else(|error| panic!("{words:?}: {error}"));
        Outcome::new(format!("{words:?}"), output)
    }

    /// Runs a line that is split as a shell would, though no shell runs.
    pub fn run(&self, line: &str) -> Outcome {
        self.run_words(shlex::split(line).unwrap())
    }

    /// The GPU targets that a file holds, sorted and joined by spaces.
    #[track_caller]
    pub fn targets_in(&self, relative: impl AsRef<Path>) -> String {
        rocwrap::target::join(rocwrap::inspect::targets(self.path(relative)).unwrap(), " ")
    }

    /// Runs a line that has to succeed, and returns its stdout.
    #[track_caller]
    pub fn ok(&self, line: &str) -> String {
        self.run(line).ok().stdout
    }
}

#[derive(Debug)]
pub struct Outcome {
    pub command: String,
    pub status: std::process::ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    fn new(command: String, output: Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self { command, status: output.status, stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    #[track_caller]
    fn expect(self, holds: bool, wish: &str) -> Self {
        assert!(
            holds,
            "expected {wish} from {}\n{}\n{}\n{}",
            self.command, self.status, self.stdout, self.stderr
        );
        self
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        let holds = self.status.success();
        self.expect(holds, "success")
    }

    /// Success with nothing on stderr.
    #[track_caller]
    pub fn quiet(self) -> Self {
        let holds = self.stderr.is_empty();
        self.ok().expect(holds, "an empty stderr")
    }

    #[track_caller]
    pub fn code(self, code: i32) -> Self {
        let holds = self.status.code() == Some(code);
        self.expect(holds, &format!("status {code}"))
    }

    /// Failure with each of these texts on stderr.
    #[track_caller]
    pub fn fails_with(self, texts: &[&str]) -> Self {
        let holds = !self.status.success() && texts.iter().all(|text| self.stderr.contains(text));
        self.expect(holds, &format!("a failure that says {texts:?}"))
    }
}
