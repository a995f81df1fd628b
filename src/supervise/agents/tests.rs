//! Each preset against a short session in its format.
