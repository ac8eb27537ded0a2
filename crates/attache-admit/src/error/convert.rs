//! Why a conversion failed.

use attache_model::{Code, Remedy};

use crate::convertible::{CONVERSION_TIMEOUT, ConvertibleFormat};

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
    #[error("it is a document, and this program has no parser for documents")]
    NoParser,
}

impl ConvertError {
    pub(crate) fn code(&self) -> Code {
        match self {
            Self::NoConverter(_) | Self::NoParser => Code::ConverterMissing,
            Self::TimedOut => Code::ConversionTimeout,
            Self::Failed { .. } => Code::ConversionFailed,
        }
    }

    pub(crate) fn remedy(&self) -> Remedy {
        Remedy::advice(match self {
            Self::NoParser => "set Conversion::parser to one from the attache-document crate",
            Self::NoConverter(format) if format.is_video() => {
                "install ffmpeg (apt install ffmpeg, brew install ffmpeg or winget install ffmpeg), or attach screenshots"
            }
            Self::NoConverter(_) => {
                "install libheif's tools (on Debian, libheif-examples), or set attachment.heif_converter"
            }
            Self::TimedOut | Self::Failed { .. } => {
                "open it in a viewer, and export what you need as PNG"
            }
        })
    }
}
