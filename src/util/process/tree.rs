//! A command's descendants, those that left its process group included.
//!
//! They are known by a variable that only they have, and by descent from one that has it. This
//! reads `/proc`. Where there is none, it finds no process.

use std::collections::BTreeSet;
use std::time::Instant;
use std::{fs, thread};

use super::{GRACE, TICK, platform};

pub struct ProcessTree {
    /// `NAME=value`, as the environment holds it.
    marker: Vec<u8>,
    members: BTreeSet<Member>,
}

/// Process ids are reused, so the start time is part of a process's identity.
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
        Self { marker: format!("{variable}={value}").into_bytes(), members: BTreeSet::new() }
    }

    /// Records the current members. One without the variable is found only while its parent lives.
    pub fn scan(&mut self) {
        let (members, mut others): (Vec<_>, Vec<_>) = living().partition(|process| {
            self.members.contains(&process.member) || self.has_marker(process.member.id)
        });
        self.members = members.iter().map(|process| process.member).collect();
        loop {
            let ids: BTreeSet<_> = self.members.iter().map(|member| member.id).collect();
            let is_related =
                |other: &mut Process| ids.contains(&other.parent) || ids.contains(&other.group);
            self.members.extend(others.extract_if(.., is_related).map(|process| process.member));
            if self.members.len() == ids.len() {
                return;
            }
        }
    }

    /// Ends every member, by force if need be, and returns how many there were.
    pub fn end(mut self) -> usize {
        self.scan();
        let (found, asked) = (self.members.len(), Instant::now());
        self.members.iter().for_each(|member| platform::end_one(member.id, false));
        while !self.members.is_empty() && asked.elapsed() < 2 * GRACE {
            thread::sleep(TICK / 4);
            self.scan();
            if asked.elapsed() >= GRACE {
                self.members.iter().for_each(|member| platform::end_one(member.id, true));
            }
        }
        found
    }

    fn has_marker(&self, id: u32) -> bool {
        fs::read(format!("/proc/{id}/environ"))
            .is_ok_and(|all| all.split(|&byte| byte == 0).any(|variable| variable == self.marker))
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
