//! `toolchains/twins.toml`, checked against each compiler that is here.

use std::collections::BTreeSet;

use serde::Deserialize;

use crate::{
    check_cold, need, projects,
    support::{self, project::Project},
};

#[derive(Deserialize)]
struct Table {
    group: Vec<Group>,
}

#[derive(Deserialize)]
struct Group {
    shares: String,
    processors: Vec<String>,
    since: Option<u32>,
    until: Option<u32>,
}

fn llvm_of(project: &Project) -> String {
    let report: serde_json::Value =
        serde_json::from_str(&project.ok("rocwrap explain --json -- -c k.hip")).unwrap();
    report["command"][0].as_str().unwrap().rsplit_once("/bin/").unwrap().0.to_owned()
}

/// The rows for the project's compiler, each with the processors that it knows.
fn groups(project: &Project) -> Vec<Group> {
    let mut groups = toml::from_str::<Table>(include_str!("../../toolchains/twins.toml")).unwrap().group;
    // The error for an unknown processor lists the known ones.
    let listing = project
        .run(&format!(
            "{}/bin/clang -cc1 -triple amdgcn-amd-amdhsa -target-cpu none /dev/null",
            llvm_of(project)
        ))
        .stderr;
    groups.retain(|group| {
        (group.since.unwrap_or(0)..group.until.unwrap_or(u32::MAX)).contains(&project.clang_major)
    });
    groups.iter_mut().for_each(|group| {
        group.processors.retain(|name| listing.split([' ', ',', '\n']).any(|word| word == name))
    });
    groups.retain(|group| group.processors.len() > 1);
    assert!(groups.len() >= 7);
    groups
}

#[test]
fn llvm_defines_each_group_alike() {
    for project in projects("gfx1030") {
        let llvm = llvm_of(&project);
        if !std::path::Path::new(&llvm).join("include/llvm/Target").exists() {
            need!(support::skip("LLVM's headers"));
        }
        project.write("definition.cpp", include_str!("definition.cpp"));
        let flags =
            project.ok(&format!("{llvm}/bin/llvm-config --cxxflags --ldflags --libs")).replace('\n', " ");
        project.ok(&format!("g++ definition.cpp -o definition -w {flags} -std=c++17 -Wl,-rpath,{llvm}/lib"));
        let count = |ignored: &str, names: &str| {
            project.ok(&format!("./definition '{ignored}' {names}")).lines().collect::<BTreeSet<_>>().len()
        };
        assert_eq!(count("", "gfx1010 gfx1011 gfx1012"), 2);
        for group in groups(&project) {
            let ignored = match group.shares.as_str() {
                "code" => "",
                "code-without-images" => "-point-sample-accel",
                "optimiser" => "-user-sgpr-init16-bug",
                "bounded-optimiser" => {
                    "-user-sgpr-init16-bug,-point-sample-accel,-allocate1_5xvgprs,-1536-physical-vgprs"
                }
                _ => continue,
            };
            assert_eq!(
                count(ignored, &group.processors.join(" ")),
                1,
                "clang {}: {:?}",
                project.clang_major,
                group.processors
            );
        }
    }
}

#[test]
fn the_front_end_sees_each_group_alike() {
    for project in projects("gfx1030") {
        project.write("empty.c", "void f(void) {}\n");
        let clang = format!("{}/bin/clang -cc1 -triple amdgcn-amd-amdhsa empty.c -o -", llvm_of(&project));
        for group in groups(&project) {
            let view = |name: &String| {
                let [macros, ir] = ["-E -dM", "-emit-llvm"]
                    .map(|action| project.ok(&format!("{clang} -target-cpu {name} {action}")));
                let lines: BTreeSet<_> =
                    (macros + &ir).replace(name, "").lines().map(str::to_owned).collect();
                lines
            };
            let views: BTreeSet<_> = group.processors.iter().map(view).collect();
            assert_eq!(views.len(), 1, "clang {}: {:?}", project.clang_major, group.processors);
        }
    }
}

/// This kernel spills registers, and uses shared memory, atomics, half and double precision, division and a call.
const WORKLOAD: &str = "__attribute__((shared)) float tile[256];
    __attribute__((device, noinline)) double called(double x, long n) { return __builtin_sqrt(x) / (x + n % 7); }
    __attribute__((global)) void works(float *p, _Float16 *h, double *d, int n) {
      int id = __builtin_amdgcn_workitem_id_x();
      float kept[150];
      #pragma unroll
      for (int i = 0; i < 150; i++) kept[i] = ((volatile float *)p)[id + i];
      tile[id] = kept[n & 1] * h[id] + h[n];
      __builtin_amdgcn_s_barrier();
      #pragma unroll
      for (int i = 0; i < 150; i++) ((volatile float *)p)[i] = kept[149 - i] * tile[n] + kept[i];
      __atomic_fetch_add(p + n, called(*d, n) + __builtin_sinf(*p) * n, __ATOMIC_RELAXED);
    }\n";

#[test]
fn every_processor_gets_the_code_that_clang_compiles_for_it() {
    for mut project in projects("gfx1030") {
        let groups = groups(&project);
        let names: BTreeSet<_> = groups.iter().flat_map(|group| group.processors.clone()).collect();
        project.set("ROCWRAP_TARGETS", Vec::from_iter(names).join(","));
        project.source(WORKLOAD);
        let twins = groups.iter().filter(|group| group.shares.starts_with("code"));
        let followers: BTreeSet<_> = twins.flat_map(|group| &group.processors[1..]).collect();
        check_cold(&project, "").are(&format!("link.shared={}", followers.len()));
    }
}
