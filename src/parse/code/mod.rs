//! Reads source code: what kind of file a path is, its tests, and changes that weaken a gate.
//!
//! Most of this runs in every hook and over whole histories, so it scans by hand. Only `syntax`
//! builds trees, and only where a scan gives cause to.
//!
//! Paths are relative to the repository's root, with `/` between folders.

mod added_input;
pub mod folders;
pub mod gates;
mod path;
mod role;
mod ruby_lexer;
pub mod shell;
pub mod syntax;
mod test_settings;
pub mod tests;
pub mod tokens;

pub use added_input::with_added_input;
pub use path::{
    is_by_product, is_generated, is_lasting_document, is_note, is_product_code, is_program,
    is_spec, module_name, says_generated,
};
pub use role::Role;
pub use test_settings::{has_test_settings, with_test_settings};
