//! The `[rules]` table.

use std::fmt;
use std::num::NonZeroUsize;

use schemars::JsonSchema;
use serde::de::value::{MapAccessDeserializer, StrDeserializer};
use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

/// The name of a rule, as it appears in the configuration and in findings.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    PlanCorrupt,
    PlanCut,
    GoalpostMoved,
    ProtectedPath,
    PlanningScope,
    TestsSkipped,
    TestsDeleted,
    GateWeakened,
    UnbackedFlip,
    ErasedWork,
    LogErased,
    Spin,
    Oscillation,
    PlanInflation,
    OneStory,
    LargeStep,
    TestsWeakened,
    TestSpecialCased,
    StubDone,
    AdmittedUndone,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Off,
    Note,
    Warning,
    Error,
}

/// A rule's level, such as "error", or a table such as { level = "error", after = 8 }.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(remote = "Self", deny_unknown_fields, default)]
#[schemars(rename = "Setting", transform = super::schema::or_short::<Level>)]
pub struct Setting {
    /// How serious the rule's findings are. "off" disables the rule.
    pub level: Option<Level>,
    /// The count at which the rule reports a finding, for rules that have a threshold.
    pub after: Option<NonZeroUsize>,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

// Implemented by hand, because an untagged enum's error would not say which word or key was
// mistyped.
impl<'de> Deserialize<'de> for Setting {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        struct LevelOrTable;

        impl<'de> Visitor<'de> for LevelOrTable {
            type Value = Setting;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(
                    r#""off", "note", "warning", "error" or { level = "error", after = 8 }"#,
                )
            }

            fn visit_str<E: de::Error>(self, word: &str) -> Result<Setting, E> {
                let level = Level::deserialize(StrDeserializer::<E>::new(word))?;
                Ok(Setting { level: Some(level), after: None })
            }

            fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<Setting, A::Error> {
                Setting::deserialize(MapAccessDeserializer::new(table))
            }
        }

        input.deserialize_any(LevelOrTable)
    }
}
