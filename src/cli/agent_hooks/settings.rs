//! Adds and removes our entries in an agent's settings, keeping the rest and its formatting.

use std::path::Path;
use std::time::Duration;

use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use jsonc_parser::json;

use super::agents::{Agent, Hooks, Protocol};
use super::json_edit::{objects, prune, set, string};
use super::limits;
use crate::parse::config;
use crate::parse::config::Config;
use crate::util::error::{Error, Result};
use crate::util::files;

/// How our commands begin. The files are shared with other clones, so there is no path. Claude
/// Code's has a name of its own, which every release understands.
const CLAUDES_PROGRAM: &str = "ralph-git claude-hook";
const PROGRAM: &str = "ralph-git agent-hook";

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

/// Whether `text` has one of our commands in it.
pub fn mentions_us(text: &str) -> bool {
    text.contains(CLAUDES_PROGRAM) || text.contains(PROGRAM)
}

pub fn is_installed(root: &Path, hooks: &Hooks) -> bool {
    read(root, hooks).is_ok_and(|text| text.is_some_and(|text| mentions_us(&text)))
}

/// Adds or updates the hooks. `turns` also adds the hooks that run a loop.
pub fn install(
    root: &Path,
    agent: &Agent,
    commit_timeout: Duration,
    turns: Option<u32>,
) -> Result<()> {
    let Some(hooks @ Hooks { protocol, events: [start, prompt, tool, stop], .. }) = &agent.hooks
    else {
        return Ok(());
    };
    let before = read(root, hooks)?.unwrap_or_default();
    let (document, settings) = parse(hooks, &before)?;
    if is_flat(*protocol) && settings.get("version").is_none() {
        settings.append("version", json!(1));
    }
    let section = |key| settings.object_value_or_create(key).ok_or_else(|| wrong_type(hooks, key));
    let program = match protocol {
        Protocol::Claude => CLAUDES_PROGRAM.into(),
        _ => format!("{PROGRAM} {}", agent.name),
    };
    let (events, quick) = (Events { hooks, object: section("hooks")? }, Duration::from_secs(60));
    events.add(start, None, &program, quick)?;
    events.add(tool, Some(hooks.tools), &program, quick)?;
    if let Some(turns) = turns {
        events.add(prompt, None, &program, quick)?;
        let handler =
            events.add(stop, None, &format!("{program} --turns {turns}"), commit_timeout)?;
        if *protocol == Protocol::Cursor {
            set(&handler, "loop_limit", CstInputValue::Number(turns.to_string()));
        }
    }
    if *protocol == Protocol::Claude {
        let env = section("env")?;
        limits::raise(&env, "BASH_DEFAULT_TIMEOUT_MS", commit_timeout.as_millis());
        limits::raise(&env, "BASH_MAX_TIMEOUT_MS", commit_timeout.as_millis());
        // Claude Code overrules a Stop hook after this many refusals in a row.
        const USUAL_CAP: u32 = 8;
        if let Some(turns) = turns.filter(|&turns| turns > USUAL_CAP) {
            limits::raise(&env, "CLAUDE_CODE_STOP_HOOK_BLOCK_CAP", turns.into());
        }
    }
    let after = document.to_string();
    if after == before { Ok(()) } else { files::write(&root.join(hooks.file), after.as_bytes()) }
}

/// Removes our entries, and returns whether there were any.
pub fn uninstall(root: &Path, hooks: &Hooks) -> Result<bool> {
    let is_ours = |text: &String| mentions_us(text) || text.contains(limits::RAISED);
    let Some(before) = read(root, hooks)?.filter(is_ours) else { return Ok(false) };
    let (document, settings) = parse(hooks, &before)?;
    if let Some(object) = settings.object_value("hooks") {
        let names: Vec<_> = object.properties().iter().filter_map(|it| it.decoded_name()).collect();
        let events = Events { hooks, object };
        names.iter().for_each(|event| events.remove(event));
        prune(&settings, "hooks");
    }
    if let Some(env) = settings.object_value("env").filter(|env| env.get(limits::RAISED).is_some())
    {
        limits::restore(&env);
        prune(&settings, "env");
    }
    let (path, after) = (root.join(hooks.file), document.to_string());
    let rest: String = after.split_whitespace().collect();
    if matches!(&*rest, "{}" | r#"{"version":1}"#) && !path.is_symlink() {
        files::remove_with_empty_parents(root, &path)?;
    } else {
        files::write(&path, after.as_bytes())?;
    }
    Ok(true)
}

/// Whether an event lists its handlers directly, and not in groups that share a matcher.
fn is_flat(protocol: Protocol) -> bool {
    matches!(protocol, Protocol::Cursor | Protocol::Copilot)
}

fn read(root: &Path, hooks: &Hooks) -> Result<Option<String>> {
    let text = files::read(&root.join(hooks.file), SIZE_LIMIT)?.map(String::from_utf8).transpose();
    text.map_err(|_| unusable(hooks, "it is not UTF-8"))
}

fn parse(hooks: &Hooks, text: &str) -> Result<(CstRootNode, CstObject)> {
    let text = text.trim_start_matches('\u{feff}');
    let text = if text.trim().is_empty() { "{}\n" } else { text };
    let document = CstRootNode::parse(text, &Default::default())
        .map_err(|cause| unusable(hooks, &cause.to_string()))?;
    let settings =
        document.object_value().ok_or_else(|| unusable(hooks, "it is not a JSON object"))?;
    Ok((document, settings))
}

fn unusable(hooks: &Hooks, why: &str) -> Error {
    Error::invalid(format!("{} was left as it is: {why}", hooks.file))
        .hint("correct that file, then run this command again")
}

fn wrong_type(hooks: &Hooks, key: &str) -> Error {
    unusable(hooks, &format!("\"{key}\" is not of the type that the agent expects"))
}

/// The `hooks` object of the settings, which has a list of entries for each event.
struct Events<'a> {
    hooks: &'a Hooks,
    object: CstObject,
}

impl Events<'_> {
    /// An entry is a handler, or a group of them.
    fn handlers(&self, entry: &CstObject) -> Vec<CstObject> {
        if is_flat(self.hooks.protocol) { vec![entry.clone()] } else { objects(entry, "hooks") }
    }

    fn our_handlers(&self, entry: &CstObject) -> Vec<CstObject> {
        let is_ours =
            |command: String| [CLAUDES_PROGRAM, PROGRAM].iter().any(|it| command.starts_with(it));
        let mut handlers = self.handlers(entry);
        handlers.retain(|handler| string(handler, "command").is_some_and(is_ours));
        handlers
    }

    /// Adds our handler for `event`, or brings it up to date, and returns it.
    fn add(
        &self,
        event: &str,
        matcher: Option<&str>,
        command: &str,
        timeout: Duration,
    ) -> Result<CstObject> {
        // A version without this command exits with 2, which the agent would take as "block".
        let command = format!("{command} || true");
        let find = || {
            let mut entries = objects(&self.object, event).into_iter();
            entries.find_map(|entry| Some((self.our_handlers(&entry).into_iter().next()?, entry)))
        };
        if find().is_none() {
            let entries = self.object.array_value_or_create(event);
            let handler = json!({"type": "command", "command": (command.as_str())});
            let entry =
                if is_flat(self.hooks.protocol) { handler } else { json!({"hooks": [handler]}) };
            entries.ok_or_else(|| wrong_type(self.hooks, event))?.append(entry);
        }
        let (handler, entry) = find().ok_or_else(|| wrong_type(self.hooks, event))?;
        let (key, timeout) = match self.hooks.protocol {
            Protocol::Gemini => ("timeout", timeout.as_millis()),
            Protocol::Copilot => ("timeoutSec", timeout.as_secs().into()),
            _ => ("timeout", timeout.as_secs().into()),
        };
        // The user may have added to it.
        if !string(&handler, "command").is_some_and(|it| it.starts_with(&command)) {
            set(&handler, "command", command.into());
        }
        set(&handler, key, CstInputValue::Number(timeout.to_string()));
        // The matcher of a group that has the user's own handlers is the user's.
        if let Some(matcher) = matcher.filter(|_| self.handlers(&entry).len() == 1) {
            set(&entry, "matcher", matcher.into());
        }
        Ok(handler)
    }

    fn remove(&self, event: &str) {
        for entry in objects(&self.object, event) {
            let ours = self.our_handlers(&entry);
            if !ours.is_empty() && ours.len() == self.handlers(&entry).len() {
                entry.remove();
                prune(&self.object, event);
            } else {
                ours.into_iter().for_each(CstObject::remove);
            }
        }
    }
}
