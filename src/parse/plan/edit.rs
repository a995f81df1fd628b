//! Edits a plan in place, and parses the result to check that nothing else changed.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::format::{self, Fault};
use super::ids::Ids;
use super::read::{self, Reader};
use super::{Flag, Order, Plan, PlanError, Story, vocabulary};
use crate::util::encoding::Decoded;
use crate::util::text;

/// One change to a plan. The numbers are indexes into [`Plan::stories`].
#[derive(Clone, Debug, PartialEq)]
pub enum Edit {
    Done(usize),
    /// A done story loses its waiver too, which was for the work that is now found wanting.
    Reopen(usize),
    /// Blocks a story, with a reason.
    Block(usize, String),
    /// Gives the reason why a story has no test that proves it, or takes it away.
    Waive(usize, Option<String>),
    /// Appends stories, in order.
    Add(Vec<NewStory>),
    /// Writes a commit's hash beside a Markdown story. A JSON plan stays as it is.
    Annotate(usize, String),
}

/// A story to add to a plan.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct NewStory {
    /// If this is `None`, the story gets the next id in the plan's numbering.
    pub id: Option<String>,
    pub title: String,
    pub description: String,
    pub criteria: Vec<String>,
    pub check: Option<String>,
    pub priority: Option<f64>,
    pub depends_on: Vec<String>,
    pub done: bool,
    pub cancelled: bool,
    /// Why the story cannot be worked on yet. Adding it leaves it open, for a second edit to block.
    pub blocked: Option<String>,
    /// The issue that the story comes from. A later import uses this to avoid adding it twice.
    pub source: Option<String>,
}

impl NewStory {
    pub(super) fn flag(&self) -> Flag {
        match (self.done, self.cancelled) {
            (true, _) => Flag::Done,
            (_, true) => Flag::Cancelled,
            _ => Flag::Open,
        }
    }
}

impl Edit {
    /// For an edit that sets a flag: the story's index, the new flag and the reason for a block.
    pub(super) fn flag_change(&self) -> Option<(usize, Flag, &str)> {
        match self {
            Self::Done(index) => Some((*index, Flag::Done, "")),
            Self::Reopen(index) => Some((*index, Flag::Open, "")),
            Self::Block(index, reason) => Some((*index, Flag::Blocked, reason.trim())),
            _ => None,
        }
    }

    /// The index of the story whose waiver goes with this edit.
    pub(super) fn ends_waiver(&self, plan: &Plan) -> Option<usize> {
        let &Self::Reopen(index) = self else { return None };
        let story = plan.stories.get(index)?;
        (story.flag == Flag::Done && story.unproven.is_some()).then_some(index)
    }

    /// The same edit, for the story at `index`.
    pub fn for_story(&self, index: usize) -> Self {
        match self.clone() {
            Self::Done(_) => Self::Done(index),
            Self::Reopen(_) => Self::Reopen(index),
            Self::Block(_, why) => Self::Block(index, why),
            Self::Waive(_, why) => Self::Waive(index, why),
            Self::Annotate(_, hash) => Self::Annotate(index, hash),
            add @ Self::Add(_) => add,
        }
    }

    /// The index of the story that is edited.
    pub fn target(&self) -> Option<usize> {
        match self {
            Self::Annotate(index, _) | Self::Waive(index, _) => Some(*index),
            _ => self.flag_change().map(|(index, ..)| index),
        }
    }
}

impl Reader {
    /// A plan with no stories, in the format that the file's name asks for.
    pub(super) fn blank(&self, path: &str) -> Vec<u8> {
        self.choose(path, "").map_or("", |(_, format)| format.blank()).into()
    }

    /// The bytes of one file after `edit`.
    pub fn edit(&self, path: &str, bytes: &[u8], edit: &Edit) -> Result<Vec<u8>, PlanError> {
        let old = self.parse(path, bytes)?;
        if let Some(index) = edit.ends_waiver(&old) {
            return self.edit(path, &self.edit(path, bytes, &Edit::Waive(index, None))?, edit);
        }
        let file = Decoded::new(bytes);
        let in_file = |fault: Fault| fault.in_file(path, &file.text);
        let edit = prepare(edit, &old).map_err(in_file)?;
        let splices = self.choose(path, &file.text).and_then(|it| it.1.edit(&file.text, &edit));
        let edited = file.encode(&format::apply(&file.text, splices.map_err(in_file)?));
        match self.parse(path, &edited) {
            Ok(new) if is_as_intended(&old, &new, &edit) => Ok(edited),
            Err(error) if edited.len() > super::SIZE_LIMIT => Err(error),
            _ => Err(in_file(Fault::new(
                "ralph-git cannot make this edit safely; edit the file by hand",
            ))),
        }
    }
}

/// Checks the edit against the plan, and gives new stories their ids.
pub(super) fn prepare<'e>(edit: &'e Edit, plan: &Plan) -> Result<Cow<'e, Edit>, Fault> {
    if let Some(index) = edit.target().filter(|&index| index >= plan.stories.len()) {
        return Err(Fault::new(format!("the plan has no story number {}", index + 1)));
    }
    match edit {
        Edit::Add(stories) => Ok(Cow::Owned(Edit::Add(prepare_new(stories.clone(), plan)?))),
        Edit::Waive(_, Some(reason)) if !vocabulary::is_reason(reason) => {
            Err(Fault::new("a waiver needs a reason in words, such as 'only the layout changed'"))
        }
        Edit::Waive(index, Some(reason)) => {
            Ok(Cow::Owned(Edit::Waive(*index, Some(text::line(reason, usize::MAX)))))
        }
        _ => Ok(Cow::Borrowed(edit)),
    }
}

fn prepare_new(mut stories: Vec<NewStory>, plan: &Plan) -> Result<Vec<NewStory>, Fault> {
    let filled = |text: &Option<String>| {
        Some(text.as_ref()?.trim().to_owned()).filter(|text| !text.is_empty())
    };
    let mut ids = Ids::of(plan);
    // A tool knows only ids of its own form, so an imported story gives up its tracker's id.
    let give_up = |story: &mut NewStory| {
        story.id.take_if(|_| story.source.is_some() && plan.dialect.is_tool())
    };
    let given_up: Vec<_> = stories.iter_mut().map(give_up).collect();
    for story in &mut stories {
        if story.title.trim().is_empty() {
            return Err(Fault::new("a new story needs a title"));
        }
        (story.id, story.check) = (filled(&story.id), filled(&story.check));
        story.priority.take_if(|priority| !priority.is_finite());
        if let Some(id) = story.id.as_ref().filter(|id| !ids.take(id)) {
            return Err(Fault::new(format!("the plan already has a story `{id}`")));
        }
    }
    // Generate ids in a second pass, so that a generated id cannot clash with the explicit id of a
    // later story.
    for story in &mut stories {
        story.id = story.id.take().or_else(|| ids.take_next());
        if let Some(id) = &story.id {
            ids.follow(id, story.source.is_some());
        }
    }
    let earlier = plan.stories.iter().filter(|_| plan.dialect.is_tool());
    let earlier = earlier.filter_map(|story| Some((story.source.clone()?, story.id.clone())));
    let new = given_up.into_iter().zip(&stories).filter_map(|(old, new)| old.zip(new.id.clone()));
    let renamed: FxHashMap<_, _> = earlier.chain(new).collect();
    for id in stories.iter_mut().flat_map(|story| &mut story.depends_on) {
        *id = renamed.get(id).unwrap_or(id).clone();
    }
    Ok(stories)
}

/// Whether `new` is `old` with exactly this edit applied.
fn is_as_intended(old: &Plan, new: &Plan, edit: &Edit) -> bool {
    // A story's order follows from the other stories, and so may its dependency on a new one.
    let comparable = |story: &Story| {
        let mut story = Story { order: Order::default(), ..story.clone() };
        story.depends_on.retain(|_| !matches!(edit, Edit::Add(_)));
        story
    };
    let [mut expected, found] =
        [old, new].map(|it| Vec::from_iter(it.stories.iter().map(comparable)));
    if let Edit::Add(wanted) = edit {
        let at = expected.iter().zip(&found).take_while(|(old, new)| old == new).count();
        let matches_request = |(added, wanted): (&Story, &NewStory)| {
            (added.flag, &added.check) == (wanted.flag(), &wanted.check)
                && wanted.id.as_ref().is_none_or(|id| *id == added.id)
        };
        let added = found.get(at..at + wanted.len());
        let Some(added) = added.filter(|added| added.iter().zip(wanted).all(matches_request))
        else {
            return false;
        };
        expected.splice(at..at, added.iter().cloned());
        read::number(expected.iter_mut().collect());
    }
    if let Some((index, flag, _)) = edit.flag_change() {
        expected[index].flag = flag;
        expected[index].blocked = new.stories.get(index).and_then(|story| story.blocked.clone());
    }
    if let Edit::Waive(index, reason) = edit {
        let written = new.stories.get(*index).and_then(|story| story.unproven.clone());
        let is_in_plan = reason.is_some() && old.dialect.has_room_for_reasons();
        expected[*index].unproven = is_in_plan.then(|| written.unwrap_or_default());
    }
    found == expected
        && new.branch == old.branch
        && new.flaws.len() <= old.flaws.len()
        && new.unread.len() <= old.unread.len()
}
