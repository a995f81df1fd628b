//! The wording of `review`: its opening lines, what needs a person, and a card for each story.

mod card;
mod concerns;
mod opening;
mod stories;

pub use card::{Card, Fact, Line, spaced};
pub use concerns::concerns;
pub use opening::{LOCAL, Opening, opening};
pub use stories::stories;
