//! Serializes a list as a single byte string. Decoding the lists of a long plan element by element
//! would be most of the time that a cached state takes to load.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serializer};

use crate::git::Oid;

pub trait Element: Sized {
    fn pack(&self, bytes: &mut Vec<u8>);

    /// Takes one element off the front of `bytes`.
    fn unpack(bytes: &mut &[u8]) -> Option<Self>;
}

pub fn serialize<S: Serializer>(list: &[impl Element], serializer: S) -> Result<S::Ok, S::Error> {
    let mut bytes = Vec::with_capacity(size_of_val(list));
    list.iter().for_each(|element| element.pack(&mut bytes));
    serializer.serialize_bytes(&bytes)
}

pub fn deserialize<'de, D: Deserializer<'de>, T: Element>(source: D) -> Result<Vec<T>, D::Error> {
    let mut bytes = <&[u8]>::deserialize(source)?;
    let mut list = Vec::with_capacity(bytes.len() / size_of::<T>());
    while !bytes.is_empty() {
        list.push(T::unpack(&mut bytes).ok_or_else(|| D::Error::custom("a list is cut short"))?);
    }
    Ok(list)
}

impl Element for u32 {
    fn pack(&self, bytes: &mut Vec<u8>) {
        bytes.extend(self.to_le_bytes());
    }

    fn unpack(bytes: &mut &[u8]) -> Option<Self> {
        Some(Self::from_le_bytes(bytes.split_off(..size_of::<Self>())?.try_into().ok()?))
    }
}

impl Element for Oid {
    fn pack(&self, bytes: &mut Vec<u8>) {
        bytes.push(self.as_slice().len() as u8);
        bytes.extend(self.as_slice());
    }

    fn unpack(bytes: &mut &[u8]) -> Option<Self> {
        let length = usize::from(*bytes.split_off_first()?);
        Self::try_from(bytes.split_off(..length)?).ok()
    }
}
