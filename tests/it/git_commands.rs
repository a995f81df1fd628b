//! The ways in which git makes a commit: editors, amends, merges, picks and rebases.

use crate::shop::{NO_HOOKS, Shop, assert_mentions};

/// An editor that puts `text` at the start of the message.
fn typing(shop: &Shop, text: &str) -> &'static str {
    shop.write(
        "../editor.sh",
        &format!("{{ printf '{text}'; cat \"$1\"; }} >\"$1.new\" && mv \"$1.new\" \"$1\"\n"),
    );
    "GIT_EDITOR='sh \"$HOME/editor.sh\"'"
}

#[test]
fn a_message_from_an_editor_is_stamped_by_its_final_text() {
    let shop = Shop::new();
    shop.implement(1);
    shop.sh(&format!("git add -A && {} git commit --verbose", typing(&shop, "feat: US-002")));
    shop.assert_stamped();
    assert_eq!((shop.trailer("Ralph-Story"), shop.gate_runs()), ("US-002".into(), 1));
    assert!(!shop.out("git log -1 --format=%B").contains("diff --git"));
}

#[test]
fn an_unedited_template_and_an_emptied_message_still_abort() {
    let shop = Shop::new();
    shop.write("../template", "type: subject\n\n# Say why.\n");
    shop.implement(1);
    assert_mentions(
        &shop.refused("git add -A && GIT_EDITOR=true git commit -t ../template"),
        &["did not edit"],
    );
    shop.refused("git commit -m ''");
    shop.write(
        "../empty.sh",
        "grep '^Ralph-' \"$1\" >\"$1.new\"; { echo; cat \"$1.new\"; } >\"$1\"\n",
    );
    assert_mentions(
        &shop.refused("GIT_EDITOR='sh \"$HOME/empty.sh\"' git commit -e -m wip"),
        &["empty commit message"],
    );
    shop.sh(&format!("{} git commit -t ../template", typing(&shop, "my ")));
    shop.assert_stamped();
}

#[test]
fn git_reads_the_stamp_after_any_kind_of_message() {
    let shop = Shop::new();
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
        shop.append("src/base.txt", "more\n");
        shop.write("../message", message);
        shop.sh("git -c trailer.ralph.key=Other commit -qa -F ../message");
        shop.assert_stamped();
        assert!(
            shop.out("git log -1 --format=%B").starts_with(message.replace('\r', "").trim()),
            "{message:?}"
        );
    }
}

#[test]
fn an_amend_keeps_its_labels_and_is_gated_again() {
    let shop = Shop::new();
    shop.work(1);
    shop.work(2);
    shop.write("src/story2.txt", "BROKEN\n");
    shop.refused("git commit -a --amend --no-edit");
    shop.write("src/story2.txt", "better\n");
    shop.sh("git -c alias.fix='commit -a --am' fix -m 'A better total'");
    shop.assert_stamped();
    assert_eq!([shop.trailer("Ralph-Iteration"), shop.trailer("Ralph-Story")], ["2", "US-002"]);

    shop.implement(3);
    shop.sh("git add -A && git commit -m --amend");
    assert_eq!(shop.trailer("Ralph-Iteration"), "3");
}

#[test]
fn an_amend_that_adds_only_a_note_cannot_launder_red_code() {
    let shop = Shop::new();
    shop.work(1);
    shop.write("src/a.txt", "BROKEN\n");
    shop.commit_with(NO_HOOKS, "Break it");
    shop.refused("ralph-git note hello && git commit --amend --no-edit");
}

#[test]
fn a_red_merge_waits_with_its_way_out_and_a_green_one_is_stamped() {
    let shop = Shop::new();
    shop.sh("git switch -qc side");
    shop.finish(1);
    shop.write("src/bad.txt", "BROKEN\n");
    shop.commit_with(NO_HOOKS, "Break it");
    shop.sh("git switch -q main");
    shop.work(2);
    assert_mentions(
        &shop.refused("git merge --no-edit side"),
        &["off by one", "git merge --abort"],
    );
    shop.sh("git rm -qf src/bad.txt && git commit --no-edit");
    shop.assert_stamped();
    assert_eq!(
        [shop.trailer("Ralph-Done"), shop.trailer("Ralph-Iteration"), shop.states()],
        ["", "2", "gated open open"]
    );
    assert_eq!(shop.json("status")["stories"][0]["done_in"], shop.out("git rev-parse side~"));
}

#[test]
fn an_unmerged_index_is_named_by_check_and_sync() {
    let shop = Shop::new();
    shop.sh("git switch -qc side && echo a >src/base.txt && git commit -qam a && git switch -q main && echo b >src/base.txt && git commit -qam b");
    shop.refused("git merge side");
    assert_mentions(
        &shop.exits(2, "ralph-git check").stderr,
        &["conflicts remain in src/base.txt", "git add -- src/base.txt"],
    );
    assert_mentions(&shop.exits(2, "ralph-git sync").stderr, &["git merge --abort"]);
    assert_mentions(&shop.sh("ralph-git resume --sync").stdout, &["A merge is in progress"]);
}

#[test]
fn picks_reverts_and_squashes_get_stamps_of_their_own() {
    let shop = Shop::new();
    shop.sh("git switch -qc side");
    shop.work(1);
    shop.finish(3);
    shop.sh("git switch -q main");
    shop.work(2);
    for command in [
        "cherry-pick -x side~",
        "revert --no-edit HEAD",
        "merge --squash side && git commit --no-edit",
    ] {
        shop.sh(&format!("git {command}"));
        shop.assert_stamped();
        assert_eq!(shop.out("git log -1 --format=%B | grep -c ^Ralph-Tree"), "1");
    }
    assert_eq!(shop.states(), "open open gated");
}

#[test]
fn a_rebase_is_never_stopped_and_sync_seals_what_it_unstamped() {
    let shop = Shop::new();
    shop.sh("git switch -qc side");
    shop.finish(1);
    shop.sh("git rebase -q --force-rebase main");
    shop.assert_stamped();

    shop.sh("git switch -q main");
    shop.write("src/bad.txt", "BROKEN\n");
    shop.commit_with(NO_HOOKS, "Break it");
    shop.sh("git rebase -q main side");
    let trailers = ["Ralph-Tree", "Ralph-Gates", "Ralph-Story"].map(|key| shop.trailer(key));
    assert_eq!(
        (trailers, shop.states()),
        (["", "", "US-001"].map(String::from), "claimed open open".into())
    );
    shop.exits(1, "ralph-git sync");
    shop.sh(&format!("git rm -q src/bad.txt && {NO_HOOKS} commit -qm Mend && ralph-git sync"));
    assert_eq!(shop.states(), "gated open open");
}

#[test]
fn a_rebased_override_is_still_the_baseline_and_needs_a_seal() {
    let shop = Shop::new();
    shop.append("ralph-git.toml", "retries = 1\n");
    shop.sh(
        "git switch -qc side && RALPH_OVERRIDE=flaky git commit -qam Retry && git switch -q main",
    );
    shop.work(1);
    shop.sh("git rebase -q main side");
    assert_eq!(shop.json("status")["baseline"], shop.head());
    shop.exits(1, "ralph-git sync --check");
}

#[test]
fn sync_runs_the_checks_that_a_squashs_quoted_stamp_lacks() {
    let shop = Shop::draft();
    shop.set(1, "check", "test -f src/story1.txt");
    let shop = shop.start("");
    shop.sh("git switch -qc side");
    (1..=3).for_each(|n| drop(shop.finish(n)));
    shop.sh(&format!("git switch -q main && git merge -q --squash side && git log --reverse --format='* %B' ..side | {NO_HOOKS} commit -qF -"));
    assert_eq!([shop.states(), shop.verdict()], ["claimed gated gated", "unverified"]);
    shop.sh("ralph-git sync");
    assert_eq!([shop.states(), shop.verdict()], ["gated gated gated", "complete"]);
}
