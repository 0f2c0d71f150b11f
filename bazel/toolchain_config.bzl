"""The toolchain's flags. Bazel's built-in features supply everything that is not named here."""

load("@bazel_tools//tools/build_defs/cc:action_names.bzl", "ACTION_NAMES")
load(
    "@bazel_tools//tools/cpp:cc_toolchain_config_lib.bzl",
    "feature",
    "flag_group",
    "flag_set",
    "tool_path",
    "with_feature_set",
)
load("@rules_cc//cc:defs.bzl", "cc_common")
load(":facts.bzl", "FACTS")

_CXX = [ACTION_NAMES.cpp_compile, ACTION_NAMES.cpp_header_parsing, ACTION_NAMES.linkstamp_compile]
_COMPILE = _CXX + [ACTION_NAMES.c_compile, ACTION_NAMES.assemble, ACTION_NAMES.preprocess_assemble]
_LINK = [
    ACTION_NAMES.cpp_link_executable,
    ACTION_NAMES.cpp_link_dynamic_library,
    ACTION_NAMES.cpp_link_nodeps_dynamic_library,
]

def _flags(actions, flags, mode = None):
    return flag_set(
        actions = actions,
        flag_groups = [flag_group(flags = flags)] if flags else [],
        with_features = [with_feature_set(features = [mode])] if mode else [],
    )

def _always(name, *flag_sets):
    return feature(name = name, enabled = True, flag_sets = list(flag_sets))

def _sanitizer(name, kind):
    return feature(name = name, flag_sets = [_flags(_COMPILE + _LINK, ["-fsanitize=" + kind])])

def _features():
    return [
        # Bazel puts the feature of this name first, so the user's flags can override these.
        _always(
            "default_compile_flags",
            _flags(_COMPILE, ["-U_FORTIFY_SOURCE", "-fstack-protector", "-Wall", "-fno-omit-frame-pointer"]),
            _flags(_COMPILE, ["-g"], "dbg"),
            _flags(_COMPILE, ["-g0", "-O2", "-D_FORTIFY_SOURCE=1", "-DNDEBUG"], "opt"),
            _flags(_COMPILE, ["-ffunction-sections", "-fdata-sections"], "opt"),
            _flags(_CXX, ["-std=c++17"]),
            _flags(_COMPILE, ["-D" + define for define in FACTS.defines]),
            _flags(_LINK, ["-Wl,--no-as-needed", "-Wl,-z,relro,-z,now"]),
            # As in XLA, this asks the wrapper for the C++ library and the HIP runtime, where needed.
            _flags(_LINK, ["-pass-exit-codes"]),
            _flags(_LINK, ["-Wl,--gc-sections"], "opt"),
        ),
        _always(
            "unfiltered_compile_flags",
            _flags(_COMPILE, FACTS.path_flags),
            _flags(_COMPILE, ["-Wno-builtin-macro-redefined"]),
            _flags(_COMPILE, ['-D__%s__="redacted"' % name for name in ["DATE", "TIME", "TIMESTAMP"]]),
        ),
        _always("supports_pic"),
        _always("supports_dynamic_linker"),
        _always("gcc_quoting_for_param_files"),
        _always("archive_param_file"),
        feature(name = "compiler_param_file"),
        feature(name = "dbg"),
        feature(name = "fastbuild"),
        feature(name = "opt"),
        _sanitizer("asan", "address"),
        _sanitizer("tsan", "thread"),
        _sanitizer("ubsan", "undefined"),
    ]

def _toolchain_config_impl(ctx):
    return cc_common.create_cc_toolchain_config_info(
        ctx = ctx,
        toolchain_identifier = "rocwrap",
        host_system_name = "local",
        target_system_name = "local",
        target_cpu = FACTS.cpu,
        target_libc = "local",
        abi_version = "local",
        abi_libc_version = "local",
        compiler = FACTS.compiler,
        cxx_builtin_include_directories = FACTS.include_directories,
        features = _features(),
        tool_paths = [tool_path(name = name, path = path) for name, path in FACTS.tools.items()],
    )

toolchain_config = rule(implementation = _toolchain_config_impl)
