//! Plans in JSON Lines, with one story per line.

use std::cell::LazyCell;

use jsonc_parser::ast::{Object, Value};

use super::format::{Fault, Format, ParsedPlan, Splice};
use super::json::adding::Writer;
use super::json::story::Entry;
use super::json::style::Style;
use super::json::{flagging, lists, story, syntax};
use super::{Edit, Syntax};
use crate::util::lines;

pub(super) struct JsonLines;

/// One story's line. Offsets in `object` count from `start`.
pub(super) struct Record<'t> {
    pub start: usize,
    line: &'t str,
    pub object: Object<'t>,
}

impl Record<'_> {
    /// Turns splices of this line into splices of the file.
    fn in_file(&self, splices: Vec<Splice>) -> Vec<Splice> {
        let moved = |Splice { span, with }| {
            Splice::new(self.start + span.start..self.start + span.end, with)
        };
        splices.into_iter().map(moved).collect()
    }
}

impl JsonLines {
    /// Whether `text` starts with a story on a line of its own. This detects JSON Lines in a file
    /// with another extension.
    pub fn recognises(text: &str) -> bool {
        let mut lines = lines::split(text)
            .map(|(_, line)| line.trim())
            .filter(|line| !line.is_empty() && !line.starts_with("//"));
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
    fn read(&self, text: &str) -> Result<ParsedPlan, Fault> {
        let items = records(text).map(|record| {
            let Record { start, object, .. } = record?;
            let item = story::read(&Entry::unkeyed(&object));
            let mut item = item.map_err(|fault| offset_by(fault, start))?;
            item.span = start + item.span.start..start + item.span.end;
            Ok(item)
        });
        Ok(ParsedPlan::new(items.collect::<Result<_, _>>()?, Syntax::Json))
    }

    fn edit(&self, text: &str, edit: &Edit) -> Result<Vec<Splice>, Fault> {
        let records = records(text).collect::<Result<Vec<_>, _>>()?;
        let peers: Vec<_> = records.iter().map(|record| &record.object).collect();
        if let Some((index, flag, reason)) = edit.flag_change() {
            let record @ Record { line, object, .. } = &records[index];
            return Ok(record.in_file(flagging::set(object, &peers, line, flag, reason)));
        } else if let Edit::Waive(index, reason) = edit {
            let record @ Record { line, object, .. } = &records[*index];
            return Ok(record.in_file(flagging::set_waiver(object, line, reason.as_deref())));
        }
        let Edit::Add(stories) = edit else { return Ok(Vec::new()) };
        let (last, newline) = (records.last(), lines::newline(text));
        let style = last.map_or_else(|| Style::inline(text), |it| Style::of(&it.object, it.line));
        let mut writer = Writer::new(&peers, &style);
        let objects: Vec<_> = stories.iter().map(|story| writer.object(story, true)).collect();
        let lines = objects.join(newline);
        Ok(vec![match last {
            Some(last) => Splice::insert(last.start + last.line.len(), format!("{newline}{lines}")),
            None => Splice::insert(0, lines + newline),
        }])
    }

    fn blank(&self) -> &'static str {
        ""
    }
}

pub(super) fn records(text: &str) -> impl Iterator<Item = Result<Record<'_>, Fault>> {
    let has_flag = |object: &Object| story::flags(object).next().is_some();
    // With no flag that we know, the file is in some other format, and would be misread.
    let is_plan = LazyCell::new(move || {
        let mut values = lines::split(text).filter_map(|(_, line)| syntax::value(line).ok()?);
        values.any(|value| value.as_object().is_some_and(has_flag))
    });
    lines::split(text).filter_map(move |(start, line)| {
        Some(match syntax::value(line).transpose()? {
            Ok(Value::Object(object)) if lists::is_titled(&object) => {
                Ok(Record { start, line, object })
            }
            // Some loops begin the file with a record about the plan as a whole.
            Ok(Value::Object(object)) if !has_flag(&object) && *is_plan => return None,
            Ok(_) => Err(Fault::at(
                start,
                "this line is not a story: an object with an id, title or description",
            )),
            Err(fault) => Err(offset_by(fault, start)),
        })
    })
}

/// Converts an error's offset within a line into an offset within the file.
pub(super) fn offset_by(fault: Fault, by: usize) -> Fault {
    Fault::at(fault.offset.unwrap_or(0) + by, fault.cause)
}
