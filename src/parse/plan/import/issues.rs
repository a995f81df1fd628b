//! Issues in JSON or JSON Lines, as `gh` and beads write them.

use jsonc_parser::ast::{Object, Value};
use jsonc_parser::common::Ranged;
use rustc_hash::FxHashMap;

use super::Import;
use crate::parse::plan::format::Fault;
use crate::parse::plan::json::story::Entry;
use crate::parse::plan::json::{lists, story, syntax};
use crate::parse::plan::json_lines::JsonLines;
use crate::parse::plan::vocabulary::{Field, Folded};
use crate::parse::plan::{Flag, NewStory, json_lines};
use crate::util::{lines, text};

/// How many issues `gh issue list` gives unless it is asked for more.
const GH_DEFAULT_LIMIT: usize = 30;

/// The issues that have been read so far.
#[derive(Default)]
struct Issues {
    stories: Vec<NewStory>,
    epics: Vec<String>,
    /// For each parent's id, the ids of its children.
    children: FxHashMap<String, Vec<String>>,
    pinned: usize,
    from_github: usize,
    /// The issues from GitHub that are closed, and do not say whether they were completed.
    unexplained: usize,
}

pub fn read(text: &str) -> Result<Import, Fault> {
    let mut issues = Issues::default();
    let is_record =
        |line: &str| line.starts_with('{') && line.contains("\"_type\"") && line.ends_with('}');
    if JsonLines::recognises(text) || text.lines().next().is_some_and(is_record) {
        for (start, line) in lines::split(text) {
            let read = syntax::value(line).and_then(|value| match value {
                Some(Value::Object(object)) => issues.add(&object, None),
                Some(_) => Err(Fault::new("this line is not an issue")),
                None => Ok(()),
            });
            read.map_err(|fault| json_lines::offset_by(fault, start))?;
        }
    } else {
        let root = syntax::document(text)?;
        for entry in lists::entries(&lists::find(&root)?) {
            issues.add(entry.object, entry.key)?;
        }
    }
    Ok(issues.finish())
}

fn field<'v>(object: &'v Object, name: &str) -> Option<&'v str> {
    story::text(&object.get(name)?.value)
}

impl Issues {
    fn add(&mut self, object: &Object, key: Option<&str>) -> Result<(), Fault> {
        // Beads exports its memories among the issues.
        if field(object, "_type").is_some_and(|kind| kind != "issue") {
            return Ok(());
        }
        if field(object, "status") == Some("pinned")
            || object.get_boolean("pinned").is_some_and(|it| it.value)
        {
            self.pinned += 1;
            return Ok(());
        }
        let story = issue(object, key)?;
        if object.get("number").is_some() {
            self.from_github += 1;
            let is_explained = object.get("stateReason").or(object.get("state_reason")).is_some();
            self.unexplained += usize::from(story.done && !is_explained);
        }
        if let Some(id) = &story.id {
            self.epics.extend((field(object, "issue_type") == Some("epic")).then(|| id.clone()));
            let links = object.get_array("dependencies").into_iter().flat_map(|it| &it.elements);
            let links = links
                .filter_map(Value::as_object)
                .filter(|it| field(it, "type") == Some("parent-child"));
            for parent in links.filter_map(|link| field(link, "depends_on_id")) {
                self.children.entry(parent.to_owned()).or_default().push(id.clone());
            }
        }
        self.stories.push(story);
        Ok(())
    }

    /// An epic's work is that of its children, so they take its place in every dependency.
    fn dissolve(&mut self, epic: &String) -> Option<()> {
        let children = self.children.remove(epic)?;
        let at = self.stories.iter().position(|story| story.id.as_ref() == Some(epic))?;
        let mut dissolved = self.stories.remove(at);
        dissolved.depends_on.retain(|id| !children.contains(id));
        for story in &mut self.stories {
            let waited = story.depends_on.contains(epic);
            story.depends_on.retain(|id| id != epic);
            if story.id.as_ref().is_some_and(|id| children.contains(id)) {
                story.depends_on.extend_from_slice(&dissolved.depends_on);
                story.blocked = story.blocked.take().or(dissolved.blocked.clone());
            } else if waited {
                story.depends_on.extend_from_slice(&children);
            }
        }
        for siblings in self.children.values_mut().filter(|it| it.contains(epic)) {
            siblings.extend_from_slice(&children);
        }
        Some(())
    }

    fn finish(mut self) -> Import {
        let epics =
            std::mem::take(&mut self.epics).iter().filter_map(|it| self.dissolve(it)).count();
        let mut remarks = Vec::new();
        if self.from_github == GH_DEFAULT_LIMIT {
            remarks.push(format!(
                "there are exactly {GH_DEFAULT_LIMIT} issues, which is all that gh lists unless \
                 asked for more; to get the rest, add: --limit 1000"
            ));
        }
        if self.unexplained > 0 {
            remarks.push(format!(
                "{} counted as done, though some may have been closed as not planned; \
                 to tell them apart, add stateReason to the fields of gh's --json",
                text::count(self.unexplained, "closed issue")
            ));
        }
        if epics > 0 {
            let epics = text::count(epics, "epic");
            remarks.push(format!("left out {epics}, whose work is in other issues"));
        }
        if self.pinned > 0 {
            let pinned = text::count(self.pinned, "pinned issue");
            remarks.push(format!("left out {pinned}, since those are never closed"));
        }
        Import { stories: self.stories, remarks }
    }
}

fn issue(object: &Object, key: Option<&str>) -> Result<NewStory, Fault> {
    let mut object = object.clone();
    object.properties.retain(|property| Field::of(property.name.as_str()) != Field::Check);
    let read = story::read(&Entry { key, ..Entry::unkeyed(&object) })?.story;
    if read.title == read.id {
        return Err(Fault::at(object.start(), "this issue has no title"));
    }
    let field = |name| field(&object, name);
    let reason = Folded::new(field("stateReason").or(field("state_reason")).unwrap_or_default());
    let is_dropped = matches!(reason.as_bytes(), b"notplanned" | b"duplicate");
    let blocked = match field("status") {
        Some("deferred") => Some("deferred in the tracker".to_owned()),
        _ => (read.flag == Flag::Blocked)
            .then(|| read.blocked.unwrap_or("blocked in the tracker".into())),
    };
    // Neither makes a good story id: GitHub's `number` would clash with the plan's numbers, and its
    // `id` is opaque.
    let number = field("number").map(|number| format!("#{number}"));
    let url = field("url").map(str::to_owned);
    let keeps_id = number.is_none() && url.is_none() && !read.id.is_empty();
    // A tracker's id is unique, so it can serve as the source. Another plan's `US-001` cannot.
    let is_tracked = keeps_id && object.get("passes").is_none() && read.id.contains('-');
    Ok(NewStory {
        source: url.or(number).or(is_tracked.then(|| read.id.clone())),
        id: keeps_id.then_some(read.id),
        title: read.title,
        description: read.description,
        criteria: read.criteria,
        priority: read.priority,
        depends_on: read.depends_on,
        done: read.flag == Flag::Done && !is_dropped,
        cancelled: read.flag == Flag::Cancelled || is_dropped,
        blocked,
        check: None,
    })
}
