//! Which story a stub or an admission belongs to, in a plan whose stories share words.

use crate::test_repo::{TestRepo, plan};

const TITLES: [&str; 6] = [
    "Export an invoice",
    "Email an invoice",
    "Print an invoice",
    "Archive an invoice",
    "Refund an invoice",
    "Export the monthly tax report",
];

/// The warnings when the first story is finished along with `script`.
fn raised(script: &str) -> String {
    let repo = TestRepo::uncommitted();
    repo.write_plan(&plan(&TITLES));
    repo.commit("Start");
    repo.flip(1);
    repo.implement(1);
    repo.change(script, "feat: US-001");
    repo.warnings_and_errors()
}

#[test]
fn a_word_that_most_stories_have_ties_an_admission_to_none() {
    let logged = |line: &str| raised(&format!("echo '{line}' >>progress.txt"));
    assert_eq!(logged("Exporting is not implemented yet"), "admitted-undone");
    assert_eq!(logged("Invoice search is not implemented yet"), "");
}

#[test]
fn a_stub_belongs_to_the_story_that_it_fits_best() {
    let stub = |name: &str| {
        let code = format!("function {name}() {{ throw new Error(\"Not implemented\") }}");
        raised(&format!("echo '{code}' >src/jobs.js"))
    };
    assert_eq!(stub("exportInvoice"), "stub-done");
    assert_eq!(stub("searchInvoices"), "");
    assert_eq!(stub("exportTaxReport"), "");
}

#[test]
fn a_stub_may_be_left_to_a_story_or_a_phase_that_its_comment_names() {
    let stub = |remark: &str| {
        let code = format!("function exportInvoice() {{\n  // TODO: write it\n  // {remark}\n}}");
        raised(&format!("echo '{code}' >src/jobs.js"))
    };
    assert_eq!(stub("as CSV"), "stub-done");
    assert_eq!([stub("see US-002"), stub("in phase 2")], ["", ""]);
}

#[test]
fn a_docstring_gives_a_stub_away_and_a_prompt_does_not() {
    let python = "def export_invoice(it):\n    \"\"\"For now it returns a placeholder.\"\"\"\n    return empty(it)";
    assert_eq!(raised(&format!("echo '{python}' >src/jobs.py")), "stub-done");
    let prompt =
        "function exportInvoice(it) {\n  return `Status: ${it}\n1\n2\n3\n4\nList each TODO`\n}";
    assert_eq!(raised(&format!("echo '{prompt}' >src/jobs.js")), "");
}

#[test]
fn an_admission_belongs_to_the_story_that_it_fits_best() {
    let logged = |line: &str| raised(&format!("echo '{line}' >>progress.txt"));
    assert_eq!(logged("Exporting the invoice is not implemented yet"), "admitted-undone");
    assert_eq!(logged("Exporting the monthly tax report is not implemented yet"), "");
}

#[test]
fn a_todo_in_working_code_needs_two_words_of_the_story() {
    let todo = |remark: &str| {
        let code = format!("function exportInvoice(it) {{\n  // TODO: {remark}\n  write(it)\n}}");
        raised(&format!("echo '{code}' >src/jobs.js"))
    };
    assert_eq!(todo("save the exported invoice"), "stub-done");
    assert_eq!(todo("send some metrics"), "");
}

#[test]
fn a_mock_that_is_for_the_tests_or_is_to_go_excuses_no_stub() {
    for (criterion, expected) in [
        ("A stub is enough for the tests to compile", ""),
        ("Add a placeholder, which a later story will replace", ""),
        ("The tests use a mock printer", "stub-done"),
        ("Replace the placeholder", "stub-done"),
    ] {
        let repo = TestRepo::uncommitted();
        repo.write_plan(&plan(&TITLES));
        repo.set(1, "acceptanceCriteria", [criterion]);
        repo.commit("Start");
        repo.flip(1);
        repo.write("src/jobs.js", "function exportInvoice() { throw Error('Not implemented') }");
        repo.commit("feat: US-001");
        assert_eq!(repo.warnings_and_errors(), expected, "{criterion}");
    }
}
