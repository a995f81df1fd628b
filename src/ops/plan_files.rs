//! The plan and the log in the working tree, as `story` and `note` edit them.

use std::fs::File;

use jiff::ZonedDateTime;

use crate::git::Repo;
use crate::history::walk::History;
use crate::ops::{discover, worktree};
use crate::parse::plan::{Edit, Files, Flag, NewStory, Plan, Source, Story, logged};
use crate::parse::progress::Entry;
use crate::parse::{plan, progress};
use crate::util::error::{Error, Result};
use crate::util::{files, text};

/// The plan and the log. Edits are kept in memory until [`PlanFiles::save`] writes and stages them.
/// Other commands that edit these files wait until this value is dropped.
pub struct PlanFiles<'a> {
    repo: &'a Repo,
    files: Files<'a>,
    pub source: Source,
    /// The log's path.
    pub log: String,
    _lock: File,
}

impl<'a> PlanFiles<'a> {
    /// Finds the plan and the log. Either may not exist yet.
    pub fn open(history: &History<'a>, named_plan: Option<String>) -> Result<Self> {
        let repo = history.repo;
        repo.root()?;
        let _lock = worktree::lock(repo)?;
        let paths = discover::paths_to_edit(history, named_plan)?;
        Ok(Self { repo, files: Files::working(repo), source: paths.plan, log: paths.log, _lock })
    }

    pub fn read_plan(&self) -> Result<Plan> {
        let parsed = self.files.load(&self.source)?.ok_or_else(|| {
            Error::invalid(format!("there is no plan at {}", self.source.path))
                .hint("start one: ralph-git story add 'The first story'")
        })?;
        Ok(parsed?)
    }

    /// Whether the plan has stories, or is too broken to tell.
    pub fn may_have_stories(&self) -> bool {
        self.files.load(&self.source).ok().flatten().is_some_and(|parsed| match parsed {
            Ok(plan) => !plan.stories.is_empty(),
            Err(error) => error.place.is_some(),
        })
    }

    /// Sets a story's flag and adds a log entry. Returns the story as it was before.
    pub fn set_flag(&mut self, id: &str, flag: Flag, remark: Option<&str>) -> Result<Story> {
        let plan = self.read_plan()?;
        let index = plan.find_to_set(id, flag)?;
        let story = &plan.stories[index];
        let (edit, entry) = match flag {
            Flag::Done => (Edit::Done(index), Entry::done(story, ZonedDateTime::now())),
            Flag::Blocked => (
                Edit::Block(index, remark.unwrap_or("no reason given").into()),
                Entry::blocked(story, ZonedDateTime::now()),
            ),
            Flag::Open | Flag::Cancelled => {
                (Edit::Reopen(index), Entry::reopened(story, ZonedDateTime::now()))
            }
        };
        if story.flag != flag || (flag == Flag::Blocked && remark.is_some()) {
            self.edit_plan(&plan, &edit)?;
        }
        // Undoing a "done" that was never committed removes its empty entry, and adds none.
        let is_withdrawn =
            story.flag != flag && self.withdraw_entries(story)? && flag == Flag::Open;
        match remark.filter(|_| flag == Flag::Blocked && !plan.dialect.has_room_for_reasons()) {
            Some(why) => self.append(&Entry { lines: vec![logged::block(story, why)], ..entry })?,
            None if (story.flag != flag && !is_withdrawn) || remark.is_some() => {
                let entry =
                    Entry { lines: remark.into_iter().map(str::to_owned).collect(), ..entry };
                // Only the reason for a block is also kept in the plan.
                match remark.is_some() && flag != Flag::Blocked {
                    true => self.append(&entry)?,
                    false => self.append_if_log_exists(&entry)?,
                }
            }
            None => {}
        }
        // Stage the story's file even if the flag had already been set by hand.
        let path = story.file.as_ref().unwrap_or(&self.source.path);
        let bytes = self.files.read(path, plan::SIZE_LIMIT)?;
        self.files.edited.extend(bytes.map(|bytes| (path.clone(), bytes)));
        Ok(story.clone())
    }

    /// Gives the reason why a story has no test that proves it.
    pub fn waive(&mut self, id: &str, reason: &str) -> Result<()> {
        let plan = self.read_plan()?;
        self.edit_plan(&plan, &Edit::Waive(plan.find_to_set(id, Flag::Done)?, Some(reason.into())))
    }

    fn edit_plan(&mut self, plan: &Plan, edit: &Edit) -> Result<()> {
        self.files.edit(&self.source, plan, edit)?;
        let line = logged::waiver(plan, edit);
        line.map_or(Ok(()), |line| self.append(&Entry::note(&line, ZonedDateTime::now())))
    }

    /// Adds stories, starting a plan if there is none. Returns them as the plan now has them.
    pub fn add(&mut self, stories: Vec<NewStory>) -> Result<Vec<Story>> {
        if stories.is_empty() {
            return Ok(Vec::new());
        }
        let before = self.plan_or_blank()?;
        if let Some(id) =
            stories.iter().flat_map(|it| &it.id).find(|id| before.position(id).is_some())
        {
            let message = format!("the plan already has a story `{}`", text::line(id, 80));
            return Err(Error::invalid(message).hint("choose another id, or leave it out"));
        }
        let blocks: Vec<_> = stories
            .iter()
            .map(|it| it.blocked.clone().filter(|_| !it.done && !it.cancelled))
            .collect();
        self.files.edit(&self.source, &before, &Edit::Add(stories))?;
        let after = self.read_plan()?;
        let origins = plan::follow(&before, &after).origin;
        let added: Vec<_> = (0..origins.len()).filter(|&index| origins[index].is_none()).collect();
        for (&index, why) in added.iter().zip(blocks).filter_map(|(at, why)| Some((at, why?))) {
            self.files.edit(&self.source, &after, &Edit::Block(index, why))?;
        }
        // Name no ids, or this note would be mistaken for a story's own entry when it is done.
        let remark = format!("Added {} to the plan.", text::count(added.len(), "story"));
        self.append_if_log_exists(&Entry::note(&remark, ZonedDateTime::now()))?;
        let stories = self.read_plan()?.stories;
        Ok(added.into_iter().map(|index| stories[index].clone()).collect())
    }

    /// Parses the plan, or gives an empty one if there is none.
    pub fn plan_or_blank(&self) -> Result<Plan> {
        self.files.load_or_blank(&self.source)
    }

    /// Adds a note or a pinned lesson to the log, starting a log if there is none.
    pub fn note(&mut self, words: &str, is_pinned: bool) -> Result<()> {
        match is_pinned {
            true => self.edit_log(|log| progress::add_lesson(log, words)),
            false => self.append(&Entry::note(words, ZonedDateTime::now())),
        }
    }

    /// Writes and stages the edited files, and returns the staged paths.
    pub fn save(self, command: &str) -> Result<Vec<String>> {
        let mut files = Vec::from_iter(self.files.edited);
        files.sort_by_key(|(path, _)| *path == self.log);
        let mut staged = Vec::new();
        for (path, _) in &files {
            if !self.repo.ignores(path)? {
                staged.push(path.clone());
            }
        }
        worktree::save_staged(self.repo, &staged, command)?;
        let read_current = |(path, _): &(String, _)| self.repo.working_file(path, usize::MAX);
        let earlier = files.iter().map(read_current).collect::<Result<Vec<_>>>()?;
        let saved = worktree::write_working(self.repo, &files, command)
            .and_then(|()| self.repo.index().add(staged.iter().map(String::as_str)));
        if saved.is_err() {
            // Roll back, or a retry would make the same edit twice.
            for ((path, _), earlier) in files.iter().zip(earlier) {
                match earlier {
                    Some(bytes) => self.repo.write_working_file(path, &bytes).ok(),
                    None => {
                        let made = Some(self.repo.working_path(path)?).filter(|it| it.is_file());
                        made.and_then(|file| files::remove(&file).ok())
                    }
                };
            }
        }
        saved.map(|()| staged)
    }

    fn edit_log(&mut self, edit: impl Fn(&[u8]) -> Vec<u8>) -> Result<()> {
        let log = self.files.read(&self.log, progress::SIZE_LIMIT)?;
        self.files.edited.insert(self.log.clone(), edit(log.as_deref().unwrap_or(b"# Progress\n")));
        Ok(())
    }

    /// Removes the uncommitted entries that only say that `story` is done. Returns whether there
    /// were any.
    fn withdraw_entries(&mut self, story: &Story) -> Result<bool> {
        let committed = self.repo.file(self.repo.head_tree()?, &self.log)?;
        let (Some(committed), Some(log)) =
            (committed, self.files.read(&self.log, progress::SIZE_LIMIT)?)
        else {
            return Ok(false);
        };
        let rest = progress::without_empty_entries(&committed, &log, story);
        let has_changed = rest != log;
        if has_changed {
            self.files.edited.insert(self.log.clone(), rest);
        }
        Ok(has_changed)
    }

    fn append(&mut self, entry: &Entry) -> Result<()> {
        self.edit_log(|log| progress::append(log, entry))
    }

    fn append_if_log_exists(&mut self, entry: &Entry) -> Result<()> {
        match self.files.read(&self.log, progress::SIZE_LIMIT)? {
            Some(_) => self.append(entry),
            None => Ok(()),
        }
    }
}
