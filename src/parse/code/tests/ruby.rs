//! RSpec and Minitest. Blocks are found by indentation, since `end` closes too many things.

use crate::parse::code::ruby_lexer::{Code, Kind, Statement};
use crate::parse::code::syntax::{MarkedTest, Marker};

const EXAMPLES: [&str; 6] = ["it", "its", "specify", "example", "scenario", "test"];
const GROUPS: [&str; 3] = ["describe", "context", "feature"];

pub fn find(text: &str) -> Vec<MarkedTest> {
    let code = &Code::new(text);
    let statements = code.statements();
    let mut tests = Vec::new();
    // The groups around the current statement: where each ends, and its markers.
    let mut groups: Vec<(usize, Vec<Marker>)> = Vec::new();
    for (index, statement) in statements.iter().enumerate() {
        let start = statement.tokens.start;
        let at = if code.has_tokens(start, &["RSpec", "."]) { start + 2 } else { start };
        let (word, prefix) = without_prefix(code.at(at));
        let title = at + 1 + usize::from(code.at(at + 1) == "(");
        let titled = code.is(title, Kind::Literal);
        let has_block =
            code.top_level(statement.tokens.clone()).any(|at| matches!(code.at(at), "do" | "{"));
        let mut markers = Vec::from_iter(prefix);
        let title = match word {
            "def" if code.at(at + 1).starts_with("test_") => Some(code.at(at + 1).to_owned()),
            "skip" | "pending" if titled && has_block => {
                markers.push(Marker::Skip);
                Some(code.unquoted(title).to_owned())
            }
            _ if EXAMPLES.contains(&word) && titled => {
                markers.extend((!has_block).then_some(Marker::Skip));
                Some(code.unquoted(title).to_owned())
            }
            // An example without a title is named after its code.
            _ if EXAMPLES.contains(&word) && matches!(code.at(at + 1), "{" | "do" | "(") => {
                let body = at + 1..statement.block_end;
                Some(body.take(24).map(|at| code.at(at)).collect::<Vec<_>>().join(" "))
            }
            _ if GROUPS.contains(&word) && has_block => None,
            _ => continue,
        };
        let header = statement.tokens.clone().take_while(|at| !matches!(code.at(*at), "do" | "{"));
        markers.extend(header.filter_map(|at| metadata(code, at)));
        groups.retain(|(end, _)| *end > start);
        let Some(title) = title else {
            groups.push((statement.block_end, markers));
            continue;
        };
        let below = statements[index + 1..].iter();
        let body = below.take_while(|it| it.tokens.start < statement.block_end);
        markers.extend(body.enumerate().find_map(|(n, it)| skip_call(code, it, n == 0)));
        markers.extend(groups.iter().flat_map(|(_, markers)| markers));
        tests.push(MarkedTest { title, line: code.tokens[start].line, markers });
    }
    tests
}

/// Splits `xit` and `fdescribe` into the plain word and what the letter means.
fn without_prefix(word: &str) -> (&str, Option<Marker>) {
    let is_plain = |plain: &str| EXAMPLES.contains(&plain) || GROUPS.contains(&plain);
    match word.split_at_checked(1) {
        Some(("x", plain)) if is_plain(plain) => (plain, Some(Marker::Skip)),
        Some(("f", plain)) if is_plain(plain) => (plain, Some(Marker::Focus)),
        _ => (word, None),
    }
}

/// The marker for metadata such as `, :skip` or `, focus: true` that follows the comma at `comma`.
fn metadata(code: &Code, comma: usize) -> Option<Marker> {
    let (key, certain) = match [0, 1, 2, 3].map(|offset| code.at(comma + offset)) {
        [",", _, ":", "false"] => return None,
        [",", ":", key, next] => (key, next != "="),
        [",", key, ":", value] => (key, value == "true" || code.is(comma + 3, Kind::Literal)),
        _ => return None,
    };
    match key {
        "skip" | "pending" => Some(Marker::skip(certain)),
        "if" | "unless" => Some(Marker::Conditional),
        "focus" => Some(Marker::Focus),
        _ => None,
    }
}

fn skip_call(code: &Code, statement: &Statement, first: bool) -> Option<Marker> {
    let start = statement.tokens.start;
    let is_call =
        matches!(code.at(start), "skip" | "pending") && !matches!(code.at(start + 1), "=" | ".");
    let guarded = || statement.tokens.clone().any(|at| matches!(code.at(at), "if" | "unless"));
    is_call.then(|| Marker::skip(first && !guarded()))
}

#[cfg(test)]
mod tests {
    use super::super::states;

    #[test]
    fn rspec_examples_take_their_groups_markers() {
        let text = r#"
RSpec.describe Cart do
  it "a" do
    text = <<~TEXT
it "no" do
    TEXT
  end
  xcontext "old" do
    it("b") { eq %(it's) }
  end
  it "c", skip: "later" do
  end
  it "d" do
    skip "network" unless online?
  end
  it "e"
  it { works }
end"#;
        assert_eq!(
            states("spec/cart_spec.rb", text),
            "a=Live b=Skipped c=Skipped d=Conditional e=Skipped { works }=Live"
        );
        assert_eq!(
            states("a_spec.rb", "it 'a', :focus do\nend\nit 'b' do\nend"),
            "a=Live b=Silenced"
        );
    }

    #[test]
    fn minitest_has_methods_and_blocks() {
        let text = "class A\n  def test_a\n    skip\n  end\n  test 'b' do\n    go\n  end\nend";
        assert_eq!(states("test/a_test.rb", text), "test_a=Skipped b=Live");
    }
}
