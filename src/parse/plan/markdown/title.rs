//! Parses what a checklist item or heading may contain besides its title: an id, a commit hash, a
//! field, or a note that it is optional.

use crate::parse::plan::vocabulary::{self, Field};
use crate::util::text::{is_among, words};

/// Prefixes of standards such as `UTF-8`, which look like ids but are not.
const STANDARDS: &str = "UTF SHA ISO RFC AES RSA GPT CRC TLS HTTP IEEE MD UTC CVE PEP ES WCAG";

/// Splits a leading id, as in `**US-001**: Title` or `Task 3: Title`, from the title.
pub fn split_id(text: &str) -> Option<(&str, &str)> {
    let opened = text.trim_start_matches(|c: char| !c.is_alphanumeric() && !"(\\\"#".contains(c));
    let cued = opened
        .split_once(char::is_whitespace)
        .filter(|(cue, _)| is_among(cue, "task story feature"));
    let from = cued.map_or(opened, |(_, rest)| rest.trim_start_matches([' ', '#']));
    let end = from.find(|c: char| !c.is_ascii_alphanumeric() && !"-.".contains(c));
    let id = from[..end.unwrap_or(from.len())].trim_end_matches(['.', '-']);
    let rest = &from[id.len()..];
    let after = rest.trim_start_matches(['*', '`', ']']);
    if !after.is_empty() && !after.starts_with([' ', '\u{a0}', '\t', ':', '.', ')']) {
        return None;
    }
    let title = after.trim_start_matches([' ', '\u{a0}', '\t', ':', '.', ')', '-', '–', '—']);
    let set_off = rest.trim_start() != title || title.is_empty();
    let prefix = id.split(|c: char| !c.is_ascii_alphabetic()).next()?;
    let number = id.trim_start_matches(|c: char| !c.is_ascii_digit());
    let is_id = if number.is_empty() || is_among(prefix, STANDARDS) {
        false
    } else if prefix.is_empty() {
        let dotted = id.contains('.') && id.split('.').all(|part| (1..=3).contains(&part.len()));
        (cued.is_some() || dotted) && (set_off || !title.starts_with(char::is_lowercase))
    } else if id.contains('-') {
        let is_upper = prefix.bytes().all(|byte| byte.is_ascii_uppercase());
        let ends_in_number = id.rsplit('-').next()?.starts_with(|c: char| c.is_ascii_digit());
        ends_in_number && (is_upper || after.starts_with(':'))
    } else {
        let is_upper = prefix.len() <= 4 && prefix.bytes().all(|byte| byte.is_ascii_uppercase());
        let is_numbered = number.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
        // `P1` is a priority, and `S3` is a product.
        is_upper
            && is_numbered
            && (number.starts_with('0') && number.len() > 1 || prefix == "T" && set_off)
    };
    is_id.then(|| (id, unwrap_bold(title)))
}

/// Splits `3.1 Title` or `**2a:** Title` into the number and the title.
pub fn numbered(text: &str) -> Option<(&str, &str)> {
    let from = text.trim_start_matches(['*', '\\', '`', '[', '#', ' ', '\u{a0}']);
    let end = from.find(|c: char| !c.is_ascii_alphanumeric() && c != '.').unwrap_or(from.len());
    let id = from[..end].trim_end_matches('.');
    let digits = id.strip_suffix(|c: char| c.is_ascii_alphabetic()).unwrap_or(id);
    let is_number = digits.split('.').all(|part| part.parse::<u32>().is_ok());
    let title = after_id(&from[id.len()..]).filter(|_| is_number)?;
    Some((id, title))
}

/// Splits `Task 3: Title` into the number and the title, if its first word is among `cues`.
pub fn numbered_after<'t>(text: &'t str, cues: &str) -> Option<(&'t str, &'t str)> {
    let opened = text.trim_start_matches(|c: char| !c.is_alphanumeric());
    let (cue, rest) = opened.split_once(char::is_whitespace)?;
    numbered(rest.trim_start()).filter(|_| is_among(cue, cues))
}

/// The title in what follows an id. `None` if the id's word goes on.
pub fn after_id(rest: &str) -> Option<&str> {
    let is_gap = |c: char| c.is_whitespace() || ":.)".contains(c);
    let after = rest.trim_start_matches(['*', '\\', '`', ']']);
    let title = after.trim_start_matches(|c| is_gap(c) || "-–—".contains(c));
    (after.is_empty() || after.starts_with(is_gap)).then(|| unwrap_bold(title))
}

/// Removes the closing `**` of bold text that opened before the id.
fn unwrap_bold(title: &str) -> &str {
    match title.matches("**").count() % 2 {
        0 => title,
        _ => title.trim_start_matches("** ").trim_end_matches("**").trim(),
    }
}

/// `text` without a commit hash at its end: `(1a2b3c4)`, `[commit 1a2b3c4]`, `- 1a2b3c4`.
pub fn without_hash(text: &str) -> &str {
    let inner = text.trim_end_matches([')', ']', '`']);
    let before = inner.trim_end_matches(|c| matches!(c, '0'..='9' | 'a'..='f'));
    let hash = &inner[before.len()..];
    if !(7..=64).contains(&hash.len()) || !before.ends_with([' ', '(', '[', '`', ':']) {
        return text;
    }
    let before = before.trim_end_matches([' ', '`', ':']);
    let labelled = before.strip_suffix("commit").or(before.strip_suffix("Commit"));
    let title = labelled.unwrap_or(before).trim_end().strip_suffix(['(', '[', '-', '–', '—']);
    match title {
        Some(title) if labelled.is_some() || looks_like_hash(hash) => title.trim_end(),
        _ => text,
    }
}

/// Whether `hash` has both digits and letters. A number, or a word such as "defaced", counts as a
/// hash only after the word "commit".
pub fn looks_like_hash(hash: &str) -> bool {
    hash.contains(|c: char| c.is_ascii_digit()) && hash.contains(|c: char| c.is_ascii_alphabetic())
}

/// Whether a heading ends in a commit's hash or in "DONE", or has a tick beside its title. In "Move a
/// card to DONE" and "Show a ✅ beside it", the marks are words of the title.
pub fn is_marked_done(heading: &str) -> bool {
    let follows = |before: &str, lead_ins: &str| {
        before
            .split_whitespace()
            .next_back()
            .is_some_and(|word| lead_ins.split(' ').any(|it| it == word))
    };
    let last =
        words(heading).next_back().filter(|it| ["DONE", "COMPLETE", "COMPLETED"].contains(it));
    let word = last.and_then(|word| heading.rsplit_once(word));
    let tick = heading.rsplit_once('✅');
    without_hash(heading) != heading
        || word.is_some_and(|(before, _)| !follows(before, "to into from as is not Not NOT"))
        || tick.is_some_and(|(before, after)| after.is_empty() || !follows(before, "a an the with"))
}

/// Whether a heading makes the stories below it optional. "Future work" does, but "Make the name
/// optional" does not.
pub fn is_for_later(heading: &str) -> bool {
    const LATER: &str = "optional future later stretch someday nice deferred";
    const FILLER: &str = "to have haves work enhancements enhancement improvements tasks features \
        items ideas goals considerations extras stories steps plans additions phases for and or \
        maybe polish scope follow up ups iterations roadmap";
    let parts = heading.split([':', '(', ')', '[', ']', '/', '|', ',', '–', '—']);
    parts.flat_map(|part| part.split(" - ")).any(|part| {
        let mut words = words(part).filter(|word| !word.starts_with(char::is_numeric));
        let is_out =
            ["out", "of", "scope"].into_iter().eq(words.clone().map(str::to_ascii_lowercase));
        is_out
            || words.clone().any(|word| is_among(word, LATER))
                && words.all(|word| is_among(word, LATER) || is_among(word, FILLER))
    })
}

/// Whether a title is marked "(optional)".
pub fn is_optional(title: &str) -> bool {
    ["(optional)", "(Optional)"].iter().any(|mark| title.starts_with(mark) || title.ends_with(mark))
}

/// Reads `check: npm test` and `**Blocked:** no key` as a field and its value.
pub fn labelled(text: &str) -> Option<(Field, &str)> {
    let (label, value) = text.split_once(':')?;
    let value = match label.starts_with("**") && !label.ends_with("**") {
        true => value.strip_prefix("**")?,
        false => value,
    };
    let label = label.trim_matches('*');
    // Prose also says "Check: the page loads", so with a capital letter the value must be a code
    // span.
    let field = Field::of(label);
    let is_prose = field == Field::Check && label != "check" && !is_code(value.trim());
    (field != Field::Other && !is_prose).then(|| (field, value.trim()))
}

/// A field's value. If a check begins with a code span, that is its command, with any spans
/// that are listed after it. Other words are a remark. A shell would run the backticks and drop their result.
pub fn value_of(field: Field, value: &str) -> String {
    let Some((code, rest)) = split_code(value).filter(|_| field == Field::Check) else {
        return value.to_owned();
    };
    let next = rest.trim_start_matches([' ', ',', ';', '&']);
    let next = ["and ", "then "].iter().fold(next, |text, word| text.trim_start_matches(word));
    if next.starts_with('`') {
        format!("({code}) && ({})", value_of(field, next))
    } else if rest.trim_start().starts_with(['|', '&', ';', '<', '>', '=']) {
        // It is shell throughout.
        value.to_owned()
    } else {
        code.to_owned()
    }
}

/// Whether a field's value may go on in the next line: it is a reason, or its code span is open.
pub fn may_wrap(field: Field, value: &str) -> bool {
    match field {
        Field::Blocked | Field::Unproven => vocabulary::is_reason(value),
        Field::Check => value.starts_with('`') && split_code(value).is_none(),
        _ => false,
    }
}

fn is_code(text: &str) -> bool {
    split_code(text).is_some_and(|(_, rest)| rest.is_empty())
}

/// The content of the code span that `text` begins with, and what follows it.
fn split_code(text: &str) -> Option<(&str, &str)> {
    let fence = &text[..text.len() - text.trim_start_matches('`').len()];
    let (code, rest) = text[fence.len()..].split_once(fence).filter(|_| !fence.is_empty())?;
    Some((code.trim(), rest))
}
