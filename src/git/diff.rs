//! Which files differ between two trees.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use gix::objs::tree::name_order;
use similar::TextDiff;

use super::objects::parse_tree;
use super::{Commit, Entry, Oid, Repo, path};
use crate::util::error::Result;

/// One file, link or submodule that was added, changed or removed. A move is two changes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    pub path: String,
    pub old: Option<Entry>,
    pub new: Option<Entry>,
}

impl Change {
    /// The content before, if that was a regular file.
    pub fn old_blob(&self) -> Option<Oid> {
        self.old.filter(Entry::is_file).map(|entry| entry.id)
    }

    /// The content after, if that is a regular file.
    pub fn new_blob(&self) -> Option<Oid> {
        self.new.filter(Entry::is_file).map(|entry| entry.id)
    }
}

impl Repo {
    /// The changes from `old` to `new`, sorted by path. Identical subtrees are never read.
    pub fn diff(&self, old: Oid, new: Oid) -> Result<Vec<Change>> {
        Ok(self.diff_each(&[(old, new)])?.pop().unwrap_or_default())
    }

    /// The [`diff`](Self::diff) of each pair of trees, one level of folders at a time.
    pub fn diff_each(&self, pairs: &[(Oid, Oid)]) -> Result<Vec<Vec<Change>>> {
        let mut changes = vec![Vec::new(); pairs.len()];
        let roots = pairs.iter().enumerate();
        let mut level: Vec<_> =
            roots.map(|(index, &trees)| (String::new(), index, trees)).collect();
        while !level.is_empty() {
            if pairs.len() > 1 {
                self.sort_for_unpacking(&mut level)?;
            }
            for (folder, index, (old, new)) in std::mem::take(&mut level) {
                let (old_data, new_data) = (self.object(old, "tree")?, self.object(new, "tree")?);
                let (olds, news) = (parse_tree(old, &old_data)?, parse_tree(new, &new_data)?);
                for (name, old, new) in differing(&olds, &news) {
                    let path = folder.clone() + &path::decode(name);
                    let tree = |entry: Option<Entry>| entry.map_or(self.empty_tree(), |it| it.id);
                    match old.or(new).is_some_and(|entry| entry.is_tree()) {
                        true => level.push((path + "/", index, (tree(old), tree(new)))),
                        false => changes[index].push(Change { path, old, new }),
                    }
                }
            }
        }
        changes.iter_mut().for_each(|it| it.sort_unstable_by(|a, b| a.path.cmp(&b.path)));
        Ok(changes)
    }

    /// A pack stores a folder's versions as a chain of deltas, which may run forwards or backwards in
    /// time. Read in that direction, each version finds its base in the cache.
    fn sort_for_unpacking(&self, level: &mut [(String, usize, (Oid, Oid))]) -> Result<()> {
        level.sort_unstable_by(|a, b| (&a.0, a.1).cmp(&(&b.0, b.1)));
        let depth =
            |tree| -> Result<u32> { Ok(self.header(tree)?.map_or(0, |header| header.depth)) };
        for versions in level.chunk_by_mut(|a, b| a.0 == b.0).filter(|it| it.len() > 2) {
            let mut growth = 0;
            for &(_, _, (old, new)) in versions.iter().step_by(versions.len().div_ceil(3)) {
                growth += depth(new)?.cmp(&depth(old)?) as i32;
            }
            if growth < 0 {
                versions.reverse();
            }
        }
        Ok(())
    }

    /// What `commits` change together, sorted by path: each file from before the first of them
    /// that changes it to after the last. They must be oldest first.
    pub fn combined_diff(&self, commits: &[Commit]) -> Result<Vec<Change>> {
        let mut changes = BTreeMap::<String, Change>::new();
        for commit in commits {
            for change in self.changes_in(commit)? {
                let new = change.new;
                changes.entry(change.path.clone()).or_insert(change).new = new;
            }
        }
        Ok(changes.into_values().filter(|change| change.old != change.new).collect())
    }

    /// The text of a file before and after a change. `None` if either is binary or too large.
    pub fn texts(&self, change: &Change) -> Result<Option<(String, String)>> {
        let text = |entry: Option<Entry>| match entry {
            Some(entry) if entry.is_file() => self.text(Some(entry.id)),
            Some(_) => Ok(None),
            None => Ok(Some(String::new())),
        };
        Ok(text(change.old)?.zip(text(change.new)?))
    }

    /// The changes as a unified diff. It depends on no setting, and starts no program.
    pub fn patch(&self, changes: &[Change]) -> Result<String> {
        let mut patch = String::new();
        for change @ Change { path, old, new } in changes {
            let name = |side, entry: &Option<Entry>| match entry {
                Some(_) => format!("{side}/{path}"),
                None => "/dev/null".into(),
            };
            let (from, to) = (name("a", old), name("b", new));
            patch += &format!("diff --git a/{path} b/{path}\n");
            patch += &match self.texts(change)? {
                Some((old, new)) => {
                    TextDiff::from_lines(&old, &new).unified_diff().header(&from, &to).to_string()
                }
                None => format!("Binary files {from} and {to} differ\n"),
            };
        }
        Ok(patch)
    }
}

type Named<'a> = (&'a [u8], Entry);

/// The entries that differ between two sorted trees, paired by name. A file is never paired with a
/// folder of the same name.
fn differing<'a>(
    mut olds: &[Named<'a>],
    mut news: &[Named<'a>],
) -> Vec<(&'a [u8], Option<Entry>, Option<Entry>)> {
    let mut pairs = Vec::new();
    loop {
        let order = match (olds.first(), news.first()) {
            (None, None) => return pairs,
            (Some(_), None) => Ordering::Less,
            (None, Some(_)) => Ordering::Greater,
            (Some(old), Some(new)) => name_order(old.0, old.1.is_tree(), new.0, new.1.is_tree()),
        };
        let old = order.is_le().then(|| olds.split_off_first()).flatten();
        let new = order.is_ge().then(|| news.split_off_first()).flatten();
        if let Some((name, _)) = old.or(new).filter(|_| old != new) {
            pairs.push((*name, old.map(|old| old.1), new.map(|new| new.1)));
        }
    }
}
