//! rocwrap's hipcc and the stock C++ one make the same files.

use std::fs;

use crate::{bench::bench, need, support::on_recent_system};

const LINES: &[&str] = &[
    "-c k.hip",
    "-nogpuinc -c b.cpp",
    "-nogpuinc -c b.cu -O0 -g",
    "-nogpuinc -c b.hip -O2 -fPIC -std=c++20",
    "-nogpuinc -c b.hip -Os -ffunction-sections -fdata-sections -fvisibility=hidden",
    "-nogpuinc -c b.hip -ffast-math -munsafe-fp-atomics -fgpu-flush-denormals-to-zero",
    "-nogpuinc -c b.hip --offload-arch=gfx90a:xnack+,gfx1100",
    "-nogpuinc -c b.hip --amdgpu-target=gfx906",
    "-nogpuinc -c b.hip -fgpu-rdc",
    "-nogpuinc -c b.hip -fgpu-rdc -fno-gpu-rdc",
    "-nogpuinc -c b.hip --offload-compress",
    "-nogpuinc -c b.hip --offload-new-driver",
    "-nogpuinc -c b.hip -mcode-object-version=5",
    "-nogpuinc -c b.hip --amdhsa-code-object-version=5",
    "-nogpuinc -c b.hip --hipcc-no-func-supp",
    "-nogpuinc -c b.hip -march=x86-64-v3 -fstack-protector-strong -fno-plt -fno-omit-frame-pointer",
    "-nogpuinc -c b.hip -fno-pie -fno-exceptions -fno-rtti",
    "-nogpuinc -c b.hip '-DTEXT=\"a b\"' -I. -Wall -Wextra -MD -MF deps",
    "-nogpuinc -c b.hip --cuda-host-only",
    "-nogpuinc -c b.hip -Xarch_device -O1 -Xarch_host -O2",
    "-nogpuinc -c b.hip --rocm-device-lib-path=bitcode -mllvm -amdgpu-kernarg-preload-count=2",
    "-nogpuinc -c -x hip f.c -Dclass=kind",
    "-nogpuinc --genco b.cpp",
    "-nogpuinc --cuda-device-only -S -c b.hip",
    "-nogpuinc -E b.cpp",
    "-nogpuinc -M b.cpp",
    "-c f.c",
    "-c f.c -O1 -g -fPIC",
    "-c -x c++ f.c -Dclass=kind",
    "-nogpuinc b.cpp",
    "-nogpuinc -shared -fPIC b.cpp",
    "-nogpuinc -fgpu-rdc b.hip",
];

#[test]
fn ordinary_command_lines_give_identical_files() {
    need!(on_recent_system());
    let mut bench = need!(bench());
    let stock = need!(bench.rocm.stock("hipcc"));
    bench.unset("ROCWRAP_TARGETS");
    bench.link("bitcode", &bench.rocm.bitcode);
    bench.write("b.cu", bench.read("b.cpp"));
    let differing = LINES.iter().filter(|line| {
        let [theirs, ours] = [stock.as_str(), "hipcc"].map(|hipcc| {
            bench.ok(&format!("{hipcc} --offload-arch=gfx1030 -cuid=same {line} -o out"));
            let made = bench.read("out");
            fs::remove_file(bench.path("out")).unwrap();
            made
        });
        theirs != ours
    });
    assert_eq!(differing.collect::<Vec<_>>(), [&""; 0]);
}
