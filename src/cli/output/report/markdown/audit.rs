//! The audit as Markdown.

use super::escape::{code, prose, with_command};
use crate::cli::output::report::findings::{Detail, sections};
use crate::cli::output::report::words;
use crate::cli::output::{proof, status};
use crate::git;
use crate::history::audit::{Audit, AuditFinding, StoryReport};
use crate::util::text;

/// GitHub and other hosts limit the length of a pull request's body.
const STORIES_SHOWN: usize = 100;

pub fn audit(audit: &Audit, detail: Detail) -> String {
    let mut blocks = vec!["## Loop audit".to_owned(), summary(audit)];
    let finished = audit.finished();
    if !finished.is_empty() {
        let listed = words::listed(&finished, if detail.all { usize::MAX } else { STORIES_SHOWN });
        let earlier = finished.len() - listed.len();
        let left_out =
            (earlier > 0).then(|| format!("- {earlier} earlier; to list them, add `--all`"));
        blocks.push(format!("### Finished {}", text::count(finished.len(), "story")));
        blocks.push(lines(left_out.into_iter().chain(listed.into_iter().map(story))));
    }
    for section in sections(audit, detail) {
        let items = section.groups.iter().flat_map(|group| {
            let (more, kind) = (group.left_out, group.kind);
            let left_out =
                (more > 0).then(|| format!("- **{kind}**: {more} more; to list them, add `--all`"));
            group.shown.iter().map(|shown| finding_item(shown)).chain(left_out)
        });
        blocks.extend([format!("### {}", section.title), lines(items)]);
    }
    blocks.join("\n\n") + "\n"
}

fn summary(audit: &Audit) -> String {
    let (_, verdict, meaning) = words::verdict(audit);
    let green = audit.last_green.map_or("none".into(), git::short);
    let mut facts = vec![
        ("Verdict", format!("{verdict}, {}", prose(&meaning))),
        ("Last green", format!("{green}, {}", words::green(audit))),
        ("Read", words::extent(audit)),
    ];
    facts.splice(1..1, words::proofs(audit).map(|tally| ("Proof", tally)));
    facts.extend(audit.plan().map(status::summary).map(|plan| ("Plan", prose(&plan))));
    facts.push(("Findings", words::tally(audit)));
    facts.extend(words::caveats(audit).iter().map(|caveat| ("Caveat", with_command(caveat))));
    lines(facts.iter().map(|(label, fact)| format!("- **{label}:** {fact}")))
}

fn story(story: &StoryReport) -> String {
    let commits = text::list(story.commits().map(git::short), 6);
    let proof = story.proof.as_ref().map(|proof| {
        let reason = proof::reason(proof).map(|why| format!(": {}", prose(&text::line(&why, 600))));
        format!(", **{}**{}", proof.proof(), reason.unwrap_or_default())
    });
    let title = prose(&words::title(story, 160));
    format!("- {} {title} ({commits}){}", code(&story.story.id), proof.unwrap_or_default())
}

fn finding_item(audited: &AuditFinding) -> String {
    let finding = &audited.finding;
    let mut item = vec![format!(
        "- **{}** in {}, {}: {}",
        finding.kind,
        words::commits(audited),
        words::resolution(audited),
        prose(&text::line(&finding.message, 600))
    )];
    for (label, names) in [("Files", &finding.files), ("Stories", &finding.stories)] {
        if !names.is_empty() {
            item.push(format!(
                "  - {label}: {}",
                text::list(names.iter().map(|name| code(name)), 6)
            ));
        }
    }
    item.push(format!("  - Next: {}", with_command(&words::advice(audited))));
    item.join("\n")
}

fn lines(lines: impl Iterator<Item = String>) -> String {
    lines.collect::<Vec<_>>().join("\n")
}
