//! The review as Markdown. What needs a person is in the open, and each story's card is folded.

use super::escape::{block, code, leading_prose, prose, with_command};
use crate::cli::output::report::cards::{self, Card, Fact, Line, Opening, spaced};
use crate::cli::output::report::words;
use crate::ops::report::Report;
use crate::util::text;

/// Without `--all`, this many concerns of one kind are shown, and this many lines of a list.
const SHOWN: usize = 10;
/// In bytes. GitHub refuses a pull request whose body has more than 65,536 characters.
const LONGEST: usize = 60_000;
/// The part of that which is kept for the stories, and the part which is for their one-line forms.
const FOR_STORIES: usize = 20_000;
const FOR_LINES: usize = 16_000;

pub fn review(report: &Report, all: bool) -> String {
    let (most, longest) = if all { (usize::MAX, usize::MAX) } else { (SHOWN, LONGEST) };
    let opening = cards::opening(report);
    let mut page = summary(report, &opening);

    let concerns = cards::concerns(report, most);
    page += &match concerns.total {
        0 => "\nNo story or finding needs a person.\n".into(),
        total => format!("\n## Needs a person: {total}\n"),
    };
    let open = |card: &Card| format!("\n### {}\n\n{}\n", heading(card), facts(card));
    let shown = add_while_room(&mut page, concerns.cards.iter().map(open), longest - FOR_STORIES);
    page += &more(concerns.cards.len() - shown);
    for (kind, names) in &concerns.left_out {
        let (count, names) = (names.len(), text::list(names.iter().map(|name| code(name)), 12));
        page += &format!("\n**{kind}**: {count} more ({names}); to see them, add `--all`.\n");
    }

    let stories = cards::stories(report, most);
    let (begun, others): (Vec<_>, Vec<_>) =
        stories.iter().zip(&report.stories).partition(|it| it.1.is_begun());
    if !stories.is_empty() {
        page += &format!("\n## Stories: {}\n", stories.len());
    }
    let shown = add_while_room(&mut page, begun.iter().map(|it| folded(it.0)), longest - FOR_LINES);
    let rest: Vec<_> = begun[shown..].iter().chain(&others).collect();
    if !rest.is_empty() {
        page += "\n";
        let lines = rest.iter().map(|(card, _)| format!("- {}\n", heading(card)));
        let shown = add_while_room(&mut page, lines, longest);
        page += &more(rest.len() - shown);
    }

    page += "\n---\n\n";
    page += &format!("- Made by `ralph-git review` from {}.\n", words::extent(report.audit));
    if opening.is_local {
        page += &format!("- {}\n", cards::LOCAL);
    }
    for hint in words::further_reading(report) {
        page += &format!("- {}\n", with_command(&words::sentence(&hint)));
    }
    page
}

fn summary(report: &Report, opening: &Opening) -> String {
    let Opening { label, ending, meaning, proofs, spent, is_local, .. } = opening;
    let mut lines = vec![
        format!("- **{label}:** {}{}", prose(&format!("{ending}: {meaning}")), mark(*is_local)),
        format!("- **Proof:** {proofs}"),
        format!("- **Spent:** {}{}", prose(spent), mark(*is_local)),
    ];
    let caveats = words::caveats(report.audit);
    lines.extend(caveats.iter().map(|caveat| format!("- **Caveat:** {}", with_command(caveat))));
    lines.join("\n") + "\n"
}

/// Returns how many of `blocks` fitted.
fn add_while_room(page: &mut String, blocks: impl Iterator<Item = String>, limit: usize) -> usize {
    let mut added = 0;
    for block in blocks {
        if page.len() + block.len() > limit {
            break;
        }
        *page += &block;
        added += 1;
    }
    added
}

fn more(count: usize) -> String {
    if count == 0 {
        String::new()
    } else {
        format!("\nAnd {count} more; to see them, add `--all`.\n")
    }
}

fn heading(card: &Card) -> String {
    spaced(&[format!("**{}**", card.label), code(&card.name), prose(&card.title)])
}

/// Markdown is not read inside `<summary>`, so no text from the repository goes there.
fn folded(card: &Card) -> String {
    let brief = if card.brief.is_empty() { "Details" } else { &card.brief };
    let (heading, facts) = (heading(card), facts(card));
    format!("\n{heading}\n\n<details><summary>{brief}</summary>\n\n{facts}\n\n</details>\n")
}

fn facts(card: &Card) -> String {
    card.facts.iter().map(fact).collect::<Vec<_>>().join("\n")
}

fn fact(fact: &Fact) -> String {
    let label = format!("- **{}**{}:", fact.label, mark(fact.is_local));
    let mut parts = match &fact.lines[..] {
        [only] => vec![format!("{label} {}", line(only))],
        all => {
            [label].into_iter().chain(all.iter().map(|it| format!("  - {}", line(it)))).collect()
        }
    };
    if !fact.output.is_empty() {
        parts.push(text::indent(&block("text", &fact.output), "  "));
    }
    for excerpt in &fact.excerpts {
        let place = code(&format!("{}:{}", text::line(&excerpt.path, 200), excerpt.line));
        parts.push(format!("  - {place}"));
        parts.push(text::indent(&block("diff", &excerpt.lines), "    "));
    }
    parts.join("\n")
}

fn line(Line { before, code: name, after }: &Line) -> String {
    let name = if name.is_empty() { String::new() } else { code(name) };
    spaced(&[leading_prose(before), name, prose(after)])
}

fn mark(is_local: bool) -> &'static str {
    if is_local { " (local)" } else { "" }
}
