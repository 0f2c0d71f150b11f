//! Each form in which GPU code is stored.

use std::collections::BTreeSet;

use rocwrap::{inspect, objfile::model::Bundle, target};
use serde_json::json;

use crate::{
    made::{self, Method},
    need,
    support::{BARE_KERNEL, Sandbox, on_system},
    workshop::{Workshop, file, inspect, json, kernels},
};

const BOTH: &str = "gfx1030 gfx90a:xnack+";

#[test]
fn object_library_and_executable() {
    let shop = need!(Workshop::new());
    shop.clang(BOTH, "-c one.hip two.hip");
    shop.write("main.c", "int main(void) { return 0; }");
    shop.llvm("clang -shared one.o two.o -o libk.so");
    shop.llvm("clang main.c one.o two.o -lamdhip64 -s -o program");

    assert_eq!(kernels(&shop, "two.o"), "gfx1030=2 gfx90a:xnack+=2");
    assert_eq!(file(&shop, "two.o")["kind"], "object");
    for (path, kind) in [("libk.so", "shared-library"), ("program", "executable")] {
        assert_eq!(kernels(&shop, path), "gfx1030=3 gfx90a:xnack+=3");
        let file = file(&shop, path);
        assert_eq!(file["kind"], kind);
        assert_eq!(file["totals"]["gfx1030"]["bundles"], 2);
        assert_eq!(file["totals"]["gfx1030"]["versions"], json!([shop.default_version()]));
    }
    let text = inspect(&shop, "libk.so").quiet().stdout;
    assert!(text.starts_with("libk.so: shared library, 2 bundles\n  target "), "{text}");
}

#[test]
fn bare_code_object_and_bundle() {
    let shop = need!(Workshop::new());
    shop.bare_code_object("gfx906:sramecc-:xnack+", "k.hsaco");
    shop.clang(BOTH, "--cuda-device-only -c one.hip -o k.hipfb");

    assert_eq!(kernels(&shop, "k.hsaco"), "gfx906:sramecc-:xnack+=2");
    assert_eq!(file(&shop, "k.hsaco")["bundles"][0]["code"][0]["size"], shop.read("k.hsaco").len());
    assert_eq!(kernels(&shop, "k.hipfb"), "gfx1030=1 gfx90a:xnack+=1");
}

#[test]
fn every_processor_that_clang_knows() {
    let shop = need!(Workshop::new());
    let help =
        shop.run(&format!("{}/bin/llvm-mc -triple=amdgcn -mcpu=help /dev/null", shop.rocm.llvm.display()));
    let names = help.stderr.lines().filter_map(|line| line.trim().split_once(" - Select the gfx"));
    let names: Vec<_> = names.map(|(name, _)| name.trim()).collect();
    assert!(names.len() > 30, "{}", help.stderr);
    for name in names {
        shop.llvm(&format!("llvm-mc -triple=amdgcn-amd-amdhsa -mcpu={name} -filetype=obj /dev/null -o k.o"));
        assert_eq!(target::join(inspect::targets(shop.path("k.o")).unwrap(), " "), name);
    }
}

#[test]
fn a_processor_newer_than_rocwrap_is_named_by_its_metadata() {
    let shop = need!(Workshop::new());
    shop.bare_code_object("gfx1030", "k.hsaco");
    let mut code = shop.read("k.hsaco");
    code[48] = 0xee;
    let name = memchr::memmem::find(&code, b"-gfx1030").unwrap();
    code[name..][..8].copy_from_slice(b"-gfx1999");
    shop.write("k.hsaco", code);
    assert_eq!(kernels(&shop, "k.hsaco"), "gfx1999=2");
}

#[test]
fn each_code_object_version() {
    let shop = need!(Workshop::new());
    for version in if shop.rocm.llvm_major == 15 { 2..=5 } else { 4..=6 } {
        shop.clang("gfx906", &format!("-mcode-object-version={version} -c two.hip"));
        assert_eq!(kernels(&shop, "two.o"), "gfx906=2");
        assert_eq!(file(&shop, "two.o")["totals"]["gfx906"]["versions"], json!([version]));
    }
}

#[test]
fn assembly_without_metadata_is_counted_by_its_descriptors() {
    let shop = need!(Workshop::new());
    shop.clang("gfx1030", "--cuda-device-only -S two.hip -o k.s");
    let assembly = shop.text("k.s");
    shop.write("k.s", assembly.split("\t.amdgpu_metadata").next().unwrap());
    shop.llvm("clang --target=amdgcn-amd-amdhsa -mcpu=gfx1030 -c k.s");
    assert_eq!(kernels(&shop, "k.o"), "gfx1030=2");
    assert_eq!(file(&shop, "k.o")["totals"]["gfx1030"]["forms"], json!(["relocatable"]));
}

#[test]
fn many_kernels() {
    let shop = need!(Workshop::new());
    let more: String =
        (0..19).map(|index| format!("__attribute__((global)) void k{index}() {{}}\n")).collect();
    shop.write("many.hip", format!("{BARE_KERNEL}{more}"));
    shop.clang("gfx1030", "-c many.hip");
    assert_eq!(kernels(&shop, "many.o"), "gfx1030=20");
}

fn as_a_link_sees(shop: &Workshop, object: &str) -> String {
    let describe = |bundle: &Bundle| {
        let targets = target::join(BTreeSet::from_iter(bundle.code.iter().map(|code| &code.target)), " ");
        format!("{} {targets}", if bundle.is_linked() { "linked" } else { "unlinked" })
    };
    target::join(inspect::bundles_for_link(&shop.read(object)).unwrap().iter().map(describe), ", ")
}

#[test]
fn unlinked_code_of_both_drivers_with_and_without_lto() {
    let shop = need!(Workshop::new());
    for flags in ["", "-flto", "--offload-new-driver", "--offload-new-driver -flto"] {
        shop.clang(BOTH, &format!("-fgpu-rdc {flags} -c two.hip"));
        assert_eq!(kernels(&shop, "two.o"), "gfx1030=2 gfx90a:xnack+=2", "{flags}");
        assert_eq!(file(&shop, "two.o")["totals"]["gfx1030"]["forms"], json!(["bitcode"]), "{flags}");
        assert_eq!(as_a_link_sees(&shop, "two.o"), format!("unlinked {BOTH}"), "{flags}");
    }
}

#[test]
fn linked_code_of_both_drivers_with_and_without_lto() {
    let shop = need!(Workshop::new());
    for flags in ["", "-flto", "-flto=thin -g", "--offload-new-driver"] {
        shop.clang(BOTH, &format!("{flags} -c two.hip"));
        assert_eq!(kernels(&shop, "two.o"), "gfx1030=2 gfx90a:xnack+=2", "{flags}");
        assert_eq!(as_a_link_sees(&shop, "two.o"), format!("linked {BOTH}"), "{flags}");
    }
}

#[test]
fn a_partial_link_keeps_the_sources_of_the_new_driver_apart() {
    let shop = need!(Workshop::new());
    shop.clang(BOTH, "-fgpu-rdc --offload-new-driver -c one.hip two.hip");
    shop.ok("ld -r one.o two.o -o both.o");
    assert_eq!(kernels(&shop, "both.o"), "gfx1030=3 gfx90a:xnack+=3");
    inspect(&shop, "both.o --expect gfx1030,gfx90a:xnack+").quiet();
}

#[test]
fn device_bitcode_names_its_target_and_a_device_library_has_none() {
    let shop = need!(Workshop::new());
    for (target, flags) in [("gfx90a:xnack-", ""), ("gfx90a:sramecc-:xnack+", "-g"), ("gfx90a", "")] {
        shop.clang(
            target,
            &format!("{flags} --cuda-device-only --no-gpu-bundle-output -emit-llvm -c two.hip -o k.bc"),
        );
        assert_eq!(kernels(&shop, "k.bc"), format!("{target}=2"));
    }
    assert_eq!(kernels(&shop, &format!("{}/ocml.bc", shop.rocm.bitcode.display())), "");
}

#[test]
fn compressed_bundles_among_plain_ones() {
    let shop = need!(Workshop::recent());
    shop.clang("gfx1030", "-c one.hip");
    for version in [2, 3] {
        let clang = format!("{} -nogpuinc -nogpulib -fPIC", shop.rocm.clang().display());
        let compile = "--offload-arch=gfx1010 --offload-compress -c two.hip";
        shop.ok(&format!("env COMPRESSED_BUNDLE_FORMAT_VERSION={version} {clang} {compile}"));
        let compression = &file(&shop, "two.o")["bundles"][0]["compression"];
        assert_eq!(*compression, json!({ "method": "zstd", "version": version }));
        assert_eq!(as_a_link_sees(&shop, "two.o"), "linked gfx1010");
        for objects in ["one.o two.o", "two.o one.o"] {
            shop.llvm(&format!("clang -shared {objects} -o libk.so"));
            assert_eq!(kernels(&shop, "libk.so"), "gfx1010=2 gfx1030=1");
        }
    }
}

#[test]
fn each_compressed_version_and_method_end_to_end() {
    let shop = need!(Workshop::new());
    shop.clang(BOTH, "--cuda-device-only -c one.hip -o plain");
    let plain = shop.read("plain");
    let mut all = Vec::new();
    for version in 1..=3 {
        for method in [Method::Zlib, Method::Zstd] {
            all.extend(made::compressed(&plain, plain.len(), version, method));
        }
    }
    shop.write("all", [all, plain].concat());
    assert_eq!(kernels(&shop, "all"), "gfx1030=7 gfx90a:xnack+=7");
    assert!(inspect(&shop, "all").stdout.contains("zlib, zstd (6 of 7)"));
}

#[test]
fn a_compressed_offload_binary() {
    need!(on_system("clang24"));
    let shop = need!(Workshop::new());
    shop.clang("gfx1030", "--cuda-device-only --no-gpu-bundle-output -emit-llvm -c two.hip -o k.bc");
    for method in ["zstd", "zlib"] {
        let image = "--image=file=k.bc,arch=gfx1030,triple=amdgcn-amd-amdhsa,kind=hip";
        shop.llvm(&format!("llvm-offload-binary --compress --compression-format={method} {image} -o k"));
        assert_eq!(kernels(&shop, "k"), "gfx1030=2");
        assert_eq!(file(&shop, "k")["bundles"][0]["compression"]["method"], method);
        let mut claims_more = shop.read("k");
        claims_more[33] += 1;
        shop.write("k", claims_more);
        inspect(&shop, "k").code(2).fails_with(&["does not unpack to"]);
    }
}

#[test]
fn generic_targets_keep_their_whole_name() {
    let shop = need!(Workshop::recent());
    shop.clang("gfx10-3-generic gfx11-generic gfx9-4-generic:xnack-", "-c one.hip");
    assert_eq!(kernels(&shop, "one.o"), "gfx10-3-generic=1 gfx11-generic=1 gfx9-4-generic:xnack-=1");
}

#[test]
fn offload_binary_version_2_spirv_and_other_vendors() {
    let shop = need!(Workshop::new());
    shop.bare_code_object("gfx1030", "a");
    shop.bare_code_object("gfx906", "b");
    shop.write("v2", made::offload_binary(&[("gfx1030", &shop.read("a")), ("gfx906", &shop.read("b"))]));
    assert_eq!(kernels(&shop, "v2"), "gfx1030=2 gfx906=2");

    let spirv = ("hip-spirv64-amd-amdhsa--amdgcnspirv", b"\x03\x02\x23\x07".as_slice());
    shop.write("mixed", made::bundle(&[spirv, ("openmp-nvptx64-nvidia-cuda--sm_80", b"other")]));
    assert_eq!(kernels(&shop, "mixed"), "amdgcnspirv=null");
}

#[test]
fn a_string_that_names_a_target_is_not_code() {
    let shop = need!(Workshop::new());
    let literal = "const char *text = \"__CLANG_OFFLOAD_BUNDLE__hipv4-amdgcn-amd-amdhsa--gfx942\";\n";
    shop.write("one.hip", format!("{BARE_KERNEL}{literal}"));
    for flags in ["", "-flto"] {
        shop.clang("gfx1030", &format!("{flags} -c one.hip"));
        assert_eq!(kernels(&shop, "one.o"), "gfx1030=1");
    }
}

#[test]
fn an_empty_section_and_a_debug_file_have_no_gpu_code() {
    let shop = need!(Workshop::new());
    shop.clang("gfx1030", "-c one.hip");
    shop.ok("objcopy --only-keep-debug one.o debug.o");
    for (name, content) in [("empty", ""), ("nul", "\0")] {
        shop.write(name, content);
        shop.ok(&format!("objcopy --update-section .hip_fatbin={name} one.o {name}.o"));
    }
    for path in ["debug.o", "empty.o", "nul.o"] {
        assert_eq!(inspect(&shop, path).quiet().stdout, format!("{path}: object, no GPU code\n"));
        inspect(&shop, &format!("{path} --expect gfx000")).quiet();
    }
}

#[test]
fn archives_of_every_kind() {
    let shop = need!(Workshop::new());
    shop.write("lib/notes.txt", "odd");
    shop.clang("gfx1030", "-c one.hip -o 'an object with a long name.o'");
    shop.clang("gfx906", "-fgpu-rdc -c two.hip");
    let members = "lib/notes.txt 'an object with a long name.o' two.o";
    shop.ok(&format!("ar rcs lib/gnu.a {members}"));
    shop.ok(&format!("ar rcsT lib/thin.a {members}"));
    shop.ok("ar rcT lib/merged.a lib/gnu.a");
    shop.ok("ar rc lib/nested.a lib/gnu.a");
    shop.llvm(&format!("llvm-ar rc --format=bsd lib/bsd.a {members}"));

    for (name, last) in [
        ("gnu", "two.o"),
        ("thin", "../two.o"),
        ("merged", "gnu.a(two.o)"),
        ("nested", "gnu.a(two.o)"),
        ("bsd", "two.o"),
    ] {
        let path = format!("lib/{name}.a");
        assert_eq!(kernels(&shop, &path), "gfx1030=1 gfx906=2", "{name}");
        assert_eq!(file(&shop, &path)["bundles"][1]["member"], last);

        let mut visited = Vec::new();
        let path = shop.path(path);
        inspect::visit_objects(&path, |name, bytes| {
            visited.push((name.to_owned(), bytes.to_vec()));
            Ok(())
        })
        .unwrap();
        assert_eq!(visited.last().unwrap(), &(format!("{}({last})", path.display()), shop.read("two.o")));
    }
}

#[test]
fn a_split_library_is_read_from_its_packs() {
    let shop = need!(Workshop::new());
    let paths = ["../.kpack/blas_@GFXARCH@.kpack"];
    let reference = json!({ "kernel_name": "lib/libk.so", "kpack_search_paths": paths });
    shop.write("lib/reference", rmp_serde::to_vec(&reference).unwrap());
    shop.clang("gfx906", "-shared one.hip -o lib/libk.so");
    shop.ok("objcopy --add-section .rocm_kpack_ref=lib/reference lib/libk.so");

    assert!(inspect(&shop, "lib/libk.so").quiet().stdout.contains("external code in ../.kpack/blas_"));
    assert_eq!(json(&shop, "lib/libk.so --expect gfx1100")["mismatches"][0]["problem"], "external");
    inspect(&shop, "lib/libk.so --expect gfx000").code(1);

    shop.write(".kpack/blas_gfx1100.kpack", made::kpack("gfx1100", &["lib/libk.so#0", "lib/libk.so#1"]));
    shop.write(".kpack/blas_gfx1201.kpack", made::kpack("gfx1201", &["lib/libk.so#0", "lib/libk.so#1"]));
    shop.write(".kpack/blas_gfx942.kpack", made::kpack("gfx942", &["lib/libother.so#0"]));
    inspect(&shop, "lib/libk.so --expect gfx1100,gfx1201").quiet();
    assert_eq!(file(&shop, "lib/libk.so")["totals"]["gfx1100"]["bundles"], 2);
}

#[test]
fn a_tree_lists_each_file_with_gpu_code_once() {
    let shop = need!(Workshop::new());
    shop.write("tree/deep/er/notes.txt", "amdgcn-amd-amdhsa--gfx942");
    shop.clang("gfx1030", "-c one.hip -o tree/deep/real.o");
    shop.link("tree/alias.o", "deep/real.o");
    shop.link("tree/host", "/bin/true");
    shop.link("tree/dangling", "nowhere");
    shop.link("tree/loop", ".");
    shop.ok("mkfifo tree/pipe");

    let report = json(&shop, "tree");
    assert_eq!(report["files"].as_array().unwrap().len(), 1, "{report}");
    assert_eq!(report["files"][0]["path"], "tree/deep/real.o");
    assert_eq!((&report["targets"], &report["errors"]), (&json!(["gfx1030"]), &json!([])));
}

#[test]
fn an_ordinary_program_has_no_gpu_code() {
    let text = inspect(&Sandbox::new(), "bin/rocwrap").quiet().stdout;
    assert_eq!(text, "bin/rocwrap: executable, no GPU code\n");
}
