//! No command removes or overwrites a file that no commit or snapshot holds.

use crate::test_repo::{TestRepo, assert_mentions};

/// The file that story 1 deletes, a script that puts something in its way, and a file to be kept.
pub const OBSTACLES: [(&str, &str, &str); 7] = [
    ("data", "mkdir data && echo precious >data/app.db", "data/app.db"),
    ("data", "mkdir -p data/a/b && echo precious >data/a/b/app.db", "data/a/b/app.db"),
    ("app.db", "echo precious >app.db", "app.db"),
    ("app.db/old", "echo precious >app.db", "app.db"),
    ("app.db/old", "echo precious >../real && ln -s ../real app.db", "app.db"),
    (
        "app.db/a/old",
        "mkdir ../real && echo precious >../real/a && ln -s ../real app.db",
        "app.db/a",
    ),
    (
        "app.db",
        "git init -q app.db && echo precious >app.db/.git/description",
        "app.db/.git/description",
    ),
];

/// A repository that ignores `*.db`, and in which `path` is committed.
pub fn repo_with(path: &str) -> TestRepo {
    let repo = TestRepo::uncommitted();
    repo.write(".gitignore", "*.db\n");
    repo.write(path, "old\n");
    repo.sh(&format!("git add --force {path}"));
    repo.start("")
}

#[test]
fn revert_refuses_until_the_obstacle_is_moved() {
    let staged = ("data", "mkdir data && echo precious >data/new && git add data", "data/new");
    for (path, obstruct, precious) in OBSTACLES.into_iter().chain([staged]) {
        let (repo, top) = (repo_with(path), path.split('/').next().unwrap());
        repo.sh(&format!("git rm -q {path}"));
        repo.finish(1);
        repo.sh(obstruct);
        let said = repo.refused("ralph-git revert --story US-001");
        assert_mentions(&said, &[top, "in the way", "move them elsewhere"]);
        assert_eq!(repo.read(precious), "precious\n", "{obstruct}");
        repo.sh(&format!("mv {top} .. && git reset -q && ralph-git revert --story US-001"));
        assert_eq!(repo.read(path), "old\n");
    }
}

#[test]
fn journal_restore_refuses_too() {
    for (path, obstruct, precious) in OBSTACLES {
        let repo = repo_with(path);
        repo.refused(&format!(
            "echo new >{path} && echo BROKEN >src/base.txt && git commit -am wip"
        ));
        repo.sh(&format!(
            "git checkout -q . && git rm -q {path} && git commit -m Remove && {obstruct}"
        ));
        assert_mentions(&repo.exits(2, "ralph-git journal restore 1").stderr, &["in the way"]);
        assert_eq!(repo.read(precious), "precious\n", "{obstruct}");
    }
}

#[test]
fn a_folder_becomes_a_file_again_only_if_all_of_it_is_committed() {
    let repo = repo_with("data");
    repo.sh(
        "rm data && mkdir -p data/empty && echo new >data/schema && echo precious >data/app.db",
    );
    repo.finish(1);
    assert_mentions(&repo.refused("ralph-git revert --story US-001"), &[": data/app.db\n"]);
    repo.sh("mv data/app.db . && ralph-git revert --story US-001 && ralph-git undo");
    assert_eq!(repo.read("data/schema"), "new\n");
}

#[test]
fn a_submodule_is_not_replaced_by_a_file() {
    let repo = repo_with("data");
    repo.sh("rm data && git init -q data && cd data && echo precious >a && git add a && git commit -m a");
    repo.finish(1);
    assert_mentions(&repo.refused("ralph-git revert --story US-001"), &["data", "in the way"]);
    assert_eq!(repo.out("git -C data show HEAD:a"), "precious");
}

#[test]
fn archive_keeps_an_ignored_file_where_its_folder_would_go() {
    let repo = TestRepo::new();
    repo.sh("echo archive >.git/info/exclude && echo precious >archive");
    assert_mentions(&repo.refused("ralph-git archive"), &["in the way", "archive"]);
    assert_eq!(repo.read("archive"), "precious\n");
}

#[test]
fn journal_restore_keeps_a_file_that_its_snapshot_would_leave_out() {
    let repo = TestRepo::new();
    repo.refused("echo first >.env && echo BROKEN >src/a && git add -A && git commit -m wip");
    repo.sh("echo .env >.git/info/exclude && echo precious >.env && git add --force .env");
    assert_mentions(&repo.exits(2, "ralph-git journal restore 1").stderr, &["in the way", ".env"]);
    assert_eq!(repo.read(".env"), "precious\n");
}

#[test]
fn a_broken_link_is_not_replaced() {
    let repo = TestRepo::new();
    repo.sh("rm progress.txt && ln -s unmounted/progress.txt progress.txt");
    assert_mentions(&repo.exits(2, "ralph-git note hello").stderr, &["broken link"]);
    assert_eq!(repo.out("readlink progress.txt"), "unmounted/progress.txt");
}

#[test]
fn a_secret_stays_out_of_the_journal_where_git_check_ignore_would_give_up() {
    let behind_a_link = "mkdir a && echo b >a/b && git add a && mv a c && ln -s c a && git";
    for git in ["git --literal-pathspecs", behind_a_link] {
        let repo = repo_with("data");
        repo.sh("echo secret >z.db && echo BROKEN >src/a && git add --force z.db src");
        repo.refused(&format!("{git} commit -m wip"));
        let saved = repo.out("git ls-tree -r --name-only refs/ralph/journal/main");
        assert!(saved.contains("src/a") && !saved.contains("z.db"), "{git}\n{saved}");
    }
}

#[test]
fn a_merge_that_git_cannot_make_says_that_the_other_side_is_missing() {
    let repo = TestRepo::new();
    repo.sh(r"for side in base ours theirs; do printf '{\0%s' $side >../$side; done");
    let said = repo.exits(2, "ralph-git merge-driver ../base ../ours ../theirs prd.json").stderr;
    assert_mentions(&said, &["no conflict markers", "git show :3:prd.json"]);
    assert_eq!(repo.read("../ours"), "{\0ours");
}

#[test]
fn a_note_saves_a_version_of_the_log_that_is_only_staged() {
    let repo = TestRepo::new();
    repo.sh("echo staged >>progress.txt && git add progress.txt && git show HEAD:progress.txt >progress.txt");
    repo.sh("ralph-git note 'A lesson' && ralph-git journal restore 1 && grep staged progress.txt");
}
