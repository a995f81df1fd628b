//! Jest, Vitest, Mocha, Jasmine, Playwright, AVA, and the runners in Node, Bun and Deno.

use std::ops::Range;

use super::{Outline, TestMarker, skip};
use crate::parse::code::lex::{Code, Kind};

/// A function that declares a test or a suite, such as `it.skip` or `describe`.
#[derive(Clone, Default)]
struct TestFunction {
    suite: bool,
    markers: Vec<TestMarker>,
}

/// The test or suite whose arguments are being read.
struct Scope {
    tokens: Range<usize>,
    suite: bool,
    /// The `{` of its function.
    body: Option<usize>,
}

pub fn find(code: &Code, outline: &mut Outline) {
    let mut aliases: Vec<(&str, TestFunction)> = Vec::new();
    let mut scopes: Vec<Scope> = Vec::new();
    for at in (0..code.len()).filter(|at| code.is(*at, Kind::Word)) {
        while scopes.pop_if(|scope| scope.tokens.end <= at).is_some() {}
        let word = code.at(at);
        if word == "const" && code.at(at + 2) == "=" {
            aliases.extend(alias(code, at + 3).map(|it| (code.at(at + 1), it)));
        }
        let member = code.before(at) == "." && !matches!(code.before(at - 1), "Deno" | "t");
        if member || code.before(at) == "function" {
            continue;
        }
        let aliased = || Some(aliases.iter().find(|(name, _)| *name == word)?.1.clone());
        let call = test_function(word).or_else(aliased).and_then(|it| call(code, at, it));
        match call.filter(|(function, open)| declares(code, function, *open)) {
            Some((function, open)) => scopes.push(declare(code, at, function, open, outline)),
            None => mark_skip_call(code, at, scopes.last(), outline),
        }
    }
}

fn test_function(word: &str) -> Option<TestFunction> {
    let (suite, marker) = match word {
        "it" | "test" | "specify" => (false, None),
        "xit" | "xtest" | "xspecify" => (false, Some(TestMarker::Skip)),
        "fit" => (false, Some(TestMarker::Focus)),
        "describe" | "context" | "suite" => (true, None),
        "xdescribe" | "xcontext" => (true, Some(TestMarker::Skip)),
        "fdescribe" => (true, Some(TestMarker::Focus)),
        _ => return None,
    };
    Some(TestFunction { suite, markers: Vec::from_iter(marker) })
}

/// Reads a test function defined by an expression: `online ? it : it.skip` or `test.extend(…)`.
fn alias(code: &Code, start: usize) -> Option<TestFunction> {
    if test_function(code.at(start)).is_some() && code.has_tokens(start + 1, &[".", "extend"]) {
        return Some(TestFunction::default());
    }
    let mut statement = code.top_level(start..code.len()).take(16);
    let choice = statement.find(|at| matches!(code.at(*at), "?" | ";" | "const"))?;
    let chosen = test_function(code.at(choice + 1)).filter(|_| code.at(choice) == "?")?;
    Some(TestFunction { markers: vec![TestMarker::Conditional], ..chosen })
}

/// Follows the modifiers after the name at `start` to the `(` of the call.
fn call(code: &Code, start: usize, mut function: TestFunction) -> Option<(TestFunction, usize)> {
    let mut at = start + 1;
    while code.at(at) == "." {
        let modifier = code.at(at + 1);
        at += 2;
        match modifier {
            "describe" => function.suite = true,
            "skip" | "todo" | "fixme" | "ignore" | "fail" | "fails" | "failing" => {
                function.markers.push(TestMarker::Skip);
            }
            "only" => function.markers.push(TestMarker::Focus),
            "concurrent" | "sequential" | "serial" | "parallel" | "shuffle" | "effect" | "live"
            | "scoped" => {}
            "skipIf" | "todoIf" | "runIf" | "if" => {
                let never = if matches!(modifier, "runIf" | "if") { "false" } else { "true" };
                function.markers.push(skip(code.has_tokens(at, &["(", never, ")"])));
                at = code.after(at);
            }
            "each" | "for" | "prop" => {
                // The table follows any type arguments.
                let is_table = |at: &usize| code.at(*at).starts_with(['(', '`']);
                at = code.after(code.top_level(at..code.len()).take(32).find(is_table)?);
            }
            _ => return None,
        }
    }
    // `(online ? it : it.skip)(…)`
    if code.before(start) == ":" && code.at(at) == ")" {
        function.markers = vec![TestMarker::Conditional];
        at += 1;
    }
    (code.at(at) == "(").then_some((function, at))
}

/// Whether the call declares a test or suite. `test.skip(isMobile, 'why')` does not, and nor does
/// an unrelated function with the same name.
fn declares(code: &Code, function: &TestFunction, open: usize) -> bool {
    let comma = code.top_level(code.inside(open)).find(|at| code.at(*at) == ",");
    match comma {
        _ if code.at(open + 1).starts_with(['"', '\'', '`']) => {
            comma.is_some() || !function.markers.is_empty()
        }
        Some(comma) => !code.is(comma + 1, Kind::Literal) && body(code, open).is_some(),
        None => function.suite && body(code, open).is_some(),
    }
}

/// The `{` of the function among the arguments at `open`.
fn body(code: &Code, open: usize) -> Option<usize> {
    let opens_body = |at: &usize| code.at(*at) == "{" && matches!(code.before(*at), ">" | ")");
    code.top_level(code.inside(open)).filter(opens_body).last()
}

fn declare(
    code: &Code,
    at: usize,
    function: TestFunction,
    open: usize,
    outline: &mut Outline,
) -> Scope {
    let tokens = at..code.after(open);
    let body = body(code, open);
    if !function.suite {
        let title = code.top_level(code.inside(open)).take_while(|at| code.at(*at) != ",");
        outline.test(at, title.map(|at| code.unquoted(at)).collect::<String>());
        let returns_early = body.is_some_and(|body| code.has_tokens(body + 1, &["return", ";"]));
        outline.mark(tokens.clone(), returns_early.then_some(TestMarker::Skip));
    }
    outline.mark(tokens.clone(), function.markers);
    let is_options = |at: &usize| code.at(*at) == "{" && code.before(*at) == ",";
    for options in code.top_level(code.inside(open)).filter(is_options) {
        let markers = code.top_level(code.inside(options)).filter_map(|key| option(code, key));
        outline.mark(tokens.clone(), markers);
    }
    Scope { tokens, suite: function.suite, body }
}

/// The marker that an option such as `skip: true` sets.
fn option(code: &Code, key: usize) -> Option<TestMarker> {
    let constant = matches!(code.at(key + 3), "," | "}");
    let certain = constant && (code.at(key + 2) == "true" || code.is(key + 2, Kind::Literal));
    match (code.at(key), code.at(key + 1), code.at(key + 2)) {
        (_, _, "false") => None,
        ("skip" | "todo" | "ignore", ":", _) => Some(skip(certain)),
        ("only", ":", "true") => Some(TestMarker::Focus),
        _ => None,
    }
}

/// Marks the scope around a call such as `this.skip()` or `test.skip(isMobile, 'why')`.
fn mark_skip_call(code: &Code, at: usize, scope: Option<&Scope>, outline: &mut Outline) {
    let is_call = matches!(code.at(at), "test" | "this" | "t" | "ctx" | "context" | "testInfo")
        && code.at(at + 1) == "."
        && matches!(code.at(at + 2), "skip" | "fixme")
        && code.at(at + 3) == "(";
    if !is_call {
        return;
    }
    let always = matches!(code.at(at + 4), ")" | "true") || code.is(at + 4, Kind::Literal);
    let comes_first = match scope {
        Some(scope) => scope.body == at.checked_sub(1),
        None => code.tokens[at].indent == Some(0),
    };
    let tokens = scope.map_or(0..code.len(), |scope| scope.tokens.clone());
    // A helper's skip says nothing about the tests beside it.
    if comes_first || scope.is_some_and(|scope| !scope.suite) {
        outline.mark(tokens, [skip(always && comes_first)]);
    }
}

#[cfg(test)]
mod tests {
    fn states(text: &str) -> String {
        super::super::states("cart.test.ts", text)
    }

    #[test]
    fn every_form_of_declaration_is_a_test() {
        let text = "it('a', f); test.concurrent(\"b\", f); it.each<[number]>([[1]])('c', f)
            test.each`x | y`(`d`, f); it(row.name, () => {}); Deno.test('e', f)
            const dbTest = test.extend({}); dbTest('f', f)
            // it('no', f)
            x = \"it('no', f)\"; /re/.test('no', 1); test.step('no', f); test.beforeEach(() => {})";
        assert_eq!(states(text), "a=Live b=Live c=Live d=Live row.name=Live e=Live f=Live");
    }

    #[test]
    fn skips_come_from_the_test_its_suite_or_its_first_line() {
        let text = "it.skip('a', f); xit('b', f); it.todo('c'); test('d', { skip: 'later' }, f)
            test.describe.skip('s', () => { describe('t', () => { it('e', f) }) })
            test('f', async ({ page }) => { test.skip(true, 'later'); go() })
            it('g', function () { this.skip() }); it('h', () => { return; go() }); it('i', f)";
        let expected = "abcdefgh".chars().map(|name| format!("{name}=Skipped "));
        assert_eq!(states(text), expected.collect::<String>() + "i=Live");
    }

    #[test]
    fn a_condition_is_no_skip() {
        let text = "it.skipIf(ci)('a', f); (up ? it : it.skip)('b', f); it('c', { skip: !up }, f)
            const online = up ? describe : describe.skip; online('s', () => { it('d', f) })
            test('e', () => { test.skip(isMobile, 'why') }); test('f', () => { if (x) { test.skip() } })";
        let expected = "abcdef".chars().map(|name| format!("{name}=Conditional"));
        assert_eq!(states(text), expected.collect::<Vec<_>>().join(" "));
    }

    #[test]
    fn focus_silences_the_rest() {
        let text = "it('a', f); describe.only('s', () => { it('b', f) }); fit('c', f); xit('d', f)";
        assert_eq!(states(text), "a=Silenced b=Live c=Live d=Skipped");
    }
}
