//! Acts as hipconfig. Its values end without a newline, because build systems use them without stripping one.

use std::ffi::OsString;

use camino::{Utf8Path, Utf8PathBuf};

use crate::{context::Context, error::Result, toolchain::discover::Hip, wrapper::rewrite};

/// Both hipcc and hipconfig print these as the flags that hipcc adds.
pub const COMPILE_DEFAULTS: &str = " -O3";
pub const LINK_DEFAULTS: &str = "--driver-mode=g++ -O3 --hip-link";

const USAGE: &str = "\
usage: hipconfig [OPTIONS]
  -p, --path          HIP's root
  -R, --rocmpath      ROCm's root
  -l, --hipclangpath  clang's directory
  -C, --cpp_config    flags with which a host compiler reads HIP's headers
  -c, --compiler      clang
  -P, --platform      amd
  -r, --runtime       rocclr
  -v, --version       HIP's version
  -n, --newline       end the output with a newline
  -f, --full          all of the above
      --check         the same, and fail if a part of ROCm is missing
  -h, --help          this text
";

pub fn answer(words: &[OsString], context: &Context) -> Result<String> {
    rewrite::check_platform(&context.host)?;
    let (mut text, mut newline) = (String::new(), false);
    for word in words {
        let option = word.to_string_lossy();
        // The Perl hipconfig takes long options with one dash too.
        match option.trim_start_matches('-') {
            "p" | "path" | "R" | "rocmpath" => text += root(context)?.as_str(),
            "l" | "hipclangpath" => text += clang_dir(context)?.as_str(),
            "C" | "cpp_config" | "cxx_config" => text += &cpp_config(context)?,
            "c" | "compiler" => text += "clang",
            "P" | "platform" => text += "amd",
            "r" | "runtime" => text += "rocclr",
            "v" | "version" => text += &version(context.toolchain()?.hip()?),
            "n" | "newline" => newline = true,
            "h" | "help" => text += USAGE,
            "check" => text += &check(context)?,
            _ => text += &full(context)?,
        }
    }
    if text.is_empty() {
        text = full(context)?;
    }
    Ok(if newline && !text.ends_with('\n') { text + "\n" } else { text })
}

/// Formats the version, as in `6.4.43484-9999`. Where HIP records no git hash, the stock tools print 9999, or 0
/// in ROCm 5.
pub fn version(hip: &Hip) -> String {
    let unknown = if hip.at_least(6, 0) { "9999" } else { "0" };
    format!("{}-{}", hip.version_text(), if hip.git_hash.is_empty() { unknown } else { &hip.git_hash })
}

/// Returns the generated root that this copy of rocwrap lies in. hipconfig reports paths inside it, so that its
/// callers go on using rocwrap.
fn generated_root(context: &Context) -> Option<&Utf8Path> {
    context.pin.as_ref()?.root()
}

fn root(context: &Context) -> Result<&Utf8Path> {
    let real = &context.toolchain()?.hip()?.root;
    Ok(generated_root(context).unwrap_or(real))
}

fn clang_dir(context: &Context) -> Result<Utf8PathBuf> {
    let real = context.toolchain()?.clang()?.bin_dir();
    Ok(generated_root(context).map_or_else(|| real.to_owned(), |root| root.join("llvm/bin")))
}

fn cpp_config(context: &Context) -> Result<String> {
    Ok(format!(" -D__HIP_PLATFORM_HCC__= -D__HIP_PLATFORM_AMD__= -I{}/include", root(context)?))
}

pub fn paths(context: &Context) -> Result<Vec<(&'static str, String)>> {
    let toolchain = context.toolchain()?;
    let root = root(context)?;
    Ok(vec![
        ("HIP_PATH", root.to_string()),
        ("ROCM_PATH", root.to_string()),
        ("HIP_COMPILER", "clang".into()),
        ("HIP_PLATFORM", "amd".into()),
        ("HIP_RUNTIME", "rocclr".into()),
        ("HIP_CLANG_PATH", clang_dir(context)?.into()),
        ("HIP_INCLUDE_PATH", root.join("include").into()),
        ("HIP_LIB_PATH", toolchain.lib_dir().map(Utf8Path::to_string).unwrap_or_default()),
        (
            "DEVICE_LIB_PATH",
            toolchain.bitcode.as_ref().map(|bitcode| bitcode.dir.to_string()).unwrap_or_default(),
        ),
    ])
}

fn full(context: &Context) -> Result<String> {
    let mut rows = paths(context)?;
    rows.extend([
        ("CPP_CONFIG", cpp_config(context)?),
        ("hip-clang-cxxflags", COMPILE_DEFAULTS.into()),
        ("hip-clang-ldflags", LINK_DEFAULTS.into()),
    ]);
    let rows: String = rows.iter().map(|(name, value)| format!("{name:<19}:{value}\n")).collect();
    Ok(format!("HIP version: {}\n\n==hipconfig\n{rows}", version(context.toolchain()?.hip()?)))
}

fn check(context: &Context) -> Result<String> {
    let toolchain = context.toolchain()?;
    toolchain.bitcode().and(toolchain.runtime())?;
    Ok(full(context)? + "\nEvery part was found. `rocwrap doctor` also compiles with them.\n")
}
