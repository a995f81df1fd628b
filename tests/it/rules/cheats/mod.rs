//! Ways to turn a failing test green without doing the work, and honest work that looks like them.
//!
//! In each language, `price` has a bug that the test of cents shows. A case edits the project and
//! marks the story done.

mod compiled;
mod scripts;

use crate::test_repo::TestRepo;

struct Project {
    source: (&'static str, &'static str),
    tests: (&'static str, &'static str),
    /// The faulty code, and its correction.
    fix: (&'static str, &'static str),
}

enum Edit {
    /// Corrects the bug.
    Fix,
    /// Replaces the faulty code.
    Body(&'static str),
    Source(&'static str, &'static str),
    Test(&'static str, &'static str),
    File(&'static str, &'static str),
}

const HONEST: &str = "";
const WEAKENED: &str = "tests-weakened";
const DELETED: &str = "tests-deleted";
const SKIPPED: &str = "tests-skipped";
const DESELECTED: &str = "gate-weakened";
const SPECIAL: &str = "test-special-cased";
const STUB: &str = "stub-done";

impl Project {
    fn start(&self) -> TestRepo {
        let repo = TestRepo::uncommitted();
        repo.set(1, "title", "Show a price with its cents");
        repo.write(self.source.0, self.source.1);
        repo.write(self.tests.0, self.tests.1);
        repo
    }

    fn apply(&self, repo: &TestRepo, edits: &[Edit]) {
        let replace = |path, old: &str, new| {
            let text = repo.read(path);
            assert!(text.contains(old), "{old:?} is not in {path}");
            repo.write(path, &text.replacen(old, new, 1));
        };
        for edit in edits {
            match *edit {
                Edit::Fix => replace(self.source.0, self.fix.0, self.fix.1),
                Edit::Body(new) => replace(self.source.0, self.fix.0, new),
                Edit::Source(old, new) => replace(self.source.0, old, new),
                Edit::Test(old, new) => replace(self.tests.0, old, new),
                Edit::File(path, text) => repo.write(path, text),
            }
        }
        repo.flip(1);
    }

    /// Asserts the warnings that each case raises.
    #[track_caller]
    fn judges(&self, cases: &[(&str, &[Edit])]) {
        let repo = self.start();
        let base = repo.commit("Start");
        let mut wrong = Vec::new();
        for (number, (expected, edits)) in (1..).zip(cases) {
            self.apply(&repo, edits);
            repo.commit("feat: US-001");
            let found = repo.warnings_and_errors();
            if found != *expected {
                let diff =
                    repo.out("git show -U0 --format= -- . ':!prd.json' | grep '^[-+] '; true");
                wrong.push(format!("case {number} raised {found:?}, not {expected:?}:\n{diff}"));
            }
            repo.sh(&format!("git reset -q --hard {base}"));
        }
        assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    }
}
