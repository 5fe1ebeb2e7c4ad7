//! Snapshots of all that pqshake prints for the stored results of a release, and of each command's help.
//!
//! `INSTA_UPDATE=always scripts/test snapshots` writes them again. Read the difference before you commit it.

use crate::released::{fixtures, listed};
use crate::support::{Folder, PQSHAKE, Ran};

fn assert_snapshot(name: &str, text: &str) {
    insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!(name, text);
    });
}

fn assert_snapshots_in(format: &str) {
    let folder = fixtures();
    // The JSON of a dry run describes the machine that makes it.
    for (name, words) in listed("commands.txt").iter().filter(|(_, words)| format != "json" || !words.contains("--dry"))
    {
        let details = if words.starts_with("report") { "--details" } else { "" };
        let printed = folder.pqshake(&format!("{words} {details} --format {format}")).exits(0).out;
        assert_snapshot(&format!("{name}.{format}"), &printed);
    }
}

#[test]
fn stored_results_in_the_terminal() {
    assert_snapshots_in("table");
}

#[test]
fn stored_results_as_markdown() {
    assert_snapshots_in("markdown");
}

#[test]
fn stored_results_as_json() {
    assert_snapshots_in("json");
}

#[test]
fn stored_results_as_csv() {
    assert_snapshots_in("csv");
}

#[test]
fn the_help_of_every_command() {
    let (folder, mut commands) = (Folder::new(), vec![String::new()]);
    while let Some(command) = commands.pop() {
        let help = Ran::of(folder.command(PQSHAKE, &format!("{command} --help")).env_remove("COLUMNS")).exits(0).out;
        assert_snapshot(&format!("help{}", command.replace(' ', "-")), &help);
        let listed = help.lines().skip_while(|&line| line != "Commands:").skip(1).take_while(|line| !line.is_empty());
        let names = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
        commands.extend(names.filter(|&name| !["", "help"].contains(&name)).map(|name| format!("{command} {name}")));
    }
}
