//! How JavaScript's runners turn tests off.

use super::cases::{alias, chain, declared};
use super::{FUNCTIONS, Script};
use crate::parse::code::syntax::assertion::{Marker, Skips};
use crate::parse::code::syntax::tree::{Node, among};

impl Skips for Script {
    fn markers(&self, node: Node) -> Vec<Marker> {
        if node.is("program") {
            return node.children().into_iter().filter_map(|it| skip_call(it.first()?)).collect();
        }
        let Some((_, is_suite)) = declared(node) else { return Vec::new() };
        let (words, calls) = chain(node);
        let condition = calls.first().and_then(|it| it.arguments().first().map(|it| it.text()));
        let mut markers: Vec<_> = words.iter().filter_map(|it| modifier(it, condition)).collect();
        let is_chosen = node.field("function").is_some_and(|it| it.is("parenthesized_expression"))
            || (!among(words[0], "it test describe")
                && alias(node, words[0]).is_some_and(|it| it.is("ternary_expression")));
        if is_chosen {
            markers = vec![Marker::Conditional];
        }
        for argument in node.arguments() {
            if argument.is("object") {
                markers.extend(argument.children().into_iter().filter_map(option));
            } else if let Some(body) = argument.field("body").filter(|_| argument.is(FUNCTIONS)) {
                markers.extend(skip_in_body(body, is_suite));
            }
        }
        markers
    }
}

/// What a word in `it.skipIf(condition)` or `xdescribe` means.
fn modifier(word: &str, condition: Option<&str>) -> Option<Marker> {
    Some(match word {
        "skip" | "todo" | "fixme" | "ignore" | "fail" | "fails" | "failing" => Marker::Skip,
        "xit" | "xtest" | "xspecify" | "xdescribe" | "xcontext" => Marker::Skip,
        "only" | "fit" | "fdescribe" => Marker::Focus,
        "skipIf" | "todoIf" => Marker::skip(condition == Some("true")),
        "runIf" | "if" => Marker::skip(condition == Some("false")),
        _ => return None,
    })
}

/// The marker that an option such as `skip: true` sets.
fn option(pair: Node) -> Option<Marker> {
    let value = pair.field("value").filter(|it| !it.is("false"))?;
    match pair.get("key") {
        "skip" | "todo" | "ignore" => Some(Marker::skip(value.is("true string template_string"))),
        "only" if value.is("true") => Some(Marker::Focus),
        _ => None,
    }
}

fn skip_in_body(body: Node, is_suite: bool) -> Option<Marker> {
    let first = body.first()?;
    if !is_suite && first.is("return_statement") && first.first().is_none() {
        return Some(Marker::Skip);
    }
    // In a suite, a later skip may be in a helper, and says nothing about the tests beside it.
    let later = || body.descendants().find_map(skip_call).map(|_| Marker::Conditional);
    first.first().and_then(skip_call).or_else(|| (!is_suite).then(later).flatten())
}

/// The marker for a call such as `this.skip()` or `test.skip(isMobile, 'why')`.
fn skip_call(call: Node) -> Option<Marker> {
    let function = call.field("function")?;
    let is_skip = among(function.get("object"), "test this t ctx context testInfo")
        && among(function.get("property"), "skip fixme")
        && declared(call).is_none();
    let is_certain = || call.arguments().first().is_none_or(|it| it.is("true string"));
    is_skip.then(|| Marker::skip(is_certain()))
}
