use std::collections::BTreeSet;
use std::fmt;

use qarail_context::{Bounded, Call, Effect, Tool, ToolError, page};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::error::StackError;
use super::site::Site;

/// Read the last lines that this run's containers printed.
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
    type Output = Log;

    async fn run(self, call: &Call) -> Result<Log, ToolError> {
        let offset = self.offset.map_or(0, Bounded::get) as usize;
        if offset > 0 && self.service.is_none() {
            return Err(StackError::OffsetOfAll.into());
        }
        let site = Site::open(call).await?;
        let containers = site.containers().await?;
        let known = BTreeSet::from_iter(containers.iter().map(|it| it.service.clone()));
        if known.is_empty() {
            return Err(StackError::Down.into());
        }
        if let Some(name) = self.service.clone().filter(|name| !known.contains(name)) {
            return Err(StackError::NoService { name, known: Vec::from_iter(known) }.into());
        }
        // Both teach the redactor: the containers know their own passwords even if the file is broken.
        let (details, _) = tokio::join!(site.details(&containers), site.model(&[]));
        details?;

        let tail = self.tail.map_or(100, Bounded::get) as usize;
        let log = Log::page(&site.logs(self.service.as_deref(), tail + offset).await?, offset);
        Ok(Log { next_offset: self.service.and(log.next_offset), ..log })
    }
}

impl Log {
    fn page(text: &str, offset: usize) -> Self {
        const LINE: usize = 4000;
        let mut older = text.lines().rev().skip(offset).peekable();
        let (mut lines, mut size) = (Vec::new(), 0);
        while let Some(line) = older.next_if(|_| size + LINE < page::TEXT) {
            let kept = page::head(line, LINE);
            size += kept.len() + 10;
            lines.push(if kept.len() < line.len() {
                format!("{kept} [cut]")
            } else {
                line.to_owned()
            });
        }
        lines.reverse();
        let (count, truncated) = (lines.len(), older.peek().is_some());
        Self { logs: lines.join("\n"), lines: count, truncated, next_offset: Some(offset + count) }
    }
}

impl fmt::Display for Log {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.next_offset {
            _ if !self.truncated => {}
            Some(offset) => writeln!(f, "[Older lines were cut; `offset: {offset}` gives them.]")?,
            None => writeln!(f, "[Some lines were cut; name one `service` to page through them.]")?,
        }
        f.write_str(if self.logs.is_empty() { "Nothing was printed." } else { &self.logs })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pages_go_back_without_a_gap() {
        let text: String = (0..1000).map(|number| format!("{number:0100}\n")).collect();
        let newest = Log::page(&text, 0);
        assert!(newest.truncated && newest.logs.len() <= page::TEXT);
        let older = Log::page(&text, newest.next_offset.unwrap());
        assert!(text.ends_with(&format!("{}\n{}\n", older.logs, newest.logs)));
    }
}
