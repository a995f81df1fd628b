//! Writes new JSON stories with the keys and layout of the plan's own.

use jsonc_parser::ast::{Object, ObjectProp, Value};
use jsonc_parser::common::Ranged;

use super::lists::List;
use super::style::{Style, space_before};
use super::{flagging, story};
use crate::parse::plan::format::{self, Splice};
use crate::parse::plan::vocabulary::Field;
use crate::parse::plan::{Flag, NewStory, vocabulary};
use crate::util::lines;

/// Puts `stories` at the end of `list`.
pub fn append(stories: &[NewStory], list: &List, peers: &[&Object], text: &str) -> Splice {
    let is_map = list.container.as_object().is_some();
    let written = |style: &Style, gap: &str| {
        let mut writer = Writer::new(peers, style);
        let with_id = !is_map || writer.model(is_id).is_some();
        let entry = |story: &NewStory| {
            let object = writer.object(story, with_id);
            let slug = || format::slug(&story.title.to_lowercase());
            match is_map {
                true => style.property(&story.id.clone().unwrap_or_else(slug), &object),
                false => object,
            }
        };
        stories.iter().map(entry).collect::<Vec<_>>().join(&format!(",{gap}"))
    };
    insert(list.container, list.entries.last().map(|entry| entry.object), text, written)
}

/// Puts new entries at the end of an array or a map, laid out like `model`. `written` gives their
/// text, from a style and the whitespace that goes between two of them.
pub fn insert(
    container: &Value,
    model: Option<&Object>,
    text: &str,
    written: impl Fn(&Style, &str) -> String,
) -> Splice {
    let last = match container {
        Value::Object(map) => map.properties.last().map(Ranged::range),
        other => other.as_array().and_then(|array| array.elements.last()).map(Ranged::range),
    };
    if let Some(last) = last {
        let style = model.map_or_else(|| Style::inline(text), |model| Style::of(model, text));
        let gap = match space_before(text, last.start) {
            "" if style.gap == " " => " ",
            gap => gap,
        };
        return Splice::insert(last.end, format!(",{gap}{}", written(&style, gap)));
    }
    let (start, end) = (container.start() + 1, container.end() - 1);
    let line = text[..start].rsplit(['\n', '\r']).next().unwrap_or_default();
    let margin = format!("{}{}", lines::newline(text), indentation(line));
    let step = lines::split(text).map(|(_, line)| indentation(line)).find(|step| !step.is_empty());
    let step = step.unwrap_or("  ");
    let inner = format!("{margin}{step}");
    let blanks = start + text[start..end].trim_end().len()..end;
    let style = Style::indented(text, &inner, step);
    Splice::new(blanks, format!("{inner}{}{margin}", written(&style, &inner)))
}

fn indentation(line: &str) -> &str {
    &line[..line.len() - line.trim_start().len()]
}

/// Writes new stories that look like the existing stories. The plan is inspected only once, however
/// many stories are added.
pub struct Writer<'v> {
    style: &'v Style,
    /// The first property of each kind, as a model to copy. Later stories are worse models, because
    /// ralph-git may have added them with keys that the others lack.
    models: Vec<(Field, &'v ObjectProp<'v>)>,
    /// Whether the plan uses descriptions in place of titles.
    is_untitled: bool,
    /// Whether each story gets a list of criteria, even if the list is empty.
    lists_criteria: bool,
    /// The priorities that the plan writes as words, each with its rank.
    priority_words: Vec<(f64, &'v str)>,
    /// The largest numeric priority.
    last_priority: Option<f64>,
    /// The flag properties to write for an open, a done and a cancelled story.
    open: Vec<String>,
    done: Vec<String>,
    cancelled: Vec<String>,
}

impl<'v> Writer<'v> {
    pub fn new(peers: &[&'v Object<'v>], style: &'v Style) -> Self {
        let field = |property: &ObjectProp| Field::of(property.name.as_str());
        let mut models: Vec<(Field, _)> = Vec::new();
        let (mut priority_words, mut priority_numbers) = (Vec::new(), Vec::new());
        for property in peers.iter().flat_map(|peer| &peer.properties) {
            let (field, value) = (field(property), &property.value);
            if !models.iter().any(|model| model.0 == field) {
                models.push((field, property));
            }
            let priority = story::text(value).filter(|_| field == Field::Priority);
            match (priority.and_then(vocabulary::priority), value) {
                (Some(rank), Value::StringLit(word)) => priority_words.push((rank, &*word.value)),
                (rank, _) => priority_numbers.extend(rank),
            }
        }
        Self {
            style,
            is_untitled: peers
                .first()
                .is_some_and(|peer| !peer.properties.iter().map(field).any(is_title)),
            lists_criteria: models.iter().any(|model| model.0 == Field::Criteria),
            models,
            priority_words,
            last_priority: priority_numbers.into_iter().reduce(f64::max),
            open: flagging::default_properties(peers, Flag::Open, style),
            done: flagging::default_properties(peers, Flag::Done, style),
            cancelled: flagging::default_properties(peers, Flag::Cancelled, style),
        }
    }

    /// The next story, as one JSON object.
    pub fn object(&mut self, story: &NewStory, with_id: bool) -> String {
        self.lists_criteria |= !story.criteria.is_empty();
        let (priority, style) = (self.priority(story.priority), self.style);
        let key = |wanted: fn(Field) -> bool, usual| {
            self.model(wanted).map_or(usual, |model| model.name.as_str())
        };
        let mut properties = Vec::new();
        let mut put = |key: &str, value: String| properties.push(style.property(key, &value));

        if let Some(id) = story.id.as_ref().filter(|_| with_id) {
            put(key(is_id, "id"), self.id(id));
        }
        let description = key(|field| matches!(field, Field::Description(_)), "description");
        if self.is_untitled && story.description.is_empty() {
            put(description, style.string(&story.title));
        } else {
            put(key(is_title, "title"), style.string(&story.title));
        }
        if !story.description.is_empty() {
            put(description, style.string(&story.description));
        }
        if self.lists_criteria {
            let criteria: Vec<_> = story.criteria.iter().map(|text| style.string(text)).collect();
            let key = key(|field| field == Field::Criteria, "acceptanceCriteria");
            put(key, style.array(&criteria, true));
        }
        if let Some(priority) = priority {
            put(key(|field| field == Field::Priority, "priority"), priority);
        }
        if !story.depends_on.is_empty() {
            let ids: Vec<_> = story.depends_on.iter().map(|id| self.id(id)).collect();
            put(key(|field| field == Field::DependsOn, "dependsOn"), style.array(&ids, false));
        }
        for (key, value) in [("check", &story.check), ("importedFrom", &story.source)] {
            if let Some(value) = value {
                put(key, style.string(value));
            }
        }
        if story.cancelled {
            put("cancelled", "true".to_owned());
        }
        properties.extend_from_slice(match story.flag() {
            Flag::Done => &self.done,
            Flag::Cancelled => &self.cancelled,
            Flag::Open | Flag::Blocked => &self.open,
        });
        style.object(&properties)
    }

    fn model(&self, wanted: fn(Field) -> bool) -> Option<&'v ObjectProp<'v>> {
        self.models.iter().find(|model| wanted(model.0)).map(|model| model.1)
    }

    /// Formats an id as JSON. A numeric id is unquoted if the plan's ids are JSON numbers.
    fn id(&self, id: &str) -> String {
        let is_number = id.parse::<u64>().is_ok_and(|number| number.to_string() == id);
        match self.model(is_id).map(|model| &model.value) {
            Some(Value::NumberLit(_)) if is_number => id.to_owned(),
            _ => self.style.string(id),
        }
    }

    /// Formats a priority, as a word if the plan has a word for it. If no priority is given and the
    /// plan uses numeric priorities, the story is put last.
    fn priority(&mut self, given: Option<f64>) -> Option<String> {
        if let Some((_, word)) = self.priority_words.iter().find(|word| Some(word.0) == given) {
            return Some(self.style.string(word));
        }
        let number = given.or(self.last_priority.map(|last| last.floor() + 1.0))?;
        self.last_priority = Some(self.last_priority.map_or(number, |last| last.max(number)));
        Some(number.to_string())
    }
}

fn is_id(field: Field) -> bool {
    matches!(field, Field::Id(_))
}

fn is_title(field: Field) -> bool {
    matches!(field, Field::Title(_))
}
