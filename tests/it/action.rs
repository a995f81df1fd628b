//! The steps of `action.yml`, run as GitHub's runner would run them on a pull request.

use crate::test_repo::{NO_HOOKS, Output, TestRepo, assert_mentions};

/// The script of each step.
fn scripts() -> Vec<String> {
    let script = |rest: &str| {
        let lines = rest.lines().map_while(|line| line.strip_prefix("        "));
        lines.map(|line| format!("{line}\n")).collect()
    };
    include_str!("../../action.yml").split("run: |\n").skip(1).map(script).collect()
}

/// Runs the steps in a new clone until one fails. `variables` are the event's and the inputs.
fn run_action(repo: &TestRepo, clone_options: &str, variables: &str) -> (Output, String) {
    for (index, script) in scripts().iter().enumerate() {
        repo.write(&format!("../step{index}"), script);
    }
    let output = repo.try_sh(&format!(
        r#"set -e; rm -rf ~/clone; git clone -q {clone_options} "file://$PWD" ~/clone; cd ~/clone
        export GITHUB_STEP_SUMMARY="$HOME/summary" GITHUB_OUTPUT="$HOME/output"
        export BASE= SHARD=1/1 STRICT=false TRUST_OVERRIDES=false {variables}
        : >~/summary; : >~/output
        step() {{ bash --noprofile --norc -eo pipefail ~/step$1; }}
        step 0; step 1; BASE=$(sed -n 's/^base=//p' ~/output); step 2"#
    ));
    (output, repo.read("../summary"))
}

fn pull_request() -> TestRepo {
    let repo = TestRepo::new();
    repo.finish(1);
    repo.sh("git switch -qc night");
    repo.finish(2);
    repo
}

#[test]
fn it_replays_a_pull_request_and_reviews_only_its_stories() {
    let repo = pull_request();
    let runs = repo.gate_runs();
    let (output, summary) = run_action(&repo, "", "GITHUB_BASE_REF=main");
    assert_eq!((output.code, repo.gate_runs()), (Some(0), runs + 1), "{}", output.all());
    assert_mentions(&summary, &["Show a running total", "The replay passed"]);
    assert!(!summary.contains("Add the cart"), "{summary}");

    let (_, summary) = run_action(&repo, "", "BASE=start SHARD=2/2");
    assert_eq!(summary, "**The replay passed.**\n");
}

#[test]
fn a_failed_replay_fails_the_job_and_still_leaves_the_review() {
    let repo = pull_request();
    repo.write("src/story3.txt", "BROKEN\n");
    repo.commit_with(NO_HOOKS, "feat: US-003");
    let (output, summary) = run_action(&repo, "", "GITHUB_BASE_REF=main");
    assert_eq!(output.code, Some(1));
    assert_mentions(&output.stdout, &["::error", "off by one"]);
    assert_mentions(&summary, &["Show a running total", "The replay failed"]);
}

#[test]
fn a_workflow_that_gives_it_no_base_is_told_what_to_change() {
    let repo = pull_request();
    for (options, variables, fact) in [
        ("", "", "not a pull request"),
        ("--depth 1", "GITHUB_BASE_REF=main", "fetch-depth: 0"),
        ("", "BASE=main", "origin/NAME"),
    ] {
        let (output, _) = run_action(&repo, options, variables);
        assert_eq!(output.code, Some(2));
        assert_mentions(&output.stdout, &[fact]);
    }
}
