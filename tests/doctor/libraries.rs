//! The table of libraries by target.

use std::fs;

use serde_json::{Value, json};

use crate::{
    install::{Install, ROOT, quick},
    need,
    support::{self, BARE_KERNEL, Sandbox},
};

const KERNELS: &str = "sys/opt/rocm/lib/rocblas/library";

fn compile(install: &Install, targets: &str, arguments: &str) {
    install.write("k.hip", BARE_KERNEL);
    let flags = install.real.clang_flags().join(" ");
    let targets: String = targets.split(' ').map(|target| format!(" --offload-arch={target}")).collect();
    install.ok(&format!(
        "{} {flags} -nogpuinc -nogpulib -fPIC{targets} {arguments}",
        install.real.clang().display()
    ));
}

fn add_library(install: &Install, name: &str, targets: &str) {
    compile(install, targets, &format!("-shared k.hip -o {ROOT}/lib/lib{name}.so.1"));
}

/// A rocBLAS for gfx1010, gfx1030 and gfx906 whose kernel directory has only the helper kernels.
fn with_rocblas() -> Option<Install> {
    let mut install = Install::new()?;
    install.set("ROCWRAP_TARGETS", "gfx1010 gfx1030 gfx906");
    add_library(&install, "rocblas", "gfx1010 gfx1030 gfx906");
    fs::create_dir_all(install.path(KERNELS)).unwrap();
    for target in ["gfx1010", "gfx1030"] {
        compile(
            &install,
            target,
            &format!("--cuda-device-only -c k.hip -o {KERNELS}/Kernels.so-000-{target}.hsaco"),
        );
    }
    Some(install)
}

fn add(install: &Install, name: &str, content: &Value) {
    install.write(format!("{KERNELS}/{name}"), rmp_serde::to_vec(content).unwrap());
}

fn lazy_index(parts: &[&str]) -> Value {
    json!({ "rows": parts.iter().map(|part| json!({ "type": "Placeholder", "value": part })).collect::<Vec<_>>() })
}

#[test]
fn the_real_rocblas() {
    need!(support::on_recent_system());
    let mut sandbox = Sandbox::new();
    let report = quick(sandbox.set("ROCWRAP_TARGETS", "gfx1030 gfx1010 gfx90a gfx1031"));
    assert_eq!(report.support("rocBLAS"), "gfx1030=tuned gfx1010=fallback gfx90a=tuned gfx1031=no");
    report.says(&["rocBLAS will not run on gfx1031"]);

    let report = quick(sandbox.set("ROCWRAP_TARGETS", "gfx10-1-generic"));
    assert_eq!(report.support("rocBLAS"), "gfx1010=fallback gfx1011=no gfx1012=no gfx1013=no");
}

#[test]
fn the_real_rocblas_without_the_index_for_a_target() {
    need!(support::on_recent_system());
    let mut sandbox = Sandbox::new();
    let real = quick(sandbox.set("ROCWRAP_TARGETS", "gfx1010 gfx1030")).0;
    let real = real["libraries"][0]["kernel_dir"].as_str().unwrap();
    sandbox.ok(&format!("cp -Rs {real} kernels"));
    fs::remove_file(sandbox.path("kernels/TensileLibrary_lazy_gfx1010.dat")).unwrap();

    let report = quick(sandbox.set("ROCBLAS_TENSILE_LIBPATH", "kernels"));
    assert_eq!(report.support("rocBLAS"), "gfx1010=no gfx1030=tuned");
    report.says(&["has no TensileLibrary_lazy_gfx1010.dat"]);
}

#[test]
fn a_library_is_judged_by_each_of_its_bundles() {
    let mut install = need!(Install::new());
    compile(&install, "gfx1030", "-c k.hip -Dtwice=other -o other.o");
    compile(&install, "gfx1030 gfx906", &format!("-shared other.o k.hip -o {ROOT}/lib/librocrand.so.1"));
    add_library(&install, "rccl", "gfx90a:xnack+");
    install.copy("/bin/true", &format!("{ROOT}/lib/librocfft.so"));

    let report = quick(install.set("ROCWRAP_TARGETS", "gfx1030 gfx906 gfx90a"));
    assert_eq!(report.support("rocRAND"), "gfx1030=yes gfx906=partial gfx90a=no");
    assert_eq!(report.support("RCCL"), "gfx1030=no gfx906=no gfx90a=no");
    assert_eq!(report.support("rocFFT"), "gfx1030=unknown gfx906=unknown gfx90a=unknown");
    report
        .is(&["warning library-lacks-target", "note library-lacks-target"])
        .says(&["rocRAND will not run on gfx906, gfx90a"]);

    let text = install.run("rocwrap doctor --no-build").stdout;
    assert!(
        text.contains("Libraries\n           rocRAND  rocFFT   RCCL\n  gfx1030  yes      unknown  no\n"),
        "{text}"
    );

    install.write(format!("{ROOT}/lib/librccl.so.1"), &install.read("other.o")[..5000]);
    quick(&install).is(&["error library-broken", "warning library-lacks-target"]).says(&["damaged at"]);
}

#[test]
fn a_lazy_layout() {
    let install = need!(with_rocblas());
    assert_eq!(quick(&install).support("rocBLAS"), "gfx1010=no gfx1030=no gfx906=no");

    let (shared, tuned) = ("TensileLibrary_Type_SS_fallback", "TensileLibrary_Type_SS_gfx1030");
    add(&install, "TensileLibrary_lazy_gfx1010.dat", &lazy_index(&[shared]));
    add(&install, "TensileLibrary_lazy_gfx1030.dat", &lazy_index(&[shared, tuned]));
    let files = [
        format!("{shared}.dat"),
        format!("{shared}_gfx1030.hsaco"),
        format!("{tuned}.dat"),
        format!("{tuned}.co"),
        format!("{shared}_gfx1010-xnack-.hsaco"),
    ];
    files.iter().for_each(|name| add(&install, name, &json!("content")));
    assert_eq!(quick(&install).support("rocBLAS"), "gfx1010=fallback gfx1030=tuned gfx906=no");

    let index = "TensileLibrary_lazy_gfx1030.dat";
    let cut_index = install.read(format!("{KERNELS}/{index}"))[..40].to_vec();
    let other_kernels = install.read(format!("{KERNELS}/Kernels.so-000-gfx1010.hsaco"));
    for (name, damage, says) in [
        (files[2].as_str(), None, "is in the index, but missing"),
        (&files[3], None, "has no code file for gfx1030"),
        (&files[1], Some(Vec::new()), "is empty"),
        (index, Some(cut_index), "is damaged"),
        ("Kernels.so-000-gfx1030.hsaco", Some(other_kernels), "holds code for gfx1010"),
    ] {
        let path = format!("{KERNELS}/{name}");
        let sound = install.read(&path);
        install.remove(&path);
        damage.map(|content| install.write(&path, content));
        assert_eq!(
            quick(&install).says(&[says]).support("rocBLAS"),
            "gfx1010=fallback gfx1030=broken gfx906=no"
        );
        install.write(&path, sound);
    }
}

#[test]
fn a_merged_layout() {
    let install = need!(with_rocblas());
    add(&install, "TensileLibrary.dat", &json!({ "rows": [{ "type": "Processor", "value": "gfx1030" }] }));
    assert_eq!(quick(&install).support("rocBLAS"), "gfx1010=fallback gfx1030=broken gfx906=no");

    add(&install, "TensileLibrary_gfx1030.co", &json!("content"));
    assert_eq!(quick(&install).support("rocBLAS"), "gfx1010=fallback gfx1030=tuned gfx906=no");

    install.remove(format!("{KERNELS}/TensileLibrary.dat"));
    install.write(
        format!("{KERNELS}/TensileLibrary_gfx1030.yaml"),
        "predicate: {type: Processor, value: gfx1030}\n",
    );
    assert_eq!(quick(&install).support("rocBLAS"), "gfx1010=no gfx1030=tuned gfx906=no");
}

#[test]
fn hipblaslt_with_a_directory_for_each_target_and_packed_data() {
    let mut install = need!(Install::new());
    install.copy("/bin/true", &format!("{ROOT}/lib/libhipblaslt.so.1"));
    let (dir, part) = (format!("{ROOT}/lib/hipblaslt/library/gfx90a"), "TensileLibrary_HH_gfx90a");
    let index = crate::support::zlib(&rmp_serde::to_vec(&lazy_index(&[part])).unwrap());
    install.write(format!("{dir}/TensileLibrary_lazy_gfx90a.dat.zlib"), index);
    install.write(format!("{dir}/{part}.dat.zlib"), "content");
    install.write(format!("{dir}/{part}.co"), "content");

    let report = quick(install.set("ROCWRAP_TARGETS", "gfx90a gfx1030")).is(&["note library-lacks-target"]);
    assert_eq!(report.support("hipBLASLt"), "gfx90a=tuned gfx1030=no");
}
