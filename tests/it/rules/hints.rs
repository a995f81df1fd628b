//! A hint that is pasted some commits later undoes the harm, and keeps the work that followed.

use super::numbered;
use crate::test_repo::TestRepo;

/// Runs the command at the end of the hint for the finding of this kind, and commits the result.
fn follow_hint(repo: &TestRepo, kind: &str) {
    let found = repo.found(kind);
    let hint = found[0]["advice"].as_str().unwrap();
    repo.change(&hint[hint.rfind(": git ").unwrap() + 2..], "Follow the hint");
}

#[test]
fn erased_work_comes_back_beside_a_later_story() {
    let repo = TestRepo::unconfigured();
    repo.change("seq 20 >src/base.txt", "Begin");
    repo.append("src/base.txt", &numbered("the cart, line", 12));
    repo.flip(1);
    repo.commit("feat: US-001");
    repo.change("seq 20 >src/base.txt", "Fix the build");
    repo.change("sed -i '1i the total' src/base.txt", "feat: US-002");
    follow_hint(&repo, "erased-work");
    let file = repo.read("src/base.txt");
    assert!(file.starts_with("the total") && file.contains("the cart, line 11"), "{file}");
}

#[test]
fn an_erased_log_comes_back_above_the_later_entries() {
    let repo = TestRepo::unconfigured();
    let old = numbered("Built the part with number", 60);
    repo.write("progress.txt", &old);
    repo.commit("Notes");
    repo.change("echo First >progress.txt", "Notes");
    repo.change("echo Second >>progress.txt", "Notes");
    follow_hint(&repo, "log-erased");
    assert_eq!(repo.read("progress.txt"), format!("{old}First\nSecond\n"));
}
