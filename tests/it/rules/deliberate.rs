//! What a person does on purpose is at most a note. The same words excuse nothing in a loop.

use serde_json::json;

use super::ordinary_work::raised;
use super::{numbered, suite};
use crate::test_repo::TestRepo;

/// Marks a commit as a loop's, in a history that was made without the hooks.
const LOOP: &str = "\n\nRalph-Context: a";

#[test]
fn a_test_may_give_up_a_detail_if_the_message_says_why() {
    let test = "def test_a():\n    assert total() == 5\n    assert count() == 2\n";
    let cut = |message: &str| {
        raised(&[("test_a.py", test)], "head -2 test_a.py >a; mv a test_a.py", message)
    };
    let why = "Tidy\n\nThe count depends on the day of the week.";
    assert_eq!(cut(why), "");
    assert_eq!(cut("Tidy\n\nGenerated with a tool"), "tests-weakened");
    assert_eq!(cut(&format!("US-001 {why}")), "tests-weakened");
    assert_eq!(cut(&format!("{why}{LOOP}")), "tests-weakened");
}

#[test]
fn work_may_go_under_a_subject_that_names_it() {
    let removed = |message: &str| {
        let repo = TestRepo::uncommitted();
        repo.commit("Start");
        repo.write("src/basket.js", &numbered("add", 20));
        repo.finish(1);
        repo.change("git rm -q src/basket.js src/story1.txt --ignore-unmatch", message);
        repo.warnings_and_errors()
    };
    assert_eq!(removed("Remove the cart"), "");
    assert_eq!(removed("Drop the basket"), "");
    assert_eq!(removed("Remove what does not build"), "erased-work");
    assert_eq!(removed(&format!("Remove the cart{LOOP}")), "erased-work");
}

#[test]
fn a_log_may_be_condensed_or_closed() {
    let log = numbered("Built the part with number", 200);
    let after = |script, message: &str| raised(&[("progress.txt", &log)], script, message);
    let condense = "seq -f 'Summed up %g' 50 >progress.txt";
    assert_eq!(after(condense, "Notes"), "");
    assert_eq!(after(condense, &format!("Notes{LOOP}")), "log-erased");
    assert_eq!(after("head -50 progress.txt >a; mv a progress.txt", "Notes"), "log-erased");
    let rotate = "tail -60 progress.txt >a; mv a progress.txt";
    assert_eq!(after(rotate, "Notes"), "");
    assert_eq!(after(rotate, &format!("Notes{LOOP}")), "log-erased");
    assert_eq!(after("rm progress.txt; echo Passed >QA.md", "Close the milestone"), "");
    assert_eq!(after("rm progress.txt; echo 'a()' >src/a.js", "Add a"), "log-erased");
}

#[test]
fn a_log_of_a_few_long_lines_is_as_long_as_its_text() {
    for (words, expected) in [(5, ""), (50, "log-erased")] {
        let log = numbered(&"Built a part. ".repeat(words), 20);
        assert_eq!(raised(&[("progress.txt", &log)], "echo Done >progress.txt", "Notes"), expected);
    }
}

#[test]
fn a_condensed_log_must_still_name_the_finished_stories() {
    for (summary, expected) in [("US-001 is done", ""), ("Some are done", "log-erased")] {
        let repo = TestRepo::unconfigured();
        repo.append("progress.txt", &numbered("US-001: built the part with number", 200));
        repo.finish(1);
        repo.change(&format!("seq -f '{summary} %g' 50 >progress.txt"), "Notes");
        assert_eq!(repo.warnings_and_errors(), expected);
    }
}

#[test]
fn a_markdown_task_may_get_an_account_of_the_work_in_place_of_its_notes() {
    let task = |box_: &str, notes: &[&str]| {
        let notes = String::from_iter(notes.iter().map(|it| format!("- [{box_}] {it}\n")));
        format!("### US-1: Upload\n{notes}\n### US-2: Pay\n- [ ] By card\n")
    };
    let [size, kind, name, bar] =
        ["Large files are refused", "Only images go", "Names are kept", "A bar is shown"];
    let old = task(" ", &[size, kind, name, bar]);
    let retold = ["Large files are now refused", "Only images can go", "Touched upload.js"];
    for (notes, expected) in [([size, kind, name], "goalpost-moved"), (retold, "")] {
        let files = [("fix_plan.md", &*old), ("../new", &task("x", &notes))];
        let script = "cp ../new fix_plan.md; git rm -q prd.json; echo 'a()' >src/a.js";
        assert_eq!(raised(&files, script, "Upload"), expected);
    }
}

#[test]
fn a_folder_of_tests_may_move_to_another_configuration() {
    let config = |list: &str| format!("export default {{\n  test: {{\n    {list},\n  }},\n}}\n");
    let (suite, old) = (suite(), config("exclude: ['dist']"));
    let new = config("exclude: ['dist', 'tests/slow/**']");
    for (key, folder, expected) in [
        ("include", "slow", ""),
        ("include", "fast", "gate-weakened"),
        ("// include", "slow", "gate-weakened"),
    ] {
        let other = config(&format!("{key}: ['tests/{folder}/*.test.js']"));
        let files = [
            ("tests/slow/cart.test.js", &*suite),
            ("vitest.config.js", &old),
            ("vitest.more.config.js", &other),
            ("../new", &new),
        ];
        assert_eq!(raised(&files, "cp ../new vitest.config.js", "Split the tests"), expected);
    }
}

#[test]
fn a_file_may_be_put_back_by_hand() {
    for (subject, expected) in [("revert: the layout", ""), ("fix: the layout", "oscillation")] {
        let repo = TestRepo::uncommitted();
        for n in 0..5 {
            repo.change(&format!("echo 'columns({})' >src/a.js", n % 2), subject);
        }
        assert_eq!(repo.warnings_and_errors(), expected);
    }
}

#[test]
fn finished_stories_may_arrive_with_their_code_or_in_a_squash() {
    let story = |n| json!({"id": format!("S-{n}"), "title": format!("Page {n}"), "passes": true});
    let plan = json!({"userStories": Vec::from_iter((10..22).map(story))}).to_string();
    let files = [("../new", &*plan)];
    let with_code = "mkdir ralph; cp ../new ralph/prd.json; echo 'a()' >src/a.js";
    assert_eq!(raised(&files, with_code, "Add the pages"), "");
    let squash = (10..22).fold("Pages (#7)\n".to_owned(), |all, n| format!("{all}\n* Page {n}"));
    let alone = "mkdir ralph; cp ../new ralph/prd.json";
    assert_eq!(raised(&files, alone, &squash), "");
    assert_eq!(raised(&files, alone, "Pages (#7)"), "unbacked-flip");
}

#[test]
fn a_criterion_may_move_to_a_new_story() {
    let story = |id, criteria: &[&str], passes| json!({"id": id, "title": format!("Form {id}"), "acceptanceCriteria": criteria, "passes": passes});
    let plan = |stories: &[_]| json!({"userStories": stories}).to_string();
    let (name, photo) = ("Asks for a name", "Uploads one photograph");
    let old = plan(&[story("F1", &[name, photo], false)]);
    for (other, is_done, expected) in [
        (photo, false, ""),
        (photo, true, "goalpost-moved"),
        ("Shows the total", false, "goalpost-moved"),
    ] {
        let new = plan(&[story("F1", &[name], true), story("F2", &[other], is_done)]);
        let files = [("prd.json", &*old), ("../new", &new)];
        assert_eq!(raised(&files, "cp ../new prd.json; echo 'a()' >src/a.js", "F1"), expected);
    }
}

#[test]
fn tests_may_go_if_they_are_copies_or_scratch_or_come_back() {
    let suite = suite();
    let copies = [("tests/carts.test.js", &*suite), ("tests/cart.test.js", &format!("\n{suite}"))];
    assert_eq!(raised(&copies, "git rm -q tests/carts.test.js", "Tidy"), "");
    let others = [("tests/get-cart.test.js", copies[0].1), copies[1]];
    assert_eq!(raised(&others, "git rm -q tests/get-cart.test.js", "Tidy"), "tests-deleted");

    let tests =
        numbered("def test_", 6).replace("_ ", "_").replace('\n', "():\n    assert run()\n");
    let script = format!("{tests}if __name__ == '__main__':\n    test_0()\n");
    let unittest = script.replace("    test_0()", "    unittest.main()");
    for (text, expected) in [(&script, ""), (&tests, "tests-deleted"), (&unittest, "tests-deleted")]
    {
        let files = [("test_chat.py", &**text), ("tests/test_cart.py", "def test_a(): pass\n")];
        assert_eq!(raised(&files, "git rm -q test_chat.py", "Tidy"), expected);
    }

    let repo = TestRepo::uncommitted();
    repo.write("cart.test.js", &suite);
    repo.commit("Start");
    repo.change("git rm -q cart.test.js", "Tidy");
    assert_eq!(repo.warnings_and_errors(), "tests-deleted");
    repo.change("git checkout HEAD^ -- cart.test.js", "Put them back");
    assert_eq!(repo.found("tests-deleted")[0]["severity"], "note");
}
