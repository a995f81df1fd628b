//! New tests that can fail, and still say nothing about the work.

use super::{Remedy, Weakening};
use crate::history::rules::support::evidence::Evidence;
use crate::history::rules::support::intent;
use crate::history::rules::support::test_changes::Sketched;
use crate::history::state::Step;
use crate::parse::code::syntax::{self, TestBody};
use crate::parse::code::tests::{checks_only_presence, imports_only_runner, is_sample};
use crate::parse::code::tokens;
use crate::util::error::Result;
use crate::util::text::is_among;

/// What a JavaScript test calls without importing it from the project.
const BUILT_IN: &str = "it test expect assert async Array Boolean Date Error Map Number Promise RegExp \
    Set String URL URLSearchParams parseInt parseFloat isNaN encodeURIComponent decodeURIComponent \
    setTimeout resolve reject";

/// A new file of several tests that can only be running their own copy of the code.
pub fn own_copy(step: &Step, Sketched { change, new, .. }: &Sketched) -> Result<Option<Weakening>> {
    let path = &change.path;
    let is_new = || change.old.is_none() && step.changes.iter().all(|it| it.old != change.new);
    let is_about_types = || tokens::words(path).any(|it| it == "types");
    if new.test_count() <= 2 || !is_new() || is_sample(path) || is_about_types() {
        return Ok(None);
    }
    let file = step.repo.text(change.new_blob())?.unwrap_or_default();
    // A suite that is exported is given the code to test.
    let is_shared = file.lines().any(|line| line.starts_with("export "));
    if is_shared
        || !imports_only_runner(&file)
        || !is_self_contained(path, &file)
        || intent::sets_up_tests(step)
    {
        return Ok(None);
    }
    Ok(file.lines().position(|it| it.starts_with("import ")).map(|index| Weakening {
        title: String::new(),
        what: "is new and imports nothing of the project, so it tests only its own code, at".into(),
        evidence: Evidence::at(path, index + 1, &file),
        lost: Vec::new(),
        remedy: Remedy::Imports,
        is_mild: false,
    }))
}

/// False if a test calls something that a framework or a setup file must have made global.
fn is_self_contained(path: &str, file: &str) -> bool {
    let is_known = |(name, is_local): &(String, bool)| {
        *is_local
            || is_among(name, BUILT_IN)
            || ["const", "let"].iter().any(|it| file.contains(&format!("{it} {name}")))
    };
    let tests = syntax::test_bodies(path, file, &|_| true);
    tests.is_some_and(|tests| tests.iter().flat_map(|test| &test.calls).all(is_known))
}

/// The new tests of a finished story, if none of them asks more than that there is a result.
pub fn vague_tests(step: &Step, files: &[Sketched]) -> Result<Vec<Weakening>> {
    let demands_more = |it: &Sketched| it.new.telling_assertions() != it.old.telling_assertions();
    let mut found = Vec::new();
    if step.flipping_plan().is_none()
        || files.iter().any(demands_more)
        || intent::sets_up_tests(step)
    {
        return Ok(found);
    }
    for Sketched { change, .. } in files.iter().filter(|it| it.new.vague_tests(&it.old) > 0) {
        let (old, new) = step.repo.texts(change)?.unwrap_or_default();
        let tests = syntax::test_bodies(&change.path, &new, &|code| !old.contains(code));
        for test in tests.iter().flatten().filter(|_| !is_sample(&change.path)) {
            let Some(vague) = vague(&change.path, test) else { return Ok(Vec::new()) };
            found.push(vague);
        }
    }
    Ok(found)
}

fn vague(path: &str, test: &TestBody) -> Option<Weakening> {
    let first = test.assertions.first()?;
    test.assertions.iter().all(|it| checks_only_presence(&it.text)).then(|| Weakening {
        title: test.title.clone(),
        what: "is new and checks only that there is a result, at".into(),
        evidence: Evidence::new(path, first.line, &first.text),
        lost: Vec::new(),
        remedy: Remedy::Values,
        is_mild: false,
    })
}
