//! Reads one JSON object as a story.

use jsonc_parser::ast::{Object, ObjectProp, Value};
use jsonc_parser::common::Ranged;

use crate::parse::plan::format::{Fault, Item};
use crate::parse::plan::vocabulary::Field;
use crate::parse::plan::{Flag, Story, format, vocabulary};

/// An object in a list of stories.
#[derive(Clone, Copy)]
pub struct Entry<'v> {
    pub object: &'v Object<'v>,
    /// The story's key, if the list is a map.
    pub key: Option<&'v str>,
    /// The offset at which the story starts, including its key.
    pub start: usize,
}

impl<'v> Entry<'v> {
    pub fn unkeyed(object: &'v Object<'v>) -> Self {
        Self { object, key: None, start: object.start() }
    }
}

/// The best-ranked text among keys that mean the same.
#[derive(Default)]
struct Best<'v>(Option<(u8, &'v str)>);

impl<'v> Best<'v> {
    fn offer(&mut self, rank: u8, value: &'v Value<'v>) {
        if let Some(text) = text(value)
            && self.0.is_none_or(|(best, _)| rank < best)
        {
            self.0 = Some((rank, text));
        }
    }

    fn text(&self) -> Option<&'v str> {
        self.0.map(|(_, text)| text)
    }
}

pub fn read(entry: &Entry) -> Result<Item, Fault> {
    let mut story = Story::default();
    let (mut id, mut title, mut description) = (Best::default(), Best::default(), Best::default());
    let (mut blocked, mut cancelled) = (false, false);
    for property in &entry.object.properties {
        let value = &property.value;
        match Field::of(property.name.as_str()) {
            Field::Id(rank) => id.offer(rank, value),
            Field::Title(rank) => title.offer(rank, value),
            Field::Description(rank) => description.offer(rank, value),
            Field::Criteria => story.criteria.extend(each(value).iter().filter_map(criterion)),
            Field::Check => add_check(&mut story.check, value)?,
            Field::Priority => story.priority = text(value).and_then(vocabulary::priority),
            Field::DependsOn => {
                let lists = each(value).iter().filter_map(dependency);
                story.depends_on.extend(lists.flat_map(vocabulary::ids));
            }
            Field::Blocked if blocks(value) => {
                blocked = true;
                if let Some(reason) = text(value).filter(|_| as_flag(value).is_none()) {
                    story.blocked = Some(reason.to_owned());
                }
            }
            Field::BlockedReason if story.blocked.is_none() => {
                story.blocked = text(value).map(str::to_owned);
            }
            Field::Unproven => {
                story.unproven = text(value).filter(|it| vocabulary::is_reason(it)).map(Into::into);
            }
            Field::Cancelled => cancelled |= as_flag(value) == Some(Flag::Done),
            Field::Source => story.source = text(value).map(str::to_owned),
            Field::Optional => story.optional = as_flag(value) == Some(Flag::Done),
            _ => {}
        }
    }

    let mut seen = [false; 4];
    for flag in flags(entry.object).filter_map(|property| as_flag(&property.value)) {
        seen[flag as usize] = true;
    }
    let says = |flag| seen[flag as usize];
    let flags_disagree = says(Flag::Done) && (says(Flag::Open) || says(Flag::Blocked));
    story.flag = if says(Flag::Done) && !flags_disagree {
        Flag::Done
    } else if cancelled || says(Flag::Cancelled) {
        Flag::Cancelled
    } else if blocked || says(Flag::Blocked) {
        Flag::Blocked
    } else {
        Flag::Open
    };
    story.blocked.take_if(|_| story.flag != Flag::Blocked);

    let id = id.text().or(entry.key).unwrap_or_default();
    story.id = id.to_owned();
    story.title = title.text().or(description.text()).unwrap_or(id).to_owned();
    story.description = title.text().and(description.text()).unwrap_or_default().to_owned();
    Ok(Item {
        story,
        span: entry.start..entry.object.end(),
        // Implemented but not yet tested is no contradiction.
        flags_disagree: flags_disagree
            && flags(entry.object).any(|p| Field::of(p.name.as_str()) != Field::Stage),
    })
}

/// The properties that say whether the story is done.
pub fn flags<'v>(object: &'v Object<'v>) -> impl Iterator<Item = &'v ObjectProp<'v>> {
    let field = |property: &ObjectProp| Field::of(property.name.as_str());
    let has_own = object.properties.iter().rev().any(|property| match field(property) {
        Field::Passes => true,
        Field::Done | Field::Status => as_flag(&property.value).is_some(),
        _ => false,
    });
    object.properties.iter().filter(move |property| match field(property) {
        Field::Stage => !has_own,
        other => other.is_flag(),
    })
}

/// The flag that a JSON value stands for, if it is a boolean or a known word.
pub fn as_flag(value: &Value) -> Option<Flag> {
    match value {
        Value::BooleanLit(flag) if flag.value => Some(Flag::Done),
        Value::BooleanLit(_) => Some(Flag::Open),
        _ => vocabulary::flag(text(value)?),
    }
}

/// Whether the value of a `blocked` key blocks the story, by being true or giving a reason.
pub fn blocks(value: &Value) -> bool {
    match value {
        Value::BooleanLit(flag) => flag.value,
        _ => text(value).is_some_and(vocabulary::blocks),
    }
}

/// The text of a string or a number, unless it is blank.
pub fn text<'v>(value: &'v Value) -> Option<&'v str> {
    let text = match value {
        Value::StringLit(string) => string.value.trim(),
        // A spreadsheet writes the id 1 as 1.0.
        Value::NumberLit(number) => number.value.strip_suffix(".0").unwrap_or(number.value),
        _ => return None,
    };
    (!text.is_empty()).then_some(text)
}

fn each<'v>(value: &'v Value<'v>) -> &'v [Value<'v>] {
    value.as_array().map_or(std::slice::from_ref(value), |array| &array.elements)
}

/// A criterion's text without its flag, so that ticking a criterion does not count as changing it.
fn criterion(value: &Value) -> Option<String> {
    let Value::Object(object) = value else {
        return text(value).map(str::to_owned);
    };
    let worded = object.properties.iter().find_map(|property| {
        let field = Field::of(property.name.as_str());
        text(&property.value).filter(|_| !field.is_flag() && !matches!(field, Field::Id(_)))
    });
    worded.map(str::to_owned)
}

fn dependency<'v>(value: &'v Value<'v>) -> Option<&'v str> {
    let Value::Object(link) = value else {
        return text(value);
    };
    // Beads also lists parents and related issues here.
    let field = |name| link.get(name).and_then(|property| text(&property.value));
    let blocks = field("type").is_none_or(|kind| kind == "blocks");
    field("depends_on_id").or(field("id")).filter(|_| blocks)
}

/// Every command given must pass, so that a second `check` cannot hide the first.
fn add_check(check: &mut Option<String>, value: &Value) -> Result<(), Fault> {
    for command in each(value) {
        match command {
            Value::StringLit(_) | Value::NullKeyword(_) => {
                if let Some(command) = text(command) {
                    format::require(check, command);
                }
            }
            _ => return Err(Fault::at(command.start(), "a `check` must be a command in a string")),
        }
    }
    Ok(())
}
