//! Where secrets were masked, for the user.

use std::fmt;

use serde::{Deserialize, Serialize};

const MAX_PLACES: usize = 5;

/// How many secrets were masked, and where the first few were. It displays as
/// `a GitHub token on line 3, a password in a URL on line 9 and 4 more`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Masked {
    count: usize,
    places: Vec<MaskedPlace>,
}

/// Where one secret was.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct MaskedPlace {
    /// Such as `a GitHub token`.
    pub what: String,
    /// The line that it starts on.
    pub line: usize,
}

impl Masked {
    /// Whether the text was left as it was.
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// How many secrets were masked.
    pub fn len(&self) -> usize {
        self.count
    }

    /// The first five at most.
    pub fn places(&self) -> &[MaskedPlace] {
        &self.places
    }

    pub(crate) fn add(&mut self, what: &str, line: usize) {
        self.count += 1;
        if self.places.len() < MAX_PLACES {
            self.places.push(MaskedPlace { what: what.to_owned(), line });
        }
    }
}

impl fmt::Display for Masked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut items: Vec<_> = (self.places.iter())
            .map(|MaskedPlace { what, line }| format!("{what} on line {line}"))
            .collect();
        if self.count > items.len() {
            items.push(format!("{} more", self.count - items.len()));
        }
        match &items[..] {
            [] => f.write_str("nothing"),
            [only] => f.write_str(only),
            [others @ .., last] => write!(f, "{} and {last}", others.join(", ")),
        }
    }
}
