//! Gates see exactly what is committed, whatever else lies in the working tree.

use crate::test_repo::{TestRepo, assert_mentions};

/// A repository whose first gate is `run`, and that ignores `ignored`.
fn with_gate(run: &str, ignored: &str) -> TestRepo {
    let repo = TestRepo::uncommitted();
    repo.write(".gitignore", ignored);
    repo.start(&format!("[[gate]]\nname = 'own'\nrun = '''{run}'''\n"))
}

/// Stages `staged` as `path`, leaves `working` there unstaged, and tells whether the commit is made.
fn commits(repo: &TestRepo, path: &str, staged: &str, working: &str) -> bool {
    repo.write(path, staged);
    repo.sh(&format!("git add {path}"));
    repo.write(path, working);
    let is_made = repo.try_sh("git commit -m wip").code == Some(0);
    assert_eq!(repo.read(path), working);
    is_made
}

#[test]
fn gates_run_in_place_only_while_nothing_but_logs_and_bookkeeping_differ() {
    let repo = with_gate("pwd -P >\"$HOME/place\"", "");
    let in_place = |setup: &str| {
        repo.append("src/base.txt", "more\n");
        repo.sh(&format!("{setup} && git commit -qm More src/base.txt"));
        repo.read("../place").trim() == repo.dir.to_str().unwrap()
    };
    assert!(in_place("touch ralph.log && echo note >>progress.txt"));
    assert!(!in_place("touch src/draft.txt"));
    assert!(!in_place("git add -N src/draft.txt"));
    assert!(in_place("git rm -qf src/draft.txt"));
    assert_eq!(repo.out("git worktree list | wc -l; git stash list"), "1");
}

#[test]
fn an_edit_that_git_was_told_to_overlook_does_not_reach_a_gate() {
    for flag in ["--assume-unchanged", "--skip-worktree"] {
        let repo = TestRepo::new();
        repo.write("src/a.txt", "BROKEN\n");
        repo.sh(&format!(
            "git add -A && git update-index {flag} src/a.txt && echo fine >src/a.txt"
        ));
        repo.refused("git commit -m wip");
    }
}

#[test]
fn a_forgotten_file_is_named_and_nothing_lingers_from_an_earlier_run() {
    let repo = with_gate("test -f src/needed.txt && touch litter", "");
    repo.write("src/needed.txt", "x\n");
    repo.write("draft.txt", "x\n");
    repo.sh("git add src && git commit -qm Add && git rm -q --cached src/needed.txt");
    assert_mentions(
        &repo.refused("git commit -m Drop"),
        &["private checkout", "git add -- draft.txt src/needed.txt"],
    );
    assert!(!repo.dir.join("litter").exists());
}

#[test]
fn a_gate_in_the_checkout_does_not_write_to_ignored_data() {
    let repo = with_gate(
        "[ ! -d data ] || { grep -q mine data/a/db && echo test >data/a/db; }",
        "data/\n",
    );
    repo.write("data/a/db", "mine\n");
    assert!(commits(&repo, "src/a.txt", "staged\n", "unstaged\n"));
    assert_eq!(repo.read("data/a/db"), "mine\n");
}

#[test]
fn dependencies_are_borrowed_and_build_output_is_not() {
    let repo = with_gate(
        "test -f node_modules/dist/index.js && test -f .env && test ! -e dist && echo x >.env && git ls-files | grep -q base",
        "node_modules/\ndist/\n.env\n",
    );
    repo.write("node_modules/dist/index.js", "");
    repo.write("dist/stale.js", "");
    repo.write(".env", "SECRET=1\n");
    for staged in ["one\n", "two\n"] {
        assert!(commits(&repo, "src/a.txt", staged, "unstaged\n"));
    }
    assert_eq!(repo.read(".env"), "SECRET=1\n");
    assert!(repo.dir.join("node_modules/dist/index.js").exists());
}

#[test]
fn a_workspace_link_leads_to_the_committed_package() {
    let repo = with_gate(
        "grep good node_modules/@shop/cart/index.js node_modules/.bin/cart",
        "node_modules/\n",
    );
    repo.write("packages/cart/index.js", "");
    repo.sh("mkdir -p node_modules/@shop node_modules/.bin && ln -s ../../packages/cart node_modules/@shop/cart && ln -s ../@shop/cart/index.js node_modules/.bin/cart");
    assert!(!commits(&repo, "packages/cart/index.js", "bad\n", "good\n"));
    assert!(commits(&repo, "packages/cart/index.js", "good\n", "bad\n"));
}

#[test]
fn an_editable_install_leads_to_the_committed_sources() {
    let repo = with_gate(
        "grep good \"$(cat .venv/lib/python3.11/site-packages/shop.pth)/shop.py\"",
        ".venv/\n",
    );
    repo.write(".venv/pyvenv.cfg", "");
    repo.write(
        ".venv/lib/python3.11/site-packages/shop.pth",
        &format!("{}/src\n", repo.dir.display()),
    );
    assert!(!commits(&repo, "src/shop.py", "bad\n", "good\n"));
    assert!(commits(&repo, "src/shop.py", "good\n", "bad\n"));
}

#[test]
fn a_search_path_into_the_working_tree_is_redirected() {
    let repo = with_gate("grep good \"$PYTHONPATH/a.txt\"", "");
    repo.sh("echo bad >src/a.txt && git add -A && echo good >src/a.txt");
    assert_mentions(
        &repo.refused("PYTHONPATH=\"$PWD/src\" git commit -m wip"),
        &["gate `own` failed"],
    );
}

#[test]
fn an_install_that_cannot_be_relinked_is_refused_with_the_files_to_stage() {
    let repo = TestRepo::new();
    repo.write("../site/shop.pth", &format!("{}/src\n", repo.dir.display()));
    repo.write("../bin/python3", "#!/bin/sh\necho \"$HOME/site\"\n");
    repo.write("src/helper.py", "");
    repo.append("src/base.txt", "more\n");
    let said =
        repo.refused("chmod +x ../bin/python3 && PATH=\"$HOME/bin:$PATH\" git commit -am wip");
    assert_mentions(&said, &["editable install", "git add -- src/helper.py"]);
}

#[test]
fn an_edit_during_the_gates_does_not_spoil_or_fake_a_pass() {
    let repo = with_gate("echo saved >\"$HOME/shop/src/a.txt\"", "");
    repo.write("src/a.txt", "BROKEN\n");
    assert_mentions(&repo.refused("git add -A && git commit -m wip"), &["off by one"]);
    repo.write("src/a.txt", "fine\n");
    repo.commit("wip");
    assert_eq!(repo.out("git show HEAD:src/a.txt; cat src/a.txt"), "fine\nsaved");
}

#[test]
fn no_kind_of_difference_gets_past_the_quick_scan() {
    let repo = with_gate("pwd -P >\"$HOME/place\"", "*.tmp\n");
    repo.write("lib/deep/a.txt", "one\n");
    repo.commit("Add a library");
    for (change, is_in_place) in [
        ("touch lib/deep/a.txt lib/x.tmp", true),
        ("mkdir -p lib/empty", false),
        (
            "cp -p lib/deep/a.txt ../then && echo two >lib/deep/a.txt && touch -r ../then lib/deep/a.txt",
            false,
        ),
        ("chmod +x lib/deep/a.txt", false),
        ("rm lib/deep/a.txt", false),
        ("mkdir lib/new && touch lib/new/b.txt", false),
        ("mv lib/deep ../deep && ln -s ../../deep lib/deep", false),
    ] {
        repo.append("src/base.txt", "more\n");
        repo.sh(&format!("git add src && {change} && git commit -qm More"));
        assert_eq!(
            repo.read("../place").trim() == repo.dir.to_str().unwrap(),
            is_in_place,
            "{change}"
        );
        repo.sh("rm -r lib && git checkout -q .");
    }
}

#[test]
fn a_mode_that_git_was_told_to_overlook_does_not_reach_a_gate() {
    let repo = with_gate("[ ! -e check.sh ] || ./check.sh", "");
    repo.write("check.sh", "#!/bin/sh\n");
    repo.sh("git config core.fileMode false && chmod +x check.sh && git add -A");
    assert_mentions(&repo.refused("git commit -m Script"), &["git add --chmod=+x"]);
    // The pause lets git settle on an index that the commit will not write again.
    repo.sh("chmod -R +x . && sleep 1.1 && git status && git write-tree");
    repo.refused("chmod +x .git/index && git commit -m Script");
    repo.sh("git add --chmod=+x check.sh && chmod -x check.sh && git commit -qm Script");
    repo.assert_stamped();
}

#[test]
fn a_committed_link_into_the_working_tree_shows_a_gate_no_unstaged_work() {
    let repo = with_gate("! grep BROKEN current/base.txt file", "");
    repo.sh("ln -s \"$PWD/src\" current && ln -s \"$PWD/src/file\" file && touch src/file && git add -A && git commit -qm Link");
    assert!(!commits(&repo, "src/base.txt", "BROKEN\n", "fine\n"));
    assert_mentions(&repo.refused("git commit -m wip"), &["a link", "git add -- src/base.txt"]);
    repo.refused("rm src/base.txt && git commit -m wip");
    repo.sh("echo fine >src/base.txt && echo BROKEN >src/file && git add src && rm src/file current && git add current");
    assert_mentions(&repo.refused("git commit -m wip"), &["git add -- src/file"]);
    repo.sh("touch src/file && git add src");
    assert!(commits(&repo, "elsewhere.txt", "staged\n", "unstaged\n"));
}

#[test]
fn a_large_tree_that_was_listed_before_hides_no_untracked_file() {
    let repo = with_gate("pwd -P >\"$HOME/place\"", "");
    repo.sh(
        "mkdir -p lib/deep && (cd lib && seq 2000 | xargs touch) && touch lib/deep/a && git add -A",
    );
    let in_place = |setup: &str| {
        repo.append("src/base.txt", "more\n");
        // The pause makes each folder older than the commit's index, so that it is remembered.
        repo.sh(&format!("{setup} && git add src && sleep 0.05 && git commit -qm More"));
        repo.read("../place").trim() == repo.dir.to_str().unwrap()
    };
    for (hide, mend) in [
        ("touch -r lib ../time && touch lib/new && touch -r ../time lib", "rm lib/new"),
        ("git rm -q --cached lib/7", "git add lib/7"),
        ("git rm -qr --cached lib/deep", "git add lib/deep"),
        ("seq 100 >.git/ralph/folders && touch lib/deep/new", "rm lib/deep/new"),
    ] {
        assert!(in_place("true") && repo.dir.join(".git/ralph/folders").exists());
        assert!(!in_place(hide) && !in_place("true"), "{hide}");
        repo.sh(mend);
    }
}

#[test]
fn the_checkouts_that_were_used_least_lately_are_removed() {
    let repo = TestRepo::new();
    repo.sh("for n in $(seq 10 29); do
        old=../.cache/ralph-git/checkouts/old$n
        mkdir -p $old && printf %s \"$PWD\" >$old/owner && touch -t 200001${n}0000 $old/lock
    done");
    repo.implement(1);
    repo.sh("git add -A && echo unstaged >>src/base.txt && git commit -qm wip");
    let kept = repo.out("ls ../.cache/ralph-git/checkouts");
    assert!(
        kept.lines().count() == 12 && kept.contains("old19") && !kept.contains("old18"),
        "{kept}"
    );
}

/// A large tree that `monitor` watches, with a red commit staged and the fix left unstaged.
fn monitored(monitor: &str) -> TestRepo {
    let repo = TestRepo::new();
    repo.sh(
        "mkdir many && (cd many && seq 2000 | xargs touch) && git add -A && git commit -qm Grow",
    );
    repo.write("../says-nothing", "#!/bin/sh\nprintf 'token\\0'\n");
    repo.sh(&format!("chmod +x ../says-nothing && git config core.fsmonitor {monitor}"));
    repo.sh("echo BROKEN >src/a.txt && git add -A && sleep 1 && git status && git status");
    repo.write("src/a.txt", "mended\n");
    repo
}

#[test]
fn a_file_monitor_hides_no_edit() {
    // Where git has no daemon, `true` means no monitor.
    for monitor in ["true", "\"$PWD/../says-nothing\""] {
        let repo = monitored(monitor);
        let said = repo.refused("git commit -m Break");
        repo.sh("git fsmonitor--daemon stop; true");
        assert_mentions(&said, &["off by one"]);
    }
}

#[test]
fn a_worktree_inside_a_workspace_does_not_pass_with_the_outer_packages() {
    let repo = TestRepo::uncommitted();
    repo.write("package.json", r#"{"workspaces": ["src"]}"#);
    repo.write(".gitignore", "node_modules\n.worktrees\n");
    // It looks for `node_modules` in each folder upwards, as Node.js does.
    let up = r#"until [ -d node_modules ] || [ "$PWD" = / ]; do cd ..; done"#;
    repo.write("../gate.sh", &format!("{up}\ngrep -qx base node_modules/shop/base.txt\n"));
    repo.sh("mkdir node_modules && ln -s ../src node_modules/shop");
    let repo = repo.start("");
    repo.sh("git worktree add -q .worktrees/night && echo BROKEN >.worktrees/night/src/base.txt");
    let said = repo.exits(1, "git -C .worktrees/night commit -qam Break").stderr;
    assert_mentions(&said, &["node_modules; install the dependencies in this one"]);
}

#[test]
fn a_file_that_was_deleted_before_the_first_stamp_leaves_the_build_in_use() {
    let repo = TestRepo::uncommitted();
    repo.write(".gitignore", "dist/\n");
    repo.write("dist/built.js", "");
    repo.sh("echo 1 >old.txt && git add old.txt && git commit -qm Old && rm old.txt");
    let repo = repo.start("[[gate]]\nname = 'built'\nrun = 'test -e dist/built.js'");
    repo.implement(1);
    repo.commit("feat: US-001");
    assert_mentions(&repo.out("git log -1"), &["built=pass"]);
}
