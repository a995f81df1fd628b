//! JUnit and TestNG.

use super::{Outline, TestMarker, skip};
use crate::parse::code::lex::Code;

pub fn find(code: &Code, outline: &mut Outline) {
    // The names of the annotations on the declaration being read.
    let mut annotations = Vec::new();
    let mut at = 0;
    while at < code.len() {
        match code.at(at) {
            "@" => {
                at = code.last_of_name(at + 1);
                annotations.push(at);
                if code.at(at + 1) == "(" {
                    at = code.after(at + 1) - 1;
                }
            }
            "(" if annotations.iter().any(|name| makes_test(code.at(*name))) => {
                outline.test(at, code.before(at));
                let markers = annotations.drain(..).filter_map(|name| marker(code, name));
                outline.mark(at..at + 1, markers.chain(assumption(code, at)));
            }
            "{" | "(" | ";" => {
                let markers = annotations.drain(..).filter_map(|name| marker(code, name));
                outline.mark(at..code.after(at), markers);
            }
            _ => {}
        }
        at += 1;
    }
}

fn makes_test(annotation: &str) -> bool {
    matches!(
        annotation,
        "Test" | "ParameterizedTest" | "RepeatedTest" | "TestFactory" | "TestTemplate"
    )
}

fn marker(code: &Code, name: usize) -> Option<TestMarker> {
    match code.at(name) {
        "Disabled" | "Ignore" => Some(TestMarker::Skip),
        "Test" if code.at(name + 1) == "(" => {
            let off =
                code.inside(name + 1).any(|at| code.has_tokens(at, &["enabled", "=", "false"]));
            off.then_some(TestMarker::Skip)
        }
        other => (other.starts_with("Disabled") || other.starts_with("Enabled"))
            .then_some(TestMarker::Conditional),
    }
}

/// The marker for a method that starts with an assumption. Its parameters begin at `open`.
fn assumption(code: &Code, open: usize) -> Option<TestMarker> {
    let body = code.top_level(open..code.len()).find(|at| matches!(code.at(*at), "{" | ";"))?;
    let call = code.last_of_name(body + 1);
    let fails_with = |value| code.at(call + 2) == value && matches!(code.at(call + 3), "," | ")");
    match code.at(call) {
        "assumeTrue" => Some(skip(fails_with("false"))),
        "assumeFalse" => Some(skip(fails_with("true"))),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn annotations_reach_methods_and_classes() {
        let text = r#"
            @SpringBootTest(classes = {App.class})
            class CartTest {
                @Mock Store store;
                @Test @DisplayName("@Disabled") void a() {}
                @Disabled("later") @ParameterizedTest @ValueSource(ints = {1}) void b(int n) {}
                @org.junit.Test @EnabledOnOs(LINUX) public void c() {}
                @Nested @Disabled class Old { @Test void d() {} }
                @Test(enabled = false) void e() {}
                @Test void f() throws Exception { Assumptions.assumeTrue(false); }
                /* @Test */ void helper() {}
            }"#;
        assert_eq!(
            super::super::states("CartTest.java", text),
            "a=Live b=Skipped c=Conditional d=Skipped e=Skipped f=Skipped"
        );
    }
}
