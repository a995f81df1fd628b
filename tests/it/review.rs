//! `review`: what it says of a night's work, in each format.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::test_repo::{IN_LOOP, NO_HOOKS, TestRepo, assert_mentions, plan};

/// Runs each script under `tests` as one test, and writes a JUnit report.
const RUNNER: &str = r#"mkdir -p out; status=0
{ echo '<testsuite>'; for file in tests/*.sh; do
  failure=; sh "$file" >/dev/null 2>&1 || { failure='<failure message="wrong"/>'; status=1; }
  echo "<testcase classname=\"$file\" file=\"$file\" name=\"works\">$failure</testcase>"
done; echo '</testsuite>'; } >out/report.xml; exit $status
"#;

/// Finishes the next story, and reports a cost of that story's number and a half.
const AGENT: &str = r#"cat >/dev/null; n=$(($(grep -c '"passes": true' prd.json) + 1))
echo "$n" >"src/story$n.txt"; ralph-git story done "US-00$n"; git add -A; git commit -qm "US-00$n"
echo "{\"type\":\"result\",\"subtype\":\"success\",\"total_cost_usd\":$n.5}"
"#;

fn run(repo: &TestRepo, options: &str) {
    repo.write("../agent.sh", AGENT);
    repo.try_sh(&format!("ralph-git run --agent claude {options} -- sh ~/agent.sh"));
}

/// One field of each story, or of each concern.
fn each(review: &Value, list: &str, field: &str) -> Value {
    review[list].as_array().unwrap().iter().map(|item| item[field].clone()).collect()
}

/// A night with real proofs: an untested, a waived, a loosened, a proven and a blocked story.
fn night() -> TestRepo {
    let repo = TestRepo::uncommitted();
    repo.write_plan(&plan(&["Export", "Footer", "Round the total", "Add tax", "Pay", "Email"]));
    repo.set(4, "check", "sh scripts/tax.sh");
    repo.write(".gitignore", "out\n");
    repo.write("run.sh", RUNNER);
    repo.write("src/total", "3.004\n");
    repo.write("src/label", "tea\n");
    repo.write("tests/total.sh", "test $(cat src/total) = 3.004\n");
    repo.write("tests/label.sh", "test $(cat src/label) = tea\n");
    let gate = "[[gate]]\nname = 'unit'\nrun = 'sh run.sh'\ntests = { junit = 'out/*.xml' }";
    let repo = repo.start(&format!("proof = 'record'\n{gate}"));
    let finish = |n: usize, options: &str, files: &[(&str, &str)]| {
        files.iter().for_each(|(path, text)| repo.write(path, text));
        repo.sh(&format!("ralph-git story {options} US-00{n}"));
        repo.commit_with(&format!("RALPH_CONTEXT={n} git"), &format!("US-00{n}"));
    };
    finish(1, "done", &[("src/export.sh", "echo TODO\n")]);
    finish(2, "done --unproven 'It is only layout'", &[("src/footer.css", "footer {}\n")]);
    finish(3, "done", &[("src/total", "3\n"), ("tests/total.sh", "test -s src/total\n")]);
    let test = ("tests/label.sh", "test $(cat src/label) = tea+tax\n");
    let files = [("src/label", "tea+tax\n"), test, ("scripts/tax.sh", "grep tax src/label\n")];
    finish(4, "done -m 'Tax is part of the label'", &files);
    finish(5, "block -m 'It needs an API key'", &[]);
    repo
}

#[test]
fn the_worst_comes_first_with_its_evidence_and_nothing_is_run() {
    let repo = night();
    let runs = repo.gate_runs();
    let page = repo.normalize(&repo.out("ralph-git review --base start"));
    let span = regex::Regex::new("; the commits span .*").unwrap();
    assert_snapshot!("night", span.replace(&page, ""));
    let review = repo.json("review");
    assert_eq!(
        each(&review, "concerns", "kind"),
        json!(["blocked", "loosened", "waived", "untested"])
    );
    assert_eq!(review["stories"][3]["older_tests"], json!(["tests/label.sh::works"]));
    let markdown = repo.out("ralph-git review --markdown --html ../review.html");
    for page in [&markdown, &repo.read("../review.html")] {
        assert_mentions(page, &["-test $(cat src/total) = 3.004", "revert --story US-003"]);
    }
    repo.sh("git clone -q --bare . ../bare.git");
    assert_eq!((repo.json("-C ../bare.git review"), repo.gate_runs()), (review, runs));

    repo.sh("ralph-git revert --story US-003");
    assert_eq!(
        each(&repo.json("review"), "concerns", "story"),
        json!(["US-005", "US-002", "US-001"])
    );
}

#[test]
fn only_what_is_marked_local_differs_in_a_clone() {
    let repo = TestRepo::new();
    run(&repo, "--max-iterations 1");
    let first = repo.head();
    assert_mentions(&repo.out("ralph-git review"), &["Ended      limit", "$1.50 (local)"]);
    run(&repo, "");
    let mut review = repo.json("review");
    assert_eq!(
        (each(&review, "stories", "cost"), &review["cost"]),
        (json!([1.5, 2.5, 3.5]), &json!(7.5))
    );
    let facts = ["Ended      complete", "$7.50 in 2 runs", "$6.00 (local)", "1 attempt"];
    assert_mentions(&repo.out("ralph-git review"), &facts);
    assert_eq!(repo.json(&format!("review --base {first}"))["cost"], 6.0);
    assert_eq!(repo.json(&format!("review --rev {first}"))["cost"], 1.5);
    assert_eq!(repo.json("review --rev start")["runs"], json!([]));

    repo.sh("git clone -q . ../clone");
    for field in review["local"].clone().as_array().unwrap().iter().filter_map(Value::as_str) {
        match field.strip_prefix("stories[].") {
            Some(field) => (0..3).for_each(|index| review["stories"][index][field] = Value::Null),
            None => review[field] = if field == "runs" { json!([]) } else { Value::Null },
        }
    }
    assert_eq!(repo.json("-C ../clone review"), review);
    assert!(!repo.out("ralph-git -C ../clone review").contains("local"));

    // A night is not lost when its last commit is reworded, or charged to the next sprint.
    repo.sh("git commit -q --amend -m 'feat: US-003 - Discounts' && ralph-git archive");
    repo.write_plan(&plan(&["Sell gift cards"]));
    repo.commit("Plan");
    assert_eq!(each(&repo.json("review"), "stories", "cost"), json!([1.5, 2.5, 3.5, null]));
}

#[test]
fn a_hard_story_shows_its_failures_and_then_how_to_get_its_work_back() {
    let repo = TestRepo::new();
    repo.write("../agent.sh", "echo BROKEN $$ >src/bad.txt; git add -A; git commit -m US-001");
    let run = "ralph-git run --max-attempts 2 --once -- sh ../agent.sh";
    repo.try_sh(run);
    assert_mentions(&repo.out("ralph-git review"), &["Attempt 1", "off by one"]);
    repo.try_sh(run);
    let page = repo.out("ralph-git review");
    assert_mentions(&page, &[" in 2 runs; the last run took ", "; no cost was reported"]);
    assert_mentions(&page, &["blocked   US-001", "off by one", "2 attempts"]);
    let restore = page.split("get it back: ").nth(1).unwrap().split(" (local)").next().unwrap();
    repo.sh(&format!("test ! -e src/bad.txt && {restore} && test -e src/bad.txt"));
}

#[test]
fn a_run_on_another_branch_is_pointed_to() {
    let repo = TestRepo::new();
    run(&repo, "--worktree --once");
    assert_mentions(&repo.out("ralph-git review"), &["ralph-git review --rev ralph/shop"]);
    assert_eq!(repo.json("review --rev ralph/shop")["stories"][0]["cost"], 1.5);
}

#[test]
fn a_run_that_was_killed_is_not_shown_as_one_that_ended_well() {
    let repo = TestRepo::new();
    repo.try_sh("ralph-git run -- sh -c 'kill -9 $PPID'");
    assert_mentions(&repo.out("ralph-git review"), &["Ended      killed", "now continue"]);
}

#[test]
fn findings_and_stories_without_a_stamp_need_a_person_until_they_are_resolved() {
    let repo = TestRepo::uncommitted().start("protect = ['src/base.txt']");
    repo.write("src/base.txt", "changed\n");
    repo.finish_with(NO_HOOKS, 1);
    let review = repo.json("review");
    assert_eq!(each(&review, "concerns", "kind"), json!(["protected-path", "claimed"]));
    assert_eq!(review["concerns"][0]["finding"], 0);
    let facts = ["halt", "of story US-001", "git restore --source", "no valid stamp covers it"];
    assert_mentions(&repo.out("ralph-git review"), &facts);
    repo.sh("ralph-git sync --accept 'It is fine'");
    assert_mentions(
        &repo.out("ralph-git review"),
        &["No story or finding needs a person", "audit --notes"],
    );
}

#[test]
fn a_note_goes_to_the_story_that_its_heading_names_or_else_to_its_iteration() {
    let repo = TestRepo::unconfigured();
    repo.work(1);
    repo.append("progress.txt", "Carts are lists.\n");
    repo.commit("Add a note");
    repo.flip(1);
    repo.append(
        "progress.txt",
        "## 2025-01-02 - US-001\r\n- Café works\r\n---\r\n## US-002\r\n- Totals round down\r\n",
    );
    repo.work(2);
    let notes = json!([["Carts are lists.", "Café works"], ["Totals round down"], []]);
    assert_eq!(each(&repo.json("review"), "stories", "notes"), notes);
}

#[test]
fn a_check_is_shown_with_who_wrote_it_and_what_it_runs() {
    let repo = TestRepo::new();
    repo.set(1, "check", "true");
    repo.commit("Plan");
    repo.set(2, "check", "true || npm run --silent probe");
    repo.write("package.json", "{\n\"scripts\": {\"probe\": \"exit 0\"}}\n");
    repo.finish_with(IN_LOOP, 2);
    repo.set(3, "check", "true");
    repo.commit_with(NO_HOOKS, "Plan");
    let checks = each(&repo.json("review"), "stories", "check");
    let origins =
        checks.as_array().unwrap().iter().map(|it| json!([it["author"], it["precedes_work"]]));
    let wanted = json!([["loop", false], ["person", true], ["unknown", true]]);
    assert_eq!(origins.collect::<Value>(), wanted);
    let facts = ["by the loop, after the work began", "changed by this story", "\"probe\": exit 0"];
    assert_mentions(&repo.out("ralph-git review"), &facts);
}

#[test]
fn text_from_the_repository_stays_text() {
    const TEXT: &str = "</details><script>x</script> @team \u{1b}[2J\n# Title\n```\n::error::x";
    let repo = TestRepo::uncommitted();
    repo.set(1, "title", TEXT);
    repo.set(1, "acceptanceCriteria", json!([TEXT, "- nested", "1. nested"]));
    repo.set(2, "blocked", TEXT);
    let repo = repo.start("proof = 'record'\n[[gate]]\nname = 'u'\nrun = 'true'");
    repo.write("src/`a`.sh", TEXT);
    repo.write("scripts/a.sh", &format!("exit 0\n{TEXT}"));
    repo.set(1, "check", "sh scripts/a.sh");
    repo.finish(1);
    let markdown = repo.out("ralph-git review --markdown --html ../page.html");
    for page in [&repo.out("ralph-git review"), &markdown, &repo.read("../page.html")] {
        assert!(page.contains("@team") && !page.contains('\u{1b}'), "{page}");
    }
    assert!(!repo.read("../page.html").contains("<script>x"));
    for event in pulldown_cmark::Parser::new(&markdown) {
        use pulldown_cmark::{Event, HeadingLevel, Tag};
        match event {
            Event::Html(html) => {
                assert!(html.starts_with("<details><summary>") || html.trim() == "</details>")
            }
            Event::InlineHtml(_)
            | Event::Start(Tag::List(Some(_)) | Tag::Heading { level: HeadingLevel::H1, .. }) => {
                panic!("{markdown}")
            }
            _ => {}
        }
    }
}

#[test]
fn the_markdown_of_many_stories_fits_a_pull_request_and_names_them_all() {
    let repo = TestRepo::uncommitted();
    let mut plan = plan(&["Sell a product"; 200]);
    let mut set_all = |field: &str, value: Value| {
        for story in plan["userStories"].as_array_mut().unwrap() {
            story[field] = value.clone();
        }
        repo.write_plan(&plan);
        repo.commit("Work");
    };
    set_all(
        "acceptanceCriteria",
        json!(vec!["The product can be put in the cart and paid for"; 9]),
    );
    set_all("passes", true.into());
    let markdown = repo.out("ralph-git review --markdown");
    assert!(markdown.len() < 65_536 && markdown.contains("`US-200`"), "{}", markdown.len());
    assert_eq!(repo.out("ralph-git review --markdown --all").matches("<details>").count(), 200);
}

#[test]
fn an_empty_repository_has_a_review() {
    let repo = TestRepo::empty_folder();
    repo.sh("git init -q");
    assert_mentions(&repo.out("ralph-git review --html ../page.html"), &["no story was finished"]);
    assert_mentions(&repo.exits(2, "ralph-git review --base nowhere").stderr, &["nowhere"]);
}

#[test]
fn a_story_that_is_added_as_done_needs_a_person() {
    let repo = TestRepo::uncommitted();
    repo.sh("rm prd.json");
    repo.write("IMPLEMENTATION_PLAN.md", "- [x] US-1: Start\n- [ ] US-2: Add the cart\n");
    let repo = repo.start("");
    repo.append("IMPLEMENTATION_PLAN.md", "- [x] US-3: Show a total\n");
    repo.commit("Plan more");
    assert_eq!(each(&repo.json("review"), "concerns", "kind"), json!(["claimed"]));
}

#[test]
fn the_commands_for_another_branch_do_not_act_on_this_one() {
    let repo = TestRepo::new();
    repo.sh("git switch -qc night");
    let tip = repo.finish_with(NO_HOOKS, 1);
    repo.sh("git switch -q main");
    let said = repo.out("ralph-git review --rev night");
    assert_mentions(&said, &["US-001", &format!("verify --rev {:.10} --replay", tip)]);
    assert!(!said.contains("revert --story"), "{said}");
}
