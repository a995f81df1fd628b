//! Finds the lists of stories in a JSON document, wherever it keeps them.

use jsonc_parser::ast::{Object, Value};
use jsonc_parser::common::Ranged;
use rustc_hash::FxHashSet;

use super::story::{self, Entry};
use crate::parse::plan::format::{Fault, NO_STORIES};
use crate::parse::plan::vocabulary::{Field, Folded};

/// An array of stories, or a map of them by id.
pub struct List<'v> {
    pub container: &'v Value<'v>,
    pub entries: Vec<Entry<'v>>,
    key: &'v str,
    evidence: Evidence,
}

/// How sure we are that a list contains stories. Only the lists with the strongest evidence in a
/// file count. This excludes lists of risks or milestones that also have a `status`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Evidence {
    None,
    Flags,
    Name,
    Certain,
}

/// What a key's name suggests about its value.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Contents {
    Stories,
    Groups,
    /// Entries that may have flags but are never stories, such as acceptance criteria.
    Details,
    Unknown,
}

impl Contents {
    fn of(key: &str) -> Self {
        match Folded::new(key).as_bytes() {
            b"userstories" | b"stories" | b"features" | b"featurelist" | b"tasks" | b"items"
            | b"issues" | b"tickets" | b"todos" | b"backlog" | b"bugs" | b"workitems" => {
                Self::Stories
            }
            b"phases" | b"milestones" | b"epics" | b"sprints" | b"categories" | b"sections"
            | b"groups" | b"modules" => Self::Groups,
            b"meta" | b"metadata" | b"qualitygates" | b"history" | b"changelog" | b"template"
            | b"schema" => Self::Details,
            _ if Field::of(key) == Field::Criteria => Self::Details,
            _ => Self::Unknown,
        }
    }
}

/// The stories of all the lists, in file order.
pub fn entries<'v>(lists: &[List<'v>]) -> Vec<Entry<'v>> {
    let mut entries: Vec<Entry> = lists.iter().flat_map(|list| &list.entries).copied().collect();
    entries.sort_by_key(|entry| entry.start);
    entries
}

/// The plan's lists, in file order. There is at least one.
pub fn find<'v>(root: &'v Value<'v>) -> Result<Vec<List<'v>>, Fault> {
    let mut lists = Vec::new();
    gather(root, "", &mut lists);
    let best = lists.iter().map(|list| list.evidence).max();
    let Some(best) = best.filter(|&best| best > Evidence::None) else {
        return Err(Fault::new(format!(
            "the JSON {NO_STORIES}: expected an array of objects, \
             alone or under a key such as `userStories`, `features` or `tasks`",
        )));
    };
    // Also keep lists under the same key as a chosen list, because a later phase may have no flags
    // yet.
    let chosen = lists.iter().filter(|list| list.evidence == best);
    let keys: FxHashSet<&str> = chosen.map(|list| list.key).collect();
    lists.retain(|list| keys.contains(list.key));
    for array in lists.iter().filter_map(|list| list.container.as_array()) {
        if let Some(stray) =
            array.elements.iter().find(|value| !matches!(value, Value::Object(_) | Value::Array(_)))
        {
            let cause = "this entry in the list of stories is not an object such as \
                         {\"title\": \"…\", \"passes\": false}";
            return Err(Fault::at(stray.start(), cause));
        }
    }
    lists.sort_by_key(|list| list.container.start());
    Ok(lists)
}

fn gather<'v>(container: &'v Value<'v>, key: &'v str, lists: &mut Vec<List<'v>>) {
    let contents = Contents::of(key);
    let mut entries = Vec::new();
    let is_empty = match container {
        _ if contents == Contents::Details => return,
        Value::Array(array) => {
            for value in &array.elements {
                match value {
                    Value::Object(object) if is_comment(object) => {}
                    Value::Object(object) if !is_group(object, contents) => {
                        entries.push(Entry::unkeyed(object));
                    }
                    Value::Array(_) => gather(value, key, lists),
                    _ => gather(value, "[]", lists),
                }
            }
            array.elements.is_empty()
        }
        Value::Object(map) => {
            for property in &map.properties {
                let name = property.name.as_str();
                match &property.value {
                    Value::Object(object) if is_keyed_story(name, object, contents) => {
                        entries.push(Entry { object, key: Some(name), start: property.start() });
                    }
                    value => gather(value, name, lists),
                }
            }
            map.properties.is_empty()
        }
        _ => return,
    };
    if is_empty || !entries.is_empty() {
        let evidence = evidence(container, key, &entries);
        lists.push(List { container, entries, key, evidence });
    }
}

fn evidence(container: &Value, key: &str, entries: &[Entry]) -> Evidence {
    let any =
        |wanted: fn(Field) -> bool| entries.iter().any(|entry| has_flag(entry.object, wanted));
    let is_array = container.as_array().is_some();
    let contents = Contents::of(key);
    let is_bare = key.is_empty() && is_array && entries.iter().all(|entry| is_titled(entry.object));
    let named = contents == Contents::Stories || is_bare;
    let listed = is_array && contents != Contents::Groups;
    if any(|field| field == Field::Passes)
        || (listed && any(|field| field == Field::Done))
        || (named && any(Field::is_flag))
    {
        Evidence::Certain
    } else if named {
        Evidence::Name
    } else if any(Field::is_flag) {
        Evidence::Flags
    } else {
        Evidence::None
    }
}

/// Whether `object` is certain to be read as a story, whichever array contains it.
pub fn is_story_anywhere(object: &Object) -> bool {
    has_flag(object, |field| field == Field::Passes)
        && !is_comment(object)
        && !is_group(object, Contents::Groups)
}

fn is_keyed_story(key: &str, object: &Object, contents: Contents) -> bool {
    let titled =
        || is_titled(object) && (contents == Contents::Stories || key.contains(char::is_numeric));
    (contents == Contents::Stories || Contents::of(key) == Contents::Unknown)
        && (has_flag(object, Field::is_flag) || titled())
        && !is_group(object, contents)
}

/// Whether `object` is a phase or the like, rather than a story with subtasks.
fn is_group(object: &Object, among: Contents) -> bool {
    let passes = |field| field == Field::Passes;
    if among != Contents::Groups && has_flag(object, passes) {
        return false;
    }
    let flagged = has_flag(object, Field::is_flag);
    object.properties.iter().any(|property| {
        let contents = Contents::of(property.name.as_str());
        let any_child = |test: &dyn Fn(&Object) -> bool| match &property.value {
            Value::Array(array) => array.elements.iter().filter_map(Value::as_object).any(test),
            Value::Object(map) => {
                map.properties.iter().filter_map(|p| p.value.as_object()).any(test)
            }
            _ => false,
        };
        let is_empty = property.value.as_array().is_some_and(|array| array.elements.is_empty());
        match (among, contents) {
            (_, Contents::Details) => false,
            _ if any_child(&|child| has_flag(child, passes)) => true,
            (Contents::Stories, Contents::Stories) => {
                !flagged && any_child(&|child| has_flag(child, Field::is_flag))
            }
            (Contents::Groups, Contents::Stories | Contents::Groups) => {
                is_empty || any_child(&|_| true)
            }
            (_, Contents::Stories | Contents::Groups) => {
                !flagged && (is_empty || any_child(&|_| true))
            }
            _ => false,
        }
    })
}

fn has_flag(object: &Object, wanted: impl Fn(Field) -> bool) -> bool {
    // Flags tend to come last.
    object.properties.iter().rev().any(|property| {
        let field = Field::of(property.name.as_str());
        wanted(field) && (field == Field::Status || story::as_flag(&property.value).is_some())
    })
}

pub fn is_titled(object: &Object) -> bool {
    object.properties.iter().any(|property| {
        let field = Field::of(property.name.as_str());
        matches!(field, Field::Id(_) | Field::Title(_) | Field::Description(_))
    })
}

/// A divider such as `{"_comment": "Phase 2"}`.
fn is_comment(object: &Object) -> bool {
    let comments = |key: &str| key.starts_with(['_', '/', '#', '$']) || key == "comment";
    !object.properties.is_empty() && object.properties.iter().all(|p| comments(p.name.as_str()))
}
