//! Works out whether each command in a line of shell runs tests, a linter or a type checker.

use crate::parse::code::shell;
use crate::parse::code::tests::is_test_file;
use crate::util::text;
use crate::util::text::letter_runs;

/// The kind of check that a command performs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Job {
    Test,
    Lint,
    Types,
}

impl Job {
    pub fn noun(self) -> &'static str {
        match self {
            Job::Test => "the tests",
            Job::Lint => "the linter",
            Job::Types => "the type check",
        }
    }

    /// The job of a script or target with this name.
    pub fn of_name(name: &str) -> Option<Job> {
        let mut words = letter_runs(name);
        match (words.next()?, words.next()) {
            ("typecheck" | "types" | "tsc", _) | ("type", Some("check")) | (_, Some("types")) => {
                Some(Job::Types)
            }
            ("test" | "tests" | "coverage", _) => Some(Job::Test),
            ("lint", _) => Some(Job::Lint),
            _ => None,
        }
    }

    fn of_tool(tool: &str, first_argument: &str) -> Option<Job> {
        match (tool, first_argument) {
            (_, "--version" | "install" | "format" | "fmt") => None,
            (
                "jest" | "vitest" | "mocha" | "ava" | "pytest" | "unittest" | "rspec" | "ctest"
                | "tox" | "phpunit",
                _,
            )
            | (
                "cargo" | "go" | "playwright" | "deno" | "dotnet" | "mvn" | "mvnw" | "ng"
                | "react-scripts",
                "test",
            )
            | ("cargo", "nextest")
            | ("node" | "tsx", "--test") => Some(Job::Test),
            // Each variant has its own task, such as `testDebugUnitTest`.
            ("gradle" | "gradlew", task)
                if task == "test" || (task.starts_with("test") && task.ends_with("Test")) =>
            {
                Some(Job::Test)
            }
            (
                "eslint" | "oxlint" | "biome" | "ruff" | "flake8" | "pylint" | "rubocop"
                | "golangci-lint" | "shellcheck",
                _,
            )
            | ("cargo", "clippy")
            | ("go", "vet")
            | ("next" | "ng" | "deno", "lint") => Some(Job::Lint),
            ("tsc" | "tsgo" | "vue-tsc" | "svelte-check" | "mypy" | "pyright", _)
            | ("astro" | "ty", "check") => Some(Job::Types),
            _ => None,
        }
    }
}

/// One command of a script.
#[derive(Debug)]
pub struct Command<'a> {
    /// The line of the file to quote in a finding.
    pub line: &'a str,
    /// The tool, or the script that a package manager or make is asked to run.
    pub program: &'a str,
    pub arguments: Vec<&'a str>,
    pub job: Option<Job>,
    /// Whether the script still succeeds when this command fails.
    pub may_fail: bool,
}

/// Keywords and wrappers that come before the real program.
#[rustfmt::skip]
const LAUNCHERS: &[&str] = &[
    "if", "!", "then", "do", "time", "exec", "env", "cross-env", "npx", "bunx", "uv", "uvx", "poetry",
    "pipenv", "bundle", "run", "python", "python3", "c8", "nyc", "dotenv", "timeout",
];
const SCRIPT_RUNNERS: &[&str] = &["npm", "pnpm", "yarn", "bun", "make", "$(MAKE)", "just", "turbo"];

/// Options that leave tests out.
#[rustfmt::skip]
const FILTERS: &[&str] = &[
    "-k", "-t", "-g", "-run", "-skip", "--skip", "--grep", "--grep-invert", "--ignore", "--ignore-glob",
    "--deselect", "--exclude", "--testNamePattern", "--test-name-pattern", "--testPathPattern",
    "--testPathPatterns", "--testPathIgnorePatterns", "-Dtest", "-DskipTests",
];

/// Options whose value may look like a test's path.
#[rustfmt::skip]
const PATH_OPTIONS: &[&str] = &[
    "--import", "--require", "-r", "--preload", "--config", "-c", "--cov", "--root", "--rootDir",
    "--rootdir", "--coverageDirectory", "--reporter", "--target-dir", "-o", ">",
];

/// Parses the commands in `script`. `line` is the line of the file that contains it.
pub fn parse<'a>(script: &'a str, line: &'a str) -> Vec<Command<'a>> {
    let mut commands: Vec<Command> = Vec::new();
    let pieces = shell::split_line(script);
    for (index, (operator, piece)) in pieces.iter().enumerate() {
        let Some(command) = Command::new(piece, line) else { continue };
        let never_fails = || pieces[index..].iter().all(|(_, it)| !is_failure(it));
        let ignores_failure = match *operator {
            "||" => command.does_nothing() && never_fails(),
            ";" => matches!(piece.trim(), "true" | "exit 0"),
            _ => false,
        };
        if ignores_failure {
            let chain = commands.iter_mut().rev();
            chain.take_while(|it| !it.may_fail).for_each(|it| it.may_fail = true);
        }
        commands.push(command);
    }
    commands
}

fn is_failure(piece: &str) -> bool {
    let mut words = piece.split([' ', ')', '}']).filter(|word| !word.is_empty());
    match words.next() {
        Some("exit" | "return") => words.next() != Some("0"),
        other => other == Some("false"),
    }
}

impl<'a> Command<'a> {
    fn new(piece: &'a str, line: &'a str) -> Option<Self> {
        let piece = piece.trim_start_matches([' ', '\t', '(', '{']);
        let all: Vec<&str> = piece
            .split_whitespace()
            .filter(|it| *it != "\\")
            .map(|it| it.trim_matches(['"', '\'']))
            .collect();
        let is_prefix = |word: &&'a str| {
            let word = text::last_name(word);
            word.starts_with(|c: char| c == '-' || c.is_ascii_digit())
                || word.contains('=')
                || LAUNCHERS.contains(&word)
                || SCRIPT_RUNNERS.contains(&word)
        };
        let position = all.iter().position(|word| !is_prefix(word))?;
        let (program, arguments) = (text::last_name(all[position]), all[position + 1..].to_vec());
        let is_script = all[..position].iter().any(|word| SCRIPT_RUNNERS.contains(word));
        let job = Job::of_tool(program, arguments.first().unwrap_or(&""))
            .or_else(|| Job::of_name(program).filter(|_| is_script));
        let may_fail = arguments.contains(&"--exit-zero");
        Some(Command { line, program, arguments, job, may_fail })
    }

    /// Whether this is a built-in that checks nothing, such as `echo` or `true`.
    pub fn does_nothing(&self) -> bool {
        self.job.is_none()
            && matches!(self.program, "echo" | "printf" | "true" | ":" | "exit" | "set" | "cd")
    }

    pub fn selections(&self) -> Vec<Selection<'a>> {
        selections(self.program, &self.arguments)
    }

    /// The number given to the option `name`.
    pub fn number(&self, name: &str) -> Option<f64> {
        let mut words = self.arguments.iter().flat_map(|it| it.split('='));
        words.find(|word| *word == name)?;
        words.next()?.parse().ok()
    }
}

/// An argument that restricts which tests run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Selection<'a> {
    /// The value of an option that leaves tests out.
    Filter(&'a str),
    /// A test file or a nested folder to run. A top-level folder usually has all the tests.
    Path(&'a str),
}

/// The selections among a test runner's arguments.
pub fn selections<'a>(program: &str, arguments: &[&'a str]) -> Vec<Selection<'a>> {
    let mut selections = Vec::new();
    let unquoted = |word: &'a str| word.trim_matches(['"', '\'', '\\']);
    let mut arguments = arguments.iter().copied().map(unquoted);
    while let Some(argument) = arguments.next() {
        let (option, value) = argument.split_once('=').unzip();
        let is_marker = argument == "-m" && program == "pytest";
        if FILTERS.contains(&option.unwrap_or(argument)) || is_marker {
            let value = value.map(unquoted).or_else(|| arguments.find(|word| *word != "not"));
            selections.push(Selection::Filter(value.unwrap_or(argument)));
        } else if PATH_OPTIONS.contains(&argument) {
            arguments.next();
        } else if is_test_path(argument) {
            selections.push(Selection::Path(argument));
        }
    }
    selections
}

fn is_test_path(argument: &str) -> bool {
    let path = argument.split("::").next().unwrap_or(argument);
    let path = path.trim_start_matches("./").trim_end_matches("...").trim_end_matches('/');
    path.starts_with(char::is_alphabetic)
        && !path.contains(['*', '=', '>'])
        && (is_test_file(path) || path.contains('/') && !path.contains('.'))
}
