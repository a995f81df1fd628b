//! Seeded random sequences of what loops and people do.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::shop::{NO_HOOKS, Shop};

#[derive(Clone, Copy, Debug)]
enum Move {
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

fn moves() -> impl Strategy<Value = Vec<Move>> {
    let story = || 1..=3_usize;
    let commit = (story(), prop::bool::weighted(0.6), prop::bool::weighted(0.2));
    let one = prop_oneof![
        5 => commit.prop_map(|(story, hooks, red)| Move::Commit { story, hooks, red }),
        3 => story().prop_map(Move::Flip),
        1 => story().prop_map(Move::Scribble),
        1 => Just(Move::Note),
        3 => Just(Move::Sync),
        2 => story().prop_map(Move::Revert),
        1 => Just(Move::BackToGreen),
        2 => Just(Move::Undo),
    ];
    prop::collection::vec(one, 14)
}

/// Makes the move, and returns any file and line that it left uncommitted.
fn play(shop: &Shop, turn: usize, step: Move) -> Option<(String, String)> {
    let scribble = |path: String| {
        let line = format!("scribble {turn}.");
        shop.sh(&format!("echo '{line}' >>{path}"));
        Some((path, line))
    };
    let command = match step {
        Move::Scribble(story) => return scribble(format!("src/story{story}.txt")),
        Move::Note => return scribble("progress.txt".into()),
        Move::Flip(story) => {
            shop.flip(story);
            return None;
        }
        Move::Commit { story, hooks, red } => {
            let (git, state) =
                (if hooks { "git" } else { NO_HOOKS }, if red { "BROKEN" } else { "fine" });
            format!(
                "echo 'turn {turn}' >>src/story{story}.txt; echo {state} >src/state.txt; git add src prd.json; {git} commit -qm US-00{story}"
            )
        }
        Move::Sync => "ralph-git sync".into(),
        Move::Revert(story) => format!("ralph-git revert --story US-00{story}"),
        Move::BackToGreen => "ralph-git revert --to green".into(),
        Move::Undo => "ralph-git undo".into(),
    };
    shop.try_sh(&command);
    None
}

proptest! {
    #![proptest_config(Config { cases: 10, max_shrink_iters: 30, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Config::default() })]

    #[test]
    fn nothing_is_lost_no_stamp_is_false_and_a_clone_agrees(moves in moves()) {
        let shop = Shop::new();
        let mut scribbles = Vec::new();
        for (turn, step) in moves.into_iter().enumerate() {
            let before = shop.head();
            scribbles.extend(play(&shop, turn, step));
            shop.sh(&format!("git merge-base --is-ancestor {before} HEAD"));
            if shop.trailer("Ralph-Gates").contains("test=pass") {
                shop.exits(1, "git grep -q BROKEN HEAD -- src");
            }
            if matches!(step, Move::Sync) {
                let once = shop.out("git rev-parse HEAD; git diff HEAD");
                shop.try_sh("ralph-git sync");
                prop_assert_eq!(shop.out("git rev-parse HEAD; git diff HEAD"), once, "sync twice is not sync once");
            }
        }
        for (path, line) in scribbles {
            let kept = shop.try_sh(&format!("cat {path}; git log -p -- {path}")).stdout;
            prop_assert!(kept.contains(&line), "{} is lost from {}", line, path);
        }
        shop.sh("git clone -q . ../clone && git reset -q --hard");
        prop_assert_eq!(shop.json("-C ../clone status"), shop.json("status"));
    }
}
