//! Hands this process's events to those who listen, and wakes those who wait.

use std::sync::Mutex;

use tokio::sync::futures::Notified;
use tokio::sync::{Notify, mpsc};

use crate::event::{Event, EventKind};
use crate::id::SessionId;
use crate::tasks::lock;

#[derive(Default)]
pub(crate) struct EventBus {
    subscribers: Mutex<Vec<mpsc::UnboundedSender<Event>>>,
    /// For each session that is followed, what wakes its followers.
    followers: Mutex<Vec<(SessionId, mpsc::Sender<()>)>>,
    endings: Notify,
}

impl EventBus {
    pub(crate) fn subscribe(&self) -> mpsc::UnboundedReceiver<Event> {
        let (sender, receiver) = mpsc::unbounded_channel();
        lock(&self.subscribers).push(sender);
        receiver
    }

    /// A signal that something has happened in `session`. Signals that are not taken merge into one.
    pub(crate) fn watch(&self, session: &SessionId) -> mpsc::Receiver<()> {
        let (sender, receiver) = mpsc::channel(1);
        lock(&self.followers).push((session.clone(), sender));
        receiver
    }

    pub(crate) fn emit(&self, session: &SessionId, kind: EventKind) {
        let event = Event { session: session.clone(), kind };
        lock(&self.subscribers).retain(|subscriber| subscriber.send(event.clone()).is_ok());
        lock(&self.followers).retain(|(followed, signal)| {
            if followed == session {
                // It fails if a signal is waiting already.
                let _ = signal.try_send(());
            }
            !signal.is_closed()
        });
    }

    /// Resolves when a turn next ends, or an input is cancelled, in this process.
    pub(crate) fn next_ending(&self) -> Notified<'_> {
        self.endings.notified()
    }

    pub(crate) fn announce_ending(&self) {
        self.endings.notify_waiters();
    }
}
