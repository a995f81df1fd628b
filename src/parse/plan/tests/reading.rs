use super::*;

#[test]
fn every_shape_gives_its_stories_however_it_is_saved() {
    let expected = [
        "US-001 Done Add the cart; US-002 Open Show a running total; US-003 Open Apply discount codes",
        "1 Done The café menu loads; 2 Open The total includes tax",
        "1 Done List dishes; 2 Open Take a card; 3 Blocked Refund; 4 Cancelled Take cheques; \
         5 Open Print a receipt",
        "sign-in Done Sign in by mail; search Open Find a dish",
        "T-1 Done Add the cart; T-2 Open Show a total",
        "US-001 Done Add the cart; US-002 Open Show a running total; 3 Done Round to cents; \
         4 Open Add UTF-8 currency signs; US-003 Blocked Refund an order; 6 Cancelled Take cheques; \
         7 Open Sell gift cards",
        "1 Done Add the cart; 2 Open Show a running total; 3 Open Make the tip optional",
    ];
    for ((path, text), expected) in PLANS.into_iter().zip(expected) {
        let plan = read(path, text);
        assert_eq!((summary(&plan).as_str(), &plan.flaws), (expected, &Vec::new()));
        for bytes in encodings(text) {
            assert_eq!(parse(path, &bytes).as_ref(), Ok(&plan));
        }
    }
}

#[test]
fn odd_json_is_understood() {
    for text in [
        r#"/* plan */ {"User_Stories": [{"ID": "A", "Title": "a", "Passes": "TRUE"}]} // end"#,
        r#"{"prd": {"work": [{"_comment": "first"}, {"id": "A", "title": "a", "completed": 1}]}}"#,
        r#"{"meta": {"status": "draft"}, "A": {"title": "a", "passes": true}}"#,
        r#"[[{"id": "A", "title": "a", "tested": true}]]"#,
        r#"[{"id": "A", "title": "a", "passes": true, "tasks": [{"name": "b", "done": false}]}]"#,
        r#"{"id": "A", "title": "a", "passes": true}"#,
    ] {
        assert_eq!(summary(&read("prd.json", text)), "A Done a", "{text}");
    }
}

#[test]
fn pasted_and_exported_forms_are_understood() {
    let pasted = read("plan.md", "##\u{a0}Task\u{a0}3:\u{a0}Pay\n- [ ] Go\n");
    assert_eq!(summary(&pasted), "3 Open Pay");
    let exported = read("prd.jsonl", r#"[{"id": 1.0, "title": "Pay", "priority": "High."}]"#);
    assert_eq!(
        (summary(&exported).as_str(), exported.stories[0].priority),
        ("1 Open Pay", Some(1.0))
    );
}

#[test]
fn markdown_fields_and_optional_sections() {
    let plan = read("plan.md", fixture("IMPLEMENTATION_PLAN.md"));
    assert_eq!(plan.stories[1].check.as_deref(), Some("npm test -- total"));
    assert_eq!(plan.stories[4].blocked.as_deref(), Some("no sandbox key"));
    assert_eq!(plan.ready(), [1, 3]);
    assert_eq!(read("plan.md", fixture("tasks.md")).ready(), [1, 2]);
    let prose = read("plan.md", "```\n- [ ] Look\n  - Check: the page is blue\n- [x](link)\n");
    assert_eq!((summary(&prose).as_str(), &prose.stories[0].check), ("1 Open Look", &None));
}

#[test]
fn what_cannot_be_read_is_named() {
    let error = |path, text: &str| parse(path, text.as_bytes()).unwrap_err().to_string();
    for (text, expected) in [
        ("[\n{\"id\": 1}\n{\"id\": 2}]", "p.json:2:10: broken JSON: a comma is missing"),
        ("[{\"id\": 1},\n]", "p.json:1:11: broken JSON: a trailing comma"),
        ("Plan\n[]", "p.json:1:1: broken JSON: there is text before"),
        ("[{\"id\": 1}, \"b\"]", "p.json:1:13: this entry"),
        ("[{\"id\": 1, \"check\": true}]", "a `check` must be a command"),
        ("{\"name\": \"shop\"}", "no list of stories"),
        ("", "empty"),
        (&"[".repeat(100_000), "limit of 64 levels"),
        (&("[".repeat(65) + &"]".repeat(65)), "limit of 64 levels"),
        (&" ".repeat(SIZE_LIMIT + 1), "limit of 16 MiB"),
    ] {
        assert!(error("p.json", text).contains(expected), "{}", error("p.json", text));
    }
    assert!(error("p.jsonl", "{\"id\": 1}\n\n{\"id\" 2}").starts_with("p.jsonl:3:7"));
}

#[test]
fn flaws_are_reported_and_nothing_is_dropped() {
    let plan = read("p.json", "[{\"id\": 1, \"passes\": false, \"passes\": true},\n{\"id\": 1}]");
    let id = || "1".to_owned();
    assert_eq!(
        plan.flaws,
        [Flaw::FlagsDisagree { id: id(), line: 1 }, Flaw::DuplicateId { id: id(), line: 2 }]
    );
    assert_eq!((plan.stories.len(), plan.done()), (2, 0));
}

#[test]
fn order_follows_dependencies_then_priority() {
    let mut plan = read("prd.json", fixture("prd.json"));
    assert_eq!((plan.ready(), plan.cycle()), (vec![1], None));
    plan.stories[1].depends_on = vec!["us-003".into()];
    assert_eq!((plan.ready(), plan.cycle()), (vec![], Some(vec![1, 2])));
    plan.stories[1].depends_on.clear();
    plan.stories[2].depends_on = vec!["US-404".into()];
    assert_eq!(plan.ready(), [2, 1]);
    assert_eq!(plan.position("us-002"), Some(1));
    assert!(plan.find("US-3").unwrap_err().hints[0].contains("US-003"));
}

#[test]
fn live_plans_are_told_from_other_files() {
    let live = "prd.json scripts/ralph/PRD.json .agents/tasks/prd-cart.json plans/foo-prd.json prd.jsonl \
                features.json @fix_plan.md specs/order-history/IMPLEMENTATION_PLAN.md ralph-tasks.md \
                plans/prd2.json feature_list_phase2.json tasks/tasklist.json ralph/cart/tasks.json";
    let other = "archive/2026-01-01/prd.json prd.example.json tests/fixtures/prd.json prd-backup.json \
                 node_modules/a/prd.json src/data/features.json .vscode/tasks.json PROMPT_plan.md \
                 env/prd2.json src/feature_list_view.json src/tasklist.json ralph/a/b/tasks.json";
    for path in live.split(' ').chain(other.split(' ')) {
        assert_eq!(is_candidate(path), live.split(' ').any(|live| live == path), "{path}");
    }
    assert!(
        is_archived("ralph/archive/x/prd.json") && !is_archived("specs/archive-orders/prd.json")
    );
}

#[test]
fn a_check_is_its_code_and_not_the_words_after_it() {
    for (written, command) in [
        ("check: `grep -q a b`.", Some("grep -q a b")),
        ("check: `which make` | grep b", Some("`which make` | grep b")),
        ("check: `make` and `make test` both pass", Some("(make) && (make test)")),
        ("check: make\n    It must pass.", Some("make")),
        ("check: `make` (must pass in `src`)", Some("make")),
        ("check: `make`, and then `make test`", Some("(make) && (make test)")),
        ("check: `grep -q a\n    b`", Some("grep -q a b")),
        ("check: test -n \"`date`\"", Some("test -n \"`date`\"")),
        ("Check: `total` returns 3", None),
    ] {
        let plan = read("plan.md", &format!("- [ ] Pay\n  - {written}\n"));
        assert_eq!(plan.stories[0].check.as_deref(), command, "{written}");
    }
}

#[test]
fn a_mark_that_is_a_word_of_the_title_does_not_finish_a_heading() {
    let flag = |title: &&str| read("plan.md", &format!("## Task 1: {title}\n")).stories[0].flag;
    for (titles, expected) in [
        (["Move a card to DONE", "Show a ✅ beside it", "Pay - NOT DONE"].as_slice(), Flag::Open),
        (
            &[
                "Part A DONE",
                "Log in ✅",
                "Part A ✅ Done",
                "Log in - COMPLETE",
                "✅ Pay",
                "Pay ✅ (merged)",
                "Pay (1a2b3c4)",
            ],
            Flag::Done,
        ),
    ] {
        titles.iter().for_each(|title| assert_eq!(flag(title), expected, "{title}"));
    }
}

#[test]
fn a_dependency_may_be_named_as_the_plan_names_the_story() {
    for (first, name) in [("Task 2: Cart", "Task 2"), ("Add the cart", "Add the cart")] {
        let plan = read("plan.md", &format!("- [ ] Pay\n  - depends on: {name}\n- [ ] {first}\n"));
        assert_eq!(plan.ready(), [1], "{name}");
    }
}
