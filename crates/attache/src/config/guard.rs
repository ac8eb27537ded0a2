//! Sets the keys that a project's file may tighten and never loosen.

use attache_content::Rules;

use super::document::Document;
use crate::output::Result;

pub(super) const MOVE_IT: &str =
    "move it to your own attache.json, or the file that ATTACHE_CONFIG names";

/// Whose file it is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Owner {
    User,
    Project,
}

pub(super) struct Guard<'a> {
    pub document: &'a Document,
    pub owner: Owner,
    pub rules: &'a mut Rules,
}

impl Guard<'_> {
    /// Of a project's value and the user's, the tighter holds, so that one repository suits users
    /// with different settings. A value that is looser than the default too is an error.
    pub(super) fn set<T: Copy, Rank: Ord>(
        &mut self,
        key: &[&str],
        value: Option<T>,
        field: fn(&mut Rules) -> &mut T,
        looseness: fn(T) -> Rank,
    ) -> Result<()> {
        let Some(value) = value else { return Ok(()) };
        let is_looser_than = |rules: &mut Rules| looseness(value) > looseness(*field(rules));
        if self.owner == Owner::User || !is_looser_than(self.rules) {
            *field(self.rules) = value;
        } else if is_looser_than(&mut Rules::default()) {
            return Err(self.document.error(key, "a project's file cannot loosen this", MOVE_IT));
        }
        Ok(())
    }
}
