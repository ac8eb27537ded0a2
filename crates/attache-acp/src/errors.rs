//! Failures as JSON-RPC errors, worded for someone in an editor.

use agent_client_protocol::Error;
use attache_engine::content::{Code, Remedy, Report, Unit};

const RESOURCE_NOT_FOUND: i32 = -32002;
const INVALID_PARAMS: i32 = -32602;
const INTERNAL_ERROR: i32 = -32603;

/// Editors show the message, so it carries the hint too. The data is the typed error.
pub(crate) fn rpc_error(report: Report) -> Error {
    let report = report.worded_by(in_an_editor);
    let code = match report.code {
        Code::NotFound => RESOURCE_NOT_FOUND,
        Code::ProviderUnavailable
        | Code::ProviderRejected
        | Code::ProviderUnauthorized
        | Code::ProviderQuota
        | Code::ProviderError
        | Code::StoreUnavailable
        | Code::DatabaseUnavailable => INTERNAL_ERROR,
        _ => INVALID_PARAMS,
    };
    Error::new(code, format!("{}; {}", report.message, report.hint)).data(serde_json::json!(report))
}

/// An editor can attach files and selections, choose a model, and open sessions. The protocol gives
/// it no way to change a session's history, or to set an option for one prompt.
fn in_an_editor(remedy: &Remedy) -> Option<String> {
    Some(match remedy {
        Remedy::Advice { .. }
        | Remedy::AttachDirectly { .. }
        | Remedy::AttachAgain { .. }
        | Remedy::Retry
        | Remedy::ChooseSession => remedy.to_string(),
        Remedy::ChooseModel { .. } => format!("{remedy} from the model menu"),
        Remedy::ChooseRange { unit: Unit::Lines, first, last, .. } => {
            format!("attach a selection such as lines {first}-{last}")
        }
        Remedy::ChooseRange { unit, first, last, .. } => {
            format!("attach a copy that has only some {unit}, such as {first}-{last}")
        }
        Remedy::Convert { .. } => "set attachment.convert to true and restart the agent".into(),
        Remedy::NameEncoding { .. } => {
            "save it as UTF-8, or set attachment.text.encoding and restart the agent".into()
        }
        Remedy::Detach { .. } | Remedy::WithoutImages { .. } | Remedy::Compact { .. } => {
            "start a new session".into()
        }
        Remedy::MoveSession { .. } => "move the project back, or start a new session".into(),
        _ => return None,
    })
}
