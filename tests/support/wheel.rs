//! A stand-in for Triton, whose "kernels" are text.

use super::Sandbox;

pub const TRITON: &str =
    "def compile(target: str) -> str:\n    assert target != 'gfx90a'\n    return 'code for ' + target\n";

/// Writes a wheel of this fake Triton into `dir`.
pub fn write_triton_wheel(sandbox: &Sandbox, dir: &str, version: &str) {
    let info = format!("wheel/triton-{version}.dist-info");
    sandbox.write("wheel/triton/__init__.py", TRITON);
    sandbox.write(
        format!("{info}/METADATA"),
        format!("Metadata-Version: 2.1\nName: triton\nVersion: {version}\n"),
    );
    sandbox.write(format!("{info}/WHEEL"), "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n");
    sandbox.write(format!("{info}/RECORD"), "");
    sandbox.ok(&format!("python3 -m zipfile -c {dir}/triton-{version}-py3-none-any.whl wheel/triton {info}"));
}
