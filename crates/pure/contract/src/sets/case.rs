//! The values of one JSON type that meet a list of constraints.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use serde_json::Value;

use super::{Sets, Side, Term};
use crate::model::Origin;
use crate::model::schema::{Limit, Name, Type, Values};

#[derive(Debug, Clone)]
pub(crate) struct Case {
    pub(crate) ty: Type,
    /// Where set, no other values are allowed.
    pub(crate) values: Option<Arc<Values>>,
    pub(crate) rules: Vec<(Rule, Origin)>,
    pub(crate) properties: BTreeMap<Name, Property>,
    /// What each merged schema says of the properties that none of them names.
    pub(crate) others: Vec<Others>,
    pub(crate) prefix: Vec<Term>,
    /// The items after the prefix, if anything is said of them.
    pub(crate) items: Option<Term>,
    /// Whether `if`, `not` or the like apply, which may speak of properties that are not declared.
    pub(crate) is_conditional: bool,
    pub(crate) origin: Option<Origin>,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Property {
    pub(crate) term: Term,
    pub(crate) declared_at: Option<Origin>,
    pub(crate) required_at: Option<Origin>,
    /// Whether `readOnly` or `writeOnly` keeps it from being sent in this direction.
    pub(crate) is_hidden: bool,
    /// For each side, whether that document mentions it.
    pub(crate) known_to: [bool; 2],
}

/// One schema's `patternProperties` and `additionalProperties`.
#[derive(Debug, Clone)]
pub(crate) struct Others {
    pub(crate) patterns: Vec<(Name, Term)>,
    pub(crate) additional: Option<Term>,
    pub(crate) origin: Origin,
}

#[derive(Debug, Clone)]
pub(crate) enum Rule {
    Limit(Limit),
    Integer,
    /// Between `min` and `max` of the items from position `from` on are in `term`.
    Contains {
        term: Term,
        from: usize,
        min: u64,
        max: Option<u64>,
    },
    PropertyNames(Term),
    ContentSchema(Term),
    Condition {
        label: Name,
        when: Term,
        then: Term,
        otherwise: Term,
    },
    /// From `oneOf`: no branch but the `own` one holds the value.
    Alone {
        branches: Rc<[Term]>,
        own: usize,
    },

    // The rest come only from complements.
    Violates(Limit),
    Fraction,
    Except(Arc<Values>),
    Outside(Rc<Case>),
}

impl Case {
    /// Every value of a type.
    pub(crate) fn all(ty: Type, origin: Option<Origin>) -> Self {
        Self {
            ty,
            values: None,
            rules: Vec::new(),
            properties: BTreeMap::new(),
            others: Vec::new(),
            prefix: Vec::new(),
            items: None,
            is_conditional: false,
            origin,
        }
    }

    pub(crate) fn is_all(&self) -> bool {
        self.values.is_none()
            && self.rules.is_empty()
            && self.properties.is_empty()
            && self.others.is_empty()
            && self.prefix.is_empty()
            && self.items.is_none()
    }

    /// The only values that can be in this case, if they can be listed. Its rules may refuse some.
    pub(crate) fn listed(&self) -> Option<Vec<&Value>> {
        match (&self.values, self.ty) {
            (Some(values), _) => Some(values.iter().collect()),
            (None, Type::Boolean) => Some(vec![&Value::Bool(true), &Value::Bool(false)]),
            (None, Type::Null) => Some(vec![&Value::Null]),
            (None, _) => None,
        }
    }

    pub(crate) fn is_listed(&self) -> bool {
        self.values.is_some() || matches!(self.ty, Type::Boolean | Type::Null)
    }

    pub(crate) fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.rules.iter().map(|(rule, _)| rule)
    }

    pub(crate) fn limits(&self) -> impl Iterator<Item = &Limit> {
        self.rules().filter_map(|rule| match rule {
            Rule::Limit(limit) => Some(limit),
            _ => None,
        })
    }

    pub(super) fn violated_limits(&self) -> impl Iterator<Item = &Limit> {
        self.rules().filter_map(|rule| match rule {
            Rule::Violates(limit) => Some(limit),
            _ => None,
        })
    }

    pub(super) fn required_properties(&self) -> impl Iterator<Item = (&Name, &Property)> {
        self.properties.iter().filter(|(_, property)| property.is_required())
    }

    pub(super) fn exceptions(&self) -> impl Iterator<Item = &Value> {
        let lists = self.rules().filter_map(|rule| match rule {
            Rule::Except(values) => Some(values.iter()),
            _ => None,
        });
        lists.flatten()
    }

    /// The least and the greatest number of characters, items or properties.
    pub(crate) fn sizes(&self) -> (u64, u64) {
        let mut min = 0;
        let mut max = u64::MAX;
        for limit in self.limits() {
            match limit {
                Limit::MinSize(_, size) => min = min.max(*size),
                Limit::MaxSize(_, size) => max = max.min(*size),
                _ => {}
            }
        }
        (min, max)
    }

    pub(crate) fn item(&self, position: usize) -> Term {
        self.prefix.get(position).copied().or(self.items).unwrap_or(Term::ANY)
    }

    /// The branches of each `oneOf` that it is in, with the position of its own. Its values must match
    /// no other.
    pub(crate) fn exclusions(&self) -> impl Iterator<Item = (&Rc<[Term]>, usize, Origin)> {
        self.rules.iter().filter_map(|(rule, origin)| match rule {
            Rule::Alone { branches, own } => Some((branches, *own, *origin)),
            _ => None,
        })
    }

    pub(crate) fn has_exclusions(&self) -> bool {
        self.exclusions().next().is_some()
    }

    /// The case as it would be if its `oneOf`s were `anyOf`s.
    pub(crate) fn without_exclusions(&self) -> Self {
        let mut case = self.clone();
        case.rules.retain(|(rule, _)| !matches!(rule, Rule::Alone { .. }));
        case
    }

    pub(super) fn with(mut self, rule: Rule) -> Self {
        self.rules.push((rule, Origin::default()));
        self
    }
}

impl Property {
    /// A property that no schema names, and so falls under what they say of other properties.
    pub(super) fn unnamed(term: Term) -> Self {
        Self { term, declared_at: None, required_at: None, is_hidden: false, known_to: [false; 2] }
    }

    pub(crate) fn is_required(&self) -> bool {
        self.required_at.is_some() && !self.is_hidden
    }

    /// Whether it is listed under `properties`, and is sent in this direction.
    pub(crate) fn is_declared(&self) -> bool {
        self.declared_at.is_some() && !self.is_hidden
    }
}

impl Sets<'_> {
    /// The values that an object of this case may have under `name`.
    pub(crate) fn member(&mut self, case: &Case, name: &str) -> Term {
        if let Some(property) = case.properties.get(name) {
            return property.term;
        }
        let mut term = Term::ANY;
        for others in &case.others {
            let allowed = self.patterned(others, name).or(others.additional);
            term = self.and(term, allowed.unwrap_or(Term::ANY));
        }
        term
    }

    /// What the patterns that match `name` allow together, if any does match.
    pub(super) fn patterned(&mut self, others: &Others, name: &str) -> Option<Term> {
        let mut allowed = None;
        for (pattern, term) in &others.patterns {
            if self.matches(pattern, name) {
                allowed = Some(self.and(allowed.unwrap_or(Term::ANY), *term));
            }
        }
        allowed
    }

    /// The intersection of two cases, or `None` if it is obviously empty.
    pub(super) fn meet(&mut self, a: &Case, b: &Case) -> Option<Case> {
        if a.ty != b.ty {
            return None;
        }
        let values = match (&a.values, &b.values) {
            (Some(a), Some(b)) => Some(Arc::new(a.intersection(b).cloned().collect::<Values>())),
            (a, b) => a.clone().or_else(|| b.clone()),
        };
        if values.as_ref().is_some_and(|values| values.is_empty()) {
            return None;
        }
        let mut rules = a.rules.clone();
        rules.extend(b.rules.iter().filter(|(rule, _)| !self.has_rule(a, rule)).cloned());
        let mut others = a.others.clone();
        others.extend(b.others.iter().filter(|others| !self.has_others(a, others)).cloned());
        let mut properties = self.meet_properties(a, b);
        // A value may be in one branch of a `oneOf` alone just because it has a wrong value for
        // another's property. So the properties of a case that it must stay outside are known too.
        for (rule, _) in &rules {
            let Rule::Outside(other) = rule else { continue };
            for (name, own) in &mut properties {
                if let Some(theirs) = other.properties.get(name) {
                    own.known_to =
                        Side::BOTH.map(|side| own.known_to[side] || theirs.known_to[side]);
                }
            }
        }
        let positions = 0..a.prefix.len().max(b.prefix.len());
        Some(Case {
            ty: a.ty,
            values,
            rules,
            properties,
            others,
            prefix: positions.map(|at| self.and(a.item(at), b.item(at))).collect(),
            items: match (a.items, b.items) {
                (Some(a), Some(b)) => Some(self.and(a, b)),
                (a, b) => a.or(b),
            },
            is_conditional: a.is_conditional || b.is_conditional,
            origin: b.origin.or(a.origin),
        })
    }

    fn meet_properties(&mut self, a: &Case, b: &Case) -> BTreeMap<Name, Property> {
        let only_in_b = b.properties.keys().filter(|name| !a.properties.contains_key(*name));
        let merged = a.properties.keys().chain(only_in_b).map(|name| {
            let a = self.property(a, name);
            let b = self.property(b, name);
            let property = Property {
                term: self.and(a.term, b.term),
                declared_at: a.declared_at.or(b.declared_at),
                required_at: a.required_at.or(b.required_at),
                is_hidden: a.is_hidden || b.is_hidden,
                known_to: Side::BOTH.map(|side| a.known_to[side] || b.known_to[side]),
            };
            (name.clone(), property)
        });
        merged.collect()
    }

    /// The objects of `case` that have the property `name`, with a value in `tags`.
    pub(crate) fn tagged(&mut self, case: &Case, name: &Name, tags: Term) -> Case {
        let mut property = self.property(case, name);
        property.term = self.and(property.term, tags);
        property.required_at = property.required_at.or(property.declared_at);
        let mut case = case.clone();
        case.properties.insert(name.clone(), property);
        case
    }

    /// The property of this name, whether or not the case names it.
    pub(crate) fn property(&mut self, case: &Case, name: &str) -> Property {
        case.properties.get(name).copied().unwrap_or_else(|| {
            let term = self.member(case, name);
            // The keys of a map are not declared one by one, yet any of them may be sent.
            Property { known_to: [!self.same(term, Term::ANY); 2], ..Property::unnamed(term) }
        })
    }

    /// Whether the case says what values the properties have that it does not name.
    pub(crate) fn is_map(&self, case: &Case) -> bool {
        let is_plain = |term| self.same(term, Term::NEVER) || self.same(term, Term::ANY);
        case.others.iter().any(|it| !it.patterns.is_empty() || !it.additional.is_none_or(is_plain))
    }

    pub(crate) fn has_rule(&self, case: &Case, rule: &Rule) -> bool {
        case.rules().any(|own| self.same_rule(own, rule))
    }

    pub(crate) fn has_others(&self, case: &Case, others: &Others) -> bool {
        let outline = |others: &Others| {
            let patterns =
                others.patterns.iter().map(|(name, term)| (name.clone(), self.digest(*term)));
            (patterns.collect::<Vec<_>>(), others.additional.map(|term| self.digest(term)))
        };
        case.others.iter().any(|own| outline(own) == outline(others))
    }

    fn same_rule(&self, a: &Rule, b: &Rule) -> bool {
        match (a, b) {
            (Rule::Limit(a), Rule::Limit(b)) | (Rule::Violates(a), Rule::Violates(b)) => a == b,
            (Rule::Integer, Rule::Integer) | (Rule::Fraction, Rule::Fraction) => true,
            (Rule::PropertyNames(a), Rule::PropertyNames(b))
            | (Rule::ContentSchema(a), Rule::ContentSchema(b)) => self.same(*a, *b),
            (
                Rule::Contains { term, from, min, max },
                Rule::Contains { term: b_term, from: b_from, min: b_min, max: b_max },
            ) => self.same(*term, *b_term) && (from, min, max) == (b_from, b_min, b_max),
            (
                Rule::Condition { when, then, otherwise, .. },
                Rule::Condition { when: b_when, then: b_then, otherwise: b_otherwise, .. },
            ) => {
                self.same(*when, *b_when)
                    && self.same(*then, *b_then)
                    && self.same(*otherwise, *b_otherwise)
            }
            (Rule::Alone { branches, own }, Rule::Alone { branches: b_branches, own: b_own }) => {
                own == b_own && Rc::ptr_eq(branches, b_branches)
            }
            (Rule::Outside(a), Rule::Outside(b)) => Rc::ptr_eq(a, b),
            _ => false,
        }
    }
}
