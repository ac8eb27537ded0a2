//! Splits RTF into groups, control words and text.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Token<'a> {
    Open,
    Close,
    /// A control word and its number. `\*` and an escaped line end count as words.
    Word(&'a [u8], Option<i64>),
    /// Characters, plain or escaped, or binary data.
    Text,
}

/// Each token, with the bytes that spell it.
pub(super) fn tokens(mut rtf: &[u8]) -> impl Iterator<Item = (Token<'_>, &[u8])> + Clone {
    std::iter::from_fn(move || {
        let (token, length) = match rtf {
            [] => return None,
            [b'{', ..] => (Token::Open, 1),
            [b'}', ..] => (Token::Close, 1),
            [b'\\', letter, ..] if letter.is_ascii_alphabetic() => word(rtf),
            [b'\\', b'*' | b'\r' | b'\n', ..] => (Token::Word(&rtf[1..2], None), 2),
            [b'\\', b'\'', a, b, ..] if a.is_ascii_hexdigit() && b.is_ascii_hexdigit() => {
                (Token::Text, 4)
            }
            [b'\\', ..] => (Token::Text, 2),
            _ => (Token::Text, run(rtf, |byte| !matches!(byte, b'{' | b'}' | b'\\'))),
        };
        let (spelling, rest) = rtf.split_at(length.min(rtf.len()));
        rtf = rest;
        Some((token, spelling))
    })
}

fn word(rtf: &[u8]) -> (Token<'_>, usize) {
    let name_end = 1 + run(&rtf[1..], u8::is_ascii_alphabetic);
    let sign = usize::from(matches!(rtf[name_end..], [b'-', b'0'..=b'9', ..]));
    let number_end = name_end + sign + run(&rtf[name_end + sign..], u8::is_ascii_digit);
    let number = str::from_utf8(&rtf[name_end..number_end]).ok().and_then(|it| it.parse().ok());
    let end = number_end + usize::from(rtf.get(number_end) == Some(&b' '));
    match &rtf[1..name_end] {
        b"bin" => {
            let data = number.and_then(|bytes| usize::try_from(bytes).ok()).unwrap_or(0);
            (Token::Text, end.saturating_add(data))
        }
        name => (Token::Word(name, number), end),
    }
}

fn run(bytes: &[u8], belongs: impl Fn(&u8) -> bool) -> usize {
    bytes.iter().take_while(|byte| belongs(byte)).count()
}
