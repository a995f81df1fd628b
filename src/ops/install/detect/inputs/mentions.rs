//! Finds where a file refers to another part of the working tree, by path or by package name.
//! Where there is doubt, it counts as a reference.

use std::collections::{BTreeMap, BTreeSet};

use super::super::files::{Files, inside, is_inside, join};
use super::super::package::Package;
use super::super::projects::Layout;
use crate::parse::code::{self, folders};
use crate::util::text;

/// The names by which files and folders can be referred to.
pub struct Names<'a> {
    files: &'a Files,
    /// Paths, by their last name.
    paths: BTreeMap<&'a str, Vec<&'a str>>,
    /// The folders that hold several parts. A longer path through one names only that part.
    above: BTreeSet<&'a str>,
    /// Each JavaScript package's name, with its folder.
    packages: Vec<(String, &'a str)>,
    /// Each name that Python could import from a project, with the project's folder.
    modules: BTreeSet<(&'a str, &'a str)>,
}

/// A run of the characters that paths are made of, with the character before and after it.
struct Token<'t> {
    before: char,
    names: Vec<&'t str>,
    after: char,
}

impl<'a> Names<'a> {
    pub fn new(layout: &'a Layout, parts: &BTreeSet<&'a str>, above: &BTreeSet<&'a str>) -> Self {
        let files = &layout.files;
        let (mut packages, mut modules) = (Vec::new(), BTreeSet::new());
        let mut paths = BTreeMap::<_, Vec<_>>::new();
        for &path in parts.union(above).filter(|path| !path.is_empty()) {
            paths.entry(text::last_name(path)).or_default().push(path);
        }
        for project in layout.projects.iter().filter(|project| !project.folder.is_empty()) {
            let folder = &*project.folder;
            packages.extend(Package::read(files, folder).name().map(|name| (name.into(), folder)));
            let sources =
                files.below(folder).iter().filter_map(|it| inside(folder, it)?.strip_suffix(".py"));
            let tops = sources.filter_map(|it| it.trim_start_matches("src/").split('/').next());
            let names = tops.flat_map(|top| [top, text::last_name(folder)]);
            modules.extend(names.map(|name| (name, folder)));
        }
        for &part in parts.iter().filter(|it| files.below(it).iter().any(|it| it.ends_with(".py")))
        {
            modules.insert((text::last_name(part), part));
        }
        Self { files, paths, above: above.clone(), packages, modules }
    }

    /// The packages that the top of a workspace installs for the one in `folder`, as for all.
    pub fn shared_packages(&self, folder: &str) -> Vec<String> {
        let top = Package::read(self.files, folder).workspace(self.files);
        let shared = self.packages.iter().filter(|(name, _)| top.depends_on(name));
        shared.map(|(_, folder)| (*folder).to_owned()).collect()
    }

    /// What the file at `path`, which is in `part`, refers to.
    pub fn mentioned_in(&self, part: &str, path: &str) -> Vec<String> {
        if let Some(target) = self.files.link(path) {
            // A link that starts at the file system's root could lead anywhere.
            return vec![if target.starts_with('/') {
                String::new()
            } else {
                join(text::folder(path), &target)
            }];
        }
        let text =
            self.files.read("", path).unwrap_or_default().replace("\\\\", "/").replace('\\', "/");
        let mut found = Vec::new();
        for token in tokens(&text) {
            found.extend(self.by_path(part, path, &token));
        }
        let is_plain = |name: &str| name.chars().all(is_in_path);
        let odd = self.paths.iter().filter(|(name, _)| !is_plain(name) && text.contains(**name));
        found.extend(odd.flat_map(|(_, paths)| paths).map(|path| (*path).to_owned()));

        let is_quoted = |name: &str| {
            let ends =
                ["\"\"", "''", "\"/", "'/"].map(|it| format!("{}{name}{}", &it[..1], &it[1..]));
            ends.iter().any(|quoted| text.contains(quoted))
        };
        found.extend(self.packages.iter().filter(|it| is_quoted(&it.0)).map(|it| it.1.to_owned()));
        if path.ends_with(".py") {
            let imported = imports(&text).filter(|name| !self.modules.contains(&(name, part)));
            let imported: BTreeSet<_> = imported.collect();
            found.extend(
                self.modules.iter().filter(|it| imported.contains(it.0)).map(|it| it.1.to_owned()),
            );
        }
        found
    }

    fn by_path(&self, part: &str, file: &str, token: &Token) -> Vec<String> {
        let Token { before, names, after } = token;
        let ups = names.iter().take_while(|name| matches!(**name, "." | "..")).count();
        let leads_up = names[..ups].contains(&"..");
        let from_file = join(text::folder(file), &names[..names.len().min(ups + 1)].join("/"));
        if leads_up && is_inside(part, &from_file) && self.has_start(&from_file) {
            return Vec::new();
        }
        // Only in a programming language does a path need quotes.
        let has_bare_paths = !code::is_program(file) || file.ends_with(".sh");
        let mut found = Vec::new();
        for (at, name) in names.iter().enumerate() {
            let previous = at.checked_sub(1).map(|at| names[at]);
            let next =
                names.get(at + 1).copied().filter(|next| !next.is_empty() && !next.contains('*'));
            if previous == Some("..") && name.starts_with('*') {
                found.push(String::new());
            }
            for &path in self.paths.get(name).into_iter().flatten() {
                let is_spelled_out = previous == Some("..")
                    || previous.is_some_and(|it| {
                        !it.is_empty() && it == text::last_name(text::folder(path))
                    });
                // It may start a path, or follow something that stands for the top.
                let may_start =
                    previous.is_none_or(|it| matches!(it, "" | ".") || at == 1 && *before == '$');
                let is_own = [part, text::folder(file)].iter().any(|it| {
                    let own = join(it, name);
                    own != path && self.has_start(&own)
                });
                let is_delimited = "\"'`>".contains(*before) && "\"'`<".contains(*after);
                let goes_on = match next {
                    Some(next) => folders::may_be_output(next) || self.has_start(&join(path, next)),
                    None => names.len() > 1 || is_delimited || has_bare_paths,
                };
                let is_on_the_way = next.is_some()
                    && self.above.contains(path)
                    && goes_on
                    && next.is_some_and(|next| self.paths.contains_key(next));
                if (is_spelled_out || may_start && goes_on && !is_own) && !is_on_the_way {
                    found.push(path.to_owned());
                }
            }
        }
        found
    }

    /// Whether there is such a file or folder. An import leaves out or changes the extension.
    fn has_start(&self, path: &str) -> bool {
        let stem = text::last_name(path).split('.').next().filter(|stem| !stem.is_empty());
        let stem = stem.map_or(path.into(), |stem| join(text::folder(path), stem));
        !self.files.below(path).is_empty()
            || self.files.has("", path)
            || !self.files.starting_with(&format!("{stem}.")).is_empty()
    }
}

fn is_in_path(character: char) -> bool {
    character.is_alphanumeric() || "/._-@*".contains(character)
}

fn tokens(text: &str) -> impl Iterator<Item = Token<'_>> {
    let mut before = '\n';
    text.split_inclusive(|it| !is_in_path(it)).filter_map(move |piece| {
        let run = piece.trim_end_matches(|it| !is_in_path(it));
        let after = piece[run.len()..].chars().next().unwrap_or('\n');
        let before = std::mem::replace(&mut before, after);
        (!run.is_empty()).then(|| Token { before, names: run.split('/').collect(), after })
    })
}

/// The names in each module that Python code imports. In `libs.money`, either may be a project.
fn imports(text: &str) -> impl Iterator<Item = &str> {
    text.lines().map(str::trim_start).flat_map(|line| {
        let from = line.strip_prefix("from ").and_then(|rest| rest.split(' ').next());
        let modules = from.or_else(|| line.strip_prefix("import ")).unwrap_or_default().split(',');
        modules
            .filter_map(|module| module.trim().split(' ').next().filter(|it| !it.starts_with('.')))
            .flat_map(|module| module.split('.'))
            .filter(|it| !it.is_empty())
    })
}
