//! ralph-git as its users meet it: the real binary and real git, in scratch repositories.
//!
//! All of it is one test binary, so that the suite links once.
#![allow(clippy::unwrap_used, reason = "a test's set-up may fail loudly")]
#![allow(clippy::print_stderr, reason = "a test that cannot run here says why")]

mod test_repo;

mod action;
mod agent_hooks;
mod audit;
mod baseline;
mod bisect;
mod checkout;
mod ci_logs;
mod commit;
mod dialects;
mod doctor;
mod done_gates;
mod encodings;
mod faults;
mod gates;
mod git_commands;
mod install;
mod invariants;
mod kills;
mod layers;
mod limits;
mod managers;
mod messages;
mod one_verdict;
mod other_hooks;
mod parallel_edits;
mod parallel_gates;
mod plan_rules;
mod projects;
mod proof;
mod reading;
mod release;
mod removed_plans;
mod replay;
mod repositories;
mod resume;
mod revert;
mod review;
mod rules;
mod run;
mod sequences;
mod squashes;
mod story;
mod sync;
mod terminal;
mod trust;
mod unsaved_files;
mod verify;
