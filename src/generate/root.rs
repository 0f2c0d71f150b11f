//! Builds a root: a directory shaped like /opt/rocm, for projects that assume that shape. It holds links to
//! the real install, and rocwrap under the names of the compilers.

use camino::{Utf8Path, Utf8PathBuf};

use super::{Tree, cmake_syntax::cmake_string, fill};
use crate::{
    error::Result,
    sys::glob,
    toolchain::{
        discover::{Clang, Hip, Toolchain},
        real_paths::OWN_HEADERS,
    },
    wrapper::persona::{CLANG_NAMES, HIPCXX_NAME, NAMES, Persona, scan_deps},
};

static COMPONENTS: &[&str] = table!("components.names");
static HEADER_DIRS: &[&str] = table!("components.header_dirs");

pub const HIP_PACKAGE: &str = "lib/cmake/hip/hip-config.cmake";
pub const HIP_LANGUAGE_PACKAGE: &str = "lib/cmake/hip-lang/hip-lang-config.cmake";
const REAL_PATHS: &str = "share/rocwrap/real-paths.cmake";

/// FindHIP links with a language that it calls HIP, and CMake 3.21 and later then demand this variable.
const FIND_HIP_PREAMBLE: &str =
    "if(NOT DEFINED CMAKE_HIP_ARCHITECTURES)\n  set(CMAKE_HIP_ARCHITECTURES OFF)\nendif()\n";

/// Adds the root in the tree's subdirectory `at`, or at the top of the tree if `at` is empty.
pub fn add(tree: &mut Tree, at: impl AsRef<Utf8Path>, toolchain: &Toolchain) -> Result<()> {
    let (hip, clang) = (toolchain.hip()?, toolchain.clang()?);
    let mut root = Root { tree, at: at.as_ref(), is_shared: hip.shares_its_prefix() };
    root.link_rocm("bin", &hip.root.join("bin"));
    root.link_rocm("include", &hip.include_dir());
    root.link_rocm("share", &hip.root.join("share"));
    root.add_libraries(toolchain)?;
    root.add_llvm(clang, toolchain);
    root.add_version(hip);
    root.link("amdgcn/bitcode", &toolchain.bitcode()?.dir);
    for name in NAMES.iter().chain(CLANG_NAMES) {
        root.tree.wrapper(root.at.join("bin").join(name));
    }
    // Projects written for ROCm 5 look for HIP under `hip`, and for FindHIP under `cmake`.
    for (path, target) in [
        ("hip/bin", "bin"),
        ("hip/include", "include"),
        ("hip/lib", "lib"),
        ("hip/cmake", "lib/cmake/hip"),
        ("cmake", "lib/cmake/hip"),
    ] {
        root.alias(path, target);
    }
    // A Bazel repository, whose root is in a subdirectory, gets neither link: Bazel would list the files
    // behind them twice.
    if root.at == "" {
        root.alias("lib64", "lib");
        root.alias("share/cmake", "lib/cmake");
    }
    Ok(())
}

/// Makes the whole tree a root, whose own paths CMake keeps out of what it installs.
pub fn add_at_top(tree: &mut Tree, toolchain: &Toolchain) -> Result<()> {
    add(tree, "", toolchain)?;
    add_real_paths_for_cmake(tree, toolchain)
}

/// Adds the script that makes CMake record the install's real paths in place of the root's. The toolchain
/// file and both HIP packages include it, so it applies from whichever CMake reads first.
fn add_real_paths_for_cmake(tree: &mut Tree, toolchain: &Toolchain) -> Result<()> {
    let root = tree.dir().to_owned();
    let paths = [&root, &toolchain.hip()?.include_dir(), toolchain.lib_dir()?, &root.join(OWN_HEADERS)];
    let [top, include, lib, own_headers] = paths.map(|path: &Utf8Path| cmake_string(path.as_str()));
    let values = [("ROOT", &*top), ("INCLUDE", &include), ("LIB", &lib), ("OWN_HEADERS", &own_headers)];
    tree.file(REAL_PATHS, fill(include_str!("../../cmake/real-paths.cmake"), &values));
    for package in [HIP_PACKAGE, HIP_LANGUAGE_PACKAGE] {
        include_first(tree, package, REAL_PATHS, "");
    }
    // The install has no `rocm-core/rocm_version.h`, so only the root has one. PyTorch looks for it in
    // `hip_INCLUDE_DIR`, and without it would take HIP's version for ROCm's.
    if tree.has(Utf8Path::new(OWN_HEADERS).join("rocm-core")) {
        let line = format!("set(hip_INCLUDE_DIR {})\n", cmake_string(root.join("include").as_str()));
        tree.edit(HIP_PACKAGE, |content| content.extend(line.bytes()));
    }
    Ok(())
}

/// Edits one of the root's CMake packages so that it first includes `script` and then runs `code`.
pub fn include_first(tree: &mut Tree, package: &str, script: &str, code: &str) {
    let script = cmake_string(tree.dir().join(script).as_str());
    let start = format!("if(CMAKE_VERSION VERSION_GREATER_EQUAL 3.21)\n  include({script})\n{code}endif()\n");
    tree.edit(package, |content| _ = content.splice(..0, start.bytes()));
}

struct Root<'a> {
    tree: &'a mut Tree,
    at: &'a Utf8Path,
    /// Whether ROCm shares its prefix with other software, as in /usr. Only ROCm's files are linked then.
    is_shared: bool,
}

fn name_of(path: &Utf8Path) -> &str {
    path.file_name().unwrap_or_default()
}

/// Guesses from its name whether a file in a shared prefix belongs to ROCm.
fn is_rocm(path: &Utf8Path) -> bool {
    let name = name_of(path).to_ascii_lowercase();
    let rests = COMPONENTS
        .iter()
        .filter_map(|component| name.strip_prefix("lib").unwrap_or(&name).strip_prefix(component));
    let is_nvidias_thrust = name == "thrust" && !path.join("system/hip").exists();
    HEADER_DIRS.contains(&name.as_str())
        || !is_nvidias_thrust
            && rests.into_iter().any(|rest| !rest.starts_with(|c: char| c.is_ascii_alphabetic()))
}

impl Root<'_> {
    fn link(&mut self, path: impl AsRef<Utf8Path>, target: &Utf8Path) {
        self.tree.link(self.at.join(path), target);
    }

    fn alias(&mut self, path: &str, target: &str) {
        if self.has(target) && !self.has(path) {
            self.tree.link_within(self.at.join(path), self.at.join(target));
        }
    }

    fn file(&mut self, path: impl AsRef<Utf8Path>, content: String) {
        self.tree.file(self.at.join(path), content);
    }

    fn has(&self, path: impl AsRef<Utf8Path>) -> bool {
        self.tree.has(self.at.join(path))
    }

    fn rocm_files(&self, dir: &Utf8Path) -> Vec<Utf8PathBuf> {
        let mut files = glob::expand(dir, "*");
        files.retain(|path| !self.is_shared || is_rocm(path));
        files
    }

    fn link_rocm(&mut self, into: &str, dir: &Utf8Path) {
        // The root has its own directories and files of these names, or must not show the install's list of targets.
        const NOT_LINKED: [&str; 5] = ["cmake", "llvm", "clang", "rocwrap", "target.lst"];
        for path in self.rocm_files(dir).iter().filter(|path| !NOT_LINKED.contains(&name_of(path))) {
            self.link(Utf8Path::new(into).join(name_of(path)), path);
        }
    }

    fn add_libraries(&mut self, toolchain: &Toolchain) -> Result<()> {
        let (lib, runtime) = (toolchain.lib_dir()?, &toolchain.runtime()?.path);
        self.link_rocm("lib", lib);
        self.link("lib/libamdhip64.so", runtime);
        let package_dirs = toolchain.package_dirs()?;
        for package in package_dirs
            .iter()
            .flat_map(|dir| self.rocm_files(dir))
            .filter(|package| name_of(package) != "hip-lang")
            .collect::<Vec<_>>()
        {
            // A CMake package derives its prefix from its own path, which a link would change. So the root
            // gets a script that includes the real file.
            for file in glob::expand(&package, "*.cmake") {
                let preamble = if file.ends_with("FindHIP.cmake") { FIND_HIP_PREAMBLE } else { "" };
                self.file(
                    format!("lib/cmake/{}/{}", name_of(&package), name_of(&file)),
                    format!("{preamble}include({})\n", cmake_string(file.as_str())),
                );
            }
        }
        self.add_hip_lang(toolchain.hip()?, runtime, &package_dirs);
        Ok(())
    }

    /// Adds rocwrap's own `hip-lang` package, which reports the version of the installed package that it
    /// replaces.
    fn add_hip_lang(&mut self, hip: &Hip, runtime: &Utf8Path, package_dirs: &[Utf8PathBuf]) {
        const VERSION_FILE: &str = "hip-lang/hip-lang-config-version.cmake";
        let version = match package_dirs.iter().map(|dir| dir.join(VERSION_FILE)).rfind(|file| file.exists())
        {
            Some(file) => format!("include({})\n", cmake_string(file.as_str())),
            None => fill(
                include_str!("../../cmake/hip-lang-config-version.cmake"),
                &[("VERSION", &cmake_string(&hip.version_text()))],
            ),
        };
        self.file(format!("lib/cmake/{VERSION_FILE}"), version);
        let config = fill(
            include_str!("../../cmake/hip-lang-config.cmake"),
            &[
                ("RUNTIME", &cmake_string(runtime.as_str())),
                ("INCLUDE", &cmake_string(hip.include_dir().as_str())),
            ],
        );
        self.file(HIP_LANGUAGE_PACKAGE, config);
    }

    fn add_llvm(&mut self, clang: &Clang, toolchain: &Toolchain) {
        let is_llvm = |name: &str| {
            clang.bin_dir() != "/usr/bin"
                || ["clang", "llvm-", "lld", "ld.lld", "llc", "opt"]
                    .iter()
                    .any(|start| name.starts_with(start))
        };
        let tools = glob::expand(clang.bin_dir(), "*").into_iter().filter(|tool| is_llvm(name_of(tool)));
        for tool in tools.chain(toolchain.lld.iter().map(|lld| lld.path.clone())) {
            match Persona::of(tool.as_std_path()) {
                Persona::Rocwrap => self.link(format!("llvm/bin/{}", name_of(&tool)), &tool),
                _ => self.tree.wrapper(self.at.join("llvm/bin").join(name_of(&tool))),
            }
        }
        // Gentoo's `rocm.eclass` calls `${CHOST}-clang` in the directory that hipconfig names.
        let triple_names = toolchain
            .gcc
            .iter()
            .flat_map(|gcc| ["clang", "clang++"].map(|name| format!("{}-{name}", gcc.triple())));
        for name in CLANG_NAMES
            .iter()
            .chain(&["amdgpu-arch", "offload-arch", HIPCXX_NAME])
            .map(|name| name.to_string())
            .chain(triple_names)
        {
            self.tree.wrapper(self.at.join("llvm/bin").join(name));
        }
        if clang.tool(scan_deps::NAME).is_some() {
            // CMake tries the versioned name first, and would otherwise find the stock tool on PATH.
            let versioned = clang.major.map(|major| format!("{}-{major}", scan_deps::NAME));
            for name in [scan_deps::NAME.to_owned()].into_iter().chain(versioned) {
                ["bin", "llvm/bin"].iter().for_each(|dir| self.tree.wrapper(self.at.join(dir).join(&name)));
            }
        }
        if let Some(resources) = &clang.resource_dir {
            // ROCm 5's hip-config.cmake looks for clang's resource directory two levels above the compiler,
            // after it has resolved the link to rocwrap.
            for lib in ["llvm/lib", "lib"] {
                self.link(format!("{lib}/clang/{}", name_of(resources)), resources);
            }
        }
        for (path, target) in [
            ("lib/llvm", "llvm"),
            ("bin/amdlld", "llvm/bin/lld"),
            // clang-offload-bundler looks for llvm-objcopy in the directory that it was called from.
            ("bin/llvm-objcopy", "llvm/bin/llvm-objcopy"),
            ("bin/clang-offload-bundler", "llvm/bin/clang-offload-bundler"),
        ] {
            self.alias(path, target);
        }
    }

    fn add_version(&mut self, hip: &Hip) {
        let [major, minor, patch] = hip.rocm_version();
        for file in [".info/version", ".info/version-dev"] {
            self.file(file, format!("{major}.{minor}.{patch}\n"));
        }
        let header = format!(
            "/* Generated by rocwrap. */\n#pragma once\n#define ROCM_VERSION_MAJOR {major}\n#define ROCM_VERSION_MINOR {minor}\n#define ROCM_VERSION_PATCH {patch}\n"
        );
        for (present, file) in
            [("rocm-core", "rocm-core/rocm_version.h"), ("rocm_version.h", "rocm_version.h")]
        {
            if !self.has(Utf8Path::new("include").join(present)) {
                ["include", OWN_HEADERS]
                    .iter()
                    .for_each(|dir| self.file(Utf8Path::new(dir).join(file), header.clone()));
            }
        }
    }
}
