//! Runs programs in a folder of their own.

use std::ffi::OsStr;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use serde_json::Value;
use tempfile::TempDir;

pub const PQSHAKE: &str = env!("CARGO_BIN_EXE_pqshake");

/// Text that would act in a page, a spreadsheet, a terminal or LaTeX, if it were not kept as text.
pub const HOSTILE: &str =
    "=1+1</title></text><script>console.log(1)</script><img src=x>&amp;\u{1b}[2J\\input{x}%$_\"`é漢";

pub struct Folder(TempDir);

pub struct Ran {
    pub status: Option<i32>,
    pub out: String,
    pub err: String,
}

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// `words` are split as a shell would.
    pub fn command(&self, program: impl AsRef<OsStr>, words: &str) -> Command {
        let mut command = Command::new(program);
        command.args(shlex::split(words).unwrap()).current_dir(self.0.path());
        for name in ["KEM_ALG", "SIG_ALG", "TC_DELAY", "TC_LOSS", "PQSHAKE_PASSPHRASE"] {
            command.env_remove(name);
        }
        command
    }

    /// Stores a copy of a run in which `alter` has seen every record.
    pub fn copy_run(&self, from: &str, to: &str, mut alter: impl FnMut(&mut Value)) {
        let line = |line| {
            let mut record: Value = serde_json::from_str(line).unwrap();
            alter(&mut record);
            format!("{record}\n")
        };
        let text = self.read(&format!("{from}/results.jsonl"));
        std::fs::create_dir_all(self.path(to)).unwrap();
        self.write(&format!("{to}/results.jsonl"), text.lines().map(line).collect::<String>());
    }

    /// Stores a copy of a run whose title, machine, step and ML-DSA-44 are all named [`HOSTILE`].
    pub fn copy_with_hostile_names(&self, from: &str, to: &str) {
        self.copy_run(from, to, |record| {
            if record["kind"] == "run" {
                (record["environment"]["cpu"], record["plan"]["title"]) = (HOSTILE.into(), HOSTILE.into());
                for cell in record["plan"]["cells"].as_array_mut().unwrap() {
                    cell["step"] = HOSTILE.into();
                    if cell["sig"] == "ML-DSA-44" {
                        cell["sig"] = HOSTILE.into();
                    }
                }
            }
        });
    }

    pub fn pqshake(&self, words: &str) -> Ran {
        Ran::of(&mut self.command(PQSHAKE, words))
    }

    /// Runs a shell script, in which `$0` is pqshake, where no namespace can be made.
    pub fn without_namespaces(&self, unshare: &str, script: &str) -> Ran {
        let forbid = "echo 0 >/proc/sys/user/max_user_namespaces; echo 0 >/proc/sys/user/max_net_namespaces";
        Ran::of(self.command(unshare, "--map-root-user sh -c").args([&format!("{forbid}; {script}"), PQSHAKE]))
    }

    /// The results of a command that must succeed.
    pub fn results(&self, words: &str) -> Vec<Value> {
        self.pqshake(&format!("{words} --format json")).exits(0).results()
    }

    /// The message of a command that must be refused before anything runs.
    #[track_caller]
    pub fn refusal(&self, words: &str) -> String {
        let ran = self.pqshake(words).exits(2);
        assert_eq!(ran.out, "", "{words}");
        ran.err
    }
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "{}\n{}", self.err, self.out);
        self
    }

    pub fn results(&self) -> Vec<Value> {
        serde_json::from_value(serde_json::from_str::<Value>(&self.out).unwrap()["results"].take()).unwrap()
    }
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self { status: output.status.code(), out: text(&output.stdout), err: text(&output.stderr) }
    }
}

/// Ends a process even if its test fails.
pub struct Running(pub Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// A program that starts others, as a browser does. All of them are ended with this.
pub struct ProcessGroup(Running);

impl ProcessGroup {
    /// Its input stays open, and its output is dropped.
    pub fn start(mut command: Command) -> Self {
        command.process_group(0).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        Self(Running(command.spawn().unwrap()))
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        let _ = killpg(Pid::from_raw(self.0.0.id() as i32), Signal::SIGKILL);
    }
}

/// The results of a command that needs no files.
pub fn results(words: &str) -> Vec<Value> {
    Folder::new().results(words)
}

/// As a flag's value.
pub fn every_stack() -> String {
    pqshake_tls::stacks().iter().map(|stack| stack.name()).collect::<Vec<_>>().join(",")
}

/// The number at a path such as `bytes/client`.
#[track_caller]
pub fn number(result: &Value, path: &str) -> f64 {
    result.pointer(&format!("/{path}")).and_then(Value::as_f64).unwrap_or_else(|| panic!("no {path} in {result:#}"))
}

pub fn numbers(results: &[Value], path: &str) -> Vec<f64> {
    results.iter().map(|result| number(result, path)).collect()
}

/// These fields of each result, with spaces between.
pub fn rows(results: &[Value], paths: &[&str]) -> Vec<String> {
    let word = |result: &Value, path| result.pointer(&format!("/{path}")).unwrap().to_string().replace('"', "");
    results.iter().map(|result| Vec::from_iter(paths.iter().map(|path| word(result, path))).join(" ")).collect()
}

/// Line breaks count as spaces, since pages wrap.
#[track_caller]
pub fn assert_says(text: impl ToString, words: &str) {
    let text = text.to_string();
    assert!(text.split_whitespace().collect::<Vec<_>>().join(" ").contains(words), "no {words:?} in:\n{text}");
}

#[track_caller]
pub fn wait_until(mut done: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while !done() {
        assert!(Instant::now() < deadline, "it never happened");
        std::thread::sleep(Duration::from_millis(20));
    }
}
