//! The progress log: finding it, reading what it records, and adding to it in its own style.
//!
//! Only `stored` reads from the repository. Everything else is a pure function of paths and bytes.

mod entry;
mod layout;
mod lessons;
mod record;
mod stored;
#[cfg(test)]
mod tests;
mod withdraw;

pub use self::entry::{Entry, append, append_all};
pub use self::layout::entries;
pub use self::lessons::{add_lesson, for_next_sprint, lessons};
pub use self::record::{Entries, has_entry};
pub use self::stored::{SIZE_LIMIT, committed, working};
pub use self::withdraw::without_empty_entries;
use crate::parse::plan;
use crate::parse::plan::three_way;
use crate::util::encoding::Decoded;
use crate::util::lines;
use crate::util::text::{folder, is_among, last_name, words};

/// Whether this path could be the progress log that a loop is using.
pub fn is_candidate(path: &str) -> bool {
    let Some((stem, extension)) = last_name(path).rsplit_once('.') else {
        return false;
    };
    let is_progress =
        |word: Option<&str>| word.is_some_and(|word| word.eq_ignore_ascii_case("progress"));
    // `progress-bar.md` and `work-in-progress.md` are ordinary documents, not logs.
    let is_log = || match extension.eq_ignore_ascii_case("md") {
        true => words(stem).all(|word| is_among(word, "progress claude ralph agent codex log")),
        false => true,
    };
    is_among(extension, "txt md log")
        && (is_progress(words(stem).next()) || is_progress(words(stem).next_back()))
        && is_log()
        && plan::is_in_use(path)
}

/// Picks the log that goes with a plan. A log in the plan's folder is preferred to a log at the top
/// of the repository.
pub fn pick<'a>(
    plan_path: Option<&str>,
    candidates: impl Iterator<Item = &'a str>,
) -> Option<&'a str> {
    let plan = plan_path.map(|path| (folder(path), last_name(path)));
    let rank = |path: &'a str| {
        let (folder, name) = (folder(path), last_name(path));
        let distance = match plan {
            Some((plan_folder, _)) if folder == plan_folder => 0,
            // ralphex names each plan's log after it.
            Some((_, plan)) if folder == ".ralphex/progress" && topic(plan).eq(topic(name)) => 0,
            _ if folder.is_empty() => 1,
            _ if is_among(folder, ".ralph .ralph-tui .ralphy ralph scripts/ralph")
                && plan.is_none_or(|plan| plan.0.is_empty() || is_among(plan.0, "plans tasks")) =>
            {
                2
            }
            _ => return None,
        };
        // `cart-prd.json` goes with `cart-progress.txt`.
        let has_same_topic = plan
            .is_some_and(|(_, plan)| topic(plan).next().is_some() && topic(plan).eq(topic(name)));
        let usual = ["progress.txt", "claude-progress.txt", "progress.md"];
        let name_rank = usual.iter().position(|usual| usual.eq_ignore_ascii_case(name));
        Some((distance, !has_same_topic, name_rank.unwrap_or(usual.len()), path))
    };
    candidates.filter_map(rank).min().map(|(.., path)| path)
}

/// Where to start the log of a plan that has none: beside the plan, but not among a tool's files.
pub fn new_path(plan_path: &str) -> String {
    match plan_path.rsplit_once('/').filter(|_| !plan::is_in_tools_place(plan_path)) {
        Some((folder, _)) => format!("{folder}/progress.txt"),
        None => "progress.txt".into(),
    }
}

fn topic(name: &str) -> impl Iterator<Item = &str> {
    words(name).filter(|word| !is_among(word, "prd progress json jsonl md txt log"))
}

/// The lines of `new` that `old` lacks, wherever they were inserted.
pub fn added_text(old: &[u8], new: &[u8]) -> String {
    lines::added(&Decoded::new(old).text, &Decoded::new(new).text)
}

/// Returns `new`, unless it drops more than a few lines of `old`. In that case, returns `old`
/// followed by the lines that `new` adds.
pub fn keep_and_extend(old: &[u8], new: Vec<u8>) -> Vec<u8> {
    /// Rewording an entry may remove up to this many lines.
    const REWORDED_LINES: usize = 5;
    if added_text(&new, old).lines().count() <= REWORDED_LINES {
        return new;
    }
    extend(old, &new)
}

/// `old`, followed by the lines of `new` that it lacks.
pub fn extend(old: &[u8], new: &[u8]) -> Vec<u8> {
    let kept = Decoded::new(old);
    let added = added_text(old, new).replace('\n', lines::newline(&kept.text));
    if added.trim().is_empty() {
        return old.to_vec();
    }
    kept.encode(&[&kept.text, &*lines::gap_after(&kept.text), &added].concat())
}

/// Merges two versions of a log, keeping each side's entries in one piece. Returns `None` if both
/// sides rewrote the same lines.
pub fn merge(base: &[u8], ours: &[u8], theirs: &[u8]) -> Option<Vec<u8>> {
    let files = [base, ours, theirs].map(Decoded::new);
    let [mut base, ours, theirs] = [0, 1, 2]
        .map(|side| lines::split(&files[side].text).map(|(_, line)| line).collect::<Vec<_>>());
    // If both sides created the log with the same title, treat the title as part of the base.
    if base.is_empty() && ours.first() == theirs.first() {
        base.extend(ours.first().filter(|line| line.starts_with("# ")));
    }
    let newline = lines::newline(&files[1].text);
    let merged = three_way::merge(&base, &ours, &theirs, |_| true)?;
    let text: String = merged.into_iter().flat_map(|line| [line, newline]).collect();
    Some(files[1].encode(&text))
}
