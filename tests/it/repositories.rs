//! The same loop in every kind of repository.

use crate::shop::{NO_HOOKS, Shop, TEST_GATE, assert_mentions};

const SUBMODULE: &str = "git -c protocol.file.allow=always submodule -q";

/// Takes a started shop through refusals, commits, `sync`, `revert` and `undo`, first with a clean
/// working tree and then with red work lying about.
#[track_caller]
fn live_through_a_loop(shop: &Shop) {
    let logged = |id: &str| {
        assert_eq!(shop.out("git show HEAD:./progress.txt").matches(id).count(), 1, "{id}");
        assert_eq!(shop.read("progress.txt").matches(id).count(), 1, "{id}");
    };
    shop.write("src/red.txt", "BROKEN\n");
    assert_mentions(&shop.refused("git add src && git commit -m 'Red'"), &["off by one"]);
    shop.write("src/red.txt", "mended, but not staged\n");
    assert_mentions(&shop.refused("git commit -m 'Red'"), &["off by one"]);
    shop.sh("git rm -qf src/red.txt");

    shop.finish(1);
    shop.assert_stamped();
    logged("US-001");
    shop.assert_clean();

    shop.append("src/base.txt", "BROKEN, unstaged\n");
    shop.write("src/untracked.txt", "BROKEN, untracked\n");
    let lying_about = || (shop.out("git status --porcelain"), shop.read("src/base.txt"));
    let before = lying_about();
    shop.implement(2);
    shop.flip(2);
    let editor = r#"GIT_EDITOR='edit() { { echo "feat: US-002"; cat "$1"; } >"$1.new"; mv "$1.new" "$1"; }; edit'"#;
    shop.sh(&format!("git add prd.json src/story2.txt && {editor} git commit -q"));
    shop.assert_stamped();
    assert_eq!(shop.trailer("Ralph-Story"), "US-002");
    logged("US-002");

    shop.implement(3);
    shop.sh(&format!("git add src/story3.txt && {NO_HOOKS} commit -qm 'feat: US-003'"));
    shop.flip(3);
    shop.exits(1, "ralph-git sync --check");
    shop.sh("ralph-git sync && ralph-git sync --check");
    shop.assert_stamped();
    logged("US-003");
    assert_eq!(shop.states(), "gated gated gated");
    assert_eq!(lying_about(), before);

    shop.sh("ralph-git revert --story US-002 && test ! -e src/story2.txt");
    shop.assert_stamped();
    assert_eq!(shop.states(), "gated open gated");
    assert_eq!(lying_about(), before);

    shop.sh("ralph-git undo && test -e src/story2.txt");
    shop.assert_stamped();
    shop.sh("git diff --exit-code HEAD~2 HEAD -- src prd.json");
    assert_eq!(lying_about(), before);
    shop.sh("ralph-git verify --base start --replay && git fsck --strict");
}

/// A started shop in a repository that `init` makes, or `None` where this git cannot.
fn shop_made_by(init: &str) -> Option<Shop> {
    let shop = Shop::draft();
    let made = shop.try_sh(&format!("rm -rf .git && {init}"));
    if made.code != Some(0) {
        eprintln!("skipped, since this machine cannot `{init}`: {}", made.stderr);
        return None;
    }
    Some(shop.start(""))
}

fn live_in(init: &str) -> Option<Shop> {
    shop_made_by(init).inspect(live_through_a_loop)
}

/// Runs `script`, and carries on in `dir`.
fn moved(mut shop: Shop, script: &str, dir: &str) -> Shop {
    shop.sh(script);
    shop.dir = shop.dir.join(dir).canonicalize().unwrap();
    shop
}

/// A shop with a folder for a sparse checkout to leave out, which the gate needs.
fn shop_with_a_far_folder() -> Shop {
    let shop = Shop::draft();
    shop.write("far/away/data.txt", "data\n");
    shop.start("[[gate]]\nname = 'whole'\nrun = 'test -f far/away/data.txt'")
}

#[test]
fn a_linked_worktree() {
    live_through_a_loop(&moved(Shop::new(), "git worktree add -q ../linked", "../linked"));
}

#[test]
fn a_worktree_of_a_bare_repository() {
    let script = "git clone -q --bare . ../bare.git && git -C ../bare.git worktree add -q ../linked && ralph-git -C ../linked install";
    live_through_a_loop(&moved(Shop::new(), script, "../linked"));
}

#[test]
fn a_project_that_is_a_submodule() {
    let script = format!(
        "git init -q ../parent && cd ../parent && {SUBMODULE} add ../shop && ralph-git -C shop install"
    );
    live_through_a_loop(&moved(Shop::new(), &script, "../parent/shop"));
}

fn shop_with_a_submodule() -> Shop {
    let shop = Shop::draft();
    shop.write("../library/part.txt", "part\n");
    shop.sh("cd ../library && git init -q && git add . && git commit -qm Part");
    shop.sh(&format!("{SUBMODULE} add ../library src/library"));
    shop.start("[[gate]]\nname = 'whole'\nrun = 'test -f src/library/part.txt'")
}

#[test]
fn a_project_with_a_submodule() {
    live_through_a_loop(&shop_with_a_submodule());
}

#[test]
fn a_submodule_is_judged_as_it_is_pinned() {
    let shop = shop_with_a_submodule();
    shop.write("src/library/part.txt", "BROKEN\n");
    shop.finish(1);
    shop.assert_stamped();

    shop.sh("git -C src/library commit -qam Break && git add src/library");
    shop.write("src/library/part.txt", "mended, but not committed\n");
    assert_mentions(&shop.refused("git commit -m 'feat: US-002'"), &["off by one"]);

    shop.sh("cd src/library && git rm -qf part.txt && git commit -qm Remove && echo untracked >part.txt");
    assert_mentions(&shop.refused("git commit -am 'feat: US-002'"), &["gate `whole`"]);
}

#[test]
fn a_pass_without_a_submodule_does_not_stand_once_it_is_there() {
    let shop = Shop::new();
    shop.write("../library/part.txt", "BROKEN\n");
    shop.sh("cd ../library && git init -q && git add . && git commit -qm Part");
    shop.sh(&format!("{SUBMODULE} add ../library src/library"));
    shop.sh("git submodule -q deinit -f src/library && ralph-git check");
    shop.exits(1, &format!("{SUBMODULE} update --init && ralph-git check"));
}

#[test]
fn a_gate_that_fails_without_a_submodule_says_how_to_get_it() {
    let shop = shop_with_a_submodule();
    shop.finish(1);
    shop.sh("git submodule -q deinit -f src/library");
    shop.implement(2);
    let advice = ["without the submodule src/library", "git submodule update --init"];
    assert_mentions(&shop.refused("git add -A && git commit -m 'feat: US-002'"), &advice);
    assert_mentions(&shop.exits(1, "ralph-git verify --replay").all(), &advice);
}

#[test]
fn a_move_of_a_submodule_is_taken_back_and_brought_back() {
    let shop = shop_with_a_submodule();
    shop.sh("cd src/library && echo more >>part.txt && git commit -qam More");
    shop.finish(1);
    shop.sh(
        "ralph-git revert --story US-001 && git diff --quiet start HEAD -- src && ralph-git undo",
    );
    shop.assert_stamped();
    shop.assert_clean();
}

#[test]
fn a_project_in_a_subfolder() {
    let shop = Shop::draft();
    shop.write(
        "ralph-git.toml",
        &format!("plan = 'app/prd.json'\n{}", TEST_GATE.replace("'sh", "'cd app && sh")),
    );
    let script = "mkdir app && mv prd.json progress.txt src app && git add -A && git commit -qm Start && git tag start && ralph-git -C app install";
    live_through_a_loop(&moved(shop, script, "app"));
}

#[test]
fn a_sparse_checkout() {
    for index in ["--no-sparse-index", "--sparse-index"] {
        let shop = shop_with_a_far_folder();
        shop.sh(&format!("git sparse-checkout set --cone {index} src"));
        live_through_a_loop(&shop);
        shop.sh("test ! -e far && git cat-file -e HEAD:far/away/data.txt");
    }
}

#[test]
fn a_refusal_in_a_sparse_checkout_asks_only_for_files_that_are_there() {
    let shop = shop_with_a_far_folder();
    shop.sh("git sparse-checkout set --cone src && echo BROKEN >src/base.txt");
    let said = shop.refused("ralph-git check") + &shop.refused("git commit -am wip");
    assert!(!said.contains("git add --"), "{said}");
    let said = shop.refused("echo new >src/new.txt && git commit -am wip");
    assert!(said.contains("git add -- src/new.txt") && !said.contains("far/"), "{said}");
}

#[test]
fn a_plan_outside_the_sparse_cone_stays_outside() {
    let shop = Shop::draft();
    shop.sh("mkdir loop && mv prd.json progress.txt loop");
    let shop = shop.start("plan = 'loop/prd.json'");
    shop.implement(1);
    shop.sh("ralph-git story done US-001");
    shop.commit("feat: US-001");
    shop.sh("git sparse-checkout set --cone src && ralph-git revert --story US-001");
    assert_eq!(shop.states(), "open open open");
    shop.assert_clean();
}

#[test]
fn a_partial_clone() {
    for filter in ["blob:none", "tree:0"] {
        let shop = shop_with_a_far_folder();
        shop.write("far/away/data.txt", "later\n");
        shop.sh("ralph-git note 'An earlier log'");
        shop.commit("Change the data");
        let script = format!(
            "git config uploadpack.allowFilter true && git clone -q --sparse --filter={filter} \"file://$PWD\" ../partial \
             && cd ../partial && git sparse-checkout set src && git rev-list --objects --missing=print HEAD | grep -q '^?' && ralph-git install"
        );
        live_through_a_loop(&moved(shop, &script, "../partial"));
    }
}

#[test]
fn a_shallow_clone() {
    let shop = Shop::unconfigured();
    shop.sh("git tag -d start");
    let script =
        "git clone -q --depth 1 \"file://$PWD\" ../shallow && ralph-git -C ../shallow install";
    live_through_a_loop(&moved(shop.start(""), script, "../shallow"));
}

#[test]
fn sha_256() {
    live_in("git init -q --object-format=sha256");
}

#[test]
fn reftable() {
    live_in("git init -q --ref-format=reftable");
}

#[test]
fn reftable_in_a_linked_worktree() {
    if let Some(shop) = shop_made_by("git init -q --ref-format=reftable --object-format=sha256") {
        live_through_a_loop(&moved(shop, "git worktree add -q ../linked", "../linked"));
    }
}

#[test]
fn a_split_index_and_many_files() {
    live_in("git init -q && git config core.splitIndex true");
    live_in("git init -q && git config feature.manyFiles true");
}

#[test]
fn signed_commits() {
    let init = "git init -q && ssh-keygen -q -t ed25519 -N '' -f ../key && echo \"loop@example.com $(cat ../key.pub)\" >../signers \
        && git config gpg.format ssh && git config user.signingKey \"$HOME/key\" && git config commit.gpgSign true \
        && git config gpg.ssh.allowedSignersFile \"$HOME/signers\"";
    if let Some(shop) = live_in(init) {
        assert_eq!(shop.out("git log --format='%G?' | sort -u"), "G");
    }
}

#[test]
fn autocrlf() {
    let shop = Shop::new();
    shop.sh(
        "git config core.autocrlf true && rm -r prd.json progress.txt src && git checkout -q .",
    );
    live_through_a_loop(&shop);
    assert_eq!(shop.out("git ls-files --eol | cut -d' ' -f1 | sort -u"), "i/lf");
    assert_mentions(&shop.out("git ls-files --eol progress.txt"), &["w/crlf"]);
}

/// Like LFS, the filter commits a pointer and keeps the content in the git directory.
#[test]
fn clean_and_smudge_filters() {
    let init = r#"git init -q && echo 'src/** filter=store' >.gitattributes && git config filter.store.required true \
        && git config filter.store.clean 'git hash-object -w --stdin' && git config filter.store.smudge 'git cat-file blob $(cat)'"#;
    let shop = live_in(init).unwrap();
    assert_eq!(shop.out("git show HEAD:src/story2.txt").len(), shop.head().len());
    assert_mentions(&shop.read("src/story2.txt"), &["story 2, step 11"]);
}

#[test]
fn another_comment_character() {
    for marker in ["';'", "auto"] {
        let shop =
            live_in(&format!("git init -q && git config core.commentChar {marker}")).unwrap();
        // Versions of git differ in what they keep of this under `auto`.
        let keeps_line = |git: &str| {
            shop.sh(&format!("GIT_EDITOR=true {git} commit -q --allow-empty -e -m Tidy -m '#12'"));
            shop.out("git log -1 --format=%b").contains("#12")
        };
        assert_eq!(keeps_line(NO_HOOKS), keeps_line("git"));
        shop.assert_stamped();
        assert!(!shop.out("git log --format=%B").contains("On branch"));
    }
}

#[test]
fn a_repository_at_an_odd_path() {
    let mut shop = Shop::draft();
    let odd = shop.dir.with_file_name("it's \"a\" $hop é [1]");
    std::fs::rename(&shop.dir, &odd).unwrap();
    shop.dir = odd;
    live_through_a_loop(&shop.start(""));
}

#[test]
fn files_with_odd_names() {
    let shop = Shop::new();
    let names = r#"for name in 'a b' '-n' '*' ':(top)x' "$(printf 'caf\351')" "$(printf 'two\nlines')"; do"#;
    if shop.try_sh(&format!("{names} echo odd >\"src/$name\" || exit; done")).code != Some(0) {
        return eprintln!("skipped, since this file system takes only UTF-8 names");
    }
    shop.finish(1);
    shop.assert_stamped();
    shop.sh(r#"echo BROKEN >"$(printf 'src/caf\351')" && git add src && echo odd >"$(printf 'src/caf\351')""#);
    assert_mentions(&shop.refused("git commit -m Red"), &["off by one"]);
    assert_mentions(&shop.refused("ralph-git revert --story US-001"), &["in the way"]);
    shop.sh("git add src && ralph-git revert --story US-001");
    assert_eq!(shop.out("ls src"), "base.txt");
    shop.sh(&format!("ralph-git undo && {names} test -f \"src/$name\" || exit; done"));
    shop.assert_clean();
}

#[test]
fn a_foreign_repository_is_refused_until_git_trusts_it() {
    let shop = Shop::new();
    if shop.try_sh("test $(id -u) = 0 && chown -R 65534 .").code != Some(0) {
        return eprintln!("skipped, since only root can give a repository away");
    }
    for command in ["status", "log", "audit", "verify", "sync", "check", "install", "note hello"] {
        let said = shop.exits(2, &format!("ralph-git {command}")).stderr;
        assert_mentions(&said, &["dubious ownership", "safe.directory"]);
    }
    // A repository cannot vouch for itself.
    shop.exits(2, "git config -f .git/config safe.directory '*' && ralph-git status");
    for trust in ["'*'", "\"$PWD\"", "\"$PWD/\"", "\"${PWD%/*}/*\"", "'~/shop'", "/elsewhere"] {
        shop.sh(&format!("git config --global safe.directory {trust}"));
        let works = |command| shop.try_sh(command).code == Some(0);
        assert_eq!(works("ralph-git status"), works("git status"), "{trust}");
    }
    shop.sh("git config --global safe.directory \"$PWD\"");
    live_through_a_loop(&shop);
}
