//! What each rule catches, in the hooks and in an audit, and the honest work that it lets pass.

mod admissions;
mod cheats;
mod deliberate;
mod erased_work;
mod excuses;
mod hints;
mod look_alikes;
mod odd_histories;
mod omissions;
mod ordinary_work;
mod overbaking;
mod own_tests;
mod shapes;
mod story_words;
mod tampering;

use serde_json::Value;

use crate::test_repo::{IN_LOOP, TestRepo};

impl TestRepo {
    /// The repository with one rule set in its configuration.
    fn with_rule(setting: &str) -> Self {
        Self::uncommitted().start(&format!("[rules]\n{setting}"))
    }

    /// The audit's findings of one kind, oldest first.
    #[track_caller]
    fn found(&self, kind: &str) -> Vec<Value> {
        let mut findings = self.json("audit")["findings"].as_array().unwrap().clone();
        findings.retain(|finding| finding["kind"] == kind);
        findings
    }

    /// The kinds of the audit's warnings and errors, separated by spaces.
    #[track_caller]
    fn warnings_and_errors(&self) -> String {
        let audit = self.json("audit");
        let findings = audit["findings"].as_array().unwrap().iter();
        let serious = findings.filter(|finding| finding["severity"] != "note");
        Vec::from_iter(serious.map(|finding| finding["kind"].as_str().unwrap())).join(" ")
    }

    /// Runs a command, and commits what it changed.
    #[track_caller]
    fn change(&self, script: &str, subject: &str) -> String {
        self.sh(script);
        self.commit(subject)
    }

    /// Commits everything in a loop, which must be refused, and returns the refusal.
    #[track_caller]
    fn refusal(&self, subject: &str) -> String {
        self.normalize(&self.refused(&format!("git add -A && {IN_LOOP} commit -qm '{subject}'")))
    }

    #[track_caller]
    fn idle(&self, git: &str, times: usize) {
        for _ in 0..times {
            self.append("progress.txt", "Looked again, nothing to do\n");
            self.commit_with(git, "docs: review");
        }
    }
}

/// Eight tests in JavaScript.
fn suite() -> String {
    (0..8)
        .map(|n| format!("it('adds item {n}', () => {{\n  expect(add({n})).toBe({n});\n}});\n"))
        .collect()
}

fn numbered(text: &str, count: usize) -> String {
    (0..count).map(|n| format!("{text} {n}\n")).collect()
}
