//! The examples in doc comments, which cargo runs as tests.

use super::super::TestCase;
use super::super::outline::{Item, Pairing, flatten, is_inner_doc, notes_of};
use super::super::tree::{Edit, Node};

/// A doc comment, as its lines.
struct Docs<'a>(Vec<Node<'a>>);

impl<'a> Docs<'a> {
    fn of_file(root: Node<'a>) -> Self {
        Self(root.parts().into_iter().filter(|it| is_inner_doc(*it)).collect())
    }

    fn of_item(item: &Item<'a>) -> Self {
        let notes = notes_of(item.node).into_iter().rev();
        Self(notes.filter(|it| it.field("outer").is_some()).collect())
    }

    /// Each example as its lines, of which the first is the opening fence.
    fn examples(&self) -> Vec<Vec<Node<'a>>> {
        let (mut examples, mut open) = (Vec::new(), Vec::<Node>::new());
        for &line in &self.0 {
            let is_fence = code(line).starts_with("```");
            if is_fence && !open.is_empty() {
                examples.push(std::mem::take(&mut open));
            } else if is_fence || !open.is_empty() {
                open.push(line);
            }
        }
        examples
    }

    fn code(&self) -> Vec<&'a str> {
        self.examples().into_iter().flatten().map(code).collect()
    }

    /// Puts `other` in the place of this comment, which belongs `at`, if their examples differ.
    fn replace(&self, other: &Self, at: usize) -> Vec<Edit> {
        if self.code() == other.code() {
            return Vec::new();
        }
        let lines = other.0.iter().map(|it| format!("{}\n", it.text().trim_end()));
        let removals = self.0.iter().map(|it| Edit::replace(*it, ""));
        removals.chain([Edit::insert(at, lines.collect::<String>())]).collect()
    }
}

fn code(line: Node<'_>) -> &str {
    line.get("doc").trim()
}

/// Each doc comment with the name of its item, which is empty for the file's own.
fn all_docs<'a>(
    root: Node<'a>,
    items: &'a [Item<'a>],
) -> impl Iterator<Item = (&'a str, Docs<'a>)> {
    let of_items = flatten(items).into_iter().map(|it| (&*it.name, Docs::of_item(it)));
    [("", Docs::of_file(root))].into_iter().chain(of_items)
}

/// The code of all the examples.
pub fn spelling<'a>(root: Node<'a>, items: &'a [Item<'a>]) -> Vec<&'a str> {
    all_docs(root, items).flat_map(|(_, docs)| docs.code()).collect()
}

/// The examples that cargo would run, named as a report of theirs is.
pub fn cases<'a>(root: Node<'a>, items: &'a [Item<'a>]) -> Vec<TestCase> {
    let case = |name: &str, lines: &[Node]| {
        let (fence, last) = (*lines.first()?, lines.last()?);
        let checks = lines.iter().map(|it| code(*it)).filter(|it| it.contains("assert"));
        let assertions: Vec<_> = checks.map(|it| it.replace(' ', "")).collect();
        let title = format!("{name} (example)").trim().to_owned();
        (!code(fence).contains("text")).then(|| TestCase {
            name: title.clone(),
            title,
            lines: fence.lines().0..=last.lines().0,
            asserts: !assertions.is_empty() || code(fence).contains("should_panic"),
            assertions,
            variables: Vec::new(),
        })
    };
    let mut cases = Vec::new();
    for (name, docs) in all_docs(root, items) {
        cases.extend(docs.examples().iter().filter_map(|lines| case(name, lines)));
    }
    cases
}

/// Gives the file, and each item that is in both versions, the examples that it has in the other.
pub fn replacements<'a>(
    (root, items): (Node<'a>, &'a [Item<'a>]),
    (other_root, others): (Node<'a>, &'a [Item<'a>]),
) -> Vec<Edit> {
    let mut edits = Docs::of_file(root).replace(&Docs::of_file(other_root), 0);
    for (_, other, item) in Pairing::of(others, items).both {
        edits.extend(Docs::of_item(item).replace(&Docs::of_item(other), item.node.start()));
    }
    edits
}
