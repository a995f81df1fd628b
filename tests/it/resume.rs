//! `resume`: the verdict, and the briefing.

use insta::assert_snapshot;

use crate::test_repo::{NO_HOOKS, TestRepo, assert_mentions, plan};

#[test]
fn the_readmes_loop_finishes_a_plan_whose_agent_forgets_to_commit_flags() {
    let readme = include_str!("../../README.md");
    let script = readme
        .split("```")
        .filter_map(|block| block.strip_prefix("sh\n"))
        .find(|block| block.contains("resume --sync"))
        .unwrap();
    let repo = TestRepo::uncommitted();
    repo.write("PROMPT.md", "Build the shop.\n");
    let repo = repo.start("");
    repo.write(
        "../bin/agent",
        "#!/bin/sh\nid=$(sed -n '/^## Next story/{n;s/:.*//p;}')\necho \"$id\" >>\"$HOME/starts\"\n\
         echo \"$id\" >\"src/$id\" && git add src && git commit -qm \"feat: $id\" && ralph-git story done \"$id\"\n",
    );
    let output = repo.sh(&format!("chmod +x ../bin/agent; PATH=\"$HOME/bin:$PATH\"\n{script}"));
    assert_eq!(
        [repo.read("../starts"), repo.states()],
        ["US-001\nUS-002\nUS-003\n", "gated gated gated"]
    );
    assert_mentions(&output.stderr, &["Verdict: complete"]);
}

#[test]
fn the_briefing_has_what_a_fresh_context_needs() {
    let repo = TestRepo::uncommitted();
    repo.set(3, "priority", 1);
    repo.set(3, "check", "test -f src/story3.txt");
    let repo = repo.start("");
    repo.sh("ralph-git note --sign 'Money is integer cents' && ralph-git story block US-002 -m 'needs a key' && git commit -qm Plan");
    repo.write("src/codes.txt", "BROKEN\n");
    repo.refused("git add -A && RALPH_CONTEXT=a git commit -m 'feat: US-003'");
    assert_snapshot!(repo.normalize(&repo.out("ralph-git resume")), @r#"
    # Briefing from ralph-git

    ## Where things stand
    Verdict: continue: work remains.
    After iteration 1, on branch main. Plan: prd.json, 0 of 3 done. Log: progress.txt.

    ## Fix this first
    The last refusal: gate `test` failed with exit code 1
      $ sh "$HOME/gate.sh"
      src/codes.txt:BROKEN
      total is off by one

    ## Next story
    US-003: Apply discount codes
    This is attempt 2 of 5.
    When it is done: `ralph-git story done US-003`, then commit with its id in the subject.
    Its check, which must pass: test -f src/story3.txt
    - Apply discount codes works

    ## Also ready, if you would rather
    - US-001 Add the cart

    ## Earlier attempts at this story
    - Attempt 1 changed src/codes.txt: gate `test` failed with exit code 1: src/codes.txt:BROKEN total is off by one

    ## Loose ends
    Look at these before you start (git status, git diff HEAD): src/codes.txt

    ## Pinned lessons from earlier iterations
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
    > ## <date> - Blocked: US-002 - Show a running total
    > - needs a key
    "#);
}

#[test]
fn complete_waits_for_every_old_check_whatever_the_stamps_say() {
    let repo = TestRepo::uncommitted();
    repo.set(1, "check", "test ! -e \"$HOME/regressed\"");
    let repo = repo.start("");
    (1..=3).for_each(|n| drop(repo.finish(n)));
    assert_mentions(&repo.exits(3, "ralph-git resume").stderr, &["2 stories with no check"]);
    repo.sh("touch ../regressed");
    let resumed = repo.json("resume");
    assert_eq!(
        [&resumed["verdict"], &resumed["next"], &repo.json("status")["verdict"]],
        ["continue", "US-001", "complete"]
    );
    assert_mentions(resumed["briefing"].as_str().unwrap(), &["the check of story US-001 failed"]);
}

#[test]
fn a_refused_sync_goes_into_the_briefing_and_its_story_counts_as_open() {
    let repo = TestRepo::new();
    repo.write("src/bad.txt", "BROKEN\n");
    repo.finish_with(NO_HOOKS, 1);
    let resumed = repo.json("resume --sync");
    assert_eq!([&resumed["verdict"], &resumed["next"]], ["continue", "US-001"]);
    assert_mentions(resumed["briefing"].as_str().unwrap(), &["off by one"]);
}

#[test]
fn a_story_whose_commit_was_refused_is_still_the_next() {
    let repo = TestRepo::new();
    repo.implement(1);
    repo.flip(1);
    assert_eq!(repo.json("resume")["next"], "US-002");
    repo.write("src/bad.txt", "BROKEN\n");
    repo.refused("git add -A && RALPH_CONTEXT=a git commit -m 'feat: US-001'");
    let resumed = repo.json("resume");
    assert_eq!(resumed["next"], "US-001");
    assert_mentions(resumed["briefing"].as_str().unwrap(), &["This is attempt 2 of 5"]);
}

#[test]
fn a_finished_plan_is_not_complete_while_out_of_sync() {
    let repo = TestRepo::new();
    (1..=3).for_each(|n| drop(repo.finish_with(NO_HOOKS, n)));
    assert_mentions(
        &repo.out("ralph-git resume"),
        &["all that remains is to run `ralph-git sync`"],
    );
    repo.exits(3, "ralph-git resume --sync");
}

#[test]
fn with_no_story_a_marker_on_a_green_tip_is_the_end() {
    let repo = TestRepo::uncommitted();
    repo.write_plan(&plan(&[]));
    let repo = repo.start("");
    repo.write("src/a.txt", "BROKEN\n");
    repo.commit_with(NO_HOOKS, "All done RALPH_DONE");
    repo.sh("ralph-git resume --sync");
    repo.write("src/a.txt", "fine\n");
    repo.commit_with(NO_HOOKS, "Mended <promise>COMPLETE</promise>");
    assert_mentions(&repo.exits(3, "ralph-git resume --sync").stderr, &["the agent says so"]);
}

#[test]
fn a_cycle_is_stuck_and_named() {
    let repo = TestRepo::uncommitted();
    repo.set(1, "dependsOn", vec!["US-002"]);
    repo.set(2, "dependsOn", vec!["US-001"]);
    let repo = repo.start("");
    assert_eq!(repo.json("resume")["next"], "US-003");
    repo.finish(3);
    assert_mentions(&repo.exits(5, "ralph-git resume").stderr, &["cycle", "US-001", "US-002"]);
}

#[test]
fn a_halt_gives_each_way_out_on_standard_error() {
    let repo = TestRepo::new();
    repo.work(1);
    repo.append("ralph-git.toml", "retries = 9\n");
    repo.commit_with(NO_HOOKS, "Squashed on the host");
    let said = repo.exits(4, "brief=$(ralph-git resume --sync)").stderr;
    assert_mentions(
        &said,
        &["protected-path", "git restore", "revert --to green", "sync --accept"],
    );
}

#[test]
fn a_revert_that_quotes_a_marker_ends_nothing() {
    let repo = TestRepo::uncommitted();
    repo.write_plan(&plan(&[]));
    let repo = repo.start("");
    repo.implement(1);
    repo.commit("All done RALPH_DONE");
    repo.sh("ralph-git revert --to HEAD~ && ralph-git resume");
}

#[test]
fn a_refusal_outlasts_a_note_and_not_work() {
    let repo = TestRepo::new();
    repo.refused("echo BROKEN >src/base.txt && git commit -am wip");
    let briefing = repo.out(
        "git checkout -q . && ralph-git note Tried && git commit -qm Note && ralph-git resume",
    );
    assert_mentions(&briefing, &["off by one", "> - Tried"]);
    repo.work(1);
    assert!(!repo.out("ralph-git resume").contains("The last refusal"));
}

#[test]
fn a_plan_that_is_not_committed_is_asked_for_and_no_marker_ends_the_loop() {
    let empty = "echo '{\"userStories\": []}' >prd.json";
    for (config, before) in [("plan = 'prd.json'", "rm prd.json"), ("", "rm prd.json"), ("", empty)]
    {
        let repo = TestRepo::uncommitted();
        repo.sh(before);
        let repo = repo.start(config);
        repo.implement(1);
        repo.commit("All done RALPH_DONE");
        repo.write_plan(&plan(&["Add the cart"]));
        let briefing = repo.out("ralph-git resume --sync");
        assert!(!briefing.contains("put RALPH_DONE"), "{briefing}");
        repo.sh(briefing.split('`').nth(1).unwrap());
        assert_eq!(repo.json("resume")["next"], "US-001");
    }
}

#[test]
fn a_file_that_is_both_removed_and_untracked_is_named_once() {
    let repo = TestRepo::new();
    let briefing = repo.out("git rm -q --cached src/base.txt && ralph-git resume");
    assert_eq!(briefing.matches("src/base.txt").count(), 1, "{briefing}");
}

#[test]
fn a_shallow_clone_says_that_it_may_have_missed_a_halt() {
    let repo = TestRepo::new();
    repo.append("ralph-git.toml", "retries = 3\n");
    repo.commit_with(NO_HOOKS, "Weaken the gate");
    assert_eq!((repo.verdict(), &repo.json("status")["shallow"]), ("halt".into(), &false.into()));
    repo.sh("git clone -q --depth 1 --no-local . ../cut && git clone -q --depth 2 --no-local . ../whole");
    for command in ["status", "resume", "run --once -- true"] {
        let said = repo.try_sh(&format!("ralph-git -C ../cut {command}")).all();
        assert_mentions(&said, &["cut: this clone is shallow", "git fetch --unshallow"]);
    }
    for command in ["status", "resume"] {
        assert_eq!(repo.json(&format!("-C ../cut {command}"))["shallow"], true);
    }
    // git calls this clone shallow too, but nothing is missing from it.
    assert_eq!(repo.json("-C ../whole status"), repo.json("status"));
    repo.sh("git -C ../cut fetch -q --unshallow");
    repo.exits(4, "ralph-git -C ../cut resume");
}

#[test]
fn a_planner_is_not_told_to_build() {
    let said = TestRepo::new().out("RALPH_MODE=plan ralph-git resume");
    assert!(said.contains("Do not build it") && !said.contains("story done"), "{said}");
}
