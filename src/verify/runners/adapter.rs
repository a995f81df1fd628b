//! What each test runner has to implement.

use std::io;

use super::report::{NoReport, Report};
use super::setup::Setup;

pub trait Adapter: Send + Sync {
    /// Arranges for the command to leave its results.
    fn prepare(&mut self, setup: &mut Setup) -> io::Result<()>;

    /// Reads them. Paths may be absolute and messages raw: [`Report::tidy`] comes next.
    fn read(&self, setup: &Setup, output: &str) -> Result<Report, NoReport>;
}
