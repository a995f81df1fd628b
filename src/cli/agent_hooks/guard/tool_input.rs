//! Reads a tool call of any agent as a shell script and a list of edits.

use regex::regex;
use serde_json::Value;

const PATCH_START: &str = "*** Begin Patch";
const PATCH_FILES: [&str; 4] =
    ["*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "];

#[derive(Default)]
pub struct ToolInput {
    pub script: String,
    pub edits: Vec<Edit>,
}

#[derive(Default)]
pub struct Edit {
    pub path: String,
    /// The text that is replaced, or `None` for the whole file.
    pub old: Option<String>,
    pub new: String,
}

impl ToolInput {
    /// `input` is an object, the JSON of one in a string, or just a command or a patch.
    pub fn read(tool: &str, input: &Value) -> Self {
        if let Some(text) = input.as_str() {
            return match serde_json::from_str(text) {
                Ok(object @ Value::Object(_)) => Self::read(tool, &object),
                _ => Self::of_text(tool, text),
            };
        }
        let text =
            |keys: &[&str]| keys.iter().find_map(|key| input[key].as_str()).map(str::to_owned);
        let words = input["command"].as_array().map(|words| words.iter().filter_map(Value::as_str));
        let script =
            text(&["command", "cmd", "input", "patch"]).or_else(|| shlex::try_join(words?).ok());
        let mut read = Self::of_text(tool, &script.unwrap_or_default());

        let whole = text(&["content", "contents", "file_text"]);
        let whole = whole.or(tool.eq_ignore_ascii_case("delete").then(String::new));
        let old = text(&["old_string", "old_str", "oldString"]).unwrap_or_default();
        let part = text(&["new_string", "new_str", "newString"]).map(|new| (Some(old), new));
        // A call with a path and no new text only reads the file.
        if let Some((old, new)) = whole.map(|new| (None, new)).or(part) {
            let path = text(&["file_path", "filePath", "path"]).unwrap_or_default();
            read.edits.push(Edit { path, old, new });
        }
        read
    }

    fn of_text(tool: &str, text: &str) -> Self {
        if text.trim_start().starts_with(PATCH_START) {
            return Self { edits: in_patch(text), ..Self::default() };
        }
        let script = match tool.eq_ignore_ascii_case("powershell") {
            // `$env:NAME = ` becomes `NAME=`, which is near enough to the shell for the guard.
            true => regex!(r"(?i)\$env:(\w+)\s*=\s*").replace_all(text, "$1=").replace('\\', "/"),
            false => text.into(),
        };
        Self { script, ..Self::default() }
    }
}

fn in_patch(patch: &str) -> Vec<Edit> {
    let mut edits: Vec<Edit> = Vec::new();
    for line in patch.lines() {
        if let Some(path) = PATCH_FILES.iter().find_map(|start| line.strip_prefix(start)) {
            let old = line.starts_with("*** Update").then(String::new);
            edits.push(Edit { path: path.trim().into(), old, new: String::new() });
        } else if let Some(edit) = edits.last_mut() {
            edit.new.extend(line.strip_prefix('+'));
            edit.old.iter_mut().for_each(|old| old.extend(line.strip_prefix('-')));
        }
    }
    edits
}
