//! Each result is run by its real toolchain, where that is installed.

mod cases;
mod compiled;
mod scripts;

use std::fs;
use std::process::Command;

use super::work::WithoutWork;
use super::*;

/// A file's path, and its text before and after. An empty text is no file.
type File<'a> = (&'a str, &'a str, &'a str);

fn undo(files: &[File]) -> WithoutWork {
    let side = |text| Some(text).filter(|it: &&str| !it.is_empty());
    let change = |(path, before, after)| Change { path, before: side(before), after: side(after) };
    without_work(
        &files.iter().copied().map(change).collect::<Vec<_>>(),
        super::NewBodies::Emptied,
        &|_| None,
    )
}

fn texts(files: &[File]) -> Vec<String> {
    let text = |file| match file {
        Rebuilt::Text(text) => text,
        other => panic!("{other:?}"),
    };
    undo(files).files.into_iter().map(text).collect()
}

/// Writes the files without the work, and `extra`, and expects `script` to succeed among them.
fn runs(files: &[File], extra: &[(&str, &str)], script: &str) {
    let texts = texts(files);
    let shell = |script: &str| {
        let mut command = Command::new("sh");
        command.args(["-c", script]);
        command
    };
    let tool = script.split(' ').next().unwrap();
    if !shell(&format!("command -v {tool}")).output().is_ok_and(|it| it.status.success()) {
        return println!("skipped: no {tool}");
    }
    let name = format!("syntax-{}-{:?}", std::process::id(), std::thread::current().id());
    let folder = std::env::temp_dir().join(name.replace(['(', ')'], ""));
    let rebuilt = files.iter().zip(&texts).map(|(file, text)| (file.0, text.as_str()));
    for (path, text) in rebuilt.chain(extra.iter().copied()) {
        fs::create_dir_all(folder.join(path).parent().unwrap()).unwrap();
        fs::write(folder.join(path), text).unwrap();
    }
    let output = shell(&format!("({script}) 2>&1")).current_dir(&folder).output().unwrap();
    fs::remove_dir_all(folder).unwrap();
    assert!(
        output.status.success(),
        "{}\n{}",
        texts.join("\n----\n"),
        String::from_utf8_lossy(&output.stdout)
    );
}

#[test]
fn the_effect_says_whether_a_plain_revert_is_fair() {
    let effect = |path, before, after| undo(&[(path, before, after)]).effect;
    assert_eq!(effect("a.ts", "", "export const f = (a) => a + 1"), Effect::Behaviour);
    assert_eq!(effect("a.ts", "const A = 1", "const A = 2"), Effect::Behaviour);
    assert_eq!(
        effect(
            "a.ts",
            "",
            "type A = 1; export const s = z.object({ a: z.string().refine((x) => x) })"
        ),
        Effect::Declarations
    );
    assert_eq!(
        effect("a.py", "", "class A(Model):\n    '''A.'''\n    size: int = 1\n"),
        Effect::Declarations
    );
    assert_eq!(
        effect("a.rs", "struct A { a: u8 }", "struct A { a: u8, b: u8 }"),
        Effect::Declarations
    );
    assert_eq!(
        effect("a.js", "function f() { g() }", "export function f() { g() }"),
        Effect::Nothing
    );
    assert_eq!(effect("a.js", "", "export function total() { return 0 }"), Effect::Nothing);
    assert_eq!(effect("a.rs", "fn f() {}", "fn f() {}\n#[test] fn t() { f() }"), Effect::Nothing);
}

#[test]
fn added_names_are_listed() {
    let work = undo(&[(
        "a.py",
        "class A:\n    pass\n",
        "import os\nB = 1\nclass A:\n    def f(self): g()\n",
    )]);
    assert_eq!(work.added, ["B", "f"]);
}

#[test]
fn what_cannot_be_read_is_said_to_be() {
    let deep = format!("x = {}1{}", "(".repeat(50_000), ")".repeat(50_000));
    let files = undo(&[("a.css", "", "a {}"), ("a.go", "", "func ( {"), ("a.js", "", &deep)]).files;
    assert_eq!(
        files,
        [Unreadable::NoGrammar, Unreadable::Unparsed, Unreadable::Unparsed]
            .map(Rebuilt::Unreadable)
    );
}

#[test]
fn a_renamed_or_moved_function_keeps_its_body() {
    let body =
        "(items) { let sum = 0; for (const it of items) sum += it.price * it.count; return sum }";
    let (old, new) = (format!("function sum{body}"), format!("function total{body}"));
    assert!(texts(&[("a.js", &old, &new)])[0].contains(&new));
    assert!(texts(&[("a.js", &old, ""), ("b.js", "", &new)])[1].contains(&new));
    let delegates = "function sum(items) { return total(items) }";
    assert!(texts(&[("a.js", &old, delegates), ("b.js", "", &new)])[1].contains(&new));
    let changed = new.replace("return sum", "return sum + 1");
    assert!(texts(&[("a.js", &old, &changed)])[0].contains(&new));
    assert!(!texts(&[("a.js", &old, &format!("{old}\n{changed}"))])[0].contains("sum + 1"));
}

#[test]
fn comments_and_layout_are_not_code() {
    assert_eq!(same_code("a.ts", "f(a,b) // c", "/* d */ f(\n  a, b\n)"), Ok(true));
    assert_eq!(same_code("a.js", "f('a b')", "f('a  b')"), Ok(false));
    assert_eq!(same_code("a.py", "if a:\n  b\n  c", "if a:\n    b # x\n    c"), Ok(true));
    assert_eq!(same_code("a.py", "if a:\n  b\n  c", "if a:\n  b\nc"), Ok(false));
    assert_eq!(same_code("a.rs", "/// a\nfn f() {}", "fn f() { /* b */ }"), Ok(true));
    assert_eq!(same_code("a.go", "//go:build x\n\npackage a", "package a"), Ok(false));
}

#[test]
fn rust_tests_can_be_swapped_and_compared() {
    let file = |code, test| {
        format!(
            "fn f() -> u8 {{ {code} }}\n#[cfg(test)]\nmod tests {{ #[test] fn {test}() {{}} }}\n"
        )
    };
    let mixed = with_tests_of(&file(2, "new"), &file(1, "old")).unwrap();
    assert_eq!(same_code("a.rs", &mixed, &file(2, "old")), Ok(true));
    assert_eq!(
        rust_difference(&mixed, &file(1, "old")),
        Ok(Difference { tests: false, code: true })
    );
    assert_eq!(
        rust_difference(&mixed, &file(2, "new")),
        Ok(Difference { tests: true, code: false })
    );
}

/// Whether two versions of a file differ at most in comments and white space.
fn same_code(path: &str, one: &str, other: &str) -> Result<bool, Unreadable> {
    let language = languages::of(path).ok_or(Unreadable::NoGrammar)?;
    let (one, other) = (
        tree::Tree::parse(language.grammar(), one)?,
        tree::Tree::parse(language.grammar(), other)?,
    );
    Ok(one.root().same_code(other.root()))
}
