//! Turns a job into an action: a command, with every file that it reads.

use std::{
    collections::HashMap,
    ffi::OsString,
    fs,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
};

use camino::Utf8Path;
use indexmap::IndexSet;

use super::{
    api::{self, Digest, command::EnvironmentVariable, platform::Property},
    blob::Blob,
    mirror::{Mirror, ROOT, Sources, may_read_in_assembly},
    salt,
    tool::Tool,
    tree::Tree,
};
use crate::{
    cmdline::run,
    config::ClusterSettings,
    jobs::{
        Compile, Executor, HEADER_TRACE_OPTION, Job, JobKind, Monitor, Stop, TOOL_VARIABLES, depfile, is_elf,
        listing,
        options::{self, PassOptions, Role},
    },
    sys::text::numbers,
};

/// Within the working directory, this holds the tool and the job's temporary files.
const OWN_DIR: &str = ".rocwrap-action";
const OVERLAY: &str = "overlay.json";
/// Before this release, clang's virtual file system cannot be told where the worker has put the files.
const FIRST_RELEASE: u32 = 17;
/// With these options the output would have the worker's paths, or the compiler loads a plugin.
const ONLY_HERE: &[&str] = &["-fdiagnostics-absolute-paths", "-load", "-fpass-plugin*"];

pub struct Action {
    pub digest: Digest,
    /// The action itself, and all that it refers to.
    pub blobs: Vec<Blob>,
    /// Each output's name in the action, and where it belongs here.
    pub outputs: Vec<(String, PathBuf)>,
    /// The list that the worker writes, and the files that the pass reads here.
    pub expected_list: Option<(PathBuf, Vec<OsString>)>,
}

/// Makes the actions of one command.
pub struct Packer<'a> {
    compile: &'a Compile<'a>,
    settings: &'a ClusterSettings,
    sources: Sources,
    tools: Mutex<HashMap<PathBuf, Option<Arc<Tool>>>>,
}

/// What the job reads beside its temporary files.
#[derive(Default)]
struct Inputs {
    search_dirs: Vec<PathBuf>,
    files: Vec<PathBuf>,
}

impl<'a> Packer<'a> {
    pub fn new(compile: &'a Compile<'a>, settings: &'a ClusterSettings) -> Self {
        Self { compile, settings, sources: Sources::default(), tools: Mutex::default() }
    }

    /// Returns `None` for a job that is too quick to send, or whose result would not be the same elsewhere. `local`
    /// runs the preprocessor.
    pub fn pack(&self, job: &Job, local: &dyn Executor, monitor: Monitor) -> Result<Option<Action>, Stop> {
        let scratch = job.env.iter().rfind(|(name, _)| *name == "TMPDIR").and_then(|(_, dir)| dir.as_ref());
        let Some(scratch) = scratch.map(Path::new) else { return Ok(None) };
        match job.kind {
            JobKind::Pass if !job.is_light() => self.pack_pass(job, scratch, local, monitor),
            // A link of machine code takes milliseconds. One of bitcode generates the code.
            JobKind::Link if job.inputs.iter().any(|input| !is_elf(input)) => {
                let link =
                    self.linker_job(job).filter(|link| options::check_self_contained(link, scratch).is_ok());
                Ok(link.and_then(|link| self.action(&link, scratch, None)))
            }
            _ => Ok(None),
        }
    }

    fn pack_pass(
        &self,
        job: &Job,
        scratch: &Path,
        local: &dyn Executor,
        monitor: Monitor,
    ) -> Result<Option<Action>, Stop> {
        let Some(options) = PassOptions::as_run(job, scratch).ok().filter(|options| can_travel(job, options))
        else {
            return Ok(None);
        };
        let mut inputs =
            Inputs { search_dirs: options.search_dirs.clone(), files: options.data_files.clone() };
        // Sharing starts a pass from a file of IR, which has no headers.
        if options.source.starts_with(scratch) {
            let is_complete = !may_read_in_assembly(&fs::read(&options.source)?);
            return Ok(self.action(job, scratch, Some(&inputs)).filter(|_| is_complete));
        }
        let list = job.temporary(".sent");
        let list_options = || ["-sys-header-deps".into()].into_iter().chain(depfile::list_options(&list));
        // A pass that reads the time stays here, since a worker has another clock and the server keeps the result.
        let args = options.args().chain(options.clock_test()).chain(list_options());
        let lister = Job { args: args.collect(), ..job.clone() };
        if !local.run(&lister, monitor)?.succeeded() {
            return Ok(None);
        }
        let read = depfile::parse(&fs::read(&list)?);
        inputs.files.extend(read.iter().map(PathBuf::from));
        let mut job = job.clone();
        if job.value_after("-dependency-file").is_none() {
            job.args.extend(list_options());
        }
        let expected_list = job.value_after("-dependency-file").map(|list| (list.into(), read));
        Ok(self.action(&job, scratch, Some(&inputs)).map(|action| Action { expected_list, ..action }))
    }

    /// The new offload driver links a target through a second driver, whose one job is what can be sent.
    fn linker_job(&self, job: &Job) -> Option<Job> {
        if !job.has("--no-default-config") {
            return Some(job.clone());
        }
        let mut driver = run::command_in(&job.program, &job.env);
        driver.arg("-###").args(&job.args);
        let answer = self.compile.local.query(driver).ok()?;
        let listing = listing::parse(&answer.stderr).filter(|it| answer.succeeded() && !it.has_warnings())?;
        let [words] = <[_; 1]>::try_from(listing.commands).ok()?;
        let mut link =
            Job::from_listing(words, &job.env, &[]).ok().filter(|link| link.output == job.output)?;
        // `-L` matters only to a link that names a library, and such a link is not sent.
        link.args.retain(|word| !word.as_bytes().starts_with(b"-L"));
        link.remove_gold_plugin();
        Some(link)
    }

    fn action(&self, job: &Job, scratch: &Path, inputs: Option<&Inputs>) -> Option<Action> {
        let cwd = if inputs.is_some() { Utf8Path::from_path(&self.compile.host.cwd)? } else { "/".into() };
        let mut mirror = Mirror::new(cwd, &self.sources);
        inputs.iter().flat_map(|it| &it.search_dirs).try_for_each(|dir| mirror.add_search_dir(dir))?;
        inputs.iter().flat_map(|it| &it.files).try_for_each(|file| mirror.add_file(file))?;
        let working_dir = mirror.tree.dir(cwd)?;
        let mut arguments =
            self.tool(&job.program)?.install(working_dir, &Utf8Path::new(OWN_DIR).join("tool"))?;

        let mut temporary = IndexSet::new();
        for word in &job.args {
            let word = word.to_str()?;
            arguments.push(match word.find(scratch.to_str()?).map(|at| word.split_at(at)) {
                Some((option, path)) => {
                    option.to_owned() + &name_in_action(temporary.insert_full(path).0, path)
                }
                None => word.to_owned(),
            });
        }
        let lists =
            ["-dependency-file", HEADER_TRACE_OPTION].map(|option| job.value_after(option).map(Path::new));
        let written: Vec<_> = lists.into_iter().chain([Some(&*job.output), job.ir_dir()]).flatten().collect();
        written.iter().all(|path| path.starts_with(scratch)).then_some(())?;
        let mut outputs = Vec::new();
        for (index, path) in temporary.into_iter().enumerate() {
            let (name, path) = (name_in_action(index, path), Path::new(path));
            if written.contains(&path) {
                outputs.push((name, path.to_owned()));
            } else if path.is_file() {
                working_dir.add_file(name, Blob::of_file(path).ok()?, false)?;
            }
        }
        outputs.sort();

        let (mut root, way_up) = (Tree::default(), "../".repeat(cwd.components().count()));
        if inputs.is_some() {
            root.add_file(OVERLAY, Blob::of_bytes(mirror.overlay(&way_up)), false)?;
            arguments.extend(["-ivfsoverlay".to_owned(), way_up + OVERLAY]);
        }
        *root.dir(ROOT.into())? = mirror.tree;
        let command = api::Command {
            arguments,
            environment_variables: self.environment(job)?,
            output_paths: outputs.iter().map(|(name, _)| name.clone()).collect(),
            working_directory: format!("{ROOT}{cwd}").trim_end_matches('/').to_owned(),
            ..Default::default()
        };
        Some(self.sealed(command, root, outputs))
    }

    fn sealed(&self, mut command: api::Command, root: Tree, outputs: Vec<(String, PathBuf)>) -> Action {
        let properties = self
            .settings
            .platform
            .iter()
            .map(|(name, value)| Property { name: name.clone(), value: value.clone() });
        let platform = Some(api::Platform { properties: properties.collect() });
        #[expect(deprecated, reason = "servers before version 2.2 of the protocol read it here")]
        command.platform.clone_from(&platform);
        let mut blobs = vec![Blob::of_message(&command)];
        let action = Blob::of_message(&api::Action {
            command_digest: Some(blobs[0].digest.clone()),
            input_root_digest: Some(root.into_blobs(&mut blobs)),
            platform,
            salt: salt::read(self.compile.host),
            ..Default::default()
        });
        blobs.push(action.clone());
        Action { digest: action.digest, blobs, outputs, expected_list: None }
    }

    /// The action gets only the variables that the tool reads, since the rest of the environment may hold secrets.
    fn environment(&self, job: &Job) -> Option<Vec<EnvironmentVariable>> {
        let variable =
            |name: &str, value: &str| EnvironmentVariable { name: name.into(), value: value.into() };
        let tuning = job.env.iter().filter(|(name, _)| *name == "GLIBC_TUNABLES");
        let tuning = tuning.filter_map(|(name, value)| Some(variable(name, value.as_ref()?.to_str()?)));
        let read = self.compile.variables(TOOL_VARIABLES);
        let read =
            read.iter().map(|pair| pair.to_str()?.split_once('=').map(|(name, value)| variable(name, value)));
        let mut variables: Vec<_> = read.chain(tuning.map(Some)).collect::<Option<_>>()?;
        variables.sort_by(|one, other| one.name.cmp(&other.name));
        Some(variables)
    }

    fn tool(&self, program: &Path) -> Option<Arc<Tool>> {
        let mut tools = self.tools.lock().unwrap();
        tools.entry(program.into()).or_insert_with(|| Tool::of(program, self.compile).map(Arc::new)).clone()
    }
}

fn can_travel(job: &Job, options: &PassOptions) -> bool {
    let resource_dir =
        options.values(Role::ResourceDir).next().and_then(|dir| Path::new(dir).file_name()?.to_str());
    resource_dir.and_then(|release| numbers(release).first().copied()) >= Some(FIRST_RELEASE)
        && !job.has_any(ONLY_HERE)
        && !job.embeds_arguments()
        && job.split_debug_output().is_none()
}

/// A temporary file's name in the action. Its real name is random, and would keep the action cache from ever hitting.
fn name_in_action(index: usize, path: &str) -> String {
    let extension =
        Path::new(path).extension().filter(|it| it.as_bytes().iter().all(u8::is_ascii_alphabetic));
    format!("{OWN_DIR}/{index}.{}", extension.unwrap_or("tmp".as_ref()).display())
}
