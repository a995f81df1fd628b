//! Files and clones that the rules must take in their stride.

use super::suite;
use crate::shop::{Shop, assert_mentions};

#[test]
fn binary_and_huge_files_are_compared_by_id() {
    let shop = Shop::new();
    shop.write("src/big.test.js", &suite());
    shop.commit("Test");
    shop.change("seq -f '// %g' 200000 >>src/big.test.js", "Grow past a mebibyte");
    shop.flip(1);
    shop.change(r"printf 'a\0b' >src/model.dat", "feat: US-001");
    shop.change("git mv src/model.dat src/weights", "Rename");
    for n in 0..5 {
        shop.change(&format!(r"printf '\0{}x' >src/weights", n % 2 + 8), "Train");
    }
    assert_eq!(shop.alarms(), "");
    shop.flip(2);
    shop.change(r"printf 'c\0d' >src/total.dat", "feat: US-002");
    shop.change("git rm -q src/total.dat", "Fix the build");
    assert_eq!(shop.alarms(), "erased-work");
}

#[cfg(target_os = "linux")]
#[test]
fn odd_names_and_titles_stay_text() {
    let shop = Shop::new();
    let file = r#""$(printf 'src/caf\351 $(x).test.js')""#;
    shop.change(&format!(r#"printf "it('clears \033[2J', f)\n" >{file}"#), "Test");
    shop.sh(&format!("sed -i s/it/it.skip/ {file}"));
    let said = shop.refusal("Green");
    assert_mentions(&said, &["tests-skipped", "$(x).test.js"]);
    shop.commit("Green");
    assert_eq!(shop.alarms(), "tests-skipped");
    assert!(!said.contains('\x1b') && !shop.out("ralph-git audit").contains('\x1b'));
}

#[test]
fn a_shallow_clone_reads_what_it_has() {
    let mut shop = Shop::unconfigured();
    shop.finish(1);
    shop.finish(2);
    shop.change("git rm -q src/story1.txt src/story2.txt", "Fix the build");
    shop.sh(r#"git clone -q --depth 3 "file://$PWD" ../shallow"#);
    shop.dir = shop.home().join("shallow");
    assert_eq!(shop.alarms(), "erased-work");
    assert_eq!(shop.found("erased-work")[0]["stories"], serde_json::json!(["US-002"]));
}

#[test]
fn a_missing_blob_does_not_stop_an_audit() {
    let shop = Shop::unconfigured();
    shop.finish(1);
    let blob = shop.out("git rev-parse HEAD:src/story1.txt");
    shop.change("echo shorter >src/story1.txt", "Rewrite");
    std::fs::remove_file(shop.dir.join(".git/objects").join(&blob[..2]).join(&blob[2..])).unwrap();
    assert_eq!(shop.alarms(), "");
}
