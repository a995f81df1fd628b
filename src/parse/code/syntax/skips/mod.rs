//! Finds the tests of a file, with the markers that decide whether each one runs.

mod compiled;
mod python;

use rustc_hash::FxHashMap;

use super::assertion::Marker;
use super::languages;
use super::tree::{Node, Tree};

pub struct MarkedTest {
    /// Without its suites' titles.
    pub title: String,
    pub line: usize,
    /// Its own, its suites' and its file's.
    pub markers: Vec<Marker>,
}

/// The tests in `text`, in file order. A syntax error hides only the tests that it runs into.
pub fn marked_tests(path: &str, text: &str) -> Option<Vec<MarkedTest>> {
    let language = languages::of(path)?;
    let tree = Tree::parse_despite_errors(language.grammar(), text).ok()?;
    let mut known = FxHashMap::default();
    let marked = |test: Node| {
        let title = language.test(test)?;
        let mut markers = Vec::new();
        for node in test.ancestors().chain([test]) {
            markers.extend_from_slice(
                known.entry(node.id()).or_insert_with(|| language.markers(node)),
            );
        }
        Some(MarkedTest { title, line: test.field("name").unwrap_or(test).lines().0, markers })
    };
    Some(tree.root().descendants().filter_map(marked).collect())
}
