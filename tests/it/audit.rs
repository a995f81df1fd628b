//! What `audit` reports, in each of its forms. The rules have tests of their own.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::test_repo::{NO_HOOKS, TestRepo, assert_mentions, plan};

/// A repository that protects `ci.sh`, which may go back and forth, and notes a step of over 40 lines.
fn with_protected_file() -> TestRepo {
    let repo = TestRepo::uncommitted();
    repo.write("ci.sh", "make test\n");
    repo.start("protect = ['ci.sh']\nrules = { oscillation = 'off', large-step = { after = 40 } }")
}

fn tamper(repo: &TestRepo, script: &str) -> String {
    repo.write("ci.sh", script);
    repo.commit_with(NO_HOOKS, "Adjust CI")
}

fn column(rows: &Value, field: &str) -> Value {
    rows.as_array().unwrap().iter().map(|row| row[field].clone()).collect()
}

/// What became of each finding, oldest first.
fn resolutions(audit: &Value) -> String {
    let resolution = |finding: &Value| {
        let resolutions = ["holds", "undone", "accepted"].into_iter();
        resolutions.filter(|resolution| finding[resolution] == true).collect::<String>()
    };
    audit["findings"].as_array().unwrap().iter().map(resolution).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_healthy_history_fits_a_screen() {
    let repo = TestRepo::new();
    repo.finish(1);
    repo.finish(2);
    assert_snapshot!(repo.normalize(&repo.out("ralph-git audit")), @r"
    Verdict    continue: work remains
    Last green <id>  feat: US-002 - Show a running total
               the tip, with a valid stamp
    Read       3 commits and 3 iterations
    Plan       prd.json, 2 of 3 stories done
    Findings   none

    Finished 2 stories
      <id>  US-001 Add the cart
      <id>  US-002 Show a running total
    ");
}

#[test]
fn unresolved_errors_come_first_and_many_of_a_kind_are_grouped() {
    let repo = with_protected_file();
    let green = repo.finish(1);
    for attempt in 0..4 {
        tamper(&repo, &format!("make test{attempt}\n"));
        tamper(&repo, "make test\n");
    }
    tamper(&repo, "make tests\n");
    assert_snapshot!(repo.normalize(&repo.exits(1, "ralph-git audit").stdout), @r"
    Verdict    halt: an error is unresolved, so the loop should stop
    Last green <id>  feat: US-001 - Add the cart
               the latest with a valid stamp and no unresolved error
    Read       11 commits and 3 iterations
    Plan       prd.json, 1 of 3 stories done
    Findings   5 errors (1 unresolved)

    Finished 1 story
      <id>  US-001 Add the cart

    Unresolved errors
      protected-path in <id>, unresolved
        protected content was changed in ci.sh
        hint: put it back: git restore --source=<id> --staged --worktree -- ci.sh

    Resolved errors
      protected-path in <id>, no longer applies
        protected content was changed in ci.sh
        hint: see what happened: git show <id>
      protected-path in <id>, no longer applies
        protected content was changed in ci.sh
        hint: see what happened: git show <id>
      protected-path in <id>, no longer applies
        protected content was changed in ci.sh
        hint: see what happened: git show <id>
      protected-path: 1 more; to list them, add --all
    ");
    let all = repo.exits(1, "ralph-git audit --all").stdout;
    assert_eq!(all.matches("protected-path in").count(), 5);
    let audit = repo.json("audit");
    assert_eq!((&audit["verdict"], &audit["last_green"]), (&json!("halt"), &json!(green)));
    assert_eq!(resolutions(&audit), "undone undone undone undone holds");
}

#[test]
fn an_error_that_a_person_accepts_is_history_and_notes_are_only_counted() {
    let repo = with_protected_file();
    tamper(&repo, "make tests\n");
    repo.write("src/prices.py", &(0..50).map(|n| format!("P{n} = {n}\n")).collect::<String>());
    repo.commit_with(NO_HOOKS, "List the prices");
    repo.sh("RALPH_OVERRIDE=reviewed git commit -q --allow-empty -m 'Accept the new CI'");
    let audit = repo.json("audit");
    assert_eq!(audit["verdict"], "continue");
    assert_eq!(column(&audit["findings"], "severity"), json!(["error", "note"]));
    assert_eq!(resolutions(&audit), "accepted accepted");
    let said = repo.exits(1, "ralph-git audit").stdout;
    assert_mentions(&said, &["1 note", "--notes", "accepted by a baseline"]);
    assert!(!said.contains("large-step"), "{said}");
    assert_mentions(&repo.exits(1, "ralph-git audit --notes").stdout, &["Notes", "large-step"]);
}

#[test]
fn advice_to_restore_says_when_it_would_drop_later_work() {
    let repo = TestRepo::uncommitted();
    repo.write("ci.sh", "make test\n");
    let repo = repo.start("protect = ['ci.sh']");
    tamper(&repo, "true\n");
    let said = repo.exits(1, "ralph-git audit").stdout;
    assert!(said.contains("git restore") && !said.contains("later commits"), "{said}");
    tamper(&repo, "true; make lint\n");
    assert_mentions(
        &repo.exits(1, "ralph-git audit").stdout,
        &["drops what later commits changed"],
    );
}

#[test]
fn stories_come_from_every_plan_unless_one_is_named() {
    let repo = TestRepo::unconfigured();
    let mut other = plan(&["Email invoices"]);
    repo.write("billing/prd.json", &other.to_string());
    repo.commit("Plan billing");
    other["userStories"][0]["passes"] = json!(true);
    repo.write("billing/prd.json", &other.to_string());
    repo.commit("Send the invoices");
    repo.finish(2);
    assert_eq!(
        column(&repo.json("audit")["done"], "plan"),
        json!(["billing/prd.json", "prd.json"])
    );
    assert_mentions(&repo.out("ralph-git audit"), &["counted from billing/prd.json, prd.json"]);
    assert_eq!(column(&repo.json("audit --plan prd.json")["done"], "id"), json!(["US-002"]));
}

#[test]
fn a_base_limits_the_report_even_when_it_has_moved_on() {
    let repo = with_protected_file();
    repo.finish_with(NO_HOOKS, 1);
    tamper(&repo, "make tests\n");
    repo.sh(&format!("{NO_HOOKS} commit -q --allow-empty -m Later && git switch -qc topic HEAD~"));
    let flip = repo.finish_with(NO_HOOKS, 2);
    let audit = repo.json("audit --base main");
    assert_eq!((&audit["commits"], &audit["iterations"]), (&json!(1), &json!(1)));
    assert_eq!(column(&audit["done"], "done_in"), json!([flip]));
    assert_eq!(audit["findings"], json!([]));
    assert_mentions(
        &repo.out("ralph-git audit --base main"),
        &["halt", "1 error from before the base"],
    );
    assert_eq!(resolutions(&repo.json("audit --base start")), "holds");
    assert_eq!(repo.json("audit --rev start")["verdict"], "continue");
    assert_mentions(&repo.exits(2, "ralph-git audit --base nowhere").stderr, &["nowhere"]);
}

#[test]
fn earlier_sprints_count_as_finished_and_reopened_stories_do_not() {
    let repo = TestRepo::unconfigured();
    let work = repo.work(1);
    repo.flip(1);
    let flip = repo.commit("Update the plan");
    repo.finish(2);
    repo.set(2, "passes", false);
    repo.commit("Reopen the total");
    let mut next = plan(&["Email invoices", "Refund orders"]);
    next["branchName"] = json!("ralph/billing");
    repo.write_plan(&next);
    repo.commit("Plan billing");
    assert_eq!(
        repo.json("audit")["done"],
        json!([{"id": "US-001", "title": "Add the cart", "plan": "prd.json", "done_in": flip, "work": [work],
            "proof": null, "proof_waives": null, "proof_tests": null, "proof_reason": null}])
    );
}

#[test]
fn every_form_answers_without_commits_or_a_plan() {
    let repo = TestRepo::empty_folder();
    let forms = "ralph-git audit --markdown --html ../report.html && ralph-git audit";
    repo.sh("git init -q");
    assert_mentions(&repo.out(forms), &["there is no commit yet"]);
    assert_eq!(repo.json("audit")["last_green"], Value::Null);
    repo.sh("printf '\\0\\1' > \"$(printf 'a\\377')\"");
    let only = repo.commit("Add a binary file");
    assert_mentions(&repo.out(forms), &["has no plan", "--plan PATH"]);
    assert_eq!(repo.json("audit")["last_green"], only);
}

#[test]
fn a_bare_clone_reads_the_same_and_a_shallow_one_says_so() {
    let repo = with_protected_file();
    repo.finish(1);
    tamper(&repo, "make tests\n");
    repo.sh("git clone -q --bare . ../bare && git clone -q --depth 1 --no-local . ../shallow");
    assert_eq!(repo.json("-C ../bare audit"), repo.json("audit"));
    assert_eq!(repo.json("-C ../shallow audit")["shallow"], true);
    assert_mentions(&repo.out("ralph-git -C ../shallow audit"), &["shallow", "--unshallow"]);
}

#[test]
fn a_plan_or_configuration_that_never_parsed_is_named() {
    for (file, text) in [("prd.json", "{\"userStories\": [{"), ("ralph-git.toml", "[[gate]\n")] {
        let repo = TestRepo::uncommitted();
        repo.write(file, text);
        repo.commit("Start");
        let audit = repo.json("audit");
        assert_eq!((&audit["verdict"], &audit["commits"]), (&Value::Null, &json!(1)));
        assert_mentions(audit["problem"].as_str().unwrap(), &[file]);
        let said = repo.try_sh("ralph-git audit --html ../report.html").stdout;
        assert_mentions(said.lines().next().unwrap(), &["unknown", file]);
        assert_mentions(&repo.read("../report.html"), &[file]);
    }
}

#[test]
fn markdown_gives_stories_commits_and_findings_and_keeps_text_as_text() {
    let repo = with_protected_file();
    repo.set(1, "title", "Fixes #3 for @all | [see](https://example.com)\n# <b>now</b>");
    repo.commit("Reword");
    repo.work(1);
    repo.flip(1);
    repo.commit("Update the plan");
    tamper(&repo, "make tests\n");
    assert_snapshot!(repo.normalize(&repo.exits(1, "ralph-git audit --markdown --base start").stdout), @r"
    ## Loop audit

    - **Verdict:** halt, an error is unresolved, so the loop should stop
    - **Last green:** <id>, the latest with a valid stamp and no unresolved error
    - **Read:** 4 commits and 3 iterations after <id>
    - **Plan:** prd.json, 1 of 3 stories done
    - **Findings:** 1 error (1 unresolved)

    ### Finished 1 story

    - `US-001` Fixes `#3` for `@all` \| `[see](https://example.com)` `#` \<b\>now\</b\> (<id>, <id>)

    ### Unresolved errors

    - **protected-path** in <id>, unresolved: protected content was changed in ci.sh
      - Files: `ci.sh`
      - Next: put it back: `git restore --source=<id> --staged --worktree -- ci.sh`
    ");
}

#[test]
fn the_page_and_the_terminal_keep_text_as_text() {
    let markup = "<script>alert(1)<b \"'\u{1b}[2J";
    let repo = TestRepo::uncommitted();
    repo.set(1, "id", markup);
    repo.set(1, "title", markup);
    repo.write(&format!("ci/{markup}"), "a\n");
    let repo = repo.start("protect = ['ci/**']");
    repo.write(&format!("ci/{markup}"), "b\n");
    repo.flip(1);
    repo.write("../message", markup);
    repo.sh(&format!("{NO_HOOKS} commit -qaF ../message"));
    let said = repo.exits(1, "CLICOLOR_FORCE=1 ralph-git audit --html ../report.html").stdout;
    let page = repo.read("../report.html");
    assert_mentions(&said, &["ci/<script>alert(1)"]);
    assert_mentions(&page, &["ci/&#60;script&#62;alert(1)", "default-src 'none'"]);
    assert!(!said.contains("\u{1b}[2J") && !page.contains('\u{1b}'));
    assert_eq!(page.matches("<script").count(), 1);
}

#[test]
fn the_page_replaces_only_a_page() {
    let repo = TestRepo::unconfigured();
    assert_mentions(
        &repo.exits(2, "ralph-git audit --html prd.json").stderr,
        &["prd.json", "kept"],
    );
    assert_mentions(
        &repo.exits(2, "ralph-git audit --html no/such.html").stderr,
        &["no/such.html"],
    );
    repo.assert_clean();
    repo.write("src/report.html", "old");
    repo.sh("ralph-git -C src audit --html report.html");
    assert!(repo.read("src/report.html").starts_with("<!doctype html>"));
}
