//! Commands with further outputs, further tools, or another program in front of clang.

use std::fs;

use crate::{need, project::Project, support};

#[test]
fn split_debug_information_comes_back_with_its_object() {
    let mut project = need!(Project::new());
    // The new driver gives the GPU's split debug information a random name.
    if project.clang_major >= 23 {
        project.ok(&project.line("-g -gsplit-dwarf"));
        return project.counts().are("bypass.side-output");
    }
    project.set("ROCWRAP_TARGETS", "gfx1030,gfx1031");
    let take_split_files = || {
        let files = project
            .files_under(".")
            .into_iter()
            .filter(|path| path.extension().is_some_and(|it| it == "dwo"));
        Vec::from_iter(files.map(|path| (fs::read(&path).unwrap(), fs::remove_file(&path).unwrap(), path)))
    };
    for (comment, expected) in
        [("", "pass.compiled=3"), ("", "pass.recorded=3"), ("// new\n", "pass.compiled=3")]
    {
        project.source(comment);
        let object = project.uncached("-g -gsplit-dwarf").1.unwrap();
        let split = take_split_files();
        project.ok(&project.line("-g -gsplit-dwarf"));
        project.counts().are(expected);
        assert!(split.len() == 3 && take_split_files() == split && project.read("k.o") == object);
    }
}

#[test]
fn spirv_is_cached_beside_machine_code() {
    need!(support::on_system("rocm7"));
    need!(support::tool("llvm-spirv-22"));
    for mut project in Project::for_each_driver() {
        project.ok("mkdir tools");
        project.ok("ln -s /usr/bin/llvm-spirv-22 tools/llvm-spirv");
        project.source("#ifdef __SPIRV__\n#include \"spirv.h\"\n#endif\n");
        project.write("spirv.h", "");
        project.set("ROCWRAP_TARGETS", "amdgcnspirv,gfx1030");
        let flags = "-Btools -MD";
        project.check(flags).are("command.miss");
        project.check(flags).are("command.hit");
        assert!(project.text("k.d").contains("spirv.h"));
        project.set("ROCWRAP_TARGETS", "amdgcnspirv,gfx1030,gfx906");
        project.check(flags).are("pass.recorded=3 pass.compiled");
        project.notices(flags, || drop(project.write("spirv.h", "__attribute__((global)) void more() {}\n")));

        // SPIR-V holds the pass's arguments, so those that list its headers would show.
        project.set("ROCWRAP_CACHE_DIR", "");
        let expected = project.uncached(flags).1;
        assert!(
            project.outcome_and_object(&project.line(flags)).1 == expected
                && project.text("k.d").contains("spirv.h")
        );
    }
}

/// Simulated: TheRock's wheels have such a program in the place of each link.
#[test]
fn a_clang_behind_a_small_program_is_cached() {
    for (message, expected) in
        [("could not find path component of main program", "command.hit"), ("", "command.assembled")]
    {
        let mut project = need!(Project::on_one_system());
        let real = format!("/usr/lib/llvm-{}", project.clang_major);
        project.ok("mkdir -p llvm/bin");
        project
            .ok(&format!("sh -c 'ln -s {real}/lib llvm; ln -s {real}/bin/* llvm/bin; rm llvm/bin/clang++'"));
        let launcher = format!(
            "#include <stdio.h>\n#include <unistd.h>\nint main(int count, char **words) {{
    words[0] = \"{real}/bin/clang++\"; execv(words[0], words); return puts(\"{message}\"); }}\n"
        );
        project.write("launcher.c", launcher);
        project.ok("gcc launcher.c -o llvm/bin/clang++");
        let llvm = project.path("llvm");
        project.set("ROCWRAP_TOOLCHAIN_LLVM", llvm);
        project.check("").are("command.miss");
        project.check("").are(expected);
    }
}
