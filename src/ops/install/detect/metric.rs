//! Patterns that read a count of problems from a tool's output. The first group is the number.

pub const ESLINT: &str = r"(\d+) problems? \(";
pub const RUFF: &str = r"Found (\d+) errors?";
/// tsc prints a total only with `--pretty`.
pub const TSC: &str = r"Found (\d+) errors?";
/// A syntax error stops mypy at "1 error", which must not read as progress.
pub const MYPY: &str = r"Found (\d+) errors? in \d+ files? \(checked";
/// pytest counts errors apart from failures, so a run with errors must give no number.
pub const PYTEST: &str =
    r"(\d+) failed(?:, \d+ (?:passed|skipped|deselected|xfailed|xpassed|warnings?))* in ";

#[cfg(test)]
mod tests {
    use super::*;

    /// The last match in a tool's recorded output.
    fn number(pattern: &str, sample: &str) -> Option<String> {
        let path = format!("{}/fixtures/metrics/{sample}.txt", env!("CARGO_MANIFEST_DIR"));
        let output = std::fs::read_to_string(path).unwrap();
        let pattern = regex::Regex::new(pattern).unwrap();
        Some(pattern.captures_iter(&output).last()?[1].to_owned())
    }

    #[test]
    fn hints_read_real_output() {
        for (pattern, sample, expected) in [
            (ESLINT, "eslint-1", Some("1")),
            (ESLINT, "eslint-2", Some("2")),
            (RUFF, "ruff-0", None),
            (RUFF, "ruff-1", Some("1")),
            (RUFF, "ruff-2", Some("2")),
            (TSC, "tsc-1", Some("1")),
            (TSC, "tsc-2", Some("2")),
            (TSC, "tsc-2-files", Some("2")),
            (MYPY, "mypy-0", None),
            (MYPY, "mypy-1", Some("1")),
            (MYPY, "mypy-2", Some("2")),
            (MYPY, "mypy-syntax", None),
            (PYTEST, "pytest-0", None),
            (PYTEST, "pytest-1", Some("1")),
            (PYTEST, "pytest-error", None),
        ] {
            assert_eq!(number(pattern, sample).as_deref(), expected, "{sample}");
        }
    }

    #[test]
    fn coverage_and_duplication_can_be_read_too() {
        for (pattern, sample, expected) in [
            (r"TOTAL.*\s([\d.]+)%", "coverage-py", "76.9"),
            (r"TOTAL.*\s([\d.]+)%", "coverage-py-branch", "73"),
            (r"All files\s+\|\s+([\d.]+)", "vitest-coverage", "80"),
            (r"Found (\d+) clones?", "jscpd-0", "0"),
            (r"Found (\d+) clones?", "jscpd-1", "1"),
        ] {
            assert_eq!(number(pattern, sample).as_deref(), Some(expected), "{sample}");
        }
    }
}
