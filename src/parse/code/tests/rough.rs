//! Finds tests by how a line begins, in languages that have no grammar here.

use super::{Test, TestState};

/// Catch2, doctest, GoogleTest and Boost; XCTest; PHPUnit; ExUnit; Dart; Bats.
#[rustfmt::skip]
const OPENERS: &[&str] = &[
    "TEST(", "TEST_F(", "TEST_P(", "TEST_CASE(", "TEST_CASE_METHOD(", "SCENARIO(",
    "BOOST_AUTO_TEST_CASE(", "func test", "public function test", "test \"", "test(", "testWidgets(",
    "it(", "@test ",
];

/// These mark the function that follows: JUnit in Kotlin; xUnit, NUnit and MSTest.
const ATTRIBUTES: &[&str] = &["@Test", "[Fact", "[Theory", "[Test]", "[TestMethod"];

/// These turn off the test or the class that follows.
const SKIPS: &[&str] = &["@Ignore", "@Disabled(", "[Ignore", "[Fact(Skip", "[Theory(Skip"];

pub fn find(text: &str) -> Vec<Test> {
    let mut tests = Vec::new();
    let (mut is_marked, mut is_off, mut is_class_off) = (false, false, false);
    for (index, line) in text.lines().map(str::trim).enumerate() {
        let begins = |starts: &[&str]| starts.iter().any(|start| line.starts_with(start));
        is_marked |= begins(ATTRIBUTES);
        is_off |= begins(SKIPS) || line == "@Disabled";
        let is_declared = line.contains("fun ") || line.contains("func ") || !begins(&["@", "["]);
        if begins(OPENERS) || (is_marked && is_declared) {
            let name = line.trim_end_matches(['{', ' ']).to_owned();
            let state = if is_off || is_class_off { TestState::Skipped } else { TestState::Live };
            tests.push(Test { name, line: index + 1, state });
            (is_marked, is_off) = (false, false);
        } else if !begins(&["/", "*"]) && line.split(' ').take(3).any(|word| word == "class") {
            is_class_off = std::mem::take(&mut is_off);
        }
    }
    tests
}

#[cfg(test)]
mod tests {
    use crate::parse::code::tests::states;

    #[test]
    fn an_attribute_turns_off_a_test_or_its_class() {
        let kotlin = "class A {\n@Test\n@Ignore(\"x\")\nfun a() {\n}\n@Test\nfun b() {\n}\n}\n";
        assert_eq!(states("CartTest.kt", kotlin), "fun a()=Skipped fun b()=Live");
        let csharp = "[Ignore]\npublic class A\n{\n[Test]\npublic void B()\n{\n}\n}\n";
        assert_eq!(states("CartTests.cs", csharp), "public void B()=Skipped");
    }

    #[test]
    fn a_macro_or_an_attribute_begins_a_test() {
        let cpp = "TEST_CASE(\"adds\") {\n  REQUIRE(add());\n}\n// TEST(Cart, Old) {\n";
        assert_eq!(states("tests/cart.cpp", cpp), "TEST_CASE(\"adds\")=Live");
        let csharp = "[Theory]\n[InlineData(1)]\npublic void Adds(int n)\n{\n}\nvoid Helper() {}\n";
        assert_eq!(states("CartTests.cs", csharp), "public void Adds(int n)=Live");
    }
}
