//! The entry points for `cargo fuzz`. Each feeds bytes to some of the project's parsers and asserts
//! what must be true for any input.
//!
//! A test runs every fixture through the same functions. Put inputs that the fuzzer finds in
//! `fixtures/fuzz`.

use jiff::ZonedDateTime;

use crate::ops::hook;
use crate::parse::plan::{Edit, NewStory, Story};
use crate::parse::progress::Entry;
use crate::parse::stamp::{Comments, Message, Stamp};
use crate::parse::{plan, progress};
use crate::{git, supervise};

/// Plans in every format, their edits and merges, and imports.
pub fn plans(bytes: &[u8]) {
    let paths = "prd.json prd.jsonl fix_plan.md specs/1/tasks.md .kiro/specs/a/tasks.md \
        openspec/changes/a/tasks.md .taskmaster/tasks/tasks.json sprint-status.yaml tasks.yaml \
        docs/plans/1.md docs/superpowers/plans/1.md .planning/ROADMAP.md backlog/tasks/task-1.md";
    for path in paths.split_whitespace() {
        let Ok(old) = plan::parse(path, bytes) else { continue };
        plan::named_in(&old, &String::from_utf8_lossy(bytes));
        assert!(
            old.cycle().is_none_or(|cycle| !cycle.is_empty())
                && old.ready().len() <= old.stories.len()
        );
        let last = old.stories.len().saturating_sub(1);
        let added = NewStory { title: "Send a receipt".into(), ..NewStory::default() };
        let edits = [
            Edit::Done(last),
            Edit::Reopen(0),
            Edit::Block(last, "why".into()),
            Edit::Annotate(0, "1a2b3c4".into()),
            Edit::Add(vec![added; 2]),
        ];
        let edited: Vec<_> =
            edits.iter().filter_map(|edit| old.reader.edit(path, bytes, edit).ok()).collect();
        let mut versions = plan::Versions::default();
        let cut = [&bytes[..bytes.len() / 2], bytes.get(bytes.len() / 2 + 1..).unwrap_or_default()]
            .concat();
        for version in [bytes, &cut].into_iter().chain(edited.iter().map(Vec::as_slice)) {
            assert_eq!(versions.parse(path, version), plan::parse(path, version).map(Into::into));
        }
        for pair in edited.windows(2) {
            let merged = plan::merge(path, bytes, &pair[0], &pair[1]);
            let merged =
                merged.map(|merged| plan::parse(path, &merged).expect("a merged plan parses"));
            assert!(
                merged.is_none_or(|new| plan::follow(&old, &new).origin.len() == new.stories.len())
            );
        }
    }
    let imported = plan::import::read(bytes).map(|import| import.stories).unwrap_or_default();
    assert!(imported.iter().all(|story| story.check.is_none()));
}

/// Progress logs.
pub fn logs(bytes: &[u8]) {
    let story = Story {
        id: "US-001".into(),
        has_id: true,
        title: "Add the cart".into(),
        ..Story::default()
    };
    progress::has_entry(&String::from_utf8_lossy(bytes), &story);
    let logged = progress::append(bytes, &Entry::done(&story, ZonedDateTime::now()));
    assert!(progress::has_entry(&progress::added_text(bytes, &logged), &story));
    let with_lesson = progress::add_lesson(bytes, "Money is integer cents");
    progress::lessons(&progress::for_next_sprint(&with_lesson));
    progress::merge(bytes, &logged, &with_lesson);
}

/// Commit messages. Any restamped message must read back with the new stamp and no other.
pub fn messages(bytes: &[u8]) {
    let (text, comments) = (git::decode(bytes), Comments::default());
    let mut message = Message::parse(&text, &comments);
    message.take_stamp();
    let stamp = Stamp { iteration: Some(7), ..Stamp::default() };
    if !message.is_empty() {
        assert_eq!(Stamp::read(&message.render(&stamp)), stamp);
    }
}

/// git's command line, with one argument per line.
pub fn command_lines(bytes: &[u8]) {
    let line = String::from_utf8_lossy(bytes);
    assert!(
        !hook::command_line::amends(["commit"].into_iter().chain(line.split('\n')))
            || line.contains("--am")
    );
}

/// The output of each agent, split into chunks at arbitrary places.
pub fn agent_output(bytes: &[u8]) {
    for preset in supervise::agents::PRESETS.into_iter().map(Some).chain([None]) {
        let mut transcript = supervise::transcript::Transcript::new(preset);
        let shown: String = bytes.chunks(37).map(|chunk| transcript.feed(chunk)).collect();
        assert!(!(shown + &transcript.close()).contains('\x1b'));
    }
}

#[cfg(test)]
#[test]
fn every_parser_survives_every_fixture() {
    let fixtures = walkdir::WalkDir::new(concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures"));
    let files = fixtures.into_iter().map(Result::unwrap).filter(|entry| entry.path().is_file());
    for bytes in files.map(|file| std::fs::read(file.path()).unwrap()) {
        [plans, logs, messages, command_lines, agent_output]
            .iter()
            .for_each(|parser| parser(&bytes));
    }
}
