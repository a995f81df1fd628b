//! `audit`, in each of its forms.

mod json;
mod terminal;
mod words;

pub use json::Fields;
pub use terminal::page;

use crate::audit::{Audit, Case};
use crate::config::{Kind, Level};

/// So many findings of one kind show the pattern. Errors that hold are never left out.
const SHOWN_OF_A_KIND: usize = 3;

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
    shown: Vec<&'a Case>,
    left_out: usize,
}

fn sections(audit: &Audit, detail: Detail) -> Vec<Section<'_>> {
    let mut sections: Vec<Section> = Vec::new();
    for case in audit.ranked() {
        let (kind, severity) = (case.finding.kind, case.finding.severity);
        let (title, is_whole) = match severity {
            Level::Error if case.is_over() => ("Errors that no longer hold", detail.all),
            Level::Error => ("Errors that hold", true),
            Level::Warning => ("Warnings", detail.all),
            _ if detail.notes => ("Notes", detail.all),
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
        if is_whole || group.shown.len() < SHOWN_OF_A_KIND {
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
