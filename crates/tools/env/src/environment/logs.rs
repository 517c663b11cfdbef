use std::fmt;

use qarail_config::Mode;
use qarail_context::{Bounded, Call, Code, Effect, Tool, ToolError, page};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::stack;

const DEFAULT_TAIL: u32 = 100;
const MAX_LINE_LENGTH: usize = 4000;

/// Read the last lines that this run's app printed.
#[derive(Debug, Default, Deserialize, JsonSchema, bon::Builder)]
#[serde(default, deny_unknown_fields)]
#[builder(on(_, into))]
#[non_exhaustive]
pub struct Logs {
    /// By default all.
    pub service: Option<String>,
    /// Lines for each container; by default 100.
    pub tail: Option<Bounded<1, 5000>>,
    /// Newest lines to skip, to page back through one service.
    pub offset: Option<Bounded<0, 50000>>,
}

/// What containers printed.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Log {
    /// The lines, oldest first.
    pub logs: String,
    /// How many there are.
    pub lines: usize,
    /// Whether older lines that were asked for did not fit.
    pub truncated: bool,
    /// The `offset` that gives the lines before these; null unless one `service` was named.
    pub next_offset: Option<usize>,
}

impl Tool for Logs {
    const NAME: &str = "logs";
    const EFFECT: Effect = Effect::Reads;
    const OPEN_WORLD: bool = true;
    const MORE: &str = "ask for one `service`, or a smaller `tail`";
    const UNTRUSTED: &[&str] = &["logs"];
    type Output = Log;

    async fn run(self, call: &Call) -> Result<Log, ToolError> {
        let offset = self.offset.map_or(0, Bounded::get) as usize;
        if offset > 0 && self.service.is_none() {
            return Err(ToolError::new(
                Code::InvalidArgument,
                "`offset` pages through one service, and none was named",
                "give `service` too",
            ));
        }
        let tail = self.tail.map_or(DEFAULT_TAIL, Bounded::get) as usize;
        let service = self.service.as_deref();
        let text = match call.context().mode() {
            Mode::Process => stack::process(call).await?.logs(service, tail + offset)?,
            _ => stack::open(call).await?.logs(service, tail + offset).await?,
        };
        let mut log = Log::page(&text, offset);
        if self.service.is_none() {
            log.next_offset = None;
        }
        Ok(log)
    }
}

impl Log {
    /// The newest lines of `text` that fit a page, after `offset` of them are skipped.
    fn page(text: &str, offset: usize) -> Self {
        let mut lines = Vec::new();
        let mut size = 0;
        let mut truncated = false;
        for line in text.lines().rev().skip(offset) {
            let mut kept = page::fitting(page::head(line, MAX_LINE_LENGTH), page::TEXT).to_owned();
            if kept.len() < line.len() {
                kept += " [cut]";
            }
            // The quotes that this counts take as much as the line's end does.
            size += page::size(&kept);
            if size > page::TEXT && !lines.is_empty() {
                truncated = true;
                break;
            }
            lines.push(kept);
        }
        lines.reverse();
        Self {
            logs: lines.join("\n"),
            lines: lines.len(),
            truncated,
            next_offset: Some(offset + lines.len()),
        }
    }
}

impl fmt::Display for Log {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.truncated {
            match self.next_offset {
                Some(offset) => {
                    writeln!(f, "[Older lines were cut; `offset: {offset}` gives them.]")?
                }
                None => {
                    writeln!(f, "[Some lines were cut; name one `service` to page through them.]")?
                }
            }
        }
        f.write_str(if self.logs.is_empty() { "Nothing was printed." } else { &self.logs })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pages_go_back_without_a_gap() {
        let text: String = (0..1000).map(|number| format!("\u{1b}é{number:0100}\n")).collect();
        let newest = Log::page(&text, 0);
        assert!(newest.truncated);
        assert!(page::size(&newest.logs) <= page::TEXT);
        let older = Log::page(&text, newest.next_offset.unwrap());
        assert!(text.ends_with(&format!("{}\n{}\n", older.logs, newest.logs)));
    }
}
