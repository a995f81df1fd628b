//! Which language a file is in.

use super::language::Language;
use super::{go, java, javascript, python, rust};

pub fn of(path: &str) -> Option<&'static dyn Language> {
    Some(match path.rsplit_once('.')?.1 {
        "js" | "jsx" | "mjs" | "cjs" => &javascript::Script::Plain,
        "ts" | "mts" | "cts" => &javascript::Script::Typed,
        "tsx" => &javascript::Script::TypedJsx,
        "py" | "pyi" => &python::Python,
        "go" => &go::Go,
        "rs" => &rust::Rust,
        "java" => &java::Java,
        _ => return None,
    })
}
