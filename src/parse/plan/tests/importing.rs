use super::*;

#[test]
fn every_export_imports_once_and_brings_no_check() {
    for (name, export) in IMPORTS {
        let stories = import::read(export.as_bytes()).unwrap().stories;
        let read_as: Vec<_> =
            stories.iter().map(|story| (story.title.as_str(), story.flag())).collect();
        let expected = [
            ("Add the cart", Flag::Open),
            ("Show a total", Flag::Done),
            ("Take cheques", Flag::Cancelled),
        ];
        assert_eq!(read_as, expected, "{name}");
        for bytes in encodings(export) {
            assert_eq!(import::read(&bytes).unwrap().stories, stories, "{name}");
        }
        for (path, start) in [
            ("p.json", "[]"),
            ("p.jsonl", ""),
            ("p.md", ""),
            ("p.md", "## Task 1: Start\n- [ ] Go\n"),
        ] {
            let before = read(path, start);
            let new = import::missing(&before, stories.clone());
            let plan = read(path, &edited(path, start, Edit::Add(new)));
            assert_eq!(
                (plan.stories.len() - before.stories.len(), plan.done()),
                (3, 1),
                "{name} into {path}"
            );
            assert!(plan.stories.iter().all(|story| story.check.is_none()));
            assert_eq!(import::missing(&plan, stories.clone()), []);
        }
    }
}

#[test]
fn an_id_in_use_is_given_up() {
    let stories =
        import::read(b"- US-001: Send mail\n- US-004: Print\n- Add the cart\n").unwrap().stories;
    let new = import::missing(&read("prd.json", fixture("prd.json")), stories);
    assert_eq!(
        new.iter().map(|story| story.id.as_deref()).collect::<Vec<_>>(),
        [Some("US-005"), Some("US-004")]
    );
}

#[test]
fn stories_added_together_are_written_as_if_one_by_one() {
    let others = [("p.json", "[]"), ("p.jsonl", ""), ("p.md", ""), ("p.md", "9. [X] Start\n")];
    for (path, start) in PLANS.into_iter().chain(others) {
        for (name, export) in IMPORTS {
            let new = import::missing(
                &read(path, start),
                import::read(export.as_bytes()).unwrap().stories,
            );
            let one_by_one = new.iter().fold(start.to_owned(), |text, story| {
                edited(path, &text, Edit::Add(vec![story.clone()]))
            });
            assert_eq!(edited(path, start, Edit::Add(new)), one_by_one, "{name} into {path}");
        }
    }
}

#[test]
fn no_story_is_handed_the_id_that_a_later_one_brings() {
    let stories = import::read(b"- Send mail\n- US-004: Print\n- Ship\n").unwrap().stories;
    let plan = read("prd.json", &edited("prd.json", fixture("prd.json"), Edit::Add(stories)));
    let ids: Vec<_> = plan.stories[3..].iter().map(|story| &story.id).collect();
    assert_eq!(ids, ["US-005", "US-004", "US-006"]);
}

#[test]
fn a_bad_export_is_refused_with_its_place() {
    let error = |text: &str| import::read(text.as_bytes()).unwrap_err().message;
    assert_eq!(error("Export\n\nID;Title\nA-1;\n"), "import:4:1: this row has no title");
    assert_eq!(error("[{\"number\": 1}]"), "import:1:2: this issue has no title");
    assert_eq!(
        error("ID,Description\nA-1,\"a\n- b\""),
        "import:1:1: the header has no Title column"
    );
    assert_eq!(error("// issues\n{\"id\": 1}\n{\"id\": 2}"), "import:2:1: this issue has no title");
    assert_eq!(error("Hello"), "import: found no list of issues");
}

#[test]
fn beads_issues_keep_their_meaning() {
    let export = r#"{"_type":"memory","key":"tax","value":"Rates are yearly"}
{"id":"bd-1","title":"Pay","status":"open","issue_type":"epic"}
{"id":"bd-2","title":"Cards","status":"deferred","dependencies":[{"depends_on_id":"bd-1","type":"parent-child"}]}
{"id":"bd-3","title":"Refunds","status":"blocked","dependencies":[{"depends_on_id":"bd-1","type":"blocks"}]}
{"id":"bd-4","title":"House rules","status":"pinned"}
{"id":"bd-5","title":"Receipts","status":"hooked"}"#;
    let import = import::read(export.as_bytes()).unwrap();
    let read_as =
        import.stories.iter().map(|it| (&*it.title, it.blocked.is_some(), it.depends_on.join(" ")));
    let expected = [
        ("Cards", true, "".into()),
        ("Refunds", true, "bd-2".into()),
        ("Receipts", false, "".into()),
    ];
    assert_eq!(read_as.collect::<Vec<_>>(), expected);
    assert!(import.remarks[0].contains("1 epic") && import.remarks[1].contains("1 pinned issue"));
}

#[test]
fn what_gh_leaves_out_is_pointed_out() {
    let remarks = |count: usize, more: &str| {
        let issue =
            |n| format!(r#"{{"number": {n}, "title": "Issue {n}", "state": "CLOSED"{more}}}"#);
        let export = format!("[{}]", (1..=count).map(issue).collect::<Vec<_>>().join(","));
        import::read(export.as_bytes()).unwrap().remarks.join("\n")
    };
    assert_eq!(remarks(31, r#", "stateReason": "COMPLETED""#), "");
    assert!(remarks(30, r#", "stateReason": "COMPLETED""#).contains("--limit"));
    assert!(remarks(2, "").contains("stateReason"));
}

#[test]
fn a_list_keeps_every_story_and_dependency_but_not_what_is_for_later() {
    let list = "- US-001: Support C++\n- Support C#\n  - depends on: US-001\n- Test\n  the cart\n\
                - Test\n  the total\n## Out of scope\n- Vouchers\n";
    let (start, found) = ("- [x] US-001: Start\n", import::read(list.as_bytes()).unwrap());
    assert_eq!(found.remarks, ["left out 1 item, marked as optional or for later"]);
    let new = import::missing(&read("p.md", start), found.stories);
    let plan = read("p.md", &edited("p.md", start, Edit::Add(new)));
    assert_eq!(
        summary(&plan),
        "US-001 Done Start; US-002 Open Support C++; US-003 Open Support C#; US-004 Open Test; \
         US-005 Open Test"
    );
    assert_eq!(plan.stories[2].depends_on, ["US-002"]);
}
