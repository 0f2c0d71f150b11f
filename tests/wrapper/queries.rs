//! The output that build systems parse.

use crate::{bench::bench, fake, need};

#[test]
fn hipconfig_prints_what_the_stock_one_does() {
    let bench = need!(bench());
    let stock = need!(bench.rocm.stock("hipconfig"));
    for option in ["--path", "--rocmpath", "--platform", "--compiler", "--runtime", "--version"] {
        assert_eq!(
            bench.run(&format!("hipconfig {option}")).quiet().stdout,
            bench.ok(&format!("{stock} {option}")),
            "{option}"
        );
    }
    assert_eq!(bench.ok("hipconfig -l"), format!("{}/bin", bench.rocm.llvm.display()));
    let root = bench.rocm.root.display();
    assert_eq!(bench.ok("hipconfig -p -R"), format!("{root}{root}"));
    assert_eq!(bench.ok("hipconfig -n -P"), "amd\n");
    assert_eq!(
        bench.ok("hipconfig -C"),
        format!(" -D__HIP_PLATFORM_HCC__= -D__HIP_PLATFORM_AMD__= -I{root}/include")
    );
    for option in ["", "--full", "--info", "--check", "--unknown"] {
        assert!(bench.ok(&format!("hipconfig {option}")).starts_with("HIP version: "));
    }
}

#[test]
fn version_texts_start_as_their_readers_expect() {
    let bench = need!(bench());
    let clang = bench.ok(&format!("{} --version", bench.rocm.clang().display()));
    assert_eq!(
        bench.run("hipcc --version").quiet().stdout,
        format!("HIP version: {}\n{clang}", bench.ok("hipconfig -v"))
    );
    assert_eq!(bench.run("amdclang++ --version").quiet().stdout, clang);
    assert_eq!(
        bench.run("rocwrap --version").quiet().stdout,
        format!("{clang}rocwrap {}\n", env!("CARGO_PKG_VERSION"))
    );
}

#[test]
fn the_probes_of_hip_config_cupy_and_tensile_work() {
    let bench = need!(bench());
    assert!(
        bench
            .run("hipcc -print-libgcc-file-name --rtlib=compiler-rt")
            .quiet()
            .stdout
            .contains("clang_rt.builtins")
    );
    assert!(
        bench.run("hipcc -x hip -E -v /dev/null").ok().stderr.contains("#include <...> search starts here:")
    );
    bench.write("empty.h", "");
    bench
        .run("hipcc --genco --include empty.h --std=c++17 -nogpuinc --offload-arch=gfx900 b.cpp -o b.hsaco")
        .quiet();
    assert_eq!(bench.targets_in("b.hsaco"), "gfx900");
    bench.write("k.s", "s_endpgm\n");
    bench.run("amdclang++ -x assembler -target amdgcn-amd-amdhsa -mcpu=gfx906 -c k.s").quiet();
    bench.run("amdclang++ -target amdgcn-amd-amdhsa -Xlinker --build-id k.o -o k.co").quiet();
    assert_eq!(bench.targets_in("k.co"), "gfx906");
}

#[test]
fn enumerators_list_the_targets_in_force() {
    let mut sandbox = fake::debian();
    for name in ["rocm_agent_enumerator", "amdgpu-arch", "offload-arch"] {
        sandbox.alias(name);
        assert_eq!(sandbox.run(name).quiet().stdout, "");
    }
    sandbox.set("ROCWRAP_TARGETS", "gfx90a:xnack+ gfx90a:xnack- gfx1100");
    assert_eq!(sandbox.ok("rocm_agent_enumerator -t GPU"), "gfx90a\ngfx1100\n");
    assert_eq!(sandbox.ok("rocm_agent_enumerator -t ALL"), "gfx000\ngfx90a\ngfx1100\n");
    assert_eq!(sandbox.ok("amdgpu-arch"), "gfx90a:xnack+\ngfx90a:xnack-\ngfx1100\n");
}

#[test]
fn a_list_in_the_working_directory_is_not_the_enumerators() {
    let mut sandbox = fake::debian();
    sandbox.write("target.lst", "gfx900\n");
    sandbox.set("ROCWRAP_TARGETS", "gfx1100");
    assert_eq!(sandbox.ok("rocwrap run -- /bin/sh -c rocm_agent_enumerator"), "gfx1100\n");
}
