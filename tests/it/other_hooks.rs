//! Other people's hooks, written as scripts. `managers` tests beside the real programs.

use crate::test_repo::{NO_HOOKS, TestRepo, assert_mentions};

/// Writes an executable shell script.
pub fn hook(repo: &TestRepo, path: &str, script: &str) {
    repo.write(path, &format!("#!/bin/sh\n{script}\n"));
    repo.sh(&format!("chmod +x '{path}'"));
}

/// Whether this is git 2.54 or later.
pub fn has_configured_hooks(repo: &TestRepo) -> bool {
    repo.try_sh("git -c hook.a.event=pre-push -c hook.a.command=true hook list pre-push").code
        == Some(0)
}

/// What the other hooks have noted since the last call.
pub fn notes(repo: &TestRepo) -> String {
    repo.out("cat \"$HOME/notes\" 2>/dev/null; rm -f \"$HOME/notes\"")
}

/// Finishes story `n`, and checks that all of ralph-git's work was done, once, as was the other hook's.
#[track_caller]
pub fn both_run(repo: &TestRepo, n: usize, expected: &str) {
    notes(repo);
    repo.implement(n);
    repo.flip(n);
    let said = repo.sh(&format!("git add -A && git commit -m 'feat: US-00{n}'")).stderr;
    repo.assert_stamped();
    repo.assert_clean();
    assert_mentions(&repo.read("progress.txt"), &[&format!("US-00{n}")]);
    assert_eq!(said.matches("ralph-git: iteration").count(), 1, "{said}");
    assert_eq!(notes(repo), expected);
}

const NOTE: &str = "echo \"${0##*/}\" >>\"$HOME/notes\"";

#[test]
fn an_existing_hook_keeps_its_name_neighbours_and_arguments() {
    let repo = TestRepo::uncommitted();
    repo.write(".git/hooks/library.sh", "word=library");
    hook(
        &repo,
        "scripts/any",
        r#"here=$(dirname "$0"); . "$here/library.sh"
echo "${0##*/} $word $(cat "$here/../../src/base.txt") ${2-}" >>"$HOME/notes""#,
    );
    repo.sh("ln -s ../../scripts/any .git/hooks/prepare-commit-msg");
    let repo = repo.start("");
    both_run(&repo, 1, "prepare-commit-msg library base message");
    repo.sh("ralph-git uninstall");
    assert_eq!(repo.out("readlink .git/hooks/prepare-commit-msg"), "../../scripts/any");
}

#[test]
fn an_existing_hook_can_still_refuse_but_cannot_stop_post_commit() {
    let repo = TestRepo::uncommitted();
    hook(&repo, ".git/hooks/pre-commit", "! test -e veto");
    hook(&repo, ".git/hooks/post-commit", &format!("{NOTE}; exit 1"));
    repo.write(".git/hooks/commit-msg", "#!/bin/sh\nexit 1 # not executable, so off\n");
    let repo = repo.start("");
    repo.refused("touch veto && git commit --allow-empty -m No");
    repo.sh("rm veto");
    both_run(&repo, 1, "post-commit");
}

#[test]
fn a_formatters_change_is_what_is_gated_and_stamped() {
    let repo = TestRepo::uncommitted();
    hook(
        &repo,
        ".git/hooks/pre-commit",
        "test ! -e src/a.txt || { tr a-z A-Z <src/a.txt >../a; cp ../a src/a.txt; git add src; }",
    );
    let repo = repo.start("");
    repo.write("src/a.txt", "broken\n");
    assert_mentions(&repo.refused("git add -A && git commit -m Bad"), &["off by one"]);
    repo.write("src/a.txt", "fine\n");
    repo.commit("Good");
    assert_eq!(repo.out("git show HEAD:src/a.txt"), "FINE");
    repo.assert_stamped();
}

#[test]
fn a_hooks_path_keeps_running_and_its_folder_is_not_touched() {
    for (folder, setting) in [
        (".githooks", "git config core.hooksPath .githooks"),
        ("../global", "git config --global core.hooksPath '~/global'"),
        (".githooks", "rm -r .git/hooks && ln -s ../.githooks .git/hooks"),
    ] {
        let repo = TestRepo::uncommitted();
        hook(&repo, &format!("{folder}/pre-commit"), NOTE);
        repo.sh(setting);
        let repo = repo.start("");
        both_run(&repo, 1, "pre-commit");
        assert_eq!(repo.out(&format!("ls {folder}")), "pre-commit");

        hook(
            &repo,
            &format!("{folder}/pre-push"),
            "echo \"$1 $(cut -d' ' -f1)\" >>\"$HOME/notes\"",
        );
        repo.sh("git init -q --bare ../remote && git push -q ../remote main");
        assert_eq!(notes(&repo), "../remote refs/heads/main");
        if setting.contains("config") {
            repo.sh(setting);
        }
        both_run(&repo, 2, "pre-commit");
        repo.finish_with(NO_HOOKS, 3);
        assert_eq!((repo.trailer("Ralph-Tree"), notes(&repo)), (String::new(), String::new()));
    }
}

#[test]
fn a_tool_that_writes_in_front_of_a_hooks_path_runs_beside_it() {
    let repo = TestRepo::uncommitted();
    if has_configured_hooks(&repo) {
        return;
    }
    let write = |folder: &str, who: &str| {
        let push = format!("echo {who} $1 $(cut -d' ' -f1) >>\"$HOME/notes\"; ! test -e ../{who}");
        hook(&repo, &format!("{folder}/pre-push"), &push);
        hook(&repo, &format!("{folder}/post-commit"), &format!("echo {who} >>\"$HOME/notes\""));
    };
    write(".githooks", "mine");
    repo.sh("git config core.hooksPath .githooks && git init -q --bare ../remote");
    repo.write("ralph-git.toml", crate::test_repo::TEST_GATE);
    repo.sh("git add -A && git commit -qm Start && ralph-git install");
    write(".git/ralph-git/hooks", "guest");
    assert_mentions(&repo.exits(1, "ralph-git doctor").stdout, &["in place of yours for pre-push"]);
    for (n, mend) in [(1, "true"), (2, "ralph-git install")] {
        repo.sh(mend);
        both_run(&repo, n, "mine\nguest");
        repo.sh("git push -q ../remote main");
        assert_eq!(notes(&repo), "mine ../remote refs/heads/main\nguest ../remote refs/heads/main");
    }
    for who in ["mine", "guest"] {
        repo.exits(1, &format!("touch ../{who} && git push -q ../remote main:other"));
        repo.sh(&format!("rm ../{who}"));
    }
    // The same script in both folders is one tool's.
    write(".githooks", "guest");
    both_run(&repo, 3, "guest");
    repo.sh("git push -q ../remote main");
    assert_eq!(notes(&repo), "guest ../remote refs/heads/main");
    repo.sh("ralph-git uninstall && grep -q guest .git/hooks/pre-push");
}

#[test]
fn hooks_follow_a_moved_clone_and_reach_its_worktrees() {
    for setting in ["true", "git config core.hooksPath .githooks"] {
        let repo = TestRepo::uncommitted();
        hook(&repo, ".githooks/pre-commit", NOTE);
        hook(&repo, ".git/hooks/pre-commit", NOTE);
        repo.sh(setting);
        let mut repo = repo.start("");
        repo.sh("git worktree add -q ../linked");
        repo.dir.set_file_name("linked");
        both_run(&repo, 1, "pre-commit");
        repo.sh("ralph-git doctor && mv ../shop ../moved");
        repo.dir.set_file_name("moved");
        both_run(&repo, 2, "pre-commit");
    }
}

#[test]
fn a_worktree_may_have_a_hooks_path_of_its_own() {
    for (place, installed_from) in [("shop", "shop"), ("linked", "linked"), ("linked", "shop")] {
        let repo = TestRepo::uncommitted();
        hook(&repo, "own/pre-commit", NOTE);
        let mut repo = repo.start("");
        repo.sh("git config extensions.worktreeConfig true && git worktree add -q ../linked");
        repo.dir.set_file_name(place);
        repo.sh("git config --worktree core.hooksPath own");
        repo.sh(&format!("ralph-git -C ../{installed_from} install && ralph-git doctor"));
        assert_eq!(repo.sh("ralph-git status").stderr, "");
        both_run(&repo, 1, "pre-commit");
        repo.dir.set_file_name(if place == "shop" { "linked" } else { "shop" });
        both_run(&repo, 1, "");
        repo.sh("ralph-git uninstall");
        repo.dir.set_file_name(place);
        assert_eq!(repo.out("git config --worktree --list"), "core.hookspath=own");
    }
}

#[test]
fn husky_may_come_later() {
    let repo = TestRepo::new();
    hook(&repo, ".husky/_/pre-commit", NOTE);
    both_run(&repo, 1, "");
    repo.sh("git config core.hooksPath .husky/_ && ralph-git doctor");
    both_run(&repo, 2, "pre-commit");
    repo.sh("ralph-git install");
    both_run(&repo, 3, "pre-commit");
}

#[test]
fn a_hook_written_over_a_shim_runs_and_the_shim_comes_back() {
    let repo = TestRepo::new();
    hook(&repo, ".git/hooks/prepare-commit-msg", NOTE);
    hook(&repo, ".git/hooks/post-commit", NOTE);
    both_run(&repo, 1, "prepare-commit-msg\npost-commit");
    repo.sh("ralph-git doctor");
}

pub const ALL: [&str; 4] = ["pre-commit", "prepare-commit-msg", "commit-msg", "post-commit"];

fn write_over_all(repo: &TestRepo) {
    for name in ALL {
        repo.sh(&format!("rm -f .git/hooks/{name}"));
        hook(repo, &format!(".git/hooks/{name}"), NOTE);
    }
}

#[test]
fn the_start_of_an_iteration_restores_every_shim() {
    for command in ["sync", "resume --sync", "run --once --in-place -- ralph-git doctor"] {
        let repo = TestRepo::new();
        if has_configured_hooks(&repo) {
            return;
        }
        write_over_all(&repo);
        let said = repo.try_sh(&format!("ralph-git {command}")).all();
        assert!(!said.contains("hooks are off") && !said.contains("does not fire"), "{said}");
        both_run(&repo, 1, &ALL.join("\n"));
    }
}

#[test]
fn commit_msg_alone_still_gates_and_stamps() {
    let repo = TestRepo::new();
    let write_over = || {
        for name in ["pre-commit", "prepare-commit-msg", "post-commit"] {
            hook(&repo, &format!(".git/hooks/{name}"), "true");
        }
    };
    write_over();
    repo.refused("echo BROKEN >src/a.txt && git add -A && git commit -m Bad");
    repo.sh("git rm -qf src/a.txt");
    write_over();
    repo.work(1);
    repo.assert_stamped();
}

#[test]
fn no_shim_is_restored_by_a_reader_or_where_ralph_git_is_not_installed() {
    let stays = |repo: &TestRepo, commands: &[&str]| {
        write_over_all(repo);
        for command in commands {
            repo.try_sh(&format!("ralph-git {command}"));
            repo.exits(1, "grep -r ralph-git .git/hooks");
        }
    };
    let writers = ["sync", "resume --sync", "run --once --in-place -- true"];
    let mut repo = TestRepo::new();
    stays(&repo, &["status", "resume", "sync --check", "doctor", "log", "audit", "verify"]);
    repo.sh("ralph-git uninstall && git clone -q . ../clone");
    stays(&repo, &writers);
    repo.dir.set_file_name("clone");
    stays(&repo, &writers);
}

#[test]
fn a_hook_that_wraps_a_shim_does_not_start_a_circle() {
    let repo = TestRepo::new();
    repo.sh("cd .git/hooks && mv prepare-commit-msg inner");
    let bounded = "test \"$(wc -l <\"$HOME/notes\")\" -lt 3 && .git/hooks/inner \"$@\"";
    hook(&repo, ".git/hooks/prepare-commit-msg", &format!("{NOTE}; {bounded}"));
    both_run(&repo, 1, "prepare-commit-msg");
}

#[test]
fn hooks_fire_in_a_submodule_and_leave_its_parent_alone() {
    for setting in ["true", "git config core.hooksPath .githooks"] {
        let mut repo = TestRepo::new();
        repo.sh("git init -q ../parent && cd ../parent && git -c protocol.file.allow=always submodule -q add ../shop");
        repo.dir = repo.dir.with_file_name("parent").join("shop");
        repo.sh(&format!("{setting} && ralph-git install && ralph-git doctor"));
        both_run(&repo, 1, "");
        assert_eq!(repo.out("cd .. && git commit -qm Add && git log --format=%B"), "Add");
    }
}

#[test]
fn lines_added_to_a_shim_are_not_lost() {
    let repo = TestRepo::new();
    repo.append(".git/hooks/prepare-commit-msg", "echo mine\n");
    let said = repo.out("ralph-git uninstall");
    assert!(said.contains("prepare-commit-msg.edited"), "{said}");
    repo.sh("grep -q 'echo mine' .git/hooks/prepare-commit-msg.edited");
}

#[test]
fn a_line_in_the_middle_of_a_shim_outlives_an_install() {
    let repo = TestRepo::new();
    assert!(!repo.out("ralph-git install").contains("edited"));
    repo.sh("for shim in .git/hooks/prepare-commit-msg .git/ralph-git/hooks/prepare-commit-msg; do
                 awk '{ print } NR == 6 { print \"exit 0\" }' $shim >edit && cat edit >$shim
             done");
    let said = repo.out("ralph-git install");
    assert!(said.contains("prepare-commit-msg.edited"), "{said}");
    repo.sh("grep -qx 'exit 0' .git/hooks/prepare-commit-msg.edited");
}

#[test]
fn a_link_to_a_hook_follows_it_aside_and_back() {
    let repo = TestRepo::unconfigured();
    repo.write(".git/hooks/pre-commit", "#!/bin/sh\necho \"mine as ${0##*/}\" >&2\n");
    repo.sh("chmod +x .git/hooks/pre-commit && ln -s ./pre-commit .git/hooks/post-checkout");
    repo.sh("ln -s pre-commit .git/hooks/commit-msg");
    for (command, branch) in [("install --gate test=true", "one"), ("uninstall", "two")] {
        let work = format!("git switch -qc {branch} && git commit -qm Any --allow-empty");
        let said = repo.sh(&format!("ralph-git {command} && {work}")).stderr;
        assert_mentions(&said, &["mine as post-checkout", "mine as commit-msg"]);
    }
}

#[test]
fn lines_that_were_added_to_a_forwarder_are_kept() {
    for command in ["install", "uninstall"] {
        let repo = TestRepo::uncommitted();
        repo.sh("mkdir .githooks && git config core.hooksPath .githooks");
        let repo = repo.start("");
        if has_configured_hooks(&repo) {
            return;
        }
        repo.sh("echo 'echo my-own-line' >>\"$(git rev-parse --git-path hooks)/post-checkout\"");
        repo.sh(&format!("ralph-git {command} && grep -rq my-own-line .git"));
    }
}

#[test]
fn the_worktrees_of_a_clone_that_was_moved_get_their_hooks_back() {
    let repo = TestRepo::uncommitted();
    repo.sh("mkdir .githooks && git config core.hooksPath .githooks");
    let repo = repo.start("");
    repo.sh(
        "cp -R . ../moved && rm -r .git/ralph-git && git -C ../moved worktree add -q ../linked",
    );
    let said = repo.sh("ralph-git -C ../linked status").all();
    assert_eq!(said.contains("ralph-git install"), !has_configured_hooks(&repo), "{said}");
    repo.sh("ralph-git -C ../linked install");
    repo.write("../linked/src/base.txt", "BROKEN\n");
    repo.exits(1, "git -C ../linked commit -qam Break");
}
