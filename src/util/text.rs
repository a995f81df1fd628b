//! Text that users wrote: finding words in it, and making it safe for a terminal or a command.

use std::borrow::Cow;
use std::fmt::Display;

/// The most characters in a refusal or a briefing. Agents cut longer output.
pub const MESSAGE_LIMIT: usize = 8_000;

/// What follows the last `/` in a path or a branch's name.
pub fn last_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// What comes before the last `/` in a path. Empty for a file at the top.
pub fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// Replaces whatever could steer a terminal. Line breaks and tabs stay.
pub fn inert(text: &str) -> Cow<'_, str> {
    let steers = |c: char| {
        (c.is_control() && c != '\n' && c != '\t')
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    if !text.contains(steers) {
        return Cow::Borrowed(text);
    }
    Cow::Owned(text.replace("\r\n", "\n").replace(steers, "\u{fffd}"))
}

/// Inert, on one line, and at most `most` characters long.
pub fn line(text: &str, most: usize) -> String {
    let joined = text.split_whitespace().collect::<Vec<_>>().join(" ");
    clip(&inert(&joined), most).into_owned()
}

/// At most `most` characters, the last of them an ellipsis if any were cut.
pub fn clip(text: &str, most: usize) -> Cow<'_, str> {
    if text.chars().nth(most).is_none() {
        return Cow::Borrowed(text);
    }
    Cow::Owned(text.chars().take(most.saturating_sub(1)).chain(['…']).collect())
}

/// One word of a command that the reader can paste into a shell.
pub fn shell_word(word: &str) -> String {
    let word = inert(word);
    shlex::try_quote(&word).map_or_else(|_| "''".into(), Cow::into_owned)
}

/// The first `most` of `words`, ready to paste.
pub fn shell_words(words: impl IntoIterator<Item: AsRef<str>>, most: usize) -> String {
    words.into_iter().take(most).map(|word| shell_word(word.as_ref())).collect::<Vec<_>>().join(" ")
}

/// "a, b, c and 4 more", naming at most `most`.
pub fn list<T: Display>(items: impl IntoIterator<Item = T>, most: usize) -> String {
    let mut items = items.into_iter();
    let named: Vec<String> = items.by_ref().take(most).map(|item| item.to_string()).collect();
    match items.count() {
        0 => named.join(", "),
        rest => format!("{} and {rest} more", named.join(", ")),
    }
}

/// "1 story", "2 stories", "3 commits".
pub fn count(number: usize, noun: &str) -> String {
    match noun.strip_suffix('y') {
        _ if number == 1 => format!("1 {noun}"),
        Some(stem) if !stem.ends_with(['a', 'e', 'o']) => format!("{number} {stem}ies"),
        _ => format!("{number} {noun}s"),
    }
}

/// Puts `prefix` before each line.
pub fn indent(text: &str, prefix: &str) -> String {
    let lines = text.lines().map(|line| format!("{prefix}{line}").trim_end().to_owned());
    lines.collect::<Vec<_>>().join("\n")
}

/// A Markdown code span, whose fence is longer than any run of backticks in `text`.
pub fn code_span(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest + 1);
    let pad = if longest > 0 || text.is_empty() { " " } else { "" };
    format!("{fence}{pad}{text}{pad}{fence}")
}

/// Whether `word` is one of the space-separated `words`, in any letter case.
pub fn is_among(word: &str, words: &str) -> bool {
    candidates(word, words).any(|known| known.eq_ignore_ascii_case(word.as_bytes()))
}

/// Whether any word of `text` [is among](is_among) those of `list`.
pub fn says(text: &str, list: &str) -> bool {
    words(text).any(|word| is_among(word, list))
}

/// The same, in exactly this letter case.
pub fn is_exactly_among(word: &str, words: &str) -> bool {
    candidates(word, words).any(|known| known == word.as_bytes())
}

/// Those of `words` that have the length and first letter of `word`. Whole histories go through
/// this, and splitting the list would take several times as long.
fn candidates<'a>(word: &str, words: &'a str) -> impl Iterator<Item = &'a [u8]> {
    let (words, length) = (words.as_bytes(), word.len());
    let first = word.bytes().next().unwrap_or_default();
    let starts =
        memchr::memchr2_iter(first.to_ascii_lowercase(), first.to_ascii_uppercase(), words);
    let is_gap = |at: usize| words.get(at).is_none_or(|&byte| byte == b' ');
    starts
        .filter(move |&at| is_gap(at.wrapping_sub(1)) && is_gap(at + length))
        .filter_map(move |at| words.get(at..at + length).filter(|known| !known.contains(&b' ')))
}

/// The runs of letters and digits in `text`.
pub fn words(text: &str) -> impl DoubleEndedIterator<Item = &str> + Clone {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

/// The runs of ASCII letters in a name. Unlike [`words`], it finds `SESSION` in `SESSION12`.
pub fn letter_runs(name: &str) -> impl Iterator<Item = &str> {
    name.split(|c: char| !c.is_ascii_alphabetic()).filter(|run| !run.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_cannot_reach_a_terminal() {
        assert_eq!(inert("a\x1b[2J\r\nb\u{9b}\u{202e}\tc"), "a\u{fffd}[2J\nb\u{fffd}\u{fffd}\tc");
        assert_eq!(line(" two\n lines ", 20), "two lines");
    }

    #[test]
    fn only_a_whole_word_is_among_others() {
        assert!(["cart", "Pay", "x"].iter().all(|word| is_among(word, "cart pay x")));
        assert!(!["", "car", "art", "cart pay", "xx"].iter().any(|it| is_among(it, "cart pay x")));
        assert!(!is_exactly_among("Pay", "cart pay"));
    }

    #[test]
    fn clipping_counts_characters() {
        assert_eq!(clip("ééééé", 5), "ééééé");
        assert_eq!(clip("éééééé", 5), "éééé…");
    }

    #[test]
    fn lists_and_counts_read_as_prose() {
        assert_eq!(list(["a", "b", "c"], 2), "a, b and 1 more");
        assert_eq!(
            [count(1, "story"), count(2, "story"), count(0, "key")],
            ["1 story", "2 stories", "0 keys"]
        );
    }
}
