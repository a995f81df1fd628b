//! What `doctor` and `status` notice about a clone.

use insta::assert_snapshot;

use crate::other_hooks::{has_configured_hooks, hook};
use crate::test_repo::{TestRepo, assert_mentions};

#[test]
fn a_healthy_clone_is_examined_without_a_trace() {
    let repo = TestRepo::uncommitted();
    hook(&repo, ".git/hooks/pre-commit", "echo >>\"$HOME/theirs\"");
    repo.sh("git config hook.other.event commit-msg && git config hook.other.command 'echo >>\"$HOME/theirs\"'");
    let repo = repo.start("");
    let state =
        || repo.out("cat ../theirs; git count-objects; git for-each-ref; git status --porcelain");
    let before = state();
    repo.sh("ralph-git install");
    let said = regex::Regex::new(" /.*/")
        .unwrap()
        .replace_all(&repo.out("ralph-git doctor"), " …/")
        .into_owned();
    assert_snapshot!(said, @r#"
    ok       hooks   pre-commit, prepare-commit-msg, commit-msg, post-commit fire
    ok       binary  …/ralph-git
    ok       config  ralph-git.toml
    ok       plan    prd.json, 3 stories
    ok       log     progress.txt
    ok       gate    test starts …/sh
    ok       proof   off, so a story is done when the agent says so
                     hint: a person can put this at the top of ralph-git.toml: proof = "require"
                     hint: name the test runner in its gate, as in tests = "pytest", or tests = { junit = "reports/*.xml" }
    "#);
    assert_eq!((state(), repo.gate_runs()), (before, 0));
    assert_eq!(
        repo.read("../theirs").lines().count(),
        1 + usize::from(has_configured_hooks(&repo))
    );
    assert_eq!(repo.json("doctor")["ok"], true);
    assert_eq!(repo.sh("ralph-git status").stderr, "");
}

#[test]
fn hooks_that_are_off_are_named_and_install_mends_them() {
    let faults: &[&str] = match has_configured_hooks(&TestRepo::uncommitted()) {
        true => &[
            "git config hook.ralph-git-commit-msg.enabled false",
            "git config --remove-section hook.ralph-git-commit-msg",
            "rm .git/ralph-git/hooks/commit-msg",
        ],
        false => &[
            "rm .git/hooks/commit-msg",
            "chmod -x .git/hooks/commit-msg",
            "echo true >.git/hooks/commit-msg",
            "git config core.hooksPath /dev/null",
            "git config --global core.hooksPath '~/hooks'",
        ],
    };
    for fault in faults {
        let repo = TestRepo::new();
        repo.sh(fault);
        let facts = ["commit-msg", "ralph-git install"];
        assert_mentions(&repo.exits(1, "ralph-git doctor").stdout, &facts);
        assert_mentions(&repo.sh("ralph-git status").stderr, &facts);
        assert_mentions(&repo.sh("ralph-git resume").stderr, &facts);
        repo.sh("ralph-git install && ralph-git doctor");
        repo.finish(1);
        repo.assert_stamped();
    }
}

/// Pastes the command in the first hint that begins with `words`.
#[track_caller]
fn follow(repo: &TestRepo, said: &str, words: &str) {
    let hint = said.lines().find_map(|line| line.split_once(&format!("hint: {words}: ")));
    repo.sh(hint.unwrap_or_else(|| panic!("no such hint in {said}")).1);
}

#[test]
fn a_setting_that_disables_a_hook_is_named_with_its_file() {
    for setting in [
        "hook.prepare-commit-msg.enabled",
        "--global hook.prepare-commit-msg.enabled",
        "--global hook.ralph-git-prepare-commit-msg.enabled",
    ] {
        let repo = TestRepo::new();
        if !has_configured_hooks(&repo) {
            return;
        }
        repo.sh(&format!("git config {setting} false"));
        assert_mentions(&repo.sh("ralph-git status").stderr, &["hooks are off"]);
        let facts = ["prepare-commit-msg.enabled is false", "--unset-all"];
        assert_mentions(&repo.exits(1, "ralph-git install").stderr, &facts);
        follow(&repo, &repo.exits(1, "ralph-git -C src doctor").stdout, "switch it on");
        repo.finish(1);
        repo.assert_stamped();
    }
}

#[test]
fn a_hooks_path_that_outlived_husky_is_noticed() {
    for removal in ["rm -r .husky", "true"] {
        let repo = TestRepo::uncommitted();
        if has_configured_hooks(&repo) {
            return;
        }
        hook(&repo, ".husky/_/pre-commit", "true");
        repo.sh("git config core.hooksPath .husky/_");
        let repo = repo.start("");
        assert!(!repo.out("ralph-git doctor").contains("warning"));
        repo.sh(&format!("{removal} && git config --unset core.hooksPath"));
        follow(&repo, &repo.out("ralph-git doctor"), "unless husky is to come back");
        repo.exits(1, "git config core.hooksPath");
        assert!(!repo.out("ralph-git doctor").contains("warning"));
    }
}

#[test]
fn status_mentions_hooks_only_where_they_belong() {
    assert_eq!(TestRepo::unconfigured().sh("ralph-git status").stderr, "");
    let repo = TestRepo::new();
    repo.sh("git clone -q . ../clone && git clone -q --bare . ../bare");
    let in_clone = repo.sh("ralph-git -C ../clone status");
    assert_mentions(&in_clone.stderr, &["hooks are off"]);
    assert_eq!(in_clone.stdout, repo.sh("ralph-git status").stdout);
    assert_eq!(repo.sh("ralph-git -C ../bare status").stderr, "");
}

#[test]
fn status_and_resume_say_when_another_installer_has_taken_the_hooks() {
    let each = "for hook in pre-commit prepare-commit-msg commit-msg post-commit; do";
    let overwrite = format!("{each} echo '#!/bin/sh' >.git/hooks/$hook; done");
    // As a newer git leaves them: in the configuration, which this git ignores.
    let configure = format!(
        "{each} git config hook.ralph-git-$hook.event $hook && git config hook.ralph-git-$hook.command true; done"
    );
    for script in [
        "mkdir .theirs && git config core.hooksPath .theirs",
        "git config --global core.hooksPath '~/hooks'",
        "chmod -x .git/hooks/*",
        "rm -r .git/hooks",
        &overwrite,
        &format!("{configure} && {overwrite}"),
    ] {
        let repo = TestRepo::new();
        if has_configured_hooks(&repo) {
            return;
        }
        repo.sh(script);
        for command in ["status", "status --json", "resume", "resume --json"] {
            let said = repo.sh(&format!("ralph-git {command}")).stderr;
            assert_mentions(&said, &["hooks are off", "prepare-commit-msg"]);
        }
        let said = repo.sh("ralph-git resume");
        assert_mentions(&said.stdout, &["hooks are off", "ralph-git install"]);
        follow(&repo, &said.stderr, "put them back");
        assert!(!repo.sh("ralph-git resume").all().contains("hooks are off"), "{script}");
        repo.finish(1);
        repo.assert_stamped();
    }
}

#[test]
fn hooks_that_the_environment_switches_off_are_not_blamed_on_the_installation() {
    let repo = TestRepo::new();
    if has_configured_hooks(&repo) {
        return;
    }
    for command in [
        "GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=core.hooksPath GIT_CONFIG_VALUE_0= ralph-git status",
        "git -c core.hooksPath=/dev/null ralph status",
    ] {
        assert_mentions(&repo.sh(command).stderr, &["hooks are off", "sets core.hooksPath"]);
    }
}

#[test]
fn a_tilde_in_the_hooks_path_is_the_home_folder() {
    let repo = TestRepo::new();
    repo.sh("git config core.hooksPath '~/shop/.git/hooks'");
    assert_eq!(repo.sh("ralph-git status").stderr, "");
    repo.finish(1);
    repo.assert_stamped();
}

#[test]
fn a_deleted_log_is_noticed() {
    for config in ["", "progress = 'progress.txt'"] {
        for deletion in ["rm progress.txt", "git rm -q progress.txt"] {
            let repo = TestRepo::uncommitted().start(config);
            let said = repo.out(&format!("{deletion} && ralph-git doctor"));
            assert_mentions(&said, &["warning  log     progress.txt does not exist"]);
            follow(&repo, &said, "bring it back");
            repo.assert_clean();
        }
    }
}

#[test]
fn every_problem_comes_with_its_fix() {
    let gate =
        |rest: &str| format!("printf '[[gate]]\\nname = \"x\"\\n{rest}\\n' >>ralph-git.toml");
    for (fault, code, facts) in [
        (gate("run = \"cd src && no-such-tool\""), 1, ["no-such-tool", "install it"]),
        (gate("run = \"cd src && src\""), 1, ["`x` starts `src`", "it is not on PATH"]),
        (gate("run = \"cd gone && sh\""), 1, ["`sh`", "there is no folder gone"]),
        (gate("run = \"src/base.txt\""), 1, ["src/base.txt", "cannot be run"]),
        (gate("run = \"no-such-tool\"\\nwhen = \"later\""), 0, ["waits until later", "fire"]),
        (gate("rnu = \"true\""), 2, ["ralph-git.toml:", "`run`"]),
        (
            "git rm -q ralph-git.toml && RALPH_OVERRIDE=done git commit -qm Retire".into(),
            2,
            ["there is no ralph-git.toml", "ralph-git install"],
        ),
        ("echo '{\"userStories\": [' >prd.json".into(), 2, ["prd.json:", "hint: "]),
        ("rm prd.json".into(), 0, ["none was found", "plan = "]),
        (
            "git rm -q --cached prd.json; echo prd.json >.gitignore".into(),
            2,
            ["ignores", "git add -f prd.json"],
        ),
        ("rm .git/info/attributes".into(), 0, ["line by line", "ralph-git install"]),
    ] {
        let repo = TestRepo::new();
        repo.sh(&fault);
        assert_mentions(&repo.exits(code, "ralph-git doctor").stdout, &facts);
    }
}

#[test]
fn a_deleted_file_is_restored_and_not_written_anew() {
    let repo = TestRepo::new();
    for removal in ["rm ralph-git.toml", "git rm -q ralph-git.toml"] {
        repo.sh(removal);
        assert_mentions(
            &repo.out("ralph-git install && test ! -e ralph-git.toml"),
            &["git restore"],
        );
        follow(&repo, &repo.exits(2, "ralph-git doctor").stdout, "bring it back");
        repo.assert_clean();
    }
    follow(&repo, &repo.out("rm prd.json && ralph-git doctor"), "bring it back");
    repo.assert_clean();
}

#[test]
fn another_version_on_path_is_noticed() {
    let repo = TestRepo::new();
    hook(&repo, "../bin/ralph-git", "echo ralph-git 0.0.1");
    let said = repo.out("own=$(command -v ralph-git); PATH=\"$HOME/bin:$PATH\" \"$own\" doctor");
    assert_mentions(&said, &["the hooks run version 0.0.1", "export PATH="]);
}

#[test]
fn a_key_in_the_wrong_place_or_brackets_is_told_where_it_goes() {
    let (repo, gate) = (TestRepo::unconfigured(), "name = 'test'\nrun = 'true'\n");
    for (config, fix) in [
        (
            format!("[[gate]]\n{gate}setup = 'npm ci'"),
            "move `setup` above the first table, `[[gate]]`",
        ),
        ("[rules]\nplan = 'prd.json'".into(), "move `plan` above the first table, `[rules]`"),
        ("[setup]\nrun = 'x'\nprotect = ['a']".into(), "move `protect` above"),
        (format!("[gate]\n{gate}"), "write `[[gate]]`"),
        (format!("[[gate]]\n{gate}[gate]\n{gate}"), "write `[[gate]]`"),
        ("[gate.test]\nrun = 'true'".into(), "write `[[gate]]`"),
        ("gate = 'npm test'".into(), "a `[[gate]]` table"),
        ("[[rules]]\nspin = 'off'".into(), "write `[rules]`"),
        ("protect = 'test.sh'".into(), "write a list"),
    ] {
        repo.write("ralph-git.toml", &config);
        assert_mentions(&repo.exits(2, "ralph-git install").stderr, &[fix]);
    }
}

#[test]
fn a_configuration_that_is_not_in_force_yet_is_pointed_out() {
    let repo = TestRepo::new();
    repo.append("ralph-git.toml", "timeout = '1m'\n");
    assert_mentions(&repo.sh("ralph-git doctor").all(), &["uncommitted changes"]);
}
