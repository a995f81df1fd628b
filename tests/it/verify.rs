//! Plain `verify`, which takes the stamps at their word.

use crate::test_repo::{NO_HOOKS, TEST_GATE, TestRepo, assert_mentions};

impl TestRepo {
    /// The findings of `verify`, as "severity kind subject, subject; …".
    #[track_caller]
    pub fn verified(&self, arguments: &str) -> String {
        let report = self.json(&format!("verify {arguments}"));
        let findings = report["findings"].as_array().unwrap();
        assert_eq!(report["ok"], findings.iter().all(|finding| finding["severity"] != "error"));
        let describe = |finding: &serde_json::Value| {
            let subject = |commit: &serde_json::Value| {
                let subject = self.out(&format!("git log -1 --format=%s {commit}"));
                subject.split(" - ").next().unwrap().replace("feat: ", "")
            };
            let subjects =
                Vec::from_iter(finding["commits"].as_array().unwrap().iter().map(subject));
            let word = |key: &str| finding[key].as_str().unwrap();
            format!("{} {} {}", word("severity"), word("kind"), subjects.join(", "))
        };
        Vec::from_iter(findings.iter().map(describe)).join("; ")
    }

    /// Commits everything with the hooks off, under a perfect stamp and any further `trailers`.
    pub fn forge(&self, subject: &str, trailers: &str) -> String {
        let tree = self.out("git add -A && git write-tree");
        let gates = if trailers.contains("Ralph-Gates") { "" } else { "Ralph-Gates: test=pass\n" };
        let stamp = format!("Ralph-Iteration: 9\n{gates}Ralph-Tree: {tree}\n{trailers}");
        self.commit_with(NO_HOOKS, &format!("{subject}\n\n{stamp}"))
    }

    /// Commits one more line of the log.
    pub fn commit_note(&self, git: &str) -> String {
        self.append("progress.txt", "Thought about it\n");
        self.commit_with(git, "Note")
    }
}

#[test]
fn honest_history_verifies_in_a_bare_clone_and_nothing_runs() {
    let repo = TestRepo::new();
    repo.finish(1);
    repo.commit_note(NO_HOOKS);
    repo.sh("git clone -q --bare . ../bare");
    let said = repo.out("ralph-git -C ../bare verify");
    insta::assert_snapshot!(repo.normalize(&said), @"verified: 2 commits since <id>, 1 with a valid stamp; no gate was run again");
    assert_eq!(repo.gate_runs(), 1);
}

#[test]
fn unstamped_work_is_an_error_until_sync_stamps_it() {
    let repo = TestRepo::new();
    repo.finish_with(NO_HOOKS, 1);
    repo.flip(2);
    repo.commit_with(NO_HOOKS, "Flip");
    repo.commit_note("git");
    insta::assert_snapshot!(repo.normalize(&repo.exits(1, "ralph-git verify").stdout), @r"
    error: unstamped in <id>, <id>: there is no stamp, as with the hooks off or after a hosted squash
    hint: run the gates on the tip, and stamp it: ralph-git sync
    hint: or test the tip without a commit: ralph-git verify --base <id> --tip
    not verified: 3 commits since <id>, 0 with a valid stamp; no gate was run again
    ");
    repo.finish(3);
    assert_eq!(repo.verified(""), "warning unstamped US-001, Flip");
    assert_eq!(repo.verified("--strict"), "error unstamped US-001, Flip");
    assert_eq!(repo.verified("--strict --base HEAD~"), "");
}

#[test]
fn overrides_and_skips_are_listed_with_their_reasons() {
    let repo = TestRepo::new();
    repo.finish_with("RALPH_SKIP=test git", 1);
    assert_eq!(repo.verified(""), "error incomplete-stamp US-001; warning skip US-001");
    repo.append("ralph-git.toml", "timeout = '1h'\n");
    repo.commit_with("RALPH_OVERRIDE='the suite is slow' git", "Wait longer");
    assert_mentions(&repo.out("ralph-git verify --base start"), &["the suite is slow", "skip"]);
    assert_eq!(
        repo.verified("--base start --strict"),
        "error incomplete-stamp US-001; error skip US-001; error override Wait longer"
    );
}

#[test]
fn a_hosts_merge_is_fine_and_hides_nothing() {
    let repo = TestRepo::uncommitted();
    repo.write("src/shared.txt", "1\n2\n3\n4\n5\n");
    let repo = repo.start("");
    repo.write("src/shared.txt", "one\n2\n3\n4\n5\n");
    repo.commit("Ours");
    repo.sh("git tag ours && git switch -qc side start");
    repo.write("src/shared.txt", "1\n2\n3\n4\nfive\n");
    repo.finish(1);
    let merge = format!("git switch -q --detach ours && {NO_HOOKS} merge -q --no-ff side -m Merge");
    repo.sh(&merge);
    assert_eq!(repo.verified("--base start"), "");

    repo.append("src/shared.txt", "smuggled\n");
    repo.sh(&format!("{NO_HOOKS} commit -qa --amend --no-edit"));
    assert_eq!(repo.verified("--base start"), "error unstamped Merge");

    repo.sh("git switch -q side");
    repo.finish_with(NO_HOOKS, 2);
    repo.sh(&merge);
    assert_eq!(repo.verified("--base start"), "error unstamped US-002");
}

#[test]
fn a_squash_is_named_and_a_replay_or_a_sync_restores_trust() {
    let repo = TestRepo::new();
    repo.sh("git switch -qc side");
    repo.finish(1);
    repo.finish(2);
    repo.sh(&format!(
        "git switch -q main && git merge --squash side && {NO_HOOKS} commit -q --no-edit"
    ));
    assert_eq!(repo.states(), "claimed claimed open");
    assert_mentions(&repo.exits(1, "ralph-git verify").stdout, &["squashed in", "ralph-git sync"]);
    assert_mentions(&repo.out("ralph-git verify --replay"), &["the tip passed its replay"]);
    repo.sh("ralph-git sync");
    assert_eq!(repo.states(), "gated gated open");
    assert_mentions(&repo.out("ralph-git verify"), &["warning: squashed", "covered by"]);
}

#[test]
fn a_squash_that_drops_an_override_names_the_way_to_accept_it() {
    let repo = TestRepo::new();
    repo.append("ralph-git.toml", "timeout = '1h'\n");
    repo.commit_with(NO_HOOKS, "Wait longer (#7)");
    let said = repo.exits(1, "ralph-git verify --tip").stdout;
    assert_mentions(&said, &["error: protected-path", "ralph-git sync --accept"]);
    repo.sh("ralph-git sync --accept 'agreed in review' && ralph-git verify --base start");
}

#[test]
fn an_override_with_no_stamp_vouches_for_nothing() {
    let repo = TestRepo::new();
    repo.implement(1);
    repo.commit_with(NO_HOOKS, "Tidy\n\nRalph-Override: typed by hand");
    assert_eq!(repo.verified("--base start"), "error unstamped Tidy; warning override Tidy");
    assert_mentions(
        &repo.exits(1, "ralph-git verify --base start").stdout,
        &["stamp it: ralph-git sync"],
    );
    repo.sh("ralph-git sync && ralph-git verify --base start");
}

#[test]
fn the_base_may_be_from_before_the_configuration() {
    let repo = TestRepo::unconfigured();
    repo.finish(1);
    repo.write("ralph-git.toml", TEST_GATE);
    repo.commit("Add the gates");
    repo.sh("ralph-git install");
    repo.finish(2);
    assert_eq!(repo.verified("--base start --strict --replay"), "");
    repo.write("src/a.txt", "BROKEN\n");
    repo.forge("Lie", "");
    assert_eq!(repo.verified("--base start --replay"), "error false-claim Lie");
}

#[test]
fn a_shallow_clone_never_passes_in_silence() {
    let repo = TestRepo::new();
    repo.finish_with(NO_HOOKS, 1);
    repo.finish(2);
    repo.finish(3);
    repo.sh("git clone -q --depth 2 \"file://$PWD\" ../two && git clone -q --depth 4 \"file://$PWD\" ../all");
    for arguments in ["", "--replay", "--base start"] {
        let said = repo.exits(2, &format!("ralph-git -C ../two verify {arguments}")).stderr;
        assert_mentions(&said, &["shallow", "git fetch --unshallow"]);
    }
    assert_eq!(repo.verified("-C ../two --base HEAD~"), "warning shallow US-002");
    assert_eq!(repo.verified("-C ../all"), "warning unstamped US-001");
}

#[test]
fn bad_input_is_exit_2_with_a_hint() {
    let repo = TestRepo::uncommitted();
    let refused = |arguments: &str, facts: &[&str]| {
        assert_mentions(&repo.exits(2, &format!("ralph-git verify {arguments}")).stderr, facts);
    };
    refused("", &["no ralph-git.toml", "ralph-git install"]);
    repo.commit("Start");
    refused("--base HEAD", &["no ralph-git.toml", "ralph-git install"]);
    repo.write("ralph-git.toml", "[[gate]\n");
    repo.commit("Mistype");
    refused("", &["ralph-git.toml:1", "hint:"]);
    repo.write("ralph-git.toml", "");
    repo.commit("Configure nothing");
    assert_eq!(repo.verified("--replay"), "warning no-gates Configure nothing");
    refused("--base nowhere", &["no commit is named 'nowhere'", "hint:"]);
    refused("--base $(git commit-tree -m Stranger HEAD^{tree})", &["shares no history"]);
    refused("--shard 1/2", &["--replay"]);
    refused("--replay --shard 3/2", &["from 1 to N"]);
    refused("--replay --jobs 0", &["--jobs"]);
}

#[test]
fn annotations_keep_a_gates_output_as_text() {
    let repo = TestRepo::new();
    repo.write("../gate.sh", "printf '100%%\\n::stop-commands::x\\n'; exit 1\n");
    repo.implement(1);
    repo.forge("Lie", "");
    let said = repo.exits(1, "ralph-git verify --replay --format github").stdout;
    insta::assert_snapshot!(repo.normalize(&said), @r#"
    ::error title=ralph-git false-claim::false-claim in <id>: the stamp claims a pass, but gate `test` failed with exit code 1%0A  $ sh "$HOME/gate.sh"%0A  100%25%0A  ::stop-commands::x
    not verified: 1 commit since <id>, 1 with a valid stamp; replayed 1 run on 1 commit
    "#);
}

#[test]
fn a_merge_that_puts_the_other_sides_line_elsewhere_needs_a_stamp() {
    for (result, code) in [("1 two 3 4 5", 0), ("5 1 two 3 4", 1)] {
        let repo = TestRepo::new();
        let commit = |git, lines: &str| {
            repo.write("src/base.txt", &(lines.replace(' ', "\n") + "\n"));
            repo.commit_with(git, "Edit");
        };
        commit("git", "1 2 3 4");
        repo.sh("git switch -qc side");
        commit("git", "1 2 3 4 5");
        repo.sh("git switch -q main");
        commit("git", "1 two 3 4");
        repo.sh("git merge -q --no-commit side");
        commit(NO_HOOKS, result);
        repo.exits(code, "ralph-git verify --base start");
    }
}
