//! Counting the failed attempts at a story, and setting the story aside.

use crate::test_repo::{TestRepo, assert_mentions};

/// `$K` is the number of the story that the briefing names.
const NEXT: &str = r#"K=$(sed -n '/^## Next story/{n;s/US-00\(.\).*/\1/p;}' "$HOME/prompt$N")"#;
/// Fails the first story in a new way each time.
const BREAK_FIRST: &str = r#"[ $K != 1 ] || echo "BROKEN $(echo $N | tr 0-9 a-j)" >src/bad.txt"#;

fn agent(body: &str) -> String {
    format!("{NEXT}\n{body}")
}

fn restore_command(said: &str) -> String {
    let (_, command) = said.split_once("to have them again: ").unwrap();
    command.lines().next().unwrap().to_owned()
}

#[test]
fn a_story_that_keeps_failing_is_set_aside_and_its_work_can_be_restored() {
    let repo = TestRepo::new();
    let body = format!(
        r#"{BREAK_FIRST}; work $K; ralph-git story done US-00$K
        [ $N != 2 ] || {{ ralph-git note --pin 'Mind the cents'; ralph-git story add 'Ship it'; }}
        commit "feat: US-00$K""#
    );
    let output = repo.supervise(5, "--max-attempts 3", &agent(&body));
    assert_eq!((repo.starts(), &*repo.states()), (6, "blocked gated gated gated"));
    repo.assert_clean();
    repo.assert_sound();
    assert_mentions(&output.stdout, &["Set aside  US-001", "off by one", "ralph-git review"]);
    assert_mentions(
        &repo.read("../prompt3"),
        &["attempt 3 of 3", "Attempt 1 changed src/bad.txt", "BROKEN b", "story block US-001"],
    );
    let next = repo.read("../prompt4");
    assert!(!next.contains("Fix this first") && !next.contains("This is attempt"), "{next}");

    let log = repo.read("progress.txt");
    assert_mentions(&log, &["Mind the cents", "Blocked: US-001", "after 3 failed attempts"]);
    assert_eq!(log.matches("US-001").count(), 1, "{log}");

    repo.sh(&restore_command(&output.stderr));
    assert_eq!(repo.out("git status --porcelain"), "?? src/bad.txt\n?? src/story1.txt");
    repo.sh("ralph-git story reopen US-001 && ralph-git sync");
    let briefing = repo.out("ralph-git resume");
    assert!(briefing.contains("set aside once") && !briefing.contains("This is"), "{briefing}");
}

#[test]
fn undo_brings_back_the_files_of_a_story_that_the_agent_blocked() {
    let repo = TestRepo::new();
    let body = "echo BROKEN >src/bad.txt; if [ $N = 1 ]; then ralph-git story done US-001; else \
                ralph-git story block US-001 -m why && git commit -m Block -- prd.json progress.txt; fi";
    repo.supervise(6, "--max-iterations 2", body);
    assert!(!repo.has("src/bad.txt"));
    repo.sh("ralph-git undo");
    assert_eq!(repo.out("git status --porcelain"), "?? src/bad.txt");
}

#[test]
fn undoing_a_block_by_run_says_how_to_get_the_work() {
    let repo = TestRepo::new();
    let body = "echo BROKEN $N >src/bad.txt";
    repo.supervise(6, "--max-attempts 2 --max-iterations 2", body);
    let said = repo.out("ralph-git undo");
    let (_, command) = said.split_once("the story's work again: ").expect(&said);
    repo.sh(command);
    assert_eq!(repo.read("src/bad.txt"), "BROKEN 2\n");
}

#[test]
fn a_persons_uncommitted_work_is_never_cleared_away() {
    let repo = TestRepo::new();
    repo.write(".git/info/exclude", ".env\n");
    for path in ["draft.txt", "src/base.txt", "shared.txt", ".env"] {
        repo.write(path, "mine\n");
    }
    let body = agent(&format!("{BREAK_FIRST}; finish 1; echo agent >>shared.txt; rm -f draft.txt"));
    let options = "--max-attempts 2 --max-iterations 2 --on-iteration 'test -e ../starts && ! test -e ../prompt2 && echo mine >late.txt; true'";
    let said = repo.supervise(6, options, &body).stderr;
    for path in ["draft.txt", "src/base.txt", "shared.txt", ".env", "late.txt"] {
        assert_eq!(repo.read(path), "mine\n", "{path}");
    }
    assert!(!repo.has("src/bad.txt") && !repo.has("src/story1.txt"));
    repo.sh(&restore_command(&said));
    assert_eq!(repo.read("shared.txt"), "mine\nagent\nagent\n");
}

#[test]
fn the_count_and_the_agents_leftovers_carry_over_to_the_next_run() {
    let repo = TestRepo::new();
    repo.write("draft.txt", "mine\n");
    let body = agent(&format!("{BREAK_FIRST}; finish $K"));
    repo.supervise(0, "--once --max-attempts 2", &body);
    repo.write("between.txt", "mine\n");
    repo.supervise(0, "--once --max-attempts 2", &body);
    assert_eq!(repo.states(), "blocked open open");
    assert_eq!(repo.out("git status --porcelain"), "?? between.txt\n?? draft.txt");
}

#[test]
fn two_stories_set_aside_in_a_row_stall_and_the_same_failure_does_not_come_first() {
    let repo = TestRepo::new();
    let output = repo.supervise(4, "", "echo BROKEN >src/bad.txt; work $N");
    assert_eq!((repo.starts(), &*repo.states()), (10, "blocked blocked open"));
    assert_mentions(&output.stdout, &["two stories in a row were set aside, US-001 and US-002"]);
}

#[test]
fn the_reason_for_setting_a_story_aside_is_still_true_once_its_work_is_cleared_away() {
    let repo = TestRepo::new();
    repo.supervise(6, "--max-attempts 2 --max-iterations 2", "echo BROKEN $N >src/bad.txt");
    assert_mentions(&repo.read("../prompt2"), &["still in the working tree"]);
    assert!(!repo.has("src/bad.txt"));
    for stored in [repo.read("prd.json"), repo.read("progress.txt"), repo.out("git log -1")] {
        assert_mentions(&stored, &["could not commit what the agent left", "off by one"]);
        assert!(!stored.contains("working tree"), "{stored}");
    }
}

#[test]
fn a_finished_story_between_two_that_fail_is_no_stall() {
    let repo = TestRepo::new();
    let body = agent("[ $K = 2 ] || echo BROKEN >src/bad.txt; finish $K");
    repo.supervise(5, "--max-attempts 1", &body);
    assert_eq!(repo.states(), "blocked gated blocked");
}

#[test]
fn a_story_of_a_markdown_plan_is_set_aside_in_that_files_style() {
    let repo = TestRepo::uncommitted();
    repo.sh("rm prd.json");
    repo.write(
        "IMPLEMENTATION_PLAN.md",
        "# Plan\r\n\r\n- [ ] Add the café\r\n- [ ] Show a total\r\n",
    );
    let repo = repo.start("");
    let body = r#"printf 'BROKEN\n- [x] Not a story\n' >src/BROKEN.txt; ralph-git story done 1"#;
    repo.supervise(0, "--once --max-attempts 1", body);
    assert_eq!(repo.states(), "blocked open");
    assert_mentions(&repo.read("IMPLEMENTATION_PLAN.md"), &["off by one\r\n- [ ] Show a total"]);
    repo.assert_clean();
}

#[test]
fn idling_stalls_and_blocks_nothing() {
    for (body, options) in [("true", "--max-attempts 2"), ("echo BROKEN >src/bad.txt", "")] {
        let repo = TestRepo::new();
        assert_mentions(&repo.supervise(4, options, body).stdout, &["left no new work"]);
        assert_eq!(repo.states(), "open open open");
    }
}

#[test]
fn attempts_that_are_reverted_count_and_leave_no_empty_entries() {
    let repo = TestRepo::new();
    let body = format!("{BREAK_FIRST}; ralph-git story done US-001; commit_without_hooks US-001");
    repo.supervise(6, "--max-attempts 4 --max-iterations 4", &agent(&body));
    assert_eq!(repo.states(), "blocked open open");
    let log = repo.read("progress.txt");
    assert_eq!(
        log.matches("US-001 - Add the cart\n- ").count(),
        log.matches("\n## ").count(),
        "{log}"
    );
}

#[test]
fn passing_work_is_no_failure_but_a_failed_check_is() {
    let repo = TestRepo::uncommitted();
    repo.set(2, "check", "false");
    let repo = repo.start("");
    let partial = "echo BROKEN >src/bad.txt; commit US-001; rm src/bad.txt; work $N; commit US-001";
    repo.supervise(6, "--max-attempts 1 --max-iterations 2", partial);
    assert_eq!(repo.states(), "open open open");

    // The story that failed is set aside, although the briefing named another.
    let other = "work $N; ralph-git story done US-002; commit US-002; ralph-git story reopen US-002; commit US-002";
    repo.supervise(0, "--max-attempts 1 --once", other);
    assert_eq!(repo.states(), "open blocked open");
    assert_eq!(repo.read("progress.txt").matches("US-002 - ").count(), 1);
}

#[test]
fn a_done_story_whose_check_has_broken_is_set_aside_too() {
    let repo = TestRepo::uncommitted();
    repo.set(1, "check", r#"test ! -e "$HOME/broken""#);
    let repo = repo.start("");
    (1..=3).for_each(|n| drop(repo.finish(n)));
    repo.write("../broken", "");
    repo.supervise(5, "--max-attempts 2", "work 4$N");
    assert_eq!(repo.states(), "blocked gated gated");
}

#[test]
fn the_work_that_was_set_aside_outlives_a_long_journal() {
    let repo = TestRepo::new();
    let said = repo.supervise(0, "--once --max-attempts 1", "echo BROKEN >src/bad.txt").stderr;
    // Write the records of a long night, the last of which says that the chain is due a trim.
    repo.sh(r#"tip=refs/ralph/journal/main; for n in $(seq 101 200); do
        record="{\"format\":1,\"number\":$n,\"length\":$n,\"event\":\"iteration\",\"time\":0,\"head\":null,\"summary\":\"\",\"detail\":\"\",\"refusals\":0}"
        tip=$(git commit-tree -p $tip -m night -m "$record" HEAD^{tree})
        done; git update-ref refs/ralph/journal/main $tip"#);
    repo.supervise(0, "--once", "finish 2");
    assert_eq!(repo.json("journal")["records"].as_array().unwrap().len(), 102);
    repo.sh(&restore_command(&said));
    assert_eq!(repo.read("src/bad.txt"), "BROKEN\n");
}

#[test]
fn a_loop_of_ones_own_gets_the_count() {
    let repo = TestRepo::new();
    let fail = |variables: &str| {
        repo.write("src/bad.txt", "BROKEN\n");
        repo.refused(&format!("git add -A && {variables} git commit -m 'feat: US-001'"));
    };
    ["RALPH_CONTEXT=a", "RALPH_CONTEXT=a", "RALPH_CONTEXT=b"].into_iter().for_each(fail);
    for _ in 0..2 {
        assert_mentions(&repo.out("ralph-git resume"), &["attempt 3 of 5", "off by one"]);
    }
    ["GEMINI_CLI=1", "GEMINI_CLI=1"].into_iter().for_each(fail);
    assert_mentions(&repo.out("ralph-git resume --sync"), &["attempt 4 of 5"]);

    // An agent that cannot commit leaves its flag for `sync` to refuse.
    repo.flip(1);
    for _ in 0..2 {
        assert_mentions(&repo.out("ralph-git resume --sync"), &["attempt 5 of 5"]);
    }
    fail("RALPH_CONTEXT=c");
    repo.sh("rm src/bad.txt");
    repo.finish(1);
    assert!(!repo.out("ralph-git resume").contains("attempt"));
}

#[test]
fn a_persons_refused_commit_is_no_attempt() {
    let repo = TestRepo::new();
    repo.write("src/base.txt", "BROKEN\n");
    repo.flip(1);
    for git in ["git", "RALPH_MODE=attended RALPH_CONTEXT=a git"] {
        repo.refused(&format!("{git} commit -am 'feat: US-001'"));
    }
    repo.sh("git restore src");
    let briefing = repo.out("ralph-git resume");
    assert!(briefing.contains("off by one") && !briefing.contains("attempt"), "{briefing}");
    repo.sh("git restore .");
    repo.supervise(0, "--once", "finish 1");
    assert!(!repo.read("../prompt1").contains("This is attempt"));
}

#[test]
fn an_agent_that_is_refused_the_same_commit_each_time_is_not_idle() {
    let repo = TestRepo::new();
    let body =
        agent(r#"[ $K != 1 ] || echo BROKEN >src/bad.txt; finish $K; commit "US-00$K"; true"#);
    repo.supervise(5, "", &body);
    assert_eq!(repo.states(), "blocked gated gated");
}

#[test]
fn what_an_agent_left_when_it_was_cut_short_belongs_to_the_story_that_it_was_given() {
    let repo = TestRepo::new();
    let body = r#"case $N in
        1) echo begun >src/begun.txt ;;
        2) finish 2; commit US-002; echo extra >src/extra.txt ;;
        3) finish 1; commit US-001 ;;
    esac"#;
    repo.supervise(6, "--max-iterations 3", body);
    repo.sh("ralph-git revert --story US-002");
    assert!(repo.has("src/begun.txt"));
    repo.sh("ralph-git revert --story US-001");
    assert!(!repo.has("src/begun.txt") && repo.has("src/extra.txt"));
}

#[test]
fn a_persons_file_is_no_storys_work_if_the_agent_did_nothing() {
    let repo = TestRepo::new();
    repo.write("src/mine.txt", "mine\n");
    repo.supervise(6, "--max-iterations 2", "[ $N = 1 ] || { finish 1; commit US-001; }");
    repo.sh("ralph-git revert --story US-001");
    assert!(repo.has("src/mine.txt"));
}

#[test]
fn a_commit_that_the_hooks_refused_is_not_counted_again_when_run_holds_it_back() {
    let repo = TestRepo::new();
    let body = r#"case $N in
        1) echo BROKEN >src/bad.txt; finish 1; commit US-001; true ;;
        2) echo BROKEN again >src/bad.txt ;;
        3) rm src/bad.txt; flip 1; commit US-001 ;;
    esac"#;
    repo.supervise(6, "--max-iterations 3", body);
    assert_eq!(repo.trailer("Ralph-Rejected"), "2");
    assert_eq!(repo.json("review")["stories"][0]["refusals"], 2);
}

#[test]
fn an_agent_that_only_writes_notes_beside_red_work_is_idle() {
    let repo = TestRepo::new();
    let body = "echo BROKEN >src/bad.txt; ralph-git note One; ralph-git note Two";
    assert_mentions(&repo.supervise(4, "", body).stdout, &["left no new work"]);
    assert_eq!(repo.states(), "open open open");
}

#[test]
fn naming_a_story_names_its_parts() {
    let repo = TestRepo::uncommitted();
    repo.sh("rm prd.json");
    repo.write(".kiro/specs/cart/tasks.md", "- [ ] 1. Cart\n  - [ ] 1.1 Add\n- [ ] 2. Total\n");
    let repo = repo.start("");
    repo.supervise(0, "--once --story 1", "true");
    assert_mentions(&repo.read("../prompt1"), &["## Next story\n1.1"]);
}

#[test]
fn a_refusal_is_no_failure_once_run_has_committed_the_mended_work() {
    let repo = TestRepo::new();
    let body = "echo BROKEN >src/part$N.txt; commit US-001; echo fine >src/part$N.txt";
    repo.supervise(6, "--max-attempts 2 --max-iterations 3", body);
    assert_eq!(repo.states(), "open open open");
}

#[test]
fn what_a_blocked_story_leaves_behind_does_not_count_against_the_next() {
    let repo = TestRepo::new();
    let body = r#"if [ $K = 1 ]; then
        echo BROKEN >src/bad.txt; ralph-git story block US-001 -m 'It needs a key'; git commit -qm Block
    else finish $K; commit "feat: US-00$K"; fi"#;
    let output = repo.supervise(5, "", &agent(body));
    assert_eq!((repo.starts(), &*repo.states()), (3, "blocked gated gated"));
    repo.sh(&restore_command(&output.stderr));
    assert_eq!(repo.read("src/bad.txt"), "BROKEN\n");
}

#[test]
fn a_submodule_goes_back_when_the_story_that_moved_it_is_set_aside() {
    let repo = TestRepo::uncommitted();
    repo.sh("git init -q ../lib && cd ../lib && echo 1 >a && git add . && git commit -qm Lib");
    repo.sh("git -c protocol.file.allow=always submodule -q add ../lib src/lib");
    let repo = repo.start("");
    let body = r#"[ $K != 1 ] || (cd src/lib; echo BROKEN >a; git commit -qam Break)
        finish $K; commit "feat: US-00$K""#;
    let said = repo.supervise(5, "--max-attempts 1", &agent(body)).stderr;
    assert_eq!(repo.states(), "blocked gated gated");
    repo.assert_clean();
    assert_mentions(&repo.out("git -C src/lib for-each-ref"), &["refs/ralph/kept/"]);
    let (_, command) = said.split_once("to undo that: ").unwrap();
    repo.sh(command.lines().next().unwrap());
    assert_eq!(repo.read("src/lib/a"), "BROKEN\n");
}
