//! GitHub's Spec Kit: `- [ ] T001 [P] [US1] Title`, in phases.

use super::Tool;
use crate::parse::plan::Flag;
use crate::parse::plan::format::Item;
use crate::parse::plan::markdown::line::{self, Line};
use crate::parse::plan::markdown::{Document, Markdown, title};
use crate::util::text::{is_among, last_name, words};

pub(super) const TOOL: Tool = Tool {
    name: "Spec Kit",
    places: &["specs/*/tasks.md"],
    recognises: |path, text, is_in_place| {
        let is_numbered = is_in_place && !number(feature(path)).is_empty();
        is_numbered || (last_name(path) == "tasks.md" && text.contains("T001"))
    },
    settings: Some(".specify/feature.json"),
    first_id: Some("T001"),
    // The template calls the tests optional. Those that are listed were asked for.
    format: |_, _| {
        Box::new(Markdown { scan, split_id, has_optional_words: false, finish, ..Markdown::PLAIN })
    },
    ..Tool::USUAL
};

/// Spec Kit gives `[-]` no meaning, so such a task is open unless its line says it is left out.
fn scan(text: &str) -> Vec<Line<'_>> {
    const LEFT_OUT: &str = "cancelled canceled deferred dropped skipped";
    let mut lines = line::scan(text);
    for line in &mut lines {
        if let Some(checkbox) = line.checkbox.as_mut().filter(|it| it.flag == Flag::Cancelled)
            && !words(line.text).any(|word| is_among(word, LEFT_OUT))
        {
            checkbox.flag = Flag::Open;
        }
    }
    lines
}

fn split_id(text: &str) -> Option<(&str, &str)> {
    let own = || {
        let from = text.trim_start_matches("[P] ").trim_start_matches(['*', '`', '[']);
        let digits = from.strip_prefix('T').filter(|it| it.starts_with(char::is_numeric))?;
        let (number, title) = title::numbered(digits)?;
        Some((&from[..=number.len()], title))
    };
    own().or_else(|| title::split_id(text))
}

/// Each phase waits for the one before. The phases of user stories do not wait for one another.
fn finish(document: &Document, items: &mut [Item]) {
    let (mut stage, mut was_story, mut from) = (None, false, 0);
    for (block, item) in document.blocks.iter().zip(items) {
        for line in document.lines[from..block.head].iter().filter(|line| line.hashes().is_some()) {
            if title::numbered_after(line.text, "phase").is_some() {
                let is_story = words(line.text).any(|word| is_among(word, "story stories"));
                stage = Some(stage.map_or(0, |stage| stage + u32::from(!(is_story && was_story))));
                was_story = is_story;
            }
        }
        (item.story.order.stage, from) = (stage, block.head);
    }
}

/// Whether Spec Kit would take the feature of `path`. The environment counts only where a branch
/// does, so that it never changes how history is read.
pub fn is_live(path: &str, settings: &str, branch: Option<&str>) -> bool {
    let variable = |name| std::env::var(name).ok().filter(|it| branch.is_some() && !it.is_empty());
    let recorded = || {
        let settings: serde_json::Value = serde_json::from_str(settings).ok()?;
        Some(settings["feature_directory"].as_str()?.to_owned())
    };
    if let Some(folder) = variable("SPECIFY_FEATURE_DIRECTORY").or_else(recorded) {
        return folder.split(['/', '\\']).rfind(|name| !name.is_empty()) == Some(feature(path));
    }
    let named = variable("SPECIFY_FEATURE");
    let wanted = number(last_name(named.as_deref().or(branch).unwrap_or_default()));
    !wanted.is_empty() && wanted == number(feature(path))
}

fn feature(path: &str) -> &str {
    path.rsplit('/').nth(1).unwrap_or_default()
}

/// The `001` or the `20260102-093000` that a feature's name starts with.
fn number(name: &str) -> &str {
    let is_number = |part: &&str| part.parse::<u64>().is_ok();
    let mut parts = name.split('-').take_while(is_number).map(str::len);
    match (parts.next(), parts.next()) {
        (Some(8), Some(6)) => &name[..15],
        (length, _) => &name[..length.unwrap_or(0)],
    }
}
