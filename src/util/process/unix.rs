//! Process groups, ancestors and links on Linux and macOS.

use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

/// The signals that ask this process to stop. Under `nohup` a hang-up is ignored, and must stay so.
pub fn interrupts() -> Vec<i32> {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    let ignored = ignored.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok());
    let hang_up = Some(SIGHUP).filter(|_| ignored.is_none_or(|mask| mask & 1 << (SIGHUP - 1) == 0));
    [SIGINT, SIGTERM].into_iter().chain(hang_up).collect()
}

pub fn isolate(command: &mut Command) {
    command.process_group(0);
}

/// Ends a group if this process dies first, as under `kill -9`, when nothing else would.
pub struct ParentDeathGuard(Option<Child>);

impl ParentDeathGuard {
    /// The shell joins the group, and waits on a pipe that only this process holds open.
    pub fn to(group: u32) -> Self {
        let mut shell = Command::new("sh");
        shell.args(["-c", "trap '' TERM; read -r _; kill -TERM 0; sleep 1; kill -KILL 0"]);
        shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        Self(i32::try_from(group).ok().and_then(|group| shell.process_group(group).spawn().ok()))
    }
}

impl Drop for ParentDeathGuard {
    fn drop(&mut self) {
        if let Some(shell) = &mut self.0 {
            shell.wait().ok();
        }
    }
}

pub fn ask_to_end(group: u32) {
    signal(group, Signal::TERM);
}

pub fn kill(group: u32) {
    signal(group, Signal::KILL);
}

pub fn end_one(process: u32, by_force: bool) {
    if let Some(process) = i32::try_from(process).ok().and_then(Pid::from_raw) {
        // This fails where the process has ended already.
        kill_process(process, if by_force { Signal::KILL } else { Signal::TERM }).ok();
    }
}

fn signal(group: u32, signal: Signal) {
    if let Some(group) = i32::try_from(group).ok().and_then(Pid::from_raw) {
        // This fails where the group has ended already.
        kill_process_group(group, signal).ok();
    }
}

pub fn parent() -> Option<u32> {
    Some(std::os::unix::process::parent_id())
}

/// The arguments of the parent, its parent and so on, for as long as they can be read.
pub fn ancestor_command_lines() -> impl Iterator<Item = Vec<String>> {
    ancestors().map_while(command_line)
}

/// A variable of this process or, where there is a `/proc`, of the nearest ancestor that has it.
/// Tools such as tox and turbo clear the environment of what they start.
pub fn inherited_variable(name: &str) -> Option<String> {
    let of_process = |id: u32| {
        let all = std::fs::read(format!("/proc/{id}/environ")).ok()?;
        let all = String::from_utf8_lossy(&all);
        all.split('\0')
            .find_map(|pair| Some(pair.strip_prefix(name)?.strip_prefix('=')?.to_owned()))
    };
    let ids = cfg!(target_os = "linux").then(ancestors).into_iter().flatten();
    std::env::var(name).ok().or_else(|| ids.into_iter().find_map(of_process))
}

fn ancestors() -> impl Iterator<Item = u32> {
    std::iter::successors(parent(), |&process| parent_of(process))
}

#[cfg(target_os = "linux")]
fn command_line(process: u32) -> Option<Vec<String>> {
    let arguments = std::fs::read(format!("/proc/{process}/cmdline")).ok()?;
    Some(String::from_utf8_lossy(&arguments).split_terminator('\0').map(str::to_owned).collect())
}

#[cfg(target_os = "linux")]
fn parent_of(process: u32) -> Option<u32> {
    let status = std::fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
    // The name, in brackets, may hold anything. The state and the parent follow it.
    status.rsplit_once(')')?.1.split_whitespace().nth(1)?.parse().ok()
}

/// `ps` joins the arguments with spaces, so a message's words come back as arguments.
#[cfg(not(target_os = "linux"))]
fn command_line(process: u32) -> Option<Vec<String>> {
    Some(ps("args=", process)?.split_whitespace().map(str::to_owned).collect())
}

#[cfg(not(target_os = "linux"))]
fn parent_of(process: u32) -> Option<u32> {
    ps("ppid=", process)?.trim().parse().ok()
}

#[cfg(not(target_os = "linux"))]
fn ps(column: &str, process: u32) -> Option<String> {
    let listed =
        Command::new("ps").args(["-ww", "-o", column, "-p", &process.to_string()]).output();
    Some(String::from_utf8_lossy(&listed.ok()?.stdout).into_owned())
}

pub fn link(target: &Path, link: &Path) -> std::io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}
