//! A few lines of a diff, chosen as evidence.

use std::ops::Range;

use serde::Serialize;
use similar::{ChangeTag, TextDiff};

use crate::git::{Change, Repo};
use crate::parse::code::syntax::{self, TestCase};
use crate::parse::code::tests::{is_test_file, may_contain_tests};
use crate::parse::code::{self, Role};
use crate::util::error::Result;
use crate::util::{lines, text};

const MOST_LINES: usize = 14;
const LONGEST_LINE: usize = 160;
/// How many files are shown when the changed test itself cannot be found.
const MOST_FILES: usize = 3;
/// Stands for lines that are left out.
const GAP: &str = " …";

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Excerpt {
    pub path: String,
    /// Where the first line is, or was, in the file after the change. Counted from 1.
    pub line: usize,
    /// Each begins with `-`, `+` or a space.
    pub lines: Vec<String>,
}

/// One line of a diff, with its index in the file before and after.
struct Row<'a> {
    tag: ChangeTag,
    text: &'a str,
    old: usize,
    new: usize,
}

impl Excerpt {
    /// The start of a change, or of its first edit to a test. `None` if it changes no line of text.
    pub fn of_change(repo: &Repo, change: &Change) -> Result<Option<Self>> {
        Ok(repo.texts(change)?.and_then(|(old, new)| Self::of_texts(&change.path, &old, &new)))
    }

    fn of_texts(path: &str, old: &str, new: &str) -> Option<Self> {
        let rows = rows(old, new);
        let cases = is_test_file(path).then(|| syntax::tests_in(path, new).ok()).flatten();
        let is_in_test =
            |row: &Row| cases.iter().flatten().any(|it| it.lines.contains(&(row.new + 1)));
        let first = |is_wanted: &dyn Fn(&Row) -> bool| {
            rows.iter().position(|row| {
                row.tag != ChangeTag::Equal && !is_blank(row.text) && is_wanted(row)
            })
        };
        let start = first(&is_in_test).or_else(|| first(&|row| !is_import(row.text))).unwrap_or(0);
        let has_context = start > 0 && rows[start - 1].tag == ChangeTag::Equal;
        Self::of_rows(path, &rows[start - usize::from(has_context)..], false)
    }

    /// The start of a file.
    pub fn of_file(path: &str, content: &str) -> Self {
        let numbered = || lines_of(content).into_iter().zip(1..).filter(|it| !is_blank(it.0));
        let lines = numbered().map(|(line, _)| shown(" ", line)).collect();
        Self::new(path, numbered().next().map_or(1, |first| first.1), lines)
    }

    /// The changed lines, each with a neighbour on either side. A test's first line has its name,
    /// so `keeps_first` keeps that too.
    fn of_rows(path: &str, rows: &[Row], keeps_first: bool) -> Option<Self> {
        let rows: Vec<_> = rows.iter().filter(|row| !is_blank(row.text)).collect();
        let is_edit = |index: usize| rows.get(index).is_some_and(|it| it.tag != ChangeTag::Equal);
        (0..rows.len()).find(|&index| is_edit(index))?;
        let is_kept = |&index: &usize| {
            (index.saturating_sub(1)..=index + 1).any(is_edit) || (keeps_first && index == 0)
        };
        let kept: Vec<_> = (0..rows.len()).filter(is_kept).collect();
        let mut lines = Vec::new();
        for (place, &index) in kept.iter().enumerate() {
            if place > 0 && kept[place - 1] + 1 < index {
                lines.push(GAP.into());
            }
            lines.push(shown(&rows[index].tag.to_string(), rows[index].text));
        }
        Some(Self::new(path, rows[*kept.first()?].new + 1, lines))
    }

    fn new(path: &str, line: usize, mut lines: Vec<String>) -> Self {
        if lines.len() > MOST_LINES {
            lines.splice(MOST_LINES - 1.., [GAP.into()]);
        }
        Self { path: path.into(), line, lines }
    }
}

/// How `changes` alter each of the tests with these ids. A test can also be changed from outside,
/// through a helper or a setting. So if none is found, these are the other changes to tests.
pub fn of_older_tests(repo: &Repo, changes: &[Change], ids: &[String]) -> Result<Vec<Excerpt>> {
    let is_in = |id: &str, change: &Change| {
        id.strip_prefix(&change.path).is_some_and(|rest| rest.is_empty() || rest.starts_with("::"))
    };
    let mut excerpts = Vec::new();
    for change in changes.iter().filter(|it| it.old.is_some() && may_contain_tests(&it.path)) {
        // Some runners' ids begin with a package or a class, and not with a file.
        let may_be_here =
            |id: &&String| is_in(id, change) || !changes.iter().any(|it| is_in(id, it));
        let Some((old, new)) = repo.texts(change)? else { continue };
        let (cases, rows) =
            (syntax::tests_in(&change.path, &old).unwrap_or_default(), rows(&old, &new));
        for case in ids.iter().filter(may_be_here).filter_map(|id| case_for(&cases, id)) {
            let own = within(&rows, case.lines.start() - 1..*case.lines.end());
            let excerpt = Excerpt::of_rows(&change.path, own, true);
            excerpts.extend(excerpt.filter(|excerpt| !excerpts.contains(excerpt)));
        }
    }
    if excerpts.is_empty() {
        let is_named = |change: &Change| ids.iter().any(|id| is_in(id, change));
        let mut others: Vec<_> =
            changes.iter().filter(|it| is_named(it) || may_affect_tests(it)).collect();
        others.sort_by_key(|change| !is_named(change));
        for change in others.into_iter().take(MOST_FILES) {
            excerpts.extend(Excerpt::of_change(repo, change)?);
        }
    }
    Ok(excerpts)
}

/// Whether the change could alter a test that was there before it.
fn may_affect_tests(change: &Change) -> bool {
    Role::affects_all_tests(&change.path)
        || code::has_test_settings(&change.path)
        || (change.old.is_some() && Role::of(&change.path) == Role::Test)
}

/// The test whose title is the longest that the id contains.
fn case_for<'a>(cases: &'a [TestCase], id: &str) -> Option<&'a TestCase> {
    let name = id.split_once("::").map_or(id, |(_, name)| name);
    let likeness = |case: &&TestCase| {
        // A title such as `adds %d` is filled in when the test runs.
        let fixed = case.title.split(['%', '$', '{']).next().unwrap_or_default();
        let shared = text::words(&case.name).filter(|word| name.contains(word)).count();
        (!fixed.is_empty() && name.contains(fixed)).then_some((fixed.len(), shared))
    };
    cases.iter().filter(|case| likeness(case).is_some()).max_by_key(likeness)
}

/// The rows for these lines of the old file, with what was put in their place or just above them.
fn within<'a, 'b>(rows: &'a [Row<'b>], old: Range<usize>) -> &'a [Row<'b>] {
    let mut start = rows.partition_point(|row| row.old < old.start);
    let mut end = rows.partition_point(|row| row.old < old.end);
    // Lines added above the test belong to it only as far up as a blank line, as a decorator does.
    let above = rows[start..].iter().take_while(|row| row.tag == ChangeTag::Insert);
    start += above.enumerate().filter(|it| is_blank(it.1.text)).last().map_or(0, |it| it.0 + 1);
    if rows[..end].last().is_some_and(|row| row.tag == ChangeTag::Delete) {
        let replaces = |row: &&Row| row.tag == ChangeTag::Insert && !is_blank(row.text);
        end += rows[end..].iter().take_while(replaces).count();
    }
    &rows[start.min(end)..end]
}

/// The line endings are left out, so that a change of those alone is no change.
fn rows<'a>(old: &'a str, new: &'a str) -> Vec<Row<'a>> {
    let (old_lines, new_lines) = (lines_of(old), lines_of(new));
    let (mut old, mut new, mut rows) = (0, 0, Vec::new());
    for tag in TextDiff::configure()
        .diff_slices(&old_lines, &new_lines)
        .iter_all_changes()
        .map(|it| it.tag())
    {
        let text = if tag == ChangeTag::Insert { new_lines[new] } else { old_lines[old] };
        rows.push(Row { tag, text, old, new });
        old += usize::from(tag != ChangeTag::Insert);
        new += usize::from(tag != ChangeTag::Delete);
    }
    rows
}

fn lines_of(content: &str) -> Vec<&str> {
    lines::split(content.trim_start_matches('\u{feff}')).map(|(_, line)| line).collect()
}

/// A file's imports could fill an excerpt, and show nothing of what it does.
fn is_import(line: &str) -> bool {
    let first = line.split(' ').next().unwrap_or_default();
    text::is_among(first, "import from use using package #include") || line.contains("= require(")
}

fn is_blank(line: &str) -> bool {
    line.trim().is_empty()
}

fn shown(sign: &str, line: &str) -> String {
    format!("{sign}{}", text::clip(&line.trim_end().replace('\t', "    "), LONGEST_LINE))
}

#[cfg(test)]
mod tests {
    use super::*;

    const OLD: &str = "def test_a():\n    assert a() == 1\n\ndef test_b():\n    x = 1\n    y = 2\n    \
                       z = 3\n    assert b() == 2\n";

    fn excerpt(new: &str, id: &str) -> Option<(usize, String)> {
        let cases = syntax::tests_in("test_x.py", OLD).unwrap();
        let lines = &case_for(&cases, id)?.lines;
        let rows = rows(OLD, new);
        let found = Excerpt::of_rows("", within(&rows, lines.start() - 1..*lines.end()), true)?;
        Some((found.line, found.lines.join("\n")))
    }

    #[test]
    fn a_changed_assertion_is_shown_under_its_tests_name_and_without_its_neighbours() {
        let new = OLD.replace("b() == 2", "b()").replace("a() == 1", "a() == 5")
            + "\ndef test_c():\n    pass\n";
        let wanted = " def test_b():\n …\n     z = 3\n-    assert b() == 2\n+    assert b()";
        assert_eq!(excerpt(&new, "test_x.py::test_b"), Some((4, wanted.into())));
        assert_eq!(excerpt(&new.replace('\n', "\r\n"), "x::test_b[1]"), Some((4, wanted.into())));
    }

    #[test]
    fn a_new_file_is_shown_from_its_first_test_or_else_after_its_imports() {
        let content = "import os\nfrom a import b\n\nLIMIT = 1\n\ndef test_a():\n    pass\n";
        let start =
            |path| Excerpt::of_texts(path, "", content).map(|it| (it.line, it.lines[0].clone()));
        assert_eq!(start("test_x.py"), Some((6, "+def test_a():".into())));
        assert_eq!(start("x.py"), Some((4, "+LIMIT = 1".into())));
    }

    #[test]
    fn a_skip_and_a_removal_are_shown_and_an_untouched_test_is_not() {
        let skipped = OLD.replace("def test_b", "def test_new():\n    pass\n\n@skip\ndef test_b");
        assert_eq!(excerpt(&skipped, "x::test_b").unwrap().1, "+@skip\n def test_b():");
        assert_eq!(excerpt(&skipped, "x::test_a"), None);
        let removed = excerpt(OLD.split_once("\n\n").unwrap().1, "x::test_a").unwrap();
        assert_eq!(removed.1, "-def test_a():\n-    assert a() == 1");
    }
}
