//! A schema as it is written, together with those that it extends or only wraps.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::pairs::Step;
use crate::model::extras::{Extras, Unread, Xml};
use crate::model::schema::{DeclaredProperty, Keyword, Schema, Type};
use crate::model::{SchemaId, Spec};

pub(super) struct View<'a> {
    spec: &'a Spec,
    /// The outermost comes first.
    ids: IndexSet<SchemaId, FxBuildHasher>,
    /// What stands beside the reference that leads here.
    beside: Option<&'a Extras>,
}

/// What a schema that is no named property is to the one that holds it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Role {
    Items,
    Item(usize),
    OtherProperties,
    /// A branch, a subtype or a condition.
    SameValue,
    Content,
}

impl Role {
    pub(super) fn step(self) -> Step {
        match self {
            Self::Items => Step::Item { position: 0, is_last: true },
            Self::Item(position) => Step::Item { position, is_last: false },
            Self::OtherProperties => Step::Other("".into()),
            Self::SameValue => Step::Stay,
            Self::Content => Step::Content,
        }
    }
}

impl<'a> View<'a> {
    pub(super) fn of(spec: &'a Spec, id: SchemaId, beside: Option<&'a Extras>) -> Self {
        let mut ids = IndexSet::from_iter([id]);
        let mut visited = 0;
        while let Some(&id) = ids.get_index(visited) {
            for keyword in spec.schema(id).keywords() {
                match keyword {
                    Keyword::AllOf(members) => ids.extend(members),
                    Keyword::AnyOf(branches) | Keyword::OneOf(branches) => {
                        ids.extend(only_branch(spec, branches));
                    }
                    _ => {}
                }
            }
            visited += 1;
        }
        Self { spec, ids, beside }
    }

    fn schemas(&self) -> impl Iterator<Item = &'a Schema> {
        self.ids.iter().map(|id| self.spec.schema(*id))
    }

    fn keywords(&self) -> impl Iterator<Item = &'a Keyword> {
        self.schemas().flat_map(Schema::keywords)
    }

    fn extras(&self) -> impl Iterator<Item = &'a Extras> {
        self.beside.into_iter().chain(self.schemas().filter_map(|schema| schema.extras.as_deref()))
    }

    pub(super) fn name(&self) -> Option<&'a str> {
        self.schemas().find_map(|schema| schema.name.as_deref())
    }

    pub(super) fn unread(&self) -> impl Iterator<Item = &'a Unread> {
        self.extras().flat_map(|extras| &extras.unread)
    }

    pub(super) fn xml(&self) -> impl Iterator<Item = &'a Xml> {
        self.extras().filter_map(|extras| extras.xml.as_ref())
    }

    pub(super) fn properties(&self) -> impl Iterator<Item = &'a DeclaredProperty> {
        self.schemas().flat_map(Schema::properties)
    }

    pub(super) fn items(&self) -> Option<Self> {
        self.keywords().find_map(|keyword| match keyword {
            Keyword::Items { rest, .. } => Some(Self::of(self.spec, (*rest)?, None)),
            _ => None,
        })
    }

    /// The schemas in it, other than those of its named properties.
    pub(super) fn other_parts(&self) -> Vec<(Role, SchemaId)> {
        let mut parts = Vec::new();
        for keyword in self.keywords() {
            match keyword {
                Keyword::Items { prefix, rest } => {
                    parts.extend(prefix.iter().enumerate().map(|(at, id)| (Role::Item(at), *id)));
                    parts.extend(rest.map(|id| (Role::Items, id)));
                }
                Keyword::Contains { schema: id, .. } | Keyword::Unevaluated(Type::Array, id) => {
                    parts.push((Role::Items, *id));
                }
                Keyword::Members(members) => {
                    let ids = members.patterns.iter().map(|(_, id)| *id).chain(members.additional);
                    parts.extend(ids.map(|id| (Role::OtherProperties, id)));
                }
                Keyword::PropertyNames(id) | Keyword::Unevaluated(_, id) => {
                    parts.push((Role::OtherProperties, *id));
                }
                Keyword::AnyOf(ids) | Keyword::OneOf(ids)
                    if only_branch(self.spec, ids).is_none() =>
                {
                    parts.extend(ids.iter().map(|id| (Role::SameValue, *id)));
                }
                Keyword::Condition { when, then, otherwise, .. } => {
                    parts.extend([when, then, otherwise].map(|id| (Role::SameValue, *id)));
                }
                // A subtype has its base's discriminator too, but is not one of its fellows.
                Keyword::Discriminator(it) if it.selects_subtypes => {
                    let is_chosen = it.mapping.iter().any(|(_, id)| *id == self.ids[0])
                        && self.spec.schema(self.ids[0]).discriminator().is_none();
                    if !is_chosen {
                        parts.extend(it.mapping.iter().map(|(_, id)| (Role::SameValue, *id)));
                    }
                }
                Keyword::ContentSchema(id) => parts.push((Role::Content, *id)),
                _ => {}
            }
        }
        parts
    }
}

/// The one branch of a union that is more than null.
fn only_branch(spec: &Spec, branches: &[SchemaId]) -> Option<SchemaId> {
    let is_null = |keyword: &Keyword| matches!(keyword, Keyword::Types { types, .. } if types[..] == [Type::Null]);
    let mut others = branches.iter().filter(|id| !spec.schema(**id).keywords().any(is_null));
    match (others.next(), others.next()) {
        (Some(only), None) => Some(*only),
        _ => None,
    }
}
