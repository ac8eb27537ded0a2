//! The password in `scheme://user:password@host`, or in a URL's parameters.

use super::{Kind, Secret};

/// JSON may escape the slashes.
pub(super) const AUTHORITY_ANCHORS: [&str; 2] = ["://", r":\/\/"];
pub(super) const PARAMETER_ANCHORS: [&str; 4] =
    ["?password=", "&password=", ";password=", ";Password="];

/// What manuals write where a password would be.
const STAND_INS: [&str; 7] =
    ["password", "passwd", "pass", "pwd", "pw", "redacted", "x-oauth-basic"];

/// The password of the URL whose authority starts at `start`, if it has a real one.
pub(super) fn password(text: &str, start: usize) -> Option<Secret> {
    let ends_authority = |c: char| c.is_whitespace() || "/\"`<>".contains(c);
    let authority = text[start..].split(ends_authority).next()?;
    let (user, rest) = authority.split_once(':')?;
    // People leave an `@` in a password unescaped, so it runs to the last one before the host ends.
    let first_at = rest.find('@')?;
    let host_end = rest[first_at..].find([',', ';', '?', '\'', '|']).map(|end| first_at + end);
    let (password, _host) = rest[..host_end.unwrap_or(rest.len())].rsplit_once('@')?;
    if user.contains(['[', ']', '(', '?', '#', ',', '\''])
        || is_port(password)
        || is_stand_in(password)
    {
        return None;
    }
    let start = start + user.len() + 1;
    Some(Secret { range: start..start + password.len(), kind: Kind::Password })
}

/// The value of the password parameter that starts at `start`, if it is a real one.
pub(super) fn parameter(text: &str, start: usize) -> Option<Secret> {
    let ends_value = |c: char| c.is_whitespace() || "&;\"'`<>\\".contains(c);
    let value = text[start..].split(ends_value).next()?;
    let is_real = !is_stand_in(value) && !value.starts_with(['[', '{']);
    is_real.then_some(Secret { range: start..start + value.len(), kind: Kind::Password })
}

/// As in `host:8080?to=name@example.com`.
fn is_port(password: &str) -> bool {
    let rest = password.trim_start_matches(|c: char| c.is_ascii_digit());
    rest.len() < password.len() && rest.starts_with(['?', '#', ',', ';', '|', '\'', '\\', ')', ']'])
}

/// Whether it is a variable, a template's field, a row of stars or the like.
fn is_stand_in(password: &str) -> bool {
    let password = password.replace('\\', "");
    let is_name = |name: &str| name.chars().all(|c| c.is_ascii_alphabetic() || c == '_');
    let is_shouted = |name: &str| name.chars().all(|c| matches!(c, 'A'..='Z' | '0'..='9' | '_'));
    let encloses =
        |open: &str, close: &str| password.starts_with(open) && password.ends_with(close);
    let fields =
        [("${", "}"), ("$(", ")"), ("#{", "}"), ("{", "}"), ("[", "]"), ("%(", ")s"), ("%", "%")];
    password.chars().all(|c| "*xX.…•".contains(c))
        || password == "%s"
        || fields.iter().any(|(open, close)| encloses(open, close))
        || password.strip_prefix('$').is_some_and(|name| is_name(name) || is_shouted(name))
        || STAND_INS.iter().any(|word| password.eq_ignore_ascii_case(word))
        || (is_shouted(&password)
            && (password.ends_with("PASSWORD") || password.ends_with("TOKEN")))
}
