//! New issues. Jira refuses a field that is not on the project's screen, so the screen is read first.

use qarail_tracker::{Filing, ProjectKey, tags};
use serde_json::{Map, Value, json};

use super::{Jira, adf, is_same_name, offered_names};
use crate::error::Result;
use crate::tracker::footer;
use crate::wire::{Paging, items, text};
use crate::{Creation, HostError, Tracker};

/// The most that Jira lists on one page of a screen.
const SCREEN_PAGE_SIZE: &str = "200";

impl Jira {
    /// What would be sent for `filing`, or with none, for any ticket in `project`.
    pub(super) async fn creation(
        &self,
        project: &ProjectKey,
        filing: Option<&Filing>,
    ) -> Result<Creation> {
        let project = project.clone();
        let screen = self.screen(&project).await?;

        let mut fields = Map::new();
        let mut warnings = Vec::new();
        for (name, value) in self.wanted_fields(filing, &screen) {
            let Some(field) = screen.field(name) else {
                warnings.push(format!("`{name}` was left out: `{project}` has no such field"));
                continue;
            };
            if is_team_by_name(field, &value) {
                let problem =
                    format!("takes a team's id for `{name}`, which ends its page's address");
                return Err(HostError::NotReady { project, problem });
            }
            fields.insert(text(&field["fieldId"]).to_owned(), convert_for(field, value));
        }
        fields.insert("project".to_owned(), json!({"key": project}));
        fields.insert("issuetype".to_owned(), json!({"id": screen.issue_type_id}));
        fields.insert("summary".to_owned(), json!(filing.map(|filing| &filing.draft.title)));

        let missing = screen.missing_from(&fields);
        if !missing.is_empty() {
            return Err(HostError::RequiredFields { project, fields: missing });
        }
        Ok(Creation { project, body: json!({"fields": fields}), new_labels: Vec::new(), warnings })
    }

    async fn screen(&self, project: &ProjectKey) -> Result<Screen> {
        let mut path = vec!["issue", "createmeta", project.as_str(), "issuetypes"];
        let types = self.screen_list(&path, "/issueTypes").await?;
        let Some(issue_type) = find_by_name(&types, &self.issue_type) else {
            return Err(HostError::NoIssueType {
                project: project.clone(),
                name: self.issue_type.clone(),
                offered: offered_names(types.iter().map(|issue_type| &issue_type["name"])),
            });
        };
        let id = text(&issue_type["id"]);
        path.push(id);
        let fields = self.screen_list(&path, "/fields").await?;
        Ok(Screen { issue_type_id: id.to_owned(), fields })
    }

    async fn screen_list(&self, path: &[&str], list: &'static str) -> Result<Vec<Value>> {
        let request = self.get(path).with_query("maxResults", SCREEN_PAGE_SIZE);
        self.api.pages(request, Some).at(list).paged_by(Paging::Offset).all().await
    }

    /// The name and value of each field to set if the screen has it. The configured ones come
    /// first, so that qarail's own replace them.
    fn wanted_fields(&self, filing: Option<&Filing>, screen: &Screen) -> Vec<(&str, Value)> {
        let mut wanted = Vec::new();
        for (name, value) in &self.fields {
            wanted.push((name.as_str(), value.clone()));
        }
        let description = filing.map(|filing| {
            adf::document(&[&filing.draft.body, &footer(filing, |text| self.fits(text))])
        });
        wanted.push(("description", description.into()));
        wanted.push(("labels", filing.map(|filing| self.labels(filing)).into()));
        let suggested = filing.and_then(|filing| filing.draft.component.as_deref());
        let components = self.components(suggested, screen);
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
    fn components(&self, suggested: Option<&str>, screen: &Screen) -> Vec<Value> {
        let allowed = screen.field("components").map(|field| items(&field["allowedValues"]));
        let allowed = allowed.unwrap_or_default();
        if let Some(suggested) = suggested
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

/// Whether `field` is Jira's own for a team, and `value` is not a team's id, which is a number or a UUID.
fn is_team_by_name(field: &Value, value: &Value) -> bool {
    let is_id = |text: &str| text.chars().all(|c| c.is_ascii_hexdigit() || c == '-');
    field["schema"]["type"] == "team" && value.as_str().is_some_and(|text| !is_id(text))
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
