//! One file for each runner. To add one, give its file a `KIND`, and list that here.

mod cargo;
pub(crate) mod custom;
mod go;
mod gradle;
mod javascript;
mod jest;
mod maven;
mod mocha;
mod nextest;
mod node;
mod pytest;
mod python;
mod unittest;
mod vitest;

pub(crate) use cargo::DOCTESTS;

use crate::language::Language;
use crate::{Machine, Needs, Project, Runner};

pub(crate) const KINDS: [Kind; 11] = [
    pytest::KIND,
    unittest::KIND,
    nextest::KIND,
    cargo::KIND,
    go::KIND,
    jest::KIND,
    vitest::KIND,
    mocha::KIND,
    node::KIND,
    maven::KIND,
    gradle::KIND,
];

/// A runner that qarail knows.
pub(crate) struct Kind {
    pub(crate) name: &'static str,
    pub(crate) language: Language,
    /// The folders that use it, each with the command that a person would type there.
    pub(crate) find: fn(&Project, &dyn Machine) -> Vec<Detected>,
    /// The runner that a command starts, if it is this one.
    pub(crate) from_command: FromCommand,
    pub(crate) needs: fn(&Place<'_>) -> Needs,
}

type FromCommand = fn(&Place<'_>, &[String]) -> Option<Box<dyn Runner>>;

/// A folder that has tests, and the command that runs them.
pub(crate) struct Detected {
    pub(crate) folder: String,
    pub(crate) command: Vec<String>,
}

impl Detected {
    fn new(folder: &str, command: &[&str]) -> Self {
        Self { folder: folder.to_owned(), command: crate::plan::words(command) }
    }
}

/// Where a command runs.
pub(crate) struct Place<'a> {
    pub(crate) project: &'a Project,
    pub(crate) machine: &'a dyn Machine,
    pub(crate) folder: &'a str,
}

/// `arguments` without `flags`, and without `options` and their values.
fn without(arguments: &[String], flags: &[&str], options: &[&str]) -> Vec<String> {
    let mut kept = Vec::new();
    let mut arguments = arguments.iter();
    while let Some(argument) = arguments.next() {
        let name = option_name(argument);
        if options.contains(&argument.as_str()) {
            arguments.next();
        } else if !flags.contains(&name) && !options.contains(&name) {
            kept.push(argument.clone());
        }
    }
    kept
}

/// Whether one of `arguments` is one of `options`, with or without a value after `=`.
fn has_option(arguments: &[String], options: &[&str]) -> bool {
    arguments.iter().any(|argument| options.contains(&option_name(argument)))
}

fn option_name(argument: &str) -> &str {
    argument.split_once('=').map_or(argument, |(name, _value)| name)
}
