//! What an exported JSON Schema says about the outline of a body.

use std::collections::BTreeMap;

use serde_json::Value;

/// A schema together with all that apply to the same value.
#[derive(Debug)]
pub struct Shape<'a> {
    root: &'a Value,
    parts: Vec<&'a Value>,
}

impl<'a> Shape<'a> {
    /// The shape of a whole body.
    pub fn of(root: &'a Value) -> Self {
        Self::gather(root, vec![root])
    }

    fn gather(root: &'a Value, mut unvisited: Vec<&'a Value>) -> Self {
        let mut parts: Vec<&Value> = Vec::new();
        while let Some(schema) = unvisited.pop() {
            if parts.iter().any(|part| std::ptr::eq(*part, schema)) {
                continue;
            }
            parts.push(schema);
            let reference = schema["$ref"].as_str().and_then(|text| text.strip_prefix('#'));
            unvisited.extend(reference.and_then(|pointer| root.pointer(pointer)));
            unvisited.extend(schema["allOf"].as_array().into_iter().flatten());
            if let Some([only, null]) = schema["anyOf"].as_array().map(Vec::as_slice)
                && null["type"] == "null"
            {
                unvisited.push(only);
            }
        }
        Self { root, parts }
    }

    pub(super) fn required(&self) -> Vec<String> {
        let lists = self.parts.iter().filter_map(|part| part["required"].as_array());
        let mut names: Vec<_> = lists.flatten().filter_map(Value::as_str).map(Into::into).collect();
        names.sort();
        names.dedup();
        names
    }

    /// Where the body is a list, or a page of one: the list's JSON pointer, and its items.
    /// `resource` is the last segment of the path.
    pub(super) fn collection(&self, resource: &str) -> Option<(String, Self)> {
        const LISTS: [&str; 7] =
            ["items", "data", "results", "records", "content", "value", "rows"];
        const PAGING: [&str; 12] = [
            "total", "count", "page", "next", "prev", "cursor", "limit", "offset", "more", "link",
            "meta", "size",
        ];
        if let Some(items) = self.items() {
            return Some((String::new(), items));
        }
        let properties = self.properties();
        // An object with an id is one thing, such as an order, however many lists it holds.
        if properties.contains_key("id") {
            return None;
        }
        let is_paging = |name: &str| PAGING.iter().any(|word| name.to_lowercase().contains(word));
        let is_alone = properties.keys().filter(|name| !is_paging(name)).count() == 1;
        for (name, shape) in &properties {
            let may_be_the_list =
                LISTS.contains(name) || *name == resource || (is_alone && !is_paging(name));
            if may_be_the_list && let Some(items) = shape.items() {
                let pointer = format!("/{}", name.replace('~', "~0").replace('/', "~1"));
                return Some((pointer, items));
            }
        }
        None
    }

    /// Whether it is the bytes of a file, or a list of such.
    pub(super) fn is_file(&self) -> bool {
        let is_binary = |shape: &Self| shape.parts.iter().any(|part| part["format"] == "binary");
        is_binary(self) || self.items().is_some_and(|items| is_binary(&items))
    }

    fn items(&self) -> Option<Self> {
        let items: Vec<_> = self.parts.iter().filter_map(|part| part.get("items")).collect();
        if items.is_empty() { None } else { Some(Self::gather(self.root, items)) }
    }

    /// The properties that any of its parts declares.
    pub fn properties(&self) -> BTreeMap<&'a str, Self> {
        let mut schemas = BTreeMap::<_, Vec<_>>::new();
        let declared = self.parts.iter().filter_map(|part| part["properties"].as_object());
        for (name, schema) in declared.flatten() {
            schemas.entry(name.as_str()).or_default().push(schema);
        }
        schemas.into_iter().map(|(name, parts)| (name, Self::gather(self.root, parts))).collect()
    }
}
