//! Turning a file's bytes into text, and an edit of that text back into bytes.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use similar::{Algorithm, DiffTag};

/// A file's text, without its byte order mark, and what is needed to write it back.
pub struct Decoded<'a> {
    pub text: Cow<'a, str>,
    bom: &'a [u8],
    body: &'a [u8],
    encoding: &'static Encoding,
}

impl<'a> Decoded<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        let (encoding, bom_length) = Encoding::for_bom(bytes).unwrap_or(match bytes {
            // Released versions open UTF-16 with no mark, which chardetng does not detect.
            [1..=0x7f, 0, ..] => (UTF_16LE, 0),
            [0, 1..=0x7f, ..] => (UTF_16BE, 0),
            _ => (UTF_8, 0),
        });
        let (bom, body) = bytes.split_at(bom_length);
        let text = match encoding.decode_without_bom_handling(body) {
            // Several programs append to one log, so each line may have an encoding of its own.
            (_, true) if encoding == UTF_8 => {
                String::from_iter(byte_lines(body).map(decode_line)).into()
            }
            (text, _) => text,
        };
        Self { text, bom, body, encoding }
    }

    /// The file's bytes with `text` as its content. A line that is kept keeps its bytes, one that
    /// is edited keeps its encoding, and a new one is UTF-8 unless the file is UTF-16.
    pub fn encode(&self, text: &str) -> Vec<u8> {
        let mut bytes = self.bom.to_vec();
        if self.encoding != UTF_8 {
            // encoding_rs writes no UTF-16.
            let order = if self.encoding == UTF_16BE { u16::to_be_bytes } else { u16::to_le_bytes };
            bytes.extend(text.encode_utf16().flat_map(order));
            return bytes;
        }
        let stored: Vec<_> = byte_lines(self.body).collect();
        let [old, new] = [&*self.text, text].map(|text| Vec::from_iter(text.split_inclusive('\n')));
        for change in similar::capture_diff_slices(Algorithm::Myers, &old, &new) {
            let (tag, from, to) = change.as_tag_tuple();
            let mut replaced = stored[from].iter();
            for line in &new[to] {
                match replaced.next() {
                    Some(stored) if tag == DiffTag::Equal => bytes.extend(*stored),
                    Some(stored) => bytes.extend(&*encode_like(stored, line)),
                    None => bytes.extend(line.bytes()),
                }
            }
        }
        bytes
    }
}

fn byte_lines(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.split_inclusive(|&byte| byte == b'\n')
}

fn encoding_of(line: &[u8]) -> &'static Encoding {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(line, true);
    // One line is little to go by. A Western European domain settles doubt for Windows-1252.
    detector.guess(Some(b"fr"), Utf8Detection::Allow)
}

fn decode_line(line: &[u8]) -> Cow<'_, str> {
    encoding_of(line).decode_without_bom_handling(line).0
}

/// `line` in the encoding of `stored`, if that can hold it.
fn encode_like<'a>(stored: &[u8], line: &'a str) -> Cow<'a, [u8]> {
    match encoding_of(stored).encode(line) {
        (bytes, _, false) => bytes,
        _ => line.as_bytes().into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn old_windows_text_reads_as_it_was_typed() {
        for line in ["Café", "- [ ] Größe ändern", "£5 – naïve “quotes”", "señor", "5 €", "à faire"]
        {
            let bytes = encoding_rs::WINDOWS_1252.encode(line).0;
            assert_eq!(Decoded::new(&bytes).text, line);
        }
    }

    #[test]
    fn a_cut_character_affects_only_its_own_line() {
        for old in [&b"cut \xe2\x9c"[..], b"caf\xc3\n", b"\xe2\x9c\x93 done\ncut \xe2\x9c\n"] {
            let file = Decoded::new(old);
            let new = file.encode(&format!("{}\ncafé\n", file.text));
            assert_eq!(new, [old, "\ncafé\n".as_bytes()].concat());
            assert!(Decoded::new(&new).text.ends_with("\ncafé\n"));
        }
    }
}
