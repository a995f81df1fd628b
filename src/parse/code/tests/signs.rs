//! What one trimmed line of a test file looks like, without parsing it.

use crate::parse::code::tokens::{names, without_strings};
use crate::util::text::is_among;

/// The function that a line such as `patch("shop.total")` or `when(cart.total())` replaces.
pub fn mocked_name(line: &str) -> Option<&str> {
    let starts = ["patch(", "patch.object(", "setattr(", "spyOn(", "stub(", "when(", "given("];
    let (start, rest) = starts.iter().find_map(|it| Some((*it, line.split_once(it)?.1)))?;
    match start {
        "when(" | "given(" => names(rest.split('(').next()?).last(),
        _ => names(rest.split(['"', '\'']).nth(1)?).last(),
    }
}

/// Whether the line is a comment, or inside one. `closer` is what ends the open block.
pub fn is_commented_out(line: &str, extension: &str, closer: &mut Option<&'static str>) -> bool {
    if let Some(end) = *closer {
        closer.take_if(|_| line.contains(end));
        return true;
    }
    *closer = match (extension, line.as_bytes()) {
        ("py" | "java", _) => ["\"\"\"", "'''"]
            .into_iter()
            .find(|it| line.contains(it) && line.matches(it).count() % 2 == 1),
        ("rb", [b'=', b'b', ..]) => Some("=end"),
        _ => None,
    };
    if line.starts_with("/*") && !line.contains("*/") {
        *closer = Some("*/");
    }
    match line.as_bytes() {
        [b'/', b'/', ..] => !line.starts_with("//go:"),
        [b'#', b' ', ..] => true,
        [b'/' | b'=' | b'"' | b'\'', ..] => closer.is_some(),
        _ => false,
    }
}

pub fn declares_test(extension: &str, line: &str) -> bool {
    let mut names = names(line);
    let first = names.next().unwrap_or_default();
    match extension {
        "py" => line.trim_start_matches("async ").starts_with("def test"),
        "go" => {
            first == "func"
                && names
                    .take(3)
                    .any(|it| ["Test", "Fuzz", "Example"].iter().any(|start| it.starts_with(start)))
        }
        "rs" => {
            let attribute = line.strip_prefix("#[").and_then(|it| it.split(['(', ']']).next());
            attribute.is_some_and(|it| it.ends_with("test") || it == "test_case")
        }
        "java" => {
            line.starts_with('@')
                && [first]
                    .into_iter()
                    .chain(names)
                    .any(|it| it.ends_with("Test") || it == "TestFactory")
        }
        "rb" => {
            line.starts_with("def test_")
                || matches!(
                    first,
                    "it" | "its" | "xit" | "fit" | "specify" | "example" | "scenario" | "test"
                )
        }
        _ => {
            let is_declarer =
                matches!(first, "it" | "test" | "specify" | "xit" | "xtest" | "fit" | "Deno")
                    || first.ends_with("Test");
            let is_other = |it: &str| {
                matches!(
                    it,
                    "describe"
                        | "step"
                        | "use"
                        | "beforeEach"
                        | "afterEach"
                        | "beforeAll"
                        | "afterAll"
                        | "setTimeout"
                        | "slow"
                )
            };
            is_declarer
                && line.strip_prefix(first).is_some_and(|rest| {
                    rest.starts_with('(')
                        || (rest.starts_with('.') && !names.next().is_some_and(is_other))
                })
        }
    }
}

/// Whether `name`, which is on the line, may turn a test off there.
pub fn may_skip(name: &str, line: &str) -> bool {
    match name {
        "skip" | "pending" | "todo" | "only" | "fixme" | "fail" | "fails" | "failing"
        | "ignore" | "focus" => {
            // These are ordinary words too, as in a title or in `Effect.fail`.
            let code = without_strings(line);
            let declarers = "it test describe context suite specify scenario example RSpec Deno this t \
                ctx testInfo pytest pytestmark";
            let is_declaration = code.starts_with(['@', '#', '('])
                || names(&code).next().is_some_and(|it| it == name || is_among(it, declarers));
            (is_declaration && names(&code).any(|it| it == name))
                || [".skip(", ".skip)", ".skip;", "skip: true"].iter().any(|it| code.contains(it))
        }
        "cfg" => !line.contains("cfg(test)") && line.starts_with('#'),
        "build" => line.starts_with("//go:"),
        "enabled" => line.starts_with('@'),
        "skipIf" | "skipif" | "runIf" | "todoIf" | "skipUnless" | "skipTest" | "SkipTest"
        | "xfail" | "expectedFailure" | "__test__" | "Skip" | "Skipf" | "SkipNow" | "Disabled"
        | "Ignore" | "assumeTrue" | "assumeFalse" | "xit" | "xtest" | "xspecify" | "xdescribe"
        | "xcontext" | "xscenario" | "xexample" | "fit" | "fdescribe" | "fcontext" => true,
        _ => false,
    }
}
