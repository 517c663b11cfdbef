//! A set as a union of cases: what remains of a schema once its composition is worked out.

use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use serde_json::Value;

use super::case::Others;
use super::numbers::format_range;
use super::{Case, Compound, Property, Rule, Sets, Side, Term};
use crate::model::schema::{DeclaredProperty, Keyword, Limit, Members, Schema, Type, Values};
use crate::model::{Origin, SchemaId};

/// Intersecting unions multiplies their cases. Past this many, one of them is kept as a condition.
const MAX_PRODUCT: usize = 64;
/// Unions of unions can double at each level. Past this many cases, the union is kept as a condition.
const MAX_UNION: usize = 4096;

#[derive(Debug, Clone, Default)]
pub(crate) struct Shape {
    pub(crate) alternatives: Vec<Alternative>,
    /// The schema that says which types and values there are, seen through any that only wrap it.
    pub(crate) origin: Option<Origin>,
    /// The schema whose discriminator applies.
    pub(crate) discriminated_by: Option<Term>,
    /// The object that its `properties` describe, where its `type` rules objects out.
    pub(crate) stray_object: Option<Rc<Case>>,
    pub(crate) default: Option<(Value, Origin)>,
    pub(crate) deprecated_at: Option<Origin>,
    /// Whether the schema says that null is allowed, beside an `enum` or a reference that refuses it.
    pub(crate) disputes_null: bool,
    /// Whether the cases only approximate the set, so that finding no difference proves nothing.
    pub(crate) is_approximate: bool,
}

#[derive(Debug, Clone)]
pub(crate) struct Alternative {
    /// Shared with the schema that it comes from, so that it is compared once however often it is used.
    pub(crate) case: Rc<Case>,
    /// The branches of `anyOf` and `oneOf` that lead to it, or `ANY`.
    pub(crate) branch: Term,
}

impl Shape {
    fn of(cases: impl IntoIterator<Item = Case>) -> Self {
        let alternative = |case| Alternative { case: Rc::new(case), branch: Term::ANY };
        Self { alternatives: cases.into_iter().map(alternative).collect(), ..Self::default() }
    }

    pub(crate) fn cases(&self) -> impl Iterator<Item = &Rc<Case>> {
        self.alternatives.iter().map(|alternative| &alternative.case)
    }

    pub(crate) fn cases_of(&self, ty: Type) -> impl Iterator<Item = &Rc<Case>> {
        self.cases().filter(move |case| case.ty == ty)
    }

    pub(crate) fn has(&self, ty: Type) -> bool {
        self.cases_of(ty).next().is_some()
    }

    /// Whether it holds every value of a type.
    pub(crate) fn has_all(&self, ty: Type) -> bool {
        self.cases_of(ty).any(|case| case.is_all())
    }

    pub(crate) fn is_anything(&self) -> bool {
        Type::ALL.into_iter().all(|ty| self.has_all(ty))
    }

    fn restrict(&mut self, rule: &Rule, origin: Origin) {
        for Alternative { case, .. } in &mut self.alternatives {
            let case = Rc::make_mut(case);
            case.rules.push((rule.clone(), origin));
            case.is_conditional = true;
        }
    }
}

impl Sets<'_> {
    pub(crate) fn shape(&mut self, term: Term) -> Rc<Shape> {
        if let Some(shape) = self.shapes.get(&term) {
            return Rc::clone(shape);
        }
        let shape = Rc::new(match (self.compound(term).cloned(), self.schema(term)) {
            (Some(Compound::All(factors)), _) => {
                let mut shape = Shape::clone(&self.shape(factors[0]));
                for factor in &factors[1..] {
                    self.intersect(&mut shape, *factor);
                }
                shape
            }
            (Some(Compound::Not(denied)), _) => self.complement(denied),
            (Some(Compound::Exactly(value)), _) => {
                let values = Some(Arc::new(Values::from_iter([Value::clone(&value)])));
                Shape::of([Case { values, ..Case::all(Type::of(&value), None) }])
            }
            (Some(Compound::Among(values)), _) => {
                Shape::of(Type::ALL.into_iter().filter_map(|ty| {
                    let values: Values =
                        values.iter().filter(|it| Type::of(it) == ty).cloned().collect();
                    (!values.is_empty())
                        .then(|| Case { values: Some(Arc::new(values)), ..Case::all(ty, None) })
                }))
            }
            (None, Some((side, schema))) if term > Term::NEVER => self.compose(term, side, schema),
            _ if term == Term::ANY => Shape::of(Type::ALL.map(|ty| Case::all(ty, None))),
            _ => Shape::default(),
        });
        self.shapes.insert(term, Rc::clone(&shape));
        shape
    }

    /// Values among which are all that `term` holds, if it lists them.
    pub(crate) fn listed_values(&mut self, term: Term) -> Option<Values> {
        let shape = self.shape(term);
        if shape.alternatives.is_empty() || !shape.cases().all(|case| case.is_listed()) {
            return None;
        }
        Some(shape.cases().flat_map(|case| case.listed().unwrap_or_default()).cloned().collect())
    }

    fn complement(&mut self, denied: Term) -> Shape {
        let denied = self.shape(denied);
        let cases = Type::ALL.into_iter().filter(|ty| !denied.has_all(*ty)).map(|ty| {
            let outside = denied.cases_of(ty).map(|case| Rule::Outside(Rc::clone(case)));
            outside.fold(Case::all(ty, None), Case::with)
        });
        Shape { is_approximate: denied.is_approximate, ..Shape::of(cases) }
    }

    fn compose(&mut self, term: Term, side: Side, schema: &Schema) -> Shape {
        let mut shape = self.own_shape(side, schema);
        for (keyword, origin) in &schema.keywords {
            let terms =
                |ids: &[SchemaId]| ids.iter().map(|id| self.term(side, *id)).collect::<Rc<_>>();
            match keyword {
                Keyword::AllOf(members) => {
                    for member in members {
                        self.intersect(&mut shape, self.term(side, *member));
                    }
                }
                Keyword::AnyOf(branches) => {
                    self.unite(&mut shape, &terms(branches), false, *origin)
                }
                // Under a discriminator it is the property that picks the branch.
                Keyword::OneOf(branches) => {
                    let is_exclusive = schema.discriminator().is_none();
                    self.unite(&mut shape, &terms(branches), is_exclusive, *origin);
                }
                _ => {}
            }
        }
        // A schema that a discriminator selects does not inherit it, since the choice has been
        // made.
        if let Some(owner) = shape.discriminated_by
            && let Some((_, owner)) = self.schema(owner)
            && let Some(discriminator) = owner.discriminator()
            && discriminator.mapping.iter().any(|(_, id)| self.term(side, *id) == term)
        {
            shape.discriminated_by = None;
        }
        for (keyword, origin) in &schema.keywords {
            match keyword {
                Keyword::Condition { label, when, then, otherwise } => {
                    let rule = Rule::Condition {
                        label: label.clone(),
                        when: self.term(side, *when),
                        then: self.term(side, *then),
                        otherwise: self.term(side, *otherwise),
                    };
                    shape.restrict(&rule, *origin);
                }
                Keyword::Discriminator(_) => shape.discriminated_by = Some(term),
                Keyword::Default(value) => shape.default = Some((Value::clone(value), *origin)),
                _ => {}
            }
        }
        for (keyword, origin) in &schema.keywords {
            if let Keyword::Unevaluated(ty, id) = keyword {
                apply_unevaluated(&mut shape, *ty, self.term(side, *id), *origin);
                shape.is_approximate |=
                    schema.keywords().any(|other| matches!(other, Keyword::AnyOf(_)));
            }
        }
        shape.disputes_null |= !shape.has(Type::Null) && names_null_beside_others(schema);
        if schema.marks.nullable && !shape.has_all(Type::Null) {
            shape.alternatives.retain(|alternative| alternative.case.ty != Type::Null);
            let case = Rc::new(Case::all(Type::Null, Some(schema.origin)));
            shape.alternatives.push(Alternative { case, branch: Term::ANY });
        }
        if schema.marks.deprecated {
            shape.deprecated_at.get_or_insert(schema.origin);
        }
        shape.origin = shape.origin.or(Some(schema.origin));
        shape
    }

    /// What a schema's keywords allow, leaving aside those that compose it of others.
    fn own_shape(&mut self, side: Side, schema: &Schema) -> Shape {
        let typed = schema.keywords.iter().find_map(|(keyword, origin)| match keyword {
            Keyword::Types { types, .. } => Some((&types[..], *origin)),
            _ => None,
        });
        let types = typed.map_or(&Type::ALL[..], |(types, _)| types);
        let cases = types.iter().filter_map(|ty| self.own_case(side, schema, *ty, types));
        let mut shape = Shape::of(cases.collect::<Vec<_>>());
        let has_properties = |keyword: &Keyword| match keyword {
            Keyword::Members(members) => !members.properties.is_empty(),
            _ => false,
        };
        if !types.contains(&Type::Object) && schema.keywords().any(has_properties) {
            shape.stray_object = self.own_case(side, schema, Type::Object, types).map(Rc::new);
        }
        let listed =
            schema.keywords.iter().find(|(keyword, _)| matches!(keyword, Keyword::Values(_)));
        shape.origin = listed.map(|(_, origin)| *origin).or(typed.map(|(_, origin)| origin));
        shape
    }

    fn own_case(&mut self, side: Side, schema: &Schema, ty: Type, types: &[Type]) -> Option<Case> {
        let mut case = Case::all(ty, Some(schema.origin));
        for (keyword, origin) in &schema.keywords {
            let term = |id: &SchemaId| self.term(side, *id);
            let rule = match (keyword, ty) {
                (Keyword::Types { whole_numbers: true, .. }, Type::Number) => Rule::Integer,
                (Keyword::Limit(limit), _) if subject(limit, types) == ty => {
                    Rule::Limit(limit.clone())
                }
                (Keyword::Contains { schema, min, max }, Type::Array) => {
                    Rule::Contains { term: term(schema), from: 0, min: *min, max: *max }
                }
                (Keyword::PropertyNames(id), Type::Object) => Rule::PropertyNames(term(id)),
                (Keyword::ContentSchema(id), Type::String) => Rule::ContentSchema(term(id)),
                (Keyword::Values(values), _) => {
                    let earlier = case.values.as_deref();
                    let kept = |value: &&Value| {
                        Type::of(value) == ty && earlier.is_none_or(|all| all.contains(*value))
                    };
                    case.values = Some(match values.iter().filter(kept).count() {
                        0 => return None,
                        count if count == values.len() => Arc::clone(values),
                        _ => Arc::new(values.iter().filter(kept).cloned().collect()),
                    });
                    continue;
                }
                (Keyword::Items { prefix, rest }, Type::Array) => {
                    case.prefix = prefix.iter().map(term).collect();
                    case.items = rest.as_ref().map(term);
                    continue;
                }
                (Keyword::Members(members), Type::Object) => {
                    self.declare(&mut case, side, members, *origin);
                    continue;
                }
                _ => continue,
            };
            case.rules.push((rule, *origin));
        }
        for (keyword, origin) in &schema.keywords {
            let Keyword::Required(names) = keyword else { continue };
            if ty != Type::Object {
                continue;
            }
            for name in names {
                let property = Property {
                    required_at: Some(*origin),
                    known_to: side.pair(true, false),
                    ..self.property(&case, name)
                };
                case.properties.insert(name.clone(), property);
            }
        }
        Some(case)
    }

    fn declare(&mut self, case: &mut Case, side: Side, members: &Members, origin: Origin) {
        let patterns =
            members.patterns.iter().map(|(name, id)| (name.clone(), self.term(side, *id)));
        let additional = members.additional.map(|id| self.term(side, id));
        let others = Others { patterns: patterns.collect(), additional, origin };
        let properties = members.properties.iter().map(|declared| {
            let DeclaredProperty { name, schema: id, origin, .. } = declared;
            let patterned = self.patterned(&others, name).unwrap_or(Term::ANY);
            let property = Property {
                term: self.and(self.term(side, *id), patterned),
                declared_at: Some(*origin),
                required_at: None,
                is_hidden: self.specs[side].schema(*id).marks.hides(self.direction),
                known_to: side.pair(true, false),
            };
            (name.clone(), property)
        });
        case.properties = properties.collect();
        if additional.is_some() || !others.patterns.is_empty() {
            case.others.push(others);
        }
    }

    fn intersect(&mut self, shape: &mut Shape, term: Term) {
        let other = self.shape(term);
        self.intersect_with(shape, &other, MAX_UNION, |_| term);
    }

    /// `term` names `other`, for the rare case that it has to be kept as a condition.
    fn intersect_with(
        &mut self,
        shape: &mut Shape,
        other: &Shape,
        max_cases: usize,
        term: impl FnOnce(&mut Self) -> Term,
    ) {
        let counts = Type::ALL.map(|ty| [shape.cases_of(ty).count(), other.cases_of(ty).count()]);
        if other.alternatives.len() > max_cases
            || counts.iter().any(|[a, b]| *a > 1 && *b > 1 && a * b > MAX_PRODUCT)
        {
            let label = "a large union".into();
            let then = term(self);
            let rule = Rule::Condition { label, when: Term::ANY, then, otherwise: Term::ANY };
            shape.restrict(&rule, other.origin.unwrap_or_default());
        } else {
            let own = std::mem::take(&mut shape.alternatives);
            let mut seen = FxHashSet::default();
            for a in &own {
                for b in &other.alternatives {
                    if let Some(case) = self.meet_shared(&a.case, &b.case)
                        && seen.insert(Rc::as_ptr(&case))
                    {
                        let branch = self.and(a.branch, b.branch);
                        shape.alternatives.push(Alternative { case, branch });
                    }
                }
            }
        }
        shape.origin = shape.origin.or(other.origin);
        shape.discriminated_by = shape.discriminated_by.or(other.discriminated_by);
        shape.default = shape.default.take().or_else(|| other.default.clone());
        shape.disputes_null |= other.disputes_null;
        shape.is_approximate |= other.is_approximate;
    }

    /// Like `meet`, but where one case allows everything the other is shared, not copied.
    fn meet_shared(&mut self, a: &Rc<Case>, b: &Rc<Case>) -> Option<Rc<Case>> {
        if a.ty != b.ty {
            None
        } else if a.is_all() {
            Some(Rc::clone(b))
        } else if b.is_all() {
            Some(Rc::clone(a))
        } else {
            self.meet(a, b).map(Rc::new)
        }
    }

    fn unite(
        &mut self,
        shape: &mut Shape,
        branches: &Rc<[Term]>,
        is_exclusive: bool,
        origin: Origin,
    ) {
        let shapes: Vec<_> = branches.iter().map(|branch| self.shape(*branch)).collect();
        // Branches can overlap only in a type that more than one of them has.
        let is_contested =
            Type::ALL.map(|ty| shapes.iter().filter(|member| member.has(ty)).count() > 1);
        let mut union = Shape { origin: Some(origin), ..Shape::default() };
        for (own, member) in shapes.iter().enumerate() {
            union.is_approximate |= member.is_approximate;
            for Alternative { case, branch } in &member.alternatives {
                let mut case = Rc::clone(case);
                if is_exclusive && is_contested[case.ty as usize] {
                    let alone = Rule::Alone { branches: Rc::clone(branches), own };
                    Rc::make_mut(&mut case).rules.push((alone, origin));
                }
                let branch = self.and(branches[own], *branch);
                union.alternatives.push(Alternative { case, branch });
            }
        }
        union.disputes_null = shapes.iter().any(|member| member.disputes_null)
            && shapes.iter().all(|member| member.disputes_null || !member.has(Type::Null));
        // A union of one schema and null is reported, and discriminated, as that schema.
        let mut others =
            shapes.iter().filter(|member| member.cases().any(|case| case.ty != Type::Null));
        if let (Some(only), None) = (others.next(), others.next()) {
            union.origin = only.origin;
            union.discriminated_by = only.discriminated_by;
        }
        let mut is_kept_whole = false;
        // A union that is only wide has not multiplied anything.
        let max_cases = MAX_UNION.max(branches.len() * Type::ALL.len());
        self.intersect_with(shape, &union, max_cases, |sets| {
            is_kept_whole = true;
            // There is no term for a union, so it is written as "not outside every branch".
            let mut none = Term::ANY;
            for branch in branches.iter() {
                let outside = sets.not(*branch);
                none = sets.and(none, outside);
            }
            sets.not(none)
        });
        shape.is_approximate |= is_kept_whole && is_exclusive;
    }
}

/// Whether a schema is `nullable` or has the type `null`, and has keywords that may refuse null.
fn names_null_beside_others(schema: &Schema) -> bool {
    let mut names_null = schema.marks.nullable;
    let mut has_others = false;
    for keyword in schema.keywords() {
        match keyword {
            Keyword::Types { types, .. } => names_null |= types.contains(&Type::Null),
            Keyword::Values(_) | Keyword::AllOf(_) | Keyword::AnyOf(_) | Keyword::OneOf(_) => {
                has_others = true;
            }
            _ => {}
        }
    }
    names_null && has_others
}

/// Applies `unevaluatedItems` or `unevaluatedProperties` to whatever the cases leave unsaid.
fn apply_unevaluated(shape: &mut Shape, ty: Type, term: Term, origin: Origin) {
    for Alternative { case, .. } in &mut shape.alternatives {
        if case.ty != ty {
            continue;
        }
        // Which parts a condition or a `contains` evaluates depends on the value.
        shape.is_approximate |=
            case.is_conditional || case.rules().any(|rule| matches!(rule, Rule::Contains { .. }));
        let case = Rc::make_mut(case);
        if ty == Type::Array {
            case.items.get_or_insert(term);
        } else if case.others.iter().all(|others| others.additional.is_none()) {
            let patterns = case.others.iter().flat_map(|others| &others.patterns);
            let patterns = patterns.map(|(pattern, _)| (pattern.clone(), Term::ANY)).collect();
            case.others.push(Others { patterns, additional: Some(term), origin });
        }
    }
}

/// The type that a limit applies to, in a schema of these types.
fn subject(limit: &Limit, types: &[Type]) -> Type {
    match limit {
        Limit::Minimum { .. } | Limit::Maximum { .. } | Limit::MultipleOf(_) => Type::Number,
        Limit::MinSize(ty, _) | Limit::MaxSize(ty, _) => *ty,
        Limit::UniqueItems => Type::Array,
        Limit::Format(name)
            if types.contains(&Type::Number)
                && (format_range(name).is_some() || !types.contains(&Type::String)) =>
        {
            Type::Number
        }
        _ => Type::String,
    }
}
