//! A set as a union of cases: what remains of a schema once its composition is worked out.

use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use serde_json::Value;

use super::case::Others;
use super::numbers::format_range;
use super::{Case, Compound, Property, Rule, Sets, Side, Term};
use crate::model::schema::{Keyword, Limit, Members, Schema, Type, Values};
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
    /// Whether the cases only come near the set, so that finding no difference proves nothing.
    pub(crate) is_rough: bool,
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

    pub(crate) fn cases_of(&self, of: Type) -> impl Iterator<Item = &Rc<Case>> {
        self.cases().filter(move |case| case.of == of)
    }

    pub(crate) fn has(&self, of: Type) -> bool {
        self.cases_of(of).next().is_some()
    }

    /// Whether it holds every value of a type.
    pub(crate) fn has_all(&self, of: Type) -> bool {
        self.cases_of(of).any(|case| case.is_all())
    }

    pub(crate) fn is_anything(&self) -> bool {
        Type::ALL.into_iter().all(|of| self.has_all(of))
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
                factors[1..].iter().for_each(|factor| self.intersect(&mut shape, *factor));
                shape
            }
            (Some(Compound::Not(denied)), _) => self.complement(denied),
            (Some(Compound::Exactly(value)), _) => {
                let values = Some(Arc::new(Values::from_iter([Value::clone(&value)])));
                Shape::of([Case { values, ..Case::all(Type::of(&value), None) }])
            }
            (None, Some((side, schema))) if term > Term::NEVER => self.compose(term, side, schema),
            _ if term == Term::ANY => Shape::of(Type::ALL.map(|of| Case::all(of, None))),
            _ => Shape::default(),
        });
        self.shapes.insert(term, Rc::clone(&shape));
        shape
    }

    fn complement(&mut self, denied: Term) -> Shape {
        let denied = self.shape(denied);
        let cases = Type::ALL.into_iter().filter(|of| !denied.has_all(*of)).map(|of| {
            let outside = denied.cases_of(of).map(|case| Rule::Outside(Rc::clone(case)));
            outside.fold(Case::all(of, None), Case::with)
        });
        Shape { is_rough: denied.is_rough, ..Shape::of(cases) }
    }

    fn compose(&mut self, term: Term, side: Side, schema: &Schema) -> Shape {
        let mut shape = self.own_shape(side, schema);
        for (keyword, origin) in &schema.keywords {
            let terms =
                |ids: &[SchemaId]| ids.iter().map(|id| self.term(side, *id)).collect::<Rc<_>>();
            match keyword {
                Keyword::AllOf(members) => {
                    terms(members).iter().for_each(|member| self.intersect(&mut shape, *member));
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
        // A schema that a discriminator selects is past that choice.
        let selects_this = |owner: &Term| {
            let mapping = self.schema(*owner).and_then(|(_, it)| it.discriminator());
            mapping.is_some_and(|it| it.mapping.iter().any(|(_, id)| self.term(side, *id) == term))
        };
        shape.discriminated_by = shape.discriminated_by.filter(|owner| !selects_this(owner));
        for (keyword, origin) in &schema.keywords {
            match keyword {
                Keyword::Condition { label, when, then, otherwise } => {
                    let [when, then, otherwise] =
                        [when, then, otherwise].map(|id| self.term(side, *id));
                    shape.restrict(
                        &Rule::Condition { label: label.clone(), when, then, otherwise },
                        *origin,
                    );
                }
                Keyword::Discriminator(_) => shape.discriminated_by = Some(term),
                Keyword::Default(value) => shape.default = Some((Value::clone(value), *origin)),
                _ => {}
            }
        }
        for (keyword, origin) in &schema.keywords {
            if let Keyword::Unevaluated(of, id) = keyword {
                close(&mut shape, *of, self.term(side, *id), *origin);
                shape.is_rough |= schema.keywords().any(|it| matches!(it, Keyword::AnyOf(_)));
            }
        }
        if schema.marks.nullable && !shape.has_all(Type::Null) {
            shape.alternatives.retain(|it| it.case.of != Type::Null);
            shape
                .alternatives
                .extend(Shape::of([Case::all(Type::Null, Some(schema.origin))]).alternatives);
        }
        shape.deprecated_at =
            shape.deprecated_at.or(schema.marks.deprecated.then_some(schema.origin));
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
        let cases = types.iter().filter_map(|of| self.own_case(side, schema, *of, types));
        let mut shape = Shape::of(cases.collect::<Vec<_>>());
        let has_properties =
            |it: &Keyword| matches!(it, Keyword::Members(it) if !it.properties.is_empty());
        if !types.contains(&Type::Object) && schema.keywords().any(has_properties) {
            shape.stray_object = self.own_case(side, schema, Type::Object, types).map(Rc::new);
        }
        let listed = schema.keywords.iter().find(|(it, _)| matches!(it, Keyword::Values(_)));
        shape.origin = listed.map(|(_, origin)| *origin).or(typed.map(|(_, origin)| origin));
        shape
    }

    fn own_case(&mut self, side: Side, schema: &Schema, of: Type, types: &[Type]) -> Option<Case> {
        let mut case = Case::all(of, Some(schema.origin));
        for (keyword, origin) in &schema.keywords {
            let term = |id: &SchemaId| self.term(side, *id);
            let rule = match (keyword, of) {
                (Keyword::Types { whole_numbers: true, .. }, Type::Number) => Rule::Integer,
                (Keyword::Limit(limit), _) if subject(limit, types) == of => {
                    Rule::Limit(limit.clone())
                }
                (Keyword::Contains { schema, min, max }, Type::Array) => {
                    Rule::Contains { term: term(schema), from: 0, min: *min, max: *max }
                }
                (Keyword::PropertyNames(id), Type::Object) => Rule::PropertyNames(term(id)),
                (Keyword::ContentSchema(id), Type::String) => Rule::ContentSchema(term(id)),
                (Keyword::Values(values), _) => {
                    let earlier = case.values.as_deref();
                    let kept = |it: &&Value| {
                        Type::of(it) == of && earlier.is_none_or(|all| all.contains(*it))
                    };
                    case.values = Some(match values.iter().filter(kept).count() {
                        0 => return None,
                        count if count == values.len() => Arc::clone(values),
                        _ => Arc::new(values.iter().filter(kept).cloned().collect()),
                    });
                    continue;
                }
                (Keyword::Items { prefix, rest }, Type::Array) => {
                    (case.prefix, case.items) =
                        (prefix.iter().map(term).collect(), rest.as_ref().map(term));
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
            let (Keyword::Required(names), Type::Object) = (keyword, of) else { continue };
            for name in names {
                let (required_at, known_to) = (Some(*origin), side.pair(true, false));
                let property = Property { required_at, known_to, ..self.property(&case, name) };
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
        let properties = members.properties.iter().map(|(name, id, origin)| {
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
        self.intersect_with(shape, &other, |_| term);
    }

    /// `term` names `other`, for the rare case that it has to be kept as a condition.
    fn intersect_with(
        &mut self,
        shape: &mut Shape,
        other: &Shape,
        term: impl FnOnce(&mut Self) -> Term,
    ) {
        let counts = Type::ALL.map(|of| [&*shape, other].map(|it| it.cases_of(of).count()));
        if other.alternatives.len() > MAX_UNION
            || counts.iter().any(|[a, b]| *a > 1 && *b > 1 && a * b > MAX_PRODUCT)
        {
            let (label, then) = ("a large union".into(), term(self));
            let rule = Rule::Condition { label, when: Term::ANY, then, otherwise: Term::ANY };
            shape.restrict(&rule, other.origin.unwrap_or_default());
        } else {
            let own = std::mem::take(&mut shape.alternatives);
            let mut seen = FxHashSet::default();
            for (a, b) in own.iter().flat_map(|a| other.alternatives.iter().map(move |b| (a, b))) {
                let case = match () {
                    () if a.case.of != b.case.of => None,
                    () if a.case.is_all() => Some(Rc::clone(&b.case)),
                    () if b.case.is_all() => Some(Rc::clone(&a.case)),
                    () => self.meet(&a.case, &b.case).map(Rc::new),
                };
                if let Some(case) = case.filter(|case| seen.insert(Rc::as_ptr(case))) {
                    shape
                        .alternatives
                        .push(Alternative { case, branch: self.and(a.branch, b.branch) });
                }
            }
        }
        shape.origin = shape.origin.or(other.origin);
        shape.discriminated_by = shape.discriminated_by.or(other.discriminated_by);
        shape.default = shape.default.take().or_else(|| other.default.clone());
        shape.is_rough |= other.is_rough;
    }

    fn unite(
        &mut self,
        shape: &mut Shape,
        branches: &Rc<[Term]>,
        is_exclusive: bool,
        origin: Origin,
    ) {
        let shapes: Vec<_> = branches.iter().map(|branch| self.shape(*branch)).collect();
        let is_contested = Type::ALL.map(|of| shapes.iter().filter(|it| it.has(of)).count() > 1);
        let mut union = Shape { origin: Some(origin), ..Shape::default() };
        for (own, member) in shapes.iter().enumerate() {
            union.is_rough |= member.is_rough;
            for Alternative { case, branch } in &member.alternatives {
                let mut case = Rc::clone(case);
                if is_exclusive && is_contested[case.of as usize] {
                    let alone = Rule::Alone { branches: Rc::clone(branches), own };
                    Rc::make_mut(&mut case).rules.push((alone, origin));
                }
                union
                    .alternatives
                    .push(Alternative { case, branch: self.and(branches[own], *branch) });
            }
        }
        // "This or null" only wraps "this".
        let mut others = shapes.iter().filter(|it| it.cases().any(|case| case.of != Type::Null));
        if let (Some(only), None) = (others.next(), others.next()) {
            (union.origin, union.discriminated_by) = (only.origin, only.discriminated_by);
        }
        let mut is_kept_whole = false;
        self.intersect_with(shape, &union, |sets| {
            is_kept_whole = true;
            let none = branches.iter().fold(Term::ANY, |none, branch| {
                let outside = sets.not(*branch);
                sets.and(none, outside)
            });
            sets.not(none)
        });
        shape.is_rough |= is_kept_whole && is_exclusive;
    }
}

/// Applies `unevaluatedItems` or `unevaluatedProperties` to whatever the cases leave unsaid.
fn close(shape: &mut Shape, of: Type, term: Term, origin: Origin) {
    for Alternative { case, .. } in shape.alternatives.iter_mut().filter(|it| it.case.of == of) {
        // What these evaluate depends on the value.
        shape.is_rough |=
            case.is_conditional || case.rules().any(|it| matches!(it, Rule::Contains { .. }));
        let case = Rc::make_mut(case);
        if of == Type::Array {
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
        Limit::MinSize(of, _) | Limit::MaxSize(of, _) => *of,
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
