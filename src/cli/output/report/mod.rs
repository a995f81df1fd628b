//! The output of `audit` and `review`: for a terminal, as Markdown, as HTML and as JSON.
//!
//! `words` has the sentences that they share. `review` is worded once, in `cards`, and each format
//! only lays the cards out.

mod cards;
mod findings;
pub mod html;
pub mod json;
pub mod markdown;
pub mod terminal;
mod words;

pub use findings::Detail;
