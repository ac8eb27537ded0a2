//! Why a conversion failed.

use attache_model::{Code, Remedy, Unit};

use crate::convertible::{CONVERSION_TIMEOUT, ConvertibleFormat, MAX_PAGES};

/// Why a conversion gave nothing.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages document the variants")]
pub enum ConvertError {
    #[error("it is {0}, and no program to convert it is installed")]
    NoConverter(ConvertibleFormat),
    #[error("converting it took more than the limit of {} seconds", CONVERSION_TIMEOUT.as_secs())]
    TimedOut,
    #[error("it could not be converted: {reason}")]
    Failed { reason: String },
    #[error("it is a PDF that needs a password")]
    Encrypted,
    #[error("it is a damaged PDF")]
    Damaged,
    #[error("it has {count} pages to convert, exceeding the limit of {}", MAX_PAGES)]
    TooManyPages { first: usize, count: usize },
}

impl ConvertError {
    pub(crate) fn code(&self) -> Code {
        match self {
            Self::NoConverter(_) => Code::ConverterMissing,
            Self::TimedOut => Code::ConversionTimeout,
            Self::Failed { .. } => Code::ConversionFailed,
            Self::Encrypted => Code::EncryptedDocument,
            Self::Damaged => Code::CorruptDocument,
            Self::TooManyPages { .. } => Code::TooManyPages,
        }
    }

    pub(crate) fn remedy(&self, attachment: &str) -> Remedy {
        match self {
            Self::NoConverter(ConvertibleFormat::Pdf) => {
                Remedy::advice("export its pages as PNG files")
            }
            Self::NoConverter(_) => Remedy::advice(
                "install libheif's tools (on Debian, libheif-examples), or set attachment.heif_converter",
            ),
            Self::TimedOut | Self::Failed { .. } | Self::Damaged => {
                Remedy::advice("open it in a viewer, and export what you need as PNG")
            }
            Self::Encrypted => Remedy::advice("save a copy without the password"),
            &Self::TooManyPages { first, .. } => Remedy::ChooseRange {
                attachment: attachment.to_owned(),
                unit: Unit::Pages,
                first,
                last: first + MAX_PAGES - 1,
            },
        }
    }
}
