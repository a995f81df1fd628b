use super::*;

#[test]
fn messages_name_stories() {
    let names = |path, text| named_in(&read(path, fixture(path)), text);
    assert_eq!(names("prd.json", "feat(us-003): after [US-001]."), [2, 0]);
    assert_eq!(names("prd.json", "US-0010, US-001a, US-002.1, BUS-003"), [0; 0]);
    assert_eq!(names("phases.json", "Features #5, #1-2 and 4"), [4, 0, 1, 3]);
    assert_eq!(names("phases.json", "feat: 002 - Show 3 - or more - totals"), [1]);
    assert_eq!(names("phases.json", "Task 2, 3 tests pass"), [1]);
    assert_eq!(names("phases.json", "test: 2 more. Fixes #3, tests 4/5"), [0; 0]);
    assert_eq!(names("keyed.json", "Speed up search on the sign-in-page"), [0; 0]);
    assert_eq!(names("keyed.json", "feat(search): finish sign-in"), [1, 0]);
}

/// Follows two Markdown lists whose items are separated by semicolons.
fn lineage(old: &str, new: &str) -> (Vec<Option<usize>>, bool) {
    let plan = |items: &str| read("plan.md", &format!("- {}", items.replace("; ", "\n- ")));
    let lineage = follow(&plan(old), &plan(new));
    (lineage.origin, lineage.new_sprint)
}

#[test]
fn stories_are_followed_through_edits() {
    let old = "[x] A-1: Add the cart; [ ] A-2: Show a running total; [ ] A-3: Apply codes";
    for (new, origin) in [
        ("[ ] A-1: Apply codes; [x] A-2: Add the cart", vec![Some(2), Some(0)]),
        (
            "[x] A-1: Add the cart; [x] A-2: Sum it up; [ ] A-3: Apply codes",
            vec![Some(0), Some(1), Some(2)],
        ),
        (
            "[ ] A-1: Send mail; [ ] A-2: Show a running total; [ ] A-3: Apply codes",
            vec![None, Some(1), Some(2)],
        ),
        ("[x] A-1: Add the cart", vec![Some(0)]),
    ] {
        assert_eq!(lineage(old, new), (origin, false), "{new}");
    }
    assert_eq!(
        lineage(old, "[ ] A-1: Sign in; [x] A-2: Reset a password"),
        (vec![None, None], true)
    );
    assert_eq!(
        lineage(
            "[ ] Validate codes; [x] Same; [ ] Same",
            "[ ] Same; [x] Code validation (in cart.rs)"
        ),
        (vec![Some(2), Some(0)], false)
    );
}

fn merged(path: &str, base: &str, ours: Edit, theirs: Edit) -> Option<String> {
    let [ours, theirs] = [ours, theirs].map(|change| edited(path, base, change));
    merge(path, base.as_bytes(), ours.as_bytes(), theirs.as_bytes())
        .map(|bytes| String::from_utf8(bytes).unwrap())
}

#[test]
fn changes_to_different_stories_merge() {
    let one_line = ("p.json", r#"[{"id":"a","passes":true},{"id":"b","passes":false}]"#);
    for (path, base) in PLANS.into_iter().chain([one_line]) {
        for (ours, theirs) in
            [(Edit::Reopen(0), Edit::Done(1)), (add("New"), Edit::Block(1, "why".into()))]
        {
            let both = edited(path, &edited(path, base, theirs.clone()), ours.clone());
            assert_eq!(merged(path, base, ours, theirs), Some(both), "{path}");
        }
    }
}

#[test]
fn both_sides_may_add_stories() {
    let named = |id: &str| {
        Edit::Add(vec![NewStory {
            id: Some(id.into()),
            title: format!("Do {id}"),
            ..NewStory::default()
        }])
    };
    for (path, base) in PLANS.into_iter().chain([("p.json", "[]"), ("p.md", "# Plan\n")]) {
        let plan = read(path, &merged(path, base, named("N-1"), named("N-2")).expect(path));
        assert_eq!(plan.stories.len(), read(path, base).stories.len() + 2);
        assert_eq!(plan.position("N-1").map(|at| at + 1), plan.position("N-2"));
    }
}

#[test]
fn true_conflicts_stay() {
    let conflict = |ours, theirs| merged("prd.json", fixture("prd.json"), ours, theirs).is_none();
    assert!(conflict(Edit::Done(1), Edit::Block(1, "why".into())));

    assert!(conflict(add("One US-004"), add("Another US-004")));
    let done = edited("prd.json", fixture("prd.json"), Edit::Done(1));
    let (base, emptied) = (fixture("prd.json").as_bytes(), Reader::default().blank("prd.json"));
    assert_eq!(merge("prd.json", base, done.as_bytes(), &emptied), None);
}

#[test]
fn a_new_story_takes_nothing_from_the_lines_that_the_other_side_added() {
    let base = "- [ ] Cart\n  - [ ] Sum\n";
    for added in ["## Future work\n- [ ] Vouchers\n", "  - check: `make`\n"] {
        let sides = [format!("{base}- [ ] Pay\n"), format!("{base}{added}")];
        for [ours, theirs] in [[&sides[0], &sides[1]], [&sides[1], &sides[0]]] {
            let merged = merge("plan.md", base.as_bytes(), ours.as_bytes(), theirs.as_bytes());
            let plan = parse("plan.md", &merged.expect(added)).unwrap();
            let pay = &plan.stories[plan.position("Pay").unwrap()];
            assert_eq!((pay.optional, &pay.check), (false, &None), "{added}");
        }
    }
}

#[test]
fn a_later_id_is_worked_on_only_in_a_list_as_a_label_or_in_brackets() {
    let plan = read("prd.json", fixture("prd.json"));
    for (text, expected) in [
        ("US-001, US-002 and US-003", &[0, 1, 2][..]),
        ("US-001: cart; US-002: total", &[0, 1]),
        ("Add the cart (US-001) and totals (US-002)", &[0, 1]),
        ("Build US-001 cart and story US-002 totals", &[0, 1]),
        ("US-001 through US-003", &[0, 1, 2]),
        ("US-001: cart (depends on US-002, US-003)", &[0]),
        ("US-001: cart. Next up is US-002", &[0]),
        ("Add tests for US-001", &[0]),
    ] {
        assert_eq!(crate::parse::plan::worked_on_in(&plan, text, &[]), expected, "{text}");
    }
}
