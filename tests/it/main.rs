//! ralph-git as its users meet it: the real binary and real git, in scratch repositories.
//!
//! All of it is one test binary, so that the suite links once.
#![allow(clippy::unwrap_used, reason = "a test's set-up may fail loudly")]

mod shop;

mod bisect;
mod commit;
mod doctor;
mod install;
mod managers;
mod replay;
mod trust;
mod verify;
