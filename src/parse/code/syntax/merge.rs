//! Joins two outlines of a file: the behaviour of the old, and the names of both.

use rustc_hash::{FxHashMap, FxHashSet};

use super::language::{Admission, Language, NewNames, Place};
use super::moves::{MovedBody, Moves};
use super::outline::{Item, Kind, Line, Rank, pair, write, write_inside};
use super::tree::{Edit, Node, among, edited};

/// A body made of only these is empty already. Emptying it again could turn a stub's `0` into
/// `undefined`, and let a test of the stub fail.
const EMPTY_WORDS: &str =
    "{ } ( ) [ ] ; , & new return pass ... 0 0.0 false False null None nil undefined \"\" ''";

/// A declaration made of only these and its name says nothing that a test could check.
const BARE_WORDS: &str = "export default pub public const let var class struct interface type = : ; \
    { } ( ) [ ] pass ... null None nil undefined";

/// What the merges of a work came across.
#[derive(Default)]
pub struct Findings {
    pub took_behaviour: bool,
    pub kept_functions: bool,
    pub kept_declarations: bool,
}

/// What becomes of the bodies of the functions that the work added.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum NewBodies {
    Emptied,
    /// Only the changes to older code are taken out.
    Kept,
}

pub struct Merge<'a, 'b> {
    pub language: &'a dyn Language,
    pub new_bodies: NewBodies,
    pub new_names: &'a NewNames,
    pub moves: &'a Moves<'a>,
    pub findings: &'b mut Findings,
}

impl<'a> Merge<'a, '_> {
    pub fn file(&mut self, old: &'a [Item<'a>], new: &'a [Item<'a>]) -> String {
        let place = Place { old_parent: None, parent: None, new_names: self.new_names };
        write(self.list(old, new, &place), "")
    }

    /// The old order holds, since it can be behaviour. A new item follows what it followed.
    fn list(&mut self, old: &'a [Item<'a>], new: &'a [Item<'a>], place: &Place) -> Vec<Line<'a>> {
        let old_keys: FxHashSet<&String> = old.iter().flat_map(|it| &it.keys).collect();
        let mut partners = vec![None; old.len()];
        let mut insertions: FxHashMap<usize, Vec<Line>> = FxHashMap::default();
        let mut slot = 0;
        for (item, partner) in new.iter().zip(pair(old, new)) {
            if let Some(at) = partner {
                partners[at] = Some(item);
                let statement = old[at..].iter().take_while(|it| it.node == old[at].node);
                slot = slot.max(at + statement.count());
            } else if item.kind == Kind::Value
                && item.global.is_none()
                && item.keys.iter().any(|it| old_keys.contains(it))
                && !self.language.is_compiled()
            {
                // A second assignment to an old name.
                self.findings.took_behaviour = true;
            } else {
                insertions.entry(slot).or_default().extend(self.added(item, place));
            }
        }
        let mut lines = insertions.remove(&0).unwrap_or_default();
        for (at, (item, partner)) in old.iter().zip(partners).enumerate() {
            lines.extend(match partner {
                Some(new) => self.changed(item, new, place),
                None => self.removed(item),
            });
            lines.extend(insertions.remove(&(at + 1)).unwrap_or_default());
        }
        lines
    }

    fn changed(&mut self, old: &'a Item<'a>, new: &'a Item<'a>, place: &Place) -> Option<Line<'a>> {
        if old.kind != new.kind && self.moves.destination(old).is_some() {
            return Some(Line::unchanged(new));
        }
        if old.kind == Kind::Import && self.moves.origin(new).is_some() {
            return self.added(new, place);
        }
        if old.same_code(new) {
            return Some(Line::unchanged(if old.piece.is_some() { old } else { new }));
        }
        if old.inside.is_some() && new.inside.is_some() && old.core.kind() == new.core.kind() {
            return Some(self.group(old, new));
        }
        if new.kind == Kind::Description {
            self.findings.kept_declarations = true;
            let blend = self.language.blend(old, new);
            return Some(Line::new(new, blend.as_deref().unwrap_or(new.text())));
        }
        self.findings.took_behaviour = true;
        Some(Line::new(old, self.language.blend(old, new).as_deref().unwrap_or(old.text())))
    }

    fn group(&mut self, old: &'a Item<'a>, new: &'a Item<'a>) -> Line<'a> {
        let is_compiled = self.language.is_compiled();
        let frame = |it: &Item| {
            [&it.attributes(), it.header(), it.footer()].concat().replace(char::is_whitespace, "")
        };
        if frame(old) != frame(new) {
            self.findings.kept_declarations |= is_compiled;
            self.findings.took_behaviour |= !is_compiled;
        }
        let place = Place { old_parent: Some(old), parent: Some(new), new_names: self.new_names };
        let lines = self.list(&old.members, &new.members, &place);
        let holder = if is_compiled { new } else { old };
        Line::new(holder, write_inside(holder, lines))
    }

    fn removed(&mut self, old: &'a Item<'a>) -> Option<Line<'a>> {
        if old.kind == Kind::Test {
            return None;
        }
        if let Some(path) = self.moves.destination(old) {
            return self
                .language
                .forward(old, path)
                .map(|text| Line { bare: true, ..Line::new(old, text) });
        }
        if old.kind == Kind::Group {
            let lines = old.members.iter().filter_map(|it| self.removed(it)).collect();
            return Some(Line::new(old, write_inside(old, lines)));
        }
        self.findings.took_behaviour |= !matches!(old.kind, Kind::Import | Kind::Description);
        Some(Line::unchanged(old))
    }

    fn added(&mut self, new: &'a Item<'a>, place: &Place) -> Option<Line<'a>> {
        if let Some(origin) = self.moves.origin(new) {
            self.findings.kept_functions = true;
            return match origin {
                Some(old) => self.changed(old, new, place),
                None => Some(Line::unchanged(new)),
            };
        }
        if new.kind == Kind::Test || self.moves.is_moved_statement(new) {
            return Some(Line::unchanged(new));
        }
        let (mut edits, rank) = match self.language.admit(new, place) {
            Admission::With(edits) if new.kind != Kind::Statement => (edits, new.rank),
            Admission::Last(edits) => (edits, Rank::Last),
            _ => {
                self.findings.took_behaviour = true;
                return None;
            }
        };
        self.findings.kept_declarations |= new.kind != Kind::Import && !is_only_name(new);
        if new.piece.is_some() {
            return Some(Line::unchanged(new));
        }
        if new.kind == Kind::Group {
            let place = Place { old_parent: None, parent: Some(new), new_names: self.new_names };
            let lines = self.list(&[], &new.members, &place);
            return Some(Line::new(new, write_inside(new, lines)));
        }
        let functions = new.node.outermost(|it| self.language.is_function(it));
        if new.kind == Kind::Function
            && functions.iter().any(|it| self.moves.moved_body(*it).is_some())
        {
            // A function that only moved keeps its decorators too.
            edits.clear();
        }
        edits.extend(functions.into_iter().flat_map(|it| self.emptied(it)));
        Some(Line { rank, ..Line::new(new, edited(new.node.source, new.node.range(), edits)) })
    }

    fn emptied(&mut self, function: Node) -> Vec<Edit> {
        let Some(body) = function.field("body") else { return Vec::new() };
        let edits = match self.moves.moved_body(function) {
            Some(MovedBody::Kept) => Vec::new(),
            Some(MovedBody::Restored(old)) => vec![Edit::replace(body, *old)],
            None if self.new_bodies == NewBodies::Kept => Vec::new(),
            None if self.is_empty(body) => Vec::new(),
            None => self.language.empty(function),
        };
        self.findings.took_behaviour |= !edits.is_empty();
        self.findings.kept_functions |= edits.is_empty();
        edits
    }

    /// A body that only makes a value of a new type is as good as empty. Without it, a test of a
    /// stub would fail for want of something to call the stub on.
    fn is_empty(&self, body: Node) -> bool {
        let tokens: Vec<_> = body.code_tokens().chain([""]).collect();
        let is_type = |name: &str| {
            among(name, "cls Self")
                || (self.new_names.all.contains(name) && !self.new_names.functions.contains(name))
        };
        tokens
            .windows(2)
            .all(|it| among(it[0], EMPTY_WORDS) || (is_type(it[0]) && among(it[1], "( {")))
    }
}

fn is_only_name(item: &Item) -> bool {
    item.node.code_tokens().all(|it| it == item.name || among(it, BARE_WORDS))
}
