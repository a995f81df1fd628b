//! A command's descendants, those that left its process group included.
//!
//! They are known by a variable that only they have, and by descent from one that has it. This
//! reads `/proc`. Where there is none, it finds nobody.

use std::collections::BTreeSet;
use std::time::Instant;
use std::{fs, thread};

use super::{GRACE, TICK, platform};

pub struct ProcessTree {
    /// `NAME=value`, as the environment holds it.
    badge: Vec<u8>,
    members: BTreeSet<Member>,
}

/// A process's id is used again after it has ended, but not with the same start.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Member {
    id: u32,
    started: u64,
}

struct Process {
    member: Member,
    parent: u32,
    group: u32,
}

impl ProcessTree {
    pub fn new(variable: &str, value: &str) -> Self {
        Self { badge: format!("{variable}={value}").into_bytes(), members: BTreeSet::new() }
    }

    /// Notes who belongs now. One that dropped the variable can be told only while its parent lives.
    pub fn count_heads(&mut self) {
        let (kin, mut others): (Vec<_>, Vec<_>) = living().partition(|process| {
            self.members.contains(&process.member) || self.wears_badge(process.member.id)
        });
        self.members = kin.iter().map(|process| process.member).collect();
        loop {
            let ids: BTreeSet<_> = self.members.iter().map(|member| member.id).collect();
            let is_kin =
                |other: &mut Process| ids.contains(&other.parent) || ids.contains(&other.group);
            self.members.extend(others.extract_if(.., is_kin).map(|process| process.member));
            if self.members.len() == ids.len() {
                return;
            }
        }
    }

    /// Ends them all, by force if they do not go when asked, and tells how many there were.
    pub fn end(mut self) -> usize {
        self.count_heads();
        let (found, asked) = (self.members.len(), Instant::now());
        self.members.iter().for_each(|member| platform::end_one(member.id, false));
        while !self.members.is_empty() && asked.elapsed() < 2 * GRACE {
            thread::sleep(TICK / 4);
            self.count_heads();
            if asked.elapsed() >= GRACE {
                self.members.iter().for_each(|member| platform::end_one(member.id, true));
            }
        }
        found
    }

    fn wears_badge(&self, id: u32) -> bool {
        fs::read(format!("/proc/{id}/environ"))
            .is_ok_and(|all| all.split(|&byte| byte == 0).any(|variable| variable == self.badge))
    }
}

/// Every process but this one.
fn living() -> impl Iterator<Item = Process> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let ids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    ids.filter(|&id| id != std::process::id()).filter_map(|id| {
        let status = fs::read(format!("/proc/{id}/stat")).ok()?;
        let status = String::from_utf8_lossy(&status);
        // The name, in brackets, may hold anything. proc(5) numbers the fields after it from 3.
        let fields: Vec<_> = status.rsplit_once(')')?.1.split_whitespace().collect();
        let field = |number: usize| fields.get(number - 3).copied();
        field(3).filter(|&state| state != "Z")?;
        Some(Process {
            member: Member { id, started: field(22)?.parse().ok()? },
            parent: field(4)?.parse().ok()?,
            group: field(5)?.parse().ok()?,
        })
    })
}
