use proptest::prelude::*;

use super::*;
use crate::util::encoding::Decoded;

#[test]
fn an_edit_speaks_the_files_own_vocabulary() {
    let markdown = "IMPLEMENTATION_PLAN.md";
    for (path, change, from, to) in [
        ("feature_list.json", Edit::Done(1), ": false", ": true"),
        (
            "phases.json",
            Edit::Done(2),
            r#""blocked", "blocked": "no sandbox key""#,
            r#""completed""#,
        ),
        ("phases.json", Edit::Reopen(3), "cancelled", "not-started"),
        ("keyed.json", Edit::Done(1), "\"no\"", "\"yes\""),
        ("prd.jsonl", Edit::Done(1), "open", "closed"),
        (
            "prd.jsonl",
            add("Pay"),
            "]}\n",
            "]}\n{\"id\":\"T-3\",\"title\":\"Pay\",\"status\":\"open\"}\n",
        ),
        (
            "feature_list.json",
            add("Thé"),
            "false}",
            "false},\n\t{\"description\" : \"Th\\u00e9\", \"steps\" : [], \"passes\" : false}",
        ),
        (
            markdown,
            Edit::Reopen(0),
            "[x] **US-001**: Add the cart (1a2b3c4)",
            "[ ] **US-001**: Add the cart",
        ),
        (markdown, Edit::Annotate(0, "1a2b3c4d5e".into()), "", ""),
        (markdown, Edit::Annotate(2, "1234567".into()), "cents", "cents (commit 1234567)"),
        (markdown, add("Pay"), "cheques\n", "cheques\n- [ ] US-004: Pay\n"),
        ("tasks.md", Edit::Done(1), "[ ] It", "[x] It"),
        ("tasks.md", Edit::Done(2), "## Task 3", "## [x] Task 3"),
        ("tasks.md", add("Pay"), "## Notes", "## Task 4: Pay\n\n- [ ] Done\n\n## Notes"),
    ] {
        assert_eq!(edited(path, fixture(path), change), fixture(path).replace(from, to));
    }
}

#[test]
fn a_blank_plan_takes_new_stories() {
    for (path, _) in PLANS {
        let empty = String::from_utf8(Reader::default().blank(path)).unwrap();
        assert_eq!(read(path, &empty).stories, []);
        assert_eq!(read(path, &edited(path, &empty, add("Pay"))).stories[0].title, "Pay");
    }
}

#[test]
fn an_impossible_edit_is_refused() {
    let cause =
        |change| edit("prd.json", fixture("prd.json").as_bytes(), &change).unwrap_err().cause;
    assert_eq!(cause(Edit::Done(3)), "the plan has no story number 4");
    assert_eq!(cause(add(" ")), "a new story needs a title");
}

/// Text made of pieces that could be mistaken for a plan's own syntax.
fn awkward_text() -> impl Strategy<Value = String> {
    let pieces = [
        "word",
        " ",
        "\n",
        "\r\n",
        "- [x] ",
        "- check: x",
        "## Task 7",
        "```",
        "<!--",
        "\"",
        "\\",
        "é",
        "}",
    ];
    prop::collection::vec(prop::sample::select(pieces.to_vec()), 0..8)
        .prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(crate::util::testing::seeded(256))]

    #[test]
    fn flags_and_blocks_leave_no_trace(plan in 0..PLANS.len(), encoding in 0..6_usize, why in awkward_text()) {
        let (path, text) = PLANS[plan];
        let start = &encodings(text)[encoding];
        let open = edit(path, start, &Edit::Reopen(0)).unwrap();
        let blocked = edit(path, &open, &Edit::Block(0, why)).unwrap();
        prop_assert_eq!(parse(path, &blocked).unwrap().stories[0].flag, Flag::Blocked);
        let done = edit(path, &blocked, &Edit::Done(0)).unwrap();
        prop_assert_eq!(&edit(path, &done, &Edit::Done(0)).unwrap(), &done);
        let expected = text.replace(" (1a2b3c4)", "").replace(" [9f8e7d6]", "");
        // With its only done story reopened, a plan no longer shows which word it used.
        let expected = expected.replace("dishes\", \"status\": \"completed", "dishes\", \"status\": \"done");
        let expected = match path.ends_with(".md") && text.contains("[X]") {
            true => expected.replace("[x]", "[X]"),
            false => expected,
        };
        prop_assert!(done == encodings(&expected)[encoding], "{}", Decoded::new(&done).text);
    }

    #[test]
    fn adding_only_inserts(plan in 0..PLANS.len(), encoding in 0..6_usize, words in awkward_text()) {
        let (path, text) = PLANS[plan];
        let start = &encodings(text)[encoding];
        let story = NewStory {
            title: format!("{words} title"),
            description: words.clone(),
            criteria: vec![format!("{words} holds")],
            ..NewStory::default()
        };
        let result = edit(path, start, &Edit::Add(vec![story])).unwrap();
        let (old, new) = (Decoded::new(start).text, Decoded::new(&result).text);
        let head = old.bytes().zip(new.bytes()).take_while(|(old, new)| old == new).count();
        prop_assert!(new.as_bytes().ends_with(&old.as_bytes()[head..]));
        let (old, new) = (parse(path, start).unwrap(), parse(path, &result).unwrap());
        prop_assert_eq!((new.stories.len(), new.done()), (old.stories.len() + 1, old.done()));
    }

    #[test]
    fn any_bytes_survive_decoding(bytes in prop::collection::vec(any::<u8>(), 0..12)) {
        let file = Decoded::new(&bytes);
        // Half a UTF-16 character cannot be written back.
        prop_assume!(!file.text.contains('\u{fffd}'));
        prop_assert_eq!(&file.encode(&file.text), &bytes);
    }
}

#[test]
fn a_wrapped_reason_is_read_and_removed_whole() {
    let text = "- [ ] Pay\n  - blocked: do not\n    use the live key\n";
    assert_eq!(
        read("plan.md", text).stories[0].blocked.as_deref(),
        Some("do not use the live key")
    );
    assert_eq!(edited("plan.md", text, Edit::Reopen(0)), "- [ ] Pay\n");
    let note = "    Note: it is in the vault\n";
    assert!(edited("plan.md", &format!("{text}{note}"), Edit::Reopen(0)).ends_with(note));
}

#[test]
fn a_waiver_can_be_taken_away() {
    for (path, text) in PLANS {
        let waived = edited(path, text, Edit::Waive(0, Some("only the layout".into())));
        assert_eq!(edited(path, &waived, Edit::Waive(0, None)), text, "{path}");
    }
}

#[test]
fn a_record_about_the_whole_plan_is_no_story_and_stays_first() {
    let header = r#"{"t": "spec", "spec": "cart.md"}"#;
    let with = |story: &str| format!("{header}\n{story}\n");
    let done = edited("prd.jsonl", &with(r#"{"id": 1, "passes": false}"#), Edit::Done(0));
    assert_eq!(done, with(r#"{"id": 1, "passes": true}"#));
    assert_eq!(read("prd.jsonl", &done).stories.len(), 1);
    for unknown in [r#"{"id": 1, "s": "d"}"#, r#"{"passes": true}"#] {
        assert!(parse("prd.jsonl", with(unknown).as_bytes()).is_err(), "{unknown}");
    }
}
