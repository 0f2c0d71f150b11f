//! Checks a setting as it was written, and gives it one normal form.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use serde_json::{Value, json};

use crate::{
    error::{Error, Result},
    sys::host::Host,
    target::{self, Target},
};

/// The type of a key's value, which decides how the value is parsed and shown.
/// A size below this many bytes needs a unit, since no cache or compile fits in it.
const MIN_BARE_SIZE: f64 = 100_000.0;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ValueType {
    Targets,
    Exclusions,
    Mode,
    Substitutions,
    /// A table of names and values, both strings.
    Properties,
    Switch,
    Number,
    /// A number from 0 to 1.
    Fraction,
    Size,
    Text,
    /// A token. It is never shown and never pinned.
    Secret,
    /// A URL, whose user and password are never shown and never pinned.
    Url,
    Path,
    /// A path if it holds a slash, and otherwise a name, such as a program's or a log level's.
    NameOrPath,
    Words,
}

impl ValueType {
    /// Checks a value and returns its normal form, in which null means "not set". Every type can be written as
    /// one string, since a variable holds nothing else. A relative path is resolved against `base`.
    pub fn normalize(self, written: Value, base: &Utf8Path, host: &Host) -> Result<Value> {
        Ok(match (self, written) {
            (Self::Switch, switch @ Value::Bool(_)) => switch,
            (Self::Number | Self::Size | Self::Fraction, Value::Number(number)) => {
                self.parse(&number.to_string(), base, host)?
            }
            (Self::Words, Value::Array(words)) => json!(self.strings(&words)?),
            (Self::Targets | Self::Exclusions, Value::Array(items)) => {
                self.parse(&self.strings(&items)?.join(","), base, host)?
            }
            (Self::Substitutions, Value::Object(pairs)) => {
                let pairs = pairs
                    .iter()
                    .map(|(from, to)| Ok((from.as_str(), to.as_str().ok_or_else(|| self.expected())?)));
                substitutions(pairs.collect::<Result<_>>()?)?
            }
            (Self::Properties, Value::Object(pairs)) if pairs.values().all(Value::is_string) => pairs.into(),
            (_, Value::String(text)) => self.parse(&text, base, host)?,
            _ => return Err(self.expected()),
        })
    }

    fn parse(self, text: &str, base: &Utf8Path, host: &Host) -> Result<Value> {
        let word = text.trim().to_ascii_lowercase();
        Ok(match self {
            Self::Targets => json!(target::parse_items(text)?),
            Self::Exclusions => json!(target::parse_list(text)?),
            Self::Mode if matches!(word.as_str(), "auto" | "replace" | "intersect" | "fill") => word.into(),
            Self::Switch if matches!(word.as_str(), "true" | "yes" | "on" | "1") => true.into(),
            Self::Switch if matches!(word.as_str(), "false" | "no" | "off" | "0") => false.into(),
            Self::Mode | Self::Switch => return Err(self.expected()),
            Self::Number => word.parse::<u64>().map_err(|_| self.expected())?.into(),
            Self::Fraction => {
                let fraction = word.parse::<f64>().ok().filter(|number| (0.0..=1.0).contains(number));
                fraction.ok_or_else(|| self.expected())?.into()
            }
            // In ccache's config a bare 5 means 5 GiB. Taken as bytes, it would empty the cache. A limit of 1 is
            // accepted, since it is a way to run one compile at a time.
            Self::Size if word.parse().is_ok_and(|bytes: f64| 1.0 < bytes && bytes < MIN_BARE_SIZE) => {
                return Err(Error::new(format!("{word} has no unit, and would mean {word} bytes"))
                    .remedy(format!("add a unit, as in \"{word}GiB\" or \"{word}MiB\"")));
            }
            Self::Size => word.parse::<bytesize::ByteSize>().map_err(|_| self.expected())?.as_u64().into(),
            Self::Substitutions => {
                let pairs = text.split([',', ';', ' ', '\n']).filter(|pair| !pair.trim().is_empty());
                substitutions(
                    pairs
                        .map(|pair| pair.trim().split_once('=').ok_or_else(|| self.expected()))
                        .collect::<Result<_>>()?,
                )?
            }
            Self::Properties => {
                let pairs = text.split([',', ';', '\n']).filter(|pair| !pair.trim().is_empty());
                let pairs =
                    pairs.map(|pair| pair.split_once('=').map(|(name, value)| (name.trim(), value.trim())));
                pairs.collect::<Option<_>>().ok_or_else(|| self.expected())?
            }
            Self::Words => json!(shlex::split(text).ok_or_else(|| Error::new("a quote is not closed"))?),
            _ if text.is_empty() => Value::Null,
            Self::NameOrPath if !text.contains('/') => text.into(),
            Self::Path | Self::NameOrPath => json!(path(text, base, host)?),
            Self::Text | Self::Secret => text.into(),
            Self::Url => text.trim().into(),
        })
    }

    fn strings(self, items: &[Value]) -> Result<Vec<&str>> {
        items
            .iter()
            .map(|item| item.as_str().filter(|text| !text.contains('\0')).ok_or_else(|| self.expected()))
            .collect()
    }

    fn expected(self) -> Error {
        Error::new(match self {
            Self::Targets | Self::Exclusions => {
                r#"expected a list of targets, such as ["gfx1100", "gfx90a:xnack-"]"#
            }
            Self::Mode => r#"expected "auto", "replace", "intersect" or "fill""#,
            Self::Substitutions => {
                r#"expected pairs, such as { gfx1031 = "gfx1030" } or, in a variable, gfx1031=gfx1030"#
            }
            Self::Properties => {
                r#"expected pairs, such as { OSFamily = "linux" } or, in a variable, OSFamily=linux,ISA=x86-64"#
            }
            Self::Switch => "expected true or false",
            Self::Number => "expected a whole number",
            Self::Fraction => "expected a number from 0 to 1, such as 0.05",
            Self::Size => r#"expected a size, such as "5GiB""#,
            Self::Text | Self::Secret | Self::Url | Self::Path | Self::NameOrPath => "expected a string",
            Self::Words => r#"expected a list of strings, such as ["-ffast-math"]"#,
        })
    }
}

/// Makes a path absolute. A leading `~/` stands for HOME.
fn path(text: &str, base: &Utf8Path, host: &Host) -> Result<Utf8PathBuf> {
    if let Ok(rest) = Utf8Path::new(text).strip_prefix("~") {
        let no_home =
            || Error::new("the path starts with ~ and HOME is not set").remedy("write the path in full");
        return host.absolute(Utf8Path::new(host.text("HOME")?.ok_or_else(no_home)?).join(rest));
    }
    // Such a path would pass for a relative one, and a directory named `$HOME` would be created.
    if text.starts_with(['$', '~']) {
        return Err(Error::new(format!("rocwrap does not expand the start of `{text}`"))
            .remedy("write the path in full, or start it with ~/ for your home directory"));
    }
    host.absolute(base.join(text))
}

fn substitutions(pairs: Vec<(&str, &str)>) -> Result<Value> {
    let processor = |name: &str| match name.parse::<Target>()? {
        target if target.has_features() => {
            Err(Error::new(format!("`{name}` has a feature; substitute whole processors")))
        }
        target => Ok(target.processor),
    };
    let mut map = BTreeMap::new();
    for (from, to) in pairs {
        if map.insert(processor(from)?, processor(to)?).is_some() {
            return Err(Error::new(format!("{from} is substituted twice")).remedy("keep one of its pairs"));
        }
    }
    map.retain(|from, to| from != to);
    match map.iter().find(|(_, to)| map.contains_key(*to)) {
        Some((from, to)) => {
            Err(Error::new(format!("{from} is substituted by {to}, which is substituted itself"))
                .remedy("name the final target in each pair"))
        }
        None => Ok(json!(map)),
    }
}
