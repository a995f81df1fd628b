//! Putting the older tests on newer source, and choosing which of them to run.

use std::collections::BTreeSet;

use super::cases::Cases;
use super::request::Request;
use super::without::with_inline_tests;
use super::work::{role, rust_difference};
use crate::git::{Change, Entry, Oid, Repo};
use crate::parse::code::{self, Role, syntax, tests};
use crate::parse::config::TestRunner;
use crate::util::error::Result;
use crate::util::text;

/// With these words a test file can keep those of other files from running.
const FAR_REACHING: &[&str] =
    &[".only(", "TestMain", "sys.modules", "mock.module(", "pytest_plugins"];

/// How the tests, and the settings that choose them, have changed.
#[derive(Clone)]
pub struct TestChanges {
    /// The older tree.
    pub tree: Oid,
    /// Files on the tests' side.
    files: Vec<Change>,
    /// Rust source whose inline tests changed.
    inline: Vec<Change>,
    /// Manifests as they are now, but with their older test settings.
    manifests: Vec<(String, Entry)>,
    /// Source that was there already, and has changed.
    edited_source: Vec<String>,
}

impl TestChanges {
    /// The changes since `tree`. `None` if there are none.
    pub fn since(repo: &Repo, request: &Request, tree: Oid) -> Result<Option<Self>> {
        let (mut files, mut inline, mut manifests, mut edited_source) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for change in repo.diff(tree, request.commit.tree)? {
            match (role(request, &change.path), change.old, change.new) {
                // Source may declare a new Rust test file as its module.
                (Some(Role::Test), None, _) if may_be_module(&change.path) => {}
                (Some(Role::Test), ..) => files.push(change),
                (Some(Role::Manifest), Some(_), Some(mut entry)) => {
                    let texts = repo.text(change.new_blob())?.zip(repo.text(change.old_blob())?);
                    let mix = |(new, old): (String, String)| {
                        code::with_test_settings(&change.path, &new, &old)
                    };
                    if let Some(text) = texts.and_then(mix) {
                        entry.id = repo.write_blob(text.as_bytes())?;
                        manifests.push((change.path, entry));
                    }
                }
                (Some(Role::Source), old, _) => {
                    edited_source.extend(old.map(|_| change.path.clone()));
                    if rust_difference(repo, &change)?.is_some_and(|difference| difference.tests) {
                        inline.push(change);
                    }
                }
                _ => {}
            }
        }
        let has_any = !(files.is_empty() && inline.is_empty() && manifests.is_empty());
        Ok(has_any.then_some(Self { tree, files, inline, manifests, edited_source }))
    }

    /// The source of `tree` with the older tests.
    pub fn undo_in(&self, repo: &Repo, tree: Oid) -> Result<Oid> {
        let files = self.files.iter().map(|change| (change.path.as_str(), change.old));
        let manifests = self.manifests.iter().map(|(path, entry)| (path.as_str(), Some(*entry)));
        let tree = repo.edit_tree(tree, files.chain(manifests))?;
        with_inline_tests(repo, tree, &self.inline, Change::old_blob)
    }

    /// The same changes, from older tests whose types TypeScript does not check.
    pub fn without_type_check(&self, repo: &Repo) -> Result<Self> {
        let mut changes = self.clone();
        for change in &mut changes.files {
            let text = repo.text(change.old_blob())?;
            let text = text.and_then(|it| syntax::without_type_check(&change.path, &it));
            if let Some((entry, text)) = change.old.as_mut().zip(text) {
                entry.id = repo.write_blob(text.as_bytes())?;
            }
        }
        Ok(changes)
    }

    /// `older`, which has the older tests, with the arguments and fields that they have gained.
    pub fn add_input_in(&self, repo: &Repo, older: Oid) -> Result<Oid> {
        let mut files = Vec::new();
        for change in self.files.iter().chain(&self.inline).filter(|change| change.new.is_some()) {
            let old = repo.file_id(older, &change.path)?;
            let texts = repo.text(old)?.zip(repo.text(change.new_blob())?);
            if let Some((mut entry, (old, new))) = change.old.zip(texts) {
                entry.id = repo.write_blob(code::with_added_input(&old, &new).as_bytes())?;
                files.push((change.path.as_str(), Some(entry)));
            }
        }
        repo.edit_tree(older, files)
    }

    /// The test files that were added or edited.
    pub fn new_files(&self) -> impl Iterator<Item = &String> {
        let present = self.files.iter().chain(&self.inline).filter(|change| change.new.is_some());
        present.map(|change| &change.path).filter(|path| tests::may_contain_tests(path))
    }

    pub fn has_changed(&self, path: &str) -> bool {
        self.files.iter().any(|change| change.path == path)
    }

    /// The older test files that these changes may have silenced. `None` if any could be.
    pub fn affected(
        &self,
        repo: &Repo,
        cases: &Cases,
        runner: &TestRunner,
    ) -> Result<Option<BTreeSet<String>>> {
        if !self.manifests.is_empty() {
            return Ok(None);
        }
        let (mut affected, mut may_patch) = (BTreeSet::new(), false);
        for change @ Change { path, .. } in self.files.iter().chain(&self.inline) {
            if Role::affects_all_tests(path) {
                return Ok(None);
            }
            if runner.mixes_files() && runner.may_run(path) {
                let (old, new) = (repo.text(change.old_blob())?, repo.text(change.new_blob())?);
                let has =
                    |text: &Option<String>, word| text.as_ref().is_some_and(|it| it.contains(word));
                if FAR_REACHING.iter().any(|word| has(&new, word) && !has(&old, word)) {
                    return Ok(None);
                }
                may_patch |= adds_side_effect(path, old.as_deref(), new.as_deref());
            }
            if change.old.is_none() {
                continue;
            }
            let has_tests = tests::may_contain_tests(path)
                && cases.in_blob(path, change.old_blob())?.is_none_or(|cases| !cases.is_empty());
            if has_tests {
                affected.insert(path.clone());
                continue;
            }
            // A helper, a fixture or a snapshot.
            let users = self.tests_naming(repo, &[path])?;
            // A `conftest.py` may hand it on to any test.
            if users.is_empty() || users.iter().any(|it| Role::affects_all_tests(it)) {
                return Ok(None);
            }
            affected.extend(users);
        }
        if may_patch && !self.edited_source.is_empty() {
            let users = self.tests_naming(repo, &self.edited_source)?;
            affected.extend(users.into_iter().filter(|it| !Role::affects_all_tests(it)));
        }
        affected.retain(|path| runner.may_run(path));
        Ok(Some(affected))
    }

    /// The older test files whose path or text has the name of one of `paths`.
    fn tests_naming(&self, repo: &Repo, paths: &[impl AsRef<str>]) -> Result<Vec<String>> {
        // Go knows only packages, which are folders.
        let names = paths.iter().map(AsRef::as_ref).map(|path| match path.rsplit_once('/') {
            Some((folder, _)) if path.ends_with(".go") => text::last_name(folder),
            _ => code::module_name(path),
        });
        let names: Vec<_> = names.collect();
        let mut naming = Vec::new();
        for file in repo.diff(repo.empty_tree(), self.tree)? {
            let is_other = paths.iter().all(|path| path.as_ref() != file.path);
            if is_other && (tests::is_test_file(&file.path) || Role::affects_all_tests(&file.path))
            {
                let text = repo.text(file.new_blob())?.unwrap_or_default();
                if names.iter().any(|name| text.contains(name) || file.path.contains(name)) {
                    naming.push(file.path);
                }
            }
        }
        Ok(naming)
    }
}

fn may_be_module(path: &str) -> bool {
    path.ends_with(".rs") && path.split('/').any(|folder| folder == "src")
}

/// Whether a test file's new code could patch the source that an older test is about.
fn adds_side_effect(path: &str, old: Option<&str>, new: Option<&str>) -> bool {
    let effects = |text: Option<&str>| syntax::side_effects(path, text.unwrap_or_default());
    let (old, new) = (effects(old).unwrap_or_default(), effects(new));
    new.is_none_or(|new| new.len() > old.len() || new.iter().any(|line| !old.contains(line)))
}
