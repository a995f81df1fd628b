//! How a file is saved, in charset and line endings, so that an edit changes no other byte.

use std::borrow::Cow;

use crate::strays;

/// What Windows-1252 puts at 0x80 to 0x9f. Its other bytes are their own code points.
const WINDOWS_1252: [char; 32] = [
    '€', '\u{81}', '‚', 'ƒ', '„', '…', '†', '‡', 'ˆ', '‰', 'Š', '‹', 'Œ', '\u{8d}', 'Ž', '\u{8f}',
    '\u{90}', '‘', '’', '“', '”', '•', '–', '—', '˜', '™', 'š', '›', 'œ', '\u{9d}', 'ž', 'Ÿ',
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Charset {
    Utf8,
    /// UTF-8 with stray bytes, as when a shell cuts a character in two.
    DamagedUtf8,
    Utf16 {
        big_endian: bool,
    },
    Windows1252,
}

/// A file's text, without its byte order mark, and how to write it back.
pub struct Decoded<'a> {
    pub text: Cow<'a, str>,
    mark: &'a [u8],
    charset: Charset,
}

impl<'a> Decoded<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self::utf16(bytes).unwrap_or_else(|| Self::eight_bit(bytes))
    }

    fn utf16(bytes: &'a [u8]) -> Option<Self> {
        let (mark, big_endian) = match bytes {
            [0xff, 0xfe, ..] => (2, false),
            [0xfe, 0xff, ..] => (2, true),
            [1..=0x7f, 0, ..] => (0, false),
            [0, 1..=0x7f, ..] => (0, true),
            _ => return None,
        };
        let (mark, body) = bytes.split_at(mark);
        let (pairs, []) = body.as_chunks() else {
            return None;
        };
        let units = pairs.iter().map(|&pair| match big_endian {
            true => u16::from_be_bytes(pair),
            false => u16::from_le_bytes(pair),
        });
        let text = char::decode_utf16(units).collect::<Result<String, _>>();
        Some(Self { text: text.ok()?.into(), mark, charset: Charset::Utf16 { big_endian } })
    }

    fn eight_bit(bytes: &'a [u8]) -> Self {
        let (mark, body) = bytes.split_at(if bytes.starts_with(b"\xef\xbb\xbf") { 3 } else { 0 });
        let (text, charset) = match str::from_utf8(body) {
            Ok(text) => (text.into(), Charset::Utf8),
            Err(_) if mark.is_empty() && body.utf8_chunks().all(|c| c.valid().is_ascii()) => {
                (body.iter().map(from_windows).collect(), Charset::Windows1252)
            }
            Err(_) => (strays::decode(body).into(), Charset::DamagedUtf8),
        };
        Self { text, mark, charset }
    }

    /// `text` in this file's encoding. What Windows-1252 cannot hold is written as UTF-8.
    pub fn encode(&self, text: &str) -> Vec<u8> {
        let mut bytes = self.mark.to_vec();
        match self.charset {
            Charset::DamagedUtf8 => bytes.extend_from_slice(&strays::encode(text)),
            Charset::Windows1252 => {
                for c in text.chars() {
                    match to_windows(c) {
                        Some(byte) => bytes.push(byte),
                        None => bytes.extend(c.encode_utf8(&mut [0; 4]).bytes()),
                    }
                }
            }
            Charset::Utf8 => bytes.extend_from_slice(text.as_bytes()),
            Charset::Utf16 { big_endian } => {
                bytes.extend(text.encode_utf16().flat_map(|unit| match big_endian {
                    true => unit.to_be_bytes(),
                    false => unit.to_le_bytes(),
                }));
            }
        }
        // Damaged UTF-16 is read byte by byte, and an edit must not make it pass for sound.
        if !matches!(self.charset, Charset::Utf16 { .. }) && Decoded::utf16(&bytes).is_some() {
            bytes.push(b'\n');
        }
        bytes
    }
}

/// The line ending that `text` uses first.
pub fn newline(text: &str) -> &'static str {
    match memchr::memchr2(b'\r', b'\n', text.as_bytes()).map(|at| &text.as_bytes()[at..]) {
        Some([b'\r', b'\n', ..]) => "\r\n",
        Some([b'\r', ..]) if !text.contains('\n') => "\r",
        _ => "\n",
    }
}

/// What must follow `text` to leave one blank line below it.
pub fn gap_after(text: &str) -> String {
    let ending = &text[text.trim_end().len()..];
    let newline = newline(text);
    let present =
        if text.is_empty() { 2 } else { ending.matches(&newline[newline.len() - 1..]).count() };
    newline.repeat(2_usize.saturating_sub(present))
}

/// Each line's offset and its text without the ending, whichever of the three that is.
pub fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> + Clone {
    let mut next = 0;
    std::iter::from_fn(move || {
        let start = next;
        let rest = text.get(start..).filter(|rest| !rest.is_empty())?;
        let length = memchr::memchr2(b'\r', b'\n', rest.as_bytes()).unwrap_or(rest.len());
        next += length + if rest[length..].starts_with("\r\n") { 2 } else { 1 };
        Some((start, &rest[..length]))
    })
}

/// A line such as `---` that closes an entry or underlines a heading.
pub fn is_rule(line: &str) -> bool {
    let line = line.trim_end();
    line.len() >= 3 && b"-=".iter().any(|&mark| line.bytes().all(|byte| byte == mark))
}

fn from_windows(&byte: &u8) -> char {
    match byte {
        0x80..0xa0 => WINDOWS_1252[usize::from(byte - 0x80)],
        _ => char::from(byte),
    }
}

fn to_windows(c: char) -> Option<u8> {
    let special = || (0x80..).zip(WINDOWS_1252).find(|pair| pair.1 == c);
    u8::try_from(c).ok().or_else(|| Some(special()?.0))
}
