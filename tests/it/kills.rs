//! `kill -9` at a random moment. `FAULT_TRIALS` sets how many kills must land on each command,
//! and `FAULT_SEED` the moments.
#![cfg(target_os = "linux")]

use std::hash::BuildHasher;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use crate::shop::{NO_HOOKS, Shop, assert_mentions};

/// Whom a trial kills.
#[derive(Clone, Copy, Debug)]
enum Victim {
    /// The first git that the command is or starts, from the chosen moment on.
    Git,
    RalphGit,
    /// The command's whole process group.
    Group,
}

struct Scene {
    name: &'static str,
    prepare: fn(&Shop),
    command: &'static str,
    /// The stories' states, once the command has had its way.
    states: &'static str,
}

const AGENT: &str = "test -e src/story2.txt || seq 12 >src/story2.txt
ralph-git story done US-002 && git add src/story2.txt && git commit -qm 'feat: US-002' --allow-empty\n";

const COMMIT: Scene = Scene {
    name: "commit",
    prepare: |shop| {
        shop.implement(2);
        shop.flip(2);
        shop.sh("git add src/story2.txt");
    },
    command: "git commit -qm 'feat: US-002' src/story2.txt prd.json",
    states: "gated gated open",
};

const SYNC: Scene = Scene {
    name: "sync",
    prepare: |shop| {
        shop.implement(2);
        shop.sh(&format!("git add src/story2.txt && {NO_HOOKS} commit -qm 'feat: US-002'"));
        shop.flip(2);
    },
    command: "ralph-git sync",
    states: "gated gated open",
};

const REVERT: Scene = Scene {
    name: "revert",
    prepare: |_| {},
    command: "ralph-git revert --story US-001",
    states: "open open open",
};

const RUN: Scene = Scene {
    name: "run",
    prepare: |shop| shop.write("../agent.sh", AGENT),
    command: "ralph-git run --once --in-place -- sh ../agent.sh",
    states: "gated gated open",
};

/// Red, unless the command is one that takes uncommitted work for the loop's.
fn untracked(scene: &Scene) -> &'static str {
    if scene.name == RUN.name { "untracked\n" } else { "BROKEN, untracked\n" }
}

/// Story 1 is done, and there is staged, unstaged and untracked work.
fn stage(scene: &Scene) -> Shop {
    let shop = Shop::new();
    (0..20).for_each(|n| shop.write(&format!("src/part{n}.txt"), &format!("part {n}\n")));
    shop.append("src/base.txt", "story 1\n");
    shop.write("src/kept.txt", "");
    shop.sh("git add src/kept.txt && git commit -qm 'Make room'");
    shop.finish(1);
    (scene.prepare)(&shop);
    shop.write("src/kept.txt", "staged\n");
    shop.sh("git add src/kept.txt");
    shop.append("src/kept.txt", "unstaged\n");
    shop.write("src/untracked.txt", untracked(scene));
    shop.append("progress.txt", "an unsaved lesson\n");
    shop
}

fn copy_of(original: &Shop) -> Shop {
    let shop = Shop::nowhere();
    let from = original.home().display();
    shop.sh(&format!("cp -a '{from}/.' .. && git update-index -q --refresh || :"));
    shop
}

/// The living processes that work in this shop's home, with their names.
fn processes(shop: &Shop) -> Vec<(Pid, String)> {
    let home = shop.home().canonicalize().unwrap();
    let describe = |entry: fs::DirEntry| {
        let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        fs::read_link(entry.path().join("cwd")).ok().filter(|dir| dir.starts_with(&home))?;
        Some((pid, fs::read_to_string(entry.path().join("comm")).ok()?.trim().to_owned()))
    };
    fs::read_dir("/proc").unwrap().flatten().filter_map(describe).collect()
}

/// Runs the command, kills the victim after `delay`, and tells whether there was one to kill.
fn strike(shop: &Shop, command: &str, victim: Victim, delay: Duration) -> bool {
    use std::os::unix::process::CommandExt;
    use std::process::Stdio;
    let mut shell = shop.shell(&format!("exec {command}"));
    shell.process_group(0).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    let mut child = shell.spawn().unwrap();
    thread::sleep(delay);
    let mut has_struck = false;
    while !has_struck && child.try_wait().unwrap().is_none() {
        let kill = |name: &str| {
            let found = processes(shop).into_iter().find(|process| process.1 == name);
            found.is_some_and(|(pid, _)| kill_process(pid, Signal::KILL).is_ok())
        };
        has_struck = match victim {
            Victim::Git => kill("git"),
            Victim::RalphGit => kill("ralph-git"),
            Victim::Group => kill_process_group(Pid::from_child(&child), Signal::KILL).is_ok(),
        };
    }
    child.wait().unwrap();
    let is_over = (0..3_000).any(|_| {
        thread::sleep(Duration::from_millis(20));
        processes(shop).is_empty()
    });
    assert!(is_over, "left running: {:?}", processes(shop));
    has_struck
}

#[track_caller]
fn assert_nothing_lost(scene: &Scene, shop: &Shop, earlier: &str) {
    shop.sh(&format!("git fsck --strict && git merge-base --is-ancestor {earlier} HEAD"));
    assert!(shop.out("git show :src/kept.txt").starts_with("staged"));
    assert_eq!(shop.read("src/kept.txt"), "staged\nunstaged\n");
    assert_eq!(shop.read("src/untracked.txt"), untracked(scene));
    assert_mentions(&shop.read("progress.txt"), &["an unsaved lesson"]);
    assert_eq!(shop.out("git ls-files --others '*.ralph-git*'"), "");
}

/// Runs `command`, removing each lock that it names. Tells whether it named any.
fn follow_advice(shop: &Shop, command: &str) -> bool {
    let lock = regex::Regex::new(r"'(/[^']+\.lock)'").unwrap();
    for attempt in 0..4 {
        let ran = shop.try_sh(command);
        match lock.captures(&ran.all()).filter(|named| fs::remove_file(&named[1]).is_ok()) {
            Some(_) => {}
            None if ran.code == Some(0) => return attempt > 0,
            None => panic!("{command} failed, and named no lock:\n{}", ran.all()),
        }
    }
    panic!("{command} names one lock after another")
}

/// Tells whether anything was killed, and whether a lock was left.
fn trial(scene: &Scene, shop: Shop, victim: Victim, delay: Duration) -> (bool, bool) {
    let earlier = shop.head();
    let has_struck = strike(&shop, scene.command, victim, delay);
    assert_nothing_lost(scene, &shop, &earlier);

    let mut was_locked = false;
    if shop.states() != scene.states || scene.name == RUN.name {
        was_locked = follow_advice(&shop, scene.command);
    }
    // git alone leaves the index behind if it is killed between moving HEAD and writing the index.
    if scene.name != REVERT.name {
        was_locked |= follow_advice(&shop, "git add src/story2.txt prd.json");
    }
    was_locked |= follow_advice(&shop, "ralph-git sync");
    assert_nothing_lost(scene, &shop, &earlier);
    assert_eq!(shop.states(), scene.states);
    let left = if scene.name == RUN.name { "" } else { "MM src/kept.txt\n?? src/untracked.txt" };
    assert_eq!(shop.out("git status --porcelain"), left);
    let log = shop.read("progress.txt");
    assert_eq!(log.matches("US-002").count() + log.matches("Took back").count(), 1, "{log}");
    shop.sh("ralph-git verify --base start --replay");
    (has_struck, was_locked)
}

/// Kills the command again and again, each time in a fresh shop, and prints a line for each.
fn survives(scene: &Scene) {
    let number = |name, default| env::var(name).map_or(default, |text| text.parse().unwrap());
    let (trials, seed): (usize, usize) = (number("FAULT_TRIALS", 3), number("FAULT_SEED", 1));
    let original = stage(scene);
    let (rehearsal, started) = (copy_of(&original), Instant::now());
    rehearsal.sh(scene.command);
    let (mut duration, mut kills) = (started.elapsed(), 0);
    for n in 0_usize.. {
        if kills == trials {
            break;
        }
        let victim = [Victim::Git, Victim::RalphGit, Victim::Group][n % 3];
        let share = rustc_hash::FxBuildHasher.hash_one((scene.name, seed, n)) % 1000;
        let delay = duration.mul_f64(share as f64 / 1000.0);
        let (has_struck, was_locked) = trial(scene, copy_of(&original), victim, delay);
        kills += usize::from(has_struck);
        // The machine's load changes. This keeps the moments spread over all of the command.
        duration = duration.mul_f64(if has_struck { 1.01 } else { 0.93 });
        let outcome = match (has_struck, was_locked) {
            (false, _) => "missed",
            (true, false) => "killed",
            (true, true) => "locked",
        };
        eprintln!("trial {} {outcome} {victim:?} after {delay:?}", scene.name);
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
