//! The trees that lack a story's work.

use super::request::Request;
use super::work::{Work, role};
use crate::git::{Change, Entry, Oid, Repo};
use crate::parse::code::syntax::{self, Effect, NewBodies, Rebuilt};
use crate::parse::code::{self, Role};
use crate::util::error::Result;
use crate::util::text;

/// A tree with the work taken out in one way.
#[derive(Clone)]
pub struct Variant {
    pub tree: Oid,
    pub names: Names,
}

/// What became of the names that the work added.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Names {
    /// They are still there, with empty bodies.
    Kept,
    /// Some are gone, because their file could not be parsed.
    Lost,
    /// They are gone, and they were all that the work added: types, constants or a schema.
    AreTheWork,
}

pub struct Without {
    /// The source as a plain revert leaves it.
    pub plain: Oid,
    /// The files that later work changed again. They stay as they are.
    pub conflicts: Vec<String>,
    /// The names that the work added.
    pub added: Vec<String>,
    /// The last names of its new files that hold no logic.
    pub added_data: Vec<String>,
    /// The trees to try, the one that is likeliest to load first.
    pub variants: Vec<Variant>,
}

/// Source that behaves as one version does, and has the names of both.
pub struct Mixed {
    files: Vec<(String, Option<Entry>)>,
    /// The names that only the other version has.
    pub extra_names: Vec<String>,
    effect: Effect,
    /// The files that were taken whole.
    unparsed: Vec<Change>,
    /// The text of the others, joined.
    text: String,
}

impl Without {
    pub fn new(repo: &Repo, request: &Request, work: &Work) -> Result<Self> {
        let with = request.commit.tree;
        let (plain, conflicts) = revert(repo, request, with, Role::Source)?;
        let changes = repo.diff(plain, with)?;
        let mixed = Mixed::new(repo, with, &changes, NewBodies::Emptied)?;
        let is_lost = |change: &Change| is_logic(&change.path) && change.new.is_some();
        let names = if mixed.unparsed.iter().any(is_lost) { Names::Lost } else { Names::Kept };
        let data = mixed.unparsed.iter().filter(|it| it.old.is_none() && !is_logic(&it.path));
        let data: Vec<_> = data.map(|change| change.path.as_str()).collect();

        let mut variants = Vec::new();
        if mixed.effect == Effect::Declarations {
            let tree = with_inline_tests(repo, plain, &changes, Change::new_blob)?;
            variants.push(Variant { tree, names: Names::AreTheWork });
        } else {
            // What stays may import a new style sheet or read a new data file.
            let mut staying = mixed.text.clone();
            for path in work.test_files.keys().filter(|_| !data.is_empty()) {
                staying.extend(repo.text(repo.file_id(with, path)?)?);
            }
            let is_needed = |path| data.contains(&path) && staying.contains(text::last_name(path));
            let first = repo.edit_tree(with, mixed.files().filter(|file| !is_needed(file.0)))?;
            let second = without_manifests(repo, request, mixed.put_in(repo, with)?)?;
            variants.extend([
                Variant { tree: first, names },
                Variant { tree: second, names: Names::Lost },
            ]);
        }
        variants.dedup_by_key(|variant| variant.tree);
        variants.retain(|variant| variant.tree != with);
        let added_data = data.iter().map(|path| text::last_name(path).to_owned()).collect();
        Ok(Self { plain, conflicts, added: mixed.extra_names, added_data, variants })
    }

    /// The tree in which nothing of the work is left but its tests.
    pub fn only_tests(&self, repo: &Repo, request: &Request) -> Result<Oid> {
        let (tree, _) = revert(repo, request, self.plain, Role::Manifest)?;
        Ok(revert(repo, request, tree, Role::Document)?.0)
    }

    /// The tree `with` the work's new files and functions, but without its edits to older code.
    pub fn only_new_code(&self, repo: &Repo, with: Oid) -> Result<Oid> {
        Mixed::new(repo, with, &self.edited(repo, with)?, NewBodies::Kept)?.put_in(repo, with)
    }

    /// The tree `with` the work, in which each file that it edited has only empty functions.
    pub fn emptied_edited_files(&self, repo: &Repo, with: Oid) -> Result<Oid> {
        let mut edited = self.edited(repo, with)?;
        edited.retain(|change| change.new.is_some() && syntax::has_grammar(&change.path));
        edited.iter_mut().for_each(|change| change.old = None);
        Mixed::new(repo, with, &edited, NewBodies::Emptied)?.put_in(repo, with)
    }

    fn edited(&self, repo: &Repo, with: Oid) -> Result<Vec<Change>> {
        Ok(repo.diff(self.plain, with)?.into_iter().filter(|it| it.old.is_some()).collect())
    }
}

impl Mixed {
    /// Behaves as each change's old side, with the names of its new side.
    pub fn new(repo: &Repo, tree: Oid, changes: &[Change], new_bodies: NewBodies) -> Result<Self> {
        let (mut parsed, mut unparsed) = (Vec::new(), Vec::new());
        for change in changes {
            let is_code = syntax::has_grammar(&change.path)
                && change.old.iter().chain(&change.new).all(Entry::is_file);
            let read = |blob| if is_code { repo.text(blob) } else { Ok(None) };
            match read(change.old_blob())?.zip(read(change.new_blob())?) {
                Some((old, new)) => parsed.push((change, old, new)),
                None => unparsed.push(change.clone()),
            }
        }
        let sides = parsed.iter().map(|(change, old, new)| syntax::Change {
            path: &change.path,
            before: change.old.map(|_| old.as_str()),
            after: change.new.map(|_| new.as_str()),
        });
        let read = |path: &str| repo.text(Some(repo.file_id(tree, path).ok()??)).ok()?;
        let result = syntax::without_work(&sides.collect::<Vec<_>>(), new_bodies, &read);

        let (mut files, mut text) = (Vec::new(), String::new());
        for ((change, _, new), rebuilt) in parsed.iter().zip(result.files) {
            match (rebuilt, change.new.or(change.old)) {
                (Rebuilt::Text(source), Some(mut entry)) => {
                    // An older function came back with its older doc tests, and needs the newer.
                    let source = with_tests_of(&change.path, &source, new).unwrap_or(source);
                    entry.id = repo.write_blob(source.as_bytes())?;
                    files.push((change.path.clone(), Some(entry)));
                    text += &source;
                }
                (Rebuilt::Unreadable(_), _) => unparsed.push(Change::clone(change)),
                _ => files.push((change.path.clone(), None)),
            }
        }
        files.extend(unparsed.iter().map(|change| (change.path.clone(), change.old)));
        Ok(Self { files, extra_names: result.added, effect: result.effect, unparsed, text })
    }

    fn files(&self) -> impl Iterator<Item = (&str, Option<Entry>)> {
        self.files.iter().map(|(path, entry)| (path.as_str(), *entry))
    }

    pub fn put_in(&self, repo: &Repo, tree: Oid) -> Result<Oid> {
        repo.edit_tree(tree, self.files())
    }
}

/// Whether a file can define names that a test needs.
fn is_logic(path: &str) -> bool {
    let extension = path.rsplit('.').next().unwrap_or_default();
    code::is_program(path) && !text::is_among(extension, "css scss html sql")
}

/// Reverts the work's changes to the files that play one part. Returns the new tree, and the files
/// that were left alone because of a conflict.
pub fn revert(
    repo: &Repo,
    request: &Request,
    mut tree: Oid,
    wanted: Role,
) -> Result<(Oid, Vec<String>)> {
    let mut conflicts: Vec<String> = Vec::new();
    for commit in request.work.iter().rev() {
        loop {
            let is_wanted = |change: &Change| {
                role(request, &change.path) == Some(wanted) && !conflicts.contains(&change.path)
            };
            match repo.revert_in_tree(tree, commit, is_wanted)? {
                Ok(reverted) => tree = reverted,
                Err(mut files) => {
                    files.retain(|path| !conflicts.contains(path));
                    // A file that was renamed since conflicts under its new name, every time.
                    if !files.is_empty() {
                        conflicts.append(&mut files);
                        continue;
                    }
                }
            }
            break;
        }
    }
    Ok((tree, conflicts))
}

/// Reverts the work's changes to manifests, except to their test settings. A new manifest stays,
/// since nothing would run without it.
fn without_manifests(repo: &Repo, request: &Request, tree: Oid) -> Result<Oid> {
    let (reverted, _) = revert(repo, request, tree, Role::Manifest)?;
    let mut files = Vec::new();
    for change in repo.diff(reverted, tree)? {
        let Some(mut entry) = change.old else { continue };
        let texts = repo.text(change.old_blob())?.zip(repo.text(change.new_blob())?);
        let mixed = texts.and_then(|(old, new)| code::with_test_settings(&change.path, &old, &new));
        if let Some(text) = mixed {
            entry.id = repo.write_blob(text.as_bytes())?;
        }
        files.push((change.path, Some(entry)));
    }
    repo.edit_tree(tree, files.iter().map(|(path, entry)| (path.as_str(), *entry)))
}

/// Gives each changed Rust file in `tree` the inline tests of one side of its change.
pub fn with_inline_tests(
    repo: &Repo,
    tree: Oid,
    changes: &[Change],
    side: fn(&Change) -> Option<Oid>,
) -> Result<Oid> {
    let mut files = Vec::new();
    for change in changes.iter().filter(|change| change.path.ends_with(".rs")) {
        let Some(mut entry) = repo.entry(tree, &change.path)? else { continue };
        let texts = repo.text(Some(entry.id))?.zip(repo.text(side(change))?);
        let mixed = texts.and_then(|(source, tests)| with_tests_of(&change.path, &source, &tests));
        if let Some(text) = mixed {
            entry.id = repo.write_blob(text.as_bytes())?;
            files.push((change.path.as_str(), Some(entry)));
        }
    }
    repo.edit_tree(tree, files)
}

/// A Rust file's `source` with the tests of `other`. `None` if that changes nothing.
fn with_tests_of(path: &str, source: &str, other: &str) -> Option<String> {
    let differs = path.ends_with(".rs") && syntax::rust_difference(source, other).ok()?.tests;
    differs.then(|| syntax::with_tests_of(source, other).ok())?
}
