//! The stories that a commit says it has finished.

use std::cell::OnceCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::topic::{Topic, WordIndex};
use crate::history::state::{Step, StoryKey, StoryRecord, TrackedPlan};
use crate::parse::plan::{self, Flag, Story, Syntax};
use crate::util::text;

/// A word that more than one in so many of a plan's stories have is about the whole product.
const COMMON_SHARE: usize = 6;
/// However small the plan is, a few stories about one thing may share a word.
const RELATED_STORIES: usize = 3;

pub struct Claim<'a> {
    pub id: &'a str,
    /// The story as it was before the commit, so that it cannot excuse itself.
    pub asked: &'a Story,
    pub record: &'a StoryRecord,
    plan: &'a TrackedPlan,
    /// Made on first use, and shared by the claims on one plan.
    words: Rc<OnceCell<WordIndex>>,
}

/// The stories that the commit marks done. Some loops write a story, or commit the whole plan, only
/// as they finish the work.
pub fn of<'a>(step: &'a Step) -> Vec<Claim<'a>> {
    let mut claims = Vec::new();
    for change in step.gated_plan_changes() {
        let Some(plan) = step.after.plans.get(&change.path) else { continue };
        let mut added = change.added_as_done();
        if !step.has_code() || (change.is_written_afresh() && plan.plan.syntax == Syntax::Markdown)
        {
            added.clear();
        }
        let words = Rc::default();
        let claim =
            |it| Claim { words: Rc::clone(&words), ..Claim::at(step, plan, plan.story(it)) };
        claims.extend(change.flips().chain(added).map(claim));
    }
    claims
}

impl<'a> Claim<'a> {
    fn at(step: &'a Step, plan: &'a TrackedPlan, now: (&'a Story, &'a StoryRecord)) -> Self {
        let asked = step.before.story(now.1.key).unwrap_or(now).0;
        Self { id: &now.0.id, asked, record: now.1, plan, words: Rc::default() }
    }

    /// The claim of an earlier commit, if the story is still marked done.
    pub fn still_made(step: &'a Step, key: StoryKey) -> Option<Self> {
        let found = step.after.plans.values().find_map(|plan| Some((plan, plan.find(key)?)));
        found.filter(|it| it.1.0.flag == Flag::Done).map(|(plan, it)| Self::at(step, plan, it))
    }

    /// The plan's other stories.
    pub fn others(&self) -> impl Iterator<Item = &'a Story> {
        self.plan.stories().filter(|it| it.1.key != self.record.key).map(|it| it.0)
    }

    /// How many words `text` shares with this story and with few others.
    pub fn rare_words_in(&self, text: &str) -> usize {
        let shared = Topic::of(self.asked).shared_with(text);
        let most = RELATED_STORIES.max(self.plan.plan.stories.len() / COMMON_SHARE + 1);
        self.words().stories_by_word(&shared).filter(|stories| stories.len() <= most).count()
    }

    /// Whether `text` has a word of one of the story's criteria that no other story has.
    pub fn owns_word_in(&self, text: &str) -> bool {
        let shared = Topic::of_text(&self.asked.criteria.join(" ")).shared_with(text);
        self.words().stories_by_word(&shared).any(|stories| stories.len() == 1)
    }

    /// Whether `text` has more words of some other story than of this one.
    pub fn fits_another_better(&self, text: &str) -> bool {
        let (topic, mut shared) = (Topic::of_text(text), FxHashMap::<usize, usize>::default());
        for &index in self.words().stories_by_word(&topic).flatten() {
            *shared.entry(index).or_default() += 1;
        }
        let own = Topic::of(self.asked).overlap(text);
        let is_other = |index: usize| self.plan.records[index].key != self.record.key;
        shared.into_iter().any(|(index, count)| count > own && is_other(index))
    }

    fn words(&self) -> &WordIndex {
        self.words.get_or_init(|| WordIndex::of(&self.plan.plan.stories))
    }

    /// The hint, given what there is `to_do`.
    pub fn advice(&self, to_do: &str) -> String {
        let id = text::shell_word(self.id);
        format!("{to_do}, or until then reopen the story: ralph-git story reopen {id}")
    }
}

/// Whether `text` speaks of a numbered part of the roadmap, as "left for phase 2" does.
pub fn names_a_phase(text: &str) -> bool {
    let mut pairs = text::words(text).zip(text::words(text).skip(1));
    pairs.any(|it| text::is_among(it.0, "phase") && it.1.starts_with(char::is_numeric))
}

/// Whether `text` has the story's id, in any case. A task with none may begin with a label that serves
/// as one, as "**T4.2 Export**" does.
pub fn names(text: &str, story: &Story) -> bool {
    let first = story.title.split(' ').next().unwrap_or_default().trim_matches(['*', ':']);
    let is_label = first.starts_with(char::is_alphabetic) && first.ends_with(char::is_numeric);
    let name = if story.has_id { Some(&*story.id) } else { is_label.then_some(first) };
    name.is_some_and(|it| plan::mentions(&text.to_lowercase(), &it.to_lowercase()).is_some())
}
