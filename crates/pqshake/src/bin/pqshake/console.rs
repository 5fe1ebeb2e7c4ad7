//! Results go to standard output; progress, warnings and errors to standard error.

use std::ffi::{OsStr, OsString};
use std::fmt::Display;
use std::io::{self, BufWriter, Write};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use pqshake_measure::environment;
use pqshake_measure::sampler::Progress;
use pqshake_report::{Format, Output, Page, plain};
use pqshake_results::{Environment, RequestHeader};
use serde::Serialize;

use crate::failure::Failure;

/// Writes a labelled line to standard error.
pub fn say(label: &str, message: impl Display) {
    // With standard error gone, there is nobody to tell.
    let _ = writeln!(io::stderr(), "{label}: {}", plain(&message.to_string()));
}

/// Lets `write` write to standard output. A reader that closes the pipe early is no failure.
pub fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Failure> {
    let mut out = BufWriter::new(io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::failed(format!("cannot write to standard output: {error}")))
        }
        _ => Ok(()),
    }
}

/// Prints the results of a command that stores none.
pub fn show<T: Serialize>(
    format: Format,
    environment: &Environment,
    results: &[T],
    page: &dyn Fn() -> Page,
) -> Result<(), Failure> {
    print(|out| Output { environment, results, columns: Vec::new(), page }.write(format, out))
}

/// Describes this machine and this command, and says each notice.
pub fn environment(seed: u64, notices: Vec<String>) -> Environment {
    for notice in &notices {
        say("note", notice);
    }
    let described = environment::describe(command_line(std::env::args_os().skip(1)), seed, notices);
    Environment { pqshake_commit: crate::version::commit().map(String::from), ..described }
}

/// The command as results store it, which is without the values of its headers.
fn command_line(arguments: impl Iterator<Item = OsString>) -> String {
    let (mut line, mut follows_the_flag) = ("pqshake".to_owned(), false);
    for argument in arguments {
        let text = argument.to_string_lossy();
        let shown = match text.strip_prefix("--header=") {
            _ if follows_the_flag => RequestHeader::without_value(&text),
            Some(header) => format!("--header={}", RequestHeader::without_value(header)),
            None => text.to_string(),
        };
        follows_the_flag = text == "--header";
        line += &format!(" {}", quoted(shown.as_ref()));
    }
    line
}

/// Quotes one word of a shell command.
pub fn quoted(word: &OsStr) -> String {
    shlex::try_quote(&word.to_string_lossy()).expect("arguments and paths hold no NUL").into_owned()
}

/// A progress bar that draws only on a terminal, and leaves no trace.
pub fn progress_bar() -> impl FnMut(Progress) {
    const STEPS: u64 = 1000;
    let style = ProgressStyle::with_template("[{bar:30}] {wide_msg}").expect("the template is valid");
    let bar = ProgressBar::new(STEPS).with_style(style.progress_chars("=> ")).with_finish(ProgressFinish::AndClear);
    move |Progress { elapsed, left, activity }| {
        bar.set_position((STEPS as f64 * elapsed.div_duration_f64(elapsed + left)) as u64);
        let left = humantime::format_duration(Duration::from_secs(left.as_secs() + 1));
        bar.set_message(format!("about {left} left, {}", plain(activity)));
    }
}
