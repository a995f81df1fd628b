//! The environment that a job runs in.

use std::env;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::git;

/// These steer the commit being made, and must not steer one that a gate's own tests make.
pub const OWN_VARIABLES: &[&str] = &["RALPH_OVERRIDE", "RALPH_SKIP", "RALPH_CONTEXT", "RALPH_MODE"];

pub(super) fn prepare(command: &mut Command, dir: &Path, script: &str) {
    command.current_dir(dir).env("PWD", dir);
    git::clear_git_env(command);
    for variable in OWN_VARIABLES {
        command.env_remove(variable);
    }
    // Go, turbo and nx repeat an earlier pass when the files that they know of are unchanged, and
    // they do not know of everything that a test reads.
    command.env("GOFLAGS", format!("{} -count=1", go_flags(dir, script)).trim_start());
    command.envs([("TURBO_FORCE", "true"), ("NX_SKIP_NX_CACHE", "true")]);
}

/// Setting the variable hides what `go env -w` stored, so that has to be carried over.
fn go_flags(dir: &Path, script: &str) -> String {
    let stored = || {
        let is_at_top = ["go.mod", "go.work"].iter().any(|manifest| dir.join(manifest).exists());
        (is_at_top || script.split(' ').any(|word| word == "go")).then_some(())?;
        let asked =
            Command::new("go").args(["env", "GOFLAGS"]).stdin(Stdio::null()).output().ok()?;
        Some(String::from_utf8_lossy(&asked.stdout).trim().to_owned())
    };
    env::var("GOFLAGS").ok().filter(|flags| !flags.is_empty()).or_else(stored).unwrap_or_default()
}
