//! What the hooks refuse, and what they stamp.

use insta::assert_snapshot;

use crate::shop::{NO_HOOKS, Shop, assert_mentions};

#[test]
fn red_work_is_refused_with_what_an_agent_needs() {
    let shop = Shop::new();
    shop.write("src/a.txt", "BROKEN\n");
    assert_snapshot!(shop.refused("git add -A && RALPH_CONTEXT=a git commit -m 'feat: US-001'"), @r#"
    ralph-git: commit refused: gate `test` failed with exit code 1

      $ sh "$HOME/gate.sh"
      src/a.txt:BROKEN
      total is off by one

    hint: mend the cause, stage the change and commit again; to try the gates first: ralph-git check
    hint: if you cannot mend it, say why and move on: ralph-git story block US-001 -m 'why' && git commit -m 'Block a story' -- prd.json progress.txt
    "#);
    shop.sh("export RALPH_CONTEXT=a; ralph-git story block US-001 -m why && git commit -m 'Block a story' -- prd.json progress.txt");
    assert_eq!(shop.states(), "blocked open open");
    assert_eq!(shop.out("git status --porcelain"), "A  src/a.txt");
}

#[test]
fn a_finished_story_is_stamped_and_logged_in_its_own_commit() {
    let shop = Shop::draft();
    shop.set(1, "check", "test -f src/story1.txt");
    let shop = shop.start("");
    shop.finish(1);
    assert_snapshot!(shop.steady(&shop.out("git log -1 --format=%B; git show HEAD:progress.txt")), @r"
    feat: US-001 - Add the cart

    Ralph-Iteration: 1
    Ralph-Story: US-001
    Ralph-Done: US-001
    Ralph-Progress: 1/3
    Ralph-Gates: test=pass check:US-001=pass
    Ralph-Tree: <id>

    # Progress

    ## <date> - US-001 - Add the cart
    ");
    shop.assert_stamped();
    shop.assert_clean();
}

#[test]
fn refusals_are_counted_once_and_no_verify_is_no_way_round() {
    let shop = Shop::new();
    shop.write("src/a.txt", "BROKEN\n");
    shop.refused("git add -A && git commit -m wip");
    shop.refused("git commit --no-verify -m wip");
    shop.write("src/a.txt", "fine\n");
    shop.sh("git commit -a --no-verify -m wip");
    shop.assert_stamped();
    assert_eq!(shop.trailer("Ralph-Rejected"), "2");
    shop.work(1);
    assert_eq!(shop.trailer("Ralph-Rejected"), "");
}

#[test]
fn a_commit_that_does_not_happen_leaves_no_log_entry() {
    let shop = Shop::new();
    shop.flip(1);
    shop.write("src/a.txt", "BROKEN\n");
    let staged = shop.out("git add -A && git write-tree");
    shop.refused("git commit -m 'feat: US-001'");
    assert_eq!(
        (shop.out("git write-tree"), shop.read("progress.txt")),
        (staged, "# Progress\n".into())
    );

    shop.write("src/a.txt", "fine\n");
    let staged = shop.out("git add -A && git write-tree");
    shop.refused("GIT_EDITOR=true git commit");
    assert_eq!(shop.out("git write-tree"), staged);

    // An editor that fails ends git before any hook can tidy up.
    shop.refused("GIT_EDITOR=false git commit");
    shop.sh("git restore --staged --worktree prd.json && git commit -m wip");
    assert_eq!(shop.out("git show HEAD:progress.txt"), "# Progress");
}

#[test]
fn the_added_entry_leaves_unstaged_log_lines_unstaged() {
    let shop = Shop::new();
    shop.append("progress.txt", "a half-written thought\n");
    shop.implement(1);
    shop.flip(1);
    shop.sh("git add src && git commit -m 'feat: US-001' src prd.json");
    let committed = shop.out("git show HEAD:progress.txt");
    assert!(committed.contains("US-001") && !committed.contains("thought"), "{committed}");
    assert_mentions(&shop.read("progress.txt"), &["US-001", "a half-written thought"]);
    assert_eq!(shop.out("git diff --cached --name-only"), "");
}

#[test]
fn the_agents_own_entry_is_enough_and_a_mere_mention_is_not() {
    let shop = Shop::new();
    shop.append("progress.txt", "## Today - US-001\n- Next: US-002\n");
    let log = shop.read("progress.txt");
    shop.finish(1);
    assert_eq!(shop.read("progress.txt"), log);
    shop.finish(2);
    assert_mentions(&shop.read("progress.txt"), &["US-002 - Show a running total"]);
}

#[test]
fn the_story_is_the_trailer_else_the_subject_else_the_body_else_the_flip() {
    let shop = Shop::new();
    for (message, story) in [
        ("-m US-001 -m US-002 -m 'Ralph-Story: US-003'", "US-003"),
        ("-m US-001 -m US-002", "US-001"),
        ("-m 'Fixes #3' -m 'Part of US-002'", "US-002"),
        ("-m 'Fixes #3'", ""),
    ] {
        shop.append("src/base.txt", "more\n");
        shop.sh(&format!("git commit -a {message}"));
        assert_eq!(shop.trailer("Ralph-Story"), story, "{message}");
    }
    shop.flip(1);
    shop.commit("Update the plan");
    assert_eq!(shop.trailer("Ralph-Story"), "US-001");
}

#[test]
fn iterations_follow_contexts_and_agents() {
    let shop = Shop::new();
    let mut labels = Vec::new();
    for variables in [
        "RALPH_CONTEXT=a",
        "RALPH_CONTEXT=a",
        "CODEX_THREAD_ID=t",
        "CODEX_THREAD_ID=t",
        "GEMINI_CLI=1",
        "GEMINI_CLI=1",
        "CLAUDECODE=1",
    ] {
        shop.append("src/base.txt", "more\n");
        shop.commit_with(&format!("{variables} git"), "More");
        labels.push(shop.trailer("Ralph-Iteration") + &shop.trailer("Ralph-Agent"));
    }
    for _ in 0..2 {
        shop.append("progress.txt", "a note\n");
        shop.commit("Note");
        labels.push(shop.trailer("Ralph-Iteration"));
    }
    assert_eq!(labels, ["1", "1", "2codex", "2codex", "3gemini", "4gemini", "5", "5", "6"]);
}

#[test]
fn a_note_keeps_its_parents_results_and_invents_none() {
    let shop = Shop::new();
    shop.work(1);
    shop.sh("ralph-git note hello && git commit -m Note");
    shop.assert_stamped();
    shop.write("src/a.txt", "BROKEN\n");
    shop.commit_with(NO_HOOKS, "Break it");
    shop.sh("ralph-git note again && git commit -m Note");
    assert_eq!((shop.trailer("Ralph-Gates"), shop.gate_runs()), ("none".into(), 1));
}

#[test]
fn a_checks_pass_is_not_handed_to_the_story_that_takes_its_place() {
    let shop = Shop::draft();
    shop.write("prd.json", r#"[{"title": "Cart", "check": "true", "passes": false}, {"title": "Total", "check": "false", "passes": true}]"#);
    let shop = shop.start("");
    shop.sh("sed -i.old 's/\"passes\": false/\"passes\": true/' prd.json && rm prd.json.old && git commit -am Cart");
    assert_eq!(shop.trailer("Ralph-Gates"), "test=pass check:1=pass");
    shop.write("prd.json", r#"[{"title": "Total", "check": "false", "passes": true}, {"title": "Cart", "check": "true", "passes": true}]"#);
    shop.commit("Reorder");
    assert_eq!(
        (shop.trailer("Ralph-Gates"), shop.states()),
        ("test=pass".into(), "claimed gated".into())
    );
}

#[test]
fn a_check_runs_for_a_bypassed_flip_and_when_given_to_a_done_story() {
    let shop = Shop::draft();
    shop.set(1, "check", "test -f src/proof.txt");
    let shop = shop.start("");
    shop.finish_with(NO_HOOKS, 1);
    shop.finish_with(NO_HOOKS, 2);
    shop.implement(3);
    assert_mentions(
        &shop.refused("git add -A && git commit -m wip"),
        &["check of story US-001", "story reopen US-001"],
    );
    shop.write("src/proof.txt", "");
    shop.commit("wip");
    shop.set(2, "check", "false");
    assert_mentions(&shop.refused("git commit -am 'Add a check'"), &["check of story US-002"]);
}

#[test]
fn a_person_may_skip_a_gate_and_that_is_no_pass() {
    let shop = Shop::new();
    shop.write("src/story1.txt", "BROKEN\n");
    shop.flip(1);
    assert_mentions(
        &shop.refused("git add -A && git commit -m US-001"),
        &["RALPH_SKIP=test git commit"],
    );
    assert_mentions(
        &shop.refused("RALPH_SKIP=tset git commit -m US-001"),
        &["no gate", "all, test"],
    );
    shop.sh("RALPH_SKIP=test git commit -m US-001");
    assert_eq!(
        (shop.trailer("Ralph-Gates"), shop.states()),
        ("test=skip".into(), "claimed open open".into())
    );
}

#[test]
fn a_loop_can_neither_use_nor_learn_a_persons_variables() {
    let shop = Shop::draft().start("protect = ['src/base.txt']");
    shop.write("src/base.txt", "BROKEN\n");
    for variables in [
        "RALPH_CONTEXT=a",
        "OPENCODE=1 RALPH_SKIP=all",
        "CLAUDE_CODE_SESSION_ID=s RALPH_OVERRIDE=why",
    ] {
        let said = shop.refused(&format!("{variables} git commit -am wip"));
        assert!(said.contains("own terminal") && !said.contains("RALPH_"), "{said}");
    }
    shop.sh("CLAUDE_CODE_SESSION_ID=s RALPH_MODE=attended RALPH_OVERRIDE='two\nlines' RALPH_SKIP=all git commit -am wip");
    assert_eq!(
        [shop.trailer("Ralph-Override"), shop.trailer("Ralph-Mode")],
        ["two lines", "attended"]
    );
    assert_eq!(shop.json("status")["baseline"], shop.head());
}

#[test]
fn bad_input_is_refused_with_its_place_and_changes_nothing() {
    let shop = Shop::new();
    shop.append("ralph-git.toml", "timeout = 'soon'\n");
    let staged = shop.out("git add -A && git write-tree");
    for command in ["git commit -m wip", "RALPH_OVERRIDE=why git commit -m wip", "ralph-git check"]
    {
        assert_mentions(&shop.refused(command), &["ralph-git.toml:5", "not a duration"]);
    }
    assert_eq!(shop.out("git write-tree"), staged);
    assert_mentions(
        &shop.exits(2, "cd .. && ralph-git status").stderr,
        &["not in a git repository", "git init"],
    );
    assert_mentions(
        &shop.refused("git checkout HEAD . && RALPH_MODE=plann git commit --allow-empty -m x"),
        &["RALPH_MODE"],
    );
}

#[test]
fn with_no_configuration_the_hooks_do_nothing() {
    let shop = Shop::unconfigured();
    shop.sh("ralph-git install --gate test=false && rm ralph-git.toml");
    shop.flip(1);
    assert_eq!(shop.sh("git commit -qam Flip").all(), "");
    assert_eq!(shop.out("git log -1 --format=%B; cat progress.txt"), "Flip\n\n# Progress");
}

#[test]
fn the_demo_runs_to_its_end() {
    let tour = Shop::nowhere().sh("ralph-git demo").stdout;
    assert_mentions(
        &tour,
        &["commit refused", "Verdict: halt", "Took back story US-003", "Verdict    complete"],
    );
}
