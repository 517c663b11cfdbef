//! Paths, webhooks and callbacks, and the operations in them.

use indexmap::IndexSet;
use jiff::civil::Date;

use super::extras::{Object, unread};
use super::{Reader, Version};
use crate::document::Node;
use crate::error::{Problem, SpecError};
use crate::limits::MAX_OPERATIONS;
use crate::model::digest::hash;
use crate::model::extras::{Bearing, Unread};
use crate::model::{Operation, Origin, Server};

const METHODS: [&str; 9] =
    ["get", "put", "post", "delete", "options", "head", "patch", "trace", "query"];

/// How Amazon's API Gateway writes an operation that takes every method.
pub(super) const ANY_METHOD: &str = "x-amazon-apigateway-any-method";

/// Who answers an operation.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Host {
    Api,
    /// A webhook or callback. The document's servers and security are not about these.
    Client,
}

impl<'a> Reader<'a> {
    /// The operations under `paths`, and those under `webhooks`.
    pub(super) fn operations(&mut self) -> Result<(Vec<Operation>, Vec<Operation>), SpecError> {
        let root = self.root;
        let hooks = root.get("webhooks").or_else(|| root.get("x-webhooks"));
        let may_lack_paths = hooks.or(root.get("components")).or(root.get("x-ms-paths")).is_some();
        match root.get("paths") {
            Some(paths) if !paths.is_map() => {
                return Err(paths.error(Problem::NotAMap("`paths`".into())));
            }
            None if !may_lack_paths => {
                return Err(root.error(Problem::NotOpenApi("it has no `paths`; is it cut off?")));
            }
            None if self.version < Version::OpenApi31 => self.warn(root, "there are no `paths`"),
            _ => {}
        }
        let mut operations = Vec::new();
        let mut webhooks = Vec::new();
        // Azure's documents keep the operations that share a path and a method under a key of their own.
        for paths in [root.get("paths"), root.get("x-ms-paths")].into_iter().flatten() {
            let Some(paths) = self.follow(paths)? else { continue };
            for (path, item) in paths.entries() {
                if !path.starts_with("x-") {
                    operations.extend(self.path_item(path, item, Host::Api)?);
                }
            }
        }
        for (name, item) in hooks.into_iter().flat_map(Node::entries) {
            webhooks.extend(self.path_item(name, item, Host::Client)?);
        }
        Ok((operations, webhooks))
    }

    fn path_item(
        &mut self,
        path: &str,
        node: Node<'a>,
        host: Host,
    ) -> Result<Vec<Operation>, SpecError> {
        let Some(target) = self.follow(node)? else { return Ok(Vec::new()) };
        if !target.is_map() {
            return Err(target.error(Problem::NotAMap(format!("the path `{path}`"))));
        }
        // What stands beside a path's `$ref` adds to its target.
        let items = if node.get("$ref").is_some() { vec![node, target] } else { vec![node] };
        let mut operations: Vec<Operation> = Vec::new();
        for item in &items {
            let fixed = item.entries().filter(|(key, _)| is_method(key));
            let any = item.get(ANY_METHOD).map(|node| ("ANY", node));
            for (method, node) in fixed.chain(item.map("additionalOperations")).chain(any) {
                let method = method.to_ascii_uppercase();
                if let Some(node) = self.follow(node)?
                    && operations.iter().all(|known| known.method != method)
                {
                    operations.push(self.operation(method, path, node, &items, host)?);
                }
            }
        }
        Ok(operations)
    }

    fn operation(
        &mut self,
        method: String,
        path: &str,
        node: Node<'a>,
        items: &[Node<'a>],
        host: Host,
    ) -> Result<Operation, SpecError> {
        if !node.is_map() {
            return Err(node.error(Problem::NotAMap(format!("the operation `{method} {path}`"))));
        }
        self.go_on(node)?;
        self.operation_count += 1;
        if self.operation_count > MAX_OPERATIONS {
            return Err(node.error(Problem::Limit { limit: MAX_OPERATIONS, what: "operations" }));
        }
        let mut passed_over = unread(node, Object::Operation);
        passed_over.extend(items.iter().flat_map(|item| unread(*item, Object::PathItem)));
        passed_over
            .extend(node.get("responses").into_iter().flat_map(|all| unread(all, Object::Listing)));
        let declared = self.parameter_nodes(node, items, &mut passed_over)?;
        let (servers, servers_origin) = match host {
            Host::Api => self.servers(node, items),
            Host::Client => (vec![Server::default()], node.origin()),
        };
        let prefixes: IndexSet<_> = servers.iter().map(|server| server.prefix.clone()).collect();
        let mut unread_security = Vec::new();
        let (security, security_origin) = self.security(node, host, &mut unread_security)?;
        let mut operation = Operation {
            method,
            path: path.into(),
            template_length: path.len(),
            prefixes: prefixes.into_iter().collect(),
            servers,
            id: node.str("operationId").map(String::from),
            parameters: Vec::new(),
            strays: Vec::new(),
            body: self.body(node, &declared)?,
            responses: self.responses(node)?,
            security,
            deprecated: node.flag("deprecated"),
            sunset: self.sunset(node),
            unread: passed_over,
            unread_security,
            callbacks: if host == Host::Api { self.callbacks(node)? } else { Vec::new() },
            origin: node.origin(),
            servers_origin,
            security_origin,
        };
        operation.parameters = self.parameters(&declared)?;
        if host == Host::Api {
            self.split_off_query(&mut operation, node);
            self.match_placeholders(&mut operation, node);
            operation.unread.extend(placeholder_forms(&operation));
        }
        Ok(operation)
    }

    fn callbacks(&mut self, operation: Node<'a>) -> Result<Vec<(String, Operation)>, SpecError> {
        let mut callbacks = Vec::new();
        for (name, callback) in operation.map("callbacks") {
            for (address, item) in self.follow(callback)?.into_iter().flat_map(Node::entries) {
                if !address.starts_with("x-") {
                    for callback in self.path_item(address, item, Host::Client)? {
                        callbacks.push((name.to_owned(), callback));
                    }
                }
            }
        }
        Ok(callbacks)
    }

    fn sunset(&mut self, operation: Node<'a>) -> Option<Date> {
        let node = operation.get("x-sunset")?;
        let date = node.as_str().and_then(|text| text.get(..10)?.parse().ok());
        if date.is_none() {
            self.warn(node, "`x-sunset` is not a date such as 2030-01-31, so it is ignored");
        }
        date
    }

    /// The addresses in the nearest list of servers.
    fn servers(&self, operation: Node<'a>, items: &[Node<'a>]) -> (Vec<Server>, Origin) {
        let base = self.root.get("basePath");
        if base.is_some() {
            return self.swagger_servers(operation, base);
        }
        let scopes = [operation].into_iter().chain(items.iter().copied()).chain([self.root]);
        let mut lists = scopes.filter_map(|scope| scope.get("servers"));
        match lists.find(|list| list.items().len() > 0) {
            Some(list) => {
                (list.items().flat_map(urls_of).map(|url| server_at(&url)).collect(), list.origin())
            }
            None => self.swagger_servers(operation, None),
        }
    }

    /// Swagger gives the schemes, the host and the path apart. With none, there is one empty address.
    fn swagger_servers(
        &self,
        operation: Node<'a>,
        base: Option<Node<'a>>,
    ) -> (Vec<Server>, Origin) {
        let host = self.root.get("host");
        let [path, name] = [base, host].map(|node| node.and_then(Node::as_str).unwrap_or_default());
        let server = Server {
            host: server_at(&format!("//{name}")).host,
            ..server_at(&format!("/{}", path.trim_matches('/')))
        };
        let schemes = operation.get("schemes").or(self.root.get("schemes"));
        let mut servers = Vec::new();
        for scheme in schemes.into_iter().flat_map(Node::items).filter_map(Node::as_str) {
            servers.push(Server { scheme: scheme.to_ascii_lowercase(), ..server.clone() });
        }
        if servers.is_empty() {
            servers.push(server);
        }
        (servers, base.or(host).or(schemes).unwrap_or(self.root).origin())
    }
}

pub(super) fn is_method(key: &str) -> bool {
    METHODS.iter().any(|name| name.eq_ignore_ascii_case(key))
}

/// What a path's placeholders say beside their names, as in `{+rest}` or `{id:[0-9]+}`.
fn placeholder_forms(operation: &Operation) -> Option<Unread> {
    let mut forms = Vec::new();
    for (position, placeholder) in operation.placeholders().enumerate() {
        let name = placeholder.trim_start_matches(['+', '#', '.', '/', ';', '*']);
        let operator = &placeholder[..placeholder.len() - name.len()];
        let pattern = &name[name.find([':', '=', '*', '+']).unwrap_or(name.len())..];
        if !operator.is_empty() || !pattern.is_empty() {
            forms.push((position, operator, pattern));
        }
    }
    if forms.is_empty() {
        return None;
    }
    Some(Unread {
        key: "{…}".into(),
        digest: hash(forms),
        target: None,
        bearing: Bearing::Malformed,
        origin: operation.origin,
    })
}

/// A server's URL with its defaults, and then with each listed value of one variable at a time.
fn urls_of(server: Node<'_>) -> Vec<String> {
    let mut urls = vec![expand_url(server, None)];
    for (name, variable) in server.map("variables") {
        for value in variable.list("enum") {
            urls.push(expand_url(server, Some((name, value))));
        }
    }
    urls
}

/// Fills in the variables of a server's URL: the `chosen` one with its value, the rest with their
/// defaults.
fn expand_url(server: Node<'_>, chosen: Option<(&str, Node<'_>)>) -> String {
    let mut url = server.str("url").unwrap_or_default().to_owned();
    for (name, variable) in server.map("variables") {
        let value = match chosen {
            Some((chosen, value)) if chosen == name => value.to_text(),
            _ => variable.get("default").and_then(Node::to_text),
        };
        url = url.replacen(&format!("{{{name}}}"), &value.unwrap_or_default(), 1);
    }
    url
}

/// The host and path in a server's URL, which is often written without its scheme.
fn server_at(url: &str) -> Server {
    let after_scheme = url.split_once("://").map(|(_, rest)| rest).or(url.strip_prefix("//"));
    let rest = after_scheme.unwrap_or(url);
    let (first, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    let is_host = after_scheme.is_some() || first.contains(['.', ':', '{']) || first == "localhost";
    let (host, path) = if is_host { (first, path) } else { ("", rest) };
    let path = path.trim_matches('/');
    Server {
        scheme: url.split_once("://").map_or("", |(scheme, _)| scheme).to_ascii_lowercase(),
        host: host.trim_matches('.').to_ascii_lowercase(),
        prefix: if path.is_empty() { String::new() } else { format!("/{path}") },
    }
}

#[cfg(test)]
mod tests {
    use super::server_at;

    #[test]
    fn finds_the_path_of_a_server() {
        for url in ["https://h.test/v1/", "//h.test/v1", "h.test/v1", "/v1", "v1", "./v1"] {
            assert_eq!(server_at(url).prefix, "/v1", "{url}");
        }
        for url in ["", "/", "http://localhost:8000", "h.test"] {
            assert_eq!(server_at(url).prefix, "", "{url}");
        }
    }
}
