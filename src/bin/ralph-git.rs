//! The `ralph-git` program, which connects the library to the terminal.

use std::io::{self, IsTerminal, Read, Write};
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

/// A command that is quicker than this shows no status line.
const SPINNER_DELAY: Duration = Duration::from_millis(400);

struct Terminal {
    started: Instant,
    spinner: Mutex<Option<ProgressBar>>,
    lost_output: AtomicBool,
}

impl Terminal {
    fn spinner(&self) -> MutexGuard<'_, Option<ProgressBar>> {
        self.spinner.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl ralph_git::Console for Terminal {
    fn out(&self, text: &str) {
        self.status(None);
        let mut stdout = anstream::stdout().lock();
        let written = stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush());
        // A closed pipe, as after `| head`, is not a failure. A full disk is.
        if written.is_err_and(|error| error.kind() != io::ErrorKind::BrokenPipe) {
            self.lost_output.store(true, Ordering::Relaxed);
        }
    }

    fn err(&self, text: &str) {
        self.status(None);
        anstream::stderr().write_all(text.as_bytes()).ok();
    }

    fn status(&self, text: Option<&str>) {
        let Some(text) = text else {
            if let Some(spinner) = self.spinner().take() {
                spinner.finish_and_clear();
            }
            return;
        };
        if self.started.elapsed() >= SPINNER_DELAY && io::stderr().is_terminal() {
            let style = ProgressStyle::with_template("{spinner} {wide_msg}")
                .unwrap_or(ProgressStyle::default_spinner());
            let mut spinner = self.spinner();
            let spinner =
                spinner.get_or_insert_with(|| ProgressBar::new_spinner().with_style(style));
            spinner.set_message(text.to_owned());
            spinner.tick();
        }
    }

    fn input(&self, limit: u64) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        io::stdin().take(limit).read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}

fn main() -> ExitCode {
    let terminal = Terminal {
        started: Instant::now(),
        spinner: Mutex::default(),
        lost_output: AtomicBool::new(false),
    };
    let code = ralph_git::run(std::env::args_os(), &terminal);
    if terminal.lost_output.load(Ordering::Relaxed) {
        ralph_git::Console::err(&terminal, "ralph-git: cannot write to standard output\n");
        return ExitCode::from(2);
    }
    ExitCode::from(code)
}
