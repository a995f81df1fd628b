//! Living with other people's hooks. The tests in `real` need the programs themselves, and
//! `scripts/managers` runs them.

use crate::shop::{NO_HOOKS, Shop, assert_mentions};

/// Writes an executable shell script.
pub fn hook(shop: &Shop, path: &str, script: &str) {
    shop.write(path, &format!("#!/bin/sh\n{script}\n"));
    shop.sh(&format!("chmod +x '{path}'"));
}

/// Whether this is git 2.54 or later.
pub fn has_configured_hooks(shop: &Shop) -> bool {
    shop.try_sh("git -c hook.a.event=pre-push -c hook.a.command=true hook list pre-push").code
        == Some(0)
}

/// What the other hooks have noted since the last call.
fn notes(shop: &Shop) -> String {
    shop.out("cat \"$HOME/notes\" 2>/dev/null; rm -f \"$HOME/notes\"")
}

/// Finishes story `n`, and checks that all of ralph-git's work was done, once, as was the other hook's.
#[track_caller]
fn both_run(shop: &Shop, n: usize, expected: &str) {
    notes(shop);
    shop.implement(n);
    shop.flip(n);
    let said = shop.sh(&format!("git add -A && git commit -m 'feat: US-00{n}'")).stderr;
    shop.assert_stamped();
    shop.assert_clean();
    assert_mentions(&shop.read("progress.txt"), &[&format!("US-00{n}")]);
    assert_eq!(said.matches("ralph-git: iteration").count(), 1, "{said}");
    assert_eq!(notes(shop), expected);
}

const NOTE: &str = "echo \"${0##*/}\" >>\"$HOME/notes\"";

#[test]
fn an_existing_hook_keeps_its_name_neighbours_and_arguments() {
    let shop = Shop::draft();
    shop.write(".git/hooks/library.sh", "word=library");
    hook(
        &shop,
        "scripts/any",
        r#"here=$(dirname "$0"); . "$here/library.sh"
echo "${0##*/} $word $(cat "$here/../../src/base.txt") ${2-}" >>"$HOME/notes""#,
    );
    shop.sh("ln -s ../../scripts/any .git/hooks/prepare-commit-msg");
    let shop = shop.start("");
    both_run(&shop, 1, "prepare-commit-msg library base message");
    shop.sh("ralph-git uninstall");
    assert_eq!(shop.out("readlink .git/hooks/prepare-commit-msg"), "../../scripts/any");
}

#[test]
fn an_existing_hook_can_still_refuse_but_cannot_stop_post_commit() {
    let shop = Shop::draft();
    hook(&shop, ".git/hooks/pre-commit", "! test -e veto");
    hook(&shop, ".git/hooks/post-commit", &format!("{NOTE}; exit 1"));
    shop.write(".git/hooks/commit-msg", "#!/bin/sh\nexit 1 # not executable, so off\n");
    let shop = shop.start("");
    shop.refused("touch veto && git commit --allow-empty -m No");
    shop.sh("rm veto");
    both_run(&shop, 1, "post-commit");
}

#[test]
fn a_formatters_change_is_what_is_gated_and_stamped() {
    let shop = Shop::draft();
    hook(
        &shop,
        ".git/hooks/pre-commit",
        "test ! -e src/a.txt || { tr a-z A-Z <src/a.txt >../a; cp ../a src/a.txt; git add src; }",
    );
    let shop = shop.start("");
    shop.write("src/a.txt", "broken\n");
    assert_mentions(&shop.refused("git add -A && git commit -m Bad"), &["off by one"]);
    shop.write("src/a.txt", "fine\n");
    shop.commit("Good");
    assert_eq!(shop.out("git show HEAD:src/a.txt"), "FINE");
    shop.assert_stamped();
}

#[test]
fn a_hooks_path_keeps_running_and_its_folder_is_not_touched() {
    for (folder, setting) in [
        (".githooks", "git config core.hooksPath .githooks"),
        ("../global", "git config --global core.hooksPath '~/global'"),
        (".githooks", "rm -r .git/hooks && ln -s ../.githooks .git/hooks"),
    ] {
        let shop = Shop::draft();
        hook(&shop, &format!("{folder}/pre-commit"), NOTE);
        shop.sh(setting);
        let shop = shop.start("");
        both_run(&shop, 1, "pre-commit");
        assert_eq!(shop.out(&format!("ls {folder}")), "pre-commit");

        hook(
            &shop,
            &format!("{folder}/pre-push"),
            "echo \"$1 $(cut -d' ' -f1)\" >>\"$HOME/notes\"",
        );
        shop.sh("git init -q --bare ../remote && git push -q ../remote main");
        assert_eq!(notes(&shop), "../remote refs/heads/main");
        if setting.contains("config") {
            shop.sh(setting);
        }
        both_run(&shop, 2, "pre-commit");
        shop.finish_with(NO_HOOKS, 3);
        assert_eq!((shop.trailer("Ralph-Tree"), notes(&shop)), (String::new(), String::new()));
    }
}

#[test]
fn a_tool_that_writes_in_front_of_a_hooks_path_runs_beside_it() {
    let shop = Shop::draft();
    if has_configured_hooks(&shop) {
        return;
    }
    let write = |folder: &str, who: &str| {
        let push = format!("echo {who} $1 $(cut -d' ' -f1) >>\"$HOME/notes\"; ! test -e ../{who}");
        hook(&shop, &format!("{folder}/pre-push"), &push);
        hook(&shop, &format!("{folder}/post-commit"), &format!("echo {who} >>\"$HOME/notes\""));
    };
    write(".githooks", "mine");
    shop.sh("git config core.hooksPath .githooks && git init -q --bare ../remote");
    shop.write("ralph-git.toml", crate::shop::TEST_GATE);
    shop.sh("git add -A && git commit -qm Start && ralph-git install");
    write(".git/ralph-git/hooks", "guest");
    assert_mentions(&shop.exits(1, "ralph-git doctor").stdout, &["in place of yours for pre-push"]);
    for (n, mend) in [(1, "true"), (2, "ralph-git install")] {
        shop.sh(mend);
        both_run(&shop, n, "mine\nguest");
        shop.sh("git push -q ../remote main");
        assert_eq!(notes(&shop), "mine ../remote refs/heads/main\nguest ../remote refs/heads/main");
    }
    for who in ["mine", "guest"] {
        shop.exits(1, &format!("touch ../{who} && git push -q ../remote main:other"));
        shop.sh(&format!("rm ../{who}"));
    }
    // The same script in both folders is one tool's.
    write(".githooks", "guest");
    both_run(&shop, 3, "guest");
    shop.sh("git push -q ../remote main");
    assert_eq!(notes(&shop), "guest ../remote refs/heads/main");
    shop.sh("ralph-git uninstall && grep -q guest .git/hooks/pre-push");
}

#[test]
fn hooks_follow_a_moved_clone_and_reach_its_worktrees() {
    for setting in ["true", "git config core.hooksPath .githooks"] {
        let shop = Shop::draft();
        hook(&shop, ".githooks/pre-commit", NOTE);
        hook(&shop, ".git/hooks/pre-commit", NOTE);
        shop.sh(setting);
        let mut shop = shop.start("");
        shop.sh("git worktree add -q ../linked");
        shop.dir.set_file_name("linked");
        both_run(&shop, 1, "pre-commit");
        shop.sh("ralph-git doctor && mv ../shop ../moved");
        shop.dir.set_file_name("moved");
        both_run(&shop, 2, "pre-commit");
    }
}

#[test]
fn a_worktree_may_have_a_hooks_path_of_its_own() {
    for (place, installed_from) in [("shop", "shop"), ("linked", "linked"), ("linked", "shop")] {
        let shop = Shop::draft();
        hook(&shop, "own/pre-commit", NOTE);
        let mut shop = shop.start("");
        shop.sh("git config extensions.worktreeConfig true && git worktree add -q ../linked");
        shop.dir.set_file_name(place);
        shop.sh("git config --worktree core.hooksPath own");
        shop.sh(&format!("ralph-git -C ../{installed_from} install && ralph-git doctor"));
        assert_eq!(shop.sh("ralph-git status").stderr, "");
        both_run(&shop, 1, "pre-commit");
        shop.dir.set_file_name(if place == "shop" { "linked" } else { "shop" });
        both_run(&shop, 1, "");
        shop.sh("ralph-git uninstall");
        shop.dir.set_file_name(place);
        assert_eq!(shop.out("git config --worktree --list"), "core.hookspath=own");
    }
}

#[test]
fn husky_may_come_later() {
    let shop = Shop::new();
    hook(&shop, ".husky/_/pre-commit", NOTE);
    both_run(&shop, 1, "");
    shop.sh("git config core.hooksPath .husky/_ && ralph-git doctor");
    both_run(&shop, 2, "pre-commit");
    shop.sh("ralph-git install");
    both_run(&shop, 3, "pre-commit");
}

#[test]
fn a_hook_written_over_a_shim_runs_and_the_shim_comes_back() {
    let shop = Shop::new();
    hook(&shop, ".git/hooks/prepare-commit-msg", NOTE);
    hook(&shop, ".git/hooks/post-commit", NOTE);
    both_run(&shop, 1, "prepare-commit-msg\npost-commit");
    shop.sh("ralph-git doctor");
}

const ALL: [&str; 4] = ["pre-commit", "prepare-commit-msg", "commit-msg", "post-commit"];

fn write_over_all(shop: &Shop) {
    for name in ALL {
        shop.sh(&format!("rm -f .git/hooks/{name}"));
        hook(shop, &format!(".git/hooks/{name}"), NOTE);
    }
}

#[test]
fn the_start_of_an_iteration_takes_back_every_place() {
    for command in ["sync", "resume --sync", "run --once --in-place -- ralph-git doctor"] {
        let shop = Shop::new();
        if has_configured_hooks(&shop) {
            return;
        }
        write_over_all(&shop);
        let said = shop.try_sh(&format!("ralph-git {command}")).all();
        assert!(!said.contains("hooks are off") && !said.contains("does not fire"), "{said}");
        both_run(&shop, 1, &ALL.join("\n"));
    }
}

#[test]
fn commit_msg_alone_still_gates_and_stamps() {
    let shop = Shop::new();
    let write_over = || {
        for name in ["pre-commit", "prepare-commit-msg", "post-commit"] {
            hook(&shop, &format!(".git/hooks/{name}"), "true");
        }
    };
    write_over();
    shop.refused("echo BROKEN >src/a.txt && git add -A && git commit -m Bad");
    shop.sh("git rm -qf src/a.txt");
    write_over();
    shop.work(1);
    shop.assert_stamped();
}

#[test]
fn no_place_is_taken_by_a_reader_or_where_ralph_git_is_not_installed() {
    let stays = |shop: &Shop, commands: &[&str]| {
        write_over_all(shop);
        for command in commands {
            shop.try_sh(&format!("ralph-git {command}"));
            shop.exits(1, "grep -r ralph-git .git/hooks");
        }
    };
    let writers = ["sync", "resume --sync", "run --once --in-place -- true"];
    let mut shop = Shop::new();
    stays(&shop, &["status", "resume", "sync --check", "doctor", "log", "audit", "verify"]);
    shop.sh("ralph-git uninstall && git clone -q . ../clone");
    stays(&shop, &writers);
    shop.dir.set_file_name("clone");
    stays(&shop, &writers);
}

#[test]
fn a_hook_that_wraps_a_shim_does_not_start_a_circle() {
    let shop = Shop::new();
    shop.sh("cd .git/hooks && mv prepare-commit-msg inner");
    let bounded = "test \"$(wc -l <\"$HOME/notes\")\" -lt 3 && .git/hooks/inner \"$@\"";
    hook(&shop, ".git/hooks/prepare-commit-msg", &format!("{NOTE}; {bounded}"));
    both_run(&shop, 1, "prepare-commit-msg");
}

#[test]
fn hooks_fire_in_a_submodule_and_leave_its_parent_alone() {
    for setting in ["true", "git config core.hooksPath .githooks"] {
        let mut shop = Shop::new();
        shop.sh("git init -q ../parent && cd ../parent && git -c protocol.file.allow=always submodule -q add ../shop");
        shop.dir = shop.dir.with_file_name("parent").join("shop");
        shop.sh(&format!("{setting} && ralph-git install && ralph-git doctor"));
        both_run(&shop, 1, "");
        assert_eq!(shop.out("cd .. && git commit -qm Add && git log --format=%B"), "Add");
    }
}

#[test]
fn lines_added_to_a_shim_are_not_lost() {
    let shop = Shop::new();
    shop.append(".git/hooks/prepare-commit-msg", "echo mine\n");
    shop.sh("ralph-git uninstall && grep -q 'echo mine' .git/hooks/prepare-commit-msg.edited");
}

mod real {
    use super::*;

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
    fn lives_with(file: &str, text: &str, install: &str, expected: &str) {
        for theirs_first in [true, false] {
            let shop = Shop::draft();
            shop.write(file, text);
            shop.sh(if theirs_first { install } else { "true" });
            let shop = shop.start("");
            shop.sh(if theirs_first { "true" } else { install });
            both_run(&shop, 1, expected);
            shop.sh(install);
            both_run(&shop, 2, expected);
            shop.sh("ralph-git doctor && ralph-git install");
            assert_eq!(notes(&shop), "");
            shop.write("src/a.txt", "BROKEN\n");
            assert_mentions(&shop.refused("git add -A && git commit -m Bad"), &["off by one"]);
            shop.sh("git rm -qf src/a.txt && ralph-git uninstall");
            notes(&shop);
            shop.finish(3);
            assert_eq!((&*shop.trailer("Ralph-Tree"), &*notes(&shop)), ("", expected));
            shop.sh(&format!("git diff --exit-code start -- {file}"));
        }
    }

    #[test]
    #[ignore = "needs husky"]
    fn husky() {
        lives_with(".husky/pre-commit", "echo first >>\"$HOME/notes\"\n", "husky", "first");
    }

    #[test]
    #[ignore = "needs lefthook"]
    fn lefthook() {
        lives_with("lefthook.yml", LEFTHOOK, "lefthook install", "first\nsecond");
        lives_with("lefthook.yml", LEFTHOOK, "lefthook install --force", "first\nsecond");
    }

    #[test]
    #[ignore = "needs pre-commit"]
    fn pre_commit() {
        lives_with(".pre-commit-config.yaml", PRE_COMMIT, "pre-commit install", "first");
    }

    #[test]
    #[ignore = "needs prek"]
    fn prek() {
        lives_with(".pre-commit-config.yaml", PRE_COMMIT, "prek install", "first");
    }

    #[test]
    #[ignore = "needs pre-commit and prek"]
    fn overwriting_the_legacy_hook_costs_no_stamp() {
        for manager in ["pre-commit", "prek"] {
            let shop = Shop::draft();
            shop.write(".pre-commit-config.yaml", PRE_COMMIT);
            let shop = shop.start("");
            shop.sh(&format!("{manager} install -f"));
            shop.work(1);
            shop.assert_stamped();
            both_run(&shop, 2, "first");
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
            let shop = Shop::new();
            shop.write(file, text);
            shop.sh(&format!("{install} && ralph-git resume --sync && ralph-git doctor"));
            both_run(&shop, 1, "first");
        }
    }

    #[test]
    #[ignore = "needs pre-commit and prek"]
    fn unstaged_edits_survive_a_manager_that_stashes_them() {
        for manager in ["pre-commit", "prek"] {
            let shop = Shop::draft();
            shop.write(".pre-commit-config.yaml", PRE_COMMIT);
            let shop = shop.start("");
            shop.implement(1);
            shop.flip(1);
            shop.sh(&format!("{manager} install && git add -A"));
            shop.append("src/base.txt", "BROKEN\n");
            shop.append("progress.txt", "A thought\n");
            shop.sh("git commit -m 'feat: US-001'");
            shop.assert_stamped();
            assert_mentions(&shop.out("git show HEAD:progress.txt"), &["US-001"]);
            assert_mentions(&shop.out("git diff"), &["+BROKEN", "+A thought"]);
        }
    }

    #[test]
    #[ignore = "needs husky and lint-staged"]
    fn lint_staged() {
        let shop = Shop::draft();
        shop.write(".husky/pre-commit", "lint-staged\n");
        shop.write(".lintstagedrc.json", r#"{"*.loud": "./shout"}"#);
        hook(&shop, "shout", "for file; do tr a-z A-Z <\"$file\" >../a && cp ../a \"$file\"; done");
        let shop = shop.start("");
        shop.write("src/a.loud", "broken\n");
        assert_mentions(&shop.refused("husky && git add -A && git commit -m Bad"), &["off by one"]);
        shop.write("src/a.loud", "fine\n");
        shop.flip(1);
        shop.sh("git add -A && echo BROKEN >>src/base.txt && git commit -m 'feat: US-001'");
        shop.assert_stamped();
        assert_eq!(shop.out("git show HEAD:src/a.loud"), "FINE");
        assert_mentions(&shop.out("git show HEAD:progress.txt"), &["US-001"]);
        assert_eq!(shop.out("git status --porcelain"), "M src/base.txt");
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
            let shop = Shop::draft();
            shop.sh(before);
            let shop = shop.start("");
            shop.sh(&format!("{after} && git lfs track '*.bin' && echo large >src/a.bin"));
            shop.work(1);
            shop.assert_stamped();
            both_run(&shop, 2, "");
            shop.sh("git init -q --bare ../remote && git remote add origin \"file://$HOME/remote\" && git push -q origin main");
            assert_eq!(shop.out("find ../remote/lfs/objects -type f -exec cat {} +"), "large");
        }
    }

    #[test]
    #[ignore = "needs husky and git-lfs"]
    fn git_lfs_after_husky() {
        let shop = Shop::draft();
        if has_configured_hooks(&shop) {
            return;
        }
        shop.write(".husky/pre-push", "cut -d' ' -f1 >>\"$HOME/notes\"\n");
        shop.write(".husky/post-commit", "echo first >>\"$HOME/notes\"\n");
        shop.sh("husky");
        let shop = shop.start("");
        shop.sh("git lfs install --local --force && ralph-git install && husky");
        shop.sh("git lfs track '*.bin' && echo large >src/a.bin");
        both_run(&shop, 1, "first");
        shop.sh("git init -q --bare ../remote && git remote add origin \"file://$HOME/remote\" && git push -q origin main");
        assert_eq!(notes(&shop), "refs/heads/main");
        assert_eq!(shop.out("find ../remote/lfs/objects -type f -exec cat {} +"), "large");
    }

    #[test]
    #[ignore = "needs git 2.54 or later on PATH, and an older one in /usr/bin"]
    fn an_older_git_in_the_same_clone_is_still_gated() {
        let shop = Shop::new();
        shop.write("src/a.txt", "BROKEN\n");
        assert_mentions(&shop.refused("git add -A && /usr/bin/git commit -m Bad"), &["off by one"]);
        shop.sh("git rm -qf src/a.txt");
        shop.finish_with("/usr/bin/git", 1);
        shop.assert_stamped();
    }
}
