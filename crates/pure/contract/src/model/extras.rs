//! What a description says besides which values are allowed: how they are written as XML, and
//! whatever the engine does not understand.

use super::schema::{Name, Schema};
use super::{Origin, SchemaId};
use crate::graph::post_order;

/// An entry that is not interpreted. It is kept so that a change to it is still reported.
#[derive(Debug, Clone)]
pub(crate) struct Unread {
    pub(crate) key: Name,
    pub(crate) digest: u64,
    /// The schema that it stands for, if it does.
    pub(crate) target: Option<SchemaId>,
    pub(crate) bearing: Bearing,
    pub(crate) origin: Origin,
}

/// What is known of the effect that an [`Unread`] entry has on clients.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Bearing {
    /// An extension, or a key that no specification has.
    Unknown,
    /// A keyword with a value that it cannot have. Mending it changes nothing that was promised, but
    /// one such value that became another may.
    Malformed,
    /// A large number, under a key that holds the nearest float. A change of that float is understood.
    Rounded,
    /// It says what travels.
    OnTheWire,
}

/// A schema's `xml`.
#[derive(Debug, Clone, Default)]
pub(crate) struct Xml {
    pub(crate) name: Option<Name>,
    pub(crate) namespace: Option<Name>,
    pub(crate) prefix: Option<Name>,
    /// The `nodeType`, or what `attribute` or `wrapped` stands for.
    pub(crate) node_type: Option<Name>,
    pub(crate) origin: Origin,
}

/// The extras of a schema, or those that stand beside a reference to one.
#[derive(Debug, Clone, Default)]
pub(crate) struct Extras {
    pub(crate) unread: Vec<Unread>,
    pub(crate) xml: Option<Xml>,
}

/// For each schema, whether it may have extras in it at any depth.
pub(crate) fn leading_to_extras(schemas: &[Schema]) -> Vec<bool> {
    let has_own = |schema: &Schema| {
        schema.extras.is_some() || schema.properties().any(|property| property.extras.is_some())
    };
    if !schemas.iter().any(has_own) {
        return vec![false; schemas.len()];
    }
    // A schema that is met again before it is finished lies on a cycle, and is taken to have some.
    let mut leads = vec![true; schemas.len()];
    let order = post_order(schemas.len(), |index, visit| {
        schemas[index].visit_children(|child| visit(child.index()));
    });
    for index in order {
        let mut found = has_own(&schemas[index]);
        schemas[index].visit_children(|child| found |= leads[child.index()]);
        leads[index] = found;
    }
    leads
}
