//! The modules depend on one another as the manual draws them.

use std::fs;
use std::path::Path;

use regex::Regex;

#[test]
fn each_module_uses_only_those_before_it() {
    let page = include_str!("../../docs/architecture.md");
    let diagram = page.split("```").nth(1).unwrap().lines().skip(1);
    let names = diagram.flat_map(|layer| layer.split([' ', ',', '→']).skip(1));
    let order: Vec<_> = names.filter(|name| !name.is_empty()).collect();
    let place = |name: &str| order.iter().position(|known| *known == name);

    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let uses = Regex::new(r"\bcrate::(?:\{([^}]*)\}|(\w+))").unwrap();
    let files = walkdir::WalkDir::new(&source).into_iter().map(Result::unwrap);
    for file in files.map(walkdir::DirEntry::into_path).filter(|path| path.is_file()) {
        let module = file.strip_prefix(&source).unwrap().iter().next().unwrap();
        let module = module.to_str().unwrap().trim_end_matches(".rs");
        if ["lib", "bin", "fuzzing", "testing"].contains(&module) {
            continue;
        }
        assert!(place(module).is_some(), "{module} is not in the diagram");
        for found in uses.captures_iter(&fs::read_to_string(&file).unwrap()) {
            for used in found.get(1).or(found.get(2)).unwrap().as_str().split(',') {
                let used = used.trim().split("::").next().unwrap();
                assert!(place(used) <= place(module), "{} uses {used}", file.display());
            }
        }
    }
}
