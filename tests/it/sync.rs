//! `sync`.

use crate::shop::{NO_HOOKS, Shop, assert_mentions};

#[test]
fn it_commits_flags_and_log_lines_and_no_other_work() {
    let shop = Shop::new();
    shop.work(1);
    shop.flip(1);
    shop.set(3, "title", "Apply discount codes, still being reworded");
    shop.append("progress.txt", "Lesson: round last\n");
    shop.write("src/staged.txt", "BROKEN\n");
    shop.sh("git add src/staged.txt");
    assert_mentions(&shop.exits(1, "ralph-git sync --check").stdout, &["US-001", "progress.txt"]);

    shop.sh("ralph-git sync && ralph-git sync --check");
    shop.assert_stamped();
    assert_eq!(shop.states(), "gated open open");
    assert_mentions(
        &shop.out("git show HEAD:progress.txt"),
        &["round last", "US-001 - Add the cart"],
    );
    assert_eq!(shop.sh("git status --porcelain").stdout, " M prd.json\nA  src/staged.txt\n");
    assert_eq!(shop.out("git diff --numstat"), "1\t1\tprd.json");
}

#[test]
fn a_refused_flag_stays_uncommitted_and_does_not_hold_up_the_others() {
    let shop = Shop::draft();
    shop.set(2, "check", "false");
    let shop = shop.start("");
    shop.work(1);
    shop.flip(1);
    shop.flip(2);
    shop.set(2, "check", "true");
    assert_mentions(&shop.exits(1, "ralph-git sync").stderr, &["check of story US-002"]);
    assert_eq!(
        (shop.states(), &shop.json("status")["pending"][0]),
        ("gated open open".into(), &"US-002".into())
    );
    shop.refused("ralph-git sync");
}

#[test]
fn a_flag_does_not_get_ahead_of_its_refused_work() {
    let shop = Shop::new();
    shop.write("src/story1.txt", "BROKEN\n");
    shop.flip(1);
    shop.refused("git add -A && git commit -m 'feat: US-001'");
    assert_mentions(
        &shop.refused("ralph-git sync"),
        &["no commit holds its work", "src/story1.txt"],
    );
    assert_eq!(shop.json("resume --sync")["next"], "US-001");
}

#[test]
fn a_seal_may_be_empty_and_red_work_gets_none() {
    let shop = Shop::new();
    shop.write("src/a.txt", "BROKEN\n");
    shop.commit_with(NO_HOOKS, "Break it");
    assert_mentions(&shop.refused("ralph-git sync"), &["off by one"]);
    shop.refused("RALPH_SKIP=all ralph-git sync");
    shop.write("src/a.txt", "fine\n");
    shop.commit_with(NO_HOOKS, "Mend it");
    shop.sh("ralph-git sync && git diff --quiet HEAD~");
    shop.assert_stamped();
    assert_eq!(shop.out("ralph-git sync"), "Nothing is due.");
}

#[test]
fn nothing_is_due_from_before_the_baseline_or_while_no_gate_is_awake() {
    let shop = Shop::unconfigured();
    shop.finish(1);
    assert_mentions(&shop.exits(2, "ralph-git sync").stderr, &["ralph-git install"]);
    shop.write("ralph-git.toml", "[[gate]]\nname = 'test'\nrun = 'false'\nwhen = 'Makefile'\n");
    shop.commit("Configure");
    shop.work(2);
    shop.sh("ralph-git sync --check");
    assert_mentions(&shop.out("ralph-git resume"), &["No gate is awake"]);
}

#[test]
fn accepting_runs_the_gates_that_it_accepts() {
    let shop = Shop::new();
    shop.work(1);
    shop.write("ralph-git.toml", "[[gate]]\nname = 'test'\nrun = 'test -e \"$HOME/up\"'\n");
    shop.commit_with(NO_HOOKS, "Edit on the host");
    shop.sh("ralph-git sync");
    assert_eq!(shop.verdict(), "halt");
    shop.refused("ralph-git sync --accept mine");
    shop.sh("touch ../up && ralph-git sync --accept mine");
    assert_eq!([shop.trailer("Ralph-Override"), shop.verdict()], ["mine", "continue"]);
    shop.refused("RALPH_CONTEXT=a ralph-git undo");
    shop.sh("ralph-git undo");
    assert_eq!(shop.verdict(), "halt");
}

#[test]
fn annotate_writes_each_hash_once() {
    let shop = Shop::draft();
    shop.sh("rm prd.json");
    shop.write("IMPLEMENTATION_PLAN.md", "- [ ] Add the cart\n- [ ] Show a total\n");
    let shop = shop.start("");
    shop.implement(1);
    shop.sh("ralph-git story done 1");
    let commit = shop.commit("Add the cart");
    shop.sh("ralph-git sync --annotate");
    assert_mentions(shop.read("IMPLEMENTATION_PLAN.md").lines().next().unwrap(), &[&commit[..10]]);
    assert_eq!(
        [shop.out("ralph-git sync --annotate"), shop.states()],
        ["Nothing is due.", "gated open"]
    );
    shop.assert_clean();
}

#[test]
fn a_working_plan_that_is_broken_or_cut_is_not_passed_over() {
    let shop = Shop::new();
    shop.set(2, "passes", "cancelled");
    assert_mentions(
        &shop.refused("ralph-git sync"),
        &["US-002 is cancelled", "story block US-002"],
    );
    shop.append("prd.json", ",");
    assert_mentions(&shop.refused("ralph-git sync"), &["does not parse", "prd.json:"]);
    assert_mentions(&shop.out("ralph-git resume"), &["The working plan does not parse"]);
}

#[test]
fn an_overwritten_log_gives_its_new_lines_and_erases_none() {
    let shop = Shop::new();
    shop.sh(
        "seq -f 'lesson %g' 20 >>progress.txt && git commit -qam Learn && echo new >progress.txt",
    );
    shop.sh("ralph-git sync && ralph-git sync --check");
    assert!(shop.out("git show HEAD:progress.txt").ends_with("lesson 20\n\nnew"));
    assert_eq!(shop.read("progress.txt"), "new\n");
}
