//! pytest and unittest.

use super::{Outline, TestMarker, skip};
use crate::parse::code::lex::{Code, Kind, Statement};

pub fn find(code: &Code, outline: &mut Outline) {
    let statements = code.statements();
    let mut decorators: Vec<usize> = Vec::new();
    let mut classes: Vec<&Statement> = Vec::new();
    let mut next = 0;
    while let Some(statement) = statements.get(next) {
        next += 1;
        let start = statement.tokens.start;
        while classes.pop_if(|class| class.block_end <= start).is_some() {}
        let keyword = start + usize::from(code.at(start) == "async");
        let block = start..statement.block_end;
        let scope = classes.last().map_or(0..code.len(), |it| it.tokens.start..it.block_end);
        match code.at(keyword) {
            "@" => {
                decorators.push(code.last_of_name(start + 1));
                continue;
            }
            "class" => classes.push(statement),
            "def" => {
                let rest = &statements[next..];
                let body = &rest[..rest.partition_point(|it| it.tokens.start < block.end)];
                next += body.len();
                let name = code.at(keyword + 1);
                let is_fixture = decorators.iter().any(|at| code.at(*at) == "fixture");
                if name.starts_with("test") && !is_fixture {
                    outline.test(start, name);
                    outline.mark(block.clone(), skip_in_body(code, body));
                } else if matches!(name, "setUp" | "setUpClass" | "setup_method" | "setup_class") {
                    outline.mark(scope, skip_in_body(code, body));
                }
            }
            "pytestmark" => {
                let markers = statement.tokens.clone().filter_map(|at| marker(code, at));
                let guarded = classes.is_empty() && statement.indent > 0;
                outline.mark(scope, markers.map(|it| skip(it == TestMarker::Skip && !guarded)));
            }
            "__test__" if code.has_tokens(start + 1, &["=", "False"]) => {
                outline.mark(scope, [TestMarker::Skip])
            }
            _ if is_skip_call(code, start) => outline.mark(scope, [skip(statement.indent == 0)]),
            _ if statement.tokens.clone().any(|at| code.at(at) == "importorskip") => {
                outline.mark(scope, [TestMarker::Conditional]);
            }
            _ => {}
        }
        outline.mark(block, decorators.drain(..).filter_map(|at| marker(code, at)));
    }
}

/// What the word at `at` means as the name of a decorator or a pytest mark.
fn marker(code: &Code, at: usize) -> Option<TestMarker> {
    let condition_is =
        |value| code.has_tokens(at + 1, &["(", value]) && matches!(code.at(at + 3), "," | ")");
    match code.at(at) {
        "skip" | "expectedFailure" => Some(TestMarker::Skip),
        "skipif" | "skipIf" => Some(skip(condition_is("True"))),
        "skipUnless" => Some(skip(condition_is("False"))),
        "xfail" => {
            let by_keyword = code.at(at + 3) == "=" && code.at(at + 2) != "condition";
            Some(skip(code.at(at + 1) != "(" || code.at(at + 2) == ")" || by_keyword))
        }
        _ => None,
    }
}

fn is_skip_call(code: &Code, start: usize) -> bool {
    let name = code.last_of_name(start + usize::from(code.at(start) == "raise"));
    match code.at(name) {
        "skip" | "xfail" => name == start || code.at(start) == "pytest",
        other => matches!(other, "skipTest" | "SkipTest"),
    }
}

fn skip_in_body(code: &Code, body: &[Statement]) -> Option<TestMarker> {
    let starts = body.iter().map(|statement| statement.tokens.start);
    let mut past_docstring = starts.skip_while(|start| code.is(*start, Kind::Literal));
    let position = past_docstring.position(|start| is_skip_call(code, start))?;
    Some(skip(position == 0))
}

#[cfg(test)]
mod tests {
    use super::super::states;

    #[test]
    fn markers_reach_functions_and_classes() {
        let text = r#"
@pytest.mark.parametrize("n", [
    pytest.param(1, marks=pytest.mark.skip),
])
async def test_a(n):
    def test_inner(): pass
    text = """
def test_no(): pass
"""
@pytest.fixture
def test_client(): pass
@unittest.skip("later")
class TestCart:
    def test_b(self): pass
@pytest.mark.skipif(WINDOWS, reason="paths")
def test_c(): pass
def test_d():
    """Adds."""
    pytest.skip("later")
def test_e():
    if offline:
        pytest.skip("network")
@pytest.mark.xfail(reason="broken")
def test_f(): pass
"#;
        assert_eq!(
            states("test_cart.py", text),
            "test_a=Live test_b=Skipped test_c=Conditional test_d=Skipped test_e=Conditional test_f=Skipped"
        );
    }

    #[test]
    fn a_module_can_be_skipped_whole() {
        for (head, state) in [
            ("pytestmark = [pytest.mark.slow, pytest.mark.skip]", "Skipped"),
            ("pytest.skip('later', allow_module_level=True)", "Skipped"),
            ("if old:\n    pytest.skip('old', allow_module_level=True)", "Conditional"),
            ("np = pytest.importorskip('numpy')", "Conditional"),
            ("pytestmark = pytest.mark.asyncio", "Live"),
        ] {
            let text = format!("{head}\ndef test_a(): pass");
            assert_eq!(states("test_a.py", &text), format!("test_a={state}"), "{head}");
        }
    }
}
