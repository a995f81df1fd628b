//! Running a user's command, with limits on time and output and no process left behind.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod platform;
mod tree;

use std::collections::VecDeque;
use std::io::{Read, Write};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

pub use platform::{ancestor_command_lines, inherited_variable, link};
pub use tree::ProcessTree;

use crate::util::error::{Context, Error, Result};

/// How much of the end of a command's output is kept.
pub const OUTPUT_LIMIT: usize = 1 << 20;
/// The input that lets a [`waiting_script`] start.
pub const GO_AHEAD: &[u8] = b"\n";
/// What any pipe holds.
const PIPE_BUF: usize = 512;
const TICK: Duration = Duration::from_millis(100);
/// How long a process gets to end by itself once asked to.
const GRACE: Duration = Duration::from_secs(2);

static INTERRUPTED: OnceLock<Arc<AtomicBool>> = OnceLock::new();
static PARENT: OnceLock<Option<u32>> = OnceLock::new();

pub struct Finished {
    /// `None` if the time ran out.
    pub status: Option<ExitStatus>,
    /// The end of standard output and standard error, as they were interleaved.
    pub output: Vec<u8>,
    pub elapsed: Duration,
}

impl Finished {
    pub fn succeeded(&self) -> bool {
        self.status.is_some_and(|status| status.success())
    }
}

/// What a running command has to report.
pub enum ProcessEvent<'a> {
    Output(&'a [u8]),
    /// Comes ten times a second, with the time since the start.
    Tick(Duration),
}

enum Event {
    Output(Vec<u8>),
    Closed,
    Exited(std::io::Result<ExitStatus>),
}

/// From now on Ctrl-C and TERM set a flag, so that children are ended and files removed first.
pub fn catch_interrupts() {
    INTERRUPTED.get_or_init(|| {
        let flag = Arc::new(AtomicBool::new(false));
        for signal in platform::interrupts() {
            // Without a handler the signal still ends this process, only less tidily.
            signal_hook::flag::register(signal, Arc::clone(&flag)).ok();
        }
        flag
    });
}

/// Treats the parent's death as an interrupt, because a TERM sent to git does not reach its hooks.
pub fn end_with_parent() {
    PARENT.get_or_init(platform::parent);
}

pub fn interrupted() -> bool {
    INTERRUPTED.get().is_some_and(|flag| flag.load(Ordering::Relaxed))
        || PARENT.get().is_some_and(|&parent| parent != platform::parent())
}

/// Lets a last command run after an interrupt. The next one ends that too.
pub fn forget_interrupt() {
    INTERRUPTED.get().inspect(|flag| flag.store(false, Ordering::Relaxed));
}

/// Waits by the wall clock, so that time spent suspended counts. The wait ends early at an
/// interrupt, or once `may_go_on` says no.
pub fn wait(time: Duration, mut may_go_on: impl FnMut() -> bool) -> Result<()> {
    let started = SystemTime::now();
    while started.elapsed().unwrap_or_default() < time && !interrupted() && may_go_on() {
        thread::sleep(TICK.min(time));
    }
    if interrupted() { Err(Error::interrupted()) } else { Ok(()) }
}

/// A command that runs `script` with sh, once it has been given [`GO_AHEAD`] as its input.
///
/// [`run`] sends the input only when the command is sure to end with this process. A script that
/// started at once could outlive a process that is killed in that very moment.
pub fn waiting_script(script: &str) -> Command {
    let mut command = Command::new("sh");
    // On the script's first line, so that the shell's messages give the script's own line numbers.
    command.args(["-c", &format!("read -r _ || exit; exec </dev/null; {script}")]);
    command
}

/// Runs `command` in a process group of its own, and ends the whole group when the command exits,
/// the time runs out or this process is interrupted. With no `input`, standard input is empty.
pub fn run(
    command: Command,
    input: Option<Vec<u8>>,
    timeout: Option<Duration>,
    on_event: impl FnMut(ProcessEvent<'_>),
) -> Result<Finished> {
    run_until(command, input, |elapsed| timeout.is_some_and(|limit| elapsed >= limit), on_event)
}

/// Like [`run`], but `is_late` decides when the time has run out.
pub fn run_until(
    mut command: Command,
    input: Option<Vec<u8>>,
    is_late: impl Fn(Duration) -> bool,
    mut on_event: impl FnMut(ProcessEvent<'_>),
) -> Result<Finished> {
    catch_interrupts();
    let (reader, writer) = std::io::pipe().cannot("open a pipe")?;
    command.stdin(if input.is_some() { Stdio::piped() } else { Stdio::null() });
    command.stdout(writer.try_clone().cannot("open a pipe")?).stderr(writer);
    platform::isolate(&mut command);
    let program = command.get_program().to_string_lossy().into_owned();
    let started = Instant::now();
    let mut child = command.spawn().cannot(format_args!("start {program}"))?;
    // It holds the pipe's writing end, which would never close otherwise.
    drop(command);

    let group = child.id();
    let _guard = platform::ParentDeathGuard::to(group);
    let (sender, events) = mpsc::sync_channel(16);
    if let (Some(mut stdin), Some(input)) = (child.stdin.take(), input) {
        // A command need not read its input, and only a long one can fill the pipe.
        let is_short = input.len() <= PIPE_BUF;
        let mut write = move || drop(stdin.write_all(&input));
        if is_short { write() } else { drop(thread::spawn(write)) }
    }
    let output_sender = sender.clone();
    thread::spawn(move || forward(reader, &output_sender));
    thread::spawn(move || sender.send(Event::Exited(child.wait())).ok());

    let mut output = VecDeque::new();
    let (mut status, mut closed, mut timed_out) = (None, false, false);
    let mut asked_to_end: Option<Instant> = None;
    let mut next_tick = TICK;
    while !(closed && status.is_some()) {
        match events.recv_timeout(TICK) {
            Ok(Event::Output(chunk)) => {
                on_event(ProcessEvent::Output(&chunk));
                output.extend(chunk);
                output.drain(..output.len().saturating_sub(OUTPUT_LIMIT));
            }
            Ok(Event::Closed) => closed = true,
            Ok(Event::Exited(exit)) => {
                status = Some(exit.cannot(format_args!("wait for {program}"))?)
            }
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => break,
        }
        let elapsed = started.elapsed();
        if elapsed >= next_tick {
            next_tick = elapsed + TICK;
            on_event(ProcessEvent::Tick(elapsed));
        }
        match asked_to_end {
            None => {
                timed_out = status.is_none() && is_late(elapsed);
                if status.is_some() || timed_out || interrupted() {
                    platform::ask_to_end(group);
                    asked_to_end = Some(Instant::now());
                }
            }
            // A process that left the group may hold the pipe open for ever.
            Some(asked) if asked.elapsed() >= GRACE => break,
            Some(_) => {}
        }
    }
    platform::kill(group);
    if interrupted() {
        return Err(Error::interrupted());
    }
    Ok(Finished {
        status: status.filter(|_| !timed_out),
        output: output.into(),
        elapsed: started.elapsed(),
    })
}

fn forward(mut reader: impl Read, events: &SyncSender<Event>) {
    let mut buffer = vec![0; 64 << 10];
    loop {
        match reader.read(&mut buffer) {
            Err(error) if error.kind() == std::io::ErrorKind::Interrupted => {}
            Ok(length @ 1..) if events.send(Event::Output(buffer[..length].to_vec())).is_ok() => {}
            _ => break,
        }
    }
    events.send(Event::Closed).ok();
}
