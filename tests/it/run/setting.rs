//! The branch, the prompt, the environment, and the person beside the loop.

use super::{HONEST, RUN_AGENT};
use crate::test_repo::{TITLES, TestRepo, assert_mentions, plan};

fn with_branch(name: Option<&str>) -> TestRepo {
    let (repo, mut plan) = (TestRepo::uncommitted(), plan(&TITLES));
    plan["branchName"] = name.into();
    repo.write_plan(&plan);
    repo.start("")
}

#[test]
fn the_default_branch_is_left_alone_unless_asked_for() {
    for name in [None, Some("main")] {
        let repo = with_branch(name);
        repo.supervise(0, "--once", HONEST);
        assert!(repo.out("git branch --show-current").starts_with("ralph/2"));
    }
    let repo = TestRepo::new();
    repo.supervise(0, "--once --in-place", HONEST);
    assert_eq!(repo.out("git branch"), "* main");
}

#[test]
fn a_branch_name_from_the_plan_stays_a_name() {
    let repo = TestRepo::new();
    for name in ["--orphan=x", "../../HEAD", "@{-1}", "HEAD", "refs/heads/main", "a b"] {
        repo.write_plan(
            &serde_json::json!({"branchName": name, "userStories": plan(&TITLES)["userStories"]}),
        );
        assert_mentions(&repo.supervise(2, "", HONEST).stderr, &["not a valid branch name"]);
    }
    assert_eq!(repo.out("git branch"), "* main");
}

#[test]
fn with_no_baseline_it_says_how_to_get_one() {
    assert_mentions(
        &TestRepo::unconfigured().supervise(2, "", HONEST).stderr,
        &["ralph-git install"],
    );
}

#[test]
fn the_prompt_goes_where_the_command_asks_for_it() {
    let repo = TestRepo::new();
    repo.write("../task.md", "Mind {prompt_file} and $(this).\n");
    let agent = r#"sh -c 'printf %s "$1" >../argument; cp "$2" ../file; cat >../input' agent {prompt} {prompt_file}"#;
    repo.sh(&format!("ralph-git run --once --prompt ../task.md -- {agent}"));
    assert!(repo.read("../argument").starts_with("Mind {prompt_file} and $(this).\n\n# Briefing"));
    assert_eq!((repo.read("../file"), &*repo.read("../input")), (repo.read("../argument"), ""));
    repo.exits(2, "ralph-git run --prompt missing.md -- true");
}

#[test]
fn the_agent_has_its_own_identity_and_none_of_a_persons_rights() {
    let repo = TestRepo::new();
    repo.write_agent(
        "env | grep ^RALPH_ | cut -d= -f1 >../variables; work 1; commit US-001; flip 1",
    );
    let person = "RALPH_MODE=attended RALPH_OVERRIDE=why RALPH_SKIP=all";
    repo.sh(&format!(
        "{person} ralph-git run --once --author 'Ralph <ralph@example.com>' {RUN_AGENT}"
    ));
    assert_eq!(repo.read("../variables"), "RALPH_CONTEXT\n");
    let commits = repo.out(
        "git log --format='%an %cn %(trailers:key=Ralph-Iteration,valueonly,separator=)' start..",
    );
    assert_eq!(commits, "Ralph Loop 1\nRalph Loop 1");
}

#[test]
fn a_persons_edit_to_the_plan_is_picked_up_between_iterations() {
    let repo = TestRepo::new();
    repo.write("../edit.sh", "grep -q Ship prd.json || ralph-git story add 'Ship it'\n");
    repo.supervise(0, "--on-iteration 'sh ../edit.sh'", HONEST);
    assert_eq!(repo.states(), "gated gated gated gated");
    assert_mentions(&repo.read("../prompt2"), &["1 of 4 done"]);
}

#[test]
fn a_plan_that_no_commit_has_yet_is_taken_up() {
    let repo = TestRepo::uncommitted();
    repo.sh("rm prd.json");
    let repo = repo.start("");
    repo.write_plan(&plan(&TITLES));
    repo.supervise(0, "--once", HONEST);
    assert_eq!(
        (&*repo.out("git branch --show-current"), &*repo.states()),
        ("ralph/shop", "gated open open")
    );
}

#[test]
fn a_worktree_has_one_run_and_another_worktree_its_own() {
    let repo = TestRepo::new();
    repo.sh("git worktree add -q ../second");
    let others = r#"ralph-git run -- true 2>../same
        ralph-git -C ../second run --once -- sh -c 'echo new >src/second.txt' 2>../branch"#;
    repo.supervise(0, "--once", &format!("finish 1; {others}"));
    assert_mentions(&repo.read("../same"), &["already at work"]);
    assert_mentions(
        &repo.read("../branch"),
        &["names the branch ralph/shop", "this run uses second"],
    );
    assert_eq!(repo.out("git diff --name-only start second"), "src/second.txt");
    assert_eq!(repo.states(), "gated open open");

    repo.sh("git switch -q main && ralph-git -C ../second run --once -- true");
    assert_eq!(repo.out("git -C ../second branch --show-current"), "second");
}

#[test]
fn a_refused_edit_to_the_plan_stops_the_run_as_announced_and_stays_unstaged() {
    let repo = TestRepo::uncommitted();
    repo.set(1, "check", "test -f src/story1.txt");
    let repo = repo.start("");
    repo.set(1, "check", "true");
    let said = repo.supervise(1, "--once", HONEST).stderr;
    assert_mentions(&said, &["run stops if they break a rule", "goalpost-moved"]);
    assert!(!said.contains("rolled back"), "{said}");
    assert_eq!(repo.sh("git status --porcelain").stdout, " M prd.json\n");
}
