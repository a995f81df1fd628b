//! `#[test]` and similar attributes, such as `#[tokio::test]` and `#[rstest]`.

use super::{Outline, TestMarker, skip};
use crate::parse::code::lex::Code;

pub fn find(code: &Code, outline: &mut Outline) {
    let mut at = 0;
    while at < code.len() {
        if code.has_tokens(at, &["#", "!", "["]) && code.tokens[at].indent == Some(0) {
            outline.mark(0..code.len(), marker(code, at + 3));
        }
        let mut attributes = Vec::new();
        while code.has_tokens(at, &["#", "["]) {
            attributes.push(at + 2);
            at = code.after(at + 1);
        }
        if !attributes.is_empty() {
            item(code, at, &attributes, outline);
        }
        at += 1;
    }
}

/// Reads the function or module at `start`, given where each of its attributes begins.
fn item(code: &Code, start: usize, attributes: &[usize], outline: &mut Outline) {
    let is_qualifier = |at: &usize| matches!(code.at(*at), "pub" | "(" | "async" | "unsafe");
    let Some(keyword) = code.top_level(start..code.len()).find(|at| !is_qualifier(at)) else {
        return;
    };
    let end = match code.at(keyword) {
        "fn" if attributes.iter().any(|at| makes_test(code, *at)) => {
            outline.test(keyword, code.at(keyword + 1));
            keyword + 1
        }
        "mod" => code.after(keyword + 2),
        _ => return,
    };
    outline.mark(keyword..end, attributes.iter().filter_map(|at| marker(code, *at)));
}

fn makes_test(code: &Code, mut name: usize) -> bool {
    while code.has_tokens(name + 1, &[":", ":"]) {
        name += 3;
    }
    let name = code.at(name);
    matches!(name, "test" | "rstest" | "proptest" | "test_case") || name.ends_with("_test")
}

fn marker(code: &Code, name: usize) -> Option<TestMarker> {
    let says = |texts: &[&str]| code.has_tokens(name + 2, texts);
    match code.at(name) {
        "ignore" => Some(TestMarker::Skip),
        "cfg" if says(&["test", ")"]) => None,
        "cfg" => Some(skip(says(&["any", "(", ")"]) || says(&["false"]) || says(&["FALSE"]))),
        "cfg_attr" => {
            let ignores = code.inside(name + 1).any(|at| code.at(at) == "ignore");
            ignores.then_some(TestMarker::Conditional)
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn attributes_reach_functions_and_modules() {
        let text = r##"
            #[cfg(test)]
            mod tests {
                #[test] fn a() { let _ = r#"#[test] fn no() {}"#; }
                #[tokio::test(flavor = "multi_thread")] pub(crate) async fn b() {}
                #[ignore = "slow"] #[rstest] #[case(1)] fn c() {}
                #[test] #[cfg_attr(windows, ignore)] fn d() {}
                // #[test]
                #[inline] fn helper() {}
            }
            #[cfg(any())] mod old { #[test] fn e() {} }
            #[test] fn f() {}"##;
        assert_eq!(
            super::super::states("src/lib.rs", text),
            "a=Live b=Live c=Skipped d=Conditional e=Skipped f=Live"
        );
    }
}
