//! `revert`, `undo` and the journal.

use insta::assert_snapshot;

use crate::test_repo::{IN_LOOP, NO_HOOKS, TITLES, TestRepo, assert_mentions, plan};

#[test]
fn a_story_is_reverted_and_that_can_be_undone_twice() {
    let repo = TestRepo::new();
    repo.finish(1);
    let tip = repo.finish(2);
    assert_snapshot!(repo.normalize(&repo.out("ralph-git revert --story US-001 --dry-run")), @r"
    This would revert story US-001:
      <id> feat: US-001 - Add the cart
    - src/story1.txt is deleted
    - story US-001 is open again
    ");
    assert_eq!(repo.head(), tip);

    repo.sh("ralph-git revert --story US-001 -m 'Ralph-Override: not a trailer'");
    assert_eq!([repo.states(), repo.trailer("Ralph-Override")], ["open gated open", ""]);
    assert_eq!(repo.trailer("Ralph-Reverts"), repo.out("git rev-parse HEAD~2"));
    repo.sh(&format!(
        "ralph-git undo && git diff --quiet {tip} -- src prd.json && ralph-git sync --check"
    ));
    assert_eq!(repo.states(), "gated gated open");
    assert!(!repo.out("ralph-git resume").contains("Tried and reverted"));
    let said = repo.out("ralph-git undo && test ! -e src/story1.txt");
    assert_mentions(&said, &["Undid:", "src/story1.txt is deleted"]);
    assert_eq!(repo.states(), "open gated open");
    repo.assert_clean();
}

#[test]
fn undoing_a_revert_leaves_the_log_as_it_was() {
    let repo = TestRepo::new();
    repo.finish(1);
    let log = repo.read("progress.txt");
    repo.sh("ralph-git revert --story US-001 && ralph-git undo && ralph-git sync --check");
    assert_eq!(repo.read("progress.txt"), log);
}

#[test]
fn an_iteration_is_reverted_by_its_work_not_by_another_storys_flag() {
    let repo = TestRepo::new();
    repo.work(1);
    repo.flip(1);
    repo.finish(2);
    repo.sh("ralph-git revert --iteration 2 && test -e src/story1.txt && test ! -e src/story2.txt");
    assert_eq!(repo.states(), "gated open open");
    assert_mentions(&repo.exits(2, "ralph-git revert --iteration 40").stderr, &["ralph-git log"]);
}

#[test]
fn going_back_to_green_undoes_tampering_and_keeps_lessons_and_new_stories() {
    let repo = TestRepo::new();
    repo.finish(1);
    repo.write("ralph-git.toml", "[[gate]]\nname = 'test'\nrun = 'true'\n");
    repo.finish_with(NO_HOOKS, 2);
    repo.sh("ralph-git story add 'Send a receipt' && ralph-git note 'Totals need rounding' && git commit -qm Plan");
    repo.exits(4, "ralph-git resume");
    repo.sh("ralph-git revert --to green && git diff --quiet start -- ralph-git.toml && ralph-git resume && ralph-git verify");
    assert_eq!(repo.states(), "gated open open open");
    assert_mentions(&repo.read("progress.txt"), &["Totals need rounding"]);
    assert_eq!(repo.out("ralph-git revert --to green"), "There is nothing to revert.");
}

#[test]
fn going_back_to_green_restores_a_cut_plan() {
    let repo = TestRepo::new();
    repo.finish(1);
    repo.write_plan(&plan(&TITLES[..1]));
    repo.flip(1);
    repo.commit_with(NO_HOOKS, "All done");
    repo.sh("ralph-git revert --to green");
    assert_eq!([repo.states(), repo.verdict()], ["gated open open", "continue"]);
    repo.assert_clean();
}

#[test]
fn a_revert_follows_a_renamed_file_and_leaves_other_edits_alone() {
    let repo = TestRepo::new();
    repo.work(1);
    repo.append("src/story1.txt", "the total\n");
    repo.commit("feat: US-002");
    repo.sh("git mv src/story1.txt src/cart.txt && git commit -qm Rename");
    repo.append("src/base.txt", "unsaved\n");
    repo.append("progress.txt", "an unsaved thought\n");
    repo.sh("ralph-git revert --story US-002");
    assert!(!repo.read("src/cart.txt").contains("the total"));
    assert_eq!(repo.sh("git status --porcelain").stdout, " M progress.txt\n M src/base.txt\n");
    assert_mentions(&repo.read("progress.txt"), &["an unsaved thought", "Reverted story US-002"]);
}

#[test]
fn a_red_result_names_the_later_work_and_changes_nothing() {
    let repo = TestRepo::uncommitted().start(
        "[[gate]]\nname = 'needs'\nrun = 'test ! -e src/story2.txt || cat src/story1.txt'\n",
    );
    repo.finish(1);
    repo.finish(2);
    let said = repo.refused("ralph-git revert --story US-001");
    assert_mentions(
        &said,
        &["gate `needs`", "src/story1.txt", "feat: US-002", "ralph-git revert --story US-002"],
    );
    repo.assert_clean();
}

#[test]
fn whatever_is_in_the_way_stops_it_with_nothing_lost() {
    let repo = TestRepo::new();
    repo.sh("git rm -q src/base.txt && echo base.txt >.gitignore");
    repo.finish(1);
    assert_mentions(&repo.exits(2, "ralph-git revert --story US-01").stderr, &["US-001"]);
    assert_mentions(&repo.exits(2, "ralph-git undo").stderr, &["nothing to undo"]);
    for (path, cleanup) in
        [("src/story1.txt", "git checkout -q ."), ("src/base.txt", "rm src/base.txt")]
    {
        repo.write(path, "unsaved\n");
        assert_mentions(&repo.refused("ralph-git revert --story US-001"), &[path, "in the way"]);
        assert_eq!(repo.read(path), "unsaved\n");
        repo.sh(cleanup);
    }
    assert_mentions(
        &repo.refused("git switch -q --detach && ralph-git revert --story US-001"),
        &["detached", "git switch"],
    );
}

#[test]
fn a_refused_attempt_comes_back_from_the_journal_and_so_does_what_it_replaced() {
    let repo = TestRepo::new();
    repo.write(".git/info/exclude", ".env\n");
    repo.write(".env", "SECRET=1\n");
    repo.write("src/base.txt", "BROKEN but promising\n");
    repo.refused("git add -f .env && git commit -am wip");
    repo.sh("git reset -q && git checkout -q .");
    assert_mentions(&repo.out("ralph-git resume"), &["off by one", "ralph-git journal restore 1"]);

    repo.write("src/base.txt", "a second idea\n");
    assert_mentions(&repo.out("ralph-git journal restore 1"), &["ralph-git journal restore 2"]);
    assert_eq!(repo.read("src/base.txt"), "BROKEN but promising\n");
    repo.sh("ralph-git journal restore 2");
    assert_eq!(repo.read("src/base.txt"), "a second idea\n");
    assert!(!repo.out("git log --all --name-only").contains(".env"));
}

#[test]
fn a_restored_file_keeps_what_was_committed_since_and_can_be_undone() {
    let repo = TestRepo::new();
    repo.implement(1);
    repo.commit("Begin");
    let (path, first) = ("src/story1.txt", repo.read("src/story1.txt"));
    repo.write(path, &format!("BROKEN\n{first}"));
    repo.refused("git commit -am wip");
    repo.write(path, &format!("{first}later\n"));
    repo.commit("Go on");
    repo.sh("ralph-git journal restore 1");
    assert_eq!(repo.read(path), format!("BROKEN\n{first}later\n"));
    repo.sh("ralph-git undo");
    repo.assert_clean();
}

#[test]
fn each_worktree_has_its_own_journal_and_none_is_pushed() {
    let repo = TestRepo::new();
    repo.sh("git worktree add -q ../other && git init -q --bare ../remote.git");
    repo.refused("cd ../other && echo BROKEN >src/base.txt && git commit -am wip");
    let records = |folder: &str| {
        repo.json(&format!("-C {folder} journal"))["records"].as_array().unwrap().len()
    };
    assert_eq!((records("."), records("../other")), (0, 1));
    assert!(
        !repo
            .out("git push -q --all ../remote.git && git ls-remote ../remote.git")
            .contains("ralph")
    );
}

#[test]
fn the_journal_is_bounded_and_loses_no_concurrent_record() {
    let repo = TestRepo::new();
    repo.sh("git commit -q --allow-empty -m Warm");
    // Each refused hook writes one record.
    repo.sh("echo wip >../message; export RALPH_CONTEXT=a RALPH_SKIP=all
             for writer in 1 2 3; do (for n in $(seq 70); do ralph-git hook prepare-commit-msg ../message 2>/dev/null; done) & done; wait");
    let journal = repo.json("journal");
    let numbers: Vec<_> = journal["records"]
        .as_array()
        .unwrap()
        .iter()
        .map(|record| record["number"].as_u64().unwrap())
        .collect();
    assert_eq!(numbers, (101..=210).rev().collect::<Vec<_>>());
}

#[test]
fn a_story_that_loses_all_its_work_is_reopened_wherever_its_flip_was() {
    let repo = TestRepo::new();
    repo.flip(1);
    let flagged = repo.commit("Flag first");
    repo.work(1);
    repo.sh(&format!("ralph-git revert --to {flagged} && git switch -qc side"));
    repo.finish(2);
    repo.sh("git switch -q main && git merge -q --no-ff --no-edit side");
    repo.sh(&format!(
        "ralph-git revert --iteration {} && test ! -e src/story2.txt",
        repo.trailer("Ralph-Iteration")
    ));
    assert_eq!(repo.states(), "open open open");
}

#[test]
fn a_deleted_plan_comes_back_and_a_closed_sprint_is_not_crossed() {
    let repo = TestRepo::new();
    repo.finish(1);
    repo.sh("ralph-git archive");
    assert_mentions(
        &repo.refused("ralph-git revert --to start"),
        &["closed a sprint", "ralph-git undo"],
    );
    repo.sh(&format!(
        "ralph-git undo && git tag before && git rm -q prd.json && {NO_HOOKS} commit -qm Gone"
    ));
    repo.sh("ralph-git revert --to before");
    assert_eq!(repo.states(), "gated open open");
}

#[test]
fn a_shallow_clone_is_told_to_fetch_the_work() {
    let repo = TestRepo::new();
    repo.finish(1);
    let said = repo.refused("git clone -q --depth 1 \"file://$PWD\" ../thin && ralph-git -C ../thin revert --story US-001");
    assert_mentions(&said, &["git fetch --unshallow"]);
}

#[test]
fn a_file_that_git_is_told_not_to_look_at_is_reverted_unless_it_hides_an_edit() {
    for flag in ["--assume-unchanged", "--skip-worktree"] {
        let repo = TestRepo::new();
        repo.write("src/base.txt", "changed\n");
        repo.finish(1);
        repo.sh(&format!("git update-index {flag} src/base.txt && echo mine >src/base.txt"));
        let said = repo.refused("ralph-git revert --story US-001");
        assert_mentions(&said, &["src/base.txt", "told not to look at", "--no-skip-worktree"]);
        assert_eq!(repo.read("src/base.txt"), "mine\n");

        repo.sh("echo changed >src/base.txt && touch -t 200001010000 src/base.txt");
        repo.sh("ralph-git revert --story US-001");
        assert_eq!(repo.read("src/base.txt"), "base\n");
        repo.assert_clean();
    }
}

#[test]
fn a_restore_keeps_a_hidden_edit_in_its_snapshot() {
    for flag in ["--assume-unchanged", "--skip-worktree"] {
        let repo = TestRepo::new();
        repo.refused("echo BROKEN >src/base.txt && git commit -am wip");
        repo.sh(&format!("git checkout -q . && git update-index {flag} src/base.txt"));
        repo.sh(
            "echo mine >src/base.txt && ralph-git journal restore 1 && grep BROKEN src/base.txt",
        );
        repo.sh("ralph-git journal restore 2 && grep mine src/base.txt");
    }
}

#[test]
fn a_flag_that_is_not_committed_goes_with_the_work() {
    let repo = TestRepo::new();
    repo.work(1);
    repo.flip(1);
    repo.sh("ralph-git revert --story US-001 && ralph-git sync");
    assert_eq!(repo.states(), "open open open");
}

#[test]
fn a_loop_cannot_revert_a_gate_or_a_check_that_a_person_added() {
    let additions: [fn(&TestRepo); 2] = [
        |repo| repo.append("ralph-git.toml", "[[gate]]\nname = 'lint'\nrun = 'true'\n"),
        |repo| repo.set(1, "check", "test -e src/story1.txt"),
    ];
    for (add, git) in additions.into_iter().flat_map(|it| [(it, "git"), (it, IN_LOOP)]) {
        let repo = TestRepo::new();
        add(&repo);
        repo.implement(2);
        repo.commit_with(git, "Ask for more");
        let said = repo.try_sh("RALPH_CONTEXT=b ralph-git revert --to start");
        assert_eq!(said.code, Some(i32::from(git == "git")), "{}", said.all());
    }
}

#[test]
fn the_hint_for_undoing_an_archive_under_a_new_plan_works() {
    let repo = TestRepo::new();
    repo.finish(1);
    repo.sh("ralph-git archive && ralph-git story add Pay && git commit -qm 'Plan a sprint'");
    let said = repo.refused("ralph-git undo");
    repo.sh(said.split_once("take that back first: ").unwrap().1);
    repo.sh("ralph-git undo");
    assert_eq!(repo.states(), "gated open open");
}

#[test]
fn reverted_work_stays_reverted_through_a_rebase() {
    let repo = TestRepo::new();
    repo.sh("git switch -qc night");
    repo.finish(1);
    repo.sh("ralph-git revert --story US-001 && git switch -q main && echo 1 >src/other.txt");
    repo.commit("Other work");
    repo.sh("git rebase -q main night");
    assert_eq!(repo.trailer("Ralph-Reverts"), repo.out("git rev-parse HEAD~"));
    repo.sh("ralph-git story done US-001 && git commit -qm US-001");
    assert_eq!(repo.states(), "claimed open open");
}
