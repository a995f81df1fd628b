//! The settings that choose which tests run, some of which share a file with the dependencies.

use serde_json::Value;

use super::path::Parts;
use crate::util::text::is_among;

/// The files in which only some keys are about tests, with those keys as JSON pointers.
const SHARED_FILES: &[(&str, &str)] = &[
    ("package.json", "/scripts /jest /mocha /vitest"),
    ("pyproject.toml", "/tool/pytest"),
    ("Cargo.toml", "/test /lib/test /lib/doctest /package/autotests /workspace/default-members"),
];

/// Files that a gate's command goes through, and that hold other things as well.
const WHOLE_FILES: &str = "Makefile GNUmakefile justfile setup.cfg tox.ini bunfig.toml";

/// Whether all of this file is a test runner's configuration, or a script that starts one.
pub fn configures_runner(path: &str) -> bool {
    let file = Parts::of(path);
    let name = file.name.trim_start_matches('.');
    let starts = ["vitest.config.", "vitest.workspace.", "jest.config.", "mocharc.", "phpunit.xml"];
    starts.iter().any(|start| name.starts_with(start))
        || is_among(name, "pytest.ini pytest.toml rspec")
        || (is_among(file.extension, "sh bash") && file.stem_has_word("test tests"))
}

/// Whether this file may hold test settings among other things.
pub fn has_test_settings(path: &str) -> bool {
    let file = Parts::of(path);
    SHARED_FILES.iter().any(|shared| shared.0 == file.name)
        || is_among(file.name, WHOLE_FILES)
        || file.name.starts_with("vite.config.")
}

/// `text` with the test settings of `other`, which is another version of the file. `None` if those
/// are the same, or cannot be read.
pub fn with_test_settings(path: &str, text: &str, other: &str) -> Option<String> {
    let file = Parts::of(path);
    let Some((_, pointers)) = SHARED_FILES.iter().find(|shared| shared.0 == file.name) else {
        return (has_test_settings(path) && text != other).then(|| other.to_owned());
    };
    let is_json = file.extension == "json";
    let parse = |text: &str| match text.trim_start_matches('\u{feff}') {
        text if is_json => serde_json::from_str::<Value>(text).ok(),
        text => toml::from_str(text).ok(),
    };
    let (original, other) = (parse(text)?, parse(other)?);
    let mut edited = original.clone();
    for pointer in pointers.split(' ') {
        let mut wanted = other.pointer(pointer).cloned();
        // A script that the other version lacks does no harm, unless npm runs it with the tests.
        if let (Some(Value::Object(theirs)), Some(Value::Object(ours)), "/scripts") =
            (&mut wanted, original.pointer(pointer), pointer)
        {
            for (name, script) in ours.iter().filter(|it| !is_among(it.0, "pretest posttest")) {
                theirs.entry(name).or_insert_with(|| script.clone());
            }
        }
        set(&mut edited, pointer, wanted)?;
    }
    match edited == original {
        true => None,
        false if is_json => Some(format!("{edited:#}\n")),
        false => toml::to_string(&edited).ok(),
    }
}

fn set(root: &mut Value, pointer: &str, value: Option<Value>) -> Option<()> {
    if root.pointer(pointer) == value.as_ref() {
        return Some(());
    }
    let (parents, key) = pointer.rsplit_once('/')?;
    let mut table = root.as_object_mut()?;
    for parent in parents.split('/').skip(1) {
        table = table.entry(parent).or_insert_with(|| serde_json::json!({})).as_object_mut()?;
    }
    match value {
        Some(value) => table.insert(key.to_owned(), value),
        None => table.remove(key),
    };
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dependencies_stay_while_the_test_settings_go_back() {
        let old = "[project]\ndependencies = []\n";
        let new =
            "[project]\ndependencies = ['click']\n[tool.pytest.ini_options]\naddopts = '-k a'\n";
        let mixed = with_test_settings("pyproject.toml", new, old).unwrap();
        assert!(mixed.contains("click") && !mixed.contains("addopts"), "{mixed}");

        let old = r#"{"scripts": {"test": "jest"}}"#;
        let new = r#"{"scripts": {"test": "jest a", "dev": "vite"}, "dependencies": {"b": "1"}}"#;
        let mixed: Value =
            serde_json::from_str(&with_test_settings("package.json", new, old).unwrap()).unwrap();
        assert_eq!(mixed["scripts"], serde_json::json!({"test": "jest", "dev": "vite"}));
        assert_eq!(mixed["dependencies"]["b"], "1");
    }

    #[test]
    fn a_new_dependency_or_script_changes_no_test_setting() {
        let old = r#"{"scripts": {"test": "jest"}}"#;
        let new = r#"{"scripts": {"dev": "vite", "test": "jest"}, "dependencies": {"b": "1"}}"#;
        assert_eq!(with_test_settings("web/package.json", new, old), None);
        assert_eq!(with_test_settings("go.mod", "a", "b"), None);
    }
}
