//! Which files differ between two trees.

use std::cmp::Ordering;

use gix::objs::tree::name_order;

use super::objects::parse_tree;
use super::{Entry, Oid, Repo, path};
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
        let mut changes = Vec::new();
        let mut folders = vec![(String::new(), old, new)];
        while let Some((folder, old, new)) = folders.pop() {
            let (old_data, new_data) = (self.object(old, "tree")?, self.object(new, "tree")?);
            let (olds, news) = (parse_tree(old, &old_data)?, parse_tree(new, &new_data)?);
            for (name, old, new) in differing(&olds, &news) {
                let path = folder.clone() + &path::decode(name);
                if old.or(new).is_some_and(|entry| entry.is_tree()) {
                    let tree =
                        |entry: Option<Entry>| entry.map_or(self.empty_tree(), |tree| tree.id);
                    folders.push((path + "/", tree(old), tree(new)));
                } else {
                    changes.push(Change { path, old, new });
                }
            }
        }
        changes.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        Ok(changes)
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
