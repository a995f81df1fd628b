//! A console that puts a progress bar in front of the status line.

use std::sync::atomic::{AtomicUsize, Ordering};

use crate::util::console::Console;

const WIDTH: usize = 20;

pub struct ProgressBar<'a> {
    console: &'a dyn Console,
    done: AtomicUsize,
    total: usize,
    /// What is counted, in the plural.
    unit: &'static str,
}

impl<'a> ProgressBar<'a> {
    pub fn new(console: &'a dyn Console, total: usize, unit: &'static str) -> Self {
        Self { console, done: AtomicUsize::new(0), total, unit }
    }

    pub fn advance(&self) {
        self.done.fetch_add(1, Ordering::Relaxed);
        self.status(None);
    }

    pub fn finish(&self) {
        self.console.status(None);
    }
}

impl Console for ProgressBar<'_> {
    fn out(&self, text: &str) {
        self.console.out(text);
    }

    fn err(&self, text: &str) {
        self.console.err(text);
    }

    fn status(&self, text: Option<&str>) {
        let (done, total) = (self.done.load(Ordering::Relaxed), self.total);
        let bar = "#".repeat(WIDTH * done / total.max(1));
        let text = text.unwrap_or_default();
        self.console
            .status(Some(&format!("[{bar:-<WIDTH$}] {done}/{total} {}  {text}", self.unit)));
    }

    fn input(&self, limit: u64) -> std::io::Result<Vec<u8>> {
        self.console.input(limit)
    }
}
