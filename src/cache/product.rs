//! All that a compile leaves behind.

use std::{
    ffi::{OsStr, OsString},
    io::Write,
};

use serde::{Deserialize, Serialize};

use super::{
    Stop, counter,
    diagnostics::{self, Colour},
    request::is_special,
    store::temporary_for,
};
use crate::host::Host;

#[derive(Serialize, Deserialize)]
pub struct Product {
    pub path: OsString,
    pub executable: bool,
    /// Its path and its text.
    pub depfile: Option<(OsString, Vec<u8>)>,
    pub stderr: Vec<u8>,
    pub colour: Colour,
}

impl Product {
    /// The object comes last: a build takes it as the sign that the compile is done.
    pub fn deliver(&self, object: &[u8], host: &Host) -> Result<(), Stop> {
        if let Some((path, text)) = &self.depfile {
            replace(path, text, 0o666)?;
        }
        replace(&self.path, object, if self.executable { 0o777 } else { 0o666 })?;
        diagnostics::show(&self.stderr, self.colour, host);
        Ok(())
    }
}

fn replace(path: &OsStr, content: &[u8], mode: u32) -> Result<(), Stop> {
    if is_special(path) {
        return Err(counter::SPECIAL_FILE.into());
    }
    let mut file = temporary_for(path.as_ref(), mode)?;
    file.write_all(content)?;
    Ok(file.persist(path).map(drop).map_err(|failure| failure.error)?)
}
