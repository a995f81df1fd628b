//! The code that a story's work removed, whose tests may go with it.

use super::case::{Case, mentions};
use super::trial::Trial;
use super::without::Mixed;
use crate::git::Oid;
use crate::parse::code::syntax::{self, NewBodies};
use crate::parse::code::{module_name, tests};
use crate::util::error::Result;
use crate::verify::runners::Test;

pub struct Removed {
    names: Vec<String>,
    modules: Vec<String>,
    /// The names that only went to another place.
    moved: Vec<String>,
}

impl Trial<'_, '_> {
    /// The new source with an empty body for each name that the work removed, and those names. One
    /// missing name would otherwise keep a whole file of older tests from loading.
    pub fn with_removed_names(&self) -> Result<(Oid, Removed)> {
        let changes = self.repo.diff(self.tree, self.without.plain)?;
        let mixed = Mixed::new(self.repo, self.tree, &changes, NewBodies::Emptied)?;
        let tree = match mixed.extra_names.is_empty() {
            true => self.tree,
            false => mixed.put_in(self.repo, self.tree)?,
        };
        // A name that only moved is both added and removed.
        let (moved, names) =
            mixed.extra_names.into_iter().partition(|it| self.without.added.contains(it));
        let deleted = changes.iter().filter(|it| it.old.is_none() && !it.path.ends_with(".go"));
        let mut paths: Vec<_> = deleted.map(|change| &change.path).collect();
        if !paths.is_empty() {
            // A test that names a script or a data file may mean the module of the same name.
            let staying = self.repo.diff(self.repo.empty_tree(), self.tree)?;
            let is_module = |path: &str| syntax::has_grammar(path) && !tests::is_test_file(path);
            let has_namesake = |path: &str| {
                staying
                    .iter()
                    .any(|it| is_module(&it.path) && module_name(&it.path) == module_name(path))
            };
            paths.retain(|path| syntax::has_grammar(path) || !has_namesake(path));
        }
        let modules = paths.into_iter().map(|path| module_name(path).to_owned()).collect();
        Ok((tree, Removed { names, modules, moved }))
    }
}

impl Removed {
    /// Whether the test calls something that is now in another place.
    pub fn has_moved(&self, case: &Case) -> bool {
        case.mentions(&self.moved)
    }

    /// Whether the test gives up some names, and the work removed them all.
    pub fn is_renamed_in(&self, old: &Case, new: &Case) -> bool {
        let lost = new.words_gained_in(old);
        !lost.is_empty() && lost.iter().all(|it| self.names.contains(it))
    }

    pub fn has_names(&self) -> bool {
        !self.names.is_empty()
    }

    /// The removed names that the test has.
    pub fn names_in(&self, case: &Case) -> Vec<String> {
        self.names.iter().filter(|it| case.mentions(std::slice::from_ref(it))).cloned().collect()
    }

    /// Whether the test is about code that the work removed, other than the `renamed` names.
    pub fn retires(&self, test: &Test, case: Option<&Case>, renamed: &[String]) -> bool {
        let Self { names, modules, .. } = self;
        // A module whose functions live on elsewhere was renamed, and they still need their tests.
        let modules = modules.iter().filter(|_| !case.is_some_and(|case| self.has_moved(case)));
        let is_source =
            |name: &&String| !renamed.contains(name) && !case.is_some_and(|case| case.owns(name));
        let gone: Vec<_> = names.iter().chain(modules).filter(is_source).cloned().collect();
        // A title may share a word with a function that the test never calls.
        let named = if case.is_some() { test.file.as_deref() } else { Some(&*test.id) };
        case.is_some_and(|case| case.mentions(&gone))
            || mentions(&test.message, &gone)
            || named.is_some_and(|it| mentions(&it.replace('_', " "), &gone))
    }
}
