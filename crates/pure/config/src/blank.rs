//! Reading a key with nothing after it as if it were not there, so that it gets its default.
//!
//! Blank keys are dropped while deserialising and not before, because only then is it known which
//! keys are settings. A misspelt one is kept, and is refused like any other unknown key.

use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{Deserializer, IntoDeserializer, Visitor};
use serde_yaml::{Error, Mapping, Value};

/// Deserialises as the [`Value`] in it does, but without its blank keys.
pub(crate) struct SkipBlankKeys(pub(crate) Value);

/// Implements each of `methods` by calling the same method of the [`Value`].
macro_rules! forward_to_value {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            self.0.$method(visitor)
        }
    )*};
}

impl<'de> Deserializer<'de> for SkipBlankKeys {
    type Error = Error;

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        let Value::Mapping(mut mapping) = self.0 else {
            return self.0.deserialize_struct(name, fields, visitor);
        };
        let is_field = |key: &Value| fields.iter().any(|field| key == field);
        mapping.retain(|key, value| !(value.is_null() && is_field(key)));
        visit_mapping(mapping, visitor)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let Value::Mapping(mut mapping) = self.0 else {
            return self.0.deserialize_map(visitor);
        };
        mapping.retain(|_, value| !value.is_null());
        visit_mapping(mapping, visitor)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let Value::Sequence(items) = self.0 else {
            return self.0.deserialize_seq(visitor);
        };
        SeqDeserializer::new(items.into_iter().map(Self)).deserialize_any(visitor)
    }

    /// This reads free-form values, such as those under `tracker.fields`. A list there goes to Jira
    /// as it is written.
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.0 {
            Value::Mapping(_) => self.deserialize_map(visitor),
            value => value.deserialize_any(visitor),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.0 {
            Value::Null => visitor.visit_none(),
            _ => visitor.visit_some(self),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _name: &'static str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.0.deserialize_enum(name, variants, visitor)
    }

    forward_to_value! {
        deserialize_bool deserialize_char deserialize_str deserialize_string
        deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64
        deserialize_f32 deserialize_f64
    }

    // No setting has one of these types.
    serde::forward_to_deserialize_any! {
        bytes byte_buf unit unit_struct tuple tuple_struct identifier ignored_any
    }
}

impl IntoDeserializer<'_, Error> for SkipBlankKeys {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

fn visit_mapping<'de, V: Visitor<'de>>(mapping: Mapping, visitor: V) -> Result<V::Value, Error> {
    let entries = mapping.into_iter().map(|(key, value)| (key, SkipBlankKeys(value)));
    MapDeserializer::new(entries).deserialize_any(visitor)
}
