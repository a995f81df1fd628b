//! `verify --replay`, which runs the gates again.

use crate::shop::{NO_HOOKS, Shop, TEST_GATE, TITLES, assert_mentions, plan};

const OVERRIDE: &str = "RALPH_OVERRIDE=tidy git";

/// How often the test gate runs for `script`, which must succeed.
#[track_caller]
fn runs(shop: &Shop, script: &str) -> usize {
    let before = shop.gate_runs();
    shop.sh(script);
    shop.gate_runs() - before
}

#[test]
fn each_distinct_code_runs_once_however_the_work_is_split() {
    let shop = Shop::new();
    for story in 1..=3 {
        shop.work(story);
        shop.flip(story);
        shop.commit("Flip");
    }
    shop.jot("git");
    assert_eq!(runs(&shop, "ralph-git verify --replay"), 3);
    assert_eq!(runs(&shop, "ralph-git verify --replay --jobs 8"), 3);
    assert_eq!(runs(&shop, "ralph-git verify --tip"), 1);
    assert_eq!(runs(&shop, "ralph-git verify --replay --base HEAD"), 1);
    let shard = |index| runs(&shop, &format!("ralph-git verify --replay --shard {index}/4"));
    assert_eq!([1, 2, 3, 4].map(shard), [0, 1, 1, 1]);
}

#[test]
fn a_false_claim_is_found_though_the_tip_is_green() {
    let shop = Shop::new();
    shop.write("src/story1.txt", "BROKEN\n");
    shop.forge("Lie", "");
    shop.jot("git");
    shop.finish(1);
    assert_eq!(shop.verified("--tip"), "");
    assert_eq!(shop.verified("--replay --jobs 2"), "error false-claim Lie");
    insta::assert_snapshot!(shop.steady(&shop.exits(1, "ralph-git verify --replay").stdout), @r#"
    error: false-claim in <id>: the stamp claims a pass, but gate `test` failed with exit code 1
      $ sh "$HOME/gate.sh"
      src/story1.txt:BROKEN
      total is off by one
    not verified: 3 commits since <id>, 3 with a valid stamp; replayed 2 runs on 2 commits
    "#);
}

#[test]
fn a_skip_is_no_claim_and_a_red_tip_fails_in_its_own_shard() {
    let shop = Shop::new();
    shop.write("src/story1.txt", "BROKEN\n");
    shop.commit_with("RALPH_SKIP=all git", "Park");
    shop.finish(1);
    assert_eq!(shop.verified("--replay"), "warning incomplete-stamp Park; warning skip Park");
    shop.write("src/a.txt", "BROKEN\n");
    shop.commit_with(NO_HOOKS, "Break");
    let shard = |index| shop.verified(&format!("--base HEAD~ --replay --shard {index}/2"));
    assert_eq!(shard(1), "warning unstamped Break");
    assert_eq!(shard(2), "error gate-failed Break; error unstamped Break");
}

#[test]
fn nothing_is_written_to_the_repository() {
    let shop = Shop::new();
    shop.finish(1);
    shop.write("src/a.txt", "BROKEN\n");
    shop.forge("Lie", "");
    shop.sh("echo staged >src/a.txt && git add -A && echo edited >src/a.txt && mkdir ../tmp");
    let contents = "find . -type f -exec cksum {} + | sort";
    let before = shop.out(contents);
    shop.exits(1, "TMPDIR=$HOME/tmp ralph-git verify --replay --jobs 2");
    assert_eq!(shop.out(contents), before);
    assert_eq!(shop.out("ls -A ../tmp"), "");
    shop.sh("git clone -q --bare . ../bare");
    assert_eq!(shop.verified("-C ../bare --replay"), "error false-claim Lie");
}

#[test]
fn a_gate_is_replayed_from_where_it_was_added_or_woke() {
    let asleep = "[[gate]]\nname = 'app'\nrun = 'grep -q ok app'\nwhen = 'app'\n";
    let shop = Shop::draft().start(asleep);
    shop.finish(1);
    shop.write("app", "ok\n");
    shop.append("ralph-git.toml", "[[gate]]\nname = 'late'\nrun = 'test -e app'\n");
    shop.commit("Add the app");
    assert_eq!(shop.verified("--replay"), "");
    shop.sh("rm app");
    shop.forge("Lie", "Ralph-Gates: app=pass test=pass late=pass");
    assert_eq!(shop.verified("--replay"), "error false-claim Lie; error false-claim Lie");
}

#[test]
fn a_gate_that_was_taken_back_with_its_commit_is_replayed_no_further() {
    let shop = Shop::new();
    let before = shop.finish(1);
    shop.write("app", "");
    shop.append("ralph-git.toml", "[[gate]]\nname = 'app'\nrun = 'test -e app'\n");
    shop.commit("Add the app");
    shop.sh(&format!("ralph-git revert --to {before}"));
    assert_eq!(shop.verified("--replay"), "");
}

#[test]
fn an_override_changes_no_gate_until_a_reviewer_trusts_it() {
    let shop = Shop::new();
    shop.write("ralph-git.toml", "[[gate]]\nname = 'other'\nrun = 'true'\n");
    shop.commit_with(OVERRIDE, "Swap the gate");
    shop.write("src/story1.txt", "BROKEN\n");
    shop.commit("Break");
    shop.finish(1);
    insta::assert_snapshot!(shop.steady(&shop.exits(1, "ralph-git verify --base start --replay").stdout), @r#"
    error: gate-failed in <id>: by the base's terms, gate `test` failed with exit code 1; the override in <id> changed it
      $ sh "$HOME/gate.sh"
      src/story1.txt:BROKEN
      total is off by one
    hint: read the change (git show <id>); a reviewer who agrees with it adds --trust-overrides
    warning: override in <id>: the rules were waived: tidy
    not verified: 3 commits since <id>, 3 with a valid stamp; replayed 6 runs on 3 commits
    "#);
    let trusted = shop.verified("--base start --replay --trust-overrides");
    assert_eq!(trusted, "warning override Swap the gate");
}

#[test]
fn an_override_makes_no_code_bookkeeping() {
    for setting in ["bookkeeping = ['src/**']", "progress = 'src/base.txt'"] {
        let shop = Shop::new();
        shop.write("ralph-git.toml", &format!("{setting}\n{TEST_GATE}"));
        shop.commit_with(OVERRIDE, "Tidy");
        shop.write("src/base.txt", "BROKEN\n");
        shop.commit("Break");
        shop.write("src/base.txt", "mended\n");
        shop.commit("Mend");
        let found = shop.verified("--base start --replay");
        assert_eq!(found, "error gate-failed Break; warning override Tidy", "{setting}");
    }
}

#[test]
fn checks_run_where_they_are_claimed_and_on_the_tip_as_the_base_has_them() {
    let shop = Shop::draft();
    shop.set(1, "check", "test -e cart");
    let shop = shop.start("");
    shop.flip(1);
    shop.forge("Lie", "Ralph-Gates: test=pass check:US-001=pass");
    shop.write("cart", "");
    shop.commit("Catch up");
    assert_eq!(shop.verified("--replay"), "error false-claim Lie");

    shop.finish(2);
    shop.sh("git tag honest && rm cart");
    shop.commit("Lose the cart");
    let said = shop.exits(1, "ralph-git verify --base honest --tip").stdout;
    assert_mentions(&said, &["check-failed", "ralph-git bisect --story US-001"]);
    shop.set(1, "check", "true");
    shop.commit_with(OVERRIDE, "Tidy");
    let said = shop.exits(1, "ralph-git verify --base honest --tip").stdout;
    assert_mentions(&said, &["US-001", "the override in", "--trust-overrides"]);
    shop.sh("ralph-git verify --base honest --tip --trust-overrides");
}

#[test]
fn a_removed_story_answers_for_its_claim_but_no_longer_at_the_tip() {
    for (cart, expected) in [("cart", ""), ("no cart", "error false-claim Flip")] {
        let shop = Shop::draft();
        shop.set(1, "check", "test -e cart");
        let shop = shop.start("");
        shop.flip(1);
        shop.write(cart, "");
        shop.forge("Flip", "Ralph-Gates: test=pass check:US-001=pass");
        let mut pruned = plan(&TITLES);
        pruned["userStories"].as_array_mut().unwrap().remove(0);
        shop.write_plan(&pruned);
        shop.sh("rm *cart");
        shop.commit("Prune");
        assert_eq!([shop.verified("--replay"), shop.verified("--tip")], [expected, ""]);
    }
}

#[test]
fn a_ratchet_is_replayed_by_its_number() {
    let shop = Shop::draft();
    shop.write("cover", "70\n");
    let shop = shop.start(
        "[[gate]]\nname = 'cover'\nrun = 'cat cover'\n\
         metric = { pattern = '([\\d.]+)', better = 'higher', tolerance = 1 }\n",
    );
    shop.write("cover", "80\n");
    shop.commit("Cover more");
    shop.sh("git tag honest");
    let replayed = |measured: &str, trailers: &str| {
        shop.sh("git reset -q --hard honest");
        shop.write("cover", measured);
        shop.forge("Claim", &format!("Ralph-Gates: cover=pass test=pass\n{trailers}"));
        shop.verified("--base start --replay")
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
    let shop = Shop::new();
    shop.write("licence", "");
    shop.append("ralph-git.toml", "[[gate]]\nname = 'licence'\nrun = 'test -e licence'\n");
    shop.commit("Ask for a licence");
    shop.sh("git switch -qc side start");
    shop.finish(1);
    shop.finish(2);
    let said = shop.exits(1, "ralph-git verify --base main --replay").stdout;
    assert_mentions(&said, &["gate `licence`", "merge the base into this branch"]);
    shop.sh(&format!("git switch -q --detach main && {NO_HOOKS} merge -q side -m Merge"));
    assert_eq!(shop.verified("--base main --replay --strict"), "");
}

#[test]
fn setup_serves_a_clone_and_runs_again_when_its_inputs_change() {
    let shop = Shop::draft();
    shop.write(".gitignore", "deps/\n");
    shop.write("package.json", "one\n");
    let install = "mkdir -p deps && cp package.json deps/ && touch 'not ignored'";
    shop.sh(install);
    shop.write(".git/info/exclude", "not ignored\n");
    let shop = shop.start(&format!(
        "setup = \"echo >>~/setups; {install} && echo rewritten >>package.json\"\n\
         [[gate]]\nname = 'deps'\nrun = 'cmp package.json deps/package.json && ls not*'\n"
    ));
    shop.finish(1);
    shop.finish(2);
    shop.sh("echo two | tee package.json >deps/package.json");
    shop.finish(3);
    shop.sh("git clone -q . ../clone && ralph-git -C ../clone verify --replay");
    assert_eq!(shop.read("../setups").lines().count(), 2);

    shop.write("deps/package.json", "the user's own\n");
    shop.sh("ralph-git verify --replay");
    assert_eq!(shop.read("deps/package.json"), "the user's own\n");
}

#[test]
fn a_setup_that_fails_or_is_missing_is_named() {
    let shop = Shop::draft().start("setup = 'echo no network; exit 3'");
    let said = shop.exits(1, "ralph-git verify --replay").stdout;
    assert_mentions(&said, &["setup-failed", "exit code 3", "no network"]);
    assert_eq!(shop.gate_runs(), 0);

    let shop = Shop::draft().start("[[gate]]\nname = 'lint'\nrun = 'deps/lint'\n");
    assert_mentions(&shop.exits(1, "ralph-git verify --replay").stdout, &["name a `setup`"]);
}

#[test]
fn a_gate_that_cannot_start_fails_without_calling_the_stamp_false() {
    let shop = Shop::draft();
    shop.write(".gitignore", "deps/\n");
    shop.sh("mkdir deps && echo true >deps/lint && chmod +x deps/lint");
    let shop = shop.start("[[gate]]\nname = 'lint'\nrun = 'deps/lint'\n");
    shop.finish(1);
    for fault in ["chmod -x deps/lint", "rm -r deps"] {
        shop.sh(fault);
        assert_eq!(shop.verified("--replay"), "error cannot-run US-001");
    }
    assert_mentions(&shop.exits(1, "ralph-git verify --replay").stdout, &["untested", "`setup`"]);
}

#[test]
fn the_tip_passes_without_what_earlier_commits_built() {
    let shop = Shop::draft();
    shop.write(".gitignore", "dist/\n");
    let build = "mkdir -p dist && cp src/* dist/ && test -e dist/base.txt";
    let shop = shop.start(&format!("[[gate]]\nname = 'build'\nrun = '{build}'\n"));
    shop.finish(1);
    shop.sh("rm src/base.txt");
    shop.commit("Lean on a stale build");
    assert_eq!(shop.verified("--replay"), "error false-claim Lean on a stale build");
}

#[test]
fn python_is_not_served_an_earlier_commits_bytecode() {
    let shop = Shop::draft();
    shop.write(".gitignore", "__pycache__/\n");
    // As if every checkout fell within one second.
    let run = "touch -t 200001010000 total.py && python3 -c \"import total; assert total.ok\"";
    let shop = shop.start(&format!("[[gate]]\nname = 'py'\nrun = '{run}'\n"));
    for (subject, value) in [("One", 1), ("Lie", 0), ("Two", 2)] {
        shop.write("total.py", &format!("ok = {value}\n"));
        shop.forge(subject, "Ralph-Gates: py=pass test=pass");
    }
    assert_eq!(shop.verified("--replay"), "error false-claim Lie");
}

#[test]
#[cfg(unix)]
fn an_interrupt_leaves_no_process_and_no_checkout() {
    let shop = Shop::new();
    shop.finish(1);
    shop.finish(2);
    shop.write("../gate.sh", "echo $$ >>~/pids; exec sleep 600\n");
    shop.exits(
        130,
        "mkdir ../tmp; touch ../pids; TMPDIR=$HOME/tmp ralph-git verify --replay --jobs 2 & \
         until [ $(wc -l <../pids) = 2 ]; do sleep 0.05; done; kill -INT $!; wait $!",
    );
    assert_eq!(shop.out("ls -A ../tmp"), "");
    for gate in shop.read("../pids").lines() {
        // An orphan that has ended is still listed until something reaps it.
        let state = shop.try_sh(&format!("ps -o stat= -p {gate}"));
        assert!(state.stderr.is_empty() && !state.stdout.contains('S'), "{}", state.all());
    }
}
