//! The shape that every part of a review has, in any format. Its text is not yet escaped.

use crate::cli::output::Tone;
use crate::cli::output::report::words;
use crate::history::audit::Excerpt;
use crate::util::text;

const LONGEST_TEXT: usize = 800;

/// A story, or something that needs a person.
pub struct Card {
    pub tone: Tone,
    /// One word, such as `blocked` or `proven`.
    pub label: String,
    /// A story's id, or a finding's kind.
    pub name: String,
    pub title: String,
    /// A few words that stand for the facts where there is no room for them.
    pub brief: String,
    /// The index of the story that it is about.
    pub story: Option<usize>,
    pub facts: Vec<Fact>,
}

pub struct Fact {
    pub label: &'static str,
    pub lines: Vec<Line>,
    pub excerpts: Vec<Excerpt>,
    /// What a command printed.
    pub output: Vec<String>,
    /// Whether it comes from this clone's own records, and not from history.
    pub is_local: bool,
}

/// Words, then a name or a command, then more words. Any of them may be empty.
#[derive(Default)]
pub struct Line {
    pub before: String,
    pub code: String,
    pub after: String,
}

impl Card {
    /// Adds the fact, unless it says nothing.
    pub fn add(&mut self, fact: Fact) {
        if !(fact.lines.is_empty() && fact.excerpts.is_empty() && fact.output.is_empty()) {
            self.facts.push(fact);
        }
    }
}

impl Fact {
    pub fn new(label: &'static str, lines: impl IntoIterator<Item = Line>) -> Self {
        let (excerpts, output) = Default::default();
        Self { label, lines: lines.into_iter().collect(), excerpts, output, is_local: false }
    }

    /// Keeps the first `most` lines, and counts the rest.
    #[must_use]
    pub fn at_most(mut self, most: usize) -> Self {
        if self.lines.len() > most.saturating_add(1) {
            let more = format!("and {} more", self.lines.len() - most);
            self.lines.splice(most.., [Line::text(&more)]);
        }
        self
    }

    #[must_use]
    pub fn showing(self, excerpts: &[Excerpt]) -> Self {
        Self { excerpts: excerpts.to_vec(), ..self }
    }

    #[must_use]
    pub fn printing(self, output: &str) -> Self {
        const MOST_LINES: usize = 12;
        let lines = output.lines().filter(|line| !line.trim().is_empty()).take(MOST_LINES);
        Self { output: lines.map(|line| text::clip(line, 200).into()).collect(), ..self }
    }

    #[must_use]
    pub fn local(self) -> Self {
        Self { is_local: true, ..self }
    }
}

impl Line {
    pub fn new(before: &str, code: &str, after: &str) -> Self {
        let (before, after) = (text::line(before, LONGEST_TEXT), text::line(after, LONGEST_TEXT));
        // Spaces in a command may matter.
        let code = text::clip(&text::inert(code).replace(['\n', '\t'], " "), 2_000).into();
        Self { before, code, after }
    }

    pub fn text(words: &str) -> Self {
        Self::new(words, "", "")
    }

    /// A sentence that may end in a command.
    pub fn hint(sentence: &str) -> Self {
        let (words, command) = words::split_command(sentence);
        Self::new(words, command, "")
    }
}

/// The parts that are not empty, with spaces between them.
pub fn spaced(parts: &[impl AsRef<str>]) -> String {
    let parts = parts.iter().map(AsRef::as_ref).filter(|part| !part.is_empty());
    parts.collect::<Vec<_>>().join(" ")
}
