//! Ticks, blocks and annotates Markdown stories.

use std::ops::Range;

use super::line::{Kind, Line};
use super::outline::Block;
use super::{field, title};
use crate::parse::plan::format::Splice;
use crate::parse::plan::vocabulary::Field;
use crate::parse::plan::{Flag, vocabulary};
use crate::util::text::words;
use crate::util::{lines, text};

pub struct Document<'d> {
    pub text: &'d str,
    pub lines: &'d [Line<'d>],
    pub blocks: &'d [Block],
}

impl Document<'_> {
    pub fn set_flag(&self, block: &Block, wanted: Flag, reason: &str) -> Vec<Splice> {
        let head = &self.lines[block.head];
        let body = || block.body.iter().map(|&index| (index, &self.lines[index]));
        let now = super::flag(block, self.lines);
        let mut ticks: Vec<_> = body().filter_map(|(_, line)| line.tick.as_ref()).collect();
        // A criterion that was cancelled stays so, and a block keeps the progress made.
        ticks.retain(|tick| match tick.flag {
            Flag::Cancelled => now == Flag::Cancelled,
            Flag::Done => now == Flag::Done,
            _ => true,
        });
        ticks.extend(&head.tick);
        let (mark, boxed) = match wanted {
            Flag::Done => (self.done_mark(), Flag::Done),
            _ => (" ", Flag::Open),
        };
        let wrong = ticks.iter().filter(|tick| tick.flag != boxed);
        let mut splices: Vec<_> = wrong.map(|tick| Splice::new(tick.mark.clone(), mark)).collect();
        if ticks.is_empty() && now != boxed {
            splices.push(Splice::insert(head.text_start, format!("[{mark}] ")));
        }
        if wanted != Flag::Done && now == Flag::Done {
            splices.push(Splice::new(hash_span(head), ""));
        }
        let blocks =
            body().filter(|(_, line)| field(line).is_some_and(|field| field.0 == Field::Blocked));
        splices.extend(
            blocks.map(|(index, line)| {
                Splice::new(self.lines[index - 1].span.end..line.span.end, "")
            }),
        );
        if wanted == Flag::Blocked {
            let reason = one_line(reason);
            // A reason that reads as a flag, such as "no", would not block.
            let reason = if reason.is_empty() || vocabulary::flag(&reason).is_some() {
                "yes"
            } else {
                &reason
            };
            let line =
                format!("{}{}blocked: {reason}", lines::newline(self.text), self.sub_bullet(block));
            splices.push(Splice::insert(self.end_of_title(block), line));
        }
        splices
    }

    pub fn annotate(&self, block: &Block, hash: &str) -> Splice {
        let label = if title::is_plainly_hash(hash) { "" } else { "commit " };
        let span = hash_span(&self.lines[block.head]);
        let mut present = words(&self.text[span.clone()]);
        match present.any(|word| hash.starts_with(word) || word.starts_with(hash)) {
            true => Splice::insert(span.start, ""),
            false => Splice::new(span, format!(" ({label}{hash})")),
        }
    }

    /// What stands before the box or title on `line`.
    pub fn marker(&self, line: &Line) -> &str {
        &self.text[line.span.start
            ..line.tick.as_ref().map_or(line.text_start, |tick| tick.mark.start - 1)]
    }

    /// The indentation and bullet for a field of `block`.
    fn sub_bullet(&self, block: &Block) -> String {
        let head = &self.lines[block.head];
        let mut body = block.body.iter().map(|&index| &self.lines[index]);
        let sibling = body.find(|line| line.kind == Kind::Bullet).map(|line| self.marker(line));
        match (sibling.filter(|marker| !marker.contains(char::is_numeric)), head.kind) {
            (Some(marker), _) => marker.to_owned(),
            (None, Kind::Heading(_)) => "- ".to_owned(),
            (None, _) => format!("{}- ", blanked(self.marker(head))),
        }
    }

    /// The end of the head and of the lines that continue it, such as a heading's underline.
    fn end_of_title(&self, block: &Block) -> usize {
        let following = block.body.iter().zip(block.head + 1..);
        let run = following
            .take_while(|&(&index, next)| index == next && self.lines[index].kind == Kind::Prose);
        self.lines[block.head + run.count()].span.end
    }

    pub fn done_mark(&self) -> &str {
        let mut ticks = self.lines.iter().filter_map(|line| line.tick.as_ref());
        ticks.find(|tick| tick.flag == Flag::Done).map_or("x", |tick| &self.text[tick.mark.clone()])
    }
}

/// Where the head's commit hash stands, or would.
fn hash_span(head: &Line) -> Range<usize> {
    head.text_start + title::without_hash(head.text).len()..head.text_start + head.text.len()
}

/// As many blanks as reach the text after `marker`.
pub fn blanked(marker: &str) -> String {
    let blanks = marker.replace(|c| c != '\t', " ");
    if marker.trim().is_empty() { blanks + "  " } else { blanks }
}

pub fn one_line(words: &str) -> String {
    text::line(words, usize::MAX)
}
