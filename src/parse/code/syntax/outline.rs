//! A file as a list of items, in terms that hold for every language.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::tree::Node;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Function,
    /// A name with an initialiser.
    Value,
    /// A class, type or module, with members.
    Group,
    /// A name with no body. Its old form returns, since old bodies were written for that.
    Declaration,
    /// Something that no old body depends on, such as a TypeScript type. Its new form stays.
    Description,
    Import,
    /// Does something, and gives no name.
    Statement,
    /// Rust's inline tests.
    Test,
}

/// Where in its list an item must be, whatever the order of the two versions.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    First,
    Early,
    Anywhere,
    Last,
}

pub struct Item<'a> {
    pub kind: Kind,
    pub name: String,
    /// Two items are versions of each other if they share a key.
    pub keys: Vec<String>,
    /// A key that holds across files, where declaring it twice would be an error.
    pub global: Option<String>,
    /// All of it, with `export` and decorators.
    pub node: Node<'a>,
    /// The function, value or type itself.
    pub core: Node<'a>,
    /// The comments and attributes above it.
    pub notes: &'a str,
    /// The keyword of the Go block that it was in.
    pub prefix: &'static str,
    pub separator: &'static str,
    pub rank: Rank,
    /// For one of the names in a statement: a statement for it alone, and how many names there are.
    pub piece: Option<(String, usize)>,
    pub members: Vec<Item<'a>>,
    /// Where its members are written, if it can have any.
    pub inside: Option<Range<usize>>,
}

impl<'a> Item<'a> {
    pub fn new(kind: Kind, name: impl Into<String>, node: Node<'a>) -> Self {
        let name = name.into();
        Self {
            kind,
            keys: vec![name.clone()],
            name,
            global: None,
            node,
            core: node,
            notes: "",
            prefix: "",
            separator: "",
            rank: Rank::Anywhere,
            piece: None,
            members: Vec::new(),
            inside: None,
        }
    }

    /// An item that is known only by how it is spelled.
    pub fn unnamed(kind: Kind, node: Node<'a>) -> Self {
        Self::new(kind, "", node).keyed(node.spelling())
    }

    /// An item that gives several names at once.
    pub fn of_names(kind: Kind, names: Vec<&str>, node: Node<'a>) -> Self {
        let Some(first) = names.first() else { return Self::unnamed(kind, node) };
        Self {
            keys: names.iter().map(|it| it.to_string()).collect(),
            ..Self::new(kind, *first, node)
        }
    }

    /// One item for each name and text.
    pub fn pieces(kind: Kind, node: Node<'a>, pieces: Vec<(String, String)>) -> Vec<Self> {
        let count = pieces.len();
        let item =
            |(name, text)| Self { piece: Some((text, count)), ..Self::new(kind, name, node) };
        pieces.into_iter().map(item).collect()
    }

    pub fn keyed(self, key: impl Into<String>) -> Self {
        Self { keys: vec![key.into()], ..self }
    }

    pub fn ranked(self, rank: Rank) -> Self {
        Self { rank, ..self }
    }

    pub fn around(self, core: Node<'a>) -> Self {
        Self { core, ..self }
    }

    pub fn ending(self, separator: &'static str) -> Self {
        Self { separator, ..self }
    }

    /// With members that are between the brackets of `body`.
    pub fn holding(self, body: Node<'a>, members: Vec<Self>) -> Self {
        Self { members, inside: Some(body.start() + 1..body.end().saturating_sub(1)), ..self }
    }

    pub fn text(&self) -> &str {
        self.piece.as_ref().map_or(self.node.text(), |(text, _)| text)
    }

    /// Its text up to its members.
    pub fn header(&self) -> &'a str {
        self.node
            .slice(self.node.start()..self.inside.as_ref().map_or(self.node.end(), |it| it.start))
    }

    /// Its text after its members.
    pub fn footer(&self) -> &'a str {
        self.node.slice(self.inside.as_ref().map_or(self.node.end(), |it| it.end)..self.node.end())
    }

    /// The notes that are code, without white space.
    pub fn attributes(&self) -> String {
        let mut code = notes_of(self.node);
        code.retain(|it| !it.is_comment());
        code.iter().rev().flat_map(|it| it.tokens()).collect()
    }

    pub fn same_code(&self, other: &Self) -> bool {
        let same = match (&self.piece, &other.piece) {
            (None, None) => self.node.same_code(other.node),
            _ => self.text() == other.text(),
        };
        same && (self.notes == other.notes || self.attributes() == other.attributes())
    }
}

/// Whether the node belongs to the item below it.
fn is_note(node: Node) -> bool {
    node.is("attribute_item decorator") || (node.kind().ends_with("comment") && !is_inner_doc(node))
}

/// Whether it is Rust's `//!`, which belongs to the module around it.
pub fn is_inner_doc(node: Node) -> bool {
    node.kind().ends_with("comment") && node.field("inner").is_some()
}

/// The comments and attributes above a node, nearest first.
pub fn notes_of(node: Node) -> Vec<Node> {
    std::iter::successors(node.previous(), |it| it.previous())
        .take_while(|it| is_note(*it))
        .collect()
}

/// The items among the children of `parent`, each with its notes.
pub fn items_in<'a>(
    parent: Node<'a>,
    mut read: impl FnMut(Node<'a>) -> Vec<Item<'a>>,
) -> Vec<Item<'a>> {
    let (mut items, mut notes_start) = (Vec::new(), None);
    for node in parent.parts() {
        if is_note(node) {
            // A script's first line is put back by whoever writes the file.
            if !(node.start() == 0 && node.text().starts_with("#!")) {
                notes_start.get_or_insert(node.start());
            }
        } else if node.is(node.kind()) && !node.is("empty_statement hash_bang_line shebang") {
            let notes = node.slice(notes_start.take().unwrap_or(node.start())..node.start());
            items.extend(read(node).into_iter().map(|mut item| {
                if item.notes.is_empty() {
                    item.notes = notes;
                }
                item
            }));
        }
    }
    items
}

/// The items with all their members, and theirs.
pub fn flatten<'b, 'a>(items: &'b [Item<'a>]) -> Vec<&'b Item<'a>> {
    items.iter().flat_map(|item| std::iter::once(item).chain(flatten(&item.members))).collect()
}

/// For each new item, the index of its old version.
pub fn pair(old: &[Item], new: &[Item]) -> Vec<Option<usize>> {
    let mut by_key: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
    for (at, item) in old.iter().enumerate().filter(|(_, it)| it.kind != Kind::Test) {
        item.keys.iter().for_each(|key| by_key.entry(key).or_default().push(at));
    }
    let (mut partners, mut taken) = (vec![None; new.len()], vec![false; old.len()]);
    // Items of one name, such as overloads and `cfg` alternatives, go first to those that are most like them.
    let likenesses: [fn(&Item, &Item) -> bool; 3] = [
        |old, new| old.same_code(new),
        |old, new| old.kind == new.kind && old.attributes() == new.attributes(),
        |_, _| true,
    ];
    for is_like in likenesses {
        for (item, partner) in new.iter().zip(&mut partners) {
            if partner.is_none() && item.kind != Kind::Test {
                let namesakes = item.keys.iter().filter_map(|key| by_key.get(key.as_str()));
                *partner =
                    namesakes.flatten().copied().find(|at| !taken[*at] && is_like(&old[*at], item));
                partner.iter().for_each(|at| taken[*at] = true);
            }
        }
    }
    partners
}

/// What became of each item, at any depth.
#[derive(Default)]
pub struct Pairing<'a> {
    /// The name of what holds them, the old item and the new.
    pub both: Vec<(&'a str, &'a Item<'a>, &'a Item<'a>)>,
    pub added: Vec<(&'a str, &'a Item<'a>)>,
    pub gone: Vec<(&'a str, &'a Item<'a>)>,
}

impl<'a> Pairing<'a> {
    pub fn of(old: &'a [Item<'a>], new: &'a [Item<'a>]) -> Self {
        let mut pairing = Self::default();
        pairing.add("", old, new);
        pairing
    }

    fn add(&mut self, owner: &'a str, old: &'a [Item<'a>], new: &'a [Item<'a>]) {
        let mut is_gone = vec![true; old.len()];
        for (item, partner) in new.iter().zip(pair(old, new)) {
            match partner {
                Some(at) => {
                    is_gone[at] = false;
                    self.both.push((owner, &old[at], item));
                }
                None if item.kind == Kind::Test => {}
                None => self.added.push((owner, item)),
            }
            self.add(&item.name, partner.map_or(&[], |at| &old[at].members), &item.members);
        }
        for (item, _) in old.iter().zip(is_gone).filter(|(it, gone)| *gone && it.kind != Kind::Test)
        {
            self.gone.push((owner, item));
            self.add(&item.name, &item.members, &[]);
        }
    }
}

/// An item of a result, with the text that it has there.
pub struct Line<'a> {
    pub item: &'a Item<'a>,
    pub text: String,
    /// Without the notes of the item.
    pub bare: bool,
    pub rank: Rank,
}

impl<'a> Line<'a> {
    pub fn new(item: &'a Item<'a>, text: impl Into<String>) -> Self {
        Self { item, text: text.into(), rank: item.rank, bare: false }
    }

    pub fn unchanged(item: &'a Item<'a>) -> Self {
        Self::new(item, item.text())
    }
}

/// Writes items one below the other, each after a line break.
pub fn write(mut lines: Vec<Line>, indent: &str) -> String {
    lines.sort_by_key(|line| line.rank);
    let mut result = String::new();
    for run in lines.chunk_by(|a, b| a.item.piece.is_some() && a.item.node == b.item.node) {
        // A statement that lost none of its names stays as it was written.
        let is_whole = run[0].item.piece.as_ref().is_some_and(|(_, count)| *count == run.len());
        for Line { item, text, bare, .. } in if is_whole { &run[..1] } else { run } {
            let text = if is_whole { item.node.text() } else { text };
            // JavaScript would read these as going on with the line above.
            let guard = if item.kind == Kind::Statement
                && text.starts_with(['(', '[', '`'])
                && item.node.parent().is_some_and(|it| it.is("program"))
            {
                ";"
            } else {
                ""
            };
            result.extend([
                "\n",
                indent,
                if *bare { "" } else { item.notes },
                guard,
                item.prefix,
                text,
                item.separator,
            ]);
        }
    }
    result
}

/// Writes the members of `holder` between its header and its footer.
pub fn write_inside(holder: &Item, lines: Vec<Line>) -> String {
    let outer = holder.node.indent();
    let own = lines.iter().map(|line| line.item.node.indent()).filter(|it| it.len() > outer.len());
    let indent = own.min_by_key(|it| it.len()).map_or(format!("{outer}    "), str::to_owned);
    format!("{}{}\n{outer}{}", holder.header(), write(lines, &indent), holder.footer())
}
