//! A judgement as text. Names and messages come from the code under test, so each format escapes them.

mod escape;
mod github;
mod junit;
mod markdown;
mod text;

use std::fmt;

pub use escape::{code_span, printable, quoted, xml};

use crate::{Hosting, Judgement, ListedTest, Reason, ReasonKind, Verdict};

/// Lists that people read are cut after this many entries.
const MAX_LISTED: usize = 10;

/// The ways to write a judgement, beside JSON.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    /// For a terminal, with colours.
    Text,
    /// For a pull request or a job's summary.
    Markdown,
    /// Workflow commands of GitHub Actions.
    Github,
    /// JUnit XML.
    Junit,
}

/// `value` as JSON, with an escape for each character that a terminal or a log would act on.
pub fn json(value: &impl serde::Serialize) -> Result<String, serde_json::Error> {
    let mut json = String::new();
    for c in serde_json::to_string_pretty(value)?.chars() {
        if c != '\n' && qarail_fault::is_unprintable(c) {
            json += &format!("\\u{:04x}", u32::from(c));
        } else {
            json.push(c);
        }
    }
    Ok(json.replace("##[", "##\\u005b").replace("##vso[", "##vso\\u005b"))
}

impl Judgement {
    /// The judgement in `format`.
    pub fn display(&self, format: Format) -> impl fmt::Display {
        fmt::from_fn(move |f| match format {
            Format::Text => text::write(f, self),
            Format::Markdown => markdown::write(f, self),
            Format::Github => github::write(f, self),
            Format::Junit => junit::write(f, self),
        })
    }

    /// The verdict as a person says it.
    fn title(&self) -> &'static str {
        match self.verdict {
            Verdict::Proven => "Proven",
            Verdict::Review if self.review_accepted => "Review, accepted",
            Verdict::Review => "Review",
            Verdict::NotProven => "Not proven",
        }
    }

    /// One sentence on the verdict, in which there is nothing but qarail's own words.
    pub fn headline(&self) -> String {
        match self.verdict {
            Verdict::Proven if self.needs_red => {
                let tests_go = match self.fixed.len() {
                    1 => "1 test goes".to_owned(),
                    count => format!("{count} tests go"),
                };
                format!("{tests_go} from red to green, and nothing broke.")
            }
            Verdict::Proven => {
                "nothing broke. With `--no-regression`, no fix was looked for.".to_owned()
            }
            Verdict::Review if self.review_accepted => {
                "a person has to look, and `--accept-review` says that one has.".to_owned()
            }
            Verdict::Review => "a person has to look.".to_owned(),
            Verdict::NotProven => {
                let mut kinds = Vec::new();
                for reason in &self.reasons {
                    if reason.kind.verdict() == Verdict::NotProven {
                        kinds.push(in_brief(reason.kind));
                    }
                }
                kinds.dedup();
                format!("{}.", kinds.join(", and "))
            }
        }
    }

    /// The reasons, in groups that share their wording.
    fn grouped_reasons(&self) -> impl Iterator<Item = &[Reason]> {
        self.reasons.chunk_by(|one, other| one.kind == other.kind && one.detail == other.detail)
    }

    fn fixed_heading(&self) -> String {
        if self.reasons.iter().any(|reason| reason.kind == ReasonKind::RedDidNotLoad) {
            return "Cannot run on the old code, and passes on the new".to_owned();
        }
        if self.provenance.application == Some(Hosting::External) {
            return format!(
                "Failed before and passes now, at least {} times in a row each",
                self.runs
            );
        }
        format!("Fails on the old code and passes on the new, {0} of {0} times each", self.runs)
    }

    /// The lists that decide nothing, each under its heading.
    fn other_lists(&self) -> impl Iterator<Item = (&'static str, &[ListedTest])> {
        let lists = [
            ("Failed before the change too", &self.failed_before[..]),
            ("Flaky, and left out of the verdict", &self.flaky[..]),
            ("Removed, but would still pass", &self.removed[..]),
        ];
        lists.into_iter().filter(|(_, listed)| !listed.is_empty())
    }

    fn counts(&self) -> String {
        let names_tests =
            !self.fixed.is_empty() || self.reasons.iter().any(|reason| reason.test.is_some());
        let noun = if names_tests { "other test" } else { "test" };
        let compared = match self.compared {
            1 => format!("1 {noun} passes"),
            count => format!("{count} {noun}s pass"),
        };
        match self.skipped {
            0 => format!("{compared} before and after."),
            skipped => format!("{compared} before and after; {skipped} skipped."),
        }
    }

    /// What was compared with what, and how.
    fn provenance_line(&self) -> String {
        let provenance = &self.provenance;
        let short = |commit: &str| commit.chars().take(10).collect::<String>();
        let head = if provenance.uncommitted {
            "the working tree".to_owned()
        } else {
            short(&provenance.head)
        };
        let confinement = match (&provenance.confinement, provenance.application) {
            (Some(name), _) => format!("confined by {name}"),
            (None, Some(Hosting::Compose)) => "in containers".to_owned(),
            (None, Some(Hosting::External)) => {
                return format!("Judged on an external target, with the code at {head}.");
            }
            (None, _) => "unconfined".to_owned(),
        };
        let base = short(&provenance.base);
        let suites = provenance.suites.join(" and ");
        format!("Judged {head} against {base} with {suites}, {confinement}.")
    }
}

fn in_brief(kind: ReasonKind) -> &'static str {
    match kind {
        ReasonKind::Regression => "the change breaks something",
        ReasonKind::StillFails => "a test still fails",
        ReasonKind::Flaky => "a test is flaky",
        ReasonKind::NoRed => "no test goes from failing to passing",
        ReasonKind::OldTestFails
        | ReasonKind::RedDidNotLoad
        | ReasonKind::SettingsChanged
        | ReasonKind::CheckReplaced
        | ReasonKind::ContractBroken
        | ReasonKind::DeploymentNotVerified => "a person has to look",
    }
}
