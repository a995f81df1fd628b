//! A three-way merge of sequences in which neighbouring changes do not conflict.

use std::hash::Hash;
use std::ops::Range;

use similar::{Algorithm, DiffTag, capture_diff_slices};

/// One side's replacement of a range of the base.
struct Change<'s, T> {
    base: Range<usize>,
    with: &'s [T],
}

/// Applies both sides' changes to `base`, or returns `None` if they change the same element. If
/// both sides insert at the same place and `may_stack` accepts both insertions, ours goes before
/// theirs.
pub fn merge<T: Clone + Hash + Ord>(
    base: &[T],
    ours: &[T],
    theirs: &[T],
    may_stack: impl Fn(&[T]) -> bool,
) -> Option<Vec<T>> {
    let mut changes = changes(base, ours);
    changes.extend(self::changes(base, theirs));
    changes.sort_by_key(|change| (change.base.start, change.base.end));
    let mut merged = Vec::with_capacity(ours.len().max(theirs.len()));
    let mut done = 0;
    let mut previous: Option<&Change<T>> = None;
    for change in &changes {
        match previous.filter(|previous| previous.base == change.base) {
            Some(other) if other.with == change.with => {}
            Some(other)
                if change.base.is_empty() && may_stack(other.with) && may_stack(change.with) =>
            {
                if !other.with.starts_with(change.with) {
                    merged.extend_from_slice(
                        change.with.strip_prefix(other.with).unwrap_or(change.with),
                    );
                }
            }
            Some(_) => return None,
            None => {
                merged.extend_from_slice(base.get(done..change.base.start)?);
                merged.extend_from_slice(change.with);
            }
        }
        (done, previous) = (change.base.end, Some(change));
    }
    merged.extend_from_slice(&base[done..]);
    Some(merged)
}

fn changes<'s, T: Hash + Ord>(base: &[T], side: &'s [T]) -> Vec<Change<'s, T>> {
    let mut spans: Vec<(Range<usize>, Range<usize>)> = Vec::new();
    // Track the positions here, because the diff's position is unreliable for the side that an
    // operation does not change.
    let (mut at_base, mut at_side) = (0, 0);
    for operation in capture_diff_slices(Algorithm::Myers, base, side) {
        let (old, new) = (
            at_base..at_base + operation.old_range().len(),
            at_side..at_side + operation.new_range().len(),
        );
        (at_base, at_side) = (old.end, new.end);
        match spans.last_mut() {
            _ if operation.tag() == DiffTag::Equal => {}
            Some(last) if last.0.end == old.start => (last.0.end, last.1.end) = (old.end, new.end),
            _ => spans.push((old, new)),
        }
    }
    // An insertion among repeated elements could be placed in several ways. Slide it to the last
    // place on both sides, so that one side's entry does not land inside the other's.
    let mut changes: Vec<Change<T>> = Vec::new();
    let mut spans = spans.into_iter().peekable();
    while let Some((mut old, mut new)) = spans.next() {
        while old.is_empty() && base.get(old.start).is_some_and(|next| *next == side[new.start]) {
            (old, new) = (old.start + 1..old.start + 1, new.start + 1..new.end + 1);
            if let Some(next) = spans.next_if(|next| next.0.start == old.end) {
                (old.end, new.end) = (next.0.end, next.1.end);
            }
        }
        changes.push(Change { base: old, with: &side[new] });
    }
    changes
}
