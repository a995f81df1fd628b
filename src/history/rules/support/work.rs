//! Tells real work from the files that a loop writes about itself.

use crate::history::state::Bookkeeping;
use crate::parse::{code, plan, progress};

/// Whether the path is neither bookkeeping nor anything else that a loop writes about itself.
pub fn is_work(bookkeeping: &Bookkeeping, path: &str) -> bool {
    !(bookkeeping.contains(path)
        || code::is_note(path)
        || plan::is_candidate(path)
        || progress::is_candidate(path))
}
