//! Schemas as a graph, with the dialects' different spellings reduced to one set of keywords.

use std::fmt;
use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use serde_json::{Number, Value};

use super::extras::Extras;
use super::{Direction, Origin};

/// A schema of one [`Spec`](super::Spec).
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SchemaId(pub(crate) u32);

impl SchemaId {
    /// Allows every value. It stands in wherever a document gives no schema.
    pub(crate) const ANY: Self = Self(0);
    pub(crate) const NEVER: Self = Self(1);

    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

pub(crate) type Name = Arc<str>;
pub(crate) type Values = IndexSet<Value, FxBuildHasher>;

#[derive(Debug, Clone, Default)]
pub(crate) struct Schema {
    pub(crate) keywords: Vec<(Keyword, Origin)>,
    pub(crate) marks: Marks,
    /// The name in references to it. It labels and pairs alternatives, and does not affect which
    /// values are allowed.
    pub(crate) name: Option<Name>,
    /// Whether it has a `$dynamicRef` whose target depends on the way that led to it. The keywords
    /// then hold only the nearest target.
    pub(crate) is_dynamic: bool,
    pub(crate) extras: Option<Box<Extras>>,
    pub(crate) origin: Origin,
}

/// The boolean keywords that OpenAPI adds to a schema.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Marks {
    /// Allows null, whatever the keywords say.
    pub(crate) nullable: bool,
    pub(crate) read_only: bool,
    pub(crate) write_only: bool,
    pub(crate) deprecated: bool,
}

impl Marks {
    /// Whether a property with these marks is left out when its object is sent in `direction`.
    pub(crate) fn hides(self, direction: Direction) -> bool {
        match direction {
            Direction::Request => self.read_only,
            Direction::Response => self.write_only,
        }
    }
}

#[derive(Debug, Clone)]
pub(crate) enum Keyword {
    Types {
        types: Vec<Type>,
        whole_numbers: bool,
    },
    Values(Arc<Values>),
    Limit(Limit),
    Items {
        prefix: Vec<SchemaId>,
        rest: Option<SchemaId>,
    },
    Contains {
        schema: SchemaId,
        min: u64,
        max: Option<u64>,
    },
    Members(Box<Members>),
    Required(Vec<Name>),
    PropertyNames(SchemaId),
    Unevaluated(Type, SchemaId),
    ContentSchema(SchemaId),
    AllOf(Vec<SchemaId>),
    AnyOf(Vec<SchemaId>),
    OneOf(Vec<SchemaId>),
    /// `if`, and also `not` and the `dependent…` keywords, which `label` tells apart.
    Condition {
        label: Name,
        when: SchemaId,
        then: SchemaId,
        otherwise: SchemaId,
    },
    Discriminator(Arc<Discriminator>),
    Default(Box<Value>),
}

/// `properties`, `patternProperties` and `additionalProperties`, which only make sense together.
#[derive(Debug, Clone, Default)]
pub(crate) struct Members {
    /// Sorted by name.
    pub(crate) properties: Vec<DeclaredProperty>,
    pub(crate) patterns: Vec<(Name, SchemaId)>,
    pub(crate) additional: Option<SchemaId>,
}

/// One entry of `properties`.
#[derive(Debug, Clone)]
pub(crate) struct DeclaredProperty {
    pub(crate) name: Name,
    pub(crate) schema: SchemaId,
    /// What stands beside its `$ref`, and so is no part of its schema.
    pub(crate) extras: Option<Box<Extras>>,
    pub(crate) origin: Origin,
}

#[derive(Debug)]
pub(crate) struct Discriminator {
    pub(crate) property: Name,
    /// Each value of the property, sorted, with the schema that it selects.
    pub(crate) mapping: Vec<(Name, SchemaId)>,
    /// Whether the mapping lists schemas that extend this one, rather than its alternatives.
    pub(crate) selects_subtypes: bool,
}

/// A constraint that involves no other schema.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum Limit {
    Minimum {
        value: Number,
        exclusive: bool,
    },
    Maximum {
        value: Number,
        exclusive: bool,
    },
    MultipleOf(Number),
    /// The least number of characters, items or properties.
    MinSize(Type, u64),
    MaxSize(Type, u64),
    Pattern(Name),
    Format(Name),
    ContentEncoding(Name),
    ContentMediaType(Name),
    UniqueItems,
}

impl Limit {
    /// The keyword and its value, as JSON Schema 2020-12 writes them.
    pub(crate) fn spelling(&self) -> (&'static str, Value) {
        match self {
            Self::Minimum { value, exclusive: false } => ("minimum", value.clone().into()),
            Self::Minimum { value, .. } => ("exclusiveMinimum", value.clone().into()),
            Self::Maximum { value, exclusive: false } => ("maximum", value.clone().into()),
            Self::Maximum { value, .. } => ("exclusiveMaximum", value.clone().into()),
            Self::MultipleOf(value) => ("multipleOf", value.clone().into()),
            Self::MinSize(Type::String, size) => ("minLength", (*size).into()),
            Self::MinSize(Type::Array, size) => ("minItems", (*size).into()),
            Self::MinSize(_, size) => ("minProperties", (*size).into()),
            Self::MaxSize(Type::String, size) => ("maxLength", (*size).into()),
            Self::MaxSize(Type::Array, size) => ("maxItems", (*size).into()),
            Self::MaxSize(_, size) => ("maxProperties", (*size).into()),
            Self::Pattern(text) => ("pattern", (**text).into()),
            Self::Format(text) => ("format", (**text).into()),
            Self::ContentEncoding(text) => ("contentEncoding", (**text).into()),
            Self::ContentMediaType(text) => ("contentMediaType", (**text).into()),
            Self::UniqueItems => ("uniqueItems", true.into()),
        }
    }
}

/// The types of JSON, in the order in which they make good small examples.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Type {
    Number,
    String,
    Boolean,
    Null,
    Array,
    Object,
}

impl Type {
    pub(crate) const ALL: [Self; 6] =
        [Self::Number, Self::String, Self::Boolean, Self::Null, Self::Array, Self::Object];

    pub(crate) fn of(value: &Value) -> Self {
        match value {
            Value::Null => Self::Null,
            Value::Bool(_) => Self::Boolean,
            Value::Number(_) => Self::Number,
            Value::String(_) => Self::String,
            Value::Array(_) => Self::Array,
            Value::Object(_) => Self::Object,
        }
    }

    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Number => "number",
            Self::String => "string",
            Self::Boolean => "boolean",
            Self::Null => "null",
            Self::Array => "array",
            Self::Object => "object",
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl Schema {
    pub(crate) fn of(keyword: Keyword, origin: Origin) -> Self {
        Self { keywords: vec![(keyword, origin)], origin, ..Self::default() }
    }

    pub(crate) fn keywords(&self) -> impl Iterator<Item = &Keyword> {
        self.keywords.iter().map(|(keyword, _)| keyword)
    }

    pub(crate) fn all_of(&self) -> impl Iterator<Item = SchemaId> {
        let lists = self.keywords().filter_map(|keyword| match keyword {
            Keyword::AllOf(members) => Some(members),
            _ => None,
        });
        lists.flatten().copied()
    }

    pub(crate) fn properties(&self) -> impl Iterator<Item = &DeclaredProperty> {
        let lists = self.keywords().filter_map(|keyword| match keyword {
            Keyword::Members(members) => Some(&members.properties),
            _ => None,
        });
        lists.flatten()
    }

    /// Visits each schema that it names.
    pub(crate) fn visit_children(&self, mut visit: impl FnMut(SchemaId)) {
        for keyword in self.keywords() {
            let mut each = |ids: &[SchemaId]| ids.iter().for_each(|id| visit(*id));
            match keyword {
                Keyword::AllOf(ids) | Keyword::AnyOf(ids) | Keyword::OneOf(ids) => each(ids),
                Keyword::Items { prefix, rest } => {
                    each(prefix);
                    each(rest.as_slice());
                }
                Keyword::Members(members) => {
                    members.properties.iter().for_each(|property| each(&[property.schema]));
                    members.patterns.iter().for_each(|(_, id)| each(&[*id]));
                    each(members.additional.as_slice());
                }
                Keyword::Contains { schema: id, .. }
                | Keyword::PropertyNames(id)
                | Keyword::Unevaluated(_, id)
                | Keyword::ContentSchema(id) => each(&[*id]),
                Keyword::Condition { when, then, otherwise, .. } => {
                    each(&[*when, *then, *otherwise])
                }
                Keyword::Discriminator(discriminator) => {
                    discriminator.mapping.iter().for_each(|(_, id)| each(&[*id]));
                }
                Keyword::Types { .. }
                | Keyword::Values(_)
                | Keyword::Limit(_)
                | Keyword::Required(_)
                | Keyword::Default(_) => {}
            }
        }
    }

    pub(crate) fn discriminator(&self) -> Option<&Arc<Discriminator>> {
        self.keywords().find_map(|keyword| match keyword {
            Keyword::Discriminator(discriminator) => Some(discriminator),
            _ => None,
        })
    }

    /// The schemas that apply to the same value as this one does.
    pub(crate) fn operands_mut(&mut self) -> Vec<&mut SchemaId> {
        let mut operands = Vec::new();
        for (keyword, _) in &mut self.keywords {
            match keyword {
                Keyword::AllOf(ids) | Keyword::AnyOf(ids) | Keyword::OneOf(ids) => {
                    operands.extend(ids);
                }
                Keyword::Condition { when, then, otherwise, .. } => {
                    operands.extend([when, then, otherwise]);
                }
                _ => {}
            }
        }
        operands
    }
}
