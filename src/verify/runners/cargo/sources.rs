//! Which Rust file holds a test, and which targets hold a file, by Cargo's usual layout.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use crate::parse::code::tests::may_have_doc_test;
use crate::verify::runners::project::{Project, folder_of, line_at};
use crate::verify::runners::report::{Status, Test};

/// The files of one target.
pub struct Sources<'a> {
    root: &'a str,
    project: &'a Project,
    texts: HashMap<String, String>,
}

impl<'a> Sources<'a> {
    pub fn new(root: &'a str, project: &'a Project) -> Self {
        Self { root, project, texts: HashMap::new() }
    }

    /// Its id begins with the target's first file, so it does not hang on finding the test's own.
    pub fn test(&mut self, name: &str, status: Status) -> Test {
        if let Some((file, item, line)) = example(name) {
            let file = in_workspace(file, folder_of(self.root), self.project);
            // The line would change the id with every edit above it.
            let test = Test::new(&file, format!("{item} (example)").trim(), status);
            return Test { file: Some(file), line, ..test };
        }
        let (modules, function) = name.rsplit_once("::").unwrap_or(("", name));
        let mut file = self.root.to_owned();
        let mut folder = folder_of(self.root).to_owned();
        let mut inline = Vec::new();
        for module in modules.split("::").map(|module| module.trim_start_matches("r#")) {
            folder = format!("{folder}/{module}");
            let choices = [format!("{folder}.rs"), format!("{folder}/mod.rs")];
            let is_inline = self.text(&file).contains(&format!("mod {module} {{"));
            match choices.iter().find(|choice| !is_inline && self.project.has(choice)) {
                Some(found) => (file, inline) = (self.project.relative(found), Vec::new()),
                None => inline.push(module),
            }
        }
        let text = self.text(&file);
        let after = |from: usize, what: String| Some(from + text[from..].find(&what)?);
        let start =
            inline.iter().fold(0, |at, name| after(at, format!("mod {name} {{")).unwrap_or(at));
        let line = after(start, format!("fn {function}(")).map(|at| line_at(text, at));
        let file = self.project.has(&file).then_some(file);
        Test { file, line, ..Test::new(self.root, name, status) }
    }

    fn text(&mut self, file: &str) -> &str {
        self.texts.entry(file.into()).or_insert_with(|| self.project.text(file))
    }
}

/// The parts of `src/cart.rs - cart::total (line 3)`.
fn example(name: &str) -> Option<(&str, &str, Option<u32>)> {
    let (file, rest) = name.split_once(" - ")?;
    let (item, line) = rest.rsplit_once("(line ")?;
    Some((file, item.trim(), line.trim_end_matches(')').parse().ok()))
}

/// Cargo names a file from its workspace's folder, which is `folder` or one above it.
pub fn in_workspace(file: &str, folder: &str, project: &Project) -> String {
    let choices = Path::new(folder).ancestors().map(|folder| project.relative(folder.join(file)));
    choices.into_iter().find(|choice| project.has(choice)).unwrap_or_else(|| project.relative(file))
}

/// The flags that choose the targets of `files`. None where that could lose one of their tests, or
/// run a target that a plain `cargo test` leaves out.
pub fn flags(files: &[String], project: &Project) -> Option<String> {
    let mut manifests = project.files().iter().filter(|file| file.ends_with("Cargo.toml"));
    let is_unusual = |manifest: &String| {
        let text = project.text(manifest).replace(' ', "");
        ["\ntest=false", "required-features", "autotests"].iter().any(|sign| text.contains(sign))
    };
    if manifests.any(is_unusual) {
        return None;
    }
    let mut flags = BTreeSet::new();
    for file in files {
        let mut folders = Path::new(file).ancestors();
        let package =
            folders.find(|folder| project.root().join(folder).join("Cargo.toml").is_file())?;
        let has = |name: &str| project.has(&package.join(name).to_string_lossy());
        let inner = Path::new(file).strip_prefix(package).ok()?.to_str()?;
        match inner.split('/').collect::<Vec<_>>()[..] {
            // Examples in comments cannot be asked for together with anything else.
            ["src", ..] if !may_have_doc_test(&project.text(file)) => {
                flags.insert("--bins".to_owned());
                flags.extend(has("src/lib.rs").then(|| "--lib".to_owned()));
            }
            ["tests", name] if !has("tests/main.rs") && !has("tests/mod.rs") => {
                flags.insert(format!("--test={}", name.strip_suffix(".rs")?));
            }
            ["tests", name, _, ..] if has(&format!("tests/{name}/main.rs")) => {
                flags.insert(format!("--test={name}"));
            }
            _ => return None,
        }
    }
    let is_plain = flags.iter().all(|flag| !flag.contains([' ', '*', '?', '[']));
    is_plain.then(|| Vec::from_iter(flags).join(" "))
}
