fn main() -> std::process::ExitCode {
    rocwrap::main(std::env::args_os())
}
