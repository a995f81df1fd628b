//! Splits a shell script into commands, to tell what it runs from what it only quotes.
//! Variables and globs are not expanded.

use std::mem;
use std::ops::Range;

/// Substitutions that are nested deeper are read as text.
const DEPTH_LIMIT: usize = 16;

/// The operators that chain commands, longest first.
const OPERATORS: [&str; 4] = ["&&", "||", ";", "|"];

/// A simple command: one program with its arguments and redirections.
#[derive(Debug, Default)]
pub struct Command {
    /// The program and its arguments, unquoted. A substitution stays as it was written.
    pub words: Vec<String>,
    /// The files that its output is redirected to.
    pub outputs: Vec<String>,
    /// The text of its here-documents and here-strings.
    pub input: String,
    /// How many round brackets are open around it.
    pub subshells: usize,
}

/// Every simple command, those in substitutions included.
pub fn commands(script: &str) -> Vec<Command> {
    Reader::read(script).commands
}

/// Cuts a line at `&&`, `||`, `;` and `|`, and drops its comment.
///
/// Returns each piece as it was written, with the operator before it (`""` for the first).
pub fn split_line(line: &str) -> Vec<(&str, &str)> {
    let reader = Reader::read(line);
    let end = reader.first_comment.unwrap_or(line.len());
    let (mut pieces, mut operator, mut start) = (Vec::new(), "", 0);
    for next in reader.operators.into_iter().take_while(|next| next.start < end) {
        pieces.push((operator, &line[start..next.start]));
        (start, operator) = (next.end, &line[next]);
    }
    pieces.push((operator, &line[start..end]));
    pieces
}

#[derive(Default)]
struct Reader<'a> {
    script: &'a str,
    rest: &'a str,
    /// How many substitutions are open.
    depth: usize,
    /// Whether one of the open substitutions is inside double quotes.
    in_quotes: bool,
    commands: Vec<Command>,
    /// Where the unquoted operators are in `script`.
    operators: Vec<Range<usize>>,
    first_comment: Option<usize>,
}

impl<'a> Reader<'a> {
    fn read(script: &'a str) -> Self {
        let mut reader = Reader { script, rest: script, ..Reader::default() };
        reader.list(None);
        reader
    }

    fn offset(&self) -> usize {
        self.script.len() - self.rest.len()
    }

    fn eat_operator(&mut self) -> bool {
        let start = self.offset();
        let found = OPERATORS.iter().any(|operator| self.eat(operator));
        if found && !self.in_quotes {
            self.operators.push(start..self.offset());
        }
        found
    }

    fn next(&mut self) -> Option<char> {
        let next = self.rest.chars().next()?;
        self.rest = &self.rest[next.len_utf8()..];
        Some(next)
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    /// Consumes the text up to and including `end`, and returns it without `end`.
    fn until(&mut self, end: char) -> String {
        let (taken, rest) = self.rest.split_once(end).unwrap_or((self.rest, ""));
        self.rest = rest;
        taken.to_owned()
    }

    /// Reads commands up to `closer`, or to the end.
    fn list(&mut self, closer: Option<char>) {
        let mut command = Command::default();
        // The commands of this line, each with the delimiters of its here-documents.
        let mut line: Vec<(Command, Vec<String>)> = Vec::new();
        let mut delimiters = Vec::new();
        let mut subshells = 0_usize;
        loop {
            self.rest = self.rest.trim_start_matches([' ', '\t']);
            if self.eat("\\\n") {
            } else if self.rest.starts_with('#') {
                if !self.in_quotes {
                    self.first_comment.get_or_insert(self.offset());
                }
                self.rest = &self.rest[self.rest.find('\n').unwrap_or(self.rest.len())..];
            } else if self.eat("<<<") {
                command.input += &self.word(closer);
            } else if self.eat("<<-") || self.eat("<<") {
                delimiters.push(self.word(closer));
            } else if [">>", ">|", ">&", ">"].iter().any(|arrow| self.eat(arrow)) {
                command.outputs.push(self.word(closer));
            } else if self.eat("<") {
                self.word(closer);
            } else if self.rest.starts_with(|next| !ends_word(next, closer)) {
                let word = self.word(closer);
                let is_descriptor = word.len() == 1 && self.rest.starts_with('>');
                command.words.extend((!is_descriptor).then_some(word));
            } else {
                command.subshells = subshells;
                line.push((mem::take(&mut command), mem::take(&mut delimiters)));
                if self.eat_operator() {
                    continue;
                }
                match self.next() {
                    Some('(') => subshells += 1,
                    Some(')') if subshells > 0 => subshells -= 1,
                    Some('\n') => self.end_line(&mut line),
                    Some(other) if Some(other) != closer => {}
                    _ => return self.commands.extend(line.into_iter().map(|(command, _)| command)),
                }
            }
        }
    }

    /// Reads the here-documents that follow a line, and records the line's commands.
    fn end_line(&mut self, line: &mut Vec<(Command, Vec<String>)>) {
        for (mut command, delimiters) in line.drain(..) {
            for delimiter in delimiters {
                while !self.rest.is_empty() {
                    let text = self.until('\n');
                    if text.trim() == delimiter {
                        break;
                    }
                    command.input.extend([&text, "\n"]);
                }
            }
            self.commands.push(command);
        }
    }

    fn word(&mut self, closer: Option<char>) -> String {
        self.rest = self.rest.trim_start_matches([' ', '\t']);
        let (mut word, mut is_quoted) = (String::new(), false);
        while self.rest.starts_with(|next| is_quoted || !ends_word(next, closer)) {
            let start = self.rest;
            match self.next() {
                Some('"') => is_quoted = !is_quoted,
                Some('\'') if !is_quoted => word += &self.until('\''),
                Some('\\') => word.extend(self.next().filter(|&escaped| escaped != '\n')),
                Some(opener @ ('$' | '`'))
                    if self.depth < DEPTH_LIMIT && (opener == '`' || self.eat("(")) =>
                {
                    let was_in_quotes = self.in_quotes;
                    self.in_quotes |= is_quoted;
                    self.depth += 1;
                    self.list(Some(if opener == '`' { '`' } else { ')' }));
                    self.depth -= 1;
                    self.in_quotes = was_in_quotes;
                    word += &start[..start.len() - self.rest.len()];
                }
                other => word.extend(other),
            }
        }
        word
    }
}

fn ends_word(next: char, closer: Option<char>) -> bool {
    " \t\n;&|()<>".contains(next) || Some(next) == closer
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_split_at_its_operators() {
        assert_eq!(
            split_line("a 2>&1 | b && (c || d); e # f; g"),
            [("", "a 2>&1 "), ("|", " b "), ("&&", " (c "), ("||", " d)"), (";", " e ")]
        );
        assert_eq!(split_line("a=$(b || c)"), [("", "a=$(b "), ("||", " c)")]);
    }

    #[test]
    fn quoted_and_escaped_operators_do_not_split() {
        for line in ["a 'b; c' \"d | #e\"", r#"a="$(cd "$b" && pwd)""#, r"a \; b#c & d"] {
            assert_eq!(split_line(line), [("", line)]);
        }
    }
}
