//! The `audit` command.

use std::fs;
use std::path::{Path, PathBuf};

use super::Session;
use super::selection::Selection;
use crate::cli::output::audit::Detail;
use crate::cli::output::{Page, audit};
use crate::history::audit::Audit;
use crate::util::error::{Context, Error, Exit, Result};

/// Review a loop's history for tampering and wasted work
///
/// It works on any loop's history, needs no set-up and runs no gate. The exit code is 1 if a
/// finding is an error.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    /// Read only the commits after this one
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// List the findings that are only notes, instead of counting them
    #[arg(long)]
    notes: bool,
    /// List every finished story and every finding, however many there are
    #[arg(long)]
    all: bool,
    /// Also write the report as one HTML page that works offline
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Print Markdown, for the body of a pull request
    #[arg(long, conflicts_with = "json")]
    markdown: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Args {
    pub(super) fn run(self, session: &Session) -> Result<Exit> {
        let repo = session.repo()?;
        let selected = self.selection.open(session, &repo)?;
        let base = self.base.as_deref().map(|revision| repo.resolve(revision)).transpose()?;
        let audit = Audit::new(&selected.history, selected.tip, base, selected.at_head)?;
        let detail = Detail { notes: self.notes, all: self.all };
        if self.json {
            session.show_json(&audit::Fields::new(&audit))?;
        } else if self.markdown {
            session.console.out(&audit::markdown(&audit, detail));
        } else {
            session.show(&audit::page(&audit, detail));
        }
        if let Some(file) = &self.html {
            let folder = repo.work_dir().unwrap_or(repo.git_dir()).file_name().unwrap_or_default();
            let page = audit::html(&audit, &folder.to_string_lossy()).cannot("make the page")?;
            write_page(&session.dir.join(file), &page)?;
            session.tell(Page::default().line(&format!("Wrote {}", file.display())));
        }
        Ok(audit.exit())
    }
}

/// Overwrites only an HTML file, so that a mistyped argument cannot destroy a plan or source file.
fn write_page(path: &Path, page: &str) -> Result<()> {
    const HINT: &str =
        "name an .html file in a folder that exists: ralph-git audit --html report.html";
    let has_content = fs::metadata(path).is_ok_and(|found| found.is_file() && found.len() > 0);
    if has_content && !path.extension().is_some_and(|end| end == "html" || end == "htm") {
        let refusal = format!("{} exists and is not an .html file, so it is kept", path.display());
        return Err(Error::invalid(refusal).hint(HINT));
    }
    fs::write(path, page)
        .cannot(format_args!("write {}", path.display()))
        .map_err(|error| error.hint(HINT))
}
