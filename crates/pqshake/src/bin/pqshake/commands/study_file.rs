//! Stores the study that repeats a run in the run's folder, and never in place of a file of the user's.

use std::fs;
use std::hash::{DefaultHasher, Hasher};
use std::path::{Path, PathBuf};

use pqshake_results::{STUDY_FILE_NAME, Share};

use super::stored;
use crate::console;
use crate::failure::Failure;

/// Saves the study in the run's folder. The first share also saves it in the folder of the whole run, because the
/// report on all shares gives that share's seed.
pub fn save(root: &Path, study: &str, share: Option<Share>, is_resumed: bool) -> Result<(), Failure> {
    let text = with_checksum(study);
    save_in(root, &text, is_resumed)?;
    match root.parent() {
        Some(whole) if share.is_some_and(|share| share.number == 1) => save_in(whole, &text, is_resumed),
        _ => Ok(()),
    }
}

/// Saves the text as `study.toml`, or under a numbered name if that is taken. `--resume` may add steps to a run, so it
/// replaces a study that pqshake wrote and nobody has edited.
fn save_in(folder: &Path, text: &str, is_resumed: bool) -> Result<(), Failure> {
    let usual = folder.join(STUDY_FILE_NAME);
    let numbered = (2..).map(|number| folder.join(format!("study-{number}.toml")));
    let is_free = |file: &PathBuf| match fs::symlink_metadata(file) {
        Err(_) => true,
        Ok(found) if !found.is_file() => false,
        Ok(_) => fs::read_to_string(file).is_ok_and(|old| old == text || is_resumed && is_unedited(&old)),
    };
    let file = [usual.clone()].into_iter().chain(numbered).find(is_free).expect("the numbers do not run out");
    stored::save(&file, text.as_bytes())?;
    if file != usual {
        console::say("note", format!("{} is kept as it was; {} repeats this run", usual.display(), file.display()));
    }
    Ok(())
}

/// Adds a last line by which [`is_unedited`] knows the text again.
fn with_checksum(study: &str) -> String {
    let mut hasher = DefaultHasher::new();
    hasher.write(study.as_bytes());
    format!("{study}\n# Checksum {:016x}. Once this file is edited, pqshake never replaces it.\n", hasher.finish())
}

fn is_unedited(text: &str) -> bool {
    text.trim_end().rsplit_once('\n').is_some_and(|(study, _)| with_checksum(study) == text)
}

#[test]
fn any_edit_of_a_stored_study_is_noticed() {
    let text = with_checksum("seed = 1\n");
    let texts = [text.clone(), text.replace("= 1", "= 2"), text + "# A note\n", "seed = 1\n".into(), String::new()];
    assert_eq!(texts.map(|text| is_unedited(&text)), [true, false, false, false, false]);
}
