//! Lists of path patterns.

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use schemars::JsonSchema;
use serde::Deserialize;

/// Path patterns, relative to the top of the repository. `*` matches within one folder and `**`
/// matches across folders. A folder's name matches everything in it. A leading `!` excludes files,
/// and the last pattern that matches decides.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(try_from = "Vec<String>")]
#[schemars(with = "Vec<String>")]
pub struct Globs {
    patterns: Vec<String>,
    /// Two globs for each pattern: one for the path itself, and one for everything below it.
    set: GlobSet,
}

impl Globs {
    pub fn patterns(&self) -> &[String] {
        &self.patterns
    }

    pub fn matches(&self, path: &str) -> bool {
        let Some(first) = self.patterns.first() else { return false };
        match self.set.matches(path).last() {
            Some(glob) => !self.patterns[glob / 2].starts_with('!'),
            // A list that starts with an exclusion includes every other file.
            None => first.starts_with('!'),
        }
    }

    /// For a submodule or a link, which git has as one file: whether they may match it or its contents.
    pub fn may_reach_into(&self, path: &str) -> bool {
        self.matches(path)
            || self.matches(&format!("{path}/any"))
            || self.may_split(&format!("{path}/"))
    }

    /// Whether the patterns might match some files in `folder` but not others. If not, the caller
    /// can decide for the whole folder without reading it. `folder` ends in a slash.
    pub fn may_split(&self, folder: &str) -> bool {
        self.patterns.iter().map(|pattern| bare(pattern)).any(|pattern| {
            let whole =
                pattern.strip_suffix("**").filter(|stem| stem.is_empty() || stem.ends_with('/'));
            let stem = whole.unwrap_or(pattern);
            match stem.find(['*', '?', '[', '{', '\\']) {
                Some(wild) => stem[..wild].starts_with(folder) || folder.starts_with(&stem[..wild]),
                None => stem.len() > folder.len() && stem.starts_with(folder),
            }
        })
    }
}

fn bare(pattern: &str) -> &str {
    let pattern = pattern.strip_prefix('!').unwrap_or(pattern);
    pattern.strip_prefix("./").unwrap_or(pattern).trim_matches('/')
}

impl PartialEq for Globs {
    fn eq(&self, other: &Self) -> bool {
        self.patterns == other.patterns
    }
}

impl TryFrom<Vec<String>> for Globs {
    type Error = String;

    fn try_from(patterns: Vec<String>) -> Result<Self, String> {
        let mut set = GlobSetBuilder::new();
        for pattern in patterns.iter().map(|pattern| bare(pattern)) {
            if matches!(pattern, "" | ".") {
                return Err(r#"a pattern is empty; write "**" for every file"#.into());
            }
            for glob in [pattern, &format!("{pattern}/**")] {
                let glob = GlobBuilder::new(glob).literal_separator(true).build();
                set.add(glob.map_err(|cause| cause.to_string())?);
            }
        }
        Ok(Self { patterns, set: set.build().map_err(|cause| cause.to_string())? })
    }
}
