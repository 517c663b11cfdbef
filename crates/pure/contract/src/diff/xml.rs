//! Comparing how a value is written as XML.

use qarail_rules::Kind;

use super::finding::Finding;
use super::view::View;
use crate::model::extras::Xml;
use crate::model::schema::Name;
use crate::sets::Side;

/// Lists of lists are followed this deep, since a list may be its own item.
const MAX_NESTING: usize = 8;

/// One node on the way to a value. A wrapped list has one around that of its items.
#[derive(PartialEq)]
struct Form<'a> {
    node_type: &'a str,
    name: Option<&'a str>,
    namespace: Option<&'a str>,
    /// It only counts where no namespace says what it stands for.
    prefix: Option<&'a str>,
}

/// `names` are what the nodes are called unless their schemas say otherwise.
pub(super) fn compare<'a>(
    views: &[View<'a>; 2],
    mut names: [Option<&'a str>; 2],
) -> Option<Finding> {
    // A schema that was inlined or given a name says nothing new about its element.
    if names.contains(&None) && views.iter().all(|view| view.xml().all(|xml| xml.name.is_none())) {
        names = [None; 2];
    }
    let forms = Side::BOTH.map(|side| forms(&views[side], names[side], MAX_NESTING));
    let is_list = views.each_ref().map(|view| view.items().is_some());
    // A change of type is reported as that.
    if forms[Side::Old] == forms[Side::New] || is_list[Side::Old] != is_list[Side::New] {
        return None;
    }
    let [before, after] = forms.map(|forms| describe(&forms));
    let at = views.each_ref().map(|view| {
        let own = view.xml().next();
        own.or_else(|| view.items()?.xml().next()).map(|xml| xml.origin)
    });
    Some(Finding::new(
        Kind::XmlChanged,
        format!("is now written in XML as {after}, not as {before}"),
        at,
    ))
}

fn forms<'a>(view: &View<'a>, default_name: Option<&'a str>, depth: usize) -> Vec<Form<'a>> {
    let stated = |part: fn(&Xml) -> &Option<Name>| view.xml().find_map(|xml| part(xml).as_deref());
    let items = view.items().filter(|_| depth > 0);
    let usual = if items.is_some() { "none" } else { "element" };
    let node_type = stated(|xml| &xml.node_type).unwrap_or(usual);
    let mut name = default_name;
    let mut all = Vec::new();
    if matches!(node_type, "element" | "attribute") {
        name = stated(|xml| &xml.name).or(default_name);
        let namespace = stated(|xml| &xml.namespace);
        let prefix = stated(|xml| &xml.prefix).filter(|_| namespace.is_none());
        all.push(Form { node_type, name, namespace, prefix });
    } else if items.is_none() {
        all.push(Form { node_type, name: None, namespace: None, prefix: None });
    } else if let Some(own) = stated(|xml| &xml.name) {
        // The specification ignores the name of a list that is not wrapped. Generators give it to the items.
        name = Some(own);
    }
    if let Some(items) = items {
        all.extend(forms(&items, name, depth - 1));
    }
    all
}

fn describe(forms: &[Form<'_>]) -> String {
    let mut parts = Vec::new();
    for Form { node_type, name, namespace, prefix } in forms.iter().rev() {
        let prefix = prefix.map(|prefix| format!("{prefix}:")).unwrap_or_default();
        let mut part = match name {
            Some(name) => format!("{node_type} `{prefix}{name}`"),
            None => format!("a node of type `{node_type}`"),
        };
        if let Some(namespace) = namespace {
            part += &format!(" of `{namespace}`");
        }
        parts.push(part);
    }
    parts.join(" in ")
}
