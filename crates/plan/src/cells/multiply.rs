//! Multiplies a list of partly made items by the values of one more axis.

use std::fmt::Display;

use pqshake_results::axes::{AXIS_KEYS, Setter};

use crate::settings::{InputError, Layer, Section, Value};

/// Replaces each item by one copy for each value of the key, if the table sets it. `set` parses and stores a value.
pub(super) fn multiply<I: Clone, E: Display>(
    items: &mut Vec<I>,
    table: &Layer,
    key: &str,
    set: impl Fn(&mut I, &str) -> Result<(), E>,
) -> Result<(), InputError> {
    multiply_by_values(items, table, key, |item, value| value.parse(|text| set(item, text)))
}

/// Like [`multiply`], where `set` needs to know where a value was written.
pub(super) fn multiply_by_values<I: Clone>(
    items: &mut Vec<I>,
    table: &Layer,
    key: &str,
    mut set: impl FnMut(&mut I, &Value) -> Result<(), InputError>,
) -> Result<(), InputError> {
    let values = table.values(key);
    if values.is_empty() {
        return Ok(());
    }
    for item in std::mem::take(items) {
        for value in values {
            let mut item = item.clone();
            set(&mut item, value)?;
            items.push(item);
        }
    }
    Ok(())
}

/// The name and setter of each axis that is declared in a section, in order. One without a setter has its own code.
pub(super) fn declared(section: Section) -> impl Iterator<Item = (&'static str, Option<Setter>)> {
    AXIS_KEYS.iter().filter(move |key| key.section == section).map(|key| (key.name, key.setter))
}
