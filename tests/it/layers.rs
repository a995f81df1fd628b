//! The modules import one another as docs/dev/architecture.md says.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use regex::Regex;

type Module = Vec<String>;

/// Each import, from the module that makes it to the module that it names. Tests are left out.
fn imports() -> BTreeSet<(Module, Module)> {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let is_module = |module: &Module| {
        let path = source.join(module.join("/"));
        path.is_dir() || path.with_extension("rs").is_file()
    };
    let paths = Regex::new(r"\b(crate::|(?:super::)+)([\w:]*)(?:\{([^}]*)\})?").unwrap();
    let mut imports = BTreeSet::new();
    for file in walkdir::WalkDir::new(&source).into_iter().map(|file| file.unwrap().into_path()) {
        if file.extension().is_none_or(|extension| extension != "rs") || file.ends_with("tests.rs")
        {
            continue;
        }
        let name = file.strip_prefix(&source).unwrap().with_extension("");
        let parts = name.iter().map(|part| part.to_str().unwrap().to_owned());
        let from: Module = parts.filter(|part| part != "mod").collect();
        let text = fs::read_to_string(&file).unwrap();
        for found in paths.captures_iter(text.split("\nmod tests {").next().unwrap()) {
            let kept = match found[1].matches("super").count() {
                0 => 0,
                levels => from.len() - levels,
            };
            for item in found.get(3).map_or("", |items| items.as_str()).split(',') {
                let mut to = from[..kept].to_vec();
                let path = format!("{}{}", &found[2], item.trim());
                to.extend(path.split("::").filter(|part| !part.is_empty()).map(str::to_owned));
                while !is_module(&to) {
                    to.pop();
                }
                imports.insert((from.clone(), to));
            }
        }
    }
    imports
}

#[test]
fn each_layer_imports_only_those_before_it() {
    let page = include_str!("../../docs/dev/architecture.md");
    let rows = page.lines().filter_map(|line| line.strip_prefix("| `")?.split_once("/`"));
    let layers: Vec<_> = rows.map(|row| row.0).collect();
    let place = |module: &Module| layers.iter().position(|layer| *layer == module[0]);
    for (from, to) in imports().iter().filter(|(from, to)| from[0] != "fuzzing" && !to.is_empty()) {
        assert!(place(from).is_some(), "{from:?} is in no layer");
        assert!(place(to) <= place(from), "{from:?} imports {to:?}");
    }
}

#[test]
fn no_modules_import_each_other_in_a_circle() {
    // An import counts between the two siblings that hold its ends.
    let between_siblings = |(from, to): (Module, Module)| {
        let shared = from.iter().zip(&to).take_while(|(from, to)| from == to).count();
        Some((from.get(..=shared)?.join("/"), to.get(..=shared)?.join("/")))
    };
    let mut left: BTreeSet<_> = imports().into_iter().filter_map(between_siblings).collect();
    assert!(left.contains(&("cli".into(), "ops".into())));
    loop {
        let (importers, imported): (BTreeSet<_>, BTreeSet<_>) = left.iter().cloned().unzip();
        let before = left.len();
        left.retain(|(from, to)| imported.contains(from) && importers.contains(to));
        if left.len() == before {
            break;
        }
    }
    assert!(left.is_empty(), "{left:#?}");
}
