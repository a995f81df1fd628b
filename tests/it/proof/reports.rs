//! Gates that are held to their report, and refusals that lead with the failure.

use super::*;
use crate::test_repo::assert_mentions;

const COMMIT: &str = "git add -A && RALPH_CONTEXT=a git commit -qm wip";

fn shop_with_gate(run: &str) -> TestRepo {
    let repo = uncommitted_shop("off");
    let gate =
        format!("[[gate]]\nname = 'test'\nrun = '{run}'\ntests = {{ junit = 'report.xml' }}\n");
    repo.write("ralph-git.toml", &gate);
    repo.open()
}

#[test]
fn a_failed_test_fails_the_gate_whatever_the_exit_code() {
    let repo = shop_with_gate(r#"python3 -BS "$HOME/run_tests.py"; seq 5000"#);
    repo.write("shop/price.py", &PRICE.replace(".2f", ".1f"));
    let said = repo.refused(COMMIT);
    let start = "ralph-git: commit refused: gate `test` exited with code 0, but 1 test failed\n\n  \
                 FAILED tests/test_price.py::test_price\n    AssertionError: $2.5\n";
    assert!(said.starts_with(start), "{said}");
    assert_mentions(
        &repo.out("ralph-git resume"),
        &["FAILED tests/test_price.py::test_price", "$2.5"],
    );
}

#[test]
fn a_missing_or_stale_report_fails_the_gate() {
    let repo = shop_with_gate("true");
    repo.write_all(&[CART]);
    assert_mentions(&repo.refused(COMMIT), &["wrote no test report"]);
    repo.write("report.xml", "<testsuite><testcase name='a'/></testsuite>");
    assert_mentions(&repo.refused(COMMIT), &["from an earlier run"]);
}

#[test]
fn running_no_test_fails_only_where_the_parent_ran_some() {
    let repo = shop("off");
    repo.append("tests/test_price.py", "test_price.skip = True\n");
    for _ in 0..2 {
        assert_mentions(&repo.refused(COMMIT), &["ran no test"]);
    }
    repo.commit_with("RALPH_SKIP=test git", "Skip the only test");
    repo.sh("ralph-git sync --accept 'the test is wrong' || RALPH_OVERRIDE=why git commit -q --allow-empty -m ok");
    repo.write_all(&[CART]);
    repo.sh(COMMIT);
}

#[test]
fn anyone_may_add_tests_to_a_gate_and_only_a_person_may_take_it_away() {
    let repo = uncommitted_shop("require");
    let config = repo.read("ralph-git.toml");
    let without = &config[..config.find("tests =").unwrap()];
    repo.write("ralph-git.toml", without);
    let repo = repo.open();
    repo.write("ralph-git.toml", &config);
    assert_mentions(&repo.refuse_story(1, &[CART, IDLE_TEST]), &["(weak)"]);
    assert_eq!(repo.prove(1, &[CART_TEST]), "proven");
    for weaker in [without, &config.replace("require", "record")] {
        repo.write("ralph-git.toml", weaker);
        assert_mentions(&repo.refused(COMMIT), &["protected-path"]);
    }
}

#[test]
fn a_refusal_names_a_test_that_is_not_staged() {
    let repo = shop("require");
    let commit = repo.prepare(IN_LOOP, 1, &[CART, CART_TEST]).replace("-A", "shop prd.json");
    assert_mentions(&repo.refused(&commit), &["(untested)", "git add -- tests/test_cart.py"]);
    assert_eq!(repo.prove(1, &[]), "proven");
}

#[test]
fn a_ratchet_shows_only_what_is_new() {
    let repo = TestRepo::uncommitted();
    let old: String =
        (1..=511).map(|n| format!("src/a.py:{n}:1: F401 `m{n}` is unused\n")).collect();
    repo.write("src/problems", &old);
    let repo = repo.start(
        "[[gate]]\nname = 'lint'\nrun = 'cat src/problems; echo Found $(wc -l <src/problems) errors.'\n\
         metric = { pattern = 'Found +(\\d+)', better = 'lower' }",
    );
    repo.write(
        "src/problems",
        &old.replace("src/a.py:300:", "src/a.py:299:9: E711 is new\nsrc/a.py:300:"),
    );
    let said = repo.refused(COMMIT);
    assert!(
        said.contains("rose to 512") && said.contains("E711") && !said.contains("F401"),
        "{said}"
    );
}

#[test]
fn the_reports_give_the_tally_and_each_storys_proof() {
    let repo = shop("record");
    repo.prove(1, &[CART, CART_TEST]);
    repo.prove(2, &[("shop/badge.py", "def badge():\n    return 1\n")]);
    let before = repo.gate_runs();
    for command in ["status", "log", "audit"] {
        let said = repo.out(&format!("ralph-git {command}"));
        assert_mentions(&said, &["2 done: 1 proven, 1 untested"]);
    }
    assert_eq!(repo.json("audit")["done"][1]["proof"], "untested");
    assert_eq!(repo.json("log")["iterations"][0]["proof"]["US-002"], "untested");
    assert_mentions(&repo.out("ralph-git resume"), &["Write a test that fails without your work"]);
    assert_eq!(repo.gate_runs(), before);
}

#[test]
fn bisect_uses_the_tests_that_prove_a_story() {
    let repo = shop("require");
    repo.prove(1, &[CART, CART_TEST]);
    repo.write("shop/price.py", "broken(\n");
    repo.commit_with(NO_HOOKS, "Break the price");
    repo.write(CART.0, &CART.1.replace("sum", "max"));
    let culprit = repo.commit_with(NO_HOOKS, "Break the total");
    repo.write("shop/later.py", "");
    repo.commit_with(NO_HOOKS, "Go on");
    assert_eq!(repo.json("bisect --story US-001")["commit"], culprit);
}
