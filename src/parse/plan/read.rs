//! Reading a plan: choosing its format, then making the checks that all formats share.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::format::{Fault, Format, Item, ParsedPlan};
use super::json::Json;
use super::json_lines::JsonLines;
use super::markdown::Markdown;
use super::{Flaw, Plan, PlanError, SIZE_LIMIT};
use crate::util::encoding::Decoded;
use crate::util::lines;

/// Reads the plan in `bytes`. `path` chooses the format and names the file in errors.
pub fn parse(path: &str, bytes: &[u8]) -> Result<Plan, PlanError> {
    parse_with_spans(path, bytes).map(|(plan, _)| plan)
}

/// The plan, and the span of each story in the decoded text.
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
        return Err(Fault::new("the file contains NUL bytes, so it is not UTF-8 or UTF-16 text"));
    }
    let ParsedPlan { mut items, branch, syntax } = choose(path, text)?.read(text)?;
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

/// Chooses a format from the file's extension and, where that is not enough, from its text.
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
        let starts = starts.get_or_insert_with(|| lines::split(text).map(|l| l.0).collect());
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
