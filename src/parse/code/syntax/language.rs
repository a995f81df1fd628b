//! What the shared logic asks of each language.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::assertion::{Skips, Tests};
use super::outline::Item;
use super::tree::{Edit, Node};

/// Reads a file of the tree by its path.
pub type Read<'a> = &'a dyn Fn(&str) -> Option<String>;

pub trait Language: Tests + Skips {
    fn grammar(&self) -> tree_sitter::Language;

    /// What the file declares and does at its top level.
    fn outline<'a>(&self, root: Node<'a>, path: &str) -> Vec<Item<'a>>;

    /// Whether the node is a function whose `body` is to be emptied when it is new.
    fn is_function(&self, node: Node) -> bool;

    /// The edits that empty a function. None where that cannot be done.
    fn empty(&self, function: Node) -> Vec<Edit>;

    /// How a new item stays.
    fn admit(&self, _item: &Item, _place: &Place) -> Admission {
        Admission::With(Vec::new())
    }

    /// The text of a changed item, where its old text would lose a name that the work added.
    fn blend(&self, _old: &Item, _new: &Item) -> Option<String> {
        None
    }

    /// What stands where an item was, now that it is in the file at `path`.
    fn forward(&self, _old: &Item, _path: &str) -> Option<String> {
        None
    }

    /// Where the item's visibility is or would be written, and how wide it is.
    fn visibility(&self, _item: &Item) -> Option<(Range<usize>, u8)> {
        None
    }

    /// Whether calls must match signatures, and tests do not compile without a type's new header.
    fn is_compiled(&self) -> bool {
        true
    }

    /// The parameters in a list. `old` is the function that new ones would be added to.
    fn parameters(&self, list: Node, old: Node) -> Vec<Parameter>;

    /// A list of parameters, without its brackets.
    fn join_parameters(&self, texts: Vec<String>) -> String {
        texts.join(", ")
    }

    /// What old callers pass for a new parameter. `package` is set where they are in another
    /// folder.
    fn argument(&self, of_type: &str, package: Option<&str>) -> String;

    /// If the `new` form of a function can fail and the `old` cannot, the edits that make the old
    /// one return its result as a success.
    fn as_success(&self, _old: Node, _new: Node) -> Option<Vec<Edit>> {
        None
    }

    /// What goes before and after a call of such a function, to get the `old` result back.
    fn unwrapping(&self, _old: Node, _package: Option<&str>) -> [String; 2] {
        Default::default()
    }

    /// The edits that make the merged text of one file compile, given all the drafts of the work.
    fn fix_up(&self, _root: Node, _draft: &Draft, _work: &Drafts) -> Vec<Edit> {
        Vec::new()
    }
}

/// Where a new item is.
pub struct Place<'a> {
    /// The older form of what holds it. None at the top level and inside what is new.
    pub old_parent: Option<&'a Item<'a>>,
    pub parent: Option<&'a Item<'a>>,
    pub new_names: &'a NewNames,
}

/// The names that the work added, in all its files.
#[derive(Default)]
pub struct NewNames {
    pub all: FxHashSet<String>,
    pub functions: FxHashSet<String>,
    /// Functions added to a trait or an interface.
    pub in_interfaces: FxHashSet<String>,
}

pub enum Admission {
    With(Vec<Edit>),
    /// After the old items, whose positions matter.
    Last(Vec<Edit>),
    /// It is behaviour and not a name, as an override of an inherited method is.
    Refused,
}

pub struct Parameter {
    pub name: String,
    pub of_type: String,
    pub text: String,
    /// Its text as an addition that the old body ignores.
    pub unused: String,
    /// Whether it takes an argument by position: `self` and `*rest` do not.
    pub positional: bool,
}

/// A file that is merged but not yet fixed up.
pub struct Draft<'a> {
    pub path: &'a str,
    pub before: Node<'a>,
    pub after: Node<'a>,
    pub text: String,
}

pub struct Drafts<'a> {
    pub all: &'a [Draft<'a>],
    pub read: Read<'a>,
}
