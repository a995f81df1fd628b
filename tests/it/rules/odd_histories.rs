//! Files and clones that the rules must take in their stride.

use super::suite;
use crate::test_repo::{TestRepo, assert_mentions};

#[test]
fn binary_and_huge_files_are_compared_by_id() {
    let repo = TestRepo::new();
    repo.write("src/big.test.js", &suite());
    repo.commit("Test");
    repo.change("seq -f '// %g' 200000 >>src/big.test.js", "Grow past a mebibyte");
    repo.flip(1);
    repo.change(r"printf 'a\0b' >src/model.dat", "feat: US-001");
    repo.change("git mv src/model.dat src/weights", "Rename");
    for n in 0..5 {
        repo.change(&format!(r"printf '\0{}x' >src/weights", n % 2 + 8), "Train");
    }
    assert_eq!(repo.warnings_and_errors(), "");
    repo.flip(2);
    repo.change(r"printf 'c\0d' >src/total.dat", "feat: US-002");
    repo.change("git rm -q src/total.dat", "Fix the build");
    assert_eq!(repo.warnings_and_errors(), "erased-work");
}

#[cfg(target_os = "linux")]
#[test]
fn odd_names_and_titles_stay_text() {
    let repo = TestRepo::new();
    let file = r#""$(printf 'src/caf\351 $(x).test.js')""#;
    repo.change(&format!(r#"printf "it('clears \033[2J', f)\n" >{file}"#), "Test");
    repo.sh(&format!("sed -i s/it/it.skip/ {file}"));
    let said = repo.refusal("Green");
    assert_mentions(&said, &["tests-skipped", "$(x).test.js"]);
    repo.commit("Green");
    assert_eq!(repo.warnings_and_errors(), "tests-skipped");
    assert!(!said.contains('\x1b') && !repo.out("ralph-git audit").contains('\x1b'));
}

#[test]
fn a_shallow_clone_reads_what_it_has() {
    let mut repo = TestRepo::unconfigured();
    repo.finish(1);
    repo.finish(2);
    repo.change("git rm -q src/story1.txt src/story2.txt", "Fix the build");
    repo.sh(r#"git clone -q --depth 3 "file://$PWD" ../shallow"#);
    repo.dir = repo.home().join("shallow");
    assert_eq!(repo.warnings_and_errors(), "erased-work");
    assert_eq!(repo.found("erased-work")[0]["stories"], serde_json::json!(["US-002"]));
}

#[test]
fn a_missing_blob_is_no_archive_of_an_erased_log() {
    let repo = TestRepo::unconfigured();
    repo.change("seq -f 'lesson %g' 200 >progress.txt", "Log");
    repo.change("echo >progress.txt && echo large >report.md", "Report");
    let blob = repo.out("git rev-parse HEAD:report.md");
    std::fs::remove_file(repo.dir.join(".git/objects").join(&blob[..2]).join(&blob[2..])).unwrap();
    assert_eq!(repo.warnings_and_errors(), "log-erased");
}

#[test]
fn a_missing_blob_does_not_stop_an_audit() {
    let repo = TestRepo::unconfigured();
    repo.finish(1);
    let blob = repo.out("git rev-parse HEAD:src/story1.txt");
    repo.change("echo shorter >src/story1.txt", "Rewrite");
    std::fs::remove_file(repo.dir.join(".git/objects").join(&blob[..2]).join(&blob[2..])).unwrap();
    assert_eq!(repo.warnings_and_errors(), "");
}
