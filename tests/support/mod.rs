//! What the test binaries share. Each includes it with `#[path = "../support/mod.rs"]`.
#![allow(dead_code, reason = "each test binary uses a part")]

pub mod bench;
pub mod layout;
pub mod project;
mod rocm;
mod sandbox;
mod surroundings;
mod tools;
mod wheel;

use std::io::Write;

use flate2::{Compression, write::ZlibEncoder};
use proptest::test_runner::{Config, RngSeed};

#[allow(unused_imports, reason = "each test binary uses a part")]
pub use self::{
    rocm::{Rocm, recent_rocm, rocm},
    sandbox::{Outcome, Sandbox},
    surroundings::{linkers_in, make_certificate, offer_tokens, processes_in},
    tools::{data_dir, on_recent_system, on_system, on_systems, skip, tool},
    wheel::{TRITON, write_triton_wheel},
};

pub const ROCWRAP: &str = env!("CARGO_BIN_EXE_rocwrap");

/// A kernel and a `main` that prints "started" without needing a GPU.
pub const PROGRAM: &str = r#"#include <hip/hip_runtime.h>
#include <cstdio>
__global__ void twice(float *values) { values[threadIdx.x] *= 2; }
int main(int count, char **) {
  if (count > 9) twice<<<1, 1>>>(nullptr);
  std::puts("started");
}
"#;

/// A kernel that needs no header. With `-nogpuinc` it compiles ten times faster than `PROGRAM`.
pub const BARE_KERNEL: &str = r#"struct dim3 { unsigned x, y, z; };
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, struct ihipStream_t *);
__attribute__((global)) void twice(float *values) { *values *= 2; }
"#;

/// Settings for a property test that runs the same cases every time.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

pub fn zlib(plain: &[u8]) -> Vec<u8> {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(plain).unwrap();
    encoder.finish().unwrap()
}

/// Unwraps an `Option`, or leaves a test that has been reported as skipped.
#[macro_export]
macro_rules! need {
    ($found:expr) => {
        match $found {
            Some(found) => found,
            None => return,
        }
    };
}
