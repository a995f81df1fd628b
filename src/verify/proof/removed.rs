//! The code that a story's work removed, whose tests may go with it.

use super::case::{Case, mentions};
use super::trial::Trial;
use super::without::Mixed;
use crate::git::Oid;
use crate::parse::code::syntax::{self, NewBodies, Stub, StubKind};
use crate::parse::code::{module_name, tests, tokens};
use crate::util::error::Result;
use crate::verify::runners::Test;

pub struct Removed {
    names: Vec<String>,
    modules: Vec<String>,
    /// The names that only went to another place.
    moved: Vec<String>,
    /// The strings that left the files which it changed.
    strings: Vec<String>,
    /// The functions that were placeholders, and that it filled in.
    stubs: Vec<String>,
    /// Each number that it replaced in an otherwise unchanged line, with the new one.
    numbers: Vec<(String, String)>,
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
        let (mut strings, mut stubs, mut numbers) = (Vec::new(), Vec::new(), Vec::new());
        for change in &changes {
            let (now, before) = self.repo.texts(change)?.unwrap_or_default();
            let all = tokens::strings(&before);
            strings.extend(all.filter(|it| !now.contains(it)).map(str::to_owned));
            let diff = similar::TextDiff::from_lines(&before, &now);
            for op in diff.ops().iter().filter(|it| it.tag() == similar::DiffTag::Replace) {
                let lines = before
                    .lines()
                    .skip(op.old_range().start)
                    .zip(now.lines().skip(op.new_range().start));
                let lines = lines.take(op.old_range().len());
                numbers.extend(
                    lines.flat_map(|(old, new)| tokens::replaced_numbers(old, new)).flatten(),
                );
            }
            let left = placeholders(&change.path, &now);
            stubs.extend(
                placeholders(&change.path, &before).into_iter().filter(|it| !left.contains(it)),
            );
        }
        Ok((tree, Removed { names, modules, moved, strings, stubs, numbers }))
    }
}

/// The functions in `text` that do nothing but say that they are not written yet.
fn placeholders(path: &str, text: &str) -> Vec<String> {
    let stubs = syntax::may_have_stub(text).then(|| syntax::stubs_in(path, text));
    let is_whole = |it: &Stub| matches!(it.kind, StubKind::Throws | StubKind::Promises);
    stubs.into_iter().flatten().filter(is_whole).map(|it| it.function).collect()
}

impl Removed {
    /// Whether the test calls something that is now in another place.
    pub fn has_moved(&self, case: &Case) -> bool {
        case.mentions(&self.moved)
    }

    /// Whether all that the test expects is that a function, which the work wrote, is not written yet.
    pub fn fills_stub_of(&self, case: &Case) -> bool {
        // A command's test has `export` for the function `run_export`.
        let is_named = |stub: &String| {
            tokens::words(stub).any(|word| tokens::words(&case.text).any(|it| it == word))
        };
        case.expects_stub() && self.stubs.iter().any(is_named)
    }

    /// Whether the test changes only as the source did, as when a limit moves from 50 to 75 in both.
    pub fn moves_limit_in(&self, old: &Case, new: &Case) -> bool {
        tokens::replaced_numbers(&old.body(), &new.body())
            .is_some_and(|all| !all.is_empty() && all.iter().all(|it| self.numbers.contains(it)))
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

    /// Whether `old` tries a route or a case that the work removed, and `new` tries the same.
    pub fn is_tested_as_gone(&self, old: &Case, new: &Case) -> bool {
        let is_gone = |text: &str| self.strings.iter().any(|it| it == text);
        old.calls().iter().any(|call| tokens::strings(call).any(is_gone) && new.text.contains(call))
    }

    /// Whether the test is about code that the work removed, other than the `renamed` names.
    pub fn retires(&self, test: &Test, case: Option<&Case>, renamed: &[String]) -> bool {
        let Self { names, modules, .. } = self;
        // A module whose functions live on elsewhere was renamed, and they still need their tests.
        let modules = modules.iter().filter(|_| !case.is_some_and(|case| self.has_moved(case)));
        let is_source =
            |name: &&String| !renamed.contains(name) && !case.is_some_and(|case| case.owns(name));
        let gone: Vec<_> = names.iter().chain(modules).filter(is_source).cloned().collect();
        case.is_some_and(|case| case.mentions(&gone))
            || mentions(&test.message, &gone)
            || mentions(&test.id.replace('_', " "), &gone)
    }
}
