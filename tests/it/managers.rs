//! Beside the real hook managers. `scripts/managers` installs them and runs these tests.

use crate::other_hooks::{ALL, both_run, has_configured_hooks, hook, notes};
use crate::test_repo::{TestRepo, assert_mentions};

const LEFTHOOK: &str = "
pre-commit:
  jobs:
    - run: echo first >>\"$HOME/notes\"
prepare-commit-msg:
  jobs:
    - run: echo second >>\"$HOME/notes\"
";

const PRE_COMMIT: &str = "
repos:
  - repo: local
    hooks:
      - id: note
        name: note
        entry: sh -c 'echo first >>\"$HOME/notes\"'
        language: system
        always_run: true
        pass_filenames: false
";

/// Installs a manager before or after ralph-git, then again, and then removes ralph-git.
fn works_beside(file: &str, text: &str, install: &str, expected: &str) {
    for theirs_first in [true, false] {
        let repo = TestRepo::uncommitted();
        repo.write(file, text);
        repo.sh(if theirs_first { install } else { "true" });
        let repo = repo.start("");
        repo.sh(if theirs_first { "true" } else { install });
        both_run(&repo, 1, expected);
        repo.sh(install);
        both_run(&repo, 2, expected);
        repo.sh("ralph-git doctor && ralph-git install");
        assert_eq!(notes(&repo), "");
        repo.write("src/a.txt", "BROKEN\n");
        assert_mentions(&repo.refused("git add -A && git commit -m Bad"), &["off by one"]);
        repo.sh("git rm -qf src/a.txt && ralph-git uninstall");
        notes(&repo);
        repo.finish(3);
        assert_eq!((&*repo.trailer("Ralph-Tree"), &*notes(&repo)), ("", expected));
        repo.sh(&format!("git diff --exit-code start -- {file}"));
    }
}

#[test]
#[ignore = "needs husky"]
fn husky() {
    works_beside(".husky/pre-commit", "echo first >>\"$HOME/notes\"\n", "husky", "first");
}

#[test]
#[ignore = "needs lefthook"]
fn lefthook() {
    works_beside("lefthook.yml", LEFTHOOK, "lefthook install", "first\nsecond");
    works_beside("lefthook.yml", LEFTHOOK, "lefthook install --force", "first\nsecond");
}

#[test]
#[ignore = "needs pre-commit"]
fn pre_commit() {
    works_beside(".pre-commit-config.yaml", PRE_COMMIT, "pre-commit install", "first");
}

#[test]
#[ignore = "needs prek"]
fn prek() {
    works_beside(".pre-commit-config.yaml", PRE_COMMIT, "prek install", "first");
}

#[test]
#[ignore = "needs pre-commit and prek"]
fn overwriting_the_legacy_hook_costs_no_stamp() {
    for manager in ["pre-commit", "prek"] {
        let repo = TestRepo::uncommitted();
        repo.write(".pre-commit-config.yaml", PRE_COMMIT);
        let repo = repo.start("");
        repo.sh(&format!("{manager} install -f"));
        repo.work(1);
        repo.assert_stamped();
        both_run(&repo, 2, "first");
    }
}

#[test]
#[ignore = "needs lefthook, pre-commit and prek"]
fn a_manager_that_takes_all_four_hooks_gives_way_at_the_next_iteration() {
    let jobs = ALL.map(|name| format!("{name}:\n  jobs:\n    - run: echo >/dev/null\n"));
    let lefthook = jobs.concat().replacen("echo >/dev/null", "echo first >>\"$HOME/notes\"", 1);
    let pre_commit = format!("default_stages: [pre-commit]{PRE_COMMIT}");
    let types = ALL.join(" -t ");
    for (file, text, install) in [
        ("lefthook.yml", &lefthook, "lefthook install".to_owned()),
        (".pre-commit-config.yaml", &pre_commit, format!("prek install -f -t {types}")),
        (".pre-commit-config.yaml", &pre_commit, format!("pre-commit install -f -t {types}")),
    ] {
        let repo = TestRepo::new();
        repo.write(file, text);
        repo.sh(&format!("{install} && ralph-git resume --sync && ralph-git doctor"));
        both_run(&repo, 1, "first");
    }
}

#[test]
#[ignore = "needs pre-commit and prek"]
fn unstaged_edits_survive_a_manager_that_stashes_them() {
    for manager in ["pre-commit", "prek"] {
        let repo = TestRepo::uncommitted();
        repo.write(".pre-commit-config.yaml", PRE_COMMIT);
        let repo = repo.start("");
        repo.implement(1);
        repo.flip(1);
        repo.sh(&format!("{manager} install && git add -A"));
        repo.append("src/base.txt", "BROKEN\n");
        repo.append("progress.txt", "A thought\n");
        repo.sh("git commit -m 'feat: US-001'");
        repo.assert_stamped();
        assert_mentions(&repo.out("git show HEAD:progress.txt"), &["US-001"]);
        assert_mentions(&repo.out("git diff"), &["+BROKEN", "+A thought"]);
    }
}

#[test]
#[ignore = "needs husky and lint-staged"]
fn lint_staged() {
    let repo = TestRepo::uncommitted();
    repo.write(".husky/pre-commit", "lint-staged\n");
    repo.write(".lintstagedrc.json", r#"{"*.loud": "./shout"}"#);
    hook(&repo, "shout", "for file; do tr a-z A-Z <\"$file\" >../a && cp ../a \"$file\"; done");
    let repo = repo.start("");
    repo.write("src/a.loud", "broken\n");
    assert_mentions(&repo.refused("husky && git add -A && git commit -m Bad"), &["off by one"]);
    repo.write("src/a.loud", "fine\n");
    repo.flip(1);
    repo.sh("git add -A && echo BROKEN >>src/base.txt && git commit -m 'feat: US-001'");
    repo.assert_stamped();
    assert_eq!(repo.out("git show HEAD:src/a.loud"), "FINE");
    assert_mentions(&repo.out("git show HEAD:progress.txt"), &["US-001"]);
    assert_eq!(repo.out("git status --porcelain"), "M src/base.txt");
}

#[test]
#[ignore = "needs git-lfs"]
fn git_lfs() {
    for (before, after) in [
        ("git lfs install", "true"),
        ("true", "git lfs install --force"),
        ("true", "ralph-git uninstall && git lfs install --local && ralph-git install"),
        ("true", "git lfs install --skip-repo"),
        ("git config core.hooksPath .git/other", "git lfs install --skip-repo"),
    ] {
        let repo = TestRepo::uncommitted();
        repo.sh(before);
        let repo = repo.start("");
        repo.sh(&format!("{after} && git lfs track '*.bin' && echo large >src/a.bin"));
        repo.work(1);
        repo.assert_stamped();
        both_run(&repo, 2, "");
        repo.sh("git init -q --bare ../remote && git remote add origin \"file://$HOME/remote\" && git push -q origin main");
        assert_eq!(repo.out("find ../remote/lfs/objects -type f -exec cat {} +"), "large");
    }
}

#[test]
#[ignore = "needs husky and git-lfs"]
fn git_lfs_after_husky() {
    let repo = TestRepo::uncommitted();
    if has_configured_hooks(&repo) {
        return;
    }
    repo.write(".husky/pre-push", "cut -d' ' -f1 >>\"$HOME/notes\"\n");
    repo.write(".husky/post-commit", "echo first >>\"$HOME/notes\"\n");
    repo.sh("husky");
    let repo = repo.start("");
    repo.sh("git lfs install --local --force && ralph-git install && husky");
    repo.sh("git lfs track '*.bin' && echo large >src/a.bin");
    both_run(&repo, 1, "first");
    repo.sh("git init -q --bare ../remote && git remote add origin \"file://$HOME/remote\" && git push -q origin main");
    assert_eq!(notes(&repo), "refs/heads/main");
    assert_eq!(repo.out("find ../remote/lfs/objects -type f -exec cat {} +"), "large");
}

#[test]
#[ignore = "needs git 2.54 or later on PATH, and an older one in /usr/bin"]
fn an_older_git_in_the_same_clone_is_still_gated() {
    let repo = TestRepo::new();
    repo.write("src/a.txt", "BROKEN\n");
    assert_mentions(&repo.refused("git add -A && /usr/bin/git commit -m Bad"), &["off by one"]);
    repo.sh("git rm -qf src/a.txt");
    repo.finish_with("/usr/bin/git", 1);
    repo.assert_stamped();
}
