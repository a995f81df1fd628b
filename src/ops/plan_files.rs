//! The plan and the log in the working tree, as `story` and `note` edit them.

use std::fs::File;

use chrono::Local;

use crate::git::Repo;
use crate::history::walk::History;
use crate::ops::{discover, worktree};
use crate::parse::plan::{Edit, Flag, NewStory, Plan, Story};
use crate::parse::progress::Entry;
use crate::parse::{plan, progress};
use crate::util::error::{Error, Result};
use crate::util::{files, text};

/// The plan and the log. Edits are kept in memory until [`PlanFiles::save`] writes and stages them.
/// Other commands that edit these files wait until this value is dropped.
pub struct PlanFiles<'a> {
    repo: &'a Repo,
    pub plan: EditedFile,
    pub log: EditedFile,
    _lock: File,
}

/// A working-tree file, with the edits made to it so far.
pub struct EditedFile {
    pub path: String,
    /// `None` while there is no such file.
    bytes: Option<Vec<u8>>,
    is_edited: bool,
}

impl EditedFile {
    fn open(repo: &Repo, path: String, limit: usize) -> Result<Self> {
        Ok(Self { bytes: repo.working_file(&path, limit)?, path, is_edited: false })
    }

    fn set(&mut self, bytes: Vec<u8>) {
        (self.bytes, self.is_edited) = (Some(bytes), true);
    }
}

impl<'a> PlanFiles<'a> {
    /// Reads the plan and the log. Either file may not exist yet.
    pub fn open(history: &History<'a>, named_plan: Option<String>) -> Result<Self> {
        let repo = history.repo;
        repo.root()?;
        let _lock = worktree::lock(repo)?;
        let summary = history.summary(repo.head()?)?;
        let paths = discover::paths_to_edit(repo, &summary.state, named_plan)?;
        Ok(Self {
            repo,
            plan: EditedFile::open(repo, paths.plan, plan::SIZE_LIMIT)?,
            log: EditedFile::open(repo, paths.log, progress::SIZE_LIMIT)?,
            _lock,
        })
    }

    pub fn read_plan(&self) -> Result<Plan> {
        let bytes = self.plan.bytes.as_ref().ok_or_else(|| {
            Error::invalid(format!("there is no plan at {}", self.plan.path))
                .hint("start one: ralph-git story add 'The first story'")
        })?;
        Ok(plan::parse(&self.plan.path, bytes)?)
    }

    /// Whether the plan has stories, or is too broken to tell.
    pub fn may_have_stories(&self) -> bool {
        self.plan.bytes.as_ref().is_some_and(|bytes| match plan::parse(&self.plan.path, bytes) {
            Ok(plan) => !plan.stories.is_empty(),
            Err(error) => error.place.is_some(),
        })
    }

    /// Sets a story's flag and adds a log entry. Returns the story as it was before.
    pub fn set_flag(&mut self, id: &str, flag: Flag, remark: Option<&str>) -> Result<Story> {
        let plan = self.read_plan()?;
        let index = plan.find(id)?;
        let story = &plan.stories[index];
        let (edit, entry) = match flag {
            Flag::Done => (Edit::Done(index), Entry::done(story, Local::now())),
            Flag::Blocked => (
                Edit::Block(index, remark.unwrap_or("no reason given").into()),
                Entry::blocked(story, Local::now()),
            ),
            Flag::Open | Flag::Cancelled => {
                (Edit::Reopen(index), Entry::reopened(story, Local::now()))
            }
        };
        if story.flag != flag || (flag == Flag::Blocked && remark.is_some()) {
            self.edit(&edit)?;
        }
        // An attempt whose commit was refused leaves neither its empty entry nor one that undoes it.
        let was_attempt = story.flag != flag && self.withdraw_entries(story)? && flag == Flag::Open;
        if (story.flag != flag && !was_attempt) || remark.is_some() {
            self.append_if_log_exists(&Entry {
                lines: remark.into_iter().map(str::to_owned).collect(),
                ..entry
            });
        }
        // Stage the plan even if the flag had already been set by hand.
        self.plan.is_edited = true;
        Ok(story.clone())
    }

    /// Gives the reason why a story has no test that proves it.
    pub fn waive(&mut self, id: &str, reason: &str) -> Result<()> {
        self.edit(&Edit::Waive(self.read_plan()?.find(id)?, reason.into()))
    }

    /// Adds stories, starting a plan if there is none. Returns them as the plan now has them.
    pub fn add(&mut self, stories: Vec<NewStory>) -> Result<Vec<Story>> {
        if stories.is_empty() {
            return Ok(Vec::new());
        }
        let before = self.plan_or_blank()?;
        let mut held = stories.clone();
        held.retain(|story| story.blocked.is_some());
        self.edit(&Edit::Add(stories))?;
        for NewStory { source, title, blocked, .. } in held {
            let is_same = |story: &Story| {
                story.source == source && (source.is_some() || story.title == title)
            };
            if let Some((index, why)) =
                self.read_plan()?.stories.iter().rposition(is_same).zip(blocked)
            {
                self.edit(&Edit::Block(index, why))?;
            }
        }
        let after = self.read_plan()?;
        let origins = plan::follow(&before, &after).origin;
        let added: Vec<_> = after
            .stories
            .into_iter()
            .zip(origins)
            .filter(|story| story.1.is_none())
            .map(|story| story.0)
            .collect();
        // Name no ids, or this note would be mistaken for a story's own entry when it is done.
        let remark = format!("Added {} to the plan.", text::count(added.len(), "story"));
        self.append_if_log_exists(&Entry::note(&remark, Local::now()));
        Ok(added)
    }

    /// Parses the plan, starting an empty plan if there is no file.
    pub fn plan_or_blank(&mut self) -> Result<Plan> {
        self.plan.bytes.get_or_insert_with(|| plan::blank(&self.plan.path));
        self.read_plan()
    }

    /// Adds a note or a pinned lesson to the log, starting a log if there is none.
    pub fn note(&mut self, words: &str, is_pinned: bool) {
        let log = self.log.bytes.as_deref().unwrap_or(b"# Progress\n");
        self.log.set(match is_pinned {
            true => progress::add_lesson(log, words),
            false => progress::append(log, &Entry::note(words, Local::now())),
        });
    }

    /// Writes and stages the edited files, and returns the staged paths.
    pub fn save(self, command: &str) -> Result<Vec<String>> {
        let edited = [self.plan, self.log].into_iter().filter(|file| file.is_edited);
        let files: Vec<_> = edited.filter_map(|file| Some((file.path, file.bytes?))).collect();
        let mut staged = Vec::new();
        for (path, _) in &files {
            if !self.repo.ignores(path)? {
                staged.push(path.clone());
            }
        }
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

    fn edit(&mut self, edit: &Edit) -> Result<()> {
        let edited =
            plan::edit(&self.plan.path, self.plan.bytes.as_deref().unwrap_or_default(), edit)?;
        self.plan.set(edited);
        Ok(())
    }

    /// Removes the uncommitted entries that only say that `story` is done. Returns whether there
    /// were any.
    fn withdraw_entries(&mut self, story: &Story) -> Result<bool> {
        let committed = self.repo.file(self.repo.tree_of(self.repo.head()?)?, &self.log.path)?;
        let (Some(committed), Some(log)) = (committed, &self.log.bytes) else { return Ok(false) };
        let rest = progress::without_empty_entries(&committed, log, story);
        let has_changed = rest != *log;
        if has_changed {
            self.log.set(rest);
        }
        Ok(has_changed)
    }

    fn append_if_log_exists(&mut self, entry: &Entry) {
        if let Some(log) = &self.log.bytes {
            self.log.set(progress::append(log, entry));
        }
    }
}
