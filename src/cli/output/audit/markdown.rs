//! The audit as Markdown, for the body of a pull request.
//!
//! Text from the repository must not change the layout, so it never begins a line and no tables are
//! used.

use std::sync::LazyLock;

use regex::Regex;

use super::{Detail, sections, words};
use crate::cli::output::{proof, status};
use crate::git;
use crate::history::audit::{Audit, AuditFinding, StoryReport};
use crate::util::text;

/// GitHub and other hosts limit the length of a pull request's body.
const STORIES_SHOWN: usize = 100;

pub fn markdown(audit: &Audit, detail: Detail) -> String {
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
    format!("- {} {title} ({commits}){}", code(story.id), proof.unwrap_or_default())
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

fn with_command(sentence: &str) -> String {
    match words::split_command(sentence) {
        (sentence, "") => prose(sentence),
        (sentence, command) => format!("{} {}", prose(sentence), code(command)),
    }
}

/// Escapes `text` so that it renders literally, on one line.
fn prose(text: &str) -> String {
    // Hosts look for mentions, references, addresses, emoji and formulas after removing backslash
    // escapes, so only a code span hides them.
    static AUTOLINK: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r"(?i)[@#$]|:.*[:/]|[!%&~^][\w\x22]|www\.|gh-\d").ok());
    let word = |word: &str| {
        if AUTOLINK.as_ref().is_none_or(|autolink| autolink.is_match(word)) {
            return code(word);
        }
        let escape = |character| r"\`*_[]<>&|~".contains(character).then_some('\\');
        word.chars()
            .flat_map(|character| escape(character).into_iter().chain([character]))
            .collect()
    };
    text::inert(text).split_whitespace().map(word).collect::<Vec<_>>().join(" ")
}

fn code(text: &str) -> String {
    text::code_span(&text::inert(text).replace(['\n', '\t'], " "))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

    use super::*;
    use crate::util::testing::seeded;

    /// What a reader sees, and the part of it that is outside code spans.
    fn rendered(markdown: &str) -> (String, String) {
        let (mut all, mut plain) = (String::new(), String::new());
        for event in Parser::new_ext(markdown, Options::all() - Options::ENABLE_SMART_PUNCTUATION) {
            match event {
                Event::Text(text) => {
                    all += &text;
                    plain += &text;
                }
                Event::Code(text) => all += &text,
                Event::Start(Tag::Paragraph) | Event::End(TagEnd::Paragraph) => {}
                other => panic!("{other:?} in {markdown}"),
            }
        }
        (all, plain)
    }

    #[test]
    fn what_a_host_would_link_is_code() {
        let text =
            "Fixes #3, GH-4 and !5 for @team at www.example.com or https://example.com :tada:";
        assert_eq!(rendered(&prose(text)), (text.into(), "Fixes   and  for  at  or  ".into()));
        assert_eq!(
            prose("Don't (re)load a cart: 50% off, 1/2"),
            "Don't (re)load a cart: 50% off, 1/2"
        );
    }

    proptest! {
        #![proptest_config(seeded(512))]

        #[test]
        fn any_text_renders_as_itself(text in r"([ -/:-@\[-`{-~\n]|a|1|<b>|&lt;|\]\(a\)|``){1,24}") {
            let words = text::line(&format!("a {text} z"), usize::MAX);
            prop_assert_eq!(&rendered(&prose(&format!("a {text} z"))).0, &words);
            prop_assert_eq!(rendered(&code(&words)), (words, String::new()));
        }
    }
}
