//! The harness: a scratch repository with a sample project, a web shop whose plan has three
//! stories and whose configuration has one gate.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use serde_json::{Value, json};

/// git with the hooks off.
pub const NO_HOOKS: &str = "git -c core.hooksPath=/dev/null";
/// git as an agent in a loop runs it.
pub const IN_LOOP: &str = "RALPH_CONTEXT=a git";
pub const TITLES: [&str; 3] = ["Add the cart", "Show a running total", "Apply discount codes"];

/// Fails while a file under `src` holds the word BROKEN, and counts its runs.
pub const TEST_GATE: &str = "[[gate]]\nname = 'test'\nrun = 'sh \"$HOME/gate.sh\"'\n";
const GATE_SCRIPT: &str =
    "echo >>\"$HOME/runs\"\nif grep -r BROKEN src; then echo 'total is off by one'; exit 1; fi\n";

pub struct TestRepo {
    home: tempfile::TempDir,
    /// Where commands run.
    pub dir: PathBuf,
}

/// What a command did.
pub struct Output {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    pub fn all(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }
}

/// A plan in the commonest shape.
pub fn plan(titles: &[&str]) -> Value {
    let story = |(title, n): (&&str, usize)| json!({"id": format!("US-{n:03}"), "title": title, "acceptanceCriteria": [format!("{title} works")], "passes": false});
    json!({"branchName": "ralph/shop", "userStories": titles.iter().zip(1..).map(story).collect::<Vec<_>>()})
}

#[track_caller]
pub fn assert_mentions(text: &str, facts: &[&str]) {
    for fact in facts {
        assert!(text.contains(fact), "{fact:?} is missing from:\n{text}");
    }
}

impl TestRepo {
    /// An empty folder that is not a repository yet. Its path has a space, as users' paths do.
    pub fn empty_folder() -> Self {
        let home = tempfile::Builder::new().prefix("ralph test ").tempdir().unwrap();
        let dir = home.path().canonicalize().unwrap().join("shop");
        fs::create_dir(&dir).unwrap();
        let repo = Self { home, dir };
        repo.write(
            "../.gitconfig",
            "[user]\nname = Loop\nemail = loop@example.com\n[init]\ndefaultBranch = main\n",
        );
        repo.write("../gate.sh", GATE_SCRIPT);
        repo
    }

    /// A repository with the plan, the log and some code, none of it committed.
    pub fn uncommitted() -> Self {
        let repo = Self::empty_folder();
        repo.sh("git init -q");
        repo.write_plan(&plan(&TITLES));
        repo.write("progress.txt", "# Progress\n");
        repo.write("src/base.txt", "base\n");
        repo
    }

    /// The sample project committed and tagged `start`, with no configuration and no hooks.
    pub fn unconfigured() -> Self {
        let repo = Self::uncommitted();
        repo.sh("git add -A && git commit -qm 'Start the shop' && git tag start");
        repo
    }

    /// The sample project committed and tagged `start`, with the test gate and the hooks.
    pub fn new() -> Self {
        Self::uncommitted().start("")
    }

    /// Commits the sample project with `config` above the test gate, tags it `start`, and installs the hooks.
    pub fn start(self, config: &str) -> Self {
        self.write("ralph-git.toml", &format!("{config}\n{TEST_GATE}"));
        self.sh(
            "git add -A && git commit -qm 'Start the shop' && git tag start && ralph-git install",
        );
        self
    }

    pub fn home(&self) -> &Path {
        self.home.path()
    }

    /// A shell command with nothing of the caller's environment but PATH.
    pub fn shell(&self, script: &str) -> Command {
        let binary = Path::new(env!("CARGO_BIN_EXE_ralph-git")).parent().unwrap();
        let mut shell = Command::new("sh");
        shell
            .args(["-c", script])
            .current_dir(&self.dir)
            .env_clear()
            .env("PATH", format!("{}:{}", binary.display(), std::env::var("PATH").unwrap()))
            .env("HOME", self.home())
            .envs([("GIT_CONFIG_NOSYSTEM", "1"), ("LANG", "C.UTF-8"), ("TZ", "UTC")]);
        shell
    }

    /// Runs a shell command that may exit with any code, but must not panic.
    pub fn try_sh(&self, script: &str) -> Output {
        let raw = assert_cmd::Command::from_std(self.shell(script))
            .timeout(Duration::from_secs(120))
            .output()
            .unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let output = Output {
            code: raw.status.code(),
            stdout: text(&raw.stdout),
            stderr: text(&raw.stderr),
        };
        // A gate's output is indented, and may hold the panic of a project's own test.
        let is_panic = |line: &str| line.starts_with("thread ") && line.contains("panicked at");
        assert!(!output.stderr.lines().any(is_panic), "{script}\n{}", output.all());
        output
    }

    #[track_caller]
    pub fn exits(&self, code: i32, script: &str) -> Output {
        let output = self.try_sh(script);
        assert_eq!(output.code, Some(code), "{script}\n{}", output.all());
        output
    }

    /// Runs a shell command that must succeed.
    #[track_caller]
    pub fn sh(&self, script: &str) -> Output {
        self.exits(0, script)
    }

    /// The trimmed standard output of a shell command that must succeed.
    #[track_caller]
    pub fn out(&self, script: &str) -> String {
        self.sh(script).stdout.trim().to_owned()
    }

    /// Runs a command that must fail and leave HEAD alone, and returns what it said.
    #[track_caller]
    pub fn refused(&self, script: &str) -> String {
        let before = self.head();
        let output = self.try_sh(script);
        assert_ne!(output.code, Some(0), "{script} should have been refused\n{}", output.all());
        assert_eq!(self.head(), before);
        output.all()
    }

    /// What `ralph-git ARGUMENTS --json` prints, whatever it exits with.
    #[track_caller]
    pub fn json(&self, arguments: &str) -> Value {
        let output = self.try_sh(&format!("ralph-git {arguments} --json"));
        serde_json::from_str(&output.stdout)
            .unwrap_or_else(|_| panic!("no JSON from {arguments}\n{}", output.all()))
    }

    pub fn write(&self, path: &str, text: &str) {
        let file = self.dir.join(path);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, text).unwrap();
    }

    pub fn append(&self, path: &str, text: &str) {
        self.write(path, &(self.read(path) + text));
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.dir.join(path)).unwrap()
    }

    pub fn write_plan(&self, plan: &Value) {
        self.write("prd.json", &format!("{plan:#}\n"));
    }

    /// Sets one field of story `n`, counted from 1, in the working tree.
    pub fn set(&self, n: usize, field: &str, value: impl Into<Value>) {
        let mut plan: Value = serde_json::from_str(&self.read("prd.json")).unwrap();
        plan["userStories"][n - 1][field] = value.into();
        self.write_plan(&plan);
    }

    /// Marks story `n` done in the working tree.
    pub fn flip(&self, n: usize) {
        self.set(n, "passes", true);
    }

    /// Writes story `n`'s code.
    pub fn implement(&self, n: usize) {
        let lines: String = (0..12).map(|step| format!("story {n}, step {step}\n")).collect();
        self.write(&format!("src/story{n}.txt"), &lines);
    }

    /// Commits everything with `git`, which may begin with variables, and returns the commit.
    #[track_caller]
    pub fn commit_with(&self, git: &str, subject: &str) -> String {
        self.sh(&format!("git add -A && {git} commit -qm '{subject}'"));
        self.head()
    }

    #[track_caller]
    pub fn commit(&self, subject: &str) -> String {
        self.commit_with("git", subject)
    }

    /// Commits story `n`'s code without its flag.
    #[track_caller]
    pub fn work(&self, n: usize) -> String {
        self.implement(n);
        self.commit(&format!("feat: US-{n:03} - {}", TITLES[n - 1]))
    }

    /// Commits story `n`'s code and flag together.
    #[track_caller]
    pub fn finish(&self, n: usize) -> String {
        self.finish_with("git", n)
    }

    #[track_caller]
    pub fn finish_with(&self, git: &str, n: usize) -> String {
        self.implement(n);
        self.flip(n);
        self.commit_with(git, &format!("feat: US-{n:03} - {}", TITLES[n - 1]))
    }

    /// Empty before the first commit.
    pub fn head(&self) -> String {
        self.try_sh("git rev-parse -q --verify HEAD").stdout.trim().to_owned()
    }

    /// A trailer of HEAD, as git reads it.
    pub fn trailer(&self, key: &str) -> String {
        self.out(&format!("git log -1 --format='%(trailers:key={key},valueonly)'"))
    }

    /// The stories' states, separated by spaces.
    #[track_caller]
    pub fn states(&self) -> String {
        let status = self.json("status");
        let states = status["stories"]
            .as_array()
            .unwrap()
            .iter()
            .map(|story| story["state"].as_str().unwrap());
        states.collect::<Vec<_>>().join(" ")
    }

    #[track_caller]
    pub fn verdict(&self) -> String {
        self.json("status")["verdict"].as_str().unwrap().to_owned()
    }

    /// How often the test gate has run.
    pub fn gate_runs(&self) -> usize {
        fs::read_to_string(self.home().join("runs")).map_or(0, |runs| runs.lines().count())
    }

    #[track_caller]
    pub fn assert_stamped(&self) {
        assert_eq!(self.trailer("Ralph-Tree"), self.out("git rev-parse HEAD^{tree}"));
        assert_mentions(&self.trailer("Ralph-Gates"), &["test=pass"]);
    }

    #[track_caller]
    pub fn assert_clean(&self) {
        assert_eq!(self.out("git status --porcelain"), "");
    }

    /// Text fit for a snapshot: without what differs from run to run.
    pub fn normalize(&self, text: &str) -> String {
        let text = text.replace(&*self.home().canonicalize().unwrap().to_string_lossy(), "~");
        [
            (r"\b[0-9a-f]{10,64}\b", "<id>"),
            (r"\d{4}-\d\d-\d\d( \d\d:\d\d( UTC)?)?", "<date>"),
            (r"\d+\.\d s\b", "<time>"),
        ]
        .iter()
        .fold(text, |text, (pattern, label)| {
            regex::Regex::new(pattern).unwrap().replace_all(&text, *label).into_owned()
        })
    }
}
