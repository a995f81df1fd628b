use super::*;

const KIRO: &str = ".kiro/specs/cart/tasks.md";
const OPENSPEC: &str = "openspec/changes/add-cart/tasks.md";
const SPEC_KIT: &str = "specs/001-cart/tasks.md";
const TASKMASTER: &str = ".taskmaster/tasks/tasks.json";
const BMAD: &str = "_bmad-output/implementation-artifacts/sprint-status.yaml";
const GSD: &str = ".planning/ROADMAP.md";
const TASK: &str = "backlog/tasks/task-2 - Show-a-total.md";

/// For each fixture: its place, its stories, and what changes when "Show a total" is marked done.
#[rustfmt::skip]
const EXPECTED: [(&str, &str, (&str, &str)); 10] = [
    (SPEC_KIT, "T001 Done Add the café cart; T002 Open [P] [US1] Show a total; T100 Open take a card",
        ("[ ] T002", "[X] T002")),
    (KIRO, "1 Done Add the café cart; 1.1 Open Write property tests; 2 Open Take a card; 2.1 Open Show a total",
        ("[-]", "[x]")),
    (OPENSPEC, "1.1 Done Add the café cart; 1.2 Open Show a total; 2.1 Open take a card", ("[-]", "[x]")),
    (TASKMASTER, "1 Done Add the café cart; 2 Open Take a card; 2.1 Open Show a total",
        ("[], \"status\": \"pending", "[], \"status\": \"done")),
    (BMAD, "1-1-add-the-café-cart Done add the café cart; 1-2-show-a-total Open show a total; \
        2-1-take-a-card Open take a card", ("\"ready-for-dev\"", "\"done\"")),
    ("tasks.yaml", "1 Done Add the café cart; 2 Open Show a total; 3 Open Take a card", ("false #", "true #")),
    ("docs/plans/2026-01-02-backup.md", "1 Done Add the café cart; 2a Open Show a total; 3 Open Take a card",
        ("[ ] Add the tax", "[x] Add the tax")),
    ("docs/superpowers/plans/2026-01-02-cart.md", "1 Done Add the café cart; 2 Open Show a total; 3 Open Take a card",
        ("[ ] **Step 1:** Sum", "[x] **Step 1:** Sum")),
    (GSD, "2 Open Take a card; 01-01 Done Add the café cart; 01-02 Open Show a total", ("[ ] 01-02", "[x] 01-02")),
    (TASK, "TASK-2 Open Show a total", ("To Do", "Done")),
];

fn samples() -> impl Iterator<Item = (&'static str, &'static str)> {
    EXPECTED.iter().zip(DIALECTS).map(|(expected, text)| (expected.0, text.1))
}

fn ready(plan: &Plan) -> String {
    plan.ready().iter().map(|&index| &*plan.stories[index].id).collect::<Vec<_>>().join(" ")
}

fn with_settings(settings: &str) -> Reader {
    Reader { dialect: None, settings: settings.into() }
}

#[test]
fn each_tools_plan_is_read_and_ticked_however_it_is_saved() {
    for ((path, text), (_, stories, (from, to))) in samples().zip(EXPECTED) {
        let plan = read(path, text);
        assert_eq!((&*summary(&plan), &plan.unread), (stories, &Vec::new()));
        assert!(is_candidate(path) && plan.dialect.is_tool(), "{path}");
        let next = plan.ready()[0];
        assert!(plan.stories[next].title.ends_with("how a total"), "{path}");
        for (saved, done) in encodings(text).iter().zip(encodings(&text.replace(from, to))) {
            assert_eq!(parse(path, saved).as_ref(), Ok(&plan));
            assert_eq!(edit(path, saved, &Edit::Done(next)), Ok(done), "{path}");
        }
    }
}

#[test]
fn every_story_takes_every_edit() {
    let why = "needs a \"key\": see #4, [ ] or - [x]";
    for (path, text) in samples() {
        for text in [text, &text.replace('\n', "\r\n"), text.trim_end()] {
            for index in 0..read(path, text).stories.len() {
                let blocked = edited(path, text, Edit::Block(index, why.into()));
                let waived = edited(path, &blocked, Edit::Waive(index, Some(why.into())));
                let Plan { stories, dialect, .. } = read(path, &waived);
                let reason = dialect.has_room_for_reasons().then(|| why.to_owned());
                let Story { flag, blocked, unproven, .. } = &stories[index];
                assert_eq!((*flag, blocked, unproven), (Flag::Blocked, &reason, &reason), "{path}");
                let done = edited(path, &waived, Edit::Done(index));
                let open = edited(path, &done, Edit::Reopen(index));
                assert_eq!(read(path, &open).stories[index].flag, Flag::Open);
                assert_eq!(open.contains('\r'), !open.replace("\r\n", "").contains('\n'), "{path}");
            }
        }
    }
}

#[test]
fn a_new_story_is_written_as_its_tool_would() {
    let expected = [
        "- [ ] T101 Pay\n",
        "1.1_\n- [ ] 3. Pay\n",
        "+ [ ] 2.2 Pay\n",
        "\"id\": 3,\n        \"title\": \"Pay\",\n        \"description\": \"\",",
        "card: backlog\n  2-2-pay: backlog\n",
        "Any card.\n  - title: Pay\n    completed: false\n",
        "### Task 4: Pay\n\n- [ ] Done\n\n## Afterwards",
        "### Task 4: Pay\n",
        "total\n- [ ] 01-03: Pay\n",
    ];
    for ((path, text), expected) in samples().zip(expected) {
        let added = edited(path, text, add("Pay"));
        assert!(added.contains(expected), "{added}");
        for (_, export) in &IMPORTS[..3] {
            let mut import = import::read(export.replace("Show a", "Print a").as_bytes()).unwrap();
            import.fit(&read(path, text));
            let after = read(path, &edited(path, text, Edit::Add(import.stories.clone())));
            assert_eq!(import::missing(&after, import.stories), [], "{path}");
        }
    }
}

#[test]
fn two_branches_merge_in_every_dialect() {
    for (path, text) in samples().filter(|sample| sample.0 != TASK) {
        let (first, second) = (Edit::Block(1, "no key".into()), Edit::Done(2));
        let (ours, theirs) = (edited(path, text, first), edited(path, text, second.clone()));
        let merged = merge(path, text.as_bytes(), ours.as_bytes(), theirs.as_bytes());
        assert_eq!(merged, Some(edited(path, &ours, second).into()), "{path}");
    }
}

#[test]
fn each_tool_decides_what_is_ready() {
    let phases = "## Phase 1: Setup\n- [x] T001 a\n## Phase 2: User Story 1\n- [ ] T002 b\n\
                  ## Phase 3: User Story 2\n- [ ] T003 c\n## Phase 4: Polish\n- [ ] T004 d\n";
    let waves = "- [ ] 1. a\n- [ ] 1.1 b\n- [~] 1.2 c\n- [ ]\\* 1.3 d\n- [ ] **2.** e\n\
                 ## Task Dependency Graph\n```json\n\
                 {\"waves\": [{\"tasks\": [\"1.2\", \"1.3\"]}, {\"tasks\": [\"1.1\"]}]}\n```\n";
    let tasks = r#"{"tasks": [
        {"id": 1, "status": "cancelled"}, {"id": 2, "status": "review"}, {"id": "3", "status": "deferred"},
        {"id": 4, "status": "pending", "priority": "low"}, {"id": 5, "status": "pending", "dependencies": [1]},
        {"id": 6, "status": "pending"}, {"id": 7, "status": "pending", "priority": "high"},
        {"id": 8, "status": "in-progress", "priority": "low", "subtasks": [
            {"id": 1, "status": "pending", "dependencies": [2]}, {"id": 2, "status": "pending"}]},
        {"id": 9, "status": "pending", "dependencies": [2], "subtasks": [{"id": 1, "status": "pending"}]}]}"#;
    let sprint = "development_status:\n  1-1-a: review\n  1-2-b: backlog\n  1-3-c: drafted\n  \
                  1-4-d: awaiting-operator\n  1-5-e: in-progress\n  epic-2: backlog\n";
    let roadmap = "### Phase 1: A\n- [ ] 01-01: a\n### Phase 2: B\n- [ ] 02-01: b\n\
                   ### Phase 2.1: C\n**Depends on**: Phases 1–2\n- [ ] 02.1-01: c\n### Phase 3: D\n";
    let loose = "- [ ] Try it by hand\n\n### Task 1: Add a cart\n- [ ] Write it\n";
    for (path, text, expected) in [
        (SPEC_KIT, phases, "T002 T003"),
        (KIRO, waves, "1.2 2"),
        (TASKMASTER, tasks, "8.2 7 6 5 4"),
        (BMAD, sprint, "1-5-e 1-3-c 1-2-b epic-2"),
        (GSD, roadmap, "01-01 02-01 3"),
        (
            OPENSPEC,
            "```\n- [!] 1.1 a\n```\n1) [] 1.2 b\n- [ X ] 1.3 c\n- [✓] 1.4 d\n",
            "1.1 1.2 1.4",
        ),
        ("fix_plan.md", loose, "1 item-1"),
        ("fix_plan.md", "### Task 1: A\n\n    ## Not a heading\n\n### Task 2: B\n", "1 2"),
        ("prd.json", r#"[{"id": "A", "blocked": "None."}, {"id": "B", "blocked": "no key"}]"#, "A"),
        ("fix_plan.md", "- [ ] a\n  - blocked: n/a\n- [ ] b\n  - blocked: no key\n", "1"),
    ] {
        assert_eq!(ready(&read(path, text)), expected, "{path}");
    }
}

#[test]
fn a_tools_settings_choose_the_list_and_the_words() {
    let tag = |name: &str| {
        with_settings(&format!("{{\"currentTag\": \"{name}\"}}"))
            .parse(TASKMASTER, DIALECTS[3].1.as_bytes())
    };
    assert_eq!(summary(&tag("gifts").unwrap()), "1 Open Sell gift cards");
    assert_eq!((tag("master").unwrap().total(), tag("master").unwrap().stories.len()), (2, 3));
    assert!(tag("toys").unwrap_err().cause.contains("`toys`"));

    let reader = with_settings("statuses: [Offen, Merged, Shipped, Blocked]");
    let task = "---\nid: task-2\nassignee: @me\nstatus: Merged\n---\n".as_bytes();
    assert_eq!(reader.parse(TASK, task).unwrap().done(), 0);
    for (change, status) in
        [(Edit::Done(0), "Shipped"), (Edit::Block(0, "no key".into()), "Blocked")]
    {
        let text = String::from_utf8(reader.edit(TASK, task, &change).unwrap()).unwrap();
        assert!(text.contains(&format!("@me\nstatus: {status}\n")), "{text}");
    }
}

#[test]
fn a_reason_is_found_wherever_backlog_moves_it() {
    let moved = DIALECTS[9].1.replace("## Acceptance", "- unproven: only layout\n\n## Acceptance");
    let story = &read(TASK, &(moved + "\n- check: `npm test`\n")).stories[0];
    assert_eq!(story.description, "- check: this is prose");
    assert_eq!(
        [&story.unproven, &story.check].map(Option::as_deref),
        [Some("only layout"), Some("npm test")]
    );
}

#[test]
fn yaml_of_any_layout_is_edited_in_place() {
    for (text, change, expected) in [
        (
            "tasks:\n- title: é\n  completed:\n",
            Edit::Done(0),
            "tasks:\n- title: é\n  completed: true\n",
        ),
        ("tasks: [{title: a}]", Edit::Done(0), "tasks: [{completed: true, title: a}]"),
        (
            "tasks: [{title: a}]",
            add("b: c"),
            "tasks: [{title: a}, {title: \"b: c\", completed: false}]",
        ),
        ("tasks: [] # none\n", add("b"), "tasks: # none\n  - title: b\n    completed: false\n"),
        (
            "tasks:\n-\n    title: >\n      a\n",
            Edit::Done(0),
            "tasks:\n-\n    title: >\n      a\n    completed: true\n",
        ),
        (
            "tasks:\n  - blocked: x y\n    title: a\n",
            Edit::Reopen(0),
            "tasks:\n  - blocked: false\n    title: a\n",
        ),
    ] {
        assert_eq!(edited("tasks.yaml", text, change), expected);
    }
    for (text, expected) in [
        ("tasks:\n  - title: a\n   completed: true\n", "tasks.yaml:3:"),
        ("tasks:\n  - title: a\n  - name: b\n", "tasks.yaml:3:5: this task has no `title`"),
        (
            "tasks:\n  - title: a\n    completed: true\n    completed: false\n",
            "tasks.yaml:4:5: `completed` is given twice",
        ),
        (
            "tasks:\n  - title: a\n---\ntasks:\n  - title: b\n",
            "tasks.yaml:4:1: a second YAML document",
        ),
        ("tasks:\n  build: {{ make }}\n", "tasks.yaml: the YAML has no list of stories"),
    ] {
        let error = parse("tasks.yaml", text.as_bytes()).unwrap_err().to_string();
        assert!(error.starts_with(expected), "{error}");
    }
}

#[test]
fn a_line_that_looks_like_an_open_task_is_never_passed_over() {
    let open = [
        "- **[ ] Pay**",
        "> - [ ] Pay",
        "\u{200b}- [ ] Pay",
        "\u{feff}- [ ] Pay",
        "- [\u{200b}] Pay",
        "- [o] Pay",
        "- [WIP] Pay",
        "– [ ] Pay",
        "- \\[ \\] Pay",
        "- ☐ Pay",
        "| 2 | Pay | [ ] |",
        "- [ ](pay.md) Pay",
        "- T002 [ ] Pay",
        "- ［ ］ Pay",
        "<li>[ ] Pay</li>",
        "  > 1. _[ ] Pay_",
        "- - [ ] Pay",
        "- [ ]: Pay",
        "\x1b[32m- [ ] Pay\x1b[0m",
        "\x1b[1m### Task 2: Pay\x1b[0m",
    ];
    let other = [
        "```\n> - [ ] Pay\n```",
        "> - [x] Pay",
        "- `[ ]` means open",
        "- [1] A footnote",
        "- [a](b.md)",
        "- ~~[ ] Pay~~",
        "Tick each [ ] when done",
        "## Future work\n> - [ ] Pay",
        "- [P] is parallel",
        "| a | string[] |",
        "- [] ",
    ];
    for line in open.into_iter().chain(other) {
        let plan = read("fix_plan.md", &format!("- [x] Cart\n\n{line}\n"));
        let unread: Vec<_> = plan.unread.iter().map(|it| it.number).collect();
        assert_eq!(unread, if open.contains(&line) { vec![3] } else { vec![] }, "{line}");
    }
    let story = NewStory {
        title: "Pay".into(),
        description: "- [ ] by card".into(),
        ..NewStory::default()
    };
    assert_eq!(read("p.md", &edited("p.md", "", Edit::Add(vec![story]))).unread, []);
}

#[test]
fn a_tools_other_documents_are_not_its_plan() {
    for path in [
        ".taskmaster/docs/prd.md",
        "openspec/changes/archive/2026-01-02-cart/tasks.md",
        "backlog/drafts/task-1 - A.md",
        "docs/plans/completed/2026-01-02-cart.md",
        "backlog/tasks/README.md",
        "examples/specs/001-a/tasks.md",
        "roles/web/tasks.yml",
        "_bmad-output/planning-artifacts/prd.md",
    ] {
        assert!(!is_candidate(path), "{path}");
    }
    let design = "docs/plans/2026-01-02-design.md";
    assert!(!is_plan(design, &read(design, "## Questions\n- [ ] Which cards?\n")));
    assert_eq!(home("web/backlog/completed/task-1 - Archive-old-orders.md"), "web/backlog/tasks");
}

#[test]
fn open_work_in_an_odd_place_keeps_a_plan_unfinished() {
    for (path, text) in [
        (BMAD, "development_status:\n  1-1-a: done\n  1-2-show-a-retrospective: backlog\n"),
        (BMAD, "development_status:\n  1-1-a: done\n1-2-b: backlog\n"),
        (".planning/ROADMAP.md", "### Phase 2: Cart\n- [x] 02-01: Add\n- [ ] TBD\n"),
    ] {
        assert!(read(path, text).has_open_work(), "{text}");
    }
}

#[test]
fn a_dash_cancels_a_spec_kit_task_only_if_its_line_says_so() {
    let text = "- [-] T001 Add the cart\n- [-] T002 Pay by cheque (**SKIPPED**)\n";
    let stories = parse(SPEC_KIT, text.as_bytes()).unwrap().stories;
    assert_eq!([stories[0].flag, stories[1].flag], [Flag::Open, Flag::Cancelled]);
}
