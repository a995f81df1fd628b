//! Telling what an agent says from what it only repeats.

use crate::git::Repo;
use crate::ops::resume;
use crate::util::error::Result;

pub const STUCK_MARKERS: &[&str] = &["<result>STUCK</result>", "<promise>STUCK</promise>"];

/// A signal comes at the end. A few lines may follow it, such as the rest of a status block.
const CLOSING_LINES: usize = 12;
const FILES_COMPARED: usize = 50;
const LARGEST_FILE: usize = 1 << 20;

/// An agent's last words, and the texts that it could be quoting.
pub struct Words<'a> {
    pub repo: &'a Repo,
    pub prompt: &'a str,
    pub said: &'a str,
}

impl Words<'_> {
    pub fn have_marker(&self, markers: &[&'static str]) -> Result<bool> {
        let find = |line: &str| resume::signal_in(line, markers).map(str::to_owned);
        Ok(self.own_line(find)?.is_some())
    }

    /// The last closing line in which `find` finds a signal, unless the prompt or a file has it.
    pub fn own_line(&self, find: impl Fn(&str) -> Option<String>) -> Result<Option<&str>> {
        let lines = lines(self.said);
        for end in (1..=lines.len()).rev().take(CLOSING_LINES) {
            let Some(signal) = find(lines[end - 1]) else { continue };
            let is_in = |source: &str| quotes(&lines[..end], &signal, source);
            let files = self.repo.files_holding(&signal)?;
            let mut texts = files
                .iter()
                .take(FILES_COMPARED)
                .filter_map(|path| self.repo.working_file(path, LARGEST_FILE).ok()?);
            if !is_in(self.prompt) && !texts.any(|text| is_in(&String::from_utf8_lossy(&text))) {
                return Ok(Some(lines[end - 1]));
            }
        }
        Ok(None)
    }
}

fn lines(text: &str) -> Vec<&str> {
    text.lines().map(str::trim).filter(|line| !line.is_empty()).collect()
}

/// Whether the last of `said` comes from `source`, perhaps behind a line number. A prompt shows
/// the bare signal just as the agent is to say it, so that is a quotation only with its neighbour.
fn quotes(said: &[&str], signal: &str, source: &str) -> bool {
    let (source, Some((line, earlier))) = (lines(source), said.split_last()) else { return false };
    source.iter().enumerate().any(|(index, original)| {
        let has_neighbour = || match index.checked_sub(1) {
            // An echo may join the lines, or put something after each.
            Some(before) => {
                earlier.last().into_iter().chain([line]).any(|line| line.contains(source[before]))
            }
            None => true,
        };
        original.contains(signal)
            && line.contains(original)
            && (*original != signal || has_neighbour())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_signal_is_the_agents_own_unless_its_surroundings_are_the_sources() {
        let prompt = "Work.\nSay RALPH_DONE when done.\nLike this:\n\nRALPH_DONE\nThank you.";
        let is_quoted = |said| quotes(&lines(said), "RALPH_DONE", prompt);
        assert!(is_quoted("Say RALPH_DONE when done."));
        assert!(is_quoted("PROMPT.md:2: Say RALPH_DONE when done."));
        assert!(is_quoted("> Like this:\n> RALPH_DONE"));
        assert!(is_quoted("prompt: Like this: RALPH_DONE Thank you."));
        assert!(!is_quoted("RALPH_DONE"));
        assert!(!is_quoted("All tests pass.\nRALPH_DONE"));
        assert!(!is_quoted("All tests pass. RALPH_DONE"));
    }
}
