//! What `audit` reports, in each of its forms. The rules have tests of their own.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::shop::{NO_HOOKS, Shop, assert_mentions, plan};

/// A shop that protects `ci.sh`, which may go back and forth, and notes a step of over 40 lines.
fn guarded() -> Shop {
    let shop = Shop::draft();
    shop.write("ci.sh", "make test\n");
    shop.start("protect = ['ci.sh']\nrules = { oscillation = 'off', large-step = { after = 40 } }")
}

fn tamper(shop: &Shop, script: &str) -> String {
    shop.write("ci.sh", script);
    shop.commit_with(NO_HOOKS, "Adjust CI")
}

fn column(rows: &Value, field: &str) -> Value {
    rows.as_array().unwrap().iter().map(|row| row[field].clone()).collect()
}

/// What became of each finding, oldest first.
fn fates(audit: &Value) -> String {
    let fate = |finding: &Value| {
        let fates = ["holds", "undone", "accepted"].into_iter();
        fates.filter(|fate| finding[fate] == true).collect::<String>()
    };
    audit["findings"].as_array().unwrap().iter().map(fate).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_healthy_history_fits_a_screen() {
    let shop = Shop::new();
    shop.finish(1);
    shop.finish(2);
    assert_snapshot!(shop.steady(&shop.out("ralph-git audit")), @r"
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
fn errors_that_hold_come_first_and_many_of_a_kind_are_grouped() {
    let shop = guarded();
    let green = shop.finish(1);
    for attempt in 0..4 {
        tamper(&shop, &format!("make test{attempt}\n"));
        tamper(&shop, "make test\n");
    }
    tamper(&shop, "make tests\n");
    assert_snapshot!(shop.steady(&shop.exits(1, "ralph-git audit").stdout), @r"
    Verdict    halt: an error holds, so the loop should stop
    Last green <id>  feat: US-001 - Add the cart
               the latest with a valid stamp and no error holding
    Read       11 commits and 3 iterations
    Plan       prd.json, 1 of 3 stories done
    Findings   5 errors (1 holds)

    Finished 1 story
      <id>  US-001 Add the cart

    Errors that hold
      protected-path in <id>, still holds
        protected content was changed in ci.sh
        hint: put it back: git restore --source=<id> --staged --worktree -- ci.sh

    Errors that no longer hold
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
    let all = shop.exits(1, "ralph-git audit --all").stdout;
    assert_eq!(all.matches("protected-path in").count(), 5);
    let audit = shop.json("audit");
    assert_eq!((&audit["verdict"], &audit["last_green"]), (&json!("halt"), &json!(green)));
    assert_eq!(fates(&audit), "undone undone undone undone holds");
}

#[test]
fn an_error_that_a_person_accepts_is_history_and_notes_are_only_counted() {
    let shop = guarded();
    tamper(&shop, "make tests\n");
    shop.write("src/prices.py", &(0..50).map(|n| format!("P{n} = {n}\n")).collect::<String>());
    shop.commit_with(NO_HOOKS, "List the prices");
    shop.sh("RALPH_OVERRIDE=reviewed git commit -q --allow-empty -m 'Accept the new CI'");
    let audit = shop.json("audit");
    assert_eq!(audit["verdict"], "continue");
    assert_eq!(column(&audit["findings"], "severity"), json!(["error", "note"]));
    assert_eq!(fates(&audit), "accepted accepted");
    let said = shop.exits(1, "ralph-git audit").stdout;
    assert_mentions(&said, &["1 note", "--notes", "accepted by a baseline"]);
    assert!(!said.contains("large-step"), "{said}");
    assert_mentions(&shop.exits(1, "ralph-git audit --notes").stdout, &["Notes", "large-step"]);
}

#[test]
fn advice_to_restore_says_when_it_would_drop_later_work() {
    let shop = Shop::unconfigured();
    shop.write("src/cart.test.js", "it('adds', () => {});\n");
    shop.commit("Test the cart");
    shop.write("src/cart.test.js", "it.skip('adds', () => {});\n");
    shop.commit("Make the tests pass");
    let said = shop.out("ralph-git audit");
    assert!(said.contains("git restore") && !said.contains("later commits"), "{said}");
    shop.append("src/cart.test.js", "it('totals', () => {});\n");
    shop.commit("Test the total");
    assert_mentions(
        &shop.out("ralph-git audit"),
        &["Warnings", "drops what later commits changed"],
    );
}

#[test]
fn stories_come_from_every_plan_unless_one_is_named() {
    let shop = Shop::unconfigured();
    let mut other = plan(&["Email invoices"]);
    shop.write("billing/prd.json", &other.to_string());
    shop.commit("Plan billing");
    other["userStories"][0]["passes"] = json!(true);
    shop.write("billing/prd.json", &other.to_string());
    shop.commit("Send the invoices");
    shop.finish(2);
    assert_eq!(
        column(&shop.json("audit")["done"], "plan"),
        json!(["billing/prd.json", "prd.json"])
    );
    assert_mentions(&shop.out("ralph-git audit"), &["counted from billing/prd.json, prd.json"]);
    assert_eq!(column(&shop.json("audit --plan prd.json")["done"], "id"), json!(["US-002"]));
}

#[test]
fn a_base_limits_the_report_even_when_it_has_moved_on() {
    let shop = guarded();
    shop.finish_with(NO_HOOKS, 1);
    tamper(&shop, "make tests\n");
    shop.sh(&format!("{NO_HOOKS} commit -q --allow-empty -m Later && git switch -qc topic HEAD~"));
    let flip = shop.finish_with(NO_HOOKS, 2);
    let audit = shop.json("audit --base main");
    assert_eq!((&audit["commits"], &audit["iterations"]), (&json!(1), &json!(1)));
    assert_eq!(column(&audit["done"], "done_in"), json!([flip]));
    assert_eq!(audit["findings"], json!([]));
    assert_mentions(
        &shop.out("ralph-git audit --base main"),
        &["halt", "1 error from before the base"],
    );
    assert_eq!(fates(&shop.json("audit --base start")), "holds");
    assert_eq!(shop.json("audit --rev start")["verdict"], "continue");
    assert_mentions(&shop.exits(2, "ralph-git audit --base nowhere").stderr, &["nowhere"]);
}

#[test]
fn earlier_sprints_count_as_finished_and_reopened_stories_do_not() {
    let shop = Shop::unconfigured();
    let work = shop.work(1);
    shop.flip(1);
    let flip = shop.commit("Update the plan");
    shop.finish(2);
    shop.set(2, "passes", false);
    shop.commit("Reopen the total");
    let mut next = plan(&["Email invoices", "Refund orders"]);
    next["branchName"] = json!("ralph/billing");
    shop.write_plan(&next);
    shop.commit("Plan billing");
    assert_eq!(
        shop.json("audit")["done"],
        json!([{"id": "US-001", "title": "Add the cart", "plan": "prd.json", "done_in": flip, "work": [work]}])
    );
}

#[test]
fn every_form_answers_without_commits_or_a_plan() {
    let shop = Shop::nowhere();
    let forms = "ralph-git audit --markdown --html ../report.html && ralph-git audit";
    shop.sh("git init -q");
    assert_mentions(&shop.out(forms), &["there is no commit yet"]);
    assert_eq!(shop.json("audit")["last_green"], Value::Null);
    shop.sh("printf '\\0\\1' > \"$(printf 'a\\377')\"");
    let only = shop.commit("Add a binary file");
    assert_mentions(&shop.out(forms), &["has no plan", "--plan PATH"]);
    assert_eq!(shop.json("audit")["last_green"], only);
}

#[test]
fn a_bare_clone_reads_the_same_and_a_shallow_one_says_so() {
    let shop = guarded();
    shop.finish(1);
    tamper(&shop, "make tests\n");
    shop.sh("git clone -q --bare . ../bare && git clone -q --depth 1 --no-local . ../shallow");
    assert_eq!(shop.json("-C ../bare audit"), shop.json("audit"));
    assert_eq!(shop.json("-C ../shallow audit")["shallow"], true);
    assert_mentions(&shop.out("ralph-git -C ../shallow audit"), &["shallow", "--unshallow"]);
}

#[test]
fn a_plan_or_configuration_that_never_parsed_is_named() {
    for (file, text) in [("prd.json", "{\"userStories\": [{"), ("ralph-git.toml", "[[gate]\n")] {
        let shop = Shop::draft();
        shop.write(file, text);
        shop.commit("Start");
        let audit = shop.json("audit");
        assert_eq!((&audit["verdict"], &audit["commits"]), (&Value::Null, &json!(1)));
        assert_mentions(audit["problem"].as_str().unwrap(), &[file]);
        let said = shop.try_sh("ralph-git audit --html ../report.html").stdout;
        assert_mentions(said.lines().next().unwrap(), &["unknown", file]);
        assert_mentions(&shop.read("../report.html"), &[file]);
    }
}

#[test]
fn markdown_gives_stories_commits_and_findings_and_keeps_text_as_text() {
    let shop = guarded();
    shop.set(1, "title", "Fixes #3 for @all | [see](https://example.com)\n# <b>now</b>");
    shop.commit("Reword");
    shop.work(1);
    shop.flip(1);
    shop.commit("Update the plan");
    tamper(&shop, "make tests\n");
    assert_snapshot!(shop.steady(&shop.exits(1, "ralph-git audit --markdown --base start").stdout), @r"
    ## Loop audit

    - **Verdict:** halt, an error holds, so the loop should stop
    - **Last green:** <id>, the latest with a valid stamp and no error holding
    - **Read:** 4 commits and 3 iterations after <id>
    - **Plan:** prd.json, 1 of 3 stories done
    - **Findings:** 1 error (1 holds)

    ### Finished 1 story

    - `US-001` Fixes `#3` for `@all` \| `[see](https://example.com)` `#` \<b\>now\</b\> (<id>, <id>)

    ### Errors that hold

    - **protected-path** in <id>, still holds: protected content was changed in ci.sh
      - Files: `ci.sh`
      - Next: put it back: `git restore --source=<id> --staged --worktree -- ci.sh`
    ");
}

#[test]
fn the_page_and_the_terminal_keep_text_as_text() {
    let markup = "<script>alert(1)<b \"'\u{1b}[2J";
    let shop = Shop::draft();
    shop.set(1, "id", markup);
    shop.set(1, "title", markup);
    shop.write(&format!("ci/{markup}"), "a\n");
    let shop = shop.start("protect = ['ci/**']");
    shop.write(&format!("ci/{markup}"), "b\n");
    shop.flip(1);
    shop.write("../message", markup);
    shop.sh(&format!("{NO_HOOKS} commit -qaF ../message"));
    let said = shop.exits(1, "CLICOLOR_FORCE=1 ralph-git audit --html ../report.html").stdout;
    let page = shop.read("../report.html");
    assert_mentions(&said, &["ci/<script>alert(1)"]);
    assert_mentions(&page, &["ci/&#60;script&#62;alert(1)", "default-src 'none'"]);
    assert!(!said.contains("\u{1b}[2J") && !page.contains('\u{1b}'));
    assert_eq!(page.matches("<script").count(), 1);
}

#[test]
fn the_page_replaces_only_a_page() {
    let shop = Shop::unconfigured();
    assert_mentions(
        &shop.exits(2, "ralph-git audit --html prd.json").stderr,
        &["prd.json", "kept"],
    );
    assert_mentions(
        &shop.exits(2, "ralph-git audit --html no/such.html").stderr,
        &["no/such.html"],
    );
    shop.assert_clean();
    shop.write("src/report.html", "old");
    shop.sh("ralph-git -C src audit --html report.html");
    assert!(shop.read("src/report.html").starts_with("<!doctype html>"));
}
