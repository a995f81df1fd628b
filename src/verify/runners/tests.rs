//! Reads what the real runners wrote, as kept in `fixtures/runners`.

use std::fs;
use std::path::PathBuf;

use tempfile::TempDir;
use walkdir::WalkDir;

use super::*;
use crate::parse::config::JunitFiles;
use crate::util::excerpt::failure_lines;
use crate::util::new_lines::new_lines;

fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/runners")
}

fn text(name: &str) -> String {
    fs::read_to_string(fixtures().join(name)).unwrap()
}

/// Copies a fixture's folder as if the run had been in `root`.
fn copy(name: &str, to: &Path, root: &Path) {
    let from = fixtures().join(name);
    for entry in WalkDir::new(&from).into_iter().flatten().filter(|e| e.file_type().is_file()) {
        let path = to.join(entry.path().strip_prefix(&from).unwrap());
        let text = fs::read_to_string(entry.path()).unwrap();
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text.replace("/project", root.to_str().unwrap())).unwrap();
    }
}

fn prepared(runner: &TestRunner, root: &Path) -> Prepared {
    prepare(runner, "true", root, None).unwrap()
}

/// `fixture` is a runner's name, a `/`, and a version or a case.
fn replay(fixture: &str) -> Report {
    let (name, _) = fixture.split_once('/').unwrap();
    let checkout = TempDir::new().unwrap();
    let root = checkout.path();
    copy(&format!("{name}/project"), root, root);
    let prepared = prepared(&serde_json::from_value(name.into()).unwrap(), root);
    copy(&format!("{fixture}/reports"), prepared.setup.path("reports").as_ref(), root);
    if fixture == "pytest/fallback" {
        let folder = prepared.setup.path("reports/${PYTEST_CURRENT_TEST}");
        copy(&format!("{fixture}/xml"), folder.as_ref(), root);
    }
    let output = text(&format!("{fixture}/output.txt")).replace("/project", root.to_str().unwrap());
    let report = prepared.read(&output).unwrap();
    assert!(!format!("{report:?}").contains(root.to_str().unwrap()), "{report:?}");
    report
}

fn tally(report: &Report) -> [usize; 3] {
    let count = |status| report.tests.iter().filter(|test| test.status == status).count();
    [Status::Passed, Status::Failed, Status::Skipped].map(count)
}

fn test<'a>(report: &'a Report, id: &str) -> &'a Test {
    report.tests.iter().find(|test| test.id == id).unwrap_or_else(|| panic!("{id}: {report:#?}"))
}

fn assert_wrong_total(test: &Test) {
    assert!(test.message.contains("270") && test.message.contains("300"), "{test:?}");
    assert!(test.status == Status::Failed && !is_missing_name(&test.message), "{test:?}");
}

fn assert_did_not_load(report: &Report, place: &str) {
    let [error] = &report.load_errors[..] else { panic!("{report:#?}") };
    assert_eq!(error.place, place);
    assert!(is_missing_name(&error.message), "{error:?}");
    assert_eq!(missing_dependency(&error.message), None);
}

#[test]
fn the_javascript_runners_agree() {
    for fixture in
        "vitest/4 vitest/1 jest/30 jest/27 mocha/12 node/20 node/24 bun/1.5 bun/1.3".split(' ')
    {
        let report = replay(fixture);
        let ending = if fixture.starts_with(['v', 'b']) { "test.ts" } else { "test.js" };
        assert_eq!((tally(&report), report.is_cut_short), ([7, 2, 1], false), "{fixture}");
        assert_wrong_total(test(
            &report,
            &format!("test/cart.{ending}::cart > takes the discount"),
        ));
        test(&report, &format!("test/cart.{ending}::cart > twice #2"));
        assert_did_not_load(&report, &format!("test/broken.{ending}"));
    }
}

#[test]
fn pytest_gives_the_same_ids_without_its_plugin() {
    for fixture in ["pytest/plugin", "pytest/fallback"] {
        let report = replay(fixture);
        assert_eq!(tally(&report), [3, 2, 1], "{fixture}");
        assert_wrong_total(test(&report, "tests/test_cart.py::TestDiscount::test_taken"));
        assert_eq!(test(&report, "tests/test_cart.py::test_counts[2]").line, Some(19));
        assert_did_not_load(&report, "tests/test_broken.py");
    }
}

#[test]
fn go_drops_the_tests_after_a_panic() {
    let report = replay("go/red");
    assert_eq!((tally(&report), report.is_cut_short), ([4, 4, 1], true));
    assert_wrong_total(test(&report, "cart/cart_test.go::TestDiscount"));
    assert_eq!(test(&report, "cart/cart_test.go::TestCounts/n_2").line, Some(18));
    assert!(test(&report, "crash/crash_test.go::TestPanics").message.starts_with("panic: "));
    assert_did_not_load(&report, "broken");
}

#[test]
fn cargo_finds_each_tests_file() {
    let report = replay("cargo/red");
    assert_eq!((tally(&report), report.is_cut_short), ([6, 3, 1], false));
    let discount = test(&report, "src/lib.rs::cart::tests::takes_the_discount");
    assert_wrong_total(discount);
    assert_eq!((discount.file.as_deref(), discount.line), (Some("src/cart.rs"), Some(12)));
    assert_eq!(test(&report, "tax/src/lib.rs::rate (example)").status, Status::Failed);
    assert_did_not_load(&replay("cargo/broken"), "tests/broken.rs");
}

#[test]
fn a_cargo_that_a_test_starts_is_not_in_the_report() {
    let report = replay("cargo/nested");
    assert_eq!((tally(&report), report.is_cut_short), ([1, 0, 0], false));
    test(&report, "src/lib.rs::outer");
}

#[test]
fn a_test_that_hangs_is_named_and_has_no_result() {
    for (fixture, id) in [
        ("go/hang", "hang/hang_test.go::TestWaits"),
        ("cargo/hang", "tests/price.rs::waits"),
        ("mocha/hang", "test/spin.test.js::spins"),
    ] {
        let report = replay(fixture);
        assert_eq!(report.unfinished[0].id.as_deref(), Some(id));
        assert!(report.is_cut_short && report.tests.iter().all(|test| test.id != id));
    }
}

#[test]
fn junit_counts_only_what_this_run_wrote() {
    let checkout = TempDir::new().unwrap();
    let root = checkout.path();
    let runner = TestRunner::Junit(JunitFiles { junit: "**/reports/*.xml".into(), only: None });
    copy("junit/project", root, root);
    let first = prepared(&runner, root);
    assert_eq!(first.read(""), Err(NoReport::Missing));
    copy("junit/jupiter", root, root);
    let report = first.read("").unwrap();
    assert_eq!(tally(&report), [2, 2, 1]);
    let discount = test(&report, "shop.CartTest::takesTheDiscount()");
    assert_wrong_total(discount);
    assert_eq!(discount.file.as_deref(), Some("src/test/java/shop/CartTest.java"));

    let second = prepared(&runner, root);
    assert_eq!(second.read(""), Err(NoReport::Stale("reports/TEST-junit-jupiter.xml".into())));
    fs::write(root.join("reports/new.xml"), "<testsuite").unwrap();
    assert!(matches!(second.read(""), Err(NoReport::Unreadable(_))));
    fs::write(root.join("reports/new.xml"), "<testsuite/>").unwrap();
    assert_eq!(second.read(""), Ok(Report::default()));
}

#[test]
fn the_users_variables_are_kept() {
    let prepared = prepared(&TestRunner::Named(RunnerName::Pytest), Path::new("."));
    let mut process = Command::new("sh");
    prepared.set_environment(process.env("PYTHONPATH", "src").env("PYTEST_ADDOPTS", "-q"));
    let value = |name| process.get_envs().find(|(key, _)| *key == name).unwrap().1.unwrap();
    assert!(value("PYTHONPATH").to_string_lossy().ends_with("src"));
    assert!(value("PYTEST_ADDOPTS").to_string_lossy().starts_with("-q "));
}

#[test]
fn a_small_excerpt_holds_the_name_and_the_assertion() {
    let noise = " ✓ test/other.test.ts > handles an error 1ms\n".repeat(200);
    for (file, wanted) in [
        ("vitest/4/output.txt", &["takes the discount", "expected 300 to be 270", "test.ts:7"][..]),
        ("jest/30/output.txt", &["takes the discount", "Expected: 270", "Received: 300"]),
        ("mocha/12/output.txt", &["takes the discount", "300 !== 270"]),
        ("node/20/output.txt", &["takes the discount", "300 !== 270"]),
        ("node/24/output.txt", &["takes the discount", "300 !== 270"]),
        ("bun/1.5/output.txt", &["takes the discount", "Expected: 270"]),
        ("pytest/plugin/output.txt", &["test_taken", "assert 300 == 270", "test_cart.py:11"]),
        ("go/red/output.txt", &["TestDiscount", "got 300", "undefined: Badge"]),
        ("cargo/red/output.txt", &["takes_the_discount", "left: 300", "src/cart.rs:14"]),
        ("cargo/broken/output.txt", &["cannot find function", "tests/broken.rs:3"]),
        ("linters/tsc.txt", &["TS2322"]),
        ("linters/eslint.txt", &["cart.js", "'fresh' is not defined"]),
        ("linters/ruff.txt", &["F401", "cart.py:1"]),
        ("linters/mypy.txt", &["Incompatible return value"]),
        ("linters/go-vet.txt", &["wrong type string"]),
    ] {
        let shown = failure_lines(&format!("{noise}{}{noise}", text(file)), 1500);
        assert!(shown.chars().count() <= 1500 && !shown.contains("handles an error"), "{shown}");
        assert!(wanted.iter().all(|part| shown.contains(part)), "{file}:\n{shown}");
    }
}

#[test]
fn a_ratchet_shows_only_the_new_finding() {
    for (tool, lines) in [("ruff", 10), ("ruff-concise", 1), ("eslint", 2), ("mypy", 1), ("tsc", 1)]
    {
        let parent = text(&format!("linters/{tool}-parent.txt"));
        let new = new_lines(&parent, &text(&format!("linters/{tool}.txt")));
        assert!(new.contains("fresh") && new.lines().count() <= lines, "{tool}:\n{new}");
    }
}
