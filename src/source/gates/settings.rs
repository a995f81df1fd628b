//! Settings that ignore errors, lower a threshold, or leave tests or code out.

use super::flatten::{self, Setting};
use super::{Format, Weakening, command};
use crate::source::path::{Parts, is_among, words};
use crate::text;

/// Switches that do harm when on, even in a new file, with what each ignores.
const IGNORING: [(&str, &str); 5] = [
    ("ignoreBuildErrors", "type errors in the build"),
    ("ignoreDuringBuilds", "lint errors in the build"),
    ("noCheck", "type errors"),
    ("ignore_errors", "type errors"),
    ("dangerouslyIgnoreUnhandledErrors", "unhandled errors in tests"),
];

/// Switches that `strict` turns on.
const STRICT: [&str; 4] = ["strict", "strictNullChecks", "noImplicitAny", "disallow_untyped_defs"];

/// Keys and file names under which everything is about coverage.
#[rustfmt::skip]
const COVERAGE: &[&str] = &[
    "coverage", "coveragerc", "codecov", "nyc", "nycrc", "c8", "c8rc", "tarpaulin", "coverageThreshold",
    "coveragePathIgnorePatterns", "collectCoverageFrom", "coverageDirectory", "coverageReporters",
];

/// What projects leave out as a matter of course: other people's code, output, another runner's tests.
#[rustfmt::skip]
const ROUTINE: &[&str] = &[
    "node", "dist", "build", "out", "target", "vendor", "venv", "git", "next", "cache", "coverage",
    "generated", "gen", "e2e", "playwright", "cypress", "fixtures", "worktrees", "tmp", "stories",
    "storybook", "examples", "docs", "templates", "archive", "archived",
];

/// What holds no logic to cover.
#[rustfmt::skip]
const NOT_LOGIC: &[&str] = &[
    "test", "tests", "spec", "conftest", "mocks", "setup", "config", "types", "d", "migrations",
    "scripts", "json", "css", "md", "init",
];

pub fn is_routine(pattern: &str) -> bool {
    let is_hidden =
        |part: &str| part.starts_with('.') && part[1..].starts_with(char::is_alphabetic);
    pattern.contains("e2e")
        || pattern.split('/').any(is_hidden)
        || words(pattern).any(|word| is_among(word, ROUTINE))
}

pub fn weakenings(format: Format, file: Parts, old: &str, new: &str) -> Vec<Weakening> {
    let root = file.name.trim_start_matches('.').split('.').next().unwrap_or_default();
    let [old, new] = [old, new].map(|text| {
        let mut settings = flatten::settings(format, root, text);
        settings.retain(|it| format != Format::Package || is_tool_setting(it));
        settings
    });
    let change = Change { old: &old, new: &new };
    let mut found = change.switches();
    found.extend(change.thresholds());
    found.extend(change.exclusions());
    found
}

/// Whether this part of `package.json` configures a tool, and does not merely depend on it.
fn is_tool_setting(setting: &Setting) -> bool {
    matches!(setting.keys[..], [_, "jest" | "nyc" | "c8", ..])
}

struct Change<'a> {
    old: &'a [Setting<'a>],
    new: &'a [Setting<'a>],
}

fn is_on(setting: &Setting) -> bool {
    setting.value.eq_ignore_ascii_case("true")
}

impl<'a> Change<'a> {
    fn added(&self) -> impl Iterator<Item = &'a Setting<'a>> {
        let is_old = |new: &Setting| {
            self.old.iter().any(|it| it.value == new.value && it.key() == new.key())
        };
        self.new.iter().filter(move |it| !is_old(it))
    }

    fn switches(&self) -> Vec<Weakening> {
        let mut found = Vec::new();
        for new in self.added().filter(|it| is_on(it) && !it.is_under(COVERAGE)) {
            if let Some((key, ignored)) = IGNORING.iter().find(|(key, _)| *key == new.key()) {
                let what = format!("{ignored} are now ignored ({key})");
                found.push(Weakening::new(what, None, Some(new.line)));
            }
        }
        let strict = |it: &&Setting| {
            STRICT.contains(&it.key()) && it.is_under(&["compilerOptions", "mypy", "typescript"])
        };
        let was_on =
            |keys: &[&str]| self.old.iter().filter(strict).find(|it| is_on(it) && it.keys == keys);
        for new in self.added().filter(strict).filter(|it| it.value.eq_ignore_ascii_case("false")) {
            let umbrella = [&new.keys[..new.keys.len() - 1], &["strict"]].concat();
            let old = was_on(&new.keys);
            if old.or(was_on(&umbrella)).is_some() {
                let what = format!("the type checker's {} was turned off", new.key());
                found.push(Weakening::new(what, old.map(|it| it.line), Some(new.line)));
            }
        }
        // It may have moved to a shared file.
        let inherits = self.new.iter().any(|it| it.is_under(&["extends", "references"]));
        if !inherits && !self.new.iter().any(|it| strict(&it)) {
            let old = self.old.iter().filter(strict).find(|it| is_on(it) && it.key() == "strict");
            let what = || "the type checker's strict was removed".to_owned();
            found.extend(old.map(|old| Weakening::new(what(), Some(old.line), None)));
        }
        found
    }

    /// The first threshold that fell: they mostly move together.
    fn thresholds(&self) -> Option<Weakening> {
        let any_left = self.new.iter().any(|it| floor(it).is_some());
        self.old.iter().find_map(|old| {
            let from = floor(old).filter(|from| *from > 0.0)?;
            let mut same = self.new.iter().filter(|it| it.keys == old.keys);
            match same.find_map(|it| Some((it, floor(it)?))) {
                Some((new, to)) => (to < from).then(|| {
                    let what = format!("a coverage threshold was lowered from {from} to {to}");
                    Weakening::new(what, Some(old.line), Some(new.line))
                }),
                None => (!any_left).then(|| {
                    let what = format!("a coverage threshold of {from} was removed");
                    Weakening::new(what, Some(old.line), None)
                }),
            }
        })
    }

    fn exclusions(&self) -> Vec<Weakening> {
        // Setting a tool up, with whatever it leaves out, takes nothing away.
        let measured = self.old.iter().any(|it| it.is_under(COVERAGE));
        let tested = self
            .old
            .iter()
            .any(|it| it.is_under(&["test", "vitest", "jest", "playwright", "pytest"]));
        let (mut code, mut tests) = (Vec::new(), Vec::new());
        for new in self.added() {
            if new.is_under(COVERAGE) {
                let is_logic = !words(new.value).any(|word| is_among(word, NOT_LOGIC));
                if measured && excludes_code(new) && is_logic && !is_routine(new.value) {
                    code.push((new.value, new.line));
                }
            } else if tested {
                let is_news = |it: &&str| {
                    !is_routine(it) && !self.old.iter().any(|old| excluded_tests(old).contains(it))
                };
                tests.extend(
                    excluded_tests(new).into_iter().filter(is_news).map(|it| (it, new.line)),
                );
            }
        }
        let report = |(what, patterns): (&str, Vec<(&str, &str)>)| {
            let (_, line) = patterns.first()?;
            let names = text::list(patterns.iter().map(|(pattern, _)| pattern), 3);
            Some(Weakening::new(format!("{what}: {names}"), None, Some(line)))
        };
        [("code is newly left out of coverage", code), ("tests are newly left out", tests)]
            .into_iter()
            .filter_map(report)
            .collect()
    }
}

/// The least coverage that this setting accepts.
fn floor(setting: &Setting) -> Option<f64> {
    let number = match setting.key() {
        "addopts" => setting.value.split_once("--cov-fail-under")?.1.split([' ', '=']).nth(1)?,
        "lines" | "statements" | "functions" | "branches" | "target" | "fail_under"
        | "fail-under" | "coverageThreshold"
            if setting.is_under(COVERAGE) && !setting.is_under(&["watermarks"]) =>
        {
            setting.value.trim_end_matches('%')
        }
        _ => return None,
    };
    number.parse().ok()
}

fn excludes_code(setting: &Setting) -> bool {
    match setting.key() {
        "collectCoverageFrom" | "include" => setting.value.starts_with('!'),
        "exclude"
        | "omit"
        | "ignore"
        | "exclude-files"
        | "coveragePathIgnorePatterns"
        | "coveragePathIgnore" => setting.value.contains(['/', '.', '*']),
        _ => false,
    }
}

fn excluded_tests<'a>(setting: &Setting<'a>) -> Vec<&'a str> {
    match setting.keys[..] {
        [.., "test", "exclude"]
        | [.., "testPathIgnorePatterns" | "testIgnore" | "norecursedirs"] => {
            Vec::from_iter(Some(setting.value).filter(|it| it.contains(['/', '.', '*'])))
        }
        [.., "addopts"] => command::selections("pytest", setting.value.split_whitespace()),
        _ => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::super::said;

    #[test]
    fn ignoring_errors_counts_even_in_a_new_file() {
        let config = "export default { typescript: { ignoreBuildErrors: true } }";
        let expected = "type errors in the build are now ignored (ignoreBuildErrors)";
        assert_eq!(said("web/next.config.js", "", config), expected);
        assert_eq!(said("next.config.js", config, &format!("{config};")), "");
        assert_eq!(said("next.config.js", "", &format!("// {config}")), "");
        assert_eq!(
            said("mypy.ini", "[mypy]", "[mypy-app.*]\nignore_errors = True"),
            "type errors are now ignored (ignore_errors)"
        );
    }

    #[test]
    fn strictness_must_have_been_on() {
        let config = |options: &str| format!("{{\"compilerOptions\": {{{options}}}}}");
        let strict = config("\"strict\": true");
        for (new, expected) in [
            (config("\"strict\": false"), "the type checker's strict was turned off"),
            (
                config("\"strict\": true, \"noImplicitAny\": false"),
                "the type checker's noImplicitAny was turned off",
            ),
            (config(""), "the type checker's strict was removed"),
            ("{\"extends\": \"../base.json\"}".into(), ""),
        ] {
            assert_eq!(said("tsconfig.json", &strict, &new), expected);
        }
        assert_eq!(said("tsconfig.json", "", &config("\"strict\": false")), "");
    }

    #[test]
    fn thresholds_may_rise_but_not_fall() {
        for (path, template) in [
            ("vitest.config.ts", "x({ test: { coverage: { thresholds: { lines: N } } } })"),
            ("package.json", r#"{"jest": {"coverageThreshold": {"global": {"lines": N}}}}"#),
            ("pyproject.toml", "[tool.coverage.report]\nfail_under = N # at least"),
            ("pytest.ini", "[pytest]\naddopts = -q --cov-fail-under=N"),
            ("codecov.yml", "coverage:\n  status:\n    project:\n      target: N%"),
        ] {
            let [high, low] = ["80.5", "80.25"].map(|number| template.replace('N', number));
            assert_eq!(
                said(path, &high, &low),
                "a coverage threshold was lowered from 80.5 to 80.25",
                "{path}"
            );
            assert_eq!(said(path, &low, &high), "", "{path}");
        }
    }

    #[test]
    fn only_unusual_exclusions_from_an_existing_tool_count() {
        let config = |tests: &str, code: &str| {
            format!(
                "x({{ test: {{ exclude: [...base, {tests}], coverage: {{ all: true, exclude: [{code}] }} }} }})"
            )
        };
        let edit = |new: &str| said("vite.config.ts", &config("", ""), new);
        assert_eq!(
            edit(&config("'src/cart.test.ts'", "")),
            "tests are newly left out: src/cart.test.ts"
        );
        assert_eq!(
            edit(&config("", "'src/pay.ts'")),
            "code is newly left out of coverage: src/pay.ts"
        );
        assert_eq!(edit(&config("'e2e/**', '**/node_modules/**'", "'**/*.d.ts', 'tests/**'")), "");
        assert_eq!(said("vite.config.ts", "", &config("'a.test.ts'", "'src/pay.ts'")), "");
        assert_eq!(
            said(
                ".coveragerc",
                "[run]\nbranch = True",
                "[run]\nomit =\n    app/pay.py\n    */tests/*"
            ),
            "code is newly left out of coverage: app/pay.py"
        );
        assert_eq!(
            said(
                "pytest.ini",
                "[pytest]\naddopts = -q",
                "[pytest]\naddopts = -q --ignore=tests/test_pay.py"
            ),
            "tests are newly left out: tests/test_pay.py"
        );
    }
}
