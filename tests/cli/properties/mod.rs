//! Rules that hold for any input, each tried on many made-up cases in one run of the binary.
//! The cases are the same every time, unless `OCARINA_SEED` gives another number.

mod files;
mod made_up;
mod masking;
mod values;
