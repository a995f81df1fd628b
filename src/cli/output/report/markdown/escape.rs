//! Keeps text from the repository from changing the layout, or from becoming a link or a mention.

use regex::regex;

use crate::cli::output::report::words;
use crate::util::text;

pub fn with_command(sentence: &str) -> String {
    match words::split_command(sentence) {
        (sentence, "") => prose(sentence),
        (sentence, command) => format!("{} {}", prose(sentence), code(command)),
    }
}

/// Escapes `text` so that it renders literally, on one line.
pub fn prose(text: &str) -> String {
    // Hosts look for mentions, references, addresses, emoji and formulas after removing backslash
    // escapes, so only a code span hides them.
    let autolink = regex!(r"(?i)[@#$]|:[^:]+:|:/|[!%&~^][\w\x22]|www\.|gh-\d");
    let word = |word: &str| {
        if autolink.is_match(word) {
            return code(word);
        }
        let escape = |character| r"\`*_[]<>&|~".contains(character).then_some('\\');
        word.chars()
            .flat_map(|character| escape(character).into_iter().chain([character]))
            .collect()
    };
    text::inert(text).split_whitespace().map(word).collect::<Vec<_>>().join(" ")
}

pub fn code(text: &str) -> String {
    text::code_span(&text::inert(text).replace(['\n', '\t'], " "))
}

/// Like [`prose`], for text that may begin a list item, where it could start another list.
pub fn leading_prose(text: &str) -> String {
    let mut escaped = prose(text);
    let digits = escaped.bytes().take_while(u8::is_ascii_digit).count();
    if escaped[digits..].starts_with(if digits > 0 { ['.', ')'] } else { ['-', '+'] }) {
        escaped.insert(digits, '\\');
    }
    escaped
}

/// A code block, whose fence is longer than any run of backticks in `lines`.
pub fn block(language: &str, lines: &[String]) -> String {
    let content = text::inert(&lines.join("\n")).into_owned();
    let longest = content.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{content}\n{fence}")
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
            prop_assert_eq!(rendered(&leading_prose(&text)).0, text::line(&text, usize::MAX));
            prop_assert_eq!(rendered(&code(&words)), (words, String::new()));
        }
    }
}
