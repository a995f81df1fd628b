//! Merges two branches' versions of a plan, story by story.

use std::borrow::Cow;

use rustc_hash::FxHashSet;

use super::read::{Reader, parse};
use super::{Plan, Story, Syntax, follow, three_way};
use crate::util::encoding::Decoded;

/// A piece of a plan's text. Each story is a single piece, so that the merge of pieces does not see
/// edits inside a story.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Piece<'t> {
    /// A story of the base, by its index there.
    Kept(usize),
    /// The text of a story that the base does not have.
    Added(&'t str),
    /// Text outside the stories.
    Frame(&'t str),
}

struct Version<'t> {
    plan: Plan,
    pieces: Vec<Piece<'t>>,
    /// For each story of the base, its index and text in this version.
    kept: Vec<Option<(usize, &'t str)>>,
}

/// Merges two versions of a plan. Returns `None` if they conflict or a version does not parse.
pub fn merge(path: &str, base: &[u8], ours: &[u8], theirs: &[u8]) -> Option<Vec<u8>> {
    if base == theirs || ours == theirs {
        return Some(ours.to_vec());
    } else if base == ours {
        return Some(theirs.to_vec());
    }
    let files = [base, ours, theirs].map(Decoded::new);
    let origin = parse(path, base).ok()?;
    let cut = |bytes, file| Version::new(path, bytes, file, &origin);
    let (base, ours, theirs) =
        (cut(base, &files[0])?, cut(ours, &files[1])?, cut(theirs, &files[2])?);
    let stories = (0..origin.stories.len()).map(|index| merge_story(index, &base, &ours, &theirs));
    let stories = stories.collect::<Option<Vec<_>>>()?;

    // Insertions at the same place conflict in JSON unless they add stories, because both sides
    // might have added the same key to one object.
    let may_stack = |pieces: &[Piece]| {
        origin.syntax == Syntax::Markdown
            || pieces.iter().any(|piece| matches!(piece, Piece::Added(_)))
    };
    let separator = Reader::default().choose(path, &files[1].text).ok()?.1.separator();
    let flaws = ours.plan.flaws.len().max(theirs.plan.flaws.len());
    // In the wrong order, one side's story falls under the other's heading, or takes its check.
    [(&ours, &theirs), (&theirs, &ours)].into_iter().find_map(|(first, second)| {
        let pieces = three_way::merge(&base.pieces, &first.pieces, &second.pieces, may_stack)?;
        let (text, count) = join(pieces, stories.clone(), separator)?;
        let bytes = files[1].encode(&text);
        let merged = parse(path, &bytes).ok()?;
        let meanings: FxHashSet<_> = merged.stories.iter().map(meaning).collect();
        let is_sound = merged.stories.len() == count
            && merged.flaws.len() <= flaws
            && ours.added().chain(theirs.added()).all(|it| meanings.contains(&meaning(it)));
        is_sound.then_some(bytes)
    })
}

/// What a story takes from the lines around it, with its title.
fn meaning(story: &Story) -> (&str, &Option<String>, &[String], bool) {
    (&story.title, &story.check, &story.criteria, story.optional)
}

/// The text of `pieces`, and how many stories it has. `None` unless each of `stories` is used once.
fn join<'t>(
    pieces: Vec<Piece<'t>>,
    mut stories: Vec<Option<Cow<'t, str>>>,
    separator: &str,
) -> Option<(String, usize)> {
    let (mut text, mut count, mut last_end) = (String::new(), 0, None);
    let mut added = FxHashSet::default();
    for piece in pieces {
        let story = match piece {
            Piece::Frame(frame) => {
                text.push_str(frame);
                continue;
            }
            Piece::Kept(index) => stories[index].take()?,
            Piece::Added(story) => added.insert(story).then_some(story.into())?,
        };
        // If both sides added a story to an empty list, neither side wrote a separator.
        if let Some(end) = last_end.filter(|&end| text[end..].trim().is_empty()) {
            text.insert_str(end, separator);
        }
        text.push_str(&story);
        (count, last_end) = (count + 1, Some(text.len()));
    }
    stories.iter().all(Option::is_none).then_some((text, count))
}

/// Three versions of a plan that differ only where they cannot be merged story by story.
pub struct Narrowed {
    pub base: Vec<u8>,
    pub ours: Vec<u8>,
    pub theirs: Vec<u8>,
    /// The ids of the stories that the two sides changed in conflicting ways.
    pub changed: Vec<String>,
    /// The ids that the two sides gave to different new stories.
    pub added: Vec<String>,
}

/// Applies every story edit that merges cleanly to all three versions. Resolving the remaining
/// conflicts with either side then loses none of those edits. Returns `None` if a version does not
/// parse.
pub fn narrow(path: &str, base: &[u8], ours: &[u8], theirs: &[u8]) -> Option<Narrowed> {
    let files = [base, ours, theirs].map(Decoded::new);
    let origin = parse(path, base).ok()?;
    let cut = |bytes, file| Version::new(path, bytes, file, &origin);
    let (base, ours, theirs) =
        (cut(base, &files[0])?, cut(ours, &files[1])?, cut(theirs, &files[2])?);
    let merged: Vec<_> =
        (0..origin.stories.len()).map(|index| merge_story(index, &base, &ours, &theirs)).collect();
    let write = |version: &Version, file: &Decoded| {
        let pieces = version.pieces.iter().map(|piece| match *piece {
            Piece::Frame(text) | Piece::Added(text) => text,
            Piece::Kept(index) => match &merged[index] {
                Some(Some(story)) => story,
                _ => version.kept[index].map_or("", |kept| kept.1),
            },
        });
        file.encode(&pieces.collect::<String>())
    };
    let changed = origin.stories.iter().zip(&merged).filter(|(_, merged)| merged.is_none());
    let is_taken_twice = |story: &&Story| {
        let other = theirs.plan.position(&story.id).map(|index| &theirs.plan.stories[index]);
        story.has_id
            && origin.position(&story.id).is_none()
            && other.is_some_and(|other| other != *story)
    };
    Some(Narrowed {
        base: write(&base, &files[0]),
        ours: write(&ours, &files[1]),
        theirs: write(&theirs, &files[2]),
        changed: changed.map(|(story, _)| story.id.clone()).collect(),
        added: ours.plan.stories.iter().filter(is_taken_twice).map(|it| it.id.clone()).collect(),
    })
}

/// A base story's merged text: `Some(None)` if it was removed, `None` if the sides conflict.
fn merge_story<'t>(
    index: usize,
    base: &Version<'t>,
    ours: &Version<'t>,
    theirs: &Version<'t>,
) -> Option<Option<Cow<'t, str>>> {
    let [was, our, their] =
        [base, ours, theirs].map(|version| version.kept[index].map(|kept| kept.1));
    if their == was || their == our {
        return Some(our.map(Cow::from));
    } else if our == was {
        return Some(their.map(Cow::from));
    }
    let (before, mine, other) = (base.story(index)?, ours.story(index)?, theirs.story(index)?);
    if mine.flag != other.flag && mine.flag != before.flag && other.flag != before.flag {
        return None;
    }
    // One side's flag refers to the check and criteria that this side saw, so it conflicts with a
    // change to them on the other side.
    let changes_goal =
        |story: &Story| (&story.check, &story.criteria) != (&before.check, &before.criteria);
    if (changes_goal(mine) && other.flag != before.flag)
        || (changes_goal(other) && mine.flag != before.flag)
    {
        return None;
    }
    let merged = three_way::merge(&clauses(was?), &clauses(our?), &clauses(their?), |_| false)?;
    Some(Some(merged.concat().into()))
}

/// Splits `text` at line breaks, commas, brackets and braces. The delimiters are returned as
/// clauses too.
fn clauses(text: &str) -> Vec<&str> {
    let is_delimiter = |c| matches!(c, '\n' | '\r' | ',' | '[' | ']' | '{' | '}');
    let parts = text.split_inclusive(is_delimiter);
    let halves = parts.flat_map(|part| {
        <[&str; 2]>::from(part.split_at(part.trim_end_matches(is_delimiter).len()))
    });
    halves.filter(|half| !half.is_empty()).collect()
}

impl<'t> Version<'t> {
    fn new(path: &str, bytes: &[u8], file: &'t Decoded, base: &Plan) -> Option<Self> {
        let text = file.text.as_ref();
        let (plan, spans) = Reader::default().parse_with_spans(path, bytes).ok()?;
        let frame = |text| clauses(text).into_iter().map(Piece::Frame);
        let (mut pieces, mut kept, mut done) = (Vec::new(), vec![None; base.stories.len()], 0);
        for (index, (span, origin)) in spans.iter().zip(follow(base, &plan).origin).enumerate() {
            pieces.extend(frame(text.get(done..span.start)?));
            let story = text.get(span.clone())?;
            pieces.push(origin.map_or(Piece::Added(story), Piece::Kept));
            if let Some(origin) = origin {
                kept[origin] = Some((index, story));
            }
            done = span.end;
        }
        pieces.extend(frame(&text[done..]));
        Some(Self { plan, pieces, kept })
    }

    /// The stories that the base does not have.
    fn added(&self) -> impl Iterator<Item = &Story> {
        let pieces = self.pieces.iter().filter(|piece| !matches!(piece, Piece::Frame(_)));
        let stories = pieces.zip(&self.plan.stories);
        stories.filter(|(piece, _)| matches!(piece, Piece::Added(_))).map(|(_, story)| story)
    }

    fn story(&self, in_base: usize) -> Option<&Story> {
        self.kept[in_base].map(|(index, _)| &self.plan.stories[index])
    }
}
