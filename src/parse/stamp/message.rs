//! Splits a commit message into its parts, so that a stamp can go where git looks for trailers.
//!
//! `git interpret-trailers` cannot do this job: it matches keys by prefix, obeys the user's
//! `trailer.*` settings and mangles a URL on the last line.

use super::{Stamp, keys};

/// After a comment marker, this line makes git drop the rest of the message.
pub const SCISSORS: &str = " ------------------------ >8 ------------------------";
const CHERRY_PICKED: &str = "(cherry picked from commit ";
const SIGNED_OFF: &str = "Signed-off-by: ";

/// How comments are marked in a message, and whether git will remove them.
pub struct Comments {
    pub marker: String,
    /// Whether git will remove comments, as it does when the message goes through an editor.
    pub stripped: bool,
}

impl Default for Comments {
    fn default() -> Self {
        Self { marker: "#".into(), stripped: false }
    }
}

/// A commit message, split into its text, its trailers and whatever follows them.
pub struct Message<'a> {
    /// The subject and the prose.
    text: Vec<&'a str>,
    /// The last paragraph, if git would read it as trailers.
    block: Vec<&'a str>,
    /// Trailing comments and blank lines, and everything from the scissors line on.
    tail: Vec<&'a str>,
    comments: &'a Comments,
}

impl<'a> Message<'a> {
    pub fn parse(message: &'a str, comments: &'a Comments) -> Self {
        let mut text: Vec<_> = message.split_terminator('\n').collect();
        let marker = comments.marker.as_str();
        let is_scissors = |line: &&str| line.trim_end().strip_prefix(marker) == Some(SCISSORS);
        let cut = text.iter().position(is_scissors).unwrap_or(text.len());
        let tail = text.split_off(cut);
        let mut message = Self { text, block: Vec::new(), tail, comments };
        message.find_block();
        message
    }

    /// Moves the last paragraph to `block` if it consists of trailers, and what follows to `tail`.
    fn find_block(&mut self) {
        let is_blank = |line: &&str| line.trim().is_empty();
        let is_comment = |line: &&str| line.starts_with(&self.comments.marker);
        let after_last = |found: Option<usize>| found.map_or(0, |index| index + 1);
        let end =
            after_last(self.text.iter().rposition(|line| !is_blank(line) && !is_comment(line)));
        let start = after_last(self.text[..end].iter().rposition(is_blank));
        // The first paragraph is the subject, whatever it looks like.
        let has_subject = self.text[..start].iter().any(|line| self.is_content(line));
        let paragraph: Vec<_> =
            self.text[start..end].iter().copied().filter(|line| !is_comment(line)).collect();
        let only_stamp = !paragraph.is_empty()
            && paragraph.iter().all(|line| is_stamp_line(line) || line.starts_with(SIGNED_OFF));
        if (has_subject && is_trailer_block(&paragraph)) || (self.comments.stripped && only_stamp) {
            self.tail.splice(..0, self.text.drain(end..));
            self.block = self.text.split_off(start);
        } else {
            // Without an editor, a last line such as "#12 is fixed" is text and not a comment.
            let end = after_last(self.text.iter().rposition(|line| self.is_content(line)));
            self.tail.splice(..0, self.text.drain(end..));
        }
    }

    fn is_content(&self, line: &str) -> bool {
        let is_stripped = self.comments.stripped && line.starts_with(&self.comments.marker);
        !is_stripped && !line.trim().is_empty()
    }

    pub fn trailers(&self) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.block.iter().filter_map(|line| split_trailer(line))
    }

    /// The subject and the prose, without comments that git will remove.
    pub fn prose(&self) -> String {
        let lines = self.text.iter().filter(|line| line.trim().is_empty() || self.is_content(line));
        lines.copied().collect::<Vec<_>>().join("\n").trim().to_owned()
    }

    /// Whether git would abort the commit because its message is empty. Adding a stamp to such a
    /// message would let the commit through.
    pub fn is_empty(&self) -> bool {
        let mut lines = self.text.iter().chain(&self.block);
        !lines.any(|line| self.is_content(line) && !line.starts_with(SIGNED_OFF))
    }

    /// Removes the stamp and returns it.
    pub fn take_stamp(&mut self) -> Stamp {
        let stamp = Stamp::from_trailers(self.trailers());
        // Once the last paragraph is gone, git reads the previous paragraph as trailers. That
        // paragraph may contain a forged stamp too.
        while self.block.iter().any(|line| is_stamp_line(line)) {
            let mut dropping = false;
            self.block.retain(|line| {
                dropping = is_stamp_line(line) || (dropping && line.starts_with([' ', '\t']));
                !dropping
            });
            if self.block.is_empty() {
                self.text.pop_if(|separator| separator.trim().is_empty());
            }
            self.text.append(&mut self.block);
            self.find_block();
        }
        stamp
    }

    /// Treats any trailers as text, so that a stamp will get a paragraph of its own.
    pub fn end_with_prose(&mut self) {
        self.text.append(&mut self.block);
    }

    /// The whole message, with `stamp` after any other trailers.
    pub fn render(&self, stamp: &Stamp) -> String {
        let stamp = stamp.lines();
        let opens_paragraph = self.block.is_empty() && !stamp.is_empty();
        let own = opens_paragraph.then_some("").into_iter().chain(stamp.iter().map(String::as_str));
        let lines = self
            .text
            .iter()
            .chain(&self.block)
            .copied()
            .chain(own)
            .chain(self.tail.iter().copied());
        lines.flat_map(|line| [line, "\n"]).collect()
    }
}

/// git's test for a trailer block: every line is a trailer, or at least a quarter are and git
/// generated one of them.
fn is_trailer_block(paragraph: &[&str]) -> bool {
    let (mut trailers, mut others, mut in_trailer) = (0, 0, false);
    for line in paragraph {
        if in_trailer && line.starts_with([' ', '\t']) {
            continue;
        }
        in_trailer = split_trailer(line).is_some() || line.starts_with(CHERRY_PICKED);
        *(if in_trailer { &mut trailers } else { &mut others }) += 1;
    }
    let by_git = paragraph
        .iter()
        .any(|line| line.starts_with(SIGNED_OFF) || line.starts_with(CHERRY_PICKED));
    trailers > 0 && (others == 0 || (by_git && trailers * 3 >= others))
}

fn split_trailer(line: &str) -> Option<(&str, &str)> {
    let (key, value) = line.split_once(':')?;
    let key = key.trim_end_matches([' ', '\t']);
    let is_key =
        !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
    // Older versions of git read a URL as a trailer and newer versions do not, so a stamp must not
    // share a paragraph with a URL.
    (is_key && !value.starts_with("//")).then(|| (key, value.trim()))
}

fn is_stamp_line(line: &str) -> bool {
    split_trailer(line)
        .is_some_and(|(key, _)| keys::ALL.iter().any(|ours| ours.eq_ignore_ascii_case(key)))
}
