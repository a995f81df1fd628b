//! Running jobs in a checkout, and noticing what they write to it.

use std::process::Command;

use super::Checkout;
use crate::git;
use crate::history::state::Bookkeeping;
use crate::parse::code;
use crate::util::error::Result;
use crate::verify::job::{
    self, Bytecode, Cause, Endings, Failure, GateResult, Job, Pass, Place, search_paths,
};

impl Checkout<'_> {
    /// Runs the job, with its retries. `unread` is what it may change and still pass.
    pub fn run(&mut self, job: &Job, unread: &Bookkeeping) -> Result<GateResult> {
        job::with_retries(job, || self.attempt(job, unread))
    }

    /// Runs the job once, and puts back any tracked file that it changed.
    pub fn attempt(&mut self, job: &Job, unread: &Bookkeeping) -> Result<GateResult> {
        let (result, tree) =
            (self.execute(|place| job::execute(place, job))?, self.worktree.tree()?);
        let mut edits = self.worktree.edits(&|path| !unread.contains(path))?;
        if !edits.is_empty() {
            self.worktree.switch(tree, None)?;
        }
        edits.retain(|path| job.has_input(path));
        Ok(match result {
            Ok(Pass { report, .. }) if !edits.is_empty() => {
                let failure = Failure::new(job, Cause::Edited(edits), String::new());
                Err(Box::new(Failure { report, ..*failure }))
            }
            result => result,
        })
    }

    /// Runs jobs at the same time. `None` if any of them wrote code, even if only for a while, since
    /// another may have read it. The checkout must then be filled again.
    pub fn run_together(
        &mut self,
        jobs: &[&Job],
        unread: &Bookkeeping,
        keep_going: bool,
    ) -> Result<Option<Endings>> {
        let is_read = |path: &str| !unread.contains(path);
        let (started, new_before) = (self.repo.file_system_time(), self.worktree.new_files()?);
        let endings = self.execute(|place| job::execute_together(place, jobs, keep_going))?;
        let mut written = self.worktree.new_files()?;
        written.retain(|path| {
            (path.ends_with('/') || code::is_program(path)) && !new_before.contains(path)
        });
        written.extend(started.into_iter().flat_map(|time| self.worktree.written_since(time)));
        written.extend(self.worktree.edits(&is_read)?);
        Ok((!written.iter().any(|path| is_read(path))).then_some(endings))
    }

    fn execute<T>(&self, execute: impl FnOnce(&Place) -> Result<T>) -> Result<T> {
        let (repo, root, tree) = (self.repo, self.root(), self.worktree.tree()?);
        let (work_dir, python_path) = (repo.work_dir(), &self.python_path);
        let folder = match self.temporary {
            Some(_) => self.folder.join("bytecode"),
            None => Bytecode::folder_of(repo),
        };
        let bytecode = Bytecode::open(folder, &[root, work_dir.unwrap_or(root)])?;
        let adjust = |command: &mut Command| {
            bytecode.give_to(command);
            if let Some(work_dir) = work_dir {
                search_paths::redirect(command, work_dir, root);
            }
            let folders = python_path.iter().flatten().map(|folder| root.join(folder));
            search_paths::put_first(command, "PYTHONPATH", folders.collect());
        };
        let place = Place { repo, console: self.console, root, tree, adjust: &adjust };
        execute(&place)
    }

    /// The new files and folders that git does not ignore, less those that were borrowed.
    pub fn leftovers(&self) -> Result<Vec<String>> {
        let mut paths = self.worktree.new_files()?;
        paths.retain(|path| self.repo.work_dir().is_none_or(|it| !git::on_disk(it, path).exists()));
        Ok(paths)
    }
}
