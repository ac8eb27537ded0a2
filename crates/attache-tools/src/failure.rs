//! Failures, worded for the model that reads them.

use std::fmt::Display;

use attache_model::{Code, Remedy, Report, Selection, Span, Unit};

/// What a model can do about any failure.
pub(crate) const GO_ON: &str = "tell the user, or go on without it";

/// The failure of a call that the model can put right by itself.
pub fn invalid_arguments(reason: impl Display) -> Report {
    Report::new(Code::InvalidArguments, reason.to_string(), "correct the arguments and call again")
}

pub(crate) fn interrupted() -> Report {
    Report::new(Code::Interrupted, "the user interrupted the call", "wait for their next message")
}

/// Keeps only the remedies that a model can perform. It cannot edit a file or change a setting.
pub(crate) fn worded_for_model(report: Report) -> Report {
    let advice_is_about_the_call = matches!(
        report.code,
        Code::NotFound
            | Code::OutsideProject
            | Code::InvalidRange
            | Code::InvalidArguments
            | Code::TooManyReferences
            | Code::UnknownTool
            | Code::PermissionDenied
            | Code::DepthLimit
            | Code::Interrupted
    );
    Report { hint: GO_ON.to_owned(), ..report }.worded_by(|remedy| match remedy {
        Remedy::Advice { text } if advice_is_about_the_call => Some(text.clone()),
        &Remedy::ChooseRange { unit, first, last, .. } => {
            let span = Some(Span::new(first, last));
            let selection = match unit {
                Unit::Lines => Selection { lines: span, ..Selection::default() },
                _ => Selection { pages: span, ..Selection::default() },
            };
            Some(format!("read it with {selection}"))
        }
        _ => None,
    })
}
