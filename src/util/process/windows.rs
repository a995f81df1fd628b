//! Process trees and links on Windows.

use std::os::windows::fs::{symlink_dir, symlink_file};
use std::os::windows::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use signal_hook::consts::{SIGINT, SIGTERM};

pub fn interrupts() -> Vec<i32> {
    vec![SIGINT, SIGTERM]
}

const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;

pub fn isolate(command: &mut Command) {
    command.creation_flags(CREATE_NEW_PROCESS_GROUP);
}

/// Ending a tree with this process takes a job object, which needs unsafe code.
pub struct ParentDeathGuard;

impl ParentDeathGuard {
    pub fn to(_group: u32) -> Self {
        Self
    }
}

/// A console program cannot be asked, only ended.
pub fn ask_to_end(group: u32) {
    kill(group);
}

pub fn kill(group: u32) {
    let mut taskkill = Command::new("taskkill");
    taskkill
        .args(["/T", "/F", "/PID", &group.to_string()])
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    // This fails where the tree has ended already.
    taskkill.status().ok();
}

pub fn end_one(process: u32, _by_force: bool) {
    kill(process);
}

pub fn parent() -> Option<u32> {
    None
}

/// Another process's arguments cannot be read without unsafe code.
pub fn ancestor_command_lines() -> impl Iterator<Item = Vec<String>> {
    std::iter::empty()
}

pub fn link(target: &Path, link: &Path) -> std::io::Result<()> {
    let resolved = link.parent().map_or_else(|| target.to_owned(), |folder| folder.join(target));
    if resolved.is_dir() { symlink_dir(target, link) } else { symlink_file(target, link) }
}

pub fn inherited_variable(name: &str) -> Option<String> {
    std::env::var(name).ok()
}
