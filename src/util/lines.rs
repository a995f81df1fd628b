//! Lines of text, whichever of the three line endings a file uses.

use rustc_hash::FxHashMap;

/// The line ending that `text` uses first.
pub fn newline(text: &str) -> &'static str {
    match memchr::memchr2(b'\r', b'\n', text.as_bytes()).map(|at| &text.as_bytes()[at..]) {
        Some([b'\r', b'\n', ..]) => "\r\n",
        Some([b'\r', ..]) if !text.contains('\n') => "\r",
        _ => "\n",
    }
}

/// What must follow `text` to leave one blank line below it.
pub fn gap_after(text: &str) -> String {
    let ending = &text[text.trim_end().len()..];
    let newline = newline(text);
    let present =
        if text.is_empty() { 2 } else { ending.matches(&newline[newline.len() - 1..]).count() };
    newline.repeat(2_usize.saturating_sub(present))
}

/// Each line's offset and its text without the ending, whichever of the three that is.
pub fn split(text: &str) -> impl Iterator<Item = (usize, &str)> + Clone {
    let mut next = 0;
    std::iter::from_fn(move || {
        let start = next;
        let rest = text.get(start..).filter(|rest| !rest.is_empty())?;
        let length = memchr::memchr2(b'\r', b'\n', rest.as_bytes()).unwrap_or(rest.len());
        next += length + if rest[length..].starts_with("\r\n") { 2 } else { 1 };
        Some((start, &rest[..length]))
    })
}

/// A line such as `---` that closes an entry or underlines a heading.
pub fn is_rule(line: &str) -> bool {
    let line = line.trim_end();
    line.len() >= 3 && b"-=".iter().any(|&mark| line.bytes().all(|byte| byte == mark))
}

/// The lines of `new` that `old` lacks, wherever they were inserted.
pub fn added(old: &str, new: &str) -> String {
    let (old, new) = differing_lines(old, new);
    let mut known: FxHashMap<&str, usize> = FxHashMap::default();
    for (_, line) in split(old) {
        *known.entry(line).or_default() += 1;
    }
    let mut added = String::new();
    for (_, line) in split(new) {
        match known.get_mut(line) {
            Some(count @ 1..) => *count -= 1,
            _ => added.extend([line, "\n"]),
        }
    }
    added
}

/// Both texts without most of the lines that they share at either end.
fn differing_lines<'a>(old: &'a str, new: &'a str) -> (&'a str, &'a str) {
    const STRIDE: usize = 256;
    let chunks = old.as_bytes().chunks_exact(STRIDE).zip(new.as_bytes().chunks_exact(STRIDE));
    let equal = chunks.take_while(|(old, new)| old == new).count() * STRIDE;
    let start = memchr::memrchr(b'\n', &old.as_bytes()[..equal]).map_or(0, |at| at + 1);
    let (old, new) = (&old[start..], &new[start..]);
    let chunks = old.as_bytes().rchunks_exact(STRIDE).zip(new.as_bytes().rchunks_exact(STRIDE));
    let equal = chunks.take_while(|(old, new)| old == new).count() * STRIDE;
    let tail = &old.as_bytes()[old.len() - equal..];
    let same = memchr::memchr(b'\n', tail).map_or(0, |at| equal - at - 1);
    (&old[..old.len() - same], &new[..new.len() - same])
}
