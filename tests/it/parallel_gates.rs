//! Gates with `parallel = true`. They wait for each other's files, so no test depends on a clock.

use crate::test_repo::{TestRepo, assert_mentions};

/// Each gate is a name, a command and more keys. `meet A B` makes the file A and waits for B.
fn with_gates(gates: &[(&str, &str, &str)]) -> TestRepo {
    let repo = TestRepo::uncommitted();
    repo.write("../meet", "touch ~/$1; until [ -e ~/$2 ]; do sleep 0.02; done");
    let table = |(name, run, more): &(&str, &str, &str)| {
        let run = run.replace("meet", "sh ~/meet");
        format!("[[gate]]\nname = '{name}'\nrun = '{run}'\ntimeout = '60s'\n{more}\n")
    };
    let repo = repo.start(&gates.iter().map(table).collect::<String>());
    repo.implement(1);
    repo.sh("git add -A");
    repo
}

const PARALLEL: &str = "parallel = true";
/// An unstaged file sends the gates to the private checkout.
const PLACES: [&str; 2] = ["true", "echo draft >src/draft.txt"];

#[test]
fn neighbours_run_together_and_the_others_in_order() {
    for place in PLACES {
        let repo = with_gates(&[
            ("first", "echo first >>~/order", ""),
            ("a", "meet a b; echo together >>~/order", PARALLEL),
            ("skipped", "false", PARALLEL),
            ("b", "meet b a; echo together >>~/order", PARALLEL),
            ("last", "echo last >>~/order", ""),
        ]);
        repo.sh(&format!("{place} && RALPH_SKIP=skipped git commit -m Work"));
        assert_eq!(repo.out("xargs <~/order"), "first together together last");
        assert_mentions(&repo.trailer("Ralph-Gates"), &["a=pass", "skipped=skip", "b=pass"]);
    }
}

#[test]
fn passes_are_cached_and_a_retry_ends_nobody() {
    let repo = with_gates(&[
        (
            "a",
            "test -e ~/tried || { touch ~/tried; exit 1; }; meet a b",
            "parallel = true\nretries = 1",
        ),
        ("b", "meet b a; echo ran >>~/order", PARALLEL),
    ]);
    repo.sh("ralph-git check && git commit -m Work");
    assert_mentions(&repo.trailer("Ralph-Gates"), &["a=flaky", "b=pass"]);
    assert_eq!(repo.out("xargs <~/order"), "ran");
}

#[test]
fn the_first_failure_ends_the_rest_and_none_of_them_passes() {
    for place in PLACES {
        let slow = r#"trap "exit 0" TERM; sleep 600 & echo $! >~/child; touch ~/slow; wait"#;
        let repo = with_gates(&[
            ("slow", slow, "parallel = true\nretries = 2"),
            ("red", "meet red slow; echo wrong; false", PARALLEL),
        ]);
        for _ in 0..2 {
            let said = repo.refused(&format!("rm -f ~/slow; {place} && git commit -m Work"));
            assert_mentions(&said, &["gate `red` failed", "wrong"]);
            assert!(!said.contains("gate `slow`"), "{said}");
            repo.sh("! ps -o stat= -p $(cat ~/child) | grep -v Z");
        }
        assert_eq!(repo.gate_runs(), 0);
    }
}

#[test]
fn check_reports_every_failure_with_its_own_output() {
    let repo = with_gates(&[
        ("a", "echo a$((1)); meet a b; echo a$((2)); false", PARALLEL),
        ("b", "echo b$((1)); meet b a; echo b$((2)); false", PARALLEL),
    ]);
    let said = repo.exits(1, "ralph-git check").all();
    let said = said.split_whitespace().collect::<Vec<_>>().join(" ");
    assert_mentions(&said, &["a1 a2", "b1 b2"]);
}

#[test]
fn no_gate_passes_on_what_another_wrote() {
    // The first gate fixes the fault while the second looks, and then puts it back.
    let fixer = "rm -f ~/looked; echo fine >src/base.txt; touch ~/fixed; \
        for _ in $(seq 50); do [ -e ~/looked ] || sleep 0.1; done; rm ~/fixed; echo FAULT >src/base.txt";
    let reader = "for _ in $(seq 50); do [ -e ~/fixed ] || sleep 0.1; done; \
        ! grep FAULT src/base.txt && touch ~/looked";
    for place in PLACES {
        let repo = with_gates(&[("reader", reader, PARALLEL), ("fixer", fixer, PARALLEL)]);
        let said = repo.refused(&format!(
            "echo FAULT >src/base.txt && git add -A && {place} && git commit -m Work"
        ));
        assert_mentions(&said, &["gate `reader` failed"]);
    }
}
