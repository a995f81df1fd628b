//! Makes `git ralph` work, by running the `ralph-git` in the same folder. The program itself is
//! therefore built only once.

use std::env;
use std::io::{self, Write};
use std::process::{Command, ExitCode};

fn main() -> ExitCode {
    let name = format!("ralph-git{}", env::consts::EXE_SUFFIX);
    let sibling = env::current_exe().map(|path| path.with_file_name(&name)).ok();
    let mut command = Command::new(sibling.filter(|path| path.exists()).unwrap_or(name.into()));
    exec_or_wait(command.args(env::args_os().skip(1))).unwrap_or_else(|cause| {
        writeln!(io::stderr(), "git-ralph: cannot start ralph-git: {cause}").ok();
        ExitCode::from(2)
    })
}

#[cfg(unix)]
fn exec_or_wait(command: &mut Command) -> io::Result<ExitCode> {
    Err(std::os::unix::process::CommandExt::exec(command))
}

#[cfg(not(unix))]
fn exec_or_wait(command: &mut Command) -> io::Result<ExitCode> {
    Ok(ExitCode::from(
        command.status()?.code().and_then(|code| u8::try_from(code).ok()).unwrap_or(2),
    ))
}
