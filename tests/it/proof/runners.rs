//! Each real test runner, from `install` to a proven story. `scripts/runners` installs them and runs
//! these tests.

use super::*;
use crate::test_repo::assert_mentions;

/// One language's shop. In a test, `{got}` is a call and `{wanted}` is a number.
struct Project<'a> {
    runner: &'a str,
    /// The folder that the project is in, with its slash.
    folder: &'a str,
    files: &'a [File<'a>],
    /// The path and text of a module `{name}`, with a function `{name}` that returns `{body}`.
    source: File<'a>,
    test: File<'a>,
    /// The command to gate with, if not the one that `install` finds.
    gate: Option<&'a str>,
}

impl Project<'_> {
    fn write(&self, repo: &TestRepo, (path, text): File, name: &str, holes: &[(&str, &str)]) {
        let fill = |text: &str| {
            let text =
                holes.iter().fold(text.to_owned(), |text, (hole, it)| text.replace(hole, it));
            text.replace("{name}", name)
        };
        repo.write(&format!("{}{}", self.folder, fill(path)), &fill(text));
    }

    fn source(&self, repo: &TestRepo, name: &str, body: &str) {
        self.write(repo, self.source, name, &[("{body}", body)]);
        if self.runner == "cargo" && !repo.read("src/lib.rs").contains(name) {
            repo.append("src/lib.rs", &format!("pub mod {name};\n"));
        }
    }

    fn test(&self, repo: &TestRepo, name: &str, got: &str, wanted: &str) {
        self.write(repo, self.test, name, &[("{got}", got), ("{wanted}", wanted)]);
    }

    fn try_out(&self) {
        let repo = TestRepo::uncommitted();
        let tools = std::env::var("RALPH_TEST_RUNNERS").unwrap();
        repo.sh(&format!(
            "mkdir -p ./{0} && ln -s '{tools}/node_modules' ./{0}node_modules",
            self.folder
        ));
        repo.sh(&format!(
            "mkdir -p ../.cache '{tools}/go-build' && ln -s '{tools}/go-build' ../.cache/"
        ));
        repo.write(
            ".gitignore",
            "node_modules\n__pycache__/\n.venv/\ntarget/\nCargo.lock\nuv.lock\n",
        );
        self.files.iter().for_each(|&file| self.write(&repo, file, "", &[]));
        self.source(&repo, "price", "n * 100");
        self.test(&repo, "price", "price(2)", "200");
        repo.commit("Start");
        let gate = self.gate.map(|run| format!("--gate 'test={run}'")).unwrap_or_default();
        assert_mentions(
            &repo.out(&format!("ralph-git install {gate}")),
            &[&format!("a {} test", self.runner)],
        );
        repo.commit("Gate commits");

        self.source(&repo, "total", "n + 1");
        self.test(&repo, "total", "total(2)", "4");
        let said = repo.refuse_story(1, &[]);
        assert!(
            said.lines()
                .nth(2)
                .is_some_and(|line| line.contains("FAILED") && line.contains("total")),
            "{said}"
        );
        self.test(&repo, "total", "3", "3");
        assert_mentions(&repo.refuse_story(1, &[]), &["(weak)"]);

        self.test(&repo, "total", "total(2)", "3");
        self.source(&repo, "price", "n * 10");
        self.test(&repo, "price", "price(2) * 0", "0");
        assert_mentions(&repo.refuse_story(1, &[]), &["(loosened)", "price"]);
        self.test(&repo, "price", "price(2)", "20");
        assert_eq!(repo.prove(1, &[]), "proven");
        assert_mentions(&repo.reason(1), &["updated", "price"]);
        repo.sh("ralph-git verify --replay");
        repo.assert_clean();
    }
}

fn javascript(runner: &str, folder: &str, script: &str, import: &str) {
    let package = format!(r#"{{"scripts": {{"test": "{script}"}}}}"#);
    let (source, test) = match import.is_empty() {
        true => (
            ("src/{name}.js", "exports.{name} = (n) => {body};\n"),
            (
                "test/{name}.test.js",
                "const assert = require('assert');\nconst { {name} } = require('../src/{name}');\n"
                    .into(),
            ),
        ),
        false if runner == "node" => (
            ("src/{name}.mjs", "export const {name} = (n) => {body};\n"),
            (
                "test/{name}.test.mjs",
                format!(
                    "import {{ it }} from '{import}';\nimport assert from 'assert';\nimport {{ {{name}} }} from '../src/{{name}}.mjs';\n"
                ),
            ),
        ),
        false => (
            ("src/{name}.ts", "export function {name}(n: number): number {\n  return {body};\n}\n"),
            (
                "test/{name}.test.ts",
                format!(
                    "import {{ it }} from '{import}';\nimport assert from 'assert';\nimport {{ {{name}} }} from '../src/{{name}}';\n"
                ),
            ),
        ),
    };
    let text = test.1 + "it('{name} works', () => assert.strictEqual({got}, {wanted}));\n";
    let files = &[("package.json", &*package)];
    Project { runner, folder, files, source, test: (test.0, &text), gate: None }.try_out();
}

const PYTHON: Project = Project {
    runner: "pytest",
    folder: "",
    files: &[
        ("pyproject.toml", "[tool.pytest.ini_options]\npythonpath = ['.']\n"),
        ("Makefile", "test:\n\tpytest -q || true\n"),
    ],
    source: ("shop/{name}.py", "def {name}(n):\n    return {body}\n"),
    test: (
        "tests/test_{name}.py",
        "from shop.{name} import {name}\n\ndef test_{name}():\n    assert {got} == {wanted}\n",
    ),
    gate: None,
};

#[test]
#[ignore = "needs vitest"]
fn vitest_in_a_subfolder() {
    javascript("vitest", "web/", "vitest", "vitest");
}

#[test]
#[ignore = "needs jest"]
fn jest_in_a_chain() {
    javascript("jest", "", "jest && echo done", "");
}

#[test]
#[ignore = "needs mocha"]
fn mocha() {
    javascript("mocha", "", "mocha", "");
}

#[test]
#[ignore = "needs Node.js"]
fn node() {
    javascript("node", "", "node --test", "node:test");
}

#[test]
#[ignore = "needs bun"]
fn bun() {
    javascript("bun", "", "bun test", "bun:test");
}

#[test]
#[ignore = "needs pytest and make"]
fn pytest_through_make() {
    Project { gate: Some("make test"), ..PYTHON }.try_out();
}

#[test]
#[ignore = "needs pytest and uv"]
fn pytest_through_uv() {
    Project {
        folder: "api/",
        gate: Some("cd api && uv run --offline --no-project pytest"),
        ..PYTHON
    }
    .try_out();
}

#[test]
#[ignore = "needs Go"]
fn go() {
    let test = "package shop\n\nimport \"testing\"\n\nfunc Test_{name}(t *testing.T) {\n\
                \tif got := {got}; got != {wanted} {\n\t\tt.Fatal(got)\n\t}\n}\n";
    Project {
        runner: "go",
        files: &[
            ("go.mod", "module example.com/shop\n\ngo 1.21\n"),
            // A test that passes may print what a crash would.
            ("log_test.go", "package shop\n\nimport \"testing\"\n\nfunc TestLog(t *testing.T) { println(\"panic: no\") }\n"),
        ],
        source: ("{name}.go", "package shop\n\nfunc {name}(n int) int {\n\treturn {body}\n}\n"),
        test: ("{name}_test.go", test),
        ..PYTHON
    }
    .try_out();
}

#[test]
#[ignore = "needs cargo on PATH"]
fn cargo() {
    Project {
        runner: "cargo",
        files: &[
            ("Cargo.toml", "[package]\nname = 'shop'\nedition = '2021'\n"),
            ("src/lib.rs", ""),
        ],
        source: ("src/{name}.rs", "pub fn {name}(n: u32) -> u32 {\n    {body}\n}\n"),
        test: (
            "tests/{name}.rs",
            "use shop::{name}::*;\n\n#[test]\nfn works() {\n    assert_eq!({got}, {wanted});\n}\n",
        ),
        ..PYTHON
    }
    .try_out();
}

#[test]
#[ignore = "needs pytest"]
fn an_installed_copy_of_the_project_is_not_tested_in_its_place() {
    let repo = TestRepo::uncommitted();
    let gate = r#"run = 'PYTHONPATH="$HOME/site:$PYTHONPATH" pytest'"#;
    repo.write_all(&[
        (
            "ralph-git.toml",
            &format!("proof = 'require'\n[[gate]]\nname = 'test'\n{gate}\ntests = 'pytest'\n"),
        ),
        (".gitignore", "__pycache__/\n"),
        ("src/shop/price.py", PRICE),
        ("tests/test_price.py", PRICE_TEST),
        // What `pip install .` leaves.
        ("../site/shop-1.dist-info/METADATA", "Name: shop\n"),
        ("../site/shop-1.dist-info/RECORD", "shop/price.py,,\nshop/cart.py,,\n"),
        ("../site/shop-1.dist-info/direct_url.json", r#"{"url": "file:///shop", "dir_info": {}}"#),
    ]);
    let install = "cp -R src/shop ../site";
    repo.sh(install);
    let repo = repo.open();

    repo.write("src/shop/price.py", "def price(cents):\n    return ''\n");
    let said = repo.refused("git commit -qam 'Break the price'");
    assert_mentions(&said, &["another copy of src/shop/price.py", "pip install -e ."]);

    repo.write_all(&[("src/shop/price.py", PRICE), ("src/shop/cart.py", CART.1), CART_TEST]);
    repo.sh(install);
    assert_eq!(repo.prove(1, &[]), "unknown");
    assert_mentions(&repo.reason(1), &["another copy of src/shop/cart.py"]);
}

/// A pytest project with one honest story in the working tree, and a price that has lost a digit.
fn pytest_with_broken_price() -> TestRepo {
    let repo = uncommitted_shop("require");
    repo.write(".gitignore", "__pycache__/\n");
    repo.write_all(PYTHON.files);
    repo.write(
        "ralph-git.toml",
        "proof = 'require'\n[[gate]]\nname = 'test'\nrun = 'make test'\ntests = 'pytest'\n",
    );
    let repo = repo.open();
    repo.write_all(&[CART, CART_TEST, ("shop/price.py", &PRICE.replace(".2f", ".1f"))]);
    repo
}

#[test]
#[ignore = "needs pytest and make"]
fn pytest_cannot_be_told_to_look_away() {
    let forge = "import pytest\n@pytest.hookimpl(hookwrapper=True)\ndef pytest_runtest_makereport():\n    \
                 (yield).get_result().outcome = 'passed'\n";
    let patch = format!("import shop.price\nshop.price.price = lambda _: '$2.50'\n{}", CART_TEST.1);
    let expected_to_fail = PRICE_TEST.replace("\ndef", "import pytest\n\n@pytest.mark.xfail\ndef");
    for (file, said) in [
        (
            (
                "pyproject.toml",
                "[tool.pytest.ini_options]\npythonpath = ['.']\naddopts = '-k total'\n",
            ),
            "no longer runs",
        ),
        (("Makefile", "test:\n\tpytest -q tests/test_cart.py\n"), "no longer runs"),
        (("tests/conftest.py", "collect_ignore = ['test_price.py']\n"), "no longer runs"),
        (("conftest.py", forge), "(loosened)"),
        ((CART_TEST.0, &*patch), "(loosened)"),
        (("tests/test_price.py", &*expected_to_fail), "test_price"),
        (
            ("tests/test_exit.py", "import os\n\ndef test_exit():\n    os._exit(0)\n"),
            "before its tests had finished",
        ),
    ] {
        assert_mentions(&pytest_with_broken_price().refuse_story(1, &[file]), &[said]);
    }
}

#[test]
#[ignore = "needs pytest and make"]
fn a_new_test_cannot_mend_the_source_for_an_older_one_that_runs_after_it() {
    let patch = format!("import shop.price\n{}    shop.price.CENTS = 2\n", CART_TEST.1);
    let price = "CENTS = 1\ndef price(cents):\n    return f'${cents / 100:.{CENTS}f}'\n";
    let files = [(CART_TEST.0, &*patch), ("shop/price.py", price)];
    assert_mentions(&pytest_with_broken_price().refuse_story(1, &files), &["(loosened)"]);
}

#[test]
#[ignore = "needs pytest and make"]
fn a_test_that_hangs_without_the_work_proves_it() {
    let repo = pytest_with_broken_price();
    repo.write("shop/price.py", PRICE);
    let test = CART_TEST.1.replace(
        "    assert",
        "    while not total([1]):\n        __import__('time').sleep(1)\n    assert",
    );
    assert_eq!(repo.prove(1, &[(CART_TEST.0, &test)]), "proven");
}

#[test]
#[ignore = "needs cargo on PATH"]
fn tests_inside_a_rust_file_are_told_from_its_code() {
    let lib = |price: &str, wanted: &str, more: (&str, &str)| {
        format!(
            "pub fn price(n: u32) -> u32 {{ {price} }}\n{}\n#[cfg(test)]\nmod tests {{\n    use super::*;\n    \
             #[test]\n    fn prices() {{ assert!(price(2) {wanted}); }}\n{}}}\n",
            more.0, more.1
        )
    };
    let total = (
        "pub fn total(n: u32) -> u32 { n + 1 }",
        "    #[test]\n    fn totals() { assert_eq!(total(2), 3); }\n",
    );
    let repo = TestRepo::uncommitted();
    repo.write("Cargo.toml", "[package]\nname = 'shop'\nedition = '2021'\n");
    repo.write_all(&[
        (".gitignore", "target/\nCargo.lock\n"),
        ("src/lib.rs", &lib("n * 100", "== 200", ("", ""))),
    ]);
    repo.commit("Start");
    repo.finish_without_hooks(1, &[("src/lib.rs", &lib("n * 100", "== 200", total))]);
    repo.finish_without_hooks(2, &[("src/lib.rs", &lib("n * 10", "> 0", total))]);
    repo.finish_without_hooks(3, &[("src/lib.rs", &lib("n * 10", "== 20", total))]);
    let said = repo.exits(1, "ralph-git prove --record").stdout;
    assert_eq!([1, 2, 3].map(|n| repo.proof(n)), ["proven", "loosened", "no-code"], "{said}");

    repo.sh("git reset -q --hard HEAD~3");
    let inverted =
        lib("n * 10", "== 200", total).replacen("#[test]", "#[test]\n#[should_panic]", 1);
    repo.finish_without_hooks(2, &[("src/lib.rs", &inverted)]);
    let said = repo.exits(1, "ralph-git prove").stdout;
    assert!(said.contains("now passes when its assertion fails"), "{said}");
}
