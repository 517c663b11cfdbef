//! References in and to schemas that have an `$id`, which is the base of those inside them.

use std::path::Path;
use std::rc::Rc;

use percent_encoding::percent_decode_str;
use rustc_hash::{FxHashMap, FxHashSet};

use super::reference::{is_url, join};
use super::{Reader, Version};
use crate::document::{Document, Node, NodeId};

/// The schemas of one file that name themselves.
#[derive(Default)]
pub(super) struct Identified<'a> {
    /// By their whole address, with `#` and the name of an anchor.
    schemas: FxHashMap<String, Node<'a>>,
    /// The address that each reference starts from.
    bases: FxHashMap<NodeId, Rc<str>>,
    /// The same for finding other files, where a relative `$id` has moved that from the file's own.
    file_bases: FxHashMap<NodeId, Rc<str>>,
    /// How many have each `$dynamicAnchor`.
    dynamic_anchors: FxHashMap<&'a str, usize>,
}

impl<'a> Identified<'a> {
    fn of(document: &'a Document) -> Self {
        let mut identified = Self::default();
        if document.maps().all(|map| map.str("$id").or(map.str("$dynamicAnchor")).is_none()) {
            return identified;
        }
        let mut seen = FxHashSet::default();
        let mut unvisited = vec![(document.root(), Rc::<str>::from(document.name.as_str()), None)];
        while let Some((node, mut base, mut file_base)) = unvisited.pop() {
            if !(node.is_map() || node.is_list()) || !seen.insert(node.identity()) {
                continue;
            }
            if let Some(id) = node.str("$id") {
                base = resolve(&base, id.trim_end_matches('#')).into();
                identified.schemas.insert(base.to_string(), node);
                file_base = moved_base(file_base, document, id.trim_end_matches('#'));
            }
            for anchor in [node.str("$anchor"), node.str("$dynamicAnchor")].into_iter().flatten() {
                identified.schemas.insert(format!("{base}#{anchor}"), node);
            }
            if let Some(name) = node.str("$dynamicAnchor") {
                *identified.dynamic_anchors.entry(name).or_default() += 1;
            }
            for reference in [node.get("$ref"), node.get("$dynamicRef")].into_iter().flatten() {
                identified.bases.insert(reference.identity(), Rc::clone(&base));
                identified
                    .file_bases
                    .extend(file_base.clone().map(|it| (reference.identity(), it)));
            }
            let children = node.items().chain(node.entries().map(|(_, child)| child));
            unvisited.extend(children.map(|child| (child, Rc::clone(&base), file_base.clone())));
        }
        identified
    }
}

impl<'a> Reader<'a> {
    /// The target of the reference `text`, if that lies in a schema with an `$id`.
    pub(super) fn by_id(&mut self, reference: Node<'a>, text: &str) -> Option<Node<'a>> {
        // Authors mean the document by this, even inside such a schema.
        if self.version < Version::OpenApi31 || text.starts_with("#/components/") {
            return None;
        }
        let base = self.identified(reference).bases.get(&reference.identity())?;
        let (address, fragment) = text.split_once('#').unwrap_or((text, ""));
        let address = resolve(base, address);
        let fragment = percent_decode_str(fragment).decode_utf8_lossy();
        let schemas = &self.identified(reference).schemas;
        match fragment.strip_prefix('/') {
            Some(pointer) => {
                let resource = *schemas.get(&address)?;
                self.references.descend(resource, pointer)
            }
            None if fragment.is_empty() => schemas.get(&address).copied(),
            None => schemas.get(&format!("{address}#{fragment}")).copied(),
        }
    }

    /// The address that `reference` finds other files from, if that is not its own file's.
    pub(super) fn file_base(&mut self, reference: Node<'a>, address: &str) -> Option<Rc<str>> {
        if self.version < Version::OpenApi31 || address.is_empty() {
            return None;
        }
        self.identified(reference).file_bases.get(&reference.identity()).cloned()
    }

    /// Whether several schemas have the anchor that the `$dynamicRef` at `reference` names.
    pub(super) fn has_rival_anchors(&mut self, reference: Node<'a>) -> bool {
        let Some((_, name)) = reference.as_str().and_then(|text| text.split_once('#')) else {
            return false;
        };
        self.identified(reference).dynamic_anchors.get(name).is_some_and(|count| *count > 1)
    }

    /// Whether other schemas may have this `$dynamicAnchor` too.
    pub(super) fn is_anchor_shared(&mut self, anchor: Node<'a>) -> bool {
        let name = anchor.as_str().unwrap_or_default();
        self.identified(anchor).dynamic_anchors.get(name).is_some_and(|count| *count > 1)
            || self.sources.documents.len() > 1
    }

    fn identified(&mut self, node: Node<'a>) -> &Identified<'a> {
        let entry = self.references.identified.entry(node.origin().file);
        entry.or_insert_with(|| Identified::of(node.document))
    }
}

/// Where other files are found from inside a schema with this `id`.
///
/// An absolute one is only a name, and nothing is fetched from it. One that repeats the path of its own
/// file was written from the top of the project, and moves nothing either.
fn moved_base(outer: Option<Rc<str>>, document: &Document, id: &str) -> Option<Rc<str>> {
    let from = outer.as_deref().unwrap_or(&document.name);
    let folder = id.rsplit_once('/').map_or("", |(folder, _)| folder.trim_start_matches("./"));
    let is_own_folder =
        from.rsplit_once('/').is_some_and(|(own, _)| Path::new(own).ends_with(folder));
    if is_url(id) || id.starts_with('/') || id.starts_with("urn:") || is_own_folder {
        return outer;
    }
    // A name is added, since an `id` may end with the slash of its folder.
    Some(join(from, &format!("{id}_")).into())
}

fn resolve(base: &str, address: &str) -> String {
    if address.is_empty() {
        base.to_owned()
    } else if address.starts_with("urn:") {
        address.to_owned()
    } else {
        join(base, address)
    }
}
