//! `kill -9` at a random moment. `FAULT_TRIALS` sets how many kills must land on each command,
//! and `FAULT_SEED` the moments.
#![cfg(target_os = "linux")]

use std::hash::BuildHasher;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use crate::test_repo::{NO_HOOKS, TestRepo, assert_mentions};

/// What a trial kills.
#[derive(Clone, Copy, Debug)]
enum Target {
    /// The first git that the command is or starts, from the chosen moment on.
    Git,
    RalphGit,
    /// The command's whole process group.
    Group,
}

struct Scenario {
    name: &'static str,
    prepare: fn(&TestRepo),
    command: &'static str,
    /// The stories' states, once the command has had its way.
    states: &'static str,
}

const AGENT: &str = "test -e src/story2.txt || seq 12 >src/story2.txt
ralph-git story done US-002 && git add src/story2.txt && git commit -qm 'feat: US-002' --allow-empty\n";

const COMMIT: Scenario = Scenario {
    name: "commit",
    prepare: |repo| {
        repo.implement(2);
        repo.flip(2);
        repo.sh("git add src/story2.txt");
    },
    command: "git commit -qm 'feat: US-002' src/story2.txt prd.json",
    states: "gated gated open",
};

const SYNC: Scenario = Scenario {
    name: "sync",
    prepare: |repo| {
        repo.implement(2);
        repo.sh(&format!("git add src/story2.txt && {NO_HOOKS} commit -qm 'feat: US-002'"));
        repo.flip(2);
    },
    command: "ralph-git sync",
    states: "gated gated open",
};

const REVERT: Scenario = Scenario {
    name: "revert",
    prepare: |_| {},
    command: "ralph-git revert --story US-001",
    states: "open open open",
};

const RUN: Scenario = Scenario {
    name: "run",
    prepare: |repo| repo.write("../agent.sh", AGENT),
    command: "ralph-git run --once --in-place -- sh ../agent.sh",
    states: "gated gated open",
};

/// Red, unless the command is one that takes uncommitted work for the loop's.
fn untracked(scenario: &Scenario) -> &'static str {
    if scenario.name == RUN.name { "untracked\n" } else { "BROKEN, untracked\n" }
}

/// Story 1 is done, and there is staged, unstaged and untracked work.
fn stage(scenario: &Scenario) -> TestRepo {
    let repo = TestRepo::new();
    (0..20).for_each(|n| repo.write(&format!("src/part{n}.txt"), &format!("part {n}\n")));
    repo.append("src/base.txt", "story 1\n");
    repo.write("src/kept.txt", "");
    repo.sh("git add src/kept.txt && git commit -qm 'Make room'");
    repo.finish(1);
    (scenario.prepare)(&repo);
    repo.write("src/kept.txt", "staged\n");
    repo.sh("git add src/kept.txt");
    repo.append("src/kept.txt", "unstaged\n");
    repo.write("src/untracked.txt", untracked(scenario));
    repo.append("progress.txt", "an unsaved lesson\n");
    repo
}

fn copy_of(original: &TestRepo) -> TestRepo {
    let repo = TestRepo::empty_folder();
    let from = original.home().display();
    repo.sh(&format!("cp -a '{from}/.' .. && git update-index -q --refresh || :"));
    repo
}

/// The living processes that work in this repository's home, with their names.
fn processes(repo: &TestRepo) -> Vec<(Pid, String)> {
    let home = repo.home().canonicalize().unwrap();
    let describe = |entry: fs::DirEntry| {
        let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        fs::read_link(entry.path().join("cwd")).ok().filter(|dir| dir.starts_with(&home))?;
        Some((pid, fs::read_to_string(entry.path().join("comm")).ok()?.trim().to_owned()))
    };
    fs::read_dir("/proc").unwrap().flatten().filter_map(describe).collect()
}

/// Runs the command, kills the target after `delay`, and tells whether there was one to kill.
fn run_and_kill(repo: &TestRepo, command: &str, target: Target, delay: Duration) -> bool {
    use std::os::unix::process::CommandExt;
    use std::process::Stdio;
    let mut shell = repo.shell(&format!("exec {command}"));
    shell.process_group(0).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    let mut child = shell.spawn().unwrap();
    thread::sleep(delay);
    let mut was_killed = false;
    while !was_killed && child.try_wait().unwrap().is_none() {
        let kill = |name: &str| {
            let found = processes(repo).into_iter().find(|process| process.1 == name);
            found.is_some_and(|(pid, _)| kill_process(pid, Signal::KILL).is_ok())
        };
        was_killed = match target {
            Target::Git => kill("git"),
            Target::RalphGit => kill("ralph-git"),
            Target::Group => kill_process_group(Pid::from_child(&child), Signal::KILL).is_ok(),
        };
    }
    child.wait().unwrap();
    let is_over = (0..3_000).any(|_| {
        thread::sleep(Duration::from_millis(20));
        processes(repo).is_empty()
    });
    assert!(is_over, "left running: {:?}", processes(repo));
    was_killed
}

#[track_caller]
fn assert_nothing_lost(scenario: &Scenario, repo: &TestRepo, earlier: &str) {
    repo.sh(&format!("git fsck --strict && git merge-base --is-ancestor {earlier} HEAD"));
    assert!(repo.out("git show :src/kept.txt").starts_with("staged"));
    assert_eq!(repo.read("src/kept.txt"), "staged\nunstaged\n");
    assert_eq!(repo.read("src/untracked.txt"), untracked(scenario));
    assert_mentions(&repo.read("progress.txt"), &["an unsaved lesson"]);
    assert_eq!(repo.out("git ls-files --others '*.ralph-git*'"), "");
}

/// Runs `command`, removing each lock that it names. Tells whether it named any.
fn follow_advice(repo: &TestRepo, command: &str) -> bool {
    let lock = regex::Regex::new(r"'(/[^']+\.lock)'").unwrap();
    for attempt in 0..4 {
        let output = repo.try_sh(command);
        match lock.captures(&output.all()).filter(|named| fs::remove_file(&named[1]).is_ok()) {
            Some(_) => {}
            None if output.code == Some(0) => return attempt > 0,
            None => panic!("{command} failed, and named no lock:\n{}", output.all()),
        }
    }
    panic!("{command} names one lock after another")
}

/// Tells whether anything was killed, and whether a lock was left.
fn trial(scenario: &Scenario, repo: TestRepo, target: Target, delay: Duration) -> (bool, bool) {
    let earlier = repo.head();
    let was_killed = run_and_kill(&repo, scenario.command, target, delay);
    assert_nothing_lost(scenario, &repo, &earlier);

    let mut was_locked = false;
    if repo.states() != scenario.states || scenario.name == RUN.name {
        was_locked = follow_advice(&repo, scenario.command);
    }
    // git alone leaves the index behind if it is killed between moving HEAD and writing the index.
    if scenario.name != REVERT.name {
        was_locked |= follow_advice(&repo, "git add src/story2.txt prd.json");
    }
    was_locked |= follow_advice(&repo, "ralph-git sync");
    assert_nothing_lost(scenario, &repo, &earlier);
    assert_eq!(repo.states(), scenario.states);
    let left = if scenario.name == RUN.name { "" } else { "MM src/kept.txt\n?? src/untracked.txt" };
    assert_eq!(repo.out("git status --porcelain"), left);
    let log = repo.read("progress.txt");
    assert_eq!(log.matches("US-002").count() + log.matches("Reverted").count(), 1, "{log}");
    repo.sh("ralph-git verify --base start --replay");
    (was_killed, was_locked)
}

/// Kills the command again and again, each time in a fresh repository, and prints a line for each.
fn survives(scenario: &Scenario) {
    let number = |name, default| env::var(name).map_or(default, |text| text.parse().unwrap());
    let (trials, seed): (usize, usize) = (number("FAULT_TRIALS", 3), number("FAULT_SEED", 1));
    let original = stage(scenario);
    let (timing_run, started) = (copy_of(&original), Instant::now());
    timing_run.sh(scenario.command);
    let (mut duration, mut kills) = (started.elapsed(), 0);
    for n in 0_usize.. {
        if kills == trials {
            break;
        }
        let target = [Target::Git, Target::RalphGit, Target::Group][n % 3];
        let share = rustc_hash::FxBuildHasher.hash_one((scenario.name, seed, n)) % 1000;
        let delay = duration.mul_f64(share as f64 / 1000.0);
        let (was_killed, was_locked) = trial(scenario, copy_of(&original), target, delay);
        kills += usize::from(was_killed);
        // The machine's load changes. This keeps the moments spread over all of the command.
        duration = duration.mul_f64(if was_killed { 1.01 } else { 0.93 });
        let outcome = match (was_killed, was_locked) {
            (false, _) => "missed",
            (true, false) => "killed",
            (true, true) => "locked",
        };
        eprintln!("trial {} {outcome} {target:?} after {delay:?}", scenario.name);
    }
}

#[test]
fn a_killed_commit_loses_nothing() {
    survives(&COMMIT);
}

#[test]
fn a_killed_sync_loses_nothing() {
    survives(&SYNC);
}

#[test]
fn a_killed_revert_loses_nothing() {
    survives(&REVERT);
}

#[test]
fn a_killed_run_loses_nothing() {
    survives(&RUN);
}
