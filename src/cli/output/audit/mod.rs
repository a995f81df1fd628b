//! `audit`, in each of its forms.

mod html;
mod json;
mod markdown;
mod terminal;
mod words;

pub use html::html;
pub use json::Fields;
pub use markdown::markdown;
pub use terminal::page;

use crate::history::audit::{Audit, AuditFinding};
use crate::parse::config::{Kind, Level};

/// So many findings of one kind show the pattern.
const SHOWN_OF_A_KIND: usize = 3;
/// Each error that holds needs mending, so more of those are listed.
const HOLDING_OF_A_KIND: usize = 10;

/// How much a report that is read from top to bottom lists.
#[derive(Clone, Copy)]
pub struct Detail {
    pub notes: bool,
    pub all: bool,
}

/// The findings under one heading.
struct Section<'a> {
    title: &'static str,
    severity: Level,
    groups: Vec<Group<'a>>,
}

/// A section's findings of one kind.
struct Group<'a> {
    kind: Kind,
    shown: Vec<&'a AuditFinding>,
    left_out: usize,
}

fn sections(audit: &Audit, detail: Detail) -> Vec<Section<'_>> {
    let mut sections: Vec<Section> = Vec::new();
    for case in audit.ranked() {
        let (kind, severity) = (case.finding.kind, case.finding.severity);
        let (title, most) = match severity {
            Level::Error if case.fate.is_over() => ("Errors that no longer hold", SHOWN_OF_A_KIND),
            Level::Error => ("Errors that hold", HOLDING_OF_A_KIND),
            Level::Warning => ("Warnings", SHOWN_OF_A_KIND),
            _ if detail.notes => ("Notes", SHOWN_OF_A_KIND),
            _ => break,
        };
        let section = found_or_added(
            &mut sections,
            |section| section.title == title,
            Section { title, severity, groups: Vec::new() },
        );
        let group = found_or_added(
            &mut section.groups,
            |group| group.kind == kind,
            Group { kind, shown: Vec::new(), left_out: 0 },
        );
        if detail.all || group.shown.len() < most {
            group.shown.push(case);
        } else {
            group.left_out += 1;
        }
    }
    sections
}

fn found_or_added<T>(items: &mut Vec<T>, is_wanted: impl Fn(&T) -> bool, new: T) -> &mut T {
    match items.iter().position(is_wanted) {
        Some(index) => &mut items[index],
        None => items.push_mut(new),
    }
}
