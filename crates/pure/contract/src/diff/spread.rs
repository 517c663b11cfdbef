//! Objects that are written as one parameter for each property, so that `?lat=1&lon=2` may be two
//! parameters in one document and one in the other.

use std::borrow::Cow;

use rustc_hash::FxHashSet;

use crate::model::schema::Type;
use crate::model::{Parameter, Place, Style};
use crate::sets::{Sets, Side};

/// One property of an object, as the parameter that it is on the wire.
struct Part {
    parameter: Parameter,
    /// Whether it is required once any other part of an optional object is sent.
    comes_with_the_rest: bool,
}

/// Whether the name of a parameter is never sent, since its properties go under their own.
pub(super) fn is_nameless(sets: &mut Sets<'_>, side: Side, parameter: &Parameter) -> bool {
    let is_exploded =
        matches!(&parameter.style, Style::Named { name, explode: true } if name == "form");
    is_exploded && is_object(sets, side, parameter)
}

/// Both lists, with an object replaced by its parts wherever the other side groups them differently.
pub(super) fn regrouped<'p>(
    sets: &mut Sets<'_>,
    lists: [&'p [Parameter]; 2],
    sender: Side,
) -> [Cow<'p, [Parameter]>; 2] {
    let parts = Side::BOTH.map(|side| {
        lists[side].iter().map(|parameter| parts(sets, side, parameter)).collect::<Vec<_>>()
    });
    if parts.iter().flatten().all(Vec::is_empty) {
        return lists.map(Cow::Borrowed);
    }
    let is_regrouped = |side: Side, index: usize| {
        let mut others = lists[side.other()].iter().zip(&parts[side.other()]);
        let own: FxHashSet<_> = parts[side][index].iter().map(|it| key(&it.parameter)).collect();
        others.any(|(other, other_parts)| {
            if other_parts.is_empty() {
                return own.contains(&key(other));
            }
            key(other) != key(&lists[side][index])
                && other_parts.iter().any(|part| own.contains(&key(&part.parameter)))
        })
    };
    let mut split = FxHashSet::default();
    for side in Side::BOTH {
        for (index, parameter) in lists[side].iter().enumerate() {
            if !parts[side][index].is_empty() && is_regrouped(side, index) {
                split.insert(key(parameter));
            }
        }
    }
    let sent_together: FxHashSet<_> = (parts[sender].iter().flatten())
        .filter(|part| part.comes_with_the_rest)
        .map(|part| key(&part.parameter))
        .collect();
    Side::BOTH.map(|side| {
        let mut list = Vec::new();
        for (parameter, parts) in lists[side].iter().zip(&parts[side]) {
            if parts.is_empty() || !split.contains(&key(parameter)) {
                list.push(parameter.clone());
                continue;
            }
            for Part { parameter, comes_with_the_rest } in parts {
                // A sender that was free to leave it out beside the others is free no longer.
                let is_demanded = *comes_with_the_rest && !sent_together.contains(&key(parameter));
                list.push(Parameter {
                    required: parameter.required || is_demanded,
                    ..parameter.clone()
                });
            }
        }
        Cow::Owned(list)
    })
}

fn key(parameter: &Parameter) -> (Place, &str) {
    (parameter.place, &parameter.name)
}

fn is_object(sets: &mut Sets<'_>, side: Side, parameter: &Parameter) -> bool {
    let shape = sets.shape(sets.term(side, parameter.schema));
    // A schema with `properties` and no `type` allows a number too, but means an object.
    let has_properties = shape.cases().any(|case| !case.properties.is_empty());
    let is_only_object = shape.cases().all(|case| matches!(case.ty, Type::Object | Type::Null));
    shape.has(Type::Object) && (is_only_object || (has_properties && shape.has_all(Type::Boolean)))
}

/// The parts of an object, or none if it is no object or says more than its parts can.
fn parts(sets: &mut Sets<'_>, side: Side, parameter: &Parameter) -> Vec<Part> {
    let is_deep = matches!(&parameter.style, Style::Named { name, .. } if name == "deepObject");
    if !(is_nameless(sets, side, parameter) || (is_deep && is_object(sets, side, parameter))) {
        return Vec::new();
    }
    let shape = sets.shape(sets.term(side, parameter.schema));
    let mut objects = shape.cases_of(Type::Object);
    let (Some(case), None) = (objects.next(), objects.next()) else { return Vec::new() };
    if sets.is_map(case) || !case.rules.is_empty() || case.values.is_some() {
        return Vec::new();
    }
    let mut parts = Vec::new();
    for (name, property) in case.properties.iter().filter(|(_, property)| !property.is_hidden) {
        let Some(schema) = sets.schema_id(property.term) else { return Vec::new() };
        let is_required = property.is_required();
        let is_deeper =
            is_deep && sets.shape(property.term).cases().all(|it| it.ty == Type::Object);
        let style = if is_deeper { "deepObject" } else { "form" };
        parts.push(Part {
            comes_with_the_rest: is_required && !parameter.required && case.properties.len() > 1,
            parameter: Parameter {
                name: if is_deep {
                    format!("{}[{name}]", parameter.name)
                } else {
                    name.to_string()
                },
                required: is_required && parameter.required,
                schema,
                style: Style::Named { name: style.into(), explode: true },
                unread: Vec::new(),
                origin: property.declared_at.unwrap_or(parameter.origin),
                ..parameter.clone()
            },
        });
    }
    parts
}
