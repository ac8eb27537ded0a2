//! The signals that ask this process to stop.

/// Resolves on an interrupt, a request to terminate or a hang-up. It listens from this call on,
/// which must be made within a runtime.
#[cfg(unix)]
pub(crate) fn stop_requested() -> impl Future<Output = ()> {
    use std::task::Poll;

    use tokio::signal::unix::{SignalKind, signal};

    let hang_up = (!is_hang_up_ignored()).then(SignalKind::hangup);
    let kinds = [SignalKind::interrupt(), SignalKind::terminate()].into_iter().chain(hang_up);
    let mut signals: Vec<_> = kinds.filter_map(|kind| signal(kind).ok()).collect();
    std::future::poll_fn(move |context| {
        let has_come = signals.iter_mut().any(|signal| signal.poll_recv(context).is_ready());
        if has_come { Poll::Ready(()) } else { Poll::Pending }
    })
}

/// Resolves on Ctrl-C.
#[cfg(not(unix))]
pub(crate) async fn stop_requested() {
    if tokio::signal::ctrl_c().await.is_err() {
        std::future::pending().await
    }
}

/// Whether we were started by `nohup` or the like, whose choice a handler would undo.
#[cfg(unix)]
#[allow(unsafe_code, reason = "only the C library tells how a signal is handled")]
fn is_hang_up_ignored() -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(libc::SIGHUP, std::ptr::null(), &raw mut current) == 0
            && current.sa_sigaction == libc::SIG_IGN
    }
}
