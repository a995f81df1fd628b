//! Finds a project's gates from its files. Nothing is run.

mod metric;
mod node;
mod python;
mod runner;
mod setup;

use std::fs;
use std::path::Path;

pub use runner::runner;
pub use setup::installers;
use walkdir::{DirEntry, WalkDir};

use crate::parse::config::RunnerName;

/// A gate that the project's files suggest.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Detected {
    /// Short, and unique within the project.
    pub name: String,
    /// A command for `sh`, in the project's folder.
    pub run: String,
    /// That folder, from the top of the repository.
    pub folder: String,
    /// A pattern that counts the gate's problems. `install` offers it as a ratchet if the gate
    /// already fails.
    pub metric: Option<&'static str>,
    /// The test runner that the command starts.
    pub tests: Option<RunnerName>,
}

/// What a gate is for, cheapest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Job {
    Lint,
    Types,
    Build,
    Test,
}

impl Job {
    fn name(self) -> &'static str {
        match self {
            Job::Lint => "lint",
            Job::Types => "types",
            Job::Build => "build",
            Job::Test => "test",
        }
    }

    /// The gate that does this job by running `run`.
    fn by(self, run: impl Into<String>, metric: Option<&'static str>) -> (Job, Detected) {
        let (name, run) = (self.name().to_owned(), run.into());
        (self, Detected { name, run, folder: String::new(), metric, tests: None })
    }
}

/// One toolchain's gates, at most one for each job.
type Found = Vec<(Job, Detected)>;

/// The gates of the project in `dir`, cheapest first.
pub fn gates(dir: &Path) -> Vec<Detected> {
    let mut toolchains = vec![
        ("cargo", cargo(dir)),
        ("go", go(dir)),
        ("js", node::gates(dir)),
        ("py", python::gates(dir)),
    ];
    toolchains.retain(|(_, found)| !found.is_empty());
    let mixed = toolchains.len() > 1;
    let mut all = Found::new();
    for (prefix, found) in toolchains {
        for (job, mut gate) in found {
            if mixed {
                gate.name = format!("{prefix}-{}", gate.name);
            }
            all.push((job, gate));
        }
    }
    // Use the Makefile only if no tests were found. Otherwise it mostly wraps the same commands.
    if !all.iter().any(|(job, _)| *job == Job::Test) {
        let mut targets = make(dir);
        targets.retain(|(job, _)| all.iter().all(|(taken, _)| taken != job));
        all.extend(targets);
    }
    all.sort_by_key(|(job, _)| *job);
    all.into_iter().map(|(_, gate)| gate).collect()
}

/// Folders that hold dependencies, build output, examples or test data, and not the user's
/// projects.
const FOREIGN: &str = "node_modules bower_components vendor third_party third-party deps target \
    dist build out venv env site-packages example examples sample samples demo demos template \
    templates fixture fixtures __fixtures__ testdata test tests";

/// The folders up to two levels below `root` that have gates, relative and sorted. The search does
/// not go on inside a project.
pub fn projects_below(root: &Path) -> Vec<String> {
    let worth_a_look = |entry: &DirEntry| {
        let own = |name: &str| !name.starts_with('.') && !FOREIGN.split(' ').any(|it| it == name);
        entry.file_type().is_dir() && entry.file_name().to_str().is_some_and(own)
    };
    let walk = WalkDir::new(root).min_depth(1).max_depth(2);
    let mut folders = walk.sort_by_file_name().into_iter().filter_entry(worth_a_look);
    let mut projects = Vec::new();
    while let Some(entry) = folders.next() {
        let Ok(entry) = entry else { continue };
        // A nested repository's files are not committed here.
        if entry.path().join(".git").exists() {
            folders.skip_current_dir();
        } else if !gates(entry.path()).is_empty() {
            let relative = entry.path().strip_prefix(root).unwrap_or(entry.path());
            let parts: Vec<_> = relative.iter().map(|it| it.to_string_lossy()).collect();
            projects.push(parts.join("/"));
            folders.skip_current_dir();
        }
    }
    projects
}

/// A file's text, or `None` if the file is missing or unreadable.
fn read(dir: &Path, name: &str) -> Option<String> {
    let path = dir.join(name);
    let bytes = path.is_file().then(|| fs::read(path).ok())??;
    let text = String::from_utf8_lossy(&bytes);
    Some(text.trim_start_matches('\u{feff}').to_owned())
}

fn has_any(dir: &Path, names: &[&str]) -> bool {
    names.iter().any(|name| dir.join(name).is_file())
}

fn cargo(dir: &Path) -> Found {
    let Some(manifest) = read(dir, "Cargo.toml") else {
        return Found::new();
    };
    let workspace = manifest.lines().any(|it| it.trim().starts_with("[workspace"));
    let scope = if workspace { " --workspace" } else { "" };
    let mut found = vec![Job::Test.by(format!("cargo test{scope}"), None)];
    if manifest.contains("lints.clippy]") || has_any(dir, &["clippy.toml", ".clippy.toml"]) {
        let run = format!("cargo clippy{scope} --all-targets -- -D warnings");
        found.push(Job::Lint.by(run, None));
    }
    found
}

fn go(dir: &Path) -> Found {
    let packages = if has_any(dir, &["go.work"]) {
        // `./...` stops at a module's edge.
        "$(go list -m -f '{{.Path}}/...')"
    } else if has_any(dir, &["go.mod"]) {
        "./..."
    } else {
        return Found::new();
    };
    vec![
        Job::Lint.by(format!("go vet {packages}"), None),
        Job::Test.by(format!("go test {packages}"), None),
    ]
}

fn make(dir: &Path) -> Found {
    let names = ["GNUmakefile", "makefile", "Makefile"];
    let text = names.iter().find_map(|name| read(dir, name)).unwrap_or_default();
    let defines = |target: &str| {
        let mut lines = text.lines();
        let is_rule = |line: &str| {
            line.split_once(':').is_some_and(|(targets, rest)| {
                !line.starts_with(['\t', '#'])
                    && !targets.contains('=')
                    && !rest.trim_start_matches(':').starts_with('=')
                    && targets.split_whitespace().any(|it| it == target)
            })
        };
        lines.any(is_rule)
            && !lines.take_while(|line| line.starts_with('\t')).any(watches_or_rewrites)
    };
    [(Job::Lint, &["lint"][..]), (Job::Test, &["test", "check"])]
        .into_iter()
        .filter_map(|(job, targets)| {
            let target = targets.iter().find(|target| defines(target))?;
            Some(job.by(format!("make {target}"), None))
        })
        .collect()
}

/// Whether a command would never end, or would edit the files that it checks.
fn watches_or_rewrites(command: &str) -> bool {
    let words: Vec<&str> = command.split_whitespace().collect();
    let has = |names: &[&str]| words.iter().any(|word| names.contains(word));
    let flagged = words.iter().any(|word| {
        matches!(
            word.strip_suffix("=true").unwrap_or(word),
            "--watch"
                | "--watchAll"
                | "watch"
                | "nodemon"
                | "--ui"
                | "--fix"
                | "--write"
                | "--apply"
                | "--apply-unsafe"
                | "--update"
                | "--updateSnapshot"
                | "--update-snapshots"
        )
    });
    flagged
        || has(&["-w"])
            && has(&[
                "tsc", "vue-tsc", "vitest", "mocha", "ava", "prettier", "gofmt", "rollup",
                "webpack",
            ])
        || has(&["-u"]) && has(&["jest", "vitest"])
        || has(&["cypress"]) && has(&["open"])
        || words.windows(2).any(|pair| pair == ["ng", "test"])
            && !has(&["--watch=false", "--no-watch"])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn project(files: &[(&str, &str)]) -> tempfile::TempDir {
        let dir = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let path = dir.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        dir
    }

    pub fn detect(files: &[(&str, &str)]) -> Vec<Detected> {
        gates(project(files).path())
    }

    /// Each gate as `name: command`.
    pub fn found(files: &[(&str, &str)]) -> Vec<String> {
        let show = |gate: Detected| format!("{}: {}", gate.name, gate.run);
        detect(files).into_iter().map(show).collect()
    }

    #[test]
    fn cargo_lints_only_where_clippy_is_configured() {
        assert_eq!(found(&[("Cargo.toml", "[package]")]), ["test: cargo test"]);
        assert_eq!(
            found(&[("Cargo.toml", "[workspace]\n[workspace.lints.clippy]")]),
            [
                "lint: cargo clippy --workspace --all-targets -- -D warnings",
                "test: cargo test --workspace"
            ]
        );
    }

    #[test]
    fn a_mixed_project_has_prefixed_names_cheapest_first() {
        assert_eq!(
            found(&[("Cargo.toml", ""), ("go.mod", ""), ("Makefile", "test:\n\tgo test")]),
            ["go-lint: go vet ./...", "cargo-test: cargo test", "go-test: go test ./..."]
        );
    }

    #[test]
    fn make_fills_in_where_no_tests_were_found() {
        let makefile = ".PHONY: test\ntest := 1\n# test:\ncheck lint: all\n\t./run\n";
        assert_eq!(found(&[("Makefile", makefile)]), ["lint: make lint", "test: make check"]);
        assert_eq!(
            found(&[("Makefile", makefile), ("ruff.toml", "")]),
            ["lint: ruff check --no-fix .", "test: make check"]
        );
        assert!(found(&[("Makefile", "lint:\n\truff check --fix\n")]).is_empty());
    }

    #[test]
    fn projects_below_are_the_repositorys_own() {
        let dir = project(&[
            ("api/go.mod", ""),
            ("api/tool/go.mod", ""),
            ("apps/one/Cargo.toml", ""),
            ("apps/two/Cargo.toml", ""),
            ("apps/zero/deep/Cargo.toml", ""),
            ("examples/one/Cargo.toml", ""),
            (".cache/go.mod", ""),
            ("module/.git", ""),
            ("module/go.mod", ""),
        ]);
        assert_eq!(projects_below(dir.path()), ["api", "apps/one", "apps/two"]);
    }
}
