//! Lets new tests call old functions: these get the parameters, the visibility and the way to fail
//! that the work gave them. Their old callers pass zero values, and take success for granted.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::language::{Language, Parameter};
use super::moves::Sides;
use super::outline::{Item, Kind};
use super::tree::{Edit, Node, among};
use crate::util::text::{folder, last_name};

const CALLS: &str =
    "call call_expression new_expression method_invocation object_creation_expression";

/// A function whose calls must change.
pub struct Widened<'a> {
    path: &'a str,
    owner: &'a str,
    /// The name that it is called by, which for a constructor is its class's.
    name: &'a str,
    gain: Gain<'a>,
}

enum Gain<'a> {
    /// The position and type of each new parameter, and how many there were before.
    Parameters { added: Vec<(usize, String)>, old_count: usize },
    /// The old function, which could not fail.
    Failure(Node<'a>),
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
        let failure = file.language.as_success(old.core, new.core);
        let failure = failure.map(|edits| (edits, Gain::Failure(old.core)));
        let name = if among(&old.name, "constructor __init__") { owner } else { &old.name };
        for (more, gain) in parameters(file, old, new).into_iter().chain(failure) {
            edits.extend(more);
            widened.push(Widened { path: file.path, owner, name, gain });
        }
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

fn parameters<'a>(file: &Sides, old: &Item, new: &Item) -> Option<(Vec<Edit>, Gain<'a>)> {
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
    let edit = Edit::replace(old_list, format!("({})", file.language.join_parameters(texts)));
    Some((vec![edit], Gain::Parameters { old_count: position - added.len(), added }))
}

/// The edits to the calls in a file's old version.
pub fn calls<'a>(file: &Sides, before: Node, after: Node, widened: &[Widened<'a>]) -> Vec<Edit> {
    if widened.is_empty() {
        return Vec::new();
    }
    // A call that the work left as it was is to a namesake, or needs no more arguments.
    let unchanged: FxHashSet<_> =
        calls_in(after).map(|call| (call.callee, call.arguments.len())).collect();
    let mut edits = Vec::new();
    for call in calls_in(before) {
        let mut functions: Vec<_> = widened.iter().filter(|it| call.is_to(it)).collect();
        functions.sort_by_key(|it| it.path != file.path);
        let package = |function: &Widened<'a>| {
            let home = folder(function.path);
            (home != folder(file.path)).then(|| last_name(home))
        };
        let arguments = functions.iter().find_map(|function| match &function.gain {
            Gain::Parameters { added, old_count }
                if !unchanged.contains(&(call.callee, call.arguments.len()))
                    && (!file.language.is_compiled() || call.arguments.len() == *old_count) =>
            {
                Some(call.with_zeros(file.language, added, package(function)))
            }
            _ => None,
        });
        let result = functions.iter().find_map(|function| match function.gain {
            Gain::Failure(old) if call.has_shape_of(old, package(function)) => {
                let [start, end] = file.language.unwrapping(old, package(function));
                // Replacing its last character puts this before what is inserted after the call.
                let last = call.range.end - 1..call.range.end;
                let end = format!("{}{end}", before.slice(last.clone()));
                Some([Edit::insert(call.range.start, start), Edit(last, end)])
            }
            _ => None,
        });
        edits.extend(arguments.into_iter().flatten().chain(result.into_iter().flatten()));
    }
    edits
}

struct Call<'a> {
    /// With the `await` that follows it, if one does.
    range: Range<usize>,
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

    /// Whether it is written as a call of this function would be, and not of a namesake such as
    /// `url.Parse` or `text.parse`.
    fn has_shape_of(&self, function: Node, package: Option<&str>) -> bool {
        let is_method = function.field("receiver").is_some()
            || function.field("parameters").is_some_and(|it| it.child("self_parameter").is_some());
        match self.callee.rsplit_once('.') {
            Some((qualifier, _)) => is_method || package == Some(qualifier),
            None => !is_method || self.callee.contains("::"),
        }
    }

    fn with_zeros(
        &self,
        language: &dyn Language,
        added: &[(usize, String)],
        package: Option<&str>,
    ) -> Vec<Edit> {
        let (mut edits, mut is_first) = (Vec::new(), self.arguments.is_empty());
        for (earlier, (position, of_type)) in added.iter().enumerate() {
            let zero = language.argument(of_type, package);
            match self.arguments.get(position - earlier) {
                Some(next) => edits.push(Edit::insert(next.start, format!("{zero}, "))),
                None if language.is_compiled() => {
                    let end = self.arguments.last().map_or(self.open, |it| it.end);
                    let comma = if std::mem::take(&mut is_first) { "" } else { ", " };
                    edits.push(Edit::insert(end, format!("{comma}{zero}")));
                }
                None => {}
            }
        }
        edits
    }
}

fn calls_in(root: Node<'_>) -> impl Iterator<Item = Call<'_>> {
    let written = root.all(CALLS).filter_map(|call| {
        let list = call.field("arguments")?;
        let mut arguments = list.children();
        arguments.retain(|it| !it.is("keyword_argument dictionary_splat"));
        Some(Call {
            range: call.parent().filter(|it| it.is("await_expression")).unwrap_or(call).range(),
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
    let start = qualifier.unwrap_or(name).start();
    Some(Call {
        range: start..list.end(),
        callee: list.slice(start..list.start()),
        open: list.start() + 1,
        arguments,
    })
}
