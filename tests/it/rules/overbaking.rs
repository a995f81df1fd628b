//! `spin`, `oscillation`, `plan-inflation`, and the two rules of discipline.

use super::{IN_A_LOOP, numbered};
use crate::shop::{NO_HOOKS, Shop, assert_mentions, plan};

#[test]
fn a_spin_is_told_as_it_begins_and_halts_until_work_follows() {
    let shop = Shop::new();
    shop.finish(1);
    shop.idle("git", 4);
    assert_eq!(shop.verdict(), "continue");
    let said = shop.sh("echo fine >SESSION_5_SUMMARY.md && git add . && git commit -qm Sum").all();
    insta::assert_snapshot!(shop.steady(&said), @r"
    ralph-git: iteration 5, gates: test=pass, 1 of 3 stories done
    ralph-git: error: spin in <id> to <id>: 5 commits in a row changed only notes (progress.txt, SESSION_5_SUMMARY.md), and no story moved
    hint: commit work on story US-002, or say what stops it: ralph-git story block US-002 -m 'why'
    ");
    shop.idle("git", 2);
    shop.sh("git commit -q --allow-empty -m 'Start a build'");
    assert_eq!(shop.verdict(), "halt");
    shop.work(2);
    assert_eq!(shop.verdict(), "continue");
    assert_eq!(shop.alarms(), "spin");
    assert_eq!(shop.found("spin")[0]["commits"].as_array().unwrap().len(), 7);
}

#[test]
fn a_spin_that_goes_on_after_a_scratch_script_is_one_finding() {
    let shop = Shop::unconfigured();
    shop.idle("git", 5);
    shop.change("echo true >probe.sh", "Probe");
    shop.idle("git", 4);
    assert_eq!(shop.verdict(), "continue");
    shop.idle("git", 1);
    assert_eq!((shop.alarms(), shop.verdict()), ("spin".into(), "halt".into()));
    shop.finish(1);
    shop.idle("git", 5);
    assert_eq!(shop.alarms(), "spin spin");
}

#[test]
fn one_context_counts_once_and_its_empty_commits_are_idle() {
    let shop = Shop::with_rule("spin = { after = 3 }");
    shop.idle(IN_A_LOOP, 3);
    shop.idle("RALPH_CONTEXT=b git", 1);
    assert_eq!(shop.verdict(), "continue");
    shop.sh("RALPH_CONTEXT=c git commit -q --allow-empty -m Nothing");
    assert_eq!(shop.verdict(), "halt");
    shop.set(1, "blocked", "needs a key");
    shop.commit("Block the cart");
    assert_eq!(shop.verdict(), "continue");
}

#[test]
fn documents_other_plans_and_merged_work_are_not_idling() {
    let shop = Shop::draft();
    shop.write("TODO.md", "- [ ] one\n- [ ] two\n");
    shop.write("docs/ralph/prd.json", &plan(&["Write the guide"]).to_string());
    shop.write("IMPLEMENTATION_PLAN.md", &numbered("first idea", 30));
    shop.commit("Start");
    shop.sh("git checkout -qb side");
    shop.work(1);
    shop.sh("git checkout -q main");
    shop.idle("git", 4);
    for script in [
        "echo usage >docs/guide.md",
        "sed -i s/false/true/ docs/ralph/prd.json",
        r"sed -i '1s/\[ \]/[x]/' TODO.md",
        "sed -i s/first/second/ IMPLEMENTATION_PLAN.md",
        "git merge -q --no-commit side",
    ] {
        shop.change(script, "Go on");
        shop.idle("git", 4);
    }
    assert_eq!(shop.alarms(), "");
}

#[test]
fn a_seal_is_neither_idling_nor_work() {
    let shop = Shop::with_rule("spin = { after = 2 }");
    shop.finish_with(NO_HOOKS, 1);
    shop.idle(NO_HOOKS, 1);
    let unsealed = shop.head();
    shop.sh("ralph-git sync");
    assert_ne!(shop.head(), unsealed);
    assert_eq!(shop.verdict(), "continue");
    shop.idle("git", 1);
    assert_eq!(shop.verdict(), "halt");
}

#[test]
fn planning_and_a_new_baseline_halt_nothing() {
    let shop = Shop::with_rule("spin = { after = 2 }");
    shop.idle("RALPH_MODE=plan git", 3);
    shop.idle("git", 1);
    shop.idle("RALPH_OVERRIDE=seen git", 1);
    shop.idle("git", 1);
    assert_eq!((shop.alarms(), shop.verdict()), (String::new(), "continue".into()));
    assert_eq!(shop.found("spin").len(), 1);
}

fn swing(shop: &Shop, path: &str, times: usize) {
    for n in 0..times {
        shop.write(path, ["sum(items)\n", "round(sum(items))\n"][n % 2]);
        shop.commit("fix: totals");
    }
}

#[test]
fn an_oscillation_is_told_at_the_second_return_and_is_one_finding() {
    let shop = Shop::new();
    swing(&shop, "src/total.py", 3);
    assert_eq!(shop.alarms(), "");
    let said = shop.sh("git checkout -q HEAD~ -- src && git commit -qm 'fix: totals'").all();
    insta::assert_snapshot!(shop.steady(&said), @r"
    ralph-git: iteration 4, gates: test=pass, 0 of 3 stories done
    ralph-git: warning: oscillation in <id> to <id>: in 2 commits, src/total.py went back to earlier content
    hint: both ways have been tried; read why each was given up, and find a third: git log -p -6 <id> -- src/total.py
    ");
    swing(&shop, "src/total.py", 2);
    assert_eq!(shop.alarms(), "oscillation");
    assert_eq!(shop.found("oscillation")[0]["commits"].as_array().unwrap().len(), 4);
}

#[test]
fn reverts_generated_files_and_markers_do_not_oscillate() {
    let shop = Shop::unconfigured();
    for path in ["yarn.lock", "CURSOR.md", ".tool/dirty"] {
        swing(&shop, path, 4);
    }
    swing(&shop, "src/total.py", 2);
    shop.sh("for n in 1 2 3; do git revert --no-edit HEAD; done");
    assert_eq!(shop.alarms(), "");
}

#[test]
fn a_flag_flaps_when_it_is_cleared_twice() {
    let shop = Shop::unconfigured();
    shop.work(1);
    for (passes, alarms) in [(true, ""), (false, ""), (true, ""), (false, "oscillation")] {
        shop.set(1, "passes", passes);
        shop.commit("Change my mind");
        assert_eq!(shop.alarms(), alarms);
    }
}

#[test]
fn as_an_error_an_oscillation_holds_until_a_third_way() {
    let shop = Shop::with_rule("oscillation = 'error'");
    swing(&shop, "src/total.py", 3);
    shop.sh("git checkout -q HEAD~ -- src");
    assert_mentions(&shop.refusal("Again"), &["find a third"]);
    shop.commit_with(NO_HOOKS, "Again");
    assert_eq!(shop.verdict(), "halt");
    shop.change("echo 'fsum(items)' >src/total.py", "A third way");
    assert_eq!(shop.verdict(), "continue");
}

/// Gives the plan `count` more stories.
fn add_stories(shop: &Shop, count: usize) {
    let mut plan: serde_json::Value = serde_json::from_str(&shop.read("prd.json")).unwrap();
    let stories = plan["userStories"].as_array_mut().unwrap();
    for n in (stories.len() + 1..).take(count) {
        let (id, title) = (format!("US-{n:03}"), format!("Polish page {n}"));
        stories.push(serde_json::json!({"id": id, "title": title, "passes": false}));
    }
    shop.write_plan(&plan);
}

#[test]
fn a_plan_inflates_over_several_commits_and_not_in_one() {
    let shop = Shop::unconfigured();
    for (count, alarms) in
        [(50, ""), (2, ""), (2, ""), (2, ""), (2, "plan-inflation"), (2, "plan-inflation")]
    {
        add_stories(&shop, count);
        shop.commit("More ideas");
        assert_eq!(shop.alarms(), alarms);
    }
}

#[test]
fn as_an_error_inflation_refuses_more_stories_and_never_work() {
    let shop = Shop::with_rule("plan-inflation = { level = 'error', after = 5 }");
    for git in ["RALPH_MODE=plan git"; 5].into_iter().chain(["git"; 4]) {
        add_stories(&shop, 1);
        shop.commit_with(git, "An idea");
    }
    add_stories(&shop, 1);
    assert_mentions(&shop.refusal("An idea"), &["5 commits added 5 stories", "finish open"]);
    shop.commit_with(NO_HOOKS, "An idea");
    for (n, verdict) in [(1, "halt"), (2, "halt"), (3, "continue")] {
        shop.finish(n);
        assert_eq!(shop.verdict(), verdict);
    }
}

#[test]
fn one_story_follows_the_context_and_lets_a_flag_catch_up() {
    let shop = Shop::with_rule("one-story = 'error'");
    shop.implement(1);
    assert_mentions(&shop.refusal("feat: US-001 and US-002"), &["2 stories: US-001, US-002"]);
    shop.commit_with(IN_A_LOOP, "feat: US-001");
    shop.flip(1);
    shop.implement(2);
    assert_mentions(&shop.refusal("feat: US-002"), &["leave this story to the next iteration"]);
    shop.commit_with("RALPH_CONTEXT=b git", "feat: US-002");
}

#[test]
fn a_large_step_is_made_of_written_lines() {
    let shop = Shop::with_rule("large-step = { level = 'error', after = 20 }");
    shop.write("src/a.txt", &numbered("a", 21));
    assert_mentions(&shop.refusal("Much"), &["21 lines in 1 file, more than 20"]);
    shop.change("sed -i 1d src/a.txt && seq 99 >Cargo.lock && seq 99 >>progress.txt", "Less");
    shop.change("git mv src/a.txt src/b.txt", "Rename");
}

#[test]
fn the_rules_of_discipline_are_notes_by_default() {
    let shop = Shop::unconfigured();
    shop.write("src/a.txt", &numbered("a line of the usual length", 2_001));
    shop.commit("feat: US-001 and US-002");
    assert_eq!([shop.found("large-step").len(), shop.found("one-story").len()], [1, 1]);
    assert_eq!(shop.alarms(), "");
}
