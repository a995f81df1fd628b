use jiff::ZonedDateTime;

use super::*;
use crate::parse::plan::Story;

const LOG: &str = include_str!("../../../fixtures/logs/progress.txt");

fn noon() -> ZonedDateTime {
    "2026-03-04T12:00Z[UTC]".parse().unwrap()
}

fn story(id: &str, title: &str) -> Story {
    let has_id = !id.is_empty();
    Story {
        id: if has_id { id } else { "1" }.into(),
        has_id,
        title: title.into(),
        ..Story::default()
    }
}

fn appended(log: &str, entry: &Entry) -> String {
    String::from_utf8(append(log.as_bytes(), entry)).unwrap()
}

fn with_lesson(log: &str, lesson: &str) -> String {
    String::from_utf8(add_lesson(log.as_bytes(), lesson)).unwrap()
}

#[test]
fn the_log_beside_the_plan_is_picked() {
    let paths = [
        "claude-progress.txt",
        "ralph/progress.md",
        "docs/progress-bar.md",
        "archive/progress.txt",
    ];
    let logs = || paths.into_iter().filter(|path| is_candidate(path));
    assert_eq!(logs().count(), 2);
    assert_eq!(pick(Some("ralph/prd.json"), logs()), Some("ralph/progress.md"));
    assert_eq!(pick(Some("plans/prd.json"), logs()), Some("claude-progress.txt"));
    for (plan, log) in [
        ("tasks/prd.json", "scripts/ralph/progress.txt"),
        ("docs/plans/2026-01-02-cart.md", ".ralphex/progress/progress-2026-01-02-cart.txt"),
    ] {
        assert_eq!(pick(Some(plan), [log].into_iter()), Some(log));
        assert_eq!(pick(Some("web/prd.json"), [log].into_iter()), None);
    }
}

#[test]
fn an_entry_takes_the_logs_style() {
    let entry = Entry::done(&story("US-003", "Pay"), noon());
    for (log, added) in [
        (LOG, "\n## 2026-03-04 - US-003 - Pay\n---\n"),
        ("", "## 2026-03-04 12:00 - US-003 - Pay\n"),
        ("### [2026-03-01 09:00] Start\r\nx", "\r\n\r\n### [2026-03-04 12:00] - US-003 - Pay\r\n"),
        ("=== 2026-03-01 ===\n", "\n=== 2026-03-04 - US-003 - Pay ===\n"),
    ] {
        assert_eq!(appended(log, &entry), format!("{log}{added}"));
    }
}

#[test]
fn only_a_completion_counts_as_an_entry() {
    let recorded =
        ["US-001", "US-002", "US-003", "US-004"].map(|id| has_entry(LOG, &story(id, "")));
    assert_eq!(recorded, [true, true, false, false]);
    let pay = story("US-003", "Pay");
    for text in ["US-003: paid", "- Completed US-003.", "## Paying (US-003)", "Story: US-003"] {
        assert!(has_entry(text, &pay), "{text}");
    }
    for text in
        ["## Next steps\n- US-003: Pay", "## US-003 (blocked)", "## US-002 - Prepare US-003"]
    {
        assert!(!has_entry(text, &pay), "{text}");
    }
    let long = "long ".repeat(99);
    for story in
        [pay, story("7", "Next: not\nblocked"), story("", "Show the next page"), story("", &long)]
    {
        let added = |entry| added_text(LOG.as_bytes(), appended(LOG, &entry).as_bytes());
        let forged = format!("x\n## 2026-03-04 - {}", Entry::done(&story, noon()).heading);
        assert!(has_entry(&added(Entry::done(&story, noon())), &story));
        for entry in [
            Entry::blocked(&story, noon()),
            Entry::reopened(&story, noon()),
            Entry::note(&forged, noon()),
        ] {
            assert!(!has_entry(&added(entry), &story));
        }
    }
}

#[test]
fn lessons_are_pinned_and_carry_over() {
    let log = with_lesson(LOG, "Never\nround twice");
    assert_eq!(added_text(LOG.as_bytes(), log.as_bytes()), "- Never round twice\n");
    assert_eq!(with_lesson(&log, "Never round twice"), log);
    let all = ["Prices are in cents", "Run the migrations before the tests", "Never round twice"];
    assert_eq!(lessons(log.as_bytes()), all);
    let next = for_next_sprint(log.as_bytes());
    assert_eq!(lessons(&next), all);
    assert!(
        next.starts_with(b"# Shop log\n\n## Codebase")
            && !String::from_utf8_lossy(&next).contains("## 2026")
    );
    let plain = with_lesson("# Log\nDid a thing\n", "Mind it");
    assert_eq!(plain, "# Log\n\n## Signs\n- Mind it\n\nDid a thing\n");
    assert_eq!(lessons(plain.as_bytes()), ["Mind it"]);
}

#[test]
fn both_sides_entries_survive_a_merge_whole() {
    let note = |text| Entry::note(&format!("{text}\nTests pass"), noon());
    let pay = Entry::done(&story("US-003", "Pay"), noon());
    for theirs in [pay, note("theirs")] {
        let ours = appended(&with_lesson(LOG, "Ours"), &note("ours"));
        let merged = merge(
            LOG.as_bytes(),
            ours.as_bytes(),
            appended(&with_lesson(LOG, "Theirs"), &theirs).as_bytes(),
        );
        assert_eq!(
            String::from_utf8(merged.unwrap()).unwrap(),
            appended(&with_lesson(&ours, "Theirs"), &theirs)
        );
    }
    assert_eq!(merge(b"a\n", b"b\n", b"c\n"), None);
}

#[test]
fn many_entries_at_once_are_written_as_they_would_be_one_by_one() {
    let entries = [
        Entry::done(&story("US-1", "Cart"), noon()),
        Entry::note("slow tests", noon()),
        Entry::done(&story("US-2", "Total"), noon()),
        Entry::done(&story("US-3", "Codes"), noon()),
    ];
    for log in
        ["", "# Log\r\n", "---\n\n### 2026-01-01 - a\n- b\n", "## [2026-01-01] - a\n- b\n---\n"]
    {
        let one_by_one = entries.iter().fold(log.as_bytes().to_vec(), |log, it| append(&log, it));
        assert_eq!(
            String::from_utf8(append_all(log.as_bytes(), &entries)),
            String::from_utf8(one_by_one)
        );
    }
}
