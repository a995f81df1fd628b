//! Changes a plan in place, and proves that nothing else changed.

use std::borrow::Cow;

use super::encoding::Decoded;
use super::format::{self, Fault, parse};
use super::{Flag, Plan, PlanError, Story, Syntax};

/// One change. Numbers are indexes into [`Plan::stories`].
#[derive(Clone, Debug, PartialEq)]
pub enum Edit {
    Done(usize),
    Reopen(usize),
    /// With the reason.
    Block(usize, String),
    Add(NewStory),
    /// Writes a commit's hash beside a Markdown story. A JSON plan stays as it is.
    Annotate(usize, String),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct NewStory {
    /// Left out, it is the next in the plan's own pattern.
    pub id: Option<String>,
    pub title: String,
    pub description: String,
    pub criteria: Vec<String>,
    pub check: Option<String>,
    pub priority: Option<f64>,
    pub depends_on: Vec<String>,
    pub done: bool,
    pub cancelled: bool,
    /// Where it was imported from, by which a second import knows it.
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
    /// The story whose flag this sets, the flag, and the reason for a block.
    pub(super) fn flagging(&self) -> Option<(usize, Flag, &str)> {
        match self {
            Self::Done(index) => Some((*index, Flag::Done, "")),
            Self::Reopen(index) => Some((*index, Flag::Open, "")),
            Self::Block(index, reason) => Some((*index, Flag::Blocked, reason.trim())),
            _ => None,
        }
    }

    fn target(&self) -> Option<usize> {
        match self {
            Self::Annotate(index, _) => Some(*index),
            _ => self.flagging().map(|(index, ..)| index),
        }
    }
}

/// A plan with no stories, in the format that the file's name asks for.
pub fn blank(path: &str) -> Vec<u8> {
    format::choose(path, "").map_or("", |format| format.blank()).into()
}

/// The plan's bytes after `edit`.
pub fn edit(path: &str, bytes: &[u8], edit: &Edit) -> Result<Vec<u8>, PlanError> {
    let old = parse(path, bytes)?;
    let file = Decoded::new(bytes);
    let in_file = |fault: Fault| fault.in_file(path, &file.text);
    let edit = settle(edit, &old).map_err(in_file)?;
    let splices =
        format::choose(path, &file.text).and_then(|format| format.edit(&file.text, &edit));
    let edited = file.encode(&format::apply(&file.text, splices.map_err(in_file)?));
    match parse(path, &edited) {
        Ok(new) if is_as_intended(&old, &new, &edit) => Ok(edited),
        Err(error) if edited.len() > super::SIZE_LIMIT => Err(error),
        _ => Err(in_file(Fault::new(
            "this edit would not read back as intended, so make it by hand",
        ))),
    }
}

/// Checks the edit against the plan, and gives a new story its id.
fn settle<'e>(edit: &'e Edit, plan: &Plan) -> Result<Cow<'e, Edit>, Fault> {
    if let Some(index) = edit.target().filter(|&index| index >= plan.stories.len()) {
        return Err(Fault::new(format!("the plan has no story number {}", index + 1)));
    }
    let Edit::Add(story) = edit else {
        return Ok(Cow::Borrowed(edit));
    };
    if story.title.trim().is_empty() {
        return Err(Fault::new("a new story needs a title"));
    }
    let filled = |text: &Option<String>| {
        Some(text.as_ref()?.trim().to_owned()).filter(|text| !text.is_empty())
    };
    let id = filled(&story.id).or_else(|| next_id(plan));
    if let Some(id) = id.as_ref().filter(|id| is_taken(plan, id)) {
        return Err(Fault::new(format!("the plan already has a story `{id}`")));
    }
    Ok(Cow::Owned(Edit::Add(NewStory {
        id,
        check: filled(&story.check),
        priority: story.priority.filter(|priority| priority.is_finite()),
        ..story.clone()
    })))
}

pub(super) fn is_taken(plan: &Plan, id: &str) -> bool {
    plan.stories.iter().any(|story| story.has_id && story.id.eq_ignore_ascii_case(id))
}

/// One past the highest id that shares the last native story's prefix. Where ids are slugs or
/// absent there is no next.
fn next_id(plan: &Plan) -> Option<String> {
    if plan.stories.is_empty() {
        return (plan.syntax == Syntax::Json).then(|| "US-001".to_owned());
    }
    let numbered = |story: &Story| {
        let id = story.id.strip_suffix(char::is_lowercase).unwrap_or(&story.id);
        let prefix = id.trim_end_matches(|c: char| c.is_ascii_digit());
        let number = id[prefix.len()..].parse::<u64>().ok().filter(|_| story.has_id)?;
        Some((prefix.to_owned(), number, id.len() - prefix.len()))
    };
    let stories = plan.stories.iter().rev();
    let native = stories.clone().filter(|story| story.source.is_none()).find_map(numbered);
    let (prefix, _, width) = native.or_else(|| stories.clone().find_map(numbered))?;
    let highest = stories
        .filter_map(numbered)
        .filter(|id| id.0.eq_ignore_ascii_case(&prefix))
        .map(|id| id.1)
        .max()?;
    Some(format!("{prefix}{:0width$}", highest.checked_add(1)?))
}

fn is_as_intended(old: &Plan, new: &Plan, edit: &Edit) -> bool {
    let mut expected = old.stories.clone();
    match edit {
        Edit::Add(story) => {
            let at =
                old.stories.iter().zip(&new.stories).take_while(|(old, new)| old == new).count();
            let is_faithful = |added: &&Story| {
                (added.flag, &added.check) == (story.flag(), &story.check)
                    && story.id.as_ref().is_none_or(|id| *id == added.id)
            };
            let Some(added) = new.stories.get(at).filter(is_faithful) else {
                return false;
            };
            expected.insert(at, added.clone());
            for (place, story) in (1_usize..).zip(&mut expected).filter(|(_, story)| !story.has_id)
            {
                story.id = place.to_string();
            }
        }
        _ => {}
    }
    if let Some((index, flag, _)) = edit.flagging() {
        expected[index].flag = flag;
        expected[index].blocked = new.stories.get(index).and_then(|story| story.blocked.clone());
    }
    new.stories == expected && new.branch == old.branch && new.flaws.len() <= old.flaws.len()
}
