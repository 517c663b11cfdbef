//! Scores the diff engine on labelled pairs of documents.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use qarail_contract::{Options, Progress, Report, Ruleset, Sources, Spec, diff};
use serde::Deserialize;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Holds a cases.json: a list of {name, base, revision, expect}
    folder: PathBuf,

    /// Fail if more cases than this are missed
    #[arg(long, value_name = "COUNT")]
    allow_misses: Option<usize>,
}

#[derive(Deserialize)]
struct Case {
    name: String,
    base: String,
    revision: String,
    expect: Label,
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Label {
    Breaking,
    Compatible,
    Identical,
    /// The labeller would accept either verdict, so the case is not scored.
    Either,
}

impl Arguments {
    pub(crate) fn run(self) -> Result<()> {
        let list = self.folder.join("cases.json");
        let text = fs::read(&list).with_context(|| format!("cannot read {}", list.display()))?;
        let mut cases: Vec<Case> =
            serde_json::from_slice(&text).context("cases.json is malformed")?;
        cases.retain(|case| case.expect != Label::Either);
        ensure!(!cases.is_empty(), "{} has no case to score", list.display());

        let mut misses = 0;
        for Case { name, base, revision, expect } in &cases {
            match compare(&self.folder.join(base), &self.folder.join(revision)) {
                Ok(report) if expect.fits(&report) => continue,
                Ok(report) => {
                    println!("{name}: labelled {expect:?}. {}", report.summary());
                    for change in report.changes.iter().take(5) {
                        println!("    {change}");
                    }
                }
                Err(error) => println!("{name}: {error:#}"),
            }
            misses += 1;
        }
        println!("{} of {} right", cases.len() - misses, cases.len());
        if let Some(allowed) = self.allow_misses {
            ensure!(misses <= allowed, "{misses} cases were missed");
        }
        Ok(())
    }
}

impl Label {
    fn fits(self, report: &Report) -> bool {
        match self {
            Self::Breaking => report.breaking_count > 0,
            Self::Compatible => report.breaking_count == 0,
            Self::Identical => report.total == 0,
            Self::Either => true,
        }
    }
}

fn compare(old: &Path, new: &Path) -> Result<Report> {
    Ok(diff(&load(old)?, &load(new)?, &Options::new(Ruleset::Wire))?)
}

fn load(path: &Path) -> Result<Spec> {
    let read = |name: &str| fs::read(name).with_context(|| format!("cannot read {name}"));
    let name = path.to_string_lossy();
    let mut sources = Sources::new(&name, &read(&name)?)?;
    loop {
        match sources.read()? {
            Progress::Done(spec) => return Ok(spec),
            Progress::Needs(files) => {
                for file in files {
                    sources.add(&file.name, &read(&file.name)?)?;
                }
            }
        }
    }
}
