//! The same sources in another directory: hits where the bytes are the same, and never another tree's paths.

use std::fs;

use crate::{
    need,
    project::{Counts, Project},
    support::{self, BARE_KERNEL},
};

const SOURCE: &str = "#include \"value.h\"\n#include <config.h>
__attribute__((global)) void store(int *to) { *to = VALUE + CONFIG; }\n";

struct Tree<'a> {
    project: &'a Project,
    root: String,
    build: String,
}

impl<'a> Tree<'a> {
    /// A package with a source, a header, and a generated header in its build directory.
    fn new(project: &'a Project, name: &str, build: &str, more_source: &str) -> Self {
        let [root, build] = [name, build].map(|dir| project.path(dir).display().to_string());
        project.write(format!("{root}/src/k.hip"), format!("{BARE_KERNEL}{SOURCE}{more_source}"));
        project.write(format!("{root}/include/value.h"), "#define VALUE 1\n");
        project.write(format!("{build}/generated/config.h"), "#define CONFIG 2\n");
        Self { project, root, build }
    }

    /// Requires the object, the dependency file and the diagnostics of an uncached compile in this tree. In `flags`,
    /// `ROOT` and `BUILD` stand for its directories.
    #[track_caller]
    fn check(&self, flags: &str) -> Counts {
        let line = format!(
            "{} -IROOT/src/../include -IBUILD/generated -MD -c ROOT/src/k.hip -o BUILD/k.o {flags}",
            self.project.compiler
        );
        let line = line.replace("ROOT", &self.root).replace("BUILD", &self.build);
        let [expected, cached] = ["ROCWRAP_CACHE_DIR= ROCWRAP_SHARE=false", ""].map(|settings| {
            let outcome = self.project.run(&format!("env -C '{}' {settings} {line}", self.build)).ok();
            let [object, depfile] = ["k.o", "k.d"].map(|name| format!("{}/{name}", self.build));
            let made = (outcome.stderr, self.project.text(&depfile), self.project.read(&object));
            [object, depfile].iter().for_each(|file| fs::remove_file(file).unwrap());
            made
        });
        let counts = self.project.counts();
        assert_eq!((&cached.0, &cached.1), (&expected.0, &expected.1), "{flags}: {counts:?}");
        assert!(cached.2 == expected.2, "the objects differ with `{flags}`: {counts:?}");
        counts
    }
}

const MAPPED: &str =
    "-g -ffile-prefix-map=ROOT=/usr/src/debug/pkg -ffile-prefix-map=BUILD=/usr/src/debug/build";

/// The counts for the second of two trees with the same files.
#[track_caller]
fn second_tree(project: &Project, more_source: &str, flags: &str) -> Counts {
    println!("clang {} with `{flags}` and {more_source}", project.clang_major);
    project.ok("rm -rf pkg-1 package-2 elsewhere cache");
    Tree::new(project, "pkg-1", "pkg-1/build", more_source).check(flags);
    Tree::new(project, "package-2", "elsewhere/b", more_source).check(flags)
}

#[test]
fn another_tree_is_a_whole_hit_with_its_own_paths_in_the_diagnostics() {
    for project in Project::for_each_driver() {
        let warned = "int f() { int unused; auto l = [] {}; return 0; }\n";
        for flags in ["-Wall -MP", "-Wall -fcolor-diagnostics -MT BUILD/k.o", MAPPED] {
            second_tree(&project, warned, flags).are("command.hit");
        }
    }
}

#[test]
fn another_home_and_other_targets_reuse_the_passes() {
    for mut project in Project::for_each_driver() {
        project.set("ROCWRAP_TARGETS", "gfx1030,gfx906");
        Tree::new(&project, "one", "one/b", "").check(MAPPED);
        project.set("ROCWRAP_TARGETS", "gfx906");
        let home = project.path("other");
        project.set("HOME", home);
        Tree::new(&project, "other", "other/b", "")
            .check(MAPPED)
            .are("command.assembled pass.recorded=2 link.hit");
    }
}

#[test]
fn an_object_that_holds_a_path_is_made_again_unless_that_is_mapped() {
    let project = need!(Project::new());
    for source in [
        "const char *name() { return __FILE__; }\n",
        "#define HERE __FILE__\n#define SIZE sizeof(HERE)\nint size() { return SIZE; }\n",
        "int size() { return sizeof(__BASE_FILE__); }\n",
    ] {
        second_tree(&project, source, "").are("command.hit=0");
        second_tree(&project, source, "-fmacro-prefix-map=ROOT=. -fmacro-prefix-map=BUILD=build")
            .are("command.hit");
    }
    for (source, flags) in [
        ("#define CAT(a, b) a##b\nconst char *name() { return CAT(__FI, LE__); }\n", ""),
        ("template <class T> const char *f(T) { return __PRETTY_FUNCTION__; }\nauto n = f([] {});\n", ""),
        ("", "-g"),
        ("", "-g -ffile-prefix-map=ROOT/src=."),
        ("", "-g -fmacro-prefix-map=ROOT=. -fmacro-prefix-map=BUILD=."),
        ("", "-fgpu-rdc"),
        ("", "-emit-llvm --cuda-host-only"),
        ("", "-frecord-command-line"),
        ("", "-funique-internal-linkage-names"),
        ("#pragma message(__FILE__)\n", ""),
        ("const char *root = WHERE;\n", "'-DWHERE=\"ROOT\"'"),
    ] {
        second_tree(&project, source, flags).are("command.hit=0");
    }
}

#[test]
fn the_other_trees_own_files_are_what_counts() {
    let project = need!(Project::new());
    Tree::new(&project, "first", "first/b", "").check("");
    for (name, file, text) in [
        ("edited", "include/value.h", "#define VALUE 5\n"),
        ("configured", "b/generated/config.h", "#define CONFIG 6\n"),
        ("shadowed", "src/value.h", "#define VALUE 7\n"),
        ("hidden", "include/config.h", "#define CONFIG 8\n"),
    ] {
        let tree = Tree::new(&project, name, &format!("{name}/b"), "");
        project.write(format!("{name}/{file}"), text);
        tree.check("").are("command.hit=0 pass.recorded=0");
    }
}

#[test]
fn a_header_that_is_named_through_another_directory_stays_in_its_place() {
    let project = need!(Project::new());
    // The first source names the first tree, and the second names the first build directory, wherever they are built.
    let absolute = format!("#include \"{}\"\n", project.path("one/b/generated/more.h").display());
    for include in [absolute.as_str(), "#include <b/generated/more.h>\n"] {
        let source = format!("{include}int more() {{ return MORE; }}\n");
        let more = |dir: &str, value: u8| {
            project.write(format!("{dir}/generated/more.h"), format!("#define MORE {value}\n"))
        };
        more("one/b", 1);
        Tree::new(&project, "one", "one/b", &source).check("-IROOT");
        [("two/c", 1), ("two/b", 2), ("one/b", 2)].into_iter().for_each(|(dir, value)| _ = more(dir, value));
        Tree::new(&project, "two", "two/c", &source).check("-IROOT").are("command.hit=0");
    }
}

#[test]
fn base_dir_serves_a_source_that_holds_its_own_path() {
    let mut project = need!(Project::new());
    let base = project.root().to_owned();
    project.set("ROCWRAP_CACHE_BASE_DIR", base);
    let source = "const char *name() { return __FILE__; }\n";
    // Before clang 19, the ID of an -fgpu-rdc object depends on its directory.
    let with_rdc = if project.clang_major >= 19 { "command.hit" } else { "command.hit=0" };
    for (flags, counts) in [("", "command.hit"), ("-fgpu-rdc", with_rdc)] {
        Tree::new(&project, "one", "one/b", source).check(flags);
        Tree::new(&project, "other", "other/b", source).check(flags).are(counts);
    }
}

#[test]
fn a_mapped_rdc_object_is_the_same_in_every_tree_and_has_the_mapped_names() {
    need!(crate::support::on_recent_system());
    for project in Project::for_each_driver() {
        let source = "#include \"name.h\"\nconst char *names[] = {__FILE__, header};\n";
        for build in ["b", "src", "."] {
            let flags = "-fgpu-rdc -g -ffile-prefix-map=ROOT=/usr/src/pkg";
            let [_, counts] = ["one", "another"].map(|name| {
                project.write(format!("{name}/src/name.h"), "static const char header[] = __FILE__;\n");
                let tree =
                    Tree::new(&project, name, format!("{name}/{build}").trim_end_matches("/."), source);
                let counts = tree.check(flags);
                let line = format!("{} -IROOT/include -IBUILD/generated {flags}", project.compiler);
                let line = format!("env -C BUILD ROCWRAP_CACHE_DIR= {line} -c ROOT/src/k.hip -o k.o");
                project.ok(&line.replace("ROOT", &tree.root).replace("BUILD", &tree.build));
                counts
            });
            counts.are("command.hit");
            let [one, another] = ["one", "another"].map(|name| project.read(format!("{name}/{build}/k.o")));
            assert!(one == another, "the objects differ when built in {build}");
            let text = String::from_utf8_lossy(&one);
            assert!(text.contains("/usr/src/pkg/src/k.hip\0") && text.contains("/usr/src/pkg/src/name.h\0"));
        }
    }
}

#[test]
fn a_source_that_needs_the_preprocessor_is_found_by_its_text() {
    let project = need!(Project::new());
    let source = "#define NAME <none.h>\n#if __has_include(NAME)\n#endif\n";
    second_tree(&project, source, "").are("pass.preprocessed=2 pass.compiled=0");
}

#[test]
fn the_next_version_reuses_the_code_of_kernels_that_have_not_changed() {
    need!(support::recent_rocm());
    for project in &Project::for_each_driver() {
        Tree::new(project, "pkg-1", "pkg-1/b", "int version() { return V; }\n").check("-DV=1");
        let next = Tree::new(project, "pkg-2", "pkg-2/b", "int version() { return V; }\nint added;\n");
        next.check("-DV=2 -IROOT/new").are("pass.ir pass.compiled link.hit");
    }
}

#[test]
fn a_config_file_in_the_build_directory_is_that_directorys_own() {
    let project = need!(Project::new());
    for (name, value) in [("one", 1), ("two", 2)] {
        project.write(format!("{name}/b/flags.cfg"), format!("-DFROM_CONFIG={value}\n"));
        Tree::new(&project, name, &format!("{name}/b"), "int value = FROM_CONFIG;\n")
            .check("--config ./flags.cfg");
    }
}
