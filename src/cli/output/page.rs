//! Text for a terminal. Control characters in the input are made harmless, so only a [`Tone`] can
//! add colour.

use anstyle::{AnsiColor, Style};

use crate::util::text;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Good,
    Warning,
    Bad,
    Strong,
    Faint,
}

#[derive(Default)]
pub struct Page(String);

impl Page {
    pub fn text(&mut self, words: &str) -> &mut Self {
        self.0 += &text::inert(words);
        self
    }

    pub fn toned(&mut self, tone: Tone, words: &str) -> &mut Self {
        let style = match tone {
            Tone::Good => AnsiColor::Green.on_default(),
            Tone::Warning => AnsiColor::Yellow.on_default(),
            Tone::Bad => AnsiColor::Red.on_default().bold(),
            Tone::Strong => Style::new().bold(),
            Tone::Faint => Style::new().dimmed(),
        };
        self.0 += &format!("{style}{}{style:#}", text::inert(words));
        self
    }

    /// Adds `words` and ends the line.
    pub fn line(&mut self, words: &str) -> &mut Self {
        self.text(words).text("\n")
    }

    pub fn hint(&mut self, hint: &str) -> &mut Self {
        self.toned(Tone::Strong, "hint: ").line(hint)
    }

    pub fn warning(&mut self, message: &str) -> &mut Self {
        self.toned(Tone::Warning, "warning: ").line(message)
    }

    /// Adds a line with a label, padded so that the values of such lines align.
    pub fn field(&mut self, label: &str, value: &str) -> &mut Self {
        self.toned(Tone::Strong, &format!("{label:<11}")).line(value)
    }

    /// Drops the lines that would take the page past `text::MESSAGE_LIMIT`.
    #[must_use]
    pub fn within_limit(self) -> Self {
        let mut room = text::MESSAGE_LIMIT;
        let fits = |line: &&str| {
            let length = anstream::adapter::strip_str(line).flat_map(str::chars).count();
            room.checked_sub(length).map(|left| room = left).is_some()
        };
        Self(self.0.split_inclusive('\n').filter(fits).collect())
    }

    pub fn append(&mut self, other: &Self) {
        self.0 += &other.0;
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}
