//! Splits a shell script into simple commands, to tell what it runs from what it only quotes.
//! Nothing is expanded.

use std::mem;

/// Substitutions that are nested deeper are read as text.
const DEPTH_LIMIT: usize = 16;

#[derive(Debug, Default)]
pub struct Command {
    /// Without their quotes. A substitution stays as it was written.
    pub words: Vec<String>,
    /// The files that its output is redirected to.
    pub outputs: Vec<String>,
    /// Its here-documents and here-strings.
    pub input: String,
}

/// Every simple command, those in substitutions included.
pub fn commands(script: &str) -> Vec<Command> {
    let mut reader = Reader { rest: script, commands: Vec::new(), depth: 0 };
    reader.list(None);
    reader.commands
}

struct Reader<'a> {
    rest: &'a str,
    commands: Vec<Command>,
    depth: usize,
}

impl Reader<'_> {
    fn next(&mut self) -> Option<char> {
        let next = self.rest.chars().next()?;
        self.rest = &self.rest[next.len_utf8()..];
        Some(next)
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    /// Takes the text before `end`, and drops `end`.
    fn until(&mut self, end: char) -> String {
        let (taken, rest) = self.rest.split_once(end).unwrap_or((self.rest, ""));
        self.rest = rest;
        taken.to_owned()
    }

    /// Reads commands up to `closer`, or to the end.
    fn list(&mut self, closer: Option<char>) {
        let mut command = Command::default();
        // The commands of this line, each with the words that end its here-documents.
        let mut line: Vec<(Command, Vec<String>)> = Vec::new();
        let mut delimiters = Vec::new();
        let mut subshells = 0_usize;
        loop {
            self.rest = self.rest.trim_start_matches([' ', '\t']);
            if self.eat("\\\n") {
            } else if self.rest.starts_with('#') {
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
                line.push((mem::take(&mut command), mem::take(&mut delimiters)));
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
                    self.depth += 1;
                    self.list(Some(if opener == '`' { '`' } else { ')' }));
                    self.depth -= 1;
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
