//! The new offload driver, which generates each target's code in a link.

use crate::{need, project::Project, support};

/// Loops, whose machine code differs if the optimiser runs once more.
const LOOPS: &str = "__attribute__((global)) void sift(float *p, int n) {
      float sum = 0;
      for (int i = 0; i < n; i++) {
        for (int j = 0; j < i; j++) { if (p[j] > 1) sum += p[j]; else if (p[j] < -3) break; else sum *= p[i]; }
        p[i] = sum;
      }
      #pragma unroll 4
      for (int i = 0; i < n; i++) p[i] *= int(p[i + 7]) % n;
    }\n";

#[test]
fn each_target_is_cached_by_itself_and_has_clangs_code() {
    // Clang 21's new driver links the targets into the finished host object, which cannot be split.
    need!(support::recent_rocm());
    for mut project in Project::for_each_driver().into_iter().filter(|project| project.clang_major >= 22) {
        project.source(LOOPS);
        project.compiler = project.compiler.replace("-nogpulib", "--offload-new-driver");
        for flags in ["", "--offload-jobs=4", "-no-canonical-prefixes -mllvm -amdgpu-early-inline-all=true"] {
            project.ok("rocwrap cache clear");
            for (targets, expected) in [
                ("gfx1030,gfx90a:xnack-", "command.miss pass.compiled=3 link.run=2"),
                ("gfx1030,gfx90a:xnack-", "command.hit"),
                ("gfx1030,gfx906,gfx90a:xnack-", "command.partial pass.compiled link.run link.hit=2"),
            ] {
                project.set("ROCWRAP_TARGETS", targets);
                project.check(flags).are(expected);
            }
        }
    }
}
