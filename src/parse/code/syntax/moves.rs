//! Finds what the work only moved or renamed. Emptying that would let a refactor pass for new
//! behaviour.

use std::hash::BuildHasher;

use regex::{Captures, regex};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::language::Language;
use super::names::{parameters_of, variables_of};
use super::outline::{Item, Kind, Pairing};
use super::tree::{Node, among};

/// How alike two bodies must be, from 0 to 1, for one to be the other under a new name.
const ALIKE: f32 = 0.75;
/// A shared name is evidence too, so half of the body is enough.
const ALIKE_WITH_SAME_NAME: f32 = 0.5;
/// Shorter bodies are alike by chance, and must be equal.
const MIN_TOKENS: usize = 16;

pub enum MovedBody<'a> {
    Kept,
    /// It was renamed or moved, and changed, and gets this body back.
    Restored(&'a str),
}

/// One changed file.
pub struct Sides<'a> {
    pub path: &'a str,
    pub language: &'a dyn Language,
    pub pairing: Pairing<'a>,
}

#[derive(Default)]
pub struct Moves<'a> {
    moved_bodies: FxHashMap<usize, MovedBody<'a>>,
    /// By global key, the file that an item left or came to.
    left: FxHashMap<&'a str, (&'a str, &'a Item<'a>)>,
    came: FxHashMap<&'a str, &'a str>,
    /// The spelling of each statement that left a file.
    statements: FxHashSet<&'a str>,
}

struct Function<'a> {
    node: Node<'a>,
    body: Node<'a>,
    path: &'a str,
    owner: &'a str,
    name: &'a str,
    /// The hash of each token with the next, sorted.
    pairs: Vec<u64>,
}

impl<'a> Moves<'a> {
    pub fn find(files: &'a [Sides<'a>]) -> Self {
        let mut moves = Self::default();
        let (mut sources, mut added) = (Vec::new(), Vec::new());
        for file in files {
            for (owner, item) in &file.pairing.gone {
                moves.left.extend(item.global.as_deref().map(|key| (key, (file.path, *item))));
                if item.kind == Kind::Statement {
                    moves.statements.extend(item.keys.iter().map(String::as_str));
                }
                sources.extend(functions(file, owner, item, true).into_iter().map(|it| (it, None)));
            }
            for (owner, old, new) in
                file.pairing.both.iter().filter(|(_, old, new)| !old.same_code(new))
            {
                // A body may have moved out of a function that is still there.
                let successors = functions(file, owner, new, true);
                for source in functions(file, owner, old, true) {
                    let successor_score =
                        successors.iter().map(|it| likeness(&source, it)).reduce(f32::max);
                    sources.push((source, successor_score));
                }
            }
            for (owner, item) in &file.pairing.added {
                moves.came.extend(item.global.as_deref().map(|key| (key, file.path)));
                added.extend(functions(file, owner, item, false));
            }
        }
        moves.match_functions(&sources, &added);
        moves
    }

    /// Each source comes with how like it the best of its own successors is.
    fn match_functions(&mut self, sources: &[(Function<'a>, Option<f32>)], added: &[Function<'a>]) {
        let mut reworked = Vec::new();
        let mut bodies = FxHashSet::default();
        bodies.extend(
            sources
                .iter()
                .filter(|(_, successor_score)| successor_score.is_none())
                .map(|(it, _)| &it.pairs),
        );
        for new in added {
            // When a whole folder moves, this spares comparing each function with every other.
            if bodies.contains(&new.pairs) {
                self.moved_bodies.insert(new.node.id(), MovedBody::Kept);
                continue;
            }
            let scores = sources.iter().filter_map(|(old, successor_score)| {
                let needed = match old.name == new.name {
                    true if successor_score.is_none()
                        && (old.path, old.owner) == (new.path, new.owner)
                        && !new.name.is_empty() =>
                    {
                        0.0
                    }
                    false if old.pairs.len() < MIN_TOKENS && successor_score.is_some() => {
                        return None;
                    }
                    _ if old.pairs.len() < MIN_TOKENS => 1.0,
                    true => ALIKE_WITH_SAME_NAME,
                    false => ALIKE,
                };
                let (a, b) = (old.pairs.len(), new.pairs.len());
                // Their lengths alone rule out most, and cost nothing to compare.
                let score = (share(a.min(b), a + b) >= needed).then(|| likeness(old, new))?;
                (score >= needed
                    && successor_score.is_none_or(|successor_score| score > successor_score))
                .then_some((score, old))
            });
            let Some((score, old)) = scores.max_by(|a, b| a.0.total_cmp(&b.0)) else { continue };
            let fits = (old.path == new.path
                || (old.name == new.name && is_at_home(old, new, added)))
                && old.owner == new.owner
                && signature(old) == signature(new)
                && old.node.indent() == new.node.indent();
            if score < 1.0 && fits {
                self.moved_bodies.insert(new.node.id(), MovedBody::Restored(old.body.text()));
                continue;
            }
            self.moved_bodies.insert(new.node.id(), MovedBody::Kept);
            reworked.extend((score < 1.0).then_some(new));
        }
        // Part of a kept body may have gone into new helpers, without which it would break.
        while let Some(caller) = reworked.pop() {
            let names: FxHashSet<&str> = caller.body.names().collect();
            for helper in
                added.iter().filter(|it| it.path == caller.path && names.contains(it.name))
            {
                self.moved_bodies.entry(helper.node.id()).or_insert_with(|| {
                    reworked.push(helper);
                    MovedBody::Kept
                });
            }
        }
    }

    /// None for a function that is really new.
    pub fn moved_body(&self, function: Node) -> Option<&MovedBody<'a>> {
        self.moved_bodies.get(&function.id())
    }

    /// The file that an item with a global key went to.
    pub fn destination(&self, old: &Item) -> Option<&'a str> {
        self.came.get(old.global.as_deref()?).copied()
    }

    /// Whether an item with a global key was elsewhere, and its old form if that can stand here.
    pub fn origin(&self, new: &Item) -> Option<Option<&'a Item<'a>>> {
        let key = new.global.as_deref()?;
        let (path, old) = self.left.get(key)?;
        // The files of a Go package see the same names, and their imports can be fixed up.
        Some((self.came.get(key) == Some(path) || path.ends_with(".go")).then_some(*old))
    }

    pub fn is_moved_statement(&self, new: &Item) -> bool {
        new.kind == Kind::Statement
            && new.keys.iter().any(|key| self.statements.contains(key.as_str()))
    }
}

fn functions<'a>(
    file: &Sides<'a>,
    owner: &'a str,
    item: &'a Item<'a>,
    nested: bool,
) -> Vec<Function<'a>> {
    // The members of these are listed by themselves.
    if item.inside.is_some() {
        return Vec::new();
    }
    let is_function = |it: Node| file.language.is_function(it);
    let nodes = match nested {
        true => item.node.descendants().filter(|it| is_function(*it)).collect(),
        false => item.node.outermost(is_function),
    };
    let function = |node: Node<'a>| {
        let body = node.field("body")?;
        let name = if node == item.core { &item.name } else { node.get("name") };
        Some(Function { node, body, path: file.path, owner, name, pairs: pairs(node, name, body) })
    };
    nodes.into_iter().filter_map(function).collect()
}

/// A function's parameters and variables.
fn own_names(function: Node<'_>) -> Vec<&str> {
    parameters_of(function).into_iter().map(Node::text).chain(variables_of(function)).collect()
}

/// A body's pairs of tokens. They are the same if the function or its variables have other names.
fn pairs(function: Node, name: &str, body: Node) -> Vec<u64> {
    let own = own_names(function);
    let place = |word: &str| own.iter().position(|it| *it == word);
    let unnamed =
        |word: &Captures| place(&word[0]).map_or(word[0].to_owned(), |it| format!("#{it}"));
    let hash = |token: &[&str]| match place(token[0]) {
        Some(place) => place as u64 + 1,
        None if token == [name, "("] => 0,
        // A string may have variables in it.
        None if token[0].contains('{') => {
            FxBuildHasher.hash_one(regex!(r"\w+").replace_all(token[0], unnamed))
        }
        None => FxBuildHasher.hash_one(token[0]),
    };
    let tokens: Vec<_> = body.code_tokens().chain(["", ""]).collect();
    let hashes: Vec<_> = tokens.windows(2).map(hash).collect();
    let mut pairs: Vec<_> = hashes.windows(2).map(|it| FxBuildHasher.hash_one(it)).collect();
    pairs.sort_unstable();
    pairs
}

/// Whether the file that a function moved to has every name that its `old` body takes from outside.
fn is_at_home(old: &Function, new: &Function, added: &[Function]) -> bool {
    let file = new.node.ancestors().last().unwrap_or(new.node);
    let mut known: FxHashSet<_> = file.all("identifier type_identifier").map(Node::text).collect();
    for function in added.iter().filter(|it| it.path == new.path) {
        own_names(function.node).iter().for_each(|name| _ = known.remove(name));
    }
    known.extend(own_names(old.node));
    // An import in the body may be relative to the old place.
    old.body.all("identifier type_identifier").all(|it| known.contains(it.text()))
        && !old.body.tokens().any(|it| among(it, "import require use"))
}

fn signature<'a>(function: &Function<'a>) -> ([&'a str; 5], bool) {
    let fields = ["parameters", "receiver", "return_type", "result", "type"];
    (fields.map(|it| function.node.get(it)), function.node.tokens().take(3).any(|it| it == "async"))
}

/// The share of their pairs of tokens that two bodies have in common.
fn likeness(one: &Function, other: &Function) -> f32 {
    let (one, other) = (&one.pairs, &other.pairs);
    let (mut rest, mut shared) = (other.iter().peekable(), 0);
    for pair in one {
        while rest.next_if(|it| *it < pair).is_some() {}
        shared += usize::from(rest.next_if_eq(&pair).is_some());
    }
    share(shared, one.len() + other.len())
}

fn share(in_both: usize, in_all: usize) -> f32 {
    (2 * in_both) as f32 / in_all.max(1) as f32
}
