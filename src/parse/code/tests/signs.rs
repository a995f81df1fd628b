//! What one trimmed line of a test file looks like, without parsing it.

use super::strength::{Strength, is_asserting, is_assertion};
use crate::parse::code::syntax;
use crate::parse::code::tokens::{names, without_strings};
use crate::util::text::is_among;

/// Names in an assertion that are not the value which it checks.
const NOT_VALUES: &str = "true false self t if require ok equal strictEqual isTrue isEqualTo";

const RUNNERS: &str = "vitest @jest/globals bun:test node:test node:assert node:assert/strict chai";

/// The ways to reach code that a file does not import at its top.
const WAYS_OUT: [&str; 7] =
    ["require(", "import(", "importActual", "import.meta", "fetch(", "Bun.", "globalThis."];

#[derive(Clone, Copy, Default)]
pub struct Signs {
    /// Whether it may catch a failure, or go round one.
    pub catches: bool,
    pub mocks: bool,
    pub imports: bool,
    /// Whether it may turn a test off.
    pub skips: bool,
    /// Whether it has a `return` with no value.
    pub returns: bool,
    /// Whether it may skip an assertion in some other way, or turn the test's result round.
    pub diverts: bool,
    /// The commas in what may be a table of cases.
    pub commas: usize,
    /// Whether it calls anything besides an assertion.
    pub calls: bool,
    pub assertion: Option<Strength>,
    /// Whether its assertion looks at more than a literal.
    pub checks_a_value: bool,
    /// Whether its assertion seems made to pass, as with `|| true`.
    pub is_disarmed: bool,
}

impl Signs {
    /// A header is a line that declares a test, or one of its attributes.
    pub fn of(line: &str, extension: &str, is_header: bool) -> Self {
        let mut signs = Self::default();
        let (mut may_assert, mut is_table) = (false, line.starts_with(['{', '(', '[']));
        for name in names(line) {
            match name {
                "catch" | "except" | "suppress" | "catch_unwind" | "isVisible" | "is_visible" => {
                    signs.catches = true
                }
                "mock" | "patch" | "setattr" | "spyOn" | "stub" | "when" | "given"
                | "mockReturnValue" | "mockResolvedValue" | "return_value" => signs.mocks = true,
                "each" | "parametrize" | "CsvSource" | "ValueSource" => is_table = true,
                "from" | "import" | "require" => signs.imports = true,
                "return" => {
                    signs.returns = line.trim_end_matches([';', ' ', '}']).ends_with("return")
                        || line.contains("{ return;")
                }
                "should_panic" | "Logf" => signs.diverts = true,
                "Skipf" => (signs.diverts, signs.skips) = (true, true),
                // In Go, an `if` is how a test asserts.
                "if" => signs.diverts |= extension != "go" || line.contains("false"),
                _ => signs.skips = signs.skips || may_skip(name, line),
            }
            may_assert = may_assert || is_asserting(name) || name == "raises";
        }
        signs.commas = if is_table { line.matches(',').count() } else { 0 };
        let assertion = match is_header {
            // A test on one line has its assertion after its title.
            true => ["expect(", "assert"].iter().find_map(|it| Some(&line[line.find(it)?..])),
            false if extension == "go" && line.starts_with("if ") => Some(line),
            false => Some(line)
                .filter(|it| (may_assert || it.starts_with("require.")) && is_assertion(it)),
        };
        match assertion {
            Some(assertion) => signs.read_assertion(assertion),
            None => {
                let only_logs =
                    ["console.log(", "t.Log", "print("].iter().any(|it| line.starts_with(it));
                signs.calls = !is_header && !only_logs && line.contains(['(', '<']);
            }
        }
        signs
    }

    fn read_assertion(&mut self, assertion: &str) {
        let bare = without_strings(assertion);
        let code =
            [" //", "  #"].iter().fold(&*bare, |code, it| code.split(it).next().unwrap_or(code));
        let is_value = |name: &&str| {
            !name.starts_with(|it: char| it.is_ascii_digit())
                && !is_asserting(name)
                && !name.strip_prefix("to").is_some_and(|it| it.starts_with(char::is_uppercase))
                && !is_among(name, NOT_VALUES)
        };
        let values: Vec<_> = names(code).filter(is_value).collect();
        self.is_disarmed = ["or True", "|| true", "expect(true)", "assert True"]
            .iter()
            .any(|it| code.contains(it))
            || syntax::takes_server_error(code);
        let is_tautology = self.is_disarmed
            || syntax::is_tautology(code)
            || matches!(values[..], [one, other] if one == other);
        self.assertion = Some(if is_tautology { Strength::Any } else { Strength::of(assertion) });
        self.checks_a_value = (!values.is_empty() || code.ends_with('(')) && !is_tautology;
        self.calls = values.iter().any(|it| code.contains(&format!("{it}(")));
    }
}

/// The function that a line such as `patch("shop.total")` or `when(cart.total())` replaces.
pub fn mocked_name(line: &str) -> Option<&str> {
    let starts = ["patch(", "patch.object(", "setattr(", "spyOn(", "stub(", "when(", "given("];
    let Some((start, rest)) = starts.iter().find_map(|it| Some((*it, line.split_once(it)?.1)))
    else {
        let makers = [" = vi.fn(", " = jest.fn(", " = Mock(", " = MagicMock("];
        return names(makers.iter().find_map(|it| line.split_once(it))?.0).last();
    };
    match start {
        "when(" | "given(" => names(rest.split('(').next()?).last(),
        _ => names(rest.split(['"', '\'']).nth(1)?).last(),
    }
}

/// Whether a JavaScript test file imports its runner and nothing else, and has no other way to reach
/// the project's code.
pub fn imports_only_runner(text: &str) -> bool {
    let is_runner = |line: &str| {
        let mut sources = line.split(['\'', '"']).skip(1);
        sources.next().is_some_and(|it| is_among(it, RUNNERS))
    };
    let lines = text.lines().filter(|it| !it.starts_with("import type "));
    let is_import = |line: &&str| {
        ["import '", "import \""].iter().any(|it| line.starts_with(it))
            || ["} from '", "} from \""].iter().any(|it| line.contains(it))
            || (line.starts_with("import ") && line.contains(" from "))
    };
    let mut imports = lines.filter(is_import).peekable();
    imports.peek().is_some()
        && imports.all(is_runner)
        && !WAYS_OUT.iter().any(|it| text.contains(it))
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
    // A test of Node.js or tap declares its own with `t.test`.
    let line = line.trim_start_matches("await ");
    let line = line.strip_prefix("t.").filter(|it| it.starts_with("test")).unwrap_or(line);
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
            let others =
                "describe step use beforeEach afterEach beforeAll afterAll setTimeout slow";
            let is_other = |it: &str| is_among(it, others);
            is_declarer
                && line.strip_prefix(first).is_some_and(|rest| {
                    rest.starts_with('(')
                        || (rest.starts_with('.') && !names.next().is_some_and(is_other))
                })
        }
    }
}

/// Whether `name`, which is on the line, may turn a test off there.
fn may_skip(name: &str, line: &str) -> bool {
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
        | "xfail" | "expectedFailure" | "__test__" | "Skip" | "SkipNow" | "Disabled" | "Ignore"
        | "assumeTrue" | "assumeFalse" | "xit" | "xtest" | "xspecify" | "xdescribe"
        | "xcontext" | "xscenario" | "xexample" | "fit" | "fdescribe" | "fcontext" => true,
        _ => false,
    }
}
