//! A syntax tree whose nodes know their text, and edits to that text.

use std::iter::{from_fn, successors};
use std::ops::Range;

use super::Unreadable;
// Names in code differ by their case.
pub use crate::util::text::is_exactly_among as among;

/// Outlines and patterns are read by recursion, so deeper trees are refused.
const MAX_DEPTH: usize = 500;

/// Literals whose children do not cover all of their text.
const ATOMS: &str = "string template_string string_literal raw_string_literal char_literal \
    interpreted_string_literal regex";

/// Comments that a compiler obeys.
const DIRECTIVES: [&str; 3] = ["//go:", "// +build", "//export "];

pub struct Tree {
    raw: tree_sitter::Tree,
    pub text: String,
}

impl Tree {
    pub fn parse(grammar: tree_sitter::Language, text: &str) -> Result<Self, Unreadable> {
        let tree = Self::parse_despite_errors(grammar, text)?;
        let is_sound = tree.root().errors().all(Node::is_contained);
        is_sound.then_some(tree).ok_or(Unreadable::Unparsed)
    }

    /// Whatever the parser can make of the text. Parts of the tree may be missing or misplaced.
    pub fn parse_despite_errors(
        grammar: tree_sitter::Language,
        text: &str,
    ) -> Result<Self, Unreadable> {
        let mut parser = tree_sitter::Parser::new();
        parser.set_language(&grammar).map_err(|_| Unreadable::NoGrammar)?;
        let raw = parser.parse(text, None).ok_or(Unreadable::Unparsed)?;
        let tree = Self { raw, text: text.to_owned() };
        let is_shallow = tree.root().walk(|_| true).all(|(_, depth)| depth <= MAX_DEPTH);
        is_shallow.then_some(tree).ok_or(Unreadable::Unparsed)
    }

    pub fn root(&self) -> Node<'_> {
        Node { raw: self.raw.root_node(), source: &self.text }
    }
}

#[derive(Clone, Copy)]
pub struct Node<'a> {
    raw: tree_sitter::Node<'a>,
    pub source: &'a str,
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.id() == other.id()
    }
}

impl<'a> Node<'a> {
    /// Unique among all the trees that are alive.
    pub fn id(self) -> usize {
        self.raw.id()
    }

    pub fn kind(self) -> &'a str {
        self.raw.kind()
    }

    /// Whether it is of one of these kinds. Keywords such as `class` share names with kinds, and
    /// do not count.
    pub fn is(self, kinds: &str) -> bool {
        self.raw.is_named() && among(self.kind(), kinds)
    }

    pub fn is_comment(self) -> bool {
        self.kind().ends_with("comment") && !DIRECTIVES.iter().any(|it| self.text().starts_with(it))
    }

    pub fn is_name(self) -> bool {
        self.kind().contains("identifier") && self.raw.child_count() == 0
    }

    pub fn range(self) -> Range<usize> {
        self.raw.byte_range()
    }

    pub fn start(self) -> usize {
        self.raw.start_byte()
    }

    pub fn end(self) -> usize {
        self.raw.end_byte()
    }

    /// Its first and last line, from 1.
    pub fn lines(self) -> (usize, usize) {
        (self.raw.start_position().row + 1, self.raw.end_position().row + 1)
    }

    pub fn text(self) -> &'a str {
        self.slice(self.range())
    }

    /// Any part of the file that it is in.
    pub fn slice(self, range: Range<usize>) -> &'a str {
        self.source.get(range).unwrap_or_default()
    }

    /// The white space at the start of its first line.
    pub fn indent(self) -> &'a str {
        let above = self.slice(0..self.start());
        let line = &above[above.rfind('\n').map_or(0, |at| at + 1)..];
        &line[..line.len() - line.trim_start().len()]
    }

    fn with(self, raw: tree_sitter::Node<'a>) -> Self {
        Self { raw, source: self.source }
    }

    pub fn field(self, name: &str) -> Option<Self> {
        self.raw.child_by_field_name(name).map(|raw| self.with(raw))
    }

    /// The text of a field, or nothing.
    pub fn get(self, name: &str) -> &'a str {
        self.field(name).map_or("", Self::text)
    }

    pub fn fields(self, name: &str) -> Vec<Self> {
        let mut cursor = self.raw.walk();
        let all = self.raw.children_by_field_name(name, &mut cursor);
        all.filter(|raw| raw.is_named()).map(|raw| self.with(raw)).collect()
    }

    /// Its children, with punctuation, keywords and comments.
    pub fn parts(self) -> Vec<Self> {
        self.raw.children(&mut self.raw.walk()).map(|raw| self.with(raw)).collect()
    }

    /// Its children, without punctuation, keywords or comments.
    pub fn children(self) -> Vec<Self> {
        let mut parts = self.parts();
        parts.retain(|it| it.raw.is_named() && !it.kind().ends_with("comment"));
        parts
    }

    pub fn first(self) -> Option<Self> {
        self.children().first().copied()
    }

    pub fn child(self, kinds: &str) -> Option<Self> {
        self.children().into_iter().find(|it| it.is(kinds))
    }

    /// Whether this keyword or mark is one of its own parts.
    pub fn has(self, keyword: &str) -> bool {
        self.parts().iter().any(|it| it.kind() == keyword)
    }

    pub fn parent(self) -> Option<Self> {
        self.raw.parent().map(|raw| self.with(raw))
    }

    pub fn has_parts(self) -> bool {
        self.raw.child_count() > 0
    }

    pub fn contains(self, other: Self) -> bool {
        self.start() <= other.start() && other.end() <= self.end()
    }

    /// The statements of a body, without comments or a docstring.
    pub fn statements(self) -> Vec<Self> {
        let mut statements = self.child("statement_list").unwrap_or(self).children();
        statements.retain(|it| !it.is_lone_string());
        statements
    }

    /// The string with which a Python body begins.
    pub fn docstring(self) -> Option<Self> {
        self.first().filter(|it| self.is("block") && it.is_lone_string())
    }

    fn is_lone_string(self) -> bool {
        self.is("expression_statement") && self.first().is_some_and(|it| it.is("string"))
    }

    /// Its text, with each string of several words emptied.
    pub fn without_messages(self) -> String {
        let messages = self.outermost(|it| it.is(ATOMS) && it.text().contains(' '));
        let edits = messages.into_iter().map(|it| Edit::replace(it, "''"));
        edited(self.source, self.range(), edits.collect())
    }

    /// The arguments of a call.
    pub fn arguments(self) -> Vec<Self> {
        self.field("arguments").map(Self::children).unwrap_or_default()
    }

    /// What a call is made on, and the name that it calls: `("cart", "add")` for `shop.cart.add()`.
    pub fn callee(self) -> Option<(&'a str, &'a str)> {
        let last_name = |it: Option<Self>| it.and_then(|it| it.names().last()).unwrap_or_default();
        match self.kind() {
            "method_invocation" => Some((last_name(self.field("object")), self.get("name"))),
            "macro_invocation" => Some(("", last_name(self.field("macro")))),
            "call" | "call_expression" => {
                let function = self.field("function")?;
                match function.children()[..] {
                    [owner, .., name] => Some((last_name(Some(owner)), name.text())),
                    _ => Some(("", function.text())),
                }
            }
            _ => None,
        }
    }

    pub fn previous(self) -> Option<Self> {
        self.raw.prev_sibling().map(|raw| self.with(raw))
    }

    /// From its parent outwards.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        successors(self.parent(), |it| it.parent())
    }

    /// Itself and the nodes below it in file order, with their depth, going only where `enter`
    /// allows.
    fn walk(self, enter: impl Fn(Self) -> bool) -> impl Iterator<Item = (Self, usize)> {
        let (mut cursor, mut depth, mut done) = (self.raw.walk(), 0_usize, false);
        from_fn(move || {
            let here = (!done).then(|| (self.with(cursor.node()), depth))?;
            if enter(here.0) && cursor.goto_first_child() {
                depth += 1;
                return Some(here);
            }
            while !done && !cursor.goto_next_sibling() {
                done = !cursor.goto_parent();
                depth = depth.saturating_sub(1);
            }
            Some(here)
        })
    }

    /// Itself and every node below it.
    pub fn descendants(self) -> impl Iterator<Item = Self> {
        self.walk(|_| true).map(|(node, _)| node)
    }

    pub fn all(self, kinds: &str) -> impl Iterator<Item = Self> {
        self.descendants().filter(move |it| it.is(kinds))
    }

    /// The wanted nodes that are inside no other wanted node.
    pub fn outermost(self, wanted: impl Fn(Self) -> bool) -> Vec<Self> {
        self.walk(|it| !wanted(it)).map(|(node, _)| node).filter(|it| wanted(*it)).collect()
    }

    /// Every identifier in it.
    pub fn names(self) -> impl Iterator<Item = &'a str> {
        self.descendants().filter(|it| it.is_name()).map(Self::text)
    }

    /// Whether it is one token, or a comment.
    pub fn is_leaf(self) -> bool {
        !self.has_parts() || self.is(ATOMS) || self.is_comment()
    }

    fn leaves(self) -> impl Iterator<Item = (&'a str, usize)> {
        self.walk(|it| !it.is_leaf())
            .filter(|(it, _)| it.is_leaf() && !it.is_comment() && !it.is("line_continuation"))
            .map(|(it, depth)| (it.text().trim(), depth))
            .filter(|(text, _)| !text.is_empty())
    }

    pub fn tokens(self) -> impl Iterator<Item = &'a str> {
        self.leaves().map(|(text, _)| text)
    }

    /// The tokens of a body, without its docstring.
    pub fn code_tokens(self) -> impl Iterator<Item = &'a str> {
        self.tokens().skip(self.docstring().map_or(0, |it| it.tokens().count()))
    }

    /// Its tokens as one string, for use as a key.
    pub fn spelling(self) -> String {
        self.tokens().collect::<Vec<_>>().join(" ")
    }

    /// Depths are compared too, since an indent or a line break can change what the same tokens
    /// mean.
    pub fn same_code(self, other: Self) -> bool {
        self.text() == other.text() || self.leaves().eq(other.leaves())
    }

    pub fn errors(self) -> impl Iterator<Item = Self> {
        let nodes = self.walk(|it| it.raw.has_error()).map(|(node, _)| node);
        nodes.filter(|it| it.raw.is_error() || it.raw.is_missing())
    }

    /// Whether an error leaves the outline of the file whole. Grammars lag behind their languages,
    /// and a word that they stumble on inside a body is carried along as text.
    fn is_contained(self) -> bool {
        const HOLDERS: &str = "statement_block block jsx_element type_annotation type_arguments";
        let (first, last) = self.lines();
        first == last
            && !self.text().contains(['{', '}'])
            && !among(self.kind(), "{ } ( ) [ ]")
            && self.ancestors().any(|it| it.is(HOLDERS))
    }
}

/// New text for a range of a file.
#[derive(Clone)]
pub struct Edit(pub Range<usize>, pub String);

impl Edit {
    pub fn replace(node: Node, text: impl Into<String>) -> Self {
        Self(node.range(), text.into())
    }

    pub fn insert(at: usize, text: impl Into<String>) -> Self {
        Self(at..at, text.into())
    }
}

/// One range of `source` with the edits made. An edit that overlaps an earlier one is left out.
pub fn edited(source: &str, within: Range<usize>, mut edits: Vec<Edit>) -> String {
    edits.sort_by_key(|Edit(range, _)| (range.start, range.end));
    let (mut result, mut at) = (String::new(), within.start);
    for Edit(range, text) in edits {
        if let Some(kept) = source.get(at..range.start).filter(|_| range.end <= within.end) {
            result.extend([kept, &text]);
            at = range.end;
        }
    }
    result + source.get(at..within.end).unwrap_or_default()
}

/// The whole of `source` with the edits made.
pub fn edited_file(source: &str, edits: Vec<Edit>) -> String {
    edited(source, 0..source.len(), edits)
}
