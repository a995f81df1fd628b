//! Fits sections of any length into a fixed number of characters.

use crate::util::text;

const LEFT_OUT: &str = "[more is left out]";
/// With less room than this, a section would be little more than its title.
const SMALLEST_CUT: usize = 160;

pub struct Section {
    pub title: &'static str,
    /// Most useful first.
    pub lines: Vec<String>,
    /// How many characters the section is guaranteed.
    pub share: usize,
}

impl Section {
    fn size(&self) -> usize {
        self.title.len()
            + "\n## \n".len()
            + self.lines.iter().map(|line| line.chars().count() + 1).sum::<usize>()
    }

    fn render(&self, room: usize) -> String {
        let mut text = format!("\n## {}\n", self.title);
        let is_whole = self.size() <= room;
        let mut left =
            room.saturating_sub(text.len() + if is_whole { 0 } else { LEFT_OUT.len() + 1 });
        for line in &self.lines {
            // Cut a line only if enough of it fits to be useful.
            if line.chars().count() >= left && left < 80 {
                break;
            }
            let line = text::clip(line, left.saturating_sub(1));
            left -= line.chars().count() + 1;
            text.extend([&line, "\n"]);
        }
        if is_whole { text } else { text + LEFT_OUT + "\n" }
    }
}

/// Gives each section its share of `limit`, then hands out what is left in order.
pub fn fit(sections: &[Section], limit: usize) -> String {
    let sections: Vec<_> = sections.iter().filter(|section| !section.lines.is_empty()).collect();
    let first = |section: &Section| section.size().min(section.share);
    let mut spare = limit.saturating_sub(sections.iter().map(|section| first(section)).sum());
    let mut text = String::new();
    for section in sections {
        // The shares can add up to more than the limit. The last sections then give way.
        let left = limit.saturating_sub(text.chars().count());
        if left < first(section).min(SMALLEST_CUT) {
            break;
        }
        // At most three shares, so that a huge story or log does not make every briefing huge.
        let extra = (section.size() - first(section)).min(spare).min(2 * section.share);
        spare -= extra;
        text += &section.render((first(section) + extra).min(left));
    }
    text::clip(&text, limit).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_section_cannot_crowd_out_a_later_one() {
        let long = Section { title: "Long", lines: vec!["é".repeat(90); 500], share: 600 };
        let short = Section { title: "Short", lines: vec!["the last word".into()], share: 200 };
        let text = fit(&[long, short], 1000);
        assert!((900..=1000).contains(&text.chars().count()), "{}", text.chars().count());
        assert!(text.ends_with("[more is left out]\n\n## Short\nthe last word\n"), "{text}");
    }
}
