//! The parts of the page that only a review has.

use super::rows::{self, List, Tags};
use crate::cli::output::report::cards::{self, Card, Opening};
use crate::cli::output::report::words::sentence;
use crate::history::audit::Excerpt;
use crate::ops::report::Report;
use crate::util::text;

/// The most lines in one list on a card.
const MOST_LINES: usize = 40;
/// With more stories than this, their cards begin folded.
const UNFOLDED: usize = 8;

pub struct ReviewParts {
    pub opening: Opening,
    pub concerns: List<CardRow>,
    pub stories: List<CardRow>,
}

pub struct CardRow {
    pub tags: Tags,
    pub card: Card,
    pub is_open: bool,
    /// Empty if it is not known.
    pub cost: String,
}

impl ReviewParts {
    pub fn new(report: &Report) -> Self {
        let concern = |card: Card| {
            let is_finding = matches!(&*card.label, "error" | "warning");
            let tags = rows::tags([("story", !is_finding), ("finding", is_finding)]);
            CardRow { tags, card, is_open: true, cost: String::new() }
        };
        let concerns = cards::concerns(report, usize::MAX).cards.into_iter().map(concern);
        let stories = cards::stories(report, MOST_LINES).into_iter().zip(&report.stories);
        let stories = stories.map(|(card, story)| {
            let own = &story.details.report;
            let cost = story.spent.as_ref().and_then(|spent| spent.usage.cost);
            CardRow {
                tags: rows::story_tags(own),
                card,
                is_open: story.is_begun() && report.stories.len() <= UNFOLDED,
                cost: cost.map(|cost| format!("${cost:.2}")).unwrap_or_default(),
            }
        });
        let opening = cards::opening(report);
        let filters = [("", "All"), ("story", "Stories"), ("finding", "Findings")];
        Self {
            concerns: rows::list(concerns.collect(), |row| &row.tags, &filters),
            stories: rows::list(stories.collect(), |row| &row.tags, rows::STORY_FILTERS),
            opening: Opening {
                meaning: sentence(&opening.meaning),
                proofs: keep_counts_whole(&sentence(&opening.proofs)),
                spent: sentence(&opening.spent),
                ..opening
            },
        }
    }
}

/// Keeps a line from breaking between a number and its word.
fn keep_counts_whole(tally: &str) -> String {
    let word = |word: &str| match word.trim_end().parse::<usize>() {
        Ok(_) => word.replace(' ', "\u{a0}"),
        Err(_) => word.to_owned(),
    };
    tally.split_inclusive(' ').map(word).collect()
}

/// Each line of an excerpt, with its CSS class.
pub fn diff_lines(excerpt: &Excerpt) -> Vec<(&'static str, String)> {
    let class = |line: &str| match line.chars().next() {
        Some('+') => "good",
        Some('-') => "error",
        _ => "",
    };
    excerpt.lines.iter().map(|line| (class(line), text::inert(line).into())).collect()
}
