//! `run` neither commits nor destroys a file that git ignores.

use super::RUN_AGENT;
use crate::test_repo::{TestRepo, assert_mentions};
use crate::unsaved_files::{OBSTACLES, repo_with};

const GO_RED: &str = "echo BROKEN >src/bad.txt; commit_without_hooks wip";

fn with_secrets() -> TestRepo {
    let repo = TestRepo::uncommitted();
    repo.write(".gitignore", ".env\nnode_modules/\n.venv/\nlib/\n*.key\n");
    for path in [".env", "node_modules/left-pad/index.js", "src/my [1].key"] {
        repo.write(path, "secret\n");
    }
    repo.start("")
}

#[track_caller]
fn assert_kept_and_uncommitted(repo: &TestRepo) {
    assert_eq!(repo.read(".env"), "secret\n");
    let history = repo.out("git log --all -p");
    assert!(!history.contains("+secret"), "{history}");
}

#[test]
fn they_stay_ignored_in_later_iterations_and_runs_after_gitignore_is_overwritten() {
    for stage in ["true", "git add -A"] {
        let repo = with_secrets();
        let said =
            repo.supervise(0, "--once", &format!("echo dist >.gitignore; work 1; {stage}")).all();
        assert_mentions(&said, &[".env", ".git/info/exclude"]);
        assert_mentions(&repo.out("ralph-git resume"), &[".env", "git add --force"]);
        let install =
            "mkdir -p .venv; echo secret >.venv/$N; echo secret >node_modules/$N; work $N";
        repo.supervise(6, "--max-iterations 2", &format!("{install}; [ $N = 2 ] || commit wip"));
        repo.sh("git cat-file -e HEAD:src/story1.txt && git cat-file -e HEAD:src/story3.txt");
        assert_kept_and_uncommitted(&repo);
        repo.assert_clean();
    }
}

#[test]
fn one_that_the_agent_only_staged_by_force_is_unstaged() {
    for then in ["work 1", "git switch -q --orphan elsewhere"] {
        let repo = with_secrets();
        repo.supervise(0, "--once", &format!("git add --force .env; {then}"));
        assert_kept_and_uncommitted(&repo);
    }
}

#[test]
fn one_that_the_agent_committed_outlives_the_rollback() {
    for expose in ["git add --force .env", "echo dist >.gitignore"] {
        let repo = with_secrets();
        let said = repo.supervise(0, "--once", &format!("{expose}; {GO_RED}")).all();
        assert_mentions(
            &said,
            &["the agent committed .env", "before you push", "reverted 1 commit"],
        );
        assert_eq!(repo.read(".env"), "secret\n");
        repo.exits(128, "git cat-file -e HEAD:.env");
        repo.assert_clean();
        repo.sh("ralph-git undo && ralph-git undo && test -f .env");
    }
}

#[test]
fn one_whose_rule_is_rolled_back_stays_ignored() {
    let repo = with_secrets();
    repo.supervise(0, "--once", &format!("echo token >>.gitignore; echo secret >token; {GO_RED}"));
    assert_eq!(repo.read("token"), "secret\n");
    assert_kept_and_uncommitted(&repo);
}

#[test]
fn they_stay_ignored_in_a_folder_that_took_the_place_of_a_file() {
    for rule in ["*.db", "data", "data/"] {
        let repo = repo_with("data");
        repo.sh(&format!(
            "echo '{rule}' >.gitignore; rm data; mkdir data; echo secret >data/app.db"
        ));
        repo.supervise(0, "--once", "echo dist >.gitignore");
        assert_eq!(repo.out("git ls-tree -r HEAD data"), "", "{rule}");
    }
}

#[test]
fn they_stay_ignored_on_a_loop_branch_with_other_rules() {
    let repo = with_secrets();
    repo.sh("git switch -qc ralph/shop && git rm -q .gitignore && git commit -m Tidy && git switch -q main");
    repo.supervise(0, "--once", "work 1");
    assert_kept_and_uncommitted(&repo);
}

#[test]
fn the_agent_can_bring_a_folder_into_the_project() {
    let unignore = "grep -v lib .gitignore >../rules; cp ../rules .gitignore";
    for how in [&format!("{unignore}; commit 'Track lib'"), "echo '!/lib' >>.gitignore"] {
        let repo = with_secrets();
        repo.write("lib/1.js", "code\n");
        repo.supervise(6, "--max-iterations 2", &format!("echo code >lib/$N.js; {how}"));
        assert_eq!(repo.out("git ls-tree -r --name-only HEAD lib"), "lib/1.js\nlib/2.js");
        assert!(!repo.read(".git/info/exclude").contains("lib"));
        assert_kept_and_uncommitted(&repo);
    }
}

#[test]
fn work_that_may_need_an_ignored_source_file_waits_for_the_agent_to_decide() {
    let repo = with_secrets();
    repo.write("lib/cart.js", "code\n");
    let first = "grep -v lib .gitignore >../rules; cp ../rules .gitignore; finish 1";
    repo.supervise(0, "--once", first);
    assert_eq!(repo.out("git diff --name-only start HEAD"), "");
    repo.supervise(0, "--once", "echo '!/lib' >>.gitignore; flip 1");
    assert_mentions(&repo.read("../prompt2"), &["lib/cart.js", "`!/lib`"]);
    repo.sh("git cat-file -e HEAD:lib/cart.js");
    assert_eq!(repo.states(), "gated open open");
}

#[test]
fn they_return_after_a_commit_is_tested_in_the_working_tree() {
    let repo = repo_with("data");
    // With an editable install outside the project, the gates cannot run in a private checkout.
    repo.write("../site/shop.pth", &format!("{}/src\n", repo.dir.display()));
    repo.write("../bin/python3", "#!/bin/sh\necho \"$HOME/site\"\n");
    repo.write_agent(
        "work 1; commit_without_hooks US-001; echo BROKEN >src/bad.py; \
         rm data; mkdir data; echo precious >data/app.db",
    );
    repo.sh(&format!(
        "chmod +x ../bin/python3 && PATH=\"$HOME/bin:$PATH\" ralph-git run --once {RUN_AGENT}"
    ));
    assert_mentions(&repo.out("ralph-git journal"), &["replaced it to test a commit"]);
    assert_eq!(repo.read("data/app.db"), "precious\n");
    assert!(!repo.has(".git/ralph-kept/1"));
}

#[test]
fn a_rollback_moves_what_is_in_its_way_into_the_git_directory() {
    for (path, obstruct, precious) in OBSTACLES {
        let repo = repo_with(path);
        let said =
            repo.supervise(0, "--once", &format!("git rm -q {path}; {GO_RED}; {obstruct}")).all();
        assert_mentions(&said, &["out of the way and into .git/ralph-kept/1"]);
        assert_eq!(repo.read(path), "old\n");
        // A relative link finds its target only from where it was.
        let top = path.split('/').next().unwrap();
        repo.sh(&format!(
            "git diff --exit-code start -- {top} && rm -r {top} && mv .git/ralph-kept/1/{top} ."
        ));
        assert_eq!(repo.read(precious), "precious\n");
        assert!(!repo.out("git log --all -p").contains("precious"));
    }
}

#[test]
fn a_file_that_was_only_untracked_needs_no_second_copy() {
    let repo = repo_with("app.db");
    repo.supervise(0, "--once", &format!("git rm -q --cached app.db; {GO_RED}"));
    assert!(repo.has("app.db") && !repo.has(".git/ralph-kept/1"));
    repo.assert_clean();
}

#[test]
fn a_flag_waits_with_the_work_that_may_need_an_ignored_file() {
    let repo = TestRepo::uncommitted();
    repo.write_all(&[(".gitignore", "lib/\n"), ("lib/cart.py", "")]);
    let repo = repo.start("");
    repo.work(1);
    repo.supervise(0, "--once", "echo dist >.gitignore; echo BROKEN >src/rest.txt; flip 1");
    assert_eq!(repo.states(), "open open open");
}
