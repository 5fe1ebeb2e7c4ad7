//! Matches what a user typed against known names, and suggests the nearest.

/// Input is cut to this length, which exceeds every name, to bound the work of finding the nearest match.
const MAX_COMPARED_CHARS: usize = 64;

/// Up to this many choices, the error lists them all.
const MAX_LISTED: usize = 12;

/// The error for a name that matches none of the choices. Its message suggests the nearest one.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("unknown {what} {given:?}; {nearest}{further}")]
pub struct UnknownName {
    what: &'static str,
    given: String,
    nearest: String,
    further: String,
}

impl UnknownName {
    /// Points to the command that lists the choices.
    pub fn see(self, command: &str) -> Self {
        Self { further: format!(" See \"{command}\"."), ..self }
    }

    /// Says what the name is, in place of the nearest one.
    pub(crate) fn explained(self, explanation: String) -> Self {
        Self { nearest: explanation, ..self }
    }
}

/// The form in which names are compared: letter case, spaces, `-` and `_` do not matter.
pub fn normalize(name: &str) -> String {
    name.chars().filter(|c| !c.is_whitespace() && !matches!(c, '-' | '_')).flat_map(char::to_lowercase).collect()
}

/// Reads a code point such as `0x11ec`. A decimal number is none, since `256` more likely means P-256.
pub(crate) fn code_point(text: &str) -> Option<u16> {
    u16::from_str_radix(normalize(text).strip_prefix("0x")?, 16).ok()
}

/// Picks the choice whose name was typed. `what` says in the error what kind of name it is, such as `stack`.
pub fn choose<'a, T>(
    what: &'static str,
    given: &str,
    choices: impl IntoIterator<Item = (&'a str, T)>,
) -> Result<T, UnknownName> {
    find(what, given, choices.into_iter().map(|(name, value)| (std::iter::once(name), value)))
}

/// Like [`choose`], for choices with several spellings. The first spelling is the one suggested.
pub(crate) fn find<'a, T>(
    what: &'static str,
    given: &str,
    choices: impl Iterator<Item = (impl Iterator<Item = &'a str> + Clone, T)>,
) -> Result<T, UnknownName> {
    let normalized = normalize(given);
    let mut rejected = Vec::new();
    for (spellings, value) in choices {
        if spellings.clone().any(|spelling| normalize(spelling) == normalized) {
            return Ok(value);
        }
        rejected.push(spellings);
    }

    let typed: String = normalized.chars().take(MAX_COMPARED_CHARS).collect();
    let similarity = |spelling| {
        let spelling = normalize(spelling);
        strsim::normalized_damerau_levenshtein(&typed, &spelling) + strsim::jaro_winkler(&typed, &spelling)
    };
    let scored: Vec<(&str, f64)> = rejected
        .into_iter()
        .filter_map(|spellings| Some((spellings.clone().next()?, spellings.map(similarity).fold(0.0, f64::max))))
        .collect();
    let nearest = scored.iter().rev().max_by(|a, b| a.1.total_cmp(&b.1));

    let names: Vec<_> = scored.iter().map(|(name, _)| *name).collect();
    let error = UnknownName {
        what,
        given: given.chars().take(MAX_COMPARED_CHARS).collect(),
        nearest: nearest.map_or_else(|| "there are none.".into(), |(name, _)| format!("did you mean {name}?")),
        further: if names.len() > 1 { format!(" The choices are {}.", names.join(", ")) } else { String::new() },
    };
    Err(if names.len() > MAX_LISTED { error.see("pqshake list") } else { error })
}
