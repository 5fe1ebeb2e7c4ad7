//! Joins words into lists and sentences.

/// The text with a capital as its first letter.
pub(crate) fn capitalized(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// Makes a sentence of a clause.
pub(crate) fn sentence(clause: &str) -> String {
    capitalized(clause) + "."
}

/// Joins the items as prose does: "a, b and c".
pub(crate) fn listed(items: &[String]) -> String {
    match items {
        [others @ .., last] if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => items.concat(),
    }
}

/// Joins the parts that are not empty.
pub(crate) fn joined<T: AsRef<str>>(parts: impl IntoIterator<Item = T>, separator: &str) -> String {
    let parts: Vec<_> = parts.into_iter().filter(|part| !part.as_ref().is_empty()).collect();
    Vec::from_iter(parts.iter().map(AsRef::as_ref)).join(separator)
}
