//! From a file's JSON to a [`Document`] of a version that can be read.

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::container::other_version;
use super::schema::{Asset, Document, Preamble};
use crate::ReadFault;

pub fn parse(json: &[u8]) -> Result<Document, ReadFault> {
    let text = String::from_utf8_lossy(json);
    // Some writers pad the chunk with zeros.
    let text = text.trim_start_matches('\u{feff}').trim_end_matches('\0');
    // The direct way is faster, and its error has a line.
    let parsed = serde_json::from_str::<Document>(text)
        .or_else(|error| serde_json::from_str(text).and_then(from_value).map_err(|_| error));
    match parsed {
        Ok(document) => check_version(&document.asset).map(|()| document),
        Err(error) => {
            serde_json::from_str(text).map_or(Ok(()), |older: Preamble| check_version(&older.asset))?;
            Err(ReadFault::malformed("the JSON", format_args!("is not glTF: {error}")))
        }
    }
}

/// As [`serde_json::from_value`], but an integer may be written `2.0` or `1e3`, as glTF allows.
pub fn from_value<T: DeserializeOwned>(mut value: Value) -> serde_json::Result<T> {
    spell_as_integers(&mut value);
    serde_json::from_value(value)
}

fn spell_as_integers(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(spell_as_integers),
        Value::Object(map) => {
            map.iter_mut().filter(|(key, _)| *key != "extras").for_each(|(_, item)| spell_as_integers(item));
        }
        _ => {
            if let Some(whole) = value.as_f64().filter(|&number| number == number as u64 as f64) {
                *value = (whole as u64).into();
            }
        }
    }
}

/// A later 2.x is read as 2.0, unless the file says that this will not do.
fn check_version(asset: &Asset) -> Result<(), ReadFault> {
    let text = |version: &Value| version.to_string().trim_matches('"').to_owned();
    match (text(&asset.version), text(&asset.min_version)) {
        _ if asset.version.is_null() => {
            Err(ReadFault::malformed("the JSON", "has no asset.version, so it is not glTF 2.0"))
        }
        (version, _) if version.split('.').next() != Some("2") => Err(other_version(version)),
        (_, least) if least.parse().is_ok_and(|least: f64| least > 2.0) => Err(other_version(least)),
        _ => Ok(()),
    }
}
