//! The library's only way to a terminal.

use std::io;

/// Where a command's input comes from and its output goes.
///
/// Text may hold ANSI colours, which the console removes where they are not wanted. Text from the
/// repository has been made harmless before it arrives here.
pub trait Console: Sync {
    /// Writes a command's result.
    fn out(&self, text: &str);

    /// Writes a remark, a warning or an error.
    fn err(&self, text: &str);

    /// Shows what a slow step is doing, in place of the previous status. `None` clears it.
    fn status(&self, text: Option<&str>);

    /// Reads standard input to its end, or to `limit` bytes.
    fn input(&self, limit: u64) -> io::Result<Vec<u8>>;
}
