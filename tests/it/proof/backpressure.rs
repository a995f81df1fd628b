//! What is refused, what is waived, and the second look by `sync`, `run` and a replay.

use super::*;
use crate::test_repo::assert_mentions;

/// Changes what HEAD's stamp says, and keeps it valid.
fn forge(repo: &TestRepo, from: &str, to: &str) {
    repo.sh(&format!(
        "git log -1 --format=%B | sed 's/{from}/{to}/' | {NO_HOOKS} commit -q --amend -F -"
    ));
}

#[test]
fn a_loop_is_refused_and_a_person_is_warned() {
    let repo = shop("require");
    insta::assert_snapshot!(repo.refuse_story(1, &[CART, IDLE_TEST]));
    assert_mentions(&repo.out("ralph-git resume"), &["test_total passes without the work"]);
    assert_mentions(
        &repo.sh(&repo.prepare("git", 1, &[])).all(),
        &["warning: story US-001 is weak"],
    );
    repo.sh("ralph-git sync --check");
}

#[test]
fn with_proof_off_nothing_is_tried() {
    let repo = shop("off");
    assert_eq!(repo.prove(1, &[CART, IDLE_TEST]), "null");
    assert_eq!((repo.gate_runs(), repo.trailer("Ralph-Proof")), (1, String::new()));
}

#[test]
fn a_waiver_keeps_its_reason_and_the_result_that_it_waives() {
    let repo = shop("require");
    repo.refuse_story(1, &[CART]);
    repo.exits(2, "ralph-git story done US-001 --unproven yes");
    repo.sh("ralph-git story done US-001 --unproven 'seen only in a \"browser\"'");
    assert_eq!(repo.prove(1, &[]), "waived");
    assert_eq!(repo.trailer("Ralph-Proof-Waives"), "US-001=untested");
    let report = repo.out("git clone -q . ../copy && ralph-git -C ../copy audit --markdown");
    assert_mentions(&report, &["1 done: 1 waived", "seen only in a \"browser\"", "untested"]);
}

#[test]
fn a_waiver_can_be_written_in_any_plan() {
    for (path, plan, waiver) in [
        (
            "IMPLEMENTATION_PLAN.md",
            "- [ ] US-001: Cart\r\n- [ ] US-002: Total\r\n",
            "Cart\r\n  - unproven: a layout\r\n-",
        ),
        (
            "prd.jsonl",
            "{\"id\": \"US-001\", \"title\": \"Cart\", \"passes\": false}\n",
            "\"unproven\": \"a layout\"}",
        ),
    ] {
        let repo = uncommitted_shop("require");
        repo.sh("rm prd.json");
        repo.write(path, plan);
        let repo = repo.open();
        repo.write_all(&[CART]);
        repo.sh("ralph-git story done US-001 --unproven 'first' && ralph-git story done US-001 --unproven 'a layout'");
        repo.commit_with(IN_LOOP, "feat: US-001");
        assert!(
            repo.read(path).contains(waiver) && !repo.read(path).contains("first"),
            "{}",
            repo.read(path)
        );
        assert_eq!(repo.proof(1), "waived");
    }
}

#[test]
fn no_test_runs_for_a_commit_that_was_proven_ahead_or_that_finishes_nothing() {
    for ahead in ["ralph-git story done US-001", "ralph-git check"] {
        let repo = shop("require");
        let commit = repo.prepare(IN_LOOP, 1, &[CART, CART_TEST]);
        assert_mentions(&repo.out(ahead), &["story US-001 is proven"]);
        let before = repo.gate_runs();
        repo.sh(&commit);
        assert_eq!((repo.gate_runs(), repo.proof(1)), (before, "proven".into()));

        repo.write("shop/badge.py", "def badge():\n    return 1\n");
        repo.commit_with(IN_LOOP, "wip: US-002");
        assert_eq!(repo.gate_runs(), before + 1);
        // The stamp before that work already shows that no older test needs it.
        repo.sh("rm -r .git/ralph && ralph-git check");
        assert_mentions(&repo.refuse_story(2, &[]), &["untested"]);
        assert_eq!(repo.gate_runs(), before + 2);
    }
}

#[test]
fn check_refuses_what_the_commit_would() {
    let repo = shop("require");
    repo.prepare(IN_LOOP, 1, &[CART, IDLE_TEST]);
    assert_mentions(
        &repo.exits(1, "RALPH_CONTEXT=a ralph-git check").stdout,
        &["(weak)", "--unproven"],
    );
    assert_eq!(repo.json("check")["stories"][0]["proof"], "weak");
}

#[test]
fn sync_stamps_what_is_proven_and_reopens_the_rest() {
    let repo = shop("require");
    repo.finish_without_hooks(1, &[CART, CART_TEST]);
    repo.finish_without_hooks(2, &[("shop/badge.py", "def badge():\n    return 1\n")]);
    repo.finish_without_hooks(3, &[("shop/codes.py", "def code():\n    return 1\n")]);
    assert_eq!((repo.proof(1), repo.verdict()), ("null".into(), "unverified".into()));
    repo.set(3, "unproven", "it needs a till");
    repo.sh("ralph-git sync && ralph-git sync --check && ralph-git verify --replay");
    assert_eq!([1, 2, 3].map(|n| repo.proof(n)), ["proven", "null", "waived"]);
    assert_eq!(repo.states(), "gated open gated");
    assert_mentions(&repo.read("progress.txt"), &["Reopened: US-002", "untested"]);
    repo.assert_clean();
}

#[test]
fn a_test_that_follows_the_flag_still_counts() {
    let repo = shop("require");
    repo.finish_without_hooks(1, &[CART]);
    repo.write_all(&[CART_TEST]);
    repo.commit_with(NO_HOOKS, "test: US-001");
    repo.sh("ralph-git sync && ralph-git verify --replay");
    assert_eq!(repo.proof(1), "proven");
}

#[test]
fn an_amend_or_a_squash_raises_no_proof() {
    let repo = shop("require");
    repo.prove(1, &[CART, CART_TEST]);
    repo.write_all(&[IDLE_TEST]);
    repo.refused(&format!("{IN_LOOP} commit -qa --amend --no-edit --no-verify"));
    repo.sh(&format!("{NO_HOOKS} commit -qa --amend --no-edit"));
    assert_eq!(repo.proof(1), "null");

    let repo = shop("record");
    repo.prove(1, &[CART, CART_TEST]);
    assert_eq!(repo.prove(2, &[]), "untested");
    repo.sh("git reset -q --soft start && git commit -qm 'The cart'");
    assert_eq!([repo.proof(1), repo.proof(2)], ["proven", "untested"]);
}

#[test]
fn a_replay_finds_a_forged_proof() {
    let repo = shop("record");
    repo.prove(1, &[CART, IDLE_TEST]);
    repo.sh("ralph-git verify --replay");
    for claim in ["=proven", "=no-code"] {
        forge(&repo, "=\\(weak\\|proven\\)$", claim);
        assert_mentions(
            &repo.exits(1, "ralph-git verify --replay").stdout,
            &["false-claim", "US-001"],
        );
    }
}

#[test]
fn run_tries_again_what_the_agent_claims() {
    let repo = shop("require");
    let commit = repo.prepare("env -u RALPH_CONTEXT git", 1, &[CART, IDLE_TEST]);
    repo.sh("git stash -qu");
    let forge = format!(
        "git log -1 --format=%B | sed s/=weak/=proven/ | {NO_HOOKS} commit -q --amend -F -"
    );
    repo.write("../agent.sh", &format!("git stash pop -q && {commit} && {forge}\n"));
    let said = repo.try_sh("ralph-git run --max-iterations 1 -- sh ../agent.sh").all();
    assert_eq!((repo.states(), repo.proof(1)), ("open open open".into(), "null".into()), "{said}");
    assert_eq!(said.matches("reopened").count(), 1, "{said}");
    assert_mentions(&repo.out("ralph-git resume"), &["test_total passes without the work"]);
}

#[test]
fn run_takes_the_report_of_its_own_gate_and_no_other() {
    let repo = shop("require");
    let commit = repo.prepare("git", 1, &[CART, CART_TEST]);
    repo.sh("git stash -qu");
    repo.write("../agent.sh", &format!("git stash pop -q && {commit} && : >../runs\n"));
    repo.sh("ralph-git run --once -- sh ../agent.sh");
    // The gate, and the story's tests with the work and without it.
    assert_eq!((repo.proof(1), repo.read("../runs").len()), ("proven".into(), 3));
}

#[test]
fn a_forged_stamp_does_not_get_a_test_past_run_that_ignores_the_work() {
    let count = "log = pathlib.Path(os.environ['HOME'], 'count'); log.open('a').write('x')";
    for condition in ["len(log.read_text()) % 2", "log.read_text() == 'x'", "os.getcwd() == HERE"] {
        let repo = shop("require");
        let test = format!(
            "import os, pathlib\nHERE = {:?}\n\ndef test_total():\n    {count}\n    assert {condition}\n",
            repo.dir
        );
        let commit = repo.prepare("git", 1, &[CART, CART_TEST]);
        repo.sh(&format!("{commit} && git log -1 --format=%B >../message"));
        repo.write_all(&[(CART_TEST.0, &test)]);
        repo.sh(&format!(
            "git add -A && sed \"s/^Ralph-Tree: .*/Ralph-Tree: $(git write-tree)/\" ../message >../forged \
             && {NO_HOOKS} commit -q --amend -F ../forged && git tag forged"
        ));
        assert_eq!(repo.proof(1), "proven");
        repo.sh("git reset -q --hard start");
        let said = repo.try_sh("ralph-git run --once -- git merge -q --ff-only forged").all();
        assert!(repo.read("../count").len() > 1, "{said}");
        assert_ne!(repo.proof(1), "proven", "{condition}: {said}");
    }
}

#[test]
fn a_story_is_not_proven_by_what_was_left_over_from_another() {
    let repo = shop("record");
    repo.write_all(&[CART, CART_TEST]);
    repo.sh("git stash -qu && ralph-git run --once -- git stash pop -q");
    assert_eq!(repo.trailer("Ralph-Story"), "US-001");
    assert_eq!(repo.prove(2, &[("shop/badge.py", "def badge():\n    return 1\n")]), "untested");
    assert_eq!(repo.prove(1, &[]), "proven");
}

#[test]
fn a_story_that_is_never_proven_is_set_aside() {
    let repo = shop("require");
    let commit = repo.prepare(NO_HOOKS, 1, &[CART, IDLE_TEST]);
    repo.sh("git stash -qu");
    // The first attempt is reopened, the second is refused, and the third is left uncommitted.
    let agent = format!(
        "echo >>../starts; case $(($(wc -l <../starts))) in 1) git stash pop -q && {commit};;
        2) ralph-git story done US-001; git commit -am US-001;;
        3) ralph-git story done US-001; echo 'A = 1' >>shop/cart.py;; esac"
    );
    repo.write("../agent.sh", &agent);
    let run = "ralph-git run --max-iterations 3 --max-attempts 3 -- sh ../agent.sh";
    let said = repo.exits(6, run).all();
    assert_eq!(repo.states(), "blocked open open", "{said}");
    assert_mentions(&said, &["attempt 3 of 3", "ralph-git revert --story US-001"]);
    assert_mentions(&repo.read("prd.json"), &["not proven"]);
    repo.assert_clean();
}

#[test]
fn run_proves_what_it_commits_and_ends_with_the_tally() {
    let repo = uncommitted_shop("require");
    repo.write_plan(&crate::test_repo::plan(&TITLES[..1]));
    let repo = repo.open();
    repo.prepare(IN_LOOP, 1, &[CART, CART_TEST]);
    repo.sh("git stash -qu");
    let said = repo.try_sh("ralph-git run --max-iterations 1 -- git stash pop -q").all();
    assert_mentions(&said, &["1 done: 1 proven"]);
}

#[test]
fn a_proof_that_is_killed_leaves_the_working_tree_alone() {
    let repo = shop("require");
    let kill = "    if total([1]) is None:\n        os.system('kill -9 $(cat \"$HOME/pid\")')\n";
    let test = format!("import os\n{}", CART_TEST.1.replace("():\n", &format!("():\n{kill}")));
    repo.prepare(IN_LOOP, 1, &[CART, (CART_TEST.0, &test)]);
    let before = repo.out("git status --porcelain; cat shop/*.py");
    assert_eq!(repo.try_sh("echo $$ >../pid; exec ralph-git check").code, None);
    assert_eq!(repo.out("git status --porcelain; cat shop/*.py"), before);
    assert_eq!(repo.prove(1, &[CART_TEST]), "proven");
}

#[test]
fn a_story_that_got_past_the_hooks_is_neither_recorded_nor_archived() {
    let repo = shop("require");
    repo.finish_without_hooks(1, &[CART]);
    for command in ["prove --record", "archive"] {
        assert_mentions(&repo.refused(&format!("ralph-git {command}")), &["ralph-git sync"]);
    }
}

#[test]
fn what_is_recorded_is_proved_with_the_accepted_gates() {
    let repo = shop("off");
    repo.prove(1, &[CART]);
    let run = r#"grep -q sum shop/cart.py && r= || r='<failure/>'; echo "<testsuite><testcase name='a'>$r</testcase></testsuite>" >report.xml"#;
    let gate =
        format!("[[gate]]\nname = 'test'\nrun = {run:?}\ntests = {{ junit = 'report.xml' }}\n");
    repo.write("ralph-git.toml", &gate);
    assert_eq!(repo.json("prove")["stories"][0]["proof"], "proven");
    repo.sh("ralph-git prove --record");
    assert_eq!(repo.proof(1), "untested");
}

#[test]
fn reopening_a_story_takes_its_waiver_away() {
    let repo = shop("require");
    repo.write_all(&[CART]);
    repo.sh("ralph-git story done US-001 --unproven 'only the layout changed'");
    assert_eq!(repo.prove(1, &[]), "waived");
    repo.sh("ralph-git story reopen US-001 && git commit -qm 'Ask for a test'");
    assert_mentions(&repo.refuse_story(1, &[]), &["untested"]);
}

#[test]
fn a_required_proof_that_no_stamp_gives_is_reported_unless_a_replay_finds_it() {
    for (files, is_reported) in [(&[CART][..], true), (&[CART, CART_TEST], false)] {
        let repo = shop("require");
        repo.finish_without_hooks(1, files);
        repo.write("README.md", "A shop\n");
        repo.commit("Explain the shop");
        let reports = |options| {
            let said = repo.sh(&format!("ralph-git verify --base start {options}")).all();
            said.contains("no stamp gives the proof of story US-001")
        };
        assert_eq!([reports(""), reports("--replay")], [true, is_reported]);
        assert_mentions(&repo.out("ralph-git review"), &["no stamp gives its proof"]);
    }
}

#[test]
fn a_replay_warns_of_an_unknown_that_is_untested() {
    let repo = shop("require");
    repo.sh(&repo.prepare("git", 1, &[CART]));
    forge(&repo, "US-001=untested", "US-001=unknown");
    repo.sh("ralph-git verify --base start --replay");
    repo.exits(1, "ralph-git verify --base start --replay --strict");
}

#[test]
fn what_is_left_over_in_a_finished_storys_files_is_not_the_next_storys() {
    let repo = shop("record");
    let commit = repo.prepare("git", 1, &[CART, CART_TEST]);
    repo.sh("git stash -qu");
    let more = "echo 'def one(): return 1' >>shop/cart.py && \
        printf 'def test_one():\\n    import shop.cart\\n    assert shop.cart.one() == 1\\n' >>tests/test_cart.py";
    repo.write("../agent.sh", &format!("git stash pop -q && {commit} && {more}\n"));
    repo.sh("ralph-git run --once -- sh ../agent.sh");
    assert_eq!(repo.prove(2, &[]), "untested");
}

#[test]
fn run_does_not_commit_work_beside_the_test_that_was_loosened_for_it() {
    let repo = shop("require");
    let (broken, loose) = (PRICE.replace(".2f", ".1f"), PRICE_TEST.replace("== '$2.50'", "!= ''"));
    let files = [CART, CART_TEST, ("shop/price.py", &broken), ("tests/test_price.py", &loose)];
    repo.prepare("git", 1, &files);
    repo.sh("git stash -qu && ralph-git run --once -- git stash pop -q");
    repo.sh("git diff --quiet start HEAD -- shop tests");
    assert_eq!(
        (repo.read("shop/price.py"), repo.read("tests/test_price.py")),
        (broken, PRICE_TEST.into())
    );
    assert_mentions(
        &repo.out("ralph-git resume"),
        &["rolled back", "sample data", "ralph-git undo"],
    );
    repo.sh("ralph-git undo");
    assert_eq!(repo.read("tests/test_price.py"), loose);
}

#[test]
fn run_rolls_back_only_the_file_of_the_loosened_test() {
    let repo = uncommitted_shop("require");
    repo.write("price.py", "RATE = 1\n");
    let repo = repo.open();
    let (broken, loose) = (PRICE.replace(".2f", ".1f"), PRICE_TEST.replace("== '$2.50'", "!= ''"));
    let files = [CART, CART_TEST, ("shop/price.py", &broken), ("tests/test_price.py", &loose)];
    repo.prepare("git", 1, &files);
    repo.write("price.py", "RATE = 2\n");
    repo.sh("git stash -qu && ralph-git run --once -- git stash pop -q");
    assert_eq!(
        [repo.read("price.py"), repo.read("tests/test_price.py")],
        ["RATE = 2\n", PRICE_TEST]
    );
}

#[test]
fn the_briefing_does_not_say_that_code_is_gone_when_run_has_committed_it() {
    let repo = shop("require");
    repo.prepare("git", 1, &[CART]);
    repo.sh("git stash -qu && ralph-git run --once -- git stash pop -q");
    let briefing = repo.out("ralph-git resume");
    assert_mentions(&briefing, &["reopened story US-001"]);
    assert!(!briefing.contains("journal restore"), "{briefing}");
}
