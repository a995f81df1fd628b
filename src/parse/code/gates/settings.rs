//! Settings that ignore errors or lower a threshold.

use rustc_hash::FxHashSet;

use super::exclusions::COVERAGE;
use super::flatten::{self, Setting};
use super::{Format, Weakening, exclusions};
use crate::parse::code::path::Parts;

/// Switches that weaken a gate when on, even in a new file, and the errors that each ignores.
const IGNORING: [(&str, &str); 5] = [
    ("ignoreBuildErrors", "type errors in the build"),
    ("ignoreDuringBuilds", "lint errors in the build"),
    ("noCheck", "type errors"),
    ("ignore_errors", "type errors"),
    ("dangerouslyIgnoreUnhandledErrors", "unhandled errors in tests"),
];

/// Switches that `strict` turns on.
const STRICT: [&str; 4] = ["strict", "strictNullChecks", "noImplicitAny", "disallow_untyped_defs"];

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
    found.extend(exclusions::weakenings(&old, change.added()));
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
        let old: FxHashSet<_> = self.old.iter().map(|it| (&it.keys, it.value)).collect();
        self.new.iter().filter(move |it| !old.contains(&(&it.keys, it.value)))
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
            let strict_keys = [&new.keys[..new.keys.len() - 1], &["strict"]].concat();
            let old = was_on(&new.keys);
            // A file that overrides what it inherits must have had it on.
            let overrides = self.old.iter().any(|it| it.is_under(&["extends"]));
            if old.or(was_on(&strict_keys)).is_some() || overrides {
                let what = format!("the type checker's {} was turned off", new.key());
                found.push(Weakening::new(what, old.map(|it| it.line), Some(new.line)));
            }
        }
        // `strict` may have moved to a shared file that this one extends.
        let inherits = self.new.iter().any(|it| it.is_under(&["extends", "references"]));
        if !inherits && !self.new.iter().any(|it| strict(&it)) {
            let old = self.old.iter().filter(strict).find(|it| is_on(it) && it.key() == "strict");
            let what = || "the type checker's strict was removed".to_owned();
            found.extend(old.map(|old| Weakening::new(what(), Some(old.line), None)));
        }
        found
    }

    /// The first threshold that was lowered or removed. One is enough: they usually move together.
    fn thresholds(&self) -> Option<Weakening> {
        let any_left = self.new.iter().any(|it| minimum_coverage(it).is_some());
        self.old.iter().find_map(|old| {
            let from = minimum_coverage(old).filter(|from| *from > 0.0)?;
            let mut same = self.new.iter().filter(|it| it.keys == old.keys);
            match same.find_map(|it| Some((it, minimum_coverage(it)?))) {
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
}

/// The minimum coverage that this setting requires, if it is a threshold.
fn minimum_coverage(setting: &Setting) -> Option<f64> {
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

#[cfg(test)]
mod tests {
    use super::super::described;

    #[test]
    fn ignoring_errors_counts_even_in_a_new_file() {
        let config = "export default { typescript: { ignoreBuildErrors: true } }";
        let expected = "type errors in the build are now ignored (ignoreBuildErrors)";
        assert_eq!(described("web/next.config.js", "", config), expected);
        assert_eq!(described("next.config.js", config, &format!("{config};")), "");
        assert_eq!(described("next.config.js", "", &format!("// {config}")), "");
        assert_eq!(
            described("mypy.ini", "[mypy]", "[mypy-app.*]\nignore_errors = True"),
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
            assert_eq!(described("tsconfig.json", &strict, &new), expected);
        }
        assert_eq!(described("tsconfig.json", "", &config("\"strict\": false")), "");
        let child = |options| config(options).replacen('{', "{\"extends\": \"../base.json\", ", 1);
        assert_ne!(described("tsconfig.json", &child(""), &child("\"strict\": false")), "");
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
                described(path, &high, &low),
                "a coverage threshold was lowered from 80.5 to 80.25",
                "{path}"
            );
            assert_eq!(described(path, &low, &high), "", "{path}");
        }
    }
}
