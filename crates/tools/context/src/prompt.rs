//! The prompts that a server offers beside its tools.

use qarail_fault::Code;
use serde_json::{Map, Value};

use crate::ToolError;
use crate::page::head;

const MAX_ARGUMENT_CHARACTERS: usize = 4_000;

/// Steps for a model to follow with a server's tools. Clients offer it to their user as a command.
#[derive(Debug, Clone)]
#[must_use]
#[non_exhaustive]
pub struct Prompt {
    /// The name that a user picks it by.
    pub name: &'static str,
    /// What it is for, in one line.
    pub description: &'static str,
    /// What the user can add to it.
    pub arguments: Vec<PromptArgument>,
    text: &'static str,
}

/// An argument of a [`Prompt`]. The user may always leave it out.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct PromptArgument {
    /// The name that its value is listed under.
    pub name: &'static str,
    /// What the user should enter.
    pub description: &'static str,
}

impl Prompt {
    /// A prompt with no arguments. `text` is Markdown, with the names of tools in backticks.
    pub fn new(name: &'static str, description: &'static str, text: &'static str) -> Self {
        Self { name, description, arguments: Vec::new(), text }
    }

    /// Adds an argument, which the user may leave out. Its value is listed below the text.
    pub fn argument(mut self, name: &'static str, description: &'static str) -> Self {
        self.arguments.push(PromptArgument { name, description });
        self
    }

    /// The text with the user's `arguments`, for an agent that may not use the tools `withheld`.
    pub(crate) fn render(
        &self,
        arguments: &Map<String, Value>,
        withheld: &[&str],
    ) -> Result<String, ToolError> {
        let mut paragraphs = vec![self.text.trim_end().to_owned()];
        let quoted = withheld.iter().map(|tool| format!("`{tool}`"));
        let mentioned: Vec<_> = quoted.filter(|tool| self.text.contains(tool)).collect();
        if !mentioned.is_empty() {
            paragraphs.push(format!(
                "Your policy does not allow {}. Do what you can without, and report the steps \
                 that are left for another agent.",
                mentioned.join(", "),
            ));
        }
        for (name, value) in arguments {
            self.check_argument(name, value)?;
            if !is_blank(value) {
                // The value is quoted as JSON, so that a model does not take it for one more step.
                paragraphs.push(format!("The {name}: {value}"));
            }
            // Claude Code sends only the first word unless the user quotes them all, but it shows
            // the model the whole command.
            if value.as_str().is_some_and(|text| text.split_whitespace().count() == 1) {
                paragraphs.push(format!(
                    "If the user's command has more words after that one, the {name} is all of them."
                ));
            }
        }
        Ok(paragraphs.join("\n\n"))
    }

    fn check_argument(&self, name: &str, value: &Value) -> Result<(), ToolError> {
        let names: Vec<_> = self.arguments.iter().map(|argument| argument.name).collect();
        if !names.contains(&name) {
            let message = format!("`{}` has no argument `{}`", self.name, head(name, 128));
            let remedy = match names.as_slice() {
                [] => "send none".to_owned(),
                names => format!("it takes `{}`", names.join("`, `")),
            };
            return Err(ToolError::new(Code::InvalidArgument, message, remedy));
        }
        if value.to_string().chars().count() > MAX_ARGUMENT_CHARACTERS {
            let message = format!("`{name}` has over {MAX_ARGUMENT_CHARACTERS} characters");
            return Err(ToolError::new(Code::Limit, message, "say the rest in a message"));
        }
        Ok(())
    }
}

/// Clients send a field that was left blank as an empty string.
fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.trim().is_empty(),
        _ => false,
    }
}
