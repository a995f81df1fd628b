//! `go test` and testify's suites. Subtests are not counted: a table-driven test would hide them.

use super::{Outline, TestMarker, skip};
use crate::parse::code::lex::Code;

pub fn find(code: &Code, outline: &mut Outline) {
    let constraints = code.comments.iter().filter_map(|it| it.text.strip_prefix("//go:build "));
    outline.mark(0..code.len(), constraints.map(|it| skip(it.trim() == "ignore")));
    for at in code.top_level(0..code.len()).filter(|at| code.at(*at) == "func") {
        let name = if code.at(at + 1) == "(" { code.after(at + 1) } else { at + 1 };
        let body = code.after(name + 1);
        if is_test(code.at(name)) && code.at(body) == "{" {
            outline.test(at, code.at(name));
            outline.mark(at..body, skip_in_body(code, body));
        }
    }
}

fn is_test(name: &str) -> bool {
    let rest = name.strip_prefix("Test").or_else(|| name.strip_prefix("Fuzz"));
    name != "TestMain" && rest.is_some_and(|rest| !rest.starts_with(char::is_lowercase))
}

fn skip_in_body(code: &Code, body: usize) -> Option<TestMarker> {
    let is_skip = |at: &usize| {
        matches!(code.at(*at), "Skip" | "Skipf" | "SkipNow")
            && code.before(*at) == "."
            && code.at(at + 1) == "("
    };
    let call = code.inside(body).find(is_skip)?;
    let mut first = body + 1;
    if code.has_tokens(first + 1, &[".", "Parallel", "(", ")"]) {
        first += 5;
    }
    let through_suite = code.has_tokens(first + 1, &[".", "T", "(", ")"]);
    Some(skip(call == first + if through_suite { 6 } else { 2 }))
}

#[cfg(test)]
mod tests {
    use super::super::states;

    #[test]
    fn only_a_skip_that_comes_first_is_certain() {
        let text = r#"
            func TestMain(m *testing.M) {}
            func Testify() {}
            func TestA(t *testing.T) { s := `func TestNo(t *testing.T) {}` }
            func TestB(t *testing.T) {
                t.Parallel()
                t.Skip("later")
            }
            func TestC(t *testing.T) { if testing.Short() { t.Skip() } }
            func (s *Suite) TestD() { s.T().Skip() }"#;
        assert_eq!(
            states("a_test.go", text),
            "TestA=Live TestB=Skipped TestC=Conditional TestD=Skipped"
        );
        assert_eq!(states("a_test.go", "//go:build ignore\nfunc TestA(t *T) {}"), "TestA=Skipped");
    }
}
