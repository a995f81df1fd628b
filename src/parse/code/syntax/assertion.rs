//! How a language writes its tests and their assertions.

use super::tree::{Node, among};

/// What an assertion looks at.
pub enum Check<'a> {
    /// These values, which could all be constants.
    Values(Vec<Node<'a>>),
    /// That this is there, which a mere name satisfies.
    Exists(Node<'a>),
    /// Something real, such as that a call throws.
    Real,
    /// Nothing but a name.
    Hollow,
}

/// How a language writes tests.
pub trait Tests {
    /// The title of the test that the node declares.
    fn test(&self, node: Node) -> Option<String>;

    /// The title of the suite that the node declares.
    fn suite(&self, node: Node) -> Option<String>;

    /// What stands between titles in a full name.
    fn joint(&self) -> &'static str;

    /// The assertion that the node is.
    fn check<'a>(&self, node: Node<'a>) -> Option<Check<'a>>;
}

/// Something in the source that decides whether the tests under it run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Marker {
    Skip,
    Conditional,
    Focus,
}

impl Marker {
    /// `Skip` if the skip is certain, and otherwise `Conditional`.
    pub fn skip(is_certain: bool) -> Self {
        if is_certain { Self::Skip } else { Self::Conditional }
    }
}

/// How a language turns tests off.
pub trait Skips {
    /// The markers that a test, a suite or a whole file puts on the tests in it.
    fn markers(&self, node: Node) -> Vec<Marker>;
}

/// The check that a condition makes, for languages that assert with a bare expression.
pub fn condition(node: Node) -> Check {
    let sides = node.children();
    match sides[..] {
        [inner] if node.is("parenthesized_expression") => condition(inner),
        [left, right] if node.is("binary_expression comparison_operator") => {
            let is_type_test = left.text().starts_with("typeof ")
                && among(right.text().trim_matches(['"', '\'']), "function undefined");
            let differs =
                node.parts().iter().any(|it| among(it.kind(), "!= !==") || it.kind() == "is not");
            match () {
                () if is_type_test => Check::Hollow,
                () if differs && among(right.text(), "None null undefined") => Check::Exists(left),
                () => Check::Values(sides),
            }
        }
        _ => Check::Values(vec![node]),
    }
}
