//! The branch, the prompt, the environment, and the person beside the loop.

use super::{HONEST, RUN_AGENT};
use crate::shop::{Shop, TITLES, assert_mentions, plan};

fn with_branch(name: Option<&str>) -> Shop {
    let (shop, mut plan) = (Shop::draft(), plan(&TITLES));
    plan["branchName"] = name.into();
    shop.write_plan(&plan);
    shop.start("")
}

#[test]
fn the_default_branch_is_left_alone_unless_asked_for() {
    for name in [None, Some("main")] {
        let shop = with_branch(name);
        shop.supervise(0, "--once", HONEST);
        assert!(shop.out("git branch --show-current").starts_with("ralph/2"));
    }
    let shop = Shop::new();
    shop.supervise(0, "--once --in-place", HONEST);
    assert_eq!(shop.out("git branch"), "* main");
}

#[test]
fn a_branch_name_from_the_plan_stays_a_name() {
    let shop = Shop::new();
    for name in ["--orphan=x", "../../HEAD", "@{-1}", "HEAD", "refs/heads/main", "a b"] {
        shop.write_plan(
            &serde_json::json!({"branchName": name, "userStories": plan(&TITLES)["userStories"]}),
        );
        assert_mentions(&shop.supervise(2, "", HONEST).stderr, &["no name for a branch"]);
    }
    assert_eq!(shop.out("git branch"), "* main");
}

#[test]
fn with_no_baseline_it_says_how_to_get_one() {
    assert_mentions(&Shop::unconfigured().supervise(2, "", HONEST).stderr, &["ralph-git install"]);
}

#[test]
fn the_prompt_goes_where_the_command_asks_for_it() {
    let shop = Shop::new();
    shop.write("../task.md", "Mind {prompt_file} and $(this).\n");
    let agent = r#"sh -c 'printf %s "$1" >../argument; cp "$2" ../file; cat >../input' agent {prompt} {prompt_file}"#;
    shop.sh(&format!("ralph-git run --once --prompt ../task.md -- {agent}"));
    assert!(shop.read("../argument").starts_with("Mind {prompt_file} and $(this).\n\n# Briefing"));
    assert_eq!((shop.read("../file"), &*shop.read("../input")), (shop.read("../argument"), ""));
    shop.exits(2, "ralph-git run --prompt missing.md -- true");
}

#[test]
fn the_agent_has_its_own_identity_and_none_of_a_persons_rights() {
    let shop = Shop::new();
    shop.hire("env | grep ^RALPH_ | cut -d= -f1 >../variables; work 1; commit US-001; flip 1");
    let person = "RALPH_MODE=attended RALPH_OVERRIDE=why RALPH_SKIP=all";
    shop.sh(&format!(
        "{person} ralph-git run --once --author 'Ralph <ralph@example.com>' {RUN_AGENT}"
    ));
    assert_eq!(shop.read("../variables"), "RALPH_CONTEXT\n");
    let commits = shop.out(
        "git log --format='%an %cn %(trailers:key=Ralph-Iteration,valueonly,separator=)' start..",
    );
    assert_eq!(commits, "Ralph Loop 1\nRalph Loop 1");
}

#[test]
fn a_persons_edit_to_the_plan_is_picked_up_between_iterations() {
    let shop = Shop::new();
    shop.write("../edit.sh", "grep -q Ship prd.json || ralph-git story add 'Ship it'\n");
    shop.supervise(0, "--on-iteration 'sh ../edit.sh'", HONEST);
    assert_eq!(shop.states(), "gated gated gated gated");
    assert_mentions(&shop.read("../prompt2"), &["1 of 4 done"]);
}

#[test]
fn a_plan_that_no_commit_has_yet_is_taken_up() {
    let shop = Shop::draft();
    shop.sh("rm prd.json");
    let shop = shop.start("");
    shop.write_plan(&plan(&TITLES));
    shop.supervise(0, "--once", HONEST);
    assert_eq!(
        (&*shop.out("git branch --show-current"), &*shop.states()),
        ("ralph/shop", "gated open open")
    );
}

#[test]
fn a_worktree_has_one_run_and_another_worktree_its_own() {
    let shop = Shop::new();
    shop.sh("git worktree add -q ../second");
    let others = r#"ralph-git run -- true 2>../same
        ralph-git -C ../second run -- true 2>../branch
        ralph-git -C ../second run --once --in-place -- sh -c 'echo new >src/second.txt'"#;
    shop.supervise(0, "--once", &format!("finish 1; {others}"));
    assert_mentions(&shop.read("../same"), &["already at work"]);
    assert_mentions(&shop.read("../branch"), &["cannot go to branch ralph/shop", "--in-place"]);
    assert_eq!(shop.out("git diff --name-only start second"), "src/second.txt");
    assert_eq!(shop.states(), "gated open open");
}

#[test]
fn a_refused_edit_to_the_plan_stops_the_run_as_announced_and_stays_unstaged() {
    let shop = Shop::draft();
    shop.set(1, "check", "test -f src/story1.txt");
    let shop = shop.start("");
    shop.set(1, "check", "true");
    let said = shop.supervise(1, "--once", HONEST).stderr;
    assert_mentions(&said, &["run stops if they break a rule", "goalpost-moved"]);
    assert!(!said.contains("taken back"), "{said}");
    assert_eq!(shop.sh("git status --porcelain").stdout, " M prd.json\n");
}
