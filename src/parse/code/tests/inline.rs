//! Tells a Rust file's inline tests from its source by their indentation. Whole histories are read
//! this way, which parsing would make slow.

use crate::util::lines;
use crate::util::text::is_exactly_among;

/// The two parts of a file. Each has empty lines where the other is, so lines keep their numbers.
#[derive(Default)]
pub struct RustFile {
    pub source: String,
    pub tests: String,
}

impl RustFile {
    pub fn split(text: &str) -> Self {
        if !text.contains("test") {
            return Self { source: text.to_owned(), tests: String::new() };
        }
        let mut file = Self::default();
        // The indentation of the test item that is being read, and where its attributes began.
        let (mut item, mut attributes) = (None, Vec::new());
        for (_, line) in lines::split(text) {
            let code = line.trim_ascii();
            let indent = line.len() - line.trim_ascii_start().len();
            if code.starts_with("#[") && marks_test(code) {
                item.get_or_insert(indent);
            }
            // An attribute such as `#[ignore]` may come before the one that says whose it is.
            attributes.push(line);
            if code.starts_with("#[") && code.ends_with(']') {
                continue;
            }
            // A statement for tests alone is still part of its function.
            item.take_if(|start| *start == indent && code.starts_with("return"));
            let (own, other) = match item {
                Some(_) => (&mut file.tests, &mut file.source),
                None => (&mut file.source, &mut file.tests),
            };
            for line in attributes.drain(..) {
                own.extend([line, "\n"]);
                other.push('\n');
            }
            item.take_if(|start| *start == indent && ends_item(code));
        }
        file
    }
}

/// Whether a Rust file has a fence such as a doc comment's example is in.
pub fn may_have_doc_test(text: &str) -> bool {
    text.contains("```") || text.contains("~~~")
}

fn marks_test(attribute: &str) -> bool {
    ["test]", "test)]", "test(", "(test,", "[test_case"].iter().any(|it| attribute.contains(it))
        && !["not(test)", "any(", "cfg_attr("].iter().any(|it| attribute.contains(it))
}

/// Whether a line that is indented as far as its item's start is the last one. The text of a string
/// may stand there too, and is seldom the brace alone.
fn ends_item(code: &str) -> bool {
    let keyword = code.split([' ', '(', '<']).next().unwrap_or_default();
    let is_whole = code.starts_with("#[")
        || is_exactly_among(keyword, "mod pub use fn async const static type struct impl let");
    let is_field = code.ends_with(',') && (is_whole || keyword.ends_with(':'));
    matches!(code, "}" | "};" | "];") || is_field || (is_whole && code.ends_with([';', '}']))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::parse::code::syntax;

    #[test]
    fn indentation_and_the_syntax_tree_agree_on_real_code() {
        for text in [
            include_str!("inline.rs"),
            include_str!("../../../git/index.rs"),
            include_str!("../../plan/mod.rs"),
        ] {
            let source = RustFile::split(text).source;
            let difference = |other| syntax::rust_difference(&source, other).unwrap();
            assert_eq!(difference(text), syntax::Difference { tests: true, code: false });
            assert!(!difference("").tests);
        }
    }

    #[test]
    fn source_goes_on_after_a_test() {
        for tests in [
            "#[cfg(test)]\nmod tests;\n",
            "#[cfg(test)] mod tests;\n",
            "#[cfg(test)]\nmod tests {\n    #[test]\n    fn a() {\n    }\n}\n",
            "#[cfg(test)]\nconst N: u8 = 1;\n",
            "#[cfg(test)]\nstatic ALL: &[u8] = &[\n    1,\n];\n",
            "#[cfg(test)]\ncalls: u8,\n",
            "#[ignore]\n#[tokio::test]\nasync fn a() {}\n",
        ] {
            let file =
                RustFile::split(&format!("fn one() {{}}\n{tests}#[inline]\nfn two() {{}}\n"));
            let gap = "\n".repeat(tests.lines().count());
            assert_eq!(file.source, format!("fn one() {{}}\n{gap}#[inline]\nfn two() {{}}\n"));
            assert_eq!(file.tests, format!("\n{tests}\n\n"));
        }
        assert_eq!(RustFile::split("#[cfg(not(test))]\nfn one() {}\n").tests.trim(), "");
    }
}
