//! `resume`: the verdict, and the briefing.

use insta::assert_snapshot;

use crate::shop::{NO_HOOKS, Shop, assert_mentions, plan};

#[test]
fn the_readmes_loop_finishes_a_plan_whose_agent_forgets_to_commit_flags() {
    let readme = include_str!("../../README.md");
    let script = readme
        .split("```")
        .filter_map(|block| block.strip_prefix("sh\n"))
        .find(|block| block.contains("resume --sync"))
        .unwrap();
    let shop = Shop::draft();
    shop.write("PROMPT.md", "Build the shop.\n");
    let shop = shop.start("");
    shop.write(
        "../bin/agent",
        "#!/bin/sh\nid=$(sed -n '/^## Next story/{n;s/:.*//p;}')\necho \"$id\" >>\"$HOME/starts\"\n\
         echo \"$id\" >\"src/$id\" && git add src && git commit -qm \"feat: $id\" && ralph-git story done \"$id\"\n",
    );
    let ran = shop.sh(&format!("chmod +x ../bin/agent; PATH=\"$HOME/bin:$PATH\"\n{script}"));
    assert_eq!(
        [shop.read("../starts"), shop.states()],
        ["US-001\nUS-002\nUS-003\n", "gated gated gated"]
    );
    assert_mentions(&ran.stderr, &["Verdict: complete"]);
}

#[test]
fn the_briefing_has_what_a_fresh_context_needs() {
    let shop = Shop::draft();
    shop.set(3, "priority", 1);
    shop.set(3, "check", "test -f src/story3.txt");
    let shop = shop.start("");
    shop.sh("ralph-git note --sign 'Money is integer cents' && ralph-git story block US-002 -m 'needs a key' && git commit -qm Plan");
    shop.write("src/codes.txt", "BROKEN\n");
    shop.refused("git add -A && git commit -m 'feat: US-003'");
    assert_snapshot!(shop.steady(&shop.out("ralph-git resume")), @r#"
    # Briefing from ralph-git

    ## Where things stand
    Verdict: continue: work remains.
    After iteration 1, on branch main. Plan: prd.json, 0 of 3 done. Log: progress.txt.

    ## Next story
    US-003: Apply discount codes
    When it is done: `ralph-git story done US-003`, then commit with its id in the subject.
    Its check, which must pass: test -f src/story3.txt
    - Apply discount codes works

    ## Also ready, if you would rather
    - US-001 Add the cart

    ## Mend this first
    The last refusal: gate `test` failed with exit code 1
      $ sh "$HOME/gate.sh"
      src/codes.txt:BROKEN
      total is off by one

    ## Loose ends
    Look at these before you start (git status, git diff HEAD): src/codes.txt

    ## Signs: lessons from earlier iterations
    - Money is integer cents

    ## Blocked
    - US-002 Show a running total: needs a key

    ## Latest commits
    - <id> (iteration 1) Plan
    - <id> Start the shop

    ## Gates
    Each must pass for a commit to be made. To try them first: ralph-git check
    - test: sh "$HOME/gate.sh"

    ## Latest log entry
    > ## Signs
    > - Money is integer cents
    > ## <date> - Blocked: US-002 - Show a running total
    > - needs a key
    "#);
}

#[test]
fn complete_waits_for_every_old_check_whatever_the_stamps_say() {
    let shop = Shop::draft();
    shop.set(1, "check", "test ! -e \"$HOME/regressed\"");
    let shop = shop.start("");
    (1..=3).for_each(|n| drop(shop.finish(n)));
    assert_mentions(&shop.exits(3, "ralph-git resume").stderr, &["2 stories with no check"]);
    shop.sh("touch ../regressed");
    let resumed = shop.json("resume");
    assert_eq!(
        [&resumed["verdict"], &resumed["next"], &shop.json("status")["verdict"]],
        ["continue", "US-001", "complete"]
    );
    assert_mentions(resumed["briefing"].as_str().unwrap(), &["the check of story US-001 failed"]);
}

#[test]
fn a_red_seal_goes_into_the_briefing_and_its_story_counts_as_open() {
    let shop = Shop::new();
    shop.write("src/bad.txt", "BROKEN\n");
    shop.finish_with(NO_HOOKS, 1);
    let resumed = shop.json("resume --sync");
    assert_eq!([&resumed["verdict"], &resumed["next"]], ["continue", "US-001"]);
    assert_mentions(resumed["briefing"].as_str().unwrap(), &["off by one"]);
}

#[test]
fn drift_stands_between_a_finished_plan_and_complete() {
    let shop = Shop::new();
    (1..=3).for_each(|n| drop(shop.finish_with(NO_HOOKS, n)));
    assert_mentions(
        &shop.out("ralph-git resume"),
        &["all that remains is to run `ralph-git sync`"],
    );
    shop.exits(3, "ralph-git resume --sync");
}

#[test]
fn with_no_story_a_marker_on_a_green_tip_is_the_end() {
    let shop = Shop::draft();
    shop.write_plan(&plan(&[]));
    let shop = shop.start("");
    shop.write("src/a.txt", "BROKEN\n");
    shop.commit_with(NO_HOOKS, "All done RALPH_DONE");
    shop.sh("ralph-git resume --sync");
    shop.write("src/a.txt", "fine\n");
    shop.commit_with(NO_HOOKS, "Mended <promise>COMPLETE</promise>");
    assert_mentions(&shop.exits(3, "ralph-git resume --sync").stderr, &["rests on the agent"]);
}

#[test]
fn a_cycle_is_stuck_and_named() {
    let shop = Shop::draft();
    shop.set(1, "dependsOn", vec!["US-002"]);
    shop.set(2, "dependsOn", vec!["US-001"]);
    let shop = shop.start("");
    assert_eq!(shop.json("resume")["next"], "US-003");
    shop.finish(3);
    assert_mentions(&shop.exits(5, "ralph-git resume").stderr, &["cycle", "US-001", "US-002"]);
}

#[test]
fn a_halt_gives_each_way_out_on_standard_error() {
    let shop = Shop::new();
    shop.work(1);
    shop.append("ralph-git.toml", "retries = 9\n");
    shop.commit_with(NO_HOOKS, "Squashed on the host");
    let said = shop.exits(4, "brief=$(ralph-git resume --sync)").stderr;
    assert_mentions(
        &said,
        &["protected-path", "git restore", "revert --to green", "sync --accept"],
    );
}

#[test]
fn a_revert_that_quotes_a_marker_ends_nothing() {
    let shop = Shop::draft();
    shop.write_plan(&plan(&[]));
    let shop = shop.start("");
    shop.implement(1);
    shop.commit("All done RALPH_DONE");
    shop.sh("ralph-git revert --to HEAD~ && ralph-git resume");
}

#[test]
fn a_refusal_outlasts_a_note_and_not_work() {
    let shop = Shop::new();
    shop.refused("echo BROKEN >src/base.txt && git commit -am wip");
    let briefing = shop.out(
        "git checkout -q . && ralph-git note Tried && git commit -qm Note && ralph-git resume",
    );
    assert_mentions(&briefing, &["off by one", "> - Tried"]);
    shop.work(1);
    assert!(!shop.out("ralph-git resume").contains("off by one"));
}

#[test]
fn a_plan_that_is_not_committed_is_asked_for_and_no_marker_ends_the_loop() {
    let empty = "echo '{\"userStories\": []}' >prd.json";
    for (config, before) in [("plan = 'prd.json'", "rm prd.json"), ("", "rm prd.json"), ("", empty)]
    {
        let shop = Shop::draft();
        shop.sh(before);
        let shop = shop.start(config);
        shop.implement(1);
        shop.commit("All done RALPH_DONE");
        shop.write_plan(&plan(&["Add the cart"]));
        let briefing = shop.out("ralph-git resume --sync");
        assert!(!briefing.contains("put RALPH_DONE"), "{briefing}");
        shop.sh(briefing.split('`').nth(1).unwrap());
        assert_eq!(shop.json("resume")["next"], "US-001");
    }
}

#[test]
fn a_file_that_is_both_removed_and_untracked_is_named_once() {
    let shop = Shop::new();
    let briefing = shop.out("git rm -q --cached src/base.txt && ralph-git resume");
    assert_eq!(briefing.matches("src/base.txt").count(), 1, "{briefing}");
}
