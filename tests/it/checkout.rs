//! Gates see exactly what is committed, whatever else lies in the working tree.

use crate::shop::{Shop, assert_mentions};

/// A shop whose first gate is `run`, and that ignores `ignored`.
fn with_gate(run: &str, ignored: &str) -> Shop {
    let shop = Shop::draft();
    shop.write(".gitignore", ignored);
    shop.start(&format!("[[gate]]\nname = 'own'\nrun = '''{run}'''\n"))
}

/// Stages `staged` as `path`, leaves `working` there unstaged, and tells whether the commit is made.
fn commits(shop: &Shop, path: &str, staged: &str, working: &str) -> bool {
    shop.write(path, staged);
    shop.sh(&format!("git add {path}"));
    shop.write(path, working);
    let is_made = shop.try_sh("git commit -m wip").code == Some(0);
    assert_eq!(shop.read(path), working);
    is_made
}

#[test]
fn gates_run_in_place_only_while_nothing_but_logs_and_bookkeeping_differ() {
    let shop = with_gate("pwd -P >\"$HOME/place\"", "");
    let in_place = |setup: &str| {
        shop.append("src/base.txt", "more\n");
        shop.sh(&format!("{setup} && git commit -qm More src/base.txt"));
        shop.read("../place").trim() == shop.dir.to_str().unwrap()
    };
    assert!(in_place("touch ralph.log && echo note >>progress.txt"));
    assert!(!in_place("touch src/draft.txt"));
    assert!(!in_place("git add -N src/draft.txt"));
    assert!(in_place("git rm -qf src/draft.txt"));
    assert_eq!(shop.out("git worktree list | wc -l; git stash list"), "1");
}

#[test]
fn an_edit_that_git_was_told_to_overlook_does_not_reach_a_gate() {
    for flag in ["--assume-unchanged", "--skip-worktree"] {
        let shop = Shop::new();
        shop.write("src/a.txt", "BROKEN\n");
        shop.sh(&format!(
            "git add -A && git update-index {flag} src/a.txt && echo fine >src/a.txt"
        ));
        shop.refused("git commit -m wip");
    }
}

#[test]
fn a_forgotten_file_is_named_and_nothing_lingers_from_an_earlier_run() {
    let shop = with_gate("test -f src/needed.txt && touch litter", "");
    shop.write("src/needed.txt", "x\n");
    shop.write("draft.txt", "x\n");
    shop.sh("git add src && git commit -qm Add && git rm -q --cached src/needed.txt");
    assert_mentions(
        &shop.refused("git commit -m Drop"),
        &["private checkout", "git add -- draft.txt src/needed.txt"],
    );
    assert!(!shop.dir.join("litter").exists());
}

#[test]
fn dependencies_are_borrowed_and_build_output_is_not() {
    let shop = with_gate(
        "test -f node_modules/dist/index.js && test -f .env && test ! -e dist && echo x >.env && git ls-files | grep -q base",
        "node_modules/\ndist/\n.env\n",
    );
    shop.write("node_modules/dist/index.js", "");
    shop.write("dist/stale.js", "");
    shop.write(".env", "SECRET=1\n");
    for round in ["one\n", "two\n"] {
        assert!(commits(&shop, "src/a.txt", round, "unstaged\n"));
    }
    assert_eq!(shop.read(".env"), "SECRET=1\n");
    assert!(shop.dir.join("node_modules/dist/index.js").exists());
}

#[test]
fn a_workspace_link_leads_to_the_committed_package() {
    let shop = with_gate(
        "grep good node_modules/@shop/cart/index.js node_modules/.bin/cart",
        "node_modules/\n",
    );
    shop.write("packages/cart/index.js", "");
    shop.sh("mkdir -p node_modules/@shop node_modules/.bin && ln -s ../../packages/cart node_modules/@shop/cart && ln -s ../@shop/cart/index.js node_modules/.bin/cart");
    assert!(!commits(&shop, "packages/cart/index.js", "bad\n", "good\n"));
    assert!(commits(&shop, "packages/cart/index.js", "good\n", "bad\n"));
}

#[test]
fn an_editable_install_leads_to_the_committed_sources() {
    let shop = with_gate(
        "grep good \"$(cat .venv/lib/python3.11/site-packages/shop.pth)/shop.py\"",
        ".venv/\n",
    );
    shop.write(".venv/pyvenv.cfg", "");
    shop.write(
        ".venv/lib/python3.11/site-packages/shop.pth",
        &format!("{}/src\n", shop.dir.display()),
    );
    assert!(!commits(&shop, "src/shop.py", "bad\n", "good\n"));
    assert!(commits(&shop, "src/shop.py", "good\n", "bad\n"));
}

#[test]
fn a_search_path_into_the_working_tree_is_redirected() {
    let shop = with_gate("grep good \"$PYTHONPATH/a.txt\"", "");
    shop.sh("echo bad >src/a.txt && git add -A && echo good >src/a.txt");
    assert_mentions(
        &shop.refused("PYTHONPATH=\"$PWD/src\" git commit -m wip"),
        &["gate `own` failed"],
    );
}

#[test]
fn an_install_that_cannot_be_relinked_is_refused_with_the_files_to_stage() {
    let shop = Shop::new();
    shop.write("../site/shop.pth", &format!("{}/src\n", shop.dir.display()));
    shop.write("../bin/python3", "#!/bin/sh\necho \"$HOME/site\"\n");
    shop.write("src/helper.py", "");
    shop.append("src/base.txt", "more\n");
    let said =
        shop.refused("chmod +x ../bin/python3 && PATH=\"$HOME/bin:$PATH\" git commit -am wip");
    assert_mentions(&said, &["editable install", "git add -- src/helper.py"]);
}

#[test]
fn an_edit_during_the_gates_does_not_spoil_or_fake_a_pass() {
    let shop = with_gate("echo saved >\"$HOME/shop/src/a.txt\"", "");
    shop.write("src/a.txt", "BROKEN\n");
    assert_mentions(&shop.refused("git add -A && git commit -m wip"), &["off by one"]);
    shop.write("src/a.txt", "fine\n");
    shop.commit("wip");
    assert_eq!(shop.out("git show HEAD:src/a.txt; cat src/a.txt"), "fine\nsaved");
}

#[test]
fn no_kind_of_difference_gets_past_the_quick_scan() {
    let shop = with_gate("pwd -P >\"$HOME/place\"", "*.tmp\n");
    shop.write("lib/deep/a.txt", "one\n");
    shop.commit("Add a library");
    for (change, is_in_place) in [
        ("touch lib/deep/a.txt lib/x.tmp && mkdir -p lib/empty", true),
        (
            "cp -p lib/deep/a.txt ../then && echo two >lib/deep/a.txt && touch -r ../then lib/deep/a.txt",
            false,
        ),
        ("chmod +x lib/deep/a.txt", false),
        ("rm lib/deep/a.txt", false),
        ("mkdir lib/new && touch lib/new/b.txt", false),
        ("mv lib/deep ../deep && ln -s ../../deep lib/deep", false),
    ] {
        shop.append("src/base.txt", "more\n");
        shop.sh(&format!("git add src && {change} && git commit -qm More"));
        assert_eq!(
            shop.read("../place").trim() == shop.dir.to_str().unwrap(),
            is_in_place,
            "{change}"
        );
        shop.sh("rm -r lib && git checkout -q .");
    }
}

#[test]
fn a_mode_that_git_was_told_to_overlook_does_not_reach_a_gate() {
    let shop = with_gate("[ ! -e check.sh ] || ./check.sh", "");
    shop.write("check.sh", "#!/bin/sh\n");
    shop.sh("git config core.fileMode false && chmod +x check.sh && git add -A");
    assert_mentions(&shop.refused("git commit -m Script"), &["git add --chmod=+x"]);
    // The pause lets git settle on an index that the commit will not write again.
    shop.sh("chmod -R +x . && sleep 1.1 && git status && git write-tree");
    shop.refused("chmod +x .git/index && git commit -m Script");
    shop.sh("git add --chmod=+x check.sh && chmod -x check.sh && git commit -qm Script");
    shop.assert_stamped();
}

#[test]
fn a_committed_link_into_the_working_tree_shows_a_gate_no_unstaged_work() {
    let shop = with_gate("! grep BROKEN current/base.txt file", "");
    shop.sh("ln -s \"$PWD/src\" current && ln -s \"$PWD/src/file\" file && touch src/file && git add -A && git commit -qm Link");
    assert!(!commits(&shop, "src/base.txt", "BROKEN\n", "fine\n"));
    assert_mentions(&shop.refused("git commit -m wip"), &["a link", "git add -- src/base.txt"]);
    shop.refused("rm src/base.txt && git commit -m wip");
    shop.sh("echo fine >src/base.txt && echo BROKEN >src/file && git add src && rm src/file current && git add current");
    assert_mentions(&shop.refused("git commit -m wip"), &["git add -- src/file"]);
    shop.sh("touch src/file && git add src");
    assert!(commits(&shop, "elsewhere.txt", "staged\n", "unstaged\n"));
}

#[test]
fn a_large_tree_that_was_listed_before_hides_no_untracked_file() {
    let shop = with_gate("pwd -P >\"$HOME/place\"", "");
    shop.sh(
        "mkdir -p lib/deep && (cd lib && seq 2000 | xargs touch) && touch lib/deep/a && git add -A",
    );
    let in_place = |setup: &str| {
        shop.append("src/base.txt", "more\n");
        // The pause makes each folder older than the commit's index, so that it is remembered.
        shop.sh(&format!("{setup} && git add src && sleep 0.05 && git commit -qm More"));
        shop.read("../place").trim() == shop.dir.to_str().unwrap()
    };
    for (hide, mend) in [
        ("touch -r lib ../time && touch lib/new && touch -r ../time lib", "rm lib/new"),
        ("git rm -q --cached lib/7", "git add lib/7"),
        ("git rm -qr --cached lib/deep", "git add lib/deep"),
        ("seq 100 >.git/ralph/folders && touch lib/deep/new", "rm lib/deep/new"),
    ] {
        assert!(in_place("true") && shop.dir.join(".git/ralph/folders").exists());
        assert!(!in_place(hide) && !in_place("true"), "{hide}");
        shop.sh(mend);
    }
}
