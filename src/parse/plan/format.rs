//! What a plan format must do.

use std::ops::Range;

use super::{Edit, PlanError, Story, Syntax};
use crate::util::lines;

pub(super) trait Format {
    fn read(&self, text: &str) -> Result<Reading, Fault>;

    /// The stories in a part of a plan that runs from the start of one to the end of another.
    /// `None` unless each would be read so whatever stood around it.
    fn read_stretch(&self, _part: &str) -> Option<Stretch> {
        None
    }

    /// The changes to `text` that make the edit, whose index is known to be in range.
    fn edit(&self, text: &str, edit: &Edit) -> Result<Vec<Splice>, Fault>;

    /// A plan with no stories.
    fn blank(&self) -> &'static str;

    /// What must stand between two stories, besides blanks.
    fn separator(&self) -> &'static str {
        ""
    }
}

/// Replaces a span of a plan's text.
pub(super) struct Splice {
    pub span: Range<usize>,
    pub with: String,
}

impl Splice {
    pub fn new(span: Range<usize>, with: impl Into<String>) -> Self {
        Self { span, with: with.into() }
    }

    pub fn insert(at: usize, with: impl Into<String>) -> Self {
        Self::new(at..at, with)
    }
}

/// `text` with the splices made. One that lies inside another is left out.
pub(super) fn apply(text: &str, mut splices: Vec<Splice>) -> String {
    splices.sort_by_key(|splice| (splice.span.start, splice.span.end));
    let (mut edited, mut done) = (String::with_capacity(text.len()), 0);
    for Splice { span, with } in &splices {
        if let Some(kept) = text.get(done..span.start) {
            edited.extend([kept, with]);
            done = span.end;
        }
    }
    edited + &text[done..]
}

/// A plan as its format found it, before the checks that all formats share.
pub(super) struct Reading {
    pub items: Vec<Item>,
    pub branch: Option<String>,
    pub syntax: Syntax,
}

/// Some stories that follow one another.
pub(super) struct Stretch {
    pub items: Vec<Item>,
    /// How many levels the deepest has.
    pub depth: usize,
}

pub(super) struct Item {
    pub story: Story,
    /// Where the story stands in the text.
    pub span: Range<usize>,
    pub flags_disagree: bool,
}

/// A [`PlanError`] that does not know its file yet.
#[derive(Debug)]
pub(super) struct Fault {
    pub offset: Option<usize>,
    pub cause: String,
}

impl Fault {
    pub fn new(cause: impl Into<String>) -> Self {
        Self { offset: None, cause: cause.into() }
    }

    pub fn at(offset: usize, cause: impl Into<String>) -> Self {
        Self { offset: Some(offset), cause: cause.into() }
    }

    pub fn in_file(self, path: &str, text: &str) -> PlanError {
        let place = |offset| {
            let before = lines::split(text).take_while(|&(start, _)| start <= offset);
            let (index, (start, line)) = before.enumerate().last().unwrap_or_default();
            let column = line.char_indices().take_while(|&(at, _)| start + at < offset);
            (index + 1, column.count() + 1)
        };
        PlanError { path: path.to_owned(), place: self.offset.map(place), cause: self.cause }
    }
}

/// Adds `command` to what a story's check must pass.
pub(super) fn require(check: &mut Option<String>, command: &str) {
    *check = Some(match check.take() {
        Some(first) => format!("({first}) && ({command})"),
        None => command.to_owned(),
    });
}
