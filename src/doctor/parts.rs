//! Finds the parts of the toolchain that are missing, or that do not suit each other.

use crate::{
    finding::{Finding, Severity},
    sys::{host::Host, text},
    toolchain::{
        discover::{self, Flaw, Hint, Hints, Part, Rejected, Toolchain},
        packages::{Beside, install_hint, install_hint_for},
    },
};

/// The programs that must lie beside clang. Each row has the program, its name in `toolchains/packages.toml`,
/// the severity of its absence, and what needs it.
const TOOLS: &[(&str, &str, Severity, &str)] = &[
    ("clang-offload-bundler", "clang-tools", Severity::Error, "every HIP compile"),
    ("llvm-objcopy", "llvm-tools", Severity::Warning, "bundling GPU code, unless PATH has one"),
    ("llvm-ar", "llvm-tools", Severity::Warning, "static libraries with LTO or -fgpu-rdc code"),
    ("llvm-profdata", "llvm-profdata", Severity::Warning, "profile-guided builds and Bazel's coverage"),
];

pub fn check(toolchain: &Toolchain, host: &Host) -> Vec<Finding> {
    let parts = Parts { toolchain, host };
    [parts.hip(), parts.wheel(), parts.clang(), parts.bitcode(), parts.gcc()].concat()
}

pub fn runtime_only(severity: Severity, cause: String, host: &Host) -> Finding {
    let remedy = format!("{}, or set toolchain.rocm to a full install", install_hint(host, "hip"));
    Finding::new("runtime-only-install", severity, cause, remedy)
}

struct Parts<'a> {
    toolchain: &'a Toolchain,
    host: &'a Host,
}

impl Parts<'_> {
    fn hip(&self) -> Vec<Finding> {
        let found = self.toolchain.hip.is_some();
        let severity = if found { Severity::Note } else { Severity::Error };
        let bare = self.rejected(Part::Hip).filter(|it| it.flaw == Flaw::RuntimeOnly);
        let mut findings: Vec<_> = bare.map(|it| runtime_only(severity, describe(it), self.host)).collect();
        if !found && findings.is_empty() {
            findings.push(self.missing("missing-hip", Part::Hip, &["hip"], "rocm"));
        } else if found && self.toolchain.runtime.is_none() {
            findings.push(self.missing("missing-runtime", Part::Runtime, &["hip"], "rocm"));
        }
        findings
    }

    /// Warns if TheRock's `rocm-sdk-devel` wheel is still packed. It ships the libraries' headers in a tar
    /// file, which TheRock's hipcc unpacks when it first runs, and rocwrap does not run that hipcc.
    fn wheel(&self) -> Vec<Finding> {
        let root = self.toolchain.hip.as_ref().map(|hip| &hip.root);
        let core =
            root.filter(|root| root.file_name().is_some_and(|name| name.starts_with("_rocm_sdk_core")));
        let packed = core.filter(|core| core.with_file_name("rocm_sdk_devel").is_dir()).map(|core| {
            let cause = format!(
                "the wheel rocm-sdk-devel is not unpacked, so {core} is used, which lacks the math libraries"
            );
            Finding::new("wheel-not-unpacked", Severity::Warning, cause, "run `rocm-sdk init`")
        });
        packed.into_iter().collect()
    }

    fn clang(&self) -> Vec<Finding> {
        let Some(clang) = &self.toolchain.clang else {
            return vec![self.missing("missing-clang", Part::Clang, &["clang", "bitcode"], "llvm")];
        };
        let absent = |id, severity, tool: &str, package, need: &str| {
            let cause = format!("there is no {tool} in {}; it is needed for {need}", clang.bin_dir());
            Finding::new(id, severity, cause, self.install(&[package]))
        };
        let tools = TOOLS.iter().filter(|(tool, ..)| clang.tool(tool).is_none());
        let mut findings: Vec<_> = tools
            .map(|&(tool, package, severity, need)| {
                absent("missing-llvm-tool", severity, tool, package, need)
            })
            .collect();
        match &self.toolchain.lld {
            Some(lld) if lld.path.parent() == Some(clang.bin_dir()) => {}
            Some(lld) => {
                let need = format!("GPU code, which {} of another LLVM may fail to link", lld.path);
                findings.push(absent("missing-lld", Severity::Warning, "ld.lld", "lld", &need));
            }
            None => {
                findings.push(absent("missing-lld", Severity::Error, "ld.lld", "lld", "every HIP compile"))
            }
        }
        findings
    }

    fn bitcode(&self) -> Vec<Finding> {
        // Discovery chooses the bitcode to suit a clang, so without a clang it has not looked for any.
        let Some(clang) = &self.toolchain.clang else { return Vec::new() };
        let Some(bitcode) = &self.toolchain.bitcode else {
            let too_new = self.rejected(Part::Bitcode).find(|it| it.flaw == Flaw::TooNew);
            return vec![match too_new {
                Some(rejected) => {
                    let remedy = format!(
                        "{}, or set toolchain.llvm to a clang that is as new",
                        self.install(&["clang"])
                    );
                    Finding::new("bitcode-too-new", Severity::Error, describe(rejected), remedy)
                }
                None => self.missing("missing-bitcode", Part::Bitcode, &["bitcode"], "bitcode"),
            }];
        };
        let wanted = *clang.default_code_object_version().start();
        if wanted <= bitcode.code_object_version {
            return Vec::new();
        }
        let cause = format!(
            "{} is from LLVM {} and lacks code object version {wanted}, the default of {}; rocwrap asks for \
             an older version, but tools that run that clang themselves will fail",
            bitcode.dir, bitcode.producer, clang.path
        );
        let remedy = format!(
            "{} for a newer set, or set toolchain.llvm to the clang that came with this one",
            self.install(&["bitcode"])
        );
        vec![Finding::new("bitcode-too-old", Severity::Warning, cause, remedy)]
    }

    fn gcc(&self) -> Vec<Finding> {
        let chosen = self.toolchain.gcc.as_ref();
        let mut findings = Vec::new();
        for rejected in self.unusable_gccs() {
            let (severity, cause) = match chosen {
                None => (Severity::Error, describe(&rejected)),
                Some(gcc) => {
                    let aside =
                        format!("clang by itself would pick it, but rocwrap uses GCC {}", gcc.version());
                    (Severity::Note, format!("{}; {aside}", describe(&rejected)))
                }
            };
            if rejected.flaw == Flaw::TooNew {
                findings.push(self.gcc_too_new(severity, cause));
            } else if rejected.flaw == Flaw::NoCxxHeaders {
                findings.push(Finding::new("gcc-without-headers", severity, cause, self.install(&["g++"])));
            }
        }
        match (chosen, &self.toolchain.clang) {
            (None, _) if findings.is_empty() => {
                findings.push(self.missing("missing-gcc", Part::Gcc, &["g++"], "host_compiler"))
            }
            (Some(gcc), Some(clang)) if gcc.is_too_new_for(clang) => {
                let cause = format!(
                    "GCC {} (from {}) is newer than {}, which may fail on its headers",
                    gcc.version(),
                    gcc.origin,
                    clang.path
                );
                findings.push(self.gcc_too_new(Severity::Warning, cause));
            }
            _ => {}
        }
        findings
    }

    /// Returns the GCCs to report. If discovery found no usable GCC, these are all that it rejected.
    /// Otherwise they are the system's unusable GCCs that are newer than the chosen one, since clang by
    /// itself picks the newest.
    fn unusable_gccs(&self) -> Vec<Rejected> {
        let (Some(gcc), Some(clang)) = (&self.toolchain.gcc, &self.toolchain.clang) else {
            return self.rejected(Part::Gcc).filter(|_| self.toolchain.gcc.is_none()).cloned().collect();
        };
        // Discovery stops at the first good g++ on PATH, so it is run again on /usr to see every GCC that
        // clang sees.
        let hint = |path| Some(Hint { path, origin: String::new() });
        let hints = Hints {
            clang: hint(clang.path.clone()),
            gcc: hint(self.host.system_path("/usr")),
            ..Hints::default()
        };
        let rejected = discover::toolchain(&hints, self.host).map(|it| it.rejected).unwrap_or_default();
        let is_newer = |it: &Rejected| {
            text::numbers(it.path.file_name().unwrap_or_default()).first() > Some(&gcc.major())
        };
        rejected
            .into_iter()
            .filter(|it| it.part == Part::Gcc && is_newer(it) && !gcc.chosen_by_clang)
            .collect()
    }

    fn gcc_too_new(&self, severity: Severity, cause: String) -> Finding {
        let major = self.llvm_major().unwrap_or_default();
        let remedy = format!(
            "install g++ {major} or older and name it in the config: [toolchain] host_compiler = \"g++-N\""
        );
        Finding::new("gcc-too-new", severity, cause, remedy)
    }

    fn missing(&self, id: &'static str, part: Part, packages: &[&str], key: &str) -> Finding {
        let remedy = format!("{}, or set toolchain.{key} in the config", self.install(packages));
        Finding::new(id, Severity::Error, self.toolchain.missing(part).cause, remedy)
    }

    fn rejected(&self, part: Part) -> impl Iterator<Item = &Rejected> {
        self.toolchain.rejected.iter().filter(move |rejected| rejected.part == part)
    }

    fn install(&self, packages: &[&str]) -> String {
        install_hint_for(
            self.host,
            packages,
            Beside { hip: self.toolchain.hip.as_ref(), llvm_major: self.llvm_major() },
        )
    }

    fn llvm_major(&self) -> Option<u32> {
        self.toolchain.clang.as_ref()?.major
    }
}

fn describe(rejected: &Rejected) -> String {
    format!("{}: {}", rejected.path, rejected.why)
}
