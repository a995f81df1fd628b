//! Writes new Markdown stories in the form of the plan's own.

use super::editing::{Document, indent_under, one_line};
use super::line::{Kind, Line};
use super::outline::Block;
use super::{Markdown, title, unread};
use crate::parse::plan::format::{Fault, Splice};
use crate::parse::plan::{Flag, NewStory};
use crate::util::{lines, text};

impl Document<'_> {
    /// Adds `stories` after the last story that is not optional, in the same form as that story.
    pub fn add(&self, stories: &[NewStory]) -> Result<Splice, Fault> {
        let newline = lines::newline(self.text);
        let mut model: Option<&Block> = None;
        let mut last = None;
        for block in self.blocks {
            let is_child = |parent: &Block| self.encloses(parent, block);
            if !model.is_some_and(is_child) {
                model = if block.optional { model } else { Some(block) };
                if block.optional {
                    continue;
                }
            }
            let title_end = block.head + self.continuation(block).len();
            last = last.max(block.body.last().copied()).max(Some(title_end));
        }
        let (head, done_mark) = (model.map(|block| &self.lines[block.head]), self.done_mark());
        let mut lines = Vec::new();
        for (step, story) in (1..).zip(stories) {
            let marker = head.map_or_else(|| "- ".to_owned(), |head| self.marker_after(head, step));
            lines.extend(write(self.rules, story, head, &marker, done_mark)?);
        }
        let lines = lines.join(newline);
        if let Some(last) = last {
            return Ok(Splice::insert(self.lines[last].span.end, format!("{newline}{lines}")));
        }
        let is_heading = |line: &&Line| matches!(line.kind, Kind::Heading(_));
        let has_optional_section =
            self.lines.iter().filter(is_heading).any(|line| title::is_for_later(line.text));
        let heading = if has_optional_section {
            format!("## Tasks{newline}{newline}")
        } else {
            String::new()
        };
        let gap = lines::gap_after(self.text);
        Ok(Splice::insert(self.text.len(), format!("{gap}{heading}{lines}{newline}")))
    }

    fn encloses(&self, parent: &Block, child: &Block) -> bool {
        let (head, below) = (&self.lines[parent.head], &self.lines[parent.head + 1..=child.head]);
        !matches!(head.kind, Kind::Heading(_))
            && below.iter().all(|line| line.kind == Kind::Blank || line.indent > head.indent)
    }

    /// The marker of the story that comes `steps` after the one on `line`.
    fn marker_after(&self, line: &Line, steps: u32) -> String {
        let marker = self.marker(line);
        let digits = marker.trim_matches(|c: char| !c.is_ascii_digit());
        match (line.kind, digits.parse::<u32>()) {
            (Kind::Heading(level), _) => format!("{} ", "#".repeat(level)),
            (_, Ok(number)) => marker.replace(digits, &number.saturating_add(steps).to_string()),
            _ => marker.to_owned(),
        }
    }
}

/// The lines of a new story, modelled on the story that starts at `head`. The story's text is
/// quoted or labelled, so that it cannot be read back as a box or a field.
fn write(
    rules: &Markdown,
    story: &NewStory,
    head: Option<&Line>,
    marker: &str,
    done_mark: &str,
) -> Result<Vec<String>, Fault> {
    if story.check.as_ref().is_some_and(|check| check.contains(['\n', '\r'])) {
        return Err(Fault::new("a check in a Markdown plan must fit on one line"));
    }
    let mark = match story.flag() {
        Flag::Done => done_mark,
        Flag::Cancelled => "-",
        _ => " ",
    };
    let title = one_line(&story.title);
    let id = story.id.as_deref();
    let named = id.and_then(|id| named(rules, id, &title, head.map_or("", |head| head.text)));
    let is_heading = head.is_some_and(|head| matches!(head.kind, Kind::Heading(_)));
    let is_section =
        is_heading && named.is_some() && head.is_some_and(|head| head.checkbox.is_none());
    let name = named.as_ref().unwrap_or(&title);

    let (mut lines, margin) = match (is_heading, is_section) {
        (_, true) => (vec![String::new(), format!("{marker}{name}"), String::new()], String::new()),
        (true, _) => (vec![String::new(), format!("{marker}[{mark}] {name}")], String::new()),
        _ => (vec![format!("{marker}[{mark}] {name}")], indent_under(marker)),
    };
    let description = text::inert(&story.description).into_owned();
    for line in description.trim().lines() {
        // A checklist in the description would be taken for tasks that were overlooked.
        let label = if unread::looks_open(line) { "Note: " } else { "" };
        lines.push(format!("{margin}> {label}{line}").trim_end().to_owned());
    }
    let mut put = |label: &str, value: &str| lines.push(format!("{margin}- {label} {value}"));
    if is_section && story.criteria.is_empty() {
        put(&format!("[{mark}]"), "Done");
    }
    for criterion in &story.criteria {
        put(
            &if is_section { format!("[{mark}]") } else { "acceptance:".into() },
            &one_line(criterion),
        );
    }
    let fields = [
        ("id:", id.filter(|_| named.is_none()).map(one_line)),
        ("priority:", story.priority.map(|priority| priority.to_string())),
        ("depends on:", Some(one_line(&story.depends_on.join(", ")))),
        ("check:", story.check.as_deref().map(text::code_span)),
        ("imported from:", story.source.as_deref().map(one_line)),
    ];
    for (label, value) in fields {
        if let Some(value) = value.filter(|value| !value.is_empty()) {
            put(label, &value);
        }
    }
    Ok(lines)
}

/// Joins the id and the title, in the style of `model` if possible. Returns `None` if the id would
/// not be recognised when the plan is read again.
fn named(rules: &Markdown, id: &str, title: &str, model: &str) -> Option<String> {
    let like_model = (rules.split_id)(model).and_then(|(own, _)| {
        let (before, after) = model.split_once(own)?;
        let joint = &after[..after.find(|c| !" :.)]*`-–—".contains(c)).unwrap_or(after.len())];
        let joint = &joint[..=joint.rfind(' ')?];
        let is_balanced = before.matches("**").count() == joint.matches("**").count();
        (is_balanced && before.is_ascii()).then(|| format!("{before}{id}{joint}{title}"))
    });
    let preferred = rules.join_id.map(|join| join(id, title)).or(like_model);
    let forms =
        preferred.into_iter().chain([format!("{id}: {title}"), format!("Task {id}: {title}")]);
    forms.into_iter().find(|form| (rules.split_id)(form).is_some_and(|read| read.0 == id))
}
