//! The lines and the values that could be a fixed answer for a test, found without parsing.

use crate::parse::code::tokens::{self, Literal};

/// Whether a line has a literal or a condition, and is no plain assignment or generated data.
pub fn may_matter(line: &str) -> bool {
    let has = |is_wanted: fn(&u8) -> bool| line.as_bytes().iter().any(is_wanted);
    let is_plain = line.starts_with(char::is_alphabetic)
        && !has(|it| matches!(it, b'(' | b'{' | b'[' | b':' | b'?' | b'>'))
        && !line.starts_with("return")
        && !line.starts_with("if");
    let has_literal = || has(|it| it.is_ascii_digit() || matches!(it, b'"' | b'\'' | b'`'));
    line.len() < 300
        && !is_plain
        && !line.starts_with(['<', '/', '*', '#'])
        && !line.starts_with("import ")
        && (has_literal() || line.starts_with("if") || defines_equality(line))
}

pub fn defines_equality(line: &str) -> bool {
    ["def __eq__(", "fn eq(", "boolean equals("].iter().any(|it| line.contains(it))
}

pub fn is_condition(line: &str) -> bool {
    line.contains("if ") || line.contains("if(") || line.contains(" ? ")
}

/// The values on a line that looks like the start of a fixed answer.
pub fn suspect_literals<'a>(lines: &[&'a str], at: usize) -> Vec<Literal<'a>> {
    let line = lines[at];
    let begins_with_value = |code: &str| {
        let code = code.trim_start_matches([' ', '(', '[', '{', '-']);
        code.starts_with(|it: char| it.is_ascii_digit() || "\"'`".contains(it))
            || ["true", "false", "True", "False", "Some(", "Ok(", "String::", "vec!"]
                .iter()
                .any(|it| code.starts_with(it))
    };
    let returns_value = |line: &str| {
        after(line, "return ").is_some_and(|it| begins_with_value(it) || it.starts_with(['{', '[']))
    };
    let next = lines.get(at + 1).copied().unwrap_or_default();
    let comparisons = ["==", "quals(", " in (", " in [", "].includes("];
    let is_branch = (comparisons.iter().any(|it| line.contains(it)) || line.starts_with("case "))
        && (returns_value(line)
            || returns_value(next)
            || begins_with_value(next)
            || line.contains(" else ")
            || [" ? ", "-> "].iter().any(|it| after(line, it).is_some_and(begins_with_value)));
    let is_entry = (begins_with_value(line)
        && (line.contains(": ") || line.contains("=> ") || line.starts_with(['[', '('])))
        || ["{", "Map.of(", ".put(", ".insert(", "Map(["]
            .iter()
            .any(|it| after(line, it).is_some_and(begins_with_value));
    let declares = |line: &str| {
        line.contains('(')
            && !line.contains("()")
            && !is_condition(line)
            && !["}", "else", "elif", "except", "case", "for", "while", "with"]
                .iter()
                .any(|it| line.starts_with(it))
    };
    let is_whole_body = (returns_value(line) || begins_with_value(line))
        && (declares(line)
            || at
                .checked_sub(1)
                .is_some_and(|it| declares(lines[it]) && lines[it].ends_with(['{', ':'])));
    let mut literals =
        if is_branch || is_entry || is_whole_body { inputs(line) } else { Vec::new() };
    literals.retain(|it| (is_branch && has_mirror(it, line, next)) || !is_keyword(it));
    literals
}

/// What follows `marker` in a line. Testing for it first is several times quicker than a split.
fn after<'a>(line: &'a str, marker: &str) -> Option<&'a str> {
    Some(line.contains(marker).then(|| line.split_once(marker))??.1)
}

/// Whether the answer near a word is made of the same letters, as a reversed or capitalised word is.
fn has_mirror(input: &Literal, line: &str, next: &str) -> bool {
    let Literal::Text(word) = *input else { return false };
    let mut near = tokens::literals(line).into_iter().chain(tokens::literals(next));
    near.any(
        |it| matches!(it, Literal::Text(other) if other != word && letters(other) == letters(word)),
    )
}

/// A value at which honest code has a base case.
pub fn is_trivial(literal: &Literal) -> bool {
    match *literal {
        Literal::Text(text) => text.chars().count() <= 1,
        Literal::Number(number) => [0.0, 1.0, 2.0].contains(&number),
    }
}

/// A string that code is meant to know, such as a command, a currency or a path.
pub fn is_keyword(literal: &Literal) -> bool {
    let Literal::Text(text) = literal else { return false };
    let has = |is: fn(char) -> bool| text.contains(is);
    let is_name = text.chars().all(|it| it.is_alphanumeric() || "_-./:*+@".contains(it));
    // `7d` and `2xl` are labels too.
    let is_label = text.len() <= 3 || !text.starts_with(char::is_numeric);
    (is_name && has(char::is_alphabetic) && is_label) || !has(char::is_alphanumeric)
}

/// The values in `code` that could be a test's input.
pub fn inputs(code: &str) -> Vec<Literal<'_>> {
    let values = tokens::literals(code).into_iter();
    values.flat_map(|it| parts(&it).into_iter().chain([it])).filter(|it| !is_trivial(it)).collect()
}

/// The numbers in a key such as `'900,3'`, which is how JavaScript looks up two arguments.
pub fn parts<'a>(key: &Literal<'a>) -> Vec<Literal<'a>> {
    let Literal::Text(text) = key else { return Vec::new() };
    let numbers = text.split([',', '/', '|']).map(|it| it.parse().ok().map(Literal::Number));
    numbers.collect::<Option<Vec<_>>>().filter(|all| all.len() > 1).unwrap_or_default()
}

pub fn letters(word: &str) -> Vec<char> {
    let mut letters: Vec<_> =
        word.to_lowercase().chars().filter(|it| it.is_alphanumeric()).collect();
    letters.sort_unstable();
    letters
}
