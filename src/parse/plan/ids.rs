//! Tracks the ids that a plan uses, and generates the next id in the same pattern.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Plan;

#[derive(Default)]
pub(super) struct Ids {
    /// The ids in use, in lower case.
    taken: FxHashSet<String>,
    /// The highest number for each prefix. The prefixes are in lower case.
    highest: FxHashMap<String, u64>,
    /// The pattern of the last numbered story that was not imported.
    native: Option<Pattern>,
    /// The pattern of the last numbered story that was imported.
    imported: Option<Pattern>,
    /// The default pattern, for the first story of an empty plan.
    first: Option<Pattern>,
}

/// `US-001` has the prefix `US-` and three digits.
struct Pattern {
    prefix: String,
    digits: usize,
}

impl Pattern {
    /// The pattern and the number of `id`.
    fn of(id: &str) -> Option<(Self, u64)> {
        let id = id.strip_suffix(char::is_lowercase).unwrap_or(id);
        let prefix = id.trim_end_matches(|c: char| c.is_ascii_digit());
        let number = id[prefix.len()..].parse().ok()?;
        Some((Self { prefix: prefix.into(), digits: id.len() - prefix.len() }, number))
    }
}

impl Ids {
    pub fn of(plan: &Plan) -> Self {
        let first =
            plan.dialect.first_id().filter(|_| plan.stories.is_empty()).and_then(Pattern::of);
        let mut ids = Self { first: first.map(|first| first.0), ..Self::default() };
        for story in plan.stories.iter().filter(|story| story.has_id) {
            ids.take(&story.id);
            if story.parent.is_none() && plan.dialect.is_numbered() {
                ids.follow(&story.id, story.source.is_some());
            }
        }
        ids
    }

    /// Reserves `id`, and returns whether it was free.
    pub fn take(&mut self, id: &str) -> bool {
        self.taken.insert(id.to_ascii_lowercase())
    }

    /// Updates the numbering from the id of a story at the end of the plan.
    pub fn follow(&mut self, id: &str, is_imported: bool) {
        self.first = None;
        let Some((pattern, number)) = Pattern::of(id) else { return };
        let highest = self.highest.entry(pattern.prefix.to_ascii_lowercase()).or_default();
        *highest = (*highest).max(number);
        let pattern = Some(pattern);
        match is_imported {
            true => self.imported = pattern,
            false => self.native = pattern,
        }
    }

    /// Reserves the first free id after the highest with the same prefix. Returns `None` if the
    /// plan's stories are not numbered.
    pub fn take_next(&mut self) -> Option<String> {
        let Pattern { prefix, digits } =
            [&self.native, &self.imported, &self.first].into_iter().flatten().next()?;
        let highest = self.highest.get(&prefix.to_ascii_lowercase()).copied().unwrap_or(0);
        let mut ids = (highest.checked_add(1)?..=u64::MAX).map(|n| format!("{prefix}{n:0digits$}"));
        ids.find(|id| self.taken.insert(id.to_ascii_lowercase()))
    }
}
