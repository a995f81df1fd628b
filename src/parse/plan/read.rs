//! Reading a plan: choosing its format, then making the checks that all formats share.

use std::ops::Range;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::format::{Fault, Format, Item, ParsedPlan};
use super::{Dialect, Flaw, Plan, PlanError, SIZE_LIMIT, Story, UnreadLine};
use crate::util::encoding::Decoded;
use crate::util::{lines, text};

/// What decides how a file is read, besides its path and its text.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Reader {
    /// The dialect, if it is not to be recognised from the file.
    pub dialect: Option<Dialect>,
    /// The settings file of the plan's tool. Empty if there is none.
    pub settings: String,
}

/// Reads the plan in `bytes`. `path` helps to choose the dialect, and names the file in errors.
pub fn parse(path: &str, bytes: &[u8]) -> Result<Plan, PlanError> {
    Reader::default().parse(path, bytes)
}

impl Reader {
    /// Reads one file. For a plan that is a folder, that gives one story.
    pub fn parse(&self, path: &str, bytes: &[u8]) -> Result<Plan, PlanError> {
        self.parse_with_spans(path, bytes).map(|(plan, _)| plan)
    }

    /// The plan, and the span of each story in the decoded text.
    pub fn parse_with_spans(
        &self,
        path: &str,
        bytes: &[u8],
    ) -> Result<(Plan, Vec<Range<usize>>), PlanError> {
        if bytes.len() > SIZE_LIMIT {
            return Err(too_large(path));
        }
        let text = Decoded::new(bytes).text;
        self.read(path, &text).map_err(|fault| fault.in_file(path, &text))
    }

    pub(super) fn choose(
        &self,
        path: &str,
        text: &str,
    ) -> Result<(Dialect, Box<dyn Format>), Fault> {
        let dialect = self.dialect.map_or_else(|| Dialect::recognise(path, text), Ok)?;
        Ok((dialect, dialect.format(path, text, &self.settings)))
    }

    fn read(&self, path: &str, text: &str) -> Result<(Plan, Vec<Range<usize>>), Fault> {
        if memchr::memchr(0, text.as_bytes()).is_some() {
            return Err(Fault::new(
                "the file contains NUL bytes, so it is not UTF-8 or UTF-16 text",
            ));
        }
        let (dialect, format) = self.choose(path, text)?;
        let ParsedPlan { mut items, branch, syntax, unread, tag } = format.read(text)?;
        items.iter_mut().for_each(|item| item.story.has_id = !item.story.id.is_empty());
        number(items.iter_mut().map(|item| &mut item.story).collect());
        let mut starts: Option<Vec<usize>> = None;
        let mut line_of = |offset| {
            let starts = starts.get_or_insert_with(|| lines::split(text).map(|l| l.0).collect());
            starts.partition_point(|&start| start <= offset)
        };
        let flaws = flaws(&items, &mut line_of);
        let unread = unread.into_iter().map(|span| UnreadLine {
            number: line_of(span.start),
            text: text::line(&text[span], 100),
        });
        let (unread, reader) = (unread.collect(), self.clone());
        let (stories, spans) = items.into_iter().map(|item| (item.story, item.span)).unzip();
        Ok((Plan { stories, branch, flaws, unread, syntax, dialect, tag, reader }, spans))
    }
}

pub(super) fn too_large(path: &str) -> PlanError {
    let cause = format!("the plan is larger than the limit of {} MiB", SIZE_LIMIT >> 20);
    Fault::new(cause).in_file(path, "")
}

/// Names each story that has no id by its place. If that number is another story's id, the name is
/// `item-N`.
pub(super) fn number(stories: Vec<&mut Story>) {
    let written = stories.iter().filter(|story| story.has_id);
    let taken: FxHashSet<usize> = written.filter_map(|story| story.id.parse().ok()).collect();
    for (place, story) in (1_usize..).zip(stories).filter(|(_, story)| !story.has_id) {
        story.id = if taken.contains(&place) { format!("item-{place}") } else { place.to_string() };
    }
}

fn flaws(items: &[Item], mut line_of: impl FnMut(usize) -> usize) -> Vec<Flaw> {
    let mut seen = FxHashSet::with_capacity_and_hasher(items.len(), Default::default());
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
