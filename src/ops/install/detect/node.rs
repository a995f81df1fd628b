//! Gates among the scripts of `package.json`.

use std::path::Path;

use serde_json::Value;

use super::{Detected, Found, Job, has_any, metric, read, watches_or_rewrites};

/// The usual names of each job's script, best first.
const SCRIPTS: [(Job, &str); 4] = [
    (Job::Lint, "lint lint:check lint:ci"),
    (Job::Types, "typecheck type-check check-types check:types types:check test:types tsc"),
    (Job::Build, "build"),
    (Job::Test, "test test:run test:ci test:unit"),
];

/// How deep to follow scripts that call each other. Anything deeper is assumed to be a cycle.
const MAX_NESTING: usize = 4;

fn package(dir: &Path) -> Value {
    read(dir, "package.json").and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default()
}

/// The package manager that the project in `dir` uses.
pub fn manager_in(dir: &Path) -> &'static str {
    manager(dir, &package(dir))
}

/// The command of a script in `package.json`.
pub fn script(dir: &Path, name: &str) -> Option<String> {
    package(dir)["scripts"][name].as_str().map(str::to_owned)
}

pub fn gates(dir: &Path) -> Found {
    let package = package(dir);
    let (manager, scripts) = (manager(dir, &package), &package["scripts"]);
    let mut found = Found::new();
    for (job, names) in SCRIPTS {
        // A build is slow, and adds little to a type check.
        if job == Job::Build && found.iter().any(|(job, _)| *job == Job::Types) {
            continue;
        }
        let checks_types = |body: &str| body.contains("tsc") || body.contains("-check");
        let check = job == Job::Types && scripts["check"].as_str().is_some_and(checks_types);
        let mut names = names.split(' ').chain(check.then_some("check"));
        found.extend(names.find_map(|name| gate(job, manager, scripts, name)));
    }
    found
}

fn manager(dir: &Path, package: &Value) -> &'static str {
    let managers = [
        ("pnpm", &["pnpm-lock.yaml"][..]),
        ("yarn", &["yarn.lock"]),
        ("bun", &["bun.lock", "bun.lockb"]),
        ("npm", &["package-lock.json"]),
    ];
    let declared = package["packageManager"].as_str().and_then(|it| it.split('@').next());
    // A workspace member's lock file is in a parent folder, within the repository.
    let top = dir.ancestors().position(|it| it.join(".git").exists()).unwrap_or(0);
    let locked = || {
        let mut folders = dir.ancestors().take(top + 1);
        folders.find_map(|folder| managers.iter().find(|(_, locks)| has_any(folder, locks)))
    };
    let chosen = managers.iter().find(|(name, _)| Some(*name) == declared);
    chosen.or_else(locked).map_or("npm", |(name, _)| name)
}

fn gate(job: Job, manager: &str, scripts: &Value, name: &str) -> Option<(Job, Detected)> {
    let body = scripts[name].as_str()?;
    let mut commands = Vec::new();
    collect_commands(scripts, name, MAX_NESTING, &mut commands);
    let does_nothing = |command: &&str| {
        let program = command.split_whitespace().next();
        matches!(program, None | Some("echo" | "exit" | "true" | ":"))
    };
    if commands.iter().all(does_nothing) || commands.iter().any(|it| watches_or_rewrites(it)) {
        return None;
    }
    let ci = if commands.iter().any(|it| watches_outside_ci(it)) { "CI=true " } else { "" };
    let mut run = match (manager, name) {
        ("npm", "test") => format!("{ci}npm test"),
        _ => format!("{ci}{manager} run {name}"),
    };
    // In a chain, one tool's count would hide the failure of the rest.
    let lone_tool = body.split_whitespace().next().filter(|_| commands.len() == 1);
    let metric = match (job, lone_tool) {
        (Job::Lint, Some("eslint")) => Some(metric::ESLINT),
        (Job::Types, Some("tsc" | "vue-tsc")) => {
            run += if manager == "npm" { " -- --pretty" } else { " --pretty" };
            Some(metric::TSC)
        }
        _ => None,
    };
    Some(job.by(run, metric))
}

/// The commands of a script, of its `pre` and `post` scripts, and of the scripts that they call.
fn collect_commands<'a>(scripts: &'a Value, name: &str, depth: usize, into: &mut Vec<&'a str>) {
    let bodies = ["pre", "", "post"].map(|when| scripts[format!("{when}{name}")].as_str());
    for command in bodies.into_iter().flatten().flat_map(|it| it.split(['&', '|', ';'])) {
        into.push(command);
        let mut words = command.split_whitespace();
        let is_runner = |word| {
            matches!(word, "npm" | "pnpm" | "yarn" | "bun" | "run-s" | "run-p" | "npm-run-all")
        };
        if depth == 0 || !words.any(is_runner) {
            continue;
        }
        for word in words.map(|word| word.trim_matches(['"', '\''])) {
            let names = scripts.as_object().into_iter().flat_map(|it| it.keys());
            let matches = |script: &&String| match word.split_once('*') {
                Some((prefix, _)) => script.starts_with(prefix),
                None => *script == word,
            };
            for called in names.filter(matches).filter(|called| *called != name) {
                collect_commands(scripts, called, depth - 1, into);
            }
        }
    }
}

/// Whether a command starts in watch mode unless `CI` is set.
fn watches_outside_ci(command: &str) -> bool {
    let has = |names: &[&str]| command.split_whitespace().any(|word| names.contains(&word));
    has(&["vitest"]) && !has(&["run", "--run"])
        || has(&["react-scripts", "craco"]) && has(&["test"])
}

#[cfg(test)]
mod tests {
    use super::super::metric;
    use super::super::tests::{detect, found};

    fn with_scripts(scripts: &str) -> Vec<String> {
        found(&[("package.json", &format!(r#"{{"scripts": {{{scripts}}}}}"#))])
    }

    #[test]
    fn scripts_become_gates() {
        assert_eq!(
            with_scripts(r#""test": "jest", "build": "tsc", "typecheck": "tsc", "lint": "xo""#),
            ["lint: npm run lint", "types: npm run typecheck -- --pretty", "test: npm test"]
        );
        assert_eq!(
            with_scripts(r#""test": "vitest", "build": "vite build""#),
            ["build: npm run build", "test: CI=true npm test"]
        );
    }

    #[test]
    fn the_declared_manager_goes_before_the_lock_file() {
        let package = ("package.json", r#"{"scripts": {"test": "ava"}}"#);
        assert_eq!(found(&[package, ("bun.lock", "")]), ["test: bun run test"]);
        assert_eq!(found(&[package, ("yarn.lock", "")]), ["test: yarn run test"]);
        let package = r#"{"packageManager": "pnpm@9.1.0", "scripts": {"test": "ava"}}"#;
        assert_eq!(found(&[("package.json", package), ("yarn.lock", "")]), ["test: pnpm run test"]);
    }

    #[test]
    fn what_does_nothing_watches_or_rewrites_is_no_gate() {
        for scripts in [
            r#""test": "echo \"Error: no test specified\" && exit 1""#,
            r#""test": "jest --watchAll", "typecheck": "tsc -w""#,
            r#""test": "ng test", "lint": "biome check --write .""#,
            r#""lint": "run-s lint:*", "lint:js": "eslint --fix .""#,
            r#""test": "ava", "pretest": "npm run tidy", "tidy": "prettier -w .""#,
            r#""test": 3"#,
            "broken",
        ] {
            assert_eq!(with_scripts(scripts), [""; 0], "{scripts}");
        }
        assert_eq!(
            with_scripts(r#""test": "jest --watch", "test:ci": "jest --watchAll=false""#),
            ["test: npm run test:ci"]
        );
    }

    #[test]
    fn only_a_lone_tool_has_a_metric() {
        let hint = |lint: &str| {
            let package = format!(r#"{{"scripts": {{"lint": "{lint}"}}}}"#);
            detect(&[("package.json", &package)])[0].metric
        };
        assert_eq!(hint("eslint ."), Some(metric::ESLINT));
        assert_eq!(hint("eslint . && prettier --check ."), None);
    }
}
