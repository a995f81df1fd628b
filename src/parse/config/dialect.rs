//! The names of the plan dialects. Their rules are in `parse::plan`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The rules by which a plan is read and edited.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Dialect {
    #[default]
    Json,
    Markdown,
    #[serde(rename = "spec-kit", alias = "speckit")]
    SpecKit,
    Kiro,
    OpenSpec,
    Taskmaster,
    Bmad,
    Ralphy,
    Ralphex,
    Superpowers,
    Gsd,
    #[serde(alias = "backlog.md")]
    Backlog,
}
