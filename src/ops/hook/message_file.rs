//! The file in which git keeps the message of the commit being made.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use crate::git::{self, Repo};
use crate::parse::stamp::{Comments, Message, SCISSORS, Stamp, keys, without_stale_claims};
use crate::util::error::{Context, Result};
use crate::util::files;

/// The characters that git chooses from under `core.commentChar=auto`.
const AUTOMATIC_MARKERS: &str = "#;@!$%^&|:";

pub struct MessageFile {
    path: PathBuf,
    text: String,
    comments: Comments,
    /// The file that passes the template's text from prepare-commit-msg to commit-msg.
    template: PathBuf,
}

/// Whether git will open an editor. If not, it sets `GIT_EDITOR=:` for its hooks.
pub fn uses_editor() -> bool {
    std::env::var_os("GIT_EDITOR").is_none_or(|editor| editor != ":")
}

impl MessageFile {
    pub fn read(repo: &Repo, path: &Path) -> Result<Self> {
        let text = git::decode(&fs::read(path).cannot_use(path)?);
        let comments = comments(repo, &text);
        Ok(Self {
            path: path.to_owned(),
            text,
            comments,
            template: repo.cache_dir().join("template"),
        })
    }

    /// The message without its trailers, and the stories in its story trailer. That is the only
    /// trailer that the author may supply.
    pub fn prose_and_stories(&self) -> (String, Vec<String>) {
        let (message, stamp) = self.unstamped();
        (message.prose(), stamp.stories)
    }

    /// Saves the text of a template, so that `is_blank` can tell whether it was edited.
    pub fn remember_template(&self, is_template: bool) -> Result<()> {
        match is_template {
            true => files::write(&self.template, self.normalised_text().as_bytes()),
            false => files::remove(&self.template),
        }
    }

    /// Whether git would abort the commit, because the message is empty or an unedited template.
    pub fn is_blank(&self) -> bool {
        self.unstamped().0.is_empty()
            || fs::read_to_string(&self.template).is_ok_and(|text| text == self.normalised_text())
    }

    pub fn write(&self, stamp: &Stamp) -> Result<()> {
        self.overwrite(&self.unstamped().0.render(stamp))
    }

    /// Removes a stamp's results if it was made for another tree, and makes it name the copies of
    /// the commits that it reverts. The hooks never refuse a rebase.
    pub fn follow_rebase(&self, repo: &Repo) -> Result<()> {
        let (text, copies) =
            (without_stale_claims(&self.text, repo.index().tree()?), repo.rebased_so_far());
        let follow = |line: &str| {
            let copies = copies.iter().filter(|_| line.starts_with(keys::REVERTS));
            copies.fold(line.to_owned(), |line, (old, new)| line.replace(old, new))
        };
        let text: String = text.split_inclusive('\n').map(follow).collect();
        if text == self.text { Ok(()) } else { self.overwrite(&text) }
    }

    /// Writes in place. Replacing or emptying a file makes ext4 flush it to disk, which takes longer
    /// than the rest of the hook. If this fails, git makes no commit.
    fn overwrite(&self, text: &str) -> Result<()> {
        let bytes = git::encode(text);
        let mut file = File::options().write(true).open(&self.path).cannot_use(&self.path)?;
        file.write_all(&bytes)
            .and_then(|()| file.set_len(bytes.len() as u64))
            .cannot_use(&self.path)
    }

    fn unstamped(&self) -> (Message<'_>, Stamp) {
        let mut message = Message::parse(&self.text, &self.comments);
        let stamp = message.take_stamp();
        (message, stamp)
    }

    /// The text that git would keep, with whitespace normalised.
    fn normalised_text(&self) -> String {
        let message = self.unstamped().0;
        let trailers = message.trailers().map(|(key, value)| format!("\n{key}: {value}"));
        message
            .prose()
            .split_whitespace()
            .map(str::to_owned)
            .chain(trailers)
            .collect::<Vec<_>>()
            .join(" ")
    }
}

fn comments(repo: &Repo, text: &str) -> Comments {
    let stripped = match repo.setting("commit.cleanup").as_deref() {
        Some("strip") => true,
        Some("whitespace" | "verbatim" | "scissors") => false,
        _ => uses_editor(),
    };
    let configured = repo.comment_marker();
    let marker = match configured.filter(|marker| !marker.is_empty() && (stripped || uses_editor()))
    {
        Some(auto) if auto.eq_ignore_ascii_case("auto") => automatic_marker(text).map(String::from),
        marker => marker,
    };
    Comments { marker: marker.unwrap_or_else(|| "#".into()), stripped }
}

/// The marker that git chose for `text`: the one in its own comments, or else the first that starts
/// no line.
fn automatic_marker(text: &str) -> Option<char> {
    let marker_before = |line: &str, rest: &str| {
        AUTOMATIC_MARKERS.chars().find(|&marker| line.strip_prefix(marker) == Some(rest))
    };
    let is_unused = |&marker: &char| !text.lines().any(|line| line.starts_with(marker));
    let in_scissors = text.lines().find_map(|line| marker_before(line, SCISSORS));
    in_scissors
        .or_else(|| text.lines().rev().find_map(|line| marker_before(line, "")))
        .or_else(|| AUTOMATIC_MARKERS.chars().find(is_unused))
}
