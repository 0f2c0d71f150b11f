# Print an optspec for argparse to handle cmd's options that are independent of any subcommand.
function __fish_rocwrap_global_optspecs
    string join \n h/help
end

function __fish_rocwrap_needs_command
    # Figure out if the current invocation already has a command.
    set -l cmd (commandline -opc)
    set -e cmd[1]
    argparse -s (__fish_rocwrap_global_optspecs) -- $cmd 2>/dev/null
    or return
    if set -q argv[1]
        # Also print the command, so this can be used to figure out what it is.
        echo $argv[1]
        return 1
    end
    return 0
end

function __fish_rocwrap_using_subcommand
    set -l cmd (__fish_rocwrap_needs_command)
    test -z "$cmd"
    and return 1
    contains -- $cmd[1] $argv
end

complete -c rocwrap -n "__fish_rocwrap_needs_command" -s h -l help -d 'Print help'
complete -c rocwrap -n "__fish_rocwrap_needs_command" -f -a "init" -d 'Write a commented user config from what is installed'
complete -c rocwrap -n "__fish_rocwrap_needs_command" -f -a "config" -d 'Show every setting in force and where it came from'
complete -c rocwrap -n "__fish_rocwrap_needs_command" -f -a "explain" -d 'Show the command that a compile becomes, and why'
complete -c rocwrap -n "__fish_rocwrap_needs_command" -f -a "doctor" -d 'Show what was found, what is wrong, and how to fix it'
complete -c rocwrap -n "__fish_rocwrap_needs_command" -f -a "generate" -d 'Write a toolchain for CMake or Bazel, or a tree shaped like /opt/rocm'
complete -c rocwrap -n "__fish_rocwrap_needs_command" -f -a "env" -d 'Print the environment that points a build at rocwrap'
complete -c rocwrap -n "__fish_rocwrap_needs_command" -f -a "run" -d 'Run a build in that environment'
complete -c rocwrap -n "__fish_rocwrap_needs_command" -f -a "report" -d 'Show where a traced build\'s time and memory went'
complete -c rocwrap -n "__fish_rocwrap_needs_command" -f -a "unroot" -d 'Replace the paths of generated roots in a staged install by the real ones'
complete -c rocwrap -n "__fish_rocwrap_needs_command" -f -a "inspect" -d 'List the GPU targets that files hold'
complete -c rocwrap -n "__fish_rocwrap_needs_command" -f -a "cache" -d 'Manage the compile cache'
complete -c rocwrap -n "__fish_rocwrap_needs_command" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c rocwrap -n "__fish_rocwrap_using_subcommand init" -l targets -d 'The GPU targets [default: those in the environment, else this machine\'s]' -r
complete -c rocwrap -n "__fish_rocwrap_using_subcommand init" -l force -d 'Replace an existing config, keeping it as a numbered backup'
complete -c rocwrap -n "__fish_rocwrap_using_subcommand init" -s h -l help -d 'Print help'
complete -c rocwrap -n "__fish_rocwrap_using_subcommand config" -l json -d 'Print JSON'
complete -c rocwrap -n "__fish_rocwrap_using_subcommand config" -s h -l help -d 'Print help'
complete -c rocwrap -n "__fish_rocwrap_using_subcommand explain" -l as -d 'The name to act as, such as hipcc, or the path of one in a generated toolchain' -r -F
complete -c rocwrap -n "__fish_rocwrap_using_subcommand explain" -l cache -d 'Say whether the command would hit in the cache, and if not, what differs'
complete -c rocwrap -n "__fish_rocwrap_using_subcommand explain" -l json -d 'Print JSON'
complete -c rocwrap -n "__fish_rocwrap_using_subcommand explain" -s h -l help -d 'Print help'
complete -c rocwrap -n "__fish_rocwrap_using_subcommand doctor" -l for -d 'Also set up what this project needs' -r -f -a "xla\t''
triton\t''
aotriton\t''"
complete -c rocwrap -n "__fish_rocwrap_using_subcommand doctor" -l source -d 'The project\'s checkout, read to learn its version' -r
complete -c rocwrap -n "__fish_rocwrap_using_subcommand doctor" -l triton -d 'For aotriton: the Triton wheel or Python environment that compiles its kernels' -r
complete -c rocwrap -n "__fish_rocwrap_using_subcommand doctor" -l stand-ins -d 'For xla: add empty stand-ins for the ROCm components that are not installed'
complete -c rocwrap -n "__fish_rocwrap_using_subcommand doctor" -l no-build -d 'Do not compile and link a test kernel'
complete -c rocwrap -n "__fish_rocwrap_using_subcommand doctor" -s v -l verbose -d 'Also list the candidates that were passed over'
complete -c rocwrap -n "__fish_rocwrap_using_subcommand doctor" -l json -d 'Print JSON'
complete -c rocwrap -n "__fish_rocwrap_using_subcommand doctor" -s h -l help -d 'Print help'
complete -c rocwrap -n "__fish_rocwrap_using_subcommand generate; and not __fish_seen_subcommand_from cmake bazel root help" -s h -l help -d 'Print help'
complete -c rocwrap -n "__fish_rocwrap_using_subcommand generate; and not __fish_seen_subcommand_from cmake bazel root help" -f -a "cmake" -d 'Write DIR/toolchain.cmake'
complete -c rocwrap -n "__fish_rocwrap_using_subcommand generate; and not __fish_seen_subcommand_from cmake bazel root help" -f -a "bazel" -d 'Write DIR as the Bazel repository @rocwrap, and DIR/rocwrap.bazelrc'
complete -c rocwrap -n "__fish_rocwrap_using_subcommand generate; and not __fish_seen_subcommand_from cmake bazel root help" -f -a "root" -d 'Write DIR as a tree shaped like /opt/rocm'
complete -c rocwrap -n "__fish_rocwrap_using_subcommand generate; and not __fish_seen_subcommand_from cmake bazel root help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c rocwrap -n "__fish_rocwrap_using_subcommand generate; and __fish_seen_subcommand_from cmake" -l out -d 'The directory to write; files that rocwrap did not write are left alone' -r
complete -c rocwrap -n "__fish_rocwrap_using_subcommand generate; and __fish_seen_subcommand_from cmake" -l for -d 'Also set up what this project needs' -r -f -a "xla\t''
triton\t''
aotriton\t''"
complete -c rocwrap -n "__fish_rocwrap_using_subcommand generate; and __fish_seen_subcommand_from cmake" -l source -d 'The project\'s checkout, read to learn its version' -r
complete -c rocwrap -n "__fish_rocwrap_using_subcommand generate; and __fish_seen_subcommand_from cmake" -l triton -d 'For aotriton: the Triton wheel or Python environment that compiles its kernels' -r
complete -c rocwrap -n "__fish_rocwrap_using_subcommand generate; and __fish_seen_subcommand_from cmake" -l chain -d 'Your own toolchain file, to be read first; what it sets wins, except for the GPU targets' -r
complete -c rocwrap -n "__fish_rocwrap_using_subcommand generate; and __fish_seen_subcommand_from cmake" -l stand-ins -d 'For xla: add empty stand-ins for the ROCm components that are not installed'
complete -c rocwrap -n "__fish_rocwrap_using_subcommand generate; and __fish_seen_subcommand_from cmake" -s h -l help -d 'Print help'
complete -c rocwrap -n "__fish_rocwrap_using_subcommand generate; and __fish_seen_subcommand_from bazel" -l out -d 'The directory to write; files that rocwrap did not write are left alone' -r
complete -c rocwrap -n "__fish_rocwrap_using_subcommand generate; and __fish_seen_subcommand_from bazel" -l for -d 'Also set up what this project needs' -r -f -a "xla\t''
triton\t''
aotriton\t''"
complete -c rocwrap -n "__fish_rocwrap_using_subcommand generate; and __fish_seen_subcommand_from bazel" -l source -d 'The project\'s checkout, read to learn its version' -r
complete -c rocwrap -n "__fish_rocwrap_using_subcommand generate; and __fish_seen_subcommand_from bazel" -l triton -d 'For aotriton: the Triton wheel or Python environment that compiles its kernels' -r
complete -c rocwrap -n "__fish_rocwrap_using_subcommand generate; and __fish_seen_subcommand_from bazel" -l bazel-version -d 'The Bazel that --config=rocwrap is for [default: `bazel --version`, else .bazelversion]' -r
complete -c rocwrap -n "__fish_rocwrap_using_subcommand generate; and __fish_seen_subcommand_from bazel" -l stand-ins -d 'For xla: add empty stand-ins for the ROCm components that are not installed'
complete -c rocwrap -n "__fish_rocwrap_using_subcommand generate; and __fish_seen_subcommand_from bazel" -s h -l help -d 'Print help'
complete -c rocwrap -n "__fish_rocwrap_using_subcommand generate; and __fish_seen_subcommand_from root" -l out -d 'The directory to write; files that rocwrap did not write are left alone' -r
complete -c rocwrap -n "__fish_rocwrap_using_subcommand generate; and __fish_seen_subcommand_from root" -l for -d 'Also set up what this project needs' -r -f -a "xla\t''
triton\t''
aotriton\t''"
complete -c rocwrap -n "__fish_rocwrap_using_subcommand generate; and __fish_seen_subcommand_from root" -l source -d 'The project\'s checkout, read to learn its version' -r
complete -c rocwrap -n "__fish_rocwrap_using_subcommand generate; and __fish_seen_subcommand_from root" -l triton -d 'For aotriton: the Triton wheel or Python environment that compiles its kernels' -r
complete -c rocwrap -n "__fish_rocwrap_using_subcommand generate; and __fish_seen_subcommand_from root" -l stand-ins -d 'For xla: add empty stand-ins for the ROCm components that are not installed'
complete -c rocwrap -n "__fish_rocwrap_using_subcommand generate; and __fish_seen_subcommand_from root" -s h -l help -d 'Print help'
complete -c rocwrap -n "__fish_rocwrap_using_subcommand generate; and __fish_seen_subcommand_from help" -f -a "cmake" -d 'Write DIR/toolchain.cmake'
complete -c rocwrap -n "__fish_rocwrap_using_subcommand generate; and __fish_seen_subcommand_from help" -f -a "bazel" -d 'Write DIR as the Bazel repository @rocwrap, and DIR/rocwrap.bazelrc'
complete -c rocwrap -n "__fish_rocwrap_using_subcommand generate; and __fish_seen_subcommand_from help" -f -a "root" -d 'Write DIR as a tree shaped like /opt/rocm'
complete -c rocwrap -n "__fish_rocwrap_using_subcommand generate; and __fish_seen_subcommand_from help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c rocwrap -n "__fish_rocwrap_using_subcommand env" -l shell -d 'The syntax to print [default: lines that both sh and fish accept]' -r -f -a "sh\t''
fish\t''"
complete -c rocwrap -n "__fish_rocwrap_using_subcommand env" -l out -d 'Put the root here and pin the settings in it [default: a root under ~/.cache that follows the config]' -r
complete -c rocwrap -n "__fish_rocwrap_using_subcommand env" -l for -d 'Also set up what this project needs' -r -f -a "xla\t''
triton\t''
aotriton\t''"
complete -c rocwrap -n "__fish_rocwrap_using_subcommand env" -l source -d 'The project\'s checkout, read to learn its version' -r
complete -c rocwrap -n "__fish_rocwrap_using_subcommand env" -l triton -d 'For aotriton: the Triton wheel or Python environment that compiles its kernels' -r
complete -c rocwrap -n "__fish_rocwrap_using_subcommand env" -l stand-ins -d 'For xla: add empty stand-ins for the ROCm components that are not installed'
complete -c rocwrap -n "__fish_rocwrap_using_subcommand env" -s h -l help -d 'Print help'
complete -c rocwrap -n "__fish_rocwrap_using_subcommand run" -l out -d 'Put the root here and pin the settings in it [default: a root under ~/.cache that follows the config]' -r
complete -c rocwrap -n "__fish_rocwrap_using_subcommand run" -l for -d 'Also set up what this project needs' -r -f -a "xla\t''
triton\t''
aotriton\t''"
complete -c rocwrap -n "__fish_rocwrap_using_subcommand run" -l source -d 'The project\'s checkout, read to learn its version' -r
complete -c rocwrap -n "__fish_rocwrap_using_subcommand run" -l triton -d 'For aotriton: the Triton wheel or Python environment that compiles its kernels' -r
complete -c rocwrap -n "__fish_rocwrap_using_subcommand run" -l stand-ins -d 'For xla: add empty stand-ins for the ROCm components that are not installed'
complete -c rocwrap -n "__fish_rocwrap_using_subcommand run" -l report -d 'Trace the build, and then show where its time and memory went'
complete -c rocwrap -n "__fish_rocwrap_using_subcommand run" -s h -l help -d 'Print help'
complete -c rocwrap -n "__fish_rocwrap_using_subcommand report" -l html -d 'Write a page with a timeline, the cost by target and a table of files' -r -F
complete -c rocwrap -n "__fish_rocwrap_using_subcommand report" -l perfetto -d 'Write the jobs in the Trace Event format, for Perfetto' -r -F
complete -c rocwrap -n "__fish_rocwrap_using_subcommand report" -l json -d 'Print JSON'
complete -c rocwrap -n "__fish_rocwrap_using_subcommand report" -s h -l help -d 'Print help'
complete -c rocwrap -n "__fish_rocwrap_using_subcommand unroot" -l check -d 'Change nothing; list the files that name a root, and exit 1 if there are any'
complete -c rocwrap -n "__fish_rocwrap_using_subcommand unroot" -s h -l help -d 'Print help'
complete -c rocwrap -n "__fish_rocwrap_using_subcommand inspect" -l expect -d 'Exit 1 unless the targets are exactly these [default: the configured ones]' -r
complete -c rocwrap -n "__fish_rocwrap_using_subcommand inspect" -l runs-on -d 'Exit 1 unless each of these cards can load the code [default: this machine\'s]' -r
complete -c rocwrap -n "__fish_rocwrap_using_subcommand inspect" -l allow-subsets -d 'With --expect, accept bundles that hold only some of the targets, and list them'
complete -c rocwrap -n "__fish_rocwrap_using_subcommand inspect" -l bundles -d 'List each bundle, not their sums'
complete -c rocwrap -n "__fish_rocwrap_using_subcommand inspect" -l json -d 'Print JSON'
complete -c rocwrap -n "__fish_rocwrap_using_subcommand inspect" -s h -l help -d 'Print help'
complete -c rocwrap -n "__fish_rocwrap_using_subcommand cache; and not __fish_seen_subcommand_from stats trim clear help" -s h -l help -d 'Print help'
complete -c rocwrap -n "__fish_rocwrap_using_subcommand cache; and not __fish_seen_subcommand_from stats trim clear help" -f -a "stats" -d 'Show the size, the hits and misses, and why commands were not cached'
complete -c rocwrap -n "__fish_rocwrap_using_subcommand cache; and not __fish_seen_subcommand_from stats trim clear help" -f -a "trim" -d 'Remove the entries used longest ago, down to the size limit'
complete -c rocwrap -n "__fish_rocwrap_using_subcommand cache; and not __fish_seen_subcommand_from stats trim clear help" -f -a "clear" -d 'Remove every entry and set the counts to zero'
complete -c rocwrap -n "__fish_rocwrap_using_subcommand cache; and not __fish_seen_subcommand_from stats trim clear help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c rocwrap -n "__fish_rocwrap_using_subcommand cache; and __fish_seen_subcommand_from stats" -l json -d 'Print JSON'
complete -c rocwrap -n "__fish_rocwrap_using_subcommand cache; and __fish_seen_subcommand_from stats" -l zero -d 'Set the counts to zero after printing them'
complete -c rocwrap -n "__fish_rocwrap_using_subcommand cache; and __fish_seen_subcommand_from stats" -s h -l help -d 'Print help'
complete -c rocwrap -n "__fish_rocwrap_using_subcommand cache; and __fish_seen_subcommand_from trim" -l to -d 'A size such as 2GiB [default: cache.max_size]' -r
complete -c rocwrap -n "__fish_rocwrap_using_subcommand cache; and __fish_seen_subcommand_from trim" -s h -l help -d 'Print help'
complete -c rocwrap -n "__fish_rocwrap_using_subcommand cache; and __fish_seen_subcommand_from clear" -s h -l help -d 'Print help'
complete -c rocwrap -n "__fish_rocwrap_using_subcommand cache; and __fish_seen_subcommand_from help" -f -a "stats" -d 'Show the size, the hits and misses, and why commands were not cached'
complete -c rocwrap -n "__fish_rocwrap_using_subcommand cache; and __fish_seen_subcommand_from help" -f -a "trim" -d 'Remove the entries used longest ago, down to the size limit'
complete -c rocwrap -n "__fish_rocwrap_using_subcommand cache; and __fish_seen_subcommand_from help" -f -a "clear" -d 'Remove every entry and set the counts to zero'
complete -c rocwrap -n "__fish_rocwrap_using_subcommand cache; and __fish_seen_subcommand_from help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c rocwrap -n "__fish_rocwrap_using_subcommand help; and not __fish_seen_subcommand_from init config explain doctor generate env run report unroot inspect cache help" -f -a "init" -d 'Write a commented user config from what is installed'
complete -c rocwrap -n "__fish_rocwrap_using_subcommand help; and not __fish_seen_subcommand_from init config explain doctor generate env run report unroot inspect cache help" -f -a "config" -d 'Show every setting in force and where it came from'
complete -c rocwrap -n "__fish_rocwrap_using_subcommand help; and not __fish_seen_subcommand_from init config explain doctor generate env run report unroot inspect cache help" -f -a "explain" -d 'Show the command that a compile becomes, and why'
complete -c rocwrap -n "__fish_rocwrap_using_subcommand help; and not __fish_seen_subcommand_from init config explain doctor generate env run report unroot inspect cache help" -f -a "doctor" -d 'Show what was found, what is wrong, and how to fix it'
complete -c rocwrap -n "__fish_rocwrap_using_subcommand help; and not __fish_seen_subcommand_from init config explain doctor generate env run report unroot inspect cache help" -f -a "generate" -d 'Write a toolchain for CMake or Bazel, or a tree shaped like /opt/rocm'
complete -c rocwrap -n "__fish_rocwrap_using_subcommand help; and not __fish_seen_subcommand_from init config explain doctor generate env run report unroot inspect cache help" -f -a "env" -d 'Print the environment that points a build at rocwrap'
complete -c rocwrap -n "__fish_rocwrap_using_subcommand help; and not __fish_seen_subcommand_from init config explain doctor generate env run report unroot inspect cache help" -f -a "run" -d 'Run a build in that environment'
complete -c rocwrap -n "__fish_rocwrap_using_subcommand help; and not __fish_seen_subcommand_from init config explain doctor generate env run report unroot inspect cache help" -f -a "report" -d 'Show where a traced build\'s time and memory went'
complete -c rocwrap -n "__fish_rocwrap_using_subcommand help; and not __fish_seen_subcommand_from init config explain doctor generate env run report unroot inspect cache help" -f -a "unroot" -d 'Replace the paths of generated roots in a staged install by the real ones'
complete -c rocwrap -n "__fish_rocwrap_using_subcommand help; and not __fish_seen_subcommand_from init config explain doctor generate env run report unroot inspect cache help" -f -a "inspect" -d 'List the GPU targets that files hold'
complete -c rocwrap -n "__fish_rocwrap_using_subcommand help; and not __fish_seen_subcommand_from init config explain doctor generate env run report unroot inspect cache help" -f -a "cache" -d 'Manage the compile cache'
complete -c rocwrap -n "__fish_rocwrap_using_subcommand help; and not __fish_seen_subcommand_from init config explain doctor generate env run report unroot inspect cache help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c rocwrap -n "__fish_rocwrap_using_subcommand help; and __fish_seen_subcommand_from generate" -f -a "cmake" -d 'Write DIR/toolchain.cmake'
complete -c rocwrap -n "__fish_rocwrap_using_subcommand help; and __fish_seen_subcommand_from generate" -f -a "bazel" -d 'Write DIR as the Bazel repository @rocwrap, and DIR/rocwrap.bazelrc'
complete -c rocwrap -n "__fish_rocwrap_using_subcommand help; and __fish_seen_subcommand_from generate" -f -a "root" -d 'Write DIR as a tree shaped like /opt/rocm'
complete -c rocwrap -n "__fish_rocwrap_using_subcommand help; and __fish_seen_subcommand_from cache" -f -a "stats" -d 'Show the size, the hits and misses, and why commands were not cached'
complete -c rocwrap -n "__fish_rocwrap_using_subcommand help; and __fish_seen_subcommand_from cache" -f -a "trim" -d 'Remove the entries used longest ago, down to the size limit'
complete -c rocwrap -n "__fish_rocwrap_using_subcommand help; and __fish_seen_subcommand_from cache" -f -a "clear" -d 'Remove every entry and set the counts to zero'
