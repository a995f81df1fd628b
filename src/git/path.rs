//! Lossless conversion between git's paths, which are bytes, and strings.
//!
//! Each byte that is not valid UTF-8 becomes a stand-in character from the end of the last
//! private-use plane, so that the exact path can be given back to git.

use std::borrow::Cow;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

const FIRST_STAND_IN: u32 = 0x10_FF00;

/// Converts git's bytes to a string. [`encode`] reverses this exactly.
pub fn decode(bytes: &[u8]) -> String {
    let stand_in = |&byte: &u8| char::from_u32(FIRST_STAND_IN + u32::from(byte));
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        if chunk.valid().is_ascii() {
            text.push_str(chunk.valid());
        } else {
            for character in chunk.valid().chars() {
                match escaped_byte(character) {
                    // The path really contains a stand-in character. Escape each of its bytes, or
                    // `encode` would turn it into a single byte.
                    Some(_) => text.extend(utf8(character).iter().filter_map(stand_in)),
                    None => text.push(character),
                }
            }
        }
        text.extend(chunk.invalid().iter().filter_map(stand_in));
    }
    text
}

/// Converts a string from [`decode`] back to the original bytes.
pub fn encode(text: &str) -> Cow<'_, [u8]> {
    if text.chars().all(|character| escaped_byte(character).is_none()) {
        return Cow::Borrowed(text.as_bytes());
    }
    text.chars()
        .flat_map(|it| escaped_byte(it).map_or_else(|| utf8(it), |byte| vec![byte]))
        .collect()
}

/// The byte that `character` stands in for.
fn escaped_byte(character: char) -> Option<u8> {
    let byte = u8::try_from(u32::from(character).checked_sub(FIRST_STAND_IN)?).ok()?;
    (!byte.is_ascii()).then_some(byte)
}

fn utf8(character: char) -> Vec<u8> {
    character.to_string().into_bytes()
}

#[cfg(unix)]
pub fn to_os(path: &str) -> OsString {
    std::os::unix::ffi::OsStringExt::from_vec(encode(path).into_owned())
}

#[cfg(not(unix))]
pub fn to_os(path: &str) -> OsString {
    path.into()
}

/// The location of a repository path in the checkout at `root`.
pub fn on_disk(root: &Path, path: &str) -> PathBuf {
    root.join(to_os(path))
}

/// The folders above `path`, outermost first.
pub fn parents(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(end, _)| &path[..end])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn odd_bytes_survive_the_round_trip() {
        let stand_in = "a\u{10ffe9}".as_bytes();
        for bytes in [&b"src/a.rs"[..], "café/✓".as_bytes(), b"caf\xe9/\xff\xfe.txt", stand_in] {
            assert_eq!(encode(&decode(bytes)), bytes);
        }
    }
}
