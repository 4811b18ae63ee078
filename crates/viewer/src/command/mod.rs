//! From the commands' definitions to forms, and from forms to command lines.

mod form;
mod line;

pub use form::{Edit, Form};
pub use line::{Line, Setting};
