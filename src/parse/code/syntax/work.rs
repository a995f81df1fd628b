//! Takes a story's work out of its source files, and leaves the names that it added.

use super::language::{Draft, Drafts, Language, NewNames};
use super::merge::{Findings, Merge, NewBodies};
use super::moves::{Moves, Sides};
use super::outline::{Item, Kind, Pairing};
use super::tree::{Tree, edited_file};
use super::{Unreadable, languages, widen};

/// One source file that the work changed. A renamed file is best given once, under its new path.
#[derive(Debug, Clone, Copy)]
pub struct Change<'a> {
    /// From the root of the tree, with `/` between folders.
    pub path: &'a str,
    /// With the work reverted. None if the work added the file.
    pub before: Option<&'a str>,
    /// With the work. None if the work deleted the file.
    pub after: Option<&'a str>,
}

/// The source without the work.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct WithoutWork {
    /// One for each change, in their order.
    pub files: Vec<Rebuilt>,
    /// The names that the work added, bare and sorted. Imports are left out.
    pub added: Vec<String>,
    /// What came of it, over the files that could be read.
    pub effect: Effect,
}

/// What to put in a file's place.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Rebuilt {
    /// This text.
    Text(String),
    /// Nothing: the work made `a.rs` into `a/mod.rs` or the reverse, and only one may be there.
    Absent,
    /// The caller must revert it plainly.
    Unreadable(Unreadable),
}

/// What taking the work out came to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    /// Behaviour was taken out.
    Behaviour,
    /// The work adds only declarations with no body, so only a plain revert would change anything.
    Declarations,
    /// It only moves, exposes or comments on code, or adds functions that are empty already.
    /// A plain revert would fail tests for a missing name alone.
    Nothing,
}

struct File<'a> {
    /// Its index among the changes.
    at: usize,
    path: &'a str,
    language: &'static dyn Language,
    before: Tree,
    after: Tree,
}

/// The changed source files as they behaved before the work, with every name that it added.
///
/// `read` gives any other file of the tree. It is asked only for Rust modules that define types.
pub fn without_work(
    changes: &[Change],
    new_bodies: NewBodies,
    read: &dyn Fn(&str) -> Option<String>,
) -> WithoutWork {
    let mut results = vec![Rebuilt::Absent; changes.len()];
    let mut files = Vec::new();
    for (at, change) in changes.iter().enumerate() {
        let same_module = changes.iter().find(|it| is_same_module(it, change));
        if same_module.is_some() && change.after.is_none() {
            continue;
        }
        match parse(at, change, change.before.or(same_module.and_then(|it| it.before))) {
            Ok(file) => files.push(file),
            Err(why) => results[at] = Rebuilt::Unreadable(why),
        }
    }
    let mut findings = Findings { kept_functions: widen_all(&mut files), ..Findings::default() };
    let outlines = outlines(&files);
    let sides = sides(&files, &outlines);
    let (moves, new_names) = (Moves::find(&sides), new_names(&sides));
    let mut drafts = Vec::new();
    for (file, (old, new)) in files.iter().zip(&outlines) {
        let mut merge = Merge {
            language: file.language,
            new_bodies,
            new_names: &new_names,
            moves: &moves,
            findings: &mut findings,
        };
        let text = format!("{}{}\n", shebang(&file.after.text), merge.file(old, new));
        let text = text.trim_start().to_owned();
        drafts.push(Draft {
            path: file.path,
            before: file.before.root(),
            after: file.after.root(),
            text,
        });
    }
    let work = Drafts { all: &drafts, read };
    for (file, draft) in files.iter().zip(&drafts) {
        results[file.at] =
            fix_up(file, draft, &work).map_or_else(Rebuilt::Unreadable, Rebuilt::Text);
    }
    let mut added: Vec<String> = new_names.all.iter().cloned().collect();
    added.sort_unstable();
    let effect = match findings {
        Findings { took_behaviour: true, .. } => Effect::Behaviour,
        Findings { kept_declarations: true, kept_functions: false, .. } => Effect::Declarations,
        _ => Effect::Nothing,
    };
    WithoutWork { files: results, added, effect }
}

/// Whether the work deleted one of `a.rs` and `a/mod.rs`, and added the other.
fn is_same_module(one: &Change, other: &Change) -> bool {
    fn module(path: &str) -> Option<&str> {
        path.strip_suffix("/mod.rs").or(path.strip_suffix(".rs"))
    }
    let replaces = |new: &Change, old: &Change| new.before.is_none() && old.after.is_none();
    one.path != other.path
        && module(one.path).is_some_and(|it| Some(it) == module(other.path))
        && (replaces(one, other) || replaces(other, one))
}

fn parse<'a>(at: usize, change: &Change<'a>, before: Option<&str>) -> Result<File<'a>, Unreadable> {
    let language = languages::of(change.path).ok_or(Unreadable::NoGrammar)?;
    let parse = |text: Option<&str>| Tree::parse(language.grammar(), text.unwrap_or_default());
    Ok(File {
        at,
        path: change.path,
        language,
        before: parse(before)?,
        after: parse(change.after)?,
    })
}

type Outlines<'a> = Vec<(Vec<Item<'a>>, Vec<Item<'a>>)>;

fn outlines<'a>(files: &'a [File]) -> Outlines<'a> {
    let outline = |file: &File, tree: &'a Tree| file.language.outline(tree.root(), file.path);
    files.iter().map(|file| (outline(file, &file.before), outline(file, &file.after))).collect()
}

fn sides<'a>(files: &'a [File], outlines: &'a Outlines<'a>) -> Vec<Sides<'a>> {
    let both = files.iter().zip(outlines);
    both.map(|(file, (old, new))| Sides {
        path: file.path,
        language: file.language,
        pairing: Pairing::of(old, new),
    })
    .collect()
}

/// Widens the old version of each file, and says whether there was any need.
fn widen_all(files: &mut [File]) -> bool {
    let edits = {
        let outlines = outlines(files);
        let sides = sides(files, &outlines);
        let mut widened = Vec::new();
        let mut edits: Vec<_> =
            sides.iter().map(|it| widen::declarations(it, &mut widened)).collect();
        for ((file, sides), edits) in files.iter().zip(&sides).zip(&mut edits) {
            edits.extend(widen::calls(sides, file.before.root(), file.after.root(), &widened));
        }
        edits
    };
    let mut any = false;
    for (file, edits) in files.iter_mut().zip(edits).filter(|(_, edits)| !edits.is_empty()) {
        if let Ok(tree) =
            Tree::parse(file.language.grammar(), &edited_file(&file.before.text, edits))
        {
            (file.before, any) = (tree, true);
        }
    }
    any
}

fn new_names(files: &[Sides]) -> NewNames {
    let mut new_names = NewNames::default();
    for (_, item) in files.iter().flat_map(|file| &file.pairing.added) {
        if item.name.is_empty() || item.kind == Kind::Import {
            continue;
        }
        new_names.all.insert(item.name.clone());
        if item.kind == Kind::Function {
            new_names.functions.insert(item.name.clone());
            let in_interface =
                item.node.ancestors().any(|it| it.is("trait_item interface_declaration"));
            if in_interface || item.core.field("body").is_none() {
                new_names.in_interfaces.insert(item.name.clone());
            }
        }
    }
    new_names
}

fn shebang(text: &str) -> &str {
    text.lines()
        .next()
        .filter(|it| it.starts_with("#!") && !it.starts_with("#!["))
        .unwrap_or_default()
}

fn fix_up(file: &File, draft: &Draft, work: &Drafts) -> Result<String, Unreadable> {
    let merged = Tree::parse(file.language.grammar(), &draft.text)?;
    // Some tests read source as text, so a file keeps its layout where it can.
    let original =
        [&file.after, &file.before].into_iter().find(|it| it.root().same_code(merged.root()));
    let tree = original.unwrap_or(&merged);
    let edits = file.language.fix_up(tree.root(), draft, work);
    let result = Tree::parse(file.language.grammar(), &edited_file(&tree.text, edits))?;
    let inherited = draft.before.errors().count() + draft.after.errors().count();
    let is_sound = result.root().errors().count() <= inherited;
    is_sound.then_some(result.text).ok_or(Unreadable::Unparsed)
}
