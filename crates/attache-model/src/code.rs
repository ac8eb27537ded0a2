//! The stable names of errors and notices.

use serde::{Deserialize, Serialize};

/// What kind of error or notice something is. It serialises in `snake_case`, and the manual's page on
/// errors explains each.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    strum::IntoStaticStr,
)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs, reason = "documented once, in the manual")]
pub enum Code {
    // An attachment was refused.
    SourceTooLarge,
    PixelLimit,
    DecodedTooLarge,
    DecodeWorkTooLarge,
    DimensionsExceeded,
    EncodedTooLarge,
    UnsupportedFormat,
    CorruptImage,
    MediaTypeMismatch,
    NotText,
    EmptyFile,
    TextTooLarge,
    NotFound,
    UnreadableFile,
    IsDirectory,
    NotRegularFile,
    OutsideProject,
    DeniedFile,
    TooManyReferences,
    InvalidRange,
    InvalidUrl,
    InvalidBase64,
    UnsupportedUrl,

    // A conversion failed.
    ConverterMissing,
    ConversionFailed,
    ConversionTimeout,
    EncryptedDocument,
    CorruptDocument,

    // No request can hold the prompt.
    UnsupportedCapability,
    TooManyImages,
    RequestTooLarge,

    // The data folder, or a session in it, is at fault.
    MissingObject,
    DigestMismatch,
    ReferenceMismatch,
    StoreUnavailable,
    DatabaseUnavailable,
    DatabaseTooNew,
    DatabaseDamaged,
    IoError,
    ProjectMoved,
    SessionBusy,
    SessionExists,
    InboxFull,
    InvalidDocument,

    // The set-up is at fault.
    InvalidConfig,
    NoModel,
    NoKey,
    UnknownModel,

    // The provider failed.
    ProviderUnavailable,
    ProviderRejected,
    ProviderUnauthorized,
    ProviderQuota,
    ContextLength,
    ProviderError,

    // An HTTP request was refused.
    Unauthorized,
    ForbiddenHost,
    ForbiddenOrigin,
    InvalidRequest,
    BodyTooLarge,
    TooManyFiles,
    UploadTimeout,
    UnsupportedTransport,
    UpstreamUnreachable,

    // A tool call failed. The model is told.
    UnknownTool,
    InvalidArguments,
    ToolFailed,
    PermissionDenied,
    DepthLimit,

    // A front end could not go on.
    EmptyPrompt,
    NotATerminal,
    NoClipboard,
    ClipboardEmpty,
    Interrupted,
    Internal,

    // Notices about an attachment.
    TextTruncated,
    TextOnly,
    PartShown,
    PicturesLeftOut,
    HiddenLeftOut,
    SecretsMasked,
    BytesReplaced,
    Converted,
    FirstPageOnly,
    PageIncomplete,
    CutShort,

    // Notices about a request.
    ImagesLabelled,
    ImagesShrunk,
    TilesDropped,
    ResultsLabelled,
    ImageWithheld,
    ImageScaled,
    ImageNormalised,
    MetadataRemoved,
    ReasoningDropped,
    Replanned,
    Retrying,
    Compacted,

    // Notices about an answer.
    AnswerTruncated,
    AnswerDeclined,
    AnswerEmpty,
    StepLimit,

    /// A code in a stored record that this version does not know.
    #[serde(other)]
    Unknown,
}

impl Code {
    /// The code as it is serialised, such as `not_found`.
    pub fn as_str(self) -> &'static str {
        self.into()
    }
}

impl PartialEq<&str> for Code {
    fn eq(&self, name: &&str) -> bool {
        self.as_str() == *name
    }
}
