"""Rules for HIP code."""

load("@rules_cc//cc:defs.bzl", "cc_library")

def _include_impl(ctx):
    ctx.actions.write(ctx.outputs.out, '#include "%s"\n' % ctx.file.src.path)

# cc_library refuses the names *.hip and *.cu. A C++ file that includes the source keeps its
# relative includes and its name in messages, which a renamed copy would lose.
_include = rule(
    implementation = _include_impl,
    attrs = {
        "out": attr.output(mandatory = True),
        "src": attr.label(allow_single_file = True, mandatory = True),
    },
)

def hip_library(name, srcs = [], textual_hdrs = [], copts = [], deps = [], **kwargs):
    """A cc_library whose sources are all compiled as HIP, for the configured GPU targets.

    Args:
      name: the library's name.
      srcs: C++ sources and headers, and, outside a select(), *.hip and *.cu files.
      textual_hdrs: as for cc_library.
      copts: as for cc_library.
      deps: as for cc_library. The HIP runtime is added.
      **kwargs: any other attribute of cc_library.
    """
    included = []
    if type(srcs) == "list":
        included = [src for src in srcs if str(src).endswith((".hip", ".cu"))]
        srcs = [src for src in srcs if src not in included]
    for src in included:
        stem = "_hip/%s/%s" % (name, str(src).lstrip("@/:").replace("//", "/").replace(":", "/"))
        _include(
            name = stem + ".include",
            src = src,
            out = stem + ".cc",
            testonly = kwargs.get("testonly"),
            tags = ["manual"],
            visibility = ["//visibility:private"],
        )
        srcs.append(stem + ".cc")
    cc_library(
        name = name,
        srcs = srcs,
        textual_hdrs = textual_hdrs + included,
        copts = ["-x", "hip"] + copts,
        deps = deps + [Label("//:_hip_library_runtime")],
        **kwargs
    )
