//! The `[[gate]]` tables, including the metric that makes a gate a ratchet.

use std::collections::BTreeSet;
use std::time::Duration;

use regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, de};

use super::{Globs, TestRunner};

pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);

/// A command that must exit with status 0 before code can be committed.
#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Gate {
    /// The gate's name in stamps and messages.
    #[serde(deserialize_with = "name")]
    pub name: String,
    /// The command. It runs with sh, at the top of the repository.
    #[serde(deserialize_with = "command")]
    pub run: String,
    /// The test runner that the command starts. The gate then also fails if its report shows a
    /// failed test, and its tests can prove a story.
    #[serde(default)]
    pub tests: Option<TestRunner>,
    /// How long one attempt may take, such as "90s" or "10m".
    #[serde(default = "default_timeout", deserialize_with = "duration")]
    #[schemars(with = "String", extend("default" = "10m"))]
    pub timeout: Duration,
    /// How many times to try again after a failure. A pass on a retry is stamped as flaky.
    #[serde(default)]
    pub retries: u8,
    /// The gate does not run until this file first exists. It may be a pattern, such as "*.csproj".
    #[serde(default, deserialize_with = "super::optional_path")]
    pub when: Option<String>,
    /// Neighbouring gates that all have this run at the same time. They must not write anything
    /// that another of them uses.
    #[serde(default)]
    pub parallel: bool,
    /// Which commits the gate runs in.
    #[serde(default)]
    pub on: Trigger,
    /// Whether `verify --replay` runs the gate again. Only a gate with `on = "done"` may say false.
    #[serde(default = "default_replay")]
    pub replay: bool,
    /// The files that the gate reads. The default is every file except bookkeeping.
    #[serde(default)]
    pub inputs: Option<Globs>,
    /// Makes the gate a ratchet: it reads a number from the command's output, and refuses a commit
    /// that makes the number worse.
    #[serde(default)]
    pub metric: Option<Metric>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Trigger {
    /// Every commit that changes code or marks a story done.
    #[default]
    Commit,
    /// Only a commit that marks a story done, once for each story, after all else has passed.
    Done,
}

/// The number that a ratchet reads, such as test coverage.
#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Metric {
    /// A regular expression whose first group captures the number. The last match is used.
    pub pattern: Pattern,
    /// Whether a higher or a lower number is better.
    pub better: Better,
    /// How much worse than its best value the number may be, in the number's own units.
    #[serde(default, deserialize_with = "tolerance")]
    #[schemars(range(min = 0))]
    pub tolerance: f64,
    /// The loop is not complete until the number is at least this good.
    #[serde(default, deserialize_with = "target")]
    pub target: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Better {
    Higher,
    Lower,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
pub struct Pattern(Regex);

impl Gate {
    /// A gate with every option at its default.
    pub fn new(name: impl Into<String>, run: impl Into<String>) -> Self {
        let (name, run) = (name.into(), run.into());
        Self {
            name,
            run,
            tests: None,
            timeout: DEFAULT_TIMEOUT,
            retries: 0,
            when: None,
            parallel: false,
            on: Trigger::Commit,
            replay: true,
            inputs: None,
            metric: None,
        }
    }

    /// `when` as a pattern, if it has a wildcard. One with no `/` matches in any folder.
    pub fn when_pattern(&self) -> Option<Globs> {
        let when = self.when.as_ref().filter(|when| when.contains(['*', '?', '[', '{']))?;
        let anywhere = if when.contains('/') { "" } else { "**/" };
        Globs::try_from(vec![format!("{anywhere}{when}")]).ok()
    }

    /// Whether `name` has the form of this gate's result for a story, such as `review:US-001`.
    pub fn is_result_for_a_story(&self, name: &str) -> bool {
        self.on == Trigger::Done
            && name.strip_prefix(&self.name).is_some_and(|rest| rest.starts_with(':'))
    }

    /// Why this gate cannot stand among `all`, though each of its keys is valid.
    fn conflict(&self, all: &[Self]) -> Option<String> {
        let name = &self.name;
        if let Some(other) = all.iter().find(|other| self.is_result_for_a_story(&other.name)) {
            return Some(format!(
                "gate '{name}' is stamped as '{name}:ID', so no gate may be named '{}'",
                other.name
            ));
        }
        let why = match self.on {
            Trigger::Commit if !self.replay => r#"has `replay = false`, which needs `on = "done"`"#,
            Trigger::Done if self.metric.is_some() => {
                r#"has a `metric`, which is measured in every commit; leave out `on = "done"`"#
            }
            Trigger::Done if self.parallel => {
                r#"has `on = "done"`, so it runs alone; leave out `parallel`"#
            }
            Trigger::Done if name == "check" => "would be stamped as a story's check; rename it",
            _ => return None,
        };
        Some(format!("gate '{name}' {why}"))
    }

    /// The best of `values`, or `None` if this is no ratchet.
    pub fn best(&self, values: impl Iterator<Item = f64>) -> Option<f64> {
        let metric = self.metric.as_ref()?;
        values.reduce(|best, value| if metric.gain(value, best) > 0.0 { value } else { best })
    }
}

impl Metric {
    /// Finds the number in a gate's output. If lower is better, a successful run with no match
    /// counts as 0, because many linters print nothing when they find no problems.
    pub fn read(&self, output: &str, succeeded: bool) -> Option<f64> {
        let Some(found) = self.pattern.0.captures_iter(output).last() else {
            return (succeeded && self.better == Better::Lower).then_some(0.0);
        };
        let number = found.iter().skip(1).flatten().next()?.as_str().trim().trim_end_matches('.');
        // Accept commas only between thousands. In "81,2" the comma may be a decimal point.
        let grouped = number
            .split(',')
            .skip(1)
            .all(|group| group.split('.').next().is_some_and(|digits| digits.len() == 3));
        number.replace(',', "").parse().ok().filter(|value: &f64| grouped && value.is_finite())
    }

    /// How much better `value` is than `other`. Negative if it is worse.
    pub fn gain(&self, value: f64, other: f64) -> f64 {
        match self.better {
            Better::Higher => value - other,
            Better::Lower => other - value,
        }
    }

    /// Whether `value` is no worse than `best_value`, allowing for the tolerance.
    pub fn keeps_up(&self, value: f64, best_value: f64) -> bool {
        // 80.3 - 80.2 is a little more than 0.1 in binary.
        const ROUNDING: f64 = 1e-9;
        self.gain(value, best_value) + self.tolerance + ROUNDING >= 0.0
    }

    /// Whether `value` has reached the target. This is always true if there is no target.
    pub fn at_target(&self, value: Option<f64>) -> bool {
        self.target.is_none_or(|target| value.is_some_and(|value| self.gain(value, target) >= 0.0))
    }
}

impl Pattern {
    pub fn as_str(&self) -> &str {
        self.0.as_str()
    }
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.as_str() == other.as_str()
    }
}

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(pattern: String) -> Result<Self, String> {
        let built = regex::RegexBuilder::new(&pattern).multi_line(true).build();
        match built.map_err(|cause| cause.to_string())? {
            regex if regex.captures_len() > 1 => Ok(Self(regex)),
            _ => Err(r"the pattern needs a group around the number, as in '(\d+) problems'".into()),
        }
    }
}

/// A gate that is checked as it is read, so that an error has its line.
#[derive(Deserialize)]
struct SoundGate(#[serde(deserialize_with = "sound")] Gate);

fn sound<'de, D: Deserializer<'de>>(input: D) -> Result<Gate, D::Error> {
    let gate = Gate::deserialize(input)?;
    gate.conflict(&[]).map_or(Ok(gate), |conflict| Err(de::Error::custom(conflict)))
}

pub(super) fn distinct<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<Gate>, D::Error> {
    let gates = Vec::from_iter(Vec::<SoundGate>::deserialize(input)?.into_iter().map(|it| it.0));
    if let Some(conflict) = gates.iter().find_map(|gate| gate.conflict(&gates)) {
        return Err(de::Error::custom(conflict));
    }
    let mut seen = BTreeSet::new();
    match gates.iter().find(|gate| !seen.insert(&gate.name)) {
        Some(duplicate) => {
            Err(de::Error::custom(format!("two gates are named '{}'", duplicate.name)))
        }
        None => Ok(gates),
    }
}

fn name<'de, D: Deserializer<'de>>(input: D) -> Result<String, D::Error> {
    let name = String::deserialize(input)?;
    // `all` is RALPH_SKIP's word for every gate, and `check:` marks a story's check in a stamp.
    let reserved = name == "all" || name.starts_with("check:");
    if name.trim().is_empty() || reserved || name.contains(|c: char| c == ',' || c.is_control()) {
        return Err(de::Error::custom(format!(
            "'{name}' cannot name a gate; use a word such as test"
        )));
    }
    Ok(name)
}

fn command<'de, D: Deserializer<'de>>(input: D) -> Result<String, D::Error> {
    let run = String::deserialize(input)?;
    if run.trim().is_empty() {
        return Err(de::Error::custom("`run` is empty, so this gate could never fail"));
    }
    Ok(run)
}

fn default_replay() -> bool {
    true
}

pub(super) fn default_timeout() -> Duration {
    DEFAULT_TIMEOUT
}

pub(super) fn duration<'de, D: Deserializer<'de>>(input: D) -> Result<Duration, D::Error> {
    let typed = toml::Value::deserialize(input)?;
    let parsed = typed.as_str().and_then(|text| humantime::parse_duration(text).ok());
    parsed.filter(|duration| !duration.is_zero()).ok_or_else(|| {
        de::Error::custom(format!(r#"{typed} is not a duration; write one like "90s" or "10m""#))
    })
}

fn tolerance<'de, D: Deserializer<'de>>(input: D) -> Result<f64, D::Error> {
    let tolerance = f64::deserialize(input)?;
    if !(tolerance.is_finite() && tolerance >= 0.0) {
        return Err(de::Error::custom("`tolerance` must be a number that is 0 or greater"));
    }
    Ok(tolerance)
}

fn target<'de, D: Deserializer<'de>>(input: D) -> Result<Option<f64>, D::Error> {
    let target = f64::deserialize(input)?;
    if !target.is_finite() {
        return Err(de::Error::custom("`target` must be an ordinary number, such as 80"));
    }
    Ok(Some(target))
}
