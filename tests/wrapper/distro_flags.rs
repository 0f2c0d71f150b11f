//! Distros' own flags build a HIP library, and the host stays hardened.

use crate::{bench::bench, need};

const LIBRARY: &str = r#"#include <hip/hip_runtime.h>
#include <array>
#include <cstring>
__global__ void pick(std::array<int, 4> *values, int i) { (*values)[i] = 1; }
thread_local int calls;
extern "C" int launch(std::array<int, 4> &values, const char *name, int i) {
  char copy[64];
  std::strcpy(copy, name);
  pick<<<1, 1>>>(&values, ++calls);
  return values[i] + std::puts(copy);
}
"#;

/// The C file goes through GCC, as in a package whose CC is GCC, and then through hipcc.
fn builds_hardened(compile: &str, link: &str) {
    let bench = need!(bench());
    bench.write("library.cpp", LIBRARY);
    bench.run(&format!("hipcc {compile} -std=c++17 -fPIC -c library.cpp")).quiet();
    bench.run(&format!("hipcc {compile} -fPIC -Dplain=through_hipcc -c f.c -o h.o")).quiet();
    bench.ok("gcc -O2 -flto=auto -fcf-protection -fPIC -c f.c");
    bench.run(&format!("hipcc {compile} {link} -shared library.o f.o h.o -o library.so")).quiet();

    assert_eq!(bench.kernels_in("library.so", "gfx1030"), 1);
    let symbols = bench.ok("nm -DC library.so");
    for symbol in [
        "T launch",
        "T plain",
        "T through_hipcc",
        "__stack_chk_fail",
        "__strcpy_chk",
        "__glibcxx_assert_fail",
    ] {
        assert!(symbols.contains(symbol), "{symbol} is not in\n{symbols}");
    }
    assert!(bench.ok("readelf -n library.o").contains("IBT, SHSTK"));
    assert!(bench.ok("readelf -d library.so").contains("BIND_NOW"));
    assert!(bench.ok("readelf -S library.so").contains(".debug_info"));
}

#[test]
fn arch() {
    // Arch's compilers turn the stack protector on by default; here it is spelled out.
    builds_hardened(
        "-march=x86-64 -mtune=generic -O2 -pipe -fno-plt -fexceptions -Wp,-D_FORTIFY_SOURCE=3 -Wformat -Werror=format-security \
         -fstack-clash-protection -fcf-protection -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer -Wp,-D_GLIBCXX_ASSERTIONS \
         -g -ffile-prefix-map=/build=/usr/src/debug -flto=auto -fstack-protector-strong",
        "-Wl,-O1 -Wl,--sort-common -Wl,--as-needed -Wl,-z,relro -Wl,-z,now -Wl,-z,pack-relative-relocs -flto=auto",
    );
}

#[test]
fn fedora() {
    builds_hardened(
        "-O2 -flto=auto -ffat-lto-objects -fexceptions -g -grecord-gcc-switches -pipe -Wall -Werror=format-security \
         -Wp,-U_FORTIFY_SOURCE,-D_FORTIFY_SOURCE=3 -Wp,-D_GLIBCXX_ASSERTIONS -specs=/usr/lib/rpm/redhat/redhat-hardened-cc1 \
         -fstack-protector-strong -specs=/usr/lib/rpm/redhat/redhat-annobin-cc1 -m64 -march=x86-64 -mtune=generic \
         -fasynchronous-unwind-tables -fstack-clash-protection -fcf-protection -mtls-dialect=gnu2 -fno-omit-frame-pointer \
         -mno-omit-leaf-frame-pointer",
        "-Wl,-z,relro -Wl,--as-needed -Wl,-z,pack-relative-relocs -specs=/usr/lib/rpm/redhat/redhat-hardened-ld -Wl,--build-id=sha1",
    );
}

#[test]
fn tuned_gentoo() {
    builds_hardened(
        "-O3 -march=native -mabm -mno-hle -mfpmath=sse --param=l1-cache-size=32 --param l2-cache-size=512 -pipe -g -flto=16 \
         -flto-partition=one -fuse-linker-plugin -fdevirtualize-at-ltrans -fgraphite-identity -floop-nest-optimize -fipa-pta \
         -fno-semantic-interposition -fvect-cost-model=cheap -fno-tree-vrp -falign-functions=32 -Werror=odr \
         -Werror=lto-type-mismatch -Werror=strict-aliasing -fhardened -fzero-call-used-regs=used-gpr -mtls-dialect=gnu2 \
         -frecord-gcc-switches",
        "-Wl,-O1 -Wl,--as-needed",
    );
}
