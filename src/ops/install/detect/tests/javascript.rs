use super::*;

fn package(scripts: &str) -> String {
    format!(r#"{{"scripts": {{{scripts}}}}}"#)
}

fn with_scripts(scripts: &str) -> Vec<String> {
    found(&[("package.json", &package(scripts))])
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
    assert_eq!(
        with_scripts(r#""test": "npm run test:unit && playwright test", "test:unit": "jest""#),
        ["test: npm run test:unit"]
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
fn watching_and_rewriting_are_turned_off() {
    for (scripts, expected) in [
        (r#""test": "TZ=UTC jest --watchAll -i""#, "test: TZ=UTC npx --no-install jest -i"),
        (r#""test": "npm run j -- --watchAll", "j": "jest""#, "test: npm run j --"),
        (r#""test": "vitest --watch""#, "test: npx --no-install vitest run"),
        (r#""test": "vitest watch src""#, "test: npx --no-install vitest run src"),
        (r#""test": "node --test --watch""#, "test: node --test"),
        (r#""test": "ng test""#, "test: npx --no-install ng test --watch=false"),
        (
            r#""pretest": "tsc", "test": "mocha -w""#,
            "test: npm run pretest && npx --no-install mocha",
        ),
        (r#""typecheck": "tsc -w --noEmit""#, "types: npx --no-install tsc --noEmit --pretty"),
        (
            r#""lint": "eslint . --fix && prettier --write .""#,
            "lint: npx --no-install eslint . && npx --no-install prettier --check .",
        ),
        (r#""test": "jest --watch", "test:ci": "jest --watchAll=false""#, "test: npm run test:ci"),
    ] {
        assert_eq!(with_scripts(scripts), [expected]);
    }
}

#[test]
fn what_does_nothing_or_cannot_run_once_is_no_gate() {
    for scripts in [
        r#""test": "echo \"Error: no test specified\" && exit 1""#,
        r#""test": "nodemon --exec ava""#,
        r#""test": "cypress open""#,
        r#""test": "turbo run test""#,
        r#""lint": "run-s lint:*", "lint:js": "eslint --fix .""#,
        r#""test": "ava", "pretest": "npm run tidy", "tidy": "prettier -w .""#,
        r#""test": 3"#,
        "broken",
    ] {
        assert_eq!(with_scripts(scripts), [""; 0], "{scripts}");
    }
}

#[test]
fn tests_with_no_script_are_run_by_what_they_import() {
    let package = ("package.json", r#"{"devDependencies": {"jest": "30"}}"#);
    for (text, run, runner) in [
        ("import { it } from 'vitest'", "npx --no-install vitest run", RunnerName::Vitest),
        (r#"import { it } from "bun:test""#, "bun test", RunnerName::Bun),
        ("require('node:test')", "node --test", RunnerName::Node),
        ("it('adds')", "npx --no-install jest", RunnerName::Jest),
    ] {
        let gate = detect(&[package, ("src/a.test.ts", text)]).remove(0);
        assert_eq!((&*gate.run, gate.tests), (run, Some(TestRunner::Named(runner))));
    }
    assert!(found(&[package, ("e2e/a.spec.ts", "from '@playwright/test'")]).is_empty());
}

#[test]
fn no_script_of_a_workspace_runs_twice_and_none_is_missed() {
    let (jest, vitest) = (package(r#""test": "jest""#), package(r#""test": "vitest run""#));
    let with_top = |script: &str, b: &str| {
        let top = format!(r#"{{"workspaces": ["apps/*"], "scripts": {{"test": "{script}"}}}}"#);
        let tree =
            [("package.json", &*top), ("apps/a/package.json", &jest), ("apps/b/package.json", b)];
        detect(&tree).into_iter().map(|gate| gate.name).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(with_top("turbo run test", &jest), "test");
    assert_eq!(with_top("npm test -w apps/a", &jest), "apps-b-test test");
    assert_eq!(with_top("cd apps/a && npm test", &jest), "apps-a-test apps-b-test");
    // A gate reads the results of one runner only.
    assert_eq!(with_top("npm test --workspaces", &vitest), "apps-b-test test");
}

#[test]
fn only_a_lone_tool_has_a_metric() {
    let hint = |lint: &str| {
        detect(&[("package.json", &package(&format!(r#""lint": "{lint}""#)))])[0].metric
    };
    assert_eq!(hint("eslint ."), Some(metric::ESLINT));
    assert_eq!(hint("eslint . && prettier --check ."), None);
}

#[test]
fn a_pnpm_workspace_may_list_its_packages_in_any_style() {
    let (top, jest) = (r#"{"packageManager": "pnpm@9"}"#, package(r#""test": "jest""#));
    let is_member = |workspace| {
        let member = ("apps/a/package.json", &*jest);
        let gates = found(&[("package.json", top), ("pnpm-workspace.yaml", workspace), member]);
        gates[0].contains("pnpm")
    };
    assert!(is_member("packages:\n  - 'apps/*' # all\n"));
    assert!(is_member("packages: [\"apps/*\"]\n"));
    assert!(!is_member("packages: [\"libs/*\"]\n"));
}
