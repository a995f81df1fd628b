//! Checks that the plan and the log exist, are committed, and have the merge driver.

use super::Check;
use crate::git::{self, Repo};
use crate::ops::discover::Survey;
use crate::ops::install::{driver, survey};
use crate::parse::config::Config;
use crate::parse::{config, plan, progress};
use crate::util::error::Result;
use crate::util::text;

pub fn check_plan_and_log(
    repo: &Repo,
    config: &Config,
    survey: Survey,
    folder: &str,
) -> Result<Vec<Check>> {
    let mut checks = Vec::new();
    for found in &survey.plans {
        checks.push(match &found.plan {
            Ok(plan) => {
                let summary = format!("{}, {}", found.path, text::count(plan.total(), "story"));
                check_committed(repo, "plan", &found.path, summary, folder)?
            }
            Err(error) => Check::error("plan", error.clone().into()),
        });
    }
    if survey.plans.is_empty() {
        let message = config
            .plan
            .as_ref()
            .map_or("none was found".into(), |named| format!("{named} does not exist"));
        let fix = format!("write one, or name yours with `plan = \"PATH\"` in {}", config::FILE);
        let mut check = Check::warning("plan", message, fix);
        let candidates = || {
            repo.visible_files()
                .map(|files| files.into_iter().filter(|path| plan::is_candidate(path)).collect())
        };
        let paths: Vec<_> = config.plan.clone().map_or_else(candidates, |named| Ok(vec![named]))?;
        for path in paths {
            check.fixes.splice(..0, survey::restore_hint(repo, &path, folder)?);
        }
        checks.push(check);
    }
    checks.extend(check_log(repo, config, &survey, folder)?);
    let mut without_driver = Vec::new();
    for path in survey.paths() {
        if !driver::covers(repo, path)? {
            without_driver.push(path);
        }
    }
    if !without_driver.is_empty() {
        let message = format!("git merges {} line by line", text::list(without_driver, 5));
        checks.push(Check::warning(
            "merges",
            message,
            "set the merge driver up: ralph-git install",
        ));
    }
    Ok(checks)
}

/// `None` if the project keeps no log.
fn check_log(repo: &Repo, config: &Config, survey: &Survey, folder: &str) -> Result<Option<Check>> {
    let mut log = survey.log.clone().or_else(|| config.progress.clone());
    if log.is_none() {
        let committed = repo.diff(repo.empty_tree(), repo.head_tree()?)?;
        let paths = committed.iter().map(|file| file.path.as_str());
        let logs = paths.filter(|path| progress::is_candidate(path));
        log = progress::pick(survey.fixed_plan(), logs).map(str::to_owned);
    }
    let Some(log) = log else { return Ok(None) };
    if git::on_disk(repo.root()?, &log).exists() {
        return check_committed(repo, "log", &log, log.clone(), folder).map(Some);
    }
    let fix = survey::restore_hint(repo, &log, folder)?;
    let fix = fix.unwrap_or_else(|| "start it: ralph-git note 'The first note'".into());
    Ok(Some(Check::warning("log", format!("{log} does not exist"), fix)))
}

/// Checks that `path` is in HEAD. `summary` is the message if it is.
pub fn check_committed(
    repo: &Repo,
    subject: &'static str,
    path: &str,
    summary: String,
    folder: &str,
) -> Result<Check> {
    if repo.entry(repo.head_tree()?, path)?.is_some() {
        return Ok(Check::ok(subject, summary));
    }
    let force = if repo.ignores(path)? { "-f " } else { "" };
    let fix =
        format!("commit it: git add {force}{} && git commit", survey::pathspecs([path], folder));
    Ok(Check::warning(subject, format!("{path} is not committed"), fix))
}
