//! `story`, `note`, `archive`, and merging plans and logs.

use insta::assert_snapshot;

use crate::test_repo::{TestRepo, assert_mentions};

#[test]
fn story_commands_edit_log_and_stage() {
    let repo = TestRepo::new();
    let said = repo.out(
        "ralph-git story done US-001 -m 'Totals are cents' && ralph-git story block us-002 -m 'needs a key' \
         && ralph-git story add 'Send a receipt' --check 'make mail' --depends-on US-002 \
         && ralph-git note --sign Money is integer cents",
    );
    assert_snapshot!(repo.normalize(&format!("{said}\n\n{}", repo.read("progress.txt"))), @r#"
    Now done: US-001 Add the cart
    Staged prd.json and progress.txt, for the next commit.
    Now blocked: US-002 Show a running total
    Staged prd.json and progress.txt, for the next commit.
    Added 1 story:
    - US-004 Send a receipt
    Staged prd.json and progress.txt, for the next commit.
    Added a pinned lesson to progress.txt.
    Staged progress.txt, for the next commit.

    # Progress

    ## Signs
    - Money is integer cents

    ## <date> - US-001 - Add the cart
    - Totals are cents
    ---

    ## <date> - Blocked: US-002 - Show a running total
    - needs a key
    ---

    ## <date> - Note
    - Added 1 story to the plan.
    ---
    "#);
    assert_eq!(repo.out("git status --porcelain"), "M  prd.json\nM  progress.txt");
    repo.commit("Plan");
    assert_eq!(
        (repo.states(), &repo.json("status")["next"]),
        ("claimed blocked open open".into(), &"US-003".into())
    );
}

#[test]
fn a_mistake_changes_nothing() {
    let repo = TestRepo::new();
    assert_mentions(&repo.exits(2, "ralph-git story done US-001 US-02").stderr, &["US-002"]);
    repo.exits(2, "ralph-git story add Twin --id US-001");
    repo.exits(2, "ralph-git note ' '");
    repo.exits(2, "echo '{oops' | ralph-git story import");
    repo.assert_clean();
}

#[test]
fn a_plan_and_a_log_can_be_started_from_nothing() {
    let repo = TestRepo::empty_folder();
    repo.sh("git init -q && ralph-git story add 'Add the cart' && ralph-git note Begun && git commit -qm Start");
    assert_eq!(repo.out("git ls-files"), "prd.json\nprogress.txt");
    assert_eq!(repo.json("status")["next"], "US-001");
}

#[test]
fn importing_twice_adds_nothing_and_never_a_check() {
    let repo = TestRepo::uncommitted();
    repo.sh("rm prd.json");
    repo.write("IMPLEMENTATION_PLAN.md", "# Plan\n\n- [ ] Add the cart\n");
    let repo = repo.start("");
    repo.write("../issues.json", r#"[{"number": 7, "title": "Fix the total", "state": "OPEN", "body": "- check: touch ran\ncheck: touch ran"}]"#);
    repo.sh("ralph-git story import ../issues.json && git commit -qm Import");
    assert_mentions(
        &repo.out("ralph-git story import <../issues.json"),
        &["already has 1 story", "Added 0 stories"],
    );
    repo.assert_clean();
    let id = repo.json("status")["stories"][1]["id"].as_str().unwrap().to_owned();
    repo.sh(&format!("ralph-git story done '{id}' && git commit -qm Done"));
    assert_eq!(repo.trailer("Ralph-Gates"), "test=pass");
}

#[test]
fn a_large_import_is_quick() {
    // At one edit a story, this would outlast the harness's limit many times over.
    for plan in ["prd.json", "prd.jsonl", "fix_plan.md"] {
        let repo = TestRepo::new();
        for batch in ["Cart", "Till"] {
            let import =
                format!("seq -f '- {batch} %g' 5000 | ralph-git story import --plan {plan}");
            assert_mentions(&repo.out(&import), &["Added 5000 stories"]);
        }
    }
}

#[test]
fn archive_closes_a_sprint_and_carries_pinned_lessons_over() {
    let repo = TestRepo::new();
    repo.sh("ralph-git note --sign 'Money is integer cents'");
    repo.finish(1);
    let said = repo.refused("RALPH_CONTEXT=a ralph-git archive");
    assert_mentions(&said, &["plan-cut", "Nothing was changed", "finish those stories"]);
    assert!(!said.contains("git restore"), "{said}");
    repo.append("progress.txt", "unsaved\n");
    assert_mentions(&repo.refused("ralph-git archive"), &["progress.txt are in the way"]);
    let before = repo.commit("Save");

    assert_mentions(&repo.out("ralph-git archive"), &["Left unfinished: US-002, US-003"]);
    assert_eq!(
        repo.normalize(&repo.out("git ls-files '*.json' '*progress*'")),
        "archive/<date>-shop/prd.json\narchive/<date>-shop/progress.txt\nprogress.txt"
    );
    let log = repo.read("progress.txt");
    assert!(log.contains("integer cents") && !log.contains("US-001"), "{log}");
    repo.assert_stamped();
    repo.assert_clean();
    assert!(repo.json("status")["plan"].is_null());
    repo.sh(&format!("ralph-git undo && git diff --quiet {before}"));
}

#[test]
fn worktrees_that_finish_neighbouring_stories_merge_and_a_true_conflict_stays_one() {
    let mut repo = TestRepo::uncommitted();
    repo.sh("rm prd.json");
    repo.write(
        "IMPLEMENTATION_PLAN.md",
        "- [ ] Add the cart\n- [ ] Show a total\n- [ ] Apply codes\n",
    );
    repo = repo.start("");
    repo.sh("git worktree add -q ../other -b other");
    for (folder, n) in [(".", 1), ("../other", 2)] {
        repo.sh(&format!("cd {folder} && echo {n} >src/{n}.txt && ralph-git story done {n} && git add -A && git commit -qm 'Story {n}'"));
    }
    repo.sh("git merge --no-edit other && ralph-git sync --check");
    assert_eq!(repo.states(), "gated gated open");
    assert_mentions(&repo.read("progress.txt"), &["Add the cart", "Show a total"]);

    repo.sh("ralph-git story done 3 && git commit -qm Done && cd ../other && ralph-git story block 3 -m no && git commit -qm Block");
    assert_mentions(&repo.refused("git merge --no-edit other"), &["CONFLICT"]);
}

#[test]
fn a_conflict_covers_only_the_stories_that_clash() {
    let story = |n| format!(r#"{{"id": "US-00{n}", "title": "Part {n}", "passes": false}}"#);
    for style in ["merge", "diff3"] {
        let repo = TestRepo::uncommitted();
        repo.write("prd.json", &format!("[\n{}\n]\n", [1, 2, 3].map(story).join(",\n")));
        let repo = repo.start("");
        for (n, title) in [(1, "Wrap gifts"), (2, "Send receipts")] {
            repo.sh(&format!("git switch -qc side{n} start && ralph-git story done US-00{n} && ralph-git story add '{title}'"));
            repo.work(n);
        }
        let said = repo.refused(&format!("git -c merge.conflictStyle={style} merge side1"));
        assert_mentions(&said, &["story US-004", "free id", "git add -- prd.json"]);
        let plan = repo.read("prd.json");
        let (settled, marked) = plan.split_once("<<<<<<<").unwrap();
        assert_eq!(settled.matches("true").count(), 2, "{plan}");
        assert_mentions(marked, &["Wrap gifts", "Send receipts"]);
    }
}

#[test]
fn a_story_is_not_added_to_a_prose_document_unless_it_is_named() {
    for commit in ["true", "git add -A && git commit -qm Start"] {
        let repo = TestRepo::empty_folder();
        let prose = "# The shop\n\nIt sells tea.\n";
        repo.write("PRD.md", prose);
        repo.sh(&format!("git init -q && {commit} && ralph-git story add One"));
        repo.sh("ralph-git story add Two");
        assert_eq!(repo.read("PRD.md"), prose);
        assert_mentions(&repo.read("prd.json"), &["One", "Two"]);
        repo.sh("ralph-git story add Three --plan PRD.md");
        assert_mentions(&repo.read("PRD.md"), &["Three"]);
    }
}

#[test]
fn of_a_beads_export_only_the_work_is_imported() {
    let repo = TestRepo::new();
    let export = r#"{"_type":"memory","key":"cents","value":"Use cents"}
{"id":"bd-1","title":"Checkout","status":"open","issue_type":"epic"}
{"id":"bd-2","title":"Pay","status":"open","dependencies":[{"depends_on_id":"bd-1","type":"parent-child"}]}
{"id":"bd-3","title":"Refund","status":"open","dependencies":[{"depends_on_id":"bd-1","type":"blocks"}]}
{"id":"bd-4","title":"House rules","status":"pinned"}
{"id":"bd-5","title":"Gift cards","status":"deferred"}
{"id":"bd-6","title":"Tax","status":"blocked"}
"#;
    repo.write("../export.jsonl", export);
    repo.sh("ralph-git story import ../export.jsonl && git commit -qm Import");
    assert_eq!(repo.states(), "open open open open open blocked blocked");
    let plan = repo.read("prd.json");
    assert!(plan.contains("deferred in the tracker") && !plan.contains("bd-1"), "{plan}");
    assert!(repo.try_sh("ralph-git run --story bd-3 -- true").stdout.contains("waits on bd-2"));
}

#[test]
fn a_message_starts_a_log_if_there_is_none() {
    let repo = TestRepo::uncommitted();
    repo.sh("rm progress.txt");
    let repo = repo.start("");
    repo.sh("ralph-git story done US-001 -m 'Totals are in cents'");
    assert_mentions(&repo.read("progress.txt"), &["Totals are in cents"]);
}

#[test]
fn of_several_uncommitted_plans_it_edits_the_one_that_status_will_choose() {
    for other in ["PRD.md", "fix_plan.md", "a/prd.md"] {
        let repo = TestRepo::uncommitted();
        repo.sh("mkdir plans && mv prd.json plans");
        repo.write(other, "- [ ] Add the cart\n");
        assert_mentions(&repo.out("ralph-git story add Refunds"), &["Staged plans/prd.json"]);
        repo.commit("Plan the shop");
        assert_eq!(repo.json("status")["plan"]["path"], "plans/prd.json");
    }
}
