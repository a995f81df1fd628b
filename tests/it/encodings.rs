//! Plans and logs in each encoding that release 1 read: they open, and an edit keeps the encoding.

use std::fs;

use crate::test_repo::{TestRepo, assert_mentions};

const JSON_PLAN: &str = r#"{"description": "A menu~", "userStories": [
  {"id": "US-001", "title": "Open the café", "passes": false},
  {"id": "US-002", "title": "Charge 5 € for a “crème brûlée”", "passes": false}
]}
"#;
const MARKDOWN_PLAN: &str =
    "A menu~\n\n- [ ] US-001: Open the café\n- [ ] US-002: Charge 5 € for a “crème brûlée”\n";
const LOG: &str = "# Progress\n\nThe café’s menu is à la carte~\n";
/// Where the texts above are damaged, in the test that damages them.
const CUT_HERE: char = '~';

fn opens_and_is_edited(bom: &[u8], encode: fn(&str) -> Vec<u8>) {
    let saved = |text: &str| [bom, &encode(text)].concat();
    for (path, plan, open, done) in
        [("prd.json", JSON_PLAN, "false", "true"), ("fix_plan.md", MARKDOWN_PLAN, "[ ]", "[x]")]
    {
        let repo = TestRepo::uncommitted();
        repo.sh("rm prd.json");
        fs::write(repo.dir.join(path), saved(plan)).unwrap();
        fs::write(repo.dir.join("progress.txt"), saved(LOG)).unwrap();
        let repo = repo.start("");
        let status = repo.json("status");
        assert_eq!(status["stories"][1]["title"], "Charge 5 € for a “crème brûlée”", "{path}");

        repo.implement(1);
        repo.sh("ralph-git story done US-001 && ralph-git note 'Déjà vu'");
        repo.commit("feat: US-001");
        assert_eq!(repo.states(), "gated open");
        assert_eq!(fs::read(repo.dir.join(path)).unwrap(), saved(&plan.replacen(open, done, 1)));

        let log = fs::read(repo.dir.join("progress.txt")).unwrap();
        assert!(log.starts_with(&saved(LOG)), "{log:?}");
        // New lines are UTF-8, unless the file is UTF-16.
        let is_utf16 = encode("a").len() == 2;
        let as_added = |text: &str| if is_utf16 { encode(text) } else { text.into() };
        for added in ["Open the café", "Déjà vu"].map(as_added) {
            assert!(log.windows(added.len()).any(|bytes| bytes == added), "{log:?}");
        }
        assert_mentions(&repo.out("ralph-git resume"), &["crème brûlée", "Déjà vu"]);
    }
}

fn little_endian(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

fn big_endian(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_be_bytes).collect()
}

#[test]
fn utf_8() {
    opens_and_is_edited(b"", |text| text.into());
}

#[test]
fn utf_8_with_a_byte_order_mark() {
    opens_and_is_edited(b"\xef\xbb\xbf", |text| text.into());
}

#[test]
fn utf_8_with_a_character_cut_in_two() {
    opens_and_is_edited(b"", |text| {
        let whole = text.split(CUT_HERE).map(str::as_bytes);
        Vec::from_iter(whole).join(&"…".as_bytes()[..2])
    });
}

#[test]
fn ascii_with_a_character_cut_in_two() {
    let repo = TestRepo::uncommitted();
    let log = b"# Progress\n\n## Signs\n\n- Round the total last\xe2\x80\n";
    fs::write(repo.dir.join("progress.txt"), log).unwrap();
    let repo = repo.start("");
    repo.finish(1);
    assert!(fs::read(repo.dir.join("progress.txt")).unwrap().starts_with(log));
    assert_mentions(&repo.out("ralph-git resume"), &["Round the total last", "Add the cart"]);
}

#[test]
fn utf_16_little_endian() {
    opens_and_is_edited(b"", little_endian);
}

#[test]
fn utf_16_little_endian_with_a_byte_order_mark() {
    opens_and_is_edited(b"\xff\xfe", little_endian);
}

#[test]
fn utf_16_big_endian() {
    opens_and_is_edited(b"", big_endian);
}

#[test]
fn utf_16_big_endian_with_a_byte_order_mark() {
    opens_and_is_edited(b"\xfe\xff", big_endian);
}

#[test]
fn windows_1252() {
    opens_and_is_edited(b"", |text| {
        let byte = |character| match character {
            '€' => 0x80,
            '’' => 0x92,
            '“' => 0x93,
            '”' => 0x94,
            latin_1 => u8::try_from(latin_1).unwrap(),
        };
        text.chars().map(byte).collect()
    });
}

#[test]
fn a_note_after_a_cut_character_is_utf8() {
    let repo = TestRepo::new();
    repo.sh(r"printf 'cut: \342\234\n' >>progress.txt && ralph-git note 'café'");
    let log = fs::read(repo.dir.join("progress.txt")).unwrap();
    assert!(log.starts_with(b"# Progress\ncut: \xe2\x9c\n"));
    assert_mentions(&String::from_utf8_lossy(&log), &["café"]);
}
