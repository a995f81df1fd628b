//! Plans in JSON Lines: one story a line.

use jsonc_parser::ast::{Object, Value};

use super::format::{Fault, Format, Reading};
use super::json::lists::{self, Entry};
use super::json::{story, syntax};
use super::{Syntax, encoding};

pub(super) struct JsonLines;

/// One story's line. Offsets in `object` count from `start`.
struct Record<'t> {
    start: usize,
    object: Object<'t>,
}

impl JsonLines {
    /// Whether a file that is not named as JSON Lines starts with a story on a line of its own.
    pub fn recognises(text: &str) -> bool {
        let mut lines =
            encoding::lines(text).map(|(_, line)| line.trim()).filter(|line| !line.is_empty());
        let is_whole = |line: &&str| line.starts_with('{') && line.ends_with('}');
        let (Some(first), second) = (lines.next().filter(is_whole), lines.next()) else {
            return false;
        };
        let Ok(Some(value)) = syntax::value(first) else {
            return false;
        };
        let is_story = |object| match second {
            Some(line) => line.starts_with('{') && lists::is_titled(object),
            None => lists::is_titled(object) && story::flags(object).next().is_some(),
        };
        value.as_object().is_some_and(is_story) && lists::find(&value).is_err()
    }
}

impl Format for JsonLines {
    fn read(&self, text: &str) -> Result<Reading, Fault> {
        let items = records(text).map(|record| {
            let Record { start, object } = record?;
            let item = story::read(&Entry { object: &object, key: None });
            let mut item = item.map_err(|fault| moved(fault, start))?;
            item.offset += start;
            Ok(item)
        });
        Ok(Reading { items: items.collect::<Result<_, _>>()?, branch: None, syntax: Syntax::Json })
    }
}

fn records(text: &str) -> impl Iterator<Item = Result<Record<'_>, Fault>> {
    encoding::lines(text).filter_map(|(start, line)| {
        Some(match syntax::value(line).transpose()? {
            Ok(Value::Object(object)) if lists::is_titled(&object) => Ok(Record { start, object }),
            Ok(_) => Err(Fault::at(
                start,
                "this line is not a story: an object with an id, title or description",
            )),
            Err(fault) => Err(moved(fault, start)),
        })
    })
}

fn moved(fault: Fault, by: usize) -> Fault {
    Fault::at(fault.offset.unwrap_or(0) + by, fault.cause)
}
