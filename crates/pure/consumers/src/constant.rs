//! A name for the start of a URL, which later lines add to.

use regex::{NoExpand, Regex};

use crate::spelling::spellings;

/// A constant, a field or a variable that is set to a string.
pub(crate) struct Constant<'a> {
    pub(crate) name: &'a str,
    text: String,
}

impl<'a> Constant<'a> {
    /// What `line` sets to a string with a slash in it.
    pub(crate) fn defined_on(line: &'a str) -> Option<Self> {
        let (name, value) = assignment(line)?;
        let spelling = spellings(value).into_iter().next()?;
        let is_whole_value = !value[..spelling.span.start].contains('(');
        (is_whole_value && spelling.text.contains('/'))
            .then_some(Self { name, text: spelling.text })
    }

    /// Whether `line` gives the name another value.
    pub(crate) fn ends_on(&self, line: &str) -> bool {
        assignment(line).is_some_and(|(name, _)| name == self.name)
    }

    /// A function that writes the text in place of the name, where a line interpolates it or adds
    /// to it, and else returns nothing.
    pub(crate) fn inliner(&self) -> Option<impl Fn(&str) -> Option<String>> {
        let name = format!(r"(?:[a-zA-Z_]+\.)?{}", regex::escape(self.name));
        let interpolated = Regex::new(&format!(r"[$#]?\{{{name}\}}")).ok()?;
        let added_to = Regex::new(&format!(r"(?-u:\b){name} *\+")).ok()?;
        let operand = format!("\"{}\" +", self.text);
        Some(move |line: &str| {
            let inlined = interpolated.replace(line, NoExpand(&self.text));
            let inlined = added_to.replace(&inlined, NoExpand(&operand));
            (inlined != line).then(|| inlined.into_owned())
        })
    }
}

/// The name and the value in `const NAME: Type = value`, `NAME := value` and the like.
fn assignment(line: &str) -> Option<(&str, &str)> {
    let (target, value) = line.split_once('=').filter(|(target, _)| !target.contains('('))?;
    let declared = target.split(':').next()?.trim_end();
    let name = declared.rsplit(|c: char| !c.is_ascii_alphanumeric() && c != '_').next()?;
    (!name.is_empty()).then_some((name, value))
}
