//! The review as text for a terminal.

use crate::cli::output::report::cards::{self, Card, Fact, Line, Opening, spaced};
use crate::cli::output::report::words;
use crate::cli::output::{Page, Tone};
use crate::ops::report::Report;
use crate::util::text;

/// Without `--all`, this many concerns of one kind are shown, and this many lines of a list.
const SHOWN: usize = 8;
/// The other stories get one line each, so that the top stays within reach.
const FULL_CARDS: usize = 25;
/// Where a fact's text begins.
const MARGIN: &str = "             ";

pub fn review(report: &Report, all: bool) -> Page {
    let (mut page, most) = (Page::default(), if all { usize::MAX } else { SHOWN });
    let Opening { tone, label, ending, meaning, proofs, spent, is_local } = cards::opening(report);
    page.toned(Tone::Strong, &format!("{label:<11}")).toned(tone, &ending);
    end_line(page.text(&format!(": {meaning}")), is_local);
    page.field("Proof", &proofs);
    end_line(page.toned(Tone::Strong, "Spent      ").text(&spent), is_local);
    for caveat in words::caveats(report.audit) {
        page.toned(Tone::Warning, "Caveat     ").line(&caveat);
    }
    if let Some(branch) = report.other_branch.as_deref().map(text::shell_word) {
        page.hint(&format!("the last run was on another branch: ralph-git review --rev {branch}"));
    }

    let concerns = cards::concerns(report, most);
    match concerns.total {
        0 => page.line("").toned(Tone::Good, "No story or finding needs a person.").line(""),
        total => page.line("").toned(Tone::Strong, &format!("Needs a person: {total}")).line(""),
    };
    concerns.cards.iter().for_each(|it| card(page.line(""), it));
    for (kind, names) in &concerns.left_out {
        let (count, names) = (names.len(), text::list(names, 12));
        page.line("").line(&format!("{kind}: {count} more ({names}); to see them, add --all"));
    }

    stories(&mut page, report, &cards::stories(report, most), all);
    page.line("");
    if is_local {
        page.toned(Tone::Faint, cards::LOCAL).line("");
    }
    for hint in words::further_reading(report) {
        page.hint(&hint);
    }
    page
}

/// The stories that were worked on last get the full cards. One that was never begun gets none.
fn stories(page: &mut Page, report: &Report, cards: &[Card], all: bool) {
    let is_begun = |index: &usize| report.stories[*index].is_begun();
    let begun: Vec<_> = (0..cards.len()).filter(is_begun).collect();
    let earlier = if all { 0 } else { begun.len().saturating_sub(FULL_CARDS) };
    if !cards.is_empty() {
        page.line("").toned(Tone::Strong, &format!("Stories: {}", cards.len())).line("");
    }
    if earlier > 0 {
        page.line("").line(&format!("The first {earlier} in brief; for their cards, add --all"));
        begun[..earlier].iter().for_each(|&index| heading(page, &cards[index]));
    }
    begun[earlier..].iter().for_each(|&index| card(page.line(""), &cards[index]));
    if begun.len() < cards.len() {
        page.line("");
        (0..cards.len()).filter(|it| !is_begun(it)).for_each(|index| heading(page, &cards[index]));
    }
}

fn heading(page: &mut Page, card: &Card) {
    page.toned(card.tone, &format!("{:<9}", card.label)).text(" ").toned(Tone::Strong, &card.name);
    page.line(format!(" {}", card.title).trim_end());
}

fn card(page: &mut Page, card: &Card) {
    heading(page, card);
    card.facts.iter().for_each(|it| fact(page, it));
}

fn fact(page: &mut Page, fact: &Fact) {
    let mut label = Some(fact.label);
    let mut begin = |page: &mut Page| match label.take() {
        Some(label) => drop(page.toned(Tone::Faint, &format!("  {label:<11}"))),
        None => drop(page.text(MARGIN)),
    };
    for Line { before, code, after } in &fact.lines {
        begin(page);
        end_line(page.text(&spaced(&[before, code, after])), fact.is_local);
    }
    for line in &fact.output {
        begin(page);
        page.toned(Tone::Faint, line).line("");
    }
    for excerpt in &fact.excerpts {
        begin(page);
        page.line(&format!("{}:{}", text::line(&excerpt.path, 200), excerpt.line));
        for line in &excerpt.lines {
            let tone = match line.chars().next() {
                Some('+') => Tone::Good,
                Some('-') => Tone::Bad,
                _ => Tone::Faint,
            };
            page.text(MARGIN).text("  ").toned(tone, line).line("");
        }
    }
}

fn end_line(page: &mut Page, is_local: bool) {
    if is_local {
        page.toned(Tone::Faint, " (local)");
    }
    page.line("");
}
