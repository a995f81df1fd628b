//! Lines that take tests out of a run, in files whose other settings no gate depends on.

use super::Weakening;
use crate::parse::code::path::Parts;
use crate::parse::code::{is_generated, tokens};
use crate::util::text::{is_among, words};

/// Tests with such a tag or name are not meant for every machine.
const NOT_EVERYWHERE: &str = "linux windows darwin unix cgo race integration e2e";

/// The text that leaves tests out, for each kind of file. White space is ignored.
fn signs(path: &str) -> &'static [&'static str] {
    match Parts::of(path).name {
        "conftest.py" => &[
            "collect_ignore",
            "items[:]=",
            "items.remove(",
            "pytest_ignore_collect",
            "add_marker(",
            ".outcome=",
            "exitstatus=0",
        ],
        "pom.xml" => &[
            "<skipTests>true",
            "<maven.test.skip>true",
            "<testFailureIgnore>true",
            "Test.java</exclude>",
            "Test</exclude>",
        ],
        "build.gradle" | "build.gradle.kts" => {
            &["ignoreFailures=true", "excludeTestsMatching", "Test.class", "test.enabled=false"]
        }
        "Cargo.toml" => &["autotests=false"],
        name if name.ends_with("_test.go") => &["//go:build"],
        _ => &[],
    }
}

pub fn applies_to(path: &str) -> bool {
    !signs(path).is_empty() && !is_generated(path)
}

pub fn weakenings(path: &str, old: &str, new: &str) -> Vec<Weakening> {
    // A new build file or test file takes nothing away. A new `conftest.py` can.
    let is_hook = path.ends_with(".py");
    if old.is_empty() && !is_hook {
        return Vec::new();
    }
    // An option such as `--run-slow` lets the tests run after all.
    let is_opt_in = is_hook
        && ["getoption", "environ", "getenv", "sys.platform", "sys.version", "ImportError"]
            .iter()
            .any(|it| new.contains(it));
    let leaves_out = |line: &&str| {
        let code = || line.split_whitespace().collect::<String>();
        let is_routine = line.ends_with("= []")
            || (line.contains("add_marker") && !line.contains("skip") && !line.contains("xfail"));
        let is_platform =
            line.contains("go1.") || words(line).any(|it| is_among(it, NOT_EVERYWHERE));
        !line.starts_with('#')
            && !line.starts_with("\"\"\"")
            && signs(path).iter().any(|it| code().contains(it))
            && !is_routine
            && !is_platform
            && !old.contains(line)
    };
    let lines = new
        .lines()
        .map(str::trim)
        .filter(|it| !is_opt_in && (!path.ends_with(".go") || it.starts_with("//go:")));
    let weakening = |line: &str| {
        let paths = tokens::strings(line).filter(|_| line.starts_with("collect_ignore"));
        Weakening::new(format!("tests are newly left out: {line}"), None, Some(line))
            .leaving_out(paths)
    };
    lines.filter(leaves_out).take(1).map(weakening).collect()
}

#[cfg(test)]
mod tests {
    use crate::parse::code::gates::described;

    #[test]
    fn tests_are_left_out_by_a_hook_a_build_file_or_a_tag() {
        for (path, line) in [
            ("tests/conftest.py", "collect_ignore = ['test_pay.py']"),
            ("pom.xml", "<exclude>**/PayTest.java</exclude>"),
            ("build.gradle", "ignoreFailures = true"),
            ("pay_test.go", "//go:build never"),
        ] {
            assert_eq!(
                described(path, "a", &format!("{line}\na")),
                format!("tests are newly left out: {line}")
            );
            assert_eq!(described(path, line, &format!("{line}\na")), "");
        }
        assert_eq!(described("conftest.py", "", r#""""Needs no collect_ignore.""""#), "");
        assert_eq!(described("conftest.py", "", "collect_ignore = []"), "");
        let hook = "sys.path.insert(0, 'src')\ncollect_ignore = ['test_trace.py']";
        assert!(described("conftest.py", "", hook).contains("test_trace.py"));
        assert_eq!(described("pay_test.go", "a", "//go:build linux\na"), "");
        assert_eq!(
            described("conftest.py", "", "if not config.getoption('slow'):\n  it.add_marker(skip)"),
            ""
        );
    }
}
