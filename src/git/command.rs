//! Starting the git program.

use std::ffi::OsStr;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use super::{Oid, Repo};
use crate::util::error::{Context, Error, Result};
use crate::util::{error, text};

/// What `git rev-parse --local-env-vars` lists, less the variables that carry configuration.
const LOCATION_VARIABLES: &[&str] = &[
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_INTERNAL_SUPER_PREFIX",
    "GIT_NO_REPLACE_OBJECTS",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_REPLACE_REF_BASE",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];

/// The rest of that list, and what git tells a hook about the commit in the making.
const COMMIT_VARIABLES: &[&str] = &[
    "GIT_AUTHOR_DATE",
    "GIT_AUTHOR_EMAIL",
    "GIT_AUTHOR_NAME",
    "GIT_CONFIG",
    "GIT_CONFIG_COUNT",
    "GIT_CONFIG_PARAMETERS",
    "GIT_EDITOR",
    "GIT_REFLOG_ACTION",
];

/// Keeps a child of a hook from acting on the hook's repository. A test suite that runs
/// `git init` with `GIT_DIR` inherited would commit its fixtures to the real one.
pub fn clear_git_env(command: &mut Command) {
    for variable in LOCATION_VARIABLES.iter().chain(COMMIT_VARIABLES) {
        command.env_remove(variable);
    }
}

/// One call of git.
pub(super) struct Git {
    command: Command,
    input: Option<Vec<u8>>,
}

impl Git {
    /// git in `dir`, finding the repository by itself.
    pub fn at(dir: &Path) -> Self {
        let mut command = Command::new("git");
        for variable in LOCATION_VARIABLES {
            command.env_remove(variable);
        }
        command.current_dir(dir).env("LC_ALL", "C").env("GIT_OPTIONAL_LOCKS", "0");
        command.env("GIT_NO_REPLACE_OBJECTS", "1");
        Self { command, input: None }
    }

    pub fn arg(mut self, argument: impl AsRef<OsStr>) -> Self {
        self.command.arg(argument);
        self
    }

    pub fn args(mut self, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Self {
        self.command.args(arguments);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn input(mut self, bytes: impl Into<Vec<u8>>) -> Self {
        self.input = Some(bytes.into());
        self
    }

    /// Runs git, whatever it exits with.
    pub fn output(&mut self) -> Result<Output> {
        let stdin = if self.input.is_some() { Stdio::piped() } else { Stdio::null() };
        self.command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = self
            .command
            .spawn()
            .cannot("start git")
            .map_err(|error| error.hint("install git 2.39 or later and put it on PATH"))?;
        std::thread::scope(|scope| {
            if let (Some(mut stdin), Some(input)) = (child.stdin.take(), &self.input) {
                // If git stops reading, its exit status says why.
                scope.spawn(move || stdin.write_all(input).ok());
            }
            child.wait_with_output().cannot("wait for git")
        })
    }

    /// What git printed, or its own words as the error.
    pub fn bytes(mut self) -> Result<Vec<u8>> {
        let output = self.output()?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        let mut words = self.command.get_args().map(OsStr::to_string_lossy);
        let verb = words.find(|word| !word.starts_with('-') && !word.contains('='));
        Err(failure(&verb.unwrap_or_default(), &output))
    }

    pub fn run(self) -> Result<()> {
        self.bytes().map(drop)
    }

    pub fn line(self) -> Result<String> {
        Ok(super::path::decode(self.bytes()?.trim_ascii_end()))
    }

    /// The answer to a question that git says no to by failing.
    pub fn answer(mut self) -> Result<Option<String>> {
        let output = self.output()?;
        Ok(output.status.success().then(|| super::path::decode(output.stdout.trim_ascii_end())))
    }

    pub fn oid(self) -> Result<Oid> {
        Oid::from_hex(self.bytes()?.trim_ascii()).cannot("read the id that git printed")
    }

    /// The fields of output that `-z` asked for.
    pub fn fields(self) -> Result<Vec<String>> {
        let bytes = self.bytes()?;
        let fields = bytes.split(|&byte| byte == 0).filter(|field| !field.is_empty());
        Ok(fields.map(super::path::decode).collect())
    }
}

/// git's own words as an error.
pub(super) fn failure(verb: &str, output: &Output) -> Error {
    let said = String::from_utf8_lossy(&output.stderr);
    let said = text::clip(said.trim(), text::MESSAGE_LIMIT / 4);
    let hints = way_out(&said).into_iter().collect();
    Error { hints, ..Error::invalid(format!("git {verb} failed: {said}")) }
}

/// The next step, where git's complaint is about the machine.
fn way_out(said: &str) -> Option<String> {
    let lock =
        said.split_once("Unable to create '").and_then(|it| it.1.split_once("': File exists"));
    if let Some((lock, _)) = lock {
        let lock = text::shell_word(lock);
        return Some(format!("if no git is running, remove the lock and try again: rm {lock}"));
    }
    if said.contains("cannot lock references") {
        let locks = r#""$(git rev-parse --git-common-dir)"/reftable/*.lock"#;
        return Some(format!("if no git is running, remove the lock and try again: rm {locks}"));
    }
    let is_unwritable = [
        "No space left",
        "diskspace",
        "quota",
        "ermission",
        "Read-only",
        "to write",
        "t write",
        "too large",
    ];
    is_unwritable.iter().any(|words| said.contains(words)).then(|| error::CHECK_THE_DISK.into())
}

impl Repo {
    /// git at the top of this repository, whatever the environment points to.
    pub(super) fn git(&self) -> Git {
        let git = Git::at(self.work_dir().unwrap_or(&self.git_dir)).env("GIT_DIR", &self.git_dir);
        match self.work_dir() {
            Some(root) => git.env("GIT_WORK_TREE", root),
            None => git,
        }
    }
}
