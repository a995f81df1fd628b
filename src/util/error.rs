//! The one error type: what failed, the exit code it stands for, and what to do next.

use std::fmt::{self, Display};
use std::path::Path;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The hint for a write that failed.
pub const CHECK_THE_DISK: &str = "check the permissions and the disk's free space, then try again";

/// How a command ends. The numbers are part of the public interface.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Fine = 0,
    /// A gate failed, a rule refused, or a reader found an error or drift.
    Refused = 1,
    /// Bad usage, configuration, plan or repository.
    Invalid = 2,
    Complete = 3,
    /// The loop is overbaking, or has stalled.
    Halted = 4,
    Stuck = 5,
    Limit = 6,
    /// What a shell reports after Ctrl-C.
    Interrupted = 130,
}

#[derive(Clone, Debug)]
pub struct Error {
    pub exit: Exit,
    pub message: String,
    /// Next steps, each ending in a command that can be pasted where there is one.
    pub hints: Vec<String>,
}

impl Error {
    pub fn new(exit: Exit, message: impl Into<String>) -> Self {
        Self { exit, message: message.into(), hints: Vec::new() }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(Exit::Invalid, message)
    }

    pub fn refused(message: impl Into<String>) -> Self {
        Self::new(Exit::Refused, message)
    }

    pub fn interrupted() -> Self {
        Self::new(Exit::Interrupted, "interrupted")
    }

    #[must_use]
    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hints.push(hint.into());
        self
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        self.hints.iter().try_for_each(|hint| write!(f, "\nhint: {hint}"))
    }
}

/// Turns another crate's error into ours, saying what was being done.
pub trait Context<T> {
    /// `doing` completes "cannot …".
    fn cannot(self, doing: impl Display) -> Result<T>;

    fn cannot_use(self, path: &Path) -> Result<T>
    where
        Self: Sized,
    {
        self.cannot(format_args!("use {}", path.display()))
            .map_err(|error| error.hint(CHECK_THE_DISK))
    }
}

impl<T, E: Display> Context<T> for std::result::Result<T, E> {
    fn cannot(self, doing: impl Display) -> Result<T> {
        self.map_err(|cause| Error::invalid(format!("cannot {doing}: {cause}")))
    }
}
