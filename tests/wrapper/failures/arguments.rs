use std::os::unix::process::ExitStatusExt;

use crate::{bench::bench, fake, need};

#[test]
fn an_object_after_a_source_is_not_source() {
    let bench = need!(bench());
    bench.ok("gcc -fPIC -c f.c");
    bench.ok("gcc -shared f.o -o libf.so.1");
    bench.ok("ar rcs 'lib f.a' f.o");
    bench.write("s.S", "#define EMPTY\n.section .note.GNU-stack,\"\",@progbits\n");
    for line in ["hipcc b.cpp f.o s.S", "hipcc b.cpp 'lib f.a' f.c", "rocwrap -x hip b.cpp libf.so.1"] {
        bench.run(&format!("{line} -nogpuinc -o b")).quiet();
    }
}

#[test]
fn an_options_value_is_not_a_source() {
    let bench = need!(bench());
    bench.write("forced.cpp", "");
    bench.run("hipcc -nogpuinc -MD -MT x.cpp -MF deps.c -include forced.cpp -c b.cpp -o out.cpp").quiet();
    assert!(bench.text("deps.c").starts_with("x.cpp:"));
    assert_eq!(bench.targets_in("out.cpp"), "gfx1030");
}

#[test]
fn no_argument_passes_through_a_shell() {
    let bench = need!(bench());
    for name in ["p$(echo hi).o", "o$HOME_x.o", "a `b` \"c\";.o"] {
        bench.run_words(["hipcc", "-nogpuinc", "-I", "", "-c", "b.cpp", "-o", name]).quiet();
        assert_eq!(bench.targets_in(name), "gfx1030");
    }
}

#[test]
fn a_response_file_works_like_the_command_line() {
    let bench = need!(bench()).without_targets();
    bench.write("args", "--offload-arch=gfx900\n-nogpuinc -c\nb.cpp\n-o\n'a b.o'\n");
    bench.run("hipcc @args").quiet();
    assert_eq!(bench.targets_in("a b.o"), "gfx900");
}

#[test]
fn a_failure_keeps_the_compilers_status_and_words() {
    let bench = need!(bench());
    bench.write("bad.cpp", "oops");
    let outcome = bench.run("hipcc -nogpuinc -c bad.cpp").code(1);
    assert!(outcome.stdout.is_empty() && !outcome.stderr.contains("rocwrap"), "{outcome:?}");
    bench.run("hipcc -c b.cpp -o").code(1).fails_with(&["argument to '-o' is missing"]);
}

#[test]
fn a_killed_compiler_is_seen_as_killed() {
    let sandbox = fake::debian();
    sandbox.write_executable("sys/usr/lib/llvm-21/bin/clang", "#!/bin/sh\nkill -TERM $$\n");
    assert_eq!(sandbox.run("rocwrap -c a.cpp").status.signal(), Some(15));
}
