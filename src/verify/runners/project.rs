//! The checkout that the tests run in, and names for its files that hold in any other.

use std::fs;
use std::path::{Component, Path, PathBuf};
use std::sync::OnceLock;

use regex::Regex;
use walkdir::WalkDir;

/// Folders that hold none of the project's own tests, and may be huge.
const FOREIGN: &[&str] = &["node_modules", "target", "vendor", "venv", "__pycache__"];

pub struct Project {
    given: PathBuf,
    /// With links resolved, as most runners print it.
    real: PathBuf,
    files: OnceLock<Vec<String>>,
    mentions: Option<Regex>,
}

impl Project {
    pub fn new(root: &Path) -> Self {
        let given = std::path::absolute(root).unwrap_or_else(|_| root.into());
        let given: PathBuf = given.components().collect();
        let real = given.canonicalize().unwrap_or_else(|_| given.clone());
        let spellings = [&real, &given].map(|root| {
            let root = regex::escape(&root.to_string_lossy());
            root.replace(' ', "(?: |%20)")
        });
        let pattern = format!(r#"(['"]?)(?:file://|\B)(?:{})(/|[^\w.-]|$)"#, spellings.join("|"));
        Self { given, real, files: OnceLock::new(), mentions: Regex::new(&pattern).ok() }
    }

    pub fn root(&self) -> &Path {
        &self.real
    }

    pub fn real(&self, file: &str) -> PathBuf {
        let path = self.real.join(file);
        path.canonicalize().unwrap_or(path)
    }

    /// The text of a file, or nothing.
    pub fn text(&self, file: &str) -> String {
        fs::read_to_string(self.real.join(file)).unwrap_or_default()
    }

    pub fn has(&self, file: &str) -> bool {
        self.real.join(file).is_file()
    }

    /// `path` from the root, which itself is `.`. A path elsewhere stays as it is.
    pub fn relative(&self, path: impl AsRef<Path>) -> String {
        let path = path.as_ref();
        let inner = path.strip_prefix(&self.real).or_else(|_| path.strip_prefix(&self.given));
        let mut tidy = PathBuf::new();
        for part in inner.unwrap_or(path).components() {
            match part {
                Component::CurDir => {}
                Component::ParentDir if tidy.file_name().is_some() => _ = tidy.pop(),
                part => tidy.push(part),
            }
        }
        let name = tidy.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        if name.is_empty() { ".".into() } else { name }
    }

    /// `text` with the checkout's paths made relative.
    pub fn without_root(&self, text: &str) -> String {
        let Some(mentions) = &self.mentions else { return text.into() };
        // In quotes it may be a module's name, where a bare path would read as a package.
        let rest = |found: &regex::Captures| match (&found[1], &found[2]) {
            ("", "/") => String::new(),
            (quote, next) => format!("{quote}.{next}"),
        };
        mentions.replace_all(text, rest).into_owned()
    }

    pub fn files(&self) -> &[String] {
        self.files.get_or_init(|| {
            let is_own = |entry: &walkdir::DirEntry| {
                let name = entry.file_name().to_string_lossy();
                entry.depth() == 0 || !(name.starts_with('.') || FOREIGN.contains(&&*name))
            };
            let entries = WalkDir::new(&self.real).sort_by_file_name().into_iter();
            let files = entries.filter_entry(is_own).flatten().filter(|e| e.file_type().is_file());
            files.map(|entry| self.relative(entry.path())).collect()
        })
    }

    /// The file that a runner called `name`, in some folder that it did not tell.
    pub fn find(&self, name: &str) -> Option<String> {
        let name = self.relative(name);
        if self.has(&name) {
            return Some(name);
        }
        let end = format!("/{name}");
        only(self.files().iter().filter(|file| file.ends_with(&end))).cloned()
    }
}

/// The one item, if there is exactly one.
pub fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}

/// The folder of a file, both from the root.
pub fn folder_of(file: &str) -> &str {
    file.rsplit_once('/').map_or(".", |(folder, _)| folder)
}

/// The number of the line that holds the byte at `offset`.
pub fn line_at(text: &str, offset: usize) -> u32 {
    text.bytes().take(offset).fold(1, |line, byte| line + u32::from(byte == b'\n'))
}
