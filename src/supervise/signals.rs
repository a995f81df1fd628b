//! Finding signals, such as `RALPH_DONE`, in an agent's output. Text that the agent only quotes
//! from the prompt or from a file is not a signal.

use crate::git::Repo;
use crate::ops::resume;
use crate::util::error::Result;
use crate::verify::gate;

pub const STUCK_MARKERS: &[&str] = &["<result>STUCK</result>", "<promise>STUCK</promise>"];

/// A signal comes at the end. A few lines may follow it, such as the rest of a status block.
const CLOSING_LINES: usize = 12;
const FILES_COMPARED: usize = 50;
const LARGEST_FILE: usize = 1 << 20;

/// The end of an agent's output, and the sources that it could be quoting.
pub struct OutputTail<'a> {
    pub repo: &'a Repo,
    pub prompt: &'a str,
    pub said: &'a str,
}

impl OutputTail<'_> {
    pub fn has_marker(&self, markers: &[&'static str]) -> Result<bool> {
        let find = |line: &str| resume::signal_in(line, markers).map(str::to_owned);
        Ok(self.unquoted_line(find)?.is_some())
    }

    /// Searches the closing lines, last first, for a line in which `find` matches. Lines that are
    /// quoted from the prompt or from a file are skipped.
    pub fn unquoted_line(&self, find: impl Fn(&str) -> Option<String>) -> Result<Option<&str>> {
        let lines = lines(self.said);
        for end in (1..=lines.len()).rev().take(CLOSING_LINES) {
            let Some(signal) = find(lines[end - 1]) else { continue };
            let is_in = |source: &str| quotes(&lines[..end], &signal, source);
            let files = self.repo.files_containing(&signal)?;
            let mut texts = files
                .iter()
                // With `| tee run.log`, the agent's own words are in a file.
                .filter(|path| !gate::is_output_log(path))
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

/// Whether the last line of `said` is quoted from `source`, perhaps with a prefix such as a line
/// number. A prompt may show the signal alone on a line, exactly as the agent should print it. Such
/// a line counts as quoted only if the line before it is repeated too.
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
    fn a_signal_is_quoted_only_if_the_text_around_it_is_too() {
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
