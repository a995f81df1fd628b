mod gaps;
mod inputs;
mod javascript;
mod python;
mod stacks;

use tempfile::TempDir;

use super::*;

/// Each file's path and text.
type Tree<'a> = [(&'a str, &'a str)];

/// Installed dependencies count as ignored.
fn layout(tree: &Tree) -> (TempDir, Layout) {
    let root = tempfile::tempdir().unwrap();
    for (path, text) in tree {
        crate::util::files::write(&root.path().join(path), text.as_bytes()).unwrap();
    }
    let paths = tree.iter().map(|file| file.0.to_owned());
    let paths = paths.filter(|path| !path.contains("venv/") && !path.contains("node_modules/"));
    let layout = Layout::new(Files::new(root.path().into(), paths.collect()));
    (root, layout)
}

fn detect(tree: &Tree) -> Vec<Detected> {
    gates_with_inputs(&layout(tree).1, "")
}

/// Each gate as `name: command`.
fn found(tree: &Tree) -> Vec<String> {
    detect(tree).iter().map(|gate| format!("{}: {}", gate.name, gate.run)).collect()
}

/// Empty files, from paths with spaces between them.
fn empty(paths: &str) -> Vec<(&str, &str)> {
    paths.split_whitespace().map(|path| (path, "")).collect()
}

#[test]
fn every_project_of_the_repositorys_own_is_found() {
    let tree = empty(
        "Cargo.toml api/pom.xml apps/one/deep/down/mix.exs examples/one/Cargo.toml .cache/go.mod \
         vendor/a/go.mod tests/fixtures/pom.xml build/CMakeLists.txt",
    );
    assert_eq!(
        found(&tree),
        [
            "test: cargo test",
            "api-test: cd api && mvn -B test",
            "apps-one-deep-down-test: cd apps/one/deep/down && mix test"
        ]
    );
    assert_eq!(found(&empty("demo/pom.xml")), ["test: cd demo && mvn -B test"]);
    assert_eq!(found(&empty("a-b/Cargo.toml a/b/Cargo.toml")).len(), 2);
    assert!(found(&empty("a-b/Cargo.toml a/b/Cargo.toml"))[1].starts_with("a-b-test-2"));
}

#[test]
fn the_current_folder_chooses_the_nearest_project() {
    let from = |paths, folder| {
        let gates = gates(&layout(&empty(paths)).1, folder);
        gates.iter().map(|gate| format!("{}: {}", gate.name, gate.run)).collect::<Vec<_>>()
    };
    assert_eq!(from("Cargo.toml api/Cargo.toml", "docs").len(), 2);
    assert_eq!(from("Cargo.toml api/Cargo.toml", "api/src"), ["test: cd api && cargo test"]);
    assert_eq!(
        from("apps/a/Cargo.toml apps/b/Cargo.toml other/Cargo.toml", "apps"),
        ["a-test: cd apps/a && cargo test", "b-test: cd apps/b && cargo test"]
    );
}

#[test]
fn recipes_fill_in_where_no_tests_were_found() {
    let makefile = ("Makefile", ".PHONY: test\ntest := 1\n# test:\ncheck lint: all\n\t./run\n");
    assert_eq!(found(&[makefile]), ["lint: make lint", "test: make check"]);
    assert_eq!(
        found(&[makefile, ("ruff.toml", "")]),
        ["lint: ruff check --no-fix .", "test: make check"]
    );
    assert_eq!(found(&[makefile, ("Cargo.toml", "")]), ["test: cargo test"]);
    assert!(found(&[("Makefile", "lint:\n\truff check --fix\n")]).is_empty());
    let justfile =
        "set shell := ['sh', '-c']\r\n\r\n@test *args='': build\r\n    zig build test\r\n";
    assert_eq!(found(&[("justfile", justfile)]), ["test: just test"]);
    let wrapper = ("Makefile", "test: unit\nunit:\n\tcd api && cargo test\n");
    assert_eq!(found(&[wrapper, ("api/Cargo.toml", "")]), ["test: cd api && cargo test"]);
}

#[test]
fn a_runner_is_found_through_scripts_recipes_and_folders() {
    let (_root, layout) = layout(&[
        (
            "package.json",
            r#"{"scripts": {"test": "npm run lint && npm run unit", "lint": "eslint .",
                "unit": "vitest run", "all": "turbo run test", "loop": "npm run loop"}}"#,
        ),
        ("apps/my web/package.json", r#"{"scripts": {"test": "CI=1 jest"}}"#),
        ("Makefile", "T = $(GO) test\ncheck: unit\nunit:\n\t@$(T) ./...\nlint:\n\tgo vet\n"),
        ("justfile", "test: lint\n  pytest -q\nlint:\n  ruff check\n"),
        ("ci.sh", "set -e\npip install pytest\ncargo test -q\n"),
    ]);
    for (command, expected) in [
        ("CI=true npm test", Some(RunnerName::Vitest)),
        ("bun run test", Some(RunnerName::Vitest)),
        ("bun test", Some(RunnerName::Bun)),
        ("cd 'apps/my web' && npm test", Some(RunnerName::Jest)),
        ("(cd 'apps/my web' && npm ci) && npm test", Some(RunnerName::Vitest)),
        ("npm test --prefix 'apps/my web'", Some(RunnerName::Jest)),
        ("pnpm run all", Some(RunnerName::Jest)),
        ("uv run --frozen python -m pytest", Some(RunnerName::Pytest)),
        (".venv/bin/pytest -q", Some(RunnerName::Pytest)),
        ("make check", Some(RunnerName::Go)),
        ("just test", Some(RunnerName::Pytest)),
        ("sh ci.sh", Some(RunnerName::Cargo)),
        ("node --test test/", Some(RunnerName::Node)),
        ("npm run lint", None),
        ("npm run loop", None),
        ("make lint", None),
        ("cargo nextest run", None),
        ("mvn package -DskipTests", None),
    ] {
        assert_eq!(runner(&layout.files, command), expected.map(TestRunner::Named), "{command}");
    }
}

#[test]
fn a_setup_serves_every_gate_or_is_left_out() {
    for (paths, expected) in [
        ("package.json package-lock.json", Some("npm ci")),
        ("package.json yarn.lock .yarnrc.yml", Some("yarn install --immutable")),
        (
            "a/package.json a/package-lock.json b/pytest.ini b/tests/test_a.py b/uv.lock",
            Some("(cd a && npm ci) && (cd b && uv sync --frozen)"),
        ),
        (
            "requirements.txt pytest.ini .venv/bin/pytest",
            Some(
                "python3 -m venv .venv && .venv/bin/python -m pip install -r requirements.txt pytest",
            ),
        ),
        ("Gemfile Gemfile.lock spec/a_spec.rb", Some("bundle install")),
        ("mix.exs mix.lock", Some("mix deps.get")),
        ("package.json package-lock.json pytest.ini .venv/bin/pytest", None),
        ("a/package.json a/package-lock.json b/package.json", None),
        ("requirements.txt pytest.ini", None),
        ("Cargo.toml Cargo.lock", None),
    ] {
        let package = r#"{"scripts": {"test": "ava"}, "devDependencies": {"ava": "6"}}"#;
        let tree: Vec<_> = paths.split(' ').map(|path| (path, package)).collect();
        let (_root, layout) = layout(&tree);
        assert_eq!(setup(&layout, &gates(&layout, "")).as_deref(), expected, "{paths}");
    }
}

#[test]
fn only_neighbours_that_write_nothing_are_parallel() {
    let parallel = |scripts: &str| {
        let package = format!(r#"{{"scripts": {{"lint": "eslint .", {scripts}}}}}"#);
        let gates = detect(&[("package.json", &package), ("api/Cargo.toml", "")]);
        gates
            .into_iter()
            .filter(|it| it.is_parallel)
            .map(|it| it.name)
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(parallel(r#""typecheck": "tsc --noEmit", "test": "jest""#), "lint types test");
    assert_eq!(parallel(r#""typecheck": "tsc -b", "test": "jest""#), "lint test");
    assert_eq!(parallel(r#""typecheck": "tsc --noEmit", "test": "jest --coverage""#), "lint types");
    assert_eq!(parallel(r#""build": "tsc", "test": "jest""#), "");
    assert_eq!(parallel(r#""pretest": "tsc", "test": "jest""#), "");
}
