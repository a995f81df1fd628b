//! Which ids a plan has taken, and the next in its own pattern.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Plan, Syntax};

#[derive(Default)]
pub(super) struct Ids {
    /// In lower case, as the prefixes below are.
    taken: FxHashSet<String>,
    highest: FxHashMap<String, u64>,
    /// Of the last numbered story that was not imported, and of the last that was.
    native: Option<Pattern>,
    imported: Option<Pattern>,
    /// For a plan's first story, which has no other to follow.
    first: Option<Pattern>,
}

/// `US-001` has the prefix `US-` and three digits.
struct Pattern {
    prefix: String,
    digits: usize,
}

impl Ids {
    pub fn of(plan: &Plan) -> Self {
        let starts = plan.stories.is_empty() && plan.syntax == Syntax::Json;
        let first = starts.then(|| Pattern { prefix: "US-".into(), digits: 3 });
        let mut ids = Self { first, ..Self::default() };
        for story in plan.stories.iter().filter(|story| story.has_id) {
            ids.take(&story.id);
            ids.follow(&story.id, story.source.is_some());
        }
        ids
    }

    /// Tells whether `id` was still free.
    pub fn take(&mut self, id: &str) -> bool {
        self.taken.insert(id.to_ascii_lowercase())
    }

    /// Learns from the id of one more story at the plan's end.
    pub fn follow(&mut self, id: &str, is_imported: bool) {
        self.first = None;
        let id = id.strip_suffix(char::is_lowercase).unwrap_or(id);
        let prefix = id.trim_end_matches(|c: char| c.is_ascii_digit());
        let Ok(number) = id[prefix.len()..].parse() else { return };
        let highest = self.highest.entry(prefix.to_ascii_lowercase()).or_default();
        *highest = (*highest).max(number);
        let pattern = Some(Pattern { prefix: prefix.into(), digits: id.len() - prefix.len() });
        match is_imported {
            true => self.imported = pattern,
            false => self.native = pattern,
        }
    }

    /// The first free id past the highest with the same prefix. Where ids are slugs or absent
    /// there is none.
    pub fn take_next(&mut self) -> Option<String> {
        let Pattern { prefix, digits } =
            [&self.native, &self.imported, &self.first].into_iter().flatten().next()?;
        let highest = self.highest.get(&prefix.to_ascii_lowercase()).copied().unwrap_or(0);
        let mut ids = (highest.checked_add(1)?..=u64::MAX).map(|n| format!("{prefix}{n:0digits$}"));
        ids.find(|id| self.taken.insert(id.to_ascii_lowercase()))
    }
}
