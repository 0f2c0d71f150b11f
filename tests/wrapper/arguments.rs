//! Bytes, order and spelling, and response files.

use std::{
    cell::Cell,
    collections::BTreeSet,
    ffi::{OsStr, OsString},
    os::unix::ffi::{OsStrExt, OsStringExt},
};

use proptest::{collection::vec, prelude::*, sample::select, test_runner::TestRunner};
use rocwrap::{
    cmdline::args::{self, response},
    context::Context,
    sys::host::Host,
    wrapper::persona::Persona,
};

use crate::{bench::bench, fake, need, support::seeded};

const PIECES: &[&str] = &[
    "-c",
    "-E",
    "-M",
    "-S",
    "-o out",
    "-O2",
    "-g",
    "k.hip",
    "a.cpp",
    "b.c",
    "c.o",
    "libd.so.1",
    "-x hip",
    "-x c++",
    "-x none",
    "-MT x.cpp",
    "-Xclang -c",
    "-I ",
    "--offload-arch=gfx1031,gfx900",
    "--amdgpu-target=gfx90a",
    "--offload-arch=gfx90a:xnack+",
    "--offload-arch=native",
    "--offload-arch=gfx000",
    "--offload-arch=",
    "--no-offload-arch=gfx900",
    "-Xarch_gfx1031 -DA",
    "-Xarch_gfx90a -DB",
    "-fgpu-rdc",
    "--hip-link",
    "--cuda-host-only",
    "--cuda-device-only",
    "-fPIC",
    "-flto=4",
    "-fcf-protection",
    "-fipa-pta",
    "-fhardened",
    "-mabm",
    "-ftrivial-auto-var-init=zero",
    "-Wp,-DX,-D_GLIBCXX_ASSERTIONS",
    "-isystem /usr/include",
    "-parallel-jobs=2",
    "-shared",
    "-lm",
    "-MD",
    "-v",
    "-fopenmp",
    "--sysroot=old",
];

const CONFIGS: &[&str] = &[
    "",
    "targets = 'gfx1100 gfx90a:xnack-'\nflags.device.add = ['-DD']\nflags.host.remove = ['-g']\nflags.link.add = ['-ldl']",
    "targets = 'gfx1031 gfx90a'\nmode = 'intersect'\nsubstitute.gfx1031 = 'gfx1030'\nflags.host.add = ['-DH']",
    "targets = 'rdna3'\nmode = 'fill'\ngeneric = true\nexclude = 'gfx900'",
    "targets = 'gfx000'",
    "targets = 'gfx1100 gfx900'\nmode = 'replace'",
];

fn any_word() -> impl Strategy<Value = OsString> {
    let option = select(PIECES).prop_map(|piece| piece.split(' ').next().unwrap().into());
    prop_oneof![option, Just("--".into()), vec(1..=u8::MAX, 0..6).prop_map(OsString::from_vec)]
}

proptest! {
    #![proptest_config(seeded(512))]

    #[test]
    fn parsing_then_printing_changes_nothing(words in vec(any_word(), 0..12)) {
        prop_assert_eq!(args::print(args::parse(&words)), words);
    }

    #[test]
    fn a_written_response_file_splits_back(words in vec(any_word(), 0..12)) {
        prop_assert_eq!(response::split(&response::quote(&words)), words);
    }
}

#[test]
fn rewriting_twice_equals_rewriting_once() {
    let sandbox = fake::debian();
    fake::amd(&sandbox, "old", "5.4.1", 15);
    let commands = (
        select(CONFIGS),
        select(&["sys/usr", "old"][..]),
        select(&["rocwrap", "clang++", "hipcc"][..]),
        vec(select(PIECES), 1..9),
    );
    let rewritten = Cell::new(0);
    let result = TestRunner::new(seeded(1500)).run(&commands, |(config, root, name, pieces)| {
        let env = [
            ("ROCWRAP_CONFIG", sandbox.write("c.toml", config)),
            ("ROCWRAP_SYSTEM_ROOT", sandbox.path("sys")),
            ("ROCM_PATH", sandbox.path(root)),
        ];
        let host = Host {
            env: env.map(|(name, path)| (name.into(), path.into())).into(),
            cwd: sandbox.root().into(),
            argv0: name.into(),
            exe: "/".into(),
        };
        let rewrite = |words| {
            Persona::of(name.as_ref())
                .answer(words, &Context::load(host.clone())?)
                .map(|answer| answer.plan.unwrap_or_default().args)
        };
        if let Ok(once) = rewrite(pieces.join(" ").split(' ').map(OsString::from).collect()) {
            rewritten.set(rewritten.get() + 1);
            prop_assert_eq!(rewrite(once.clone()), Ok(once));
        }
        Ok(())
    });
    result.unwrap();
    assert!(rewritten.get() > 1000, "only {} commands were accepted", rewritten.get());
}

#[test]
fn empty_and_non_utf8_arguments_arrive_in_order() {
    let sandbox = fake::debian();
    let given = [&b"-I"[..], b"", b"", b"-DA=\xff\xfe", b"-c", b"caf\xe9.cpp", b"-o", b"a b$(x)'\".o"];
    let output = sandbox.command("rocwrap").args(given.map(OsStr::from_bytes)).output().unwrap();
    assert!(output.stdout.ends_with(&[given.join(&0), vec![0]].concat()), "{output:?}");
}

#[test]
fn nested_response_files_are_read_and_left_as_they_were() {
    let sandbox = fake::debian();
    let outer = "\u{feff}-c 'a b.hip'\r\n@sub/inner -I \"\"\r\n";
    sandbox.write("outer", outer);
    sandbox.write("sub/inner", "--offload-arch=gfx900,gfx906 -DA=\\\"x\\ y\\\"");
    let words = fake::explain(&sandbox, "-- -cuid=1 @outer @absent");
    let expected = [
        "-c",
        "a b.hip",
        "--offload-arch=gfx900",
        "--offload-arch=gfx906",
        "-DA=\"x y\"",
        "-I",
        "",
        "@absent",
    ];
    assert!(words.ends_with(&expected.map(String::from)), "{words:?}");
    sandbox.ok("rocwrap @outer");
    assert_eq!(sandbox.text("outer"), outer);
}

#[test]
fn runaway_response_files_are_refused() {
    let sandbox = fake::debian();
    sandbox.write("loop", "@loop");
    sandbox.run("rocwrap @loop").code(2).fails_with(&["includes itself"]);
    for level in 0..70 {
        sandbox.write(format!("deep{level}"), format!("@deep{}", level + 1));
        sandbox.write(
            format!("wide{level}"),
            if level < 40 { format!("@wide{0} @wide{0}", level + 1) } else { String::new() },
        );
    }
    sandbox.run("rocwrap @deep0").fails_with(&["nested more than 64"]);
    sandbox.run("rocwrap @wide0").fails_with(&["passes the limit"]);
    sandbox.write("wide", "-\0c\0");
    sandbox.run("rocwrap @wide").fails_with(&["UTF-16"]);
}

#[test]
fn a_command_too_long_for_exec_still_compiles() {
    let bench = need!(bench());
    let mut text = format!("-DLONG={} '' -nogpuinc ", "x".repeat(200_000));
    text.extend((0..5000).map(|number| format!("-DM{number}=\\\"a\\ b\\\" ")));
    bench.write("args", text + "-c long.cpp -o long.o");
    bench
        .write("long.cpp", format!("{}static_assert(sizeof M4999 == 4, \"\");", crate::support::BARE_KERNEL));
    bench.run("hipcc @args").quiet();
    assert_eq!(bench.targets_in("long.o"), "gfx1030");
}

#[test]
fn response_files_split_as_clang_splits_them() {
    let bench = need!(bench());
    // Clang names every word as a missing file. The x keeps words from being empty or options.
    let piece = select(&["x", " x", "\tx", "\r\nx", "'", "\"", "\\", "\\\\", "#", "é", "$"][..]);
    let result = TestRunner::new(seeded(40)).run(&vec(piece, 0..40), |pieces| {
        let text = format!("x{}", pieces.concat());
        bench.write("words", &text);
        let outcome = bench.run(&format!("{} -fno-color-diagnostics @words", bench.rocm.clang().display()));
        let theirs: Vec<_> = outcome
            .stderr
            .split("no such file or directory: '")
            .skip(1)
            .map(|rest| &rest[..rest.rfind("'\n").unwrap()])
            .collect();
        let ours: Vec<_> =
            response::split(text.as_bytes()).into_iter().map(|word| word.into_string().unwrap()).collect();
        prop_assert_eq!(ours, theirs);
        Ok(())
    });
    result.unwrap();
}

#[test]
fn every_option_that_clang_lists_takes_as_many_words_as_in_clang() {
    let bench = need!(bench());
    let clang = bench.rocm.clang().display().to_string();
    let listing = bench.ok(&format!("{clang} --autocomplete=-"));
    let stops_early = |option: &str| {
        [
            "--config",
            "--driver-mode",
            "-cc1",
            "--print",
            "-print",
            "-dump",
            "--help",
            "-help",
            "--version",
            "--autocomplete",
            "-working",
        ]
        .iter()
        .any(|start| option.starts_with(start))
    };
    let options: Vec<_> = listing
        .lines()
        .filter_map(|line| line.split('\t').next())
        .filter(|option| option.len() > 1 && !option.ends_with(['=', ',']) && !stops_early(option))
        .collect();
    bench.write(
        "all",
        options
            .iter()
            .enumerate()
            .map(|(index, option)| format!("{option} word{index}\n"))
            .collect::<String>(),
    );
    let errors = bench.run(&format!("{clang} -ferror-limit=0 -### @all")).stderr;
    let inputs: BTreeSet<_> = errors
        .lines()
        .filter_map(|line| {
            line.split_once("no such file or directory: 'word")?.1.split('\'').next()?.parse::<usize>().ok()
        })
        .collect();
    assert!(inputs.len() > 500, "{errors}");
    let disagrees = |&(index, option): &(usize, &&str)| {
        (args::parse([*option, "word"]).len() == 2) != inputs.contains(&index)
    };
    let wrong: Vec<_> = options
        .iter()
        .enumerate()
        .filter(disagrees)
        .map(|(_, option)| *option)
        .filter(|option| !errors.contains(&format!("'{option}'")))
        .collect();
    assert_eq!(wrong, [""; 0]);
}

#[test]
fn the_explained_command_gives_the_same_object() {
    let mut bench = need!(bench());
    bench.set("CPLUS_INCLUDE_PATH", "/usr/include");
    let args = "-fcf-protection '-DS=\"a $b\"' -c k.hip -o k.o";
    bench.ok(&format!("hipcc {args}"));
    let wrapped = bench.read("k.o");
    bench.write("by-hand.sh", bench.ok(&format!("rocwrap explain --as hipcc -- {args}")));
    bench.ok("sh -c 'rm k.o && . ./by-hand.sh'");
    assert!(wrapped == bench.read("k.o"));
}
