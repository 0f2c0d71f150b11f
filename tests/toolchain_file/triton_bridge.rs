//! Bridges. The checkouts are made from the rules themselves, and hold none of Triton's code.

use std::{collections::BTreeMap, fs, path::Path};

use crate::{
    assert_says, need, sandbox,
    support::{Sandbox, on_recent_system},
    triton_llvm::{install, system},
};

const ENV: &str = "rocwrap env --for triton --source checkout --out root";
const SHADOW: &str = "root/triton/source";
const IR_BINDINGS: &str = "python/src/ir.cc";

fn bridges_dir() -> std::path::PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("toolchains/triton-bridges")
}

/// Writes a checkout with each pattern as often as the bridge expects it, and returns the bridge's LLVM release.
fn write_checkout(sandbox: &Sandbox, bridge: &str) -> String {
    let text = [bridge, "every-pair.toml"].map(|name| fs::read_to_string(bridges_dir().join(name)).unwrap());
    let bridge: toml::Table = text.join("\n").parse().unwrap();
    let field = |name: &str| bridge[name].as_str().unwrap().to_owned();
    let mut files = BTreeMap::<_, String>::new();
    for edit in bridge["rule"].as_array().unwrap().iter().flat_map(|rule| rule["edit"].as_array().unwrap()) {
        let instance = edit["find"].as_str().unwrap().replace('$', "my_").replace("...", "");
        for (path, count) in edit["places"].as_table().unwrap() {
            *files.entry(path).or_default() +=
                &format!("{instance};\n").repeat(count.as_integer().unwrap() as usize);
        }
    }
    for (path, text) in files {
        sandbox.write(format!("checkout/{path}"), text);
    }
    // A bridge for a commit names no version.
    let version = Some(field("triton")).filter(|name| name.contains('.')).unwrap_or("3.8.0".into());
    sandbox.write("checkout/python/triton/__init__.py", format!("__version__ = '{version}'"));
    sandbox.write("checkout/cmake/llvm-hash.txt", field("pin"));
    field("llvm")
}

/// Triton 3.4 and a simulated LLVM 21.
fn bridged_pair() -> Option<Sandbox> {
    let sandbox = system("gfx1030")?;
    install(&sandbox, "/usr/lib/llvm-21", "lib", &write_checkout(&sandbox, "3.4-llvm-21.toml"));
    Some(sandbox)
}

fn append(sandbox: &Sandbox, file: &str, line: &str) {
    let path = format!("checkout/{file}");
    sandbox.write(&path, sandbox.text(&path) + line);
}

#[test]
fn each_bridge_gives_a_shadow_tree_and_a_patch_with_the_same_edits() {
    let names =
        fs::read_dir(bridges_dir()).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    for name in names.filter(|name| name != "every-pair.toml") {
        let sandbox = need!(system("gfx1030"));
        let llvm = write_checkout(&sandbox, &name);
        for version in ["20.1.8", "21.1.8", "22.1.8", "23.1.4", "24.1.0"] {
            install(&sandbox, &format!("/usr/lib/llvm-{}", &version[..2]), "lib", version);
        }
        sandbox.ok("cp -r checkout before");
        let outcome = sandbox.run(ENV).ok();
        assert_says(
            &outcome.stderr,
            &[&format!("found LLVM {llvm}"), "the bridge", "root/triton/bridge.patch"],
        );
        assert_says(&outcome.stdout, &[&format!("-S{}", sandbox.path(SHADOW).display())]);
        sandbox.ok("diff -r before checkout");
        sandbox.run(&format!("diff -r checkout {SHADOW}")).code(1);

        sandbox.ok(&format!("cp -rL {SHADOW} bridged"));
        sandbox.ok("patch -p1 -d checkout -i ../root/triton/bridge.patch");
        sandbox.ok("diff -r -x rocwrap-bridge.txt checkout bridged");
        let outcome = sandbox.run(ENV).ok();
        assert_says(&outcome.stderr, &["the checkout has its edits"]);
        assert!(!outcome.stdout.contains(SHADOW) && !sandbox.path(SHADOW).exists(), "{}", outcome.stdout);
    }
}

#[test]
fn a_fork_is_bridged_while_every_rule_fits() {
    let sandbox = need!(bridged_pair());
    let calls = "make<ConstantIntOp> ( /*value=*/ f(1, 2),\r\n  type);\r\n".repeat(11)
        + &"make<ConstantFloatOp>(x, y);\r\n".repeat(2);
    sandbox.write(format!("checkout/{IR_BINDINGS}"), format!("\u{feff}// ConstantIntOp>(a, b)\r\n{calls}"));
    let scalarize = "third_party/amd/lib/TritonAMDGPUToLLVM/ScalarizePackedFOps.cpp";
    sandbox.write(format!("checkout/{scalarize}"), "\u{feff}IRBuilder b(c);");
    sandbox.write("checkout/python/triton/__init__.py", "__version__ = '3.4.1+vendor'");
    sandbox.write("checkout/cmake/llvm-hash.txt", "0123456789abcdef");
    assert_says(&sandbox.run(ENV).ok().stderr, &["warning", "a Triton that wants commit 8957e64a20fc"]);
    let bridged = sandbox.text(format!("{SHADOW}/{IR_BINDINGS}"));
    assert_eq!(bridged.matches("make<ConstantIntOp>(type, f(1, 2));\r\n").count(), 11, "{bridged}");
    assert!(bridged.starts_with("\u{feff}// ConstantIntOp>(a, b)\r\n"), "{bridged}");
    assert_eq!(
        sandbox.text(format!("{SHADOW}/{scalarize}")),
        "\u{feff}#include \"llvm/IR/IRBuilder.h\"\nIRBuilder<> b(c);"
    );
    sandbox.ok("patch --binary --dry-run -p1 -d checkout -i ../root/triton/bridge.patch");
}

#[test]
fn a_checkout_that_differs_is_refused_with_the_rule_and_the_file() {
    let nested =
        "ConstantFloatOp>(make<ConstantFloatOp>(a, b), c);".to_owned() + &"ConstantIntOp>(a, b);".repeat(11);
    let declaration = "FailureOr<LLVM::LLVMFuncOp> convertFuncOpToLLVMFuncOp(int);";
    type Change<'a> = &'a dyn Fn(&Sandbox);
    let differences: [(Change, &str); 4] = [
        (
            &|sandbox| append(sandbox, IR_BINDINGS, "ConstantFloatOp>(a, b);"),
            "constant-type-first expects 2 places in python/src/ir.cc and finds 3",
        ),
        (
            &|sandbox| _ = sandbox.write(format!("checkout/{IR_BINDINGS}"), &nested),
            "constant-type-first finds one place within another in python/src/ir.cc",
        ),
        (
            &|sandbox| fs::remove_file(sandbox.path("checkout/python/src/llvm.cc")).unwrap(),
            "library-info-triple needs python/src/llvm.cc",
        ),
        (
            &|sandbox| _ = sandbox.write("checkout/third_party/vendor/lib/Extra.cpp", declaration),
            "function-conversion expects 0 places in third_party/vendor/lib/Extra.cpp and finds 1",
        ),
    ];
    for (change, cause) in differences {
        let mut sandbox = need!(bridged_pair());
        change(&sandbox);
        sandbox.set("LLVM_SYSPATH", sandbox.path("system/usr/lib/llvm-21"));
        let run = "rocwrap run --for triton --source checkout -- touch started";
        sandbox.run(run).code(1).fails_with(&[cause, "cmake/rocwrap-bridge.txt"]);
        assert!(!sandbox.path("started").exists());
        sandbox.write("checkout/cmake/rocwrap-bridge.txt", "\u{feff}triton-3.4.0-llvm-21\r\n");
        sandbox.ok(run);
    }
}

#[test]
fn the_wanted_llvm_commit_and_a_snapshot_get_no_bridge() {
    let mut sandbox = need!(bridged_pair());
    for (prefix, verdict) in
        [("/opt/llvm-8957e64a", "built from that commit"), ("/opt/snapshot", "not been tried")]
    {
        let llvm = install(&sandbox, prefix, "lib", "21.0.0git");
        sandbox.set("LLVM_SYSPATH", llvm);
        assert_says(&sandbox.run(ENV).ok().stderr, &[verdict]);
        assert!(!sandbox.path(SHADOW).exists());
    }
}

#[test]
fn doctor_lists_the_rules() {
    let sandbox = need!(bridged_pair());
    let doctor = "rocwrap doctor --for triton --source checkout --no-build";
    assert_says(
        &sandbox.run(doctor).stdout,
        &["triton-3.4.0-llvm-21", "constant-type-first (17 places): The builders"],
    );
    let report: serde_json::Value =
        serde_json::from_str(&sandbox.run(&format!("{doctor} --json")).stdout).unwrap();
    let finding = report["findings"].as_array().unwrap().iter().find(|it| it["id"] == "triton-llvm").unwrap();
    assert_eq!(finding["rules"][0]["name"], "constant-type-first");
    assert_eq!(finding["rules"][0]["places"][IR_BINDINGS], 13);
}

#[test]
fn the_arguments_for_the_shadow_tree_do_not_pile_up() {
    let mut sandbox = need!(bridged_pair());
    let print = "rocwrap run --for triton --source checkout -- printenv TRITON_APPEND_CMAKE_ARGS";
    let once = sandbox.ok(print);
    sandbox.set("TRITON_APPEND_CMAKE_ARGS", once.trim_end());
    assert_eq!(sandbox.ok(print), once);
}

#[test]
fn a_root_inside_the_checkout_is_not_taken_for_its_sources() {
    let sandbox = need!(bridged_pair());
    for _ in 0..2 {
        sandbox.ok("rocwrap env --for triton --source checkout --out checkout/python/root");
    }
    assert!(!sandbox.path("checkout/python/root/triton/source/python/root").exists());
}

#[test]
fn operations_that_mlir_23_rejects_unbridged_are_right_when_bridged() {
    need!(on_recent_system());
    let sandbox = need!(sandbox("gfx1030"));
    write_checkout(&sandbox, "3.8-llvm-23.toml");
    sandbox.ok("cp -r src/bridged/. checkout");
    for file in ["bin/CMakeLists.txt", "test/CMakeLists.txt", "third_party/nvidia/backend/compiler.py"] {
        sandbox.write(format!("checkout/{file}"), "");
    }
    sandbox.ok("cmake -G Ninja -S checkout -B checkout/build -DCMAKE_PREFIX_PATH=/usr/lib/llvm-23");
    sandbox.ok("cmake --build checkout/build");
    assert_says(
        &sandbox.run("checkout/build/print-module").code(1).stderr,
        &["raw.ptr.buffer.load", "operands"],
    );
    fs::remove_file(sandbox.path("checkout/third_party/nvidia/backend/generated.txt")).unwrap();

    // CMake is called as setup.py calls it, in the build directory that has just built the unedited checkout.
    let print = "rocwrap run --for triton --source checkout --out root -- printenv TRITON_APPEND_CMAKE_ARGS";
    let arguments = sandbox.ok(print).trim_end().to_owned();
    sandbox.ok(&format!("cmake checkout -B checkout/build {arguments}"));
    sandbox.ok("cmake --build checkout/build");
    let module = sandbox.ok("checkout/build/print-module");
    let line_with = |name: &str| module.lines().find(|line| line.contains(name)).unwrap_or(&module);
    for (operation, constant) in [
        ("raw.ptr.buffer.load ", ", 17"),
        ("raw.ptr.buffer.store", ", 18"),
        ("raw.ptr.buffer.atomic.cmpswap", ", 19"),
        ("raw.ptr.buffer.load.async.lds", ", 20"),
        ("sched.barrier", "none"),
        ("mfma.f32", "rotate_16_right"),
        ("mfma.f64", "neg_c"),
        ("mfma.scale", "fp8_e4m3, fp8_e5m2"),
    ] {
        assert_says(line_with(operation), &[constant]);
    }
    assert_eq!(sandbox.text("checkout/third_party/nvidia/backend/generated.txt"), "for the wheel");

    let unbridged = "cmake -G Ninja -S checkout -B other -C root/triton/settings.cmake";
    sandbox.run(unbridged).fails_with(&["needs its bridge", SHADOW]);
    sandbox
        .run(&format!("cmake -G Ninja src/triton -B src/triton/build {arguments}"))
        .fails_with(&["--source"]);
}

#[test]
fn a_checkout_in_the_working_directory_has_a_shadow_tree_of_its_own() {
    let sandbox = need!(bridged_pair());
    sandbox.ok("cp -r checkout other");
    let shadow_of = |dir: &str| {
        let script = sandbox.ok(&format!("env -C {dir} rocwrap env --for triton"));
        let (_, rest) = script.split_once("CMAKE_HOME_DIRECTORY:INTERNAL=").unwrap();
        rest[..rest.find("/triton/source").unwrap()].to_owned() + "/triton/source"
    };
    let shadows = ["checkout", "other"].map(shadow_of);
    // The command that sets up for running Triton names no checkout.
    sandbox.ok("rocwrap env --for triton");
    for (shadow, dir) in shadows.iter().zip(["checkout", "other"]) {
        assert_eq!(fs::read_link(format!("{shadow}/cmake")).unwrap(), sandbox.path(dir).join("cmake"));
    }
}

#[test]
fn what_is_built_names_the_checkout_as_the_users_prefix_map_has_it_and_never_the_root() {
    let sandbox = need!(bridged_pair());
    let project =
        "cmake_minimum_required(VERSION 3.20)\nproject(triton CXX)\nadd_executable(where lib/Where.cpp)\n";
    sandbox.write("checkout/CMakeLists.txt", project);
    sandbox
        .write("checkout/lib/Where.cpp", "#include <cstdio>\nint main() { std::fputs(__FILE__, stdout); }\n");
    sandbox.ok(ENV);
    let top = sandbox.root().display();
    for (map, prefix) in
        [(String::new(), top.to_string()), (format!("-ffile-prefix-map={top}=/src"), "/src".into())]
    {
        let settings = "-C root/triton/settings.cmake -DCMAKE_RUNTIME_OUTPUT_DIRECTORY=bin";
        sandbox.ok(&format!("cmake -G Ninja -S {SHADOW} -B build {settings} '-DCMAKE_CXX_FLAGS=-g {map}'"));
        sandbox.ok("ninja -C build");
        assert_eq!(sandbox.ok("build/bin/where"), format!("{prefix}/checkout/lib/Where.cpp"));
        sandbox.ok("rocwrap unroot --check build/bin");
    }
}

#[test]
fn a_build_without_rocwrap_stops_when_the_shadow_tree_is_out_of_date() {
    let sandbox = need!(bridged_pair());
    sandbox.write("checkout/CMakeLists.txt", "cmake_minimum_required(VERSION 3.20)\nproject(triton NONE)\n");
    sandbox.write("checkout/lib/Other.cpp", "");
    sandbox.ok(ENV);
    sandbox.ok(&format!("cmake -G Ninja -S {SHADOW} -B build -C root/triton/settings.cmake"));
    append(&sandbox, "lib/Other.cpp", "int harmless;\n");
    sandbox.ok("ninja -C build");

    for (file, line) in
        [(IR_BINDINGS, "int added;\n"), ("lib/Other.cpp", "auto f = convertFuncOpToLLVMFuncOp;\n")]
    {
        append(&sandbox, file, line);
        sandbox.run("ninja -C build").fails_with(&["the bridge has not been applied", file]);
        sandbox.ok(ENV);
        sandbox.ok("ninja -C build");
        assert!(sandbox.text(format!("{SHADOW}/{file}")).ends_with(line));
    }
    assert_says(&sandbox.ok("ninja -C build"), &["no work to do"]);
}
