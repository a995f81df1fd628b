//! GSD: a roadmap lists phases, and under each its plans, as in `- [ ] 05-01: Title`. The plans are
//! the stories. A phase is a story only until it has plans.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Tool;
use crate::parse::plan::format::Item;
use crate::parse::plan::markdown::line::{self, Kind, Line};
use crate::parse::plan::markdown::{Document, Markdown, title};
use crate::parse::plan::vocabulary::Field;

/// Ideas are parked in the phases from this one on.
const BACKLOG: f64 = 999.0;

pub(super) const TOOL: Tool = Tool {
    name: "GSD",
    places: &[".planning/ROADMAP.md"],
    records: &[".planning/"],
    is_per_feature: false,
    first_id: Some("01-01"),
    format: |_, _| {
        let join_id = |id: &str, title: &str| match id.contains('-') {
            true => format!("{id}: {title}"),
            false => format!("**Phase {id}: {title}**"),
        };
        Box::new(Markdown {
            scan,
            split_id,
            join_id: Some(join_id),
            section: Some(section),
            finish,
            ..Markdown::PLAIN
        })
    },
    ..Tool::USUAL
};

fn split_id(text: &str) -> Option<(&str, &str)> {
    let phase = || {
        let (id, title) = title::numbered_after(text, "phase")?;
        Some((id, title.split("**").find(|it| !it.trim().is_empty()).unwrap_or(title).trim()))
    };
    plan(text).or_else(phase)
}

/// Splits `05-01: Title` or `05-01-PLAN.md — Title`.
fn plan(text: &str) -> Option<(&str, &str)> {
    let from = text.trim_start_matches(['*', '`', '[']);
    let (phase, rest) = from.split_once('-')?;
    let digits = rest.len() - rest.trim_start_matches(|c: char| c.is_ascii_digit()).len();
    let title =
        title::after_id(rest[digits..].trim_start_matches("-PLAN").trim_start_matches(".md"))?;
    let is_phase = title::numbered(phase) == Some((phase, ""));
    (is_phase && digits > 0).then(|| (&from[..phase.len() + 1 + digits], title))
}

/// The phase of a plan's or a phase's id, without leading zeros.
fn phase_of(id: &str) -> &str {
    id.split('-').next().unwrap_or(id).trim_start_matches('0')
}

fn phase<'t>(line: &Line<'t>) -> Option<&'t str> {
    title::numbered_after(line.text, "phase").map(|(id, _)| phase_of(id))
}

/// Leaves one line for each phase that has no plans: its box, or else its heading.
fn scan(text: &str) -> Vec<Line<'_>> {
    let mut lines = line::scan(text);
    let boxes = lines.iter().filter(|line| line.checkbox.is_some());
    let mut covered: FxHashSet<_> =
        boxes.filter_map(|line| plan(line.text)).map(|it| phase_of(it.0)).collect();
    let (mut listed, mut is_under_plans) = (FxHashSet::default(), false);
    for line in &mut lines {
        let has_plans = phase(line).is_some_and(|it| covered.contains(it));
        if line.checkbox.is_some() {
            listed.extend(phase(line));
            // A phase without plans is a story itself, so its "TBD" would count it twice.
            if has_plans || (line.text.starts_with("TBD") && !is_under_plans) {
                line.dismiss();
            }
        } else if line.hashes().is_some() {
            is_under_plans = has_plans;
        }
    }
    covered.extend(listed);
    for line in lines.iter_mut().filter(|line| line.hashes().is_some() && line.checkbox.is_none()) {
        line.is_no_task |= phase(line).is_some_and(|it| !covered.insert(it));
    }
    lines
}

fn section(lines: &[Line], head: usize) -> Option<Range<usize>> {
    phase(&lines[head]).filter(|_| !lines[head].is_no_task)?;
    let below = &lines[head + 1..];
    let length = below.iter().position(|line| matches!(line.kind, Kind::Heading(_)));
    Some(head + 1..head + 1 + length.unwrap_or(below.len()))
}

fn finish(document: &Document, items: &mut [Item]) {
    let (mut needs, mut current) = (FxHashMap::default(), None);
    for line in document.lines {
        match (line.kind, title::labelled(line.text)) {
            (Kind::Heading(_), _) => current = phase(line),
            (Kind::Prose, Some((Field::DependsOn, list))) => {
                needs.extend(current.map(|it| (it, phases_in(list))))
            }
            _ => {}
        }
    }
    let number = |id: &str| id.split('-').next()?.parse::<f64>().ok();
    let all: Vec<_> =
        items.iter().filter_map(|it| Some((number(&it.story.id)?, it.story.id.clone()))).collect();
    for Item { story, .. } in items {
        let Some(own) = number(&story.id) else { continue };
        let ranges = needs.get(phase_of(&story.id)).map_or(&[][..], Vec::as_slice);
        let is_needed = |phase: f64| {
            phase < own && ranges.iter().any(|&(from, to)| (from..=to).contains(&phase))
        };
        story.depends_on.extend(all.iter().filter(|it| is_needed(it.0)).map(|it| it.1.clone()));
        story.optional |= own >= BACKLOG;
        story.order.tiebreak = own;
        story.aliases.extend((!story.id.contains('-')).then(|| format!("phase {}", story.id)));
    }
}

/// The ranges in a text such as `Phase 1 (the store), Phases 3–4`.
fn phases_in(list: &str) -> Vec<(f64, f64)> {
    let outside: String = list.split(['(', ')']).step_by(2).collect();
    let joined = outside.replace(" to ", "-").replace(" through ", "-").replace(['–', '—'], "-");
    let joined = joined.replace("Phase ", "").replace(" - ", "-");
    let range = |word: &str| {
        let (from, to) = word.split_once('-').unwrap_or((word, word));
        Some((from.trim_end_matches('.').parse().ok()?, to.trim_end_matches('.').parse().ok()?))
    };
    joined.split([' ', ',', ';', '&', '+']).filter_map(range).collect()
}
