//! A seeded sequence of edits, flag changes and target changes, each checked against an uncached compile.

use std::{env, fs};

use proptest::{
    collection::vec,
    prelude::*,
    strategy::ValueTree,
    test_runner::{RngSeed, TestRunner},
};

use crate::{project::Project, support};

const HEADERS: [&str; 5] = ["first/value.h", "second/value.h", "gpu.h", "optional.h", "value.h"];
const FLAGS: [&str; 5] = ["", "", "-g", "-Wall -DEXTRA=1", "-fgpu-rdc"];
const TARGETS: [&str; 4] = ["gfx1030", "gfx906", "gfx906,gfx1030", "gfx1030,gfx90a:xnack-"];

#[derive(Clone, Debug)]
enum Step {
    Header { index: usize, value: u8, style: u8 },
    Remove(usize),
    Source { host: u8, device: u8, style: u8 },
    Flags(usize),
    Targets(usize),
    Trim,
}

fn step() -> impl Strategy<Value = Step> {
    prop_oneof![
        5 => (0..HEADERS.len(), 0..2u8, 0..5u8).prop_map(|(index, value, style)| Step::Header { index, value, style }),
        2 => (0..HEADERS.len()).prop_map(Step::Remove),
        4 => (0..2u8, 0..2u8, 0..5u8).prop_map(|(host, device, style)| Step::Source { host, device, style }),
        1 => (0..FLAGS.len()).prop_map(Step::Flags),
        3 => (0..TARGETS.len()).prop_map(Step::Targets),
        1 => Just(Step::Trim),
    ]
}

/// Few values and few styles, so that states come round again and the cache has the chance to be wrong.
fn styled(text: String, style: u8) -> String {
    match style {
        0 => text,
        1 => format!("{text}// a comment\n"),
        2 => format!("// a line more\n{text}"),
        3 => format!("{text}#define UNUSED 1\n"),
        _ => text.replace('\n', "\r\n"),
    }
}

fn source(host: u8, device: u8) -> String {
    format!(
        "#include \"value.h\"
#if defined(__gfx1030__) && __has_include(\"gpu.h\")
#include \"gpu.h\"
#else
#define GPU 7
#endif
#if __has_include(\"optional.h\")
int optional;
#endif
int host() {{ int unused; return VALUE + {host} + __LINE__; }}
__attribute__((global)) void store(int *to) {{ *to = VALUE * 100 + GPU * 10 + {device}; }}\n"
    )
}

/// `CACHE_TEST_SEED` and `CACHE_TEST_STEPS` make a longer or a different run.
#[test]
fn no_sequence_of_changes_gives_a_stale_result() {
    let setting = |name: &str, default: u64| env::var(name).map_or(default, |text| text.parse().unwrap());
    for mut project in Project::for_each_driver() {
        let rng_seed = RngSeed::Fixed(setting("CACHE_TEST_SEED", 1) + u64::from(project.clang_major));
        let mut runner = TestRunner::new(ProptestConfig { rng_seed, ..support::seeded(1) });
        let steps =
            vec(step(), setting("CACHE_TEST_STEPS", 25) as usize).new_tree(&mut runner).unwrap().current();
        project.source(&source(0, 0));
        project.write("last/value.h", "#define VALUE 9\n");
        let (mut flags, mut reused) = ("", 0);
        for step in steps {
            println!("{step:?}");
            match step {
                Step::Header { index, value, style } => {
                    let name = if HEADERS[index] == "gpu.h" { "GPU" } else { "VALUE" };
                    project.write(HEADERS[index], styled(format!("#define {name} {index}{value}\n"), style));
                }
                Step::Remove(index) => drop(fs::remove_file(project.path(HEADERS[index]))),
                Step::Source { host, device, style } => project.source(&styled(source(host, device), style)),
                Step::Flags(index) => flags = FLAGS[index],
                Step::Targets(index) => drop(project.set("ROCWRAP_TARGETS", TARGETS[index])),
                Step::Trim => drop(project.ok("rocwrap cache trim --to 20KB")),
            }
            reused += 1 - project.check(&format!("-Ifirst -Isecond -Ilast {flags}")).of("command.miss");
        }
        assert!(reused > 0, "the sequence never used the cache");
    }
}
