//! Explanations for a data file whose header was not read as its author meant.

use crate::base::diagnostic::Diagnostic;

/// A name that would be a column if the data file were written differently, such as a header cell in
/// another case or a header below a title line.
///
/// The hint is reported only for a rondo that uses none of the real columns and does use this name.
#[derive(Clone, Debug)]
pub struct HeaderHint {
    /// The would-be column's name, in lower case.
    pub column: String,
    /// What is wrong with the file, if the rondo was meant to get this column.
    pub diagnostic: Diagnostic,
}
