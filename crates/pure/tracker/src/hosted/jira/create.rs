//! New issues. Jira refuses a field that is not on the project's screen, so the screen is read first.

use serde_json::{Map, Value, json};

use super::{Jira, adf, is_same_name, offered_names};
use crate::hosted::error::Result;
use crate::hosted::footer::footer;
use crate::hosted::pages::{Pages, Paging};
use crate::hosted::reply::{items, text};
use crate::hosted::{Created, Creation, HostedError, Runner};
use crate::{Draft, Filing, ProjectKey, tags};

impl Jira {
    pub(in crate::hosted) async fn prepare(
        &self,
        runner: &impl Runner,
        filing: &Filing,
    ) -> Result<Creation> {
        let project = filing.draft.project.clone();
        let screen = self.screen(runner, &project).await?;

        let mut fields = Map::new();
        let mut warnings = Vec::new();
        for (name, value) in self.wanted_fields(filing, &screen) {
            if let Some(field) = screen.field(name) {
                fields.insert(text(&field["fieldId"]).to_owned(), convert_for(field, value));
            } else {
                warnings.push(format!("`{name}` was left out: `{project}` has no such field"));
            }
        }
        fields.insert("project".to_owned(), json!({"key": project}));
        fields.insert("issuetype".to_owned(), json!({"id": screen.issue_type_id}));
        fields.insert("summary".to_owned(), json!(filing.draft.title));

        let missing = screen.missing_from(&fields);
        if !missing.is_empty() {
            return Err(HostedError::RequiredFields { project, fields: missing });
        }
        let request = self.api(&["issue"]).post(json!({"fields": fields}));
        Ok(Creation { request, project, warnings })
    }

    pub(in crate::hosted) fn created(&self, _: &ProjectKey, reply: &Value) -> Option<Created> {
        let key = text(&reply["key"]).parse().ok()?;
        Some(Created { url: self.page_url(&key), key, warnings: Vec::new() })
    }

    async fn screen(&self, runner: &impl Runner, project: &ProjectKey) -> Result<Screen> {
        let mut path = vec!["issue", "createmeta", project.as_str(), "issuetypes"];
        let types = Pages::new(self.api(&path), Paging::Offset, "/issueTypes").all(runner).await?;
        let Some(issue_type) = find_by_name(&types, &self.issue_type) else {
            return Err(HostedError::NoIssueType {
                project: project.clone(),
                name: self.issue_type.clone(),
                offered: offered_names(types.iter().map(|issue_type| &issue_type["name"])),
            });
        };
        let id = text(&issue_type["id"]);
        path.push(id);
        let fields = Pages::new(self.api(&path), Paging::Offset, "/fields").all(runner).await?;
        Ok(Screen { issue_type_id: id.to_owned(), fields })
    }

    /// The name and value of each field to set if the screen has it. The configured ones come
    /// first, so that qarail's own replace them.
    fn wanted_fields(&self, filing: &Filing, screen: &Screen) -> Vec<(&str, Value)> {
        let mut wanted = Vec::new();
        for (name, value) in &self.fields {
            wanted.push((name.as_str(), value.clone()));
        }
        let footer = footer(filing, |text| self.fits(text));
        wanted.push(("description", adf::document(&[&filing.draft.body, &footer])));
        wanted.push(("labels", self.labels(filing).into()));
        let components = self.components(&filing.draft, screen);
        if !components.is_empty() {
            wanted.push(("components", components.into()));
        }
        wanted
    }

    /// The draft's labels, qarail's tags, and the label or labels under `tracker.fields`.
    fn labels(&self, filing: &Filing) -> Vec<String> {
        let mut labels = filing.draft.labels.clone();
        labels.extend(tags::for_filing(filing));
        labels.push(tags::marker(filing));
        for (name, value) in &self.fields {
            if !is_same_name(name, "labels") {
                continue;
            }
            match value {
                Value::String(label) => labels.push(label.clone()),
                list => {
                    labels.extend(items(list).iter().filter_map(Value::as_str).map(str::to_owned))
                }
            }
        }
        labels
    }

    /// The suggested component if the project has it, else the configured ones.
    fn components(&self, draft: &Draft, screen: &Screen) -> Vec<Value> {
        let allowed = screen.field("components").map(|field| items(&field["allowedValues"]));
        let allowed = allowed.unwrap_or_default();
        if let Some(suggested) = &draft.component
            && let Some(component) = find_by_name(allowed, suggested)
        {
            return vec![json!({"id": component["id"]})];
        }
        let mut components = Vec::new();
        for name in &self.components {
            components.push(match find_by_name(allowed, name) {
                Some(component) => json!({"id": component["id"]}),
                None => json!({"name": name}),
            });
        }
        components
    }
}

/// The fields that a project takes for a new issue of the configured type.
struct Screen {
    issue_type_id: String,
    fields: Vec<Value>,
}

impl Screen {
    /// The field with this id or name.
    fn field(&self, name: &str) -> Option<&Value> {
        self.fields
            .iter()
            .find(|field| field["fieldId"] == name || is_same_name(text(&field["name"]), name))
    }

    /// The required fields that are not among those `given`, as `id (name)`.
    fn missing_from(&self, given: &Map<String, Value>) -> Vec<String> {
        let mut missing = Vec::new();
        for field in &self.fields {
            let id = text(&field["fieldId"]);
            // Jira lists the reporter as required, and fills it in.
            let is_filled_by_jira = field["hasDefaultValue"] == true || id == "reporter";
            if field["required"] == true && !is_filled_by_jira && !given.contains_key(id) {
                missing.push(format!("{id} ({})", text(&field["name"])));
            }
        }
        missing
    }
}

fn find_by_name<'a>(candidates: &'a [Value], name: &str) -> Option<&'a Value> {
    candidates.iter().find(|candidate| is_same_name(text(&candidate["name"]), name))
}

/// `value` in the form that `field` takes, where it was configured as plain text.
fn convert_for(field: &Value, value: Value) -> Value {
    let Some(plain) = value.as_str() else { return value };
    let schema = &field["schema"];
    if schema["system"] == "environment" || text(&schema["custom"]).ends_with(":textarea") {
        return adf::document(&[plain]);
    }
    let options = items(&field["allowedValues"]);
    match options.iter().find(|option| option["name"] == plain || option["value"] == plain) {
        Some(option) if schema["type"] == "array" => json!([{"id": option["id"]}]),
        Some(option) => json!({"id": option["id"]}),
        None => value,
    }
}
