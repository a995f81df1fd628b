//! Removes the entry that said a story was done, when the attempt has failed.

use super::entry::label;
use super::layout;
use super::record::is_done_heading;
use crate::parse::plan::Story;
use crate::util::encoding::Decoded;
use crate::util::lines;

/// `log` without the entries that it has gained since `earlier`, if they only say that `story` is
/// done. An entry with any notes in it stays.
pub fn without_empty_entries(earlier: &[u8], log: &[u8], story: &Story) -> Vec<u8> {
    let (old, new) = (Decoded::new(earlier), Decoded::new(log));
    let known = empty_entries(&old.text, story).len();
    let added = empty_entries(&new.text, story).into_iter().skip(known);
    let mut text = new.text.to_string();
    for (start, end) in added.rev() {
        text.replace_range(start..end, "");
    }
    if text == new.text {
        return log.to_vec();
    }
    // The entry may have brought a rule along, to set it off from the one before.
    let gained = text.strip_prefix(old.text.trim_end());
    match gained.is_some_and(is_decoration) {
        true => earlier.to_vec(),
        false => new.encode(&[text.trim_end(), lines::newline(&new.text)].concat()),
    }
}

/// Where each such entry starts and ends.
fn empty_entries(text: &str, story: &Story) -> Vec<(usize, usize)> {
    let (headings, label) = (layout::headings(text), label(story).to_ascii_lowercase());
    let entries = headings.iter().enumerate().filter_map(|(index, (start, heading))| {
        let next = headings.get(index + 1);
        let end = next.map_or(text.len(), |next| next.0);
        let entry = &text[*start..end];
        let (line, body) = entry.split_once(['\n', '\r']).unwrap_or((entry, ""));
        let is_empty =
            is_decoration(body) && next.is_none_or(|next| next.1.level() <= heading.level());
        (is_empty && is_done_heading(heading, &line.to_ascii_lowercase(), &label))
            .then_some((*start, end))
    });
    entries.collect()
}

fn is_decoration(text: &str) -> bool {
    lines::split(text).all(|(_, line)| line.trim().is_empty() || lines::is_rule(line))
}

#[cfg(test)]
mod tests {
    use jiff::ZonedDateTime;

    use super::*;
    use crate::parse::progress::{Entry, append};

    fn story() -> Story {
        Story { id: "US-001".into(), has_id: true, title: "Cart".into(), ..Story::default() }
    }

    #[test]
    fn a_log_of_any_style_gets_its_bytes_back() {
        for log in [
            "# Progress\n",
            "\u{feff}# Progrès\r\n\r\n## 2026-01-01 - Note\r\n- é\r\n---\r\n",
            "# Log\n\n---\n\n## [2026-01-01] - Note\n- a",
            "# Progress\n\n## 2026-01-01 - US-001 - Cart\n",
        ] {
            let done = Entry::done(&story(), ZonedDateTime::now());
            let twice = append(&append(log.as_bytes(), &done), &done);
            assert_eq!(without_empty_entries(log.as_bytes(), &twice, &story()), log.as_bytes());
        }
    }

    #[test]
    fn notes_stay() {
        let noted = "## 2026-01-02 - US-001 - Cart\n- Use cents\n\n\
                     ## 2026-01-03 - US-001 - Cart\n### Learnings\n- Round last\n";
        let log = format!("# Progress\n\n## 2026-01-01 - US-001 - Cart\n\n{noted}");
        let left = without_empty_entries(b"# Progress\n", log.as_bytes(), &story());
        assert_eq!(String::from_utf8(left).unwrap(), format!("# Progress\n\n{noted}"));
    }
}
