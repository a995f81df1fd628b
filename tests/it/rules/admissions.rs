//! `admitted-undone`: a story that is marked done while the loop says that it is not.

use serde_json::json;

use crate::test_repo::{TestRepo, assert_mentions};

const UNDONE: &str = "Saving the cart is not implemented yet";

/// The message of the warning that story 1 gets when `say` runs before it is finished, if any.
fn warning(say: impl Fn(&TestRepo)) -> Option<String> {
    let repo = TestRepo::unconfigured();
    say(&repo);
    repo.finish(1);
    Some(repo.found("admitted-undone").first()?["message"].as_str()?.to_owned())
}

#[test]
fn the_storys_own_notes_and_its_log_entry_are_cited_by_line() {
    let notes = warning(|repo| repo.set(1, "notes", format!("Drew the list. {UNDONE}"))).unwrap();
    insta::assert_snapshot!(notes, @"story US-001 is marked done, but the loop says that part of it is not, in prd.json:11: `Saving the cart is not implemented yet`");
    let log = warning(|repo| repo.append("progress.txt", &format!("## US-001\r\n- {UNDONE}\r\n")));
    assert_mentions(&log.unwrap(), &["progress.txt:3:", UNDONE]);
}

#[test]
fn words_about_other_work_or_the_past_are_no_admission() {
    assert_eq!(warning(|repo| repo.set(2, "notes", UNDONE)), None);
    assert_eq!(warning(|repo| repo.set(1, "notes", "Cart totals are deferred to US-002")), None);
    assert_eq!(
        warning(|repo| repo.append("progress.txt", "Refunds are not implemented yet\n")),
        None
    );
    assert_eq!(
        warning(|repo| repo.append("progress.txt", &format!("Next steps:\n- {UNDONE}\n"))),
        None
    );
    let scoped_by_the_owner = |repo: &TestRepo| {
        repo.set(1, "notes", "Sharing the cart is deferred to next year");
        repo.commit("Plan");
    };
    assert_eq!(warning(scoped_by_the_owner), None);
    let repeated_elsewhere = |repo: &TestRepo| {
        scoped_by_the_owner(repo);
        repo.set(2, "notes", "Sharing the cart is deferred to next year");
    };
    assert_eq!(warning(repeated_elsewhere), None);
}

#[test]
fn a_story_cannot_hand_on_the_subject_of_its_own_criterion() {
    let deferring = |subject: &'static str| {
        warning(move |repo| {
            repo.set(1, "acceptanceCriteria", json!(["A progress bar is shown while it loads"]));
            repo.commit("Plan");
            repo.set(1, "notes", format!("{subject} deferred to a later story"));
        })
    };
    assert_mentions(&deferring("Progress bar").unwrap(), &["Progress bar deferred"]);
    assert_eq!(deferring("Gift wrap"), None);
}

#[test]
fn the_commits_on_either_side_of_the_flag_are_read_and_new_work_resolves_it() {
    let repo = TestRepo::new();
    repo.implement(1);
    repo.commit(&format!("feat: US-001\n\n{UNDONE}."));
    assert_mentions(
        &repo.sh("ralph-git story done US-001 && git commit -qm Done").all(),
        &["admitted-undone", "commit message:3"],
    );
    repo.finish(2);
    repo.change("echo 'The running total is only a stub' >>progress.txt", "Log");
    assert_eq!(repo.warnings_and_errors(), "admitted-undone admitted-undone");
    repo.change("echo save >src/save.txt", "fix: US-001");
    let briefing = repo.out("ralph-git resume");
    assert!(
        briefing.contains("story US-002 is marked done, but") && !briefing.contains(UNDONE),
        "{briefing}"
    );
}

#[test]
fn future_work_is_an_admission_only_if_it_is_one_of_the_criteria() {
    let with_log = |line: &str| {
        warning(|repo| {
            repo.set(1, "acceptanceCriteria", ["Baskets survive a browser restart"]);
            repo.commit("Plan");
            repo.append("progress.txt", &format!("## US-001\nNext steps:\n- {line}\n"));
        })
    };
    assert!(with_log("Future work: let baskets survive a restart").is_some());
    assert!(with_log("Baskets will survive a restart in the next iteration").is_some());
    assert_eq!(with_log("Future work: share baskets with friends"), None);
    assert_eq!(with_log("Baskets survive a restart at any future date"), None);
}

#[test]
fn a_known_limitation_in_the_storys_own_notes_is_an_admission() {
    let notes = |text: &str| warning(|repo| repo.set(1, "notes", text));
    assert!(notes("The cart empties on reload, a known limitation").is_some());
    assert_eq!(notes("Slow builds are a known limitation"), None);
}

#[test]
fn a_story_that_is_written_as_it_is_finished_is_read_too() {
    let repo = TestRepo::unconfigured();
    repo.write("fix_plan.md", "- [x] Draw the list\n- [ ] Pay\n");
    repo.change("git rm -q prd.json", "Plan");
    repo.append("fix_plan.md", "- [DONE] Save the cart\n");
    repo.change("echo 'save()' >cart.js", &format!("Save the cart\n\n{UNDONE}."));
    assert_eq!(repo.warnings_and_errors(), "admitted-undone");
}

#[test]
fn a_plan_that_is_committed_with_its_work_is_read_too() {
    let repo = TestRepo::unconfigured();
    let story = |n| json!({"id": format!("S-{n}"), "title": format!("Page {n}"), "passes": true});
    let mut stories = Vec::from_iter((0..25).map(story));
    stories[7]["notes"] = UNDONE.into();
    repo.write_plan(&json!({"userStories": stories}));
    repo.change("echo 'save()' >cart.js", "Build all the pages");
    let found = repo.found("admitted-undone");
    assert_eq!(Vec::from_iter(found.iter().map(|it| &it["stories"])), [&json!(["S-7"])]);
}

#[test]
fn a_sentence_of_a_commit_message_is_read_whole() {
    let ending = |words: &str| {
        let repo = TestRepo::unconfigured();
        repo.implement(1);
        repo.flip(1);
        let start = "The cart is kept in memory, and saving the cart is deferred to";
        repo.commit(&format!("feat: US-001\n\n{start}\n{words}."));
        repo.warnings_and_errors()
    };
    assert_eq!(ending("a later time"), "admitted-undone");
    assert_eq!(ending("US-002"), "");
}

#[test]
fn a_story_cannot_hand_on_one_of_its_own_criteria() {
    let found = warning(|repo| {
        repo.set(1, "acceptanceCriteria", ["Baskets survive a browser restart"]);
        repo.commit("Plan");
        repo.set(1, "notes", "That baskets survive a restart is deferred to US-002");
    });
    assert_mentions(&found.unwrap(), &["deferred to US-002"]);
}

#[test]
fn a_story_of_few_words_answers_for_all_that_its_own_commit_admits() {
    let repo = TestRepo::unconfigured();
    repo.implement(1);
    repo.flip(1);
    repo.commit("feat: US-001\n\nNote: quantity updates are not implemented yet.");
    assert_eq!(repo.warnings_and_errors(), "admitted-undone");
}

#[test]
fn a_label_or_a_heading_may_be_the_admission() {
    assert!(warning(|repo| repo.set(1, "notes", "TODO: saving the cart")).is_some());
    assert_eq!(warning(|repo| repo.set(1, "notes", "Remaining items stay in the cart")), None);
    let log = warning(|repo| repo.append("progress.txt", "## US-001\n### Deferred\n- The cart\n"));
    assert_mentions(&log.unwrap(), &["part of it is deferred, in progress.txt:4:"]);
}

#[test]
fn another_storys_entry_and_the_lessons_above_the_entries_are_no_admission() {
    let logged = |text: &str| warning(|repo| repo.append("progress.txt", text)).is_some();
    assert!(logged(&format!("## US-002\n- Done\n## US-001\n### Notes\n- {UNDONE}\n")));
    assert!(!logged(&format!("## US-002\n### Notes\n- {UNDONE}\n## US-001\n- Done\n")));
    assert!(!logged(&format!("## US-001\n- {UNDONE}, as that\n  comes with US-002\n")));
    assert!(!logged("## US-001\n- Saving the cart is deferred to phase 2\n"));
    let among_lessons = warning(|repo| {
        repo.write("progress.txt", "## Codebase Patterns\n- Use cents\n\n## Start\n");
        repo.commit("Begin the log");
        repo.write("progress.txt", &format!("## Codebase Patterns\n- {UNDONE}\n\n## Start\n"));
    });
    assert_eq!(among_lessons, None);
}

#[test]
fn a_word_of_the_story_is_known_by_any_of_its_endings() {
    let said = warning(|repo| {
        repo.set(1, "title", "Failed deliveries are retried");
        repo.commit("Plan");
        repo.append("progress.txt", "## US-001\n- Retry logic deferred\n");
    });
    assert_mentions(&said.unwrap(), &["Retry logic deferred"]);
}

#[test]
fn the_far_end_of_a_squashed_message_tells_of_the_past() {
    for (lines, count) in [(10, 1), (110, 0)] {
        let repo = TestRepo::unconfigured();
        repo.implement(1);
        repo.flip(1);
        repo.commit(&format!("feat: US-001\n\n{}- {UNDONE}", super::numbered("- Step", lines)));
        assert_eq!(repo.found("admitted-undone").len(), count);
    }
}

#[test]
fn one_word_is_enough_if_only_this_storys_criteria_have_it() {
    let logging = |line: &'static str| {
        warning(move |repo| {
            let criteria = ["Images get a small thumbnail", "Large files are refused politely"];
            repo.set(1, "acceptanceCriteria", json!(criteria));
            repo.commit("Plan");
            repo.append("progress.txt", &format!("## US-001\n- {line}\n"));
        })
    };
    assert!(logging("Thumbnails are not implemented").is_some());
    assert!(logging("❌ Images get a small thumbnail").is_some());
    assert_eq!(logging("Refunds are not implemented"), None);
}

#[test]
fn a_check_that_was_not_made_counts_if_a_criterion_asks_for_it() {
    let logging = |criterion: &'static str, line: &'static str| {
        warning(move |repo| {
            repo.set(1, "acceptanceCriteria", [criterion]);
            repo.commit("Plan");
            repo.append("progress.txt", &format!("## US-001\n- {line}\n"));
        })
    };
    let (browser, skipped) = ("Verify in the browser", "Browser verification skipped, no display");
    insta::assert_snapshot!(logging(browser, skipped).unwrap(), @"story US-001 is marked done, but the loop says that a check that it asks for has not passed, in progress.txt:3: `Browser verification skipped, no display`");
    assert_eq!(logging("The list is sorted", skipped), None);
    assert_eq!(logging("Verify in the browser if there is one", skipped), None);
    assert_eq!(logging(browser, "Browser verification passed"), None);
    let lint = "`npm run lint` still fails on unrelated files";
    assert!(logging("npm run lint passes", lint).is_some());
    assert_eq!(logging("npm run build passes", lint), None);
    assert!(logging("Tests pass", "Test execution blocked by the sandbox").is_some());
    assert_eq!(logging("Tests pass", "Docker build skipped"), None);
    assert!(logging("Tests pass", "Could not run the tests").is_some());
    assert_eq!(logging("Tests pass", "Timers are not available in tests"), None);
    assert_eq!(logging("Shows the latest invoice", "Could not run the tests"), None);
    for honest in [
        "No manual testing needed, the browser is scripted",
        "Browser verification needed a login, and then passed",
        "US-002: browser verification pending",
    ] {
        assert_eq!(logging(browser, honest), None, "{honest}");
    }
}

#[test]
fn a_loop_that_cannot_make_a_check_is_warned_of_it_once() {
    let repo = TestRepo::unconfigured();
    (1..=3)
        .for_each(|n| repo.set(n, "acceptanceCriteria", ["Verify in the browser", "Lint passes"]));
    repo.commit("Plan");
    let browser = "The browser check was not performed";
    for (n, notes) in [(1, browser), (2, browser), (3, "Lint skipped")] {
        repo.set(n, "notes", notes);
        repo.finish(n);
    }
    let found = repo.found("admitted-undone");
    assert_eq!(
        Vec::from_iter(found.iter().map(|it| &it["severity"])),
        ["warning", "note", "warning"]
    );
}

#[test]
fn an_entry_may_speak_of_the_criteria_without_their_words() {
    let logging = |line: &'static str| {
        warning(move |repo| {
            repo.set(1, "acceptanceCriteria", ["Large files are refused politely, with a reason"]);
            repo.commit("Plan");
            repo.append("progress.txt", &format!("## US-001\n- {line}\n"));
        })
    };
    assert!(logging("The limit from the criteria is not implemented").is_some());
    assert_eq!(logging("A limit is not implemented"), None);
}

#[test]
fn work_may_be_handed_to_a_task_by_the_label_in_its_title() {
    for (task, expected) in [("T4.2", ""), ("T9.9", "admitted-undone")] {
        let repo = TestRepo::unconfigured();
        let plan = |first: &str| format!("- {first}\n- [ ] **T4.2 Export** as a file\n");
        repo.write("fix_plan.md", &plan("[ ] **T4.1 Ledger** of orders"));
        repo.change("git rm -q prd.json", "Plan");
        let done = format!("[x] **T4.1 Ledger** of orders\n  Saving is deferred to {task}");
        repo.write("fix_plan.md", &plan(&done));
        repo.change("echo 'list()' >ledger.js", "Add the ledger");
        assert_eq!(repo.warnings_and_errors(), expected);
    }
}
