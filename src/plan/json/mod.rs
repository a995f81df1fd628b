//! Plans in JSON.

pub(super) mod lists;
pub(super) mod story;
pub(super) mod syntax;

use jsonc_parser::ast::Value;

use super::Syntax;
use super::format::{Fault, Format, Reading};
use super::vocabulary::Folded;

pub(super) struct Json;

impl Json {
    /// Whether `text` opens as JSON does, rather than with a box or a link.
    pub fn recognises(text: &str) -> bool {
        let text = text.trim_start();
        match text.strip_prefix('[') {
            Some(rest) => rest.trim_start().starts_with('{') || rest.trim() == "]",
            None => text.starts_with('{'),
        }
    }
}

impl Format for Json {
    fn read(&self, text: &str) -> Result<Reading, Fault> {
        let root = syntax::document(text)?;
        let lists = lists::find(&root)?;
        let entries = lists.iter().flat_map(|list| &list.entries);
        Ok(Reading {
            items: entries.map(story::read).collect::<Result<_, _>>()?,
            branch: branch(&root),
            syntax: Syntax::Json,
        })
    }
}

fn branch(root: &Value) -> Option<String> {
    let named = root.as_object()?.properties.iter().find(|property| {
        matches!(Folded::new(property.name.as_str()).as_bytes(), b"branchname" | b"branch")
    })?;
    story::text(&named.value).map(str::to_owned)
}
