//! The filters of the page: one for each way in which its results differ.

use std::collections::HashMap;

use maud::{Markup, html};
use pqshake_analysis::group::{distinct, grouped};

use crate::document::Document;
use crate::format::plain;
use crate::tags::{KEY_EXCHANGE, SIGNATURE, Tag, Tags};

/// Every value of every filter has a number, by which rows and marks refer to it.
pub(super) struct Filters {
    /// The values of each filter.
    all: Vec<Vec<Tag>>,
    numbers: HashMap<Tag, usize>,
}

impl Filters {
    /// Finds the filters. One that would split the rows just as an earlier one does is left out, as the round-trip time
    /// is beside the name of the network.
    pub fn of(document: &Document) -> Self {
        let tables = document.chapters[..document.scopes.len()].iter().flat_map(|chapter| &chapter.tables);
        let rows = Vec::from_iter(tables.filter(|table| !table.is_detail).flat_map(|table| &table.rows));
        let tags = distinct(rows.iter().flat_map(|row| row.tags.iter()));
        let mut splits = Vec::new();
        let is_needed = |values: &Vec<&Tag>| {
            let name = values[0].0;
            let split = Vec::from_iter(rows.iter().map(|row| {
                let own = row.tags.iter().find(|tag| tag.0 == name);
                values.iter().position(|&value| Some(value) == own)
            }));
            let is_new = !splits.contains(&split);
            splits.push(split);
            is_new || [KEY_EXCHANGE, SIGNATURE].contains(&name)
        };
        let all = grouped(&tags, |tag| tag.0).into_iter().filter(|values| values.len() > 1).filter(is_needed);
        let all = Vec::from_iter(all.map(|values| Vec::from_iter(values.into_iter().cloned())));
        Self { numbers: all.iter().flatten().cloned().zip(0..).collect(), all }
    }

    /// The numbers of those of these tags that can be filtered by, with spaces between.
    pub fn numbers(&self, tags: &Tags) -> String {
        let numbers = distinct(tags.iter().filter_map(|tag| self.numbers.get(tag)));
        Vec::from_iter(numbers.iter().map(ToString::to_string)).join(" ")
    }

    /// A box to type names into, and a list of checkboxes for each filter.
    pub fn form(&self) -> Markup {
        html! {
            @if !self.all.is_empty() { search { details open {
                summary { "Filter" }
                form {
                    label { "By name " input #filter type="search" placeholder="such as: ML-DSA 4g"; }
                    @for values in &self.all { details {
                        summary { (values[0].0) }
                        fieldset aria-label=(values[0].0) { @for tag in values { label {
                            input type="checkbox" name=(tag.0) value=(self.numbers[tag]);
                            (if tag.1.is_empty() { "none".into() } else { plain(&tag.1) })
                        } } }
                    } }
                }
            } } }
        }
    }
}
