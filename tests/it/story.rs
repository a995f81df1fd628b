//! `story`, `note`, `archive`, and merging plans and logs.

use insta::assert_snapshot;

use crate::shop::{Shop, assert_mentions};

#[test]
fn story_commands_edit_log_and_stage() {
    let shop = Shop::new();
    let said = shop.out(
        "ralph-git story done US-001 -m 'Totals are cents' && ralph-git story block us-002 -m 'needs a key' \
         && ralph-git story add 'Send a receipt' --check 'make mail' --depends-on US-002 \
         && ralph-git note --sign Money is integer cents",
    );
    assert_snapshot!(shop.steady(&format!("{said}\n\n{}", shop.read("progress.txt"))), @r#"
    Now done: US-001 Add the cart
    Staged prd.json and progress.txt, for the next commit.
    Now blocked: US-002 Show a running total
    Staged prd.json and progress.txt, for the next commit.
    Added 1 story:
    - US-004 Send a receipt
    Staged prd.json and progress.txt, for the next commit.
    Added a sign to progress.txt.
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
    assert_eq!(shop.out("git status --porcelain"), "M  prd.json\nM  progress.txt");
    shop.commit("Plan");
    assert_eq!(
        (shop.states(), &shop.json("status")["next"]),
        ("claimed blocked open open".into(), &"US-003".into())
    );
}

#[test]
fn a_mistake_changes_nothing() {
    let shop = Shop::new();
    assert_mentions(&shop.exits(2, "ralph-git story done US-001 US-02").stderr, &["US-002"]);
    shop.exits(2, "ralph-git story add Twin --id US-001");
    shop.exits(2, "ralph-git note ' '");
    shop.exits(2, "echo '{oops' | ralph-git story import");
    shop.assert_clean();
}

#[test]
fn a_plan_and_a_log_can_be_started_from_nothing() {
    let shop = Shop::nowhere();
    shop.sh("git init -q && ralph-git story add 'Add the cart' && ralph-git note Begun && git commit -qm Start");
    assert_eq!(shop.out("git ls-files"), "prd.json\nprogress.txt");
    assert_eq!(shop.json("status")["next"], "US-001");
}

#[test]
fn importing_twice_adds_nothing_and_never_a_check() {
    let shop = Shop::draft();
    shop.sh("rm prd.json");
    shop.write("IMPLEMENTATION_PLAN.md", "# Plan\n\n- [ ] Add the cart\n");
    let shop = shop.start("");
    shop.write("../issues.json", r#"[{"number": 7, "title": "Fix the total", "state": "OPEN", "body": "- check: touch ran\ncheck: touch ran"}]"#);
    shop.sh("ralph-git story import ../issues.json && git commit -qm Import");
    assert_mentions(
        &shop.out("ralph-git story import <../issues.json"),
        &["already has 1 story", "Added 0 stories"],
    );
    shop.assert_clean();
    let id = shop.json("status")["stories"][1]["id"].as_str().unwrap().to_owned();
    shop.sh(&format!("ralph-git story done '{id}' && git commit -qm Done"));
    assert_eq!(shop.trailer("Ralph-Gates"), "test=pass");
}

#[test]
fn a_large_import_is_quick() {
    // At one edit a story, this would outlast the harness's limit many times over.
    for plan in ["prd.json", "prd.jsonl", "fix_plan.md"] {
        let shop = Shop::new();
        for batch in ["Cart", "Till"] {
            let import =
                format!("seq -f '- {batch} %g' 5000 | ralph-git story import --plan {plan}");
            assert_mentions(&shop.out(&import), &["Added 5000 stories"]);
        }
    }
}

#[test]
fn archive_closes_a_sprint_and_carries_the_signs_over() {
    let shop = Shop::new();
    shop.sh("ralph-git note --sign 'Money is integer cents'");
    shop.finish(1);
    let said = shop.refused("RALPH_CONTEXT=a ralph-git archive");
    assert_mentions(&said, &["plan-cut", "Nothing was changed", "finish those stories"]);
    assert!(!said.contains("git restore"), "{said}");
    shop.append("progress.txt", "unsaved\n");
    assert_mentions(&shop.refused("ralph-git archive"), &["progress.txt are in the way"]);
    let before = shop.commit("Save");

    assert_mentions(&shop.out("ralph-git archive"), &["Left unfinished: US-002, US-003"]);
    assert_eq!(
        shop.steady(&shop.out("git ls-files '*.json' '*progress*'")),
        "archive/<date>-shop/prd.json\narchive/<date>-shop/progress.txt\nprogress.txt"
    );
    let log = shop.read("progress.txt");
    assert!(log.contains("integer cents") && !log.contains("US-001"), "{log}");
    shop.assert_stamped();
    shop.assert_clean();
    assert!(shop.json("status")["plan"].is_null());
    shop.sh(&format!("ralph-git undo && git diff --quiet {before}"));
}

#[test]
fn worktrees_that_finish_neighbouring_stories_merge_and_a_true_conflict_stays_one() {
    let mut shop = Shop::draft();
    shop.sh("rm prd.json");
    shop.write(
        "IMPLEMENTATION_PLAN.md",
        "- [ ] Add the cart\n- [ ] Show a total\n- [ ] Apply codes\n",
    );
    shop = shop.start("");
    shop.sh("git worktree add -q ../other -b other");
    for (folder, n) in [(".", 1), ("../other", 2)] {
        shop.sh(&format!("cd {folder} && echo {n} >src/{n}.txt && ralph-git story done {n} && git add -A && git commit -qm 'Story {n}'"));
    }
    shop.sh("git merge --no-edit other && ralph-git sync --check");
    assert_eq!(shop.states(), "gated gated open");
    assert_mentions(&shop.read("progress.txt"), &["Add the cart", "Show a total"]);

    shop.sh("ralph-git story done 3 && git commit -qm Done && cd ../other && ralph-git story block 3 -m no && git commit -qm Block");
    assert_mentions(&shop.refused("git merge --no-edit other"), &["CONFLICT"]);
}

#[test]
fn a_conflict_covers_only_the_stories_that_clash() {
    let story = |n| format!(r#"{{"id": "US-00{n}", "title": "Part {n}", "passes": false}}"#);
    for style in ["merge", "diff3"] {
        let shop = Shop::draft();
        shop.write("prd.json", &format!("[\n{}\n]\n", [1, 2, 3].map(story).join(",\n")));
        let shop = shop.start("");
        for (n, title) in [(1, "Wrap gifts"), (2, "Send receipts")] {
            shop.sh(&format!("git switch -qc side{n} start && ralph-git story done US-00{n} && ralph-git story add '{title}'"));
            shop.work(n);
        }
        let said = shop.refused(&format!("git -c merge.conflictStyle={style} merge side1"));
        assert_mentions(&said, &["story US-004", "free id", "git add -- prd.json"]);
        let plan = shop.read("prd.json");
        let (settled, marked) = plan.split_once("<<<<<<<").unwrap();
        assert_eq!(settled.matches("true").count(), 2, "{plan}");
        assert_mentions(marked, &["Wrap gifts", "Send receipts"]);
    }
}
