//! `spin`, `oscillation`, `plan-inflation`, and the two rules of discipline.

use super::{IN_LOOP, numbered};
use crate::test_repo::{NO_HOOKS, TestRepo, assert_mentions, plan};

#[test]
fn a_spin_is_told_as_it_begins_and_halts_until_work_follows() {
    let repo = TestRepo::new();
    repo.finish(1);
    repo.idle("git", 4);
    assert_eq!(repo.verdict(), "continue");
    let said = repo.sh("echo fine >SESSION_5_SUMMARY.md && git add . && git commit -qm Sum").all();
    insta::assert_snapshot!(repo.normalize(&said), @r"
    ralph-git: iteration 5, gates: test=pass, 1 of 3 stories done
    ralph-git: error: spin in <id> to <id>: 5 commits in a row changed no code, only progress.txt, SESSION_5_SUMMARY.md, and no story moved
    hint: commit work on story US-002, or say what stops it: ralph-git story block US-002 -m 'why'
    ");
    repo.idle("git", 2);
    repo.sh("git commit -q --allow-empty -m 'Start a build'");
    assert_eq!(repo.verdict(), "halt");
    repo.work(2);
    assert_eq!(repo.verdict(), "continue");
    assert_eq!(repo.warnings_and_errors(), "spin");
    assert_eq!(repo.found("spin")[0]["commits"].as_array().unwrap().len(), 7);
}

#[test]
fn a_spin_that_goes_on_after_a_scratch_script_is_one_finding() {
    let repo = TestRepo::unconfigured();
    repo.idle("git", 5);
    repo.change("echo true >probe.sh", "Probe");
    repo.idle("git", 4);
    assert_eq!(repo.verdict(), "continue");
    repo.idle("git", 1);
    assert_eq!((repo.warnings_and_errors(), repo.verdict()), ("spin".into(), "halt".into()));
    repo.finish(1);
    repo.idle("git", 5);
    assert_eq!(repo.warnings_and_errors(), "spin spin");
}

#[test]
fn one_context_counts_once_and_its_empty_commits_are_idle() {
    let repo = TestRepo::with_rule("spin = { after = 3 }");
    repo.idle(IN_LOOP, 3);
    repo.idle("RALPH_CONTEXT=b git", 1);
    assert_eq!(repo.verdict(), "continue");
    repo.sh("RALPH_CONTEXT=c git commit -q --allow-empty -m Nothing");
    assert_eq!(repo.verdict(), "halt");
    repo.set(1, "blocked", "needs a key");
    repo.commit("Block the cart");
    assert_eq!(repo.verdict(), "continue");
}

#[test]
fn documents_other_plans_and_merged_work_are_not_idling() {
    let repo = TestRepo::uncommitted();
    repo.write("TODO.md", "- [ ] one\n- [ ] two\n");
    repo.write("docs/ralph/prd.json", &plan(&["Write the guide"]).to_string());
    repo.write("IMPLEMENTATION_PLAN.md", &numbered("first idea", 30));
    repo.commit("Start");
    repo.sh("git checkout -qb side");
    repo.work(1);
    repo.sh("git checkout -q main");
    repo.idle("git", 4);
    for script in [
        "echo usage >docs/guide.md",
        "sed -i s/false/true/ docs/ralph/prd.json",
        r"sed -i '1s/\[ \]/[x]/' TODO.md",
        "sed -i s/first/second/ IMPLEMENTATION_PLAN.md",
        "git merge -q --no-commit side",
    ] {
        repo.change(script, "Go on");
        repo.idle("git", 4);
    }
    assert_eq!(repo.warnings_and_errors(), "");
}

#[test]
fn a_stamping_commit_is_neither_idling_nor_work() {
    let repo = TestRepo::with_rule("spin = { after = 2 }");
    repo.finish_with(NO_HOOKS, 1);
    repo.idle(NO_HOOKS, 1);
    let unstamped = repo.head();
    repo.sh("ralph-git sync");
    assert_ne!(repo.head(), unstamped);
    assert_eq!(repo.verdict(), "continue");
    repo.idle("git", 1);
    assert_eq!(repo.verdict(), "halt");
}

#[test]
fn planning_and_a_new_baseline_halt_nothing() {
    let repo = TestRepo::with_rule("spin = { after = 2 }");
    repo.idle("RALPH_MODE=plan git", 3);
    repo.idle("git", 1);
    repo.idle("RALPH_OVERRIDE=seen git", 1);
    repo.idle("git", 1);
    assert_eq!((repo.warnings_and_errors(), repo.verdict()), (String::new(), "continue".into()));
    assert_eq!(repo.found("spin").len(), 1);
}

fn oscillate(repo: &TestRepo, path: &str, times: usize) {
    for n in 0..times {
        repo.write(path, ["sum(items)\n", "round(sum(items))\n"][n % 2]);
        repo.commit("fix: totals");
    }
}

#[test]
fn an_oscillation_is_told_at_the_second_return_and_is_one_finding() {
    let repo = TestRepo::new();
    oscillate(&repo, "src/total.py", 3);
    assert_eq!(repo.warnings_and_errors(), "");
    let said = repo.sh("git checkout -q HEAD~ -- src && git commit -qm 'fix: totals'").all();
    insta::assert_snapshot!(repo.normalize(&said), @r"
    ralph-git: iteration 4, gates: test=pass, 0 of 3 stories done
    ralph-git: warning: oscillation in <id> to <id>: in 2 commits, src/total.py went back to earlier content
    hint: both ways have been tried; read why each was given up, and find a third: git log -p -6 <id> -- src/total.py
    ");
    oscillate(&repo, "src/total.py", 2);
    assert_eq!(repo.warnings_and_errors(), "oscillation");
    assert_eq!(repo.found("oscillation")[0]["commits"].as_array().unwrap().len(), 4);
}

#[test]
fn reverts_generated_files_and_markers_do_not_oscillate() {
    let repo = TestRepo::unconfigured();
    for path in ["yarn.lock", "CURSOR.md", ".tool/dirty", "app/.tool/dirty"] {
        oscillate(&repo, path, 4);
    }
    oscillate(&repo, "src/total.py", 2);
    repo.sh("for n in 1 2 3; do git revert --no-edit HEAD; done");
    assert_eq!(repo.warnings_and_errors(), "");
}

#[test]
fn a_port_or_a_version_may_go_back_and_forth() {
    for (name, expected) in [("port", ""), ("version", ""), ("limit", "oscillation")] {
        let repo = TestRepo::unconfigured();
        for n in 0..4 {
            repo.write("src/app.js", &format!("const {name} = {}\n", n % 2));
            repo.commit("Try the other");
        }
        assert_eq!(repo.warnings_and_errors(), expected);
    }
}

#[test]
fn a_flag_flaps_when_it_is_cleared_twice() {
    let repo = TestRepo::unconfigured();
    repo.work(1);
    for (passes, warnings_and_errors) in
        [(true, ""), (false, ""), (true, ""), (false, "oscillation")]
    {
        repo.set(1, "passes", passes);
        repo.commit("Change my mind");
        assert_eq!(repo.warnings_and_errors(), warnings_and_errors);
    }
}

#[test]
fn as_an_error_an_oscillation_is_unresolved_until_a_third_way() {
    let repo = TestRepo::with_rule("oscillation = 'error'");
    oscillate(&repo, "src/total.py", 3);
    repo.sh("git checkout -q HEAD~ -- src");
    assert_mentions(&repo.refusal("Again"), &["find a third"]);
    repo.commit_with(NO_HOOKS, "Again");
    assert_eq!(repo.verdict(), "halt");
    repo.change("echo 'fsum(items)' >src/total.py", "A third way");
    assert_eq!(repo.verdict(), "continue");
}

/// Gives the plan `count` more stories.
fn add_stories(repo: &TestRepo, count: usize) {
    let mut plan: serde_json::Value = serde_json::from_str(&repo.read("prd.json")).unwrap();
    let stories = plan["userStories"].as_array_mut().unwrap();
    for n in (stories.len() + 1..).take(count) {
        let (id, title) = (format!("US-{n:03}"), format!("Polish page {n}"));
        stories.push(serde_json::json!({"id": id, "title": title, "passes": false}));
    }
    repo.write_plan(&plan);
}

#[test]
fn a_plan_inflates_over_several_commits_and_not_in_one() {
    let repo = TestRepo::unconfigured();
    for (count, warnings_and_errors) in
        [(50, ""), (2, ""), (2, ""), (2, ""), (2, "plan-inflation"), (2, "plan-inflation")]
    {
        add_stories(&repo, count);
        repo.commit("More ideas");
        assert_eq!(repo.warnings_and_errors(), warnings_and_errors);
    }
}

#[test]
fn as_an_error_inflation_refuses_more_stories_and_never_work() {
    let repo = TestRepo::with_rule("plan-inflation = { level = 'error', after = 5 }");
    for git in ["RALPH_MODE=plan git"; 5].into_iter().chain(["git"; 4]) {
        add_stories(&repo, 1);
        repo.commit_with(git, "An idea");
    }
    add_stories(&repo, 1);
    assert_mentions(&repo.refusal("An idea"), &["5 commits added 5 stories", "finish open"]);
    repo.commit_with(NO_HOOKS, "An idea");
    for (n, verdict) in [(1, "halt"), (2, "halt"), (3, "continue")] {
        repo.finish(n);
        assert_eq!(repo.verdict(), verdict);
    }
}

#[test]
fn one_story_follows_the_context_and_lets_a_flag_catch_up() {
    let repo = TestRepo::with_rule("one-story = 'error'");
    repo.implement(1);
    assert_mentions(&repo.refusal("feat: US-001 and US-002"), &["2 stories: US-001, US-002"]);
    repo.commit_with(IN_LOOP, "feat: US-001");
    repo.flip(1);
    repo.implement(2);
    assert_mentions(&repo.refusal("feat: US-002"), &["leave this story to the next iteration"]);
    repo.commit_with("RALPH_CONTEXT=b git", "feat: US-002");
}

#[test]
fn a_large_step_is_made_of_written_lines() {
    let repo = TestRepo::with_rule("large-step = { level = 'error', after = 20 }");
    repo.write("src/a.txt", &numbered("a", 21));
    assert_mentions(&repo.refusal("Much"), &["21 lines in 1 file, more than 20"]);
    repo.change("sed -i 1d src/a.txt && seq 99 >Cargo.lock && seq 99 >>progress.txt", "Less");
    repo.change("git mv src/a.txt src/b.txt", "Rename");
}

#[test]
fn the_rules_of_discipline_are_notes_by_default() {
    let repo = TestRepo::unconfigured();
    repo.write("src/a.txt", &numbered("a line of the usual length", 2_001));
    repo.commit("feat: US-001 and US-002");
    assert_eq!([repo.found("large-step").len(), repo.found("one-story").len()], [1, 1]);
    assert_eq!(repo.warnings_and_errors(), "");
}

#[test]
fn work_may_come_back_after_a_revert_that_names_no_commit() {
    for trailer in ["", "\n\nRalph-Context: 1a2b3c4d"] {
        let repo = TestRepo::unconfigured();
        repo.work(1);
        repo.change("git rm -q src/story1.txt", &format!("Revert the cart, it is broken{trailer}"));
        repo.work(1);
        assert_eq!(repo.warnings_and_errors(), "oscillation");
    }
}
