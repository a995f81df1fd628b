//! Plans: reading stories from the many shapes that loops write, and editing a plan in place.
//!
//! Only `stored` reads from the repository. Everything else is a pure function of a path and bytes.

mod dialect;
mod discover;
mod edit;
mod format;
mod ids;
pub mod import;
mod json;
mod json_lines;
mod lineage;
pub mod logged;
mod markdown;
mod mention;
mod merge;
mod order;
mod read;
mod similarity;
mod stored;
#[cfg(test)]
mod tests;
pub mod three_way;
mod versions;
mod vocabulary;
mod yaml;

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

pub use self::discover::{home, is_archived, is_candidate, is_in_tools_place, is_in_use, is_plan};
pub use self::edit::{Edit, NewStory};
pub use self::lineage::{Lineage, follow};
pub use self::mention::{mentions, named_in, titled_instead, without_pointers, worked_on_in};
pub use self::merge::{Narrowed, merge, narrow};
pub use self::read::{Reader, parse};
pub use self::stored::{Files, Source};
pub use self::versions::Versions;
pub use crate::parse::config::Dialect;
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
    /// The lines that look like open tasks, and were not read as stories.
    pub unread: Vec<UnreadLine>,
    pub syntax: Syntax,
    pub dialect: Dialect,
    /// Which of the file's lists this is, if its tool keeps several in one file.
    pub tag: Option<String>,
    /// How the file was read, so that its other versions can be read and edited alike.
    pub reader: Reader,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct UnreadLine {
    /// Counted from 1.
    pub number: usize,
    pub text: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Syntax {
    /// JSON or JSON Lines.
    #[default]
    Json,
    Markdown,
    /// YAML, as a whole file or as front matter.
    Yaml,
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
    /// The id of the story that this one is a part of.
    pub parent: Option<String>,
    /// How many boxes of a checklist it is nested in. Unlike `parent`, this sets no order.
    pub depth: usize,
    /// Shorter names by which the plan's tool knows the story, in lower case.
    pub aliases: Vec<String>,
    /// The story's own file, if the plan is a folder.
    pub file: Option<String>,
    pub order: Order,
}

/// What decides when a story's turn comes, besides its priority and its dependencies.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Order {
    /// The story waits for every story of a lower stage.
    pub stage: Option<u32>,
    /// Goes before the priority. The lowest is first.
    pub class: i8,
    /// Decides between equal priorities. The lowest is first.
    pub tiebreak: f64,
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
    /// All that it asks for: its title, its description and its criteria.
    pub fn texts(&self) -> impl Iterator<Item = &String> {
        [&self.title, &self.description].into_iter().chain(&self.criteria)
    }

    /// What a commit message must say to name it. A bare number would not do.
    pub fn name_in_messages(&self) -> String {
        let cue = if self.id.contains(char::is_alphabetic) { "" } else { "story " };
        format!("{cue}{}", self.id)
    }

    /// Whether the story keeps the plan from being complete.
    pub fn is_unfinished(&self) -> bool {
        !self.optional && matches!(self.flag, Flag::Open | Flag::Blocked)
    }
}

impl PlanError {
    /// Whether the file is well-formed and has no stories, so that it only has a plan's name.
    pub fn is_other_file(&self) -> bool {
        self.cause.contains(format::NO_STORIES)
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
