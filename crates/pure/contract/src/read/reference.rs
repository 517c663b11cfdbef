//! Following `$ref`s, within a file and between files.

use std::rc::Rc;

use percent_encoding::percent_decode_str;
use rustc_hash::{FxHashMap, FxHashSet};
use url::Url;

use super::{Reader, locate};
use crate::document::{Document, Node, NodeId};
use crate::error::{Problem, SpecError};

/// The file that a reference is in, where it starts from if not from that file, and its text.
type Written<'a> = (u32, Option<Rc<str>>, &'a str);

/// What has been looked up before, so that the cost of a reference does not grow with the document.
#[derive(Default)]
pub(super) struct Index<'a> {
    targets: FxHashMap<Written<'a>, Node<'a>>,
    large_maps: FxHashMap<NodeId, FxHashMap<&'a str, Node<'a>>>,
    /// For each file, the schemas that name themselves: by `$id`, or by `#` and their `$anchor`.
    named: FxHashMap<u32, FxHashMap<String, Node<'a>>>,
    /// For each file, the same by their whole addresses.
    pub(super) identified: FxHashMap<u32, super::identifiers::Identified<'a>>,
}

impl<'a> Reader<'a> {
    /// The object that `node` is or refers to, or `None` if that is in a file not yet added.
    pub(super) fn follow(&mut self, mut node: Node<'a>) -> Result<Option<Node<'a>>, SpecError> {
        let mut passed = FxHashSet::default();
        while let Some(reference) = node.get("$ref") {
            if !passed.insert(node.identity()) {
                return self.broken(circular(reference));
            }
            let Some(target) = self.target(reference)? else { return Ok(None) };
            node = target;
        }
        Ok(Some(node))
    }

    /// The list or map under `key`. It may itself be a `$ref`, in a document meant for a bundler.
    pub(super) fn part(
        &mut self,
        node: Node<'a>,
        key: &str,
    ) -> Result<Option<Node<'a>>, SpecError> {
        match node.get(key) {
            Some(part) if part.str("$ref").is_some() => self.follow(part),
            part => Ok(part),
        }
    }

    /// Takes one step along a reference. Returns `None` if it leads to a file not yet added.
    pub(super) fn target(&mut self, reference: Node<'a>) -> Result<Option<Node<'a>>, SpecError> {
        self.look_up(reference).or_else(|error| self.broken(error))
    }

    /// Fails with `error`, unless the reading is lenient.
    pub(super) fn broken<T>(&mut self, error: SpecError) -> Result<Option<T>, SpecError> {
        if !self.sources.is_lenient {
            return Err(error);
        }
        self.warn_at(error.location, format!("{}, so that part is skipped", error.problem));
        Ok(None)
    }

    fn look_up(&mut self, reference: Node<'a>) -> Result<Option<Node<'a>>, SpecError> {
        let dangling = || reference.error(Problem::Dangling(text_of(reference)));
        let text = reference.as_str().ok_or_else(dangling)?;
        if let Some(target) = self.by_id(reference, text) {
            return Ok(Some(target));
        }
        let (address, fragment) = text.split_once('#').unwrap_or((text, ""));
        let key = (reference.origin().file, self.file_base(reference, address), text);
        if let Some(&target) = self.references.targets.get(&key) {
            return Ok(Some(target));
        }
        let Some(base) = self.resource(reference, key.1.as_deref(), address)? else {
            return Ok(None);
        };
        let fragment = percent_decode_str(fragment).decode_utf8_lossy();
        let target = match fragment.strip_prefix('/') {
            Some(pointer) => self.references.descend(base, pointer),
            None if fragment.is_empty() => Some(base),
            None => self.references.named(base.document, &format!("#{fragment}")),
        };
        let Some(target) = target.filter(|target| !target.is_null()) else {
            if address.is_empty()
                && let Some(target) = self.within_own_resource(reference, &fragment)
            {
                return Ok(Some(target));
            }
            return Err(dangling());
        };
        // A file that holds only "Not Found" is valid YAML, and must not pass for a schema.
        if !target.is_map() && !target.is_list() && target.as_bool().is_none() {
            return Err(reference.error(Problem::NotAMap(format!("the target of `{text}`"))));
        }
        self.references.targets.insert(key, target);
        Ok(Some(target))
    }

    /// The root of the file, or the schema with an `$id`, that `address` names.
    fn resource(
        &mut self,
        reference: Node<'a>,
        base: Option<&str>,
        address: &str,
    ) -> Result<Option<Node<'a>>, SpecError> {
        let here = reference.document;
        if address.is_empty() {
            return Ok(Some(here.root()));
        }
        if let Some(schema) = self.references.named(here, address) {
            return Ok(Some(schema));
        }
        let base = base.unwrap_or(&here.name);
        let name = if is_url(address) || is_url(base) {
            join(base, address)
        } else {
            join(base, &percent_decode_str(address).decode_utf8_lossy())
        };
        if self.sources.unreadable.contains(&name) {
            return Err(reference.error(Problem::Dangling(text_of(reference))));
        }
        let document = self.sources.documents.get(&name);
        if document.is_none() {
            self.wanted.entry(name).or_insert_with(|| locate(reference));
        }
        Ok(document.map(Document::root))
    }

    /// Inside a schema with an `$id`, pointers start from that schema. So they do in the schemas
    /// with `$defs` that generators paste into a document.
    fn within_own_resource(&mut self, reference: Node<'a>, fragment: &str) -> Option<Node<'a>> {
        let pointer = fragment.strip_prefix('/')?;
        reference
            .ancestors()
            .filter(|ancestor| ancestor.get("$id").is_some() || ancestor.get("$defs").is_some())
            .find_map(|resource| self.references.descend(resource, pointer))
    }
}

impl<'a> Index<'a> {
    /// The key of a file's root with which each reference so far has started.
    pub(super) fn first_keys(&self) -> impl Iterator<Item = &'a str> {
        self.targets.keys().filter_map(|(.., text)| text.split_once("#/")?.1.split('/').next())
    }

    pub(super) fn descend(&mut self, from: Node<'a>, pointer: &str) -> Option<Node<'a>> {
        let mut node = from;
        for token in pointer.split('/') {
            let token = token.replace("~1", "/").replace("~0", "~");
            node = if node.is_list() {
                node.items().nth(token.parse().ok()?)?
            } else if node.entries().len() > 16 {
                let map = self.large_maps.entry(node.identity());
                *map.or_insert_with(|| node.entries().collect()).get(token.as_str())?
            } else {
                node.get(&token)?
            };
        }
        Some(node)
    }

    fn named(&mut self, document: &'a Document, name: &str) -> Option<Node<'a>> {
        let names = self.named.entry(document.root().origin().file).or_insert_with(|| {
            let mut names = FxHashMap::default();
            for map in document.maps() {
                for (key, prefix) in [("$id", ""), ("$anchor", "#"), ("$dynamicAnchor", "#")] {
                    if let Some(name) = map.str(key) {
                        names.insert(format!("{prefix}{name}"), map);
                    }
                }
            }
            names
        });
        names.get(name).copied()
    }
}

pub(super) fn circular(reference: Node<'_>) -> SpecError {
    reference.error(Problem::Circular(text_of(reference)))
}

fn text_of(reference: Node<'_>) -> String {
    reference.to_text().unwrap_or_else(|| "$ref".into())
}

pub(super) fn is_url(name: &str) -> bool {
    name.contains("://")
}

/// The name of the file that `address` leads to from the file `base`, in one spelling.
pub(super) fn join(base: &str, address: &str) -> String {
    if is_url(address) || is_url(base) {
        let url = Url::parse(address).or_else(|_| Url::parse(base)?.join(address));
        return url.map_or_else(|_| address.into(), String::from);
    }
    let folder = match base.rfind('/') {
        Some(slash) if !address.starts_with('/') => &base[..=slash],
        _ => "",
    };
    let path = format!("{folder}{address}");
    let mut parts = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => {
                parts.pop();
            }
            part => parts.push(part),
        }
    }
    format!("{}{}", if path.starts_with('/') { "/" } else { "" }, parts.join("/"))
}

#[cfg(test)]
mod tests {
    use super::join;

    #[test]
    fn joins_paths_and_urls() {
        assert_eq!(join("api/v1/a.yaml", "../common/./b.yaml"), "api/common/b.yaml");
        assert_eq!(join("a.yaml", "../../b.yaml"), "../../b.yaml");
        assert_eq!(join("/srv/a.yaml", "b.yaml"), "/srv/b.yaml");
        assert_eq!(join("api/a.yaml", "/b.yaml"), "/b.yaml");
        assert_eq!(join("https://h.test/v1/a.json", "/b.json"), "https://h.test/b.json");
        assert_eq!(join("a.yaml", "https://h.test/x/../b.json"), "https://h.test/b.json");
    }
}
