//! What a plan format must do, and which format a file is in.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::encoding::{self, Decoded};
use super::json::Json;
use super::json_lines::JsonLines;
use super::markdown::Markdown;
use super::{Edit, Flaw, Plan, PlanError, SIZE_LIMIT, Story, Syntax};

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
            let before = encoding::lines(text).take_while(|&(start, _)| start <= offset);
            let (index, (start, line)) = before.enumerate().last().unwrap_or_default();
            let column = line.char_indices().take_while(|&(at, _)| start + at < offset);
            (index + 1, column.count() + 1)
        };
        PlanError { path: path.to_owned(), place: self.offset.map(place), cause: self.cause }
    }
}

/// Reads the plan in `bytes`. `path` chooses the format and names the file in errors.
pub fn parse(path: &str, bytes: &[u8]) -> Result<Plan, PlanError> {
    parse_with_spans(path, bytes).map(|(plan, _)| plan)
}

/// The plan, and where each of its stories stands in the decoded text.
pub(super) fn parse_with_spans(
    path: &str,
    bytes: &[u8],
) -> Result<(Plan, Vec<Range<usize>>), PlanError> {
    if bytes.len() > SIZE_LIMIT {
        let cause = format!("the plan is larger than the limit of {} MiB", SIZE_LIMIT >> 20);
        return Err(Fault::new(cause).in_file(path, ""));
    }
    let text = Decoded::new(bytes).text;
    read(path, &text).map_err(|fault| fault.in_file(path, &text))
}

fn read(path: &str, text: &str) -> Result<(Plan, Vec<Range<usize>>), Fault> {
    if memchr::memchr(0, text.as_bytes()).is_some() {
        return Err(Fault::new("the file holds NUL bytes, so it is not text in UTF-8 or UTF-16"));
    }
    let Reading { mut items, branch, syntax } = choose(path, text)?.read(text)?;
    for (place, Item { story, .. }) in (1_usize..).zip(&mut items) {
        story.has_id = !story.id.is_empty();
        if !story.has_id {
            story.id = place.to_string();
        }
    }
    let flaws = flaws(&items, text);
    let (stories, spans) = items.into_iter().map(|item| (item.story, item.span)).unzip();
    Ok((Plan { stories, branch, flaws, syntax }, spans))
}

pub(super) fn choose(path: &str, text: &str) -> Result<&'static dyn Format, Fault> {
    let extension = path.rsplit_once('.').map_or("", |(_, extension)| extension);
    let json =
        || -> &'static dyn Format { if JsonLines::recognises(text) { &JsonLines } else { &Json } };
    match extension.to_ascii_lowercase().as_str() {
        "md" | "markdown" | "mdx" => Ok(&Markdown),
        "jsonl" | "ndjson" if text.trim_start().starts_with('[') => Ok(&Json),
        "jsonl" | "ndjson" => Ok(&JsonLines),
        "json" | "jsonc" => Ok(json()),
        "yaml" | "yml" | "toml" => Err(Fault::new(format!(
            "a plan is JSON, JSON Lines or Markdown; .{extension} files are not read"
        ))),
        _ if Json::recognises(text) => Ok(json()),
        _ => Ok(&Markdown),
    }
}

fn flaws(items: &[Item], text: &str) -> Vec<Flaw> {
    let mut seen = FxHashSet::with_capacity_and_hasher(items.len(), Default::default());
    let mut starts: Option<Vec<usize>> = None;
    let mut line_of = |offset| {
        let starts = starts.get_or_insert_with(|| encoding::lines(text).map(|l| l.0).collect());
        starts.partition_point(|&start| start <= offset)
    };
    let mut flaws = Vec::new();
    for item in items {
        let id = &item.story.id;
        if item.flags_disagree {
            flaws.push(Flaw::FlagsDisagree { id: id.clone(), line: line_of(item.span.start) });
        }
        if item.story.has_id && !seen.insert(id) {
            flaws.push(Flaw::DuplicateId { id: id.clone(), line: line_of(item.span.start) });
        }
    }
    flaws
}

/// Adds `command` to what a story's check must pass.
pub(super) fn require(check: &mut Option<String>, command: &str) {
    *check = Some(match check.take() {
        Some(first) => format!("({first}) && ({command})"),
        None => command.to_owned(),
    });
}
