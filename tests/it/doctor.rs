//! What `doctor` and `status` notice about a clone.

use insta::assert_snapshot;

use crate::managers::{has_configured_hooks, hook};
use crate::shop::{Shop, assert_mentions};

#[test]
fn a_healthy_clone_is_examined_without_a_trace() {
    let shop = Shop::draft();
    hook(&shop, ".git/hooks/pre-commit", "echo >>\"$HOME/theirs\"");
    shop.sh("git config hook.other.event commit-msg && git config hook.other.command 'echo >>\"$HOME/theirs\"'");
    let shop = shop.start("");
    let state =
        || shop.out("cat ../theirs; git count-objects; git for-each-ref; git status --porcelain");
    let before = state();
    shop.sh("ralph-git install");
    let said = regex::Regex::new(" /.*/")
        .unwrap()
        .replace_all(&shop.out("ralph-git doctor"), " …/")
        .into_owned();
    assert_snapshot!(said, @"
    ok       hooks   pre-commit, prepare-commit-msg, commit-msg, post-commit fire
    ok       binary  …/ralph-git
    ok       config  ralph-git.toml
    ok       plan    prd.json, 3 stories
    ok       log     progress.txt
    ok       gate    test starts …/sh
    ");
    assert_eq!((state(), shop.gate_runs()), (before, 0));
    assert_eq!(
        shop.read("../theirs").lines().count(),
        1 + usize::from(has_configured_hooks(&shop))
    );
    assert_eq!(shop.json("doctor")["ok"], true);
    assert_eq!(shop.sh("ralph-git status").stderr, "");
}

#[test]
fn hooks_that_are_off_are_named_and_install_mends_them() {
    let faults: &[&str] = match has_configured_hooks(&Shop::draft()) {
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
        let shop = Shop::new();
        shop.sh(fault);
        let facts = ["commit-msg", "ralph-git install"];
        assert_mentions(&shop.exits(1, "ralph-git doctor").stdout, &facts);
        assert_mentions(&shop.sh("ralph-git status").stderr, &facts);
        assert_mentions(&shop.sh("ralph-git resume").stderr, &facts);
        shop.sh("ralph-git install && ralph-git doctor");
        shop.finish(1);
        shop.assert_stamped();
    }
}

/// Pastes the command in the first hint that begins with `words`.
#[track_caller]
fn follow(shop: &Shop, said: &str, words: &str) {
    let hint = said.lines().find_map(|line| line.split_once(&format!("hint: {words}: ")));
    shop.sh(hint.unwrap_or_else(|| panic!("no such hint in {said}")).1);
}

#[test]
fn a_setting_that_disables_a_hook_is_named_with_its_file() {
    for setting in [
        "hook.prepare-commit-msg.enabled",
        "--global hook.prepare-commit-msg.enabled",
        "--global hook.ralph-git-prepare-commit-msg.enabled",
    ] {
        let shop = Shop::new();
        if !has_configured_hooks(&shop) {
            return;
        }
        shop.sh(&format!("git config {setting} false"));
        assert_mentions(&shop.sh("ralph-git status").stderr, &["hooks are off"]);
        let facts = ["prepare-commit-msg.enabled is false", "--unset-all"];
        assert_mentions(&shop.exits(1, "ralph-git install").stderr, &facts);
        follow(&shop, &shop.exits(1, "ralph-git -C src doctor").stdout, "switch it on");
        shop.finish(1);
        shop.assert_stamped();
    }
}

#[test]
fn a_hooks_path_that_outlived_husky_is_noticed() {
    for removal in ["rm -r .husky", "true"] {
        let shop = Shop::draft();
        if has_configured_hooks(&shop) {
            return;
        }
        hook(&shop, ".husky/_/pre-commit", "true");
        shop.sh("git config core.hooksPath .husky/_");
        let shop = shop.start("");
        assert!(!shop.out("ralph-git doctor").contains("warning"));
        shop.sh(&format!("{removal} && git config --unset core.hooksPath"));
        follow(&shop, &shop.out("ralph-git doctor"), "unless husky is to come back");
        shop.exits(1, "git config core.hooksPath");
        assert!(!shop.out("ralph-git doctor").contains("warning"));
    }
}

#[test]
fn status_mentions_hooks_only_where_they_belong() {
    assert_eq!(Shop::unconfigured().sh("ralph-git status").stderr, "");
    let shop = Shop::new();
    shop.sh("git clone -q . ../clone && git clone -q --bare . ../bare");
    let in_clone = shop.sh("ralph-git -C ../clone status");
    assert_mentions(&in_clone.stderr, &["hooks are off"]);
    assert_eq!(in_clone.stdout, shop.sh("ralph-git status").stdout);
    assert_eq!(shop.sh("ralph-git -C ../bare status").stderr, "");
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
        (gate("run = \"no-such-tool\"\\nwhen = \"later\""), 0, ["sleeps until later", "fire"]),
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
        let shop = Shop::new();
        shop.sh(&fault);
        assert_mentions(&shop.exits(code, "ralph-git doctor").stdout, &facts);
    }
}

#[test]
fn a_deleted_file_is_restored_and_not_written_anew() {
    let shop = Shop::new();
    for removal in ["rm ralph-git.toml", "git rm -q ralph-git.toml"] {
        shop.sh(removal);
        assert_mentions(
            &shop.out("ralph-git install && test ! -e ralph-git.toml"),
            &["git restore"],
        );
        follow(&shop, &shop.exits(2, "ralph-git doctor").stdout, "bring it back");
        shop.assert_clean();
    }
    follow(&shop, &shop.out("rm prd.json && ralph-git doctor"), "bring it back");
    shop.assert_clean();
}

#[test]
fn another_version_on_path_is_noticed() {
    let shop = Shop::new();
    hook(&shop, "../bin/ralph-git", "echo ralph-git 0.0.1");
    let said = shop.out("own=$(command -v ralph-git); PATH=\"$HOME/bin:$PATH\" \"$own\" doctor");
    assert_mentions(&said, &["the hooks run version 0.0.1", "export PATH="]);
}

#[test]
fn a_key_in_the_wrong_place_or_brackets_is_told_where_it_goes() {
    let (shop, gate) = (Shop::unconfigured(), "name = 'test'\nrun = 'true'\n");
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
        shop.write("ralph-git.toml", &config);
        assert_mentions(&shop.exits(2, "ralph-git install").stderr, &[fix]);
    }
}
