//! The audit as text for a terminal.

use crate::cli::output::report::findings::{Detail, sections};
use crate::cli::output::report::words;
use crate::cli::output::{Page, Tone, proof, status};
use crate::git;
use crate::history::audit::{Audit, AuditFinding, Resolution};
use crate::parse::config::Level;
use crate::util::text;

/// Only the newest finished stories are listed, so that a healthy history fits on a screen.
const STORIES_SHOWN: usize = 10;

pub fn audit(audit: &Audit, detail: Detail) -> Page {
    let mut page = Page::default();
    summary(&mut page, audit, detail);
    finished(&mut page, audit, detail);
    for section in sections(audit, detail) {
        let tone = match section.severity {
            Level::Error => Tone::Bad,
            Level::Warning => Tone::Warning,
            _ => Tone::Strong,
        };
        page.line("").toned(tone, section.title).line("");
        for group in &section.groups {
            group.shown.iter().for_each(|shown| finding_item(&mut page, shown));
            if group.left_out > 0 {
                let (more, kind) = (group.left_out, group.kind);
                page.line(&format!("  {kind}: {more} more; to list them, add --all"));
            }
        }
    }
    page
}

fn summary(page: &mut Page, audit: &Audit, detail: Detail) {
    let (tone, verdict, meaning) = words::verdict(audit);
    status::verdict(page, tone, &verdict, &meaning);
    if let Some(tally) = words::proofs(audit).filter(|tally| !meaning.contains(tally)) {
        page.field("Proof", &tally);
    }
    match audit.last_green.and_then(|green| audit.entry(green)) {
        Some(green) => {
            let subject = text::line(&green.subject, 57);
            page.field("Last green", &format!("{}  {subject}", git::short(green.commit)))
                .field("", &words::green(audit))
        }
        None => page.field("Last green", &format!("none: {}", words::green(audit))),
    };
    page.field("Read", &words::extent(audit));
    if let Some(plan) = audit.plan().map(status::summary) {
        page.field("Plan", &plan);
    }
    let has_unlisted_notes = !detail.notes && audit.count(Level::Note) > 0;
    let more = if has_unlisted_notes { "; to list notes, add --notes" } else { "" };
    page.field("Findings", &(words::tally(audit) + more));
    for caveat in words::caveats(audit) {
        page.toned(Tone::Warning, "Caveat     ").line(&caveat);
    }
}

fn finished(page: &mut Page, audit: &Audit, detail: Detail) {
    let finished = audit.finished();
    if finished.is_empty() {
        return;
    }
    let listed = words::listed(&finished, if detail.all { usize::MAX } else { STORIES_SHOWN });
    let earlier = finished.len() - listed.len();
    let title = format!("Finished {}", text::count(finished.len(), "story"));
    page.line("").toned(Tone::Good, &title).line("");
    if earlier > 0 {
        page.line(&format!("  {earlier} earlier; to list them, add --all"));
    }
    for story in listed {
        let done_in = story.record.flip.map(git::short).unwrap_or_default();
        let name = text::line(&format!("{} {}", story.story.id, words::title(story, 66)), 66);
        page.text("  ").toned(Tone::Faint, &done_in).text(&format!("  {name}"));
        if let Some(proof) = &story.proof {
            proof::after_story(page, proof, 14);
        }
        page.line("");
    }
}

fn finding_item(page: &mut Page, audited: &AuditFinding) {
    let finding = &audited.finding;
    let tone = if audited.resolution == Resolution::Unresolved { Tone::Bad } else { Tone::Faint };
    page.text("  ").toned(Tone::Strong, &finding.kind.to_string());
    page.text(&format!(" in {}, ", words::commits(audited)))
        .toned(tone, words::resolution(audited));
    let message = text::line(&finding.message, 600);
    page.line("").line(&format!("    {message}"));
    for (label, names) in [("files", &finding.files), ("stories", &finding.stories)] {
        // Skip names that the message already has. A bare number may match by coincidence.
        let listed = names[..names.len().min(3)].join(", ");
        if !message.contains(&listed) || listed.parse::<u64>().is_ok() {
            let names = text::list(names.iter().map(|name| text::line(name, 120)), 4);
            page.text("    ").toned(Tone::Faint, &format!("{label}: ")).line(&names);
        }
    }
    page.text("    ").hint(&words::advice(audited));
}
