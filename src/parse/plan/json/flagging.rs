//! Sets a JSON story's flag in the plan's own vocabulary, and its waiver.

use jsonc_parser::ast::{Object, ObjectProp, Value};
use jsonc_parser::common::Ranged;

use super::story::{self, as_flag};
use super::style::{self, Style};
use crate::parse::plan::format::Splice;
use crate::parse::plan::vocabulary::Field;
use crate::parse::plan::{Flag, vocabulary};
use crate::util::text::{is_among, words};

/// Pairs of words for an open and a done story.
const PAIRS: [(&str, &str); 9] = [
    ("false", "true"),
    ("no", "yes"),
    ("n", "y"),
    ("0", "1"),
    ("open", "closed"),
    ("fail", "pass"),
    ("failing", "passing"),
    ("failed", "passed"),
    ("incomplete", "complete"),
];

/// The splices that set the flag of `object` to `wanted`. `peers` are all the plan's stories.
pub fn set(
    object: &Object,
    peers: &[&Object],
    text: &str,
    wanted: Flag,
    reason: &str,
) -> Vec<Splice> {
    let style = Style::of(object, text);
    let replace = |property: &ObjectProp, with: &str| {
        Splice::new(property.value.start()..property.value.end(), with)
    };
    let (mut splices, mut additions) = (Vec::new(), Vec::new());

    let flags: Vec<_> = settable(object).collect();
    for property in &flags {
        let (now, wanted) = (as_flag(&property.value), expressible(property, wanted));
        if now.unwrap_or(Flag::Open) != wanted {
            splices.push(replace(property, &spell(property, wanted, peers)));
        }
    }
    if flags.is_empty() && wanted == Flag::Done {
        additions = default_properties(peers, wanted, &style);
    }

    let having =
        |field| object.properties.iter().filter(move |p| Field::of(p.name.as_str()) == field);
    let cancels =
        having(Field::Cancelled).filter(|property| as_flag(&property.value) == Some(Flag::Done));
    splices.extend(cancels.map(|property| replace(property, "false")));
    if wanted == Flag::Blocked {
        // A reason that reads as a flag, such as "no", would not block.
        let is_reason = vocabulary::is_reason(reason);
        let value = if is_reason { style.string(reason) } else { "true".to_owned() };
        splices.extend(having(Field::Blocked).map(|property| replace(property, &value)));
        if having(Field::Blocked).next().is_none() {
            additions.push(style.property("blocked", &value));
        }
    } else {
        // If other stories say `"blocked": false`, write that too instead of removing the key.
        let keeps_key = peers
            .iter()
            .any(|peer| peer.get_boolean("blocked").is_some_and(|blocked| !blocked.value));
        let mut blocks = having(Field::Blocked).filter(|property| story::blocks(&property.value));
        splices.extend(blocks.next().map(|property| {
            match style::removal(object, property, text) {
                Some(span) if !keeps_key => Splice::new(span, ""),
                _ => replace(property, "false"),
            }
        }));
        splices.extend(blocks.map(|property| replace(property, "false")));
    }

    splices.extend(append(object, &additions, &style));
    splices
}

/// The splices that set or remove the `unproven` field of `object`.
pub fn set_waiver(object: &Object, text: &str, reason: Option<&str>) -> Vec<Splice> {
    let style = Style::of(object, text);
    let value = style.string(reason.unwrap_or_default());
    let present =
        object.properties.iter().rfind(|it| Field::of(it.name.as_str()) == Field::Unproven);
    Vec::from_iter(match present {
        Some(old) => Some(match style::removal(object, old, text) {
            Some(span) if reason.is_none() => Splice::new(span, ""),
            _ => Splice::new(old.value.start()..old.value.end(), value),
        }),
        None => append(object, &[style.property("unproven", &value)], &style),
    })
}

fn append(object: &Object, properties: &[String], style: &Style) -> Option<Splice> {
    let separator = format!(",{}", style.gap);
    let added = properties.join(&separator);
    match object.properties.last() {
        _ if added.is_empty() => None,
        Some(last) => Some(Splice::insert(last.end(), separator + &added)),
        None => Some(Splice::insert(object.start() + 1, added)),
    }
}

/// The flag properties for a story that has none, modelled on the other stories.
pub fn default_properties(peers: &[&Object], wanted: Flag, style: &Style) -> Vec<String> {
    let model = peers.iter().rev().find(|peer| settable(peer).next().is_some());
    let Some(model) = model else {
        return vec![style.property("passes", &(wanted == Flag::Done).to_string())];
    };
    let written = |property: &ObjectProp| {
        style.property(
            property.name.as_str(),
            &spell(property, expressible(property, wanted), peers),
        )
    };
    settable(model).map(written).collect()
}

/// The flag properties that may be overwritten. Other text under a flag's key, such as a date, is
/// left alone.
fn settable<'v>(object: &'v Object<'v>) -> impl Iterator<Item = &'v ObjectProp<'v>> {
    let has_known_flag = story::flags(object).any(|property| as_flag(&property.value).is_some());
    story::flags(object).filter(move |property| match Field::of(property.name.as_str()) {
        _ if as_flag(&property.value).is_some() => true,
        Field::Passes => true,
        Field::Status => !has_known_flag,
        _ => false,
    })
}

/// The flag closest to `wanted` that the property can express. Only a status string can say more
/// than done or open.
fn expressible(property: &ObjectProp, wanted: Flag) -> Flag {
    let is_status = Field::of(property.name.as_str()) == Field::Status
        && property.value.as_string_lit().is_some();
    if is_status || wanted == Flag::Done { wanted } else { Flag::Open }
}

/// Formats `wanted` as JSON. It uses the same word as another story if possible, and otherwise the
/// counterpart of the current word.
fn spell(property: &ObjectProp, wanted: Flag, peers: &[&Object]) -> String {
    let is_done = wanted == Flag::Done;
    let present = match &property.value {
        Value::StringLit(word) => word.value.trim(),
        Value::NumberLit(_) => return u8::from(is_done).to_string(),
        _ => return is_done.to_string(),
    };
    let key = property.name.as_str();
    let used = || peers.iter().filter_map(|peer| Some(&peer.get(key)?.value));
    let is_underway =
        |word: &str| words(word).any(|word| is_among(word, "progress doing wip failed"));
    let known = used()
        .filter(|value| as_flag(value) == Some(wanted))
        .filter_map(|value| value.as_string_lit());
    if let Some(word) = known.map(|word| word.value.as_ref()).find(|word| !is_underway(word)) {
        return serde_json::Value::from(word).to_string();
    }
    let mut words = [present].into_iter().chain(used().filter_map(story::text));
    let pair = words.find_map(|word| {
        PAIRS
            .iter()
            .find(|(open, done)| word.eq_ignore_ascii_case(open) || word.eq_ignore_ascii_case(done))
    });
    let word = match (wanted, pair) {
        (Flag::Blocked, _) => "blocked",
        (Flag::Cancelled, _) => "cancelled",
        (_, None) if Field::of(key) == Field::Passes => return is_done.to_string(),
        (Flag::Done, _) => pair.map_or("done", |pair| pair.1),
        (Flag::Open, Some(("incomplete", _))) if !present.eq_ignore_ascii_case("incomplete") => {
            "pending"
        }
        (Flag::Open, _) => pair.map_or("pending", |pair| pair.0),
    };
    let capitals = match present.starts_with(char::is_uppercase) {
        true if present.contains(char::is_lowercase) => 1,
        true => word.len(),
        false => 0,
    };
    format!("\"{}{}\"", word[..capitals].to_ascii_uppercase(), &word[capitals..])
}
