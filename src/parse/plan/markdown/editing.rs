//! Ticks, blocks and annotates Markdown stories.

use std::ops::Range;

use super::line::{Kind, Line};
use super::outline::Block;
use super::{Markdown, field, title, wrapped_lines};
use crate::parse::plan::format::Splice;
use crate::parse::plan::vocabulary::Field;
use crate::parse::plan::{Flag, vocabulary};
use crate::util::text::words;
use crate::util::{lines, text};

/// A parsed Markdown plan, ready to be edited.
pub struct Document<'d> {
    pub rules: &'d Markdown,
    pub text: &'d str,
    pub lines: &'d [Line<'d>],
    pub blocks: &'d [Block],
}

impl Document<'_> {
    pub fn set_flag(&self, block: &Block, wanted: Flag, reason: &str) -> Vec<Splice> {
        let head = &self.lines[block.head];
        let body = || block.body.iter().map(|&index| (index, &self.lines[index]));
        let now = super::flag(block, self.lines);
        let mut checkboxes: Vec<_> =
            body().filter_map(|(_, line)| line.checkbox.as_ref()).collect();
        // A cancelled criterion stays cancelled, and blocking a story keeps the criteria that are
        // already ticked.
        checkboxes.retain(|checkbox| match checkbox.flag {
            Flag::Cancelled => now == Flag::Cancelled,
            Flag::Done => now == Flag::Done,
            _ => true,
        });
        checkboxes.extend(&head.checkbox);
        let (mark, boxed) = match wanted {
            Flag::Done => (self.done_mark(), Flag::Done),
            _ => (" ", Flag::Open),
        };
        let wrong = checkboxes.iter().filter(|checkbox| checkbox.flag != boxed);
        let mut splices: Vec<_> =
            wrong.map(|checkbox| Splice::new(checkbox.mark.clone(), mark)).collect();
        if checkboxes.is_empty() && now != boxed {
            splices.push(match self.rules.section {
                Some(_) => {
                    let newline = lines::newline(self.text);
                    Splice::insert(head.span.end, format!("{newline}- [{mark}] Done"))
                }
                None => Splice::insert(head.text_start, format!("[{mark}] ")),
            });
        }
        if wanted != Flag::Done && now == Flag::Done {
            splices.push(Splice::new(hash_span(head), ""));
        }
        splices.extend(self.remove_field(block, Field::Blocked));
        if wanted == Flag::Blocked {
            let reason = one_line(reason);
            // A reason that reads as a flag, such as "no", would not block.
            let reason = if vocabulary::is_reason(&reason) { &reason } else { "yes" };
            splices.push(self.add_field(block, "blocked", reason));
        }
        splices
    }

    pub fn set_waiver(&self, block: &Block, reason: Option<&str>) -> Vec<Splice> {
        let added = reason.map(|reason| self.add_field(block, "unproven", reason));
        self.remove_field(block, Field::Unproven).chain(added).collect()
    }

    fn add_field(&self, block: &Block, name: &str, value: &str) -> Splice {
        let (newline, bullet) = (lines::newline(self.text), self.sub_bullet(block));
        Splice::insert(self.end_of_title(block), format!("{newline}{bullet}{name}: {value}"))
    }

    fn remove_field(&self, block: &Block, unwanted: Field) -> impl Iterator<Item = Splice> {
        let is_unwanted =
            move |&&index: &&usize| field(&self.lines[index]).is_some_and(|it| it.0 == unwanted);
        block.body.iter().filter(is_unwanted).map(|&index| {
            let last = index + wrapped_lines(self.lines, index).len();
            Splice::new(self.lines[index - 1].span.end..self.lines[last].span.end, "")
        })
    }

    pub fn annotate(&self, block: &Block, hash: &str) -> Splice {
        let label = if title::looks_like_hash(hash) { "" } else { "commit " };
        let span = hash_span(&self.lines[block.head]);
        let mut present = words(&self.text[span.clone()]);
        match present.any(|word| hash.starts_with(word) || word.starts_with(hash)) {
            true => Splice::insert(span.start, ""),
            false => Splice::new(span, format!(" ({label}{hash})")),
        }
    }

    /// The text before the box or title on `line`, such as its indentation and bullet.
    pub fn marker(&self, line: &Line) -> &str {
        &self.text[line.span.start
            ..line.checkbox.as_ref().map_or(line.text_start, |checkbox| checkbox.mark.start - 1)]
    }

    /// The indentation and bullet for a field of `block`.
    fn sub_bullet(&self, block: &Block) -> String {
        let head = &self.lines[block.head];
        let mut body = block.body.iter().map(|&index| &self.lines[index]);
        let sibling = body.find(|line| line.kind == Kind::Bullet).map(|line| self.marker(line));
        match (sibling.filter(|marker| !marker.contains(char::is_numeric)), head.kind) {
            (Some(marker), _) => marker.to_owned(),
            (None, Kind::Heading(_)) => "- ".to_owned(),
            (None, _) => format!("{}- ", indent_under(self.marker(head))),
        }
    }

    /// The end of the head and of the lines that continue it, such as a heading's underline.
    fn end_of_title(&self, block: &Block) -> usize {
        self.lines[block.head + self.continuation(block).len()].span.end
    }

    /// The lines of prose straight below the head, however they are indented.
    pub fn continuation(&self, block: &Block) -> &[Line<'_>] {
        let below = &self.lines[block.head + 1..];
        let is_heading = matches!(self.lines[block.head].kind, Kind::Heading(_));
        let continues = |&(line, index): &(&Line, usize)| {
            let is_lazy = !is_heading && line.text.starts_with(char::is_alphanumeric);
            line.kind == Kind::Prose
                && line.checkbox.is_none()
                && (is_lazy || block.body.binary_search(&index).is_ok())
        };
        &below[..below.iter().zip(block.head + 1..).take_while(continues).count()]
    }

    /// The character that the plan uses to tick a box.
    pub fn done_mark(&self) -> &str {
        let mut checkboxes = self.lines.iter().filter_map(|line| line.checkbox.as_ref());
        checkboxes
            .find(|checkbox| checkbox.flag == Flag::Done)
            .map_or("x", |checkbox| &self.text[checkbox.mark.clone()])
    }
}

/// The span of the commit hash on a story's first line. It is empty if there is no hash.
fn hash_span(head: &Line) -> Range<usize> {
    head.text_start + title::without_hash(head.text).len()..head.text_start + head.text.len()
}

/// The indentation that lines up with the text after `marker`.
pub fn indent_under(marker: &str) -> String {
    let blanks = marker.replace(|c| c != '\t', " ");
    if marker.trim().is_empty() { blanks + "  " } else { blanks }
}

pub fn one_line(words: &str) -> String {
    text::line(words, usize::MAX)
}
