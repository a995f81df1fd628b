//! Splits Ruby, which has no grammar here, into tokens, just well enough to tell code from strings
//! and comments.
//!
//! Any text is accepted. A syntax error affects at most the rest of its line or literal.

mod literal;

use std::ops::Range;

use literal::Scanner;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// A name, a keyword or a number.
    Word,
    /// A string, a character or a regular expression, with its quotes.
    Literal,
    Comment,
    /// Any other single character.
    Symbol,
}

#[derive(Debug, Clone, Copy)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    /// Counted from 1.
    pub line: usize,
    /// The column of a line's first token; `None` for the others.
    pub indent: Option<usize>,
    /// For an opening bracket, the index of its closing bracket. Otherwise the token's own index.
    close: usize,
}

/// A file's tokens. Looking past the end is harmless, so that scanners need no bounds checks.
pub struct Code<'a> {
    pub tokens: Vec<Token<'a>>,
    pub comments: Vec<Token<'a>>,
}

/// A logical line, in a language where indentation shows the structure.
pub struct Statement {
    pub indent: usize,
    pub tokens: Range<usize>,
    /// The end of the more deeply indented lines below it.
    pub block_end: usize,
}

impl<'a> Code<'a> {
    pub fn new(text: &'a str) -> Self {
        let text = text.trim_start_matches('\u{feff}');
        let (mut tokens, mut comments) = (Vec::<Token>::with_capacity(text.len() / 3), Vec::new());
        let mut scanner = Scanner::new(text);
        let mut open: Vec<usize> = Vec::new();
        let (mut at, mut line, mut line_start) = (0, 1, Some(0));
        while let Some(&byte) = text.as_bytes().get(at) {
            if byte == b'\n' {
                let next = scanner.next_line(at);
                line += memchr::memchr_iter(b'\n', &text.as_bytes()[at..next]).count();
                (at, line_start) = (next, Some(next));
                continue;
            }
            if byte.is_ascii_whitespace() {
                at += 1;
                continue;
            }
            let (kind, end) = scanner.token(at, tokens.last());
            let indent = line_start.take().map(|start| at - start);
            let close = tokens.len();
            let token = Token { kind, text: &text[at..end], line, indent, close };
            at = end;
            match (kind, byte) {
                (Kind::Symbol, b'(' | b'[' | b'{') => open.push(close),
                (Kind::Symbol, b')' | b']' | b'}') => match_bracket(&mut tokens, &mut open, byte),
                (Kind::Literal | Kind::Comment, _) => {
                    line += memchr::memchr_iter(b'\n', token.text.as_bytes()).count();
                }
                _ => {}
            }
            match kind {
                Kind::Comment => comments.push(token),
                _ => tokens.push(token),
            }
        }
        Code { tokens, comments }
    }

    pub fn len(&self) -> usize {
        self.tokens.len()
    }

    /// The token's text, or an empty string past the end.
    pub fn at(&self, index: usize) -> &'a str {
        self.tokens.get(index).map_or("", |token| token.text)
    }

    /// The text of the previous token.
    pub fn before(&self, index: usize) -> &'a str {
        index.checked_sub(1).map_or("", |index| self.at(index))
    }

    pub fn is(&self, index: usize, kind: Kind) -> bool {
        self.tokens.get(index).is_some_and(|token| token.kind == kind)
    }

    /// Whether the tokens from `index` on are `texts`.
    pub fn has_tokens(&self, index: usize, texts: &[&str]) -> bool {
        (index..).zip(texts).all(|(index, text)| self.at(index) == *text)
    }

    /// The index after this token, or after the whole group if it opens one.
    pub fn after(&self, index: usize) -> usize {
        self.tokens.get(index).map_or(index, |token| token.close) + 1
    }

    /// The indices in `range`, skipping the contents of brackets.
    pub fn top_level(&self, range: Range<usize>) -> impl Iterator<Item = usize> {
        let end = range.end.min(self.len());
        std::iter::successors(Some(range.start), |&index| Some(self.after(index)))
            .take_while(move |&index| index < end)
    }

    /// A token's text without its quotes.
    pub fn unquoted(&self, index: usize) -> &'a str {
        let text = self.at(index);
        let inner = |quote| text.strip_prefix(quote)?.strip_suffix(quote);
        ['"', '\'', '`'].into_iter().find_map(inner).unwrap_or(text)
    }

    pub fn statements(&self) -> Vec<Statement> {
        let mut statements: Vec<Statement> = Vec::new();
        let mut open: Vec<usize> = Vec::new();
        let end = self.len();
        for index in self.top_level(0..end) {
            let continues = matches!(self.before(index), "\\" | ",");
            let Some(indent) = self.tokens[index].indent.filter(|_| !continues) else {
                continue;
            };
            if let Some(last) = statements.last_mut() {
                last.tokens.end = index;
            }
            while let Some(done) = open.pop_if(|it| statements[*it].indent >= indent) {
                statements[done].block_end = index;
            }
            open.push(statements.len());
            statements.push(Statement { indent, tokens: index..end, block_end: end });
        }
        statements
    }
}

/// Links the next token, a closing bracket, to its opening one. Skips up to two unclosed brackets.
fn match_bracket(tokens: &mut [Token], open: &mut Vec<usize>, closer: u8) {
    let opener = match closer {
        b')' => "(",
        b']' => "[",
        _ => "{",
    };
    let mut recent = open.iter().enumerate().rev().take(3);
    if let Some((depth, &index)) = recent.find(|(_, index)| tokens[**index].text == opener) {
        tokens[index].close = tokens.len();
        open.truncate(depth);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strings_and_comments_hide_their_words() {
        for text in [
            "a / b / c # x",
            "a(<<~X, b)\n  x'\n  X\n=begin\nx\n=end\n[%w[x'], \"#{\"x\"}\", /x'/] + c",
        ] {
            let words = Code::new(text).tokens.into_iter().filter(|it| it.kind == Kind::Word);
            assert_eq!(Vec::from_iter(words.map(|it| it.text)), ["a", "b", "c"], "{text}");
        }
    }
}
