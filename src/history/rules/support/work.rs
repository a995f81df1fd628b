//! Tells real work from the files that a loop writes about itself.

use crate::git::Oid;
use crate::history::state::{Bookkeeping, Step};
use crate::parse::code::Role;
use crate::parse::code::tests::{RustFile, is_test_file};
use crate::parse::{code, plan, progress};
use crate::util::error::Result;

/// Whether the path is neither bookkeeping nor anything else that a loop writes about itself.
pub fn is_work(bookkeeping: &Bookkeeping, path: &str) -> bool {
    !(bookkeeping.contains(path)
        || code::is_note(path)
        || plan::is_candidate(path)
        || progress::is_candidate(path))
}

/// Whether a change to the file can change what tests see.
pub fn is_source(step: &Step, path: &str) -> bool {
    is_work(&step.bookkeeping, path)
        && !is_test_file(path)
        && !code::is_generated(path)
        && (!path.ends_with(".md") || Role::of(path) == Role::Source)
}

/// The file without the tests that Rust keeps in a source file.
pub fn source_text(step: &Step, path: &str, blob: Option<Oid>) -> Result<String> {
    let text = step.repo.text(blob)?.unwrap_or_default();
    Ok(if path.ends_with(".rs") { RustFile::split(&text).source } else { text })
}
