//! Objects whose GPU code an earlier step has linked, beside others.

use crate::{bench::bench, drivers, links_both, need, support::on_systems, write_sources};

#[test]
fn a_partly_linked_object_stands_beside_an_unlinked_one() {
    let bench = need!(bench());
    write_sources(&bench, &["a", "b"]);
    for driver in drivers(&bench) {
        bench.ok(&format!("hipcc -nogpuinc -fPIC -fgpu-rdc {driver} -c a.hip b.hip"));
        bench.ok("hipcc -r b.o -o part.o");
        bench.ok("hipcc --emit-static-lib b.o -o libstatic.a");
        bench.ok("sh -c 'rm -f libboth.a; ar rcs libboth.a a.o part.o'");
        let compile = format!("-nogpuinc -fgpu-rdc {driver} a.hip part.o");
        for inputs in ["a.o part.o", "-fgpu-rdc part.o a.o", "a.o libstatic.a", "libboth.a", &compile] {
            let line = format!("hipcc main.o {inputs}");
            if bench.rocm.llvm_major == 15 {
                bench.run(&line).code(2).fails_with(&["allows a program only one", "would be missing"]);
            } else {
                links_both(&bench, &line);
            }
        }
    }
}

#[test]
fn a_device_link_is_not_repeated_when_the_flag_is() {
    let bench = need!(bench());
    write_sources(&bench, &["a", "b"]);
    bench.ok("hipcc -nogpuinc -fPIC -fgpu-rdc -c a.hip b.hip");
    bench.ok("hipcc -r a.o b.o -o part.o");
    bench.ok("hipcc --emit-static-lib a.o b.o -o libstatic.a");
    for input in ["part.o", "libstatic.a"] {
        links_both(&bench, &format!("hipcc -fgpu-rdc --offload-arch=gfx1030 main.o {input}"));
    }
}

#[test]
fn objects_with_and_without_rdc_link_together() {
    let bench = need!(bench());
    write_sources(&bench, &["a", "b"]);
    bench.ok("hipcc -nogpuinc -fgpu-rdc -c a.hip");
    bench.ok("hipcc -nogpuinc -c b.hip");
    links_both(&bench, "hipcc main.o a.o b.o");
}

#[test]
fn the_two_offload_drivers_are_not_mixed() {
    let bench = need!(bench());
    need!(on_systems(&["sid", "rocm7"]));
    let (old, new) = ("", "--offload-new-driver");
    write_sources(&bench, &["a", "b"]);
    bench.ok(&format!("hipcc -nogpuinc -fgpu-rdc {old} -c a.hip b.hip"));
    links_both(&bench, &format!("hipcc {new} main.o a.o b.o"));
    bench.ok(&format!("hipcc -nogpuinc -fgpu-rdc {new} -c b.hip"));
    bench.run("hipcc main.o a.o b.o").code(2).fails_with(&["a.o comes from clang's old", "b.o from the new"]);
}
