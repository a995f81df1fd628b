//! Issues in CSV, as exported by Linear or saved by a spreadsheet.

use csv::{ReaderBuilder, StringRecord, Trim};

use crate::parse::plan::format::Fault;
use crate::parse::plan::vocabulary::Field;
use crate::parse::plan::{Flag, NewStory, vocabulary};
use crate::util::lines;

/// How many lines to search for the header, which may come after a title and blank rows.
const HEADER_LINES: usize = 20;

#[derive(Clone, Copy)]
pub struct Header {
    start: usize,
    delimiter: u8,
}

/// Finds the header: the first row whose cells are all short and include two known field names.
pub fn header(text: &str) -> Option<Header> {
    let mut above_list =
        lines::split(text).take(HEADER_LINES).take_while(|(_, line)| !line.starts_with(['-', '*']));
    above_list.find_map(|(start, line)| {
        let is_header = |&delimiter: &u8| {
            let fields = line
                .split(char::from(delimiter))
                .map(|cell| Field::of(cell.trim().trim_matches('"')));
            let known = fields.filter(|&field| field != Field::Other);
            known.count() > 1
                && line.split(char::from(delimiter)).all(|cell| cell.split_whitespace().count() < 6)
        };
        b",;\t".iter().copied().find(is_header).map(|delimiter| Header { start, delimiter })
    })
}

pub fn read(text: &str, Header { start, delimiter }: Header) -> Result<Vec<NewStory>, Fault> {
    let mut builder = ReaderBuilder::new();
    builder.delimiter(delimiter).flexible(true).trim(Trim::All);
    let mut reader = builder.from_reader(&text.as_bytes()[start..]);
    let broken = |error: csv::Error| Fault::new(format!("broken CSV: {error}"));
    let header = reader.headers().map_err(broken)?.clone();
    let columns: Vec<Field> = header.iter().map(Field::of).collect();
    if !columns.iter().any(|field| matches!(field, Field::Title(_))) {
        return Err(Fault::at(start, "the header has no Title column"));
    }
    let mut stories = Vec::new();
    for row in reader.records() {
        let row = row.map_err(broken)?;
        if row.iter().all(str::is_empty) || row == header {
            continue;
        }
        let offset = start + row.position().map_or(0, |position| position.byte() as usize);
        // After CRLF, the reader's position is still on the line above.
        let offset = offset + usize::from(text.as_bytes().get(offset) == Some(&b'\n'));
        if row.iter().skip(columns.len()).any(|cell| !cell.is_empty()) {
            return Err(Fault::at(
                offset,
                "this row has more cells than the header; a quote may be missing",
            ));
        }
        stories
            .push(story(&row, &columns).ok_or_else(|| Fault::at(offset, "this row has no title"))?);
    }
    Ok(stories)
}

fn story(row: &StringRecord, columns: &[Field]) -> Option<NewStory> {
    let cell = |wanted: Field| {
        let mut cells = columns.iter().zip(row);
        cells.find(|&(&field, cell)| field == wanted && !cell.is_empty()).map(|(_, cell)| cell)
    };
    let ranked = |field: fn(u8) -> Field| (0..3).find_map(|rank| cell(field(rank)));
    let id = ranked(Field::Id).map(str::to_owned);
    let flag = [Field::Status, Field::Stage, Field::Done]
        .into_iter()
        .find_map(|field| vocabulary::flag(cell(field)?));
    // Teams invent their own state names, so fall back on Linear's columns for the date on which an
    // issue was cancelled or completed.
    let flag = flag
        .or(cell(Field::Cancelled).map(|_| Flag::Cancelled))
        .or(cell(Field::Done).map(|_| Flag::Done));
    Some(NewStory {
        source: id.clone().filter(|id| id.contains('-')),
        id,
        title: ranked(Field::Title)?.to_owned(),
        description: ranked(Field::Description).unwrap_or_default().replace("\r\n", "\n"),
        criteria: cell(Field::Criteria).unwrap_or_default().lines().map(str::to_owned).collect(),
        priority: cell(Field::Priority).and_then(vocabulary::priority),
        depends_on: vocabulary::ids(cell(Field::DependsOn).unwrap_or_default()).collect(),
        done: flag == Some(Flag::Done),
        cancelled: flag == Some(Flag::Cancelled),
        blocked: (flag == Some(Flag::Blocked)).then(|| "blocked in the tracker".into()),
        check: None,
    })
}
