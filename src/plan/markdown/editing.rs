//! Ticks, blocks, annotates, adds and removes Markdown stories.

use std::ops::Range;

use super::line::{Kind, Line};
use super::outline::Block;
use super::{field, title};
use crate::plan::format::{Fault, Splice};
use crate::plan::vocabulary::{self, Field};
use crate::plan::{Flag, NewStory, encoding};
use crate::text::{self, words};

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
            let line = format!(
                "{}{}blocked: {reason}",
                encoding::newline(self.text),
                self.sub_bullet(block)
            );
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

    /// Adds `story` after the last that is not set aside, in that one's form.
    pub fn add(&self, story: &NewStory) -> Result<Splice, Fault> {
        let newline = encoding::newline(self.text);
        let mut model: Option<&Block> = None;
        let mut last = None;
        for block in self.blocks {
            let is_child = |parent: &Block| self.encloses(parent, block);
            if !model.is_some_and(is_child) {
                model = if block.optional { model } else { Some(block) };
                if block.optional {
                    continue;
                }
            }
            last = last.max(Some(*block.body.last().unwrap_or(&block.head)));
        }
        let lines = self.write(story, model)?.join(newline);
        if let Some(last) = last {
            return Ok(Splice::insert(self.lines[last].span.end, format!("{newline}{lines}")));
        }
        let is_heading = |line: &&Line| matches!(line.kind, Kind::Heading(_));
        let has_aside =
            self.lines.iter().filter(is_heading).any(|line| title::is_for_later(line.text));
        let heading = if has_aside { format!("## Tasks{newline}{newline}") } else { String::new() };
        let gap = encoding::gap_after(self.text);
        Ok(Splice::insert(self.text.len(), format!("{gap}{heading}{lines}{newline}")))
    }

    fn encloses(&self, parent: &Block, child: &Block) -> bool {
        let (head, below) = (&self.lines[parent.head], &self.lines[parent.head + 1..=child.head]);
        !matches!(head.kind, Kind::Heading(_))
            && below.iter().all(|line| line.kind == Kind::Blank || line.indent > head.indent)
    }

    /// The lines of a new story. Its text is quoted or labelled, so none can become a box or a field.
    fn write(&self, story: &NewStory, model: Option<&Block>) -> Result<Vec<String>, Fault> {
        let head = model.map(|block| &self.lines[block.head]);
        let mark = match story.flag() {
            Flag::Done => self.done_mark(),
            Flag::Cancelled => "-",
            _ => " ",
        };
        let title = one_line(&story.title);
        let id = story.id.as_deref();
        let named = id.and_then(|id| named(id, &title, head.map_or("", |head| head.text)));
        let marker = head.map_or_else(|| "- ".to_owned(), |head| self.next_marker(head));
        let is_heading = head.is_some_and(|head| matches!(head.kind, Kind::Heading(_)));
        let is_section =
            is_heading && named.is_some() && head.is_some_and(|head| head.tick.is_none());
        let name = named.as_ref().unwrap_or(&title);

        let (mut lines, margin) = match (is_heading, is_section) {
            (_, true) => {
                (vec![String::new(), format!("{marker}{name}"), String::new()], String::new())
            }
            (true, _) => (vec![String::new(), format!("{marker}[{mark}] {name}")], String::new()),
            _ => (vec![format!("{marker}[{mark}] {name}")], blanked(&marker)),
        };
        let description = text::inert(&story.description).into_owned();
        lines.extend(
            description
                .trim()
                .lines()
                .map(|line| format!("{margin}> {line}").trim_end().to_owned()),
        );
        let mut put = |label: &str, value: &str| lines.push(format!("{margin}- {label} {value}"));
        if is_section && story.criteria.is_empty() {
            put(&format!("[{mark}]"), "Done");
        }
        for criterion in &story.criteria {
            put(
                &if is_section { format!("[{mark}]") } else { "acceptance:".into() },
                &one_line(criterion),
            );
        }
        let fields = [
            ("id:", id.filter(|_| named.is_none()).map(one_line)),
            ("priority:", story.priority.map(|priority| priority.to_string())),
            ("depends on:", Some(one_line(&story.depends_on.join(", ")))),
            ("check:", story.check.as_deref().map(code_span).transpose()?),
            ("imported from:", story.source.as_deref().map(one_line)),
        ];
        for (label, value) in fields {
            if let Some(value) = value.filter(|value| !value.is_empty()) {
                put(label, &value);
            }
        }
        Ok(lines)
    }

    /// What stands before the box or title on `line`.
    fn marker(&self, line: &Line) -> &str {
        &self.text[line.span.start
            ..line.tick.as_ref().map_or(line.text_start, |tick| tick.mark.start - 1)]
    }

    fn next_marker(&self, line: &Line) -> String {
        let marker = self.marker(line);
        let digits = marker.trim_matches(|c: char| !c.is_ascii_digit());
        match (line.kind, digits.parse::<u32>()) {
            (Kind::Heading(level), _) => format!("{} ", "#".repeat(level)),
            (_, Ok(number)) => marker.replace(digits, &number.saturating_add(1).to_string()),
            _ => marker.to_owned(),
        }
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

    fn done_mark(&self) -> &str {
        let mut ticks = self.lines.iter().filter_map(|line| line.tick.as_ref());
        ticks.find(|tick| tick.flag == Flag::Done).map_or("x", |tick| &self.text[tick.mark.clone()])
    }
}

/// Where the head's commit hash stands, or would.
fn hash_span(head: &Line) -> Range<usize> {
    head.text_start + title::without_hash(head.text).len()..head.text_start + head.text.len()
}

/// The title led by its id as `model` is, if that reads back as the id.
fn named(id: &str, title: &str, model: &str) -> Option<String> {
    let like_model = title::split_id(model).and_then(|(own, _)| {
        let (before, after) = model.split_once(own)?;
        let joint = &after[..after.find(|c| !" :.)]*`-–—".contains(c)).unwrap_or(after.len())];
        let joint = &joint[..=joint.rfind(' ')?];
        let is_balanced = before.matches("**").count() == joint.matches("**").count();
        (is_balanced && before.is_ascii()).then(|| format!("{before}{id}{joint}{title}"))
    });
    let forms =
        like_model.into_iter().chain([format!("{id}: {title}"), format!("Task {id}: {title}")]);
    forms.into_iter().find(|form| title::split_id(form).is_some_and(|read| read.0 == id))
}

/// As many blanks as reach the text after `marker`.
fn blanked(marker: &str) -> String {
    let blanks = marker.replace(|c| c != '\t', " ");
    if marker.trim().is_empty() { blanks + "  " } else { blanks }
}

fn one_line(words: &str) -> String {
    text::line(words, usize::MAX)
}

fn code_span(command: &str) -> Result<String, Fault> {
    if command.contains(['\n', '\r']) {
        return Err(Fault::new("a check in a Markdown plan must fit on one line"));
    }
    let longest = command.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let (fence, space) = ("`".repeat(longest + 1), if longest > 0 { " " } else { "" });
    Ok(format!("{fence}{space}{command}{space}{fence}"))
}
