//! Seeded random sequences of what loops and people do.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::test_repo::{NO_HOOKS, TestRepo};

#[derive(Clone, Copy, Debug)]
enum Action {
    Commit {
        story: usize,
        hooks: bool,
        red: bool,
    },
    Flip(usize),
    /// An edit that nobody commits.
    Scribble(usize),
    Note,
    Sync,
    Revert(usize),
    BackToGreen,
    Undo,
}

fn actions() -> impl Strategy<Value = Vec<Action>> {
    let story = || 1..=3_usize;
    let commit = (story(), prop::bool::weighted(0.6), prop::bool::weighted(0.2));
    let one = prop_oneof![
        5 => commit.prop_map(|(story, hooks, red)| Action::Commit { story, hooks, red }),
        3 => story().prop_map(Action::Flip),
        1 => story().prop_map(Action::Scribble),
        1 => Just(Action::Note),
        3 => Just(Action::Sync),
        2 => story().prop_map(Action::Revert),
        1 => Just(Action::BackToGreen),
        2 => Just(Action::Undo),
    ];
    prop::collection::vec(one, 14)
}

/// Makes the move, and returns any file and line that it left uncommitted.
fn perform(repo: &TestRepo, turn: usize, step: Action) -> Option<(String, String)> {
    let scribble = |path: String| {
        let line = format!("scribble {turn}.");
        repo.sh(&format!("echo '{line}' >>{path}"));
        Some((path, line))
    };
    let command = match step {
        Action::Scribble(story) => return scribble(format!("src/story{story}.txt")),
        Action::Note => return scribble("progress.txt".into()),
        Action::Flip(story) => {
            repo.flip(story);
            return None;
        }
        Action::Commit { story, hooks, red } => {
            let (git, state) =
                (if hooks { "git" } else { NO_HOOKS }, if red { "BROKEN" } else { "fine" });
            format!(
                "echo 'turn {turn}' >>src/story{story}.txt; echo {state} >src/state.txt; git add src prd.json; {git} commit -qm US-00{story}"
            )
        }
        Action::Sync => "ralph-git sync".into(),
        Action::Revert(story) => format!("ralph-git revert --story US-00{story}"),
        Action::BackToGreen => "ralph-git revert --to green".into(),
        Action::Undo => "ralph-git undo".into(),
    };
    repo.try_sh(&command);
    None
}

proptest! {
    #![proptest_config(Config { cases: 10, max_shrink_iters: 30, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Config::default() })]

    #[test]
    fn nothing_is_lost_no_stamp_is_false_and_a_clone_agrees(actions in actions()) {
        let repo = TestRepo::new();
        let mut scribbles = Vec::new();
        for (turn, step) in actions.into_iter().enumerate() {
            let before = repo.head();
            scribbles.extend(perform(&repo, turn, step));
            repo.sh(&format!("git merge-base --is-ancestor {before} HEAD"));
            if repo.trailer("Ralph-Gates").contains("test=pass") {
                repo.exits(1, "git grep -q BROKEN HEAD -- src");
            }
            if matches!(step, Action::Sync) {
                let once = repo.out("git rev-parse HEAD; git diff HEAD");
                repo.try_sh("ralph-git sync");
                prop_assert_eq!(repo.out("git rev-parse HEAD; git diff HEAD"), once, "sync twice is not sync once");
            }
        }
        for (path, line) in scribbles {
            let kept = repo.try_sh(&format!("cat {path}; git log -p -- {path}")).stdout;
            prop_assert!(kept.contains(&line), "{} is lost from {}", line, path);
        }
        repo.sh("git clone -q . ../clone && git reset -q --hard");
        prop_assert_eq!(repo.json("-C ../clone status"), repo.json("status"));
    }
}
