//! The `man` command.

use std::path::{Path, PathBuf};

use clap_mangen::Man;

use super::{Session, reference};
use crate::cli::output::Page;
use crate::util::error::{Context, Exit, Result};
use crate::util::{files, text};

const SOURCE: &str = concat!("ralph-git ", env!("CARGO_PKG_VERSION"));

/// Install the man pages, which `git ralph --help` needs
#[derive(clap::Args)]
pub struct Args {
    /// Write the pages to DIR/man1 [default: share/man beside the binary's folder, where man looks]
    #[arg(value_name = "DIR")]
    folder: Option<PathBuf>,
}

impl Args {
    pub(super) fn run(self, session: &Session) -> Result<Exit> {
        let folder = match self.folder {
            Some(folder) => session.dir.join(folder),
            None => beside_binary()?,
        };
        let mut top = reference::commands().disable_help_subcommand(true);
        top.build();
        let commands = reference::with_descendants(&top);
        let pages = commands.into_iter().map(|command| Man::new(command.clone()).source(SOURCE));
        let mut pages: Vec<_> = pages.map(|page| (page.get_filename(), page)).collect();
        // git turns `git ralph --help` into `man git-ralph`.
        pages.push(("git-ralph.1".into(), Man::new(top).source(SOURCE)));
        for (name, page) in &pages {
            let mut roff = Vec::new();
            page.render(&mut roff).cannot("write a man page")?;
            files::write(&folder.join("man1").join(name), &roff).map_err(|error| {
                error.hint("or name a folder of your own: ralph-git man ~/.local/share/man")
            })?;
        }
        let folder = folder.canonicalize().cannot_use(&folder)?;
        let place = text::shell_word(&folder.to_string_lossy());
        session.show(
            Page::default()
                .line(&format!("Wrote {} man pages to {place}. Try: git ralph --help", pages.len()))
                .hint(&format!("if man does not find them: export MANPATH={place}:\"$MANPATH\"")),
        );
        Ok(Exit::Fine)
    }
}

/// For each `bin` on PATH, man searches the `share/man` beside it.
fn beside_binary() -> Result<PathBuf> {
    let binary = std::env::current_exe().cannot("find the ralph-git binary")?;
    Ok(binary.ancestors().nth(2).unwrap_or(Path::new("/")).join("share/man"))
}
