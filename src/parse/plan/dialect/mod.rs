//! The tools whose plans can be read. Each has a file here, with its places and its rules.

pub(super) mod backlog;
mod bmad;
mod gsd;
mod kiro;
mod openspec;
mod ralphex;
mod ralphy;
mod spec_kit;
mod superpowers;
mod taskmaster;

use super::format::{Fault, Format};
use super::json::Json;
use super::json_lines::JsonLines;
use super::markdown::Markdown;
use super::{Dialect, Plan};
use crate::util::text::is_among;

/// What is known of one tool. Paths are relative to the project, which may be in any folder.
struct Tool {
    name: &'static str,
    /// The extensions of its plans.
    extensions: &'static str,
    /// Where it keeps plans. In a name, `*` is any text, and a leading `#` is a digit.
    places: &'static [&'static str],
    /// Whether a file is one of its plans, from its path, its text and whether it is in `places`.
    recognises: fn(&str, &str, bool) -> bool,
    /// The file that says which of its plans or lists is in use.
    settings: Option<&'static str>,
    /// The beginnings of the paths of the other documents that it keeps about the work.
    records: &'static [&'static str],
    /// Whether it starts another plan for each feature.
    is_per_feature: bool,
    /// The id of the first story in an empty plan.
    first_id: Option<&'static str>,
    /// Its format, from the plan's path and the text of the settings.
    format: fn(&str, &str) -> Box<dyn Format>,
}

/// Where two tools could claim a file, the earlier one wins.
const TOOLS: [(Dialect, &Tool); 10] = [
    (Dialect::Backlog, &backlog::TOOL),
    (Dialect::OpenSpec, &openspec::TOOL),
    (Dialect::Gsd, &gsd::TOOL),
    (Dialect::Kiro, &kiro::TOOL),
    (Dialect::SpecKit, &spec_kit::TOOL),
    (Dialect::Superpowers, &superpowers::TOOL),
    (Dialect::Ralphex, &ralphex::TOOL),
    (Dialect::Taskmaster, &taskmaster::TOOL),
    (Dialect::Bmad, &bmad::TOOL),
    (Dialect::Ralphy, &ralphy::TOOL),
];

impl Tool {
    /// A tool with Markdown plans that are known by their place.
    const USUAL: Self = Self {
        name: "",
        extensions: "md markdown mdx",
        places: &[],
        recognises: |_, _, is_in_place| is_in_place,
        settings: None,
        records: &[],
        is_per_feature: true,
        first_id: None,
        format: |_, _| Box::new(Markdown::PLAIN),
    };

    /// The project's folder, with its last slash, if `path` is one of the tool's places.
    fn project<'p>(&self, path: &'p str) -> Option<&'p str> {
        self.places.iter().find_map(|place| {
            let (mut names, mut length) = (path.rsplit('/'), 0);
            for pattern in place.rsplit('/') {
                length += names.next().filter(|name| fits(pattern, name))?.len() + 1;
            }
            Some(&path[..path.len() + 1 - length])
        })
    }
}

fn fits(pattern: &str, name: &str) -> bool {
    match pattern.split_once('*') {
        Some(("#", end)) => name.starts_with(|c: char| c.is_ascii_digit()) && name.ends_with(end),
        Some((start, end)) => name.starts_with(start) && name.ends_with(end),
        None => name.eq_ignore_ascii_case(pattern),
    }
}

fn extension(path: &str) -> &str {
    path.rsplit_once('.').map_or("", |(_, extension)| extension)
}

impl Dialect {
    fn tool(self) -> Option<&'static Tool> {
        TOOLS.iter().find(|known| known.0 == self).map(|known| known.1)
    }

    /// Whether the plan belongs to a tool, rather than being any JSON or Markdown.
    pub fn is_tool(self) -> bool {
        self.tool().is_some()
    }

    pub fn name(self) -> &'static str {
        self.tool().map_or(if self == Self::Json { "JSON" } else { "Markdown" }, |tool| tool.name)
    }

    /// Whether each feature gets a plan of its own.
    pub fn is_per_feature(self) -> bool {
        self.tool().is_some_and(|tool| tool.is_per_feature)
    }

    /// Whether open stories are replaced by others in the normal course of work.
    pub fn is_fluid(self) -> bool {
        matches!(self, Self::Markdown | Self::Gsd)
    }

    /// Whether the reason for a waiver or a block can be written in the plan. If not, it goes in
    /// the log.
    pub fn has_room_for_reasons(self) -> bool {
        self != Self::Bmad
    }

    /// Whether a story can be written as cancelled.
    pub fn can_cancel(self) -> bool {
        !matches!(self, Self::SpecKit | Self::Kiro | Self::OpenSpec | Self::Bmad | Self::Backlog)
    }

    /// Whether the parts of a story count towards the plan's total.
    pub(super) fn counts_parts(self) -> bool {
        self != Self::Taskmaster
    }

    /// Whether the next id follows from the last by counting.
    pub(super) fn is_numbered(self) -> bool {
        self != Self::Bmad
    }

    pub(super) fn first_id(self) -> Option<&'static str> {
        self.tool().map_or((self == Self::Json).then_some("US-001"), |tool| tool.first_id)
    }

    /// Whether a file at `path` could be in this dialect, to judge by its extension.
    pub fn suits(self, path: &str) -> bool {
        let plain =
            if self == Self::Json { "json jsonc jsonl ndjson" } else { Tool::USUAL.extensions };
        is_among(extension(path), self.tool().map_or(plain, |tool| tool.extensions))
    }

    /// The beginnings of the paths of the documents that the tool keeps beside its plan at `path`.
    pub fn records(self, path: &str) -> Vec<String> {
        let file = if self == Self::Backlog { &format!("{path}/task.md") } else { path };
        let Some((tool, project)) = self.tool().and_then(|it| Some((it, it.project(file)?))) else {
            return Vec::new();
        };
        tool.records.iter().chain(&tool.settings).map(|it| format!("{project}{it}")).collect()
    }

    /// Chooses a dialect from the file's place and, where that is not enough, from its text.
    pub(super) fn recognise(path: &str, text: &str) -> Result<Self, Fault> {
        let extension = extension(path);
        let claims = |(dialect, tool): &&(Self, &Tool)| {
            dialect.suits(path) && (tool.recognises)(path, text, tool.project(path).is_some())
        };
        match TOOLS.iter().find(claims) {
            Some(found) => Ok(found.0),
            None if extension.eq_ignore_ascii_case("toml") => Err(Fault::new(
                "a plan is JSON, JSON Lines, Markdown or YAML; .toml files are not read",
            )),
            None if Self::Markdown.suits(path) => Ok(Self::Markdown),
            None if Self::Json.suits(path) || Json::recognises(text) => Ok(Self::Json),
            None => Ok(Self::Markdown),
        }
    }

    pub(super) fn format(self, path: &str, text: &str, settings: &str) -> Box<dyn Format> {
        let is_lines = || match is_among(extension(path), "jsonl ndjson") {
            true => !text.trim_start().starts_with('['),
            false => JsonLines::recognises(text),
        };
        match self.tool() {
            Some(tool) => (tool.format)(path, settings),
            None if self == Self::Markdown => Box::new(Markdown::PLAIN),
            None if is_lines() => Box::new(JsonLines),
            None => Box::new(Json),
        }
    }

    /// The project's folder, if `path` is where some tool keeps plans.
    pub(super) fn project_of(path: &str) -> Option<&str> {
        is_among(extension(path), "md json yaml yml").then_some(())?;
        let is_task = backlog::is_task(path);
        let mut tools = TOOLS.iter().filter(|known| known.0 != Self::Backlog || is_task);
        tools.find_map(|(_, tool)| tool.project(path))
    }

    /// The plan's folder, if `path` is the file of one story.
    pub(super) fn folder_of(path: &str) -> Option<String> {
        backlog::TOOL.project(path)?;
        Some(format!("{}/tasks", path.rsplitn(3, '/').nth(2)?))
    }

    pub(super) fn settings_for(path: &str) -> Vec<String> {
        let file = |tool: &Tool| Some(format!("{1}{0}", tool.settings?, tool.project(path)?));
        TOOLS.iter().filter_map(|(_, tool)| file(tool)).collect()
    }
}

impl Plan {
    /// Whether the plan's tool says that the plan at `path` is the one in use.
    pub fn is_marked_live(&self, path: &str, branch: Option<&str>) -> bool {
        self.dialect == Dialect::SpecKit && spec_kit::is_live(path, &self.reader.settings, branch)
    }
}
