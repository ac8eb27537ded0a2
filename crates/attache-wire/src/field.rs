//! Reads the fields of a provider's JSON.

use serde_json::Value;

/// Lenient reading of events, in which a missing field is as good as an empty one.
pub(crate) trait Field {
    fn text(&self) -> &str;
    fn count(&self) -> u64;
    fn items(&self) -> &[Value];
}

impl Field for Value {
    fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    fn count(&self) -> u64 {
        // No real count comes near this, and sums of a few cannot overflow.
        self.as_u64().unwrap_or_default().min(u32::MAX.into())
    }

    fn items(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }
}
