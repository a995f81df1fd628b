//! Loads a plan from a tree or from the working tree, with the other files that say how to read it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::dialect::backlog;
use super::{Dialect, Edit, Plan, PlanError, Reader, SIZE_LIMIT, edit, logged, read};
use crate::git::{self, Oid, Repo};
use crate::util::encoding::Decoded;
use crate::util::error::Result;

/// A larger settings file is left unread.
const SETTINGS_LIMIT: usize = 1 << 20;
const LOG_LIMIT: usize = 64 << 20;

/// Where a plan is, and what else decides how it is read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Source {
    /// A file, or a folder with a file for each story.
    pub path: String,
    /// The dialect, if it is not to be recognised from the file.
    pub dialect: Option<Dialect>,
    /// The progress log, which has the reasons that the plan has no room for.
    pub log: Option<String>,
}

/// The files of a tree or of the working tree, with any edits that have been made in memory.
pub struct Files<'r> {
    repo: &'r Repo,
    /// `None` for the working tree.
    tree: Option<Oid>,
    pub edited: BTreeMap<String, Vec<u8>>,
}

impl Source {
    /// Whether a line in the log may give a story its waiver.
    pub fn may_use_log(&self) -> bool {
        self.dialect
            .map_or_else(|| Dialect::Bmad.suits(&self.path), |it| !it.has_room_for_reasons())
    }

    pub fn is_folder(&self) -> bool {
        backlog::is_folder(&self.path)
            || (self.dialect == Some(Dialect::Backlog) && !self.path.ends_with(".md"))
    }

    /// The folders that have the stories' files. Empty unless the plan is a folder.
    pub fn folders(&self) -> Vec<String> {
        if self.is_folder() { backlog::folders(&self.path) } else { Vec::new() }
    }

    /// Where the plan's tool may keep its settings, the likeliest place first.
    pub fn settings(&self) -> Vec<String> {
        match self.is_folder() {
            true => backlog::settings(&self.path),
            false => Dialect::settings_for(&self.path),
        }
    }

    /// Whether the file at `path` has any of the plan's stories.
    pub fn has_file(&self, path: &str) -> bool {
        let in_folder = |(folder, _)| self.folders().iter().any(|own| own == folder);
        path == self.path || (self.is_folder() && path.rsplit_once('/').is_some_and(in_folder))
    }
}

impl<'r> Files<'r> {
    pub fn in_tree(repo: &'r Repo, tree: Oid) -> Self {
        Self { repo, tree: Some(tree), edited: BTreeMap::new() }
    }

    pub fn working(repo: &'r Repo) -> Self {
        Self { repo, tree: None, edited: BTreeMap::new() }
    }

    /// The file at `path`. Fails if it is larger than `limit`.
    pub fn read(&self, path: &str, limit: usize) -> Result<Option<Vec<u8>>> {
        match (self.edited.get(path), self.tree) {
            (Some(bytes), _) => Ok(Some(bytes.clone())),
            (None, None) => self.repo.working_file(path, limit),
            (None, Some(tree)) => match self.repo.file_id(tree, path)? {
                Some(blob) => {
                    let too_large = || crate::util::files::too_large(path, limit);
                    self.repo.blob_within(blob, limit as u64)?.ok_or_else(too_large).map(Some)
                }
                None => Ok(None),
            },
        }
    }

    /// How to read the plan's files here.
    pub fn reader(&self, source: &Source) -> Reader {
        let mut settings = source.settings().into_iter();
        let settings = settings.find_map(|path| self.read(&path, SETTINGS_LIMIT).ok().flatten());
        let settings = settings.map(|bytes| Decoded::new(&bytes).text.into_owned());
        let dialect = if source.is_folder() { Some(Dialect::Backlog) } else { source.dialect };
        Reader { dialect, settings: settings.unwrap_or_default() }
    }

    /// The plan, or why it does not parse. `None` if it is not there.
    pub fn load(&self, source: &Source) -> Result<Option<Result<Plan, PlanError>>> {
        self.reload(source, None)
    }

    /// Like [`Self::load`]. `known` is an earlier version of a plan that is a folder, with the
    /// files that have changed since. The other files are not parsed again.
    pub fn reload(
        &self,
        source: &Source,
        known: Option<(&Plan, &[String])>,
    ) -> Result<Option<Result<Plan, PlanError>>> {
        let reader = self.reader(source);
        if source.is_folder() {
            return self.load_folder(
                source,
                &reader,
                known.filter(|known| known.0.reader == reader),
            );
        }
        let mut parsed = self.parse(&reader, &source.path, None)?;
        if let (Some(Ok(plan)), Some(log)) = (&mut parsed, &source.log)
            && !plan.dialect.has_room_for_reasons()
        {
            logged::apply(plan, &self.read(log, LOG_LIMIT).ok().flatten().unwrap_or_default());
        }
        Ok(parsed)
    }

    fn parse(
        &self,
        reader: &Reader,
        path: &str,
        blob: Option<Oid>,
    ) -> Result<Option<Result<Plan, PlanError>>> {
        let Some(tree) = self.tree.filter(|_| !self.edited.contains_key(path)) else {
            return Ok(self.read(path, SIZE_LIMIT)?.map(|bytes| reader.parse(path, &bytes)));
        };
        let Some(blob) = blob.map_or_else(|| self.repo.file_id(tree, path), |it| Ok(Some(it)))?
        else {
            return Ok(None);
        };
        Ok(Some(match self.repo.blob_within(blob, SIZE_LIMIT as u64)? {
            Some(bytes) => reader.parse(path, &bytes),
            None => Err(read::too_large(path)),
        }))
    }

    fn load_folder(
        &self,
        source: &Source,
        reader: &Reader,
        known: Option<(&Plan, &[String])>,
    ) -> Result<Option<Result<Plan, PlanError>>> {
        let mut files = BTreeMap::new();
        for folder in source.folders() {
            files.extend(self.list(&folder)?);
        }
        files.extend(
            self.edited.keys().filter(|it| source.has_file(it)).map(|it| (it.clone(), None)),
        );
        files.retain(|path, _| backlog::is_task(path));
        if files.is_empty() {
            return Ok(None);
        }
        let earlier = known.iter().flat_map(|known| &known.0.stories);
        let mut unchanged: BTreeMap<_, _> =
            earlier.filter_map(|story| Some((story.file.as_ref()?, story))).collect();
        known.iter().flat_map(|known| known.1).for_each(|path| _ = unchanged.remove(path));
        let mut stories = Vec::new();
        for (path, blob) in &files {
            if let Some(&story) = unchanged.get(path) {
                stories.push(story.clone());
                continue;
            }
            match self.parse(reader, path, *blob)?.transpose() {
                Ok(plan) => stories.extend(plan.into_iter().flat_map(|plan| plan.stories)),
                Err(error) => return Ok(Some(Err(error))),
            }
        }
        Ok(Some(Ok(backlog::plan(stories, reader))))
    }

    /// The files in `folder`, each with its blob if this is a tree.
    fn list(&self, folder: &str) -> Result<Vec<(String, Option<Oid>)>> {
        let Some(tree) = self.tree else {
            let found =
                self.repo.work_dir().and_then(|root| git::on_disk(root, folder).read_dir().ok());
            let files =
                found.into_iter().flatten().flatten().filter(|entry| entry.path().is_file());
            let names = files.filter_map(|entry| entry.file_name().into_string().ok());
            return Ok(names.map(|name| (format!("{folder}/{name}"), None)).collect());
        };
        let Some(entry) = self.repo.entry(tree, folder)?.filter(git::Entry::is_tree) else {
            return Ok(Vec::new());
        };
        let files = self.repo.entries(entry.id)?.into_iter().filter(|file| file.1.is_file());
        Ok(files.map(|(name, entry)| (format!("{folder}/{name}"), Some(entry.id))).collect())
    }

    /// The plan, or an empty one if there is none.
    pub fn load_or_blank(&self, source: &Source) -> Result<Plan> {
        if let Some(plan) = self.load(source)? {
            return Ok(plan?);
        }
        let reader = self.reader(source);
        if source.is_folder() {
            return Ok(backlog::plan(Vec::new(), &reader));
        }
        Ok(reader.parse(&source.path, &reader.blank(&source.path))?)
    }

    /// Makes an edit in memory. `plan` is the plan as it is now.
    pub fn edit(&mut self, source: &Source, plan: &Plan, original: &Edit) -> Result<()> {
        let change =
            edit::prepare(original, plan).map_err(|fault| fault.in_file(&source.path, ""))?;
        let own_file = change.target().and_then(|index| plan.stories[index].file.as_ref());
        let (path, change) = match (&*change, own_file) {
            (Edit::Add(stories), _) if source.is_folder() => {
                for story in stories {
                    let (path, text) = backlog::new_file(&source.path, story, &plan.reader)?;
                    self.edited.insert(path, text.into());
                }
                return Ok(());
            }
            (_, Some(file)) => (file, change.for_story(0)),
            (_, None) => (&source.path, original.clone()),
        };
        let bytes = self.read(path, SIZE_LIMIT)?.unwrap_or_else(|| plan.reader.blank(path));
        self.edited.insert(path.clone(), plan.reader.edit(path, &bytes, &change)?);
        Ok(())
    }
}
