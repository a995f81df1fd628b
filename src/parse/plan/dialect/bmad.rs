//! BMAD: `sprint-status.yaml` maps each epic, story and retrospective to a status.

use rustc_hash::FxHashSet;

use super::Tool;
use crate::parse::plan::format::{Fault, Format, Item, NO_STORIES, ParsedPlan, Splice, slug};
use crate::parse::plan::vocabulary::{self, Folded};
use crate::parse::plan::yaml::{self, Node};
use crate::parse::plan::{Edit, Flag, NewStory, Story, Syntax};
use crate::util::lines;

const KEY: &str = "development_status";

pub(super) const TOOL: Tool = Tool {
    name: "BMAD",
    extensions: "yaml yml",
    places: &[
        "_bmad-output/implementation-artifacts/sprint-status.yaml",
        "docs/sprint-artifacts/sprint-status.yaml",
        "sprint-status.yaml",
    ],
    recognises: |_, text, is_in_place| {
        is_in_place || text.lines().any(|line| line.starts_with(KEY))
    },
    records: &["_bmad-output/implementation-artifacts/", "docs/sprint-artifacts/"],
    is_per_feature: false,
    format: |_, _| Box::new(Bmad),
    ..Tool::USUAL
};

struct Bmad;

fn statuses(root: &Node) -> Result<(&Node, &Node), Fault> {
    let found = root
        .only(KEY)?
        .ok_or_else(|| Fault::new(format!("the YAML {NO_STORIES} under `{KEY}`")))?;
    let is_flat = found.1.is_map() || found.1.items().is_empty();
    let nested = found.1.pairs().map(|pair| pair.1).find(|it| it.is_map());
    match nested.or((!is_flat).then_some(found.1)) {
        Some(odd) => {
            Err(Fault::at(odd.span.start, "expected lines such as `1-2-pay-by-card: backlog`"))
        }
        None => Ok(found),
    }
}

/// The stories' keys and statuses. An epic counts as a story while it is open and has none.
fn stories(statuses: &Node) -> Vec<(&Node, &Node)> {
    let epics: FxHashSet<_> =
        statuses.pairs().filter_map(|pair| numbers(pair.0.text())).map(|it| it.0).collect();
    let is_retrospective = |key: &str| key.ends_with("retrospective") && numbers(key).is_none();
    let pairs: Vec<_> = statuses.pairs().filter(|pair| !is_retrospective(pair.0.text())).collect();
    let epic = |at: usize| pairs[at].0.text().strip_prefix("epic-").filter(|it| !it.contains('-'));
    let is_story = |&at: &usize| {
        epic(at).is_none_or(|number| {
            !epics.contains(number) && (at + 1 == pairs.len() || epic(at + 1).is_some())
        })
    };
    (0..pairs.len()).filter(is_story).map(|at| pairs[at]).collect()
}

/// Splits `1-2-pay-by-card` into the epic, the story's number and the rest.
fn numbers(key: &str) -> Option<(&str, &str, &str)> {
    let mut parts = key.splitn(3, '-');
    let mut number = || parts.next().filter(|part| part.starts_with(char::is_numeric));
    Some((number()?, number()?, parts.next().unwrap_or_default()))
}

fn story(key: &str, status: &str) -> Story {
    let mut story = Story { id: key.into(), title: key.replace('-', " "), ..Story::default() };
    if let Some((epic, number, rest)) = numbers(key) {
        story.aliases = vec![format!("{epic}.{number}"), format!("{epic}-{number}")];
        story.title = if rest.is_empty() { key.into() } else { rest.replace('-', " ") };
    }
    match Folded::new(status).as_bytes() {
        b"done" | b"complete" | b"completed" => story.flag = Flag::Done,
        b"inprogress" => story.order.class = -2,
        b"readyfordev" | b"drafted" => story.order.class = -1,
        b"review" | b"inreview" | b"readyforreview" => {
            (story.flag, story.blocked) = (Flag::Blocked, Some("it waits for review".into()));
        }
        b"awaitingoperator" | b"deferred" => story.flag = Flag::Blocked,
        _ => {
            story.flag = vocabulary::flag(status).filter(|&it| it != Flag::Done).unwrap_or_default()
        }
    }
    story
}

impl Format for Bmad {
    fn read(&self, text: &str) -> Result<ParsedPlan, Fault> {
        let root = yaml::document(text)?;
        let item = |(key, status): (&Node, &Node)| {
            Item::new(
                story(key.text(), status.text()),
                key.span.start..yaml::line_end(text, key.span.end),
            )
        };
        // A story that has lost its indent.
        let strays = root.pairs().filter(|pair| numbers(pair.0.text()).is_some()).map(item);
        let unread = strays.filter(|it| it.story.is_unfinished()).map(|it| it.span).collect();
        let items = stories(statuses(&root)?.1).into_iter().map(item).collect();
        Ok(ParsedPlan { unread, ..ParsedPlan::new(items, Syntax::Yaml) })
    }

    fn edit(&self, text: &str, edit: &Edit) -> Result<Vec<Splice>, Fault> {
        let root = yaml::document(text)?;
        let (heading, statuses) = statuses(&root)?;
        let stories = stories(statuses);
        if let Some((index, flag, _)) = edit.flag_change() {
            let status = match flag {
                Flag::Done => "done",
                Flag::Blocked => "awaiting-operator",
                _ => "ready-for-dev",
            };
            return Ok(vec![yaml::replace(text, stories[index].0, stories[index].1, status)]);
        }
        let Edit::Add(new) = edit else { return Ok(Vec::new()) };
        let last = stories.iter().rev().find_map(|pair| Some((pair.0, numbers(pair.0.text())?)));
        let epic = last.map_or("1", |last| last.1.0);
        let in_epic =
            stories.iter().filter_map(|pair| numbers(pair.0.text())).filter(|it| it.0 == epic);
        let highest = in_epic.filter_map(|it| it.1.parse::<u32>().ok()).max().unwrap_or(0);
        let above = last.map(|last| last.0).or(stories.last().map(|pair| pair.0));
        let margin = above.map_or("  ".into(), |key| yaml::margin(text, key.span.start));
        let mut added = String::new();
        for (number, story) in (u64::from(highest) + 1..).zip(new) {
            let key = format!("{epic}-{number}-{}", slug(&story.title.to_lowercase()));
            let key = story.id.as_deref().map_or(key, yaml::string);
            added += &format!("{}{margin}{key}: {}", lines::newline(text), new_status(story)?);
        }
        Ok(vec![Splice::insert(yaml::line_end(text, above.unwrap_or(heading).span.end), added)])
    }

    fn blank(&self) -> &'static str {
        "development_status:\n"
    }
}

/// Fails if something that a person typed would be lost. An imported issue's text stays in its
/// tracker.
fn new_status(story: &NewStory) -> Result<&'static str, Fault> {
    let title_alone = NewStory {
        id: story.id.clone(),
        title: story.title.clone(),
        done: story.done,
        blocked: story.blocked.clone(),
        ..NewStory::default()
    };
    if *story != title_alone && story.source.is_none() {
        return Err(Fault::new(
            "this file has room for a story's title alone; put the rest in the story's own file",
        ));
    }
    Ok(if story.done { "done" } else { "backlog" })
}
