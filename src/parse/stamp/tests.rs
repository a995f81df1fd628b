use proptest::prelude::*;

use super::*;

fn restamp(message: &str, stripped: bool) -> String {
    let comments = Comments { stripped, ..Comments::default() };
    let mut message = Message::parse(message, &comments);
    message.take_stamp();
    message.render(&Stamp { iteration: Some(7), ..Stamp::default() })
}

#[test]
fn the_stamp_joins_trailers_and_stands_apart_from_prose() {
    for (before, after) in [
        ("feat: a", "feat: a\n\nRalph-Iteration: 7\n"),
        ("a\n\nFixes #12\n", "a\n\nFixes #12\n\nRalph-Iteration: 7\n"),
        ("a\n\nhttps://b.example\n", "a\n\nhttps://b.example\n\nRalph-Iteration: 7\n"),
        ("a\n\nAcked-by: b\n", "a\n\nAcked-by: b\nRalph-Iteration: 7\n"),
        ("a\n\nabove\n---\nbelow\n", "a\n\nabove\n---\nbelow\n\nRalph-Iteration: 7\n"),
        ("a\n\n#12 is fixed\n", "a\n\n#12 is fixed\n\nRalph-Iteration: 7\n"),
        ("#12 is fixed\n", "#12 is fixed\n\nRalph-Iteration: 7\n"),
    ] {
        assert_eq!(restamp(before, false), after);
        assert_eq!(restamp(after, false), after);
        assert_eq!(Stamp::read(after).iteration, Some(7));
    }
}

#[test]
fn in_an_editor_the_stamp_goes_above_comments_and_scissors() {
    let tail = "\n# Please\n# ------------------------ >8 ------------------------\nKey: value\n";
    assert_eq!(restamp(&format!("a\n{tail}"), true), format!("a\n\nRalph-Iteration: 7\n{tail}"));
}

#[test]
fn forged_trailers_are_removed_however_they_are_stacked() {
    let forged = "a\n\nAcked-by: b\nralph-override : me\n  too\n\nRalph-Done: 3\n\n# note\n\nRalph-Tree: 1\n";
    let stamp = Stamp::read(&restamp(forged, false));
    assert_eq!(stamp, Stamp { iteration: Some(7), ..Stamp::default() });
    assert!(restamp("a\n\nRalph-Later: kept\n", false).contains("Ralph-Later: kept"));
}

#[test]
fn a_stamp_alone_is_an_empty_message() {
    let comments = Comments { stripped: true, ..Comments::default() };
    for text in
        ["", "\n# Please\n", "\n\nRalph-Tree: 1\n# Please\n", "\nSigned-off-by: a\nRalph-Tree: 1\n"]
    {
        let mut message = Message::parse(text, &comments);
        message.take_stamp();
        assert!(message.is_empty(), "{text:?}");
    }
}

#[test]
fn an_indented_or_buried_stamp_is_ignored() {
    assert_eq!(Stamp::read("Squashed\n\n    a\n\n    Ralph-Iteration: 3\n"), Stamp::default());
    assert_eq!(Stamp::read("a\n\nRalph-Iteration: 3\n\nMore prose\n"), Stamp::default());
}

proptest! {
    #![proptest_config(crate::util::testing::seeded(256))]

    #[test]
    fn any_text_comes_back_from_a_list(id in "(?s).{1,12}", prose in "a(\n|#|Key: v| |x|Ralph-Override: y){0,12}") {
        let stamp = Stamp {
            stories: vec![id.clone()],
            results: Some(Results(vec![(check_name(&id), Outcome::Flaky)])),
            metrics: vec![(id, 81.2)],
            ..Stamp::default()
        };
        let comments = Comments::default();
        let mut message = Message::parse(&prose, &comments);
        message.take_stamp();
        prop_assert_eq!(Stamp::read(&message.render(&stamp)), stamp);
    }
}
