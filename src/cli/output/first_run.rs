//! What `install` says about the first run of each new gate.

use std::time::Duration;

use super::Page;
use crate::ops::install::{Diagnosis, FirstRun, FirstRuns};
use crate::parse::config::FILE;
use crate::util::text;
use crate::verify::job::{Cause, Failure};

/// Agents end a shell command after about two minutes, and a commit runs every gate.
const SLOW: Duration = Duration::from_secs(90);
/// Characters of gate output, shared among the gates that failed.
const OUTPUT_BUDGET: usize = 3_000;

pub fn result(run: &FirstRun) -> Page {
    let how = if run.result.is_ok() { "passes" } else { "fails" };
    let mut page = Page::default();
    page.field("Tried", &format!("{} {how} ({:.1} s)", run.name, run.elapsed.as_secs_f64()));
    page
}

/// What is wrong with the gates, and the ways forward.
pub fn warnings(runs: &FirstRuns, in_loop: bool) -> Page {
    let mut page = Page::default();
    let failed: Vec<_> =
        runs.all.iter().filter_map(|run| Some((run, run.result.as_ref().err()?))).collect();
    // Gates that lack the same thing share one warning.
    let mut lacks: Vec<(String, Vec<String>)> = Vec::new();
    for (run, failure) in &failed {
        if let Some(advice) = what_to_install(&run.diagnosis) {
            let name = format!("`{}`", run.name);
            match lacks.iter_mut().find(|lack| lack.0 == advice) {
                Some((_, names)) => names.push(name),
                None => lacks.push((advice, vec![name])),
            }
            continue;
        }
        page.line("")
            .warning(&format!("{}, so commits of code will be refused", failure.headline()));
        page.line(&failure.transcript(OUTPUT_BUDGET / failed.len()));
        ways_forward(&mut page, run, failure, &runs.output_left_out);
        if !in_loop && run.diagnosis != Diagnosis::NoService {
            page.hint("or commit while it fails, as shown below, and let the loop fix it first");
        }
    }
    for (advice, names) in lacks {
        let names = text::list(names, 8);
        page.line("")
            .warning(&format!("{names} cannot run yet, so commits of code will be refused"));
        page.hint(&advice).hint("then try again: ralph-git check");
    }
    if !runs.leftovers.is_empty() {
        let paths = text::line(&text::list(&runs.leftovers, 8), 400);
        page.line("").warning(&format!("the gates write files that git does not ignore: {paths}"));
        page.hint(
            "none was left this time, but each commit will leave them; add them to .gitignore",
        );
    }
    let total: Duration = runs.all.iter().map(|run| run.elapsed).sum();
    if total > SLOW {
        slow(&mut page, total);
    }
    page
}

fn what_to_install(diagnosis: &Diagnosis) -> Option<String> {
    match diagnosis {
        Diagnosis::NoDependencies(command) => Some(format!("install the dependencies: {command}")),
        Diagnosis::NotInstalled(name) => {
            Some(format!("install {}, which was not found", text::line(name, 100)))
        }
        _ => None,
    }
}

fn ways_forward(page: &mut Page, run: &FirstRun, failure: &Failure, left_out: &[String]) {
    let diagnosis = &run.diagnosis;
    for hint in failure.hints() {
        page.hint(&hint);
    }
    if !left_out.is_empty() && matches!(diagnosis, Diagnosis::Unknown | Diagnosis::FailedTests) {
        let paths = text::line(&text::list(left_out, 3), 300);
        page.hint(&format!("the copy had no {paths}; a gate must build what it needs"));
    }
    page.hint(match diagnosis {
        Diagnosis::NoService => "start the server that it could not reach, then: ralph-git check",
        Diagnosis::NoTests => "write a first test, then try again: ralph-git check",
        _ => "fix the cause, then try again: ralph-git check",
    });
    let when = "or, if the code is yet to be written, let the gate wait for a file, as in: when = \"package.json\"";
    match diagnosis {
        Diagnosis::Problems(line, value) => {
            page.hint(&format!(
                "or allow today's {value} but nothing worse; add to the gate in {FILE}:"
            ));
            page.line(&format!("  {line}"));
        }
        Diagnosis::NoTests => _ = page.hint(when),
        // A ratchet would ignore the tests' exit code.
        Diagnosis::Unknown if run.name.contains("test") => _ = page.hint(when),
        Diagnosis::Unknown if matches!(failure.cause, Cause::Exit(_)) => {
            page.hint(&format!(
                "or, if it prints a count of problems, require that it never rises; \
                 add to the gate in {FILE}:"
            ));
            page.line(
                r#"  metric = { pattern = '(\d+) problems?', better = "lower", target = 0 }"#,
            );
            page.hint(when);
        }
        _ => {}
    }
}

fn slow(page: &mut Page, total: Duration) {
    let seconds = total.as_secs();
    page.line("").warning(&format!(
        "the gates took {seconds} s, so an agent's shell may time out in a commit"
    ));
    page.hint("raise that limit; for Claude Code: export BASH_DEFAULT_TIMEOUT_MS=900000");
    page.hint("or have the agent run the gates in the background first: ralph-git check");
    page.hint("or give each gate `inputs`, so that it runs only when they change");
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::verify::job::Pass;

    #[test]
    fn gates_are_slow_by_their_sum() {
        let run = |seconds| FirstRun {
            name: "test".into(),
            result: Ok(Pass::default()),
            elapsed: Duration::from_secs(seconds),
            diagnosis: Diagnosis::Unknown,
        };
        let warns = |all| {
            warnings(&FirstRuns { all, ..FirstRuns::default() }, false)
                .as_str()
                .contains("time out")
        };
        assert!(warns(vec![run(50), run(41)]));
        assert!(!warns(vec![run(89)]));
    }
}
