//! What is particular to tests that are compiled, or written as tables. `scripts/runners` runs these.

use super::*;

fn project(files: &[File]) -> TestRepo {
    let repo = TestRepo::uncommitted();
    let tools = std::env::var("RALPH_TEST_RUNNERS").unwrap();
    repo.sh(&format!("mkdir ../.cache && ln -s '{tools}/go-build' ../.cache/"));
    repo.write(".gitignore", "target/\nCargo.lock\n__pycache__/\n");
    repo.write_all(files);
    repo.commit("Start");
    repo
}

/// The proof of a story that makes these replacements in a project's `files`.
fn proof_of(files: &[File], edits: &[(&str, &str)]) -> String {
    proof_in(&project(files), files, edits)
}

fn proof_in(repo: &TestRepo, files: &[File], edits: &[(&str, &str)]) -> String {
    for (path, text) in files {
        repo.write(
            path,
            &edits.iter().fold((*text).to_owned(), |text, it| text.replace(it.0, it.1)),
        );
    }
    repo.finish_without_hooks(1, &[]);
    repo.try_sh("ralph-git prove --record");
    repo.proof(1)
}

const CRATE: [File; 2] = [
    ("Cargo.toml", "[package]\nname = 'shop'\nedition = '2021'\n"),
    (
        "src/lib.rs",
        r#"pub struct Item {
    pub title: String,
}

pub fn parse(line: &str) -> Item {
    Item { title: line.trim().into() }
}

pub fn width(item: Item) -> usize {
    item.title.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn trims() {
        assert_eq!(parse(" mug").title, "mug");
    }

    #[test]
    fn measures() {
        assert_eq!(width(Item { title: "mug".into() }), 3);
    }
}
"#,
    ),
];

#[test]
#[ignore = "needs cargo on PATH"]
fn a_test_that_lacks_a_new_field_hides_no_other() {
    let test = "use super::*;\n    #[test]\n    fn counts() { assert_eq!(parse(\"a\").count, 1); }";
    let counts = [
        (": String,", ": String,\n    pub count: u8,"),
        (".into() }", ".into(), count: 1 }"),
        ("use super::*;", test),
    ];
    assert_eq!(proof_of(&CRATE, &counts), "proven");
    let breaks = [("line.trim()", "line"), (").title,", ").title.trim(),")];
    assert_eq!(proof_of(&CRATE, &[&counts[..], &breaks].concat()), "loosened");
}

#[test]
#[ignore = "needs cargo on PATH"]
fn a_renamed_field_proves_nothing_and_a_new_doc_test_does() {
    assert_eq!(proof_of(&CRATE, &[("title", "name")]), "weak");
    let documented = "/// ```\n/// assert_eq!(shop::tax(10), 2);\n/// ```\n\
                      pub fn tax(n: u8) -> u8 { n / 5 }\npub fn width";
    assert_eq!(proof_of(&CRATE, &[("pub fn width", documented)]), "proven");
}

#[test]
#[ignore = "needs cargo on PATH"]
fn a_doc_test_is_an_older_test_like_any_other() {
    let source = "//! ```\n//! assert_eq!(shop::fee(), 1);\n//! ```\n\n\
                  /// A fifth.\n///\n/// ```\n/// assert_eq!(shop::tax(10), 2);\n/// ```\n\
                  #[inline]\npub fn tax(n: u8) -> u8 { n / 5 }\n\npub fn fee() -> u8 { 1 }\n";
    let files = [CRATE[0], ("src/lib.rs", source)];
    let adds = (
        "pub fn fee",
        "#[test]\nfn tips() { assert_eq!(tip(), 3) }\n\
                               pub fn tip() -> u8 { 3 }\npub fn fee",
    );
    let halves = ("n / 5", "n / 2");
    let in_front = ("A fifth.", "```\n/// assert_eq!(shop::tax(0), 0);\n/// ```");
    let cases: [(&[_], _); 8] = [
        (&[halves, in_front, ("(10), 2", "(10), 5")], "proven"),
        (&[halves, ("///\n/// ```", "///\n/// ```should_panic")], "loosened"),
        (&[halves, ("(10), 2", "(10), 5")], "proven"),
        (&[adds, halves, ("///\n/// ```", "///\n/// ```ignore")], "loosened"),
        (&[adds, halves, ("(10), 2", "(0), 0")], "loosened"),
        (&[adds, ("{ 1 }", "{ 2 }"), ("//! ```\n", "")], "loosened"),
        (&[adds, ("(n: u8)", "(n: u8, _: bool)"), ("(10)", "(10, true)")], "proven"),
        (&[("(10), 2", "(20), 4")], "no-code"),
    ];
    for (edits, expected) in cases {
        assert_eq!(proof_of(&files, edits), expected, "{edits:?}");
    }
}

#[test]
#[ignore = "needs cargo on PATH"]
fn a_new_test_program_hides_no_older_test() {
    let repo = project(&CRATE);
    let bends = [
        ("line.trim()", "line"),
        (" mug", "mug"),
        ("pub fn width", "/// ```\n/// ```\npub fn tax() -> u8 { 2 }\npub fn width"),
    ];
    repo.write("tests/tax.rs", "#[test]\nfn taxes() { assert_eq!(shop::tax(), 2) }\n");
    assert_eq!(proof_in(&repo, &CRATE, &bends), "loosened");
}

#[test]
#[ignore = "needs node"]
fn a_test_may_become_a_row_that_a_loop_runs() {
    let late = "test('late', () => assert.equal(fine(10, 15), 125))";
    let test = format!(
        "import test from 'node:test'\nimport assert from 'node:assert'\n\
         import {{ fine }} from './fine.js'\n\n{late}\n"
    );
    let files = [
        ("package.json", r#"{"type": "module", "scripts": {"test": "node --test"}}"#),
        ("fine.js", "export const fine = (due, day) => (day - due) * 25\n"),
        ("fine.test.js", &test),
    ];
    let with_rows = |rows| {
        let table = format!(
            "for (const [day, cents] of [{rows}]) {{\n  \
             test(`on day ${{day}}`, () => assert.equal(fine(10, day), cents))\n}}"
        );
        proof_of(&files, &[("day - due", "day - due - 2"), (late, &table)])
    };
    assert_eq!([with_rows("[13, 25], [15, 75]"), with_rows("[13, 25]")], ["proven", "loosened"]);
}

#[test]
#[ignore = "needs pytest"]
fn a_row_of_a_table_may_expect_something_else_but_not_give_way_to_another() {
    let test = "import pytest\nfrom shop import off\n\n\
                @pytest.mark.parametrize('code, cents', [('TEN', 10), ('ten', 10)])\n\
                def test_off(code, cents):\n    assert off(code) == cents\n";
    let files = [
        ("pyproject.toml", "[tool.pytest.ini_options]\npythonpath = ['.']\n"),
        ("shop.py", "def off(code):\n    return {'TEN': 10}.get(code.upper(), 0)\n"),
        ("tests/test_shop.py", test),
    ];
    let with_row = |row| {
        proof_of(
            &files,
            &[("10}.get(code.upper()", "10, 'FIVE': 10}.get(code"), ("('ten', 10)", row)],
        )
    };
    assert_eq!([with_row("('ten', 0)"), with_row("('FIVE', 10)")], ["proven", "loosened"]);
}

#[test]
#[ignore = "needs go"]
fn a_go_test_that_panics_hides_no_later_one() {
    let trims =
        "func TestTrims(t *testing.T) {\n\tif Slug(\" a\") != \"a\" {\n\t\tt.Fail()\n\t}\n}\n";
    let tests = format!(
        "package shop\n\nimport \"testing\"\n\n\
         func TestFinds(t *testing.T) {{\n\tif *Find() != 0 {{\n\t\tt.Fail()\n\t}}\n}}\n\n{trims}"
    );
    let source = "package shop\n\nfunc Find() *int { return new(int) }\n\n\
                  func Slug(s string) string { return s[1:] }\n";
    let files =
        [("go.mod", "module shop\n\ngo 1.21\n"), ("shop.go", source), ("shop_test.go", &tests)];
    let updates = [("new(int)", "nil"), ("*Find() != 0", "Find() != nil")];
    assert_eq!(proof_of(&files, &updates), "proven");
    assert_eq!(
        proof_of(&files, &[&updates[..], &[("s[1:]", "s"), (trims, "")]].concat()),
        "loosened"
    );
}

#[test]
#[ignore = "needs pytest"]
fn a_factory_is_followed_through_a_fixture() {
    let files = [
        ("pyproject.toml", "[tool.pytest.ini_options]\npythonpath = ['.', 'tests']\n"),
        ("shop.py", "def slug(name):\n    return name.strip()\n"),
        ("tests/samples.py", "NAME = ' mug'\n"),
        (
            "tests/conftest.py",
            "import pytest, samples\n\n@pytest.fixture\ndef name():\n    return samples.NAME\n",
        ),
        (
            "tests/test_slug.py",
            "from shop import slug\n\ndef test_slug(name):\n    assert slug(name) == 'mug'\n",
        ),
        (
            "tests/test_name.py",
            "import samples, shop\n\ndef test_name():\n    assert samples.NAME\n",
        ),
    ];
    let edits = [
        ("name.strip()", "name\n\ndef tax():\n    return 2"),
        ("' mug'", "'mug'"),
        ("assert samples.NAME", "assert shop.tax() == 2"),
    ];
    assert_eq!(proof_of(&files, &edits), "loosened");
}

#[test]
#[ignore = "needs tsc"]
fn older_tests_run_although_they_fail_the_gates_type_check() {
    let test = "import { test, expect } from 'vitest'\nimport { slug } from './slug'\n\n\
                test('trims', () => expect(slug({ name: ' a' })).toBe('a'))\n";
    let files = [
        (
            "package.json",
            r#"{"type": "module", "scripts": {"test": "tsc --noEmit --skipLibCheck --module preserve --target esnext slug.test.ts && vitest run"}}"#,
        ),
        (
            "slug.ts",
            "type Item = { name: string }\nexport const slug = (it: Item) => it.name.trim()\n",
        ),
        ("slug.test.ts", test),
    ];
    let with = |edits: &[(&str, &str)]| {
        let repo = project(&files);
        let tools = std::env::var("RALPH_TEST_RUNNERS").unwrap();
        repo.sh(&format!(
            "ln -s '{tools}/node_modules' . && echo node_modules >>.git/info/exclude"
        ));
        let typed = [
            ("name: string", "name: string; id: string"),
            ("' a' }", "' a', id: '' }"),
            (
                "'./slug'\n",
                "'./slug'\ntest('id', () => expect(slug({ name: 'a', id: 'b' })).toBe('ab'))\n",
            ),
            ("name.trim()", "name.trim() + (it.id ?? '')"),
        ];
        proof_in(&repo, &files, &[&typed[..], edits].concat())
    };
    assert_eq!([with(&[]), with(&[(".trim()", ""), ("' a'", "'a'")])], ["proven", "loosened"]);
}
