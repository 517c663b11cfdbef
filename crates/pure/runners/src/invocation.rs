//! Finds the runner behind `npm test`, `uv run` and the like, so that it can be started directly.

use std::collections::BTreeMap;

use crate::path;
use crate::plan::words;
use crate::runners::Place;

/// Scripts may call each other in a circle, so only this many are opened.
const MAX_SCRIPTS: usize = 32;

const PACKAGE_MANAGERS: [&str; 3] = ["npm", "pnpm", "yarn"];

/// Programs that only start another: in an environment, or with coverage.
const WRAPPERS: [&[&str]; 10] = [
    &["uv", "run"],
    &["poetry", "run"],
    &["pdm", "run"],
    &["npm", "exec"],
    &["pnpm", "exec"],
    &["npx"],
    &["env"],
    &["cross-env"],
    &["c8"],
    &["nyc"],
];

/// What a wrapper's own arguments end at.
const PROGRAMS: [&str; 8] =
    ["_mocha", "jest", "mocha", "node", "pytest", "python", "python3", "vitest"];

/// One program that a command ends up starting.
#[derive(Debug, Default)]
pub(crate) struct Invocation {
    pub(crate) words: Vec<String>,
    pub(crate) variables: BTreeMap<String, String>,
    /// The steps before it that build the project.
    pub(crate) setup: Vec<Vec<String>>,
}

impl Invocation {
    /// The programs that `command` starts, in order.
    pub(crate) fn all_in(command: &[String], place: &Place<'_>) -> Vec<Self> {
        let manifest = place.project.package_json(place.folder);
        let mut invocations = Vec::new();
        let mut setup = Vec::new();
        let mut opened = 0;
        let mut pending = vec![Self { words: command.to_vec(), ..Self::default() }];
        while let Some(step) = pending.pop() {
            let step = step.without_wrappers();
            if step.is_build_step() {
                setup.push(step.words);
                continue;
            }
            let Some((name, arguments)) = step.script() else {
                invocations.push(Self { setup: setup.clone(), ..step });
                continue;
            };

            opened += 1;
            if opened > MAX_SCRIPTS {
                break;
            }
            let script = |name: &str| manifest["scripts"][name].as_str().unwrap_or_default();
            let mut steps = split_script(script(&format!("pre{name}")));
            steps.extend(split_script(script(name)));
            match steps.last_mut() {
                Some(last) => last.extend_from_slice(arguments),
                // `yarn jest` starts a program where there is no such script.
                None => steps.push(step.words[1..].to_vec()),
            }
            // `pending` is a stack, so the first step goes on last.
            for words in steps.into_iter().rev() {
                pending.push(Self { words, variables: step.variables.clone(), setup: Vec::new() });
            }
        }
        invocations
    }

    /// The same without wrappers, and with leading `NAME=value` words as variables.
    fn without_wrappers(mut self) -> Self {
        loop {
            if let Some((name, value)) = self.words.first().and_then(|word| assignment(word)) {
                self.variables.insert(name.to_owned(), value.to_owned());
                self.words.remove(0);
                continue;
            }
            let wrapper =
                WRAPPERS.into_iter().find(|wrapper| self.words.starts_with(&words(*wrapper)));
            let Some(wrapper) = wrapper else { return self };
            self.words.drain(..wrapper.len());
            // The wrapper's own options may take values, so they end only at a known program.
            if self.words.first().is_some_and(|word| word.starts_with('-')) {
                let is_program = |word: &String| {
                    PROGRAMS.contains(&path::name(word))
                        || PACKAGE_MANAGERS.contains(&word.as_str())
                };
                let start = self.words.iter().position(is_program).unwrap_or_default();
                self.words.drain(..start);
            }
        }
    }

    /// The script of `package.json` that it runs, and the arguments that are passed on to that.
    fn script(&self) -> Option<(&str, &[String])> {
        let (program, mut rest) = self.words.split_first()?;
        if !PACKAGE_MANAGERS.contains(&program.as_str()) {
            return None;
        }
        let is_before_name =
            |word: &String| word.starts_with('-') || word == "run" || word == "run-script";
        while rest.first().is_some_and(is_before_name) {
            rest = &rest[1..];
        }
        let (name, arguments) = rest.split_first()?;
        let arguments = arguments.strip_prefix(&["--".to_owned()]).unwrap_or(arguments);
        // `npm t` is short for `npm test`.
        let name = if name == "t" { "test" } else { name };
        Some((name, arguments))
    }

    /// Whether it makes files that tests run, as opposed to checking style or types.
    fn is_build_step(&self) -> bool {
        if let Some((name, _)) = self.script() {
            return name.starts_with("build") || name.starts_with("compile");
        }
        self.words.first().is_some_and(|program| program == "tsc")
            && !self.words.iter().any(|word| word == "--noEmit")
    }
}

/// The commands of a shell script that only chains them.
fn split_script(script: &str) -> Vec<Vec<String>> {
    let words =
        shlex::split(&script.replace("&&", " && ").replace("; ", " ; ")).unwrap_or_default();
    let commands = words.split(|word| ["&&", "||", ";", "|"].contains(&word.as_str()));
    commands.filter(|command| !command.is_empty()).map(<[String]>::to_vec).collect()
}

fn assignment(word: &str) -> Option<(&str, &str)> {
    let (name, value) = word.split_once('=')?;
    let is_name = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if is_name { Some((name, value)) } else { None }
}
