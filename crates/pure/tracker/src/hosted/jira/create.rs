//! New issues. Jira refuses a field that is not on the project's screen, so the screen is read first.

use serde_json::{Map, Value, json};

use super::{Jira, adf, is_same, listed};
use crate::hosted::error::Result;
use crate::hosted::pages::{Pages, Paging};
use crate::hosted::reply::{items, text};
use crate::hosted::{Created, Creation, HostedError, Runner, footer};
use crate::{Draft, Filing, ProjectKey, tags};

impl Jira {
    pub(in crate::hosted) async fn prepare(
        &self,
        runner: &impl Runner,
        filing: &Filing,
    ) -> Result<Creation> {
        let (draft, project) = (&filing.draft, filing.draft.project.clone());
        let (issue_type, screen) = self.screen(runner, &project).await?;
        let field = |name: &str| {
            screen.iter().find(|it| it["fieldId"] == name || is_same(text(&it["name"]), name))
        };

        let footer = footer(filing, &draft.body, |text| self.fits(text));
        let mut labels =
            [draft.labels.clone(), tags::of(filing), vec![tags::marker(filing)]].concat();
        for (_, more) in self.fields.iter().filter(|(name, _)| is_same(name, "labels")) {
            let more = [more].into_iter().chain(items(more));
            labels.extend(more.filter_map(Value::as_str).map(str::to_owned));
        }
        let own = [
            ("description", Some(adf::document(&[&draft.body, &footer]))),
            ("labels", Some(json!(labels))),
            ("components", self.components(draft, field("components"))),
        ];
        let own = own.into_iter().filter_map(|(name, value)| Some((name, value?)));
        let configured = self.fields.iter().map(|(name, value)| (name.as_str(), value.clone()));

        let (mut fields, mut warnings) = (Map::new(), Vec::new());
        for (name, value) in configured.chain(own) {
            match field(name) {
                Some(field) => {
                    fields.insert(text(&field["fieldId"]).to_owned(), typed(field, value));
                }
                None => {
                    warnings.push(format!("`{name}` was left out: `{project}` has no such field"))
                }
            }
        }
        fields.insert("project".to_owned(), json!({"key": project}));
        fields.insert("issuetype".to_owned(), json!({"id": issue_type}));
        fields.insert("summary".to_owned(), json!(draft.title));

        let is_missing = |field: &&Value| {
            let id = text(&field["fieldId"]);
            // Jira lists the reporter as required, and fills it in.
            let is_filled = field["hasDefaultValue"] == true || id == "reporter";
            field["required"] == true && !is_filled && !fields.contains_key(id)
        };
        let named =
            |field: &Value| format!("{} ({})", text(&field["fieldId"]), text(&field["name"]));
        let missing: Vec<_> = screen.iter().filter(is_missing).map(named).collect();
        if !missing.is_empty() {
            return Err(HostedError::RequiredFields { project, fields: missing });
        }
        Ok(Creation {
            request: self.api(&["issue"]).post(json!({"fields": fields})),
            project,
            warnings,
        })
    }

    pub(in crate::hosted) fn created(&self, _: &ProjectKey, reply: &Value) -> Option<Created> {
        let key = text(&reply["key"]).parse().ok()?;
        Some(Created { url: self.browse(&key), key, warnings: Vec::new() })
    }

    /// The id of the configured issue type, and the fields that `project` takes for it.
    async fn screen(
        &self,
        runner: &impl Runner,
        project: &ProjectKey,
    ) -> Result<(String, Vec<Value>)> {
        let path = ["issue", "createmeta", project.as_str(), "issuetypes"];
        let types = Pages::new(self.api(&path), Paging::Offset, "/issueTypes").all(runner).await?;
        let Some(found) = types.iter().find(|it| is_same(text(&it["name"]), &self.issue_type))
        else {
            let (project, name) = (project.clone(), self.issue_type.clone());
            let offered = listed(types.iter().map(|it| &it["name"]));
            return Err(HostedError::NoIssueType { project, name, offered });
        };
        let id = text(&found["id"]);
        let request = self.api(&[&path[..], &[id]].concat());
        Ok((id.to_owned(), Pages::new(request, Paging::Offset, "/fields").all(runner).await?))
    }

    /// The suggested component if the project has it, else the configured ones.
    fn components(&self, draft: &Draft, field: Option<&Value>) -> Option<Value> {
        let allowed = field.map_or(&[][..], |field| items(&field["allowedValues"]));
        let known = |name: &String| {
            let found = allowed.iter().find(|it| is_same(text(&it["name"]), name))?;
            Some(json!({"id": found["id"]}))
        };
        let chosen: Vec<_> = match draft.component.as_ref().and_then(known) {
            Some(suggested) => vec![suggested],
            None => {
                self.components.iter().map(|it| known(it).unwrap_or(json!({"name": it}))).collect()
            }
        };
        (!chosen.is_empty()).then(|| chosen.into())
    }
}

/// `value` in the form that `field` takes, where it was configured as plain text.
fn typed(field: &Value, value: Value) -> Value {
    let Some(plain) = value.as_str() else { return value };
    let schema = &field["schema"];
    if schema["system"] == "environment" || text(&schema["custom"]).ends_with(":textarea") {
        return adf::document(&[plain]);
    }
    let is_named = |it: &&Value| [&it["name"], &it["value"]].iter().any(|name| *name == plain);
    match items(&field["allowedValues"]).iter().find(is_named) {
        Some(option) if schema["type"] == "array" => json!([{"id": option["id"]}]),
        Some(option) => json!({"id": option["id"]}),
        None => value,
    }
}
