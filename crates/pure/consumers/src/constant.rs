//! A name for the start of a URL, which later lines add to.

use regex::{NoExpand, Regex};

use crate::spelling::spellings;

/// A constant, a field or a variable that is set to a string.
pub(crate) struct Constant<'a> {
    pub(crate) name: &'a str,
    text: String,
}

impl<'a> Constant<'a> {
    /// The name that `line` sets to a string with a slash in it, if it sets one.
    pub(crate) fn defined_on(line: &'a str) -> Option<Self> {
        let (name, value) = assignment(line)?;
        let spelling = spellings(value).into_iter().next()?;
        let is_whole_value = !value[..spelling.span.start].contains('(');
        if !is_whole_value || !spelling.text.contains('/') {
            return None;
        }
        Some(Self { name, text: spelling.text })
    }

    pub(crate) fn is_reassigned_on(&self, line: &str) -> bool {
        assignment(line).is_some_and(|(name, _)| name == self.name)
    }

    /// `None` if the name is too long to compile into a pattern.
    pub(crate) fn inliner(&self) -> Option<Inliner<'_>> {
        let name = format!(r"(?:[a-zA-Z_]+\.)?{}", regex::escape(self.name));
        Some(Inliner {
            interpolated: Regex::new(&format!(r"[$#]?\{{{name}\}}")).ok()?,
            added_to: Regex::new(&format!(r"(?-u:\b){name} *\+")).ok()?,
            text: &self.text,
            operand: format!("\"{}\" +", self.text),
        })
    }
}

/// Rewrites lines with a constant's text in place of its name.
pub(crate) struct Inliner<'a> {
    /// Matches a use such as `${this.name}`, which `text` replaces.
    interpolated: Regex,
    /// Matches a use such as `name +`, which `operand` replaces.
    added_to: Regex,
    text: &'a str,
    operand: String,
}

impl Inliner<'_> {
    /// The rewritten `line`, or `None` if it neither interpolates the constant nor adds to it.
    pub(crate) fn inline(&self, line: &str) -> Option<String> {
        let inlined = self.interpolated.replace(line, NoExpand(self.text));
        let inlined = self.added_to.replace(&inlined, NoExpand(&self.operand));
        if inlined == line { None } else { Some(inlined.into_owned()) }
    }
}

/// The name and the value in `const NAME: Type = value`, `NAME := value` and the like.
fn assignment(line: &str) -> Option<(&str, &str)> {
    let (target, value) = line.split_once('=')?;
    if target.contains('(') {
        return None;
    }
    let declared = target.split(':').next()?.trim_end();
    let name = declared.rsplit(|c: char| !c.is_ascii_alphanumeric() && c != '_').next()?;
    if name.is_empty() { None } else { Some((name, value)) }
}
