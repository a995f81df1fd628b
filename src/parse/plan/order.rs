//! Looking stories up, and the order in which they can be worked on.

use rustc_hash::{FxHashMap, FxHashSet};

use super::markdown::title;
use super::{Flag, Plan, Story};
use crate::util::error::{Error, Result};
use crate::util::text;

impl Plan {
    /// The number of stories that are done.
    pub fn done(&self) -> usize {
        self.counted().filter(|story| story.flag == Flag::Done).count()
    }

    /// The number of stories, as the plan's tool counts them.
    pub fn total(&self) -> usize {
        self.counted().count()
    }

    fn counted(&self) -> impl Iterator<Item = &Story> {
        let counts_parts = self.dialect.counts_parts();
        self.stories.iter().filter(move |story| counts_parts || story.parent.is_none())
    }

    /// Whether a story is unfinished, or a line looks like one.
    pub fn has_open_work(&self) -> bool {
        self.stories.iter().any(Story::is_unfinished) || !self.unread.is_empty()
    }

    /// The index of the story with this id. An exact match is preferred to a match in another case.
    pub fn position(&self, id: &str) -> Option<usize> {
        let first = |test: &dyn Fn(&Story) -> bool| self.stories.iter().position(test);
        first(&|story| story.has_id && story.id == id)
            .or_else(|| first(&|story| story.id == id))
            .or_else(|| first(&|story| story.id.eq_ignore_ascii_case(id)))
            .or_else(|| first(&|story| story.aliases.iter().any(|it| it.eq_ignore_ascii_case(id))))
            .or_else(|| first(&|story| !story.has_id && story.title == id))
    }

    /// The indexes of the stories that the one at `index` is a part of, nearest first.
    pub fn enclosing(&self, index: usize) -> Vec<usize> {
        let story = &self.stories[index];
        if let Some(parent) = &story.parent {
            return Vec::from_iter(self.position(parent));
        }
        let outer = |&inner: &usize| {
            let depth = self.stories[inner].depth.checked_sub(1)?;
            self.stories[..inner].iter().rposition(|it| it.depth <= depth)
        };
        std::iter::successors(Some(index), outer).skip(1).collect()
    }

    /// A name for a list of dependencies, which still finds the story once another is put above it.
    pub fn lasting_name(&self, index: usize) -> &str {
        let Story { id, title, has_id, .. } = &self.stories[index];
        if *has_id || title.contains([',', ';']) || self.position(title) != Some(index) {
            id
        } else {
            title
        }
    }

    /// Like [`Plan::position`], but fails with an error that suggests the nearest id.
    pub fn find(&self, id: &str) -> Result<usize> {
        self.position(id).ok_or_else(|| {
            let shown = text::line(id, 80);
            let error = Error::invalid(format!("the plan has no story `{shown}`"));
            match self.nearest(&shown.to_lowercase()) {
                Some(Story { id, title, .. }) => error
                    .hint(format!(
                        "the nearest is `{}`: {}",
                        text::line(id, 80),
                        text::line(title, 80)
                    ))
                    .hint("to list the stories, run: ralph-git status"),
                None => error.hint(
                    "the plan has no stories yet; to add one, see: ralph-git story add --help",
                ),
            }
        })
    }

    /// Like [`Plan::find`], but if the id is used twice, prefers a story whose flag is not `flag`
    /// yet.
    pub fn find_to_set(&self, id: &str, flag: Flag) -> Result<usize> {
        let first = self.find(id)?;
        let is_meant = |story: &Story| {
            story.id == self.stories[first].id
                && story.flag != flag
                && (flag == Flag::Open || story.flag != Flag::Done)
        };
        Ok(self.stories.iter().position(is_meant).unwrap_or(first))
    }

    fn nearest(&self, wanted: &str) -> Option<&Story> {
        let number =
            |id: &str| id.trim_start_matches(|c: char| !c.is_ascii_digit()).parse::<u64>().ok();
        self.stories.iter().min_by_key(|story| {
            let same_number = number(wanted).is_some() && number(wanted) == number(&story.id);
            let in_title = wanted.len() > 3 && story.title.to_lowercase().contains(wanted);
            let id = text::clip(&story.id, 80).to_lowercase();
            (!same_number, !in_title, strsim::damerau_levenshtein(wanted, &id))
        })
    }

    /// The stories that can be started now, the most urgent first.
    pub fn ready(&self) -> Vec<usize> {
        let waits_on = self.waits_on();
        let unfinished = self.stories.iter().filter(|story| story.is_unfinished());
        let stage = unfinished.filter_map(|story| story.order.stage).min();
        let blocked = self.stories.iter().filter(|story| story.flag == Flag::Blocked);
        let blocked: FxHashSet<_> = blocked.map(|story| &story.id).collect();
        let is_ready = |&index: &usize| {
            let story = &self.stories[index];
            story.flag == Flag::Open
                && !story.optional
                && waits_on[index].is_empty()
                && (story.order.stage.is_none() || story.order.stage == stage)
                && story.parent.as_ref().is_none_or(|parent| !blocked.contains(parent))
        };
        let mut ready: Vec<usize> = (0..self.stories.len()).filter(is_ready).collect();
        let priority = |story: &Story| story.priority.unwrap_or(f64::INFINITY);
        ready.sort_by(|&a, &b| {
            let (a, b) = (&self.stories[a], &self.stories[b]);
            (a.order.class.cmp(&b.order.class))
                .then(priority(a).total_cmp(&priority(b)))
                .then(a.order.tiebreak.total_cmp(&b.order.tiebreak))
        });
        ready
    }

    /// Finds a dependency cycle among unfinished stories. Each story in the result depends on the
    /// next, and the last depends on the first.
    pub fn cycle(&self) -> Option<Vec<usize>> {
        let mut waits_on = self.waits_on();
        let mut on_path = vec![false; waits_on.len()];
        for start in 0..waits_on.len() {
            let mut path = vec![start];
            while let Some(&story) = path.last() {
                on_path[story] = true;
                match waits_on[story].pop() {
                    Some(next) if on_path[next] => {
                        return Some(path.into_iter().skip_while(|&story| story != next).collect());
                    }
                    Some(next) => path.push(next),
                    None => {
                        on_path[story] = false;
                        path.pop();
                    }
                }
            }
        }
        None
    }

    /// For each story, the unfinished stories that it depends on. A story also waits for its parts,
    /// and they wait for whatever it depends on.
    fn waits_on(&self) -> Vec<Vec<usize>> {
        let mut by_id = FxHashMap::default();
        if self.stories.iter().any(|story| !story.depends_on.is_empty() || story.parent.is_some()) {
            let stories = self.stories.iter().enumerate().rev();
            let unnamed = stories.clone().filter(|(_, story)| !story.has_id);
            by_id.extend(unnamed.map(|(index, story)| (story.title.to_ascii_lowercase(), index)));
            by_id.extend(stories.map(|(index, story)| (story.id.to_ascii_lowercase(), index)));
        }
        let is_unfinished =
            |&index: &usize| matches!(self.stories[index].flag, Flag::Open | Flag::Blocked);
        // `Task 2` and `US-002: Pay` name a story as its heading does.
        let find = |name: &String| {
            let mut forms = [name.as_str()].into_iter().chain(title::split_id(name).map(|it| it.0));
            forms.find_map(|form| by_id.get(&form.to_ascii_lowercase()).copied())
        };
        let waits = |story: &Story| {
            story.depends_on.iter().filter_map(find).filter(is_unfinished).collect()
        };
        let mut waits_on: Vec<Vec<usize>> = self.stories.iter().map(waits).collect();
        for (index, story) in self.stories.iter().enumerate() {
            let parent = story.parent.as_ref().and_then(|id| by_id.get(&id.to_ascii_lowercase()));
            let Some(&parent) = parent.filter(|&&parent| parent != index) else { continue };
            let mut inherited: Vec<usize> = waits(&self.stories[parent]);
            inherited.retain(|&other| self.stories[other].parent != story.parent);
            waits_on[index].extend(inherited);
            waits_on[parent].extend(story.is_unfinished().then_some(index));
        }
        waits_on
    }
}
