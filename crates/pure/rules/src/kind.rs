//! The table of kinds of change, each with its verdicts and its reason.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use qarail_fault::{Code, Fault, nearest};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::Ruleset;

const BREAKS: bool = true;
const SAFE: bool = false;

/// Declares [`Kind`] from rows of: variant, name, verdict under `wire`, under `declared`, reason.
macro_rules! rules {
    ($($kind:ident $name:literal $wire:ident $declared:ident $reason:literal)*) => {
        /// A kind of change between two API descriptions.
        ///
        /// `Request…` and `Parameter…` kinds concern what the client sends, and `Response…` kinds
        /// what it receives. So the body of a webhook changes under `Response…` kinds.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Kind {
            $(#[doc = $reason] $kind,)*
        }

        impl Kind {
            /// Every kind, in the order of the rule reference.
            pub const ALL: &[Self] = &[$(Self::$kind),*];

            /// The name used in results and waivers.
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$kind => $name,)*
                }
            }

            /// Whether `ruleset` calls this kind breaking.
            pub fn breaks(self, ruleset: Ruleset) -> bool {
                match (self, ruleset) {
                    $((Self::$kind, Ruleset::Wire) => $wire,
                    (Self::$kind, Ruleset::Declared) => $declared,)*
                }
            }

            /// What this kind of change means for a client.
            pub fn reason(self) -> &'static str {
                match self {
                    $(Self::$kind => $reason,)*
                }
            }
        }
    };
}

rules! {
    EndpointRemoved "endpoint_removed" BREAKS BREAKS
        "Calls to this operation no longer find it."
    EndpointRetired "endpoint_retired" SAFE SAFE
        "The operation was removed after the sunset date that it announced."
    EndpointAdded "endpoint_added" SAFE SAFE
        "No client calls the new operation yet."
    EndpointDeprecated "endpoint_deprecated" SAFE SAFE
        "The operation still works, but clients should move off it."
    BasePathChanged "base_path_changed" BREAKS BREAKS
        "The path of the servers changed, so clients call an address that is no longer there."
    WebhookRemoved "webhook_removed" BREAKS BREAKS
        "Clients waiting for this webhook or callback will not hear from it."
    WebhookAdded "webhook_added" SAFE SAFE
        "No client listens for the new webhook or callback yet."

    SecurityAdded "security_added" BREAKS BREAKS
        "Calls without credentials used to work and are now refused."
    SecurityRemoved "security_removed" SAFE SAFE
        "Clients keep working, but anyone may now call the operation: make sure that is meant."
    SecurityNarrowed "security_narrowed" BREAKS BREAKS
        "Credentials or scopes that were enough are no longer enough."
    SecurityWidened "security_widened" SAFE SAFE
        "All credentials that worked still do, and so do others."

    ParameterRemoved "parameter_removed" BREAKS BREAKS
        "Clients still send the parameter, and it no longer has its effect."
    ParameterAddedRequired "parameter_added_required" BREAKS BREAKS
        "No client sends the new parameter, and calls without it are refused."
    ParameterAddedOptional "parameter_added_optional" SAFE SAFE
        "Calls without the new parameter work as before."
    ParameterRequiredAdded "parameter_required_added" BREAKS BREAKS
        "Calls that leave the parameter out are now refused."
    ParameterRequiredDropped "parameter_required_dropped" SAFE SAFE
        "Clients may now leave the parameter out."
    ParameterStyleChanged "parameter_style_changed" BREAKS BREAKS
        "The value is written differently on the wire, so the old spelling is misread."
    ParameterTypeNarrowed "parameter_type_narrowed" BREAKS BREAKS
        "The parameter lost a type or a listed value that clients may be sending."
    ParameterTypeWidened "parameter_type_widened" SAFE SAFE
        "The parameter gained a type or a listed value."
    ParameterConstraintNarrowed "parameter_constraint_narrowed" BREAKS BREAKS
        "A tighter limit, pattern or format refuses values that clients may be sending."
    ParameterConstraintWidened "parameter_constraint_widened" SAFE SAFE
        "A looser limit, pattern or format still accepts all that clients send."

    RequestBodyRemoved "request_body_removed" BREAKS BREAKS
        "Clients still send a body, and it is no longer read."
    RequestBodyAddedRequired "request_body_added_required" BREAKS BREAKS
        "No client sends the new body, and calls without it are refused."
    RequestBodyAddedOptional "request_body_added_optional" SAFE SAFE
        "Calls without the new body work as before."
    RequestMediaTypeRemoved "request_media_type_removed" BREAKS BREAKS
        "Bodies sent in this media type are now refused."
    RequestMediaTypeAdded "request_media_type_added" SAFE SAFE
        "The body may be sent in one more media type."
    RequestFieldRemoved "request_field_removed" BREAKS BREAKS
        "Clients still send the field, and it is ignored or refused."
    RequestFieldAddedRequired "request_field_added_required" BREAKS BREAKS
        "No client sends the new field, and bodies without it are refused."
    RequestFieldAddedOptional "request_field_added_optional" SAFE SAFE
        "Bodies without the new field work as before."
    RequestRequiredAdded "request_required_added" BREAKS BREAKS
        "Requests that leave out this field, or the body, are now refused."
    RequestRequiredDropped "request_required_dropped" SAFE SAFE
        "Clients may now leave out this field, or the body."
    RequestTypeNarrowed "request_type_narrowed" BREAKS BREAKS
        "The body lost a type, a listed value or an alternative that clients may be sending."
    RequestTypeWidened "request_type_widened" SAFE SAFE
        "The body gained a type, a listed value or an alternative."
    RequestConstraintNarrowed "request_constraint_narrowed" BREAKS BREAKS
        "A tighter constraint refuses bodies that clients may be sending."
    RequestConstraintWidened "request_constraint_widened" SAFE SAFE
        "A looser constraint still accepts every body that clients send."

    StatusCodeRemoved "status_code_removed" SAFE BREAKS
        "An outcome is no longer documented. Code that handles it still runs, but is never reached."
    SuccessStatusRemoved "success_status_removed" BREAKS BREAKS
        "Clients that wait for this status will take a success for a failure."
    StatusCodeAdded "status_code_added" SAFE SAFE
        "One more outcome is documented."
    ResponseMediaTypeRemoved "response_media_type_removed" BREAKS BREAKS
        "Clients that ask for this media type no longer get it."
    ResponseMediaTypeAdded "response_media_type_added" SAFE SAFE
        "The response is offered in one more media type."
    ResponseHeaderRemoved "response_header_removed" BREAKS BREAKS
        "Clients that read the header find nothing there."
    ResponseHeaderAdded "response_header_added" SAFE SAFE
        "Clients pass over a header that they do not know."
    ResponseFieldRemoved "response_field_removed" BREAKS BREAKS
        "Clients that read the field find nothing there."
    ResponseFieldRenamed "response_field_renamed" BREAKS BREAKS
        "Clients look for the value under its old name."
    ResponseFieldWithheld "response_field_withheld" SAFE BREAKS
        "An optional field became write-only. Clients already cope with its absence."
    ResponseFieldAdded "response_field_added" SAFE SAFE
        "Clients pass over a field that they do not know."
    ResponseRequiredDropped "response_required_dropped" BREAKS BREAKS
        "Clients count on a value that may now be missing."
    ResponseRequiredAdded "response_required_added" SAFE SAFE
        "A value that could be missing is now always there."
    ResponseBecameNullable "response_became_nullable" BREAKS BREAKS
        "Clients count on a value that may now be null."
    ResponseTypeNarrowed "response_type_narrowed" SAFE BREAKS
        "A documented type or alternative is no longer sent. Clients understand all that still is."
    ResponseTypeWidened "response_type_widened" BREAKS SAFE
        "Clients may receive a type or an alternative that they were not written for."
    ResponseEnumNarrowed "response_enum_narrowed" SAFE BREAKS
        "A documented value is no longer sent. Clients understand all that still are."
    ResponseEnumWidened "response_enum_widened" BREAKS SAFE
        "Clients may receive a value that is not on the list they were written for."
    ResponseConstraintNarrowed "response_constraint_narrowed" SAFE BREAKS
        "A tighter constraint rules out documented values. Clients understand all that remain."
    ResponseConstraintWidened "response_constraint_widened" BREAKS SAFE
        "Clients may receive a value outside the limit, pattern or format that they were promised."

    DiscriminatorChanged "discriminator_changed" BREAKS BREAKS
        "Alternatives are told apart by another property, so one side picks the wrong one."
    XmlChanged "xml_changed" BREAKS BREAKS
        "An element or attribute has another name, namespace or form, so one side does not find it."
    DefaultChanged "default_changed" SAFE SAFE
        "Requests stay valid, but leaving the value out now means something else."
    FieldDeprecated "field_deprecated" SAFE SAFE
        "The field or parameter still works, but clients should move off it."
    UnreadChanged "unread_changed" SAFE SAFE
        "An extension, or another part that is not interpreted, differs. What that means is not known."
    Undecided "undecided" BREAKS BREAKS
        "The documents differ in a way that could not be shown to be safe, so a person should look."
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl FromStr for Kind {
    type Err = UnknownKind;

    /// Takes the name in any case, with `-` or `_` between its words.
    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let plain = name.trim().to_ascii_lowercase().replace('-', "_");
        Self::ALL.iter().copied().find(|kind| kind.as_str() == plain).ok_or_else(|| UnknownKind {
            name: name.into(),
            nearest: nearest(&plain, Self::ALL.iter().map(|kind| kind.as_str())),
        })
    }
}

impl Serialize for Kind {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

impl<'de> Deserialize<'de> for Kind {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

/// A plain string: the list of kinds grows, and a client's copy of the schema must not go stale.
impl JsonSchema for Kind {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Kind".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        String::json_schema(generator)
    }
}

/// A name that is not a [`Kind`].
#[derive(Debug, Clone, thiserror::Error)]
#[error("unknown change kind `{name}`{}", suggestion(*nearest))]
pub struct UnknownKind {
    name: String,
    nearest: Option<&'static str>,
}

fn suggestion(nearest: Option<&str>) -> String {
    match nearest {
        Some(kind) => format!("; did you mean `{kind}`?"),
        None => String::new(),
    }
}

impl Fault for UnknownKind {
    fn code(&self) -> Code {
        Code::InvalidArgument
    }

    fn remedy(&self) -> String {
        "use the `kind` of a change that a diff returned".into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_name_leads_back_to_its_kind() {
        for &kind in Kind::ALL {
            assert_eq!(kind.as_str().parse::<Kind>().unwrap(), kind);
            assert_eq!(kind.as_str().replace('_', ""), format!("{kind:?}").to_lowercase());
        }
        assert_eq!(" Endpoint-Removed".parse::<Kind>().unwrap(), Kind::EndpointRemoved);
    }

    #[test]
    fn a_misspelt_name_gets_a_suggestion() {
        assert_eq!(
            "endpoint_remved".parse::<Kind>().unwrap_err().to_string(),
            "unknown change kind `endpoint_remved`; did you mean `endpoint_removed`?"
        );
    }
}
