//! Says which options take the words after them as their values.

/// Returns how many words after an option of clang or GCC are its values.
pub fn separate_values(option: &[u8]) -> usize {
    let Ok(option) = str::from_utf8(option) else { return 0 };
    match option {
        "-sectalign" | "-sectcreate" | "-sectorder" | "-segcreate" | "-segprot" => 3,
        "-sectobjectsymbols" | "-segaddr" => 2,
        // Output, language and driver.
        "-o" | "--output" | "-x" | "--language" | "-B" | "--prefix" | "-b" | "-V" | "-target" | "-arch" | "--config" | "--std" | "--stdlib" | "--rtlib"
        | "--sysroot" | "-resource-dir" | "-working-directory" | "-gcc-toolchain" | "-ccc-gcc-name" | "-ccc-install-dir" | "-specs" | "--specs" | "-wrapper"
        | "--print-file-name" | "--print-prog-name" | "-dumpdir" | "-dumpbase" | "-dumpbase-ext" | "-aux-info" | "--param" | "-G" | "-meabi" | "-mthread-model"
        | "-fexperimental-openacc-macro-override" | "-ftrapv-handler" | "-fdebug-compilation-dir" | "-serialize-diagnostics" | "--serialize-diagnostics" | "-gen-cdb-fragment-path" | "--analyzer-output"
        | "-object-file-name" | "-fxray-instruction-threshold" | "-fnew-alignment" | "-interface-stub-version=" | "--mhwdiv" | "-hlsl-entry"
        // The preprocessor.
        | "-D" | "--define-macro" | "-U" | "--undefine-macro" | "-A" | "--assert" | "-I" | "--include-directory" | "-F" | "-include" | "--include" | "-include-pch"
        | "-imacros" | "--imacros" | "-isystem" | "-isystem-after" | "-cxx-isystem" | "-stdlib++-isystem" | "-iquote" | "-idirafter" | "--include-directory-after"
        | "-iprefix" | "--include-prefix" | "-iwithprefix" | "--include-with-prefix" | "--include-with-prefix-after" | "-iwithprefixbefore"
        | "--include-with-prefix-before" | "-isysroot" | "-iwithsysroot" | "-imultilib" | "-imultiarch" | "-iframework" | "-iframeworkwithsysroot"
        | "-ivfsoverlay" | "-vfsoverlay" | "--vfsoverlay" | "-iapinotes-modules" | "-iapinotes-path" | "--system-header-prefix" | "--no-system-header-prefix"
        | "-fmodules-user-build-path" | "-fmodule-implementation-of" | "-module-dependency-dir"
        // Dependency files.
        | "-MF" | "-MT" | "-MQ" | "-MJ" | "-dependency-file" | "-dependency-dot"
        // The linker.
        | "-L" | "--library-directory" | "-l" | "-T" | "-Tbss" | "-Tdata" | "-Ttext" | "-e" | "-u" | "--force-link" | "-z" | "-rpath" | "--for-linker" | "--dyld-prefix"
        // Arguments for other tools.
        | "-Xclang" | "-Xclangas" | "-Xlinker" | "-Xassembler" | "-Xpreprocessor" | "-Xanalyzer" | "-Xcuda-fatbinary" | "-Xcuda-ptxas" | "-Xopenmp-target"
        | "-Xflang" | "-mllvm" | "-mmlir"
        // Other platforms' options, which clang parses everywhere.
        | "-validator-version" | "-filelist" | "-undefined" | "-framework" | "-weak_framework" | "-weak_library" | "-install_name" | "-dsym-dir" | "-darwin-target-variant" | "-darwin-target-variant-triple"
        | "-arcmt-migrate-report-output" | "-ccc-arcmt-migrate" | "-ccc-objcmt-migrate" | "-Xmicrosoft-visualc-tools-root" => 1,
        _ => ["-Xarch_", "-Xopenmp-target=", "-Xoffload-linker", "-Xoffload-compiler"].iter().any(|prefix| option.starts_with(prefix)).into(),
    }
}

/// Whether a linker option, named without its dashes, takes a next word that could be mistaken for an input.
/// The options that name inputs and directories (`-l`, `-T` and `-L`) are left to the caller.
pub fn linker_takes_value(option: &str) -> bool {
    matches!(
        option,
        "o" | "output"
            | "h"
            | "soname"
            | "R"
            | "just-symbols"
            | "rpath"
            | "rpath-link"
            | "Map"
            | "out-implib"
            | "plugin"
            | "dependency-file"
            | "version-script"
            | "dynamic-list"
            | "dynamic-linker"
            | "exclude-libs"
            | "e"
            | "u"
            | "y"
            | "z"
    )
}
