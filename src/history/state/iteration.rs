//! Numbering iterations.

use serde::{Deserialize, Serialize};

use crate::git::Oid;
use crate::parse::stamp::Stamp;

/// The iteration that a commit belongs to.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Iteration {
    /// The iteration's number, which is 0 before the plan's first commit.
    pub number: u32,
    /// The iteration's first commit. This identifies it, since two branches may use the same
    /// number.
    pub start: Option<Oid>,
    /// The number in the last stamp. `None` in a history with no stamps, whose iterations are
    /// numbered as they are read.
    pub last_stamped: Option<u32>,
    /// The agent context that the last stamp names.
    context: Option<String>,
    /// Whether the last commit changed code. Bookkeeping straight after code stays in its
    /// iteration.
    after_code: bool,
}

impl Iteration {
    /// The latest iteration's number. Unstamped work after a stamp has no number until a later
    /// commit stamps it.
    pub fn label(&self) -> u32 {
        self.last_stamped.unwrap_or(self.number)
    }

    /// The number that `log` shows for the latest iteration, if there is one.
    pub fn shown(&self) -> Option<u32> {
        Some(self.number).filter(|&number| number > 0)
    }

    /// The number to stamp on the next commit.
    pub fn next_label(&self, context: Option<&str>, has_code: bool) -> u32 {
        let Some(last) = self.last_stamped else { return 1 };
        match context {
            Some(_) if context == self.context.as_deref() => last,
            None if self.after_code && !has_code => self.number,
            _ => last.saturating_add(1),
        }
    }

    /// Moves on to `commit`. `has_begun` says whether there is a plan or a baseline yet.
    pub(super) fn advance(&mut self, commit: Oid, stamp: &Stamp, has_code: bool, has_begun: bool) {
        let number = match (stamp.iteration, self.last_stamped) {
            (Some(label), _) => label,
            (None, Some(_)) => self.next_label(None, has_code),
            (None, None) if self.number == 0 => u32::from(has_begun),
            (None, None) => self.number + u32::from(has_code || !self.after_code),
        };
        let is_first_stamp = stamp.iteration.is_some() && self.last_stamped.is_none();
        if number != self.number || is_first_stamp {
            self.start = Some(commit);
        }
        if stamp.iteration.is_some() {
            self.last_stamped = stamp.iteration;
            self.context.clone_from(&stamp.context);
        }
        self.number = number;
        self.after_code = has_code;
    }

    /// Combines two parents of a merge, keeping the later iteration.
    pub(super) fn join(&mut self, other: &Self) {
        if other.last_stamped > self.last_stamped {
            self.context.clone_from(&other.context);
        }
        if (other.last_stamped, other.number) > (self.last_stamped, self.number) {
            (self.last_stamped, self.number, self.start) =
                (other.last_stamped, other.number, other.start);
        }
    }
}
