//! Raises the limits that Claude Code reads from the `env` of its settings, and restores them.

use jsonc_parser::cst::CstObject;

use super::json_edit::{set, string};

/// This variable lists the limits that we raised as `NAME:before:after`, so any clone can undo
/// them.
pub const RAISED: &str = "RALPH_GIT_RAISED";

/// A limit that `install` raised. `before` is empty if the variable was not set.
struct RaisedLimit {
    name: String,
    before: String,
    after: String,
}

fn raised_limits(env: &CstObject) -> Vec<RaisedLimit> {
    let entry = |entry: &str| {
        let [name, before, after] = entry.split(':').collect::<Vec<_>>().try_into().ok()?;
        Some(RaisedLimit { name: name.into(), before: before.into(), after: after.into() })
    };
    string(env, RAISED).unwrap_or_default().split(' ').filter_map(entry).collect()
}

/// Raises the limit in variable `name` to `least`, and records its old value.
pub fn raise(env: &CstObject, name: &str, least: u128) {
    let now = string(env, name).unwrap_or_default();
    // Leave 0, which means no limit, and any value that is not a number.
    if !now.is_empty() && !now.parse().is_ok_and(|number: u128| (1..least).contains(&number)) {
        return;
    }
    let (mut all, after) = (raised_limits(env), least.to_string());
    let earlier = all.iter().position(|entry| entry.name == name).map(|at| all.remove(at));
    let before = earlier.filter(|entry| entry.after == now).map_or(now, |entry| entry.before);
    set(env, name, after.as_str().into());
    all.push(RaisedLimit { name: name.into(), before, after });
    let entries =
        all.iter().map(|RaisedLimit { name, before, after }| format!("{name}:{before}:{after}"));
    set(env, RAISED, entries.collect::<Vec<_>>().join(" ").into());
}

/// Restores the limits that were raised, except those that someone has changed since.
pub fn restore(env: &CstObject) {
    for RaisedLimit { name, before, after } in raised_limits(env) {
        match env.get(&name).filter(|_| string(env, &name) == Some(after)) {
            Some(property) if before.is_empty() => property.remove(),
            Some(property) => property.set_value(before.into()),
            None => {}
        }
    }
    env.get(RAISED).into_iter().for_each(|property| property.remove());
}
