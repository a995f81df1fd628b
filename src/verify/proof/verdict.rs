//! Asks the three questions in turn, and gives the first result that applies.

use super::older::Loosened;
use super::request::Request;
use super::result::{ProofResult, some_of};
use super::trial::Trial;
use super::with::OwnTests;
use crate::parse::stamp::Proof;
use crate::util::error::Result;
use crate::util::{excerpt, text};
use crate::verify::checkout::Checkout;

const LOOSENED_SHOWN: usize = 4;
const MESSAGE_BUDGET: usize = 600;

pub fn reach(checkout: &mut Checkout, request: &Request) -> Result<ProofResult> {
    let mut trial = Trial::new(checkout, request)?;
    let own = match trial.run_with_work()? {
        Ok(own) => own,
        Err(failing) => return Ok(failing),
    };
    if request.work.is_empty() {
        return without_any_work(&trial);
    }
    let older = trial.compare_older_tests()?;
    if !older.loosened.is_empty() {
        let mut result = loosened(&older.loosened);
        result.proof.older.clone_from(&result.proof.tests);
        return Ok(result);
    }
    let proving = if trial.work.has_code { trial.proving_tests()? } else { Vec::new() };
    let mut result = if !proving.is_empty() {
        let mut result = ProofResult::new(Proof::Proven, "").about(proving);
        if !own.skipped.is_empty() {
            result.remark(&format!("the runner skips {}", some_of(&own.skipped)));
        }
        result
    } else if trial.check_proves()? {
        ProofResult::new(Proof::Proven, "its check fails without the work")
    } else {
        // With nothing to run, it does not matter whether the work can be taken out.
        if request.check.is_none() && !trial.has_any_test()? {
            trial.without.conflicts.clear();
        }
        unproven(trial, own)
    };
    if !older.updated.is_empty() {
        result.remark(&format!("updated for the new behaviour: {}", some_of(&older.updated)));
        result.proof.older = older.updated;
    }
    Ok(result)
}

fn without_any_work(Trial { repo, request, .. }: &Trial) -> Result<ProofResult> {
    Ok(if !request.commit.id.is_null() && repo.is_cut_off(request.commit.id)? {
        let reason = "its work is not in this shallow clone";
        ProofResult { may_change: true, ..ProofResult::new(Proof::Unknown, reason) }
    } else if request.check.is_some() {
        ProofResult::new(Proof::NoCode, "it has a check, and no work")
    } else {
        ProofResult::new(Proof::Untested, "no commit holds any work for it")
    })
}

fn loosened(all: &[Loosened]) -> ProofResult {
    let describe = |Loosened { test, how, .. }: &Loosened| {
        let message = excerpt::failure_lines(&test.message, MESSAGE_BUDGET);
        let heading = text::line(&test.to_string(), 300);
        format!("FAILED {heading}\n{}\n  This test {how}.", text::indent(&message, "  "))
    };
    let Loosened { test, how, was_red } = &all[0];
    let state = if *was_red { "was already failing" } else { "fails with this work" };
    let mut reason = format!("the older test {} {state}, and {how}", some_of([&test.id]));
    if all.len() > 1 {
        reason += &format!("; the same goes for {} more", all.len() - 1);
    }
    ProofResult {
        detail: all.iter().take(LOOSENED_SHOWN).map(describe).collect::<Vec<_>>().join("\n"),
        loosened_files: all.iter().filter_map(|it| it.test.file.clone()).collect(),
        ..ProofResult::new(Proof::Loosened, reason)
            .about(all.iter().map(|it| it.test.id.clone()).collect())
    }
}

fn unproven(Trial { request, work, without, mut doubts, .. }: Trial, own: OwnTests) -> ProofResult {
    if !work.has_code {
        return ProofResult::new(Proof::NoCode, "it changes only documents and tests");
    }
    if !without.conflicts.is_empty() {
        let files = some_of(&without.conflicts);
        doubts.add(format!("its work cannot be taken out, because later work changed {files}"));
    }
    let has_tests = work.files_with_own_tests().next().is_some();
    if request.settings.test_gates().next().is_none() && (has_tests || request.check.is_none()) {
        doubts.add("no gate names its test runner with `tests`".into());
    }
    if let Some(reason) = doubts.reasons.first() {
        let (may_change, missing) = (doubts.may_change, doubts.missing);
        return ProofResult { may_change, missing, ..ProofResult::new(Proof::Unknown, reason) };
    }
    match (own.passed.len(), &request.check) {
        (0, None) => ProofResult::new(
            Proof::Untested,
            "it brought no test, and no older test needs its work",
        ),
        (0, Some(_)) => ProofResult::new(Proof::Weak, "its check passes without the work too"),
        (count, _) => {
            let verb = if count == 1 { "passes" } else { "pass" };
            let reason = format!("{} {verb} without the work too", some_of(&own.passed));
            let mut result = ProofResult::new(Proof::Weak, reason).about(own.passed);
            if without.variants.is_empty() {
                result.remark("the work only moves or exposes code, or adds names that are empty");
            }
            result
        }
    }
}
