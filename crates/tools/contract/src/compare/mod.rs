//! The tools that compare two descriptions.

mod classify_breaking;
mod diff_openapi;

pub use self::classify_breaking::{ChangeToClassify, Classification, ClassifyBreaking, Verdict};
pub use self::diff_openapi::{DiffOpenapi, Differences};
