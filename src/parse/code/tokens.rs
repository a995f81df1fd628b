//! The names, words and literals in a piece of code, found without parsing it.

use std::fmt;
use std::iter::from_fn;

/// A string without its quotes, or a number in its shortest form.
#[derive(Clone, Debug, PartialEq)]
pub enum Literal<'a> {
    Text(&'a str),
    Number(f64),
}

impl fmt::Display for Literal<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => write!(f, "\"{text}\""),
            Self::Number(number) => number.fmt(f),
        }
    }
}

fn in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// The runs of ASCII letters, digits and underscores.
pub fn names(code: &str) -> impl Iterator<Item = &str> + Clone {
    let (bytes, mut at) = (code.as_bytes(), 0);
    from_fn(move || {
        let start = at + bytes[at..].iter().position(|&it| in_name(it))?;
        at = start + bytes[start..].iter().take_while(|&&it| in_name(it)).count();
        Some(&code[start..at])
    })
}

/// The words that the names are made of, in lower case: `addToCart` has three.
pub fn words(code: &str) -> impl Iterator<Item = String> {
    names(code).flat_map(|name| {
        let (mut words, mut previous) = (vec![String::new()], '_');
        for letter in name.chars() {
            if letter == '_' || (letter.is_ascii_uppercase() && previous.is_ascii_lowercase()) {
                words.push(String::new());
            }
            if let Some(word) = words.last_mut().filter(|_| letter != '_') {
                word.push(letter.to_ascii_lowercase());
            }
            previous = letter;
        }
        words.into_iter().filter(|word| !word.is_empty())
    })
}

/// The code as alternating pieces: outside a string, inside one, outside, and so on.
fn split_at_quotes(code: &str) -> Vec<&str> {
    let (bytes, mut pieces, mut start, mut at) = (code.as_bytes(), Vec::new(), 0, 0);
    while let Some(&quote) = bytes.get(at) {
        at += 1;
        if !matches!(quote, b'"' | b'\'' | b'`') {
            continue;
        }
        let mut end = at;
        while bytes.get(end).is_some_and(|&it| it != quote && it != b'\n') {
            end += if bytes[end] == b'\\' { 2 } else { 1 };
        }
        if bytes.get(end) == Some(&quote) {
            pieces.extend([&code[start..at - 1], &code[at..end]]);
            (start, at) = (end + 1, end + 1);
        }
    }
    pieces.push(&code[start..]);
    pieces
}

/// The code with every string emptied.
pub fn without_strings(code: &str) -> String {
    split_at_quotes(code).into_iter().step_by(2).collect::<Vec<_>>().join("\"\"")
}

/// What is between each pair of quotes.
pub fn strings(code: &str) -> impl Iterator<Item = &str> {
    split_at_quotes(code).into_iter().skip(1).step_by(2)
}

pub fn literals(code: &str) -> Vec<Literal<'_>> {
    let mut literals = Vec::new();
    for (index, piece) in split_at_quotes(code).into_iter().enumerate() {
        if index % 2 == 1 {
            literals.push(Literal::Text(piece));
            continue;
        }
        let pieces = piece.split(|it: char| !it.is_alphanumeric() && !matches!(it, '.' | '_'));
        let numbers = pieces.filter(|it| it.starts_with(|it: char| it.is_ascii_digit()));
        literals.extend(numbers.filter_map(|number| {
            let digits = number.split(char::is_alphabetic).next()?.replace('_', "");
            digits.trim_end_matches('.').parse().ok().map(Literal::Number)
        }));
    }
    literals
}

#[cfg(test)]
mod tests {
    use super::Literal::{Number, Text};
    use super::*;

    #[test]
    fn literals_are_the_same_however_they_are_written() {
        let code = r#"f(1_000u64, 2.50, x2, 'it\'s', "é", &'a b)"#;
        assert_eq!(literals(code), [Number(1000.0), Number(2.5), Text(r"it\'s"), Text("é")]);
        assert_eq!(without_strings("a('b > c') > \"d\\"), "a(\"\") > \"d\\");
    }

    #[test]
    fn names_split_into_words() {
        assert_eq!(
            words("addToCart(MAX_SIZE)").collect::<Vec<_>>(),
            ["add", "to", "cart", "max", "size"]
        );
    }
}
