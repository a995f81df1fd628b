//! The trait that each plan format implements, and the types that the formats share.

use std::ops::Range;

use super::{Edit, PlanError, Story, Syntax};
use crate::util::lines;
use crate::util::text::words;

/// What every error says of a file that is well-formed but is no plan.
pub(super) const NO_STORIES: &str = "has no list of stories";

pub(super) trait Format {
    /// Parses a whole plan.
    fn read(&self, text: &str) -> Result<ParsedPlan, Fault>;

    /// Parses part of a plan, from the start of one story to the end of another. Returns `None` if
    /// the text around the part could change how these stories are read.
    fn read_fragment(&self, _part: &str) -> Option<Fragment> {
        None
    }

    /// The splices that apply `edit` to `text`. The caller has checked that the edit's story
    /// exists.
    fn edit(&self, text: &str, edit: &Edit) -> Result<Vec<Splice>, Fault>;

    /// A plan with no stories.
    fn blank(&self) -> &'static str;

    /// The text that must separate two stories, besides whitespace.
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

/// Applies the splices to `text`. A splice that overlaps an earlier splice is skipped.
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
pub(super) struct ParsedPlan {
    pub items: Vec<Item>,
    pub branch: Option<String>,
    pub syntax: Syntax,
    /// The spans of the lines that look like open tasks, and are not among the items.
    pub unread: Vec<Range<usize>>,
    pub tag: Option<String>,
}

impl ParsedPlan {
    pub fn new(items: Vec<Item>, syntax: Syntax) -> Self {
        Self { items, syntax, branch: None, unread: Vec::new(), tag: None }
    }
}

/// Consecutive stories, parsed without the rest of the plan.
pub(super) struct Fragment {
    pub items: Vec<Item>,
    /// The nesting depth of the most deeply nested story.
    pub depth: usize,
}

/// A story, with the details that only parsing and editing need.
pub(super) struct Item {
    pub story: Story,
    /// The story's span in the text.
    pub span: Range<usize>,
    pub flags_disagree: bool,
}

impl Item {
    pub fn new(story: Story, span: Range<usize>) -> Self {
        Self { story, span, flags_disagree: false }
    }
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

/// Adds `command` to a story's check, so that all of its commands must pass.
pub(super) fn require(check: &mut Option<String>, command: &str) {
    *check = Some(match check.take() {
        Some(first) => format!("({first}) && ({command})"),
        None => command.to_owned(),
    });
}

/// The words of `title`, joined by hyphens, as far as they fit in a file's name or a key.
pub(super) fn slug(title: &str) -> String {
    let joined = words(title).collect::<Vec<_>>().join("-");
    joined.chars().take(60).collect::<String>().trim_end_matches('-').to_owned()
}
