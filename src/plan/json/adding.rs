//! Writes a new JSON story with the keys and layout of the plan's last.

use jsonc_parser::ast::{Object, ObjectProp, Value};
use jsonc_parser::common::Ranged;

use super::lists::List;
use super::style::{Style, space_before};
use super::{flagging, story};
use crate::plan::format::Splice;
use crate::plan::vocabulary::{self, Field};
use crate::plan::{NewStory, encoding};
use crate::text::words;

/// Puts `story` at the end of `list`.
pub fn append(story: &NewStory, list: &List, peers: &[&Object], text: &str) -> Splice {
    let (last, is_map) = match list.container {
        Value::Object(map) => (map.properties.last().map(Ranged::range), true),
        other => {
            (other.as_array().and_then(|array| array.elements.last()).map(Ranged::range), false)
        }
    };
    let written = |style: &Style| {
        let has_ids =
            peers.iter().any(|peer| find(peer, |field| matches!(field, Field::Id(_))).is_some());
        let object = object(story, peers, style, !is_map || has_ids);
        let slug = || words(&story.title.to_lowercase()).collect::<Vec<_>>().join("-");
        match is_map {
            true => style.property(&story.id.clone().unwrap_or_else(slug), &object),
            false => object,
        }
    };
    if let Some(last) = last {
        let style = list
            .entries
            .last()
            .map_or_else(|| Style::inline(text), |entry| Style::of(entry.object, text));
        let gap = match space_before(text, last.start) {
            "" if style.gap == " " => " ",
            gap => gap,
        };
        return Splice::insert(last.end, format!(",{gap}{}", written(&style)));
    }
    let (start, end) = (list.container.start() + 1, list.container.end() - 1);
    let line = text[..start].rsplit(['\n', '\r']).next().unwrap_or_default();
    let margin = format!("{}{}", encoding::newline(text), indentation(line));
    let step =
        encoding::lines(text).map(|(_, line)| indentation(line)).find(|step| !step.is_empty());
    let step = step.unwrap_or("  ");
    let inner = format!("{margin}{step}");
    let blanks = start + text[start..end].trim_end().len()..end;
    Splice::new(blanks, format!("{inner}{}{margin}", written(&Style::indented(text, &inner, step))))
}

fn indentation(line: &str) -> &str {
    &line[..line.len() - line.trim_start().len()]
}

fn find<'v>(object: &'v Object<'v>, wanted: impl Fn(Field) -> bool) -> Option<&'v ObjectProp<'v>> {
    object.properties.iter().find(|property| wanted(Field::of(property.name.as_str())))
}

/// `story` as one JSON object.
pub fn object(story: &NewStory, peers: &[&Object], style: &Style, with_id: bool) -> String {
    // The first story is asked first, as later ones may be our own with keys that it lacks.
    let model = |wanted: fn(Field) -> bool| peers.iter().find_map(|peer| find(peer, wanted));
    let key = |wanted: fn(Field) -> bool, usual| model(wanted).map_or(usual, |p| p.name.as_str());
    let strings =
        |texts: &[String]| texts.iter().map(|text| style.string(text)).collect::<Vec<_>>();
    let mut properties = Vec::new();
    let mut put = |key: &str, value: String| properties.push(style.property(key, &value));

    let is_id = |field| matches!(field, Field::Id(_));
    let id = |id: &String| match model(is_id).map(|property| &property.value) {
        Some(Value::NumberLit(_)) if id.parse::<u64>().is_ok_and(|n| n.to_string() == *id) => {
            id.clone()
        }
        _ => style.string(id),
    };
    if let Some(own) = story.id.as_ref().filter(|_| with_id) {
        put(key(is_id, "id"), id(own));
    }
    let is_title = |field| matches!(field, Field::Title(_));
    let description = key(|field| matches!(field, Field::Description(_)), "description");
    let is_untitled = peers.first().is_some_and(|peer| find(peer, is_title).is_none());
    if is_untitled && story.description.is_empty() {
        put(description, style.string(&story.title));
    } else {
        put(key(is_title, "title"), style.string(&story.title));
    }
    if !story.description.is_empty() {
        put(description, style.string(&story.description));
    }
    if !story.criteria.is_empty() || model(|field| field == Field::Criteria).is_some() {
        let criteria = style.array(&strings(&story.criteria), true);
        put(key(|field| field == Field::Criteria, "acceptanceCriteria"), criteria);
    }
    if let Some(priority) = priority(story.priority, peers, style) {
        put(key(|field| field == Field::Priority, "priority"), priority);
    }
    if !story.depends_on.is_empty() {
        let ids: Vec<String> = story.depends_on.iter().map(id).collect();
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
    properties.extend(flagging::like_peers(peers, story.flag(), style));
    style.object(&properties)
}

/// The priority given, in a word if the plan has one for it. With none given, a plan that
/// numbers its stories puts this one last.
fn priority(given: Option<f64>, peers: &[&Object], style: &Style) -> Option<String> {
    let used =
        peers.iter().filter_map(|peer| Some(&find(peer, |field| field == Field::Priority)?.value));
    let rank = |value: &Value| story::text(value).and_then(vocabulary::priority);
    let Some(given) = given else {
        let numbers = used.filter(|value| value.as_number_lit().is_some()).filter_map(rank);
        return numbers.reduce(f64::max).map(|last| (last.floor() + 1.0).to_string());
    };
    let word =
        used.filter(|value| rank(value) == Some(given)).find_map(|value| value.as_string_lit());
    Some(word.map_or_else(|| given.to_string(), |word| style.string(&word.value)))
}
