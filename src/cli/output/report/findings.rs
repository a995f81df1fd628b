//! Groups the findings under headings, for the terminal and for Markdown.

use crate::history::audit::{Audit, AuditFinding};
use crate::parse::config::{Kind, Level};

/// This many findings of one kind are enough to show the pattern.
const SHOWN_PER_KIND: usize = 3;
/// Every unresolved error needs fixing, so more of those are listed.
const UNRESOLVED_PER_KIND: usize = 10;

/// How much the terminal and Markdown reports list.
#[derive(Clone, Copy)]
pub struct Detail {
    pub notes: bool,
    pub all: bool,
}

/// The findings under one heading.
pub struct Section<'a> {
    pub title: &'static str,
    pub severity: Level,
    pub groups: Vec<Group<'a>>,
}

/// A section's findings of one kind.
pub struct Group<'a> {
    pub kind: Kind,
    pub shown: Vec<&'a AuditFinding>,
    pub left_out: usize,
}

pub fn sections(audit: &Audit, detail: Detail) -> Vec<Section<'_>> {
    let mut sections: Vec<Section> = Vec::new();
    for audited in audit.ranked() {
        let (kind, severity) = (audited.finding.kind, audited.finding.severity);
        let (title, most) = match severity {
            Level::Error if audited.resolution.is_resolved() => ("Resolved errors", SHOWN_PER_KIND),
            Level::Error => ("Unresolved errors", UNRESOLVED_PER_KIND),
            Level::Warning => ("Warnings", SHOWN_PER_KIND),
            _ if detail.notes => ("Notes", SHOWN_PER_KIND),
            _ => break,
        };
        let section = find_or_push(
            &mut sections,
            |section| section.title == title,
            Section { title, severity, groups: Vec::new() },
        );
        let group = find_or_push(
            &mut section.groups,
            |group| group.kind == kind,
            Group { kind, shown: Vec::new(), left_out: 0 },
        );
        if detail.all || group.shown.len() < most {
            group.shown.push(audited);
        } else {
            group.left_out += 1;
        }
    }
    sections
}

fn find_or_push<T>(items: &mut Vec<T>, is_wanted: impl Fn(&T) -> bool, new: T) -> &mut T {
    match items.iter().position(is_wanted) {
        Some(index) => &mut items[index],
        None => items.push_mut(new),
    }
}
