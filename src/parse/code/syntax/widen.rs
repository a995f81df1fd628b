//! Lets new tests call old functions: these get the parameters and the visibility that the work
//! gave them, and their old callers pass zero values.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::language::Parameter;
use super::moves::Sides;
use super::outline::{Item, Kind};
use super::tree::{Edit, Node, among};

const CALLS: &str =
    "call call_expression new_expression method_invocation object_creation_expression";

/// A function that has gained parameters.
pub struct Widened<'a> {
    path: &'a str,
    owner: &'a str,
    /// The name that it is called by, which for a constructor is its class's.
    name: &'a str,
    old_count: usize,
    /// The position and type of each new parameter.
    added: Vec<(usize, String)>,
}

/// The edits to the declarations of a file's old version.
pub fn declarations<'a>(file: &Sides<'a>, widened: &mut Vec<Widened<'a>>) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (owner, old, new) in file.pairing.both.iter().copied().chain(lone_overloads(file)) {
        if let (Some((at, was)), Some((wider, is))) =
            (file.language.visibility(old), file.language.visibility(new))
            && is > was
        {
            edits.push(Edit(at, format!("{} ", new.node.slice(wider).trim_end())));
        }
        edits.extend(parameters(file, owner, old, new, widened));
    }
    edits
}

/// Java's keys hold the parameters, so a method that gained one has gone and come.
fn lone_overloads<'a>(file: &Sides<'a>) -> Vec<(&'a str, &'a Item<'a>, &'a Item<'a>)> {
    let pair = |(owner, old): &(&'a str, &'a Item<'a>)| {
        let is_namesake = |(other, it): &&(&str, &Item)| {
            other == owner && it.name == old.name && it.kind == Kind::Function
        };
        let mut added = file.pairing.added.iter().filter(is_namesake);
        let is_lone = file.pairing.gone.iter().filter(is_namesake).count() == 1;
        let (_, new) = added.next()?;
        (is_lone && added.next().is_none()).then_some((*owner, *old, *new))
    };
    file.pairing.gone.iter().filter_map(pair).collect()
}

fn parameters<'a>(
    file: &Sides<'a>,
    owner: &'a str,
    old: &'a Item<'a>,
    new: &Item,
    widened: &mut Vec<Widened<'a>>,
) -> Option<Edit> {
    let (old_list, new_list) = (old.core.field("parameters")?, new.core.field("parameters")?);
    if old_list.same_code(new_list) {
        return None;
    }
    let were = file.language.parameters(old_list, old.core);
    let are = file.language.parameters(new_list, old.core);
    let same_name = |a: &Parameter, b: &Parameter| {
        !a.name.is_empty() && a.name.trim_start_matches('_') == b.name.trim_start_matches('_')
    };
    // A parameter under a new name is known by its type.
    let is_renamed = |was: &Parameter, is: &Parameter| {
        was.of_type == is.of_type
            && was.positional == is.positional
            && !are.iter().any(|it| same_name(was, it))
            && !were.iter().any(|it| same_name(it, is))
    };
    let mut rest = were.iter().peekable();
    let (mut texts, mut added, mut position) = (Vec::new(), Vec::new(), 0);
    for is in &are {
        match rest.next_if(|was| same_name(was, is) || is_renamed(was, is)) {
            Some(was) => texts.push(was.text.clone()),
            None => {
                texts.push(is.unused.clone());
                added.extend(is.positional.then(|| (position, is.of_type.clone())));
            }
        }
        position += usize::from(is.positional);
    }
    if rest.next().is_some() || are.len() == were.len() {
        return None;
    }
    let name = if among(&old.name, "constructor __init__") { owner } else { &old.name };
    widened.push(Widened {
        path: file.path,
        owner,
        name,
        old_count: position - added.len(),
        added,
    });
    Some(Edit::replace(old_list, format!("({})", file.language.join_parameters(texts))))
}

/// The edits to the calls in a file's old version.
pub fn calls(file: &Sides, before: Node, after: Node, widened: &[Widened]) -> Vec<Edit> {
    if widened.is_empty() {
        return Vec::new();
    }
    // A call that the work left as it was is to a namesake, or needs no more arguments.
    let unchanged: FxHashSet<_> =
        calls_in(after).map(|call| (call.callee, call.arguments.len())).collect();
    let mut edits = Vec::new();
    for call in calls_in(before).filter(|it| !unchanged.contains(&(it.callee, it.arguments.len())))
    {
        let is_compiled = file.language.is_compiled();
        let fits = |it: &&Widened| {
            call.is_to(it) && (!is_compiled || call.arguments.len() == it.old_count)
        };
        let Some(function) = widened.iter().filter(fits).max_by_key(|it| it.path == file.path)
        else {
            continue;
        };
        let home = folder(function.path);
        let package = (home != folder(file.path)).then(|| home.rsplit('/').next().unwrap_or(home));
        let mut is_first = call.arguments.is_empty();
        for (earlier, (position, of_type)) in function.added.iter().enumerate() {
            let zero = file.language.argument(of_type, package);
            match call.arguments.get(position - earlier) {
                Some(next) => edits.push(Edit::insert(next.start, format!("{zero}, "))),
                None if is_compiled => {
                    let end = call.arguments.last().map_or(call.open, |it| it.end);
                    let comma = if std::mem::take(&mut is_first) { "" } else { ", " };
                    edits.push(Edit::insert(end, format!("{comma}{zero}")));
                }
                None => {}
            }
        }
    }
    edits
}

pub fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

struct Call<'a> {
    callee: &'a str,
    /// Just inside its bracket.
    open: usize,
    /// Those given by position.
    arguments: Vec<Range<usize>>,
}

impl Call<'_> {
    fn is_to(&self, function: &Widened) -> bool {
        let mut words = self
            .callee
            .trim_end_matches("<>")
            .rsplit(|it: char| !it.is_alphanumeric() && it != '_');
        let (name, qualifier) = (words.next(), words.find(|it| !it.is_empty()).unwrap_or_default());
        // `Other::new` is not `Cart::new`.
        let is_other = self.callee.contains("::")
            && !self.callee.contains('.')
            && qualifier.starts_with(char::is_uppercase)
            && qualifier != "Self"
            && qualifier != function.owner;
        name == Some(function.name) && !is_other
    }
}

fn calls_in(root: Node<'_>) -> impl Iterator<Item = Call<'_>> {
    let written = root.all(CALLS).filter_map(|call| {
        let list = call.field("arguments")?;
        let mut arguments = list.children();
        arguments.retain(|it| !it.is("keyword_argument dictionary_splat"));
        Some(Call {
            callee: call.slice(call.start()..list.start()),
            open: list.start() + 1,
            arguments: arguments.into_iter().map(Node::range).collect(),
        })
    });
    written.chain(root.all("token_tree").filter_map(call_in_macro))
}

/// Inside a Rust macro there are only tokens, and a call is a name before round brackets.
fn call_in_macro(list: Node<'_>) -> Option<Call<'_>> {
    let name = list.previous().filter(|it| it.is_name() && list.text().starts_with('('))?;
    let qualifier = name.previous().filter(|it| among(it.kind(), ":: .")).and_then(Node::previous);
    let parts = list.parts();
    let between_commas = parts.get(1..parts.len() - 1)?.split(|it| it.kind() == ",");
    let arguments =
        between_commas.filter_map(|it| Some(it.first()?.start()..it.last()?.end())).collect();
    Some(Call {
        callee: list.slice(qualifier.unwrap_or(name).start()..list.start()),
        open: list.start() + 1,
        arguments,
    })
}
