//! Backlog.md: a Markdown file for each task, with its status in the front matter.
//!
//! Backlog.md drops front matter that it does not know, so a check or a reason is a bullet below
//! it. Backlog.md moves such a bullet around, but keeps it outside its own marked sections.

use rustc_hash::FxHashSet;

use super::{Dialect, Tool};
use crate::parse::plan::format::{Fault, Format, Item, ParsedPlan, Splice, slug};
use crate::parse::plan::markdown::line::{self, Line};
use crate::parse::plan::markdown::{self, title};
use crate::parse::plan::vocabulary::{self, Field, Folded};
use crate::parse::plan::yaml::{self, Node};
use crate::parse::plan::{Edit, Flag, Flaw, NewStory, Plan, PlanError, Reader, Story, Syntax};
use crate::util::lines;
use crate::util::text::{self, last_name};

pub(super) const TOOL: Tool = Tool {
    name: "Backlog.md",
    places: &[
        "backlog/tasks/*.md",
        "backlog/completed/*.md",
        ".backlog/tasks/*.md",
        ".backlog/completed/*.md",
    ],
    recognises: |path, _, is_in_place| is_in_place && is_task(path),
    records: &["backlog/archive/", "backlog/drafts/", ".backlog/archive/", ".backlog/drafts/"],
    is_per_feature: false,
    first_id: Some("TASK-1"),
    format: |path, settings| {
        Box::new(Task { path: path.into(), statuses: Statuses::new(settings) })
    },
    ..Tool::USUAL
};

pub fn is_folder(path: &str) -> bool {
    path.strip_suffix("/tasks")
        .is_some_and(|root| matches!(last_name(root), "backlog" | ".backlog"))
}

/// The plan's folder, and the one that finished tasks are moved to.
pub fn folders(plan: &str) -> Vec<String> {
    let completed = plan.strip_suffix("tasks").map(|root| format!("{root}completed"));
    [plan.to_owned()].into_iter().chain(completed).collect()
}

pub fn settings(plan: &str) -> Vec<String> {
    let root = plan.strip_suffix("/tasks").unwrap_or(plan);
    let project = &root[..root.len() - last_name(root).len()];
    vec![
        format!("{root}/config.yml"),
        format!("{root}/config.yaml"),
        format!("{project}backlog.config.yml"),
    ]
}

/// Whether a file is named as a task is: `task-7 - Title.md`, with any prefix.
pub fn is_task(path: &str) -> bool {
    let id = last_name(path)
        .strip_suffix(".md")
        .and_then(|name| name.split(' ').next()?.split_once('-'));
    id.is_some_and(|(prefix, number)| {
        prefix.chars().all(char::is_alphabetic) && number.starts_with(char::is_numeric)
    })
}

/// The plan that has these tasks, in the order of their numbers.
pub fn plan(mut stories: Vec<Story>, reader: &Reader) -> Plan {
    stories.sort_by_cached_key(|story| {
        Vec::from_iter(text::words(&story.id).filter_map(|it| it.parse::<u64>().ok()))
    });
    let mut seen = FxHashSet::default();
    let doubled = stories.iter().filter(|story| !seen.insert(&story.id));
    let flaws = doubled.map(|story| Flaw::DuplicateId { id: story.id.clone(), line: 1 }).collect();
    Plan {
        stories,
        flaws,
        syntax: Syntax::Yaml,
        dialect: Dialect::Backlog,
        reader: reader.clone(),
        ..Plan::default()
    }
}

/// The project's columns, in order.
struct Statuses(Vec<String>);

impl Statuses {
    fn new(settings: &str) -> Self {
        let root = yaml::document(settings).ok();
        let listed =
            root.iter().filter_map(|root| root.pair("statuses")).flat_map(|it| it.1.items());
        let listed: Vec<String> = listed.map(|it| it.text().into()).collect();
        Self(if listed.is_empty() {
            ["To Do", "In Progress", "Done"].map(Into::into).into()
        } else {
            listed
        })
    }

    /// The status to write. Done is the last column that says so, or else the last that is not
    /// set aside.
    fn word(&self, flag: Flag) -> Option<&str> {
        let all = || self.0.iter().map(String::as_str);
        let says = |word: &&str| vocabulary::flag(word) == Some(flag);
        let is_ordinary = |word: &&str| matches!(vocabulary::flag(word), None | Some(Flag::Open));
        match flag {
            Flag::Open => {
                all().find(|word| is_ordinary(word) && !word.eq_ignore_ascii_case("draft"))
            }
            Flag::Done => all().rfind(says).or_else(|| all().rfind(is_ordinary)),
            _ => all().find(says),
        }
    }

    fn flag(&self, status: &str) -> Flag {
        let is = |word: &str| word.to_lowercase() == status.to_lowercase();
        match vocabulary::flag(status) {
            _ if self.word(Flag::Done).is_some_and(is) || is("done") => Flag::Done,
            Some(Flag::Done) if self.0.iter().any(|word| is(word)) => Flag::Open,
            flag => flag.unwrap_or_default(),
        }
    }
}

struct Task {
    path: String,
    statuses: Statuses,
}

/// The front matter, and the lines from its closing `---` on.
fn split(text: &str) -> Result<(Node, Vec<Line<'_>>), Fault> {
    let mut filled = lines::split(text).filter(|(_, line)| !line.trim().is_empty());
    let is_rule = |(_, line): &(usize, &str)| line.trim_end() == "---";
    let Some((end, _)) = filled.next().filter(is_rule).and_then(|_| filled.find(is_rule)) else {
        return Err(Fault::new("the task has no front matter between two `---` lines"));
    };
    // `assignee: @name` is no YAML, but Backlog.md reads it.
    let mut front = text[..end].to_owned();
    for (at, line) in lines::split(&text[..end]) {
        if ["assignee:", "reporter:"].iter().any(|key| line.starts_with(key)) {
            front.replace_range(at..at + line.len(), &line.replace('@', "_"));
        }
    }
    Ok((yaml::document(&front)?, line::scan_from(text, end)))
}

/// The bullets that give a field, each with its index. A task's own prose has capitals.
fn bullets<'t>(body: &[Line<'t>]) -> impl Iterator<Item = (usize, Field, &'t str)> {
    let mut is_marked = false;
    body.iter().enumerate().filter_map(move |(index, line)| {
        is_marked =
            line.text.ends_with(":BEGIN -->") || (is_marked && !line.text.ends_with(":END -->"));
        let (field, value) = markdown::field(line).filter(|_| !is_marked && line.indent == 0)?;
        let is_ours =
            matches!(field, Field::Check | Field::Blocked | Field::Unproven | Field::Source);
        (is_ours && line.text.starts_with(char::is_lowercase)).then_some((index, field, value))
    })
}

impl Format for Task {
    fn read(&self, text: &str) -> Result<ParsedPlan, Fault> {
        let (front, body) = split(text)?;
        let status = front.only("status")?.map_or("", |it| it.1.text());
        let mut story = front.story(self.statuses.flag(status));
        if story.id.is_empty() {
            story.id = last_name(&self.path).trim_end_matches(".md").split(' ').take(1).collect();
        }
        let bullets: Vec<_> = bullets(&body).collect();
        for &(_, field, value) in &bullets {
            story.take_field(field, &title::value_of(field, value));
        }
        let mut heading = "";
        for (index, line) in body.iter().enumerate() {
            match line.hashes() {
                _ if bullets.binary_search_by_key(&index, |bullet| bullet.0).is_ok() => {}
                Some(1 | 2) => heading = line.text,
                _ if line.checkbox.is_some() && heading.starts_with("Acceptance Criteria") => {
                    let numbered =
                        title::numbered(line.text).filter(|_| line.text.starts_with('#'));
                    story.criteria.push(numbered.map_or(line.text, |it| it.1).into());
                }
                _ if heading == "Description" && !line.text.starts_with("<!--") => {
                    story.description.extend([&text[line.span.clone()], "\n"]);
                }
                _ => {}
            }
        }
        story.description = story.description.trim().into();
        story.aliases.extend(story.id.split_once('-').map(|(_, number)| number.to_owned()));
        story.parent = Some(front.get("parent_task_id").to_owned()).filter(|id| !id.is_empty());
        story.file = Some(self.path.clone());
        story.order.class = -i8::from(Folded::new(status).as_bytes() == b"inprogress");
        story.order.tiebreak =
            front.get("ordinal").parse().ok().filter(|it: &f64| it.is_finite()).unwrap_or(f64::MAX);
        Ok(ParsedPlan::new(vec![Item::new(story, 0..text.len())], Syntax::Yaml))
    }

    fn edit(&self, text: &str, edit: &Edit) -> Result<Vec<Splice>, Fault> {
        let (front, body) = split(text)?;
        let set = |field, label: &str, value: Option<&str>| {
            let old = bullets(&body).filter(|it| it.1 == field);
            let removed =
                old.map(|(at, ..)| Splice::new(body[at - 1].span.end..body[at].span.end, ""));
            let line = |value| format!("{}- {label}: {value}", lines::newline(text));
            let added = value.map(|value| Splice::insert(body[0].span.end, line(value)));
            removed.chain(added).chain(front.remove(text, label)).collect::<Vec<_>>()
        };
        if let Some((_, flag, reason)) = edit.flag_change() {
            let reason = text::line(reason, usize::MAX);
            let reason = if vocabulary::is_reason(&reason) { &reason } else { "yes" };
            let mut splices =
                set(Field::Blocked, "blocked", (flag == Flag::Blocked).then_some(reason));
            // Without a column for blocked tasks, the bullet alone blocks.
            let flag = if self.statuses.word(flag).is_some() { flag } else { Flag::Open };
            let word = self
                .statuses
                .word(flag)
                .filter(|_| self.statuses.flag(front.get("status")) != flag);
            splices.extend(word.map(|word| front.set(text, "status", &yaml::string(word))));
            return Ok(splices);
        }
        match edit {
            Edit::Waive(_, reason) => Ok(set(Field::Unproven, "unproven", reason.as_deref())),
            Edit::Add(_) => Err(Fault::new("this file is one task; name its folder as the plan")),
            _ => Ok(Vec::new()),
        }
    }

    fn blank(&self) -> &'static str {
        ""
    }
}

/// The path and the text of a new task in `folder`.
pub fn new_file(
    folder: &str,
    story: &NewStory,
    reader: &Reader,
) -> Result<(String, String), PlanError> {
    let id = story.id.as_deref().unwrap_or_default();
    let path = format!("{folder}/{} - {}.md", id.to_lowercase(), slug(&story.title));
    let one_line = |text: &str| text::line(text, usize::MAX);
    let statuses = Statuses::new(&reader.settings);
    let mut lines = vec![
        "---".to_owned(),
        format!("id: {}", yaml::string(id)),
        format!("title: {}", yaml::string(&one_line(&story.title))),
        format!("status: {}", yaml::string(statuses.word(story.flag()).unwrap_or_default())),
        "assignee: []".into(),
        format!("created_date: '{}'", jiff::Timestamp::now().strftime("%Y-%m-%d %H:%M")),
        "labels: []".into(),
        format!("dependencies: {}", serde_json::Value::from(&story.depends_on[..])),
    ];
    let word = |rank: f64| {
        if rank < 2.0 {
            "high"
        } else if rank < 3.0 {
            "medium"
        } else {
            "low"
        }
    };
    lines.extend(story.priority.map(|rank| format!("priority: {}", word(rank))));
    lines.push("---".into());
    lines.extend(story.check.iter().map(|it| format!("- check: {}", text::code_span(it))));
    lines.extend(story.source.iter().map(|it| format!("- imported from: {}", one_line(it))));
    let mut section = |heading: &str, marker: &str, content: &str| {
        if !content.is_empty() {
            lines.push(format!(
                "\n## {heading}\n\n<!-- {marker}:BEGIN -->\n{content}\n<!-- {marker}:END -->"
            ));
        }
    };
    // The text must not end its own section.
    let description = text::inert(&story.description).replace(":END -->", ": END -->");
    section("Description", "SECTION:DESCRIPTION", description.trim());
    let criteria = (1..).zip(&story.criteria).map(|(n, it)| format!("- [ ] #{n} {}", one_line(it)));
    section("Acceptance Criteria", "AC", &criteria.collect::<Vec<_>>().join("\n"));
    let text = lines.join("\n") + "\n";
    let is_named_well = is_task(&path) && !id.contains(['/', '\\', ' ']);
    match &reader.parse(&path, text.as_bytes())?.stories[..] {
        _ if !is_named_well => {
            Err(Fault::new("a task's id has the form TASK-7").in_file(folder, ""))
        }
        [read] if (read.flag, &read.check) == (story.flag(), &story.check) => Ok((path, text)),
        _ => Err(Fault::new("ralph-git cannot write this task safely; write it by hand")
            .in_file(&path, "")),
    }
}
