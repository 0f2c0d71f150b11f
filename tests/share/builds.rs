//! Sharing under each name that builds call, with the real HIP headers.

use crate::{
    need, projects,
    support::{self, PROGRAM},
};

#[test]
fn hipcc_cmake_and_bazels_crosstool_share() {
    need!(support::tool("cmake").and(support::tool("ninja")));
    let mut project = need!(projects("gfx1030,gfx1031").into_iter().next());
    project.write("k.hip", PROGRAM);
    for (name, flags) in
        [("hipcc", ""), ("rocwrap-crosstool", "-x hip -O2 -MD -MF k.d -frandom-seed=k.o -D__DATE__=0")]
    {
        project.alias(name);
        project.compiler = name.to_owned();
        project.check(flags).are("pass.shared link.shared");
    }
    project.write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.21)\nproject(k HIP)\nadd_executable(k k.hip)\n",
    );
    project.ok("cmake -G Ninja -B build -DCMAKE_HIP_COMPILER=rocwrap -DCMAKE_BUILD_TYPE=RelWithDebInfo");
    project.counts().are("pass.shared=0");
    project.ok("ninja -C build");
    project.counts().are("pass.shared link.shared");
    project.ok("rocwrap inspect build/k --expect");
    assert_eq!(project.ok("build/k"), "started\n");
}
