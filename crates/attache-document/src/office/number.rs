//! The number formats that `office_oxide` gets wrong.
//!
//! `ssfmt` fills in digit patterns and fractions. It is given no other format, because it rounds
//! 28.5% down and caps large numbers.

use std::rc::Rc;

use office_oxide::xlsx::numfmt::format_general;
use ssfmt::ast::{DigitPlaceholder, FormatPart};
use ssfmt::{FormatOptions, NumberFormat, Section};

use super::sheet::Clock;
use crate::markdown::one_line;

/// Excel's own limit.
const MAX_CODE_CHARS: usize = 255;
/// Excel keeps 15 digits.
const FIRST_INEXACT: f64 = 1e15;

#[derive(Debug, Clone)]
pub(super) enum Format {
    Clock(Clock),
    /// Such as `00000`, `(000) 000-0000` or `# ?/?`.
    Pattern(Rc<NumberFormat>),
}

impl Format {
    /// `None` for a code that is left to `office_oxide`.
    pub(super) fn of(code: &str) -> Option<Self> {
        if let Some(clock) = Clock::of(code) {
            return Some(Self::Clock(clock));
        }
        if code.chars().count() > MAX_CODE_CHARS {
            return None;
        }
        let format = NumberFormat::parse(code).ok().filter(|format| !format.is_date_format())?;
        format.sections().iter().any(is_pattern).then(|| Self::Pattern(Rc::new(format)))
    }

    pub(super) fn show(&self, number: f64) -> String {
        match self {
            Self::Clock(clock) => clock.show(number),
            Self::Pattern(pattern) => {
                let would_lose_sign = number < 0.0 && pattern.has_condition();
                if would_lose_sign || number.abs() >= FIRST_INEXACT {
                    return format_general(number);
                }
                one_line(&pattern.format(number, &FormatOptions::default()))
            }
        }
    }
}

/// Whether it is a fraction, pads with zeros, or puts other characters between its digits.
fn is_pattern(section: &Section) -> bool {
    let mut zeros = 0;
    let mut has_digit = false;
    let mut is_interrupted = false;
    for part in &section.parts {
        match part {
            FormatPart::Fraction { .. } => return true,
            FormatPart::DecimalPoint | FormatPart::Scientific { .. } => break,
            FormatPart::Digit(_) if is_interrupted => return true,
            FormatPart::Digit(digit) => {
                has_digit = true;
                zeros += usize::from(*digit == DigitPlaceholder::Zero);
            }
            FormatPart::Literal(_) | FormatPart::EscapedLiteral(_) => is_interrupted = has_digit,
            _ => {}
        }
    }
    zeros > 1
}
