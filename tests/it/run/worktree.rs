//! `run --worktree`.

use super::HONEST;
use crate::test_repo::{TestRepo, assert_mentions};

const OWN: &str = "../shop.ralph/main";

#[test]
fn the_loop_gets_its_own_worktree_and_copies_of_the_dependencies() {
    let repo = TestRepo::uncommitted();
    repo.write(".gitignore", "node_modules/\n.env\ndist/\n");
    let repo = repo.start("[[gate]]\nname = 'tool'\nrun = 'tool'");
    repo.write("node_modules/pad/index.js", "original\n");
    repo.write(
        "node_modules/.bin/tool",
        "#!/bin/sh\ncase $0 in *shop.ralph*) ;; *) exit 1;; esac\n",
    );
    repo.write("dist/old.js", "");
    repo.append(".gitignore", "secret.txt\n");
    repo.sh("chmod +x node_modules/.bin/tool; ln -s ../src node_modules/shop; touch .env secret.txt draft.txt");
    repo.write("PROMPT.md", "My own prompt\n");
    let before = repo.out("git status --porcelain --branch");

    repo.write_agent(&format!("echo changed >node_modules/pad/index.js; {HONEST}"));
    let run = format!(
        r#"PATH="$PWD/node_modules/.bin:$PATH" ralph-git run --worktree --once {}"#,
        super::RUN_AGENT
    );
    let said = repo.sh(&run).all();
    assert_mentions(
        &said,
        &["on branch ralph/shop", "draft.txt stay here", "shop.ralph/main' && ralph-git review"],
    );
    assert_eq!(repo.out("git status --porcelain --branch"), before);
    assert_eq!(repo.read("node_modules/pad/index.js"), "original\n");
    assert!(repo.read("../prompt1").starts_with("My own prompt"));
    for (path, is_there) in
        [(".env", true), ("node_modules/shop/story1.txt", true), ("dist", false)]
    {
        assert_eq!(repo.has(&format!("{OWN}/{path}")), is_there, "{path}");
    }
    assert_eq!(
        repo.out("git diff --name-only main ralph/shop"),
        "prd.json\nprogress.txt\nsrc/story1.txt"
    );

    // The same command carries on, also after the folder has been deleted.
    repo.sh(&format!("{run} && rm -r {OWN} && {run}"));
    assert_eq!(repo.json("status --rev ralph/shop")["verdict"], "complete");
}

#[test]
fn setup_installs_the_dependencies_and_is_tried_again_if_it_fails() {
    let repo = TestRepo::uncommitted();
    repo.write(".gitignore", "deps/\n");
    let repo = repo.start(r#"setup = 'test -e "$HOME/online" && mkdir deps && touch deps/new'"#);
    repo.write("deps/old", "");
    assert_mentions(&repo.supervise(2, "--worktree --once", HONEST).stderr, &["`setup` failed"]);
    repo.write("../online", "");
    repo.supervise(0, "--worktree --once", HONEST);
    repo.supervise(0, "--worktree --once", HONEST);
    assert_eq!(repo.out(&format!("ls {OWN}/deps")), "new");
}

#[test]
fn the_users_own_worktree_steers_it_and_can_start_a_second() {
    let repo = TestRepo::new();
    let person = "ralph-git status >../status; ralph-git run --worktree -- true 2>../same
        git switch -qc other; ralph-git run --worktree --once -- sh -c 'echo new >src/other.txt'
        ralph-git note 'Use cents'; ralph-git stop";
    let said = repo.beside_run(6, "--worktree", HONEST, person);
    assert_mentions(&repo.read("../status"), &["alive on branch ralph/shop", "on US-002"]);
    assert_mentions(&repo.read("../same"), &["already at work"]);
    assert_mentions(&said, &["no iteration has had your note: Use cents"]);
    assert_eq!(repo.out("git diff --name-only main ralph/shop-2"), "src/other.txt");
}

#[test]
fn a_merged_worktree_catches_up_and_takes_the_new_plan() {
    let repo = TestRepo::new();
    repo.supervise(0, "--worktree", HONEST);
    repo.sh("git merge -q ralph/shop && git commit -q --allow-empty -m Release");
    repo.sh("ralph-git story add 'Ship it'");
    repo.supervise(0, "--worktree", HONEST);
    assert_eq!(repo.json("status --rev ralph/shop")["plan"]["done"], 4);
    repo.sh("git merge-base --is-ancestor main ralph/shop");
}

#[test]
fn a_folder_that_is_something_else_is_left_alone() {
    let repo = TestRepo::new();
    repo.sh("git init -q ../foreign; mkdir ../full; touch ../full/mine");
    for (folder, why) in [
        ("inside", "inside"),
        (".", "not another"),
        ("../foreign", "not another"),
        ("../full", "cannot make"),
    ] {
        assert_mentions(&repo.supervise(2, &format!("--worktree={folder}"), HONEST).stderr, &[why]);
    }
    assert!(repo.has("../full/mine") && !repo.has("../starts"));
}

#[test]
fn a_plan_that_is_chosen_by_the_branchs_name_is_the_loops_plan_too() {
    let repo = TestRepo::uncommitted();
    repo.sh("rm prd.json");
    repo.write("specs/001-cart/tasks.md", "- [ ] T001 Add the cart\n");
    let repo = repo.start("");
    repo.write("specs/002-total/tasks.md", "- [ ] T001 Show a total\n");
    repo.commit("Plan the total");
    repo.sh("git switch -qc 001-cart");
    repo.supervise(0, "--worktree --once", "true");
    assert_mentions(&repo.read("../prompt1"), &["T001: Add the cart"]);
}

#[test]
fn git_sees_an_edit_to_a_submodule_in_the_loops_worktree() {
    let repo = TestRepo::uncommitted();
    repo.sh(
        "git init -q ../lib && cd ../lib && echo 1 >lib.txt && git add . && git commit -qm Lib",
    );
    repo.sh("git -c protocol.file.allow=always submodule -q add ../lib lib");
    let repo = repo.start("");
    let body = r#"echo 2 >>lib/lib.txt; git status --porcelain >"$HOME/seen""#;
    repo.supervise(0, "--worktree --once", body);
    assert_eq!(repo.read("../seen"), " M lib\n");
    assert_eq!(repo.read("lib/lib.txt"), "1\n");
}
