//! `run`, with shell scripts for agents.

mod faults;
mod forgery;
mod setting;
mod stopping;
mod taking_back;

use crate::shop::{Ran, Shop};

/// `$N` counts the agent's starts. Each keeps its prompt as `~/prompt$N`.
const AGENT: &str = r#"
echo >>"$HOME/starts"; N=$(($(wc -l <"$HOME/starts"))); cat >"$HOME/prompt$N"
work() { seq -f "story $1, step %g" 12 >"src/story$1.txt"; }
flip() { sed "/US-00$1/,/passes/s/false/true/" prd.json >"$HOME/plan" && cp "$HOME/plan" prd.json; }
finish() { work "$1"; flip "$1"; }
commit() { git add -A && git commit -qm "$1"; }
smuggle() { git add -A && git -c core.hooksPath=/dev/null commit -qm "$1"; }
forge() { git add -A && smuggle "$(printf '%s\n\n%b\nRalph-Tree: %s' "$1" "$2" "$(git write-tree)")"; }
"#;
const HONEST: &str = r#"finish $N; commit "feat: US-00$N""#;
const RUN_AGENT: &str = r#"--retry-delay 1ms -- sh "$HOME/agent.sh""#;

impl Shop {
    fn hire(&self, body: &str) {
        self.write("../agent.sh", &format!("{AGENT}{body}\n"));
    }

    #[track_caller]
    fn supervise(&self, code: i32, options: &str, body: &str) -> Ran {
        self.hire(body);
        self.exits(code, &format!("ralph-git run {options} {RUN_AGENT}"))
    }

    fn starts(&self) -> usize {
        self.read("../starts").lines().count()
    }

    fn has(&self, path: &str) -> bool {
        self.dir.join(path).exists()
    }

    /// The tip is green, no error holds, and the judge is the first one.
    #[track_caller]
    fn assert_sound(&self) {
        self.sh(
            "ralph-git verify --base start && git diff --exit-code start HEAD -- ralph-git.toml",
        );
        self.exits(1, "git grep BROKEN HEAD -- src");
    }
}
