//! A seeded sequence of edits, moves of the tree, and changes of flags and targets, each checked against an uncached
//! compile.

use std::{collections::BTreeMap, env, fs};

use proptest::{
    collection::vec,
    prelude::*,
    strategy::ValueTree,
    test_runner::{RngSeed, TestRunner},
};

use crate::{project::Project, support};

const HEADERS: [&str; 5] = ["first/value.h", "second/value.h", "gpu.h", "optional.h", "value.h"];
const FLAGS: [&str; 3] = ["-g", "-g -ffile-prefix-map=TREE=/src", "-Wall -DEXTRA=1"];
const TARGETS: [&str; 4] = ["gfx1030", "gfx906,gfx1031", "gfx1030,gfx1031,gfx1032", "gfx1030,gfx90a:xnack-"];

#[derive(Clone, Debug)]
enum Step {
    Header {
        index: usize,
        value: u8,
        style: u8,
    },
    Remove(usize),
    Source {
        host: u8,
        device: u8,
        style: u8,
    },
    /// Gives a host function, or a macro that nothing uses, a value that it has never had.
    NewHostCode,
    NewUnusedMacro,
    Flags(usize),
    Targets(usize),
    /// Moves the sources to one of a few directories.
    Move(usize),
    Trim,
    Nothing,
}

fn step() -> impl Strategy<Value = Step> {
    let header = |(index, value, style)| Step::Header { index, value, style };
    let source = |(host, device, style)| Step::Source { host, device, style };
    prop_oneof![
        3 => (0..HEADERS.len(), 0..2u8, 0..5u8).prop_map(header),
        1 => (0..HEADERS.len()).prop_map(Step::Remove),
        3 => (0..2u8, 0..2u8, 0..5u8).prop_map(source),
        4 => Just(Step::NewHostCode),
        2 => Just(Step::NewUnusedMacro),
        2 => Just(Step::Nothing),
        2 => (0..FLAGS.len()).prop_map(Step::Flags),
        4 => (0..TARGETS.len()).prop_map(Step::Targets),
        4 => (0..3usize).prop_map(Step::Move),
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
    let host = if host == 0 { "0" } else { "sizeof(__FILE__)" };
    format!(
        "#include \"value.h\"
#include \"unused.h\"
#include \"host.h\"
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
fn run_sequence(project: &mut Project, form: &str, hits: &mut BTreeMap<&str, u64>) {
    let setting = |name: &str, default: u64| env::var(name).map_or(default, |text| text.parse().unwrap());
    let seed = setting("CACHE_TEST_SEED", 1) + u64::from(project.clang_major) + 100 * form.len() as u64;
    let mut runner = TestRunner::new(ProptestConfig { rng_seed: RngSeed::Fixed(seed), ..support::seeded(1) });
    let steps =
        vec(step(), setting("CACHE_TEST_STEPS", 24) as usize).new_tree(&mut runner).unwrap().current();
    let trees = ["tree", "longer-tree", "third/tree"].map(|name| project.path(name));
    project.ok("rm -rf tree longer-tree third");
    project.ok("mkdir third");
    let mut tree = &trees[0];
    project.source_path = tree.join("k.hip").display().to_string();
    project.source(&source(0, 0));
    for (header, text) in [("last/value.h", "#define VALUE 9\n"), ("unused.h", "\n"), ("host.h", "")] {
        project.write(tree.join(header), text);
    }
    // Other flags last for four steps, since most of them rule out a tier.
    let (mut flags, mut flags_until) = ("", 0);
    for (number, step) in steps.into_iter().enumerate() {
        println!("{form} {step:?}");
        match step {
            Step::Header { index, value, style } => {
                let name = if HEADERS[index] == "gpu.h" { "GPU" } else { "VALUE" };
                project.write(
                    tree.join(HEADERS[index]),
                    styled(format!("#define {name} {index}{value}\n"), style),
                );
            }
            Step::Remove(index) => drop(fs::remove_file(tree.join(HEADERS[index]))),
            Step::Source { host, device, style } => project.source(&styled(source(host, device), style)),
            Step::NewHostCode => {
                drop(project.write(tree.join("host.h"), format!("int counted = {number};\n")))
            }
            Step::NewUnusedMacro => {
                drop(project.write(tree.join("unused.h"), format!("#define NUMBER {number}\n")))
            }
            Step::Flags(index) => (flags, flags_until) = (FLAGS[index], number + 4),
            Step::Targets(index) => drop(project.set("ROCWRAP_TARGETS", TARGETS[index])),
            Step::Move(index) => {
                fs::rename(std::mem::replace(&mut tree, &trees[index]), &trees[index]).unwrap();
                project.source_path = tree.join("k.hip").display().to_string();
            }
            Step::Trim => drop(project.ok("rocwrap cache trim --to 40KB")),
            Step::Nothing => {}
        }
        let flags = if number < flags_until { flags } else { "" };
        // A macro's first new value only stores the preprocessed text, so it gets a second.
        for round in 0..1 + u32::from(matches!(step, Step::NewUnusedMacro)) {
            if round > 0 {
                project.write(tree.join("unused.h"), format!("#define NUMBER -{number}\n"));
            }
            let counts = project.check(
                &format!("-ITREE/first -ITREE/second -ITREE/last {form} {flags}")
                    .replace("TREE", tree.to_str().unwrap()),
            );
            hits.iter_mut().for_each(|(tier, count)| *count += counts.of(tier));
        }
    }
}

#[test]
fn no_sequence_of_changes_gives_a_stale_result() {
    for mut project in Project::for_each_driver() {
        let forms: &[&str] = match project.clang_major {
            // Clang 15 has only the old offload driver for HIP, and clang 24 only the new one.
            ..18 | 24.. => &["", "-O3", "-fgpu-rdc"],
            _ => &["--no-offload-new-driver", "--offload-new-driver", "-fgpu-rdc"],
        };
        // Clang 15 cannot print its IR to a file.
        let is_recent = project.clang_major >= 18;
        let tiers = ["command.hit", "pass.recorded", "pass.preprocessed", "link.hit"].into_iter();
        let mut hits = tiers.chain(is_recent.then_some("pass.ir")).map(|tier| (tier, 0)).collect();
        forms.iter().for_each(|form| run_sequence(&mut project, form, &mut hits));
        println!("clang {}: {hits:?}", project.clang_major);
        assert!(hits.values().all(|count| *count >= 5), "clang {}: {hits:?}", project.clang_major);
    }
}
