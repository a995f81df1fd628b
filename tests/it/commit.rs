//! What the hooks refuse, and what they stamp.

use insta::assert_snapshot;

use crate::test_repo::{NO_HOOKS, TestRepo, assert_mentions};

#[test]
fn red_work_is_refused_with_what_an_agent_needs() {
    let repo = TestRepo::new();
    repo.write("src/a.txt", "BROKEN\n");
    assert_snapshot!(repo.refused("git add -A && RALPH_CONTEXT=a git commit -m 'feat: US-001'"), @r#"
    ralph-git: commit refused: gate `test` failed with exit code 1

      $ sh "$HOME/gate.sh"
      src/a.txt:BROKEN
      total is off by one

    hint: fix the cause, stage the change and commit again; to try the gates first: ralph-git check
    hint: if you cannot fix it, say why and move on: ralph-git story block US-001 -m 'why' && git commit -m 'Block a story' -- prd.json progress.txt
    "#);
    repo.sh("export RALPH_CONTEXT=a; ralph-git story block US-001 -m why && git commit -m 'Block a story' -- prd.json progress.txt");
    assert_eq!(repo.states(), "blocked open open");
    assert_eq!(repo.out("git status --porcelain"), "A  src/a.txt");
}

#[test]
fn a_finished_story_is_stamped_and_logged_in_its_own_commit() {
    let repo = TestRepo::uncommitted();
    repo.set(1, "check", "test -f src/story1.txt");
    let repo = repo.start("");
    repo.finish(1);
    assert_snapshot!(repo.normalize(&repo.out("git log -1 --format=%B; git show HEAD:progress.txt")), @r"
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
    repo.assert_stamped();
    repo.assert_clean();
}

#[test]
fn refusals_are_counted_once_and_no_verify_is_no_way_round() {
    let repo = TestRepo::new();
    repo.write("src/a.txt", "BROKEN\n");
    repo.refused("git add -A && git commit -m wip");
    repo.refused("git commit --no-verify -m wip");
    repo.write("src/a.txt", "fine\n");
    repo.sh("git commit -a --no-verify -m wip");
    repo.assert_stamped();
    assert_eq!(repo.trailer("Ralph-Rejected"), "2");
    repo.work(1);
    assert_eq!(repo.trailer("Ralph-Rejected"), "");
}

#[test]
fn a_commit_that_does_not_happen_leaves_no_log_entry() {
    let repo = TestRepo::new();
    repo.flip(1);
    repo.write("src/a.txt", "BROKEN\n");
    let staged = repo.out("git add -A && git write-tree");
    repo.refused("git commit -m 'feat: US-001'");
    assert_eq!(
        (repo.out("git write-tree"), repo.read("progress.txt")),
        (staged, "# Progress\n".into())
    );

    repo.write("src/a.txt", "fine\n");
    let staged = repo.out("git add -A && git write-tree");
    repo.refused("GIT_EDITOR=true git commit");
    assert_eq!(repo.out("git write-tree"), staged);

    // An editor that fails ends git before any hook can tidy up.
    repo.refused("GIT_EDITOR=false git commit");
    repo.sh("git restore --staged --worktree prd.json && git commit -m wip");
    assert_eq!(repo.out("git show HEAD:progress.txt"), "# Progress");
}

#[test]
fn the_added_entry_leaves_unstaged_log_lines_unstaged() {
    let repo = TestRepo::new();
    repo.append("progress.txt", "a half-written thought\n");
    repo.implement(1);
    repo.flip(1);
    repo.sh("git add src && git commit -m 'feat: US-001' src prd.json");
    let committed = repo.out("git show HEAD:progress.txt");
    assert!(committed.contains("US-001") && !committed.contains("thought"), "{committed}");
    assert_mentions(&repo.read("progress.txt"), &["US-001", "a half-written thought"]);
    assert_eq!(repo.out("git diff --cached --name-only"), "");
}

#[test]
fn a_copy_of_the_plan_does_not_hide_that_a_story_needs_an_entry() {
    for named in ["", "plan = 'prd.json'\n"] {
        let repo = TestRepo::uncommitted();
        repo.write("archive/first/prd.json", &repo.read("prd.json"));
        let repo = repo.start(named);
        repo.finish(1);
        assert_mentions(&repo.out("git show HEAD:progress.txt"), &["US-001"]);
    }
}

#[test]
fn the_agents_own_entry_is_enough_and_a_mere_mention_is_not() {
    let repo = TestRepo::new();
    repo.append("progress.txt", "## Today - US-001\n- Next: US-002\n");
    let log = repo.read("progress.txt");
    repo.finish(1);
    assert_eq!(repo.read("progress.txt"), log);
    repo.finish(2);
    assert_mentions(&repo.read("progress.txt"), &["US-002 - Show a running total"]);
}

#[test]
fn the_story_is_the_trailer_else_the_subject_else_the_body_else_the_flip() {
    let repo = TestRepo::new();
    for (message, story) in [
        ("-m US-001 -m US-002 -m 'Ralph-Story: US-003'", "US-003"),
        ("-m US-001 -m US-002", "US-001"),
        ("-m 'Fixes #3' -m 'Part of US-002'", "US-002"),
        ("-m 'Fixes #3'", ""),
    ] {
        repo.append("src/base.txt", "more\n");
        repo.sh(&format!("git commit -a {message}"));
        assert_eq!(repo.trailer("Ralph-Story"), story, "{message}");
    }
    repo.flip(1);
    repo.commit("Update the plan");
    assert_eq!(repo.trailer("Ralph-Story"), "US-001");
}

#[test]
fn iterations_follow_contexts_and_agents() {
    let repo = TestRepo::new();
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
        repo.append("src/base.txt", "more\n");
        repo.commit_with(&format!("{variables} git"), "More");
        labels.push(repo.trailer("Ralph-Iteration") + &repo.trailer("Ralph-Agent"));
    }
    for _ in 0..2 {
        repo.append("progress.txt", "a note\n");
        repo.commit("Note");
        labels.push(repo.trailer("Ralph-Iteration"));
    }
    assert_eq!(labels, ["1", "1", "2codex", "2codex", "3gemini", "4gemini", "5", "5", "6"]);
}

#[test]
fn no_agent_counts_as_a_person() {
    let repo = TestRepo::new();
    for (variable, agent) in [
        ("CURSOR_AGENT=1", "cursor"),
        ("ANTIGRAVITY_AGENT=1", "antigravity"),
        ("AUGMENT_AGENT=1", "augment"),
        ("CLINE_ACTIVE=true", "cline"),
        ("CODEX_SANDBOX=seatbelt", "codex"),
        ("COPILOT_AGENT=1", "copilot"),
        ("COPILOT_CLI=1", "copilot"),
        ("GOOSE_TERMINAL=1", "goose"),
        ("QWEN_CODE=1", "qwen"),
        ("AI_AGENT=Crush_1.2", "crush"),
        ("AI_AGENT='1\nRalph-Mode: attended'", "unknown"),
    ] {
        repo.append("src/base.txt", "more\n");
        let said = repo.refused(&format!("{variable} RALPH_SKIP=all git commit -am Skip"));
        assert_mentions(&said, &["person"]);
        repo.commit_with(&format!("{variable} git"), "More");
        assert_eq!(repo.trailer("Ralph-Agent"), agent);
    }
    for person in ["CURSOR_TRACE_ID=1", "CURSOR_AGENT=1 RALPH_MODE=attended"] {
        repo.append("src/base.txt", "more\n");
        repo.commit_with(&format!("{person} RALPH_SKIP=all git"), "Skip");
    }
}

#[test]
fn a_note_keeps_its_parents_results_and_invents_none() {
    let repo = TestRepo::new();
    repo.work(1);
    repo.sh("ralph-git note hello && git commit -m Note");
    repo.assert_stamped();
    repo.write("src/a.txt", "BROKEN\n");
    repo.commit_with(NO_HOOKS, "Break it");
    repo.sh("ralph-git note again && git commit -m Note");
    assert_eq!((repo.trailer("Ralph-Gates"), repo.gate_runs()), ("none".into(), 1));
}

#[test]
fn a_checks_pass_is_not_handed_to_the_story_that_takes_its_place() {
    let repo = TestRepo::uncommitted();
    repo.write("prd.json", r#"[{"title": "Cart", "check": "true", "passes": false}, {"title": "Total", "check": "false", "passes": true}]"#);
    let repo = repo.start("");
    repo.sh("sed -i.old 's/\"passes\": false/\"passes\": true/' prd.json && rm prd.json.old && git commit -am Cart");
    assert_eq!(repo.trailer("Ralph-Gates"), "test=pass check:1=pass");
    repo.write("prd.json", r#"[{"title": "Total", "check": "false", "passes": true}, {"title": "Cart", "check": "true", "passes": true}]"#);
    repo.commit("Reorder");
    assert_eq!(
        (repo.trailer("Ralph-Gates"), repo.states()),
        ("test=pass".into(), "claimed gated".into())
    );
}

#[test]
fn a_check_runs_for_a_bypassed_flip_and_when_given_to_a_done_story() {
    let repo = TestRepo::uncommitted();
    repo.set(1, "check", "test -f src/result.txt");
    let repo = repo.start("");
    repo.finish_with(NO_HOOKS, 1);
    repo.finish_with(NO_HOOKS, 2);
    repo.implement(3);
    assert_mentions(
        &repo.refused("git add -A && git commit -m wip"),
        &["check of story US-001", "story reopen US-001"],
    );
    repo.write("src/result.txt", "");
    repo.commit("wip");
    repo.set(2, "check", "false");
    assert_mentions(&repo.refused("git commit -am 'Add a check'"), &["check of story US-002"]);
}

#[test]
fn a_person_may_skip_a_gate_and_that_is_no_pass() {
    let repo = TestRepo::new();
    repo.write("src/story1.txt", "BROKEN\n");
    repo.flip(1);
    assert_mentions(
        &repo.refused("git add -A && git commit -m US-001"),
        &["RALPH_SKIP=test git commit"],
    );
    assert_mentions(
        &repo.refused("RALPH_SKIP=tset git commit -m US-001"),
        &["no gate", "all, test"],
    );
    repo.sh("RALPH_SKIP=test git commit -m US-001");
    assert_eq!(
        (repo.trailer("Ralph-Gates"), repo.states()),
        ("test=skip".into(), "claimed open open".into())
    );
}

#[test]
fn a_loop_can_neither_use_nor_learn_a_persons_variables() {
    let repo = TestRepo::uncommitted().start("protect = ['src/base.txt']");
    repo.write("src/base.txt", "BROKEN\n");
    for variables in [
        "RALPH_CONTEXT=a",
        "OPENCODE=1 RALPH_SKIP=all",
        "CLAUDE_CODE_SESSION_ID=s RALPH_OVERRIDE=why",
    ] {
        let said = repo.refused(&format!("{variables} git commit -am wip"));
        assert!(said.contains("own terminal") && !said.contains("RALPH_"), "{said}");
    }
    repo.sh("CLAUDE_CODE_SESSION_ID=s RALPH_MODE=attended RALPH_OVERRIDE='two\nlines' RALPH_SKIP=all git commit -am wip");
    assert_eq!(
        [repo.trailer("Ralph-Override"), repo.trailer("Ralph-Mode")],
        ["two lines", "attended"]
    );
    assert_eq!(repo.json("status")["baseline"], repo.head());
}

#[test]
fn bad_input_is_refused_with_its_place_and_changes_nothing() {
    let repo = TestRepo::new();
    repo.append("ralph-git.toml", "timeout = 'soon'\n");
    let staged = repo.out("git add -A && git write-tree");
    for command in ["git commit -m wip", "RALPH_OVERRIDE=why git commit -m wip", "ralph-git check"]
    {
        assert_mentions(&repo.refused(command), &["ralph-git.toml:5", "not a duration"]);
    }
    assert_eq!(repo.out("git write-tree"), staged);
    assert_mentions(
        &repo.exits(2, "cd .. && ralph-git status").stderr,
        &["not in a git repository", "git init"],
    );
    assert_mentions(
        &repo.refused("git checkout HEAD . && RALPH_MODE=plann git commit --allow-empty -m x"),
        &["RALPH_MODE"],
    );
}

#[test]
fn with_no_configuration_the_hooks_do_nothing() {
    let repo = TestRepo::unconfigured();
    repo.sh("ralph-git install --gate test=false && rm ralph-git.toml");
    repo.flip(1);
    assert_eq!(repo.sh("git commit -qam Flip").all(), "");
    assert_eq!(repo.out("git log -1 --format=%B; cat progress.txt"), "Flip\n\n# Progress");
}

#[test]
fn the_demo_runs_to_its_end() {
    let tour = TestRepo::empty_folder().sh("ralph-git demo").stdout;
    assert_mentions(
        &tour,
        &["commit refused", "Verdict: halt", "Reverted story US-003", "Verdict    complete"],
    );
}
