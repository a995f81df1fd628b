//! `verify --replay`, which runs the gates again.

use crate::test_repo::{NO_HOOKS, TEST_GATE, TITLES, TestRepo, assert_mentions, plan};

const OVERRIDE: &str = "RALPH_OVERRIDE=tidy git";

/// How often the test gate runs for `script`, which must succeed.
#[track_caller]
fn runs(repo: &TestRepo, script: &str) -> usize {
    let before = repo.gate_runs();
    repo.sh(script);
    repo.gate_runs() - before
}

#[test]
fn each_distinct_code_runs_once_however_the_work_is_split() {
    let repo = TestRepo::new();
    for story in 1..=3 {
        repo.work(story);
        repo.flip(story);
        repo.commit("Flip");
    }
    repo.commit_note("git");
    assert_eq!(runs(&repo, "ralph-git verify --replay"), 3);
    assert_eq!(runs(&repo, "ralph-git verify --replay --jobs 8"), 3);
    assert_eq!(runs(&repo, "ralph-git verify --tip"), 1);
    assert_eq!(runs(&repo, "ralph-git verify --replay --base HEAD"), 1);
    let shard = |index| runs(&repo, &format!("ralph-git verify --replay --shard {index}/4"));
    assert_eq!([1, 2, 3, 4].map(shard), [0, 1, 1, 1]);
}

#[test]
fn a_false_claim_is_found_though_the_tip_is_green() {
    let repo = TestRepo::new();
    repo.write("src/story1.txt", "BROKEN\n");
    repo.forge("Lie", "");
    repo.commit_note("git");
    repo.finish(1);
    assert_eq!(repo.verified("--tip"), "");
    assert_eq!(repo.verified("--replay --jobs 2"), "error false-claim Lie");
    insta::assert_snapshot!(repo.normalize(&repo.exits(1, "ralph-git verify --replay").stdout), @r#"
    error: false-claim in <id>: the stamp claims a pass, but gate `test` failed with exit code 1
      $ sh "$HOME/gate.sh"
      src/story1.txt:BROKEN
      total is off by one
    not verified: 3 commits since <id>, 3 with a valid stamp; replayed 2 runs on 2 commits
    "#);
}

#[test]
fn a_skip_is_no_claim_and_a_red_tip_fails_in_its_own_shard() {
    let repo = TestRepo::new();
    repo.write("src/story1.txt", "BROKEN\n");
    repo.commit_with("RALPH_SKIP=all git", "Park");
    repo.finish(1);
    assert_eq!(repo.verified("--replay"), "warning incomplete-stamp Park; warning skip Park");
    repo.write("src/a.txt", "BROKEN\n");
    repo.commit_with(NO_HOOKS, "Break");
    let shard = |index| repo.verified(&format!("--base HEAD~ --replay --shard {index}/2"));
    assert_eq!(shard(1), "warning unstamped Break");
    assert_eq!(shard(2), "error gate-failed Break; error unstamped Break");
}

#[test]
fn nothing_is_written_to_the_repository() {
    let repo = TestRepo::new();
    repo.finish(1);
    repo.write("src/a.txt", "BROKEN\n");
    repo.forge("Lie", "");
    repo.sh("echo staged >src/a.txt && git add -A && echo edited >src/a.txt && mkdir ../tmp");
    let contents = "find . -type f -exec cksum {} + | sort";
    let before = repo.out(contents);
    repo.exits(1, "TMPDIR=$HOME/tmp ralph-git verify --replay --jobs 2");
    assert_eq!(repo.out(contents), before);
    assert_eq!(repo.out("ls -A ../tmp"), "");
    repo.sh("git clone -q --bare . ../bare");
    assert_eq!(repo.verified("-C ../bare --replay"), "error false-claim Lie");
}

#[test]
fn a_gate_is_replayed_from_where_it_was_added_or_became_active() {
    let waiting = "[[gate]]\nname = 'app'\nrun = 'grep -q ok app'\nwhen = 'app'\n";
    let repo = TestRepo::uncommitted().start(waiting);
    repo.finish(1);
    repo.write("app", "ok\n");
    repo.append("ralph-git.toml", "[[gate]]\nname = 'late'\nrun = 'test -e app'\n");
    repo.commit("Add the app");
    assert_eq!(repo.verified("--replay"), "");
    repo.sh("rm app");
    repo.forge("Lie", "Ralph-Gates: app=pass test=pass late=pass");
    assert_eq!(repo.verified("--replay"), "error false-claim Lie; error false-claim Lie");
}

#[test]
fn a_gate_that_was_reverted_with_its_commit_is_replayed_no_further() {
    let repo = TestRepo::new();
    let before = repo.finish(1);
    repo.write("app", "");
    repo.append("ralph-git.toml", "[[gate]]\nname = 'app'\nrun = 'test -e app'\n");
    repo.commit("Add the app");
    repo.sh(&format!("ralph-git revert --to {before}"));
    assert_eq!(repo.verified("--replay"), "");
}

#[test]
fn an_override_changes_no_gate_until_a_reviewer_trusts_it() {
    let repo = TestRepo::new();
    repo.write("ralph-git.toml", "[[gate]]\nname = 'other'\nrun = 'true'\n");
    repo.commit_with(OVERRIDE, "Swap the gate");
    repo.write("src/story1.txt", "BROKEN\n");
    repo.commit("Break");
    repo.finish(1);
    insta::assert_snapshot!(repo.normalize(&repo.exits(1, "ralph-git verify --base start --replay").stdout), @r#"
    error: gate-failed in <id>: with the base's configuration, gate `test` failed with exit code 1; the override in <id> changed it
      $ sh "$HOME/gate.sh"
      src/story1.txt:BROKEN
      total is off by one
    hint: read the change (git show <id>); a reviewer who agrees with it adds --trust-overrides
    warning: override in <id>: the rules were waived: tidy
    not verified: 3 commits since <id>, 3 with a valid stamp; replayed 6 runs on 3 commits
    "#);
    let trusted = repo.verified("--base start --replay --trust-overrides");
    assert_eq!(trusted, "warning override Swap the gate");
}

#[test]
fn an_override_makes_no_code_bookkeeping() {
    for setting in ["bookkeeping = ['src/**']", "progress = 'src/base.txt'"] {
        let repo = TestRepo::new();
        repo.write("ralph-git.toml", &format!("{setting}\n{TEST_GATE}"));
        repo.commit_with(OVERRIDE, "Tidy");
        repo.write("src/base.txt", "BROKEN\n");
        repo.commit("Break");
        repo.write("src/base.txt", "mended\n");
        repo.commit("Mend");
        let found = repo.verified("--base start --replay");
        assert_eq!(found, "error gate-failed Break; warning override Tidy", "{setting}");
    }
}

#[test]
fn checks_run_where_they_are_claimed_and_on_the_tip_as_the_base_has_them() {
    let repo = TestRepo::uncommitted();
    repo.set(1, "check", "test -e cart");
    let repo = repo.start("");
    repo.flip(1);
    repo.forge("Lie", "Ralph-Gates: test=pass check:US-001=pass");
    repo.write("cart", "");
    repo.commit("Catch up");
    assert_eq!(repo.verified("--replay"), "error false-claim Lie");

    repo.finish(2);
    repo.sh("git tag honest && rm cart");
    repo.commit("Lose the cart");
    let said = repo.exits(1, "ralph-git verify --base honest --tip").stdout;
    assert_mentions(&said, &["check-failed", "ralph-git bisect --story US-001"]);
    repo.set(1, "check", "true");
    repo.commit_with(OVERRIDE, "Tidy");
    let said = repo.exits(1, "ralph-git verify --base honest --tip").stdout;
    assert_mentions(&said, &["US-001", "the override in", "--trust-overrides"]);
    repo.sh("ralph-git verify --base honest --tip --trust-overrides");
}

#[test]
fn a_removed_story_answers_for_its_claim_but_no_longer_at_the_tip() {
    for (cart, expected) in [("cart", ""), ("no cart", "error false-claim Flip")] {
        let repo = TestRepo::uncommitted();
        repo.set(1, "check", "test -e cart");
        let repo = repo.start("");
        repo.flip(1);
        repo.write(cart, "");
        repo.forge("Flip", "Ralph-Gates: test=pass check:US-001=pass");
        let mut pruned = plan(&TITLES);
        pruned["userStories"].as_array_mut().unwrap().remove(0);
        repo.write_plan(&pruned);
        repo.sh("rm *cart");
        repo.commit("Prune");
        assert_eq!([repo.verified("--replay"), repo.verified("--tip")], [expected, ""]);
    }
}

#[test]
fn a_ratchet_is_replayed_by_its_number() {
    let repo = TestRepo::uncommitted();
    repo.write("cover", "70\n");
    let repo = repo.start(
        "[[gate]]\nname = 'cover'\nrun = 'cat cover'\n\
         metric = { pattern = '([\\d.]+)', better = 'higher', tolerance = 1 }\n",
    );
    repo.write("cover", "80\n");
    repo.commit("Cover more");
    repo.sh("git tag honest");
    let replayed = |measured: &str, trailers: &str| {
        repo.sh("git reset -q --hard honest");
        repo.write("cover", measured);
        repo.forge("Claim", &format!("Ralph-Gates: cover=pass test=pass\n{trailers}"));
        repo.verified("--base start --replay")
    };
    assert_eq!(replayed("85", "Ralph-Metric: cover=85.9"), "");
    assert_eq!(replayed("85", "Ralph-Metric: cover=90"), "error false-metric Claim");
    assert_eq!(replayed("60", "Ralph-Metric: cover=60"), "error false-claim Claim");
    assert_eq!(replayed("60", ""), "error false-claim Claim");
    assert_eq!(
        replayed("60", "Ralph-Metric: cover=60\nRalph-Override: reset the mark"),
        "error gate-failed Claim; warning override Claim"
    );
}

#[test]
fn a_branch_answers_for_the_bases_later_gates_at_its_tip_alone() {
    let repo = TestRepo::new();
    repo.write("licence", "");
    repo.append("ralph-git.toml", "[[gate]]\nname = 'licence'\nrun = 'test -e licence'\n");
    repo.commit("Ask for a licence");
    repo.sh("git switch -qc side start");
    repo.finish(1);
    repo.finish(2);
    let said = repo.exits(1, "ralph-git verify --base main --replay").stdout;
    assert_mentions(&said, &["gate `licence`", "merge the base into this branch"]);
    repo.sh(&format!("git switch -q --detach main && {NO_HOOKS} merge -q side -m Merge"));
    assert_eq!(repo.verified("--base main --replay --strict"), "");
}

#[test]
fn setup_serves_a_clone_and_runs_again_when_its_inputs_change() {
    let repo = TestRepo::uncommitted();
    repo.write(".gitignore", "deps/\n");
    repo.write("package.json", "one\n");
    let install = "mkdir -p deps && cp package.json deps/ && touch 'not ignored'";
    repo.sh(install);
    repo.write(".git/info/exclude", "not ignored\n");
    let repo = repo.start(&format!(
        "setup = \"echo >>~/setups; {install} && echo rewritten >>package.json\"\n\
         [[gate]]\nname = 'deps'\nrun = 'cmp package.json deps/package.json && ls not*'\n"
    ));
    repo.finish(1);
    repo.finish(2);
    repo.sh("echo two | tee package.json >deps/package.json");
    repo.finish(3);
    repo.sh("git clone -q . ../clone && ralph-git -C ../clone verify --replay");
    assert_eq!(repo.read("../setups").lines().count(), 2);

    repo.write("deps/package.json", "the user's own\n");
    repo.sh("ralph-git verify --replay");
    assert_eq!(repo.read("deps/package.json"), "the user's own\n");
}

#[test]
fn a_setup_that_fails_or_is_missing_is_named() {
    let repo = TestRepo::uncommitted().start("setup = 'echo no network; exit 3'");
    let said = repo.exits(1, "ralph-git verify --replay").stdout;
    assert_mentions(&said, &["setup-failed", "exit code 3", "no network"]);
    assert_eq!(repo.gate_runs(), 0);

    let repo = TestRepo::uncommitted().start("[[gate]]\nname = 'lint'\nrun = 'deps/lint'\n");
    assert_mentions(&repo.exits(1, "ralph-git verify --replay").stdout, &["name a `setup`"]);
}

#[test]
fn a_gate_that_cannot_start_fails_without_calling_the_stamp_false() {
    let repo = TestRepo::uncommitted();
    repo.write(".gitignore", "deps/\n");
    repo.sh("mkdir deps && echo true >deps/lint && chmod +x deps/lint");
    let repo = repo.start("[[gate]]\nname = 'lint'\nrun = 'deps/lint'\n");
    repo.finish(1);
    for fault in ["chmod -x deps/lint", "rm -r deps"] {
        repo.sh(fault);
        assert_eq!(repo.verified("--replay"), "error cannot-run US-001");
    }
    assert_mentions(&repo.exits(1, "ralph-git verify --replay").stdout, &["untested", "`setup`"]);
}

#[test]
fn the_tip_passes_without_what_earlier_commits_built() {
    let repo = TestRepo::uncommitted();
    repo.write(".gitignore", "dist/\n");
    let build = "mkdir -p dist && cat src/base.txt >>dist/all && test -s dist/all";
    let repo = repo.start(&format!("[[gate]]\nname = 'build'\nrun = '{build}'\n"));
    repo.finish(1);
    // Emptying the file, unlike deleting it, leaves the gate to run in place.
    repo.write("src/base.txt", "");
    repo.commit("Lean on a stale build");
    assert_eq!(repo.verified("--replay"), "error false-claim Lean on a stale build");
}

#[test]
fn python_is_not_served_an_earlier_commits_bytecode() {
    let repo = TestRepo::uncommitted();
    repo.write(".gitignore", "__pycache__/\n");
    // As if every checkout fell within one second.
    let run = "touch -t 200001010000 total.py && python3 -c \"import total; assert total.ok\"";
    let repo = repo.start(&format!("[[gate]]\nname = 'py'\nrun = '{run}'\n"));
    for (subject, value) in [("One", 1), ("Lie", 0), ("Two", 2)] {
        repo.write("total.py", &format!("ok = {value}\n"));
        repo.forge(subject, "Ralph-Gates: py=pass test=pass");
    }
    assert_eq!(repo.verified("--replay"), "error false-claim Lie");
}

#[test]
#[cfg(unix)]
fn an_interrupt_leaves_no_process_and_no_checkout() {
    let repo = TestRepo::new();
    repo.finish(1);
    repo.finish(2);
    repo.write("../gate.sh", "echo $$ >>~/pids; exec sleep 600\n");
    repo.exits(
        130,
        "mkdir ../tmp; touch ../pids; TMPDIR=$HOME/tmp ralph-git verify --replay --jobs 2 & \
         until [ $(wc -l <../pids) = 2 ]; do sleep 0.05; done; kill -INT $!; wait $!",
    );
    assert_eq!(repo.out("ls -A ../tmp"), "");
    for gate in repo.read("../pids").lines() {
        // An orphan that has ended is still listed until something reaps it.
        let state = repo.try_sh(&format!("ps -o stat= -p {gate}"));
        assert!(state.stderr.is_empty() && !state.stdout.contains('S'), "{}", state.all());
    }
}
