//! Tells a Rust file's inline tests and doc tests from the rest of it.

use super::super::language::Language;
use super::super::outline::{Item, Kind, flatten, pair};
use super::super::tree::{Edit, Node, Tree, edited_file};
use super::super::{TestCase, Unreadable};
use super::{Rust, examples};

/// Where two versions of a Rust file differ, leaving aside prose and white space.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Difference {
    /// In `#[cfg(test)]` and `#[test]` items, or in the examples of doc comments.
    pub tests: bool,
    /// In anything else.
    pub code: bool,
}

/// Compares two versions of a Rust file. One that is not there can be given as empty.
pub fn rust_difference(one: &str, other: &str) -> Result<Difference, Unreadable> {
    let ((one_tests, one), (other_tests, other)) = (split(one)?, split(other)?);
    Ok(Difference { tests: one_tests != other_tests, code: !one.root().same_code(other.root()) })
}

/// The examples in a Rust file's doc comments.
pub fn doc_tests_in(text: &str) -> Result<Vec<TestCase>, Unreadable> {
    let tree = Tree::parse(Rust.grammar(), text)?;
    Ok(examples::cases(tree.root(), &Rust.outline(tree.root(), "")))
}

/// The spelling of the tests, and the file without its test items.
fn split(text: &str) -> Result<(Vec<String>, Tree), Unreadable> {
    let tree = Tree::parse(Rust.grammar(), text)?;
    let items = Rust.outline(tree.root(), "");
    let mut spellings: Vec<_> =
        tests(&items).map(|it| it.attributes() + &it.node.spelling()).collect();
    spellings.extend(examples::spelling(tree.root(), &items).into_iter().map(str::to_owned));
    Ok((
        spellings,
        Tree::parse(Rust.grammar(), &edited_file(text, tests(&items).map(removal).collect()))?,
    ))
}

/// `source` with the inline tests of `other` in place of its own.
pub fn with_tests_of(source: &str, other: &str) -> Result<String, Unreadable> {
    let (tree, other) = (Tree::parse(Rust.grammar(), source)?, Tree::parse(Rust.grammar(), other)?);
    let (items, others) = (Rust.outline(tree.root(), ""), Rust.outline(other.root(), ""));
    let mut edits: Vec<Edit> = tests(&items).map(removal).collect();
    edits.extend(examples::replacements((tree.root(), &items), (other.root(), &others)));
    edits.push(Edit::insert(source.len(), lost_imports(&items, &others)));
    insertions(&items, &others, source.len(), &mut edits);
    Ok(edited_file(source, edits))
}

fn tests<'a>(items: &'a [Item<'a>]) -> impl Iterator<Item = &'a Item<'a>> {
    flatten(items).into_iter().filter(|it| it.kind == Kind::Test)
}

fn removal(test: &Item) -> Edit {
    Edit(test.node.start() - test.notes.len()..test.node.end(), String::new())
}

/// Tests go to the end of the module or `impl` that they were in. If that is gone, so are they.
fn insertions(items: &[Item], others: &[Item], end: usize, edits: &mut Vec<Edit>) {
    for test in others.iter().filter(|it| it.kind == Kind::Test) {
        edits.push(Edit::insert(end, format!("\n{}{}\n", test.notes, test.text())));
    }
    for (item, partner) in items.iter().zip(pair(others, items)) {
        if let (Some(inside), Some(at)) = (&item.inside, partner) {
            insertions(&item.members, &others[at].members, inside.end, edits);
        }
    }
}

/// Imports from `std` that the tests got through `use super::*`, and that the source no longer has.
fn lost_imports(items: &[Item], others: &[Item]) -> String {
    let is_lost = |import: &&Item| {
        import.kind == Kind::Import
            && import.text().starts_with("use std::")
            && !items.iter().any(|it| it.kind != Kind::Test && it.keys == import.keys)
            && tests(others).map(|it| it.node).flat_map(Node::names).any(|it| it == import.name)
    };
    others.iter().filter(is_lost).map(|it| format!("\n#[cfg(test)]\n{}\n", it.text())).collect()
}
