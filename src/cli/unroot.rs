//! `rocwrap unroot`.

use std::{path::PathBuf, process::ExitCode};

use crate::{
    cmdline::run,
    error::{Error, Result},
    sys::stderr,
    unroot::{self, Found},
};

#[derive(clap::Args)]
pub struct Options {
    /// The staged install, such as $pkgdir or $DESTDIR
    dir: PathBuf,
    /// Change nothing; list the files that name a directory which rocwrap generated, and exit 1 if there are any
    #[arg(long)]
    check: bool,
}

pub fn run(options: Options) -> Result<ExitCode> {
    let found = unroot::examine(&options.dir, !options.check)?;
    for Found { file, named, obstacle } in &found {
        let file = file.display();
        match obstacle {
            _ if options.check => run::print(format!("{file}: names {named}\n"))?,
            None => run::print(format!("{file}: mended\n"))?,
            Some(obstacle) => stderr::write(
                Error::new(format!("{file} names {named}, which cannot be replaced: {obstacle}"))
                    .remedy("give the project the real path through its own option, and build it again")
                    .report(),
            ),
        }
    }
    Ok(u8::from(found.iter().any(|it| options.check || it.obstacle.is_some())).into())
}
