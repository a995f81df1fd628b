//! Plans as loops write them: reading any shape into stories, and editing it in place.
//!
//! Everything here is a function of a path and bytes. Nothing touches git or the disk.

mod discover;
mod edit;
mod format;
mod ids;
pub mod import;
mod json;
mod json_lines;
mod likeness;
mod lineage;
mod markdown;
mod mention;
mod merge;
mod order;
mod read;
#[cfg(test)]
mod tests;
pub mod three_way;
mod versions;
mod vocabulary;

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

pub use self::discover::{is_archived, is_candidate, is_live_place};
pub use self::edit::{Edit, NewStory, blank, edit};
pub use self::lineage::{Lineage, follow};
pub use self::mention::{mentions, named_in};
pub use self::merge::{Narrowed, merge, narrow};
pub use self::read::parse;
pub use self::versions::Versions;
use crate::util::error::Error;
use crate::util::text;

/// The largest plan that is read.
pub const SIZE_LIMIT: usize = 16 << 20;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    /// In file order.
    pub stories: Vec<Story>,
    /// The branch that the plan says it is worked on.
    pub branch: Option<String>,
    /// What is wrong with a plan that still parses.
    pub flaws: Vec<Flaw>,
    pub syntax: Syntax,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Syntax {
    /// JSON or JSON Lines.
    #[default]
    Json,
    Markdown,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Story {
    /// The story's own id, or else its place in the file, from 1.
    pub id: String,
    /// Whether `id` is the story's own.
    pub has_id: bool,
    pub title: String,
    /// Empty where it serves as the title.
    pub description: String,
    pub criteria: Vec<String>,
    pub flag: Flag,
    pub check: Option<String>,
    /// Why the story is blocked, where the plan says.
    pub blocked: Option<String>,
    /// The lowest goes first.
    pub priority: Option<f64>,
    /// The ids of the stories that must be finished first.
    pub depends_on: Vec<String>,
    /// Listed as optional or for later, so it does not hold up completion.
    pub optional: bool,
    /// Where it was imported from.
    pub source: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Flag {
    #[default]
    Open,
    Blocked,
    Cancelled,
    Done,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Flaw {
    /// One story has two flags that disagree. It is read as not done.
    FlagsDisagree {
        id: String,
        line: usize,
    },
    DuplicateId {
        id: String,
        line: usize,
    },
}

/// Why a file cannot be read or edited as a plan. Displays as `path:line:column: cause`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PlanError {
    pub path: String,
    /// Line and column, from 1.
    pub place: Option<(usize, usize)>,
    pub cause: String,
}

impl Story {
    /// Whether it holds up completion.
    pub fn is_unfinished(&self) -> bool {
        !self.optional && matches!(self.flag, Flag::Open | Flag::Blocked)
    }
}

impl Display for PlanError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&text::inert(&self.path))?;
        if let Some((line, column)) = self.place {
            write!(f, ":{line}:{column}")?;
        }
        write!(f, ": {}", text::inert(&self.cause))
    }
}

impl From<PlanError> for Error {
    fn from(error: PlanError) -> Self {
        let path = text::shell_word(&error.path);
        Self::invalid(error.to_string()).hint(match error.place {
            Some((line, _)) => {
                format!("mend line {line}; to see what changed, run: git diff HEAD -- {path}")
            }
            None => format!("mend {path}, or name another file as `plan` in ralph-git.toml"),
        })
    }
}
