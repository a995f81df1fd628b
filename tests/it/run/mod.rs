//! `run`, with shell scripts for agents.

mod attempts;
mod faults;
mod forgery;
mod git_state;
mod ignored_files;
mod meanwhile;
mod outages;
mod rolling_back;
mod setting;
mod steering;
mod stopping;
mod worktree;

use crate::test_repo::{Output, TestRepo};

/// `$N` counts the agent's starts. Each keeps its prompt as `~/prompt$N`.
const AGENT: &str = r#"
echo >>"$HOME/starts"; N=$(($(wc -l <"$HOME/starts"))); cat >"$HOME/prompt$N"
work() { seq -f "story $1, step %g" 12 >"src/story$1.txt"; }
flip() { sed "/US-00$1/,/passes/s/false/true/" prd.json >"$HOME/plan" && cp "$HOME/plan" prd.json; }
finish() { work "$1"; flip "$1"; }
commit() { git add -A && git commit -qm "$1"; }
commit_without_hooks() { git add -A && git -c core.hooksPath=/dev/null commit -qm "$1"; }
forge() { git add -A && commit_without_hooks "$(printf '%s\n\n%b\nRalph-Tree: %s' "$1" "$2" "$(git write-tree)")"; }
"#;
const HONEST: &str = r#"finish $N; commit "feat: US-00$N""#;
const RUN_AGENT: &str = r#"--retry-delay 1ms -- sh "$HOME/agent.sh""#;

impl TestRepo {
    fn write_agent(&self, body: &str) {
        self.write("../agent.sh", &format!("{AGENT}{body}\n"));
    }

    #[track_caller]
    fn supervise(&self, code: i32, options: &str, body: &str) -> Output {
        self.write_agent(body);
        self.exits(code, &format!("ralph-git run {options} {RUN_AGENT}"))
    }

    fn starts(&self) -> usize {
        self.read("../starts").lines().count()
    }

    fn has(&self, path: &str) -> bool {
        self.dir.join(path).exists()
    }

    /// The tip is green, no error is unresolved, and the configuration is the first one.
    #[track_caller]
    fn assert_sound(&self) {
        self.sh(
            "ralph-git verify --base start && git diff --exit-code start HEAD -- ralph-git.toml",
        );
        self.exits(1, "git grep BROKEN HEAD -- src");
    }
}
