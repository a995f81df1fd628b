//! Adds and removes our entries in Claude Code's settings, keeping the rest and its formatting.

use std::path::Path;
use std::time::Duration;

use jsonc_parser::cst::{CstInputValue, CstNode, CstObject, CstRootNode};
use jsonc_parser::json;

use crate::parse::config;
use crate::parse::config::Config;
use crate::util::error::{Error, Result};
use crate::util::files;

pub const FILE: &str = ".claude/settings.json";

/// How each of our commands begins. The file is shared with other clones, so there is no path.
pub const PROGRAM: &str = "ralph-git claude-hook";

/// This variable lists the limits that we raised as `NAME:before:after`, so any clone can undo
/// them.
const RAISED: &str = "RALPH_GIT_RAISED";

const SIZE_LIMIT: usize = 1 << 20;

/// The time that a commit needs besides its gates.
const MARGIN: Duration = Duration::from_secs(60);

/// How long a commit may take: each gate with its retries, and one story's check.
pub fn commit_timeout(config: &Config) -> Duration {
    let gates =
        config.gates.iter().map(|gate| gate.timeout.saturating_mul(u32::from(gate.retries) + 1));
    let check = config::DEFAULT_TIMEOUT;
    // Timers in JavaScript overflow after 24 days.
    gates.fold(check + MARGIN, Duration::saturating_add).min(Duration::from_secs(24 * 3600))
}

/// Adds or updates the hooks. `turns` also adds the hooks that run a loop.
pub fn install(root: &Path, commit_timeout: Duration, turns: Option<u32>) -> Result<()> {
    let path = root.join(FILE);
    let before = read(&path)?.unwrap_or_default();
    let (document, settings) = parse(&before)?;
    let hooks = settings.object_value_or_create("hooks").ok_or_else(|| wrong_type("hooks"))?;
    let quick = Duration::from_secs(60);
    add(&hooks, "SessionStart", None, "", quick)?;
    add(&hooks, "PreToolUse", Some("Bash|Write|Edit"), "", quick)?;
    let env = settings.object_value_or_create("env").ok_or_else(|| wrong_type("env"))?;
    raise_limit(&env, "BASH_DEFAULT_TIMEOUT_MS", commit_timeout.as_millis());
    raise_limit(&env, "BASH_MAX_TIMEOUT_MS", commit_timeout.as_millis());
    if let Some(turns) = turns {
        add(&hooks, "UserPromptSubmit", None, "", quick)?;
        add(&hooks, "Stop", None, &format!(" --turns {turns}"), commit_timeout)?;
        // Claude Code overrules a Stop hook after this many refusals in a row.
        const USUAL_CAP: u32 = 8;
        if turns > USUAL_CAP {
            raise_limit(&env, "CLAUDE_CODE_STOP_HOOK_BLOCK_CAP", turns.into());
        }
    }
    let after = document.to_string();
    if after == before { Ok(()) } else { files::write(&path, after.as_bytes()) }
}

/// Removes our entries, and returns whether there were any.
pub fn uninstall(root: &Path) -> Result<bool> {
    let path = root.join(FILE);
    let is_ours = |text: &String| text.contains(PROGRAM) || text.contains(RAISED);
    let Some(before) = read(&path)?.filter(is_ours) else { return Ok(false) };
    let (document, settings) = parse(&before)?;
    if let Some(hooks) = settings.object_value("hooks") {
        hooks.properties().iter().filter_map(|event| event.decoded_name()).for_each(|event| {
            remove(&hooks, &event);
        });
        prune(&settings, "hooks");
    }
    if let Some(env) = settings.object_value("env").filter(|env| env.get(RAISED).is_some()) {
        restore_limits(&env);
        prune(&settings, "env");
    }
    let after = document.to_string();
    if after.split_whitespace().collect::<String>() == "{}" && !path.is_symlink() {
        files::remove(&path)?;
        // This fails, as it should, while anything else is in the folder.
        path.parent().map(std::fs::remove_dir);
    } else {
        files::write(&path, after.as_bytes())?;
    }
    Ok(true)
}

fn read(path: &Path) -> Result<Option<String>> {
    let text = files::read(path, SIZE_LIMIT)?.map(String::from_utf8).transpose();
    text.map_err(|_| unusable("it is not UTF-8"))
}

fn parse(text: &str) -> Result<(CstRootNode, CstObject)> {
    let text = if text.trim().is_empty() { "{}\n" } else { text };
    let document = CstRootNode::parse(text, &Default::default())
        .map_err(|cause| unusable(&cause.to_string()))?;
    let settings = document.object_value().ok_or_else(|| unusable("it is not a JSON object"))?;
    Ok((document, settings))
}

fn unusable(why: &str) -> Error {
    Error::invalid(format!("{FILE} was left as it is: {why}"))
        .hint("correct that file, then run this command again")
}

fn wrong_type(key: &str) -> Error {
    unusable(&format!("\"{key}\" is not of the type that Claude Code expects"))
}

fn string(object: &CstObject, key: &str) -> Option<String> {
    let value = object.get(key)?.value()?;
    value.as_string_lit().map_or(Some(value.to_string()), |text| text.decoded_value().ok())
}

fn set(object: &CstObject, key: &str, value: CstInputValue) {
    match object.get(key) {
        Some(property) => property.set_value(value),
        None => drop(object.append(key, value)),
    }
}

fn objects(parent: &CstObject, key: &str) -> Vec<CstObject> {
    let elements = parent.array_value(key).map(|list| list.elements()).unwrap_or_default();
    elements.iter().filter_map(CstNode::as_object).collect()
}

fn our_handlers(group: &CstObject) -> Vec<CstObject> {
    let is_ours = |handler: &CstObject| {
        string(handler, "command").is_some_and(|command| command.starts_with(PROGRAM))
    };
    objects(group, "hooks").into_iter().filter(is_ours).collect()
}

fn add(
    hooks: &CstObject,
    event: &str,
    matcher: Option<&str>,
    arguments: &str,
    timeout: Duration,
) -> Result<()> {
    // A version without this command exits with 2, which Claude Code would take as "block".
    let command = format!("{PROGRAM}{arguments} || true");
    let timeout = CstInputValue::Number(timeout.as_secs().to_string());
    if let Some(handler) = objects(hooks, event).iter().flat_map(our_handlers).next() {
        set(&handler, "command", command.into());
        set(&handler, "timeout", timeout);
        return Ok(());
    }
    let handlers = json!([{"type": "command", "command": command, "timeout": timeout}]);
    let matcher = matcher.map(|matcher| ("matcher".to_owned(), matcher.into()));
    let group = matcher.into_iter().chain([("hooks".to_owned(), handlers)]).collect();
    let groups = hooks.array_value_or_create(event).ok_or_else(|| wrong_type(event))?;
    groups.append(CstInputValue::Object(group));
    Ok(())
}

fn remove(hooks: &CstObject, event: &str) {
    for group in objects(hooks, event) {
        let ours = our_handlers(&group);
        if !ours.is_empty() && ours.len() == objects(&group, "hooks").len() {
            group.remove();
            prune(hooks, event);
        } else {
            ours.into_iter().for_each(CstObject::remove);
        }
    }
}

/// Removes `key` if nothing is left in its value.
fn prune(parent: &CstObject, key: &str) {
    let Some(property) = parent.get(key) else { return };
    if property.value().is_some_and(|value| value.children_exclude_trivia_and_tokens().is_empty()) {
        property.remove();
    }
}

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
fn raise_limit(env: &CstObject, name: &str, least: u128) {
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
fn restore_limits(env: &CstObject) {
    for RaisedLimit { name, before, after } in raised_limits(env) {
        match env.get(&name).filter(|_| string(env, &name) == Some(after)) {
            Some(property) if before.is_empty() => property.remove(),
            Some(property) => property.set_value(before.into()),
            None => {}
        }
    }
    env.get(RAISED).into_iter().for_each(|property| property.remove());
}
