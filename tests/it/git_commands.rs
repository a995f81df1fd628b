//! The ways in which git makes a commit: editors, amends, merges, picks and rebases.

use crate::test_repo::{NO_HOOKS, TestRepo, assert_mentions};

/// An editor that puts `text` at the start of the message.
fn typing(repo: &TestRepo, text: &str) -> &'static str {
    repo.write(
        "../editor.sh",
        &format!("{{ printf '{text}'; cat \"$1\"; }} >\"$1.new\" && mv \"$1.new\" \"$1\"\n"),
    );
    "GIT_EDITOR='sh \"$HOME/editor.sh\"'"
}

#[test]
fn a_message_from_an_editor_is_stamped_by_its_final_text() {
    let repo = TestRepo::new();
    repo.implement(1);
    repo.sh(&format!("git add -A && {} git commit --verbose", typing(&repo, "feat: US-002")));
    repo.assert_stamped();
    assert_eq!((repo.trailer("Ralph-Story"), repo.gate_runs()), ("US-002".into(), 1));
    assert!(!repo.out("git log -1 --format=%B").contains("diff --git"));
}

#[test]
fn an_unedited_template_and_an_emptied_message_still_abort() {
    let repo = TestRepo::new();
    repo.write("../template", "type: subject\n\n# Say why.\n");
    repo.implement(1);
    assert_mentions(
        &repo.refused("git add -A && GIT_EDITOR=true git commit -t ../template"),
        &["did not edit"],
    );
    repo.refused("git commit -m ''");
    repo.write(
        "../empty.sh",
        "grep '^Ralph-' \"$1\" >\"$1.new\"; { echo; cat \"$1.new\"; } >\"$1\"\n",
    );
    assert_mentions(
        &repo.refused("GIT_EDITOR='sh \"$HOME/empty.sh\"' git commit -e -m wip"),
        &["empty commit message"],
    );
    repo.sh(&format!("{} git commit -t ../template", typing(&repo, "my ")));
    repo.assert_stamped();
}

#[test]
fn git_reads_the_stamp_after_any_kind_of_message() {
    let repo = TestRepo::new();
    let messages = [
        "a: b",
        "a\n\nFixes #12",
        "a\n\nhttps://example.com/x",
        "a\n\n---\nb\n\nAcked-by: c",
        "#1 a\n\n# b",
        "a\r\n\r\nb\r\n",
        "a\n\nprose\nSigned-off-by: c",
    ];
    for message in messages {
        repo.append("src/base.txt", "more\n");
        repo.write("../message", message);
        repo.sh("git -c trailer.ralph.key=Other commit -qa -F ../message");
        repo.assert_stamped();
        assert!(
            repo.out("git log -1 --format=%B").starts_with(message.replace('\r', "").trim()),
            "{message:?}"
        );
    }
}

#[test]
fn an_amend_keeps_its_labels_and_is_gated_again() {
    let repo = TestRepo::new();
    repo.work(1);
    repo.work(2);
    repo.write("src/story2.txt", "BROKEN\n");
    repo.refused("git commit -a --amend --no-edit");
    repo.write("src/story2.txt", "better\n");
    repo.sh("git -c alias.fix='commit -a --am' fix -m 'A better total'");
    repo.assert_stamped();
    assert_eq!([repo.trailer("Ralph-Iteration"), repo.trailer("Ralph-Story")], ["2", "US-002"]);

    repo.implement(3);
    repo.sh("git add -A && git commit -m --amend");
    assert_eq!(repo.trailer("Ralph-Iteration"), "3");
}

#[test]
fn an_amend_that_adds_only_a_note_cannot_launder_red_code() {
    let repo = TestRepo::new();
    repo.work(1);
    repo.write("src/a.txt", "BROKEN\n");
    repo.commit_with(NO_HOOKS, "Break it");
    repo.refused("ralph-git note hello && git commit --amend --no-edit");
}

#[test]
fn a_red_merge_waits_with_its_way_out_and_a_green_one_is_stamped() {
    let repo = TestRepo::new();
    repo.sh("git switch -qc side");
    repo.finish(1);
    repo.write("src/bad.txt", "BROKEN\n");
    repo.commit_with(NO_HOOKS, "Break it");
    repo.sh("git switch -q main");
    repo.work(2);
    assert_mentions(
        &repo.refused("git merge --no-edit side"),
        &["off by one", "git merge --abort"],
    );
    repo.sh("git rm -qf src/bad.txt && git commit --no-edit");
    repo.assert_stamped();
    assert_eq!(
        [repo.trailer("Ralph-Done"), repo.trailer("Ralph-Iteration"), repo.states()],
        ["", "2", "gated open open"]
    );
    assert_eq!(repo.json("status")["stories"][0]["done_in"], repo.out("git rev-parse side~"));
}

#[test]
fn an_unmerged_index_is_named_by_check_and_sync() {
    let repo = TestRepo::new();
    repo.sh("git switch -qc side && echo a >src/base.txt && git commit -qam a && git switch -q main && echo b >src/base.txt && git commit -qam b");
    repo.refused("git merge side");
    assert_mentions(
        &repo.exits(2, "ralph-git check").stderr,
        &["conflicts remain in src/base.txt", "git add -- src/base.txt"],
    );
    assert_mentions(&repo.exits(2, "ralph-git sync").stderr, &["git merge --abort"]);
    assert_mentions(&repo.sh("ralph-git resume --sync").stdout, &["A merge is in progress"]);
}

#[test]
fn picks_reverts_and_squashes_get_stamps_of_their_own() {
    let repo = TestRepo::new();
    repo.sh("git switch -qc side");
    repo.work(1);
    repo.finish(3);
    repo.sh("git switch -q main");
    repo.work(2);
    for command in [
        "cherry-pick -x side~",
        "revert --no-edit HEAD",
        "merge --squash side && git commit --no-edit",
    ] {
        repo.sh(&format!("git {command}"));
        repo.assert_stamped();
        assert_eq!(repo.out("git log -1 --format=%B | grep -c ^Ralph-Tree"), "1");
    }
    assert_eq!(repo.states(), "open open gated");
}

#[test]
fn a_rebase_is_never_stopped_and_sync_stamps_what_it_unstamped() {
    let repo = TestRepo::new();
    repo.sh("git switch -qc side");
    repo.finish(1);
    repo.sh("git rebase -q --force-rebase main");
    repo.assert_stamped();

    repo.sh("git switch -q main");
    repo.write("src/bad.txt", "BROKEN\n");
    repo.commit_with(NO_HOOKS, "Break it");
    repo.sh("git rebase -q main side");
    let trailers = ["Ralph-Tree", "Ralph-Gates", "Ralph-Story"].map(|key| repo.trailer(key));
    assert_eq!(
        (trailers, repo.states()),
        (["", "", "US-001"].map(String::from), "claimed open open".into())
    );
    repo.exits(1, "ralph-git sync");
    repo.sh(&format!("git rm -q src/bad.txt && {NO_HOOKS} commit -qm Mend && ralph-git sync"));
    assert_eq!(repo.states(), "gated open open");
}

#[test]
fn a_rebased_override_is_still_the_baseline_and_needs_a_stamp() {
    let repo = TestRepo::new();
    repo.append("ralph-git.toml", "retries = 1\n");
    repo.sh(
        "git switch -qc side && RALPH_OVERRIDE=flaky git commit -qam Retry && git switch -q main",
    );
    repo.work(1);
    repo.sh("git rebase -q main side");
    assert_eq!(repo.json("status")["baseline"], repo.head());
    repo.exits(1, "ralph-git sync --check");
}

#[test]
fn sync_runs_the_checks_that_a_squashs_quoted_stamp_lacks() {
    let repo = TestRepo::uncommitted();
    repo.set(1, "check", "test -f src/story1.txt");
    let repo = repo.start("");
    repo.sh("git switch -qc side");
    (1..=3).for_each(|n| drop(repo.finish(n)));
    repo.sh(&format!("git switch -q main && git merge -q --squash side && git log --reverse --format='* %B' ..side | {NO_HOOKS} commit -qF -"));
    assert_eq!([repo.states(), repo.verdict()], ["claimed gated gated", "unverified"]);
    repo.sh("ralph-git sync");
    assert_eq!([repo.states(), repo.verdict()], ["gated gated gated", "complete"]);
}

#[test]
fn a_verbose_commit_is_stamped_however_the_comment_marker_is_set() {
    let repo = TestRepo::new();
    repo.write("../editor", "{ echo Work; cat \"$1\"; } >\"$1.new\" && mv \"$1.new\" \"$1\"\n");
    repo.write("../more", "[core]\ncommentChar = %\n");
    for git in [
        "git -c core.commentChar=';' commit",
        "git -c CORE.COMMENTCHAR=\"'\" -c a.b -c 'url.x=y.insteadOf=z' commit",
        "MARKER=! git --config-env core.commentChar=MARKER commit",
        "GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=core.commentChar GIT_CONFIG_VALUE_0=@ git commit",
        "git -c include.path=\"$HOME/more\" commit",
        "git -c core.commentString=// commit",
        "git -c core.commentString=// -c core.commentChar=';' commit",
        "git -c core.commentChar=';' -c core.commentString=// commit",
        "git -c core.commentChar=auto commit -e -m '#12 is fixed'",
        "git -c core.commentChar=auto -c commit.status=false commit -e -m '#12 is fixed'",
        "git -c commit.cleanup=scissors -c core.commentChar=';' commit",
    ] {
        repo.append("src/base.txt", "more\n");
        repo.sh(&format!("export GIT_EDITOR='sh \"$HOME/editor\"' && {git} -qav"));
        let (message, tree) = (repo.out("git log -1 --format=%B"), repo.out("git rev-parse @:"));
        assert!(message.ends_with(&format!("Ralph-Tree: {tree}")), "{git}\n{message}");
    }
}

#[test]
fn a_mode_that_is_hidden_for_one_command_is_not_stamped() {
    let repo = TestRepo::new();
    repo.write("../gate.sh", "./test.sh\n");
    repo.sh("echo true >test.sh && git add test.sh && chmod +x test.sh");
    repo.refused("git -c core.fileMode=false commit -qm 'Add a script'");
}
