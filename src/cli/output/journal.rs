//! The output of `journal`.

use serde::Serialize;

use super::units::moment;
use super::{Page, Tone, change};
use crate::git::{self, Change};
use crate::ops::journal;
use crate::ops::journal::{Event, Record};
use crate::util::text;

#[derive(Serialize)]
pub struct Fields<'a> {
    records: Vec<RecordFields<'a>>,
}

#[derive(Serialize)]
struct RecordFields<'a> {
    number: u64,
    event: Event,
    time: i64,
    head: Option<&'a str>,
    /// The commit in the journal whose tree has the record's files.
    commit: String,
    summary: &'a str,
    detail: &'a str,
    #[serde(flatten)]
    usage: journal::Usage,
}

impl<'a> Fields<'a> {
    pub fn new(records: &'a [journal::StoredRecord]) -> Self {
        let fields = |stored: &'a journal::StoredRecord| {
            let Record { number, event, time, head, summary, detail, .. } = &stored.record;
            RecordFields {
                number: *number,
                event: *event,
                time: *time,
                head: head.as_deref(),
                commit: stored.commit.to_string(),
                summary,
                detail,
                usage: stored.record.usage,
            }
        };
        Self { records: records.iter().map(fields).collect() }
    }
}

pub fn list(page: &mut Page, records: &[journal::StoredRecord]) {
    if records.is_empty() {
        page.line("The journal of this worktree is empty.");
        return;
    }
    records.iter().for_each(|found| heading(page, &found.record));
    page.hint("to look at one: ralph-git journal show NUMBER");
}

pub fn show(page: &mut Page, found: &journal::StoredRecord, changes: &[Change]) {
    heading(page, &found.record);
    if !found.record.detail.is_empty() {
        page.line("").line(&found.record.detail).line("");
    }
    change::bullets(page, changes.iter().map(|change| &change.path));
    if !changes.is_empty() {
        if let Some(head) = &found.record.head {
            page.hint(&format!(
                "to read the change: git diff {:.10} {}",
                text::shell_word(head),
                git::short(found.commit)
            ));
        }
        page.hint(&format!(
            "to restore these files: ralph-git journal restore {}",
            found.record.number
        ));
    }
}

fn heading(page: &mut Page, record: &Record) {
    page.toned(Tone::Strong, &format!("{:>4}", record.number))
        .toned(Tone::Faint, &format!("  {}  ", moment(record.time)));
    page.line(&format!("{:<9}  {}", record.event.to_string(), text::line(&record.summary, 120)));
}
