//! The examples in doc comments, which cargo runs as tests. Those of one item count as one test,
//! since they have no names to be followed by.

use super::super::TestCase;
use super::super::outline::{Item, Pairing, flatten, is_inner_doc, notes_of};
use super::super::tree::{Edit, Node};

/// The comments that document one item.
struct Docs<'a>(Vec<Node<'a>>);

impl<'a> Docs<'a> {
    fn of_file(root: Node<'a>) -> Self {
        Self(root.parts().into_iter().filter(|it| is_inner_doc(*it)).collect())
    }

    fn of_item(item: &Item<'a>) -> Self {
        let notes = notes_of(item.node).into_iter().rev();
        Self(notes.filter(|it| it.field("outer").is_some()).collect())
    }

    /// The lines of the examples, with their opening fences, and the number of each in the file.
    fn examples(&self) -> Vec<(usize, &'a str)> {
        let lines = self.0.iter().flat_map(|it| (it.lines().0..).zip(it.get("doc").lines()));
        let (mut examples, mut fence) = (Vec::new(), None);
        for (number, line) in lines {
            let line = line.trim().trim_start_matches("* ");
            if line.starts_with("```") || line.starts_with("~~~") {
                fence = fence.xor(Some(line));
            }
            examples.extend(fence.filter(|it| !it.contains("text")).map(|_| (number, line)));
        }
        examples
    }

    fn code(&self) -> Vec<&'a str> {
        self.examples().into_iter().map(|(_, line)| line).collect()
    }

    fn as_test(&self, name: &str) -> Option<TestCase> {
        let (examples, code) = (self.examples(), self.code());
        let checks = code.iter().filter(|it| it.contains("assert") || it.contains("should_panic"));
        let assertions: Vec<_> = checks.map(|it| it.replace(' ', "")).collect();
        let title = format!("{name} (example)").trim().to_owned();
        Some(TestCase {
            name: title.clone(),
            title,
            lines: examples.first()?.0..=examples.last()?.0,
            asserts: !assertions.is_empty(),
            assertions,
            variables: Vec::new(),
        })
    }

    /// Puts `other` in the place of these comments, which belong `at`, if their examples differ.
    fn replace(&self, other: &Self, at: usize) -> Vec<Edit> {
        if self.code() == other.code() {
            return Vec::new();
        }
        let lines = other.0.iter().map(|it| format!("{}\n", it.text().trim_end()));
        let removals = self.0.iter().map(|it| Edit::replace(*it, ""));
        removals.chain([Edit::insert(at, lines.collect::<String>())]).collect()
    }
}

/// Each item's comments with its name, which is empty for the file's own.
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

/// A test for each item that has examples, named as it is in a report.
pub fn cases<'a>(root: Node<'a>, items: &'a [Item<'a>]) -> Vec<TestCase> {
    all_docs(root, items).filter_map(|(name, docs)| docs.as_test(name)).collect()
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
