//! Commands that edit the plan and the log at the same time, as an agent's parallel tool calls do.

use crate::test_repo::{TestRepo, assert_mentions};

/// Starts the commands together. Each must succeed.
fn together(repo: &TestRepo, commands: &[&str]) {
    std::thread::scope(|scope| {
        for command in commands {
            scope.spawn(move || repo.sh(command));
        }
    });
}

#[test]
fn every_edit_is_written_and_staged() {
    let repo = TestRepo::new();
    together(
        &repo,
        &[
            "ralph-git story done US-001",
            "ralph-git story done US-002",
            "ralph-git story block US-003 -m 'needs a key'",
            "ralph-git story add 'Send a receipt'",
            "ralph-git story add 'Print a label'",
            "echo '- Track a parcel' | ralph-git story import",
            "ralph-git note 'first note'",
            "ralph-git note --pin 'second note'",
        ],
    );
    let plan = repo.read("prd.json");
    assert_eq!(plan.matches("\"passes\": true").count(), 2, "{plan}");
    assert_mentions(&plan, &["needs a key", "receipt", "label", "parcel", "US-006"]);
    assert_mentions(&repo.read("progress.txt"), &["US-001", "US-002", "first note", "second note"]);
    repo.sh("git diff --exit-code");
}

#[test]
fn notes_made_during_a_sync_are_kept() {
    let repo = TestRepo::new();
    repo.work(1);
    repo.flip(1);
    let notes = |name| format!("for n in 1 2 3 4 5 6; do ralph-git note {name}$n || exit; done");
    together(&repo, &["ralph-git sync", &notes("left"), &notes("right")]);
    let log = repo.read("progress.txt");
    assert_eq!((log.matches("left").count(), log.matches("right").count()), (6, 6), "{log}");
    assert_mentions(&log, &["US-001"]);
}

#[test]
fn an_edit_waits_for_a_git_that_holds_the_index() {
    let repo = TestRepo::new();
    repo.sh("touch .git/index.lock; (sleep 0.5; rm .git/index.lock) & ralph-git note patience");
    assert_mentions(&repo.out("git show :progress.txt"), &["patience"]);
}

#[test]
fn an_import_that_waits_for_input_holds_up_no_note() {
    let repo = TestRepo::new();
    repo.sh(
        "(sleep 0.3; ralph-git note early >&2; echo '- Track a parcel') | ralph-git story import",
    );
    assert_mentions(&repo.read("progress.txt"), &["early", "Added 1 story"]);
}
