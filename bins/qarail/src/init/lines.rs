//! Editing YAML line by line, so that every other line stays as it was written.
//!
//! It knows only block mappings. The caller has to check that the result means what was intended.

use std::fmt;
use std::ops::Range;

#[derive(Clone)]
pub(super) struct Lines {
    /// Each has its own line end.
    lines: Vec<String>,
    newline: &'static str,
}

/// The lines under one key.
struct Block {
    lines: Range<usize>,
    /// How far its own keys are indented.
    indent: usize,
}

impl Lines {
    pub(super) fn new<'t>(lines: impl IntoIterator<Item = &'t str>, newline: &'static str) -> Self {
        let mut lines: Vec<String> = lines.into_iter().map(str::to_owned).collect();
        if let Some(last) = lines.last_mut()
            && !last.ends_with('\n')
        {
            last.push_str(newline);
        }
        Self { lines, newline }
    }

    pub(super) fn newline(&self) -> &'static str {
        self.newline
    }

    /// The number of the first line under `section` that is wanted, by its text without indentation.
    pub(super) fn find(&self, section: &[&str], is_wanted: impl Fn(&str) -> bool) -> Option<usize> {
        self.block(section)?.lines.find(|number| is_wanted(self.lines[*number].trim()))
    }

    pub(super) fn replace(&mut self, number: usize, text: &str) {
        self.lines[number] = self.line(indent_of(&self.lines[number]), text);
    }

    pub(super) fn remove(&mut self, number: usize) {
        self.lines.remove(number);
    }

    /// Adds a line at the end of `section`, and the section too if it is not there.
    pub(super) fn append(&mut self, section: &[&str], text: &str) {
        if self.block(section).is_none()
            && let Some((name, outer)) = section.split_last()
        {
            self.append(outer, &format!("{name}:"));
        }
        if let Some(block) = self.block(section) {
            self.lines.insert(block.lines.end, self.line(block.indent, text));
        }
    }

    fn line(&self, indent: usize, text: &str) -> String {
        format!("{:indent$}{text}{}", "", self.newline)
    }

    fn block(&self, section: &[&str]) -> Option<Block> {
        let mut block = self.block_of(0..self.lines.len(), 0);
        for name in section {
            let header = block.lines.clone().find(|number| {
                let line = &self.lines[*number];
                let key = line.split_once(':').map(|(key, _)| key.trim().trim_matches(['"', '\'']));
                indent_of(line) == block.indent && key == Some(name)
            })?;
            let mut end = header + 1;
            for number in header + 1..block.lines.end {
                let line = &self.lines[number];
                if indent_of(line) > block.indent && !line.trim().is_empty() {
                    end = number + 1;
                } else if has_content(line) {
                    break;
                }
            }
            block = self.block_of(header + 1..end, block.indent + 2);
        }
        Some(block)
    }

    fn block_of(&self, lines: Range<usize>, usual_indent: usize) -> Block {
        let first = self.lines[lines.clone()].iter().find(|line| has_content(line));
        Block { lines, indent: first.map_or(usual_indent, |line| indent_of(line)) }
    }
}

impl fmt::Display for Lines {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.lines.iter().try_for_each(|line| f.write_str(line))
    }
}

fn indent_of(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

fn has_content(line: &str) -> bool {
    !line.trim().is_empty() && !line.trim_start().starts_with('#')
}
