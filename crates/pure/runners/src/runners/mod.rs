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

const PYTHON: &[&str] = &["py", "pyx"];
const RUST: &[&str] = &["rs"];
const GO: &[&str] = &["go"];
const JAVA: &[&str] = &["java", "kt", "groovy", "scala"];
pub(crate) const JAVASCRIPT: &[&str] =
    &["js", "cjs", "mjs", "jsx", "ts", "cts", "mts", "tsx", "vue", "svelte"];

/// A runner that qarail knows.
pub(crate) struct Kind {
    pub(crate) name: &'static str,
    /// The extensions of the source files of its language.
    pub(crate) language: &'static [&'static str],
    /// The folders that use it, each with the command that a person would type there.
    pub(crate) find: fn(&Project, &dyn Machine) -> Vec<Found>,
    /// The runner that a command starts, if it is this one.
    pub(crate) adopt: Adopt,
    pub(crate) needs: fn(&Place<'_>) -> Needs,
}

type Adopt = fn(&Place<'_>, &[String]) -> Option<Box<dyn Runner>>;

pub(crate) struct Found {
    pub(crate) folder: String,
    pub(crate) command: Vec<String>,
}

impl Found {
    fn new(folder: &str, command: &[&str]) -> Self {
        Self { folder: folder.to_owned(), command: crate::runner::words(command) }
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
        let name = argument.split_once('=').map_or(argument.as_str(), |(name, _)| name);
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
    arguments.iter().any(|argument| {
        options.contains(&argument.split_once('=').map_or(argument.as_str(), |(name, _)| name))
    })
}
