//! Security requirements, with their schemes looked up.

use super::Reader;
use super::extras::{Object, unread};
use super::operation::Host;
use super::parameter::place_named;
use crate::document::Node;
use crate::error::SpecError;
use crate::model::extras::Unread;
use crate::model::{Credential, Origin, Place, Scheme};

impl<'a> Reader<'a> {
    /// The sets of credentials that let a caller in, and where that is said. What is not read of
    /// their schemes is added to `passed_over`.
    pub(super) fn security(
        &mut self,
        operation: Node<'a>,
        host: Host,
        passed_over: &mut Vec<Unread>,
    ) -> Result<(Vec<Vec<Credential>>, Origin), SpecError> {
        let inherited = match host {
            Host::Api => self.root.get("security"),
            Host::Client => None,
        };
        let list = operation.get("security").or(inherited);
        let mut alternatives = Vec::new();
        for requirement in list.into_iter().flat_map(Node::items) {
            let mut credentials = Vec::new();
            for (name, scopes) in requirement.entries() {
                let scheme = self.scheme(name, scopes, passed_over)?;
                let scopes = scopes.items().filter_map(Node::to_text).collect();
                credentials.push(Credential { scheme, scopes });
            }
            alternatives.push(credentials);
        }
        if alternatives.is_empty() {
            alternatives.push(Vec::new());
        }
        Ok((alternatives, list.unwrap_or(self.root).origin()))
    }

    fn scheme(
        &mut self,
        name: &str,
        used_at: Node<'a>,
        passed_over: &mut Vec<Unread>,
    ) -> Result<Scheme, SpecError> {
        let all = (self.root.get("securityDefinitions"))
            .or_else(|| self.root.get("components")?.get("securitySchemes"));
        let node = match all.and_then(|all| all.get(name)) {
            Some(node) => self.follow(node)?,
            None => None,
        };
        let Some(node) = node else {
            self.warn(used_at, format!("the security scheme `{name}` is not defined"));
            return Ok(Scheme::Other(name.into()));
        };
        passed_over.extend(unread(node, Object::Scheme));
        for (_, flow) in node.map("flows") {
            passed_over.extend(unread(flow, Object::Scheme));
        }
        let text = |key| node.str(key).unwrap_or_default();
        Ok(match text("type").to_ascii_lowercase().as_str() {
            "basic" => Scheme::Http("basic".into()),
            "http" => Scheme::Http(text("scheme").to_ascii_lowercase()),
            "apikey" => match place_named(text("in")).unwrap_or(Place::Header) {
                Place::Header => Scheme::ApiKey(Place::Header, text("name").to_ascii_lowercase()),
                place => Scheme::ApiKey(place, text("name").into()),
            },
            "oauth2" => {
                let swagger = node.str("flow").map(|flow| match flow {
                    "application" => "clientCredentials",
                    "accessCode" => "authorizationCode",
                    flow => flow,
                });
                let flows = node.map("flows").map(|(flow, _)| flow).chain(swagger);
                let flows = flows.filter(|flow| !flow.starts_with("x-"));
                Scheme::OAuth2(flows.map(String::from).collect())
            }
            _ => Scheme::Other(text("type").into()),
        })
    }
}
