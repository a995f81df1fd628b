use super::*;

const ALL: (&str, &str) = ("pyproject.toml", "[tool.ruff]\n[tool.mypy]\n[tool.pytest.ini_options]");
const TEST: &str = "def test_a(): pass";

#[test]
fn tools_come_from_the_projects_environment() {
    assert_eq!(
        found(&[ALL, (".venv/bin/pytest", ""), (".venv/bin/mypy", "")]),
        [
            "lint: ruff check --no-fix .",
            "types: .venv/bin/mypy .",
            "test: .venv/bin/python -m pytest"
        ]
    );
    assert_eq!(
        found(&[ALL, ("poetry.lock", ""), ("src/a.py", "")])[1],
        "types: poetry run mypy src"
    );
    assert_eq!(found(&[("mypy.ini", "[mypy]\nfiles = app")]), ["types: mypy"]);
    assert_eq!(
        found(&[("api/requirements.txt", "pytest"), (".venv/bin/pytest", "")]),
        ["test: cd api && ../.venv/bin/python -m pytest"]
    );
}

#[test]
fn uv_is_told_where_pytest_is_listed() {
    for (pyproject, option, installed) in [
        ("[dependency-groups]\ndev = ['pytest>=8']", "", ""),
        ("[dependency-groups]\nqa = ['pytest-cov']", " --group qa", " --group qa"),
        (
            "[project.optional-dependencies]\nall = ['pytest']\ndev = ['pytest']",
            " --extra dev",
            " --extra dev",
        ),
        ("[tool.pytest]", " --with pytest", ""),
    ] {
        let (_root, layout) = layout(&[("pyproject.toml", pyproject), ("uv.lock", "")]);
        let gates = gates(&layout, "");
        assert_eq!(gates[0].run, format!("uv run --frozen{option} python -m pytest"));
        assert_eq!(setup(&layout, &gates).unwrap(), format!("uv sync --frozen{installed}"));
    }
}

#[test]
fn tests_are_run_by_what_they_were_written_for() {
    assert!(found(&[("requirements.txt", "mypy-extensions\n# ruff\ntruffle")]).is_empty());
    assert_eq!(found(&[("tests/test_a.py", TEST)]), ["test: python3 -m pytest"]);
    assert_eq!(
        found(&[("tests/test_a.py", "class A(unittest.TestCase):\n  def test_a(self): pass")]),
        ["test: python3 -m unittest discover -s tests"]
    );
    assert_eq!(
        found(&[("manage.py", "import django")]),
        ["test: python3 manage.py test --noinput"]
    );
    assert_eq!(found(&empty("manage.py pytest.ini")), ["test: python3 -m pytest"]);
    assert_eq!(
        found(&[("tests/unit/a_test.py", "class A(unittest.TestCase):\n  def test_a(self): pass")]),
        ["test: python3 -m unittest discover -s tests/unit -p '*_test.py'"]
    );
    let django = [("manage.py", "import django"), ("requirements.txt", "pytest-django")];
    assert_eq!(found(&django), ["test: python3 -m pytest"]);
    assert!(found(&[("package.json", "{}"), ("test_by_hand.py", TEST)]).is_empty());
}

#[test]
fn each_environment_runs_its_own_tests() {
    let tree = [
        ("pytest.ini", ""),
        ("tests/test_a.py", TEST),
        ("sdk/pyproject.toml", ""),
        ("sdk/tests/test_b.py", TEST),
    ];
    assert_eq!(
        found(&tree),
        ["test: python3 -m pytest --ignore sdk", "sdk-test: cd sdk && python3 -m pytest"]
    );
}

#[test]
fn failures_are_counted_only_in_a_full_run() {
    assert!(detect(&[("pytest.ini", "")])[0].metric.is_some());
    assert!(detect(&[("pytest.ini", "[pytest]\naddopts = -x")])[0].metric.is_none());
}

#[test]
fn a_script_that_only_wraps_pytest_is_no_second_gate() {
    let gates = |folder: &str, script: &str| {
        let package = format!(r#"{{"scripts": {{"test": "{script}"}}}}"#);
        let [settings, test] = ["pytest.ini", "tests/test_a.py"].map(|it| files::join(folder, it));
        let other = (if script.contains("tools") { "tools/test_smoke.py" } else { "README" }, "");
        found(&[("package.json", &package), (&settings, ""), (&test, TEST), other])
    };
    for script in ["pytest", "py.test", "bash -c 'pytest -q'", "npx cross-env A=1 pytest"] {
        assert_eq!(gates("", script), ["test: python3 -m pytest"], "{script}");
    }
    for script in ["pytest", "pytest api/tests", "uv run --directory api pytest"] {
        assert_eq!(gates("api", script), ["test: cd api && python3 -m pytest"], "{script}");
    }
    assert_eq!(gates("api", "pytest api tools").len(), 2);
}
