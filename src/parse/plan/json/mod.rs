//! Plans in JSON.

pub(super) mod adding;
pub(super) mod flagging;
pub(super) mod lists;
pub(super) mod story;
pub(super) mod style;
pub(super) mod syntax;

use jsonc_parser::ast::Value;

use super::format::{Fault, Format, Fragment, Item, ParsedPlan, Splice};
use super::vocabulary::Folded;
use super::{Edit, Syntax};

pub(super) struct Json;

impl Json {
    /// Whether `text` starts like JSON, rather than with a Markdown checkbox or link.
    pub fn recognises(text: &str) -> bool {
        let text = text.trim_start();
        if text.starts_with("//") || text.starts_with("/*") {
            return true;
        }
        match text.strip_prefix('[') {
            Some(rest) => rest.trim_start().starts_with('{') || rest.trim() == "]",
            None => text.starts_with('{'),
        }
    }
}

impl Format for Json {
    fn read(&self, text: &str) -> Result<ParsedPlan, Fault> {
        let root = syntax::document(text)?;
        let lists = lists::find(&root)?;
        let items = lists::entries(&lists).iter().map(story::read).collect::<Result<_, _>>()?;
        Ok(ParsedPlan { branch: branch(&root), ..ParsedPlan::new(items, Syntax::Json) })
    }

    fn read_fragment(&self, part: &str) -> Option<Fragment> {
        let text = format!("[{part}]");
        let root = syntax::value(&text).ok().filter(|_| !part.contains('\0'))??;
        let read = |value: &Value| {
            let object = value.as_object().filter(|object| lists::is_story_anywhere(object))?;
            let item = story::read(&story::Entry::unkeyed(object)).ok()?;
            Some(Item { span: item.span.start - 1..item.span.end - 1, ..item })
        };
        let items = root.as_array()?.elements.iter().map(read).collect::<Option<_>>()?;
        Some(Fragment { items, depth: syntax::depth(&root) })
    }

    fn edit(&self, text: &str, edit: &Edit) -> Result<Vec<Splice>, Fault> {
        let root = syntax::document(text)?;
        let lists = lists::find(&root)?;
        let peers: Vec<_> = lists::entries(&lists).iter().map(|entry| entry.object).collect();
        if let Some((index, flag, reason)) = edit.flag_change() {
            return Ok(flagging::set(peers[index], &peers, text, flag, reason));
        }
        Ok(match edit {
            Edit::Waive(index, reason) => {
                flagging::set_waiver(peers[*index], text, reason.as_deref())
            }
            Edit::Add(stories) => {
                let target = lists.iter().rfind(|list| !list.entries.is_empty()).or(lists.first());
                target.map(|list| adding::append(stories, list, &peers, text)).into_iter().collect()
            }
            _ => Vec::new(),
        })
    }

    fn blank(&self) -> &'static str {
        "{\n  \"userStories\": []\n}\n"
    }

    fn separator(&self) -> &'static str {
        ","
    }
}

fn branch(root: &Value) -> Option<String> {
    let named = root.as_object()?.properties.iter().find(|property| {
        matches!(Folded::new(property.name.as_str()).as_bytes(), b"branchname" | b"branch")
    })?;
    story::text(&named.value).map(str::to_owned)
}
