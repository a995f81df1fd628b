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
