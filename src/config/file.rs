//! Reads one config file.

use std::collections::BTreeMap;

use camino::Utf8Path;
use serde::Deserialize;
use serde_json::Value;
use toml::de::{DeTable, ValueDeserializer};

use super::{Setting, Settings, keys};
use crate::{
    error::{Error, Result},
    sys::host::Host,
};

#[derive(Default)]
pub struct File {
    pub settings: Settings,
    pub profiles: BTreeMap<String, Settings>,
}

struct Reader<'a> {
    path: &'a Utf8Path,
    line_ends: Vec<usize>,
    host: &'a Host,
}

pub fn parse(text: &str, path: &Utf8Path, host: &Host) -> Result<File> {
    let reader = Reader { path, line_ends: memchr::memchr_iter(b'\n', text.as_bytes()).collect(), host };
    // Only the parser's message is shown: the line itself may hold a token.
    let mut table = DeTable::parse(text)
        .map_err(|error| {
            Error::new(format!("invalid TOML: {}", error.message()))
                .remedy(r#"write each setting as key = "text", key = true or key = ["a", "b"]"#)
                .within(reader.place(error.span().map_or(0, |span| span.start)))
        })?
        .into_inner();
    let mut file = File::default();
    if let Some(profiles) = table.remove("profile") {
        let misshapen =
            |offset| Error::new("a profile is a table, written [profile.NAME]").within(reader.place(offset));
        for (name, profile) in
            profiles.get_ref().as_table().ok_or_else(|| misshapen(profiles.span().start))?
        {
            let table = profile.get_ref().as_table().ok_or_else(|| misshapen(name.span().start))?;
            reader.read(table, "", file.profiles.entry(name.get_ref().to_string()).or_default())?;
        }
    }
    reader.read(&table, "", &mut file.settings)?;
    Ok(file)
}

impl Reader<'_> {
    fn place(&self, offset: usize) -> String {
        format!("{}:{}", self.path, self.line_ends.partition_point(|&end| end < offset) + 1)
    }

    fn read(&self, table: &DeTable, section: &str, settings: &mut Settings) -> Result<()> {
        for (part, value) in table {
            let name = format!("{section}{}", part.get_ref());
            let origin = self.place(part.span().start);
            match (keys::find(&name), value.get_ref().as_table()) {
                (Some(key), _) => {
                    let value = Value::deserialize(ValueDeserializer::from(value.clone()))
                        .map_err(|error| Error::new(error.message()))
                        .and_then(|written| {
                            key.value_type.normalize(
                                written,
                                self.path.parent().unwrap_or(self.path),
                                self.host,
                            )
                        })
                        .map_err(|error| error.within(&name).within(&origin))?;
                    settings.insert(name, Setting { value, origin });
                }
                (None, Some(inner)) if keys::is_section(&name) || !inner.is_empty() => {
                    self.read(inner, &format!("{name}."), settings)?
                }
                (None, _) => return Err(keys::unknown(&name).within(origin)),
            }
        }
        Ok(())
    }
}
