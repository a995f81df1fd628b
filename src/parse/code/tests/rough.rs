//! Finds tests by how a line begins, in languages that have no grammar here.
//!
//! That is enough to count the tests, but not to see which are skipped.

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

pub fn find(text: &str) -> Vec<Test> {
    let mut tests = Vec::new();
    let mut is_marked = false;
    for (index, line) in text.lines().map(str::trim).enumerate() {
        let begins = |starts: &[&str]| starts.iter().any(|start| line.starts_with(start));
        is_marked |= begins(ATTRIBUTES);
        let is_declared = line.contains("fun ") || line.contains("func ") || !begins(&["@", "["]);
        if begins(OPENERS) || (is_marked && is_declared) {
            let name = line.trim_end_matches(['{', ' ']).to_owned();
            tests.push(Test { name, line: index + 1, state: TestState::Live });
            is_marked = false;
        }
    }
    tests
}

#[cfg(test)]
mod tests {
    use crate::parse::code::tests::states;

    #[test]
    fn a_macro_or_an_attribute_begins_a_test() {
        let cpp = "TEST_CASE(\"adds\") {\n  REQUIRE(add());\n}\n// TEST(Cart, Old) {\n";
        assert_eq!(states("tests/cart.cpp", cpp), "TEST_CASE(\"adds\")=Live");
        let csharp = "[Theory]\n[InlineData(1)]\npublic void Adds(int n)\n{\n}\nvoid Helper() {}\n";
        assert_eq!(states("CartTests.cs", csharp), "public void Adds(int n)=Live");
    }
}
