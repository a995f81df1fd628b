//! A story's proof through squashes and in shallow clones.

use super::*;
use crate::test_repo::{assert_mentions, plan};

const SQUASH: &str = "git switch -q main && git merge -q --squash night";

const TAX: [File; 2] = [
    ("shop/tax.py", "def tax(cents):\n    return cents // 5\n"),
    ("tests/test_tax.py", "from shop.tax import tax\n\ndef test_tax():\n    assert tax(10) == 2\n"),
];

/// Commits as a host does, with the messages of the branch in a list.
fn as_host() -> String {
    format!("git log --reverse --format='* %B' ..night | {NO_HOOKS} commit -qF -")
}

#[test]
fn a_squash_does_not_lend_one_storys_test_to_another() {
    for commit in [as_host(), "git commit -qm 'A night'".into()] {
        let repo = shop("record");
        repo.sh("git switch -qc night");
        assert_eq!(repo.prove(1, &TAX), "proven");
        assert_eq!(repo.prove(2, &[CART, IDLE_TEST]), "weak");
        assert_eq!(repo.prove(3, &[]), "untested");
        repo.sh(&format!("{SQUASH} && {commit} && ralph-git sync"));
        assert_eq!([1, 2, 3].map(|n| repo.proof(n)), ["proven", "weak", "untested"], "{commit}");
        assert_mentions(&repo.out("ralph-git review"), &["Shared by  US-001, US-002"]);
    }
}

#[test]
fn sync_proves_the_stories_that_a_squash_adds_as_done() {
    let repo = shop("require");
    repo.sh("ralph-git archive && git switch -qc night");
    repo.write_plan(&plan(&TITLES[..2]));
    repo.commit("Plan the next sprint");
    assert_eq!([repo.prove(1, &TAX), repo.prove(2, &[CART, CART_TEST])], ["proven"; 2]);
    repo.sh(&format!("{SQUASH} && {} && ralph-git sync", as_host()));
    assert_eq!([repo.proof(1), repo.proof(2)], ["proven"; 2]);
    repo.sh("ralph-git sync --check && ralph-git verify --replay --base start");
}

#[test]
fn a_shallow_clone_neither_records_nor_denies_a_proof_that_it_cannot_see() {
    let repo = shop("require");
    repo.prove(1, &TAX);
    repo.prove(2, &[CART, CART_TEST]);
    repo.sh("git clone -q --depth 1 \"file://$PWD\" ../shallow");
    for command in ["prove --record", "bisect --story US-001"] {
        let said = repo.exits(2, &format!("ralph-git -C ../shallow {command}")).stderr;
        assert_mentions(&said, &["US-001", "git fetch --unshallow"]);
    }
}
