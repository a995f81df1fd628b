//! The same loop in every kind of repository.

use crate::test_repo::{NO_HOOKS, TEST_GATE, TestRepo, assert_mentions};

const SUBMODULE: &str = "git -c protocol.file.allow=always submodule -q";

/// Takes a started repository through refusals, commits, `sync`, `revert` and `undo`, first with a clean
/// working tree and then with red work lying about.
#[track_caller]
fn exercise_a_loop(repo: &TestRepo) {
    let logged = |id: &str| {
        assert_eq!(repo.out("git show HEAD:./progress.txt").matches(id).count(), 1, "{id}");
        assert_eq!(repo.read("progress.txt").matches(id).count(), 1, "{id}");
    };
    repo.write("src/red.txt", "BROKEN\n");
    assert_mentions(&repo.refused("git add src && git commit -m 'Red'"), &["off by one"]);
    repo.write("src/red.txt", "mended, but not staged\n");
    assert_mentions(&repo.refused("git commit -m 'Red'"), &["off by one"]);
    repo.sh("git rm -qf src/red.txt");

    repo.finish(1);
    repo.assert_stamped();
    logged("US-001");
    repo.assert_clean();

    repo.append("src/base.txt", "BROKEN, unstaged\n");
    repo.write("src/untracked.txt", "BROKEN, untracked\n");
    let lying_about = || (repo.out("git status --porcelain"), repo.read("src/base.txt"));
    let before = lying_about();
    repo.implement(2);
    repo.flip(2);
    let editor = r#"GIT_EDITOR='edit() { { echo "feat: US-002"; cat "$1"; } >"$1.new"; mv "$1.new" "$1"; }; edit'"#;
    repo.sh(&format!("git add prd.json src/story2.txt && {editor} git commit -q"));
    repo.assert_stamped();
    assert_eq!(repo.trailer("Ralph-Story"), "US-002");
    logged("US-002");

    repo.implement(3);
    repo.sh(&format!("git add src/story3.txt && {NO_HOOKS} commit -qm 'feat: US-003'"));
    repo.flip(3);
    repo.exits(1, "ralph-git sync --check");
    repo.sh("ralph-git sync && ralph-git sync --check");
    repo.assert_stamped();
    logged("US-003");
    assert_eq!(repo.states(), "gated gated gated");
    assert_eq!(lying_about(), before);

    repo.sh("ralph-git revert --story US-002 && test ! -e src/story2.txt");
    repo.assert_stamped();
    assert_eq!(repo.states(), "gated open gated");
    assert_eq!(lying_about(), before);

    repo.sh("ralph-git undo && test -e src/story2.txt");
    repo.assert_stamped();
    repo.sh("git diff --exit-code HEAD~2 HEAD -- src prd.json");
    assert_eq!(lying_about(), before);
    repo.sh("ralph-git verify --base start --replay && git fsck --strict");
}

/// A started repository in a repository that `init` makes, or `None` where this git cannot.
fn repo_made_by(init: &str) -> Option<TestRepo> {
    let repo = TestRepo::uncommitted();
    let made = repo.try_sh(&format!("rm -rf .git && {init}"));
    if made.code != Some(0) {
        eprintln!("skipped, since this machine cannot `{init}`: {}", made.stderr);
        return None;
    }
    Some(repo.start(""))
}

fn exercise_in(init: &str) -> Option<TestRepo> {
    repo_made_by(init).inspect(exercise_a_loop)
}

/// Runs `script`, and carries on in `dir`.
fn moved(mut repo: TestRepo, script: &str, dir: &str) -> TestRepo {
    repo.sh(script);
    repo.dir = repo.dir.join(dir).canonicalize().unwrap();
    repo
}

/// A repository with a folder for a sparse checkout to leave out, which the gate needs.
fn repo_with_a_far_folder() -> TestRepo {
    let repo = TestRepo::uncommitted();
    repo.write("far/away/data.txt", "data\n");
    repo.start("[[gate]]\nname = 'whole'\nrun = 'test -f far/away/data.txt'")
}

#[test]
fn a_linked_worktree() {
    exercise_a_loop(&moved(TestRepo::new(), "git worktree add -q ../linked", "../linked"));
}

#[test]
fn a_worktree_of_a_bare_repository() {
    let script = "git clone -q --bare . ../bare.git && git -C ../bare.git worktree add -q ../linked && ralph-git -C ../linked install";
    exercise_a_loop(&moved(TestRepo::new(), script, "../linked"));
}

#[test]
fn a_project_that_is_a_submodule() {
    let script = format!(
        "git init -q ../parent && cd ../parent && {SUBMODULE} add ../shop && ralph-git -C shop install"
    );
    exercise_a_loop(&moved(TestRepo::new(), &script, "../parent/shop"));
}

fn repo_with_a_submodule() -> TestRepo {
    let repo = TestRepo::uncommitted();
    repo.write("../library/part.txt", "part\n");
    repo.sh("cd ../library && git init -q && git add . && git commit -qm Part");
    repo.sh(&format!("{SUBMODULE} add ../library src/library"));
    repo.start("[[gate]]\nname = 'whole'\nrun = 'test -f src/library/part.txt'")
}

#[test]
fn a_project_with_a_submodule() {
    exercise_a_loop(&repo_with_a_submodule());
}

#[test]
fn a_submodule_is_gated_as_it_is_pinned() {
    let repo = repo_with_a_submodule();
    repo.write("src/library/part.txt", "BROKEN\n");
    repo.finish(1);
    repo.assert_stamped();

    repo.sh("git -C src/library commit -qam Break && git add src/library");
    repo.write("src/library/part.txt", "mended, but not committed\n");
    assert_mentions(&repo.refused("git commit -m 'feat: US-002'"), &["off by one"]);

    repo.sh("cd src/library && git rm -qf part.txt && git commit -qm Remove && echo untracked >part.txt");
    assert_mentions(&repo.refused("git commit -am 'feat: US-002'"), &["gate `whole`"]);
}

#[test]
fn a_submodule_is_an_input_if_its_files_are() {
    let repo = repo_with_a_submodule();
    repo.append("ralph-git.toml", "inputs = ['src/library/**']\n");
    repo.commit_with("RALPH_OVERRIDE=narrow git", "Narrow the gate");
    repo.sh("echo BROKEN >src/library/part.txt && git -C src/library commit -qam Break");
    assert_mentions(&repo.refused("git commit -am 'Update the library'"), &["off by one"]);
}

#[test]
fn a_gate_cannot_pass_while_a_submodule_is_missing() {
    let repo = TestRepo::new();
    repo.write("../library/part.txt", "BROKEN\n");
    repo.sh("cd ../library && git init -q && git add . && git commit -qm Part");
    repo.sh(&format!("{SUBMODULE} add ../library src/library"));
    let said = repo.exits(1, "git submodule -q deinit -f src/library && ralph-git check").all();
    assert_mentions(&said, &["a submodule is not checked out", "git submodule update --init"]);
    repo.exits(1, &format!("{SUBMODULE} update --init && ralph-git check"));
}

#[test]
fn a_gate_that_fails_without_a_submodule_says_how_to_get_it() {
    let repo = repo_with_a_submodule();
    repo.finish(1);
    repo.sh("git submodule -q deinit -f src/library");
    repo.implement(2);
    let advice = ["without the submodule src/library", "git submodule update --init"];
    assert_mentions(&repo.refused("git add -A && git commit -m 'feat: US-002'"), &advice);
    assert_mentions(&repo.exits(1, "ralph-git verify --replay").all(), &advice);
}

#[test]
fn a_move_of_a_submodule_is_reverted_and_brought_back() {
    let repo = repo_with_a_submodule();
    repo.sh("cd src/library && echo more >>part.txt && git commit -qam More");
    repo.finish(1);
    repo.sh(
        "ralph-git revert --story US-001 && git diff --quiet start HEAD -- src && ralph-git undo",
    );
    repo.assert_stamped();
    repo.assert_clean();
}

#[test]
fn a_project_in_a_subfolder() {
    let repo = TestRepo::uncommitted();
    repo.write(
        "ralph-git.toml",
        &format!("plan = 'app/prd.json'\n{}", TEST_GATE.replace("'sh", "'cd app && sh")),
    );
    let script = "mkdir app && mv prd.json progress.txt src app && git add -A && git commit -qm Start && git tag start && ralph-git -C app install";
    exercise_a_loop(&moved(repo, script, "app"));
}

#[test]
fn a_sparse_checkout() {
    for index in ["--no-sparse-index", "--sparse-index"] {
        let repo = repo_with_a_far_folder();
        repo.sh(&format!("git sparse-checkout set --cone {index} src"));
        exercise_a_loop(&repo);
        repo.sh("test ! -e far && git cat-file -e HEAD:far/away/data.txt");
    }
}

#[test]
fn a_refusal_in_a_sparse_checkout_asks_only_for_files_that_are_there() {
    let repo = repo_with_a_far_folder();
    repo.sh("git sparse-checkout set --cone src && echo BROKEN >src/base.txt");
    let said = repo.refused("ralph-git check") + &repo.refused("git commit -am wip");
    assert!(!said.contains("git add --"), "{said}");
    let said = repo.refused("echo new >src/new.txt && git commit -am wip");
    assert!(said.contains("git add -- src/new.txt") && !said.contains("far/"), "{said}");
}

#[test]
fn a_plan_outside_the_sparse_cone_stays_outside() {
    let repo = TestRepo::uncommitted();
    repo.sh("mkdir loop && mv prd.json progress.txt loop");
    let repo = repo.start("plan = 'loop/prd.json'");
    repo.implement(1);
    repo.sh("ralph-git story done US-001");
    repo.commit("feat: US-001");
    repo.sh("git sparse-checkout set --cone src && ralph-git revert --story US-001");
    assert_eq!(repo.states(), "open open open");
    repo.assert_clean();
}

#[test]
fn a_partial_clone() {
    for filter in ["blob:none", "tree:0"] {
        let repo = repo_with_a_far_folder();
        repo.write("far/away/data.txt", "later\n");
        repo.sh("ralph-git note 'An earlier log'");
        repo.commit("Change the data");
        let script = format!(
            "git config uploadpack.allowFilter true && git clone -q --sparse --filter={filter} \"file://$PWD\" ../partial \
             && cd ../partial && git sparse-checkout set src && git rev-list --objects --missing=print HEAD | grep -q '^?' && ralph-git install"
        );
        exercise_a_loop(&moved(repo, &script, "../partial"));
    }
}

#[test]
fn a_shallow_clone() {
    let repo = TestRepo::unconfigured();
    repo.sh("git tag -d start");
    let script =
        "git clone -q --depth 1 \"file://$PWD\" ../shallow && ralph-git -C ../shallow install";
    exercise_a_loop(&moved(repo.start(""), script, "../shallow"));
}

#[test]
fn a_commit_may_be_named_by_its_message() {
    let repo = TestRepo::uncommitted().start("");
    repo.implement(1);
    repo.commit("Add the cart");
    repo.implement(2);
    repo.commit("Add the till");
    assert!(repo.out("ralph-git revert --dry-run --to ':/Add the cart'").contains("Add the till"));
}

#[test]
fn sha_256() {
    exercise_in("git init -q --object-format=sha256");
}

#[test]
fn reftable() {
    exercise_in("git init -q --ref-format=reftable");
}

#[test]
fn reftable_with_a_tag_that_is_named_as_the_branch_is() {
    if let Some(repo) = repo_made_by("git init -q --ref-format=reftable") {
        let briefing = repo.out("git switch -qc cart && git tag cart && ralph-git resume");
        assert!(briefing.contains("cart") && !briefing.contains("heads/"), "{briefing}");
    }
}

#[test]
fn reftable_in_a_linked_worktree() {
    if let Some(repo) = repo_made_by("git init -q --ref-format=reftable --object-format=sha256") {
        exercise_a_loop(&moved(repo, "git worktree add -q ../linked", "../linked"));
    }
}

#[test]
fn a_split_index_and_many_files() {
    exercise_in("git init -q && git config core.splitIndex true");
    exercise_in("git init -q && git config feature.manyFiles true");
}

#[test]
fn signed_commits() {
    let init = "git init -q && ssh-keygen -q -t ed25519 -N '' -f ../key && echo \"loop@example.com $(cat ../key.pub)\" >../signers \
        && git config gpg.format ssh && git config user.signingKey \"$HOME/key\" && git config commit.gpgSign true \
        && git config gpg.ssh.allowedSignersFile \"$HOME/signers\"";
    if let Some(repo) = exercise_in(init) {
        assert_eq!(repo.out("git log --format='%G?' | sort -u"), "G");
    }
}

#[test]
fn autocrlf() {
    let repo = TestRepo::new();
    repo.sh(
        "git config core.autocrlf true && rm -r prd.json progress.txt src && git checkout -q .",
    );
    exercise_a_loop(&repo);
    assert_eq!(repo.out("git ls-files --eol | cut -d' ' -f1 | sort -u"), "i/lf");
    assert_mentions(&repo.out("git ls-files --eol progress.txt"), &["w/crlf"]);
}

/// Like LFS, the filter commits a pointer and keeps the content in the git directory.
#[test]
fn clean_and_smudge_filters() {
    let init = r#"git init -q && echo 'src/** filter=store' >.gitattributes && git config filter.store.required true \
        && git config filter.store.clean 'git hash-object -w --stdin' && git config filter.store.smudge 'git cat-file blob $(cat)'"#;
    let repo = exercise_in(init).unwrap();
    assert_eq!(repo.out("git show HEAD:src/story2.txt").len(), repo.head().len());
    assert_mentions(&repo.read("src/story2.txt"), &["story 2, step 11"]);
}

#[test]
fn another_comment_character() {
    for marker in ["';'", "auto"] {
        let repo =
            exercise_in(&format!("git init -q && git config core.commentChar {marker}")).unwrap();
        // Versions of git differ in what they keep of this under `auto`.
        let keeps_line = |git: &str| {
            repo.sh(&format!("GIT_EDITOR=true {git} commit -q --allow-empty -e -m Tidy -m '#12'"));
            repo.out("git log -1 --format=%b").contains("#12")
        };
        assert_eq!(keeps_line(NO_HOOKS), keeps_line("git"));
        repo.assert_stamped();
        assert!(!repo.out("git log --format=%B").contains("On branch"));
    }
}

#[test]
fn a_repository_at_an_odd_path() {
    let mut repo = TestRepo::uncommitted();
    let odd = repo.dir.with_file_name("it's \"a\" $hop é [1]");
    std::fs::rename(&repo.dir, &odd).unwrap();
    repo.dir = odd;
    exercise_a_loop(&repo.start(""));
}

#[test]
fn files_with_odd_names() {
    let repo = TestRepo::new();
    let names = r#"for name in 'a b' '-n' '*' ':(top)x' "$(printf 'caf\351')" "$(printf 'two\nlines')"; do"#;
    if repo.try_sh(&format!("{names} echo odd >\"src/$name\" || exit; done")).code != Some(0) {
        return eprintln!("skipped, since this file system takes only UTF-8 names");
    }
    repo.finish(1);
    repo.assert_stamped();
    repo.sh(r#"echo BROKEN >"$(printf 'src/caf\351')" && git add src && echo odd >"$(printf 'src/caf\351')""#);
    assert_mentions(&repo.refused("git commit -m Red"), &["off by one"]);
    assert_mentions(&repo.refused("ralph-git revert --story US-001"), &["in the way"]);
    repo.sh("git add src && ralph-git revert --story US-001");
    assert_eq!(repo.out("ls src"), "base.txt");
    repo.sh(&format!("ralph-git undo && {names} test -f \"src/$name\" || exit; done"));
    repo.assert_clean();
}

#[test]
fn a_foreign_repository_is_refused_until_git_trusts_it() {
    let repo = TestRepo::new();
    if repo.try_sh("test $(id -u) = 0 && chown -R 65534 .").code != Some(0) {
        return eprintln!("skipped, since only root can give a repository away");
    }
    for command in ["status", "log", "audit", "verify", "sync", "check", "install", "note hello"] {
        let said = repo.exits(2, &format!("ralph-git {command}")).stderr;
        assert_mentions(&said, &["dubious ownership", "safe.directory"]);
    }
    // A repository cannot vouch for itself.
    repo.exits(2, "git config -f .git/config safe.directory '*' && ralph-git status");
    for trust in ["'*'", "\"$PWD\"", "\"$PWD/\"", "\"${PWD%/*}/*\"", "'~/shop'", "/elsewhere"] {
        repo.sh(&format!("git config --global safe.directory {trust}"));
        let works = |command| repo.try_sh(command).code == Some(0);
        assert_eq!(works("ralph-git status"), works("git status"), "{trust}");
    }
    repo.sh("git config --global safe.directory \"$PWD\"");
    exercise_a_loop(&repo);
}
