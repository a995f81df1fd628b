//! Paths and messages as strings, without losing bytes that are not UTF-8.
//!
//! Such a byte travels as a character from the end of the last private-use plane.

use std::borrow::Cow;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

const FIRST_STAND_IN: u32 = 0x10_FF00;

pub fn decode(bytes: &[u8]) -> String {
    let mut path = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        path.push_str(chunk.valid());
        let odd = chunk.invalid().iter();
        path.extend(odd.filter_map(|&byte| char::from_u32(FIRST_STAND_IN + u32::from(byte))));
    }
    path
}

pub fn encode(path: &str) -> Cow<'_, [u8]> {
    if path.is_ascii() {
        return Cow::Borrowed(path.as_bytes());
    }
    let mut bytes = Vec::with_capacity(path.len());
    for character in path.chars() {
        match u32::from(character).checked_sub(FIRST_STAND_IN) {
            Some(byte @ 0x80..) => bytes.push(byte as u8),
            _ => bytes.extend(character.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
    Cow::Owned(bytes)
}

#[cfg(unix)]
pub fn to_os(path: &str) -> OsString {
    std::os::unix::ffi::OsStringExt::from_vec(encode(path).into_owned())
}

#[cfg(not(unix))]
pub fn to_os(path: &str) -> OsString {
    path.into()
}

/// Where a repository path lies in the checkout at `root`.
pub fn on_disk(root: &Path, path: &str) -> PathBuf {
    root.join(to_os(path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn odd_bytes_survive_the_round_trip() {
        for bytes in [&b"src/a.rs"[..], "café/✓".as_bytes(), b"caf\xe9/\xff\xfe.txt"] {
            assert_eq!(encode(&decode(bytes)), bytes);
        }
    }
}
