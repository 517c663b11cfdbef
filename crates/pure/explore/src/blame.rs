//! What was unusual about a request.

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Blame {
    /// The parameter or field, or the empty string for the request as a whole.
    pub(crate) field: String,
    pub(crate) oddity: Oddity,
    /// Whether the description forbids it.
    pub(crate) is_forbidden: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Oddity {
    Missing,
    Unknown,
    Negative,
    Largest,
    Null,
    NullItem,
    Spaced,
    BeyondLimit,
    Repeated,
    NoBody,
    NoBoundary,
    Valid,
    WrongType,
    Long,
    Empty,
    Zero,
    LeftOut,
    NulCharacter,
    FarDate,
    Overflowing,
    Punctuated,
    Malformed,
}

impl Oddity {
    /// How soon it is tried. The first pass has what finds most for its cost.
    pub(crate) fn pass(self) -> usize {
        match self {
            Self::Missing
            | Self::Unknown
            | Self::Negative
            | Self::Largest
            | Self::NullItem
            | Self::Spaced
            | Self::BeyondLimit
            | Self::Repeated
            | Self::NoBody
            | Self::NoBoundary => 0,
            Self::Null | Self::Valid | Self::Long | Self::Empty | Self::FarDate => 1,
            Self::WrongType
            | Self::Zero
            | Self::LeftOut
            | Self::NulCharacter
            | Self::Overflowing
            | Self::Punctuated
            | Self::Malformed => 2,
        }
    }

    /// Whether an application that takes it may be left with data that it cannot handle.
    pub(crate) fn is_extreme(self) -> bool {
        !matches!(self, Self::Valid | Self::Unknown | Self::Missing | Self::LeftOut | Self::NoBody)
    }
}

impl Blame {
    /// A clause such as "`limit` is negative".
    pub(crate) fn describe(&self) -> String {
        let what = match self.oddity {
            Oddity::Repeated => return "it is sent twice".to_owned(),
            Oddity::NoBody => return "it has no body".to_owned(),
            Oddity::NoBoundary => {
                return "its content type is multipart with no boundary".to_owned();
            }
            Oddity::Malformed => return "its body is not the JSON that is described".to_owned(),
            Oddity::Missing => "names something that does not exist",
            Oddity::Unknown => "is a value that the application does not know",
            Oddity::Negative => "is negative",
            Oddity::Largest => "is the largest 64-bit integer",
            Oddity::Null => "is null",
            Oddity::NullItem => "has a null item",
            Oddity::Spaced => "has a space in it",
            Oddity::BeyondLimit => "is outside what the description allows",
            Oddity::Valid => "has a value that the description allows",
            Oddity::WrongType => "has the wrong type",
            Oddity::Long => "is very long",
            Oddity::Empty => "is empty",
            Oddity::Zero => "is zero",
            Oddity::LeftOut => "is left out",
            Oddity::NulCharacter => "has a NUL character",
            Oddity::FarDate => "is a date far from today",
            Oddity::Overflowing => "overflows an integer",
            Oddity::Punctuated => "has punctuation and an emoji",
        };
        format!("`{}` {what}", self.field)
    }
}
