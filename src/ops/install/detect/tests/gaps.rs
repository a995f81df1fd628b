use super::*;
use crate::parse::config::Gate;

fn gaps_with(command: &str) -> Vec<String> {
    let mut tree = empty(
        "api/pom.xml api/src/Cart.java api/src/test/CartTest.java web/src/a.ts web/src/a.test.ts \
         web/vite.config.ts tools/a.py tools/b.py web/dist/a.js vendor/a.go .github/a.py",
    );
    tree.push(("web/package.json", r#"{"scripts": {"lint": "eslint .", "test": "jest"}}"#));
    tree.push(("web/e2e/a.spec.ts", "import '@playwright/test'"));
    let gaps = super::super::gaps(&layout(&tree).1, &[Gate::new("gate", command)]);
    gaps.iter().map(Gap::to_string).collect()
}

#[test]
fn what_no_gate_reads_or_runs_is_counted() {
    assert_eq!(
        gaps_with("cd web && npm run lint"),
        [
            "api/: 2 Java files, no gate",
            "tools/: 2 Python files, no gate",
            "web/src/: 1 TypeScript test file, run by no gate",
            "web/e2e/: 1 TypeScript browser test file, run by no gate"
        ]
    );
    let all = "mvn -f api/pom.xml test && ruff check && cd web && npm test && npx playwright test";
    assert_eq!(gaps_with(all), [""; 0]);
}

#[test]
fn a_program_that_is_not_known_may_check_anything() {
    assert_eq!(gaps_with("bazel test //..."), [""; 0]);
    assert_eq!(gaps_with("cd api && bazel test //...").len(), 2);
}
