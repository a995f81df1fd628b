//! What people and programs are shown.

pub mod audit;
pub mod bisect;
pub mod briefing;
pub mod change;
pub mod check;
pub mod finding;
pub mod install;
pub mod journal;
pub mod log;
mod page;
pub mod run;
pub mod status;
pub mod verify;

pub use page::{Page, Tone};
use serde::Serialize;

use crate::ops::hook::AfterCommit;
use crate::parse::config::Level;
use crate::util::error::Error;
use crate::util::text;

const SCHEMA: u32 = 1;
/// No hint is so long that the others would have to go.
const LONGEST_HINT: usize = 900;

/// One JSON object: the schema's number, then `fields`.
pub fn json(fields: &impl Serialize) -> serde_json::Result<String> {
    #[derive(Serialize)]
    struct Versioned<Fields> {
        schema: u32,
        #[serde(flatten)]
        fields: Fields,
    }
    let json = serde_json::to_string_pretty(&Versioned { schema: SCHEMA, fields })?;
    // JSON allows these controls in a string, and some terminals obey them.
    let escaped = json.chars().fold(String::with_capacity(json.len() + 1), |mut out, character| {
        match character {
            '\u{7f}'..='\u{9f}' => out.push_str(&format!("\\u{:04x}", u32::from(character))),
            _ => out.push(character),
        }
        out
    });
    Ok(escaped + "\n")
}

/// An error within the limit of a message. The hints come last, and are the last to be cut.
pub fn error(error: &Error) -> Page {
    let hints: Vec<_> =
        error.hints.iter().take(7).map(|hint| text::clip(hint, LONGEST_HINT)).collect();
    let reserved: usize = hints.iter().map(|hint| hint.chars().count() + "hint: \n".len()).sum();
    let mut page = Page::default();
    page.toned(Tone::Bad, "ralph-git: ")
        .line(&text::clip(&error.message, text::MESSAGE_LIMIT - reserved - 20));
    for hint in &hints {
        page.hint(hint);
    }
    page
}

/// What post-commit prints: one line if all is well.
pub fn after_commit(AfterCommit { stamp, findings, status }: &AfterCommit) -> Page {
    let mut page = Page::default();
    if let (Some(iteration), Some(results)) = (stamp.iteration, &stamp.results) {
        let mut facts = vec![
            format!("iteration {iteration}"),
            format!("gates: {}", text::line(&results.to_string(), 200)),
        ];
        facts.extend(stamp.metrics.iter().map(|(name, value)| format!("{name} is {value}")));
        facts.extend(stamp.progress.map(|(done, all)| status::progress(done, all)));
        page.toned(Tone::Good, "ralph-git: ").line(&facts.join(", "));
    }
    let older = status
        .unresolved()
        .filter(|error| !findings.iter().any(|finding| finding.is_same_as(error)));
    for finding in findings.iter().chain(older).take(4) {
        let tone = if finding.severity == Level::Error { Tone::Bad } else { Tone::Wary };
        page.toned(tone, "ralph-git: ");
        finding::brief(&mut page, finding);
    }
    if !status.drift.is_empty() {
        let drift =
            status.drift.iter().take(3).map(ToString::to_string).collect::<Vec<_>>().join("; ");
        page.toned(Tone::Wary, "ralph-git: drift: ").line(&text::line(&drift, 600));
        page.hint("bring history in line: ralph-git sync");
    }
    page
}
