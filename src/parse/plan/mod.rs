//! Plans: reading stories from the many shapes that loops write, and editing a plan in place.
//!
//! Everything here is a pure function of a path and bytes. Nothing touches git or the disk.

mod discover;
mod edit;
mod format;
mod ids;
pub mod import;
mod json;
mod json_lines;
mod lineage;
mod markdown;
mod mention;
mod merge;
mod order;
mod read;
mod similarity;
#[cfg(test)]
mod tests;
pub mod three_way;
mod versions;
mod vocabulary;

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

pub use self::discover::{is_archived, is_candidate, is_in_use};
pub use self::edit::{Edit, NewStory, blank, edit};
pub use self::lineage::{Lineage, follow};
pub use self::mention::{mentions, named_in};
pub use self::merge::{Narrowed, merge, narrow};
pub use self::read::parse;
pub use self::versions::Versions;
use crate::util::error::Error;
use crate::util::text;

/// The size in bytes of the largest plan that can be read.
pub const SIZE_LIMIT: usize = 16 << 20;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    /// In file order.
    pub stories: Vec<Story>,
    /// The branch that the plan names for its work.
    pub branch: Option<String>,
    /// Problems that do not stop the plan from parsing.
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
    /// The id written in the plan, or else the story's position, counted from 1.
    pub id: String,
    /// Whether `id` is written in the plan, rather than being a position.
    pub has_id: bool,
    pub title: String,
    /// Empty if the description is used as the title.
    pub description: String,
    pub criteria: Vec<String>,
    pub flag: Flag,
    pub check: Option<String>,
    /// Why the story is blocked, if the plan gives a reason.
    pub blocked: Option<String>,
    /// Why the story may be done without a test that proves it.
    pub unproven: Option<String>,
    /// The story with the lowest number is worked on first.
    pub priority: Option<f64>,
    /// The ids of the stories that must be finished first.
    pub depends_on: Vec<String>,
    /// Whether the story is listed as optional or for later. The plan can be complete without it.
    pub optional: bool,
    /// The issue that the story was imported from.
    pub source: Option<String>,
}

/// The state of a story, whichever words the plan uses for it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Flag {
    #[default]
    Open,
    Blocked,
    Cancelled,
    Done,
}

/// A problem in a plan that still parses.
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
    /// Whether the story keeps the plan from being complete.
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
                format!("fix line {line}; to see what changed, run: git diff HEAD -- {path}")
            }
            None => format!("fix {path}, or name another file as `plan` in ralph-git.toml"),
        })
    }
}
