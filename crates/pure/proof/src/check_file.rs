//! An HTTP check as a file of the repository, for people to read and edit.

use std::collections::BTreeMap;

use qarail_checks::{
    Check, Content, Expected, Header, InvalidRequest, Method, Request, Statuses, Step, TokenPlace,
    Version,
};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Conditions;

const HEADING: &str = "# An HTTP check. `qarail replay` runs it, and so does `qarail prove`.\n";
const MAX_NAME_BYTES: usize = 80;

/// A check, with the state that the application has to be in for it.
#[derive(Debug, Clone, PartialEq)]
pub struct CheckFile {
    /// The requests, and what is expected of their responses.
    pub check: Check,
    /// Only its fixtures, flags and clock are set.
    pub conditions: Conditions,
}

/// A file that is not a check.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say what each variant is")]
pub enum CheckFileError {
    #[error("it is larger than {} MiB", CheckFile::MAX_BYTES >> 20)]
    TooLarge,
    #[error(transparent)]
    Yaml(#[from] serde_yaml::Error),
    #[error("it has no step")]
    NoStep,
    #[error("step {0} expects nothing")]
    NothingExpected(usize),
    #[error("`{}` is neither a status, such as 200, nor a range, such as 200-299", .0.escape_debug())]
    Status(String),
    #[error(transparent)]
    Request(#[from] InvalidRequest),
}

impl CheckFile {
    /// The folder of the repository that holds the checks.
    pub const FOLDER: &str = "qa/checks";
    /// A larger file is refused.
    pub const MAX_BYTES: usize = 8 << 20;

    /// `check`, to be run in the state that `conditions` describe.
    pub fn new(check: Check, conditions: &Conditions) -> Self {
        Self { check, conditions: conditions.state() }
    }

    /// Whether the file at `path`, from the top of the repository, is taken for a check.
    pub fn is_at(path: &str) -> bool {
        let is_in_folder =
            path.strip_prefix(Self::FOLDER).is_some_and(|rest| rest.starts_with('/'));
        is_in_folder && Self::is_named_as_check(path)
    }

    /// Whether `path` ends as the name of a check does.
    pub fn is_named_as_check(path: &str) -> bool {
        let path = path.to_ascii_lowercase();
        path.ends_with(".yaml") || path.ends_with(".yml")
    }

    /// Where the check that comes at `index` among those of `ticket` is committed.
    pub fn path_for(&self, ticket: &str, index: usize) -> String {
        let title = format!("{ticket} {}", self.check.title);
        let words =
            title.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let mut name = words.collect::<Vec<_>>().join("-").to_lowercase();
        name.truncate(MAX_NAME_BYTES);
        if index > 0 {
            name += &format!("-{}", index + 1);
        }
        format!("{}/{name}.yaml", Self::FOLDER)
    }

    /// Reads a file. An unknown key is refused, since a misspelt one would weaken the check.
    pub fn parse(bytes: &[u8]) -> Result<Self, CheckFileError> {
        if bytes.len() > Self::MAX_BYTES {
            return Err(CheckFileError::TooLarge);
        }
        let (text, ..) = encoding_rs::UTF_8.decode(bytes);
        let WrittenCheck { title, mut fixtures, flags, clock, steps: written_steps, .. } =
            qarail_yaml::from_str(&text)?;
        if written_steps.is_empty() {
            return Err(CheckFileError::NoStep);
        }
        let mut steps = Vec::new();
        for (index, step) in written_steps.into_iter().enumerate() {
            if step.expect.is_empty() {
                return Err(CheckFileError::NothingExpected(index + 1));
            }
            steps.push(step.into_step()?);
        }
        let fixture = fixtures.pop();
        let conditions = Conditions {
            fixture,
            earlier_fixtures: fixtures,
            flags,
            clock,
            ..Conditions::default()
        };
        Ok(Self { check: Check::new(title, steps), conditions })
    }

    /// The text of its file.
    pub fn to_yaml(&self) -> Result<String, serde_yaml::Error> {
        let written = WrittenCheck {
            version: Version,
            title: self.check.title.clone(),
            fixtures: self.conditions.fixtures().map(str::to_owned).collect(),
            flags: self.conditions.flags.clone(),
            clock: self.conditions.clock.clone(),
            steps: self.check.steps.iter().map(WrittenStep::of).collect(),
        };
        Ok(format!("{HEADING}{}", serde_yaml::to_string(&written)?))
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenCheck {
    version: Version,
    title: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    fixtures: Vec<String>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    flags: BTreeMap<String, Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    clock: Option<String>,
    steps: Vec<WrittenStep>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenStep {
    method: String,
    path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    role: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    token_place: Option<TokenPlace>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    headers: BTreeMap<String, Value>,
    /// A string is sent as it is, and anything else as JSON.
    #[serde(skip_serializing_if = "Option::is_none")]
    body: Option<Value>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    sets_up: bool,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    save: BTreeMap<String, String>,
    expect: Vec<WrittenExpected>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    inconclusive: BTreeMap<u16, String>,
}

impl WrittenStep {
    fn of(step: &Step) -> Self {
        let request = &step.request;
        let mut headers = BTreeMap::new();
        for (name, value) in request.headers() {
            headers.insert(name.clone(), value.as_str().into());
        }
        let is_usual_place = step.token_place == TokenPlace::default();
        Self {
            method: request.method().to_string(),
            path: request.path_and_query(),
            role: step.role.clone(),
            token_place: if is_usual_place { None } else { Some(step.token_place.clone()) },
            headers,
            body: request.body().map(Value::from),
            sets_up: step.sets_up,
            save: step.save.clone(),
            expect: step.expect.iter().map(WrittenExpected::of).collect(),
            inconclusive: step.inconclusive.clone(),
        }
    }

    fn into_step(self) -> Result<Step, CheckFileError> {
        let mut request = Request::new(self.method.parse::<Method>()?, &self.path)?;
        for (name, value) in &self.headers {
            request.set_header(name, value)?;
        }
        if let Some(body) = &self.body {
            request.set_body(body, "application/json")?;
        }
        let mut expect = Vec::new();
        for expected in self.expect {
            expect.push(expected.into_expected()?);
        }
        let mut step = Step::new(request, expect);
        step.role = self.role;
        step.token_place = self.token_place.unwrap_or_default();
        step.sets_up = self.sets_up;
        step.save = self.save;
        step.inconclusive = self.inconclusive;
        Ok(step)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenExpected {
    status: WrittenStatus,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    values: BTreeMap<String, Value>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    lacks: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    headers: Vec<Header>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    content: Vec<Content>,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a status, such as 200, or a range, such as 200-299")]
enum WrittenStatus {
    One(u16),
    Range(String),
}

impl WrittenExpected {
    fn of(expected: &Expected) -> Self {
        let Statuses { min, max } = expected.status;
        let status = if min == max {
            WrittenStatus::One(min)
        } else {
            WrittenStatus::Range(format!("{min}-{max}"))
        };
        Self {
            status,
            values: expected.values.clone(),
            lacks: expected.lacks.clone(),
            headers: expected.headers.clone(),
            content: expected.content.clone(),
        }
    }

    fn into_expected(self) -> Result<Expected, CheckFileError> {
        let status = match self.status {
            WrittenStatus::One(status) => Statuses::only(status),
            WrittenStatus::Range(text) => parse_range(&text).ok_or(CheckFileError::Status(text))?,
        };
        let mut expected = Expected::new(status);
        expected.values = self.values;
        expected.lacks = self.lacks;
        expected.headers = self.headers;
        expected.content = self.content;
        Ok(expected)
    }
}

fn parse_range(text: &str) -> Option<Statuses> {
    let (min, max) = text.split_once('-').unwrap_or((text, text));
    Some(Statuses { min: min.trim().parse().ok()?, max: max.trim().parse().ok()? })
}
