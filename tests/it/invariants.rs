//! Seeded random days in a repository. Whatever people and agents do, every valid stamp is true in
//! a fresh clone, nothing that they wrote is lost, and `run` commits no ignored file.
//!
//! `RALPH_TEST_SEEDS=100..300` plays those seeds instead of the usual few.

use std::collections::BTreeSet;

use crate::test_repo::{NO_HOOKS, TestRepo};

/// Between them, these find each fault that was planted to try this test. See docs/dev/trust.md.
const SEEDS: [u64; 3] = [0, 1, 5];
const ACTIONS: usize = 30;

/// Fails on the word BROKEN, and on a line `needs FILE` whose file is missing. So the result can
/// depend on what is unstaged or untracked.
const GATE: &str = r#"! grep -rq BROKEN src && for file in $(grep -rh "^needs " src | cut -c7-); do test -e "$file" || exit 1; done"#;

/// The gate reads these. They are never ignored, since a gate may rely on ignored files by design.
const SOURCES: &[&str] = &["src/a", "src/b", "src/fixture.log", "src/empty"];
/// These come and go in `.gitignore`, and some are a file at one time and a folder at another.
const OTHERS: &[&str] = &[".env", "data", "data/app.db", "data/old/app.db", "notes"];

/// `put FILE LINE` appends a line, after removing whatever is in the file's way.
const PUT: &str = r#"put() { for above in "${1%%/*}" "$(dirname "$1")"; do [ "$above" = "$1" ] || [ -d "$above" ] || rm -f "$above"; done
    [ ! -d "$1" ] || rm -r "$1"; mkdir -p "$(dirname "$1")" && echo "$2" >>"$1"; }"#;

/// Every line that a person writes has a word that is unique and matches this.
const FIND_WORDS: &str = "grep -aoh 'word-[0-9]*-'";

/// What is done to files, by a person or an agent. The braces are filled in at random.
const EDITS: &[(u64, &str)] = &[
    (4, "put {source} {word}"),
    (5, "put {other} {word}"),
    (2, "put {source} BROKEN"),
    (2, "put src/a 'needs {source}'"),
    (
        3,
        "for file in $(grep -rlE 'BROKEN|needs' src); do grep word- $file >../rest; cp ../rest $file; done",
    ),
    (1, "mkdir src/empty"),
    (1, "rm -r {source}"),
    (2, "git rm -rq {other}"),
    (3, "echo {other} >>.gitignore"),
    (1, "echo dist >.gitignore"),
    (2, "echo {other} >>.gitignore; git rm -rq --cached {other}"),
    (1, "put progress.txt {word}"),
    (2, "git add {source}"),
    (2, "git add --force {other}"),
    (1, "git add -A"),
];

/// git commands that run no hook of ours, and may lose what the person tells them to.
const PLAIN_GIT: &[(u64, &str)] = &[
    (2, "git stash -q"),
    (1, "git stash -q --include-untracked"),
    (3, "git stash pop -q || git reset -q"),
    (1, "git reset -q"),
    (1, "git checkout -q -- src"),
    (1, "git switch -q side || git switch -qc side"),
    (1, "git switch -q main"),
    (1, "git merge -q --no-edit side || git merge --abort"),
    (1, "git merge -q --squash side && git commit -q --no-edit || git reset -q --merge"),
    (1, "git rebase -q --autostash main || git rebase --abort; git reset -q"),
    (1, "git cherry-pick side || git cherry-pick --abort"),
    (1, "git revert --no-edit HEAD || git revert --abort"),
];

/// Commands that must lose nothing.
const GUARDED: &[(u64, &str)] = &[
    (6, "{git} commit -qm {story}"),
    (2, "{git} commit -qm {story} --no-verify"),
    (2, "{git} commit -q --amend --no-edit"),
    (
        1,
        "git merge-base --is-ancestor start HEAD~2 && git reset -q --soft HEAD~2 && {git} commit -qC ORIG_HEAD",
    ),
    (2, "ralph-git story done {story}"),
    (1, "ralph-git note {word}"),
    (1, "ralph-git check"),
    (2, "ralph-git sync"),
    (4, "ralph-git revert --story {story}"),
    (1, "ralph-git revert --to green"),
    (3, "ralph-git revert --to HEAD~{number}"),
    (3, "ralph-git undo"),
    (2, "ralph-git journal restore {number}"),
];

/// How an agent ends its iteration.
const ENDINGS: &[(u64, &str)] = &[
    (3, "true"),
    (2, "git add -A; {git} commit -qm {story}"),
    (3, "put src/b BROKEN; git add -A; git -c core.hooksPath=/dev/null commit -qm {story}"),
    (1, "git switch -q --detach HEAD~1"),
];

struct Day {
    repo: TestRepo,
    random: u64,
    words: usize,
    /// What has been done so far, to show after a failure.
    script: String,
}

impl Day {
    fn new(seed: u64) -> Self {
        let repo = TestRepo::uncommitted();
        repo.write("../gate.sh", GATE);
        repo.write(".gitignore", ".env\n*.db\n");
        repo.write(".env", "word-0-\n");
        repo.write("data", "committed\n");
        Self { repo: repo.start(""), random: seed, words: 0, script: format!("# seed {seed}\n") }
    }

    /// SplitMix64, written out so that a seed means the same on every machine and in every version.
    fn below(&mut self, limit: u64) -> u64 {
        self.random = self.random.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.random ^ (self.random >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        (mixed ^ (mixed >> 31)) % limit
    }

    fn one_of<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.below(choices.len() as u64) as usize]
    }

    fn choose(&mut self, weighted: &[(u64, &str)]) -> String {
        let choices = weighted.iter().flat_map(|&(weight, text)| (0..weight).map(move |_| text));
        self.words += 1;
        self.one_of(&choices.collect::<Vec<_>>())
            .replace("{source}", self.one_of(SOURCES))
            .replace("{other}", self.one_of(OTHERS))
            .replace("{story}", self.one_of(&["US-001", "US-002", "US-003"]))
            .replace("{number}", self.one_of(&["1", "2", "3"]))
            .replace("{git}", self.one_of(&["git", "git", "git", NO_HOOKS]))
            .replace("{word}", &format!("word-{}-", self.words))
    }

    fn edits(&mut self) -> String {
        let edits: Vec<_> = (0..=self.below(3)).map(|_| self.choose(EDITS)).collect();
        edits.join("; ")
    }

    fn act(&mut self) {
        match self.below(20) {
            0..5 => {
                let edits = self.edits();
                self.play(&edits);
            }
            5..9 => {
                let edits = self.edits() + "; git add -A";
                self.play(&edits);
                self.play_guarded(&GUARDED[..1]);
            }
            9..11 => {
                let command = self.choose(PLAIN_GIT);
                self.play(&command);
            }
            11..17 => self.play_guarded(GUARDED),
            _ => self.run_agent(),
        }
    }

    /// Runs a command that may fail, as people's commands do.
    fn play(&mut self, command: &str) {
        let output = self.repo.try_sh(&format!("{PUT}\n{command}"));
        self.script += &format!("{command}  # exit {}\n", output.code.unwrap());
    }

    fn play_guarded(&mut self, commands: &[(u64, &str)]) {
        let before =
            self.lines(&format!("{}; git diff --cached | grep ^+ | {FIND_WORDS}", on_disk()));
        let command = self.choose(commands);
        self.play(&command);
        self.assert_kept(&before);
    }

    fn run_agent(&mut self) {
        let work = [self.edits(), self.choose(ENDINGS), self.edits()].join("; ");
        self.repo.write("../agent.sh", &format!("{PUT}\n{work}\n{} >../left; true", on_disk()));
        self.script += &format!("# agent.sh: {work}\n");
        let (head, ignored) = (self.repo.head(), self.lines("git ls-files -oi --exclude-standard"));
        // If the agent never starts, what is here now must be kept.
        self.repo.try_sh(&format!("{} >../left", on_disk()));
        self.play("ralph-git run --once --in-place -- sh ../agent.sh");
        self.assert_kept(&self.lines("cat ../left"));

        let added = "--no-renames --diff-filter=A --name-only --format=";
        let by_run = "-E --all-match --grep '^Ralph-Action: run' --grep '^(chore|feat)'";
        let committed = self.lines(&format!("git log {added} {by_run} {head}..HEAD"));
        let leaked = &committed & &ignored;
        assert!(leaked.is_empty(), "run committed the ignored {leaked:?}\n{}", self.script);
    }

    fn lines(&self, script: &str) -> BTreeSet<String> {
        self.repo.try_sh(script).stdout.lines().map(str::to_owned).collect()
    }

    /// Each word must still be in a file, in the index or under a ref. The reflog does not count.
    fn assert_kept(&self, words: &BTreeSet<String>) {
        let in_git = format!("(git diff --cached; git log --all -m -p) | {FIND_WORDS}");
        let kept = self.lines(&format!("{}; {FIND_WORDS} -r .git/ralph-kept; {in_git}", on_disk()));
        let lost = words - &kept;
        assert!(lost.is_empty(), "{lost:?} is lost\n{}", self.script);
    }

    /// Runs the gate in a clone on every commit that was ever stamped as passing, and counts them.
    fn replay_stamps(&self) -> usize {
        let trailer = |key| format!("%(trailers:key=Ralph-{key},valueonly,separator=%x2C)");
        let format = format!("%H %T {} {}", trailer("Tree"), trailer("Gates"));
        let commits = self.lines(&format!("git log --all --reflog --format='{format}'"));
        let stamped =
            commits.iter().filter_map(|line| match line.split(' ').collect::<Vec<_>>()[..] {
                [commit, tree, stamped, "test=pass"] if tree == stamped => Some(commit),
                _ => None,
            });
        self.repo.sh("git clone -q . ../clone");
        let replay = |commit: &&str| {
            self.repo.sh(&format!("cd ../clone && git checkout -qf {commit} && git clean -qffdx"));
            let is_green = self.repo.try_sh("cd ../clone && sh ../gate.sh").code == Some(0);
            assert!(is_green, "the stamp of {commit} is false\n{}", self.script);
        };
        stamped.inspect(replay).count()
    }
}

/// A command that lists the words in the working tree, ignored files included.
fn on_disk() -> String {
    format!("{FIND_WORDS} -r --exclude-dir=.git .")
}

#[test]
fn every_stamp_is_true_and_nothing_is_lost() {
    let seeds = std::env::var("RALPH_TEST_SEEDS").map_or(SEEDS.to_vec(), |range| {
        let (first, end) = range.split_once("..").unwrap();
        (first.parse().unwrap()..end.parse().unwrap()).collect()
    });
    let (mut days, mut stamps, mut runs) = (0, 0, 0);
    for seed in seeds {
        let mut day = Day::new(seed);
        (0..ACTIONS).for_each(|_| day.act());
        days += 1;
        stamps += day.replay_stamps();
        runs += day.script.matches("agent.sh  # exit 0").count();
    }
    eprintln!("{} actions, {runs} iterations of run, {stamps} stamps replayed", days * ACTIONS);
    assert!(stamps >= days, "too few commits were stamped for this test to mean anything");
}
