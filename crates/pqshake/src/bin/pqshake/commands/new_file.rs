//! A file that a flag names, and that is never overwritten.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use clap::ArgMatches;

use crate::console;
use crate::failure::Failure;

pub struct NewFile<'a> {
    flag: &'a str,
    path: &'a PathBuf,
}

impl<'a> NewFile<'a> {
    /// Refuses one that exists, before any work is done.
    pub fn of(matches: &'a ArgMatches, flag: &'a str) -> Result<Option<Self>, Failure> {
        match matches.get_one::<PathBuf>(flag) {
            Some(path) if path.exists() => Err(Failure::input(format!(
                "--{flag}: {} exists and is never overwritten; give another name",
                path.display()
            ))),
            path => Ok(path.map(|path| Self { flag, path })),
        }
    }

    pub fn write(self, label: &str, bytes: &[u8]) -> Result<(), Failure> {
        let (flag, path) = (self.flag, self.path.display());
        let written = File::create_new(self.path).and_then(|mut file| file.write_all(bytes));
        written.map_err(|error| Failure::input(format!("--{flag}: cannot write {path}: {error}; check the path")))?;
        console::say(label, path);
        Ok(())
    }
}
