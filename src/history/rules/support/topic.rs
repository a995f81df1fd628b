//! What a story is about, as the set of its words.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::parse::code::tokens;
use crate::parse::plan::Story;
use crate::util::text::is_among;

/// Words that any story, and any remark on one, might have.
const COMMON: &str = "the and for with that this from not are was has have can when then all any \
    new use user want will should must into its via only each but yet now get fetch set handle create \
    implement implemented implementation add added pass passes typecheck work works src lib app index";

pub struct Topic(FxHashSet<String>);

/// For each word of a plan, the indexes of the stories that have it.
pub struct WordIndex(FxHashMap<String, Vec<usize>>);

impl WordIndex {
    pub fn of(stories: &[Story]) -> Self {
        let mut index: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (at, story) in stories.iter().enumerate() {
            Topic::of(story).0.into_iter().for_each(|word| index.entry(word).or_default().push(at));
        }
        Self(index)
    }

    /// For each word of `topic`, the stories that have it.
    pub fn stories_by_word<'a>(&'a self, topic: &'a Topic) -> impl Iterator<Item = &'a [usize]> {
        topic.0.iter().map(|word| self.0.get(word).map_or(&[][..], Vec::as_slice))
    }
}

impl Topic {
    pub fn of(story: &Story) -> Self {
        Self(story.texts().flat_map(|text| stems(text)).collect())
    }

    pub fn of_title(story: &Story) -> Self {
        Self::of_text(&story.title)
    }

    pub fn of_text(text: &str) -> Self {
        Self(stems(text).collect())
    }

    /// Whether `text` is about one of the story's criteria in particular.
    pub fn is_criterion_of(story: &Story, text: &str) -> bool {
        story
            .criteria
            .iter()
            .map(|it| Self::of_text(it))
            .any(|it| it.overlap(text) >= it.len().clamp(2, 3) && it.is_covered_by(text))
    }

    /// The words that `text` has too.
    pub fn shared_with(&self, text: &str) -> Self {
        Self(stems(text).filter(|stem| self.0.contains(stem)).collect())
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// How many different words of `text` the story has too.
    pub fn overlap(&self, text: &str) -> usize {
        self.shared_with(text).len()
    }

    /// Whether `text` has more than half of the story's words.
    pub fn is_covered_by(&self, text: &str) -> bool {
        self.overlap(text) * 2 > self.0.len()
    }

    /// Whether the story has every word of `text`.
    pub fn has_all_of(&self, text: &str) -> bool {
        stems(text).all(|stem| self.0.contains(&stem))
    }

    /// Whether the story has more than half of the words of `text`.
    pub fn covers(&self, text: &str) -> bool {
        self.overlap(text) * 2 > stems(text).collect::<FxHashSet<_>>().len()
    }
}

/// The telling words of a text, cut short so that `reminder` matches `reminds`.
fn stems(text: &str) -> impl Iterator<Item = String> {
    let is_telling = |word: &String| {
        // As `30` and `5mb` are.
        let is_amount = word.len() >= 2 && word.starts_with(|it: char| it.is_ascii_digit());
        (word.len() >= 3 && word.starts_with(char::is_alphabetic) && !is_among(word, COMMON))
            || (is_amount && !word.starts_with('0'))
    };
    tokens::words(text).filter(is_telling).map(|word| {
        let stem = ["ing", "ed", "es", "s", "e"].iter().find_map(|end| word.strip_suffix(end));
        let stem = stem.filter(|it| it.len() >= 3).unwrap_or(&word);
        // The endings change a last `y`, and double a last letter: retry, retried; tag, tagged.
        let is_changed =
            matches!(stem.as_bytes(), [_, _, .., one, last] if (one == last && last.is_ascii_alphabetic()) || b"yi".contains(last));
        stem[..stem.len() - usize::from(is_changed)].chars().take(6).collect()
    })
}
