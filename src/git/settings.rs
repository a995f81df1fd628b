//! Reading git's configuration, as it was when the repository was opened.

use std::env;

use gix::bstr::BStr;

use super::Repo;

/// The variables through which `git -c` and scripts add settings.
const VARIABLES: [&str; 2] = ["GIT_CONFIG_PARAMETERS", "GIT_CONFIG_COUNT"];

impl Repo {
    pub fn setting(&self, key: &str) -> Option<String> {
        let Some(listed) = &self.listed_settings else {
            return self.gix.config_snapshot().string(key).map(|value| value.to_string());
        };
        listed.iter().rfind(|setting| setting.0.eq_ignore_ascii_case(key)).map(|it| it.1.clone())
    }

    /// An unset key is false.
    pub fn config_bool(&self, key: &str) -> bool {
        self.boolean(key).unwrap_or(false)
    }

    /// `None` if the key is unset, or is not a boolean.
    pub(super) fn boolean(&self, key: &str) -> Option<bool> {
        if self.listed_settings.is_none() {
            return self.gix.config_snapshot().boolean(key);
        }
        gix::config::Boolean::try_from(BStr::new(&self.setting(key)?)).ok().map(bool::from)
    }

    /// What starts a comment in a commit message, or `auto`. `None` if it is not set.
    pub fn comment_marker(&self) -> Option<String> {
        let [character, string] =
            ["core.commentChar", "core.commentString"].map(|key| self.setting(key));
        if string.is_none() {
            return character;
        }
        // Of the two keys the later one wins, unless git is too old to know the second.
        let commented =
            self.git().args(["stripspace", "--comment-lines"]).input("\n").line().ok()?;
        let mut values = [character, string].into_iter().flatten();
        let auto = values.find(|value| value.eq_ignore_ascii_case("auto") && commented == "#");
        Some(auto.unwrap_or(commented))
    }

    /// Asks git for its settings if the environment has any, because gix does not read `git -c`.
    pub(super) fn list_settings(&self) -> Option<Vec<(String, String)>> {
        VARIABLES.iter().find_map(env::var_os)?;
        let listed = self.git().args(["config", "--list", "-z"]).fields().ok()?;
        let split = |setting: &String| {
            let (key, value) = setting.split_once('\n').unwrap_or((setting, "true"));
            (key.to_owned(), value.to_owned())
        };
        Some(listed.iter().map(split).collect())
    }
}
