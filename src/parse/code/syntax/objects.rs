//! Lists the plain values in the object literals of a file of settings.

use std::ops::Range;

use super::javascript::Script;
use super::language::Language;
use super::tree::{Node, Tree};

const VALUES: &str = "string template_string number true false null identifier unary_expression";

/// A value, or one item of a list. The ranges are of the text, without any quotes.
pub struct ObjectValue {
    /// Outermost first.
    pub keys: Vec<Range<usize>>,
    pub value: Range<usize>,
    /// From 1.
    pub line: usize,
}

/// `text` is JSON, JavaScript or TypeScript. Values under more than `depth` keys are left out.
pub fn object_values(text: &str, depth: usize) -> Vec<ObjectValue> {
    // Alone, the braces of JSON would be a block.
    let before = if is_json(text) { "_=" } else { "" };
    let tree = Tree::parse_despite_errors(Script::Typed.grammar(), &format!("{before}{text}"));
    let mut values = Vec::new();
    if let Ok(tree) = &tree {
        let unquoted = |node: Node| {
            let quote = usize::from(node.is("string template_string") && node.text().len() > 1);
            (node.start() + quote).saturating_sub(before.len())
                ..(node.end() - quote).saturating_sub(before.len())
        };
        let mut waiting = vec![(tree.root(), Vec::new())];
        while let Some((node, mut keys)) = waiting.pop() {
            let key = node.field("key").filter(|_| node.is("pair"));
            keys.extend(key.map(unquoted));
            let parts = node.children().into_iter().filter(|it| Some(*it) != key);
            for part in parts.filter(|_| keys.len() <= depth) {
                match node.is("pair array") && part.is(VALUES) {
                    true => {
                        let (keys, line) = (keys.clone(), part.lines().0);
                        values.push(ObjectValue { keys, value: unquoted(part), line });
                    }
                    false => waiting.push((part, keys.clone())),
                }
            }
        }
    }
    values.sort_by_key(|it| it.value.start);
    values
}

fn is_json(text: &str) -> bool {
    let mut lines = text.lines().map(|line| line.trim_start_matches([' ', '\t', '\u{feff}']));
    lines
        .find(|it| !it.is_empty() && !it.starts_with(['/', '*']))
        .is_some_and(|it| it.starts_with('{'))
}
