//! The definitions of the Rust types that are at hand.

use rustc_hash::{FxHashMap, FxHashSet};

use super::super::language::{Drafts, Language};
use super::super::tree::{Node, Tree};
use super::{Rust, attributes, is_test_code, paths};
use crate::util::text::folder;

/// How many imports deep other files are read: a module, what it re-exports, and their fields.
const MAX_HOPS: usize = 3;

#[derive(Default)]
pub struct Types {
    by_name: FxHashMap<String, Vec<Definition>>,
    /// By file and name, the path that the name was imported from.
    imports: FxHashMap<(String, String), String>,
}

pub struct Definition {
    pub path: String,
    pub derives_default: bool,
    pub shape: Shape,
    /// The types of the parameters of its `pub fn new(…) -> Self`.
    pub new: Option<Vec<String>>,
    /// Whether it is in one of the work's files, and is not the same in both versions.
    pub changed: bool,
}

pub enum Shape {
    Struct(Fields),
    Enum(Vec<(String, Fields)>),
    Alias(String),
}

pub struct Fields {
    /// Names and types. The fields of a tuple are named by number, which braces allow.
    pub all: Vec<(String, String)>,
    pub are_public: bool,
}

impl Types {
    pub fn of(work: &Drafts) -> Self {
        let mut types = Self::default();
        let drafts = || work.all.iter().filter(|it| it.path.ends_with(".rs"));
        let mut seen: FxHashSet<String> = drafts().map(|it| it.path.to_owned()).collect();
        let mut wanted = Vec::new();
        for draft in drafts() {
            let same = |it: Node| {
                [draft.before, draft.after].iter().all(|side| side.source.contains(it.text()))
            };
            wanted.extend(types.add(draft.path, &draft.text, &|it| !same(it)));
        }
        for _ in 0..MAX_HOPS {
            for path in std::mem::take(&mut wanted).into_iter().filter(|it| seen.insert(it.clone()))
            {
                if let Some(text) = (work.read)(&path) {
                    wanted.extend(types.add(&path, &text, &|_| false));
                }
            }
        }
        types
    }

    /// Adds a file's types, and gives the files that its imports may be from.
    fn add(&mut self, path: &str, text: &str, is_changed: &dyn Fn(Node) -> bool) -> Vec<String> {
        let Ok(tree) = Tree::parse(Rust.grammar(), text) else { return Vec::new() };
        let items = tree.root().outermost(|it| {
            it.is("struct_item enum_item type_item impl_item use_declaration function_item")
                || (it.is("mod_item") && is_test_code(it))
        });
        for node in items.iter().copied() {
            let shape = match node.kind() {
                "struct_item" => Shape::Struct(fields(node)),
                "enum_item" => {
                    let variants = node.field("body").map(Node::children).unwrap_or_default();
                    Shape::Enum(
                        variants
                            .into_iter()
                            .filter(|it| it.is("enum_variant"))
                            .map(|it| (it.get("name").to_owned(), fields(it)))
                            .collect(),
                    )
                }
                "type_item" => Shape::Alias(node.get("type").to_owned()),
                _ => continue,
            };
            let name = node.get("name");
            let derives_default = attributes(node)
                .iter()
                .any(|it| it.text().starts_with("derive") && it.names().any(|it| it == "Default"));
            let definition = Definition {
                path: path.to_owned(),
                derives_default,
                shape,
                new: constructor(&items, name),
                changed: is_changed(node),
            };
            self.by_name.entry(name.to_owned()).or_default().push(definition);
        }
        let imports = items.into_iter().filter(|it| it.is("use_declaration")).flat_map(paths);
        let mut wanted = Vec::new();
        for import in imports {
            wanted.extend(homes(path, &import));
            let name = import.rsplit("::").next().unwrap_or_default().to_owned();
            self.imports.insert((path.to_owned(), name), import);
        }
        wanted
    }

    /// The type that `written` most likely means in the file at `path`.
    pub fn find(&self, written: &str, path: &str) -> Option<&Definition> {
        let full = self
            .imports
            .get(&(path.to_owned(), written.to_owned()))
            .map_or(written, String::as_str);
        let (module, name) = full.rsplit_once("::").unwrap_or(("", full));
        let mut candidates: Vec<&Definition> = self.by_name.get(name)?.iter().collect();
        let is_there = |it: &&Definition| {
            module_folder(&it.path).split('/').any(|it| module.rsplit("::").next() == Some(it))
        };
        // `io::Error` is not the crate's own `Error`, but `crate::Error` may be from anywhere in
        // it.
        let is_own = ["", "crate", "super", "self"].contains(&module.split("::").next()?);
        if !module.is_empty() && (!is_own || candidates.iter().any(is_there)) {
            candidates.retain(is_there);
        }
        match &candidates[..] {
            [only] => Some(only),
            several => several.iter().copied().find(|it| it.path == path),
        }
    }
}

fn fields(node: Node) -> Fields {
    let Some(body) = node.field("body") else {
        return Fields { all: Vec::new(), are_public: true };
    };
    let all: Vec<(String, String)> = match body.is("field_declaration_list") {
        true => {
            // A field under `cfg` may not be there.
            let is_certain = |it: &Node| {
                it.is("field_declaration")
                    && !attributes(*it).iter().any(|it| it.text().starts_with("cfg("))
            };
            body.children()
                .into_iter()
                .filter(is_certain)
                .map(|it| (it.get("name").to_owned(), it.get("type").to_owned()))
                .collect()
        }
        false => body
            .fields("type")
            .iter()
            .enumerate()
            .map(|(at, it)| (at.to_string(), it.text().to_owned()))
            .collect(),
    };
    Fields { are_public: body.all("visibility_modifier").count() >= all.len(), all }
}

fn constructor(items: &[Node], name: &str) -> Option<Vec<String>> {
    let blocks = items.iter().filter(|it| it.is("impl_item") && it.get("type") == name);
    let is_new = |it: &Node| {
        it.get("name") == "new"
            && it.text().starts_with("pub fn new(")
            && ["Self", name].contains(&it.get("return_type"))
    };
    let new = blocks.filter_map(|it| it.field("body")).flat_map(Node::children).find(is_new)?;
    Some(new.field("parameters")?.children().iter().map(|it| it.get("type").to_owned()).collect())
}

/// The files in which an imported name may be defined.
fn homes(path: &str, import: &str) -> Vec<String> {
    let mut segments: Vec<&str> = import.split("::").collect();
    segments.pop_if(|it| !it.starts_with(char::is_lowercase));
    let mut module = module_folder(path).to_owned();
    for segment in segments {
        module = match segment {
            "std" | "core" | "alloc" => return Vec::new(),
            "crate" => source_root(path).to_owned(),
            "super" => folder(&module).to_owned(),
            "self" => module,
            _ => format!("{module}/{segment}"),
        };
    }
    let ends: &[&str] =
        if module == source_root(path) { &["/lib.rs", "/main.rs"] } else { &[".rs", "/mod.rs"] };
    ends.iter().map(|end| format!("{module}{end}").trim_start_matches('/').to_owned()).collect()
}

/// The folder in which the file's submodules are.
pub fn module_folder(path: &str) -> &str {
    match path.rsplit('/').next() {
        Some("mod.rs" | "lib.rs" | "main.rs") => folder(path),
        _ => path.trim_end_matches(".rs"),
    }
}

/// The `src` folder of the file's crate.
pub fn source_root(path: &str) -> &str {
    let mut folders =
        std::iter::successors(Some(folder(path)), |it| (!it.is_empty()).then(|| folder(it)));
    folders.find(|it| it.rsplit('/').next() == Some("src")).unwrap_or(folder(path))
}

/// Such as `crate::cart::line`.
pub fn module_path(path: &str) -> String {
    let below = module_folder(path).strip_prefix(source_root(path)).unwrap_or_default();
    let segments = below.split('/').filter(|it| !it.is_empty());
    std::iter::once("crate").chain(segments).collect::<Vec<_>>().join("::")
}
