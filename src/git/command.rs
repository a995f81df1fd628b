//! Starting the git program.

use std::ffi::OsStr;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::time::Duration;

use super::{Oid, Repo, path};
use crate::util::error::{Context, Error, Result};
use crate::util::{error, text};

/// The variables that `git rev-parse --local-env-vars` lists, except those for configuration.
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

/// The configuration variables from the same list, and the variables in which git tells a hook
/// about the commit being made.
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

/// These change how git reads every path. Some editors set one, and their hooks inherit it.
const PATHSPEC_VARIABLES: &[&str] =
    &["GIT_GLOB_PATHSPECS", "GIT_ICASE_PATHSPECS", "GIT_LITERAL_PATHSPECS", "GIT_NOGLOB_PATHSPECS"];

/// Stops a hook's child process from acting on the hook's repository. A test suite that inherited
/// `GIT_DIR` and ran `git init` would commit its fixtures to the real repository.
pub fn clear_git_env(command: &mut Command) {
    for variable in LOCATION_VARIABLES.iter().chain(COMMIT_VARIABLES) {
        command.env_remove(variable);
    }
}

/// A builder for one git command.
pub(super) struct Git {
    command: Command,
    input: Option<Vec<u8>>,
}

impl Git {
    /// A git command that runs in `dir` and discovers the repository from there.
    pub fn at(dir: &Path) -> Self {
        let mut command = Command::new("git");
        for variable in LOCATION_VARIABLES.iter().chain(PATHSPEC_VARIABLES) {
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

    /// Runs git and captures its output. A non-zero exit status is not an error.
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

    /// Runs git and returns its stdout. If git fails, its stderr becomes the error.
    pub fn bytes(mut self) -> Result<Vec<u8>> {
        let mut output = self.output()?;
        // Agents run commands side by side, and git gives up at once if another holds the index.
        for pause in (0..8).map(|attempt| Duration::from_millis(8 << attempt)) {
            if output.status.success() || !is_index_locked(&output) {
                break;
            }
            std::thread::sleep(pause);
            output = self.output()?;
        }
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

    /// Runs git and returns its stdout as text, without trailing whitespace.
    pub fn line(self) -> Result<String> {
        Ok(path::decode(self.bytes()?.trim_ascii_end()))
    }

    /// Like [`Self::line`], but returns `None` if git fails, which is how many git commands say
    /// "no".
    pub fn answer(mut self) -> Result<Option<String>> {
        let output = self.output()?;
        Ok(output.status.success().then(|| path::decode(output.stdout.trim_ascii_end())))
    }

    pub fn oid(self) -> Result<Oid> {
        Oid::from_hex(self.bytes()?.trim_ascii()).cannot("read the id that git printed")
    }

    /// Runs git and splits its `-z` output into fields.
    pub fn fields(self) -> Result<Vec<String>> {
        let bytes = self.bytes()?;
        let fields = bytes.split(|&byte| byte == 0).filter(|field| !field.is_empty());
        Ok(fields.map(path::decode).collect())
    }
}

fn is_index_locked(output: &Output) -> bool {
    String::from_utf8_lossy(&output.stderr).contains("index.lock': File exists")
}

/// Turns the stderr of a failed git command into an error.
pub(super) fn failure(verb: &str, output: &Output) -> Error {
    let stderr = String::from_utf8_lossy(&output.stderr);
    let stderr = text::clip(stderr.trim(), text::MESSAGE_LIMIT / 4);
    let hints = hint_for(&stderr).into_iter().collect();
    Error { hints, ..Error::invalid(format!("git {verb} failed: {stderr}")) }
}

/// A hint for failures that come from the machine: a leftover lock, or a disk that cannot be
/// written.
fn hint_for(stderr: &str) -> Option<String> {
    let lock =
        stderr.split_once("Unable to create '").and_then(|it| it.1.split_once("': File exists"));
    if let Some((lock, _)) = lock {
        let lock = text::shell_word(lock);
        return Some(format!("if no git is running, remove the lock and try again: rm {lock}"));
    }
    if stderr.contains("cannot lock references") {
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
    is_unwritable.iter().any(|words| stderr.contains(words)).then(|| error::CHECK_THE_DISK.into())
}

impl Repo {
    /// A git command for this repository, even if the environment points to another.
    pub(super) fn git(&self) -> Git {
        let git = Git::at(self.work_dir().unwrap_or(&self.git_dir)).env("GIT_DIR", &self.git_dir);
        match self.work_dir() {
            Some(root) => git.env("GIT_WORK_TREE", root),
            None => git,
        }
    }
}
